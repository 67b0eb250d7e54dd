/* Profiles, booting, respawning and catching up. */
#include "fixture.h"
#include "ghost/clock.h"

static const ghost_event *must_drop(const scripted_peer *other, ghost_reason reason)
{
    const ghost_event *drop = must_be_told(GHOST_EVENT_DROP);
    ck_assert_int_eq(drop->peer, other->id);
    ck_assert_str_eq(ghost_reason_name(drop->reason), ghost_reason_name(reason));
    ck_assert(!player_of(other).active);
    return drop;
}

START_TEST(a_profile_is_young_then_judged_on_its_window_then_stale)
{
    fixture.settings.window = 6;
    fixture_start(1);
    scripted_sample(A, SLOW, 3);
    ck_assert_int_eq(player_of(A).profile, GHOST_PROFILE_YOUNG);
    scripted_say(A, 0, 0, 0); /* the same echo again is no sample */
    ck_assert_uint_eq(player_of(A).samples, 3);
    scripted_sample(A, FAST, 3);
    ck_assert_int_eq(player_of(A).profile, GHOST_PROFILE_SLOW);
    ck_assert_int_eq(player_of(A).mean, 25 * MS);
    ck_assert_int_eq(player_of(A).deviation, 15 * MS);
    scripted_sample(A, FAST, 3);
    ck_assert_int_eq(player_of(A).mean, FAST);
    fixture_run(1000 * MS);
    ck_assert_int_eq(player_of(A).profile, GHOST_PROFILE_FAST);
    fixture_run(1);
    ck_assert_int_eq(player_of(A).profile, GHOST_PROFILE_STALE);
}

START_TEST(a_false_echo_gives_a_sample_in_range_or_none)
{
    fixture.settings.window = 1;
    fixture_start(1);
    scripted_sample(A, -50 * MS, 1);
    ck_assert_int_eq(player_of(A).mean, 0);
    scripted_sample(A, 4500 * MS, 1); /* longer than the subject has followed it */
    ck_assert_int_eq(player_of(A).mean, 0);
    fixture_run(4500 * MS);
    scripted_sample(A, 4500 * MS, 1);
    ck_assert_int_eq(player_of(A).mean, 4000 * MS);
    A->round_trip = FAST;
    A->echo_number += 1000;
    scripted_say(A, 0, 0, 0);
    ck_assert_int_eq(player_of(A).mean, 4000 * MS);
}

static bool newest_is_slow(void *context, ghost_peer_id peer, const uint32_t *samples, size_t count)
{
    ck_assert_int_eq(peer, A->id);
    memcpy(context, samples, count * sizeof *samples);
    return samples[count - 1] >= SLOW;
}

START_TEST(the_application_can_replace_the_metric)
{
    uint32_t seen[4] = {0};
    fixture.settings.window = 4;
    fixture.settings.metric = (ghost_metric){newest_is_slow, seen, 7};
    fixture_start(1);
    scripted_sample(A, SLOW, 5);
    ck_assert_int_eq(player_of(A).profile, GHOST_PROFILE_SLOW);
    scripted_sample(A, FAST, 1);
    ck_assert_int_eq(player_of(A).profile, GHOST_PROFILE_FAST);
    ck_assert_mem_eq(seen, ((uint32_t[]){SLOW, SLOW, SLOW, FAST}), sizeof seen);
}

START_TEST(a_boot_needs_the_radius_a_hold_delay_and_a_failing_profile)
{
    static const struct {
        int32_t x;
        ghost_time round_trip;
        int missed_frames;
        bool boots;
    } cases[] = {
        {4000, SLOW, 1, true}, {4001, SLOW, 1, false}, {2500, SLOW, 0, false}, {4000, 25 * MS, 1, false}};
    fixture.settings.window = 4;
    fixture_start_playing(1);
    A->round_trip = cases[_i].round_trip;
    scripted_walk(A, cases[_i].x);
    uint32_t shared = ghost_frame(fixture.subject);
    for (int i = 0; i <= cases[_i].missed_frames; i++)
        play(0);
    ck_assert_int_eq(player_of(A).active, !cases[_i].boots);
    ck_assert_int_eq(ghost_wire_set_has(&issued(0)->booted, A->id), cases[_i].boots);
    if (cases[_i].boots) {
        ck_assert_uint_eq(must_drop(A, GHOST_REASON_PROFILE)->last_shared, shared);
        ck_assert_uint_eq(ghost_wire_grounds_for(issued(0), A->id)->sum, 4 * SLOW);
    }
}

