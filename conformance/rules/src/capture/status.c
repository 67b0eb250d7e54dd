/* What a STATUS says of its owner: spec/membership.md, Members, and CELL-1. */
#include "capture/rules.h"

/* True if this is the first that is seen of the STATUS from a source as good as this. */
static bool judge_copy(const sighting *s, trace_peer *owner, wire_bytes body, uint32_t serial, bool *vouched)
{
    status_seen *first = &owner->statuses[serial % RECENT_STATUSES];
    uint64_t digest = bytes_digest(body);
    bool direct = owner == s->sender;
    bool first_direct = first->sender == owner->id;
    *vouched = direct;
    if (first->serial == serial && first->digest == digest) {
        if (!direct && first_direct)
            judge_held(s->sender, REQ_MEMBER_7);
        first->sender = direct ? owner->id : first->sender;
        return direct && !first_direct;
    }
    if (first->serial > serial || trust_judge_signature(s, owner, WIRE_STATUS, serial, body) == TRACE_FORGED)
        return false;
    if (first->serial < serial) {
        *first = (status_seen){serial, s->header->sender, false, digest, s->trace->packet};
        return true;
    }
    if (first->disputed)
        return false;
    first->disputed = true;
    trace_peer *relay = direct ? id_map_get(&s->game->peers, first->sender) : s->sender;
    if (direct && first_direct)
        judge_violated(owner, REQ_MEMBER_4, first->packet,
                       "it has sent two different STATUS signals with serial %" PRIu32, serial);
    else if (direct != first_direct && !notes_of(owner)->tallies[REQ_MEMBER_4].violated &&
             s->header->trust != GHOST_TRUST_SIGNED)
        judge_violated(relay, REQ_MEMBER_7, first->packet,
                       "it is the first seen to forward STATUS %" PRIu32
                       " of %u in another form than %u gave it",
                       serial, owner->id, owner->id);
    return false;
}

static bool same_parameters(const trace_peer *peer, const wire_status_record *status)
{
    const wire_ghost_parameters *a = &peer->ghost;
    const wire_ghost_parameters *b = &status->ghost;
    return peer->plays_ghost == status->plays_ghost &&
           (!peer->plays_ghost || (a->threshold == b->threshold && a->max_wait == b->max_wait &&
                                   a->window == b->window && a->metric == b->metric));
}

static void judge_parameters(trace_peer *owner, const wire_status_record *status, bool vouched)
{
    trace_peer *peer = owner;
    if (vouched && (owner->parameters_packet || peer->is_subject)) {
        if (!same_parameters(peer, status))
            judge_violated(
                peer, REQ_MEMBER_4, owner->parameters_packet,
                "its STATUS has threshold %" PRIu32 ", max_wait %" PRIu32 ", window %u and metric %u "
                "in place of %" PRIu32 ", %" PRIu32 ", %u and %u",
                status->ghost.threshold, status->ghost.max_wait, status->ghost.window, status->ghost.metric,
                peer->ghost.threshold, peer->ghost.max_wait, peer->ghost.window, peer->ghost.metric);
    } else if (vouched || !peer->has_parameters) {
        peer->has_parameters = true;
        peer->plays_ghost = status->plays_ghost;
        peer->supports_teams = status->capabilities & WIRE_CAN_TEAMS;
        peer->ghost = status->plays_ghost ? status->ghost : (wire_ghost_parameters){0};
        owner->parameters_packet = vouched ? owner->game->trace->packet : 0;
    }
}

/* What the owner itself sent can be held against it. */
static void judge_own(const sighting *s, const wire_status_record *status, ghost_time time)
{
    trace_peer *owner = s->sender;
    if (time > s->time && time - s->time < LONG_SILENCE)
        judge_violated(owner, REQ_MEMBER_4, 0, "its STATUS was made %.3f ms after the datagram that has it",
                       in_ms(time - s->time));
    if (owner->leaving_serial && status->serial > owner->leaving_serial)
        JUDGE_REQUIRE(owner, REQ_MEMBER_10, status->leaving, owner->leaving_packet,
                      "its STATUS %" PRIu32 " lacks the leaving flag, which its STATUS %" PRIu32 " had",
                      status->serial, owner->leaving_serial);
    if (owner->cell_serial && status->serial > owner->cell_serial)
        JUDGE_REQUIRE(owner, REQ_CELL_1, status->has_cell, 0,
                      "its STATUS %" PRIu32 " has no cell, though its STATUS %" PRIu32 " had one",
                      status->serial, owner->cell_serial);
    if (status->has_cell && !owner->cell_serial)
        owner->cell_serial = status->serial;
    uint32_t newest = status->row.entries[status->row.own];
    for (const wire_mark *mark = status->marks; mark < status->marks + status->mark_count; mark++)
        if (mark->number > newest)
            judge_violated(owner, REQ_MEMBER_5, 0,
                           "its mark for %u is %" PRIu32 ", above its newest message, %" PRIu32, mark->peer,
                           mark->number, newest);
    if (status->leaving && !owner->leaving_serial) {
        owner->leaving_serial = status->serial;
        owner->leaving_packet = s->trace->packet;
        owner->leaving_sent_at = s->time;
        owner->last_message = newest;
    }
}

