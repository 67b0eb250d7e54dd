/* The DELIVER requirements, on small captures and runs. */
#include "scene.h"

START_TEST(an_early_message_that_was_not_kept)
{
    *entry_of(1, 1) = 2;
    send_now((outline){.from = 1, .to = 2, .origin = 1, .number = 2});
    send_now((outline){.from = 2, .to = 1});
    the.now += MS;
    *entry_of(2, 1) = 1;
    send_now((outline){.from = 2, .to = 1});
    assert_blamed(2, REQ_DELIVER_2);
}
END_TEST

START_TEST(a_message_is_delivered_unaltered)
{
    run_begin_joined();
    *entry_of(2, 2) = 2;
    arrives(compose((outline){.from = 2, .to = 1, .origin = 2, .number = 1}));
    subject_reports((ghost_event){.kind = GHOST_EVENT_MESSAGE,
                                  .peer = 2,
                                  .number = 1,
                                  .data = (const uint8_t *)(_i ? "jello" : "hello"),
                                  .data_size = 5});
    settle(0);
    assert_verdict(_i, 1, REQ_DELIVER_1);
}
END_TEST

START_TEST(an_early_message_is_delivered_in_its_turn)
{
    run_begin_joined();
    *entry_of(2, 2) = 2;
    arrives(compose((outline){.from = 2, .to = 1, .origin = 2, .number = 2}));
    arrives(compose((outline){.from = 2, .to = 1, .origin = 2, .number = 1}));
    subject_reports((ghost_event){.kind = GHOST_EVENT_MESSAGE,
                                  .peer = 2,
                                  .number = 1,
                                  .data = (const uint8_t *)"hello",
                                  .data_size = 5});
    if (!_i)
        subject_reports((ghost_event){.kind = GHOST_EVENT_MESSAGE,
                                      .peer = 2,
                                      .number = 2,
                                      .data = (const uint8_t *)"hello",
                                      .data_size = 5});
    settle(0);
    assert_verdict(_i, 1, REQ_DELIVER_2);
}
END_TEST

START_TEST(one_number_has_one_message)
{
    *entry_of(1, 1) = 1;
    send_now((outline){.from = 1, .to = 2, .origin = 1, .number = 1});
    send_now((outline){.from = 1, .to = 3, .origin = 1, .number = 1, .payload = _i ? "jello" : "hello"});
    assert_verdict(_i, 1, REQ_DELIVER_3);
}
END_TEST

START_TEST(a_gap_is_reported)
{
    run_begin_joined();
    *entry_of(2, 2) = 2;
    arrives(compose((outline){.from = 2, .to = 1, .gap = 2}));
    if (!_i)
        subject_reports((ghost_event){.kind = GHOST_EVENT_GAP, .peer = 2, .number = 1, .last_number = 2});
    settle(0);
    assert_verdict(_i, 1, REQ_DELIVER_4);
}
END_TEST

START_TEST(an_empty_queue_takes_a_broadcast)
{
    run_begin_joined();
    ck_assert(trace_run_command(the.traffic, &(trace_command){.kind = TRACE_DO_BROADCAST, .rejected = _i}));
    settle(0);
    assert_verdict(_i, 1, REQ_DELIVER_5);
}
END_TEST

START_TEST(a_message_is_what_the_application_broadcast)
{
    run_begin_joined();
    trace_command broadcast = {.kind = TRACE_DO_BROADCAST, .data = {(const uint8_t *)"hello", 5}};
    ck_assert(trace_run_command(the.traffic, &broadcast));
    *entry_of(1, 1) = 1;
    subject_sends(
        compose((outline){.from = 1, .to = 2, .origin = 1, .number = 1, .payload = _i ? "hellO" : "hello"}));
    settle(0);
    assert_verdict(_i, 1, REQ_DELIVER_6);
}
END_TEST

/* Its row shows 70,000 messages, after 100 steps with no row or after one. */
START_TEST(a_ghost_peer_may_have_pinged_unseen)
{
    the.game.mode = GHOST_MODE_GHOST;
    run_begin_joined();
    for (int step = 0; !_i && step < 100; step++)
        settle(0);
    *entry_of(1, 1) = 70000;
    subject_sends(compose((outline){.from = 1, .to = 2}));
    settle(0);
    ck_assert_uint_eq(tally_of(1, REQ_DELIVER_3).violated, _i);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("deliver");
    TCase *tests = tcase_create("deliver");
    tcase_add_checked_fixture(tests, scene_begin, scene_end);
    tcase_add_loop_test(tests, a_message_is_delivered_unaltered, 0, 2);
    tcase_add_loop_test(tests, an_early_message_is_delivered_in_its_turn, 0, 2);
    tcase_add_loop_test(tests, one_number_has_one_message, 0, 2);
    tcase_add_loop_test(tests, a_gap_is_reported, 0, 2);
    tcase_add_loop_test(tests, a_message_is_what_the_application_broadcast, 0, 2);
    tcase_add_loop_test(tests, an_empty_queue_takes_a_broadcast, 0, 2);
    tcase_add_loop_test(tests, a_ghost_peer_may_have_pinged_unseen, 0, 2);
    suite_add_tcase(suite, tests);
    TCase *warm = tcase_create("warm");
    tcase_add_checked_fixture(warm, scene_begin_warm, scene_end);
    tcase_add_test(warm, an_early_message_that_was_not_kept);
    suite_add_tcase(suite, warm);
    return suite;
}
