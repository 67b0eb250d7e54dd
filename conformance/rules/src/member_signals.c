/* spec/membership.md, Members: the GAME, STATUS and MEMBER signals that a peer owes. */
#include "i3p.h"

/* MEMBER-4. */
static const repetition game_signal = {REPEATED_GAME, REQ_MEMBER_4, "a GAME"};
static const repetition newer_status = {REPEATED_STATUS, REQ_MEMBER_4, "a newer STATUS"};

/* For the server the same is BOOTSTRAP-2. */
void member_judge_game(const trace_datagram *d, const trace_signal *signal)
{
    requirement_id rule = d->header->sender == WIRE_SERVER ? REQ_BOOTSTRAP_2 : REQ_MEMBER_4;
    repetition_sent(d, &game_signal);
    if (signal->copy != COPY_DIFFERENT)
        return;
    if (signal->first.vouched)
        judge_violated(d->sender, rule, signal->first.packet,
                       "its GAME of %zu bytes differs from the server's of %zu bytes",
                       signal->wire->body.size, d->game->body_size);
    else if (signal->first.sender == d->header->sender)
        judge_violated(d->sender, rule, signal->first.packet, "its GAME differs from its earlier one");
    else
        judge_undecidable(d->sender, rule);
}

static bool same_parameters(const trace_peer *peer, const wire_status_record *status)
{
    const wire_ghost_parameters *a = &peer->ghost;
    const wire_ghost_parameters *b = &status->ghost;
    return peer->plays_ghost == status->plays_ghost &&
           (!peer->plays_ghost || (a->threshold == b->threshold && a->max_wait == b->max_wait &&
                                   a->window == b->window && a->metric == b->metric));
}

static void judge_parameters(trace_peer *peer, const wire_status_record *status)
{
    if ((peer->parameters_packet || peer->is_subject) && !same_parameters(peer, status))
        judge_violated(peer, REQ_MEMBER_4, peer->parameters_packet,
                       "its STATUS has threshold %" PRIu32 ", max_wait %" PRIu32 ", window %u and metric %u "
                       "in place of %" PRIu32 ", %" PRIu32 ", %u and %u",
                       status->ghost.threshold, status->ghost.max_wait, status->ghost.window,
                       status->ghost.metric, peer->ghost.threshold, peer->ghost.max_wait, peer->ghost.window,
                       peer->ghost.metric);
    else if (peer->parameters_packet && peer->game->is_pipelined &&
             peer->ghost.reveal_wait != status->ghost.reveal_wait)
        judge_violated(peer, REQ_MEMBER_4, peer->parameters_packet,
                       "its STATUS has reveal_wait %" PRIu32 " in place of %" PRIu32,
                       status->ghost.reveal_wait, peer->ghost.reveal_wait);
}

static void judge_time(const trace_datagram *d, const trace_signal *signal, bool is_newest_in_run)
{
    const wire_status_record *status = signal->status;
    if (signal->is_new && signal->time > d->time && signal->time - d->time < LONG_SILENCE)
        judge_violated(d->sender, REQ_MEMBER_4, 0,
                       "its STATUS was made %.3f ms after the datagram that has it",
                       in_ms(signal->time - d->time));
    if (!is_newest_in_run)
        return;
    ghost_time earliest = d->run->peer->status_time;
    JUDGE_REQUIRE(d->sender, REQ_MEMBER_4, status->time >= earliest && status->time <= d->run->now, 0,
                  "its STATUS %" PRIu32 " gives the game time as %" PRId64 ", but was made between %" PRId64
                  " and %" PRId64,
                  status->serial, status->time, earliest, d->run->now);
}

static void note_serial(const trace_datagram *d, uint32_t serial)
{
    uint32_t *sent = d->to ? &d->to->status_sent : &link_notes_of(d->link)->status_serial;
    if (serial <= *sent)
        return;
    *sent = serial;
    repetition_sent(d, &newer_status);
}

/* MEMBER-5. */
void member_report_no_mark(const missed_duty *missed)
{
    REPORT_MISSED(missed, REQ_MEMBER_5,
                  "it knew that %u was asking it for a start, and sent it no mark for %.3f ms; "
                  "forward_deadline is %.3f ms",
                  missed->to, missed_ms(missed), in_ms(missed->peer->game->parameters.forward_deadline));
}

static void review_mark(trace_run *run, known_peer *member)
{
    const subject_peer *model = run->peer;
    size_t due = 0;
    for (size_t i = 0; i < model->member_count; i++)
        due += !model->members[i]->has_row ||
               wire_row_entry(&model->members[i]->row, model->own.id) == WIRE_NO_ENTRY;
    /* A span that began in a crowd keeps its length. */
    member->crowded =
        due > WIRE_MAX_MARKS || (member->crowded && member->mark.active && member->mark.since < run->now);
    ghost_time span = (ghost_time)model->game->forward_deadline * (member->crowded ? 2 : 1);
    bool asking = member->has_address && member->asking_since != TRACE_FAR_OFF;
    missed_duty missed;
    if (duty_missed_in_run(run, &member->mark, member, (duty_terms){asking, TRACE_FAR_OFF, span}, &missed))
        member_report_no_mark(&missed);
}

