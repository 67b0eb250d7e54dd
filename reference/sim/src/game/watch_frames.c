/* The promises about one frame: who may reveal, who sees which moves, and how long it may take. */
#include "watch.h"

#include <inttypes.h>

enum {
    REVEAL_DELAY_US = 20000 /* PIPELINE-7 */
};

static watched_frame *find_frame(const sim_watch *watch, const sim_player *player, uint32_t frame)
{
    watched_frame *record = &watch->players[player->index].frames[frame % WATCHED_FRAMES];
    return record->frame == frame ? record : NULL;
}

const watched_frame *sim_watch_frame(const sim_watch *watch, const sim_player *player, uint32_t frame)
{
    return find_frame(watch, player, frame);
}

static watched_frame *open_frame(sim_watch *watch, const sim_player *player, uint32_t frame)
{
    watched_player *own = &watch->players[player->index];
    watched_frame *record = &own->frames[frame % WATCHED_FRAMES];
    if (record->frame != frame)
        *record = (watched_frame){.frame = frame, .before = sim_player_move(player, frame)->before};
    return record;
}

static bool could_touch(const sim_watch *watch, const watched_frame *a, const watched_frame *b)
{
    return sim_are_close(watch->game->plan, a->before, b->before);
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

uint32_t sim_watch_move_frame(const watched_pair *seen, const wire_ghost_message *message)
{
    if (message->play == WIRE_MOVE || message->play == WIRE_REVEAL)
        return message->frame;
    uint32_t frame = message->reveal_count ? message->reveals[message->reveal_count - 1].frame : 0;
    return seen->first_play && frame >= seen->first_play ? frame : 0;
}

static void note_shown(const sim_player *player, watched_frame *record, const wire_set *active)
{
    if (!record || record->issued)
        return;
    record->issued = true;
    record->issued_with = *active;
    record->position = sim_player_move(player, record->frame)->position;
    record->data = sim_player_move(player, record->frame)->counter;
}

/* A drop holds for every frame in flight, and a respawn for none of them. */
static void note_reveals(sim_watch *watch, const sim_player *player, const wire_ghost_message *message)
{
    for (size_t i = 0; message->pipelined && i <= player->flight_count; i++) {
        /* The bot has yet to be told of a frame that opened at this very moment. */
        uint32_t frame =
            i < player->flight_count ? player->in_flight[i].frame : watch->players[player->index].wire_clock;
        watched_frame *record = find_frame(watch, player, frame);
        for (size_t j = record ? record->kept.count : 0; j--;)
            if (!ghost_wire_set_has(&message->active, record->kept.ids[j]))
                ghost_wire_set_remove(&record->kept, record->kept.ids[j]);
    }
    for (size_t i = 0; i < message->reveal_count; i++) {
        watched_frame *record = find_frame(watch, player, message->reveals[i].frame);
        if (record && !record->advanced)
            note_shown(player, record, &record->kept);
    }
}

void sim_watch_issue(sim_watch *watch, const sim_player *player, uint32_t number,
                     const wire_ghost_message *message)
{
    watched_player *own = &watch->players[player->index];
    if (sim_watch_is_forger(player) || (message->pipelined && number <= own->wire_number))
        return;
    own->wire_number = number;
    note_reveals(watch, player, message);
    if (!message->play || message->frame <= own->advanced_frame)
        return;
    watched_frame *record = open_frame(watch, player, message->frame);
    if (message->frame > own->wire_clock) {
        own->wire_clock = message->frame;
        record->kept = message->active;
        check_opening(watch, player, record);
    }
    if (message->play != WIRE_COMMIT)
        note_shown(player, record, &message->active);
}

static void check_move(sim_watch *watch, const sim_player *player, uint32_t frame, const ghost_move *move)
{
    const sim_player *other = sim_game_player(watch->game, move->peer);
    const watched_frame *theirs = other ? find_frame(watch, other, frame) : NULL;
    bool is_true = other && ghost_wire_set_has(&find_frame(watch, player, frame)->advanced_with, move->peer);
    if (is_true && theirs && theirs->issued && !sim_watch_is_forger(other))
        is_true = move->position.x == theirs->position.x && move->position.y == theirs->position.y &&
                  move->data_size == watch->game->plan->move_size &&
                  wire_load_u32(move->data) == theirs->data;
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
    uint64_t threshold_us = settings->keep_threshold ? settings->threshold : plan->game.default_threshold;
    uint64_t limit_us = settings->max_wait ? settings->max_wait : threshold_us;
    uint64_t reveal_us = settings->reveal_wait ? settings->reveal_wait : 2 * limit_us;
    uint64_t grace_us =
        watch->game->pipelined ? (reveal_us > limit_us ? reveal_us - limit_us : 0) + REVEAL_DELAY_US : 0;
    bool bound = plan->game.mode != GHOST_MODE_GHOST || watch->players[player->index].was_bound;
    if (plan->game.mode == GHOST_MODE_PLAIN_AS || player->cheat.frame)
        return SIM_NEVER;
    return (bound && plan->game.stall_limit > limit_us ? plan->game.stall_limit : limit_us) + grace_us;
}

uint64_t sim_watch_wait(const sim_player *player, const sim_move *move)
{
    uint64_t now_us = sim_game_now(player->game);
    uint64_t since_us =
        move->submitted_us > player->frozen_until_us ? move->submitted_us : player->frozen_until_us;
    return now_us > since_us ? now_us - since_us : 0;
}

/* A bot that is faster than the game is held back by the frame limit, before its wait starts. So is the first
 * move of a game whose frames are longer than clock_lead. */
static bool hurries(const sim_player *player)
{
    const ghost_game *game = &player->game->plan->game;
    const sim_action *pace = player->game->hosts[player->node].pace;
    return (pace && pace->pace_us < game->frame_period) || game->frame_period > game->clock_lead;
}

static void check_wait(sim_watch *watch, const sim_player *player, const ghost_event *event)
{
    uint64_t limit_us = sim_watch_wait_limit(watch, player);
    uint64_t wait_us = sim_watch_wait(player, sim_player_move(player, event->frame));
    if (hurries(player) && (uint64_t)event->wait < wait_us)
        wait_us = (uint64_t)event->wait;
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
    for (size_t i = 0; watch->game->pipelined && i < own->active.count; i++) {
        const sim_player *other = sim_game_player(watch->game, own->active.ids[i]);
        if (watch_pair(watch, player, other)->respawned_at > event->frame)
            ghost_wire_set_remove(&record->advanced_with, other->id);
    }
    for (size_t i = 0; i < event->move_count; i++) {
        ghost_wire_set_add(&record->played, event->moves[i].peer);
        check_move(watch, player, event->frame, &event->moves[i]);
    }
    for (size_t i = 0; i < watch->game->player_count && !sim_watch_is_forger(player); i++) {
        const sim_player *other = &watch->game->players[i];
        if (other != player && ghost_wire_set_has(&record->advanced_with, other->id))
            check_shared(watch, player, other, record);
        check_refusals(watch, player, other, event->frame);
        if (other != player && other->cheat.frame)
            sim_watch_cheat_advance(watch, player, other, record);
    }
    check_wait(watch, player, event);
    own->advanced_frame = event->frame;
    own->was_bound = own->teammates || (player->flight_count > 1 && event->frame < own->bound_until);
    own->must_advance = false;
}
