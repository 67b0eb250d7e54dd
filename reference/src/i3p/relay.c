#include "i3p/relay.h"

#include "i3p/peer.h"
#include "i3p/transmit.h"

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
    if (relay == origin || !i3p_is_heard(peer, relay) ||
        !i3p_has(view->follows & ~relay->relay.cannot_supply, slot))
        return GHOST_NEVER;
    ghost_time cost =
        direct_cost(relay) +
        (relay->reports.round_trips[slot] ? relay->reports.round_trips[slot] : UNREPORTED_ROUND_TRIP) +
        (ghost_time)relay->reports.losses[slot] * DELAY_PER_LOSS_STEP;
    if (!i3p_has(view->hears, I3P_SELF))
        cost += UNREPORTED_ROUND_TRIP; /* the request may not get there */
    if (i3p_has(view->hears, slot))
        return cost;
    /* It may have a relay of its own. */
    bool is_ahead = i3p_entry_of(&relay->view, slot) > origin->received.queue.entry;
    return is_ahead || origin->relay.chosen == relay->slot ? cost + SECOND_HAND_PENALTY * (is_ahead ? 1 : 2)
                                                           : GHOST_NEVER;
}

/* I3P_SELF if there is none. The present relay is favoured, since a change costs a round trip. */
static uint8_t best_relay(const ghost_i3p *peer, const i3p_member *origin, ghost_time *best_cost)
{
    uint8_t best = I3P_SELF;
    *best_cost = GHOST_NEVER;
    for (i3p_slots rest = peer->membership.members; rest;) {
        const i3p_member *relay = i3p_next(peer, &rest);
        ghost_time cost = cost_through(peer, relay, origin);
        if (cost != GHOST_NEVER && relay->slot == origin->relay.chosen)
            cost -= cost / 8;
        if (cost < *best_cost) {
            *best_cost = cost;
            best = relay->slot;
        }
    }
    return best;
}

static void find_detours(ghost_i3p *peer)
{
    for (i3p_slots rest = relays(peer) ? peer->membership.members : 0; rest;) {
        i3p_member *origin = i3p_next(peer, &rest);
        ghost_time direct = direct_cost(origin);
        ghost_time cost;
        uint8_t relay = best_relay(peer, origin, &cost);
        bool better = relay && origin->quality.has_round_trip &&
                      cost + SMALLEST_SAVING + origin->quality.jitter <= direct &&
                      cost * 100 < direct * (100 - (ghost_time)peer->settings.detour_advantage);
        origin->relay.detour = better ? relay : I3P_SELF;
    }
}

void ghost_relay_run_round(ghost_i3p *peer)
{
    for (i3p_slots rest = peer->membership.members; rest;)
        i3p_next(peer, &rest)->relay.cannot_supply = 0;
    find_detours(peer);
}

void ghost_relay_remove_member(ghost_i3p *peer, uint8_t slot)
{
    for (i3p_slots rest = peer->membership.members | peer->membership.departed; rest;) {
        i3p_member_relay *relay = &i3p_next(peer, &rest)->relay;
        relay->relayed_to &= ~i3p_bit(slot);
        relay->asked_for &= ~i3p_bit(slot);
        if (relay->chosen == slot)
            relay->chosen = I3P_SELF;
        if (relay->detour == slot)
            relay->detour = I3P_SELF;
    }
    i3p_arm(&peer->timers, I3P_TIMER_RELAY, peer->now);
}

void ghost_relay_forget_slot(i3p_member_relay *relay, uint8_t slot)
{
    relay->cannot_supply &= ~i3p_bit(slot);
}

static bool others_are_ahead(const ghost_i3p *peer, const i3p_member *origin)
{
    for (i3p_slots rest = peer->membership.members; rest;)
        if (i3p_entry_of(&i3p_next(peer, &rest)->view, origin->slot) > origin->received.queue.entry)
            return true;
    return false;
}

/* LINK-8. The pace of a link that was idle says nothing, but the others' rows show what it should have
 * brought. */
static void doubt_silent_link(const ghost_i3p *peer, i3p_member *origin)
{
    if (origin->received.followed && i3p_is_heard(peer, origin) &&
        peer->now - origin->contact->link.accepted_at > SUSPICIOUS_SILENCE + 4 * origin->quality.jitter &&
        others_are_ahead(peer, origin))
        i3p_quality_note_overdue(&origin->quality, peer->now);
}

