/* Makes up the messages that the subject had and the capture lacks, so that they fit their neighbours: every
 * counter is there, no step is too long, and each commitment is opened. */
#include "recording/model.h"

/* What is known of a queue beyond a run of holes, up to its next move. */
typedef struct later_messages {
    bool has_next, has_move;
    wire_ghost_message next, move;
    size_t commitments; /* that no known message opens */
    uint32_t echoed;    /* the next number of the subject's that is echoed, or 0 */
} later_messages;

typedef struct queue_state {
    recording *game;
    recorded_peer *origin;
    bool is_from_start; /* of the queue, so that no move is unaccounted for */
    bool has_last, has_move;
    wire_ghost_message last;
    wire_move move;
    recorded_message *pending;
    wire_echo echo;
    ghost_time sample;
} queue_state;

/* Returns how many holes there are before the next Ghost message. */
static int64_t look_ahead(const queue_state *state, const recorded_message *from, later_messages *ahead)
{
    const recorded_peer *origin = state->origin;
    ahead->has_next = ahead->has_move = false;
    ahead->commitments = ahead->echoed = 0;
    uint32_t committed = 0;
    const recorded_message *end = origin->messages.items + origin->messages.count;
    int64_t holes = 0;
    for (; from < end && (!from->payload.data || from->channel != WIRE_CHANNEL_GHOST); from++)
        holes += !from->payload.data;
    for (const recorded_message *each = from; each < end && each - from < LOOK_AHEAD && !ahead->has_move;
         each++) {
        wire_ghost_message *read = &ahead->move;
        if (!read_ghost(origin, each, read))
            continue;
        if (!ahead->has_next)
            ahead->next = *read;
        ahead->has_next = true;
        ahead->has_move = is_move(read) || read->reveal_count;
        const wire_echo *echo = ghost_wire_echo_for(read, state->game->subject->id);
        if (echo && !ahead->echoed)
            ahead->echoed = echo->number;
        if (read->play == WIRE_COMMIT)
            committed = read->frame;
        ahead->commitments += read->play == WIRE_COMMIT;
        ahead->commitments -= read->play == WIRE_REVEAL && read->frame == committed;
    }
    return holes;
}

/* At full speed, rounding may call for a neighbouring point. */
ghost_point step_between(ghost_point from, ghost_point to, int64_t steps, double radius)
{
    ghost_point even = {from.x + (int32_t)((to.x - from.x) / steps),
                        from.y + (int32_t)((to.y - from.y) / steps),
                        from.z + (int32_t)((to.z - from.z) / steps)};
    static const int32_t shifts[] = {0, 1, -1};
    for (size_t i = 0; i < 27; i++) {
        ghost_point near = {even.x + shifts[i % 3], even.y + shifts[i / 3 % 3], even.z + shifts[i / 9]};
        if (point_distance(from, near) <= radius && point_distance(near, to) <= radius * (double)(steps - 1))
            return near;
    }
    return even;
}

static wire_move next_move(const queue_state *state, const later_messages *ahead)
{
    const wire_move *later = &ahead->move.move;
    if (!state->has_move && !ahead->has_move)
        return (wire_move){.counter = 1};
    if (!state->has_move) {
        int64_t counter =
            state->is_from_start ? 1 : (int64_t)later->counter - 1 - (int64_t)ahead->commitments;
        return (wire_move){.counter = (uint32_t)max_of(counter, 1), .position = later->position};
    }
    wire_move move = {.counter = state->move.counter + 1, .position = state->move.position};
    if (ahead->has_move && later->counter > move.counter)
        move.position = step_between(move.position, later->position, later->counter - state->move.counter,
                                     state->game->parameters.radius);
    return move;
}

bool store_made_up(recording *game, recorded_message *message, const wire_ghost_message *ghost)
{
    uint8_t bytes[GHOST_MAX_PAYLOAD];
    wire_writer writer = wire_writer_of(bytes, sizeof bytes);
    ghost_wire_write_ghost_message(&writer, ghost);
    message->channel = WIRE_CHANNEL_GHOST;
    message->payload = (wire_bytes){arena_copy(&game->memory, bytes, writer.size), writer.size};
    return message->payload.data != NULL;
}

/* The recorded commitment hides a salt that is lost, so it is made again for the reveal that is made up. */
static bool commit_again(queue_state *state, const wire_ghost_message *reveal)
{
    wire_bytes old = state->pending->payload;
    wire_ghost_message commit;
    uint8_t *bytes = arena_copy(&state->game->memory, old.data, old.size);
    if (!bytes || !read_ghost(state->origin, state->pending, &commit))
        return false;
    ghost_wire_commitment(state->game->id, state->origin->id, reveal->frame, reveal->salt, &reveal->move,
                          bytes + (commit.commitment - old.data));
    state->pending->payload.data = bytes;
    return true;
}

