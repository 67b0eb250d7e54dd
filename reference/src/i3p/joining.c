#include "i3p/joining.h"

#include "i3p/peer.h"
#include "wire/local.h"

enum {
    JOIN_EVERY = 250 * I3P_MILLISECOND,
    REFRESH_EVERY = 900 * I3P_MILLISECOND,
    CELL_REFRESH_EVERY = 100 * I3P_MILLISECOND,
    REPEAT_CELL_REFRESH_FOR = 2 * I3P_SECOND,
    LEAST_LAG = 500 * I3P_MILLISECOND,
    DRIFT_DIVISOR = 5000 /* two clocks that each drift by 100 ppm */
};

void ghost_joining_init(i3p_joining *joining, const ghost_i3p_settings *settings, ghost_time now)
{
    *joining = (i3p_joining){.request_at = now, .cell_repeats_until = I3P_LONG_AGO};
    ghost_link_init(&joining->link);
    ghost_fill_random(&settings->random, joining->nonce, sizeof joining->nonce); /* MEMBER-1 */
    bool endless = settings->join_timeout >= GHOST_NEVER - max_of(now, 0);
    joining->give_up_at = endless ? GHOST_NEVER : now + settings->join_timeout;
}

bool ghost_joining_has_nonce(const i3p_joining *joining, const wire_handshake *answer)
{
    return memcmp(answer->nonce, joining->nonce, WIRE_NONCE_SIZE) == 0;
}

/* MEMBER-1, MEMBER-2 */
void ghost_joining_take_challenge(i3p_joining *joining, const wire_handshake *challenge, ghost_time now)
{
    memcpy(joining->cookie, challenge->cookie, WIRE_COOKIE_SIZE);
    joining->request_at = now;
}

void ghost_joining_note_pipelined(i3p_joining *joining)
{
    joining->game_is_pipelined = true;
}

void ghost_joining_note_joined(i3p_joining *joining, ghost_time now)
{
    joining->request_at = now + REFRESH_EVERY;
}

void ghost_joining_take_welcome(i3p_joining *joining, const wire_header *header, ghost_time now)
{
    ghost_link_accept(&joining->link, header, now);
    /* A server need not echo, and then any WELCOME has to pass for the answer. */
    if (!joining->cell_request || (header->echo_number && header->echo_number < joining->cell_request))
        return;
    joining->cell_answered = true;
    joining->cell_repeats_until = I3P_LONG_AGO;
    if (joining->request_at > now)
        joining->request_at = joining->link.sent_at + REFRESH_EVERY;
}

/* MEMBER-21 */
static void tell_suspended(ghost_i3p *peer, ghost_time lost)
{
    if (peer->joining.was_suspended || !i3p_is_playing(peer) || !i3p_reserve_events(peer, 1))
        return;
    peer->joining.was_suspended = true;
    i3p_emit(peer, (i3p_queued_event){.kind = GHOST_EVENT_SUSPENDED,
                                      .detail = (uint32_t)min_of(lost / I3P_MILLISECOND, UINT32_MAX)});
}

/* A WELCOME that is late makes the peer's clock look ahead, so only a clock that is behind proves anything.
 */
void ghost_joining_check_clock(ghost_i3p *peer, ghost_time elapsed)
{
    ghost_time lag = elapsed - (peer->now + peer->game_time_offset);
    if (lag > max_of(peer->game.clock_lead, LEAST_LAG) + elapsed / DRIFT_DIVISOR)
        tell_suspended(peer, lag);
}

void ghost_joining_set_local(i3p_joining *joining, const ghost_address *local)
{
    joining->local = ghost_wire_scope(local) == WIRE_SCOPE_HOST ? (ghost_address){.port = 0} : *local;
}

void ghost_joining_refresh_at_once(i3p_joining *joining, ghost_time now)
{
    joining->request_at = now;
}

void ghost_joining_note_new_cell(i3p_joining *joining, ghost_time now)
{
    ghost_joining_refresh_at_once(joining, now); /* CELL-1 */
    joining->cell_request = 0;
    joining->cell_repeats_until = now + REPEAT_CELL_REFRESH_FOR; /* CELL-6 */
}

ghost_time ghost_joining_deadline(const i3p_joining *joining, uint32_t rate_limit)
{
    return max_of(joining->request_at, ghost_link_free_at(&joining->link, rate_limit));
}

static void describe_refresh(const ghost_i3p *peer, wire_handshake *request)
{
    request->type = WIRE_REFRESH;
    request->leaving = peer->leaving.stage == I3P_ANNOUNCING; /* MEMBER-12 */
    request->has_cell = peer->cells.has_cell;
    request->cell = peer->cells.cell;
    /* A member that is out of reach may have moved, so the server is left to introduce it again. */
    for (i3p_slots rest = peer->membership.members; rest;) {
        const i3p_contact *contact = i3p_next(peer, &rest)->contact;
        if (i3p_is_reachable(peer, contact))
            ghost_wire_set_add(&request->known, contact->id);
    }
}

void ghost_joining_write_request(ghost_i3p *peer, wire_writer *writer)
{
    i3p_joining *joining = &peer->joining;
    wire_handshake request = {.type = WIRE_JOIN, .application = peer->settings.application};
    memcpy(request.nonce, joining->nonce, WIRE_NONCE_SIZE);
    memcpy(request.cookie, joining->cookie, WIRE_COOKIE_SIZE);
    if (i3p_is_joining(peer)) {
        request.key = i3p_is_signed(peer) ? peer->trust.key_pair.public_key : NULL;
        joining->request_at = peer->now + JOIN_EVERY; /* MEMBER-1 */
    } else {
        if (peer->now - joining->request_at >= I3P_REMEMBERED_FOR) /* the others may have forgotten it */
            tell_suspended(peer, peer->now - joining->request_at);
        describe_refresh(peer, &request);
        if (peer->cells.has_cell && !joining->cell_request)
            joining->cell_request = joining->link.sent_number;
        /* MEMBER-2, MEMBER-16, CELL-1, CELL-6 */
        joining->request_at =
            peer->now + (peer->now < joining->cell_repeats_until ? CELL_REFRESH_EVERY : REFRESH_EVERY);
    }
    ghost_wire_write_handshake(writer, &request);
    if (request.type == WIRE_JOIN && joining->game_is_pipelined) /* PIPELINE-2 */
        ghost_wire_write_item(writer, WIRE_PIPELINE, NULL, 0);
    if (joining->local.port) /* MEMBER-18 */
        ghost_wire_write_local(writer, &(wire_local){peer->id ? peer->id : WIRE_NOBODY, joining->local});
}
