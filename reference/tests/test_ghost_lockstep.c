/* Spheres, lockstep, messages and the public calls. */
#include "ghost/events.h"
#include "ghost/sphere.h"
#include "ghost_stage.h"

static uint32_t next_frame(void)
{
    return ghost_frame(stage.subject) + 1;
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
    stage_open_playing(1);
    puppet_walk(A, 2000 + _i);
    play(0);
    ck_assert_int_eq(issued(0)->play, _i ? WIRE_MOVE : WIRE_COMMIT);
    ck_assert_int_eq(told(GHOST_EVENT_ADVANCED) != NULL, _i);
}

START_TEST(a_move_is_revealed_only_when_all_have_answered)
{
    stage_open_playing(2);
    puppet_walk(A, 1000);
    puppet_walk(B, 2000);
    uint32_t frame = next_frame();
    play(7);
    uint8_t commitment[WIRE_COMMITMENT_SIZE];
    uint8_t expected[WIRE_COMMITMENT_SIZE];
    memcpy(commitment, issued(0)->commitment, sizeof commitment);
    puppet_say(A, WIRE_COMMIT, frame, 900);
    stage_run(3 * MS);
    ck_assert_int_eq(issued(0)->play, WIRE_COMMIT);

    puppet_say(B, WIRE_MOVE, frame, 2000);
    const wire_ghost_message *reveal = issued(0);
    ck_assert_int_eq(reveal->play, WIRE_REVEAL);
    ghost_wire_commitment(ghost_i3p_game_id(A->i3p), stage.id, frame, reveal->salt, &reveal->move, expected);
    ck_assert_mem_eq(commitment, expected, sizeof expected);
    stage_run(2 * MS);
    ck_assert_ptr_null(told(GHOST_EVENT_ADVANCED));

    puppet_say(A, WIRE_REVEAL, frame, 900);
    const ghost_event *advance = must_be_told(GHOST_EVENT_ADVANCED);
    ck_assert_int_eq(advance->wait, 5 * MS);
    ck_assert_uint_eq(advance->move_count, 2);
    ck_assert_int_eq(advance->moves[0].position.x, 900);
    ghost_stats stats;
    ghost_get_stats(stage.subject, &stats);
    ck_assert_int_eq(stats.proximity_time, 5 * MS);
    ck_assert_int_eq(stats.hold_time, 0);

    play(7);
    ck_assert_mem_ne(issued(0)->commitment, commitment, sizeof commitment);
    puppet_say(A, 0, frame + 2, 0);
    puppet_say(B, WIRE_MOVE, frame + 1, 2000);
    ck_assert_uint_eq(issued(0)->move.wait, 5 * MS);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_ADVANCED)->move_count, 1);
}

START_TEST(an_older_move_can_end_a_hold_delay)
{
    stage_open_playing(1);
    puppet_walk(A, 3500);
    uint32_t frame = next_frame();
    play(0);
    play(0);
    forget_events();
    play(0);
    ck_assert_int_eq(ghost_wire_grounds_for(issued(0), A->id)->type, WIRE_VIEW);
    ck_assert_uint_eq(ghost_wire_grounds_for(issued(0), A->id)->basis, frame - 1);
    stage_run(4 * MS);
    puppet_say(A, WIRE_MOVE, frame, 3500);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_ADVANCED)->move_count, 0);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_GHOST_MOVE)->frame, frame);
    ghost_stats stats;
    ghost_get_stats(stage.subject, &stats);
    ck_assert_int_eq(stats.hold_time, 4 * MS);
}

START_TEST(a_move_that_is_played_is_not_also_shown)
{
    stage_open_playing(1);
    puppet_say(A, WIRE_MOVE, 2, FAR);
    play(0);
    play(0);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_ADVANCED)->move_count, 1);
    ck_assert_ptr_null(told(GHOST_EVENT_GHOST_MOVE));
}

