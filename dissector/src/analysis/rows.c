/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each peer has shown of its own row, and when. A relayed row is hearsay, and is left out. */
#include "analysis/analysis.h"

void rows_observe(const datagram_record *record, ghost_peer_id owner, const wire_row *row)
{
    peer_record *peer = peer_obtain(record->game, owner);
    for (size_t column = 0; column < row->count; column++) {
        uint32_t entry = row->entries[column];
        if (entry == WIRE_NO_ENTRY)
            continue;
        progress_record *progress = sparse_obtain(&peer->progress, row->peers[column], sizeof *progress);
        if (progress->count && progress->steps[progress->count - 1].entry >= entry)
            continue;
        if (progress->count == progress->capacity) {
            progress->capacity += progress->capacity / 2 + 2;
            progress->steps = wmem_realloc(wmem_file_scope(), progress->steps,
                                           progress->capacity * sizeof *progress->steps);
        }
        progress->steps[progress->count++] = (progress_step){entry, record};
    }
}

static const progress_record *progress_find(game_record *game, ghost_peer_id owner, ghost_peer_id origin)
{
    peer_record *peer = peer_find(game, owner);
    return peer ? sparse_get(&peer->progress, origin) : NULL;
}

/* Steps rise in both entry and order. Counts those that are below `entry` and known by `now`. */
static uint32_t steps_before(const progress_record *progress, uint32_t entry, const datagram_record *now)
{
    uint32_t low = 0;
    uint32_t high = progress->count;
    /* The first pass nearly always asks about the end, so the search starts there. */
    for (uint32_t middle = high - 1; low < high; middle = low + (high - low) / 2) {
        const progress_step *step = &progress->steps[middle];
        if (step->entry < entry && (!now || known_by(step->shown_in, now)))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t rows_entry(const datagram_record *now, ghost_peer_id owner, ghost_peer_id origin)
{
    const progress_record *progress = progress_find(now->game, owner, origin);
    uint32_t count = progress ? steps_before(progress, WIRE_NO_ENTRY, now) : 0;
    return count ? progress->steps[count - 1].entry : WIRE_NO_ENTRY;
}

const datagram_record *rows_first_cover(game_record *game, ghost_peer_id owner, const message_record *message)
{
    const progress_record *progress = progress_find(game, owner, message->origin);
    if (!progress)
        return NULL;
    uint32_t count = steps_before(progress, message->number, NULL);
    return count < progress->count ? progress->steps[count].shown_in : NULL;
}
