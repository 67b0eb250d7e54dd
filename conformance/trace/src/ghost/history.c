#include "trace/ghost/history.h"

enum {
    LEAST_DEPTH = 8
};

static size_t size_for(uint32_t depth)
{
    return depth * (sizeof(past_message) + 2 * sizeof(played_move) + 4 * sizeof(past_echo));
}

bool history_init(ghost_history *past, trace_peer *origin, uint32_t depth)
{
    trace *traffic = origin->game->trace;
    past_message *messages = trace_allocate_spare(traffic, size_for(depth));
    if (!messages) {
        depth = LEAST_DEPTH;
        messages = trace_allocate(traffic, size_for(depth));
    }
    if (!messages)
        return false;
    *past = (ghost_history){.origin = origin, .mask = depth - 1, .messages = messages};
    past->moves = (played_move *)(messages + depth);
    past->echoes = (past_echo *)(past->moves + 2 * (size_t)depth);
    return true;
}

void history_release(ghost_history *past)
{
    if (!past->messages)
        return;
    trace *traffic = past->origin->game->trace;
    for (uint32_t i = 0; i <= past->mask; i++)
        sets_release(traffic, past->messages[i].after.sets);
    trace_release(traffic, past->messages);
    past->messages = NULL;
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

/* All that does not depend on the messages before. */
static past_message summarize(ghost_history *past, const trace_message *message,
                              const wire_ghost_message *ghost, peer_sets *sets_before)
{
    past_message made = {
        .number = message->number, .packet = message->packet, .after.pending = PENDING_UNKNOWN};
    if (!ghost) {
        made.kind = message->channel == WIRE_CHANNEL_GHOST ? MESSAGE_UNREADABLE : MESSAGE_NOT_GHOST;
        return made;
    }
    made.play = ghost->play;
    made.extended = has_unknown_field(ghost);
    if (ghost->play)
        made.hash = commitment_hash_of(past->origin->game->id, past->origin->id, ghost);
    made.first_echo = past->echoes_added;
    made.echo_count = ghost->echo_count;
    for (size_t i = 0; i < ghost->echo_count; i++) {
        const wire_echo *echo = &ghost->echoes[i];
        past->echoes[past->echoes_added++ & (4 * past->mask + 3)] =
            (past_echo){echo->peer, echo->number, echo->timestamp + echo->held};
    }
    made.after.newest = message->number;
    made.after.timestamp = ghost->timestamp;
    made.after.clock = ghost->frame;
    made.after.sets = sets_of(past->origin->game->trace, message->number, ghost, sets_before);
    if (play_has_move(ghost->play)) {
        made.after.last_move = ghost->move.counter;
        made.after.moves_known = true;
    }
    made.after.pending = pending_shown_by(ghost->play, ghost->frame, &made.hash);
    return made;
}

/* The table of spec/ghost.md, "Bans": BAN-1 and BAN-2. */
static ghost_ban_cause test_for_ban(const ghost_history *past, const evidence *before,
                                    const past_message *message, ghost_point position)
{
    const trace_game *game = past->origin->game;
    uint32_t frame = message->after.clock;
    ghost_ban_cause broken = pending_test(&before->pending, message->play, frame, &message->hash);
    if (broken)
        return broken;
    const played_move *last = history_move(past, before->last_move);
    if (frame < before->clock || (message->play && last && last->frame == frame))
        return GHOST_BAN_ORDER;
    if (!play_has_move(message->play) || !last)
        return GHOST_BAN_NONE;
    if (message->after.last_move - 1 != last->counter)
        return GHOST_BAN_COUNTER;
    if (game->has_parameters &&
        !is_within(distance_squared(last->position, position), game->parameters.radius))
        return GHOST_BAN_SPEED;
    return GHOST_BAN_NONE;
}

static void inherit(const ghost_history *past, past_message *message, const evidence *before,
                    ghost_point position)
{
    if (message->kind == MESSAGE_NOT_GHOST) {
        sets_release(past->origin->game->trace, message->after.sets);
        message->after = *before;
        sets_share(before->sets);
    }
    if (message->kind != MESSAGE_READABLE) {
        message->tested = true;
        return;
    }
    message->cheat = (uint8_t)test_for_ban(past, before, message, position);
    message->tested = before->moves_known && oldest_pending(&before->pending)->is_pending != MAYBE &&
                      past->origin->game->has_parameters &&
                      (!before->last_move || history_move(past, before->last_move));
    if (!message->after.moves_known) {
        message->after.last_move = before->last_move;
        message->after.moves_known = before->moves_known;
    }
    pending_inherit(&message->after.pending, &before->pending, message->after.clock);
}

static void add_move(ghost_history *past, const past_message *message, ghost_point position, uint64_t data)
{
    uint32_t counter = message->after.last_move;
    past->moves[counter & (2 * past->mask + 1)] =
        (played_move){counter, message->number, message->after.clock, position, data};
    if (message->number >= past->newest || !past->newest_counter)
        past->newest_counter = counter;
}

static past_message *store(ghost_history *past, const past_message *message)
{
    past_message *slot = &past->messages[message->number & past->mask];
    sets_release(past->origin->game->trace, slot->after.sets);
    *slot = *message;
    if (!past->first_cheat)
        past->first_cheat = (ghost_ban_cause)message->cheat;
    if (message->number > past->newest)
        past->newest = message->number;
    return slot;
}

const past_message *history_consume(ghost_history *past, const evidence *before, const trace_message *message,
                                    const wire_ghost_message *ghost)
{
    past_message made = summarize(past, message, ghost, before->sets);
    inherit(past, &made, before, ghost->move.position);
    if (play_has_move(made.play) && !made.cheat)
        add_move(past, &made, ghost->move.position,
                 trace_digest(past->origin->game->trace, ghost->move.data));
    return store(past, &made);
}

/* After a hole, the frame can still show that no move was in it. */
static void bridge(const ghost_history *past, past_message *message)
{
    const played_move *last = history_move(past, past->newest_counter);
    evidence *after = &message->after;
    if (message->kind != MESSAGE_READABLE || after->moves_known || !last || last->number > message->number)
        return;
    if (last->frame == after->clock - play_can_open(message->play)) {
        after->last_move = last->counter;
        after->moves_known = true;
        if (!message->play)
            after->pending = (pending_commitments){0};
    }
}

/* Numbers, counters and frames rise together, also across a hole. */
static bool is_in_order(const ghost_history *past, const past_message *message)
{
    const played_move *other = history_move(past, past->newest_counter);
    if (!other)
        return true;
    int64_t sign = message->number > other->number ? 1 : -1;
    int64_t moves = sign * ((int64_t)message->after.last_move - other->counter);
    return moves > 0 && moves <= sign * ((int64_t)message->after.clock - other->frame);
}

/* A message that comes late completes those after it. */
static void repair(ghost_history *past, const past_message *filled)
{
    for (; history_message(past, filled->number + 1); filled = history_message(past, filled->number + 1)) {
        past_message *next = &past->messages[(filled->number + 1) & past->mask];
        const played_move *move =
            play_has_move(next->play) ? history_move(past, next->after.last_move) : NULL;
        if ((next->tested && next->kind != MESSAGE_NOT_GHOST) || (play_has_move(next->play) && !move))
            return;
        inherit(past, next, &filled->after, move ? move->position : (ghost_point){0});
        past->has_cheated |= next->cheat != GHOST_BAN_NONE;
    }
}

const past_message *history_observe(ghost_history *past, const trace_message *message,
                                    const wire_ghost_message *ghost)
{
    static const evidence empty = {.moves_known = true};
    if (message->number + past->mask < past->newest)
        return NULL;
    const past_message *before = history_message(past, message->number - 1);
    ghost_point position = ghost ? ghost->move.position : (ghost_point){0};
    past_message made = summarize(past, message, ghost, before ? before->after.sets : NULL);
    if (before || message->number == 1)
        inherit(past, &made, before ? &before->after : &empty, position);
    bridge(past, &made);
    past->has_cheated |= made.cheat != GHOST_BAN_NONE;
    if (play_has_move(made.play)) {
        past->has_cheated |= !is_in_order(past, &made);
        add_move(past, &made, position, 0);
    }
    const past_message *stored = store(past, &made);
    repair(past, stored);
    return stored;
}

fact history_echo(const ghost_history *past, const past_message *message, ghost_peer_id peer, past_echo *echo)
{
    uint32_t mask = 4 * past->mask + 3;
    if (message->echo_count && past->echoes_added - message->first_echo > mask + 1)
        return MAYBE;
    for (uint32_t i = 0; i < message->echo_count; i++) {
        const past_echo *kept = &past->echoes[(message->first_echo + i) & mask];
        if (kept->peer == peer) {
            *echo = *kept;
            return YES;
        }
    }
    return NO;
}

fact history_move_before(const ghost_history *past, uint32_t first, uint32_t last, uint32_t frame,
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

const played_move *history_position_before(const ghost_history *past, uint32_t number, uint32_t frame)
{
    const past_message *own = history_message(past, number);
    const played_move *found = NULL;
    bool is_newest = own && own->after.moves_known;
    uint32_t last = is_newest && own->after.last_move ? own->after.last_move : past->newest_counter;
    if (past->has_cheated || !last)
        return NULL;
    fact exists = history_move_before(past, 1, last, frame, &found);
    if (exists == NO)
        return history_move(past, 1);
    /* Moves may be missing after the newest that is known. */
    return exists == YES && (is_newest || found->counter < last || found->frame + 1 == frame) ? found : NULL;
}
