/* A network built from scenario text, whose nodes note what reaches them. */
#ifndef GHOST_SIM_TESTS_FIXTURE_H
#define GHOST_SIM_TESTS_FIXTURE_H

#include "sim/scenario.h"

enum {
    MAX_ARRIVALS = 200000,
    PROBE_BYTES = 125 - SIM_HEADER_BYTES /* 1,000 bits on the wire */
};

#define MS UINT64_C(1000)
#define SECOND UINT64_C(1000000)

typedef struct {
    unsigned from, to;
    uint64_t sent_us, delay_us;
} arrival;

typedef struct {
    sim_network *network;
    size_t count;
    arrival arrivals[MAX_ARRIVALS];
} fixture;

/* `lines` follow the version line. */
fixture *fixture_open(const char *lines);
void fixture_close(fixture *f);
/* Forgets earlier arrivals, sends `count` datagrams, and waits a second more. Returns how many arrived. */
size_t fixture_probe(fixture *f, unsigned from, unsigned to, size_t count, uint64_t gap_us);

#endif
