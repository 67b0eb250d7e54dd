/* A discrete-event datagram network in virtual microseconds. The same seed, rules and nodes give the same
 * run. At one instant, arrivals come first in the order of sending, then timers in the order of node numbers.
 */
#ifndef GHOST_SIM_NETWORK_H
#define GHOST_SIM_NETWORK_H

#include "sim/rule.h"

#include <stddef.h>

enum {
    SIM_MAX_DATAGRAM = 65507,
    SIM_MAX_TAPS = 8
};

typedef struct sim_network sim_network;

typedef enum {
    SIM_OK,
    SIM_NO_MEMORY,
    SIM_BAD_DATAGRAM,
    SIM_FLOODED,
    SIM_STUCK,
    SIM_STOPPED
} sim_status;

typedef struct {
    unsigned from, to;
    uint64_t sent_us;
    const uint8_t *data; /* valid until the callback returns */
    size_t size;
} sim_datagram;

/* Callbacks may call any function here but sim_network_run and sim_network_destroy. */
typedef struct {
    void *context;
    void (*receive)(void *context, const sim_datagram *datagram, uint64_t now_us);
    void (*wake)(void *context, uint64_t now_us);
    /* When to wake next, or SIM_NEVER; asked after each callback. NULL for a node without timers. */
    uint64_t (*deadline)(void *context);
} sim_node;

/* Either function may be NULL. `sent` sees lost datagrams too; `arrived` sees each copy that a node gets. */
typedef struct {
    void *context;
    void (*sent)(void *context, const sim_datagram *datagram, uint64_t now_us);
    void (*arrived)(void *context, const sim_datagram *datagram, uint64_t now_us);
} sim_tap;

/* Bytes include SIM_HEADER_BYTES for each datagram. */
typedef struct {
    uint64_t datagrams_sent, bytes_sent, datagrams_received, bytes_received;
} sim_traffic;

/* The server and peers 1 to `peers`, none attached yet, on perfect links. NULL if memory ran out or `peers`
 * is not below SIM_MAX_NODES. */
sim_network *sim_network_create(unsigned peers, uint64_t seed);
void sim_network_destroy(sim_network *network);

/* Both copy their argument, at any time. False if there is no room. */
bool sim_network_add_rule(sim_network *network, const sim_rule *rule);
bool sim_network_add_tap(sim_network *network, const sim_tap *tap);

/* NULL detaches the node, as in a crash: what arrives for it is dropped. */
void sim_network_attach(sim_network *network, unsigned number, const sim_node *node);
/* Asks for the node's deadline again. Call it after changing a node outside its own callbacks. */
void sim_network_reschedule(sim_network *network, unsigned number);

/* Copies the data. A failure ends the run, and sim_network_run reports it. */
void sim_network_send(sim_network *network, unsigned from, unsigned to, const uint8_t *data, size_t size);

/* Handles every event before `until_us` and sets the clock to it. Anything but SIM_OK is final. */
sim_status sim_network_run(sim_network *network, uint64_t until_us);
/* Ends the run with SIM_STOPPED once the present callback returns. */
void sim_network_stop(sim_network *network);

/* Whether another datagram arrives somewhere at this very instant. */
bool sim_network_has_arrival(const sim_network *network);
uint64_t sim_network_now(const sim_network *network);
sim_traffic sim_network_traffic(const sim_network *network, unsigned number);
const char *sim_status_text(sim_status status);

#endif