static uint8_t choose_relay(const ghost_i3p *peer, const i3p_member *origin)
{
    bool heard = i3p_is_heard(peer, origin);
    if (!origin->received.followed || (heard && !origin->relay.detour))
        return I3P_SELF;
    if (peer->now - origin->received.message_at > ACTIVE_FOR && !others_are_ahead(peer, origin))
        return I3P_SELF;
    ghost_time cost;
    return heard ? origin->relay.detour : best_relay(peer, origin, &cost);
}

void ghost_relay_run(ghost_i3p *peer)
{
    if (!relays(peer))
        return;
    for (i3p_slots rest = peer->membership.members; rest;) {
        i3p_member *origin = i3p_next(peer, &rest);
        doubt_silent_link(peer, origin);
        if (i3p_is_heard(peer, origin))
            i3p_arm(&peer->timers, I3P_TIMER_RELAY, origin->quality.heard_until + 1);
        uint8_t chosen = choose_relay(peer, origin);
        bool changed = chosen != origin->relay.chosen;
        if (changed && origin->relay.chosen)
            peer->membership.by_slot[origin->relay.chosen]->relay.asked_for &= ~i3p_bit(origin->slot);
        origin->relay.chosen = chosen;
        if (!chosen)
            continue;
        /* The request rides in every datagram to the relay. */
        i3p_member *relay = peer->membership.by_slot[chosen];
        relay->relay.asked_for |= i3p_bit(origin->slot);
        ghost_time wait = max_of(relay->contact->link.sent_at + ASK_EVERY - peer->now, 0);
        i3p_owe_ack(peer, relay, changed ? 0 : wait);
        i3p_arm(&peer->timers, I3P_TIMER_RELAY, peer->now + ASK_EVERY / 2);
    }
}

void ghost_relay_write_request(const ghost_i3p *peer, const i3p_member *member, wire_writer *writer)
{
    wire_set origins;
    origins.count = 0;
    for (i3p_slots rest = member->relay.asked_for; rest;)
        ghost_wire_set_add(&origins, i3p_next(peer, &rest)->contact->id);
    ghost_wire_write_set_item(writer, WIRE_RELAY, &origins);
}

static void start_relaying(ghost_i3p *peer, i3p_member *member, i3p_member *origin)
{
    if (ghost_selection_open_window(peer, member, origin->slot, peer->now + RELAY_LASTS))
        origin->relay.relayed_to |= i3p_bit(member->slot);
}

/* FORWARD-6 */
void ghost_relay_take_request(ghost_i3p *peer, i3p_member *member, const wire_set *origins)
{
    for (size_t i = 0; relays(peer) && i < origins->count; i++) {
        uint8_t slot = ghost_slot_index_find(&peer->matrix.index, origins->ids[i]);
        if (slot == I3P_NO_SLOT || slot == I3P_SELF || slot == member->slot)
            continue;
        i3p_member *origin = peer->membership.by_slot[slot];
        start_relaying(peer, member, origin);
        /* Their acknowledgements need the detour too. */
        i3p_owe_row(&member->owed, slot);
        i3p_owe_row(&origin->owed, member->slot);
    }
}

void ghost_relay_take_supply(const ghost_i3p *peer, i3p_member *member, const wire_supply *supply)
{
    const i3p_member *origin = i3p_find_member(peer, supply->origin);
    if (origin && origin->received.queue.entry + 1 < supply->oldest)
        member->relay.cannot_supply |= i3p_bit(origin->slot);
}

void ghost_relay_pass_on(ghost_i3p *peer, i3p_member *origin)
{
    for (i3p_slots rest = origin->relay.relayed_to; rest;) {
        i3p_member *member = i3p_next(peer, &rest);
        if (i3p_has(member->selection.open_windows, origin->slot))
            i3p_check_due_by(peer, member, peer->now);
        else
            origin->relay.relayed_to &= ~i3p_bit(member->slot);
    }
}

unsigned ghost_relay_rank(const ghost_i3p *peer, const i3p_member *member, const i3p_member *origin)
{
    unsigned rank = 0;
    for (i3p_slots rest = member->view.hears & peer->membership.members & ~i3p_bit(origin->slot); rest;) {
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
    ghost_time patience = ghost_quality_round_trip(&member->quality) + peer->game.ack_deadline;
    if (!relays(peer) || stuck_for < patience)
        return;
    /* Counted from the message's arrival, since FORWARD-1 keeps starting the other clock again. */
    const i3p_message *oldest =
        i3p_queue_get(&origin->received.queue, i3p_entry_of(&member->view, origin->slot) + 1);
    ghost_time turn = patience * peer->settings.popularity / 100 * ghost_relay_rank(peer, member, origin);
    if (peer->now - oldest->stored_at >= patience + turn)
        start_relaying(peer, member, origin);
}
