#include "i3p/cells.h"

#include "i3p/peer.h"

enum {
    SHARING_WAIT = 5 * I3P_MILLISECOND,
    ANSWER_AT_MOST_EVERY = 500 * I3P_MILLISECOND
};

void ghost_cells_init(i3p_cells *cells, const ghost_i3p_settings *settings)
{
    *cells = (i3p_cells){.cell.at = settings->cell, .has_cell = settings->has_cell};
}

void ghost_cells_init_member(i3p_member_cells *cells)
{
    cells->apart_since = GHOST_NEVER;
}

bool ghost_cells_is_near(const i3p_cells *cells, const i3p_contact *contact)
{
    return cells->has_cell && contact->has_cell &&
           ghost_wire_cells_are_neighbours(cells->cell.at, contact->cell.at);
}

/* CELL-3 */
static void review(ghost_i3p *peer, i3p_member *member)
{
    if (ghost_cells_is_near(&peer->cells, member->contact)) {
        member->cells.apart_since = GHOST_NEVER;
    } else if (member->cells.apart_since == GHOST_NEVER) {
        member->cells.apart_since = peer->now;
        i3p_arm(&peer->timers, I3P_TIMER_MEMBERSHIP, peer->now);
    }
}

/* CELL-1 */
void ghost_cells_enter(ghost_i3p *peer, const wire_cell *cell)
{
    peer->cells.cell = *cell;
    peer->cells.has_cell = true;
    ghost_joining_note_new_cell(&peer->joining, peer->now);
    ghost_status_announce(peer, SHARING_WAIT);
    for (i3p_slots rest = peer->membership.members; rest;)
        review(peer, i3p_next(peer, &rest));
}

void ghost_cells_start(ghost_i3p *peer)
{
    peer->cells.has_cell &= i3p_has_cells(peer);
    if (peer->cells.has_cell)
        ghost_cells_enter(peer, &peer->cells.cell);
}

static void set_known_cell(ghost_i3p *peer, i3p_contact *contact, bool has_cell, const wire_cell *cell)
{
    bool moved = has_cell != contact->has_cell || memcmp(&cell->at, &contact->cell.at, sizeof cell->at) != 0;
    contact->has_cell = has_cell;
    contact->cell = *cell;
    i3p_member *member = moved ? i3p_find_member(peer, contact->id) : NULL;
    if (!member)
        return;
    review(peer, member);
    for (i3p_slots rest = peer->membership.members; rest;) { /* CELL-6 */
        i3p_member *other = i3p_next(peer, &rest);
        ghost_introductions_expedite(peer, member, other);
        ghost_introductions_expedite(peer, other, member);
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
    if (i3p_has_cells(peer) && (!contact->noted_serial || (is_newer && !i3p_find_member(peer, contact->id))))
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
    ghost_contacts_owe_status(&peer->contacts, contact);
}
