/* Spheres, lockstep, messages and the public calls. */
#include "fixture.h"
#include "ghost/sphere.h"

static uint32_t next_frame(void)
{
    return ghost_frame(fixture.subject) + 1;
}

START_TEST(distances_are_exact_across_the_whole_world)
{
    ghost_point low = {-WIRE_MAX_COORDINATE, -WIRE_MAX_COORDINATE, -WIRE_MAX_COORDINATE};
    ghost_point high = {WIRE_MAX_COORDINATE, WIRE_MAX_COORDINATE, WIRE_MAX_COORDINATE};
    ck_assert(!ghost_within(low, high, 1859775393)); /* 2^30 times the root of 3 is 1,859,775,393.4 */
    ck_assert(ghost_within(low, high, 1859775394));
    ck_assert(ghost_within(low, high, UINT64_C(1) << 52));
    ck_assert(ghost_within((ghost_point){0}, (ghost_point){600, -800, 0}, 1000));
    ck_assert(!ghost_within((ghost_point){0}, (ghost_point){600, -800, 1}, 1000));
}

START_TEST(spheres_meet_at_two_radii_and_no_further)
{
    fixture_start_playing(1);
    scripted_walk(A, 2000 + _i);
    play(0);
    ck_assert_int_eq(issued(0)->play, _i ? WIRE_MOVE : WIRE_COMMIT);
    ck_assert_int_eq(told(GHOST_EVENT_ADVANCED) != NULL, _i);
}

START_TEST(a_move_is_revealed_only_when_all_have_answered)
{
    fixture_start_playing(2);
    scripted_walk(A, 1000);
    scripted_walk(B, 2000);
    uint32_t frame = next_frame();
    play(7);
    uint8_t commitment[WIRE_COMMITMENT_SIZE];
    uint8_t expected[WIRE_COMMITMENT_SIZE];
    memcpy(commitment, issued(0)->commitment, sizeof commitment);
    scripted_say(A, WIRE_COMMIT, frame, 900);
    fixture_run(3 * MS);
    ck_assert_int_eq(issued(0)->play, WIRE_COMMIT);

    scripted_say(B, WIRE_MOVE, frame, 2000);
    const wire_ghost_message *reveal = issued(0);
    ck_assert_int_eq(reveal->play, WIRE_REVEAL);
    ghost_wire_commitment(ghost_i3p_game_id(A->i3p), fixture.id, frame, reveal->salt, &reveal->move,
                          expected);
    ck_assert_mem_eq(commitment, expected, sizeof expected);
    fixture_run(2 * MS);
    ck_assert_ptr_null(told(GHOST_EVENT_ADVANCED));

    scripted_say(A, WIRE_REVEAL, frame, 900);
    const ghost_event *advance = must_be_told(GHOST_EVENT_ADVANCED);
    ck_assert_int_eq(advance->wait, 5 * MS);
    ck_assert_uint_eq(advance->move_count, 2);
    ck_assert_int_eq(advance->moves[0].position.x, 900);
    ghost_stats stats;
    ghost_get_stats(fixture.subject, &stats);
    ck_assert_int_eq(stats.proximity_time, 5 * MS);
    ck_assert_int_eq(stats.hold_time, 0);

    play(7);
    ck_assert_mem_ne(issued(0)->commitment, commitment, sizeof commitment);
    scripted_say(A, 0, frame + 2, 0);
    scripted_say(B, WIRE_MOVE, frame + 1, 2000);
    ck_assert_uint_eq(issued(0)->move.wait, 5 * MS);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_ADVANCED)->move_count, 1);
}

START_TEST(an_older_move_can_end_a_hold_delay)
{
    fixture_start_playing(1);
    scripted_walk(A, 3500);
    uint32_t frame = next_frame();
    play(0);
    play(0);
    forget_events();
    play(0);
    ck_assert_int_eq(ghost_wire_grounds_for(issued(0), A->id)->type, WIRE_VIEW);
    ck_assert_uint_eq(ghost_wire_grounds_for(issued(0), A->id)->basis, frame - 1);
    fixture_run(4 * MS);
    scripted_say(A, WIRE_MOVE, frame, 3500);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_ADVANCED)->move_count, 0);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_GHOST_MOVE)->frame, frame);
    ghost_stats stats;
    ghost_get_stats(fixture.subject, &stats);
    ck_assert_int_eq(stats.hold_time, 4 * MS);
}

