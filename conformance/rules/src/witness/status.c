/* spec/membership.md, Members: the STATUS, GAME and MEMBER signals that a peer owes. */
#include "witness/peer.h"

static void judge_start_mark(witness *w, other *member, const wire_status_record *status,
                             const wire_mark *mark)
{
    bool while_asking = member->asking_since < member->mark_made_at && member->asking_since < status->time;
    if (member->start_mark != UNKNOWN && while_asking)
        REQUIRE(w, REQ_MEMBER_5, mark->number == member->start_mark, member->mark_packet,
                "its start mark for %u moves from %" PRId64 " to %" PRIu32 " while %u is asking", member->id,
                member->start_mark, mark->number, member->id);
    if (!member->has_had_start && !w->peer->game->cell_size && member->first_entry_sent != UNKNOWN)
        REQUIRE(w, REQ_MEMBER_5, mark->number <= member->first_entry_sent, 0,
                "its first mark for %u is %" PRIu32
                ", above its own entry in its first datagram to it, %" PRId64,
                member->id, mark->number, member->first_entry_sent);
    member->start_mark = mark->number;
    member->mark_made_at = status->time;
    member->mark_packet = w->trace->packet;
}

static void judge_new(witness *w, const wire_status_record *status)
{
    peer_model *model = w->peer;
    REQUIRE(w, REQ_MEMBER_4, status->time >= model->status_time && status->time <= w->now, 0,
            "its STATUS %" PRIu32 " gives the game time as %" PRId64 ", but was made between %" PRId64
            " and %" PRId64,
            status->serial, status->time, model->status_time, w->now);
    model->status_serial = status->serial;
    model->status_time = min_of(max_of(status->time, model->status_time), w->now);
    for (size_t column = 0; column < status->row.count; column++) {
        const other *origin = other_find(w, status->row.peers[column]);
        uint32_t entry = status->row.entries[column];
        uint32_t most = origin ? deliver_possible_entry(origin) : 0;
        if (entry != WIRE_NO_ENTRY && entry > most)
            FAULT(w, REQ_MATRIX_1, 0,
                  "its STATUS has entry %" PRIu32 " for %u, with evidence only up to %" PRIu32, entry,
                  status->row.peers[column], most);
    }
    for (const wire_mark *mark = status->marks; mark < status->marks + status->mark_count; mark++) {
        other *member = other_find(w, mark->peer);
        if (mark->gap)
            forward_judge_gap(w, mark);
        if (!member || !member->now.member)
            continue;
        if (mark->gap)
            member->start_mark = UNKNOWN;
        else
            judge_start_mark(w, member, status, mark);
        member->has_had_start = true;
    }
}

static void judge_own(witness *w, other *to, const wire_status_record *status)
{
    if (status->serial > w->peer->status_serial)
        judge_new(w, status);
    if (status->serial > to->status_sent) {
        to->status_sent = status->serial;
        obligation_met(w, &to->status, to, REQ_MEMBER_4);
    }
    for (const wire_mark *mark = status->marks; mark < status->marks + status->mark_count; mark++) {
        if (mark->peer == to->id) {
            obligation_met(w, &to->mark, to, REQ_MEMBER_5);
            forward_judge_mark(w, to, mark);
        }
    }
    cells_judge_status(w, to, status);
}

static void judge_forwarded(witness *w, other *to, wire_bytes body, const wire_status_record *status)
{
    const other *owner = other_find(w, status->owner);
    const taken_status *taken = owner ? &owner->statuses[status->serial % RECENT_STATUSES] : NULL;
    knowledge *owed = knowledge_obtain(w, to, status->owner);
    if (!owed)
        return;
    if (taken && taken->serial == status->serial)
        REQUIRE(w, REQ_MEMBER_7, taken->digest == bytes_digest(body), taken->packet,
                "it forwards STATUS %" PRIu32 " of %u in another form than it took", status->serial,
                status->owner);
    else if (!owner || status->serial > owner->noted_serial)
        FAULT(w, blame_effect(w, WIRE_STATUS, status->owner, status->serial, TRACE_LONG_AGO, REQ_MEMBER_7), 0,
              "it forwards STATUS %" PRIu32 " of %u, which it never took", status->serial, status->owner);
    if (owner && status->serial >= owner->before.status_serial) {
        obligation_met(w, &owed->status, to, NO_RULE);
        owed->status_sent = status->serial;
    }
}

