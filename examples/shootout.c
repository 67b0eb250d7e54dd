#include "shootout.h"

#include <stdlib.h>

enum {
    SIDE = 100, /* of the arena, in steps of half the radius */
    REACH = 60, /* of a shot, likewise */
    RELOAD_FRAMES = 8,
    TRUCE_FRAMES = 30,
    WOUNDS_TO_KILL = 3,
    DIGEST_FRAMES = 16,
    ASK_EVERY = 2000000,

    /* A broadcast is one of these bytes and a frame. A board's rows follow. */
    WANT_BOARD = 1,
    BOARD = 2,
    HEADING_SIZE = 5,
    BOARD_SIZE = HEADING_SIZE + 8 * MAX_PLAYERS
};

static uint8_t *put(uint8_t *bytes, uint32_t value, int size)
{
    while (size--)
        *bytes++ = (uint8_t)(value >> 8 * size);
    return bytes;
}

static uint32_t take(const uint8_t **bytes, int size)
{
    uint32_t value = 0;
    while (size--)
        value = value << 8 | *(*bytes)++;
    return value;
}

static ghost_peer_id own_id(const shootout *game)
{
    return ghost_i3p_id(ghost_network(game->peer));
}

static int32_t step_length(const shootout *game)
{
    return (int32_t)ghost_i3p_game(ghost_network(game->peer))->radius / 2;
}

/* 1. Move when the library says, without waiting for the frames in flight. */

static ghost_result move(shootout *game, ghost_time now)
{
    ghost_peer_id members[GHOST_MAX_MEMBERS];
    size_t count = ghost_i3p_members(ghost_network(game->peer), members);
    ghost_peer_id id = own_id(game);
    uint32_t turn = game->moves++ + id * 37U;
    game->own.player = id;
    game->own.position.x = abs((int)(turn % (2 * SIDE)) - SIDE) * step_length(game); /* to and fro */
    game->own.position.y = id * 7 % REACH * step_length(game);
    game->own.target = count && turn % RELOAD_FRAMES == 0 ? members[turn / RELOAD_FRAMES % count] : 0;

    uint8_t data[2];
    put(data, game->own.target, sizeof data);
    return ghost_submit_move(game->peer, now, game->own.position, data, sizeof data);
}

/* 2. Keep everyone's moves, whether or not this peer plays with them. Two others may be playing together. */

static void remember(shootout *game, uint32_t frame, action added)
{
    frame_actions *slot = &game->history[frame % HISTORY];
    if (frame > slot->frame && (!game->advanced || frame < game->advanced + HISTORY / 2))
        *slot = (frame_actions){.frame = frame};
    if (frame != slot->frame || slot->count == MAX_PLAYERS)
        return;
    size_t place = slot->count++;
    for (; place && slot->actions[place - 1].player > added.player; place--)
        slot->actions[place] = slot->actions[place - 1];
    slot->actions[place] = added;
}

static void remember_moves(shootout *game)
{
    ghost_player_move move;
    for (size_t i = 0; ghost_get_move(game->peer, i, &move); i++) {
        const uint8_t *data = move.data;
        ghost_peer_id target = move.data_size == 2 ? (ghost_peer_id)take(&data, 2) : 0;
        remember(game, move.frame, (action){move.peer, target, move.position});
    }
}

/* 3. Settle the frames in order, and count a shot only if the two played its frame together. */

static bool is_decided(const shootout *game, uint32_t frame)
{
    ghost_peer_id ids[MAX_PLAYERS] = {own_id(game)};
    size_t count = 1 + ghost_i3p_members(ghost_network(game->peer), ids + 1);
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < a; b++)
            if (ghost_played_together(game->peer, ids[a], ids[b], frame) == GHOST_TOGETHER_PENDING)
                return false;
    return frame <= game->advanced;
}

/* The truce keeps a ghost that comes back close by from an ambush. GHOST_EVENT_RESPAWN would not do for
 * that, since only one peer gets it. */
static bool hits(const shootout *game, uint32_t frame, const action *shot, const action *victim)
{
    int64_t x = (int64_t)shot->position.x - victim->position.x;
    int64_t y = (int64_t)shot->position.y - victim->position.y;
    int64_t reach = (int64_t)REACH * step_length(game);
    return shot->target == victim->player && llabs(x) + llabs(y) <= reach && frame > TRUCE_FRAMES &&
           ghost_played_together(game->peer, shot->player, shot->target, frame) == GHOST_TOGETHER_YES &&
           ghost_played_together(game->peer, shot->player, shot->target, frame - TRUCE_FRAMES) ==
               GHOST_TOGETHER_YES;
}

static struct score *score_of(scoreboard *board, ghost_peer_id id)
{
    struct score *row = &board->rows[id % MAX_PLAYERS];
    if (row->id != id)
        *row = (struct score){.id = id};
    return row;
}

static void wound(scoreboard *board, const action *shot)
{
    struct score *victim = score_of(board, shot->target);
    if (++victim->wounds < WOUNDS_TO_KILL)
        return;
    victim->wounds = 0;
    victim->deaths++;
    score_of(board, shot->player)->kills++;
}

