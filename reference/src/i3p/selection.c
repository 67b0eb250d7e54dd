/* What both policies share: what may be sent, urgency, acknowledgements, and the record of copies sent. */
#include "i3p/modules.h"

/* FORWARD-3 */
uint32_t ghost_selection_floor(ghost_i3p *peer, const i3p_member *member, uint8_t origin)
{
    /* The own messages follow their start mark, without waiting for the member to show that it has it. */
    bool marked = origin == I3P_SELF && member->mark.stands;
    if (origin == member->slot || !(marked || i3p_has(member->view.follows, origin)))
        return UINT32_MAX;
    uint32_t floor = i3p_entry_of(member, origin);
    if (marked && member->mark.number > floor)
        floor = member->mark.number;
    uint32_t base = i3p_queue_of(peer, origin)->base;
    return base > floor ? base : floor;
}

/* FORWARD-7. A member that is waiting may well be waiting for this peer. */
bool ghost_selection_is_urgent(const ghost_i3p *peer, const i3p_member *member)
{
    return (peer->urgent || peer->now <= member->urgent_until) && peer->settings.urgent_repeats &&
           i3p_is_reachable(peer, member->contact);
}

bool ghost_selection_is_streaming(const ghost_i3p *peer)
{
    return peer->now - peer->broadcast_at <= peer->settings.repeat_wait;
}

/* LINK-5, and the paper's responsiveness. */
void ghost_selection_owe_ack(ghost_i3p *peer, i3p_member *member, bool prompt)
{
    ghost_time wait = prompt ? peer->settings.prompt_ack_wait : peer->settings.ack_wait;
    i3p_owe(peer, member, &member->owed.ack_by, min_of(wait, peer->game.ack_deadline * 4 / 5));
}

bool ghost_selection_open_stream(ghost_i3p *peer, i3p_member *member, uint8_t origin, ghost_time until)
{
    if (!member->streams[origin]) {
        member->streams[origin] = ghost_allocate(&peer->settings.allocator, sizeof(i3p_stream));
        if (!member->streams[origin])
            return false;
        member->streams[origin]->until = until;
    }
    member->streams[origin]->until = max_of(member->streams[origin]->until, until);
    if (!i3p_has(member->open_streams, origin))
        i3p_attend(peer, member, peer->now);
    member->open_streams |= i3p_bit(origin);
    if (origin != I3P_SELF)
        peer->slots[origin]->relayed_to |= i3p_bit(member->slot);
    return true;
}

void ghost_selection_free_stream(ghost_i3p *peer, i3p_member *member, uint8_t origin)
{
    if (member->streams[origin])
        ghost_release(&peer->settings.allocator, member->streams[origin]->ring);
    ghost_release(&peer->settings.allocator, member->streams[origin]);
    member->streams[origin] = NULL;
    member->open_streams &= ~i3p_bit(origin);
}

void ghost_selection_note_copy(ghost_i3p *peer, i3p_member *member, uint8_t origin, uint32_t number)
{
    i3p_stream *stream = member->streams[origin];
    if (stream && stream->ring && number > stream->floor && number <= stream->sent)
        stream->ring[number & (stream->capacity - 1)] = (i3p_copies){peer->now, 1};
}

bool ghost_selection_has_news(ghost_i3p *peer, const i3p_member *member)
{
    if (peer->settings.policy == GHOST_POLICY_NAIVE)
        return true;
    for (i3p_slots rest = member->open_streams; rest;) {
        uint8_t origin = i3p_pop(&rest);
        const i3p_stream *stream = member->streams[origin];
        uint32_t floor = ghost_selection_floor(peer, member, origin);
        if (floor >= i3p_queue_of(peer, origin)->entry)
            continue;
        /* While the oldest message is still on its way, so are the rest. */
        if (floor < stream->floor || floor >= stream->sent ||
            stream->ring[(floor + 1) & (stream->capacity - 1)].last_at < member->quality.echoed_sent_at)
            return true;
    }
    return false;
}
