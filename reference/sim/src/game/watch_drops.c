/* The promises about whom a peer drops. The rules of a plain game can demand their breach, and so can too
 * small a depth. A user's scenario is told of that; a drawn one, which looks for faults of the library, is
 * not. */
#include "watch.h"

#include <inttypes.h>

enum {
    FLAP_FRAMES = 4, /* from a respawn to the next drop */
    MOST_FLAPS = 2
};

static bool takes_down(const sim_rule *rule, unsigned from, unsigned to)
{
    return (rule->aspects & SIM_SETS(SIM_DOWN)) && rule->conditions.down && sim_set_has(&rule->from, from) &&
           sim_set_has(&rule->to, to);
}

/* Whether the scenario itself has hindered this player since then. */
static bool was_disturbed(const sim_game *game, const sim_player *player, const sim_player *other,
                          uint64_t since_us)
{
    const sim_plan *plan = game->plan;
    for (const sim_action *action = plan->actions; action < plan->actions + game->next_action; action++) {
        bool hinders = action->kind == SIM_PAUSE || action->kind == SIM_PACE || action->kind == SIM_CHEAT ||
                       action->kind == SIM_FREEZE || action->kind == SIM_HOARD;
        if (hinders && action->end_us > since_us && sim_set_has(&action->nodes, player->node))
            return true;
    }
    for (size_t i = 0; i < plan->scenario.rule_count; i++) {
        const sim_rule *rule = &plan->scenario.rules[i];
        if (rule->start_us <= sim_game_now(game) && rule->end_us > since_us &&
            takes_down(rule, player->node, other->node))
            return true;
    }
    return !player->running || player->leaving;
}

/* A crashed peer that the player has been waiting for since then, or NULL. */
static const sim_player *find_hindrance(const sim_watch *watch, const sim_player *player, uint64_t since_us)
{
    const sim_move *oldest = sim_player_oldest_move(player);
    bool waits = oldest && oldest->submitted_us < (since_us + sim_game_now(watch->game)) / 2;
    for (size_t i = 0; i < watch->game->player_count; i++) {
        const sim_player *other = &watch->game->players[i];
        if (other->running || other->leaving)
            continue;
        if (watch_pair(watch, player, other)->booted_us > since_us ||
            (waits && ghost_wire_set_has(&watch->players[player->index].active, other->id)))
            return other;
    }
    return NULL;
}

static const char plain_remedy[] = "; with no preset the rules demand it, so use one";

static const char *cascade_remedy(const sim_watch *watch, const sim_player *waiter)
{
    if (!watch->game->pipelined)
        return plain_remedy;
    return watch->game->plan->game.mode == GHOST_MODE_GHOST && watch->players[waiter->index].was_bound
               ? "; with teams, lower stall_limit to max_wait"
               : "";
}

static void check_cascade(sim_watch *watch, const sim_player *player, const sim_player *other,
                          const ghost_event *drop)
{
    const sim_game *game = watch->game;
    uint64_t since_us = sim_player_move(player, drop->frame)->submitted_us;
    if (!other->running && !other->leaving) {
        watch->verdict->tested[SIM_NO_CASCADE]++;
        return;
    }
    if (was_disturbed(game, player, other, since_us) || was_disturbed(game, other, player, since_us))
        return;
    const sim_player *crashed = find_hindrance(watch, other, since_us);
    if (crashed)
        sim_watch_expect(watch, SIM_NO_CASCADE, false,
                         "in frame %" PRIu32
                         " peer %u boots the healthy peer %u, which was waiting for the crashed "
                         "peer %u%s",
                         drop->frame, player->id, other->id, crashed->id, cascade_remedy(watch, other));
}

static void check_flapping(sim_watch *watch, const sim_player *player, const sim_player *other)
{
    watched_pair *pair = watch_pair(watch, player, other);
    pair->flaps = ghost_frame(player->peer) - pair->respawned_at <= FLAP_FRAMES ? pair->flaps + 1 : 0;
    sim_watch_expect(watch, SIM_NO_FLAPPING, pair->flaps <= MOST_FLAPS,
                     "peer %u respawns peer %u and drops it for its clock, again and again%s", player->id,
                     other->id, watch->game->pipelined ? "" : plain_remedy);
}

void sim_watch_drop(sim_watch *watch, const sim_player *player, const sim_player *other,
                    const ghost_event *drop)
{
    const sim_game *game = watch->game;
    if (drop->reason == GHOST_REASON_WAIT || drop->reason == GHOST_REASON_STALL) {
        watch_pair(watch, player, other)->booted_us = sim_game_now(game);
        if (!game->plan->is_drawn)
            check_cascade(watch, player, other, drop);
    }
    if (drop->reason == GHOST_REASON_CLOCK && !other->cheat.frame &&
        (game->pipelined || !game->plan->is_drawn))
        check_flapping(watch, player, other);
}
