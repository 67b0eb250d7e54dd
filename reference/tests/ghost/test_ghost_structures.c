/* Ghost's data structures, each alone. */
#include "counting_allocator.h"
#include "ghost/events.h"
#include "ghost/frames.h"
#include "ghost/players.h"
#include "test_main.h"

enum {
    GAME = 7,
    ORIGIN = 2,
    OWN_ID = 1
};

static counting_allocator memory;
static ghost_allocator allocator;

static void set_up(void)
{
    memory = (counting_allocator){0};
    allocator = counting_allocator_of(&memory);
}

static void tear_down(void)
{
    ck_assert_int_eq(memory.live, 0);
}

/* Valid until the next call. A COMMIT is to the move that a REVEAL with the same arguments shows. */
static const wire_ghost_message *message_of(uint8_t play, uint32_t frame, int32_t x)
{
    static const uint8_t salt[WIRE_SALT_SIZE] = {1};
    static uint8_t hash[WIRE_COMMITMENT_SIZE];
    static wire_ghost_message message;
    message = (wire_ghost_message){
        .frame = frame, .play = play, .move = {.position.x = x}, .commitment = hash, .salt = salt};
    ghost_wire_commitment(GAME, ORIGIN, frame, salt, &message.move, hash);
    return &message;
}

START_TEST(a_commitment_is_pending_until_the_next_move)
{
    pending_commitments pending = {0};
    ghost_commitments_take(&pending, message_of(WIRE_COMMIT, 5, 100));
    ghost_commitments_take(&pending, message_of(0, 5, 0));
    ck_assert_ptr_nonnull(ghost_commitments_find(&pending, 5));
    ck_assert_ptr_null(ghost_commitments_find(&pending, 6));
    ghost_commitments_take(&pending, message_of(WIRE_REVEAL, 5, 100));
    ck_assert_ptr_null(ghost_commitments_find(&pending, 5));
    ghost_commitments_take(&pending, message_of(WIRE_MOVE, 6, 100));
    ck_assert_uint_eq(pending.count, 0);
}

START_TEST(only_a_ping_or_its_reveal_may_follow_a_commitment)
{
    static const struct {
        uint8_t play;
        uint32_t frame;
        int32_t x;
        ghost_ban_cause cause;
    } cases[] = {{0, 5, 0, GHOST_BAN_NONE},
                 {WIRE_REVEAL, 5, 100, GHOST_BAN_NONE},
                 {WIRE_REVEAL, 5, 101, GHOST_BAN_MISMATCH},
                 {WIRE_REVEAL, 6, 100, GHOST_BAN_ABANDONED},
                 {0, 6, 0, GHOST_BAN_ABANDONED},
                 {WIRE_MOVE, 5, 100, GHOST_BAN_ABANDONED},
                 {WIRE_COMMIT, 5, 100, GHOST_BAN_ABANDONED}};
    const pending_commitments none = {0};
    pending_commitments pending = {0};
    ghost_commitments_take(&pending, message_of(WIRE_COMMIT, 5, 100));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const wire_ghost_message *message = message_of(cases[i].play, cases[i].frame, cases[i].x);
        ck_assert_int_eq(ghost_commitments_test(&pending, GAME, ORIGIN, message), cases[i].cause);
        ck_assert_int_eq(ghost_commitments_test(&none, GAME, ORIGIN, message), GHOST_BAN_NONE);
    }
    const wire_ghost_message *copied = message_of(WIRE_REVEAL, 5, 100);
    ck_assert_int_eq(ghost_commitments_test(&pending, GAME, ORIGIN + 1, copied), GHOST_BAN_MISMATCH);
}

START_TEST(a_frame_is_in_flight_from_its_opening_to_its_advance)
{
    frames_in_flight frames = {0};
    ghost_frames_submit(&frames, (ghost_point){10, 0, 0}, "ab", 2);
    ck_assert(!ghost_frames_can_submit(&frames) && !ghost_frames_oldest(&frames));
    open_frame *frame = ghost_frames_open(&frames, 4, 1000, 17);
    ck_assert(ghost_frames_oldest(&frames) && frame->number == 4 && !ghost_frames_can_submit(&frames));
    ck_assert_uint_eq(ghost_frames_current(&frames), 4);
    ck_assert_mem_eq(frame->move.data, "ab", 2);
    ck_assert_uint_eq(frames.last_moved, 0);
    ghost_frames_note_move_issued(&frames, frame);
    ck_assert_uint_eq(frames.last_moved, 4);
    ghost_frames_advance(&frames, 1300);
    ck_assert(ghost_frames_can_submit(&frames) && !ghost_frames_any_open(&frames));
    ck_assert_uint_eq(ghost_frames_current(&frames), 5);
}

START_TEST(a_frame_knows_the_one_before)
{
    frames_in_flight frames = {0};
    ghost_frames_submit(&frames, (ghost_point){10, 0, 0}, NULL, 0);
    ghost_frames_open(&frames, 4, 1000, 17);
    ck_assert_int_eq(ghost_frames_position_before(&frames, 4).x, 10);
    ghost_frames_advance(&frames, 1300);
    ghost_frames_submit(&frames, (ghost_point){20, 0, 0}, NULL, 0);
    ck_assert_int_eq(ghost_frames_position_before(&frames, 9).x, 10);
    const open_frame *frame = ghost_frames_open(&frames, 9, 2000, 21);
    ck_assert_uint_eq(frame->move.counter, 2);
    ck_assert_uint_eq(frame->move.wait, 300);
    ck_assert_uint_eq(frame->previous_opening, 17);
    ck_assert_int_eq(ghost_frames_position_before(&frames, 9).x, 10);
    ck_assert_int_eq(ghost_frames_position_before(&frames, 10).x, 20);
}

