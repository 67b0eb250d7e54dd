/* A peer's recent past, as its own datagrams show it: its rows, when it sent, and its messages. */
#ifndef TRACE_HISTORY_H
#define TRACE_HISTORY_H

#include "trace/trace.h"

enum {
    SEND_TIMES = 64
};

/* One row, and the first and last time that it was sent. The columns' ids follow the entries. */
typedef struct row_record {
    ghost_time first, last;
    uint64_t packet;
    uint32_t version;
    uint8_t count;
    uint32_t entries[];
} row_record;

static inline const ghost_peer_id *row_peers(const row_record *row)
{
    return (const ghost_peer_id *)(const void *)(row->entries + row->count);
}

/* WIRE_NO_ENTRY unless the row follows the origin. `hint` is its likely column. */
static inline uint32_t row_entry(const row_record *row, ghost_peer_id origin, size_t hint)
{
    const ghost_peer_id *peers = row_peers(row);
    if (hint < row->count && peers[hint] == origin)
        return row->entries[hint];
    for (size_t column = 0; column < row->count && peers[column] <= origin; column++)
        if (peers[column] == origin)
            return row->entries[column];
    return WIRE_NO_ENTRY;
}

/* Ids are mostly consecutive, which saves the search. -1 if there is none. */
static inline int row_column(const wire_row *row, ghost_peer_id peer)
{
    unsigned likely = (unsigned)(peer - row->peers[0]);
    return likely < row->count && row->peers[likely] == peer ? (int)likely : ghost_wire_row_column(row, peer);
}

static inline uint32_t wire_row_entry(const wire_row *row, ghost_peer_id origin)
{
    int column = row_column(row, origin);
    return column < 0 ? WIRE_NO_ENTRY : row->entries[column];
}

/* The first copy seen of a message. */
typedef struct message_seen {
    uint32_t number;
    ghost_peer_id sender;
    bool vouched, disputed;
    uint64_t digest, packet;
} message_seen;

typedef struct peer_history {
    cached cache;
    trace_peer *peer;

    wire_row newest; /* no columns before the first */
    ghost_time newest_time, version_since;
    ghost_time disordered_until; /* its rows up to then have been found out of order */
    uint64_t newest_packet;
    /* By the newest row's columns: since when the entry has stood, and the highest relayed for it. */
    ghost_time unchanged_since[WIRE_MAX_COLUMNS];
    uint32_t rumoured[WIRE_MAX_COLUMNS];

    ghost_time send_times[SEND_TIMES];
    uint64_t send_count;

    /* Rows have serials from 1. The ring holds those from `oldest_row` up to before `next_row`. */
    uint32_t oldest_row, next_row, row_mask;
    uint32_t rows_found[2]; /* by the last search of first times, and of last times */
    size_t row_size, ring_size;
    uint8_t *ring;
    uint32_t message_mask;
    message_seen messages[];
} peer_history;

/* In a crowd each peer and link gets a shorter memory. */
static inline bool game_is_crowded(const trace_game *game)
{
    return game->parameters.cell_size || game->trace->peer_count > 2 * WIRE_MAX_COLUMNS;
}

/* NULL if memory ran out. */
peer_history *history_obtain(trace_peer *peer);
void history_note_send(peer_history *history, ghost_time time);
/* For a row that is no older than the newest. Gives its serial. */
uint32_t history_add_row(peer_history *history, ghost_time time, const wire_row *row);
void history_forget_rows(peer_history *history);

static inline row_record *history_slot(const peer_history *history, uint32_t serial)
{
    return (row_record *)(void *)(history->ring + (serial & history->row_mask) * history->row_size);
}

/* These three give NULL if there is none. */
static inline const row_record *history_row(const trace_peer *peer, uint32_t serial)
{
    const peer_history *history = peer->history;
    bool is_held = history && serial >= history->oldest_row && serial < history->next_row;
    return is_held ? history_slot(history, serial) : NULL;
}

const row_record *history_before(const trace_peer *peer, ghost_time time, uint32_t *serial);
const row_record *history_after(const trace_peer *peer, ghost_time time);

#endif
