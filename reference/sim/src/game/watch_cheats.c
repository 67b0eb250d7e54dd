/* The promises about cheats. Looking ahead and withholding break no rule that can be proved: the promises
 * about reveals and waits show that they gain nothing. */
#include "watch.h"

#include <inttypes.h>

static ghost_ban_cause cause_for(sim_cheat kind)
{
    if (kind == SIM_CHANGE_REVEAL || kind == SIM_COPY)
        return GHOST_BAN_MISMATCH;
    if (kind == SIM_ABANDON)
        return GHOST_BAN_ABANDONED;
    return kind == SIM_TELEPORT ? GHOST_BAN_SPEED : GHOST_BAN_NONE;
}

bool sim_watch_is_forger(const sim_player *player)
{
    return player->cheat.frame && cause_for(player->cheat.kind) != GHOST_BAN_NONE;
}

/* Whether this message completes the proof, with what the witness has had since its last start or gap. */
static bool proves(const watched_pair *seen, const sim_cheating *cheat, const wire_ghost_message *message)
{
    uint32_t move_frame = sim_watch_move_frame(seen, message);
    if (cheat->kind == SIM_TELEPORT)
        return seen->move_frame && seen->move_frame < cheat->frame && move_frame >= cheat->frame;
    if (message->pipelined)
        return seen->first_play && seen->first_play <= cheat->frame && seen->clock >= cheat->frame &&
               (move_frame >= cheat->frame || message->advanced >= cheat->frame);
    return seen->commitment_frame == cheat->frame && message->play;
}

/* Whether the copied REVEAL comes when the copied commitment is the oldest that is pending. */
static bool copies_in_turn(const watched_pair *seen, const sim_cheating *cheat,
                           const wire_ghost_message *message)
{
    return message->reveal_count && message->reveals[message->reveal_count - 1].frame == cheat->frame &&
           seen->pending == 1;
}

void sim_watch_cheat_message(sim_watch *watch, const sim_player *player, const sim_player *cheat,
                             const wire_ghost_message *message)
{
    watched_pair *seen = watch_pair(watch, player, cheat);
    if (!sim_watch_is_forger(cheat) || seen->ban_due || !proves(seen, &cheat->cheat, message))
        return;
    /* A copier whose victim never reveals has nothing to show, and walks away. */
    bool walks_away = cheat->cheat.kind != SIM_TELEPORT && message->frame != cheat->cheat.frame;
    if (message->pipelined)
        walks_away = cheat->cheat.kind == SIM_COPY && !copies_in_turn(seen, &cheat->cheat, message);
    seen->ban_due = walks_away ? GHOST_BAN_ABANDONED : cause_for(cheat->cheat.kind);
}

static bool is_beyond(const sim_watch *watch, uint32_t frame, uint64_t leads)
{
    const ghost_game *game = &watch->game->plan->game;
    uint64_t now_us = sim_game_now(watch->game); /* no peer's game time is ahead of it */
    return (uint64_t)frame * game->frame_period > now_us + leads * (game->clock_lead + now_us / 5000);
}

void sim_watch_cheat_advance(sim_watch *watch, const sim_player *player, const sim_player *cheat,
                             const watched_frame *frame)
{
    const watched_pair *seen = watch_pair(watch, player, cheat);
    bool plays = ghost_wire_set_has(&frame->advanced_with, cheat->id);
    if (seen->ban_due)
        sim_watch_expect(watch, SIM_CHEATS_FAIL, seen->banned && !plays,
                         "peer %u has proof that peer %u cheated (%s), and plays on", player->id, cheat->id,
                         sim_cheat_names[cheat->cheat.kind]);
    if (is_beyond(watch, seen->clock, 2) && !player->cheat.frame)
        sim_watch_expect(watch, SIM_CHEATS_FAIL, !plays && !is_beyond(watch, frame->frame, 1),
                         "in frame %" PRIu32 " peer %u plays with the racing peer %u, or was drawn after it",
                         frame->frame, player->id, cheat->id);
}

void sim_watch_ban(sim_watch *watch, const sim_player *player, const sim_player *other, uint32_t cause)
{
    watched_pair *seen = watch_pair(watch, player, other);
    seen->banned = true;
    sim_watch_expect(watch, SIM_NO_FALSE_BAN, sim_watch_is_forger(other),
                     "peer %u banned the honest peer %u: %s", player->id, other->id,
                     ghost_ban_cause_name(cause));
    if (seen->ban_due)
        sim_watch_expect(watch, SIM_CHEATS_FAIL, cause == seen->ban_due,
                         "peer %u banned peer %u for %s, not %s", player->id, other->id,
                         ghost_ban_cause_name(cause), ghost_ban_cause_name(seen->ban_due));
}
