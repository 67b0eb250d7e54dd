#include "game.h"

#include <string.h>

enum {
    MOST_PEERS = 3,
    MOST_MOVES = 16,
    BREAKS = 1,
    IN_RUN = 2
};

typedef struct test_peer {
    trace_peer *peer;
    uint32_t number;
    wire_ghost_message newest; /* that takes effect, with the next two */
    uint32_t newest_number;
    ghost_time newest_at;
    wire_move committed;
    uint8_t salt[WIRE_SALT_SIZE], commitment[WIRE_COMMITMENT_SIZE];
    uint32_t move_count, move_frames[MOST_MOVES];
    ghost_point positions[MOST_MOVES];

    /* What peer 1 knows of it. */
    uint32_t echoed, last_shared;
    ghost_time round_trip, sample, sampled_at;
} test_peer;

bool breaks;
ghost_game *parameters;

static struct {
    trace *trace;
    rules *rules;
    bool is_run, repeats_salt;
    ghost_time now, opened_at, wait;
    ghost_peer_id count, author;
    test_peer peers[MOST_PEERS + 1];
    wire_ghost_message draft;
    uint64_t packets;
    bool has_violation;
    judge_violation first_violation;
} the;

static test_peer *const subject = &the.peers[1];

static void add_variants(Suite *suite, const TTest *test, int first)
{
    TCase *variants = tcase_create(test->name);
    tcase_add_loop_test(variants, test, first, (IN_RUN | BREAKS) + 1);
    suite_add_tcase(suite, variants);
}

void add_test(Suite *suite, const TTest *test)
{
    add_variants(suite, test, 0);
}

void add_run_test(Suite *suite, const TTest *test)
{
    add_variants(suite, test, IN_RUN);
}

static void keep_first(void *context, const judge_violation *violation)
{
    (void)context;
    if (violation->peer == 1 && !the.has_violation) {
        the.has_violation = true;
        the.first_violation = *violation;
    }
}

static void change(trace_change_kind kind, ghost_peer_id other, ghost_reason reason)
{
    trace_change made = {kind, subject->peer, the.peers[other].peer, the.now, the.now, .reason = reason};
    if (the.is_run)
        TRACE_TELL(the.trace, change, &made);
}

void begin(int variant, ghost_peer_id peers)
{
    ghost_game plain;
    ghost_game_init(&plain);
    begin_with(variant, peers, &plain);
}

void begin_with(int variant, ghost_peer_id peers, const ghost_game *chosen)
{
    memset(&the, 0, sizeof the);
    breaks = variant & BREAKS;
    the.is_run = variant & IN_RUN;
    the.count = peers;
    the.now = 1000 * MS;
    the.trace = trace_create(&(trace_settings){0});
    the.rules = rules_create(the.trace, &(rules_output){.on_violation = keep_first});
    if (the.is_run)
        ck_assert(trace_run_begin(the.trace, &(trace_subject){.plays_ghost = true}));
    trace_game *game = game_obtain(the.trace, GAME, GHOST_TRUST_OPEN);
    game->has_parameters = true;
    parameters = &game->parameters;
    *parameters = *chosen;
    game->is_pipelined = ghost_game_is_pipelined(chosen);
    for (ghost_peer_id id = 1; id <= peers; id++) {
        trace_peer *peer = peer_obtain(game, id);
        peer->has_parameters = peer->plays_ghost = peer->supports_teams = true;
        peer->ghost = (wire_ghost_parameters){.threshold = THRESHOLD, .max_wait = MAX_WAIT, .window = 1};
        peer->ghost.reveal_wait = game->is_pipelined ? REVEAL_WAIT : 0;
        peer_learn_game_time(peer, the.now);
        the.peers[id] = (test_peer){.peer = peer, .round_trip = 10 * MS, .sampled_at = the.now};
        the.peers[id].newest.pipelined = game->is_pipelined;
    }
    if (!the.is_run)
        return;
    subject->peer->is_subject = true;
    subject->peer->joined_at = the.now;
    TRACE_TELL(the.trace, step, subject->peer, the.now);
    for (ghost_peer_id id = 2; id <= peers; id++) {
        change(TRACE_CHANGE_ADMITTED, id, 0);
        change(TRACE_CHANGE_STARTED, id, 0);
    }
}

static void show_row(ghost_peer_id owner)
{
    wire_row row = {.version = 1, .count = (uint8_t)the.count, .own = (uint8_t)(owner - 1)};
    for (ghost_peer_id id = 1; id <= the.count; id++) {
        row.peers[id - 1] = id;
        row.entries[id - 1] = the.peers[id].number;
    }
    TRACE_TELL(the.trace, row, the.peers[owner].peer, the.now, &row);
}

void pass(ghost_time duration)
{
    if (the.is_run) {
        show_row(1);
        TRACE_TELL(the.trace, settle, subject->peer, the.now);
    }
    the.now += duration;
    if (the.is_run)
        TRACE_TELL(the.trace, step, subject->peer, the.now);
}

