/* Gives simulated nodes addresses, and writes their traffic as a capture. */
#ifndef GHOST_SIM_RECORDER_H
#define GHOST_SIM_RECORDER_H

#include "sim/network.h"

#include "support/pcapng_writer.h"

enum {
    SIM_PORT = 7400,
    SIM_WHOLE_NETWORK = SIM_MAX_NODES
};

/* Virtual time 0 in a capture: 2020-01-01 00:00:00 UTC. */
#define SIM_CAPTURE_EPOCH_US (INT64_C(1577836800) * 1000000)

/* Peer n is 198.18.0.0 + n (RFC 2544) or 2001:db8::n (RFC 3849); the server is 198.19.0.1 or 2001:db8::1:1.
 */
ghost_address sim_address(unsigned node, bool ipv6);
/* The inverse, for either family. False for any other address. */
bool sim_address_node(const ghost_address *address, unsigned *node);

/* The caller opens and closes the writer. A failed write stops the run; closing the writer says why. */
typedef struct {
    pcapng_writer *writer;
    /* A node: what it sent and what reached it. SIM_WHOLE_NETWORK: every datagram once, when it is sent. */
    unsigned host;
    bool ipv6;
    sim_network *network; /* set by sim_recorder_attach */
} sim_recorder;

/* The recorder must outlive the run. False if the network has no room for another tap. */
bool sim_recorder_attach(sim_recorder *recorder, sim_network *network);

#endif
