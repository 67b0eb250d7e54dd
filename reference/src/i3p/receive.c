#include "i3p/receive.h"

#include "i3p/peer.h"
#include "i3p/transmit.h"

/* An opened datagram, and what the peer has decided about each of its signals. */
typedef struct i3p_arrival {
    const ghost_address *from;
    size_t known_signals;
    bool ignored[WIRE_MAX_SIGNALS];        /* SIGNED-2, SIGNED-3 */
    i3p_message *blocks[WIRE_MAX_SIGNALS]; /* set aside for a MESSAGE */
    wire_datagram datagram;
} i3p_arrival;

/* WIRE-3 */
static bool is_for_this_peer(const ghost_i3p *peer, const wire_header *header)
{
    if (header->trust != peer->settings.trust || (peer->game_id && header->game != peer->game_id))
        return false;
    return i3p_is_joining(peer) ? header->sender == WIRE_SERVER : header->recipient == peer->id;
}

static void begin_arrival(i3p_arrival *arrival, const ghost_address *from)
{
    arrival->from = from;
    arrival->known_signals = 0;
    for (size_t i = 0; i < arrival->datagram.signal_count; i++) {
        uint8_t type = arrival->datagram.signals[i].type;
        bool known = type == WIRE_MESSAGE || ghost_wire_signal_name(type);
        arrival->known_signals += known;
        arrival->ignored[i] = false;
        arrival->blocks[i] = NULL;
    }
}

static bool set_memory_aside(ghost_i3p *peer, i3p_arrival *arrival)
{
    for (size_t i = 0; i < arrival->datagram.signal_count; i++) {
        const wire_signal *signal = &arrival->datagram.signals[i];
        if (signal->type == WIRE_MESSAGE && !arrival->ignored[i] &&
            !ghost_delivery_prepare(peer, signal, &arrival->blocks[i]))
            return false;
    }
    return i3p_reserve_events(peer, arrival->known_signals + 1);
}

static void return_unused_memory(i3p_pool *pool, const i3p_arrival *arrival)
{
    for (size_t i = 0; i < arrival->datagram.signal_count; i++)
        if (arrival->blocks[i])
            ghost_pool_release(pool, arrival->blocks[i]);
}

/* NULL if it is not, or no longer, a member. */
static i3p_member *as_member(const ghost_i3p *peer, const i3p_contact *contact, i3p_member *known)
{
    if (contact->removed_for)
        return NULL;
    return known ? known : i3p_find_member(peer, contact->id);
}

/* WIRE-5: any other signal is skipped. */
static void take_hint(ghost_i3p *peer, i3p_member *member, const wire_signal *signal)
{
    if (signal->type == WIRE_LINKS) {
        wire_links links;
        ghost_wire_get_links(signal, &links);
        ghost_link_reports_take(&member->reports, &peer->matrix.index, &links);
    } else if (signal->type == WIRE_RELAY) {
        wire_set origins;
        ghost_wire_get_relay(signal, &origins);
        ghost_relay_take_request(peer, member, &origins);
    } else if (signal->type == WIRE_SUPPLY) {
        ghost_relay_take_supply(peer, member, &signal->supply);
    }
}

/* Returns the sender as a member, which its signals may have made it or ended. */
static i3p_member *take_signals(ghost_i3p *peer, i3p_arrival *arrival, const i3p_contact *sender,
                                i3p_member *member)
{
    bool has_message = false;
    bool made_progress = false;
    for (size_t i = 0; i < arrival->datagram.signal_count; i++) {
        const wire_signal *signal = &arrival->datagram.signals[i];
        has_message |= signal->type == WIRE_MESSAGE;
        if (arrival->ignored[i])
            continue;
        if (signal->type == WIRE_MESSAGE)
            made_progress |= ghost_delivery_take(peer, signal, &arrival->blocks[i], sender->id);
        else if (signal->type == WIRE_STATUS)
            ghost_status_take(peer, &arrival->datagram, signal);
        else if (signal->type == WIRE_MEMBER)
            ghost_introductions_take(peer, &signal->member, arrival->from, member != NULL);
        else if (member)
            take_hint(peer, member, signal);
        member = as_member(peer, sender, member);
    }
    if (member && has_message) /* LINK-5 */
        ghost_selection_owe_ack(peer, member,
                                arrival->datagram.header.urgent ||
                                    (!made_progress && !ghost_selection_is_streaming(peer)));
    return member;
}

static void measure_link(ghost_i3p *peer, i3p_member *member, const wire_header *header,
                         const i3p_link *before)
{
    if (member->relay.chosen && !i3p_is_heard(peer, member)) /* its relay may be needed no longer */
        i3p_arm(&peer->timers, I3P_TIMER_RELAY, peer->now);
    if (ghost_quality_measure(&member->quality, &member->contact->link, &before->received, header, peer->now,
                              i3p_timestamp(peer)))
        i3p_owe_links(&member->owed); /* so that its repeats start without waiting for the round */
    i3p_arm(&peer->timers, I3P_TIMER_RELAY, member->quality.heard_until + 1);
}

/* `before` is the link as it was until this datagram. */
static void take_from_member(ghost_i3p *peer, i3p_member *member, const wire_datagram *datagram,
                             const i3p_link *before)
{
    const wire_header *header = &datagram->header;
    bool newest = header->number > before->received.highest_number;
    i3p_note_news(&member->membership, peer->now);
    measure_link(peer, member, header, before);
    ghost_matrix_take(peer, member, &datagram->matrix, newest);
    ghost_selection_note_datagram(peer, member, header->urgent, newest,
                                  i3p_link_is_reachable(before, peer->now));
}

