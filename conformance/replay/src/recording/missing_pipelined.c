/* What the made-up messages of a pipelined game play. One that is missing held the commitment to a move that
 * a later one reveals, and the reveals of earlier commitments. */
#include "recording/model.h"

enum {
    MOST_REVEALS = 12 /* in one message, beside its sets */
};

typedef struct commitment {
    uint32_t frame;
    recorded_message *message; /* NULL if it is from before the capture */
} commitment;

typedef struct play_state {
    recording *game;
    recorded_peer *origin;
    bool is_from_start;
    uint32_t clock, first_opened;
    ghost_time opened_at; /* the newest frame */
    wire_reveal last;     /* the newest move; its frame is 0 if there is none */
    size_t pending_count;
    commitment pending[GHOST_MAX_DEPTH];
} play_state;

/* What is known beyond a run of holes. */
typedef struct later_plays {
    int64_t after, left; /* the number of the last hole, and how many are still to be filled */
    uint32_t top;        /* no hole opens a higher frame */
    uint32_t advanced;
    bool has_move;
    wire_reveal move; /* the next */
} later_plays;

static void add_pending(play_state *state, commitment added)
{
    if (state->pending_count < GHOST_MAX_DEPTH)
        state->pending[state->pending_count++] = added;
}

static void take_move(play_state *state, const wire_reveal *move)
{
    play_state before = *state;
    state->last = *move;
    state->pending_count = 0;
    /* The first reveal shows that the frames up to the first opening are in flight too. */
    for (uint32_t frame = move->frame + 1;
         !before.last.frame && frame < before.first_opened && state->pending_count < GHOST_MAX_DEPTH; frame++)
        add_pending(state, (commitment){frame, NULL});
    for (size_t i = 0; i < before.pending_count; i++)
        if (before.pending[i].frame > move->frame)
            add_pending(state, before.pending[i]);
}

static void take_opening(play_state *state, recorded_message *message, const wire_ghost_message *ghost)
{
    state->clock = ghost->frame;
    if (ghost->play)
        state->opened_at = unwrap(ghost->timestamp, message->seen);
    if (ghost->play == WIRE_COMMIT)
        add_pending(state, (commitment){ghost->frame, message});
}

static void take_message(play_state *state, recorded_message *message, const wire_ghost_message *ghost)
{
    if (!state->first_opened)
        state->first_opened = ghost->frame + !ghost->play;
    wire_reveal move;
    for (size_t i = 0; move_at(ghost, i, &move); i++)
        take_move(state, &move);
    take_opening(state, message, ghost);
}

/* False if no Ghost message follows the run. */
static bool look_ahead(const play_state *state, const recorded_message *hole, later_plays *ahead)
{
    const recorded_peer *origin = state->origin;
    *ahead = (later_plays){0};
    for (; hole < origin->messages.items + origin->messages.count; hole++) {
        wire_ghost_message next;
        ahead->left += hole->made_up;
        if (hole->made_up || !read_ghost(origin, hole, &next))
            continue;
        ahead->after = hole->number - 1;
        ahead->top = next.frame - is_opening(&next);
        ahead->advanced = next.advanced;
        ahead->has_move = find_move_from(origin, ahead->after, 0, &ahead->move);
        return true;
    }
    return false;
}

static wire_reveal next_move(const play_state *state, const later_plays *ahead, uint32_t frame)
{
    static const uint8_t salt[WIRE_PIPELINED_SALT_SIZE] = "made-up";
    const wire_move *later = &ahead->move.move;
    wire_move move = {.counter = state->last.move.counter + 1, .position = state->last.move.position};
    if (ahead->has_move && !state->last.frame) {
        move.position = later->position;
        if (!state->is_from_start)
            move.counter = (uint32_t)max_of((int64_t)later->counter - (ahead->move.frame - frame), 1);
    } else if (ahead->has_move && later->counter > move.counter) {
        move.position = step_between(move.position, later->position, later->counter - move.counter + 1,
                                     state->game->parameters.radius);
    }
    return (wire_reveal){frame, salt, move};
}

/* The recorded commitment hides a salt that is lost, so it is made again. */
static bool commit_again(const play_state *state, recorded_message *message, const wire_reveal *reveal)
{
    wire_bytes old = message->payload;
    wire_ghost_message commit;
    uint8_t *bytes = arena_copy(&state->game->memory, old.data, old.size);
    if (!bytes)
        return false;
    if (read_ghost(state->origin, message, &commit))
        ghost_wire_pipelined_commitment(state->game->id, state->origin->id, reveal,
                                        bytes + (commit.commitment - old.data));
    message->payload.data = bytes;
    return true;
}

static bool is_played_in_holes(const later_plays *ahead, uint32_t frame)
{
    return ahead->has_move ? frame < ahead->move.frame : frame <= ahead->advanced;
}

