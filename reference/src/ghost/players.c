#include "common/memory.h"
#include "ghost/rules.h"

static size_t first_not_below(const ghost_peer *peer, ghost_peer_id id)
{
    size_t low = 0;
    for (size_t high = peer->player_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (peer->player_ids[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

other_peer *ghost_players_find(const ghost_peer *peer, ghost_peer_id id)
{
    size_t index = first_not_below(peer, id);
    return index < peer->player_count && peer->player_ids[index] == id ? peer->players[index] : NULL;
}

static other_peer *add_player(ghost_peer *peer, ghost_peer_id id)
{
    if (peer->player_count == MAX_PLAYERS)
        return NULL;
    other_peer *other =
        ghost_allocate(&peer->allocator, sizeof *other + peer->settings.window * sizeof(uint32_t));
    if (!other)
        return NULL;
    size_t index = first_not_below(peer, id);
    for (size_t i = peer->player_count++; i > index; i--) {
        peer->players[i] = peer->players[i - 1];
        peer->player_ids[i] = peer->player_ids[i - 1];
    }
    peer->players[index] = other;
    peer->player_ids[index] = other->id = id;
    other->unechoed_since = GHOST_NEVER;
    other->profile.sampled_at = peer->now;
    return other;
}

other_peer *ghost_players_admit(ghost_peer *peer, ghost_peer_id id)
{
    other_peer *other = ghost_players_find(peer, id);
    if (!other)
        other = add_player(peer, id);
    if (other) {
        other->member = true;
        other->banned = ghost_ban_is_recorded(peer, id);
    }
    return other;
}

void ghost_players_follow(ghost_peer *peer, other_peer *other)
{
    other->followed = true;
    other->profile = (delay_profile){.sampled_at = peer->now};
    other->followed_at = other->viewed_at = peer->now;
    other->echoes = 0;
}

void ghost_players_lose_track(ghost_peer *peer, other_peer *other, ghost_reason reason)
{
    ghost_boot_owe_drop(peer, other, reason, 0); /* BOOT-6 */
    ghost_show_moves(peer, other, UINT32_MAX);
    ghost_evidence_empty(&other->evidence);
    other->shown = 0;
    other->unechoed_since = GHOST_NEVER;
    ghost_team_update_bond(peer, other);
}

void ghost_players_remove(ghost_peer *peer, other_peer *other, ghost_reason reason)
{
    ghost_players_lose_track(peer, other, reason);
    other->member = other->followed = false;
    other->booted = false; /* BOOT-8 */
    ghost_team_set_aggrieved(peer, other, false);
    ghost_players_sweep(peer);
}

static void release_player(ghost_peer *peer, other_peer *other)
{
    ghost_evidence_release(&other->evidence, &peer->allocator);
    ghost_release(&peer->allocator, other);
}

void ghost_players_sweep(ghost_peer *peer)
{
    size_t kept = 0;
    for (size_t i = 0; i < peer->player_count; i++) {
        other_peer *other = peer->players[i];
        if (other->member || other->listed) {
            peer->player_ids[kept] = other->id;
            peer->players[kept++] = other;
        } else {
            release_player(peer, other);
        }
    }
    peer->player_count = kept;
}

void ghost_players_release(ghost_peer *peer)
{
    while (peer->player_count)
        release_player(peer, peer->players[--peer->player_count]);
}

void ghost_tell(ghost_peer *peer, const ghost_event *event)
{
    if (!ghost_event_queue_push(&peer->events, &peer->allocator, event))
        peer->stats.events_lost++;
}

void ghost_export_move(const other_peer *other, const held_move *held, ghost_move *move)
{
    *move = (ghost_move){.peer = other->id, .position = held->position, .data_size = held->data_size};
    memcpy(move->data, held->data, held->data_size);
}

void ghost_show_moves(ghost_peer *peer, other_peer *other, uint32_t frame)
{
    const ghost_evidence *evidence = &other->evidence;
    if (other->shown >= frame)
        return;
    size_t index = evidence->count;
    while (index && evidence_move(evidence, index - 1)->frame > other->shown)
        index--;
    for (; index < evidence->count && evidence_move(evidence, index)->frame <= frame; index++) {
        ghost_move move;
        ghost_export_move(other, evidence_move(evidence, index), &move);
        other->shown = evidence_move(evidence, index)->frame;
        ghost_tell(peer, &(ghost_event){.kind = GHOST_EVENT_GHOST_MOVE,
                                        .peer = other->id,
                                        .frame = other->shown,
                                        .moves = &move,
                                        .move_count = 1});
    }
}
