/* spec/ghost.md, "Booting". */
#include "game.h"

/* Drafts the opening of frame 3, when the newest move of peer 2 is for frame 1. */
static wire_ghost_message *open_with_a_hold_delay(ghost_time round_trip)
{
    play_apart();
    set_round_trip(2, round_trip);
    ping(2);
    issue();
    pass(MS);
    move(1, 2, 0);
    issue();
    advance();
    pass(16 * MS);
    return move(1, 3, 0);
}

static void drop_after(ghost_time wait, ghost_reason reason)
{
    play_close();
    commit(1, 3, 1000);
    issue();
    pass(wait);
    reveal(1);
    drop(2, reason);
    issue();
    advance();
}

START_TEST(a_slow_hold_delay_is_booted)
{
    begin(_i, 2);
    open_with_a_hold_delay(THRESHOLD + 1);
    if (!breaks)
        drop(2, GHOST_REASON_PROFILE);
    issue();
    advance();
    expect(REQ_BOOT_1);
}
END_TEST

START_TEST(a_profile_at_the_threshold_is_fast)
{
    begin(_i, 2);
    open_with_a_hold_delay(THRESHOLD);
    if (breaks)
        drop(2, GHOST_REASON_PROFILE);
    issue();
    advance();
    expect(REQ_BOOT_2);
}
END_TEST

START_TEST(the_wait_ends_at_max_wait)
{
    begin(_i, 2);
    drop_after(MAX_WAIT + breaks, GHOST_REASON_WAIT);
    expect(REQ_BOOT_3);
}
END_TEST

START_TEST(the_wait_ends_no_sooner)
{
    begin(_i, 2);
    drop_after(MAX_WAIT - breaks, GHOST_REASON_WAIT);
    expect(REQ_BOOT_4);
}
END_TEST

START_TEST(a_bound_peer_is_awaited_until_the_stall_limit)
{
    begin(_i, 2);
    parameters->mode = GHOST_MODE_FIXED;
    parameters->stall_limit = 60 * MS;
    drop_after(60 * MS - breaks, GHOST_REASON_STALL);
    expect(REQ_BOOT_5);
}
END_TEST

START_TEST(a_removed_peer_is_dropped_at_once)
{
    begin(_i, 2);
    play_apart();
    remove_member(2, GHOST_REASON_LEAVE);
    if (breaks)
        pass(1);
    ping(1);
    drop(2, GHOST_REASON_LEAVE);
    issue();
    expect(REQ_BOOT_6);
}
END_TEST

START_TEST(the_application_hears_that_it_was_dropped)
{
    begin(_i, 2);
    play_apart();
    ping(2);
    drop(1, GHOST_REASON_PROFILE);
    issue();
    if (!breaks)
        tell((ghost_event){.kind = GHOST_EVENT_DROPPED_BY,
                           .peer = 2,
                           .reason = GHOST_REASON_PROFILE,
                           .frame = 1,
                           .revealed = true});
    expect(REQ_BOOT_7);
}
END_TEST

START_TEST(a_booted_peer_is_in_booted)
{
    begin(_i, 2);
    wire_ghost_message *opening = open_with_a_hold_delay(THRESHOLD + 1);
    drop(2, GHOST_REASON_PROFILE);
    opening->booted.count -= breaks;
    issue();
    advance();
    expect(REQ_BOOT_8);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("boot");
    add_test(suite, a_slow_hold_delay_is_booted);
    add_test(suite, a_profile_at_the_threshold_is_fast);
    add_run_test(suite, the_wait_ends_at_max_wait);
    add_test(suite, the_wait_ends_no_sooner);
    add_test(suite, a_bound_peer_is_awaited_until_the_stall_limit);
    add_run_test(suite, a_removed_peer_is_dropped_at_once);
    add_run_test(suite, the_application_hears_that_it_was_dropped);
    add_test(suite, a_booted_peer_is_in_booted);
    return suite;
}
