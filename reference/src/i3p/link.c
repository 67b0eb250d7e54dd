/* Datagram numbers, echoes and the rate limit (spec/i3p.md, Links). */
#include "i3p/modules.h"

enum {
    BURST_BYTES = 16384
};

void ghost_link_init(i3p_link *link)
{
    *link = (i3p_link){.highest_at = I3P_LONG_AGO, .accepted_at = I3P_LONG_AGO, .sent_at = I3P_LONG_AGO};
}

/* LINK-4 */
bool ghost_link_is_replay(const i3p_link *link, uint32_t number)
{
    if (number > link->highest_number)
        return false;
    uint32_t behind = link->highest_number - number;
    return behind >= I3P_REPLAY_WINDOW || link->accepted >> behind & 1;
}

bool ghost_link_accept(ghost_i3p *peer, i3p_link *link, const wire_header *header)
{
    link->accepted_at = peer->now;
    if (header->number < link->highest_number) {
        link->accepted |= UINT64_C(1) << (link->highest_number - header->number);
        return false;
    }
    uint32_t ahead = header->number - link->highest_number;
    link->accepted = (ahead < I3P_REPLAY_WINDOW ? link->accepted << ahead : 0) | 1;
    link->highest_number = header->number;
    link->highest_timestamp = header->timestamp;
    link->highest_at = peer->now;
    return true;
}

static int64_t debt_now(const ghost_i3p *peer, const i3p_link *link)
{
    /* The lowest rate limit pays off a whole burst within a second. */
    int64_t paid = min_of(peer->now - link->sent_at, I3P_SECOND) * peer->game.rate_limit;
    return link->debt > paid ? link->debt - paid : 0;
}

/* LINK-6 */
ghost_time ghost_link_free_at(const ghost_i3p *peer, const i3p_link *link)
{
    if (link->sent_number == UINT32_MAX)
        return GHOST_NEVER;
    int64_t excess = link->debt - (int64_t)(BURST_BYTES - GHOST_MAX_DATAGRAM) * I3P_SECOND;
    if (excess <= 0)
        return I3P_LONG_AGO;
    return link->sent_at + (excess + peer->game.rate_limit - 1) / peer->game.rate_limit;
}

bool ghost_link_is_busy(const ghost_i3p *peer, const i3p_link *link)
{
    return debt_now(peer, link) > (int64_t)BURST_BYTES / 2 * I3P_SECOND;
}

wire_writer ghost_link_begin(ghost_i3p *peer, i3p_link *link, ghost_peer_id recipient,
                             ghost_datagram *datagram)
{
    wire_header header = {
        .trust = peer->settings.trust, .game = peer->game_id, .sender = WIRE_NOBODY, .recipient = recipient};
    if (peer->phase != I3P_JOINING) {
        header.urgent = peer->urgent && recipient != WIRE_SERVER; /* FORWARD-7 */
        header.sender = peer->id;
        header.number = ++link->sent_number;    /* LINK-1 */
        header.timestamp = i3p_timestamp(peer); /* LINK-2 */
    }
    if (link->highest_number) { /* LINK-3 */
        header.echo_number = link->highest_number;
        header.echo_timestamp = link->highest_timestamp;
        header.echo_held = (uint32_t)min_of(peer->now - link->highest_at, INT32_MAX);
    }
    return ghost_wire_begin_datagram(datagram->data, &header);
}

void ghost_link_end(ghost_i3p *peer, i3p_link *link, wire_writer *writer, const uint8_t *key,
                    ghost_datagram *datagram)
{
    datagram->size = ghost_wire_end_datagram(writer, key); /* KEYED-1 */
    link->debt = debt_now(peer, link) + (int64_t)datagram->size * I3P_SECOND;
    link->sent_at = peer->now;
    peer->stats.datagrams_sent++;
    peer->stats.bytes_sent += datagram->size;
    ghost_leave_if_counter_is_low(peer, link->sent_number, UINT32_MAX);
}