static void judge_start_mark(trace_run *run, known_peer *member, const wire_status_record *status,
                             const wire_mark *mark)
{
    bool while_asking = member->asking_since < member->mark_made_at && member->asking_since < status->time;
    if (member->start_mark != UNKNOWN_ENTRY && while_asking)
        JUDGE_REQUIRE(run->self, REQ_MEMBER_5, mark->number == member->start_mark, member->mark_packet,
                      "its start mark for %u moves from %" PRId64 " to %" PRIu32 " while %u is asking",
                      member->id, member->start_mark, mark->number, member->id);
    if (!member->has_had_start && !run->peer->game->cell_size && member->first_entry_sent != UNKNOWN_ENTRY)
        JUDGE_REQUIRE(run->self, REQ_MEMBER_5, mark->number <= member->first_entry_sent, 0,
                      "its first mark for %u is %" PRIu32
                      ", above its own entry in its first datagram to it, %" PRId64,
                      member->id, mark->number, member->first_entry_sent);
}

static void judge_mark(const trace_datagram *d, const trace_signal *signal, const wire_mark *mark,
                       bool is_newest_in_run)
{
    const wire_row *row = &signal->status->row;
    if (signal->is_new && mark->number > row->entries[row->own])
        judge_violated(d->sender, REQ_MEMBER_5, 0,
                       "its mark for %u is %" PRIu32 ", above its newest message, %" PRIu32, mark->peer,
                       mark->number, row->entries[row->own]);
    if (!d->run)
        respawn_note_mark(d, mark);
    known_peer *member = is_newest_in_run ? run_find_peer(d->run, mark->peer) : NULL;
    if (is_newest_in_run && mark->gap)
        forward_judge_gap_in_run(d->run, mark);
    else if (member && member->now.member)
        judge_start_mark(d->run, member, signal->status, mark);
    if (mark->peer != d->header->recipient)
        return;
    contents_of(d)->mark = mark->number;
    if (d->to) {
        duty_met(d->run, &d->to->mark, d->to, REQ_MEMBER_5);
        forward_judge_mark(d->run, d->to, mark);
    }
}

static void judge_own_status(const trace_datagram *d, const trace_signal *signal)
{
    const wire_status_record *status = signal->status;
    bool is_newest_in_run = d->run && d->to && status->serial > d->run->peer->status_serial;
    if (signal->copy == COPY_DIFFERENT && signal->first.vouched)
        judge_violated(d->sender, REQ_MEMBER_4, signal->first.packet,
                       "it has sent two different STATUS signals with serial %" PRIu32, status->serial);
    if (signal->is_new && pipeline_judge_status(d->sender, status))
        judge_parameters(d->sender, status);
    judge_time(d, signal, is_newest_in_run);
    leave_judge_status(d, signal);
    cell_judge_status(d, signal);
    team_judge_status(d, signal);
    if (is_newest_in_run)
        matrix_judge_status_row(d->run, &status->row);
    for (size_t i = 0; i < status->mark_count; i++)
        judge_mark(d, signal, &status->marks[i], is_newest_in_run);
    note_serial(d, status->serial);
}

/* MEMBER-7. */
static void require_unaltered(trace_peer *relay, const wire_status_record *status, bool unaltered,
                              uint64_t packet)
{
    JUDGE_REQUIRE(relay, REQ_MEMBER_7, unaltered, packet,
                  "it is the first seen to forward STATUS %" PRIu32 " of %u in another form than %u gave it",
                  status->serial, status->owner, status->owner);
}

/* A run compares a forwarded STATUS with the one that the subject took. */
static void compare_with_taken(trace_run *run, known_peer *to, wire_bytes body,
                               const wire_status_record *status)
{
    const known_peer *owner = run_find_peer(run, status->owner);
    const taken_status *taken = owner ? &owner->statuses[status->serial % RECENT_STATUSES] : NULL;
    known_entry *owed = run_obtain_entry(run, to, status->owner);
    if (!owed)
        return;
    if (taken && taken->serial == status->serial)
        require_unaltered(run->self, status, taken->digest == trace_digest(run->trace, body), taken->packet);
    else if (!owner || status->serial > owner->noted_serial)
        judge_violated(
            run->self,
            blame_effect(run, WIRE_STATUS, status->owner, status->serial, TRACE_LONG_AGO, REQ_MEMBER_7), 0,
            "it forwards STATUS %" PRIu32 " of %u, which it never took", status->serial, status->owner);
    if (owner && status->serial >= owner->before.status_serial) {
        duty_met(run, &owed->status, to, NO_RULE);
        owed->status_sent = status->serial;
    }
}

