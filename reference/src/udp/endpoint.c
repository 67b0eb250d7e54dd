/* The layout of a ghost_endpoint is fixed, so the library knows its own by their functions. */
#include "udp/endpoint.h"

#include "bootstrap/server.h"
#include "ghost/peer.h"
#include "i3p/peer.h"

#include <ghost/udp.h>

static const ghost_peer *as_ghost(ghost_endpoint endpoint)
{
    return endpoint.receive == ghost_peer_endpoint(NULL).receive ? endpoint.object : NULL;
}

static ghost_i3p *as_i3p(ghost_endpoint endpoint)
{
    if (as_ghost(endpoint))
        return as_ghost(endpoint)->network;
    return endpoint.receive == ghost_i3p_endpoint(NULL).receive ? endpoint.object : NULL;
}

const ghost_address *ghost_endpoint_server(ghost_endpoint endpoint)
{
    return as_i3p(endpoint) ? &as_i3p(endpoint)->settings.bootstrap : NULL;
}

uint64_t ghost_endpoint_times_booted(ghost_endpoint endpoint)
{
    return as_ghost(endpoint) ? as_ghost(endpoint)->times_booted : 0;
}

endpoint_keys ghost_endpoint_keys(ghost_endpoint endpoint, ghost_peer_id other)
{
    if (endpoint.receive == ghost_bootstrap_endpoint(NULL).receive) {
        const ghost_bootstrap *server = endpoint.object;
        return (endpoint_keys){.game = server->trust == GHOST_TRUST_OPEN ? 0 : server->game_id,
                               .game_key = server->game_key};
    }
    const ghost_i3p *peer = as_i3p(endpoint);
    if (!peer || !peer->id || peer->settings.trust == GHOST_TRUST_OPEN)
        return (endpoint_keys){0};
    const i3p_contact *contact = i3p_is_signed(peer) ? ghost_contacts_find(&peer->contacts, other) : NULL;
    return (endpoint_keys){peer->game_id, peer->id, peer->settings.game_key,
                           contact ? contact->keys->link_key : NULL};
}

ghost_result ghost_set_local_address(ghost_endpoint peer, const ghost_address *local)
{
    if (!as_i3p(peer) || !local)
        return GHOST_ERROR_ARGUMENT;
    ghost_joining_set_local(&as_i3p(peer)->joining, local);
    return GHOST_OK;
}
