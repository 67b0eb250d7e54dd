/* Whose place `replay` can take: it needs all that reached the peer. */
#include "incidents/fold.h"

/* Whether the capture has datagrams to the peer from everybody that its newest row says it hears. */
static bool has_incoming(const recent_peer *peer)
{
    ghost_time newest = TRACE_LONG_AGO;
    list_each(const recent_link, link, &peer->links)
        newest = max_of(newest, link->row_at);
    list_each(const recent_link, link, &peer->links)
        if (link->row_at == newest && !link->is_unheard && !link->datagrams.count)
            return false;
    return newest != TRACE_LONG_AGO;
}

ghost_peer_id peer_to_replay(const recent_trace *recent, const symptom *seen)
{
    if (seen->kind == SYMPTOM_WAIT || seen->kind == SYMPTOM_DIVERGENCE || seen->peer == WIRE_SERVER)
        return 0;
    const recent_game *game = recent_find_game(recent, seen->game);
    if (!game)
        return seen->peer;
    const ghost_peer_id parties[] = {seen->peer, seen->subject};
    for (size_t i = 0; i < sizeof parties / sizeof *parties; i++) {
        const recent_peer *party = recent_find_peer(game, parties[i]);
        if (party && has_incoming(party))
            return parties[i];
    }
    list_each(const recent_peer, other, &game->peers)
        if (has_incoming(other))
            return (ghost_peer_id)other->id;
    return seen->peer;
}
