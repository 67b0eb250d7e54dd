/* spec/teams.md. */
#include "game.h"

static void offer(ghost_peer_id peer, ghost_peer_id other)
{
    wire_set team = {1, {other}};
    if (peer == 1)
        command((trace_command){.kind = TRACE_DO_TEAM, .peers = team});
    ping(peer)->team = team;
    issue();
}

static void bond_with(ghost_peer_id other)
{
    offer(other, 1);
    pass(MS);
    offer(1, other);
    tell((ghost_event){.kind = GHOST_EVENT_BOND, .peer = other});
    pass(MS);
}

/* Teammate 3 stays in frame 1, beside peer 1, which has its move for frame 3 with opponent 2 near. */
static void await_the_sets_of_3(void)
{
    set_round_trip(3, 0);
    move(3, 1, 0);
    issue();
    bond_with(3);
    play_apart();
    move(1, 2, 0);
    issue();
    advance();
    pass(16 * MS);
    move(1, 3, 0);
    issue();
}

START_TEST(the_application_is_told_of_a_bond)
{
    begin(_i, 2);
    offer(2, 1);
    pass(MS);
    offer(1, 2);
    if (!breaks)
        tell((ghost_event){.kind = GHOST_EVENT_BOND, .peer = 2});
    expect(REQ_TEAM_1);
}
END_TEST

START_TEST(a_peer_that_a_teammate_refuses_is_not_respawned)
{
    begin(_i, 3);
    bond_with(3);
    ping(3)->booted = (wire_set){1, {2}};
    issue();
    pass(MS);
    hear_from_2(4000);
    move(1, 1, 0);
    if (breaks)
        respawn(2);
    issue();
    advance();
    expect(REQ_TEAM_2);
}
END_TEST

START_TEST(a_drop_for_wait_is_a_grievance)
{
    begin(_i, 2);
    play_apart();
    ping(2);
    drop(1, GHOST_REASON_WAIT)->frame = 2;
    issue();
    tell((ghost_event){.kind = GHOST_EVENT_DROPPED_BY, .peer = 2, .reason = GHOST_REASON_WAIT, .frame = 2});
    pass(MS);
    ping(1)->aggrieved = (wire_set){!breaks, {2}};
    issue();
    expect(REQ_TEAM_3);
}
END_TEST

START_TEST(a_bond_ends_only_outside_the_team_radius)
{
    begin(_i, 2);
    bond_with(2);
    hear_from_2(5001 - breaks);
    move(1, 1, 0);
    respawn(2);
    issue();
    advance();
    pass(MS);
    command((trace_command){.kind = TRACE_DO_TEAM});
    ping(1)->team.count = 0;
    issue();
    tell((ghost_event){.kind = GHOST_EVENT_UNBOND, .peer = 2});
    expect(REQ_TEAM_4);
}
END_TEST

START_TEST(a_frame_waits_for_the_sets_of_a_teammate)
{
    begin(_i, 3);
    await_the_sets_of_3();
    pass(MS);
    if (!breaks) {
        ping(3);
        issue();
    }
    advance();
    expect(REQ_TEAM_5);
}
END_TEST

/* A capture shows only the next opening, by which the teammate has a sphere either way. */
START_TEST(a_teammate_that_has_yet_to_move_holds_nothing_up)
{
    begin(_i, 3);
    set_round_trip(3, 0);
    if (breaks) {
        move(3, 1, 0);
        issue();
    }
    bond_with(3);
    ping(3);
    issue();
    play_apart();
    for (uint32_t frame = 2; frame <= 5; frame++) {
        move(2, frame, 4000);
        issue();
        move(1, frame, 0);
        issue();
        if (frame > 3 && !breaks) {
            ping(3);
            issue();
        }
        advance();
        pass(16 * MS);
        if (frame == 3 && !breaks) {
            move(3, 1, 0)->echo_count = 0;
            issue();
        }
    }
    expect(REQ_TEAM_5);
}
END_TEST

START_TEST(that_wait_ends_with_the_bond_at_the_stall_limit)
{
    begin(_i, 3);
    parameters->stall_limit = 60 * MS;
    await_the_sets_of_3();
    pass(60 * MS + breaks);
    ping(1)->team.count = 0;
    issue();
    tell((ghost_event){.kind = GHOST_EVENT_UNBOND, .peer = 3});
    advance();
    expect(REQ_TEAM_6);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("team");
    add_run_test(suite, the_application_is_told_of_a_bond);
    add_test(suite, a_peer_that_a_teammate_refuses_is_not_respawned);
    add_test(suite, a_drop_for_wait_is_a_grievance);
    add_test(suite, a_bond_ends_only_outside_the_team_radius);
    add_run_test(suite, a_frame_waits_for_the_sets_of_a_teammate);
    add_test(suite, a_teammate_that_has_yet_to_move_holds_nothing_up);
    add_run_test(suite, that_wait_ends_with_the_bond_at_the_stall_limit);
    return suite;
}