void expect(requirement_id rule)
{
    /* A run judges an instant once a later one has ended. */
    pass(1);
    pass(1);
    const judge_violation *first = &the.first_violation;
    uint64_t held = rules_tallies(subject->peer)[rule].held;
    ck_assert_ptr_null(trace_failure(the.trace));
    rules_destroy(the.rules);
    ck_assert_msg(!the.has_violation || (breaks && first->requirement == rule), "%s: %s",
                  requirements[first->requirement].id, first->message);
    ck_assert_msg(breaks ? the.has_violation : held > 0, "%s was not %s", requirements[rule].id,
                  breaks ? "violated" : "held");
}

void set_round_trip(ghost_peer_id peer, ghost_time round_trip)
{
    the.peers[peer].round_trip = round_trip;
}

void repeat_salt(void)
{
    the.repeats_salt = true;
}

void tell(ghost_event event)
{
    if (the.is_run)
        TRACE_TELL(the.trace, event, subject->peer, &event);
}

void command(trace_command asked)
{
    if (the.is_run)
        TRACE_TELL(the.trace, command, subject->peer, &asked);
}

void remove_member(ghost_peer_id other, ghost_reason reason)
{
    change(TRACE_CHANGE_REMOVED, other, reason);
}

/* ---- Drafts ---- */

/* `path` is taken off the time held, and so becomes the sample. */
static void add_echo(ghost_peer_id id, ghost_time path)
{
    const test_peer *other = &the.peers[id];
    ghost_time held = the.now - other->newest_at - path;
    if (other->newest_number && held >= 0)
        the.draft.echoes[the.draft.echo_count++] =
            (wire_echo){id, other->newest_number, other->newest.timestamp, (uint32_t)held};
}

wire_ghost_message *ping(ghost_peer_id peer)
{
    the.author = peer;
    the.draft = the.peers[peer].newest;
    the.draft.timestamp = (uint32_t)the.now;
    the.draft.play = the.draft.echo_count = the.draft.grounds_count = the.draft.reveal_count = 0;
    the.draft.digest_frame = 0;
    if (peer != 1)
        add_echo(1, the.peers[peer].round_trip);
    for (ghost_peer_id id = 2; peer == 1 && id <= the.count; id++)
        add_echo(id, 0);
    return &the.draft;
}

static wire_grounds *add_grounds(uint8_t type, ghost_peer_id id)
{
    const test_peer *other = &the.peers[id];
    wire_grounds *grounds = the.draft.grounds;
    while (grounds < the.draft.grounds + the.draft.grounds_count && grounds->peer != id)
        grounds++;
    the.draft.grounds_count += grounds == the.draft.grounds + the.draft.grounds_count;
    *grounds = (wire_grounds){.type = type,
                              .peer = id,
                              .frame = the.draft.frame,
                              .consumed = other->number,
                              .basis = other->move_frames[0],
                              .count = other->echoed != 0,
                              .sum = (uint64_t)other->sample,
                              .squares = (uint64_t)(other->sample * other->sample),
                              .age = (uint32_t)(the.now - other->sampled_at)};
    /* Between frames a change is for the next one. */
    if (the.author == 1 && !the.draft.play && !the.opened_at)
        grounds->frame++;
    for (size_t i = 0; i < other->move_count && other->move_frames[i] < grounds->frame; i++)
        grounds->basis = other->move_frames[i];
    return grounds;
}

wire_ghost_message *move(ghost_peer_id peer, uint32_t frame, int32_t x)
{
    ping(peer);
    the.draft.frame = frame;
    the.draft.play = WIRE_MOVE;
    the.draft.move = (wire_move){.counter = the.peers[peer].move_count + 1, .position = {.x = x}};
    if (peer != 1)
        return &the.draft;
    the.draft.move.wait = (uint32_t)the.wait;
    the.opened_at = the.now;
    command((trace_command){.kind = TRACE_DO_MOVE, .point = the.draft.move.position});
    for (ghost_peer_id id = 2; id <= the.count; id++)
        add_grounds(WIRE_VIEW, id);
    return &the.draft;
}

wire_ghost_message *commit(ghost_peer_id peer, uint32_t frame, int32_t x)
{
    test_peer *author = &the.peers[peer];
    author->committed = move(peer, frame, x)->move;
    author->salt[0] += !the.repeats_salt;
    ghost_wire_commitment(GAME, peer, frame, author->salt, &author->committed, author->commitment);
    the.draft.play = WIRE_COMMIT;
    the.draft.commitment = author->commitment;
    return &the.draft;
}

wire_ghost_message *reveal(ghost_peer_id peer)
{
    ping(peer);
    the.draft.play = WIRE_REVEAL;
    the.draft.move = the.peers[peer].committed;
    the.draft.salt = the.peers[peer].salt;
    return &the.draft;
}

