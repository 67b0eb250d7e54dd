/* spec/membership.md, Members: admission, start, removal and addresses. CELL-2 and CELL-3 narrow and widen
 * the rules of admission and removal. */
#include "i3p.h"
#include "support/address.h"

enum {
    CLOCK_DRIFT_DIVISOR = 5000 /* two clocks differ by at most 200 ppm */
};

/* MEMBER-3. */
void member_judge_admission(trace_run *run, const due_event *due)
{
    requirement_id rule = admission_rule(run->self->game);
    JUDGE_REQUIRE(run->self, due->reported ? rule : blame_omission(run, rule), due->reported, 0,
                  "it does not admit %u as a member at once", due->peer->id);
}

static void judge_undue_admission(trace_run *run, known_peer *peer, ghost_peer_id id)
{

    requirement_id rule = blame_effect(run, WIRE_STATUS, id, 0, run->now, admission_rule(run->self->game));
    rule = blame_effect(run, WIRE_MATRIX, id, 0, run->now,
                        blame_effect(run, WIRE_MEMBER, id, 0, run->now, rule));
    const char *why = "nothing that it may accept calls for that";
    if (peer && (peer->left || peer->now.member))
        why = peer->left ? "it has left" : "it is one already";
    else if (run->peer->member_count == GHOST_MAX_MEMBERS)
        why = "it has 63 members";
    else if (peer && !run_cells_allow(run, peer))
        why = "its known cell is not a neighbour";
    judge_violated(run->self, rule, 0, "it admits %u as a member, though %s", id, why);
}

/* MEMBER-6. */
void member_judge_start(trace_run *run, const due_event *due)
{
    const known_peer *origin = due->peer;
    if (!due->reported)
        judge_violated(run->self, blame_omission(run, REQ_MEMBER_6), 0,
                       "it does not start to follow %u on its mark %" PRIu32, origin->id, due->last_number);
    else
        JUDGE_REQUIRE(run->self, REQ_MEMBER_6, due->reported->number == due->number, 0,
                      "it starts to follow %u with entry %" PRIu32 "; the mark is %" PRIu32
                      ", and its earlier entry %" PRIu32,
                      origin->id, due->reported->number, due->last_number, origin->now.entry);
}

static requirement_id blame_column(trace_run *run, const known_peer *peer, ghost_peer_id id)
{
    if (peer && peer->removed_for)
        return removal_rule(peer->removed_for);
    return blame_effect(run, WIRE_MATRIX, id, 0, TRACE_LONG_AGO, admission_rule(run->self->game));
}

/* True if the subject rightly follows that peer. */
bool member_judge_column(trace_run *run, ghost_peer_id id, uint32_t entry)
{
    const known_peer *peer = run_find_peer(run, id);
    if (!peer || !(peer->now.member || peer->removed_now)) {
        judge_violated(run->self, blame_column(run, peer, id), 0,
                       "its row has a column for %u, which is not a member", id);
        return false;
    }
    bool may_follow = peer->before.following || peer->now.following || peer->removed_now;
    if (entry == WIRE_NO_ENTRY && peer->before.following && !peer->removed_now)
        judge_violated(run->self, REQ_MEMBER_6, peer->queue.entry_packet,
                       "its row is still asking %u, whose mark it has taken", id);
    else if (entry != WIRE_NO_ENTRY && !may_follow)
        judge_violated(run->self, blame_effect(run, WIRE_STATUS, id, 0, TRACE_LONG_AGO, REQ_MEMBER_6), 0,
                       "its row follows %u from %" PRIu32 ", with no mark from it", id, entry);
    return entry != WIRE_NO_ENTRY && may_follow;
}

void member_judge_missing_columns(trace_run *run, const wire_row *row)
{
    for (size_t i = 0; i < run->peer->member_count; i++) {
        const known_peer *member = run->peer->members[i];
        if (!member->admitted_now && ghost_wire_row_column(row, member->id) < 0)
            judge_violated(run->self,
                           member->admissions > 1 || !member->has_row ? REQ_MEMBER_3 : REQ_MEMBER_9, 0,
                           "its row has no column for its member %u", member->id);
    }
}

