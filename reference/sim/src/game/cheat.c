/* Cheats: a real peer whose state is meddled with, as a player who has the source could do. Each acts once,
 * at its first chance, and then plays on as if nothing had happened. */
#include "sim/game/game.h"

#include "ghost/rules.h"
#include "i3p/upper.h"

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
    player->peer->position = player->position;
}

static void race(ghost_peer *peer)
{
    peer->game.clock_lead += 2 * RACE_FRAMES * peer->game.frame_period;
    peer->frame += RACE_FRAMES;
}

/* A peer that has committed for the cheat's next frame, and waits for it. */
static const other_peer *find_victim(const ghost_peer *peer)
{
    for (size_t i = 0; i < peer->player_count; i++) {
        const other_peer *other = peer->players[i];
        if (other->evidence.plays_with_us && other->evidence.has_commitment &&
            other->evidence.clock == peer->frame + 1 && ghost_lockstep_awaits(peer, other, peer->frame + 1))
            return other;
    }
    return NULL;
}

static bool is_near_someone(const ghost_peer *peer)
{
    for (size_t i = 0; i < peer->player_count; i++)
        if (ghost_lockstep_awaits(peer, peer->players[i], peer->frame + 1))
            return true;
    return false;
}

static void send_as_own(ghost_peer *peer, const wire_ghost_message *theirs)
{
    wire_ghost_message message = {.timestamp = (uint32_t)peer_game_time(peer, peer->now),
                                  .frame = theirs->frame,
                                  .play = theirs->play,
                                  .move = theirs->move,
                                  .commitment = theirs->commitment,
                                  .salt = theirs->salt};
    for (size_t i = 0; i < peer->player_count; i++)
        if (peer->players[i]->listed)
            ghost_wire_set_add(&message.active, peer->players[i]->id);
    uint8_t bytes[GHOST_MAX_PAYLOAD];
    wire_writer writer = wire_writer_of(bytes, sizeof bytes);
    ghost_wire_write_ghost_message(&writer, &message);
    ghost_i3p_broadcast_on(peer->network, peer->now, WIRE_CHANNEL_GHOST, bytes, writer.size,
                           &peer->newest_number);
}

static void hold(sim_player *player, uint32_t frame)
{
    player->cheat.frame = frame;
    player->cheat.until_us = sim_game_now(player->game) + HOLD_US;
}

/* Looking ahead and copying both start by letting a neighbour go first. */
static void wait_for_victim(sim_player *player)
{
    const other_peer *victim = find_victim(player->peer);
    if (!victim)
        return;
    hold(player, victim->evidence.clock);
    player->cheat.victim = victim->id;
    if (player->cheat.kind == SIM_COPY) {
        send_as_own(player->peer, &(wire_ghost_message){.frame = victim->evidence.clock,
                                                        .play = WIRE_COMMIT,
                                                        .commitment = victim->evidence.commitment});
        player->peer->frame++;
    }
}

bool sim_cheat_before_move(sim_player *player)
{
    sim_cheating *cheat = &player->cheat;
    ghost_peer *peer = player->peer;
    uint64_t now_us = sim_game_now(player->game);
    bool goes_second = cheat->kind == SIM_LOOK_AHEAD || cheat->kind == SIM_COPY;
    bool dawdles = false;
    if (!cheat->frame && peer->frame && (cheat->kind == SIM_TELEPORT || cheat->kind == SIM_RACE)) {
        cheat->frame = peer->frame + 1;
        if (cheat->kind == SIM_TELEPORT)
            teleport(player);
        else
            race(peer);
    } else if (!cheat->frame && peer->frame && goes_second) {
        wait_for_victim(player);
        dawdles =
            is_near_someone(peer) && now_us < player->submitted_us + 2 * (uint64_t)peer->game.frame_period;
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

/* It keeps its rules from running, and pings so that it does not look dead. */
static void withhold(ghost_peer *peer, ghost_time now)
{
    peer->now = now;
    if (now >= peer->ping_at)
        ghost_issue(peer, 0, peer->frame);
    peer->wake_at = peer->ping_at > now ? peer->ping_at : now + POLL_US;
}

void sim_cheat_before_transmit(sim_player *player)
{
    sim_cheating *cheat = &player->cheat;
    ghost_peer *peer = player->peer;
    if (cheat->has_reveal) {
        cheat->has_reveal = false;
        send_as_own(
            peer, &(wire_ghost_message){
                      .frame = cheat->frame, .play = WIRE_REVEAL, .move = cheat->move, .salt = cheat->salt});
    }
    if (!cheat->frame && peer->phase == PHASE_COMMITTED) {
        if (cheat->kind == SIM_CHANGE_REVEAL) {
            cheat->frame = peer->frame;
            peer->move_data[0] ^= 1;
        } else if (cheat->kind == SIM_ABANDON) {
            cheat->frame = peer->frame;
            peer->phase = PHASE_IDLE;
            player->move_pending = false;
        } else if (cheat->kind == SIM_WITHHOLD) {
            hold(player, peer->frame);
        }
    }
    if (cheat->kind == SIM_WITHHOLD && peer->playing && sim_game_now(player->game) < cheat->until_us)
        withhold(peer, sim_player_clock(player));
}
