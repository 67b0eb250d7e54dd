/* A system under test: a way for every peer to broadcast messages to all others, reliably and in order.
 * To add one, define a bench_system in a file of its own and list it in systems.c. */
#ifndef GHOST_BENCH_SYSTEM_H
#define GHOST_BENCH_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What one node may know and do. Node 0 is the server; peers count from 1. Outlives the instance. */
typedef struct {
    unsigned self, peers;
    uint64_t seed;
    void *context;
    void (*send)(void *context, unsigned to, const uint8_t *data, size_t size);
    /* Hands another peer's message to the application. */
    void (*deliver)(void *context, unsigned origin, const uint8_t *data, size_t size);
} bench_host;

/* An instance must depend on nothing but its host and these calls: it is timed by making them again. */
typedef struct {
    const char *name;
    bool has_server; /* node 0 gets an instance too */
    /* At time 0. NULL on failure. */
    void *(*create)(const bench_host *host);
    void (*destroy)(void *instance);
    /* A message that the system can't take counts as not delivered. */
    void (*broadcast)(void *instance, const uint8_t *data, size_t size, uint64_t now_us);
    void (*receive)(void *instance, unsigned from, const uint8_t *data, size_t size, uint64_t now_us);
    void (*wake)(void *instance, uint64_t now_us);
    /* When to wake next, or UINT64_MAX. */
    uint64_t (*deadline)(void *instance);
} bench_system;

/* Ends with NULL. */
extern const bench_system *const bench_systems[];

extern const bench_system bench_scored, bench_naive;
extern const bench_system bench_keyed, bench_signed;    /* scored, in those trust modes */
extern const bench_system bench_enet, bench_enet_frame; /* serviced at each event, and once a frame */
extern const bench_system bench_repeat;

#endif
