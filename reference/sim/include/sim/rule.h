/* A rule sets some of the conditions of some links, for a span of time. */
#ifndef GHOST_SIM_RULE_H
#define GHOST_SIM_RULE_H

#include "sim/node_set.h"

#define SIM_NEVER UINT64_MAX

enum {
    SIM_MAX_RULES = 16384,
    SIM_HEADER_BYTES = 28 /* IPv4 and UDP; counted in traffic totals and against bandwidth */
};

typedef enum {
    SIM_DELAY_PLAIN,
    SIM_DELAY_EXPONENTIAL,
    SIM_DELAY_NORMAL /* cut off at zero */
} sim_delay_shape;

typedef enum {
    SIM_PER_DATAGRAM,
    SIM_PER_SENDER,
    SIM_PER_PAIR /* the same in both directions */
} sim_delay_draw;

/* One-way delay: `base_us` plus a sample of `shape`, whose mean is drawn uniformly from low to high. */
typedef struct {
    sim_delay_shape shape;
    sim_delay_draw draw;
    uint64_t base_us, low_us, high_us, deviation_us;
} sim_delay;

/* All zero is a perfect link. Probabilities are from 0 to 1, for each datagram. */
typedef struct {
    sim_delay delay;
    double loss;
    struct {
        double start, end, loss; /* Gilbert-Elliott: entering the bad state, leaving it, and loss in it */
    } bursts;
    struct {
        double chance;
        uint64_t extra_us;
    } reorder;
    double duplicate;
    struct {
        uint64_t length_us, every_us; /* every_us is the mean from start to start, and above length_us */
    } outages;
    struct {
        uint64_t bits_per_s, queue_bytes;
    } bandwidth;
    bool down;
    bool in_order; /* no datagram overtakes another, unless `reorder` picks it */
} sim_conditions;

/* One for each member of sim_conditions. */
typedef enum {
    SIM_DELAY,
    SIM_LOSS,
    SIM_BURSTS,
    SIM_REORDER,
    SIM_DUPLICATE,
    SIM_OUTAGES,
    SIM_BANDWIDTH,
    SIM_DOWN,
    SIM_IN_ORDER,
    SIM_ASPECT_COUNT
} sim_aspect;

#define SIM_SETS(aspect) (1U << (aspect))

/* For each aspect of a link, the rule in force that started last holds; on a tie, the one added last. */
typedef struct {
    uint64_t start_us, end_us; /* end_us is SIM_NEVER for a lasting change */
    sim_node_set from, to;
    bool both_ways;
    unsigned aspects; /* SIM_SETS(...) of each condition that the rule sets */
    sim_conditions conditions;
} sim_rule;

#endif
