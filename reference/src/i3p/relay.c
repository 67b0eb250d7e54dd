/* Going round dead and slow links (FORWARD-6). The peer that misses an origin picks one relay and asks it. */
#include "i3p/modules.h"

enum {
    RELAY_LASTS = 250 * I3P_MILLISECOND,
    ASK_EVERY = 100 * I3P_MILLISECOND,
    ACTIVE_FOR = 2 * I3P_SECOND,
    SUSPICIOUS_SILENCE = 60 * I3P_MILLISECOND,
    UNREPORTED_ROUND_TRIP = 200 * I3P_MILLISECOND,
    DELAY_PER_LOSS_STEP = 500,              /* what a 255th of loss counts as, in microseconds */
    SMALLEST_SAVING = 10 * I3P_MILLISECOND, /* a detour must also save this much of a round trip */
    SECOND_HAND_PENALTY = 10 * I3P_SECOND   /* for a relay that does not hear the origin either */
};

static bool relays(const ghost_i3p *peer)
{
    return peer->settings.relaying && peer->settings.policy == GHOST_POLICY_SCORED;
}

static ghost_time direct_cost(const i3p_member *member)
{
    const i3p_quality *quality = &member->quality;
    return (quality->has_round_trip ? quality->usual_round_trip : UNREPORTED_ROUND_TRIP) +
           (ghost_time)(quality->loss_in * I3P_LOSS_SCALE * DELAY_PER_LOSS_STEP);
}

/* GHOST_NEVER if it cannot relay that origin. */
static ghost_time cost_through(const ghost_i3p *peer, const i3p_member *relay, const i3p_member *origin)
{
    const i3p_view *view = &relay->view;
    uint8_t slot = origin->slot;
    if (relay == origin || !i3p_is_heard(peer, relay) || !i3p_has(view->follows & ~view->cannot_supply, slot))
        return GHOST_NEVER;
    ghost_time cost = direct_cost(relay) +
                      (view->round_trips[slot] ? view->round_trips[slot] : UNREPORTED_ROUND_TRIP) +
                      (ghost_time)view->losses[slot] * DELAY_PER_LOSS_STEP;
    if (!i3p_has(view->hears, I3P_SELF))
        cost += UNREPORTED_ROUND_TRIP; /* the request may not get there */
    if (i3p_has(view->hears, slot))
        return cost;
    /* It may have a relay of its own. */
    bool is_ahead = i3p_entry_of(relay, slot) > origin->queue.entry;
    return is_ahead || origin->relay == relay->slot ? cost + SECOND_HAND_PENALTY * (is_ahead ? 1 : 2)
                                                    : GHOST_NEVER;
}

/* I3P_SELF if there is none. The present relay is favoured, since a change costs a round trip. */
static uint8_t best_relay(const ghost_i3p *peer, const i3p_member *origin, ghost_time *best_cost)
{
    uint8_t best = I3P_SELF;
    *best_cost = GHOST_NEVER;
    for (i3p_slots rest = peer->members; rest;) {
        const i3p_member *relay = i3p_next(peer, &rest);
        ghost_time cost = cost_through(peer, relay, origin);
        if (cost != GHOST_NEVER && relay->slot == origin->relay)
            cost -= cost / 8;
        if (cost < *best_cost) {
            *best_cost = cost;
            best = relay->slot;
        }
    }
    return best;
}

void ghost_relay_find_detours(ghost_i3p *peer)
{
    for (i3p_slots rest = relays(peer) ? peer->members : 0; rest;) {
        i3p_member *origin = i3p_next(peer, &rest);
        ghost_time direct = direct_cost(origin);
        ghost_time cost;
        uint8_t relay = best_relay(peer, origin, &cost);
        bool better = relay && origin->quality.has_round_trip &&
                      cost + SMALLEST_SAVING + origin->quality.jitter <= direct &&
                      cost * 100 < direct * (100 - (ghost_time)peer->settings.detour_advantage);
        origin->detour = better ? relay : I3P_SELF;
    }
}

static bool others_are_ahead(const ghost_i3p *peer, const i3p_member *origin)
{
    for (i3p_slots rest = peer->members; rest;)
        if (i3p_entry_of(i3p_next(peer, &rest), origin->slot) > origin->queue.entry)
            return true;
    return false;
}

/* LINK-8. The pace of a link that was idle says nothing, but the others' rows show what it should have
 * brought. */
static void doubt_silent_link(const ghost_i3p *peer, i3p_member *origin)
{
    if (origin->followed && i3p_is_heard(peer, origin) &&
        peer->now - origin->contact->link.accepted_at > SUSPICIOUS_SILENCE + 4 * origin->quality.jitter &&
        others_are_ahead(peer, origin))
        origin->quality.heard_until = peer->now - 1;
}