void status_judge_sent(witness *w, other *to, wire_bytes body, const wire_status_record *status)
{
    if (status->owner == w->self->id)
        judge_own(w, to, status);
    else
        judge_forwarded(w, to, body, status);
}

void status_judge_member(witness *w, other *to, const wire_member *member)
{
    const other *peer = other_find(w, member->peer);
    bool cells = w->peer->game->cell_size;
    if (peer == &w->peer->own) {
        obligation_met(w, &to->own_member, to, member->key ? REQ_SIGNED_4 : NO_RULE);
        return;
    }
    knowledge *owed = peer ? knowledge_obtain(w, to, member->peer) : NULL;
    if (!owed || (cells && !member->has_cell))
        return;
    obligation_met(w, &owed->introduction, to, cells ? REQ_CELL_4 : REQ_MEMBER_7);
}

/* What `member` is owed about `peer`. */
static void review_news(witness *w, other *member, const other *peer)
{
    knowledge *owed = knowledge_obtain(w, member, peer->id);
    if (!owed)
        return;
    bool cells = w->peer->game->cell_size;
    int column = member->has_view ? ghost_wire_row_column(&member->view, peer->id) : -1;
    bool no_column = member->has_view && column < 0;
    bool unheard = column >= 0 ? !(member->heard >> column & 1) : no_column && !cells;
    bool unsent = peer->has_status && peer->now.status_serial > owed->status_sent;
    if (obligation_missed(w, &owed->status, member,
                          (terms){unheard && unsent, reachable_until(member), SECOND}))
        FAULT(w, REQ_MEMBER_7, member->now.packet,
              "%u %s %u, but for 1 s it has not forwarded the newest STATUS of %u", member->id,
              no_column ? "has no column for" : "does not hear", peer->id, peer->id);

    bool due = !cells ||
               (member->has_cell && peer->has_cell && cells_are_neighbours(member->cell.at, peer->cell.at));
    bool had_news = peer->has_status || peer->now.echo_owed;
    ghost_time until = min_of(reachable_until(member), peer->surely_news_at + REACHABLE_SPAN);
    if (obligation_missed(w, &owed->introduction, member,
                          (terms){no_column && due && had_news, until, SECOND}))
        FAULT(w, cells ? REQ_CELL_4 : REQ_MEMBER_7, member->now.packet,
              "%u has no column for %u, but for 1 s it has not sent it a MEMBER for %u%s", member->id,
              peer->id, peer->id, cells ? " with its cell" : "");
}

static void review_mark(witness *w, other *member)
{
    const peer_model *model = w->peer;
    size_t due = 0;
    for (size_t i = 0; i < model->member_count; i++)
        due += !model->members[i]->has_row ||
               wire_row_entry(&model->members[i]->row, model->own.id) == WIRE_NO_ENTRY;
    /* A span that began in a crowd keeps its length. */
    member->crowded =
        due > WIRE_MAX_MARKS || (member->crowded && member->mark.active && member->mark.since < w->now);
    ghost_time span = (ghost_time)model->game->forward_deadline * (member->crowded ? 2 : 1);
    bool asking = member->has_address && member->asking_since != TRACE_FAR_OFF;
    if (obligation_missed(w, &member->mark, member, (terms){asking, TRACE_FAR_OFF, span}))
        FAULT(w, REQ_MEMBER_5, 0,
              "%u is asking it for a start, but it has sent no STATUS with a mark for %.3f ms", member->id,
              in_ms(span));
}

void status_review(witness *w, other *member)
{
    const terms every_second = {member->has_address, TRACE_FAR_OFF, SECOND};
    if (obligation_missed(w, &member->game, member, every_second))
        FAULT(w, REQ_MEMBER_4, 0, "it has sent its member %u no GAME for 1 s", member->id);
    if (obligation_missed(w, &member->status, member, every_second))
        FAULT(w, REQ_MEMBER_4, 0, "it has sent its member %u no newer STATUS for 1 s", member->id);
    if (w->subject.trust == GHOST_TRUST_SIGNED &&
        obligation_missed(w, &member->own_member, member, every_second))
        FAULT(w, REQ_SIGNED_4, 0, "it has not sent its own MEMBER to %u for 1 s", member->id);
    review_mark(w, member);
    for (size_t i = 0; i < w->peer->member_count; i++)
        if (w->peer->members[i] != member)
            review_news(w, member, w->peer->members[i]);
}
