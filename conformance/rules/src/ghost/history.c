#include "ghost/history.h"

#include <string.h>

enum {
    LEAST_DEPTH = 8
};

static size_t size_for(uint32_t depth)
{
    return depth * (sizeof(record) + 2 * sizeof(played_move) + 4 * sizeof(kept_echo));
}

bool history_init(history *past, trace_peer *origin, uint32_t depth)
{
    trace *traffic = origin->game->trace;
    record *records = trace_allocate_spare(traffic, size_for(depth));
    if (!records) {
        depth = LEAST_DEPTH;
        records = trace_allocate(traffic, size_for(depth));
    }
    if (!records)
        return false;
    *past = (history){.origin = origin, .mask = depth - 1, .records = records};
    past->moves = (played_move *)(records + depth);
    past->echoes = (kept_echo *)(past->moves + 2 * (size_t)depth);
    return true;
}

void history_release(history *past)
{
    if (!past->records)
        return;
    trace *traffic = past->origin->game->trace;
    for (uint32_t i = 0; i <= past->mask; i++)
        sets_release(traffic, past->records[i].after.sets);
    trace_release(traffic, past->records);
    past->records = NULL;
}

peer_sets *sets_share(peer_sets *sets)
{
    if (sets)
        sets->references++;
    return sets;
}

void sets_release(trace *traffic, peer_sets *sets)
{
    if (sets && !--sets->references)
        trace_release(traffic, sets);
}

bool sets_offer(const peer_sets *sets, ghost_peer_id peer)
{
    return sets && ghost_wire_set_has(&sets->team, peer);
}

bool sets_refuse(const peer_sets *sets, ghost_peer_id peer)
{
    return sets && (ghost_wire_set_has(&sets->booted, peer) || ghost_wire_set_has(&sets->aggrieved, peer));
}

static peer_sets *sets_of(trace *traffic, uint32_t number, const wire_ghost_message *ghost, peer_sets *before)
{
    if (!ghost->team.count && !ghost->booted.count && !ghost->aggrieved.count)
        return NULL;
    wire_set timed_out = {0};
    for (size_t i = 0; i < ghost->grounds_count; i++)
        if (ghost->grounds[i].type == WIRE_DROP && ghost->grounds[i].reason == GHOST_REASON_WAIT)
            ghost_wire_set_add(&timed_out, ghost->grounds[i].peer);
    if (before && !before->timed_out.count && !timed_out.count &&
        ghost_wire_sets_equal(&before->team, &ghost->team) &&
        ghost_wire_sets_equal(&before->booted, &ghost->booted) &&
        ghost_wire_sets_equal(&before->aggrieved, &ghost->aggrieved))
        return sets_share(before);
    peer_sets *sets = trace_allocate(traffic, sizeof *sets);
    if (sets)
        *sets = (peer_sets){1, number, ghost->team, ghost->booted, ghost->aggrieved, timed_out};
    return sets;
}

static bool has_unknown_field(const wire_ghost_message *ghost)
{
    wire_reader fields = wire_reader_of(ghost->fields);
    for (wire_item item; wire_next_item(&fields, &item);)
        if (!ghost_wire_field_name(item.type))
            return true;
    return false;
}

static uint64_t digest_of(const trace_peer *origin, const wire_ghost_message *ghost)
{
    uint64_t digest = 0;
    uint8_t hash[WIRE_COMMITMENT_SIZE];
    if (ghost->play == WIRE_COMMIT) {
        memcpy(&digest, ghost->commitment, sizeof digest);
    } else if (ghost->play == WIRE_REVEAL) {
        ghost_wire_commitment(origin->game->id, origin->id, ghost->frame, ghost->salt, &ghost->move, hash);
        memcpy(&digest, hash, sizeof digest);
    }
    return digest;
}

static bool has_move(uint8_t play)
{
    return play == WIRE_MOVE || play == WIRE_REVEAL;
}