static uint8_t choose_relay(const ghost_i3p *peer, const i3p_member *origin)
{
    bool heard = i3p_is_heard(peer, origin);
    if (!origin->followed || (heard && !origin->detour))
        return I3P_SELF;
    if (peer->now - origin->message_at > ACTIVE_FOR && !others_are_ahead(peer, origin))
        return I3P_SELF;
    ghost_time cost;
    return heard ? origin->detour : best_relay(peer, origin, &cost);
}

void ghost_relay_run(ghost_i3p *peer)
{
    if (!relays(peer))
        return;
    for (i3p_slots rest = peer->members; rest;) {
        i3p_member *origin = i3p_next(peer, &rest);
        doubt_silent_link(peer, origin);
        if (i3p_is_heard(peer, origin))
            i3p_arm(peer, I3P_TIMER_RELAY, origin->quality.heard_until + 1);
        uint8_t chosen = choose_relay(peer, origin);
        bool changed = chosen != origin->relay;
        if (changed && origin->relay)
            peer->slots[origin->relay]->relay_wanted &= ~i3p_bit(origin->slot);
        origin->relay = chosen;
        if (!chosen)
            continue;
        /* The request rides in every datagram to the relay. */
        i3p_member *relay = peer->slots[chosen];
        relay->relay_wanted |= i3p_bit(origin->slot);
        ghost_time wait = max_of(relay->contact->link.sent_at + ASK_EVERY - peer->now, 0);
        i3p_owe(peer, relay, &relay->owed.ack_by, changed ? 0 : wait);
        i3p_arm(peer, I3P_TIMER_RELAY, peer->now + ASK_EVERY / 2);
    }
}

void ghost_relay_write_request(const ghost_i3p *peer, const i3p_member *member, wire_writer *writer)
{
    wire_set origins;
    origins.count = 0;
    for (i3p_slots rest = member->relay_wanted; rest;)
        ghost_wire_set_add(&origins, i3p_next(peer, &rest)->contact->id);
    ghost_wire_write_set_item(writer, WIRE_RELAY, &origins);
}

void ghost_relay_take_request(ghost_i3p *peer, i3p_member *member, wire_bytes body)
{
    wire_reader reader = wire_reader_of(body);
    wire_set origins;
    ghost_wire_read_set(&reader, false, &origins);
    for (size_t i = 0; relays(peer) && i < origins.count; i++) {
        uint8_t slot = ghost_matrix_slot(peer, origins.ids[i]);
        if (slot == I3P_NO_SLOT || slot == I3P_SELF || slot == member->slot)
            continue;
        ghost_selection_open_stream(peer, member, slot, peer->now + RELAY_LASTS);
        /* Their acknowledgements need the detour too. */
        member->owed.rows |= i3p_bit(slot);
        peer->slots[slot]->owed.rows |= i3p_bit(member->slot);
    }
}

void ghost_relay_take_supply(ghost_i3p *peer, i3p_member *member, wire_bytes body)
{
    wire_reader reader = wire_reader_of(body);
    wire_supply supply;
    ghost_wire_read_supply(&reader, &supply);
    const i3p_member *origin = ghost_matrix_member(peer, supply.origin);
    if (origin && origin->queue.entry + 1 < supply.oldest)
        member->view.cannot_supply |= i3p_bit(origin->slot);
}

void ghost_relay_pass_on(ghost_i3p *peer, i3p_member *origin)
{
    for (i3p_slots rest = origin->relayed_to; rest;) {
        i3p_member *member = i3p_next(peer, &rest);
        if (i3p_has(member->open_streams, origin->slot))
            i3p_attend(peer, member, peer->now);
        else
            origin->relayed_to &= ~i3p_bit(member->slot);
    }
}

unsigned ghost_relay_rank(const ghost_i3p *peer, const i3p_member *member, const i3p_member *origin)
{
    unsigned rank = 0;
    for (i3p_slots rest = member->view.hears & peer->members & ~i3p_bit(origin->slot); rest;) {
        const i3p_member *rival = i3p_next(peer, &rest);
        rank += rival->contact->id < peer->id &&
                (i3p_has(rival->view.hears, origin->slot) || !i3p_has(rival->view.follows, origin->slot));
    }
    return rank;
}

/* For a member that misses the origin and has asked nobody, or has asked in vain. The paper's popularity:
 * each peer that is likelier to step in gets its time first. */
void ghost_relay_consider_volunteering(ghost_i3p *peer, i3p_member *member, i3p_member *origin,
                                       ghost_time stuck_for)
{
    ghost_time patience = ghost_quality_round_trip(member) + peer->game.ack_deadline;
    if (!relays(peer) || stuck_for < patience)
        return;
    /* Counted from the message's arrival, since FORWARD-1 keeps starting the other clock again. */
    const i3p_message *oldest = i3p_queue_get(&origin->queue, i3p_entry_of(member, origin->slot) + 1);
    ghost_time turn = patience * peer->settings.popularity / 100 * ghost_relay_rank(peer, member, origin);
    if (peer->now - oldest->stored_at >= patience + turn)
        ghost_selection_open_stream(peer, member, origin->slot, peer->now + RELAY_LASTS);
}
