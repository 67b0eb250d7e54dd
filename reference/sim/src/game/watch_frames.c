/* The promises about one frame: who may reveal, who sees which moves, and how long it may take. */
#include "watch.h"

#include <inttypes.h>

static watched_frame *find_frame(const sim_watch *watch, const sim_player *player, uint32_t frame)
{
    watched_frame *record = &watch->players[player->index].frames[frame % WATCHED_FRAMES];
    return record->frame == frame ? record : NULL;
}

static watched_frame *open_frame(sim_watch *watch, const sim_player *player, uint32_t frame)
{
    watched_player *own = &watch->players[player->index];
    watched_frame *record = &own->frames[frame % WATCHED_FRAMES];
    if (record->frame != frame)
        *record =
            (watched_frame){.frame = frame, .before = own->advanced_frame ? own->position : player->position};
    return record;
}

static bool could_touch(const sim_watch *watch, const watched_frame *a, const watched_frame *b)
{
    int64_t reach = 2 * (int64_t)watch->game->plan->game.radius;
    int64_t x = (int64_t)a->before.x - b->before.x;
    int64_t y = (int64_t)a->before.y - b->before.y;
    return x * x + y * y <= reach * reach;
}

/* Nobody who plays with this player, and can touch it, may have shown a move before it was bound to its own.
 */
static void check_opening(sim_watch *watch, const sim_player *player, const watched_frame *own)
{
    for (size_t i = 0; i < watch->game->player_count; i++) {
        const sim_player *other = &watch->game->players[i];
        const watched_frame *theirs = other == player ? NULL : find_frame(watch, other, own->frame);
        if (!theirs || !could_touch(watch, own, theirs) || sim_watch_is_forger(other))
            continue;
        sim_watch_expect(watch, SIM_NO_EARLY_REVEAL,
                         !theirs->issued || !ghost_wire_set_has(&theirs->issued_with, player->id),
                         "peer %u showed its move for frame %" PRIu32 " before peer %u had committed",
                         other->id, own->frame, player->id);
    }
}

void sim_watch_issue(sim_watch *watch, const sim_player *player, const wire_ghost_message *message)
{
    watched_player *own = &watch->players[player->index];
    if (!message->play || message->frame <= own->advanced_frame || sim_watch_is_forger(player))
        return;
    watched_frame *record = open_frame(watch, player, message->frame);
    if (message->frame > own->wire_clock) {
        own->wire_clock = message->frame;
        check_opening(watch, player, record);
    }
    if (message->play != WIRE_COMMIT && !record->issued) {
        record->issued = true;
        record->issued_with = message->active;
        record->position = player->position;
        record->data = player->moves;
    }
}

static void check_move(sim_watch *watch, const sim_player *player, uint32_t frame, const ghost_move *move)
{
    const sim_player *other = sim_game_player(watch->game, move->peer);
    const watched_frame *theirs = other ? find_frame(watch, other, frame) : NULL;
    bool is_true = other && ghost_wire_set_has(&watch->players[player->index].active, move->peer);
    if (is_true && theirs && theirs->issued && !sim_watch_is_forger(other))
        is_true = move->position.x == theirs->position.x && move->position.y == theirs->position.y &&
                  move->data_size == sizeof theirs->data && wire_load_u32(move->data) == theirs->data;
    sim_watch_expect(watch, SIM_SAME_MOVES, is_true,
                     "in frame %" PRIu32 " peer %u played a move that is not that of an active peer %u",
                     frame, player->id, move->peer);
    if (other)
        watch_pair(watch, player, other)->last_shared = frame;
}

