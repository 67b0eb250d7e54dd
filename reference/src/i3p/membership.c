/* Admitting and removing members, and the round of duties that come about once a second
 * (spec/membership.md, Members). */
#include "i3p/modules.h"

enum {
    /* Together under the second of MEMBER-4 and MEMBER-7; two rounds are under the 2 s of MATRIX-6. */
    ROUND_EVERY = 900 * I3P_MILLISECOND,
    ROUND_SHARING_WAIT = 50 * I3P_MILLISECOND,
    APART_FOR = 750 * I3P_MILLISECOND, /* CELL-3 */
    SERVE_DEPARTED_FOR = I3P_SECOND,
    CALL_TIMED_OUT_FOR = 300 * I3P_SECOND,
    VERSIONS_FOR_LEAVING = 4 * I3P_SLOTS
};

bool ghost_membership_may_admit(const ghost_i3p *peer, const i3p_contact *contact)
{
    if (peer->row.count > GHOST_MAX_MEMBERS || contact->removed_for == GHOST_REASON_LEAVE ||
        peer->row.version > WIRE_MAX_VERSION - VERSIONS_FOR_LEAVING)
        return false;
    return !i3p_has_cells(peer) || ghost_cells_is_near(peer, contact); /* CELL-2 */
}

static void free_member(ghost_i3p *peer, i3p_member *member)
{
    for (unsigned origin = 0; origin < I3P_SLOTS; origin++)
        ghost_selection_free_stream(peer, member, (uint8_t)origin);
    ghost_queue_free(&member->queue, &peer->pool);
    ghost_release(&peer->settings.allocator, member->status);
    ghost_release(&peer->settings.allocator, member);
}

/* Frees the slot of a peer that is no member any more. */
static void forget(ghost_i3p *peer, i3p_member *gone)
{
    uint8_t slot = gone->slot;
    i3p_slots others = ~i3p_bit(slot);
    ghost_matrix_remove_slot(peer, slot);
    for (i3p_slots rest = peer->members; rest;) {
        i3p_member *member = i3p_next(peer, &rest);
        ghost_selection_free_stream(peer, member, slot);
        member->owed.statuses &= others;
        member->owed.oldest &= others;
        member->unsent_statuses &= others;
        member->introduced &= others;
        member->marked &= others;
    }
    peer->departed &= others;
    peer->slots[slot] = NULL;
    free_member(peer, gone);
}

static uint8_t claim_slot(ghost_i3p *peer)
{
    i3p_slots departed = peer->departed;
    if (peer->index_count == I3P_SLOTS)
        forget(peer, i3p_next(peer, &departed));
    i3p_slots unused = ~(i3p_bit(I3P_SELF) | peer->members | peer->departed);
    return i3p_pop(&unused);
}

static i3p_member *create_member(ghost_i3p *peer, i3p_contact *contact)
{
    i3p_member *member = ghost_allocate(&peer->settings.allocator, sizeof *member);
    if (!member)
        return NULL;
    member->contact = contact;
    member->admitted_at = member->news_at = peer->now;
    member->apart_since = member->leaving_until = member->send_at = GHOST_NEVER;
    member->message_at = member->urgent_until = member->status_sent_at = I3P_LONG_AGO;
    member->owed = (i3p_owed){.ack_by = GHOST_NEVER,
                              .status_by = GHOST_NEVER,
                              .extras_by = GHOST_NEVER,
                              .own_key = true,
                              .game = true};
    member->quality.echoed_sent_at = member->quality.congested_until = I3P_LONG_AGO;
    member->quality.heard_until = contact->link.accepted_at + I3P_SECOND; /* LINK-7 */
    member->unsent_statuses = peer->members;
    if (ghost_selection_open_stream(peer, member, I3P_SELF, GHOST_NEVER))
        return member;
    free_member(peer, member);
    return NULL;
}

/* MEMBER-3 */
i3p_member *ghost_membership_admit(ghost_i3p *peer, i3p_contact *contact)
{
    i3p_member *member = ghost_membership_may_admit(peer, contact) ? create_member(peer, contact) : NULL;
    if (!member)
        return NULL;
    contact->removed_for = 0;
    contact->owed_status = false;
    member->slot = claim_slot(peer);
    member->unsent_statuses &= peer->members;
    for (size_t slot = 0; slot < I3P_SLOTS; slot++)
        member->view.stuck_since[slot] = peer->now;
    ghost_matrix_add_slot(peer, contact->id, member->slot);
    peer->slots[member->slot] = member;
    peer->members |= i3p_bit(member->slot);
    ghost_matrix_new_version(peer);
    ghost_marks_give_start(peer, member);
    i3p_arm(peer, I3P_TIMER_MEMBERSHIP, peer->now + peer->game.member_timeout);
    ghost_events_emit(peer, (i3p_queued_event){.kind = GHOST_EVENT_MEMBER, .peer = contact->id});
    return member;
}

