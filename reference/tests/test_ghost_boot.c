/* Profiles, booting, respawning and catching up. */
#include "ghost/clock.h"
#include "ghost_stage.h"

static const ghost_event *must_drop(const puppet *other, ghost_reason reason)
{
    const ghost_event *drop = must_be_told(GHOST_EVENT_DROP);
    ck_assert_int_eq(drop->peer, other->id);
    ck_assert_str_eq(ghost_reason_name(drop->reason), ghost_reason_name(reason));
    ck_assert(!player_of(other).active);
    return drop;
}

START_TEST(a_profile_at_its_threshold_is_fast)
{
    /* 10 and 30 ms have a mean of 20 and a deviation of 10. */
    delay_profile profile = {.count = 2, .sum = 40000, .squares = 1000000000};
    ck_assert(!ghost_delay_profile_is_slow(&profile, 30000));
    ck_assert(ghost_delay_profile_is_slow(&profile, 29999));
    ck_assert(ghost_delay_profile_is_slow(&profile, 19999));
    profile = (delay_profile){
        .count = 255, .sum = 255 * UINT64_C(4000000), .squares = 255 * UINT64_C(16000000000000)};
    ck_assert(!ghost_delay_profile_is_slow(&profile, 4000000));
    ck_assert(ghost_delay_profile_is_slow(&profile, 3999999));
}

START_TEST(a_profile_is_young_then_judged_on_its_window_then_stale)
{
    stage.settings.window = 6;
    stage_open(1);
    puppet_sample(A, SLOW, 3);
    ck_assert_int_eq(player_of(A).profile, GHOST_PROFILE_YOUNG);
    puppet_say(A, 0, 0, 0); /* the same echo again is no sample */
    ck_assert_uint_eq(player_of(A).samples, 3);
    puppet_sample(A, FAST, 3);
    ck_assert_int_eq(player_of(A).profile, GHOST_PROFILE_SLOW);
    ck_assert_int_eq(player_of(A).mean, 25 * MS);
    ck_assert_int_eq(player_of(A).deviation, 15 * MS);
    puppet_sample(A, FAST, 3);
    ck_assert_int_eq(player_of(A).mean, FAST);
    stage_run(1000 * MS);
    ck_assert_int_eq(player_of(A).profile, GHOST_PROFILE_FAST);
    stage_run(1);
    ck_assert_int_eq(player_of(A).profile, GHOST_PROFILE_STALE);
}

START_TEST(a_false_echo_gives_a_sample_in_range_or_none)
{
    stage.settings.window = 1;
    stage_open(1);
    puppet_sample(A, -50 * MS, 1);
    ck_assert_int_eq(player_of(A).mean, 0);
    puppet_sample(A, 4500 * MS, 1); /* longer than the subject has followed it */
    ck_assert_int_eq(player_of(A).mean, 0);
    stage_run(4500 * MS);
    puppet_sample(A, 4500 * MS, 1);
    ck_assert_int_eq(player_of(A).mean, 4000 * MS);
    A->round_trip = FAST;
    A->echo_number += 1000;
    puppet_say(A, 0, 0, 0);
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
    stage.settings.window = 4;
    stage.settings.metric = (ghost_metric){newest_is_slow, seen, 7};
    stage_open(1);
    puppet_sample(A, SLOW, 5);
    ck_assert_int_eq(player_of(A).profile, GHOST_PROFILE_SLOW);
    puppet_sample(A, FAST, 1);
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
    stage.settings.window = 4;
    stage_open_playing(1);
    A->round_trip = cases[_i].round_trip;
    puppet_walk(A, cases[_i].x);
    uint32_t shared = ghost_frame(stage.subject);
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
    stage.game.mode = cases[_i].mode;
    stage.settings.max_wait = 30 * MS;
    stage_open_playing(1);
    puppet_walk(A, 1000);
    play(0);
    stage_run(cases[_i].limit - 1);
    puppet_say(A, 0, A->next.frame, 0);
    ck_assert(player_of(A).active);
    stage_run(1);
    if (!cases[_i].reason) {
        ck_assert_ptr_null(told(GHOST_EVENT_ADVANCED));
        return;
    }
    ck_assert_uint_eq(must_drop(A, cases[_i].reason)->frame, ghost_frame(stage.subject));
    ck_assert_int_eq(issued(0)->play, WIRE_REVEAL);
    ck_assert_int_eq(must_be_told(GHOST_EVENT_ADVANCED)->wait, cases[_i].limit);
}

