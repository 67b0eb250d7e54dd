/* One system on one simulated network. docs/benchmarks.md gives the method. */
#ifndef GHOST_BENCH_TRIAL_H
#define GHOST_BENCH_TRIAL_H

#include "system.h"

#include "sim/broadcast.h"

/* Latencies and processor time are NaN if nothing was delivered. */
typedef struct {
    double p50_ms, p99_ms, max_ms; /* of the messages delivered */
    double bytes_ratio;
    double overhead; /* the I3P paper's: the share of the bytes sent that is not one copy of each message */
    double delivered;
    double cpu_ns_per_message;
} bench_result;

/* Fails if the system delivers a message that is altered, repeated or out of order. */
bool bench_run_trial(const bench_system *system, const sim_scenario *scenario, const sim_broadcast *broadcast,
                     bench_result *result, error_line *error);

#endif