START_TEST(an_idle_peer_pings_and_echoes_in_time)
{
    stage.game.ping_deadline = _i ? 1000 * MS : 100 * MS;
    stage.game.echo_deadline = 200 * MS;
    stage_open(1);
    stage_run(700 * MS);
    puppet_say(A, 0, 0, 0);
    uint32_t sent_at = (uint32_t)stage.now;
    size_t before = stage.message_count;
    stage_run(_i ? 200 * MS : 100 * MS);
    ck_assert_uint_gt(stage.message_count, before);
    const wire_ghost_message *answer = issued(stage.message_count - before - 1);
    const wire_echo *echo = ghost_wire_echo_for(answer, A->id);
    ck_assert_uint_eq(echo->timestamp, sent_at);
    ck_assert_uint_eq(echo->held, answer->timestamp - sent_at);
}

START_TEST(changes_that_do_not_fit_go_ahead_of_the_opening)
{
    stage_open_warm(GHOST_MAX_MEMBERS);
    stage_run(0);
    static const uint8_t data[GHOST_MAX_MOVE_DATA];
    size_t before = stage.message_count;
    ck_assert_int_eq(ghost_submit_move(stage.subject, stage.now, (ghost_point){0}, data, sizeof data),
                     GHOST_OK);
    stage_run(0);
    ck_assert_uint_gt(stage.message_count, before + 1);
    size_t respawned = 0;
    for (size_t back = stage.message_count - before; back--;) {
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
    stage_open_playing(1);
    ghost_peer *peer = stage.subject;
    ck_assert_int_eq(ghost_submit_move(peer, stage.now, (ghost_point){1000, 1, 0}, NULL, 0),
                     GHOST_ERROR_STEP_TOO_LONG);
    ck_assert_int_eq(ghost_submit_move(peer, stage.now, (ghost_point){INT32_MIN, 0, 0}, NULL, 0),
                     GHOST_ERROR_ARGUMENT);
    ck_assert_int_eq(ghost_submit_move(peer, stage.now, (ghost_point){0}, NULL, 1), GHOST_ERROR_ARGUMENT);
    ck_assert_int_eq(ghost_submit_move(peer, stage.now, (ghost_point){0}, data, sizeof data),
                     GHOST_ERROR_TOO_LONG);
    ck_assert_int_eq(ghost_submit_move(peer, stage.now, (ghost_point){1000, 0, 0}, data, 3), GHOST_OK);
    ck_assert_int_eq(ghost_submit_move(peer, stage.now, (ghost_point){0}, NULL, 0), GHOST_ERROR_MOVE_PENDING);
    stage_run(0);
    ck_assert_uint_eq(issued(0)->move.counter, 2);
    ck_assert_uint_eq(issued(0)->move.data.size, 3);

    size_t before = stage.message_count;
    ck_assert_int_eq(ghost_leave(peer, stage.now), GHOST_OK);
    ck_assert_int_eq(ghost_submit_move(peer, stage.now, (ghost_point){0}, NULL, 0), GHOST_ERROR_NOT_JOINED);
    stage_run(4000 * MS);
    must_be_told(GHOST_EVENT_LEFT);
    ck_assert_uint_eq(stage.message_count, before);
}

static bool never_slow(void *context, ghost_peer_id peer, const uint32_t *samples, size_t count)
{
    (void)context, (void)peer, (void)samples, (void)count;
    return false;
}

START_TEST(settings_out_of_range_are_refused)
{
    const ghost_settings bad[] = {
        {sizeof *bad, 0, 1, 50, {0}},
        {sizeof *bad, 4000001, 1, 50, {0}},
        {sizeof *bad, 1, 4000001, 50, {0}},
        {sizeof *bad, 1, 1, 0, {0}},
        {sizeof *bad, 1, 1, 256, {0}},
        {sizeof *bad, 1, 1, 50, {never_slow, NULL, 0}},
        {sizeof *bad, 1, 1, 50, {NULL, NULL, 1}},
        {0, 1, 1, 50, {0}},
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        ck_assert_int_eq(ghost_create(&stage.network, &bad[i], 0, &stage.subject), GHOST_ERROR_ARGUMENT);
    ck_assert_int_eq(ghost_create(NULL, NULL, 0, &stage.subject), GHOST_ERROR_ARGUMENT);
    ck_assert_int_eq(ghost_create(&stage.network, NULL, 0, &stage.subject), GHOST_OK);
    ck_assert_int_eq(ghost_set_team(stage.subject, 0, NULL, 0), GHOST_ERROR_NOT_JOINED);
    ck_assert(!ghost_ready(stage.subject, 5000 * MS));
}

START_TEST(in_a_game_of_i3p_alone_the_peer_is_plain_i3p)
{
    stage.game.mode = GHOST_MODE_I3P;
    stage_open(1);
    puppet_say(A, WIRE_MOVE, 1, 0);
    ck_assert_int_eq(ghost_i3p_broadcast(A->i3p, stage.now, "hello", 5), GHOST_OK);
    ck_assert_int_eq(ghost_broadcast(stage.subject, stage.now, "hi", 2), GHOST_OK);
    ck_assert_int_eq(ghost_submit_move(stage.subject, stage.now, (ghost_point){0}, NULL, 0),
                     GHOST_ERROR_WRONG_MODE);
    stage_run(2000 * MS);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_MESSAGE)->data_size, 5);
    ck_assert_ptr_null(told(GHOST_EVENT_MESSAGE));
    ck_assert_ptr_null(told(GHOST_EVENT_GHOST_MOVE));
    ck_assert_uint_eq(stage.message_count, 0);
}

