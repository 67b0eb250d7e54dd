/* The datagrams between an incident's two peers, just before and after the packet that shows it. */
#ifndef REPORT_LADDER_H
#define REPORT_LADDER_H

#include "census.h"

#include <jansson.h>

enum {
    LADDER_BEFORE = 150,
    LADDER_AFTER = 50
};

typedef struct ladder_rung {
    uint64_t packet;
    int64_t time_us;
    ghost_peer_id sender, recipient;
    uint32_t number, missing;
    uint32_t entry; /* the sender's for the recipient, or WIRE_NO_ENTRY */
    char contents[160];
} ladder_rung;

/* All zeros, but for `key`, is an empty one. */
typedef struct packet_ladder {
    const symptom *key; /* may be NULL */
    bool has_link;      /* a datagram between the two has been seen */
    size_t before, after;
    ladder_rung earlier[LADDER_BEFORE]; /* a ring */
    ladder_rung later[LADDER_AFTER];
} packet_ladder;

void ladder_add(packet_ladder *ladder, const trace_datagram *datagram, int64_t now_us);
/* Of the packet that shows the incident. It must have a key. */
int64_t ladder_time_us(const packet_ladder *ladder);
json_t *ladder_json(const packet_ladder *ladder);

#endif