/* MEMBER-8, MEMBER-9 and CELL-3: a removal that is due. */
void member_judge_removal(trace_run *run, const due_event *due)
{
    const known_peer *member = due->peer;
    trace_peer *self = run->self;
    if (due->is_overdue && due->reason == GHOST_REASON_LEAVE)
        judge_violated(self, REQ_MEMBER_8, member->left_packet,
                       "it has not removed %u within 1 s of its leaving STATUS", member->id);
    else if (due->is_overdue && due->reason == GHOST_REASON_TIMEOUT)
        judge_violated(
            self, blame_effect(run, WIRE_MATRIX, member->id, 0, member->maybe_news_at + 1, REQ_MEMBER_9),
            member->now.packet, "it has not removed %u, with no news of it for member_timeout, %.3f ms",
            member->id, in_ms(run->peer->game->member_timeout));
    else if (due->is_overdue)
        judge_violated(self, REQ_CELL_3, 0,
                       "it has not removed %u, whose cell has not been a neighbour for 1 s", member->id);
    else if (!due->reported)
        judge_violated(self, blame_omission(run, REQ_MEMBER_8), member->left_packet,
                       "it does not remove %u, which has left and of which it awaits nothing more",
                       member->id);
    if (!due->reported)
        return;
    if (due->reported->reason != due->reason)
        judge_violated(self, REQ_MEMBER_9, 0, "it gives the reason for removing %u as %s, not %s", member->id,
                       ghost_reason_name(due->reported->reason), ghost_reason_name(due->reason));
    judge_held(self, removal_rule(due->reason));
}

/* MEMBER-9: one that is not. It is lawful if the member had left by `removed_by`, on the member's clock. */
static void report_early_removal(trace_peer *peer, trace_peer *member, ghost_time removed_by,
                                 ghost_time silence, uint64_t packet)
{
    report_if_staying(
        member, removed_by, peer, REQ_MEMBER_9, packet,
        "it removed %u, which had not left, within %.3f ms of news of it; member_timeout is %.3f ms",
        member->id, in_ms(silence), in_ms(peer->game->parameters.member_timeout));
}

static void judge_undue_removal(trace_run *run, known_peer *peer, const ghost_event *event)
{
    if (!peer || !peer->now.member) {
        judge_violated(run->self, REQ_MEMBER_9, 0, "it reports the removal of %u, which is not a member",
                       event->peer);
        return;
    }
    if (event->reason == GHOST_REASON_TIMEOUT)
        report_early_removal(run->self, peer->peer, run->now, run->now - peer->surely_news_at,
                             peer->now.packet);
    else if (event->reason == GHOST_REASON_CELL && run->peer->game->cell_size)
        judge_violated(run->self, REQ_CELL_3, 0, "it removes %u, whose cell is a neighbour of its own",
                       peer->id);
    else
        judge_violated(run->self, blame_effect(run, WIRE_STATUS, peer->id, 0, TRACE_LONG_AGO, REQ_MEMBER_9),
                       0, "it removes %u for the reason %s, which does not hold", peer->id,
                       ghost_reason_name(event->reason));
}

void member_judge_undue(trace_run *run, const ghost_event *event)
{
    known_peer *peer = run_find_peer(run, event->peer);
    if (event->kind == GHOST_EVENT_MEMBER)
        judge_undue_admission(run, peer, event->peer);
    else if (event->kind == GHOST_EVENT_REMOVED)
        judge_undue_removal(run, peer, event);
    else
        judge_violated(run->self, blame_effect(run, WIRE_STATUS, event->peer, 0, run->now, REQ_MEMBER_6), 0,
                       "it starts to follow %u from %" PRIu32
                       ", with no new STATUS of it that has a mark for it",
                       event->peer, event->number);
}

/* A round trip turns the time of the removal into one on the member's clock. */
static void judge_captured_removal(const trace_change *change)
{
    const trace_datagram *d = change->datagram;
    const trace_link *back = link_find(change->other, d->header->sender);
    bool cells = d->game->parameters.cell_size;
    if (change->likely_reason == GHOST_REASON_LEAVE)
        judge_undecidable(d->sender, REQ_MEMBER_8);
    else if (cells || !change->lately_heard || !back || back->lead == TRACE_FAR_OFF ||
             back->lead_at > d->time)
        judge_undecidable(d->sender, cells ? REQ_CELL_3 : REQ_MEMBER_9);
    else
        report_early_removal(d->sender, change->other,
                             d->time + back->lead + (d->time - back->lead_at) / CLOCK_DRIFT_DIVISOR +
                                 TRACE_SLACK,
                             d->time - change->heard_at, d->sender->history->newest_packet);
}