/* All that does not depend on the messages before. */
static record summarize(history *past, const trace_message *message, const wire_ghost_message *ghost,
                        peer_sets *sets_before)
{
    record made = {.number = message->number, .packet = message->packet, .after.pending = MAYBE};
    if (!ghost) {
        made.kind = message->channel == WIRE_CHANNEL_GHOST ? RECORD_UNREADABLE : RECORD_NOT_GHOST;
        return made;
    }
    made.play = ghost->play;
    made.extended = has_unknown_field(ghost);
    made.digest = digest_of(past->origin, ghost);
    made.first_echo = past->echoes_added;
    made.echo_count = ghost->echo_count;
    for (size_t i = 0; i < ghost->echo_count; i++) {
        const wire_echo *echo = &ghost->echoes[i];
        past->echoes[past->echoes_added++ & (4 * past->mask + 3)] =
            (kept_echo){echo->peer, echo->number, echo->timestamp + echo->held};
    }
    made.after.newest = message->number;
    made.after.timestamp = ghost->timestamp;
    made.after.clock = ghost->frame;
    made.after.sets = sets_of(past->origin->game->trace, message->number, ghost, sets_before);
    if (has_move(ghost->play)) {
        made.after.last_move = ghost->move.counter;
        made.after.moves_known = true;
    }
    if (ghost->play) {
        made.after.pending = known(ghost->play == WIRE_COMMIT);
        made.after.commitment = made.digest;
    }
    return made;
}

/* The table of spec/ghost.md, "Bans". */
static ghost_ban_cause test_for_ban(const history *past, const evidence *before, const record *message,
                                    ghost_point position)
{
    const trace_game *game = past->origin->game;
    uint32_t frame = message->after.clock;
    if (before->pending == YES) {
        if (frame != before->clock || message->play == WIRE_COMMIT || message->play == WIRE_MOVE)
            return GHOST_BAN_ABANDONED;
        if (message->play == WIRE_REVEAL && message->digest != before->commitment)
            return GHOST_BAN_MISMATCH;
    }
    const played_move *last = history_move(past, before->last_move);
    if (frame < before->clock || (message->play && last && last->frame == frame))
        return GHOST_BAN_ORDER;
    if (!has_move(message->play) || !last)
        return GHOST_BAN_NONE;
    if (message->after.last_move - 1 != last->counter)
        return GHOST_BAN_COUNTER;
    if (game->has_parameters &&
        !is_within(distance_squared(last->position, position), game->parameters.radius))
        return GHOST_BAN_SPEED;
    return GHOST_BAN_NONE;
}

static void inherit(const history *past, record *message, const evidence *before, ghost_point position)
{
    if (message->kind == RECORD_NOT_GHOST) {
        sets_release(past->origin->game->trace, message->after.sets);
        message->after = *before;
        sets_share(before->sets);
    }
    if (message->kind != RECORD_READABLE) {
        message->tested = true;
        return;
    }
    message->cheat = (uint8_t)test_for_ban(past, before, message, position);
    message->tested = before->moves_known && before->pending != MAYBE && past->origin->game->has_parameters &&
                      (!before->last_move || history_move(past, before->last_move));
    if (!message->after.moves_known) {
        message->after.last_move = before->last_move;
        message->after.moves_known = before->moves_known;
    }
    if (message->after.pending == MAYBE) {
        message->after.pending = before->pending;
        message->after.commitment = before->commitment;
    }
}

uint32_t hash_of_data(const uint8_t *data, size_t size)
{
    uint32_t hash = 2166136261u;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ data[i]) * 16777619u;
    return hash;
}

static void add_move(history *past, const record *message, ghost_point position, uint32_t data)
{
    uint32_t counter = message->after.last_move;
    past->moves[counter & (2 * past->mask + 1)] =
        (played_move){counter, message->number, message->after.clock, position, data};
    if (message->number >= past->newest || !past->newest_counter)
        past->newest_counter = counter;
}

static record *store(history *past, const record *message)
{
    record *slot = &past->records[message->number & past->mask];
    sets_release(past->origin->game->trace, slot->after.sets);
    *slot = *message;
    if (!past->first_cheat)
        past->first_cheat = (ghost_ban_cause)message->cheat;
    if (message->number > past->newest)
        past->newest = message->number;
    return slot;
}

