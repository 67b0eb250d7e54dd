/* Whether one stall of a running peer was a look-ahead. Only its timing tells it from an application's. */
#include "cause/flight.h"
#include "cause/lateness.h"

enum {
    HICCUP = SECOND / 4, /* honest applications often stall for less */
    ENDS_WITH_REVEAL_FRAMES = 1
};

/* When the peer had this message, going by the first echo or row from there on. */
static ghost_time had_at(const inquiry *ask, const recent_link *link, const recent_message *message)
{
    if (ask->game->is_pipelined)
        return likely_arrival(link, message);
    size_t rank = list_rank(&link->echoes, time, message->time - 1);
    if (rank == link->echoes.count)
        return TRACE_FAR_OFF;
    return message->time + link->echoes.items[rank].consumed - link->echoes.items[rank].time;
}

bool looked_ahead(inquiry *ask, const recent_peer *peer, const played_frame *frame, idleness stall)
{
    ghost_time period = ask->game->parameters.frame_period;
    if (stall.to - stall.from < LONG_WAIT_FRAMES * period || !frame->next_opening)
        return false;
    ghost_time due = max_of(stall.from, frame->opening->time + 2 * period) + period / 8;
    bool is_in_doubt = false;
    list_each(const recent_link, link, &peer->links) {
        const recent_peer *other = recent_find_peer(ask->game, (ghost_peer_id)link->sender);
        const recent_message *commit = opening_of(other, frame->opening->frame + 1);
        const recent_message *reveal = commit ? done_with(other, commit->frame) : NULL;
        if (!reveal || commit->kind != WIRE_COMMIT)
            continue;
        ghost_time had = had_at(ask, link, commit);
        ghost_time held = stall.to - max_of(stall.from, had);
        ghost_time seen = had_at(ask, link, reveal);
        bool has_seen = seen <= stall.to;
        bool ended_with_it = has_seen && stall.to - seen <= ENDS_WITH_REVEAL_FRAMES * period;
        if (had <= due && seen > due && (ended_with_it || (held >= HICCUP && held <= LONGEST_LOOK)))
            return conclude(
                ask, CAUSE_LOOK_AHEAD, ask->peer,
                "Peer %u was running and had the commitment of peer %u for frame %u, but held its "
                "own back for %.0f ms, %s. A look-ahead cheat does that; an application that "
                "stalled at just that frame would look the same.",
                ask->peer, (unsigned)link->sender, commit->frame, in_ms(stall.to - stall.from),
                has_seen ? "until it had seen the reveal" : "and the other waited for it");
        /* A stall that began with nothing in hand is suspect only if the reveal ended it. */
        if (had > due ? !has_seen || stall.to - seen > LONG_WAIT_FRAMES * period
                      : has_seen && stall.to - seen > LONGEST_LOOK)
            continue;
        is_in_doubt = conclude(ask, CAUSE_LATE_COMMITMENTS, ask->peer,
                               "Peer %u was running, and opened frame %u late by %.0f ms.", ask->peer,
                               commit->frame, in_ms(stall.to - stall.from));
        if (has_seen)
            conclude_also(ask, "It saw the move of peer %u meanwhile, and stood still for %.0f ms more.",
                          (unsigned)link->sender, in_ms(stall.to - max_of(seen, stall.from)));
        else
            conclude_also(ask, "It had the commitment of peer %u, but went on without seeing the move.",
                          (unsigned)link->sender);
        conclude_also(ask, "The capture does not tell a stalled application from a look-ahead.");
    }
    return is_in_doubt;
}
