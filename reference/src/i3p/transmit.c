/* Which peer is next owed a datagram, and what goes into it. */
#include "i3p/modules.h"

enum {
    NAIVE_WHOLE_MATRIX = 16 /* with more columns it would leave too little room for messages */
};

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
    if (!ghost_contact_address(peer, member->contact)) /* MEMBER-11 */
        return GHOST_NEVER;
    ghost_time due = min_of(min_of(member->owed.ack_by, member->owed.extras_by), status_due(peer, member));
    if (due > peer->now)
        due = min_of(due, policy_of(peer)->due(peer, member));
    return max_of(due, ghost_link_free_at(peer, &member->contact->link)); /* LINK-6 */
}

/* SIGNED-3: a member that may not know the peer's key would drop a datagram without it. */
static bool needs_own_key(const ghost_i3p *peer, const i3p_member *member)
{
    return i3p_is_signed(peer) && !member->crowded &&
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
    if (owed->links && !ghost_quality_write_links(peer, writer))
        return false;
    owed->links = false;
    if ((owed->introductions | owed->statuses) && !ghost_introductions_write(peer, member, writer))
        return false;
    return (!owed->oldest || ghost_forwarding_write_oldest(peer, member, writer)) && !owed->rows;
}

static void send_to_member(ghost_i3p *peer, i3p_member *member, ghost_datagram *datagram)
{
    i3p_contact *contact = member->contact;
    i3p_owed *owed = &member->owed;
    wire_writer writer = ghost_link_begin(peer, &contact->link, contact->id, datagram);
    if (peer->settings.policy == GHOST_POLICY_NAIVE && !member->crowded &&
        peer->row.count <= NAIVE_WHOLE_MATRIX)
        owed->rows = peer->members & ~i3p_bit(member->slot);
    ghost_matrix_write(peer, &writer, &owed->rows);
    member->crowded = !write_owed(peer, member, &writer);
    owed->ack_by = GHOST_NEVER;
    owed->extras_by = member->crowded ? peer->now : GHOST_NEVER;
    if (member->relay_wanted)
        ghost_relay_write_request(peer, member, &writer);
    policy_of(peer)->fill(peer, member, &writer);
    datagram->to = *ghost_contact_address(peer, contact);
    ghost_link_end(peer, &contact->link, &writer, ghost_trust_mac_key(peer, contact), datagram);
    member->quality.bytes_sent += datagram->size;
}

/* MEMBER-13, CELL-6 */
static bool send_to_stranger(ghost_i3p *peer, i3p_contact *contact, ghost_datagram *datagram)
{
    const ghost_address *address = ghost_contact_address(peer, contact);
    contact->owed_status = false;
    if (!address || peer->now < ghost_link_free_at(peer, &contact->link))
        return false;
    wire_writer writer = ghost_link_begin(peer, &contact->link, contact->id, datagram);
    i3p_slots no_rows = 0;
    ghost_matrix_write(peer, &writer, &no_rows);
    if (i3p_is_signed(peer))
        ghost_introductions_write_own(peer, &writer);
    ghost_status_write(peer, NULL, &writer);
    write_game(peer, &writer);
    datagram->to = *address;
    ghost_link_end(peer, &contact->link, &writer, ghost_trust_mac_key(peer, contact), datagram);
    return true;
}

static bool transmit_to_stranger(ghost_i3p *peer, ghost_datagram *datagram)
{
    for (size_t i = 0; i < peer->contact_count; i++)
        if (peer->contacts[i]->owed_status && send_to_stranger(peer, peer->contacts[i], datagram))
            return true;
    peer->strangers_owed = false;
    return false;
}

static bool transmit_to_one_of(ghost_i3p *peer, i3p_slots members, ghost_datagram *datagram)
{
    while (members) {
        i3p_member *member = i3p_next(peer, &members);
        if (member->send_at > peer->now)
            continue;
        member->send_at = next_due(peer, member);
        if (member->send_at > peer->now)
            continue;
        send_to_member(peer, member, datagram);
        peer->next_recipient = member->slot;
        return true;
    }
    return false;
}

bool ghost_transmit_to_peer(ghost_i3p *peer, ghost_datagram *datagram)
{
    if (peer->strangers_owed && transmit_to_stranger(peer, datagram))
        return true;
    if (peer->send_at > peer->now)
        return false;
    i3p_slots served = i3p_bit(peer->next_recipient) - 1;
    if (transmit_to_one_of(peer, peer->members & ~served, datagram) ||
        transmit_to_one_of(peer, peer->members & served, datagram))
        return true;
    peer->next_recipient = 0;
    peer->send_at = GHOST_NEVER;
    for (i3p_slots rest = peer->members; rest;)
        peer->send_at = min_of(peer->send_at, i3p_next(peer, &rest)->send_at);
    return false;
}