const record *history_consume(history *past, const evidence *before, const trace_message *message,
                              const wire_ghost_message *ghost)
{
    record made = summarize(past, message, ghost, before->sets);
    inherit(past, &made, before, ghost->move.position);
    if (has_move(made.play) && !made.cheat)
        add_move(past, &made, ghost->move.position,
                 hash_of_data(ghost->move.data.data, ghost->move.data.size));
    return store(past, &made);
}

/* After a hole, the frame can still show that no move was in it. */
static void bridge(const history *past, record *message)
{
    const played_move *last = history_move(past, past->newest_counter);
    evidence *after = &message->after;
    if (message->kind != RECORD_READABLE || after->moves_known || !last || last->number > message->number)
        return;
    if (last->frame == after->clock - (message->play == WIRE_COMMIT)) {
        after->last_move = last->counter;
        after->moves_known = true;
        after->pending = known(message->play == WIRE_COMMIT);
    }
}

/* Numbers, counters and frames rise together, also across a hole. */
static bool is_in_order(const history *past, const record *message)
{
    const played_move *other = history_move(past, past->newest_counter);
    if (!other)
        return true;
    int64_t sign = message->number > other->number ? 1 : -1;
    int64_t moves = sign * ((int64_t)message->after.last_move - other->counter);
    return moves > 0 && moves <= sign * ((int64_t)message->after.clock - other->frame);
}

/* A message that comes late completes those after it. */
static void repair(history *past, const record *filled)
{
    for (; history_record(past, filled->number + 1); filled = history_record(past, filled->number + 1)) {
        record *next = &past->records[(filled->number + 1) & past->mask];
        const played_move *move = has_move(next->play) ? history_move(past, next->after.last_move) : NULL;
        if ((next->tested && next->kind != RECORD_NOT_GHOST) || (has_move(next->play) && !move))
            return;
        inherit(past, next, &filled->after, move ? move->position : (ghost_point){0});
        past->tainted |= next->cheat != GHOST_BAN_NONE;
    }
}

const record *history_observe(history *past, const trace_message *message, const wire_ghost_message *ghost)
{
    static const evidence empty = {.moves_known = true};
    if (message->number + past->mask < past->newest)
        return NULL;
    const record *before = history_record(past, message->number - 1);
    ghost_point position = ghost ? ghost->move.position : (ghost_point){0};
    record made = summarize(past, message, ghost, before ? before->after.sets : NULL);
    if (before || message->number == 1)
        inherit(past, &made, before ? &before->after : &empty, position);
    bridge(past, &made);
    past->tainted |= made.cheat != GHOST_BAN_NONE;
    if (has_move(made.play)) {
        past->tainted |= !is_in_order(past, &made);
        add_move(past, &made, position, 0);
    }
    const record *stored = store(past, &made);
    repair(past, stored);
    return stored;
}

fact history_echo(const history *past, const record *message, ghost_peer_id peer, kept_echo *echo)
{
    uint32_t mask = 4 * past->mask + 3;
    if (message->echo_count && past->echoes_added - message->first_echo > mask + 1)
        return MAYBE;
    for (uint32_t i = 0; i < message->echo_count; i++) {
        const kept_echo *kept = &past->echoes[(message->first_echo + i) & mask];
        if (kept->peer == peer) {
            *echo = *kept;
            return YES;
        }
    }
    return NO;
}

fact history_move_before(const history *past, uint32_t first, uint32_t last, uint32_t frame,
                         const played_move **found)
{
    *found = history_move(past, last);
    if (*found && (*found)->frame >= frame && (*found)->frame - frame < last - first) {
        /* Unless frames were skipped, the counter says where to look. */
        const played_move *guess = history_move(past, last - ((*found)->frame - frame) - 1);
        if (guess && guess->frame == frame - 1) {
            *found = guess;
            return YES;
        }
    }
    for (uint32_t counter = last; counter && counter >= first; counter--) {
        *found = history_move(past, counter);
        if (!*found)
            return MAYBE;
        if ((*found)->frame < frame)
            return YES;
    }
    *found = NULL;
    return NO;
}
