#include "call_log.h"

#include "support/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LOG_BYTES ((size_t)128 << 20)
#define REPEATS 9
#define SLICES 16

void bench_call_make(const bench_system *system, void *instance, const bench_call *call, const uint8_t *data)
{
    if (call->kind == BENCH_BROADCAST)
        system->broadcast(instance, data, call->size, call->now_us);
    else if (call->kind == BENCH_RECEIVE)
        system->receive(instance, call->from, data, call->size, call->now_us);
    else
        system->wake(instance, call->now_us);
}

void bench_call_log_add(bench_call_log *log, const bench_call *call, const uint8_t *data)
{
    size_t size = log->size + sizeof *call + call->size;
    if (!log->full && size > log->capacity) {
        uint8_t *bytes = size <= MAX_LOG_BYTES / 2 ? realloc(log->bytes, 2 * size) : NULL;
        log->full = !bytes;
        if (bytes) {
            log->bytes = bytes;
            log->capacity = 2 * size;
        }
    }
    if (log->full)
        return;
    memcpy(log->bytes + log->size, call, sizeof *call);
    if (call->size > 0)
        memcpy(log->bytes + log->size + sizeof *call, data, call->size);
    log->size = size;
}

void bench_call_log_free(bench_call_log *log)
{
    free(log->bytes);
}

static void count_sent(void *context, unsigned to, const uint8_t *data, size_t size)
{
    (void)to, (void)data;
    ((bench_call_log *)context)->sent_bytes += size;
}

static void count_delivered(void *context, unsigned origin, const uint8_t *data, size_t size)
{
    (void)origin, (void)data, (void)size;
    ((bench_call_log *)context)->delivered++;
}

/* Each slice of the log keeps its own best time, since other work on the machine seldom spares a whole
 * repeat. */
static void time_calls(const bench_call_log *log, const bench_system *system, void *instance,
                       double fastest_us[SLICES])
{
    size_t at = 0;
    for (size_t slice = 0; slice < SLICES; slice++) {
        size_t end = slice + 1 == SLICES ? log->size : log->size / SLICES * (slice + 1);
        int64_t start_us = clock_processor_us();
        while (at < end) {
            bench_call call;
            memcpy(&call, log->bytes + at, sizeof call);
            bench_call_make(system, instance, &call, log->bytes + at + sizeof call);
            system->deadline(instance);
            at += sizeof call + call.size;
        }
        fastest_us[slice] = fmin(fastest_us[slice], (double)(clock_processor_us() - start_us));
    }
}

bool bench_call_log_time(const bench_call_log *log, const bench_system *system, const bench_host *host,
                         double *ns_per_message, error_line *error)
{
    double fastest_us[SLICES];
    for (size_t slice = 0; slice < SLICES; slice++)
        fastest_us[slice] = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        bench_call_log totals = {0};
        const bench_host quiet = {host->self, host->peers, host->seed, &totals, count_sent, count_delivered};
        void *instance = system->create(&quiet);
        if (!instance)
            return error_set(error, "peer %u could not start", host->self);
        system->deadline(instance);
        time_calls(log, system, instance, fastest_us);
        bool same = totals.sent_bytes == log->sent_bytes && totals.delivered == log->delivered;
        system->destroy(instance);
        if (!same)
            return error_set(error, "peer %u acted differently when given the same calls again", host->self);
    }
    double total_us = 0;
    for (size_t slice = 0; slice < SLICES; slice++)
        total_us += fastest_us[slice];
    *ns_per_message = log->delivered ? total_us * 1000 / (double)log->delivered : NAN;
    return true;
}
