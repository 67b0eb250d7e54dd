/* What one member does in the warm-up of a game of Ghost. */
#ifndef REPLAY_WARM_UP_MEMBER_H
#define REPLAY_WARM_UP_MEMBER_H

#include "excerpt/warm_up.h"

/* A message that is made up. */
typedef struct planned_message {
    ghost_time time;
    int64_t frame;
    bool moves, samples, is_last;
    bool after_gap;
    const uint8_t *commitment; /* or NULL */
    ghost_point position;
    uint32_t sample;
} planned_message;

typedef struct pending_commitment {
    uint32_t frame;
    uint8_t hash[WIRE_PIPELINED_COMMITMENT_SIZE];
} pending_commitment;

typedef struct warm_up_member {
    warm_up *past;
    const recorded_peer *member;
    bool is_active, is_booted, is_banned;
    int64_t entry, tail;     /* recorded messages from `tail` to `entry` end the warm-up */
    wire_ghost_message last; /* of its messages before the tail, or else the first after; for its sets */
    /* The move that the recorded ones go on from. Its frame is 0 if there is none. */
    int64_t anchor_frame;
    wire_move anchor;
    const recorded_sample *samples;
    int64_t sample_count;
    /* In a pipelined game there is no tail, and these follow the anchor. */
    size_t pending_count;
    pending_commitment pending[GHOST_MAX_DEPTH];
    int64_t run_steps; /* for how many of the last steps a ghost has kept pace */
    LIST(planned_message) planned;
} warm_up_member;

/* warm_up_target.c. The state that the member is to reach, as far as the recording shows it. */
warm_up_member warm_up_find_target(warm_up *past, const recorded_peer *member);
/* warm_up_pipelined.c. Sets the anchor and all that a pipelined game adds. False if it finds no anchor. */
bool warm_up_find_pipelined_target(warm_up_member *self);
/* Straight away from the subject, along the axis on which they are furthest apart. */
ghost_point away_from_subject(const warm_up_member *self, ghost_point from, int64_t distance);

#endif
