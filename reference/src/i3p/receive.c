/* A datagram's way in: first every check that can drop it, then the memory it needs, and only then its
 * effects. */
#include "i3p/modules.h"

enum {
    URGENT_FOR = 25 * I3P_MILLISECOND /* a waiting peer says so again every few milliseconds */
};

/* WIRE-3 */
static bool is_for_this_peer(const ghost_i3p *peer, const wire_header *header)
{
    if (header->trust != peer->settings.trust || (peer->game_id && header->game != peer->game_id))
        return false;
    return peer->phase == I3P_JOINING ? header->sender == WIRE_SERVER : header->recipient == peer->id;
}

static void list_signals(const ghost_i3p *peer, i3p_arrival *arrival)
{
    wire_reader rest = wire_reader_of(arrival->datagram.rest);
    arrival->signal_count = 0;
    for (i3p_signal *signal = arrival->signals; wire_next_item(&rest, &signal->item);) {
        if (signal->item.type == WIRE_MESSAGE) {
            wire_reader body = wire_reader_of(signal->item.body);
            ghost_wire_read_message(&body, peer->settings.trust, &signal->message);
        } else if (!ghost_wire_signal_name(signal->item.type)) {
            continue; /* WIRE-5 */
        }
        signal->block = NULL;
        signal->ignored = false;
        signal++;
        arrival->signal_count++;
    }
}

static bool set_memory_aside(ghost_i3p *peer, i3p_arrival *arrival)
{
    for (i3p_signal *signal = arrival->signals; signal < arrival->signals + arrival->signal_count; signal++)
        if (signal->item.type == WIRE_MESSAGE && !signal->ignored && !ghost_delivery_prepare(peer, signal))
            return false;
    return ghost_events_reserve(peer, arrival->signal_count + 1);
}

static void return_unused_memory(ghost_i3p *peer, const i3p_arrival *arrival)
{
    for (const i3p_signal *signal = arrival->signals; signal < arrival->signals + arrival->signal_count;
         signal++)
        if (signal->block)
            ghost_pool_release(&peer->pool, signal->block);
}

/* NULL if it is not, or no longer, a member. */
static i3p_member *as_member(const ghost_i3p *peer, const i3p_contact *contact, i3p_member *known)
{
    if (contact->removed_for)
        return NULL;
    return known ? known : ghost_matrix_member(peer, contact->id);
}

static void take_hint(ghost_i3p *peer, i3p_member *member, const wire_item *item)
{
    if (item->type == WIRE_LINKS)
        ghost_quality_take_links(peer, member, item->body);
    else if (item->type == WIRE_RELAY)
        ghost_relay_take_request(peer, member, item->body);
    else if (item->type == WIRE_SUPPLY)
        ghost_relay_take_supply(peer, member, item->body);
}

/* Returns the sender as a member, which its signals may have made it or ended. */
static i3p_member *take_signals(ghost_i3p *peer, i3p_arrival *arrival, const i3p_contact *sender,
                                i3p_member *member)
{
    bool has_message = false;
    bool made_progress = false;
    for (i3p_signal *signal = arrival->signals; signal < arrival->signals + arrival->signal_count; signal++) {
        has_message |= signal->item.type == WIRE_MESSAGE;
        if (signal->ignored)
            continue;
        if (signal->item.type == WIRE_MESSAGE)
            made_progress |= ghost_delivery_take(peer, signal, sender->id);
        else if (signal->item.type == WIRE_STATUS)
            ghost_status_take(peer, &signal->item, sender->id);
        else if (signal->item.type == WIRE_MEMBER)
            ghost_introductions_take(peer, signal->item.body, member != NULL);
        else if (member)
            take_hint(peer, member, &signal->item);
        member = as_member(peer, sender, member);
    }
    if (member && has_message) /* LINK-5 */
        ghost_selection_owe_ack(peer, member,
                                arrival->datagram.header.urgent ||
                                    (!made_progress && !ghost_selection_is_streaming(peer)));
    return member;
}