static void stop_relying_on(ghost_i3p *peer, const i3p_member *gone)
{
    i3p_slots others = ~i3p_bit(gone->slot);
    for (i3p_slots rest = peer->members | peer->departed; rest;) {
        i3p_member *member = i3p_next(peer, &rest);
        member->relayed_to &= others;
        member->relay_wanted &= others;
        member->owed.introductions &= others;
        if (member->relay == gone->slot)
            member->relay = I3P_SELF;
        if (member->detour == gone->slot)
            member->detour = I3P_SELF;
    }
    i3p_arm(peer, I3P_TIMER_RELAY, peer->now);
}

void ghost_membership_remove(ghost_i3p *peer, i3p_member *member, ghost_reason reason)
{
    i3p_contact *contact = member->contact;
    contact->removed_for = (uint8_t)(member->leaving ? GHOST_REASON_LEAVE : reason);
    contact->removed_at = peer->now;
    if (member->followed)
        contact->entry = member->queue.entry; /* MATRIX-3 */
    contact->acknowledged = i3p_has(member->view.follows, I3P_SELF) ? member->view.values[I3P_SELF] : 0;
    ghost_delivery_drop_early(peer, member);
    peer->members &= ~i3p_bit(member->slot);
    stop_relying_on(peer, member);
    if (reason == GHOST_REASON_LEAVE) { /* MEMBER-12 */
        peer->departed |= i3p_bit(member->slot);
        member->leaving_until = peer->now + SERVE_DEPARTED_FOR;
        i3p_arm(peer, I3P_TIMER_MEMBERSHIP, member->leaving_until);
    } else {
        forget(peer, member);
    }
    ghost_matrix_new_version(peer);
    ghost_events_emit(peer, (i3p_queued_event){
                                .kind = GHOST_EVENT_REMOVED, .peer = contact->id, .reason = (uint8_t)reason});
}

/* MEMBER-9: these are the only reasons. */
static void check_member(ghost_i3p *peer, i3p_member *member)
{
    ghost_time timeout_at = member->news_at + peer->game.member_timeout;
    ghost_time part_at = member->apart_since == GHOST_NEVER ? GHOST_NEVER : member->apart_since + APART_FOR;
    if (peer->now >= member->leaving_until)
        ghost_leave_settle(peer, member);
    else if (peer->now >= timeout_at)
        ghost_membership_remove(peer, member, GHOST_REASON_TIMEOUT);
    else if (peer->now >= part_at)
        ghost_membership_remove(peer, member, GHOST_REASON_CELL); /* CELL-3 */
    else
        i3p_arm(peer, I3P_TIMER_MEMBERSHIP, min_of(member->leaving_until, min_of(timeout_at, part_at)));
}

void ghost_membership_run(ghost_i3p *peer)
{
    for (i3p_slots rest = peer->departed; rest;) {
        i3p_member *departed = i3p_next(peer, &rest);
        if (peer->now >= departed->leaving_until)
            forget(peer, departed);
        else
            i3p_arm(peer, I3P_TIMER_MEMBERSHIP, departed->leaving_until);
    }
    for (i3p_slots rest = peer->members; rest;)
        check_member(peer, i3p_next(peer, &rest));
}

/* MEMBER-13 */
static void call_timed_out(ghost_i3p *peer)
{
    for (size_t i = 0; i < peer->contact_count; i++) {
        i3p_contact *contact = peer->contacts[i];
        if (contact->removed_for == GHOST_REASON_TIMEOUT &&
            peer->now - contact->removed_at < CALL_TIMED_OUT_FOR && ghost_membership_may_admit(peer, contact))
            contact->owed_status = peer->strangers_owed = true;
    }
}

void ghost_membership_run_round(ghost_i3p *peer)
{
    ghost_time length = max_of(peer->now - peer->round_at, 1);
    /* A round that is late, because the process was held up, has used up its time to wait. */
    ghost_time wait = max_of(ROUND_SHARING_WAIT - max_of(length - ROUND_EVERY, 0), 0);
    /* Every other round, or sooner if the next might be too late. */
    bool rows_due = peer->now - peer->rows_round_at >= I3P_SECOND;
    if (rows_due)
        peer->rows_round_at = peer->now;
    peer->round_at = peer->now;
    peer->rounds++;
    i3p_arm(peer, I3P_TIMER_ROUND, peer->now + ROUND_EVERY);
    ghost_status_announce(peer, wait); /* MEMBER-4 */
    for (i3p_slots rest = peer->members; rest;) {
        i3p_member *member = i3p_next(peer, &rest);
        member->owed.game = true;    /* MEMBER-4 */
        member->owed.own_key = true; /* SIGNED-4 */
        member->owed.links = true;   /* LINK-8 */
        if (rows_due)
            member->owed.rows = peer->members & ~i3p_bit(member->slot); /* MATRIX-6 */
        member->view.cannot_supply = 0;
        i3p_owe(peer, member, &member->owed.extras_by, wait);
        ghost_introductions_run_round(peer, member);
        ghost_marks_run_round(peer, member);
        ghost_quality_end_round(peer, member, length);
    }
    call_timed_out(peer);
    ghost_relay_find_detours(peer);
    ghost_forwarding_watch(peer);
}

void ghost_membership_free(ghost_i3p *peer)
{
    for (i3p_slots rest = peer->members | peer->departed; rest;)
        free_member(peer, i3p_next(peer, &rest));
}
