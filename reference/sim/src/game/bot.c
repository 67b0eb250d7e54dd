/* The player of the Ghost paper: a point that runs straight at a steady speed and bounces off the walls. */
#include "sim/game/game.h"

#include <math.h>

enum {
    PLACES_TRIED = 100,
    DIGEST_FRAMES = 32
};

static int32_t world_side(const sim_plan *plan)
{
    return (int32_t)(plan->world * plan->game.radius);
}

static uint64_t pace_us(const sim_player *player)
{
    const sim_game *game = player->game;
    const sim_action *pace = game->hosts[player->node].pace;
    return pace && sim_game_now(game) < pace->end_us ? pace->pace_us : game->plan->game.frame_period;
}

/* CATCHUP-5. In a pipelined game the library says when, and only a bot that is slowed waits longer. */
static uint64_t pause_after_move_us(const sim_player *player)
{
    const sim_game *game = player->game;
    return game->pipelined && pace_us(player) <= game->plan->game.frame_period ? 0 : pace_us(player);
}

const sim_move *sim_player_move(const sim_player *player, uint32_t frame)
{
    for (size_t i = 0; i < player->flight_count; i++)
        if (player->in_flight[i].frame == frame)
            return &player->in_flight[i];
    return &player->submitted;
}

const sim_move *sim_player_oldest_move(const sim_player *player)
{
    if (player->flight_count)
        return &player->in_flight[0];
    return player->move_pending ? &player->submitted : NULL;
}

static void follow_frames(sim_player *player, const ghost_event *event)
{
    if (event->kind == (player->game->pipelined ? GHOST_EVENT_OPENED : GHOST_EVENT_ADVANCED))
        player->move_pending = false;
    if (event->kind == GHOST_EVENT_OPENED && player->flight_count < GHOST_MAX_DEPTH) {
        player->submitted.frame = event->frame;
        player->in_flight[player->flight_count++] = player->submitted;
    }
    if (event->kind == GHOST_EVENT_ADVANCED && player->flight_count)
        memmove(player->in_flight, player->in_flight + 1, --player->flight_count * sizeof(sim_move));
}

void sim_bot_start(sim_player *player)
{
    const sim_plan *plan = player->game->plan;
    double direction = 2 * M_PI * prng_uniform(&player->motion);
    double step = plan->speed * plan->game.radius;
    player->velocity = (ghost_point){(int32_t)(step * cos(direction)), (int32_t)(step * sin(direction)), 0};
    player->position.x = (int32_t)prng_range(&player->motion, 0, world_side(plan));
    player->position.y = (int32_t)prng_range(&player->motion, 0, world_side(plan));
    player->move_at_us = player->chat_at_us = SIM_NEVER;
}

ghost_point sim_bot_cell(const sim_player *player)
{
    int32_t size = (int32_t)player->game->plan->game.cell_size;
    return (ghost_point){player->position.x / size, player->position.y / size, 0};
}

/* With cells the peer knows only of those around the cell that it joined in, so it stays in that cell. */
static int32_t redraw(sim_player *player, int32_t coordinate)
{
    const sim_plan *plan = player->game->plan;
    int64_t size = plan->game.cell_size;
    int64_t low = size ? coordinate / size * size : 0;
    int64_t high = size && low + size - 1 < world_side(plan) ? low + size - 1 : world_side(plan);
    return (int32_t)prng_range(&player->motion, low, high);
}

/* RESPAWN-5 */
static void find_free_place(sim_player *player)
{
    for (int i = 0; i < PLACES_TRIED && !ghost_place_is_free(player->peer, player->position); i++) {
        player->position.x = redraw(player, player->position.x);
        player->position.y = redraw(player, player->position.y);
    }
    player->placed = true;
}

/* A true reflection. Turning before the wall would round each lap to whole steps, and lock bots in step. */
static void bounce(int32_t *coordinate, int32_t *velocity, int32_t side)
{
    *coordinate += *velocity;
    if (*coordinate < 0 || *coordinate > side) {
        *coordinate = (*coordinate < 0 ? 0 : 2 * side) - *coordinate;
        *velocity = -*velocity;
    }
}

static void step(sim_player *player)
{
    int32_t side = world_side(player->game->plan);
    bounce(&player->position.x, &player->velocity.x, side);
    bounce(&player->position.y, &player->velocity.y, side);
}

/* It tries again at each move for as long as TEAM-4 refuses. */
static void offer_bonds(sim_player *player)
{
    const sim_game *game = player->game;
    const sim_action *team = game->hosts[player->node].team;
    ghost_peer_id ids[GHOST_MAX_MEMBERS];
    size_t count = 0;
    for (unsigned node = 1; team && node <= game->plan->scenario.peers; node++) {
        const sim_player *mate = game->hosts[node].player;
        if (game->hosts[node].team == team && mate && mate != player && mate->running && mate->id)
            ids[count++] = mate->id;
    }
    if (ghost_set_team(player->peer, sim_player_clock(player), ids, count) == GHOST_OK)
        player->roster = game->roster;
}