START_TEST(a_booted_peer_returns_once_it_is_outside_the_boot_radius)
{
    stage_open_playing(1);
    puppet_walk(A, 2000);
    play(0);
    stage_run(25 * MS);
    puppet_walk(A, 3000);
    puppet_say(A, WIRE_MOVE, ghost_frame(stage.subject) + 1, 3001);
    play(0);
    ck_assert(!player_of(A).active && player_of(A).refused);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_ADVANCED)->move_count, 0);
    ck_assert_int_eq(must_be_told(GHOST_EVENT_GHOST_MOVE)->moves[0].position.x, 3001);
    play(0);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_RESPAWN)->frame, ghost_frame(stage.subject));
    ck_assert_uint_eq(issued(0)->booted.count, 0);
}

START_TEST(an_unreadable_message_or_a_leave_drops_at_once)
{
    stage_open_playing(2);
    puppet_send(A, "\0\0\0\0\1\x81\0\x70\0", 9); /* a private field, which may be skipped */
    ck_assert(player_of(A).active);
    puppet_send(A, "\0\0\0\0\1\x81\0\xf0\0", 9);
    ck_assert_uint_eq(must_drop(A, GHOST_REASON_UNREADABLE)->frame, 2);
    ck_assert(!player_of(A).has_position && !player_of(A).refused);
    ghost_i3p_leave(B->i3p, stage.now);
    stage_run(1000 * MS);
    ck_assert_int_eq(must_be_told(GHOST_EVENT_DROP)->reason, GHOST_REASON_LEAVE);
    ck_assert_uint_eq(issued(0)->active.count, 0);
}

START_TEST(a_peer_that_is_dropped_is_told_and_does_not_drop_in_return)
{
    stage_open_playing(1);
    for (uint32_t frame = 1; frame <= 2; frame++) {
        A->next.grounds_count = 1;
        A->next.grounds[0] = (wire_grounds){.type = WIRE_DROP,
                                            .peer = stage.id,
                                            .frame = frame,
                                            .reason = frame == 1 ? 2 : 200,
                                            .last_shared = 1};
        puppet_say(A, 0, 1, 0);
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
    stage_open(3);
    puppet *c = &stage.puppets[2];
    puppet_say(A, WIRE_MOVE, 8, 4000);
    puppet_say(B, WIRE_MOVE, 10, -5000);
    ck_assert(!ghost_ready(stage.subject, stage.now));
    puppet_say(c, WIRE_MOVE, 6, 6001);
    must_be_told(GHOST_EVENT_READY);
    ck_assert(!ghost_place_is_free(stage.subject, (ghost_point){0}));
    ck_assert(ghost_place_is_free(stage.subject, (ghost_point){-1, 0, 0}));
    play(0);
    ck_assert_uint_eq(ghost_frame(stage.subject), 10);
    ck_assert(!player_of(A).active && player_of(B).active && player_of(c).active);
}

START_TEST(a_joiner_waits_one_second_for_a_silent_member)
{
    stage_open(1);
    play(0);
    stage_run(1000 * MS - stage.now - 1);
    ck_assert_uint_eq(ghost_frame(stage.subject), 0);
    stage_run(1);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_ADVANCED)->frame, 1);
}

START_TEST(a_peer_skips_only_while_every_sphere_is_outside_the_boot_radius)
{
    stage_open_playing(2);
    puppet_say(B, WIRE_MOVE, 10, FAR);
    puppet_say(A, WIRE_MOVE, 5, FAR);
    puppet_say(A, WIRE_MOVE, 12, FAR);
    play(0);
    ck_assert_uint_eq(ghost_frame(stage.subject), 12);
    puppet_say(A, WIRE_MOVE, 500, FAR);
    play(0);
    ck_assert_uint_eq(ghost_frame(stage.subject), 27); /* at 28, B's sphere of 18 l touches the boot radius */
    play(0);
    ck_assert_uint_eq(ghost_frame(stage.subject), 28);
    ck_assert_uint_eq(issued(0)->move.counter, 4);
}

