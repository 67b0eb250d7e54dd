/* Notices when this machine spoils a game in real time: the process was paused, or its network is down. */
#ifndef RUNNER_MACHINE_H
#define RUNNER_MACHINE_H

#include "support/address.h"
#include "support/error.h"

/* All zeros is one that has not started. Times are on the monotonic clock. */
typedef struct machine_watch {
    bool is_started;
    int probe; /* a socket that sends to itself */
    ghost_address address;
    int resumptions, unanswered;
    int64_t looked_at, probed_at;
    int64_t absence;    /* between the last two looks */
    error_line trouble; /* the first; it stays */
} machine_watch;

/* These three return false once there is trouble. `local` is an address of this host, and its port is
 * ignored. Stop the watch whatever they return. */
bool machine_watch_start(machine_watch *watch, const ghost_address *local);
/* Reads only the clock. Call it many times a second, and before trusting the time of a datagram. */
bool machine_watch_look(machine_watch *watch);
/* Looks, and tries the network too. */
bool machine_watch_probe(machine_watch *watch);
void machine_watch_stop(machine_watch *watch);

#endif
