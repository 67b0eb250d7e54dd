#include "i3p/transmit.h"

enum {
    NAIVE_WHOLE_MATRIX = 16 /* with more columns it would leave too little room for messages */
};

void ghost_transmit_init(i3p_schedule *schedule)
{
    *schedule = (i3p_schedule){.send_at = GHOST_NEVER};
}

void ghost_transmit_init_member(i3p_owed *owed)
{
    *owed = (i3p_owed){.send_at = GHOST_NEVER,
                       .ack_by = GHOST_NEVER,
                       .status_by = GHOST_NEVER,
                       .extras_by = GHOST_NEVER,
                       .own_key = true,
                       .game = true};
}

void ghost_transmit_owe_round(ghost_i3p *peer, i3p_member *member, bool with_rows, ghost_time wait)
{
    member->owed.game = true;    /* MEMBER-4 */
    member->owed.own_key = true; /* SIGNED-4 */
    member->owed.links = true;   /* LINK-8 */
    if (with_rows)
        member->owed.rows = peer->membership.members & ~i3p_bit(member->slot); /* MATRIX-6 */
    i3p_owe_extras(peer, member, wait);
}

/* WIRE-1: every datagram of a peer is written between these two. */
static wire_writer begin_datagram(const ghost_i3p *peer, i3p_link *link, ghost_peer_id recipient,
                                  ghost_datagram *datagram)
{
    wire_header header = {
        .trust = peer->settings.trust, .game = peer->game_id, .sender = WIRE_NOBODY, .recipient = recipient};
    if (!i3p_is_joining(peer)) {
        header.urgent = peer->selection.urgent && recipient != WIRE_SERVER; /* FORWARD-7 */
        header.sender = peer->id;
        header.number = i3p_link_next_number(link);
        header.timestamp = i3p_timestamp(peer); /* LINK-2 */
    }
    ghost_replay_window_echo(&link->received, peer->now, &header);
    return ghost_wire_begin_datagram(datagram->data, &header);
}

/* `recipient` is NULL for the server. */
static void end_datagram(ghost_i3p *peer, i3p_link *link, const i3p_contact *recipient, wire_writer *writer,
                         ghost_datagram *datagram)
{
    datagram->to = recipient ? *ghost_contact_destination(recipient, peer->now) : peer->settings.bootstrap;
    datagram->size = ghost_wire_end_datagram(writer, ghost_trust_mac_key(peer, recipient)); /* KEYED-1 */
    ghost_link_note_sent(link, datagram->size, peer->now, peer->game.rate_limit);
    peer->stats.datagrams_sent++;
    peer->stats.bytes_sent += datagram->size;
    ghost_leaving_check_counter(peer, link->sent_number, UINT32_MAX);
}

static bool transmit_to_server(ghost_i3p *peer, ghost_datagram *datagram)
{
    i3p_joining *joining = &peer->joining;
    if (peer->now < joining->request_at || peer->now < ghost_joining_deadline(joining, peer->game.rate_limit))
        return false;
    wire_writer writer = begin_datagram(peer, &joining->link, WIRE_SERVER, datagram);
    ghost_joining_write_request(peer, &writer);
    end_datagram(peer, &joining->link, NULL, &writer, datagram);
    return true;
}

static const i3p_policy *policy_of(const ghost_i3p *peer)
{
    return peer->settings.policy == GHOST_POLICY_NAIVE ? &ghost_policy_naive : &ghost_policy_scored;
}

static ghost_time status_due(const ghost_i3p *peer, const i3p_member *member)
{
    return member->mark.stands ? min_of(member->owed.status_by, ghost_marks_due(peer, member))
                               : member->owed.status_by;
}

static ghost_time next_due(ghost_i3p *peer, i3p_member *member)
{
    if (!ghost_contact_address(member->contact, peer->now)) /* MEMBER-11 */
        return GHOST_NEVER;
    ghost_time due = min_of(min_of(member->owed.ack_by, member->owed.extras_by), status_due(peer, member));
    if (due > peer->now)
        due = min_of(due, policy_of(peer)->due(peer, member));
    return max_of(due, ghost_link_free_at(&member->contact->link, peer->game.rate_limit)); /* LINK-6 */
}

/* SIGNED-3: a member that may not know the peer's key would drop a datagram without it. */
static bool needs_own_key(const ghost_i3p *peer, const i3p_member *member)
{
    return i3p_is_signed(peer) && !member->owed.crowded &&
           !i3p_has(member->view.follows | member->view.asks, I3P_SELF);
}

static bool write_game(const ghost_i3p *peer, wire_writer *writer)
{
    return ghost_wire_write_item(writer, WIRE_GAME, peer->game_body, peer->game_body_size);
}

