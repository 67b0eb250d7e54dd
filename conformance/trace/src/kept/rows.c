/* What each peer has shown of its own row, and when. A relayed row is hearsay, and is left out. */
#include "state.h"

#include <stdlib.h>

typedef struct entry_rise {
    uint32_t entry;
    uint32_t shown_in; /* the index of a datagram */
} entry_rise;

/* Of one entry in one peer's row. The rises are in the order of both their fields. */
typedef struct entry_history {
    struct entry_history *next; /* in the trace */
    entry_rise *rises;
    uint32_t count, capacity;
    entry_rise newest; /* again, since it is asked for most */
} entry_history;

static bool enlarge(kept_trace *kept, entry_history *history)
{
    uint32_t added = history->capacity / 2 + 2;
    if (!kept_charge(kept, added * sizeof(entry_rise)))
        return false;
    entry_rise *rises = realloc(history->rises, ((size_t)history->capacity + added) * sizeof *rises);
    if (!rises)
        return kept_out_of_memory(kept);
    if (!history->rises) {
        history->next = kept->entry_histories;
        kept->entry_histories = history;
    }
    history->rises = rises;
    history->capacity += added;
    return true;
}

void kept_add_row(kept_trace *kept, ghost_peer_id owner, const wire_row *row)
{
    kept_peer *peer = kept_obtain_peer(kept, owner);
    for (size_t column = 0; peer && column < row->count; column++) {
        uint32_t entry = row->entries[column];
        if (entry == WIRE_NO_ENTRY)
            continue;
        entry_history *history = kept_obtain(kept, &peer->entries, row->peers[column], sizeof *history);
        if (!history || (history->count && history->newest.entry >= entry))
            continue;
        if (history->count < history->capacity || enlarge(kept, history))
            history->rises[history->count++] = history->newest = (entry_rise){entry, kept->now->index};
    }
}

void kept_release_rows(kept_trace *kept)
{
    for (entry_history *history = kept->entry_histories; history; history = history->next)
        free(history->rises);
}

static const entry_history *find_history(const kept_game *game, ghost_peer_id owner, ghost_peer_id origin)
{
    const kept_peer *peer = kept_find_peer(game, owner);
    return peer ? number_map_get(&peer->entries, origin) : NULL;
}

/* Counts the rises that are below `entry`, and were shown by the datagram with this index. */
static uint32_t rises_before(const entry_history *history, uint32_t entry, uint32_t index)
{
    uint32_t low = 0;
    uint32_t high = history->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const entry_rise *rise = &history->rises[middle];
        if (rise->entry < entry && rise->shown_in <= index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t kept_entry(const kept_datagram *now, ghost_peer_id owner, ghost_peer_id origin)
{
    const entry_history *history = find_history(kept_game_of(now), owner, origin);
    if (history && history->count && history->newest.shown_in <= now->index)
        return history->newest.entry;
    uint32_t count = history ? rises_before(history, WIRE_NO_ENTRY, now->index) : 0;
    return count ? history->rises[count - 1].entry : WIRE_NO_ENTRY;
}

const kept_datagram *kept_first_cover(const kept_game *game, ghost_peer_id owner, const kept_message *message)
{
    const entry_history *history = find_history(game, owner, message->origin);
    if (!history)
        return NULL;
    uint32_t count = rises_before(history, message->number, UINT32_MAX);
    return count < history->count ? kept_datagram_at(game->kept, history->rises[count].shown_in) : NULL;
}
