#include "hooks/cheats.h"

#include "ghost/consume.h"
#include "ghost/peer.h"
#include "ghost/sphere.h"
#include "i3p/upper.h"

void ghost_hook_intercept(ghost_peer *peer, i3p_event_function *take_event, void *context)
{
    ghost_consume_attach(peer, take_event, context);
}

void ghost_hook_consume(ghost_peer *peer, ghost_time now, const ghost_event *event, uint8_t channel)
{
    ghost_consume(peer, now, event, channel);
}

void ghost_hook_set_position(ghost_peer *peer, ghost_point position)
{
    peer->frames.position = position;
}

void ghost_hook_skip_frames(ghost_peer *peer, uint32_t frames)
{
    peer->frames.last_opened += frames;
    peer->highest_heard = (uint32_t)max_of(peer->highest_heard, peer->frames.last_opened + 1);
}

void ghost_hook_raise_frame_limit(ghost_peer *peer, uint32_t frames)
{
    peer->game.clock_lead += frames * peer->game.frame_period;
}

bool ghost_hook_will_wait(const ghost_peer *peer)
{
    for (size_t i = 0; i < peer->players.count; i++)
        if (ghost_is_awaited(peer, peer->players.at[i], peer->frames.last_opened + 1))
            return true;
    return false;
}

ghost_peer_id ghost_hook_find_committed(const ghost_peer *peer, const uint8_t **commitment)
{
    uint32_t next = peer->frames.last_opened + 1;
    for (size_t i = 0; i < peer->players.count; i++) {
        const other_peer *other = peer->players.at[i];
        const pending_commitment *pending = ghost_commitments_find(&other->evidence.commitments, next);
        if (pending && other->evidence.plays_with_us && ghost_is_awaited(peer, other, next)) {
            *commitment = pending->hash;
            return other->id;
        }
    }
    return 0;
}

void ghost_hook_send_as_own(ghost_peer *peer, const wire_ghost_message *theirs)
{
    wire_ghost_message message = {
        .timestamp = (uint32_t)peer_game_time(peer, peer->now),
        .frame = theirs->frame,
        .play = theirs->play,
        .move = theirs->move,
        .commitment = theirs->commitment,
        .salt = theirs->salt,
        .pipelined = peer->pipelined,
        .advanced = (uint32_t)min_of(ghost_frames_current(&peer->frames), theirs->frame) - 1,
        .reveal_count = theirs->reveal_count > 0,
        .reveals = {theirs->reveals[0]}};
    for (size_t i = 0; i < peer->players.count; i++)
        if (peer->players.at[i]->listed)
            ghost_wire_set_add(&message.active, peer->players.at[i]->id);
    uint8_t bytes[GHOST_MAX_PAYLOAD];
    wire_writer writer = wire_writer_of(bytes, sizeof bytes);
    ghost_wire_write_ghost_message(&writer, &message);
    ghost_i3p_broadcast_on(peer->network, peer->now, WIRE_CHANNEL_GHOST, bytes, writer.size,
                           &peer->messages.newest_number);
}

uint32_t ghost_hook_committed_frame(const ghost_peer *peer)
{
    size_t index = ghost_frames_first_hidden(&peer->frames);
    return index < peer->frames.count ? ghost_frames_view(&peer->frames, index)->number : 0;
}

void ghost_hook_change_move(ghost_peer *peer)
{
    ghost_frames_at(&peer->frames, ghost_frames_first_hidden(&peer->frames))->move.data[0] ^= 1;
}

void ghost_hook_abandon_frame(ghost_peer *peer)
{
    peer->frames.count = 0;
    peer->reveals.due_at = GHOST_NEVER;
}

void ghost_hook_withhold(ghost_peer *peer, ghost_time now, ghost_time retry_at)
{
    if (!peer->playing)
        return;
    peer->now = now;
    if (now >= peer->messages.ping_at)
        ghost_issue(peer);
    peer->wake_at = peer->messages.ping_at > now ? peer->messages.ping_at : retry_at;
}
