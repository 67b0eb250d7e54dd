/* Known cells, and who is a neighbour (spec/cells.md). */
#include "i3p/modules.h"

enum {
    REPEAT_REFRESH_FOR = 2 * I3P_SECOND,
    SHARING_WAIT = 5 * I3P_MILLISECOND,
    ANSWER_AT_MOST_EVERY = 500 * I3P_MILLISECOND
};

static bool adjoin(int32_t a, int32_t b)
{
    return (int64_t)a - b <= 1 && (int64_t)b - a <= 1;
}

bool ghost_cells_are_neighbours(const wire_cell *a, const wire_cell *b)
{
    return adjoin(a->at.x, b->at.x) && adjoin(a->at.y, b->at.y) && adjoin(a->at.z, b->at.z);
}

bool ghost_cells_is_near(const ghost_i3p *peer, const i3p_contact *contact)
{
    return peer->has_cell && contact->has_cell && ghost_cells_are_neighbours(&peer->cell, &contact->cell);
}

/* CELL-3 */
static void review(ghost_i3p *peer, i3p_member *member)
{
    if (ghost_cells_is_near(peer, member->contact)) {
        member->apart_since = GHOST_NEVER;
    } else if (member->apart_since == GHOST_NEVER) {
        member->apart_since = peer->now;
        i3p_arm(peer, I3P_TIMER_MEMBERSHIP, peer->now);
    }
}

/* CELL-1 */
void ghost_cells_enter(ghost_i3p *peer, const wire_cell *cell)
{
    peer->cell = *cell;
    peer->has_cell = true;
    peer->server.request_at = peer->now;
    peer->server.cell_request = 0;
    peer->server.cell_repeats_until = peer->now + REPEAT_REFRESH_FOR; /* CELL-6 */
    ghost_status_announce(peer, SHARING_WAIT);
    for (i3p_slots rest = peer->members; rest;)
        review(peer, i3p_next(peer, &rest));
}

static void set_known_cell(ghost_i3p *peer, i3p_contact *contact, bool has_cell, const wire_cell *cell)
{
    bool moved = has_cell != contact->has_cell || memcmp(&cell->at, &contact->cell.at, sizeof cell->at) != 0;
    contact->has_cell = has_cell;
    contact->cell = *cell;
    i3p_member *member = moved ? ghost_matrix_member(peer, contact->id) : NULL;
    if (!member)
        return;
    review(peer, member);
    for (i3p_slots rest = peer->members; rest;) { /* CELL-6 */
        i3p_member *other = i3p_next(peer, &rest);
        ghost_introductions_hasten(peer, member, other);
        ghost_introductions_hasten(peer, other, member);
    }
}

void ghost_cells_note_status(ghost_i3p *peer, i3p_contact *contact, const wire_status_record *status)
{
    if (!i3p_has_cells(peer) || status->serial <= contact->noted_serial)
        return;
    contact->noted_serial = status->serial;
    set_known_cell(peer, contact, status->has_cell, &status->cell);
}

void ghost_cells_note_introduction(ghost_i3p *peer, i3p_contact *contact, const wire_cell *cell)
{
    bool is_newer = !contact->has_cell || cell->frame > contact->cell.frame;
    if (i3p_has_cells(peer) &&
        (!contact->noted_serial || (is_newer && !ghost_matrix_member(peer, contact->id))))
        set_known_cell(peer, contact, true, cell);
}

/* CELL-6. Only a peer that counts this one as a member is answered, so two strangers do not keep each other
 * talking. */
void ghost_cells_answer_stranger(ghost_i3p *peer, i3p_contact *contact, const wire_row *row)
{
    if (!i3p_has_cells(peer) || contact->removed_for == GHOST_REASON_LEAVE ||
        ghost_wire_row_column(row, peer->id) < 0 || peer->now - contact->answered_at < ANSWER_AT_MOST_EVERY)
        return;
    contact->answered_at = peer->now;
    contact->owed_status = peer->strangers_owed = true;
}
