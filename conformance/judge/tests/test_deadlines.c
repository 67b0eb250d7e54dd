/* A capture must prove a missed deadline, and must not be fooled into one. */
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
        ghost_datagram answer = compose((letter){.from = 3, .to = 2});
        if (how != ONE_DIRECTION)
            show(&answer);
        if (how == FALSE_RUMOUR && special)
            post((letter){.from = 1, .to = 2, .relayed = &rumour});
        letter what = {.from = 2, .to = 3, .bare = how == LEAVING && step > 1};
        if (how == LATE_COPY_HAS_IT && special)
            what = (letter){.from = 2, .to = 3, .origin = 1, .number = 1};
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
    post((letter){.from = 2, .to = 3});
    assert_blamed(2, REQ_FORWARD_1);
    ck_assert_uint_eq(the.violations[0].packet, the.packets);
}
END_TEST

START_TEST(one_late_datagram_does_not_prove_that_the_peer_had_not_left)
{
    stall(400 * MS, LEAVING);
    the.now += 5000 * MS;
    post((letter){.from = 2, .to = 1, .bare = true});
    assert_clean();
    the.now += 10 * MS;
    post((letter){.from = 2, .to = 1, .bare = true});
    assert_blamed(2, REQ_FORWARD_1);
}
END_TEST

static void exchange(void)
{
    post((letter){.from = 1, .to = 2});
    post((letter){.from = 2, .to = 1});
    the.now += 10 * MS;
}

/* Peer 2 answers a message after 200 ms. If it was running, it sent to peer 3 meanwhile. */
START_TEST(a_late_acknowledgement_counts_only_if_the_peer_was_running)
{
    exchange();
    *entry_of(1, 1) = *entry_of(2, 1) = 1;
    post((letter){.from = 1, .to = 2, .origin = 1, .number = 1});
    for (int i = 0; i < 2; i++) {
        the.now += 80 * MS;
        if (i < _i)
            post((letter){.from = 2, .to = 3});
    }
    the.now += 40 * MS;
    post((letter){.from = 2, .to = 1});
    the.now += 10 * MS;
    exchange();
    if (_i == 2)
        assert_blamed(2, REQ_LINK_5);
    else
        assert_clean();
}
END_TEST

START_TEST(a_link_without_game_or_status_breaks_member_4)
{
    for (int i = 0; i < 120; i++, the.now += 10 * MS)
        post((letter){.from = 1, .to = 2, .bare = i > 0 && i < 118});
    assert_blamed(1, REQ_MEMBER_4);
}
END_TEST

START_TEST(rows_are_owed_every_two_seconds)
{
    wire_relayed_row row = {.owner = 2};
    for (int i = 0; i < 450; i++, the.now += 10 * MS)
        post((letter){.from = 1, .to = 2, .relayed = i % (_i ? 210 : 200) ? NULL : &row});
    if (_i)
        assert_blamed(1, REQ_MATRIX_6);
    else
        assert_clean();
}
END_TEST

/* Peer 1 drops its column for peer 3, which has just spoken and either stays or leaves. */
START_TEST(an_early_removal_is_proven_by_the_member_staying)
{
    post((letter){.from = 1, .to = 3});
    post((letter){.from = 3, .to = 1});
    post((letter){.from = 1, .to = 3});
    the.now += 500 * MS;
    the.peers[1].row.count = 2;
    the.peers[1].row.version++;
    post((letter){.from = 1, .to = 2});
    assert_clean();
    the.now += 100 * MS;
    post((letter){.from = 3, .to = 1, .leaving = !_i});
    if (_i)
        assert_blamed(1, REQ_MEMBER_9);
    else
        assert_clean();
}
END_TEST

START_TEST(a_leaver_must_fall_silent)
{
    for (int i = 0; i < (_i ? 23 : 21); i++, the.now += 100 * MS)
        post((letter){.from = 1, .to = 2, .leaving = true});
    if (_i)
        assert_blamed(1, REQ_MEMBER_10);
    else
        assert_clean();
}
END_TEST

/* Peer 1 is held up for 10 s, and then sends rows alone. It may have been told to leave as it woke. */
START_TEST(the_time_to_leave_runs_from_when_a_silent_player_woke)
{
    the.game.mode = GHOST_MODE_GHOST;
    the.peers[1].row.count = 2;
    *entry_of(1, 1) = 1;
    post((letter){.from = 1, .to = 2, .origin = 1, .number = 1, .pings = true});
    the.now += 10000 * MS;
    for (int i = 0; i < (_i ? 45 : 40); i++, the.now += 100 * MS)
        post((letter){.from = 1, .to = 2});
    if (_i)
        assert_blamed(1, REQ_STATE_5);
    else
        assert_clean();
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("deadlines");
    tcase_add_checked_fixture(tests, scene_begin, scene_end);
    tcase_add_loop_test(tests, a_message_never_forwarded_is_proven_by_the_recipients_echo, 0, 2);
    tcase_add_test(tests, the_slack_of_a_real_clock_is_allowed);
    tcase_add_loop_test(tests, what_may_have_been_lawful_is_no_violation, HOLES, HOLES + 1);
    tcase_add_loop_test(tests, what_may_have_been_lawful_is_no_violation, LATE_COPY_HAS_IT,
                        ONE_DIRECTION + 1);
    tcase_add_test(tests, a_violation_waits_for_proof_that_the_peer_had_not_left);
    tcase_add_test(tests, one_late_datagram_does_not_prove_that_the_peer_had_not_left);
    tcase_add_loop_test(tests, a_late_acknowledgement_counts_only_if_the_peer_was_running, 0, 3);
    tcase_add_test(tests, a_link_without_game_or_status_breaks_member_4);
    tcase_add_loop_test(tests, rows_are_owed_every_two_seconds, 0, 2);
    tcase_add_loop_test(tests, an_early_removal_is_proven_by_the_member_staying, 0, 2);
    tcase_add_loop_test(tests, a_leaver_must_fall_silent, 0, 2);
    tcase_add_loop_test(tests, the_time_to_leave_runs_from_when_a_silent_player_woke, 0, 2);
    Suite *suite = suite_create("judge deadlines");
    suite_add_tcase(suite, tests);
    return suite;
}