static bool add_reveals(play_state *state, const later_plays *ahead, wire_ghost_message *made)
{
    while (state->pending_count && made->reveal_count < MOST_REVEALS &&
           is_played_in_holes(ahead, state->pending[0].frame)) {
        commitment oldest = state->pending[0];
        wire_reveal reveal = next_move(state, ahead, oldest.frame);
        if (!oldest.message && ahead->has_move && reveal.move.counter >= ahead->move.move.counter)
            break;
        if (oldest.message && !commit_again(state, oldest.message, &reveal))
            return false;
        made->reveals[made->reveal_count++] = reveal;
        take_move(state, &reveal);
    }
    return true;
}

/* How many frames the rest of the run opens. The counter of a later move says, since frames can be skipped.
 */
static int64_t count_openings(const play_state *state, const later_plays *ahead)
{
    int64_t most = min_of(ahead->left, (int64_t)ahead->top - state->clock);
    wire_reveal later;
    if ((!state->last.frame && !state->is_from_start) ||
        !find_move_from(state->origin, ahead->after, ahead->top + 1, &later))
        return most;
    int64_t unopened =
        (int64_t)later.move.counter - 1 - state->last.move.counter - (int64_t)state->pending_count;
    const recorded_peer *origin = state->origin;
    for (size_t i = list_rank(&origin->messages, number, ahead->after); i < origin->messages.count; i++) {
        wire_ghost_message ghost;
        if (!read_ghost(origin, &origin->messages.items[i], &ghost))
            continue;
        if (ghost.frame >= later.frame)
            break;
        unopened -= is_opening(&ghost);
    }
    return min_of(most, unopened);
}

static void add_opening(const play_state *state, const later_plays *ahead, wire_ghost_message *made,
                        uint8_t hash[WIRE_PIPELINED_COMMITMENT_SIZE])
{
    int64_t count = count_openings(state, ahead);
    wire_reveal reveal;
    bool is_revealed = find_move_from(state->origin, ahead->after, state->clock + 1, &reveal) &&
                       reveal.frame <= ahead->top - max_of(count - 1, 0);
    if (count <= 0 && !is_revealed)
        return;
    if (!is_revealed)
        reveal = next_move(state, ahead, (uint32_t)(ahead->top - count + 1));
    made->frame = reveal.frame;
    made->play = !state->pending_count && is_played_in_holes(ahead, reveal.frame) ? WIRE_MOVE : WIRE_COMMIT;
    made->move = reveal.move;
    made->commitment = hash;
    if (reveal.salt)
        ghost_wire_pipelined_commitment(state->game->id, state->origin->id, &reveal, hash);
}

/* The subject's opening is taken to have come as soon as it could (PIPELINE-9). */
static void bring_forward(const play_state *state, const recorded_message *hole, wire_ghost_message *made)
{
    const recording *game = state->game;
    ghost_time due = (ghost_time)made->frame * game->parameters.frame_period;
    ghost_time earliest = max_of(max_of(due, game->begin), max_of(hole->absent_until + 1, state->opened_at));
    made->timestamp = (uint32_t)min_of(unwrap(made->timestamp, hole->had_by), earliest);
}

static bool fill(play_state *state, recorded_message *hole, const wire_ghost_message *blank,
                 const later_plays *ahead)
{
    wire_ghost_message filled = *blank;
    wire_ghost_message *made = &filled;
    uint8_t hash[WIRE_PIPELINED_COMMITMENT_SIZE] = {0};
    if (!state->first_opened) {
        state->clock = (uint32_t)max_of(ahead->top - ahead->left, 0);
        state->clock *= !state->is_from_start;
        state->first_opened = state->clock + 1;
    }
    made->frame = state->clock;
    if (!add_reveals(state, ahead, made))
        return false;
    add_opening(state, ahead, made, hash);
    if (made->play && state->origin == state->game->subject)
        bring_forward(state, hole, made);
    if (made->play == WIRE_MOVE)
        take_move(state, &(wire_reveal){made->frame, NULL, made->move});
    take_opening(state, hole, made);
    made->advanced =
        (uint32_t)min_of(ahead->advanced, state->pending_count ? state->pending[0].frame - 1 : made->frame);
    return store_made_up(state->game, hole, made);
}

bool make_up_pipelined_plays(recording *game, recorded_peer *origin)
{
    play_state state = {.game = game, .origin = origin};
    later_plays ahead = {0};
    for (size_t i = 0; i < origin->messages.count; i++) {
        recorded_message *each = &origin->messages.items[i];
        wire_ghost_message ghost;
        if (i && each[-1].number + 1 != each->number)
            state = (play_state){.game = game, .origin = origin};
        state.is_from_start |= each->number == 1;
        if (!read_ghost(origin, each, &ghost))
            continue;
        if (!each->made_up) {
            take_message(&state, each, &ghost);
            ahead.left = 0;
            continue;
        }
        if (!ahead.left && !look_ahead(&state, each, &ahead))
            break;
        if (!fill(&state, each, &ghost, &ahead))
            return false;
        ahead.left--;
    }
    return true;
}
