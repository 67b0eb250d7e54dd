#include "sim/network.h"

#include "flight.h"
#include "links.h"

#include <stdlib.h>

/* Nodes that answer each other, or ask to be woken, for ever without letting time pass are faulty. */
#define MAX_EVENTS_AT_ONE_INSTANT 20000000

typedef struct {
    uint64_t time_us;
    unsigned node;
} timer;

typedef struct {
    sim_node node;
    sim_traffic traffic;
} host;

struct sim_network {
    unsigned node_count;
    host *hosts;
    /* A tournament: timers[node_count + n] is node n's, each parent the earlier child, timers[1] the first.
     */
    timer *timers;
    sim_links *links;
    sim_flight flight;
    sim_tap taps[SIM_MAX_TAPS];
    unsigned tap_count;
    uint64_t now_us;
    sim_status status;
};

static void set_timer(sim_network *network, unsigned node, uint64_t time_us)
{
    timer *timers = network->timers;
    size_t place = (size_t)network->node_count + node;
    if (timers[place].time_us == time_us)
        return;
    timer winner = {time_us, node};
    for (; place > 1; place /= 2) {
        timers[place] = winner;
        const timer rival = timers[place ^ 1];
        if (rival.time_us < winner.time_us || (rival.time_us == winner.time_us && rival.node < winner.node))
            winner = rival;
    }
    timers[1] = winner;
}

sim_network *sim_network_create(unsigned peers, uint64_t seed)
{
    sim_network *network = peers < SIM_MAX_NODES ? calloc(1, sizeof *network) : NULL;
    if (!network)
        return NULL;
    network->node_count = peers + 1;
    network->hosts = calloc(network->node_count, sizeof *network->hosts);
    network->timers = calloc(2 * (size_t)network->node_count, sizeof *network->timers);
    network->links = sim_links_create(network->node_count, seed);
    if (!network->hosts || !network->timers || !network->links) {
        sim_network_destroy(network);
        return NULL;
    }
    for (unsigned i = 0; i < 2 * network->node_count; i++)
        network->timers[i].time_us = SIM_NEVER;
    return network;
}

void sim_network_destroy(sim_network *network)
{
    if (!network)
        return;
    sim_flight_free(&network->flight);
    sim_links_destroy(network->links);
    free(network->timers);
    free(network->hosts);
    free(network);
}

bool sim_network_add_rule(sim_network *network, const sim_rule *rule)
{
    return sim_links_add_rule(network->links, rule);
}

bool sim_network_add_tap(sim_network *network, const sim_tap *tap)
{
    if (network->tap_count == SIM_MAX_TAPS)
        return false;
    network->taps[network->tap_count++] = *tap;
    return true;
}

void sim_network_attach(sim_network *network, unsigned number, const sim_node *node)
{
    network->hosts[number].node = node ? *node : (sim_node){0};
    sim_network_reschedule(network, number);
}

void sim_network_reschedule(sim_network *network, unsigned number)
{
    const sim_node *node = &network->hosts[number].node;
    uint64_t deadline_us = node->deadline ? node->deadline(node->context) : SIM_NEVER;
    set_timer(network, number, deadline_us > network->now_us ? deadline_us : network->now_us);
}

static void note_status(sim_network *network, sim_status status)
{
    if (network->status == SIM_OK)
        network->status = status;
}

void sim_network_send(sim_network *network, unsigned from, unsigned to, const uint8_t *data, size_t size)
{
    if (from >= network->node_count || to >= network->node_count || size > SIM_MAX_DATAGRAM) {
        note_status(network, SIM_BAD_DATAGRAM);
        return;
    }
    const sim_datagram datagram = {from, to, network->now_us, data, size};
    network->hosts[from].traffic.datagrams_sent++;
    network->hosts[from].traffic.bytes_sent += size + SIM_HEADER_BYTES;
    for (unsigned i = 0; i < network->tap_count; i++)
        if (network->taps[i].sent)
            network->taps[i].sent(network->taps[i].context, &datagram, network->now_us);
    sim_fate fate;
    if (!sim_links_cross(network->links, from, to, size, network->now_us, &fate))
        note_status(network, SIM_NO_MEMORY);
    for (unsigned i = 0; i < fate.copies; i++)
        note_status(network, sim_flight_add(&network->flight, &datagram, fate.arrival_us[i]));
}

static void deliver(sim_network *network, const sim_datagram *datagram)
{
    host *receiver = &network->hosts[datagram->to];
    if (!receiver->node.receive)
        return;
    receiver->traffic.datagrams_received++;
    receiver->traffic.bytes_received += datagram->size + SIM_HEADER_BYTES;
    for (unsigned i = 0; i < network->tap_count; i++)
        if (network->taps[i].arrived)
            network->taps[i].arrived(network->taps[i].context, datagram, network->now_us);
    if (receiver->node.receive) /* a tap may have detached it */
        receiver->node.receive(receiver->node.context, datagram, network->now_us);
    sim_network_reschedule(network, datagram->to);
}

static void handle_next_event(sim_network *network)
{
    if (sim_flight_next(&network->flight) == network->now_us) {
        sim_buffer *buffer = sim_flight_take(&network->flight);
        deliver(network, &buffer->datagram);
        sim_flight_recycle(&network->flight, buffer);
        return;
    }
    unsigned number = network->timers[1].node;
    const sim_node *node = &network->hosts[number].node;
    node->wake(node->context, network->now_us);
    sim_network_reschedule(network, number);
}

sim_status sim_network_run(sim_network *network, uint64_t until_us)
{
    uint64_t events_now = 0;
    while (network->status == SIM_OK) {
        uint64_t next_us = sim_flight_next(&network->flight);
        if (network->timers[1].time_us < next_us)
            next_us = network->timers[1].time_us;
        if (next_us >= until_us) {
            network->now_us = until_us > network->now_us ? until_us : network->now_us;
            break;
        }
        events_now = next_us == network->now_us ? events_now + 1 : 0;
        network->now_us = next_us;
        if (events_now < MAX_EVENTS_AT_ONE_INSTANT)
            handle_next_event(network);
        else
            note_status(network, SIM_STUCK);
    }
    return network->status;
}

void sim_network_stop(sim_network *network)
{
    note_status(network, SIM_STOPPED);
}

bool sim_network_has_arrival(const sim_network *network)
{
    return sim_flight_next(&network->flight) == network->now_us;
}

uint64_t sim_network_now(const sim_network *network)
{
    return network->now_us;
}

sim_traffic sim_network_traffic(const sim_network *network, unsigned number)
{
    return network->hosts[number].traffic;
}

const char *sim_status_text(sim_status status)
{
    static const char *const texts[] = {
        [SIM_OK] = "no error",
        [SIM_NO_MEMORY] = "out of memory",
        [SIM_BAD_DATAGRAM] = "a node sent a datagram that is too large or names an unknown node",
        [SIM_FLOODED] = "more than 1 GiB of datagrams is in flight",
        [SIM_STUCK] = "the nodes keep acting without letting time pass",
        [SIM_STOPPED] = "the run was stopped",
    };
    return texts[status];
}