static void take_datagram(ghost_i3p *peer, i3p_arrival *arrival, i3p_contact *sender, i3p_member *member)
{
    const wire_datagram *datagram = &arrival->datagram;
    i3p_link before = sender->link;
    ghost_contact_accept(sender, &datagram->header, arrival->from, peer->now);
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
        sender = i3p_is_signed(peer) ? ghost_trust_learn_sender(peer, &arrival->datagram, arrival->ignored)
                                     : ghost_contacts_obtain(&peer->contacts, &peer->settings.allocator,
                                                             arrival->datagram.header.sender);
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
    i3p_member *member = i3p_find_member(peer, header->sender);
    i3p_contact *sender = member ? member->contact : ghost_contacts_find(&peer->contacts, header->sender);
    if (!ghost_trust_mac_is_correct(peer, &arrival->datagram, sender)) /* KEYED-2 */
        return GHOST_DROPPED_UNAUTHENTIC;
    if (sender && sender->removed_for == GHOST_REASON_LEAVE)
        return GHOST_DROPPED_UNWANTED;
    if (sender && ghost_replay_window_refuses(&sender->link.received, header->number)) /* LINK-4 */
        return GHOST_DROPPED_REPLAYED;
    if (!sender && ghost_contacts_has_forgotten(&peer->contacts, header->sender)) /* MEMBER-20 */
        return GHOST_DROPPED_UNWANTED;
    if (!ghost_trust_check_signals(peer, &arrival->datagram, arrival->ignored)) /* SIGNED-2 */
        return GHOST_DROPPED_UNAUTHENTIC;
    ghost_reception reception = admit_and_accept(peer, arrival, sender, member);
    return_unused_memory(&peer->pool, arrival);
    return reception;
}

/* MEMBER-1. False if it fails SIGNED-3. */
static bool take_first_welcome(ghost_i3p *peer, const wire_datagram *welcome)
{
    const wire_signal *signal = ghost_wire_find_signal(welcome, WIRE_GAME); /* without one it is malformed */
    wire_game game;
    ghost_wire_get_game(welcome, signal, &game);
    if (i3p_is_signed(peer) &&
        !ghost_trust_take_welcome(&peer->trust, &peer->settings, welcome, signal->body, game.server_key))
        return false;
    ghost_i3p_enter_game(peer, welcome, &game.parameters, signal->body);
    return true;
}

static ghost_reception receive_welcome(ghost_i3p *peer, i3p_arrival *arrival)
{
    const wire_datagram *welcome = &arrival->datagram;
    if (ghost_replay_window_refuses(&peer->joining.link.received, welcome->header.number)) /* LINK-4 */
        return GHOST_DROPPED_REPLAYED;
    if (!i3p_reserve_events(peer, arrival->known_signals))
        return GHOST_DROPPED_NO_MEMORY;
    if (i3p_is_joining(peer) && !take_first_welcome(peer, welcome))
        return GHOST_DROPPED_UNAUTHENTIC;
    ghost_joining_take_welcome(&peer->joining, &welcome->header, peer->now);
    ghost_trust_check_signals(peer, welcome, arrival->ignored); /* no signal of a WELCOME can drop it */
    ghost_introductions_take_welcome(peer, welcome, arrival->from, arrival->ignored);
    ghost_joining_check_clock(peer, welcome->handshake.elapsed);
    return GHOST_ACCEPTED;
}

static ghost_reception receive_from_server(ghost_i3p *peer, i3p_arrival *arrival)
{
    const wire_datagram *datagram = &arrival->datagram;
    if (!ghost_joining_has_nonce(&peer->joining, &datagram->handshake)) /* MEMBER-1 */
        return GHOST_DROPPED_MISDIRECTED;
    if (!ghost_trust_mac_is_correct(peer, datagram, NULL)) /* KEYED-2 */
        return GHOST_DROPPED_UNAUTHENTIC;
    if (datagram->kind == WIRE_CHALLENGE && ghost_wire_find_signal(datagram, WIRE_PIPELINE))
        ghost_joining_note_pipelined(&peer->joining);
    if (datagram->kind == WIRE_WELCOME)
        return receive_welcome(peer, arrival);
    if (datagram->kind == WIRE_CHALLENGE)
        ghost_joining_take_challenge(&peer->joining, &datagram->handshake, peer->now);
    else if (i3p_is_joining(peer))
        ghost_leaving_fall_silent(peer, GHOST_EVENT_DENIED, datagram->handshake.reason);
    return GHOST_ACCEPTED;
}

ghost_reception ghost_receive_datagram(ghost_i3p *peer, const ghost_address *from, wire_bytes bytes)
{
    i3p_arrival arrival;
    wire_status status = ghost_wire_open(bytes, &arrival.datagram);
    if (status == WIRE_MALFORMED || status == WIRE_FOREIGN) /* WIRE-2 */
        return GHOST_DROPPED_MALFORMED;
    if (peer->leaving.stage == I3P_SILENT)
        return GHOST_DROPPED_UNWANTED;
    if (!is_for_this_peer(peer, &arrival.datagram.header))
        return GHOST_DROPPED_MISDIRECTED;
    if (status == WIRE_UNKNOWN_CRITICAL) /* WIRE-4 */
        return GHOST_DROPPED_UNKNOWN_CRITICAL;
    begin_arrival(&arrival, from);
    if (arrival.datagram.header.sender == WIRE_SERVER)
        return receive_from_server(peer, &arrival);
    return receive_from_peer(peer, &arrival);
}