START_TEST(plain_as_skips_no_frame)
{
    stage.game.mode = _i ? GHOST_MODE_PLAIN_AS : GHOST_MODE_FIXED;
    stage_open_playing(1);
    puppet_say(A, WIRE_MOVE, 10, FAR);
    play(0);
    ck_assert_uint_eq(ghost_frame(stage.subject), _i ? 2 : 10);
}

START_TEST(the_frame_limit_and_its_inverse_agree)
{
    stage.game.clock_lead = 500 * MS;
    stage.game.frame_period = _i ? 1667 : 16000; /* 3 times 1,667 is 5,001 */
    for (uint64_t frame = 400; frame <= UINT32_MAX; frame += frame < 12000 ? 1 : frame / 50) {
        ghost_time time = ghost_clock_time_for(&stage.game, (uint32_t)frame);
        if (ghost_clock_frame_limit(&stage.game, time) != frame ||
            ghost_clock_frame_limit(&stage.game, time - 1) != frame - 1)
            ck_abort_msg("frame %lu", (unsigned long)frame);
    }
}

START_TEST(a_move_is_held_until_the_frame_limit_allows_it)
{
    stage.game.clock_lead = 0;
    stage_open(0);
    for (int i = 0; i < 7; i++)
        play(0);
    ck_assert_uint_eq(ghost_frame(stage.subject), 6);
    stage_run(7 * 16000 - 22 - 1 - stage.now); /* the lead has grown by 22 us */
    ck_assert_uint_eq(ghost_frame(stage.subject), 6);
    stage_run(1);
    ck_assert_uint_eq(ghost_frame(stage.subject), 7);
}

START_TEST(a_racing_clock_is_dropped_and_draws_nobody_after_it)
{
    stage.game.clock_lead = 500 * MS;
    stage_open_playing(1);
    puppet_say(A, 0, 93, 0); /* 0.5 s have passed, and twice the lead is a little over 1 s */
    ck_assert(player_of(A).active);
    puppet_say(A, 0, 94, 0);
    must_drop(A, GHOST_REASON_CLOCK);
    play(0);
    ck_assert_uint_eq(ghost_frame(stage.subject), 2);
    ck_assert(!player_of(A).active && !player_of(A).banned);
}

START_TEST(a_peer_with_over_256_moves_to_come_is_out_of_reach)
{
    stage_open_playing(1);
    for (uint32_t frame = 2; frame <= 258; frame++) {
        ck_assert(player_of(A).active);
        puppet_say(A, WIRE_MOVE, frame, FAR);
        stage_run(MS);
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
    TCase *tests = stage_case(suite, "profile");
    tcase_add_test(tests, a_profile_at_its_threshold_is_fast);
    tcase_add_test(tests, a_profile_is_young_then_judged_on_its_window_then_stale);
    tcase_add_test(tests, a_false_echo_gives_a_sample_in_range_or_none);
    tcase_add_test(tests, the_application_can_replace_the_metric);
    tests = stage_case(suite, "boot");
    tcase_add_loop_test(tests, a_boot_needs_the_radius_a_hold_delay_and_a_failing_profile, 0, 4);
    tcase_add_loop_test(tests, a_wait_ends_at_its_limit_and_not_before, 0, 3);
    tcase_add_test(tests, an_unreadable_message_or_a_leave_drops_at_once);
    tcase_add_test(tests, a_peer_that_is_dropped_is_told_and_does_not_drop_in_return);
    tests = stage_case(suite, "respawn");
    tcase_add_test(tests, a_booted_peer_returns_once_it_is_outside_the_boot_radius);
    tcase_add_test(tests, a_joiner_takes_the_highest_clock_and_those_outside_the_boot_radius);
    tcase_add_test(tests, a_joiner_waits_one_second_for_a_silent_member);
    tests = stage_case(suite, "catchup");
    tcase_add_test(tests, a_peer_skips_only_while_every_sphere_is_outside_the_boot_radius);
    tcase_add_loop_test(tests, plain_as_skips_no_frame, 0, 2);
    tcase_add_loop_test(tests, the_frame_limit_and_its_inverse_agree, 0, 2);
    tcase_add_test(tests, a_move_is_held_until_the_frame_limit_allows_it);
    tcase_add_test(tests, a_racing_clock_is_dropped_and_draws_nobody_after_it);
    tcase_add_test(tests, a_peer_with_over_256_moves_to_come_is_out_of_reach);
    return suite;
}
