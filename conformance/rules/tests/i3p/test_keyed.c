/* The KEYED requirements, on small captures and runs. */
#include "scene.h"

START_TEST(a_datagram_has_the_right_mac)
{
    the.trust = GHOST_TRUST_KEYED;
    run_begin_joined();
    the.key[1] = (uint8_t)_i;
    subject_sends(compose((outline){.from = 1, .to = 2}));
    settle(0);
    assert_verdict(_i, 1, REQ_KEYED_1);
}
END_TEST

START_TEST(a_wrong_mac_drops_the_datagram)
{
    the.trust = GHOST_TRUST_KEYED;
    run_begin_joined();
    *entry_of(2, 2) = 2;
    the.key[1] = 1;
    arrives(compose((outline){.from = 2, .to = 1, .origin = 2, .number = 1}));
    if (_i)
        subject_reports((ghost_event){.kind = GHOST_EVENT_MESSAGE,
                                      .peer = 2,
                                      .number = 1,
                                      .data = (const uint8_t *)"hello",
                                      .data_size = 5});
    settle(0);
    assert_verdict(_i, 1, REQ_KEYED_2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("keyed");
    TCase *tests = tcase_create("keyed");
    tcase_add_checked_fixture(tests, scene_begin, scene_end);
    tcase_add_loop_test(tests, a_datagram_has_the_right_mac, 0, 2);
    tcase_add_loop_test(tests, a_wrong_mac_drops_the_datagram, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
