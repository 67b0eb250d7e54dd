/* The subject's own cell, and how far off the others are (spec/cells.md). */
#include "run/model.h"

bool run_cells_allow(const trace_run *run, const known_peer *peer)
{
    const subject_peer *model = run->peer;
    return !model->game->cell_size ||
           (model->has_cell && peer->has_cell && cells_are_neighbours(model->cell, peer->cell.at));
}

static void measure(trace_run *run, known_peer *member)
{
    bool near = run_cells_allow(run, member);
    /* It may have removed the member while it was far off, even if that lasted no time at all. */
    if (near && member->far_since != TRACE_FAR_OFF && membership_remove_early(run, member))
        return;
    member->far_since = near ? TRACE_FAR_OFF : min_of(member->far_since, run->now);
}

void cells_note(trace_run *run, known_peer *peer, const wire_cell *cell)
{
    peer->has_cell = cell;
    if (cell)
        peer->cell = *cell;
    if (peer->now.member)
        measure(run, peer);
}

void cells_move(trace_run *run, ghost_point cell)
{
    subject_peer *model = run->peer;
    if (model->has_cell && same_point(model->cell, cell))
        return;
    model->has_cell = model->refresh_owed = true;
    model->cell = cell;
    model->cell_since = run->now;
    for (size_t i = model->member_count; i-- > 0;) {
        known_peer *member = model->members[i];
        if (member->has_address)
            duty_start(run, &member->new_cell, member);
        measure(run, member);
    }
}

static int32_t cell_of(int32_t coordinate, uint32_t size)
{
    return (int32_t)(((int64_t)coordinate - (coordinate < 0 ? (int64_t)size - 1 : 0)) / (int64_t)size);
}

static ghost_point cell_at(const trace_run *run, ghost_point position)
{
    uint32_t size = run->peer->game->cell_size;
    return (ghost_point){cell_of(position.x, size), cell_of(position.y, size), cell_of(position.z, size)};
}

/* A submitted move changes the cell when it is issued. A lawful peer shows that with a REFRESH at once, and
 * any peer has done it by the time that the frame advances. */
void cells_foresee_move(trace_run *run)
{
    subject_peer *model = run->peer;
    model->cell_moving = false;
    if (!model->game->cell_size || !model->plays_ghost)
        return;
    for (const given_command *given = run->commands; given; given = given->next) {
        if (given->command.kind == TRACE_DO_MOVE && !given->command.rejected) {
            model->next_cell = cell_at(run, given->command.point);
            model->has_next_cell = !model->has_cell || !same_point(model->next_cell, model->cell);
        }
    }
    if (!model->has_next_cell)
        return;
    for (const reported_event *reported = run->events; reported; reported = reported->next)
        model->cell_moving |= reported->event.kind == GHOST_EVENT_ADVANCED;
    for (const step_datagram *sent = run->sent; sent; sent = sent->next) {
        const wire_handshake *refresh = &sent->handshake;
        model->cell_moving |= sent->status == WIRE_OK && sent->kind == WIRE_REFRESH && refresh->has_cell &&
                              same_point(refresh->cell.at, model->next_cell);
    }
}

void cells_finish_move(trace_run *run)
{
    subject_peer *model = run->peer;
    if (model->joined_now)
        cells_foresee_move(run);
    if (model->cell_moving)
        cells_move(run, model->next_cell);
    model->has_next_cell &= !model->cell_moving;
    model->cell_moving = false;
}