START_TEST(a_move_that_is_played_is_not_also_shown)
{
    fixture_start_playing(1);
    scripted_say(A, WIRE_MOVE, 2, FAR);
    play(0);
    play(0);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_ADVANCED)->move_count, 1);
    ck_assert_ptr_null(told(GHOST_EVENT_GHOST_MOVE));
}

START_TEST(an_idle_peer_pings_and_echoes_in_time)
{
    fixture.game.ping_deadline = _i ? 1000 * MS : 100 * MS;
    fixture.game.echo_deadline = 200 * MS;
    fixture_start(1);
    fixture_run(700 * MS);
    scripted_say(A, 0, 0, 0);
    uint32_t sent_at = (uint32_t)fixture.now;
    size_t before = fixture.message_count;
    fixture_run(_i ? 200 * MS : 100 * MS);
    ck_assert_uint_gt(fixture.message_count, before);
    const wire_ghost_message *answer = issued(fixture.message_count - before - 1);
    const wire_echo *echo = ghost_wire_echo_for(answer, A->id);
    ck_assert_uint_eq(echo->timestamp, sent_at);
    ck_assert_uint_eq(echo->held, answer->timestamp - sent_at);
}

START_TEST(changes_that_do_not_fit_go_ahead_of_the_opening)
{
    fixture_start_warm(GHOST_MAX_MEMBERS);
    fixture_run(0);
    static const uint8_t data[GHOST_MAX_MOVE_DATA];
    size_t before = fixture.message_count;
    ck_assert_int_eq(ghost_submit_move(fixture.subject, fixture.now, (ghost_point){0}, data, sizeof data),
                     GHOST_OK);
    fixture_run(0);
    ck_assert_uint_gt(fixture.message_count, before + 1);
    size_t respawned = 0;
    for (size_t back = fixture.message_count - before; back--;) {
        const wire_ghost_message *message = issued(back);
        for (size_t i = 0; i < message->grounds_count; i++) {
            ck_assert_uint_eq(message->grounds[i].frame, 1);
            ck_assert(ghost_wire_echo_for(message, message->grounds[i].peer) || issued_size(back) > 640);
            respawned++;
        }
        ck_assert_uint_eq(message->active.count, respawned);
        ck_assert(message->frame == (message->play != 0));
    }
    ck_assert_uint_eq(respawned, GHOST_MAX_MEMBERS);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_ADVANCED)->move_count, GHOST_MAX_MEMBERS);
}

START_TEST(a_bad_move_is_refused_and_changes_nothing)
{
    static const uint8_t data[GHOST_MAX_MOVE_DATA + 1];
    fixture_start_playing(1);
    ghost_peer *peer = fixture.subject;
    ck_assert_int_eq(ghost_submit_move(peer, fixture.now, (ghost_point){1000, 1, 0}, NULL, 0),
                     GHOST_ERROR_STEP_TOO_LONG);
    ck_assert_int_eq(ghost_submit_move(peer, fixture.now, (ghost_point){INT32_MIN, 0, 0}, NULL, 0),
                     GHOST_ERROR_ARGUMENT);
    ck_assert_int_eq(ghost_submit_move(peer, fixture.now, (ghost_point){0}, NULL, 1), GHOST_ERROR_ARGUMENT);
    ck_assert_int_eq(ghost_submit_move(peer, fixture.now, (ghost_point){0}, data, sizeof data),
                     GHOST_ERROR_TOO_LONG);
    ck_assert_int_eq(ghost_submit_move(peer, fixture.now, (ghost_point){1000, 0, 0}, data, 3), GHOST_OK);
    ck_assert_int_eq(ghost_submit_move(peer, fixture.now, (ghost_point){0}, NULL, 0),
                     GHOST_ERROR_MOVE_PENDING);
    fixture_run(0);
    ck_assert_uint_eq(issued(0)->move.counter, 2);
    ck_assert_uint_eq(issued(0)->move.data.size, 3);

    size_t before = fixture.message_count;
    ck_assert_int_eq(ghost_leave(peer, fixture.now), GHOST_OK);
    ck_assert_int_eq(ghost_submit_move(peer, fixture.now, (ghost_point){0}, NULL, 0), GHOST_ERROR_NOT_JOINED);
    fixture_run(4000 * MS);
    must_be_told(GHOST_EVENT_LEFT);
    ck_assert_uint_eq(fixture.message_count, before);
}

