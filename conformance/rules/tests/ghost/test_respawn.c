/* spec/ghost.md, "Joining and respawning". */
#include "game.h"

static void open_and_respawn(uint32_t frame)
{
    move(1, frame, 0);
    respawn(2);
    issue();
    advance();
}

START_TEST(a_peer_that_has_moved_away_is_respawned)
{
    begin(_i, 2);
    hear_from_2(3000);
    move(1, 1, 0);
    issue();
    advance();
    pass(16 * MS);
    move(2, 2, 3001);
    issue();
    pass(MS);
    move(1, 2, 0);
    issue();
    advance();
    pass(16 * MS);
    move(1, 3, 0);
    if (!breaks)
        respawn(2);
    issue();
    advance();
    expect(REQ_RESPAWN_1);
}
END_TEST

START_TEST(a_sphere_that_touches_the_boot_radius_is_not_fit)
{
    begin(_i, 2);
    hear_from_2(3001 - breaks);
    open_and_respawn(1);
    expect(REQ_RESPAWN_2);
}
END_TEST

START_TEST(a_slow_peer_is_not_fit)
{
    begin(_i, 2);
    set_round_trip(2, THRESHOLD + breaks);
    hear_from_2(4000);
    open_and_respawn(1);
    expect(REQ_RESPAWN_2);
}
END_TEST

START_TEST(the_first_frame_is_the_highest_clock)
{
    begin(_i, 2);
    hear_from_2(9000);
    move(2, 5, 9000);
    issue();
    pass(MS);
    open_and_respawn(5 - breaks);
    expect(REQ_RESPAWN_3);
}
END_TEST

START_TEST(the_first_opening_waits_for_every_member)
{
    begin(_i, 2);
    if (!breaks)
        hear_from_2(3000);
    move(1, 1, 0);
    issue();
    advance();
    expect(REQ_RESPAWN_4);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("respawn");
    add_test(suite, a_peer_that_has_moved_away_is_respawned);
    add_test(suite, a_sphere_that_touches_the_boot_radius_is_not_fit);
    add_test(suite, a_slow_peer_is_not_fit);
    add_test(suite, the_first_frame_is_the_highest_clock);
    add_run_test(suite, the_first_opening_waits_for_every_member);
    return suite;
}
