/* What a capture shows of RESPAWN-4: up to which of its own messages a joiner had not heard every member. */
#include "i3p.h"

/* A joiner's game time starts at the `elapsed` of the WELCOME that it takes, so no earlier than the first's.
 */
void respawn_note_welcome(const trace_datagram *d)
{
    joiner_notes *joiner = &notes_of(d->recipient)->joiner;
    bool introduces = false;
    wire_each_signal(signal, d->opened)
        introduces |= signal->type == WIRE_MEMBER && signal->member.peer != d->header->recipient;
    /* With no member at all it may open at once. */
    if (!introduces && !joiner->first_members.count)
        joiner->is_watched = false;
    else if (d->header->number == 1 && !d->recipient->datagrams)
        *joiner = (joiner_notes){.is_watched = true, .welcomed_at = (uint32_t)d->opened->handshake.elapsed};
}

void respawn_note_mark(const trace_datagram *d, const wire_mark *mark)
{
    const trace_link *link = link_find(d->sender, mark->peer);
    link_notes *notes = link ? link_notes_of(link) : NULL;
    if (notes && mark->number < notes->lowest_mark)
        notes->lowest_mark = mark->number;
}

static bool is_unheard(const trace_datagram *d, ghost_peer_id id)
{
    int column = row_column(d->row, id);
    if (column < 0 || d->row->entries[column] == WIRE_NO_ENTRY)
        return column >= 0;
    const trace_peer *member = trace_find_peer(d->game, id);
    const trace_link *link = member && !member->unreliable ? link_find(member, d->header->sender) : NULL;
    return link && d->row->entries[column] == link_notes_of(link)->lowest_mark;
}

/* A row from the moment of its joining, which follows nobody yet. */
static bool take_first_row(joiner_notes *joiner, const wire_row *row)
{
    for (size_t column = 0; column < row->count; column++) {
        if (column == row->own)
            continue;
        if (row->entries[column] != WIRE_NO_ENTRY)
            return false;
        ghost_wire_set_add(&joiner->first_members, row->peers[column]);
    }
    return joiner->first_members.count;
}

void respawn_note_row(const trace_datagram *d)
{
    joiner_notes *joiner = &notes_of(d->sender)->joiner;
    if (!joiner->is_watched)
        return;
    int32_t waited = wire_signed(d->header->timestamp - joiner->welcomed_at);
    joiner->is_watched =
        waited >= 0 && waited < SECOND - TRACE_SLACK && !d->game->parameters.cell_size &&
        (joiner->first_members.count || (waited <= TRACE_SLACK && take_first_row(joiner, d->row)));
    uint32_t own = d->row->entries[d->row->own];
    for (size_t i = 0; joiner->is_watched && i < joiner->first_members.count && own > joiner->unready_up_to;
         i++)
        if (is_unheard(d, joiner->first_members.ids[i]))
            joiner->unready_up_to = own;
}
