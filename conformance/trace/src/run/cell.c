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

static void take_coming_cells(trace_run *run)
{
    subject_peer *model = run->peer;
    for (const given_command *given = run->commands; given; given = given->next)
        if (given->command.kind == TRACE_DO_MOVE && !given->command.rejected &&
            model->coming_count <= GHOST_MAX_DEPTH)
            model->coming_cells[model->coming_count++] =
                (wire_cell){.at = cell_at(run, given->command.point)};
    size_t opened = 0;
    for (const reported_event *reported = run->events; reported; reported = reported->next) {
        while (opened < model->coming_count && model->coming_cells[opened].frame)
            opened++;
        if (reported->event.kind == GHOST_EVENT_OPENED && opened < model->coming_count)
            model->coming_cells[opened].frame = reported->event.frame;
    }
}

/* How many of the coming cells this step shows to be of moves that are issued. */
static size_t count_issued(const trace_run *run)
{
    const subject_peer *model = run->peer;
    const wire_cell *coming = model->coming_cells;
    size_t issued = 0;
    for (const step_datagram *sent = run->sent; sent; sent = sent->next) {
        const wire_handshake *refresh = &sent->handshake;
        if (sent->status != WIRE_OK || sent->kind != WIRE_REFRESH || !refresh->has_cell ||
            (issued ? same_point(refresh->cell.at, coming[issued - 1].at)
                    : model->has_cell && same_point(refresh->cell.at, model->cell)))
            continue;
        size_t next = issued;
        while (next < model->coming_count && !same_point(coming[next].at, refresh->cell.at))
            next++;
        issued = next < model->coming_count ? next + 1 : issued;
    }
    for (const reported_event *reported = run->events; reported; reported = reported->next)
        while (reported->event.kind == GHOST_EVENT_ADVANCED && issued < model->coming_count &&
               coming[issued].frame && coming[issued].frame <= reported->event.frame)
            issued++;
    return issued;
}

static void foresee_pipelined_move(trace_run *run)
{
    subject_peer *model = run->peer;
    take_coming_cells(run);
    size_t issued = count_issued(run);
    if (!issued)
        return;
    model->next_cell = model->coming_cells[issued - 1].at;
    model->cell_moving = !model->has_cell || !same_point(model->next_cell, model->cell);
    model->coming_count -= issued;
    memmove(model->coming_cells, model->coming_cells + issued, model->coming_count * sizeof(wire_cell));
}

/* A submitted move changes the cell when it is issued. A lawful peer shows that with a REFRESH at once, and
 * any peer has done it by the time that the frame advances. */
void cells_foresee_move(trace_run *run)
{
    subject_peer *model = run->peer;
    model->cell_moving = false;
    if (!model->game->cell_size || !model->plays_ghost)
        return;
    if (run->self->game->is_pipelined) {
        foresee_pipelined_move(run);
        return;
    }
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