static void settle(shootout *game, uint32_t frame)
{
    const frame_actions *slot = &game->history[frame % HISTORY];
    for (size_t a = 0; slot->frame == frame && a < slot->count; a++)
        for (size_t b = 0; b < slot->count; b++)
            if (hits(game, frame, &slot->actions[a], &slot->actions[b]))
                wound(&game->board, &slot->actions[a]);
    game->board.frame = frame;
}

/* 4. Publish digests of the board, so that a peer whose board is wrong finds out. */

static void write_board(const scoreboard *board, uint8_t bytes[BOARD_SIZE])
{
    bytes = put(put(bytes, BOARD, 1), board->frame, 4);
    for (const struct score *row = board->rows; row < board->rows + MAX_PLAYERS; row++)
        bytes = put(put(put(put(bytes, row->id, 2), row->wounds, 2), row->kills, 2), row->deaths, 2);
}

static void publish_digest(shootout *game, ghost_time now)
{
    uint8_t bytes[BOARD_SIZE];
    write_board(&game->board, bytes);
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
    for (size_t i = 0; i < sizeof bytes; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3;
    put(put(bytes, (uint32_t)(hash >> 32), 4), (uint32_t)hash, 4);
    /* It is refused for a frame that is being settled a second time, which does no harm. */
    ghost_publish_digest(game->peer, now, game->board.frame, bytes);
}

/* 5. A peer with no board, or a wrong one, takes that of the keeper: the one with the lowest id. */

static ghost_peer_id keeper(const shootout *game)
{
    ghost_peer_id members[GHOST_MAX_MEMBERS];
    size_t count = ghost_i3p_members(ghost_network(game->peer), members);
    return count && members[0] < own_id(game) ? members[0] : own_id(game);
}

static void ask_if_needed(shootout *game, ghost_time now)
{
    ghost_player other;
    if (ghost_get_player(game->peer, now, keeper(game), &other) != GHOST_OK) { /* it is this peer */
        if (!game->has_board)
            game->board.frame = game->advanced - 1;
        game->has_board = true;
    } else if ((!game->has_board || other.diverged) && now >= game->may_ask_at) {
        /* This peer may not know the answers for earlier frames, and the truce looks back. */
        if (!game->asked_for)
            game->asked_for = ghost_frame(game->peer) + TRUCE_FRAMES;
        game->may_ask_at = now + ASK_EVERY;
        uint8_t bytes[HEADING_SIZE];
        put(put(bytes, WANT_BOARD, 1), game->asked_for, 4);
        ghost_broadcast(game->peer, now, bytes, sizeof bytes);
    }
}

static void answer_if_asked(shootout *game, ghost_time now)
{
    if (!game->wanted || game->board.frame < game->wanted || ghost_broadcasts_held(game->peer))
        return;
    uint8_t bytes[BOARD_SIZE];
    write_board(&game->board, bytes);
    if (ghost_broadcast(game->peer, now, bytes, sizeof bytes) == GHOST_OK)
        game->wanted = 0;
}

static void take_message(shootout *game, const ghost_event *event)
{
    const uint8_t *bytes = event->data;
    if (event->data_size < HEADING_SIZE)
        return;
    uint32_t kind = take(&bytes, 1);
    uint32_t frame = take(&bytes, 4);
    if (kind == WANT_BOARD && keeper(game) == own_id(game) && (!game->wanted || frame < game->wanted))
        game->wanted = frame;
    if (kind != BOARD || event->data_size != BOARD_SIZE || event->peer != keeper(game) || !game->asked_for ||
        frame < game->asked_for)
        return;
    game->board.frame = frame; /* any later frames are settled again */
    for (struct score *row = game->board.rows; row < game->board.rows + MAX_PLAYERS; row++) {
        row->id = (ghost_peer_id)take(&bytes, 2);
        row->wounds = (uint16_t)take(&bytes, 2);
        row->kills = (uint16_t)take(&bytes, 2);
        row->deaths = (uint16_t)take(&bytes, 2);
    }
    game->has_board = true;
    game->asked_for = 0;
}

void shootout_take_event(shootout *game, const ghost_event *event)
{
    if (event->kind == GHOST_EVENT_OPENED)
        remember(game, event->frame, game->own);
    else if (event->kind == GHOST_EVENT_ADVANCED || event->kind == GHOST_EVENT_GHOST_MOVE)
        remember_moves(game);
    else if (event->kind == GHOST_EVENT_MESSAGE)
        take_message(game, event);
    if (event->kind == GHOST_EVENT_ADVANCED)
        game->advanced = event->frame;
}

ghost_result shootout_act(shootout *game, ghost_time now)
{
    if (game->advanced)
        ask_if_needed(game, now);
    while (game->has_board && is_decided(game, game->board.frame + 1)) {
        settle(game, game->board.frame + 1);
        game->on_settled(&game->board);
        if (game->board.frame % DIGEST_FRAMES == 0)
            publish_digest(game, now);
    }
    answer_if_asked(game, now);
    return now >= ghost_move_due(game->peer) ? move(game, now) : GHOST_OK;
}