/* A capture compares it with the owner's own copy. Of two that are both signed, the owner made both. */
static void compare_with_first(const trace_datagram *d, const trace_signal *signal)
{
    if (signal->is_direct == signal->first.vouched)
        return;
    if (signal->copy == COPY_SAME && !signal->is_direct)
        judge_held(d->sender, REQ_MEMBER_7);
    else if (signal->copy == COPY_DIFFERENT && d->header->trust != GHOST_TRUST_SIGNED &&
             !notes_of(signal->author)->tallies[REQ_MEMBER_4].violated)
        require_unaltered(signal->is_direct ? trace_find_peer(d->game, signal->first.sender) : d->sender,
                          signal->status, false, signal->first.packet);
}

void member_judge_status(const trace_datagram *d, const trace_signal *signal)
{
    if (!d->run)
        compare_with_first(d, signal);
    if (signal->is_direct)
        judge_own_status(d, signal);
    else if (d->run && d->to)
        compare_with_taken(d->run, d->to, signal->wire->body, signal->status);
}

/* With cells, an introduction is owed under CELL-4. */
void member_judge_introduction(const trace_datagram *d, const trace_signal *signal)
{
    const wire_member *member = &signal->wire->member;
    if (d->row && !d->is_copy && ghost_wire_row_column(d->row, member->peer) < 0)
        judge_violated(d->sender, REQ_MEMBER_7, 0, "it introduces %u, which is not in its row", member->peer);
    if (d->row && member->has_cell && !d->run)
        judge_undecidable(d->sender, REQ_CELL_4);
    if (!d->to || signal->is_direct || !run_find_peer(d->run, member->peer))
        return;
    member_judge_whereabouts(d->run, member, run_find_peer(d->run, member->peer));
    bool cells = d->game->parameters.cell_size;
    known_entry *owed = run_obtain_entry(d->run, d->to, member->peer);
    if (owed && (!cells || member->has_cell))
        duty_met(d->run, &owed->introduction, d->to, cells ? REQ_CELL_4 : REQ_MEMBER_7);
}

/* What `member` is owed about `peer`. */
static void review_news(trace_run *run, known_peer *member, const known_peer *peer)
{
    known_entry *owed = run_obtain_entry(run, member, peer->id);
    if (!owed)
        return;
    bool cells = run->peer->game->cell_size;
    int column = member->has_view ? ghost_wire_row_column(&member->view, peer->id) : -1;
    bool no_column = member->has_view && column < 0;
    bool unheard = column >= 0 ? !(member->heard >> column & 1) : no_column && !cells;
    bool unsent = peer->has_status && peer->now.status_serial > owed->status_sent;
    if (duty_missed_in_run(run, &owed->status, member,
                           (duty_terms){unheard && unsent, reachable_until(member), SECOND}, NULL))
        judge_violated(run->self, REQ_MEMBER_7, member->now.packet,
                       "%u %s %u, but for 1 s it has not forwarded the newest STATUS of %u", member->id,
                       no_column ? "has no column for" : "does not hear", peer->id, peer->id);

    bool due = !cells ||
               (member->has_cell && peer->has_cell && cells_are_neighbours(member->cell.at, peer->cell.at));
    bool had_news = peer->has_status || peer->now.echo_owed;
    ghost_time until = min_of(reachable_until(member), peer->alive_at + REACHABLE_SPAN);
    if (duty_missed_in_run(run, &owed->introduction, member,
                           (duty_terms){no_column && due && had_news, until, SECOND}, NULL))
        judge_violated(run->self, cells ? REQ_CELL_4 : REQ_MEMBER_7, member->now.packet,
                       "%u has no column for %u, but for 1 s it has not sent it a MEMBER for %u%s",
                       member->id, peer->id, peer->id, cells ? " with its cell" : "");
}

void member_review_run(trace_run *run, known_peer *member)
{
    repetition_review_run(run, member, &game_signal);
    repetition_review_run(run, member, &newer_status);
    signed_review_run(run, member);
    review_mark(run, member);
    for (size_t i = 0; i < run->peer->member_count; i++)
        if (run->peer->members[i] != member)
            review_news(run, member, run->peer->members[i]);
}

void member_review_link(const trace_datagram *d)
{
    repetition_review_link(d, &game_signal);
    repetition_review_link(d, &newer_status);
    signed_review_link(d);
    /* A NAT may stand between the capture and the peer. */
    if (contents_of(d)->repeats[REPEATED_STATUS])
        judge_undecidable(d->sender, REQ_MEMBER_11);
}
