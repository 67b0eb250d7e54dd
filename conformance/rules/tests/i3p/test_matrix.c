/* The MATRIX requirements, on small captures and runs. */
#include "scene.h"

START_TEST(an_entry_for_a_message_not_yet_made)
{
    *entry_of(2, 1) = 5;
    send_now((outline){.from = 2, .to = 1});
    assert_clean();
    send_now((outline){.from = 1, .to = 2});
    assert_blamed(2, REQ_MATRIX_1);
}
END_TEST

START_TEST(an_echoed_message_that_the_row_lacks)
{
    *entry_of(1, 1) = 1;
    send_now((outline){.from = 1, .to = 2, .origin = 1, .number = 1});
    send_now((outline){.from = 2, .to = 1});
    assert_blamed(2, REQ_MATRIX_2);
}
END_TEST

/* The order of two links' datagrams in a capture says nothing; their timestamps do. */
START_TEST(an_entry_falls_only_by_the_timestamps)
{
    ghost_datagram first = compose((outline){.from = 1, .to = 3});
    the.now += _i ? MS : 0;
    *entry_of(1, 1) = 4;
    send_now((outline){.from = 1, .to = 2});
    show(&first);
    assert_clean();
    the.now += MS;
    *entry_of(1, 1) = 3;
    send_now((outline){.from = 1, .to = 3});
    assert_blamed(1, REQ_MATRIX_3);
}
END_TEST

/* A false version, or a false timestamp, is seen before three earlier datagrams. */
START_TEST(one_fault_is_one_violation_in_any_order)
{
    ghost_datagram late[3];
    for (size_t i = 0; i < 3; i++, the.now += MS)
        late[i] = compose((outline){.from = 1, .to = 2, .bare = true});
    if (_i)
        the.now -= 5 * MS;
    else
        the.peers[1].row.version = 0;
    send_now((outline){.from = 1, .to = 2, .bare = true});
    for (size_t i = 0; i < 3; i++)
        show(&late[i]);
    assert_blamed(1, _i ? REQ_LINK_2 : REQ_MATRIX_3);
    ck_assert_uint_eq(the.violation_count, 1);
}
END_TEST

START_TEST(a_relayed_entry_below_an_accepted_one)
{
    *entry_of(2, 2) = 3;
    send_now((outline){.from = 2, .to = 1});
    send_now((outline){.from = 1, .to = 2});
    the.now += MS;
    send_now((outline){.from = 1, .to = 3, .relayed = &(wire_relayed_row){.owner = 1, .entries = {0, 2, 0}}});
    assert_blamed(1, REQ_MATRIX_5);
}
END_TEST

START_TEST(rows_are_owed_every_two_seconds)
{
    wire_relayed_row row = {.owner = 2};
    for (int i = 0; i < 450; i++, the.now += 10 * MS)
        send_now((outline){.from = 1, .to = 2, .relayed = i % (_i ? 210 : 200) ? NULL : &row});
    if (_i)
        assert_blamed(1, REQ_MATRIX_6);
    else
        assert_clean();
}
END_TEST

START_TEST(a_row_claims_only_what_was_taken)
{
    run_begin_joined();
    *entry_of(1, 2) = (uint32_t)_i;
    subject_sends(compose((outline){.from = 1, .to = 2}));
    settle(0);
    assert_verdict(_i, 1, REQ_MATRIX_1);
}
END_TEST

START_TEST(a_row_covers_what_was_taken)
{
    run_begin_joined();
    *entry_of(2, 2) = 2;
    arrives(compose((outline){.from = 2, .to = 1, .origin = 2, .number = 1}));
    subject_reports((ghost_event){.kind = GHOST_EVENT_MESSAGE,
                                  .peer = 2,
                                  .number = 1,
                                  .data = (const uint8_t *)"hello",
                                  .data_size = 5});
    settle(MS);
    *entry_of(1, 2) = !_i;
    subject_sends(compose((outline){.from = 1, .to = 2}));
    settle(0);
    assert_verdict(_i, 1, REQ_MATRIX_2);
}
END_TEST

START_TEST(a_relayed_entry_is_one_that_was_received)
{
    run_begin_joined();
    subject_sends(
        compose((outline){.from = 1, .to = 2, .relayed = &(wire_relayed_row){1, {0, (uint32_t)_i}}}));
    settle(0);
    assert_verdict(_i, 1, REQ_MATRIX_4);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("matrix");
    TCase *tests = tcase_create("matrix");
    tcase_add_checked_fixture(tests, scene_begin, scene_end);
    tcase_add_loop_test(tests, rows_are_owed_every_two_seconds, 0, 2);
    tcase_add_loop_test(tests, a_row_claims_only_what_was_taken, 0, 2);
    tcase_add_loop_test(tests, a_row_covers_what_was_taken, 0, 2);
    tcase_add_loop_test(tests, a_relayed_entry_is_one_that_was_received, 0, 2);
    suite_add_tcase(suite, tests);
    TCase *warm = tcase_create("warm");
    tcase_add_checked_fixture(warm, scene_begin_warm, scene_end);
    tcase_add_test(warm, an_entry_for_a_message_not_yet_made);
    tcase_add_test(warm, an_echoed_message_that_the_row_lacks);
    tcase_add_loop_test(warm, an_entry_falls_only_by_the_timestamps, 0, 2);
    tcase_add_loop_test(warm, one_fault_is_one_violation_in_any_order, 0, 2);
    tcase_add_test(warm, a_relayed_entry_below_an_accepted_one);
    suite_add_tcase(suite, warm);
    return suite;
}