/* Chooses what one hole plays. `left` counts it and the holes after it in its run. */
static void choose_play(const queue_state *state, const later_messages *ahead, int64_t left,
                        wire_ghost_message *made)
{
    uint32_t frame = made->frame;
    bool reveal_follows = ahead->has_move && ahead->move.play == WIRE_REVEAL;
    if (state->pending) {
        bool is_over = ahead->has_move || (ahead->has_next && ahead->next.frame > frame);
        if (is_over && !(reveal_follows && ahead->move.frame == frame))
            made->play = WIRE_REVEAL;
        return;
    }
    if (!ahead->has_next || ahead->next.frame <= frame)
        return;
    bool commit_is_due =
        reveal_follows && ahead->move.frame == ahead->next.frame && !is_opening(&ahead->next);
    int64_t top = ahead->next.frame - (commit_is_due || is_opening(&ahead->next));
    int64_t missing =
        (state->has_move || state->is_from_start) && ahead->has_move
            ? (int64_t)ahead->move.move.counter - state->move.counter - 1 - (int64_t)ahead->commitments
            : 0;
    int64_t moves = min_of(missing, left - commit_is_due);
    if (moves > 0 && top > frame) {
        made->play = WIRE_MOVE;
        made->frame = (uint32_t)max_of(frame + 1, top - moves + 1);
    } else if (commit_is_due && left == 1) {
        made->play = WIRE_COMMIT;
        made->frame = ahead->next.frame;
    }
}

static void remember(queue_state *state, recorded_message *message, const wire_ghost_message *ghost)
{
    state->has_last = true;
    state->last = *ghost;
    if (ghost->play)
        state->pending = ghost->play == WIRE_COMMIT ? message : NULL;
    if (is_move(ghost)) {
        state->has_move = true;
        state->move = ghost->move;
    }
    const wire_echo *echo = ghost_wire_echo_for(ghost, state->game->subject->id);
    if (echo && echo->number > state->echo.number && message->needed) {
        state->echo = *echo;
        state->sample = message->consumed - unwrap(echo->timestamp, message->consumed) - echo->held;
    }
}

static bool make_up(queue_state *state, recorded_message *hole, const later_messages *ahead, int64_t left)
{
    static const uint8_t salt[WIRE_SALT_SIZE] = "a made-up salt";
    uint8_t commitment[WIRE_COMMITMENT_SIZE];
    wire_ghost_message made = state->has_last ? state->last : ahead->next;
    made.play = made.echo_count = made.grounds_count = made.reveal_count = 0;
    made.digest_frame = 0;
    if (!state->has_last) {
        made = (wire_ghost_message){
            .timestamp =
                (uint32_t)max_of(state->game->begin, unwrap(made.timestamp, hole->seen) -
                                                         (left + 1) * state->game->parameters.frame_period),
            .team = made.team,
            .pipelined = made.pipelined};
    }
    if (ahead->has_next)
        made.timestamp += (uint32_t)(wire_signed(ahead->next.timestamp - made.timestamp) / (left + 1));
    if (state->origin == state->game->subject)
        made.timestamp = (uint32_t)min_of(
            max_of(unwrap(made.timestamp, hole->had_by), hole->absent_until + 1), hole->had_by);
    if (!made.pipelined)
        choose_play(state, ahead, left, &made);
    made.move = next_move(state, ahead);
    made.salt = salt;
    made.commitment = commitment;
    if (made.play == WIRE_COMMIT)
        ghost_wire_commitment(state->game->id, state->origin->id, made.frame, ahead->move.salt,
                              &ahead->move.move, commitment);
    if (made.play == WIRE_REVEAL && !commit_again(state, &made))
        return false;
    /* Where the echoes around it leave room for one, it gives the sample before it again. */
    if (state->echo.number && state->echo.number + 1 < ahead->echoed)
        made.echoes[made.echo_count++] = (wire_echo){state->echo.peer, state->echo.number + 1,
                                                     (uint32_t)(hole->consumed - state->sample), 0};
    remember(state, hole, &made);
    return store_made_up(state->game, hole, &made);
}

/* Where there is no Ghost, a hole is a broadcast as long as its neighbour. */
static void make_up_broadcast(const queue_state *state, recorded_message *hole)
{
    static const uint8_t zeros[GHOST_MAX_PAYLOAD];
    hole->payload = (wire_bytes){zeros, hole > state->origin->messages.items ? hole[-1].payload.size : 0};
}

bool make_up_missing_messages(recording *game, recorded_peer *origin)
{
    queue_state state = {.game = game, .origin = origin};
    later_messages ahead = {0};
    int64_t left = 0;
    for (size_t i = 0; i < origin->messages.count; i++) {
        recorded_message *each = &origin->messages.items[i];
        wire_ghost_message ghost;
        if (i && each[-1].number + 1 != each->number)
            state = (queue_state){.game = game, .origin = origin};
        state.is_from_start |= each->number == 1;
        if (read_ghost(origin, each, &ghost))
            remember(&state, each, &ghost);
        if (each->payload.data)
            continue;
        if (!left)
            left = look_ahead(&state, each, &ahead);
        each->made_up = true;
        if (!state.has_last && !ahead.has_next)
            make_up_broadcast(&state, each);
        else if (!make_up(&state, each, &ahead, left))
            return false;
        left--;
    }
    return !origin->is_pipelined || make_up_pipelined_plays(game, origin);
}
