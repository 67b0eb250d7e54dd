/* spec/pipeline.md, against scripted peers. They stand at 0, and a move's counter is its frame. */
#include "fixture.h"

#include "wire/datagram.h"

#include <ghost/bootstrap.h>

enum {
    DEPTH = 8,
    PERIOD = 16 * MS,
    MAX_WAIT = 100 * MS,
    REJOIN_AFTER = 10 * PERIOD
};

static const uint8_t salt[WIRE_PIPELINED_SALT_SIZE] = {1};

static wire_reveal reveal_of(uint32_t frame)
{
    return (wire_reveal){frame, salt, {.counter = frame}};
}

/* Reveals `revealed` unless that is 0. */
static wire_ghost_message draft(const scripted_peer *other, uint8_t kind, uint32_t frame, uint32_t advanced,
                                uint32_t revealed)
{
    wire_ghost_message message = {.timestamp = (uint32_t)fixture.now,
                                  .frame = frame,
                                  .play = kind,
                                  .move = {.counter = frame},
                                  .active = {1, {fixture.id}},
                                  .echo_count = other->echo_number != 0,
                                  .pipelined = true,
                                  .advanced = advanced,
                                  .reveal_count = revealed != 0};
    message.reveals[0] = reveal_of(revealed);
    message.echoes[0] = (wire_echo){fixture.id, other->echo_number, other->echo_timestamp,
                                    (uint32_t)(fixture.now - other->echo_arrival)};
    return message;
}

static void send_draft(scripted_peer *other, wire_ghost_message message)
{
    uint8_t commitment[WIRE_PIPELINED_COMMITMENT_SIZE];
    uint8_t bytes[GHOST_MAX_PAYLOAD];
    wire_reveal hidden = reveal_of(message.frame);
    ghost_wire_pipelined_commitment(ghost_i3p_game_id(other->i3p), other->id, &hidden, commitment);
    message.commitment = commitment;
    wire_writer writer = wire_writer_of(bytes, sizeof bytes);
    ck_assert(ghost_wire_write_ghost_message(&writer, &message));
    scripted_send(other, bytes, writer.size);
}

static void say(scripted_peer *other, uint8_t kind, uint32_t frame, uint32_t advanced, uint32_t revealed)
{
    send_draft(other, draft(other, kind, frame, advanced, revealed));
}

static uint32_t open_next(void)
{
    ghost_time due = ghost_move_due(fixture.subject);
    ck_assert_int_ne(due, GHOST_NEVER);
    fixture_run(due > fixture.now ? due - fixture.now : 0);
    play(0);
    return must_be_told(GHOST_EVENT_OPENED)->frame;
}

/* A moves openly in each frame until it is respawned. Returns how long that took. */
static ghost_time play_until_active(void)
{
    ghost_time start = fixture.now;
    while (!player_of(A).active) {
        ck_assert_int_lt(fixture.now - start, 2000 * MS);
        uint32_t frame = open_next();
        for (uint32_t next = A->next.frame ? A->next.frame + 1 : frame; next <= frame; next++)
            say(A, WIRE_MOVE, next, next - 1, 0);
        A->next.frame = frame;
    }
    fixture_run(20 * MS);
    return fixture.now - start;
}

static void start_game(void)
{
    fixture.game.depth = DEPTH;
    fixture.game.range = GHOST_EVERYWHERE;
    fixture.game.rejoin_after = REJOIN_AFTER;
    fixture.game.default_threshold = MAX_WAIT;
    fixture_start(1);
    say(A, 0, 0, 0, 0);
}

/* Returns the last frame, which both have played together. */
static uint32_t start_fight(void)
{
    start_game();
    play_until_active();
    ck_assert(must_be_told(GHOST_EVENT_RESPAWN)->in_range);
    forget_events();
    return ghost_frame(fixture.subject);
}

