#include "trace/ghost/history.h"

#include "ban_tests.h"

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
    trace_release(traffic, past->commitments);
    past->messages = NULL;
    past->commitments = NULL;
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
    static const wire_set nobody;
    const wire_set *active = ghost->pipelined ? &ghost->active : &nobody;
    if (!ghost->team.count && !ghost->booted.count && !ghost->aggrieved.count && !active->count)
        return NULL;
    wire_set timed_out = {0};
    for (size_t i = 0; i < ghost->grounds_count; i++)
        if (ghost->grounds[i].type == WIRE_DROP && ghost->grounds[i].reason == GHOST_REASON_WAIT)
            ghost_wire_set_add(&timed_out, ghost->grounds[i].peer);
    if (before && !before->timed_out.count && !timed_out.count &&
        ghost_wire_sets_equal(&before->active, active) &&
        ghost_wire_sets_equal(&before->team, &ghost->team) &&
        ghost_wire_sets_equal(&before->booted, &ghost->booted) &&
        ghost_wire_sets_equal(&before->aggrieved, &ghost->aggrieved))
        return sets_share(before);
    peer_sets *sets = trace_allocate(traffic, sizeof *sets);
    if (sets)
        *sets = (peer_sets){1, number, ghost->team, ghost->booted, ghost->aggrieved, *active, timed_out};
    return sets;
}

static bool has_unknown_field(const wire_ghost_message *ghost)
{
    wire_reader fields = wire_reader_of(ghost->fields);
    for (wire_item item; wire_next_item(&fields, &item);)
        if (!(ghost->pipelined ? ghost_wire_pipelined_field_name : ghost_wire_field_name)(item.type))
            return true;
    return false;
}

/* All that does not depend on the messages before. */
static past_message summarize(ghost_history *past, const trace_message *message,
                              const wire_ghost_message *ghost, peer_sets *sets_before)
{
    past_message made = {
        .number = message->number, .packet = message->packet, .after.pending.is_pending = MAYBE};
    if (!ghost) {
        made.kind = message->channel == WIRE_CHANNEL_GHOST ? MESSAGE_UNREADABLE : MESSAGE_NOT_GHOST;
        return made;
    }
    made.play = ghost->play;
    made.extended = has_unknown_field(ghost);
    if (ghost->play && !ghost->pipelined)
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
    made.after.is_pipelined = ghost->pipelined;
    if (ghost->pipelined)
        made.after.queue = (commitment_queue){.ended = ghost->advanced, .first_opened = 1};
    else
        made.after.pending =
            (commitment){made.hash, ghost->frame, known_if(ghost->play, ghost->play == WIRE_COMMIT)};
    made.move_count = (uint8_t)count_moves(ghost);
    if (made.move_count) {
        wire_reveal newest = move_at(ghost, made.move_count - 1u);
        made.after.last_move = newest.move.counter;
        made.after.moves_known = made.after.queue.is_exact = true;
        made.after.queue.ended = newest.frame;
    }
    return made;
}

/* Completes the evidence after a message from that before it. */
static void inherit(const ghost_history *past, past_message *message, const evidence *before)
{
    evidence *after = &message->after;
    message->tested |= message->kind != MESSAGE_READABLE;
    if (message->kind == MESSAGE_NOT_GHOST) {
        sets_release(past->origin->game->trace, after->sets);
        *after = *before;
        sets_share(before->sets);
    }
    if (message->kind != MESSAGE_READABLE)
        return;
    if (!after->moves_known) {
        after->last_move = before->last_move;
        after->moves_known = before->moves_known;
        if (before->queue.is_exact)
            after->queue = before->queue;
    }
    if (after->pending.is_pending == MAYBE) {
        after->pending = before->pending;
        /* A message for another frame fails `abandoned` once, and not with each message after it. */
        after->pending.frame = after->clock;
    }
}

static void test_and_inherit(const ghost_history *past, past_message *message, const evidence *before,
                             const wire_ghost_message *ghost)
{
    if (ghost && ghost->pipelined)
        test_pipelined_message(past, before, message, ghost);
    else if (ghost)
        test_plain_message(past, before, message, ghost->move.position);
    inherit(past, message, before);
}

static void add_move(ghost_history *past, uint32_t number, const wire_reveal *played, uint64_t data)
{
    uint32_t counter = played->move.counter;
    past->moves[counter & (2 * past->mask + 1)] =
        (played_move){counter, number, played->frame, played->move.position, data};
    if (number >= past->newest || !past->newest_counter)
        past->newest_counter = counter;
}

