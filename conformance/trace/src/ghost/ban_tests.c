#include "ban_tests.h"

/* The tests `counter` and `speed`. */
static ghost_ban_cause test_step(const trace_game *game, const played_move *last, uint32_t counter,
                                 ghost_point position)
{
    if (!last)
        return GHOST_BAN_NONE;
    if (counter - 1 != last->counter)
        return GHOST_BAN_COUNTER;
    if (game->has_parameters &&
        !is_within(distance_squared(last->position, position), game->parameters.radius))
        return GHOST_BAN_SPEED;
    return GHOST_BAN_NONE;
}

static bool knows_last_move(const ghost_history *past, const evidence *before)
{
    return before->moves_known && past->origin->game->has_parameters &&
           (!before->last_move || history_move(past, before->last_move));
}

static ghost_ban_cause plain_cause(const ghost_history *past, const evidence *before,
                                   const past_message *message, ghost_point position)
{
    uint32_t frame = message->after.clock;
    const commitment *pending = &before->pending;
    if (pending->is_pending == YES && (frame != pending->frame || play_can_open(message->play)))
        return GHOST_BAN_ABANDONED;
    if (pending->is_pending == YES && message->play == WIRE_REVEAL &&
        !same_hash(&message->hash, &pending->hash))
        return GHOST_BAN_MISMATCH;
    const played_move *last = history_move(past, before->last_move);
    if (frame < before->clock || (message->play && last && last->frame == frame))
        return GHOST_BAN_ORDER;
    return play_has_move(message->play)
               ? test_step(past->origin->game, last, message->after.last_move, position)
               : GHOST_BAN_NONE;
}

void test_plain_message(const ghost_history *past, const evidence *before, past_message *message,
                        ghost_point position)
{
    message->cheat = (uint8_t)plain_cause(past, before, message, position);
    message->tested = before->pending.is_pending != MAYBE && knows_last_move(past, before);
}

/* The evidence as the steps so far would leave it. */
typedef struct testing {
    const trace_game *game;
    ghost_peer_id origin;
    commitment_log *log;
    commitment_queue queue;
    uint32_t clock;
    played_move last; /* counter 0 if there is none */
    bool is_sure;     /* each step so far was decided */
} testing;

static bool fails(testing *at, fact failure)
{
    at->is_sure &= failure != MAYBE;
    return failure == YES;
}

static ghost_ban_cause take_move(testing *at, uint32_t frame, const wire_move *move)
{
    ghost_ban_cause cause =
        test_step(at->game, at->last.counter ? &at->last : NULL, move->counter, move->position);
    at->last = (played_move){.counter = move->counter, .frame = frame, .position = move->position};
    at->queue.ended = frame;
    at->queue.is_exact = true;
    return cause;
}

static ghost_ban_cause test_reveal(testing *at, const wire_reveal *reveal)
{
    uint32_t oldest = 0;
    if (queue_oldest(at->log, &at->queue, at->clock, &oldest) == YES && oldest < reveal->frame)
        return GHOST_BAN_ABANDONED;
    if (fails(at, opposite(queue_has(at->log, &at->queue, at->clock, reveal->frame))))
        return GHOST_BAN_ABANDONED;
    /* A capture may lack a COMMIT for a frame that seems skipped. */
    if (reveal->frame - 1 > at->queue.ended)
        fails(at, queue_has(at->log, &at->queue, at->clock, at->queue.ended + 1));
    if (fails(at, opposite(log_confirms(at->log, at->game->id, at->origin, reveal))))
        return GHOST_BAN_MISMATCH;
    return take_move(at, reveal->frame, &reveal->move);
}

static ghost_ban_cause test_opening(testing *at, const wire_ghost_message *ghost)
{
    uint32_t oldest;
    uint32_t depth = at->game->has_parameters ? at->game->parameters.depth : GHOST_MAX_DEPTH;
    fact is_blocked = queue_has(at->log, &at->queue, at->clock, ghost->frame);
    if (ghost->play == WIRE_MOVE)
        is_blocked = queue_oldest(at->log, &at->queue, at->clock, &oldest);
    else if (queue_length(at->log, &at->queue, at->clock) >= depth)
        is_blocked = YES;
    else if (at->clock >= (uint64_t)at->queue.ended + depth && !(at->log && at->log->is_whole))
        is_blocked = either(is_blocked, MAYBE);
    if (fails(at, is_blocked))
        return GHOST_BAN_ABANDONED;
    if (at->last.counter && at->last.frame == ghost->frame)
        return GHOST_BAN_ORDER;
    return ghost->play == WIRE_MOVE ? take_move(at, ghost->frame, &ghost->move) : GHOST_BAN_NONE;
}

static fact passes_commitment(testing *at, const wire_ghost_message *ghost)
{
    uint32_t oldest = 0;
    if (ghost->play == WIRE_COMMIT && ghost->advanced == ghost->frame)
        return YES;
    return queue_oldest(at->log, &at->queue, (uint32_t)min_of(at->clock, ghost->advanced), &oldest);
}

static ghost_ban_cause pipelined_cause(testing *at, const wire_ghost_message *ghost)
{
    ghost_ban_cause cause = ghost->frame < at->clock ? GHOST_BAN_ORDER : GHOST_BAN_NONE;
    for (size_t i = 0; !cause && i < ghost->reveal_count; i++)
        if (!is_early(&at->queue, ghost->reveals[i].frame))
            cause = test_reveal(at, &ghost->reveals[i]);
    if (!cause && ghost->play)
        cause = test_opening(at, ghost);
    return !cause && fails(at, passes_commitment(at, ghost)) ? GHOST_BAN_ABANDONED : cause;
}

/* Whether more than `depth` frames above the message's ADVANCED have had a COMMIT or MOVE. */
static bool is_too_deep(const ghost_history *past, const evidence *before, const wire_ghost_message *ghost)
{
    const trace_game *game = past->origin->game;
    if (!game->has_parameters || ghost->frame - ghost->advanced <= game->parameters.depth)
        return false;
    commitment_queue above = before->queue;
    above.ended = (uint32_t)max_of(above.ended, ghost->advanced);
    uint32_t count = queue_length(past->commitments, &above, before->clock) + (ghost->play != 0);
    for (const played_move *move = history_move(past, before->last_move);
         move && move->frame > ghost->advanced && !is_early(&above, move->frame) &&
         count <= game->parameters.depth;
         move = history_move(past, move->counter - 1))
        count++;
    return count > game->parameters.depth;
}

void test_pipelined_message(const ghost_history *past, const evidence *before, past_message *message,
                            const wire_ghost_message *ghost)
{
    const played_move *last = history_move(past, before->last_move);
    testing at = {.game = past->origin->game,
                  .origin = past->origin->id,
                  .log = past->commitments,
                  .queue = before->queue,
                  .clock = before->clock,
                  .last = last ? *last : (played_move){0},
                  .is_sure = knows_last_move(past, before)};
    message->cheat = (uint8_t)pipelined_cause(&at, ghost);
    message->tested = at.is_sure;
    if (message->cheat)
        return;
    /* A capture does not show how far back a peer's evidence goes. */
    bool is_whole = at.log && at.log->is_whole;
    if (is_too_deep(past, before, ghost)) {
        message->cheat = GHOST_BAN_ABANDONED;
        message->tested = is_whole;
    } else if (!is_whole && at.game->has_parameters &&
               ghost->frame - ghost->advanced > at.game->parameters.depth) {
        message->tested = false;
    }
}