/* PIPELINE-1, PIPELINE-2 */
START_TEST(a_joiner_without_the_level_is_denied)
{
    ghost_bootstrap_settings settings;
    ghost_bootstrap_settings_init(&settings);
    ck_assert_int_eq(ghost_game_set_preset(&fixture.game, GHOST_PRESET_LAN), GHOST_OK);
    settings.game = &fixture.game;
    ghost_bootstrap *server;
    ghost_i3p *joiner;
    ck_assert_int_eq(ghost_bootstrap_create(&settings, 0, &server), GHOST_OK);
    ck_assert_int_eq(ghost_i3p_create(&fixture.network, 0, &joiner), GHOST_OK);
    ghost_endpoint ends[] = {ghost_i3p_endpoint(joiner), ghost_bootstrap_endpoint(server)};
    bool is_old = _i;
    for (int turn = 0; turn < 4; turn++) {
        ghost_datagram sent;
        ck_assert(ends[turn % 2].transmit(ends[turn % 2].object, 0, &sent));
        if (turn == 1 && is_old) /* to such a peer it is an unknown signal */
            sent.data[sent.size - 2] = 0x70;
        ends[1 - turn % 2].receive(ends[1 - turn % 2].object, 0, &fixture.network.bootstrap, sent.data,
                                   sent.size);
    }
    const ghost_event *event = ghost_i3p_next_event(joiner);
    ck_assert_int_eq(event->kind, is_old ? GHOST_EVENT_DENIED : GHOST_EVENT_JOINED);
    ck_assert_uint_eq(event->detail, is_old ? WIRE_DENY_PIPELINED : 0);
    ghost_i3p_destroy(joiner);
    ghost_bootstrap_destroy(server);
}

/* PIPELINE-3 */
START_TEST(a_peer_takes_its_defaults_from_the_game)
{
    fixture.settings.keep_threshold = _i;
    start_game();
    ghost_settings settings;
    ghost_get_settings(fixture.subject, &settings);
    ck_assert_uint_eq(settings.threshold, _i ? 25 * MS : MAX_WAIT);
    ck_assert_uint_eq(settings.max_wait, settings.threshold);
    ck_assert_uint_eq(settings.reveal_wait, 2 * settings.threshold);
}

/* PIPELINE-4 */
START_TEST(a_plain_message_is_unreadable)
{
    uint32_t last = start_fight();
    scripted_say(A, 0, last, 0);
    ck_assert_int_eq(must_be_told(GHOST_EVENT_DROP)->reason, GHOST_REASON_UNREADABLE);
}

/* PIPELINE-5 */
START_TEST(a_move_waits_until_its_frame_is_due)
{
    uint32_t last = start_fight();
    ck_assert_uint_eq(ghost_frames_behind(fixture.subject, fixture.now + 2 * PERIOD), 3);
    ck_assert_uint_eq(open_next(), last + 1);
    ck_assert_int_eq(ghost_move_due(fixture.subject), (last + 2) * PERIOD);
    play(0);
    ck_assert_ptr_null(told(GHOST_EVENT_OPENED));
    say(A, WIRE_COMMIT, last + 2, last, 0);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_OPENED)->frame, last + 2);
}

/* PIPELINE-5 to PIPELINE-8 */
START_TEST(frames_reveal_and_advance_in_order)
{
    fixture.settings.max_wait = 1000 * MS;
    uint32_t last = start_fight();
    for (uint32_t i = 1; i <= DEPTH; i++) {
        ck_assert_uint_eq(open_next(), last + i);
        ck_assert(issued(0)->play == WIRE_COMMIT && !issued(0)->reveal_count && issued(0)->advanced == last);
    }
    ck_assert_int_eq(ghost_move_due(fixture.subject), GHOST_NEVER);
    ck_assert_int_eq(ghost_submit_move(fixture.subject, fixture.now, (ghost_point){0}, NULL, 0),
                     GHOST_ERROR_MOVE_PENDING);
    for (uint32_t i = 1; i <= 2; i++) {
        say(A, WIRE_COMMIT, last + i, last, 0);
        ck_assert(issued(0)->reveal_count == 1 && issued(0)->reveals[0].frame == last + i);
    }
    ck_assert_ptr_null(told(GHOST_EVENT_ADVANCED));
    say(A, 0, last + 2, last, last + 1);
    const ghost_event *advanced = must_be_told(GHOST_EVENT_ADVANCED);
    ck_assert(advanced->frame == last + 1 && advanced->move_count == 1);
    ck_assert_ptr_null(told(GHOST_EVENT_ADVANCED));
}

