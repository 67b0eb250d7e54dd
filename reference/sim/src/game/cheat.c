/* Cheats: a real peer whose state is meddled with, as a player who has the source could do. Each acts once,
 * at its first chance, and then plays on as if nothing had happened. */
#include "sim/game/game.h"

#include "hooks/cheats.h"

enum {
    HOLD_US = 300000, /* how long a cheat sits still for the others' moves */
    POLL_US = 1000,
    TELEPORT_RADII = 3,
    RACE_FRAMES = 1000
};

static void teleport(sim_player *player)
{
    const sim_plan *plan = player->game->plan;
    int32_t jump = TELEPORT_RADII * (int32_t)plan->game.radius;
    bool in_upper_half = (uint64_t)player->position.x > plan->world * plan->game.radius / 2;
    player->position.x += in_upper_half ? -jump : jump;
    ghost_hook_set_position(player->peer, player->position);
}

static void race(ghost_peer *peer)
{
    ghost_hook_raise_frame_limit(peer, 2 * RACE_FRAMES);
    ghost_hook_skip_frames(peer, RACE_FRAMES);
}

static void hold(sim_player *player, uint32_t frame)
{
    player->cheat.frame = frame;
    player->cheat.until_us = sim_game_now(player->game) + HOLD_US;
}

/* Looking ahead and copying both start by letting a neighbour go first. */
static void wait_for_victim(sim_player *player)
{
    const uint8_t *commitment;
    ghost_peer_id victim = ghost_hook_find_committed(player->peer, &commitment);
    if (!victim)
        return;
    hold(player, ghost_frame(player->peer) + 1);
    player->cheat.victim = victim;
    if (player->cheat.kind == SIM_COPY) {
        ghost_hook_send_as_own(player->peer, &(wire_ghost_message){.frame = player->cheat.frame,
                                                                   .play = WIRE_COMMIT,
                                                                   .commitment = commitment});
        ghost_hook_skip_frames(player->peer, 1);
    }
}

bool sim_cheat_before_move(sim_player *player)
{
    sim_cheating *cheat = &player->cheat;
    ghost_peer *peer = player->peer;
    uint64_t now_us = sim_game_now(player->game);
    bool goes_second = cheat->kind == SIM_LOOK_AHEAD || cheat->kind == SIM_COPY;
    bool dawdles = false;
    if (!cheat->frame && ghost_frame(peer) && (cheat->kind == SIM_TELEPORT || cheat->kind == SIM_RACE)) {
        cheat->frame = ghost_frame(peer) + 1;
        if (cheat->kind == SIM_TELEPORT)
            teleport(player);
        else
            race(peer);
    } else if (!cheat->frame && ghost_frame(peer) && goes_second) {
        wait_for_victim(player);
        dawdles = ghost_hook_will_wait(peer) &&
                  now_us < player->submitted_us + 2 * (uint64_t)player->game->plan->game.frame_period;
    }
    if (!dawdles && now_us >= cheat->until_us)
        return true;
    player->move_at_us = now_us + POLL_US;
    return false;
}

void sim_cheat_take_message(sim_player *player, ghost_peer_id origin, const wire_ghost_message *message)
{
    sim_cheating *cheat = &player->cheat;
    if (cheat->kind != SIM_COPY || origin != cheat->victim || message->frame != cheat->frame ||
        message->play != WIRE_REVEAL || message->move.data.size > sizeof cheat->data)
        return;
    cheat->has_reveal = true;
    cheat->move = message->move;
    cheat->move.data.data = memcpy(cheat->data, message->move.data.data, message->move.data.size);
    memcpy(cheat->salt, message->salt, sizeof cheat->salt);
}

void sim_cheat_before_transmit(sim_player *player)
{
    sim_cheating *cheat = &player->cheat;
    ghost_peer *peer = player->peer;
    if (cheat->has_reveal) {
        cheat->has_reveal = false;
        ghost_hook_send_as_own(
            peer, &(wire_ghost_message){
                      .frame = cheat->frame, .play = WIRE_REVEAL, .move = cheat->move, .salt = cheat->salt});
    }
    if (!cheat->frame && ghost_hook_has_committed(peer)) {
        if (cheat->kind == SIM_CHANGE_REVEAL) {
            cheat->frame = ghost_frame(peer);
            ghost_hook_change_move(peer);
        } else if (cheat->kind == SIM_ABANDON) {
            cheat->frame = ghost_frame(peer);
            ghost_hook_abandon_frame(peer);
            player->move_pending = false;
        } else if (cheat->kind == SIM_WITHHOLD) {
            hold(player, ghost_frame(peer));
        }
    }
    if (cheat->kind == SIM_WITHHOLD && sim_game_now(player->game) < cheat->until_us)
        ghost_hook_withhold(peer, sim_player_clock(player), sim_player_clock(player) + POLL_US);
}
