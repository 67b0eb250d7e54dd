/* What a recorded peer's datagram shows of the link from the implementation: its echo and its heard bit. */
#include "play/player.h"

enum {
    /* LINK-7 */
    SURELY_HEARD = 10000,
    SURELY_UNHEARD = 2000000
};

/* A peer whose row goes on lacking a message must have lost each datagram that carried it. */
static bool was_lost(const remote_peer *peer, const inbox_entry *datagram, const wire_row *row)
{
    for (size_t i = datagram->first_message; row && i < datagram->end_message; i++) {
        int column = ghost_wire_row_column(row, peer->messages.items[i].origin);
        if (column >= 0 && row->entries[column] < peer->messages.items[i].number)
            return true;
    }
    return false;
}

/* LINK-3: an echo never goes back, and a newer datagram arrived after the last echo was sent. */
static link_state next_state(const remote_peer *peer, const wire_row *row, ghost_time time, ghost_time lag,
                             const wire_header *header)
{
    link_state before = peer->sent.count ? peer->sent.items[peer->sent.count - 1] : (link_state){0};
    link_state next = {header->number, header->timestamp, before.echoed, before.arrival, WIRE_NO_ENTRY};
    for (size_t count = peer->taken; count > before.echoed; count--) {
        const inbox_entry *datagram = &peer->inbox.items[count - 1];
        ghost_time held = time - datagram->time - lag;
        if (held < 0 || was_lost(peer, datagram, row))
            continue;
        if (peer->sent.count)
            held = min_of(held, max_of((int64_t)wire_signed(header->timestamp - before.timestamp) - 1, 0));
        next.echoed = count;
        next.arrival = header->timestamp - (uint32_t)min_of(held, INT32_MAX);
        break;
    }
    return next;
}

/* One that was overtaken knows only what its sender knew when it left. */
static link_state earlier_state(const remote_peer *peer, size_t rank, const wire_header *header)
{
    const link_state *after = &peer->sent.items[rank];
    if (after->echoed && wire_signed(header->timestamp - after->arrival) > 0)
        return *after;
    return rank ? after[-1] : (link_state){.entry = after->entry};
}

const inbox_entry *remote_peer_echo(player *game, remote_peer *peer, wire_row *row, ghost_time time,
                                    ghost_time lag, wire_header *header)
{
    size_t rank = list_rank(&peer->sent, number, (int64_t)header->number - 1);
    /* A higher number with an earlier timestamp was a forgery, and has overtaken nothing. */
    if (rank < peer->sent.count && wire_signed(header->timestamp - peer->sent.items[rank].timestamp) > 0)
        peer->sent.count = rank;
    bool is_newest = rank == peer->sent.count;
    link_state state =
        is_newest ? next_state(peer, row, time, lag, header) : earlier_state(peer, rank, header);
    int column = row ? ghost_wire_row_column(row, game->test->id) : -1;
    uint32_t *entry = column >= 0 && row->entries[column] != WIRE_NO_ENTRY ? &row->entries[column] : NULL;
    if (is_newest) {
        state.entry = entry ? *entry : WIRE_NO_ENTRY;
        link_state *added = player_allocated(game, list_add(&peer->sent));
        if (added)
            *added = state;
    } else if (entry && peer->condition.ack == CASE_ACK_RECEIVED && state.entry < *entry) {
        *entry = state.entry; /* MATRIX-3 */
    }
    if (!state.echoed)
        return NULL;
    const inbox_entry *echoed = &peer->inbox.items[state.echoed - 1];
    header->echo_number = echoed->number;
    header->echo_timestamp = echoed->timestamp;
    header->echo_held = (uint32_t)max_of(wire_signed(header->timestamp - state.arrival), 0);
    return echoed;
}

uint64_t heard_with_echo(uint64_t heard, int column, const wire_header *header)
{
    if (column < 0)
        return heard;
    uint64_t bit = UINT64_C(1) << column;
    if (!header->echo_number || header->echo_held >= SURELY_UNHEARD)
        return heard & ~bit;
    return header->echo_held <= SURELY_HEARD ? heard | bit : heard;
}