START_TEST(reveals_that_do_not_fit_go_in_several_messages)
{
    static const uint8_t data[GHOST_MAX_MOVE_DATA];
    uint32_t last = start_fight();
    for (int i = 0; i < 6; i++) {
        fixture_run(PERIOD);
        ck_assert_int_eq(ghost_submit_move(fixture.subject, fixture.now, (ghost_point){0}, data, sizeof data),
                         GHOST_OK);
    }
    fixture_run(MAX_WAIT - 5 * PERIOD);
    ck_assert(issued(2)->grounds_count == 1 && !issued(2)->reveal_count);
    ck_assert(issued(1)->reveal_count == 4 && issued(1)->reveals[0].frame == last + 1);
    ck_assert(issued(0)->reveal_count == 2 && issued(0)->reveals[1].frame == last + 6);
}

/* PIPELINE-10. Frames count from the last played, and 1 and 2 are pending. */
static const struct {
    uint8_t play;
    uint32_t frame, advanced, revealed;
    ghost_ban_cause cause;
} bans[] = {
    {WIRE_COMMIT, 3, 1, 1, GHOST_BAN_NONE},
    {WIRE_COMMIT, 5, 0, 0, GHOST_BAN_NONE},
    {0, 1, 0, 0, GHOST_BAN_ORDER},
    {0, 2, 0, 2, GHOST_BAN_ABANDONED},
    {WIRE_MOVE, 3, 0, 1, GHOST_BAN_ABANDONED},
    {WIRE_COMMIT, 2, 0, 0, GHOST_BAN_ABANDONED},
    {WIRE_COMMIT, 3, 2, 1, GHOST_BAN_ABANDONED},
    {0, 2, 0, 1, GHOST_BAN_MISMATCH},
};

START_TEST(the_queue_of_commitments_is_held_to)
{
    uint32_t last = start_fight();
    say(A, WIRE_COMMIT, last + 1, last, 0);
    say(A, WIRE_COMMIT, last + 2, last, 0);
    wire_ghost_message message = draft(A, bans[_i].play, last + bans[_i].frame, last + bans[_i].advanced,
                                       bans[_i].revealed ? last + bans[_i].revealed : 0);
    message.reveals[0].move.position.x = bans[_i].cause == GHOST_BAN_MISMATCH;
    send_draft(A, message);
    const ghost_event *ban = told(GHOST_EVENT_BAN);
    ck_assert_uint_eq(ban ? ban->detail : GHOST_BAN_NONE, bans[_i].cause);
}

START_TEST(one_commitment_more_than_depth_is_abandoned)
{
    uint32_t last = start_fight();
    for (uint32_t i = 1; i <= DEPTH; i++)
        say(A, WIRE_COMMIT, last + i, last, 0);
    ck_assert_ptr_null(told(GHOST_EVENT_BAN));
    say(A, WIRE_COMMIT, last + DEPTH + 1, last, 0);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_BAN)->detail, GHOST_BAN_ABANDONED);
}

START_TEST(a_peer_that_plays_on_with_its_advanced_stuck_is_banned)
{
    uint32_t last = start_fight();
    for (uint32_t i = 1; i <= DEPTH; i++)
        say(A, WIRE_MOVE, last + i, last, 0);
    say(A, 0, last + 2 * DEPTH, last, 0);
    ck_assert_ptr_null(told(GHOST_EVENT_BAN));
    say(A, WIRE_COMMIT, last + 2 * DEPTH + 1, last + (uint32_t)_i, 0);
    ck_assert_int_eq(player_of(A).banned, !_i);
}

