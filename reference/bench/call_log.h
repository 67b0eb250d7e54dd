/* Processor time without the simulator's: the calls that one peer got during a run are kept, and made again
 * to a new instance whose output goes nowhere. A clock read around each call would cost more than many calls
 * do. */
#ifndef GHOST_BENCH_CALL_LOG_H
#define GHOST_BENCH_CALL_LOG_H

#include "system.h"

#include "support/error.h"

typedef enum {
    BENCH_BROADCAST,
    BENCH_RECEIVE,
    BENCH_WAKE
} bench_call_kind;

typedef struct {
    uint64_t now_us;
    uint32_t size;
    uint16_t from;
    uint8_t kind;
} bench_call;

/* All zero is empty. When it is full, the start of the run stands for the whole. */
typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
    bool full;
    uint64_t sent_bytes, delivered; /* what the peer did in the calls kept */
} bench_call_log;

void bench_call_make(const bench_system *system, void *instance, const bench_call *call, const uint8_t *data);
void bench_call_log_add(bench_call_log *log, const bench_call *call, const uint8_t *data);
void bench_call_log_free(bench_call_log *log);
/* The fastest of several repeats; NaN if the peer delivered nothing. Fails if a repeat acts differently. */
bool bench_call_log_time(const bench_call_log *log, const bench_system *system, const bench_host *host,
                         double *ns_per_message, error_line *error);

#endif
