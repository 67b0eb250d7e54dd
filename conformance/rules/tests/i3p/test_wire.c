/* The WIRE requirements, on small captures and runs. */
#include "scene.h"

START_TEST(a_datagram_is_well_formed)
{
    send_now((outline){.from = 1, .to = 2});
    send_now((outline){.from = 1, .to = 2, .unknown = _i ? WIRE_SUPPLY : 0x70});
    assert_verdict(_i, 1, REQ_WIRE_1);
}
END_TEST

START_TEST(a_malformed_datagram_has_no_effect)
{
    run_begin_joined();
    *entry_of(2, 2) = 2;
    arrives(compose((outline){.from = 2, .to = 1, .origin = 2, .number = 1, .unknown = WIRE_SUPPLY}));
    if (_i)
        subject_reports((ghost_event){.kind = GHOST_EVENT_MESSAGE,
                                      .peer = 2,
                                      .number = 1,
                                      .data = (const uint8_t *)"hello",
                                      .data_size = 5});
    settle(0);
    assert_verdict(_i, 1, REQ_WIRE_2);
}
END_TEST

START_TEST(a_datagram_for_another_peer_has_no_effect)
{
    run_begin_joined();
    *entry_of(2, 2) = 2;
    arrives(compose((outline){.from = 2, .to = 3, .origin = 2, .number = 1}));
    if (_i)
        subject_reports((ghost_event){.kind = GHOST_EVENT_MESSAGE,
                                      .peer = 2,
                                      .number = 1,
                                      .data = (const uint8_t *)"hello",
                                      .data_size = 5});
    settle(0);
    assert_verdict(_i, 1, REQ_WIRE_3);
}
END_TEST

START_TEST(an_unknown_critical_signal_drops_the_datagram)
{
    run_begin_joined();
    *entry_of(2, 2) = 2;
    arrives(compose((outline){.from = 2, .to = 1, .origin = 2, .number = 1, .unknown = 0xf0}));
    if (_i)
        subject_reports((ghost_event){.kind = GHOST_EVENT_MESSAGE,
                                      .peer = 2,
                                      .number = 1,
                                      .data = (const uint8_t *)"hello",
                                      .data_size = 5});
    settle(0);
    assert_verdict(_i, 1, REQ_WIRE_4);
}
END_TEST

START_TEST(any_other_unknown_signal_is_skipped)
{
    run_begin_joined();
    *entry_of(2, 2) = 2;
    arrives(compose((outline){.from = 2, .to = 1, .origin = 2, .number = 1, .unknown = 0x70}));
    if (!_i)
        subject_reports((ghost_event){.kind = GHOST_EVENT_MESSAGE,
                                      .peer = 2,
                                      .number = 1,
                                      .data = (const uint8_t *)"hello",
                                      .data_size = 5});
    settle(0);
    assert_verdict(_i, 1, REQ_WIRE_5);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("wire");
    TCase *tests = tcase_create("wire");
    tcase_add_checked_fixture(tests, scene_begin, scene_end);
    tcase_add_loop_test(tests, a_datagram_is_well_formed, 0, 2);
    tcase_add_loop_test(tests, a_malformed_datagram_has_no_effect, 0, 2);
    tcase_add_loop_test(tests, a_datagram_for_another_peer_has_no_effect, 0, 2);
    tcase_add_loop_test(tests, an_unknown_critical_signal_drops_the_datagram, 0, 2);
    tcase_add_loop_test(tests, any_other_unknown_signal_is_skipped, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
