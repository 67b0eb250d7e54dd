/* The functions of <ghost/i3p.h> and upper.h that only look. */
#include "i3p/peer.h"

ghost_peer_id ghost_i3p_id(const ghost_i3p *peer)
{
    return peer->id;
}

uint32_t ghost_i3p_game_id(const ghost_i3p *peer)
{
    return peer->id ? peer->game_id : 0;
}

const ghost_game *ghost_i3p_game(const ghost_i3p *peer)
{
    return peer->id ? &peer->game : NULL;
}

ghost_time ghost_i3p_game_time(const ghost_i3p *peer, ghost_time now)
{
    return peer->id ? now + peer->game_time_offset : 0;
}

size_t ghost_i3p_members(const ghost_i3p *peer, ghost_peer_id ids[GHOST_MAX_MEMBERS])
{
    size_t count = 0;
    for (size_t column = 0; column < peer->matrix.row.count; column++)
        if (column != peer->matrix.row.own)
            ids[count++] = peer->matrix.row.peers[column];
    return count;
}

ghost_time ghost_i3p_lead_over(const ghost_i3p *peer, ghost_peer_id member)
{
    const i3p_member *other = i3p_find_member(peer, member);
    return other ? min_of(max_of(other->quality.lead, 0), ghost_quality_round_trip(&other->quality) / 2) : 0;
}

static uint32_t count_unacknowledged(const ghost_i3p *peer, const i3p_member *member)
{
    uint32_t covered = peer->delivery.queue.entry;
    if (i3p_has(member->view.follows, I3P_SELF))
        covered = i3p_entry_of(&member->view, I3P_SELF);
    else if (member->mark.stands)
        covered = member->mark.number;
    return covered < peer->delivery.queue.entry ? peer->delivery.queue.entry - covered : 0;
}

ghost_result ghost_i3p_link_stats_sized(const ghost_i3p *peer, ghost_peer_id member, ghost_link_stats *stats,
                                        size_t size)
{
    const i3p_member *other = i3p_find_member(peer, member);
    if (!other)
        return GHOST_ERROR_UNKNOWN_PEER;
    const i3p_quality *quality = &other->quality;
    const ghost_address *address = ghost_contact_address(other->contact, peer->now);
    ghost_link_stats own = {
        .address = address ? *address : (ghost_address){.port = 0},
        .heard = i3p_is_heard(peer, other),
        .relay = other->relay.chosen ? peer->membership.by_slot[other->relay.chosen]->contact->id : 0,
        .round_trip = quality->round_trip,
        .loss_in = quality->loss_in,
        .loss_out = other->reports.losses[I3P_SELF] / (double)I3P_LOSS_SCALE,
        .bytes_sent = quality->bytes_sent,
        .bytes_received = quality->bytes_received,
        .bytes_per_second_out = quality->rate_out,
        .bytes_per_second_in = quality->rate_in,
        .unacknowledged = count_unacknowledged(peer, other),
    };
    ghost_export_sized(stats, size, &own, sizeof own);
    return GHOST_OK;
}

void ghost_i3p_get_stats_sized(const ghost_i3p *peer, ghost_i3p_stats *stats, size_t size)
{
    ghost_export_sized(stats, size, &peer->stats, sizeof peer->stats);
}
