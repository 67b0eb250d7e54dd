/* A peer is each module's state, with the settings and the game that they all read. Only a module writes its
 * own part; any may add to `stats`.
 *
 * The data structures (link, replay_window, quality, queue, the two windows, slot_index, view, contacts,
 * events) know nothing of this file. The modules that follow a section of the spec take the peer where they
 * must read or call one another. */
#ifndef GHOST_I3P_PEER_H
#define GHOST_I3P_PEER_H

#include "common/memory.h"
#include "i3p/delivery.h"
#include "i3p/events.h"
#include "i3p/joining.h"
#include "i3p/matrix.h"
#include "i3p/member.h"
#include "i3p/pacing.h"
#include "i3p/round.h"
#include "i3p/trust.h"

struct ghost_i3p {
    ghost_i3p_settings settings;
    i3p_upper_layer upper;
    ghost_time now;
    ghost_i3p_stats stats;

    /* From the first WELCOME. Until then `id` is 0. */
    ghost_time game_time_offset;
    uint32_t game_id;
    ghost_peer_id id;
    uint16_t game_body_size;
    ghost_game game;
    bool pipelined;

    i3p_cells cells;
    i3p_selection selection;
    i3p_timers timers;
    i3p_schedule schedule;
    i3p_matrix matrix;
    i3p_membership membership;
    i3p_contacts contacts;
    i3p_pool pool;
    i3p_delivery delivery;
    i3p_pacing pacing;
    i3p_forwarding forwarding;
    i3p_events events;
    i3p_joining joining;
    i3p_leaving leaving;
    i3p_round round;
    i3p_own_status status;
    i3p_trust trust;
    uint8_t game_body[WIRE_MAX_GAME];
};

/* Takes the id and the game from a first WELCOME that has passed every check, and starts the modules. */
void ghost_i3p_enter_game(ghost_i3p *peer, const wire_datagram *welcome, const ghost_game *game,
                          wire_bytes game_body);

static inline bool i3p_is_joining(const ghost_i3p *peer)
{
    return !peer->id && peer->leaving.stage == I3P_STAYING;
}

static inline bool i3p_is_playing(const ghost_i3p *peer)
{
    return peer->id && peer->leaving.stage == I3P_STAYING;
}

static inline bool i3p_is_signed(const ghost_i3p *peer)
{
    return peer->settings.trust == GHOST_TRUST_SIGNED;
}

static inline bool i3p_has_cells(const ghost_i3p *peer)
{
    return peer->game.cell_size != 0;
}

static inline uint32_t i3p_timestamp(const ghost_i3p *peer)
{
    return (uint32_t)(peer->now + peer->game_time_offset);
}

/* NULL unless it is a member. */
static inline i3p_member *i3p_find_member(const ghost_i3p *peer, ghost_peer_id id)
{
    uint8_t slot = ghost_slot_index_find(&peer->matrix.index, id);
    return slot != I3P_NO_SLOT && i3p_has(peer->membership.members, slot) ? peer->membership.by_slot[slot]
                                                                          : NULL;
}

/* Removes a member from the set, and returns it. */
static inline i3p_member *i3p_next(const ghost_i3p *peer, i3p_slots *set)
{
    return peer->membership.by_slot[i3p_pop(set)];
}

static inline bool i3p_is_reachable(const ghost_i3p *peer, const i3p_contact *contact)
{
    return i3p_link_is_reachable(&contact->link, peer->now);
}

static inline bool i3p_is_heard(const ghost_i3p *peer, const i3p_member *member)
{
    return peer->now <= member->quality.heard_until;
}

static inline i3p_queue *i3p_queue_of(ghost_i3p *peer, unsigned origin)
{
    return origin == I3P_SELF ? &peer->delivery.queue : &peer->membership.by_slot[origin]->received.queue;
}

/* An upper layer gets each event at once, and needs no room. */
static inline bool i3p_reserve_events(ghost_i3p *peer, size_t signals)
{
    return peer->upper.event ||
           ghost_events_reserve(&peer->events, &peer->settings.allocator, peer->matrix.row.count,
                                peer->delivery.early_count, signals);
}

static inline void i3p_emit(ghost_i3p *peer, i3p_queued_event event)
{
    ghost_events_emit(&peer->events, &peer->upper, peer->now, &event);
}

#endif
