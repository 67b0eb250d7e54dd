/* spec/cells.md: the subject's own cell, and how far off the others are. */
#include "witness/peer.h"

bool cells_allow(const witness *w, const other *peer)
{
    const peer_model *model = w->peer;
    return !model->game->cell_size ||
           (model->has_cell && peer->has_cell && cells_are_neighbours(model->cell, peer->cell.at));
}

static void measure(witness *w, other *member)
{
    bool near = cells_allow(w, member);
    /* It may have removed the member while it was far off, even if that lasted no time at all. */
    if (near && member->far_since != TRACE_FAR_OFF && membership_remove_early(w, member))
        return;
    member->far_since = near ? TRACE_FAR_OFF : min_of(member->far_since, w->now);
}

void cells_note(witness *w, other *peer, const wire_cell *cell)
{
    peer->has_cell = cell;
    if (cell)
        peer->cell = *cell;
    if (peer->now.member)
        measure(w, peer);
}

void cells_move(witness *w, ghost_point cell)
{
    peer_model *model = w->peer;
    if (model->has_cell && same_point(model->cell, cell))
        return;
    model->has_cell = model->refresh_owed = true;
    model->cell = cell;
    model->cell_since = w->now;
    for (size_t i = model->member_count; i-- > 0;) {
        other *member = model->members[i];
        if (member->has_address)
            obligation_start(w, &member->new_cell, member);
        measure(w, member);
    }
}

static int32_t cell_of(int32_t coordinate, uint32_t size)
{
    return (int32_t)(((int64_t)coordinate - (coordinate < 0 ? (int64_t)size - 1 : 0)) / (int64_t)size);
}

static ghost_point cell_at(const witness *w, ghost_point position)
{
    uint32_t size = w->peer->game->cell_size;
    return (ghost_point){cell_of(position.x, size), cell_of(position.y, size), cell_of(position.z, size)};
}

void cells_take_command(witness *w, const trace_command *command)
{
    const peer_model *model = w->peer;
    if (command->kind == TRACE_DO_CELL && model->game->cell_size && model->phase == JOINED)
        cells_move(w, command->point);
}

/* A submitted move changes the cell when it is issued. A lawful peer shows that with a REFRESH at once, and
 * any peer has done it by the time that the frame advances. */
void cells_foresee_move(witness *w)
{
    peer_model *model = w->peer;
    model->cell_moving = false;
    if (!model->game->cell_size || !model->plays_ghost)
        return;
    for (const given_command *given = w->commands; given; given = given->next) {
        if (given->command.kind == TRACE_DO_MOVE && !given->command.rejected) {
            model->next_cell = cell_at(w, given->command.point);
            model->has_next_cell = !model->has_cell || !same_point(model->next_cell, model->cell);
        }
    }
    if (!model->has_next_cell)
        return;
    for (const told_event *told = w->events; told; told = told->next)
        model->cell_moving |= told->event.kind == GHOST_EVENT_ADVANCED;
    for (const passage *sent = w->sent; sent; sent = sent->next) {
        const wire_handshake *refresh = &sent->datagram.handshake;
        model->cell_moving |= sent->status == WIRE_OK && sent->datagram.kind == WIRE_REFRESH &&
                              refresh->has_cell && same_point(refresh->cell.at, model->next_cell);
    }
}

void cells_finish_move(witness *w)
{
    peer_model *model = w->peer;
    if (model->joined_now)
        cells_foresee_move(w);
    if (model->cell_moving)
        cells_move(w, model->next_cell);
    model->has_next_cell &= !model->cell_moving;
    model->cell_moving = false;
}

/* For something made at `time`. In the step of a change it may have been made first. */
static bool judge_cell(witness *w, const char *signal, ghost_time time, bool has_cell, ghost_point cell)
{
    const peer_model *model = w->peer;
    bool current = has_cell && same_point(cell, model->cell);
    if (current)
        held(w, REQ_CELL_1);
    else if (time > model->cell_since)
        FAULT(w, REQ_CELL_1, 0, "its %s does not have its cell, %" PRId32 ",%" PRId32 ",%" PRId32, signal,
              model->cell.x, model->cell.y, model->cell.z);
    return current;
}

void cells_judge_refresh(witness *w, const wire_datagram *datagram)
{
    const wire_handshake *refresh = &datagram->handshake;
    peer_model *model = w->peer;
    if (model->has_cell && !refresh->leaving &&
        judge_cell(w, "REFRESH", w->now, refresh->has_cell, refresh->cell.at)) {
        model->refresh_owed = false;
        if (!model->first_cell_refresh)
            model->first_cell_refresh = datagram->header.number;
    }
    obligation_met(w, &model->request, NULL, NO_RULE);
}

void cells_judge_status(witness *w, other *to, const wire_status_record *status)
{
    if (w->peer->game->cell_size && !(status->capabilities & WIRE_CAN_CELLS))
        FAULT(w, REQ_CELL_1, 0, "its STATUS lacks the cells capability");
    if (w->peer->has_cell && judge_cell(w, "STATUS", status->time, status->has_cell, status->cell.at))
        to->new_cell.active = false;
}

void cells_review(witness *w, bool settling)
{
    peer_model *model = w->peer;
    bool leaving = w->self->leaving_at != TRACE_FAR_OFF;
    if (!model->game->cell_size)
        return;
    if (settling && model->refresh_owed && !leaving)
        FAULT(w, REQ_CELL_1, 0,
              "it does not send REFRESH at once with its new cell, %" PRId32 ",%" PRId32 ",%" PRId32,
              model->cell.x, model->cell.y, model->cell.z);
    model->refresh_owed = false;
    if (obligation_missed(w, &model->request, NULL, (terms){!leaving, TRACE_FAR_OFF, SECOND}))
        FAULT(w, REQ_CELL_1, 0, "it has sent no REFRESH for 1 s");
    for (size_t i = 0; i < model->member_count; i++) {
        other *member = model->members[i];
        ghost_time deadline = model->game->forward_deadline;
        if (obligation_missed(w, &member->new_cell, member,
                              (terms){member->new_cell.active, TRACE_FAR_OFF, deadline})) {
            member->new_cell.active = false;
            FAULT(w, REQ_CELL_1, 0,
                  "it has sent %u no STATUS with its new cell within forward_deadline, %.3f ms", member->id,
                  in_ms(deadline));
        }
    }
}

ghost_time trace_cell_answered_at(trace_peer *subject)
{
    const witness *w = subject->game->trace->witness;
    return w && w->peer ? w->peer->cell_answered_at : TRACE_FAR_OFF;
}
