/* The peer's side of the bootstrap exchange (spec/membership.md, Joining). */
#include "i3p/modules.h"

enum {
    JOIN_EVERY = 250 * I3P_MILLISECOND,
    REFRESH_EVERY = 900 * I3P_MILLISECOND,
    CELL_REFRESH_EVERY = 100 * I3P_MILLISECOND
};

void ghost_joining_start(ghost_i3p *peer)
{
    i3p_server *server = &peer->server;
    ghost_link_init(&server->link);
    ghost_fill_random(&peer->settings.random, server->nonce, sizeof server->nonce); /* MEMBER-1 */
    server->request_at = peer->now;
    server->cell_repeats_until = I3P_LONG_AGO;
    bool endless = peer->settings.join_timeout >= GHOST_NEVER - max_of(peer->now, 0);
    server->give_up_at = endless ? GHOST_NEVER : peer->now + peer->settings.join_timeout;
    i3p_arm(peer, I3P_TIMER_LEAVE, server->give_up_at);
}

void ghost_joining_check_timeout(ghost_i3p *peer)
{
    if (peer->now >= peer->server.give_up_at)
        ghost_leave_fall_silent(peer, GHOST_EVENT_JOIN_FAILED, 0);
}

static wire_bytes first_game_body(const i3p_arrival *arrival)
{
    const i3p_signal *signal = arrival->signals;
    while (signal->item.type != WIRE_GAME) /* a WELCOME without one is malformed */
        signal++;
    return signal->item.body;
}

/* MEMBER-1 */
static bool join(ghost_i3p *peer, const i3p_arrival *arrival)
{
    wire_bytes body = first_game_body(arrival);
    wire_reader reader = wire_reader_of(body);
    wire_game game;
    ghost_wire_read_game(&reader, peer->settings.trust, &game);
    if (i3p_is_signed(peer) && !ghost_trust_take_welcome(peer, arrival, body, game.server_key))
        return false;
    peer->phase = I3P_PLAYING;
    peer->id = arrival->datagram.header.recipient;
    peer->game_id = arrival->datagram.header.game;
    peer->game = game.parameters;
    peer->game_time_offset = arrival->datagram.handshake.elapsed - peer->now;
    peer->game_body_size = body.size;
    memcpy(peer->game_body, body.data, body.size);
    if (peer->settings.trust != GHOST_TRUST_OPEN)
        ghost_wire_log_game_key(&peer->settings.key_log, peer->game_id, peer->settings.game_key);
    ghost_matrix_add_slot(peer, peer->id, I3P_SELF);
    ghost_matrix_new_version(peer);
    peer->server.request_at = peer->now + REFRESH_EVERY;
    peer->round_at = peer->now;
    i3p_arm(peer, I3P_TIMER_ROUND, peer->now);
    peer->has_cell &= i3p_has_cells(peer);
    if (peer->has_cell)
        ghost_cells_enter(peer, &peer->cell); /* CELL-1 */
    ghost_events_emit(peer, (i3p_queued_event){.kind = GHOST_EVENT_JOINED, .peer = peer->id});
    return true;
}

static ghost_reception take_welcome(ghost_i3p *peer, i3p_arrival *arrival)
{
    i3p_server *server = &peer->server;
    const wire_header *header = &arrival->datagram.header;
    if (ghost_link_is_replay(&server->link, header->number))
        return GHOST_DROPPED_REPLAYED;
    if (!ghost_events_reserve(peer, arrival->signal_count))
        return GHOST_DROPPED_NO_MEMORY;
    if (peer->phase == I3P_JOINING && !join(peer, arrival))
        return GHOST_DROPPED_UNAUTHENTIC;
    ghost_link_accept(peer, &server->link, header);
    /* A server need not echo, and then any WELCOME has to pass for the answer. */
    if (server->cell_request && (!header->echo_number || header->echo_number >= server->cell_request)) {
        server->cell_answered = true;
        server->cell_repeats_until = I3P_LONG_AGO;
        if (server->request_at > peer->now)
            server->request_at = server->link.sent_at + REFRESH_EVERY;
    }
    ghost_trust_check_signals(peer, arrival);
    for (const i3p_signal *signal = arrival->signals; signal < arrival->signals + arrival->signal_count;
         signal++)
        if (signal->item.type == WIRE_MEMBER && !signal->ignored)
            ghost_introductions_take(peer, signal->item.body, true);
    return GHOST_ACCEPTED;
}

ghost_reception ghost_joining_receive(ghost_i3p *peer, i3p_arrival *arrival)
{
    const wire_handshake *answer = &arrival->datagram.handshake;
    if (memcmp(answer->nonce, peer->server.nonce, WIRE_NONCE_SIZE) != 0) /* MEMBER-1 */
        return GHOST_DROPPED_MISDIRECTED;
    if (!ghost_trust_mac_is_correct(peer, arrival, NULL))
        return GHOST_DROPPED_UNAUTHENTIC;
    if (arrival->datagram.kind == WIRE_WELCOME)
        return take_welcome(peer, arrival);
    if (arrival->datagram.kind == WIRE_CHALLENGE) { /* MEMBER-1, MEMBER-2 */
        memcpy(peer->server.cookie, answer->cookie, WIRE_COOKIE_SIZE);
        peer->server.request_at = peer->now;
    } else if (peer->phase == I3P_JOINING) {
        ghost_leave_fall_silent(peer, GHOST_EVENT_DENIED, answer->reason);
    }
    return GHOST_ACCEPTED;
}

ghost_time ghost_joining_deadline(const ghost_i3p *peer)
{
    return max_of(peer->server.request_at, ghost_link_free_at(peer, &peer->server.link));
}

static void describe_refresh(const ghost_i3p *peer, wire_handshake *request)
{
    request->type = WIRE_REFRESH;
    request->leaving = peer->phase == I3P_FAREWELL; /* MEMBER-12 */
    request->has_cell = peer->has_cell;
    request->cell = peer->cell;
    /* A member that is out of reach may have moved, so the server is left to introduce it again. */
    for (i3p_slots rest = peer->members; rest;) {
        const i3p_contact *contact = i3p_next(peer, &rest)->contact;
        if (i3p_is_reachable(peer, contact))
            ghost_wire_set_add(&request->known, contact->id);
    }
}

bool ghost_joining_transmit(ghost_i3p *peer, ghost_datagram *datagram)
{
    i3p_server *server = &peer->server;
    if (peer->now < server->request_at || peer->now < ghost_joining_deadline(peer))
        return false;
    wire_handshake request = {.type = WIRE_JOIN, .application = peer->settings.application};
    memcpy(request.nonce, server->nonce, WIRE_NONCE_SIZE);
    memcpy(request.cookie, server->cookie, WIRE_COOKIE_SIZE);
    wire_writer writer = ghost_link_begin(peer, &server->link, WIRE_SERVER, datagram);
    if (peer->phase == I3P_JOINING) {
        request.key = i3p_is_signed(peer) ? peer->key_pair.public_key : NULL;
        server->request_at = peer->now + JOIN_EVERY; /* MEMBER-1 */
    } else {
        describe_refresh(peer, &request);
        if (peer->has_cell && !server->cell_request)
            server->cell_request = server->link.sent_number;
        /* MEMBER-2, CELL-1, CELL-6 */
        server->request_at =
            peer->now + (peer->now < server->cell_repeats_until ? CELL_REFRESH_EVERY : REFRESH_EVERY);
    }
    ghost_wire_write_handshake(&writer, &request);
    datagram->to = peer->settings.bootstrap;
    ghost_link_end(peer, &server->link, &writer, peer->settings.game_key, datagram);
    return true;
}
