/* spec/cells.md: CELL-1, the peer's own cell. The others change a rule of membership.md, and are judged with
 * it: CELL-2 and CELL-3 in member.c, CELL-4 in member_signals.c, and CELL-5 in bootstrap.c. */
#include "i3p.h"

/* For something made at `time`. In the step of a change it may have been made first. */
static bool judge_cell(trace_run *run, const char *signal, ghost_time time, bool has_cell, ghost_point cell)
{
    const subject_peer *model = run->peer;
    bool current = has_cell && same_point(cell, model->cell);
    if (current)
        judge_held(run->self, REQ_CELL_1);
    else if (time > model->cell_since)
        judge_violated(run->self, REQ_CELL_1, 0,
                       "its %s does not have its cell, %" PRId32 ",%" PRId32 ",%" PRId32, signal,
                       model->cell.x, model->cell.y, model->cell.z);
    return current;
}

void cell_judge_refresh(trace_run *run, const wire_handshake *refresh)
{
    if (run->peer->has_cell && !refresh->leaving)
        judge_cell(run, "REFRESH", run->now, refresh->has_cell, refresh->cell.at);
    duty_met(run, &run->peer->request, NULL, NO_RULE);
}

/* Others go by the frame to tell the newer of two cells. A Ghost peer stays at frame 0 until its first move.
 */
static void judge_cell_frame(trace_peer *owner, const wire_status_record *status)
{
    peer_notes *notes = notes_of(owner);
    const wire_cell *before = &notes->newest_cell;
    bool may_stay = same_point(before->at, status->cell.at) || (status->plays_ghost && !status->cell.frame);
    if (notes->newest_cell_serial)
        JUDGE_REQUIRE(
            owner, REQ_CELL_1,
            status->cell.frame > before->frame || (may_stay && status->cell.frame == before->frame), 0,
            "its STATUS %" PRIu32 " has frame %" PRIu32 " in its cell, after frame %" PRIu32 " in %s",
            status->serial, status->cell.frame, before->frame,
            same_point(before->at, status->cell.at) ? "the same" : "another");
    notes->newest_cell_serial = status->serial;
    notes->newest_cell = status->cell;
}

/* For a STATUS that its owner sends. A capture shows that a cell, once there, stays, and its frame. */
void cell_judge_status(const trace_datagram *d, const trace_signal *signal)
{
    const wire_status_record *status = signal->status;
    peer_notes *notes = notes_of(d->sender);
    if (signal->is_new && notes->cell_serial && status->serial > notes->cell_serial)
        JUDGE_REQUIRE(d->sender, REQ_CELL_1, status->has_cell, 0,
                      "its STATUS %" PRIu32 " has no cell, though its STATUS %" PRIu32 " had one",
                      status->serial, notes->cell_serial);
    if (signal->is_new && status->has_cell && !notes->cell_serial)
        notes->cell_serial = status->serial;
    if (signal->is_new && status->has_cell && status->serial > notes->newest_cell_serial)
        judge_cell_frame(d->sender, status);
    if (!d->to)
        return;
    if (d->game->parameters.cell_size && !(status->capabilities & WIRE_CAN_CELLS))
        judge_violated(d->sender, REQ_CELL_1, 0, "its STATUS lacks the cells capability");
    if (d->run->peer->has_cell &&
        judge_cell(d->run, "STATUS", status->time, status->has_cell, status->cell.at))
        d->to->new_cell.active = false;
}

void cell_review_run(trace_run *run, bool settling)
{
    subject_peer *model = run->peer;
    bool leaving = run->self->leaving_at != TRACE_FAR_OFF;
    if (!model->game->cell_size)
        return;
    if (settling && model->refresh_owed && !leaving)
        judge_violated(run->self, REQ_CELL_1, 0,
                       "it does not send REFRESH at once with its new cell, %" PRId32 ",%" PRId32 ",%" PRId32,
                       model->cell.x, model->cell.y, model->cell.z);
    model->refresh_owed = false;
    if (duty_missed_in_run(run, &model->request, NULL, (duty_terms){!leaving, TRACE_FAR_OFF, SECOND}, NULL))
        judge_violated(run->self, REQ_CELL_1, 0, "it has sent no REFRESH for 1 s");
    for (size_t i = 0; i < model->member_count; i++) {
        known_peer *member = model->members[i];
        ghost_time deadline = model->game->forward_deadline;
        if (duty_missed_in_run(run, &member->new_cell, member,
                               (duty_terms){member->new_cell.active, TRACE_FAR_OFF, deadline}, NULL)) {
            member->new_cell.active = false;
            judge_violated(run->self, REQ_CELL_1, 0,
                           "it has sent %u no STATUS with its new cell within forward_deadline, %.3f ms",
                           member->id, in_ms(deadline));
        }
    }
}
