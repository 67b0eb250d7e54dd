/* The FORWARD requirements, on small captures and runs. */
#include "scene.h"

typedef enum twist {
    NONE,
    HOLES,
    REORDERED,
    LATE_COPY_HAS_IT,
    LEAVING,
    FALSE_RUMOUR,
    ONE_DIRECTION
} twist;

/* Peer 2 holds message 1 of peer 1, which peer 3 lacks. The two talk every 10 ms, and 2 never forwards it. */
static void stall(ghost_time length, twist how)
{
    *entry_of(2, 1) = 1;
    wire_relayed_row rumour = {.owner = 2, .entries = {1, 0, 0}};
    *entry_of(1, 1) = 1;
    ghost_datagram overtaken = {0};
    for (ghost_time end = the.now + length, step = 0; the.now < end; the.now += 10 * MS, step++) {
        bool special = step % 10 == 5;
        ghost_datagram answer = compose((outline){.from = 3, .to = 2});
        if (how != ONE_DIRECTION)
            show(&answer);
        if (how == FALSE_RUMOUR && special)
            send_now((outline){.from = 1, .to = 2, .relayed = &rumour});
        outline what = {.from = 2, .to = 3, .bare = how == LEAVING && step > 1};
        if (how == LATE_COPY_HAS_IT && special)
            what = (outline){.from = 2, .to = 3, .origin = 1, .number = 1};
        ghost_datagram datagram = compose(what);
        the.peers[3].got[2].number -= what.origin != 0; /* it is lost on the way */
        if (what.origin) {
            the.peers[3].got[2].timestamp -= 10 * MS;
            the.peers[3].got[2].at -= 10 * MS;
        }
        if (special && (how == HOLES || how == REORDERED || how == LATE_COPY_HAS_IT)) {
            overtaken = datagram;
            continue;
        }
        show(&datagram);
        if (overtaken.size && how != HOLES)
            show(&overtaken);
        overtaken.size = 0;
    }
}

/* Two forms of one message: from the origin twice, or from it and a relay in either order. */
START_TEST(the_blame_for_an_altered_message)
{
    *entry_of(1, 1) = *entry_of(2, 1) = 1;
    outline original = {.from = 1, .to = 3, .origin = 1, .number = 1};
    outline altered = {.from = _i ? 2 : 1, .to = 3, .origin = 1, .number = 1, .payload = "hullo"};
    send_now(_i == 2 ? altered : original);
    send_now(_i == 2 ? original : altered);
    assert_blamed(altered.from, _i ? REQ_FORWARD_2 : REQ_DELIVER_3);
}
END_TEST

START_TEST(a_needless_copy_needs_an_echo_to_prove_it)
{
    *entry_of(1, 1) = *entry_of(2, 1) = 1;
    ghost_datagram crossing = compose((outline){.from = 1, .to = 2, .origin = 1, .number = 1});
    send_now((outline){.from = 2, .to = 1});
    show(&crossing);
    assert_clean();
    the.now += MS;
    send_now((outline){.from = 1, .to = 2, .origin = 1, .number = 1});
    assert_blamed(1, REQ_FORWARD_3);
}
END_TEST

START_TEST(a_gap_up_to_a_young_message)
{
    *entry_of(1, 1) = _i ? the.game.queue_limit : the.game.queue_limit + 1;
    send_now((outline){.from = 1, .to = 2, .gap = 1});
    if (_i)
        assert_blamed(1, REQ_FORWARD_5);
    else
        ck_assert_uint_eq(tally_of(1, REQ_FORWARD_5).held, 1);
}
END_TEST

START_TEST(a_message_never_forwarded_is_proven_by_the_recipients_echo)
{
    stall(400 * MS, _i ? REORDERED : NONE);
    assert_blamed(2, REQ_FORWARD_1);
    ck_assert_uint_eq(the.violation_count, 1);
    ck_assert_ptr_nonnull(strstr(the.violations[0].message, "3 lacked message 1 of 1"));
    ck_assert_ptr_nonnull(
        strstr(the.violations[0].message, "for 290.000 ms; forward_deadline is 250.000 ms"));
}
END_TEST

START_TEST(the_slack_of_a_real_clock_is_allowed)
{
    stall(330 * MS, NONE);
    assert_clean();
}
END_TEST

START_TEST(what_may_have_been_lawful_is_no_violation)
{
    stall(900 * MS, (twist)_i);
    assert_clean();
}
END_TEST