START_TEST(a_failed_creation_leaks_nothing)
{
    stage.network.allocator = counting_allocator_of(&stage.memory);
    ghost_result result = GHOST_ERROR_NO_MEMORY;
    while (result == GHOST_ERROR_NO_MEMORY) {
        ck_assert_int_eq(stage.memory.live, 0);
        stage.memory.calls = 0;
        stage.memory.refused_call++;
        result = ghost_create(&stage.network, NULL, 0, &stage.subject);
    }
    ck_assert_int_eq(result, GHOST_OK);
    ck_assert_int_gt(stage.memory.refused_call, 2);
}

START_TEST(unread_events_keep_their_order_and_data)
{
    ghost_allocator allocator = counting_allocator_of(&stage.memory);
    static ghost_event_queue queue;
    uint8_t data[GHOST_MAX_PAYLOAD];
    uint32_t read = 0;
    for (uint32_t number = 0; number < 3000; number++) {
        memset(data, (int)(number % 251), sizeof data);
        ghost_event event = {
            .kind = GHOST_EVENT_MESSAGE, .number = number, .data = data, .data_size = number % 700 + 1};
        ck_assert(ghost_event_queue_push(&queue, &allocator, &event));
        for (uint32_t lag = number < 2999 ? number % 200 : 0; read + lag <= number; read++) {
            const ghost_event *oldest = ghost_event_queue_pop(&queue);
            ck_assert(oldest->number == read && oldest->data[read % 700] == read % 251);
        }
    }
    ck_assert_ptr_null(ghost_event_queue_pop(&queue));
    counting_release(&stage.memory, queue.bytes);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("ghost lockstep");
    TCase *tests = stage_case(suite, "lockstep");
    tcase_add_test(tests, distances_are_exact_across_the_whole_world);
    tcase_add_loop_test(tests, spheres_meet_at_two_radii_and_no_further, 0, 2);
    tcase_add_test(tests, a_move_is_revealed_only_when_all_have_answered);
    tcase_add_test(tests, an_older_move_can_end_a_hold_delay);
    tcase_add_test(tests, a_move_that_is_played_is_not_also_shown);
    tests = stage_case(suite, "messages");
    tcase_add_loop_test(tests, an_idle_peer_pings_and_echoes_in_time, 0, 2);
    tcase_add_test(tests, changes_that_do_not_fit_go_ahead_of_the_opening);
    tests = stage_case(suite, "calls");
    tcase_add_test(tests, a_bad_move_is_refused_and_changes_nothing);
    tcase_add_test(tests, settings_out_of_range_are_refused);
    tcase_add_test(tests, in_a_game_of_i3p_alone_the_peer_is_plain_i3p);
    tcase_add_test(tests, a_failed_creation_leaks_nothing);
    tcase_add_test(tests, unread_events_keep_their_order_and_data);
    return suite;
}