static void play_move(sim_player *player)
{
    if (player->roster != player->game->roster)
        offer_bonds(player);
    if (player->cheat.kind && !sim_cheat_before_move(player))
        return;
    if (player->placed)
        step(player);
    else
        find_free_place(player);
    uint8_t data[GHOST_MAX_MOVE_DATA] = {0};
    player->submitted = (sim_move){.counter = player->moves + 1,
                                   .before = player->moves ? player->submitted.position : player->position,
                                   .position = player->position,
                                   .submitted_us = sim_game_now(player->game)};
    wire_store_u32(data, ++player->moves);
    player->move_pending = ghost_submit_move(player->peer, sim_player_clock(player), player->position, data,
                                             player->game->plan->move_size) == GHOST_OK;
}

static void chat(sim_player *player)
{
    uint8_t data[GHOST_MAX_PAYLOAD];
    size_t size = player->game->plan->chat.size;
    ghost_time now = sim_player_clock(player);
    memset(data, 'a' + (int)(player->node % 26), size);
    wire_store_u32(data, player->chats + 1);
    ghost_result result = player->peer ? ghost_broadcast(player->peer, now, data, size)
                                       : ghost_i3p_broadcast(player->i3p, now, data, size);
    player->chats += result == GHOST_OK;
}

static bool was_playing(const sim_player *player, uint32_t frame)
{
    return player->first_frame && player->first_frame <= frame &&
           (player->running || frame <= player->last_frame);
}

/* A bot's state is who played the frame together. It has none while some answer is missing. */
static void publish_digest(sim_player *player, uint32_t frame)
{
    const sim_game *game = player->game;
    uint32_t hashes[2] = {frame, 0};
    for (size_t i = 0; i < game->recent.count; i++) {
        const sim_player *a = game->recent.items[i];
        for (size_t j = 0; was_playing(a, frame) && j < i; j++) {
            const sim_player *b = game->recent.items[j];
            ghost_together answer = was_playing(b, frame)
                                        ? ghost_played_together(player->peer, a->id, b->id, frame)
                                        : GHOST_TOGETHER_NO;
            if (answer == GHOST_TOGETHER_PENDING || answer == GHOST_TOGETHER_UNKNOWN)
                return;
            if (answer == GHOST_TOGETHER_YES)
                hashes[1] = hashes[1] * 31 + ((uint32_t)a->id << 16 | b->id);
        }
    }
    uint8_t digest[GHOST_DIGEST_SIZE];
    wire_store_u32(digest, hashes[0]);
    wire_store_u32(digest + 4, hashes[1]);
    ghost_publish_digest(player->peer, sim_player_clock(player), frame, digest);
}

static void note_advance(sim_player *player, uint32_t frame)
{
    if (!player->first_frame)
        player->first_frame = frame;
    player->last_frame = frame;
    if (player->game->pipelined && frame % DIGEST_FRAMES == 0 &&
        frame > player->first_frame + DIGEST_FRAMES && !player->cheat.kind)
        publish_digest(player, frame - DIGEST_FRAMES);
}

void sim_bot_take_event(sim_player *player, const ghost_event *event)
{
    const sim_plan *plan = player->game->plan;
    follow_frames(player, event);
    if (event->kind == GHOST_EVENT_ADVANCED)
        note_advance(player, event->frame);
    if (event->kind == GHOST_EVENT_JOINED && plan->chat.size)
        player->chat_at_us = sim_game_now(player->game) + prng_below(&player->motion, plan->chat.every_us);
    /* Each bot has a beat of its own, as separate machines would. */
    if (event->kind == GHOST_EVENT_READY ||
        (event->kind == GHOST_EVENT_JOINED && player->i3p && plan->game.cell_size))
        player->move_at_us = sim_game_now(player->game) + prng_below(&player->motion, pace_us(player));
}

static uint64_t next_move_us(const sim_player *player)
{
    uint64_t resume_us = player->game->hosts[player->node].paused_until_us;
    if (player->move_pending || player->leaving)
        return SIM_NEVER;
    if (player->game->pipelined && player->peer) { /* PIPELINE-9 */
        ghost_time due = ghost_move_due(player->peer);
        if (due == GHOST_NEVER)
            return SIM_NEVER;
        if (due - player->clock_origin > (ghost_time)resume_us)
            resume_us = (uint64_t)(due - player->clock_origin);
    }
    return player->move_at_us > resume_us ? player->move_at_us : resume_us;
}

uint64_t sim_bot_deadline(const sim_player *player)
{
    uint64_t move_us = next_move_us(player);
    return player->leaving || move_us < player->chat_at_us ? move_us : player->chat_at_us;
}

bool sim_bot_act(sim_player *player)
{
    uint64_t now_us = sim_game_now(player->game);
    if (now_us < sim_bot_deadline(player))
        return false;
    if (now_us >= player->chat_at_us) {
        player->chat_at_us += player->game->plan->chat.every_us;
        chat(player);
    }
    if (now_us < next_move_us(player))
        return true;
    player->move_at_us = now_us + pause_after_move_us(player);
    if (player->peer) {
        play_move(player);
    } else {
        step(player);
        ghost_i3p_set_cell(player->i3p, sim_player_clock(player), sim_bot_cell(player));
    }
    return true;
}
