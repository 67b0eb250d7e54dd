#include "ghost/players.h"

#include "common/memory.h"
#include "ghost/evidence.h"

static size_t first_not_below(const player_table *players, ghost_peer_id id)
{
    size_t low = 0;
    for (size_t high = players->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (players->ids[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

other_peer *ghost_players_find(const player_table *players, ghost_peer_id id)
{
    size_t index = first_not_below(players, id);
    return index < players->count && players->ids[index] == id ? players->at[index] : NULL;
}

other_peer *ghost_players_add(player_table *players, const ghost_allocator *allocator, ghost_peer_id id,
                              uint8_t window, ghost_time now)
{
    if (players->count == MAX_PLAYERS)
        return NULL;
    other_peer *other = ghost_allocate(allocator, sizeof *other + window * sizeof(uint32_t));
    if (!other)
        return NULL;
    size_t index = first_not_below(players, id);
    for (size_t i = players->count++; i > index; i--) {
        players->at[i] = players->at[i - 1];
        players->ids[i] = players->ids[i - 1];
    }
    players->at[index] = other;
    players->ids[index] = other->id = id;
    other->unechoed_since = GHOST_NEVER;
    other->profile = (delay_profile){.window = window, .sampled_at = now, .samples = other->samples};
    return other;
}

static void release_player(const ghost_allocator *allocator, other_peer *other)
{
    ghost_evidence_release(&other->evidence, allocator);
    ghost_release(allocator, other);
}

void ghost_players_sweep(player_table *players, const ghost_allocator *allocator)
{
    size_t kept = 0;
    for (size_t i = 0; i < players->count; i++) {
        other_peer *other = players->at[i];
        if (other->member || other->listed) {
            players->ids[kept] = other->id;
            players->at[kept++] = other;
        } else {
            release_player(allocator, other);
        }
    }
    players->count = kept;
}

void ghost_players_release(player_table *players, const ghost_allocator *allocator)
{
    while (players->count)
        release_player(allocator, players->at[--players->count]);
}
