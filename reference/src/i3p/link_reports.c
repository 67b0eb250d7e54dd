#include "i3p/link_reports.h"

#include "i3p/peer.h"

static wire_link report(const ghost_i3p *peer, const i3p_member *member)
{
    const i3p_quality *quality = &member->quality;
    wire_link link = {.peer = member->contact->id, .loss = I3P_LOSS_SCALE};
    if (!i3p_is_reachable(peer, member->contact))
        return link;
    link.loss = (uint8_t)(quality->loss_in * I3P_LOSS_SCALE + 0.5);
    if (!link.loss && quality->loss_in > 0)
        link.loss = 1; /* rare loss is still worth a repeat */
    if (quality->has_round_trip)
        link.round_trip = (uint32_t)max_of(quality->usual_round_trip, 1);
    return link;
}

bool ghost_link_reports_write(const ghost_i3p *peer, wire_writer *writer)
{
    wire_links links;
    links.count = 0;
    for (size_t column = 0; column < peer->matrix.row.count; column++)
        if (peer->matrix.row_slots[column] != I3P_SELF)
            links.links[links.count++] =
                report(peer, peer->membership.by_slot[peer->matrix.row_slots[column]]);
    return ghost_wire_write_links(writer, &links);
}

void ghost_link_reports_take(i3p_link_reports *reports, const i3p_slot_index *index, const wire_links *links)
{
    for (const wire_link *link = links->links; link < links->links + links->count; link++) {
        uint8_t slot = ghost_slot_index_find(index, link->peer);
        /* Total loss says that the link is down, and nothing of what it is like when it is up. */
        if (slot == I3P_NO_SLOT || link->loss == I3P_LOSS_SCALE)
            continue;
        reports->losses[slot] = link->loss;
        reports->round_trips[slot] = link->round_trip;
    }
}

void ghost_link_reports_clear(i3p_link_reports *reports, uint8_t slot)
{
    reports->losses[slot] = 0;
    reports->round_trips[slot] = 0;
}