static void add_commitment(ghost_history *past, uint32_t number, const wire_ghost_message *ghost,
                           uint32_t clock_before)
{
    if (!past->commitments || !ghost->pipelined || ghost->play != WIRE_COMMIT)
        return;
    logged_commitment added = {.frame = ghost->frame, .number = number, .clock_before = clock_before};
    memcpy(added.hash, ghost->commitment, sizeof added.hash);
    log_add(past->commitments, &added);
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

/* A peer that began to follow late skips the REVEALs of the commitments that it never saw. */
static void skip_early_reveals(past_message *message, const evidence *before, const wire_ghost_message *ghost)
{
    commitment_queue *queue = &message->after.queue;
    if (ghost->play != WIRE_MOVE && (!message->move_count || is_early(&before->queue, queue->ended))) {
        message->after.last_move = before->last_move;
        queue->ended = before->queue.ended;
    }
    queue->is_exact = true;
    queue->first_opened = before->queue.first_opened;
    if (queue->first_opened || !ghost->play)
        return;
    queue->first_opened = ghost->frame;
    queue->ended = ghost->frame - (ghost->play == WIRE_COMMIT);
}

const past_message *history_consume(ghost_history *past, const evidence *before, const trace_message *message,
                                    const wire_ghost_message *ghost)
{
    trace *traffic = past->origin->game->trace;
    if (ghost->pipelined && !past->commitments &&
        (past->commitments = trace_allocate(traffic, sizeof *past->commitments)))
        past->commitments->is_whole = true;
    past_message made = summarize(past, message, ghost, before->sets);
    test_and_inherit(past, &made, before, ghost);
    if (ghost->pipelined)
        skip_early_reveals(&made, before, ghost);
    for (size_t i = 0; i < made.move_count && !made.cheat; i++) {
        wire_reveal played = move_at(ghost, i);
        if (i >= ghost->reveal_count || !is_early(&before->queue, played.frame))
            add_move(past, made.number, &played, trace_digest(traffic, played.move.data));
    }
    if (!made.cheat)
        add_commitment(past, made.number, ghost, before->clock);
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
        after->queue = (commitment_queue){last->frame, 1, true};
        if (!message->play)
            after->pending = (commitment){0};
    }
}

/* Numbers, counters and frames rise together, also across a hole. */
static bool is_in_order(const ghost_history *past, uint32_t number, const wire_reveal *played)
{
    const played_move *other = history_move(past, past->newest_counter);
    if (!other)
        return true;
    int64_t sign = number >= other->number ? 1 : -1;
    int64_t moves = sign * ((int64_t)played->move.counter - other->counter);
    return moves > 0 && moves <= sign * ((int64_t)played->frame - other->frame);
}

/* A pipelined message is not kept whole, so it cannot be tested again. */
static bool complete_pipelined(ghost_history *past, past_message *next, const evidence *before)
{
    logged_commitment *made = log_from(past->commitments, next->after.clock);
    if (made && made->number == next->number && before->newest)
        made->clock_before = before->clock;
    if (next->after.moves_known)
        return false;
    inherit(past, next, before);
    return true;
}

static bool complete(ghost_history *past, past_message *next, const evidence *before)
{
    if (next->kind == MESSAGE_READABLE && next->after.is_pipelined)
        return complete_pipelined(past, next, before);
    const played_move *move = next->move_count ? history_move(past, next->after.last_move) : NULL;
    if ((next->tested && next->kind != MESSAGE_NOT_GHOST) || (next->move_count && !move))
        return false;
    if (next->kind == MESSAGE_READABLE)
        test_plain_message(past, before, next, move ? move->position : (ghost_point){0});
    inherit(past, next, before);
    past->has_cheated |= next->cheat != GHOST_BAN_NONE;
    return true;
}

/* A message that comes late completes those after it. */
static void repair(ghost_history *past, const past_message *filled)
{
    while (history_message(past, filled->number + 1) &&
           complete(past, &past->messages[(filled->number + 1) & past->mask], &filled->after))
        filled = history_message(past, filled->number + 1);
}

const past_message *history_observe(ghost_history *past, const trace_message *message,
                                    const wire_ghost_message *ghost)
{
    static const evidence empty = {.moves_known = true, .queue = {.first_opened = 1, .is_exact = true}};
    if (message->number + past->mask < past->newest)
        return NULL;
    if (ghost && ghost->pipelined && !past->commitments)
        past->commitments = trace_allocate_spare(past->origin->game->trace, sizeof *past->commitments);
    const past_message *earlier = history_message(past, message->number - 1);
    const evidence *before = earlier ? &earlier->after : message->number == 1 ? &empty : NULL;
    past_message made = summarize(past, message, ghost, before ? before->sets : NULL);
    if (before)
        test_and_inherit(past, &made, before, ghost);
    bridge(past, &made);
    past->has_cheated |= made.cheat != GHOST_BAN_NONE;
    for (size_t i = 0; i < made.move_count; i++) {
        wire_reveal played = move_at(ghost, i);
        past->has_cheated |= !is_in_order(past, made.number, &played);
        add_move(past, made.number, &played, 0);
    }
    if (ghost)
        add_commitment(past, made.number, ghost, before && before->newest ? before->clock : UINT32_MAX);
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

const played_move *history_position_near(const ghost_history *past, uint32_t frame, uint32_t *steps)
{
    const played_move *found = NULL;
    *steps = 0;
    if (past->has_cheated || !past->newest_counter)
        return NULL;
    fact exists = history_move_before(past, 1, past->newest_counter, frame, &found);
    if (exists != YES)
        return exists == NO ? history_move(past, 1) : NULL;
    if (found->counter == past->newest_counter)
        *steps = frame - 1 - found->frame;
    return found;
}