wire_grounds *respawn(ghost_peer_id other)
{
    ghost_wire_set_add(&the.draft.active, other);
    ghost_wire_set_remove(&the.draft.booted, other);
    return add_grounds(WIRE_RESPAWN, other);
}

wire_grounds *drop(ghost_peer_id other, ghost_reason reason)
{
    wire_grounds *grounds = add_grounds(WIRE_DROP, other);
    grounds->reason = (uint8_t)reason;
    grounds->last_shared = the.peers[other].last_shared;
    ghost_wire_set_remove(&the.draft.active, other);
    if (wire_reason_is_boot(reason))
        ghost_wire_set_add(&the.draft.booted, other);
    if (reason == GHOST_REASON_BAN)
        ghost_wire_set_add(&the.draft.banned, other);
    return grounds;
}

/* ---- Issuing ---- */

static void show_draft(uint8_t extra_field)
{
    test_peer *author = &the.peers[the.author];
    uint8_t payload[GHOST_MAX_PAYLOAD];
    wire_writer writer = wire_writer_of(payload, sizeof payload);
    ck_assert(ghost_wire_write_ghost_message(&writer, &the.draft));
    if (extra_field)
        ghost_wire_end_item(&writer, ghost_wire_begin_item(&writer, extra_field));
    trace_message message = {.origin = author->peer,
                             .number = ++author->number,
                             .channel = WIRE_CHANNEL_GHOST,
                             .payload = {payload, writer.size},
                             .packet = ++the.packets,
                             .sender = the.author,
                             .vouched = true};
    if (the.is_run && author != subject) {
        TRACE_TELL(the.trace, deliver, subject->peer, &message, the.now);
        return;
    }
    TRACE_TELL(the.trace, message, &message);
    show_row(the.author);
}

static void take_effect(void)
{
    test_peer *author = &the.peers[the.author];
    author->newest = the.draft;
    author->newest_number = author->number;
    author->newest_at = the.now;
    if (the.draft.play == WIRE_MOVE || the.draft.play == WIRE_REVEAL) {
        ck_assert_uint_lt(author->move_count, MOST_MOVES);
        author->move_frames[author->move_count] = the.draft.frame;
        author->positions[author->move_count++] = the.draft.move.position;
    }
    if (author != subject && the.draft.echo_count && the.draft.echoes[0].number > author->echoed) {
        author->echoed = the.draft.echoes[0].number;
        author->sample = author->round_trip;
        author->sampled_at = the.now;
    }
}

void issue_with_field(uint8_t type)
{
    show_draft(type);
    take_effect();
}

void issue_untold(void)
{
    issue_with_field(0);
}

void issue_cheat(void)
{
    show_draft(0);
}

void issue(void)
{
    for (size_t i = 0; the.author == 1 && i < the.draft.grounds_count; i++) {
        const wire_grounds *grounds = &the.draft.grounds[i];
        if (grounds->type != WIRE_VIEW)
            tell((ghost_event){.kind = grounds->type == WIRE_DROP ? GHOST_EVENT_DROP : GHOST_EVENT_RESPAWN,
                               .peer = grounds->peer,
                               .reason = (ghost_reason)grounds->reason,
                               .frame = grounds->frame});
    }
    issue_untold();
}

static void advance_with(const ghost_move *moves, size_t count)
{
    the.wait = the.now - the.opened_at;
    the.opened_at = 0;
    tell((ghost_event){.kind = GHOST_EVENT_ADVANCED,
                       .frame = subject->newest.frame,
                       .wait = the.wait,
                       .moves = moves,
                       .move_count = count});
}

void advance_with_no_moves(void)
{
    advance_with(NULL, 0);
}

void advance(void)
{
    ghost_move moves[MOST_PEERS];
    size_t count = 0;
    for (size_t a = 0; a < subject->newest.active.count; a++) {
        test_peer *other = &the.peers[subject->newest.active.ids[a]];
        for (size_t i = 0; i < other->move_count; i++) {
            if (other->move_frames[i] != subject->newest.frame)
                continue;
            moves[count++] = (ghost_move){.peer = other->peer->id, .position = other->positions[i]};
            other->last_shared = subject->newest.frame;
        }
    }
    advance_with(moves, count);
}

/* ---- How most tests begin ---- */

void hear_from_2(int32_t x)
{
    ping(1);
    issue();
    pass(30 * MS);
    move(2, 1, x);
    issue();
    pass(MS);
}

void play_apart(void)
{
    hear_from_2(4000);
    move(1, 1, 0);
    respawn(2);
    issue();
    advance();
    pass(30 * MS);
}

void play_close(void)
{
    play_apart();
    move(2, 2, 3000);
    issue();
    pass(MS);
    move(1, 2, 1000);
    issue();
    advance();
    pass(30 * MS);
}