static void tell_removal(const trace_change *change)
{
    ghost_reason reason = change->likely_reason;
    const char *story = reason == GHOST_REASON_LEAVE     ? "which has left"
                        : reason == GHOST_REASON_CELL    ? "whose cell is no longer a neighbour"
                        : reason == GHOST_REASON_TIMEOUT ? "which has timed out"
                                                         : "for a reason that the capture does not show";
    judge_decision decision = {
        .kind = JUDGE_REMOVED, .subject = change->other->id, .time = change->latest, .reason = reason};
    judge_tell(change->peer, &decision, "peer %u removes peer %u, %s", change->peer->id, change->other->id,
               story);
}

/* A capture shows the change, and not what called for it. */
void member_judge_captured_change(const trace_change *change)
{
    if (change->kind == TRACE_CHANGE_REMOVED) {
        judge_captured_removal(change);
        tell_removal(change);
    } else {
        judge_undecidable(change->peer, change->kind == TRACE_CHANGE_STARTED
                                            ? REQ_MEMBER_6
                                            : admission_rule(change->peer->game));
    }
}

static bool was_introduced_at(const known_peer *to, const ghost_address *address)
{
    for (unsigned i = 0; i < INTRODUCED_ADDRESSES && i < to->introductions; i++)
        if (same_address(&to->introduced[i], address))
            return true;
    return to->introductions > INTRODUCED_ADDRESSES;
}

/* As the step began. */
static bool was_reachable(const trace_run *run, const known_peer *peer)
{
    return peer->before.echo_owed && !peer->removed_now &&
           run->now - peer->before.accepted_at < REACHABLE_SPAN;
}

static bool may_send_to(const trace_run *run, const known_peer *to, const ghost_address *address)
{
    return (to->before.number && same_address(address, &to->before.address)) ||
           run_accepted_now(run, to, 0, address) ||
           (!was_reachable(run, to) && was_introduced_at(to, address));
}

/* MEMBER-15. */
void member_judge_whereabouts(trace_run *run, const wire_member *member, const known_peer *peer)
{
    char given[ADDRESS_TEXT_SIZE];
    JUDGE_REQUIRE(run->self, REQ_MEMBER_15,
                  member->has_address ? may_send_to(run, peer, &member->address) : !was_reachable(run, peer),
                  peer->now.packet, "it introduces %u at %s, which is not where it would send to it",
                  peer->id, member->has_address ? address_format(&member->address, given) : "no address");
    /* In a step with a newer STATUS, the MEMBER may have been made before that was taken. */
    bool is_settled = peer->has_status && peer->has_cell && peer->noted_serial == peer->before.status_serial;
    if (run->peer->game->cell_size && member->has_cell && is_settled)
        JUDGE_REQUIRE(run->self, REQ_MEMBER_15, same_point(member->cell.at, peer->cell.at), 0,
                      "it introduces %u in another cell than that of its newest STATUS, %" PRId32 ",%" PRId32
                      ",%" PRId32,
                      peer->id, peer->cell.at.x, peer->cell.at.y, peer->cell.at.z);
}

/* MEMBER-11. */
void member_judge_destination(trace_run *run, const ghost_address *address, const known_peer *to)
{
    if (may_send_to(run, to, address)) {
        judge_held(run->self, REQ_MEMBER_11);
        return;
    }
    char used[ADDRESS_TEXT_SIZE];
    char due[ADDRESS_TEXT_SIZE];
    address_format(address, used);
    if (to->now.number)
        judge_violated(
            run->self, blame_address(run, to, address), to->now.packet,
            "it sends to %u at %s, but the highest-numbered datagram that it accepted came from %s", to->id,
            used, address_format(&to->now.address, due));
    else
        judge_violated(run->self, blame_address(run, to, address), 0,
                       "it sends to %u at %s, where nobody has placed it", to->id, used);
}
