#include "ghost/application.h"

#include "ghost/events.h"
#include "ghost/peer.h"

void ghost_tell(ghost_peer *peer, const ghost_event *event)
{
    peer->times_booted += event->kind == GHOST_EVENT_DROPPED_BY && wire_reason_is_boot(event->reason);
    if (!ghost_event_queue_push(&peer->events, &peer->allocator, event))
        peer->stats.events_lost++;
}

void ghost_export_move(const other_peer *other, const held_move *held, ghost_move *move)
{
    *move = (ghost_move){.peer = other->id, .position = held->position, .data_size = held->data_size};
    memcpy(move->data, held->data, held->data_size);
}

void ghost_show_moves(ghost_peer *peer, other_peer *other, uint32_t frame)
{
    const ghost_evidence *evidence = &other->evidence;
    if (other->shown >= frame)
        return;
    size_t index = evidence->count;
    while (index && evidence_move(evidence, index - 1)->frame > other->shown)
        index--;
    for (; index < evidence->count && evidence_move(evidence, index)->frame <= frame; index++) {
        ghost_move move;
        ghost_export_move(other, evidence_move(evidence, index), &move);
        other->shown = evidence_move(evidence, index)->frame;
        ghost_tell(peer, &(ghost_event){.kind = GHOST_EVENT_GHOST_MOVE,
                                        .peer = other->id,
                                        .frame = other->shown,
                                        .moves = &move,
                                        .move_count = 1});
    }
}
