#include "trace/history.h"

enum {
    RING_BYTES = 48 * 1024,
    MESSAGES = 512,
    CROWD_DIVISOR = 8,
    NEARBY_ROWS = 4
};

static void forget_history(trace *traffic, cached *object)
{
    (void)traffic;
    const peer_history *history = (peer_history *)object;
    history->peer->history = NULL;
    history->peer->rows_forgotten = history->next_row - 1;
}

peer_history *history_obtain(trace_peer *peer)
{
    if (peer->history) {
        peer->history->cache.used = true;
        return peer->history;
    }
    uint32_t divisor = game_is_crowded(peer->game) ? CROWD_DIVISOR : 1;
    size_t messages_size = MESSAGES / divisor * sizeof(message_seen);
    peer_history *history = cache_allocate(
        peer->game->trace, sizeof *history + messages_size + RING_BYTES / divisor, forget_history);
    if (!history)
        return NULL;
    history->peer = peer;
    history->disordered_until = TRACE_LONG_AGO;
    history->message_mask = MESSAGES / divisor - 1;
    history->ring = (uint8_t *)history->messages + messages_size;
    history->ring_size = RING_BYTES / divisor;
    history->oldest_row = history->next_row = peer->rows_forgotten + 1;
    return peer->history = history;
}

void history_note_send(peer_history *history, ghost_time time)
{
    if (!history->send_count || time > history->send_times[(history->send_count - 1) % SEND_TIMES])
        history->send_times[history->send_count++ % SEND_TIMES] = time;
}

bool trace_plainly_late(const trace_peer *peer, ghost_time deadline, ghost_time undone_at)
{
    if (peer->game->trace->run)
        return undone_at >= deadline;
    const peer_history *history = peer->history;
    if (!history || undone_at <= deadline + TRACE_SLACK)
        return false;
    int running = 0;
    for (size_t i = 0; i < SEND_TIMES && i < history->send_count; i++)
        running += history->send_times[i] > deadline + TRACE_SLACK && history->send_times[i] <= undone_at;
    return running >= 2;
}

void history_forget_rows(peer_history *history)
{
    history->oldest_row = history->next_row;
    history->newest.count = 0;
}

/* The ring is cut into as many slots as the widest row so far allows. */
static void make_room(peer_history *history, size_t columns)
{
    size_t row_size = sizeof(row_record) + (columns + 7) / 8 * 8 * (sizeof(uint32_t) + sizeof(ghost_peer_id));
    if (row_size <= history->row_size && history->next_row < UINT32_MAX)
        return;
    history->row_size = row_size;
    uint32_t slots = 1;
    while (2 * row_size * slots <= history->ring_size)
        slots *= 2;
    history->row_mask = slots - 1;
    history->oldest_row = history->next_row = history->next_row < UINT32_MAX ? history->next_row : 1;
}

/* True if the row differs from the newest. */
static bool replace_newest(peer_history *history, ghost_time time, const wire_row *row)
{
    wire_row *newest = &history->newest;
    bool changed = newest->count != row->count || newest->version != row->version ||
                   memcmp(newest->peers, row->peers, row->count * sizeof *row->peers) != 0;
    if (changed) {
        *newest = *row;
        history->version_since = time;
        for (size_t column = 0; column < row->count; column++) {
            history->unchanged_since[column] = time;
            history->rumoured[column] = 0;
        }
    }
    if (memcmp(newest->entries, row->entries, row->count * sizeof *row->entries) != 0) {
        changed = true;
        for (size_t column = 0; column < row->count; column++) {
            ghost_time *since = &history->unchanged_since[column];
            *since = newest->entries[column] == row->entries[column] ? *since : time;
            newest->entries[column] = row->entries[column];
        }
    }
    history->newest_time = time;
    history->newest_packet = history->peer->game->trace->packet;
    return changed;
}

uint32_t history_add_row(peer_history *history, ghost_time time, const wire_row *row)
{
    if (!replace_newest(history, time, row)) {
        history_slot(history, history->next_row - 1)->last = time;
        return history->next_row - 1;
    }
    make_room(history, row->count);
    row_record *record = history_slot(history, history->next_row);
    record->first = record->last = time;
    record->packet = history->newest_packet;
    record->version = row->version;
    record->count = row->count;
    memcpy(record->entries, row->entries, row->count * sizeof *row->entries);
    memcpy(record->entries + row->count, row->peers, row->count * sizeof *row->peers);
    if (history->next_row - history->oldest_row > history->row_mask)
        history->oldest_row++;
    return history->next_row++;
}

static bool is_before(const peer_history *history, uint32_t serial, ghost_time time, bool by_last)
{
    const row_record *row = history_slot(history, serial);
    return (by_last ? row->last : row->first) < time;
}

/* The serial of the first row whose first (or last) time is at least `time`. */
static inline uint32_t first_from(peer_history *history, ghost_time time, bool by_last)
{
    uint32_t low = history->oldest_row;
    uint32_t high = history->next_row;
    /* The answer is mostly the last one, or just after it. */
    uint32_t *found = &history->rows_found[by_last];
    for (uint32_t serial = *found - 1; serial >= low && serial < high && serial <= *found + NEARBY_ROWS;
         serial++) {
        if (is_before(history, serial, time, by_last))
            low = serial + 1;
        else
            high = serial;
    }
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (is_before(history, middle, time, by_last))
            low = middle + 1;
        else
            high = middle;
    }
    return *found = low;
}

const row_record *history_before(const trace_peer *peer, ghost_time time, uint32_t *serial)
{
    uint32_t found = peer->history ? first_from(peer->history, time, false) - 1 : 0;
    if (serial)
        *serial = found;
    return history_row(peer, found);
}

const row_record *history_after(const trace_peer *peer, ghost_time time)
{
    return peer->history ? history_row(peer, first_from(peer->history, time + 1, true)) : NULL;
}

trace_entry_bounds trace_entry_at(trace_peer *peer, ghost_peer_id origin, ghost_time time)
{
    const row_record *before = peer->unreliable ? NULL : history_before(peer, time, NULL);
    const row_record *after = peer->unreliable ? NULL : history_after(peer, time);
    uint32_t least = before ? row_entry(before, origin, origin - 1u) : WIRE_NO_ENTRY;
    trace_entry_bounds bounds = {
        .at_least = least == WIRE_NO_ENTRY ? 0 : least,
        .at_most = after ? row_entry(after, origin, origin - 1u) : UINT32_MAX,
        .followed = least != WIRE_NO_ENTRY && after && after->version == before->version,
        .earlier_packet = before ? before->packet : 0,
        .later_packet = after ? after->packet : 0,
    };
    if (bounds.followed)
        bounds.followed_since =
            before->version == peer->history->newest.version ? peer->history->version_since : before->first;
    return bounds;
}