START_TEST(a_wait_ends_at_its_limit_and_not_before)
{
    static const struct {
        ghost_mode mode;
        ghost_time limit;
        ghost_reason reason;
    } cases[] = {{GHOST_MODE_GHOST, 30 * MS, GHOST_REASON_WAIT},
                 {GHOST_MODE_FIXED, 2000 * MS, GHOST_REASON_STALL},
                 {GHOST_MODE_PLAIN_AS, 9000 * MS, GHOST_REASON_UNKNOWN}};
    fixture.game.mode = cases[_i].mode;
    fixture.settings.max_wait = 30 * MS;
    fixture_start_playing(1);
    scripted_walk(A, 1000);
    play(0);
    fixture_run(cases[_i].limit - 1);
    scripted_say(A, 0, A->next.frame, 0);
    ck_assert(player_of(A).active);
    fixture_run(1);
    if (!cases[_i].reason) {
        ck_assert_ptr_null(told(GHOST_EVENT_ADVANCED));
        return;
    }
    ck_assert_uint_eq(must_drop(A, cases[_i].reason)->frame, ghost_frame(fixture.subject));
    ck_assert_int_eq(issued(0)->play, WIRE_REVEAL);
    ck_assert_int_eq(must_be_told(GHOST_EVENT_ADVANCED)->wait, cases[_i].limit);
}

START_TEST(a_booted_peer_returns_once_it_is_outside_the_boot_radius)
{
    fixture_start_playing(1);
    scripted_walk(A, 2000);
    play(0);
    fixture_run(25 * MS);
    scripted_walk(A, 3000);
    scripted_say(A, WIRE_MOVE, ghost_frame(fixture.subject) + 1, 3001);
    play(0);
    ck_assert(!player_of(A).active && player_of(A).refused);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_ADVANCED)->move_count, 0);
    ck_assert_int_eq(must_be_told(GHOST_EVENT_GHOST_MOVE)->moves[0].position.x, 3001);
    play(0);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_RESPAWN)->frame, ghost_frame(fixture.subject));
    ck_assert_uint_eq(issued(0)->booted.count, 0);
}

START_TEST(an_unreadable_message_or_a_leave_drops_at_once)
{
    fixture_start_playing(2);
    scripted_send(A, "\0\0\0\0\1\x81\0\x70\0", 9); /* a private field, which may be skipped */
    ck_assert(player_of(A).active);
    scripted_send(A, "\0\0\0\0\1\x81\0\xf0\0", 9);
    ck_assert_uint_eq(must_drop(A, GHOST_REASON_UNREADABLE)->frame, 2);
    ck_assert(!player_of(A).has_position && !player_of(A).refused);
    ghost_i3p_leave(B->i3p, fixture.now);
    fixture_run(1000 * MS);
    ck_assert_int_eq(must_be_told(GHOST_EVENT_DROP)->reason, GHOST_REASON_LEAVE);
    ck_assert_uint_eq(issued(0)->active.count, 0);
}

START_TEST(a_peer_that_is_dropped_is_told_and_does_not_drop_in_return)
{
    fixture_start_playing(1);
    for (uint32_t frame = 1; frame <= 2; frame++) {
        A->next.grounds_count = 1;
        A->next.grounds[0] = (wire_grounds){.type = WIRE_DROP,
                                            .peer = fixture.id,
                                            .frame = frame,
                                            .reason = frame == 1 ? 2 : 200,
                                            .last_shared = 1};
        scripted_say(A, 0, 1, 0);
        const ghost_event *event = must_be_told(GHOST_EVENT_DROPPED_BY);
        ck_assert_int_eq(event->reason, frame == 1 ? GHOST_REASON_WAIT : GHOST_REASON_UNKNOWN);
        ck_assert_int_eq(event->revealed, frame == 1);
        ck_assert_uint_eq(event->last_shared, 1);
    }
    ck_assert(player_of(A).active);
}

/* The paper's Figure 1: a and c are dilated by 2 and 4 to b's clock, and b and c become active. */
START_TEST(a_joiner_takes_the_highest_clock_and_those_outside_the_boot_radius)
{
    fixture_start(3);
    scripted_peer *c = &fixture.others[2];
    scripted_say(A, WIRE_MOVE, 8, 4000);
    scripted_say(B, WIRE_MOVE, 10, -5000);
    ck_assert(!ghost_ready(fixture.subject, fixture.now));
    scripted_say(c, WIRE_MOVE, 6, 6001);
    must_be_told(GHOST_EVENT_READY);
    ck_assert(!ghost_place_is_free(fixture.subject, (ghost_point){0}));
    ck_assert(ghost_place_is_free(fixture.subject, (ghost_point){-1, 0, 0}));
    play(0);
    ck_assert_uint_eq(ghost_frame(fixture.subject), 10);
    ck_assert(!player_of(A).active && player_of(B).active && player_of(c).active);
}

START_TEST(a_joiner_waits_one_second_for_a_silent_member)
{
    fixture_start(1);
    play(0);
    fixture_run(1000 * MS - fixture.now - 1);
    ck_assert_uint_eq(ghost_frame(fixture.subject), 0);
    fixture_run(1);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_ADVANCED)->frame, 1);
}

START_TEST(a_peer_skips_only_while_every_sphere_is_outside_the_boot_radius)
{
    fixture_start_playing(2);
    scripted_say(B, WIRE_MOVE, 10, FAR);
    scripted_say(A, WIRE_MOVE, 5, FAR);
    scripted_say(A, WIRE_MOVE, 12, FAR);
    play(0);
    ck_assert_uint_eq(ghost_frame(fixture.subject), 12);
    scripted_say(A, WIRE_MOVE, 500, FAR);
    play(0);
    ck_assert_uint_eq(ghost_frame(fixture.subject),
                      27); /* at 28, B's sphere of 18 l touches the boot radius */
    play(0);
    ck_assert_uint_eq(ghost_frame(fixture.subject), 28);
    ck_assert_uint_eq(issued(0)->move.counter, 4);
}