static void check_shared(sim_watch *watch, const sim_player *player, const sim_player *other,
                         const watched_frame *own)
{
    const watched_frame *theirs = find_frame(watch, other, own->frame);
    if (!theirs || !theirs->advanced || !ghost_wire_set_has(&theirs->advanced_with, player->id) ||
        !could_touch(watch, own, theirs) || sim_watch_is_forger(other))
        return;
    sim_watch_expect(
        watch, SIM_SAME_MOVES,
        ghost_wire_set_has(&own->played, other->id) && ghost_wire_set_has(&theirs->played, player->id),
        "peers %u and %u were close and active in frame %" PRIu32 ", and one lacked the other's move",
        player->id, other->id, own->frame);
}

static void check_refusals(sim_watch *watch, const sim_player *player, const sim_player *mate, uint32_t frame)
{
    const watched_pair *pair = watch_pair(watch, player, mate);
    const wire_set *sets[] = {&pair->booted, &pair->aggrieved_by};
    for (size_t set = 0; pair->teammate && set < 2; set++) {
        for (size_t i = 0; i < sets[set]->count; i++) {
            const sim_player *refused = sim_game_player(watch->game, sets[set]->ids[i]);
            if (!refused || refused == player || watch_pair(watch, player, refused)->teammate)
                continue;
            sim_watch_expect(watch, SIM_REFUSALS_HONOURED,
                             !ghost_wire_set_has(&watch->players[player->index].active, refused->id),
                             "peer %u played frame %" PRIu32 " with peer %u, whom its teammate %u refuses",
                             player->id, frame, refused->id, mate->id);
        }
    }
}

uint64_t sim_watch_wait_limit(const sim_watch *watch, const sim_player *player)
{
    const sim_plan *plan = watch->game->plan;
    const ghost_settings *settings = &plan->hosts[player->node].ghost;
    uint64_t limit_us = settings->max_wait ? settings->max_wait : settings->threshold;
    bool bound = plan->game.mode != GHOST_MODE_GHOST || watch->players[player->index].was_bound;
    if (plan->game.mode == GHOST_MODE_PLAIN_AS || player->cheat.frame)
        return SIM_NEVER;
    return bound && plan->game.stall_limit > limit_us ? plan->game.stall_limit : limit_us;
}

/* A bot that is faster than the game is held back by the frame limit, before its wait starts. */
static bool hurries(const sim_player *player)
{
    const sim_action *pace = player->game->hosts[player->node].pace;
    return pace && pace->pace_us < player->game->plan->game.frame_period;
}

static void check_wait(sim_watch *watch, const sim_player *player, const ghost_event *event)
{
    uint64_t limit_us = sim_watch_wait_limit(watch, player);
    uint64_t wait_us =
        hurries(player) ? (uint64_t)event->wait : sim_game_now(watch->game) - player->submitted_us;
    if (wait_us && limit_us != SIM_NEVER)
        sim_watch_expect(watch, SIM_BOUNDED_WAIT, wait_us <= limit_us,
                         "peer %u waited %" PRIu64 " us in frame %" PRIu32 ", and its limit is %" PRIu64,
                         player->id, wait_us, event->frame, limit_us);
}

void sim_watch_advance(sim_watch *watch, const sim_player *player, const ghost_event *event)
{
    watched_player *own = &watch->players[player->index];
    watched_frame *record = open_frame(watch, player, event->frame);
    record->advanced = true;
    record->advanced_with = own->active;
    for (size_t i = 0; i < event->move_count; i++) {
        ghost_wire_set_add(&record->played, event->moves[i].peer);
        check_move(watch, player, event->frame, &event->moves[i]);
    }
    for (size_t i = 0; i < watch->game->player_count && !sim_watch_is_forger(player); i++) {
        const sim_player *other = &watch->game->players[i];
        if (other != player && ghost_wire_set_has(&own->active, other->id))
            check_shared(watch, player, other, record);
        check_refusals(watch, player, other, event->frame);
        if (other != player && other->cheat.frame)
            sim_watch_cheat_advance(watch, player, other, record);
    }
    check_wait(watch, player, event);
    own->advanced_frame = event->frame;
    own->position = player->position;
    own->was_bound = own->teammates;
    own->must_advance = false;
}