static void take_from_member(ghost_i3p *peer, i3p_member *member, const wire_datagram *datagram,
                             const i3p_link *before)
{
    const wire_header *header = &datagram->header;
    bool newest = header->number > before->highest_number;
    member->news_at = peer->now; /* MEMBER-9 */
    ghost_quality_measure(peer, member, before, header);
    ghost_matrix_take(peer, member, &datagram->matrix, newest);
    if (newest)
        member->urgent_until = header->urgent ? peer->now + URGENT_FOR : I3P_LONG_AGO;
    /* It may have been out of reach, be waiting, or have shown that a message was lost. */
    if (peer->now - before->accepted_at > I3P_REACHABLE_FOR || header->urgent ||
        ghost_selection_has_news(peer, member))
        i3p_attend(peer, member, peer->now);
}

static void take_datagram(ghost_i3p *peer, i3p_arrival *arrival, i3p_contact *sender, i3p_member *member)
{
    const wire_datagram *datagram = &arrival->datagram;
    i3p_link before = sender->link;
    if (ghost_link_accept(peer, &sender->link, &datagram->header)) { /* MEMBER-11 */
        sender->address = *arrival->from;
        sender->has_introduced = false;
    }
    bool was_member = member;
    if (member)
        take_from_member(peer, member, datagram, &before);
    else
        ghost_matrix_take(peer, NULL, &datagram->matrix, false);
    member = take_signals(peer, arrival, sender, member);
    if (!was_member && member) /* its cell came later in the datagram */
        take_from_member(peer, member, datagram, &before);
    else if (!member)
        ghost_cells_answer_stranger(peer, sender, &datagram->matrix.row);
    ghost_forwarding_watch(peer);
}

static ghost_reception admit_and_accept(ghost_i3p *peer, i3p_arrival *arrival, i3p_contact *sender,
                                        i3p_member *member)
{
    if (!set_memory_aside(peer, arrival))
        return GHOST_DROPPED_NO_MEMORY;
    if (!sender)
        sender = i3p_is_signed(peer) ? ghost_trust_learn_sender(peer, arrival)
                                     : ghost_contact_obtain(peer, arrival->datagram.header.sender);
    if (!sender)
        return GHOST_DROPPED_NO_MEMORY;
    if (!member && ghost_membership_may_admit(peer, sender)) {
        member = ghost_membership_admit(peer, sender); /* MEMBER-3 */
        if (!member)
            return GHOST_DROPPED_NO_MEMORY;
    }
    take_datagram(peer, arrival, sender, member);
    return GHOST_ACCEPTED;
}

static ghost_reception receive_from_peer(ghost_i3p *peer, i3p_arrival *arrival)
{
    const wire_header *header = &arrival->datagram.header;
    i3p_member *member = ghost_matrix_member(peer, header->sender);
    i3p_contact *sender = member ? member->contact : ghost_contact_find(peer, header->sender);
    if (!ghost_trust_mac_is_correct(peer, arrival, sender)) /* KEYED-2 */
        return GHOST_DROPPED_UNAUTHENTIC;
    if (sender && sender->removed_for == GHOST_REASON_LEAVE)
        return GHOST_DROPPED_UNWANTED;
    if (sender && ghost_link_is_replay(&sender->link, header->number)) /* LINK-4 */
        return GHOST_DROPPED_REPLAYED;
    if (!ghost_trust_check_signals(peer, arrival)) /* SIGNED-2 */
        return GHOST_DROPPED_UNAUTHENTIC;
    ghost_reception reception = admit_and_accept(peer, arrival, sender, member);
    return_unused_memory(peer, arrival);
    return reception;
}

ghost_reception ghost_receive_datagram(ghost_i3p *peer, const ghost_address *from, wire_bytes bytes)
{
    i3p_arrival arrival;
    wire_status status = ghost_wire_open(bytes, &arrival.datagram);
    if (status == WIRE_MALFORMED || status == WIRE_FOREIGN) /* WIRE-2 */
        return GHOST_DROPPED_MALFORMED;
    if (peer->phase == I3P_SILENT)
        return GHOST_DROPPED_UNWANTED;
    if (!is_for_this_peer(peer, &arrival.datagram.header))
        return GHOST_DROPPED_MISDIRECTED;
    if (status == WIRE_UNKNOWN_CRITICAL) /* WIRE-4 */
        return GHOST_DROPPED_UNKNOWN_CRITICAL;
    arrival.from = from;
    list_signals(peer, &arrival);
    if (arrival.datagram.header.sender == WIRE_SERVER)
        return ghost_joining_receive(peer, &arrival);
    return receive_from_peer(peer, &arrival);
}