START_TEST(an_early_reveal_is_skipped)
{
    start_game();
    say(A, WIRE_COMMIT, 5, 2, 3);
    say(A, 0, 5, 3, 4);
    ck_assert(!player_of(A).has_position);
    say(A, 0, 5, 4, 5);
    ck_assert(player_of(A).has_position && !player_of(A).banned);
}

/* PIPELINE-11, PIPELINE-12 */
START_TEST(an_answer_and_a_move_have_deadlines_of_their_own)
{
    bool answers = _i & 1;
    bool bound = _i & 2;
    fixture.game.mode = bound ? GHOST_MODE_FIXED : GHOST_MODE_GHOST;
    start_fight();
    uint32_t frame = open_next();
    if (answers)
        say(A, WIRE_COMMIT, frame, frame - 1, 0);
    fixture_run((bound ? fixture.game.stall_limit : MAX_WAIT) + (answers ? MAX_WAIT : 0) - 1);
    ck_assert_ptr_null(told(GHOST_EVENT_DROP));
    fixture_run(1);
    const ghost_event *drop = must_be_told(GHOST_EVENT_DROP);
    ck_assert(drop->frame == frame && drop->reason == (bound ? GHOST_REASON_STALL : GHOST_REASON_WAIT));
}

/* PIPELINE-13 */
START_TEST(the_hold_off_doubles)
{
    start_fight();
    for (int drops = 1; drops <= 3; drops++) {
        open_next();
        fixture_run(MAX_WAIT);
        ck_assert(!player_of(A).active);
        ghost_time took = play_until_active();
        ck_assert_int_ge(took, REJOIN_AFTER << (drops - 1));
        ck_assert_int_le(took, (REJOIN_AFTER << (drops - 1)) + 4 * PERIOD);
    }
}

static void move_far(uint32_t frame)
{
    wire_ghost_message message = draft(A, WIRE_MOVE, frame, frame - 1, 0);
    message.move.position.x = 1000 * FAR;
    send_draft(A, message);
    fixture_run(MS);
    forget_events();
}

START_TEST(a_peer_at_the_limit_of_reach_does_not_flap)
{
    fixture.game.depth = DEPTH;
    fixture.game.mode = GHOST_MODE_PLAIN_AS; /* so that the subject cannot skip after it */
    fixture_start(1);
    uint32_t first = (uint32_t)(fixture.now / PERIOD);
    move_far(first);
    ck_assert_uint_eq(open_next(), first);
    for (uint32_t frame = first + 1; frame <= first + 257; frame++) {
        ck_assert(player_of(A).active);
        move_far(frame);
    }
    ck_assert(!player_of(A).active);
    while (open_next() < first + 130)
        ck_assert(!player_of(A).active);
    ck_assert(player_of(A).active);
}

/* PIPELINE-15 */
static ghost_together together(uint32_t frame)
{
    return ghost_played_together(fixture.subject, fixture.id, A->id, frame);
}

START_TEST(together_takes_the_word_of_both)
{
    uint32_t last = start_fight();
    ck_assert_int_eq(together(last - 1), GHOST_TOGETHER_NO);
    ck_assert_int_eq(together(last + 1), GHOST_TOGETHER_PENDING);
    for (uint32_t i = 1; i <= 4; i++)
        open_next();
    say(A, WIRE_MOVE, last + 1, last, 0);
    ck_assert_int_eq(together(last + 1), GHOST_TOGETHER_PENDING);
    say(A, WIRE_MOVE, last + 2, last + 1, 0);
    wire_ghost_message without = draft(A, 0, last + 2, last + 1, 0);
    without.active.count = 0;
    send_draft(A, without);
    say(A, WIRE_MOVE, last + 3, last + 2, 0);
    say(A, WIRE_MOVE, last + 4, last + 3, 0);
    fixture_run(MAX_WAIT);
    ck_assert_int_eq(together(last + 1), GHOST_TOGETHER_YES);
    ck_assert_int_eq(together(last + 2), GHOST_TOGETHER_NO);
    ck_assert_int_eq(together(last + 3), GHOST_TOGETHER_YES);
    ck_assert_int_eq(together(last + 4), GHOST_TOGETHER_PENDING);
    ghost_i3p_leave(A->i3p, fixture.now);
    fixture_run(2000 * MS);
    ck_assert_int_eq(together(last + 3), GHOST_TOGETHER_YES);
    ck_assert_int_eq(together(last + 4), GHOST_TOGETHER_UNKNOWN);
}