START_TEST(a_violation_waits_for_proof_that_the_peer_had_not_left)
{
    stall(400 * MS, LEAVING);
    assert_clean();
    send_now((outline){.from = 2, .to = 3});
    assert_blamed(2, REQ_FORWARD_1);
    ck_assert_uint_eq(the.violations[0].packet, the.packets);
}
END_TEST

START_TEST(one_late_datagram_does_not_prove_that_the_peer_had_not_left)
{
    stall(400 * MS, LEAVING);
    the.now += 5000 * MS;
    send_now((outline){.from = 2, .to = 1, .bare = true});
    assert_clean();
    the.now += 10 * MS;
    send_now((outline){.from = 2, .to = 1, .bare = true});
    assert_blamed(2, REQ_FORWARD_1);
}
END_TEST

START_TEST(a_lacking_member_is_sent_the_message_in_time)
{
    run_begin_joined();
    trace_command broadcast = {.kind = TRACE_DO_BROADCAST, .data = {(const uint8_t *)"hello", 5}};
    ck_assert(trace_run_command(the.traffic, &broadcast));
    *entry_of(1, 1) = 1;
    settle((ghost_time)the.game.forward_deadline + _i);
    subject_sends(compose((outline){.from = 1, .to = 2, .origin = 1, .number = 1}));
    settle(0);
    assert_verdict(_i, 1, REQ_FORWARD_1);
}
END_TEST

START_TEST(a_covered_message_is_not_sent_again)
{
    run_begin_joined();
    trace_command broadcast = {.kind = TRACE_DO_BROADCAST, .data = {(const uint8_t *)"hello", 5}};
    ck_assert(trace_run_command(the.traffic, &broadcast));
    *entry_of(1, 1) = 1;
    *entry_of(2, 1) = (uint32_t)_i;
    arrives(compose((outline){.from = 2, .to = 1}));
    settle(MS);
    subject_sends(compose((outline){.from = 1, .to = 2, .origin = 1, .number = 1}));
    settle(0);
    assert_verdict(_i, 1, REQ_FORWARD_3);
}
END_TEST

START_TEST(an_origin_sends_more_than_the_oldest_message)
{
    run_begin_joined();
    trace_command broadcast = {.kind = TRACE_DO_BROADCAST, .data = {(const uint8_t *)"hello", 5}};
    ck_assert(trace_run_command(the.traffic, &broadcast) && trace_run_command(the.traffic, &broadcast));
    *entry_of(1, 1) = 2;
    settle(the.game.forward_deadline);
    for (uint32_t number = 1; number <= (_i ? 1 : 2); number++)
        subject_sends(compose((outline){.from = 1, .to = 2, .origin = 1, .number = number}));
    settle(0);
    assert_verdict(_i, 1, REQ_FORWARD_9);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("forward");
    TCase *tests = tcase_create("forward");
    tcase_add_checked_fixture(tests, scene_begin, scene_end);
    tcase_add_loop_test(tests, a_message_never_forwarded_is_proven_by_the_recipients_echo, 0, 2);
    tcase_add_test(tests, the_slack_of_a_real_clock_is_allowed);
    tcase_add_loop_test(tests, what_may_have_been_lawful_is_no_violation, HOLES, HOLES + 1);
    tcase_add_loop_test(tests, what_may_have_been_lawful_is_no_violation, LATE_COPY_HAS_IT,
                        ONE_DIRECTION + 1);
    tcase_add_test(tests, a_violation_waits_for_proof_that_the_peer_had_not_left);
    tcase_add_test(tests, one_late_datagram_does_not_prove_that_the_peer_had_not_left);
    tcase_add_loop_test(tests, a_lacking_member_is_sent_the_message_in_time, 0, 2);
    tcase_add_loop_test(tests, an_origin_sends_more_than_the_oldest_message, 0, 2);
    tcase_add_loop_test(tests, a_covered_message_is_not_sent_again, 0, 2);
    suite_add_tcase(suite, tests);
    TCase *warm = tcase_create("warm");
    tcase_add_checked_fixture(warm, scene_begin_warm, scene_end);
    tcase_add_loop_test(warm, the_blame_for_an_altered_message, 0, 3);
    tcase_add_test(warm, a_needless_copy_needs_an_echo_to_prove_it);
    tcase_add_loop_test(warm, a_gap_up_to_a_young_message, 0, 2);
    suite_add_tcase(suite, warm);
    return suite;
}