static void infer_mark(trace_peer *owner, ghost_time time, const wire_status_record *status,
                       const wire_mark *mark, bool vouched)
{
    trace_peer *member = peer_obtain(owner->game, mark->peer);
    trace_link *link = member ? link_obtain(owner, member) : NULL;
    if (!link || mark->number <= link->gap_mark)
        return;
    /* A start mark is a gap to a member that never stopped following. */
    uint32_t entry =
        member->history ? wire_row_entry(&member->history->newest, status->owner) : WIRE_NO_ENTRY;
    if (!mark->gap && entry >= mark->number)
        return;
    link->gap_mark = mark->number;
    judge_undecidable(member, REQ_DELIVER_4);
    if (mark->gap && vouched && mark->number <= status->row.entries[status->row.own])
        forward_infer_gap(owner, time, status, mark);
    if (mark->gap)
        judge_tell(owner, &(judge_decision){.kind = JUDGE_GAP, .subject = mark->peer, .time = time},
                   "peer %u gives up sending peer %u its messages up to %" PRIu32, status->owner, mark->peer,
                   mark->number);
    TRACE_TELL(owner->game->trace, change,
               (&(trace_change){.kind = TRACE_CHANGE_GAP,
                                .peer = member,
                                .other = owner,
                                .earliest = TRACE_LONG_AGO,
                                .latest = TRACE_FAR_OFF,
                                .last = mark->number}));
}

static void infer_status(trace_peer *owner, ghost_time time, const wire_status_record *status, bool vouched)
{
    if (!status->leaving) {
        peer_stayed_until(owner, time - 1);
    } else if (owner->leaving_at == TRACE_FAR_OFF) {
        owner->leaving_at = time - 2 * SECOND;
        judge_tell(owner, &(judge_decision){.kind = JUDGE_LEFT, .subject = status->owner, .time = time},
                   "peer %u leaves after its message %" PRIu32, status->owner,
                   status->row.entries[status->row.own]);
    }
    for (size_t i = 0; i < status->mark_count; i++)
        infer_mark(owner, time, status, &status->marks[i], vouched);
}

static void note_contents(sighting *s, const wire_status_record *status)
{
    if (status->serial > s->link->status_serial) {
        s->link->status_serial = status->serial;
        CONTENTS(s)->newer_status = true;
    }
    for (size_t i = 0; i < status->mark_count; i++)
        if (status->marks[i].peer == s->header->recipient)
            CONTENTS(s)->mark = status->marks[i].number;
}

void membership_judge_status(sighting *s, wire_bytes body, const wire_status_record *status)
{
    bool direct = status->owner == s->header->sender;
    if (!direct && s->trace->witness)
        return;
    trace_peer *owner = peer_obtain(s->game, status->owner);
    if (direct)
        note_contents(s, status);
    bool vouched;
    if (!owner || !judge_copy(s, owner, body, status->serial, &vouched))
        return;
    ghost_time time = trace_unwrap(owner, (uint32_t)status->time);
    judge_parameters(owner, status, vouched);
    if (vouched)
        judge_own(s, status, time);
    if (s->trace->witness)
        return;
    if ((vouched && time <= s->time) || !owner->has_clock)
        peer_learn_game_time(owner, status->time);
    infer_status(owner, time, status, vouched);
}

void membership_judge_leaver(const sighting *s)
{
    trace_peer *peer = s->sender;
    /* A leaver falls silent within 2 s. One that was held up may yet send once as it wakes. */
    if (notes_of(peer)->deferred && peer->leaving_at == TRACE_FAR_OFF &&
        trace_plainly_late(peer, s->time - 2 * SECOND, s->time))
        peer_stayed_until(peer, s->time - 4 * SECOND);
    if (!peer->leaving_serial || s->time < peer->leaving_sent_at)
        return;
    uint32_t own = s->row->entries[s->row->own];
    ghost_time silent_by = peer->leaving_sent_at + 2 * SECOND;
    if (own > peer->last_message) {
        judge_violated(peer, REQ_MEMBER_10, peer->leaving_packet,
                       "its own entry is %" PRIu32 ", though it left after its message %" PRIu32, own,
                       peer->last_message);
        peer->last_message = own;
    } else if (s->time > silent_by && trace_plainly_late(peer, silent_by, s->time)) {
        judge_violated(peer, REQ_MEMBER_10, peer->leaving_packet,
                       "it is still sending %.3f ms after its leaving STATUS; the limit is 2 s",
                       in_ms(s->time - peer->leaving_sent_at));
        peer->leaving_sent_at = TRACE_FAR_OFF;
    } else {
        judge_held(peer, REQ_MEMBER_10);
    }
}