static bool never_slow(void *context, ghost_peer_id peer, const uint32_t *samples, size_t count)
{
    (void)context, (void)peer, (void)samples, (void)count;
    return false;
}

START_TEST(settings_out_of_range_are_refused)
{
    const ghost_settings bad[] = {
        {sizeof *bad, 0, 1, 50, {0}, 0, false},
        {sizeof *bad, 4000001, 1, 50, {0}, 0, false},
        {sizeof *bad, 1, 4000001, 50, {0}, 0, false},
        {sizeof *bad, 1, 1, 0, {0}, 0, false},
        {sizeof *bad, 1, 1, 256, {0}, 0, false},
        {sizeof *bad, 1, 1, 50, {never_slow, NULL, 0}, 0, false},
        {sizeof *bad, 1, 1, 50, {NULL, NULL, 1}, 0, false},
        {0, 1, 1, 50, {0}, 0, false},
        {sizeof *bad, 1, 1, 50, {0}, 8000001, false},
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        ck_assert_int_eq(ghost_create(&fixture.network, &bad[i], 0, &fixture.subject), GHOST_ERROR_ARGUMENT);
    ck_assert_int_eq(ghost_create(NULL, NULL, 0, &fixture.subject), GHOST_ERROR_ARGUMENT);
    ck_assert_int_eq(ghost_create(&fixture.network, NULL, 0, &fixture.subject), GHOST_OK);
    ck_assert_int_eq(ghost_set_team(fixture.subject, 0, NULL, 0), GHOST_ERROR_NOT_JOINED);
    ck_assert(!ghost_ready(fixture.subject, 5000 * MS));
}

START_TEST(in_a_game_of_i3p_alone_the_peer_is_plain_i3p)
{
    fixture.game.mode = GHOST_MODE_I3P;
    fixture_start(1);
    scripted_say(A, WIRE_MOVE, 1, 0);
    ck_assert_int_eq(ghost_i3p_broadcast(A->i3p, fixture.now, "hello", 5), GHOST_OK);
    ck_assert_int_eq(ghost_broadcast(fixture.subject, fixture.now, "hi", 2), GHOST_OK);
    ck_assert_int_eq(ghost_submit_move(fixture.subject, fixture.now, (ghost_point){0}, NULL, 0),
                     GHOST_ERROR_WRONG_MODE);
    fixture_run(2000 * MS);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_MESSAGE)->data_size, 5);
    ck_assert_ptr_null(told(GHOST_EVENT_MESSAGE));
    ck_assert_ptr_null(told(GHOST_EVENT_GHOST_MOVE));
    ck_assert_uint_eq(fixture.message_count, 0);
}

START_TEST(a_failed_creation_leaks_nothing)
{
    fixture.network.allocator = counting_allocator_of(&fixture.memory);
    ghost_result result = GHOST_ERROR_NO_MEMORY;
    while (result == GHOST_ERROR_NO_MEMORY) {
        ck_assert_int_eq(fixture.memory.live, 0);
        fixture.memory.calls = 0;
        fixture.memory.refused_call++;
        result = ghost_create(&fixture.network, NULL, 0, &fixture.subject);
    }
    ck_assert_int_eq(result, GHOST_OK);
    ck_assert_int_gt(fixture.memory.refused_call, 2);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("ghost lockstep");
    TCase *tests = fixture_case(suite, "lockstep");
    tcase_add_test(tests, distances_are_exact_across_the_whole_world);
    tcase_add_loop_test(tests, spheres_meet_at_two_radii_and_no_further, 0, 2);
    tcase_add_test(tests, a_move_is_revealed_only_when_all_have_answered);
    tcase_add_test(tests, an_older_move_can_end_a_hold_delay);
    tcase_add_test(tests, a_move_that_is_played_is_not_also_shown);
    tests = fixture_case(suite, "messages");
    tcase_add_loop_test(tests, an_idle_peer_pings_and_echoes_in_time, 0, 2);
    tcase_add_test(tests, changes_that_do_not_fit_go_ahead_of_the_opening);
    tests = fixture_case(suite, "calls");
    tcase_add_test(tests, a_bad_move_is_refused_and_changes_nothing);
    tcase_add_test(tests, settings_out_of_range_are_refused);
    tcase_add_test(tests, in_a_game_of_i3p_alone_the_peer_is_plain_i3p);
    tcase_add_test(tests, a_failed_creation_leaks_nothing);
    return suite;
}