static void add(ghost_evidence *evidence, uint8_t play, uint32_t frame)
{
    ck_assert(ghost_evidence_add(evidence, &allocator, message_of(play, frame, 0), OWN_ID));
}

START_TEST(the_basis_is_the_newest_move_before_the_frame_or_the_earliest)
{
    ghost_evidence evidence = {0};
    ck_assert_ptr_null(ghost_evidence_basis(&evidence, 5));
    add(&evidence, WIRE_MOVE, 3);
    add(&evidence, WIRE_MOVE, 6);
    add(&evidence, WIRE_COMMIT, 7);
    ck_assert_uint_eq(ghost_evidence_basis(&evidence, 2)->frame, 3);
    ck_assert_uint_eq(ghost_evidence_basis(&evidence, 6)->frame, 3);
    ck_assert_uint_eq(ghost_evidence_basis(&evidence, 7)->frame, 6);
    ck_assert_ptr_null(ghost_evidence_move_for(&evidence, 5));
    ck_assert(ghost_evidence_has_answered(&evidence, 7) && !ghost_evidence_is_done(&evidence, 7));
    ck_assert(!ghost_evidence_is_hold_delay(&evidence, 7, 1) &&
              ghost_evidence_is_hold_delay(&evidence, 8, 1));
    ghost_evidence_empty(&evidence);
    ck_assert(!ghost_evidence_has_answered(&evidence, 7) && !evidence_newest_move(&evidence));
    ghost_evidence_release(&evidence, &allocator);
}

START_TEST(evidence_keeps_the_newest_257_moves)
{
    ghost_evidence evidence = {0};
    for (uint32_t frame = 1; frame <= 300; frame++)
        add(&evidence, WIRE_MOVE, frame);
    ck_assert_uint_eq(evidence_move(&evidence, 0)->frame, 44);
    ck_assert(ghost_evidence_is_out_of_reach(&evidence, 44) &&
              !ghost_evidence_is_out_of_reach(&evidence, 45));
    ghost_evidence_prune(&evidence, 299);
    ck_assert_uint_eq(evidence_move(&evidence, 0)->frame, 298);
    ghost_evidence_release(&evidence, &allocator);
}

START_TEST(a_profile_holds_its_last_samples_within_bounds)
{
    uint32_t ring[3];
    uint32_t listed[UINT8_MAX];
    delay_profile profile = {.window = 3, .samples = ring};
    const int64_t samples[] = {999, -5, 30, 5000000};
    for (size_t i = 0; i < 4; i++)
        ghost_delay_profile_add(&profile, samples[i], 100);
    ghost_delay_profile_list(&profile, listed);
    ck_assert(profile.count == 3 && listed[0] == 0 && listed[1] == 30 && listed[2] == 4000000);
    ck_assert_uint_eq(profile.squares, UINT64_C(16000000000900));
    ck_assert_uint_eq(ghost_delay_profile_age(&profile, 150), 50);
    ghost_delay_profile_empty(&profile, 200);
    ck_assert_int_eq(ghost_delay_profile_mean(&profile), 0);
    ghost_delay_profile_add(&profile, 10000, 200);
    ghost_delay_profile_add(&profile, 30000, 200);
    ck_assert_int_eq(ghost_delay_profile_mean(&profile), 20000);
    ck_assert_int_eq(ghost_delay_profile_deviation(&profile), 10000);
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

START_TEST(players_stay_in_order_and_a_sweep_keeps_members_and_the_listed)
{
    player_table players = {0};
    ghost_players_add(&players, &allocator, 9, 4, 0)->member = true;
    ghost_players_add(&players, &allocator, 5, 4, 0);
    ghost_players_add(&players, &allocator, 3, 4, 0)->listed = true;
    ck_assert_uint_eq(ghost_players_find(&players, 5)->id, 5);
    ghost_players_sweep(&players, &allocator);
    ck_assert_ptr_null(ghost_players_find(&players, 5));
    ck_assert(players.count == 2 && players.at[0]->id == 3 && players.at[1]->id == 9);
    memory.refused_call = memory.calls + 1;
    ck_assert_ptr_null(ghost_players_add(&players, &allocator, 4, 4, 0));
    for (ghost_peer_id id = 10; players.count < MAX_PLAYERS; id++)
        ck_assert_ptr_nonnull(ghost_players_add(&players, &allocator, id, 4, 0));
    ck_assert_ptr_null(ghost_players_add(&players, &allocator, 4, 4, 0));
    ghost_players_release(&players, &allocator);
}

START_TEST(unread_events_keep_their_order_and_data)
{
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
    ghost_event_queue_release(&queue, &allocator);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("ghost structures");
    TCase *tests = tcase_create("structures");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    suite_add_tcase(suite, tests);
    tcase_add_test(tests, a_commitment_is_pending_until_the_next_move);
    tcase_add_test(tests, only_a_ping_or_its_reveal_may_follow_a_commitment);
    tcase_add_test(tests, a_frame_is_in_flight_from_its_opening_to_its_advance);
    tcase_add_test(tests, a_frame_knows_the_one_before);
    tcase_add_test(tests, the_basis_is_the_newest_move_before_the_frame_or_the_earliest);
    tcase_add_test(tests, evidence_keeps_the_newest_257_moves);
    tcase_add_test(tests, a_profile_holds_its_last_samples_within_bounds);
    tcase_add_test(tests, a_profile_at_its_threshold_is_fast);
    tcase_add_test(tests, players_stay_in_order_and_a_sweep_keeps_members_and_the_listed);
    tcase_add_test(tests, unread_events_keep_their_order_and_data);
    return suite;
}
