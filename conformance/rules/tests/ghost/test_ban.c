/* spec/ghost.md, "Bans". */
#include "game.h"

static void commit_as_2(void)
{
    play_apart();
    commit(2, 2, 4000);
    issue();
    pass(MS);
}

static void ban_2(ghost_ban_cause cause)
{
    tell((ghost_event){.kind = GHOST_EVENT_BAN, .peer = 2, .detail = cause});
    ping(1)->echo_count = 0;
    drop(2, GHOST_REASON_BAN)->detail = cause;
    issue();
}

/* Issues the draft of peer 2. Peer 1 bans it, or goes on as if it were lawful. */
static void answer_cheat(ghost_ban_cause cause)
{
    if (!breaks) {
        issue_cheat();
        ban_2(cause);
        return;
    }
    issue();
    pass(MS);
    ping(1);
    issue();
}

START_TEST(an_abandoned_commitment_is_banned)
{
    begin(_i, 2);
    commit_as_2();
    move(2, 2, 4000);
    answer_cheat(GHOST_BAN_ABANDONED);
    expect(REQ_BAN_1);
}
END_TEST

START_TEST(a_changed_reveal_is_banned)
{
    begin(_i, 2);
    commit_as_2();
    reveal(2)->move.position.y = 1;
    answer_cheat(GHOST_BAN_MISMATCH);
    expect(REQ_BAN_1);
}
END_TEST

START_TEST(a_second_move_for_a_frame_is_banned)
{
    begin(_i, 2);
    play_apart();
    move(2, 1, 4000);
    answer_cheat(GHOST_BAN_ORDER);
    expect(REQ_BAN_2);
}
END_TEST

START_TEST(a_counter_that_jumps_is_banned)
{
    begin(_i, 2);
    play_apart();
    move(2, 2, 4000)->move.counter++;
    answer_cheat(GHOST_BAN_COUNTER);
    expect(REQ_BAN_2);
}
END_TEST

START_TEST(skipped_frames_buy_no_distance)
{
    begin(_i, 2);
    play_apart();
    move(2, 4, 5001);
    answer_cheat(GHOST_BAN_SPEED);
    expect(REQ_BAN_2);
}
END_TEST

START_TEST(a_skipped_frame_is_no_cause)
{
    begin(_i, 2);
    play_apart();
    move(2, 4, 5000);
    issue();
    ping(1);
    if (breaks)
        drop(2, GHOST_REASON_BAN)->detail = GHOST_BAN_SPEED;
    issue();
    expect(REQ_BAN_3);
}
END_TEST

START_TEST(a_ban_lasts)
{
    begin(_i, 2);
    play_apart();
    move(2, 2, 5001);
    issue_cheat();
    ban_2(GHOST_BAN_SPEED);
    pass(MS);
    wire_ghost_message *later = ping(1);
    later->echo_count = 0;
    later->banned.count -= breaks;
    issue();
    expect(REQ_BAN_4);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("ban");
    add_test(suite, an_abandoned_commitment_is_banned);
    add_test(suite, a_changed_reveal_is_banned);
    add_test(suite, a_second_move_for_a_frame_is_banned);
    add_test(suite, a_counter_that_jumps_is_banned);
    add_test(suite, skipped_frames_buy_no_distance);
    add_test(suite, a_skipped_frame_is_no_cause);
    add_test(suite, a_ban_lasts);
    return suite;
}