START_TEST(plain_as_skips_no_frame)
{
    fixture.game.mode = _i ? GHOST_MODE_PLAIN_AS : GHOST_MODE_FIXED;
    fixture_start_playing(1);
    scripted_say(A, WIRE_MOVE, 10, FAR);
    play(0);
    ck_assert_uint_eq(ghost_frame(fixture.subject), _i ? 2 : 10);
}

START_TEST(the_frame_limit_and_its_inverse_agree)
{
    fixture.game.clock_lead = 500 * MS;
    fixture.game.frame_period = _i ? 1667 : 16000; /* 3 times 1,667 is 5,001 */
    for (uint64_t frame = 400; frame <= UINT32_MAX; frame += frame < 12000 ? 1 : frame / 50) {
        ghost_time time = ghost_clock_time_for(&fixture.game, (uint32_t)frame);
        if (ghost_clock_frame_limit(&fixture.game, time) != frame ||
            ghost_clock_frame_limit(&fixture.game, time - 1) != frame - 1)
            ck_abort_msg("frame %lu", (unsigned long)frame);
    }
}

START_TEST(a_move_is_held_until_the_frame_limit_allows_it)
{
    fixture.game.clock_lead = 0;
    fixture_start(0);
    for (int i = 0; i < 7; i++)
        play(0);
    ck_assert_uint_eq(ghost_frame(fixture.subject), 6);
    fixture_run(7 * 16000 - 22 - 1 - fixture.now); /* the lead has grown by 22 us */
    ck_assert_uint_eq(ghost_frame(fixture.subject), 6);
    fixture_run(1);
    ck_assert_uint_eq(ghost_frame(fixture.subject), 7);
}

START_TEST(a_racing_clock_is_dropped_and_draws_nobody_after_it)
{
    fixture.game.clock_lead = 500 * MS;
    fixture_start_playing(1);
    scripted_say(A, 0, 93, 0); /* 0.5 s have passed, and twice the lead is a little over 1 s */
    ck_assert(player_of(A).active);
    scripted_say(A, 0, 94, 0);
    must_drop(A, GHOST_REASON_CLOCK);
    play(0);
    ck_assert_uint_eq(ghost_frame(fixture.subject), 2);
    ck_assert(!player_of(A).active && !player_of(A).banned);
}

START_TEST(a_peer_with_over_256_moves_to_come_is_out_of_reach)
{
    fixture_start_playing(1);
    for (uint32_t frame = 2; frame <= 258; frame++) {
        ck_assert(player_of(A).active);
        scripted_say(A, WIRE_MOVE, frame, FAR);
        fixture_run(MS);
    }
    must_drop(A, GHOST_REASON_CLOCK);
    for (uint32_t frame = 2; frame <= 258; frame++)
        ck_assert_uint_eq(must_be_told(GHOST_EVENT_GHOST_MOVE)->frame, frame);
    play(0);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_RESPAWN)->frame, 258);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("ghost boot");
    TCase *tests = fixture_case(suite, "profile");
    tcase_add_test(tests, a_profile_is_young_then_judged_on_its_window_then_stale);
    tcase_add_test(tests, a_false_echo_gives_a_sample_in_range_or_none);
    tcase_add_test(tests, the_application_can_replace_the_metric);
    tests = fixture_case(suite, "boot");
    tcase_add_loop_test(tests, a_boot_needs_the_radius_a_hold_delay_and_a_failing_profile, 0, 4);
    tcase_add_loop_test(tests, a_wait_ends_at_its_limit_and_not_before, 0, 3);
    tcase_add_test(tests, an_unreadable_message_or_a_leave_drops_at_once);
    tcase_add_test(tests, a_peer_that_is_dropped_is_told_and_does_not_drop_in_return);
    tests = fixture_case(suite, "respawn");
    tcase_add_test(tests, a_booted_peer_returns_once_it_is_outside_the_boot_radius);
    tcase_add_test(tests, a_joiner_takes_the_highest_clock_and_those_outside_the_boot_radius);
    tcase_add_test(tests, a_joiner_waits_one_second_for_a_silent_member);
    tests = fixture_case(suite, "catchup");
    tcase_add_test(tests, a_peer_skips_only_while_every_sphere_is_outside_the_boot_radius);
    tcase_add_loop_test(tests, plain_as_skips_no_frame, 0, 2);
    tcase_add_loop_test(tests, the_frame_limit_and_its_inverse_agree, 0, 2);
    tcase_add_test(tests, a_move_is_held_until_the_frame_limit_allows_it);
    tcase_add_test(tests, a_racing_clock_is_dropped_and_draws_nobody_after_it);
    tcase_add_test(tests, a_peer_with_over_256_moves_to_come_is_out_of_reach);
    return suite;
}