/* False if some has to wait for the next datagram. Any one signal fits beside the own row alone. */
static bool write_owed(ghost_i3p *peer, i3p_member *member, wire_writer *writer)
{
    i3p_owed *owed = &member->owed;
    if (needs_own_key(peer, member) && ghost_introductions_write_own(peer, writer))
        owed->own_key = false;
    if (owed->status_by != GHOST_NEVER || status_due(peer, member) <= peer->now) {
        if (!ghost_status_write(peer, member, writer))
            return false;
        owed->status_by = GHOST_NEVER;
    }
    if (owed->own_key && i3p_is_signed(peer) && !ghost_introductions_write_own(peer, writer))
        return false;
    owed->own_key = false;
    if (owed->game && !write_game(peer, writer))
        return false;
    owed->game = false;
    if (owed->links && !ghost_link_reports_write(peer, writer))
        return false;
    owed->links = false;
    if ((member->introductions.owed_members | member->introductions.owed_statuses) &&
        !ghost_introductions_write(peer, member, writer))
        return false;
    return (!member->forwarding.owed_oldest || ghost_forwarding_write_oldest(peer, member, writer)) &&
           !owed->rows;
}

static void send_to_member(ghost_i3p *peer, i3p_member *member, ghost_datagram *datagram)
{
    i3p_contact *contact = member->contact;
    i3p_owed *owed = &member->owed;
    wire_writer writer = begin_datagram(peer, &contact->link, contact->id, datagram);
    if (peer->settings.policy == GHOST_POLICY_NAIVE && !member->owed.crowded &&
        peer->matrix.row.count <= NAIVE_WHOLE_MATRIX)
        owed->rows = peer->membership.members & ~i3p_bit(member->slot);
    owed->rows = ghost_matrix_write(peer, &writer, owed->rows);
    member->owed.crowded = !write_owed(peer, member, &writer);
    owed->ack_by = GHOST_NEVER;
    owed->extras_by = member->owed.crowded ? peer->now : GHOST_NEVER;
    if (member->relay.asked_for)
        ghost_relay_write_request(peer, member, &writer);
    policy_of(peer)->fill(peer, member, &writer);
    end_datagram(peer, &contact->link, contact, &writer, datagram);
    i3p_quality_note_sent(&member->quality, datagram->size);
}

/* MEMBER-13, CELL-6 */
static bool send_to_stranger(ghost_i3p *peer, i3p_contact *contact, ghost_datagram *datagram)
{
    if (!ghost_contact_address(contact, peer->now) ||
        peer->now < ghost_link_free_at(&contact->link, peer->game.rate_limit))
        return false;
    wire_writer writer = begin_datagram(peer, &contact->link, contact->id, datagram);
    ghost_matrix_write(peer, &writer, 0);
    if (i3p_is_signed(peer))
        ghost_introductions_write_own(peer, &writer);
    ghost_status_write(peer, NULL, &writer);
    write_game(peer, &writer);
    end_datagram(peer, &contact->link, contact, &writer, datagram);
    return true;
}

static bool transmit_to_stranger(ghost_i3p *peer, ghost_datagram *datagram)
{
    for (i3p_contact *contact; (contact = ghost_contacts_take_owed(&peer->contacts));)
        if (send_to_stranger(peer, contact, datagram))
            return true;
    return false;
}

static bool transmit_to_one_of(ghost_i3p *peer, i3p_slots members, ghost_datagram *datagram)
{
    while (members) {
        i3p_member *member = i3p_next(peer, &members);
        if (member->owed.send_at > peer->now)
            continue;
        member->owed.send_at = next_due(peer, member);
        if (member->owed.send_at > peer->now)
            continue;
        send_to_member(peer, member, datagram);
        peer->schedule.next_recipient = member->slot;
        return true;
    }
    return false;
}

bool ghost_transmit_next(ghost_i3p *peer, ghost_datagram *datagram)
{
    if (transmit_to_server(peer, datagram))
        return true;
    if (peer->contacts.any_owed_status && transmit_to_stranger(peer, datagram))
        return true;
    if (peer->schedule.send_at > peer->now)
        return false;
    i3p_slots served = i3p_bit(peer->schedule.next_recipient) - 1;
    if (transmit_to_one_of(peer, peer->membership.members & ~served, datagram) ||
        transmit_to_one_of(peer, peer->membership.members & served, datagram))
        return true;
    peer->schedule.next_recipient = 0;
    peer->schedule.send_at = GHOST_NEVER;
    for (i3p_slots rest = peer->membership.members; rest;)
        peer->schedule.send_at = min_of(peer->schedule.send_at, i3p_next(peer, &rest)->owed.send_at);
    return false;
}
