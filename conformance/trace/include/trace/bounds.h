/* What the sender of a datagram knew when it sent it: exactly in a run, and within bounds from a capture. */
#ifndef TRACE_BOUNDS_H
#define TRACE_BOUNDS_H

#include "trace/subject.h"

/* What the sender had accepted from the recipient, as far as its echo is concerned. */
typedef struct echo_bounds {
    uint32_t at_least; /* the number that it must reach */
    bool never_accepted;
    uint32_t highest; /* that it is known to have accepted */
    bool has_timestamp, has_held;
    uint32_t timestamp;     /* of the datagram that it names */
    ghost_time held, slack; /* how long ago that arrived, give or take */
    uint64_t packet;
} echo_bounds;

echo_bounds trace_echo_bounds(const trace_datagram *d);

/* How long ago the sender last accepted a datagram from the peer in one of its columns. */
typedef struct silence_bounds {
    ghost_time at_most; /* TRACE_FAR_OFF if nothing bounds it */
    ghost_time likely;
    bool is_certain; /* `likely` is also a lower bound */
    uint64_t at_most_packet, likely_packet;
} silence_bounds;

/* False if nothing is known. */
bool trace_silence_bounds(const trace_datagram *d, size_t column, silence_bounds *bounds);

/* The highest entry of the recipient for an origin that the sender had certainly received. */
typedef struct received_entry {
    bool is_known;
    int64_t at_least;
    bool lacks_column; /* the recipient's newest row, for certain */
    uint64_t packet;
} received_entry;

received_entry trace_received_entry(const trace_datagram *d, ghost_peer_id origin);

/* Whether a WELCOME's game time agrees with its timestamp. */
bool welcome_time_fits(const trace_datagram *welcome);

#endif
