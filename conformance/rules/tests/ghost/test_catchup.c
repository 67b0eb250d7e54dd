/* spec/ghost.md, "Catching up". */
#include "game.h"

/* After frame 1, peer 2 skips to frame 5, and peer 1 opens `frame`. */
static void open_behind(int32_t distance, uint32_t frame)
{
    hear_from_2(distance);
    move(1, 1, 0);
    respawn(2);
    issue();
    advance();
    pass(16 * MS);
    move(2, 5, distance);
    issue();
    pass(MS);
    move(1, frame, 0);
    issue();
    advance();
}

START_TEST(a_peer_skips_as_far_as_it_may)
{
    begin(_i, 2);
    open_behind(9000, 5 - breaks);
    expect(REQ_CATCHUP_1);
}
END_TEST

START_TEST(a_peer_does_not_skip_past_the_target)
{
    begin(_i, 2);
    open_behind(9000, 5 + breaks);
    expect(REQ_CATCHUP_2);
}
END_TEST

START_TEST(a_peer_does_not_skip_a_frame_that_is_not_clear)
{
    begin(_i, 2);
    /* The sphere grows from the move for frame 1, and reaches the boot radius in frame 4. */
    open_behind(5000, 3 + breaks);
    expect(REQ_CATCHUP_2);
}
END_TEST

START_TEST(no_frame_is_above_the_frame_limit)
{
    begin(_i, 2);
    hear_from_2(3000);
    move(2, 100, 3000);
    issue();
    pass(MS);
    /* At 1.032 s, with a lead of 500.206 ms. */
    move(1, 95 + breaks, 0);
    issue();
    advance();
    expect(REQ_CATCHUP_3);
}
END_TEST

START_TEST(only_a_racing_peer_is_dropped_for_its_clock)
{
    begin(_i, 2);
    play_apart();
    /* At 1.061 s, racing starts above 2.061424 s. */
    move(2, 129 - breaks, 4000);
    issue();
    ping(1);
    drop(2, GHOST_REASON_CLOCK);
    issue();
    expect(REQ_CATCHUP_4);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("catchup");
    add_test(suite, a_peer_skips_as_far_as_it_may);
    add_test(suite, a_peer_does_not_skip_past_the_target);
    add_test(suite, a_peer_does_not_skip_a_frame_that_is_not_clear);
    add_test(suite, no_frame_is_above_the_frame_limit);
    add_test(suite, only_a_racing_peer_is_dropped_for_its_clock);
    return suite;
}
