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
        dawdles =
            ghost_hook_will_wait(peer) &&
            now_us < player->submitted.submitted_us + 2 * (uint64_t)player->game->plan->game.frame_period;
    }
    if (!dawdles && now_us >= cheat->until_us)
        return true;
    player->move_at_us = now_us + POLL_US;
    return false;
}

static void keep_reveal(sim_cheating *cheat, const wire_reveal *reveal, size_t salt_size)
{
    if (reveal->frame != cheat->frame)
        return;
    cheat->has_reveal = true;
    cheat->move = reveal->move;
    cheat->move.data.data = memcpy(cheat->data, reveal->move.data.data, reveal->move.data.size);
    memcpy(cheat->salt, reveal->salt, salt_size);
}

static void copy_reveal(sim_player *player)
{
    sim_cheating *cheat = &player->cheat;
    bool pipelined = player->game->pipelined;
    cheat->has_reveal = false;
    ghost_hook_send_as_own(
        player->peer, &(wire_ghost_message){.frame = pipelined ? ghost_frame(player->peer) : cheat->frame,
                                            .play = pipelined ? 0 : WIRE_REVEAL,
                                            .move = cheat->move,
                                            .salt = cheat->salt,
                                            .reveal_count = pipelined,
                                            .reveals = {{cheat->frame, cheat->salt, cheat->move}}});
}

void sim_cheat_take_message(sim_player *player, ghost_peer_id origin, const wire_ghost_message *message)
{
    sim_cheating *cheat = &player->cheat;
    if (cheat->kind != SIM_COPY || origin != cheat->victim)
        return;
    if (message->play == WIRE_REVEAL)
        keep_reveal(cheat, &(wire_reveal){message->frame, message->salt, message->move}, WIRE_SALT_SIZE);
    for (size_t i = 0; i < message->reveal_count; i++)
        keep_reveal(cheat, &message->reveals[i], WIRE_PIPELINED_SALT_SIZE);
}

void sim_cheat_before_transmit(sim_player *player)
{
    sim_cheating *cheat = &player->cheat;
    ghost_peer *peer = player->peer;
    if (cheat->has_reveal)
        copy_reveal(player);
    uint32_t committed = cheat->frame ? 0 : ghost_hook_committed_frame(peer);
    if (committed && cheat->kind == SIM_CHANGE_REVEAL) {
        cheat->frame = committed;
        ghost_hook_change_move(peer);
    } else if (committed && cheat->kind == SIM_ABANDON) {
        cheat->frame = committed;
        ghost_hook_abandon_frame(peer);
        player->move_pending &= player->game->pipelined;
        player->flight_count = 0;
    } else if (committed && cheat->kind == SIM_WITHHOLD) {
        hold(player, committed);
    }
    if (cheat->kind == SIM_WITHHOLD && sim_game_now(player->game) < cheat->until_us)
        ghost_hook_withhold(peer, sim_player_clock(player), sim_player_clock(player) + POLL_US);
}