START_TEST(a_racing_ping_undoes_no_answer)
{
    uint32_t last = start_fight();
    say(A, 0, last, last, 0);
    fixture_run(MAX_WAIT);
    ck_assert_int_eq(together(last), GHOST_TOGETHER_YES);
    say(A, 0, last + 1000000, last + 1000000, 0);
    ck_assert_int_eq(together(last), GHOST_TOGETHER_YES);
}

/* PIPELINE-16, PIPELINE-17 */
START_TEST(the_first_differing_digest_is_told)
{
    static const uint8_t digests[][GHOST_DIGEST_SIZE] = {{1}, {2}};
    uint32_t last = start_fight();
    ck_assert_int_eq(ghost_publish_digest(fixture.subject, fixture.now, last + 1, digests[0]),
                     GHOST_ERROR_ARGUMENT);
    for (uint32_t frame = last - 2; frame <= last; frame++) {
        wire_ghost_message message = draft(A, 0, last, last, 0);
        message.digest_frame = frame;
        message.digest = digests[frame > last - 2];
        if (_i)
            send_draft(A, message);
        ck_assert_int_eq(ghost_publish_digest(fixture.subject, fixture.now, frame, digests[0]), GHOST_OK);
        if (!_i)
            send_draft(A, message);
    }
    ck_assert_int_eq(ghost_publish_digest(fixture.subject, fixture.now, last, digests[0]),
                     GHOST_ERROR_ARGUMENT);
    fixture_run(80 * MS);
    ck_assert_uint_eq(issued(1)->digest_frame, last - 1);
    ck_assert_uint_eq(issued(0)->digest_frame, last);
    ck_assert_uint_eq(must_be_told(GHOST_EVENT_DIVERGED)->frame, last - 1);
    ck_assert_ptr_null(told(GHOST_EVENT_DIVERGED));
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("pipeline");
    TCase *tests = fixture_case(suite, "pipeline");
    tcase_add_loop_test(tests, a_joiner_without_the_level_is_denied, 0, 2);
    tcase_add_loop_test(tests, a_peer_takes_its_defaults_from_the_game, 0, 2);
    tcase_add_test(tests, a_plain_message_is_unreadable);
    tcase_add_test(tests, a_move_waits_until_its_frame_is_due);
    tcase_add_test(tests, frames_reveal_and_advance_in_order);
    tcase_add_test(tests, reveals_that_do_not_fit_go_in_several_messages);
    tcase_add_loop_test(tests, the_queue_of_commitments_is_held_to, 0, sizeof bans / sizeof *bans);
    tcase_add_test(tests, one_commitment_more_than_depth_is_abandoned);
    tcase_add_loop_test(tests, a_peer_that_plays_on_with_its_advanced_stuck_is_banned, 0, 2);
    tcase_add_test(tests, a_racing_ping_undoes_no_answer);
    tcase_add_test(tests, an_early_reveal_is_skipped);
    tcase_add_loop_test(tests, an_answer_and_a_move_have_deadlines_of_their_own, 0, 4);
    tcase_add_test(tests, the_hold_off_doubles);
    tcase_add_test(tests, a_peer_at_the_limit_of_reach_does_not_flap);
    tcase_add_test(tests, together_takes_the_word_of_both);
    tcase_add_loop_test(tests, the_first_differing_digest_is_told, 0, 2);
    return suite;
}
