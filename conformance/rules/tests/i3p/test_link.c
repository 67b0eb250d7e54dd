/* The LINK requirements, on small captures and runs. */
#include "scene.h"

static void exchange(void)
{
    send_now((outline){.from = 1, .to = 2});
    send_now((outline){.from = 2, .to = 1});
    the.now += 10 * MS;
}

START_TEST(a_number_used_twice)
{
    the.peers[1].sent[2]--;
    send_now((outline){.from = 1, .to = 2});
    assert_blamed(1, REQ_LINK_1);
}
END_TEST

START_TEST(a_timestamp_that_goes_back)
{
    send_now((outline){.from = 1, .to = 2});
    the.now--;
    send_now((outline){.from = 1, .to = 2, .bare = true});
    assert_blamed(1, REQ_LINK_2);
}
END_TEST

START_TEST(a_false_echo)
{
    if (_i == 0)
        the.peers[1].got[2].number = 1;
    else if (_i == 1)
        the.peers[1].got[2].timestamp++;
    else
        send_now((outline){.from = 1, .to = 2});
    the.now += 30 * MS;
    the.peers[1].got[2].at += _i == 2 ? 30 * MS : 0;
    send_now((outline){.from = 1, .to = 2});
    assert_blamed(1, REQ_LINK_3);
}
END_TEST

START_TEST(the_rate_limit_is_exact)
{
    the.now += 500 * MS;
    for (size_t bytes = 0; bytes <= 16384;) {
        assert_clean();
        ghost_datagram datagram = compose((outline){.from = 1, .to = 2});
        show(&datagram);
        bytes += datagram.size;
    }
    assert_blamed(1, REQ_LINK_6);
}
END_TEST

START_TEST(a_heard_bit_that_belies_the_echo)
{
    send_now((outline){.from = 2, .to = 1});
    send_now((outline){.from = 1, .to = 2, .deaf = true});
    assert_blamed(1, REQ_LINK_7);
}
END_TEST

/* Peer 2 answers a message after 200 ms. If it was running, it sent to peer 3 meanwhile. */
START_TEST(a_late_acknowledgement_counts_only_if_the_peer_was_running)
{
    exchange();
    *entry_of(1, 1) = *entry_of(2, 1) = 1;
    send_now((outline){.from = 1, .to = 2, .origin = 1, .number = 1});
    for (int i = 0; i < 2; i++) {
        the.now += 80 * MS;
        if (i < _i)
            send_now((outline){.from = 2, .to = 3});
    }
    the.now += 40 * MS;
    send_now((outline){.from = 2, .to = 1});
    the.now += 10 * MS;
    exchange();
    if (_i == 2)
        assert_blamed(2, REQ_LINK_5);
    else
        assert_clean();
}
END_TEST

START_TEST(a_run_shows_a_skipped_number)
{
    run_begin_joined();
    the.peers[1].sent[2] = (uint32_t)_i;
    subject_sends(compose((outline){.from = 1, .to = 2}));
    settle(0);
    assert_verdict(_i, 1, REQ_LINK_1);
}
END_TEST

START_TEST(a_run_knows_the_time_held_exactly)
{
    run_begin_joined();
    the.peers[1].got[2].at += _i;
    subject_sends(compose((outline){.from = 1, .to = 2}));
    settle(0);
    assert_verdict(_i, 1, REQ_LINK_3);
}
END_TEST

START_TEST(a_message_is_answered_within_the_deadline)
{
    run_begin_joined();
    *entry_of(2, 2) = 2;
    arrives(compose((outline){.from = 2, .to = 1, .origin = 2, .number = 1}));
    subject_reports((ghost_event){.kind = GHOST_EVENT_MESSAGE,
                                  .peer = 2,
                                  .number = 1,
                                  .data = (const uint8_t *)"hello",
                                  .data_size = 5});
    settle((ghost_time)the.game.ack_deadline + _i);
    *entry_of(1, 2) = 1;
    subject_sends(compose((outline){.from = 1, .to = 2}));
    settle(0);
    assert_verdict(_i, 1, REQ_LINK_5);
}
END_TEST

START_TEST(a_member_just_heard_has_its_bit)
{
    run_begin_joined();
    subject_sends(compose((outline){.from = 1, .to = 2, .deaf = _i}));
    settle(0);
    assert_verdict(_i, 1, REQ_LINK_7);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("link");
    TCase *tests = tcase_create("link");
    tcase_add_checked_fixture(tests, scene_begin, scene_end);
    tcase_add_loop_test(tests, a_late_acknowledgement_counts_only_if_the_peer_was_running, 0, 3);
    tcase_add_loop_test(tests, a_run_shows_a_skipped_number, 0, 2);
    tcase_add_loop_test(tests, a_run_knows_the_time_held_exactly, 0, 2);
    tcase_add_loop_test(tests, a_message_is_answered_within_the_deadline, 0, 2);
    tcase_add_loop_test(tests, a_member_just_heard_has_its_bit, 0, 2);
    suite_add_tcase(suite, tests);
    TCase *warm = tcase_create("warm");
    tcase_add_checked_fixture(warm, scene_begin_warm, scene_end);
    tcase_add_test(warm, a_number_used_twice);
    tcase_add_test(warm, a_timestamp_that_goes_back);
    tcase_add_loop_test(warm, a_false_echo, 0, 3);
    tcase_add_test(warm, the_rate_limit_is_exact);
    tcase_add_test(warm, a_heard_bit_that_belies_the_echo);
    suite_add_tcase(suite, warm);
    return suite;
}
