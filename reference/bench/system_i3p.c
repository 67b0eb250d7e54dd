/* The reference's I3P peer, with its bootstrap server as node 0. Only the policy and the trust mode differ
 * from the default settings. */
#include "system.h"

#include "support/prng.h"

#include <ghost/bootstrap.h>
#include <ghost/i3p.h>

#include <stdlib.h>
#include <string.h>

enum {
    MAX_NODES = GHOST_MAX_MEMBERS + 2
};

typedef struct {
    const bench_host *host;
    prng random;
    ghost_bootstrap *server;
    ghost_i3p *peer;
    ghost_endpoint endpoint;
    /* The server gives out ids in the order of arrival, so they are not the nodes' numbers. */
    uint8_t node_of_id[MAX_NODES];
} node;

static ghost_address address_of(unsigned number)
{
    return (ghost_address){.ip = {[10] = 0xff, 0xff, 192, 0, 2, (uint8_t)number}, .port = GHOST_DEFAULT_PORT};
}

static void fill_random(void *context, uint8_t *bytes, size_t size)
{
    prng_fill(context, bytes, size);
}

static bool start_server(node *self, ghost_trust trust)
{
    ghost_game game;
    ghost_game_init(&game);
    game.mode = GHOST_MODE_I3P;
    ghost_bootstrap_settings settings;
    ghost_bootstrap_settings_init(&settings);
    settings.game = &game;
    settings.trust = trust;
    settings.random = (ghost_random){fill_random, &self->random};
    if (ghost_bootstrap_create(&settings, 0, &self->server) != GHOST_OK)
        return false;
    self->endpoint = ghost_bootstrap_endpoint(self->server);
    return true;
}

static bool start_peer(node *self, ghost_policy policy, ghost_trust trust)
{
    ghost_i3p_settings settings;
    ghost_i3p_settings_init(&settings);
    settings.bootstrap = address_of(0);
    settings.policy = policy;
    settings.trust = trust;
    settings.random = (ghost_random){fill_random, &self->random};
    if (ghost_i3p_create(&settings, 0, &self->peer) != GHOST_OK)
        return false;
    self->endpoint = ghost_i3p_endpoint(self->peer);
    return true;
}

static void *create(const bench_host *host, ghost_policy policy, ghost_trust trust)
{
    node *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->host = host;
    self->random = prng_stream(host->seed, host->self);
    if (host->self ? start_peer(self, policy, trust) : start_server(self, trust))
        return self;
    free(self);
    return NULL;
}

static void destroy(void *instance)
{
    node *self = instance;
    ghost_i3p_destroy(self->peer);
    ghost_bootstrap_destroy(self->server);
    free(self);
}

static unsigned node_of(node *self, ghost_peer_id id)
{
    ghost_link_stats link;
    if (id >= MAX_NODES)
        return 0;
    if (!self->node_of_id[id] && ghost_i3p_link_stats(self->peer, id, &link) == GHOST_OK)
        self->node_of_id[id] = link.address.ip[15];
    return self->node_of_id[id];
}

static void wake(void *instance, uint64_t now_us)
{
    node *self = instance;
    const bench_host *host = self->host;
    for (ghost_datagram out; self->endpoint.transmit(self->endpoint.object, (ghost_time)now_us, &out);)
        host->send(host->context, out.to.ip[15], out.data, out.size);
    for (const ghost_event *event; self->peer && (event = ghost_i3p_next_event(self->peer));)
        if (event->kind == GHOST_EVENT_MESSAGE)
            host->deliver(host->context, node_of(self, event->peer), event->data, event->data_size);
}

static void broadcast(void *instance, const uint8_t *data, size_t size, uint64_t now_us)
{
    ghost_i3p_broadcast(((node *)instance)->peer, (ghost_time)now_us, data, size);
    wake(instance, now_us);
}

static void receive(void *instance, unsigned from, const uint8_t *data, size_t size, uint64_t now_us)
{
    node *self = instance;
    ghost_address address = address_of(from);
    self->endpoint.receive(self->endpoint.object, (ghost_time)now_us, &address, data, size);
    wake(instance, now_us);
}

static uint64_t deadline(void *instance)
{
    const node *self = instance;
    ghost_time at = self->endpoint.deadline(self->endpoint.object);
    return at == GHOST_NEVER ? UINT64_MAX : (uint64_t)at;
}

#define DEFINE_SYSTEM(name, policy, trust)                                                                   \
    static void *create_##name(const bench_host *host)                                                       \
    {                                                                                                        \
        return create(host, policy, trust);                                                                  \
    }                                                                                                        \
    const bench_system bench_##name = {#name,     true,    create_##name, destroy,                           \
                                       broadcast, receive, wake,          deadline}

DEFINE_SYSTEM(scored, GHOST_POLICY_SCORED, GHOST_TRUST_OPEN);
DEFINE_SYSTEM(naive, GHOST_POLICY_NAIVE, GHOST_TRUST_OPEN);
DEFINE_SYSTEM(keyed, GHOST_POLICY_SCORED, GHOST_TRUST_KEYED);
DEFINE_SYSTEM(signed, GHOST_POLICY_SCORED, GHOST_TRUST_SIGNED);
