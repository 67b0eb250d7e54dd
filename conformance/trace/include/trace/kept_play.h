/* The Ghost messages of a kept trace: frames, commitments and reveals, decisions and their grounds. */
#ifndef TRACE_KEPT_PLAY_H
#define TRACE_KEPT_PLAY_H

#include "trace/kept.h"

/* Wireshark's filters hold the numbers of these three, so they never change. */
typedef enum kept_delay {
    KEPT_DELAY_NONE,
    KEPT_DELAY_PROXIMITY,
    KEPT_DELAY_HOLD,
    KEPT_DELAY_UNKNOWN
} kept_delay;

typedef enum kept_zone {
    KEPT_ZONE_MEETS,
    KEPT_ZONE_INSIDE_BOOT_RADIUS,
    KEPT_ZONE_OUTSIDE_BOOT_RADIUS,
    KEPT_ZONE_UNKNOWN
} kept_zone;

typedef enum kept_profile {
    KEPT_PROFILE_FAST,
    KEPT_PROFILE_SLOW,
    KEPT_PROFILE_YOUNG,
    KEPT_PROFILE_STALE,
    KEPT_PROFILE_OWN_METRIC,
    KEPT_PROFILE_UNKNOWN
} kept_profile;

/* Which of a pipelined game's two a peer missed (PIPELINE-11). */
typedef enum kept_deadline {
    KEPT_DEADLINE_UNKNOWN,
    KEPT_DEADLINE_ANSWER,
    KEPT_DEADLINE_REVEAL
} kept_deadline;

/* A DROP or RESPAWN, and the other half of the absence that it begins or ends. */
typedef struct kept_decision {
    struct kept_decision *earlier; /* in the same message */
    const kept_datagram *shown_in, *other_half_in;
    uint32_t message_number;
    ghost_peer_id subject;
    uint8_t reason; /* 0 for a respawn */
} kept_decision;

typedef struct kept_play {
    uint32_t frame, timestamp;
    uint8_t kind;    /* WIRE_MOVE, WIRE_COMMIT, WIRE_REVEAL or 0; never WIRE_REVEAL if it is pipelined */
    uint8_t awaited; /* of an opening message, the kept_delay of any wait that follows */
    bool is_pipelined;
    uint64_t commitment; /* its kept_digest */
    kept_decision *last_decision;
    const char *headline; /* the listener's */
} kept_play;

/* These two take NULL, and any message. */
static inline uint8_t kept_play_kind(const kept_message *message)
{
    return message && message->play ? message->play->kind : 0;
}

static inline bool kept_is_opening(const kept_message *message)
{
    return kept_play_kind(message) == WIRE_MOVE || kept_play_kind(message) == WIRE_COMMIT;
}

/* Each is NULL unless it was captured by `now`. */
const kept_message *kept_opening(const kept_datagram *now, ghost_peer_id origin, uint32_t frame);
const kept_message *kept_move(const kept_datagram *now, ghost_peer_id origin, uint32_t frame);
const ghost_point *kept_position(const kept_datagram *now, ghost_peer_id origin, uint32_t frame);
/* The last frame before `frame` that the origin played, as of `message`; 0 if that is not known. */
uint32_t kept_frame_before(const kept_datagram *now, const kept_message *message, uint32_t frame);
/* The kind of the wait that a message's move reports. */
kept_delay kept_wait_kind(const kept_datagram *now, const kept_message *move);

/* A REVEAL, plain or pipelined, held to its commitment. */
typedef struct kept_reveal {
    uint32_t frame, wait;
    uint8_t hash[WIRE_COMMITMENT_SIZE];
    size_t hash_size;
    const kept_message *commit; /* anywhere in the capture, or NULL */
    kept_proof proof;           /* unverified unless that was captured by `now` */
} kept_reveal;

static inline size_t kept_count_reveals(const wire_ghost_message *ghost)
{
    return ghost->pipelined ? ghost->reveal_count : ghost->play == WIRE_REVEAL;
}

/* `ghost` is what the message reads as, and `index` is below the count. */
kept_reveal kept_test_reveal(const kept_datagram *now, const kept_message *message,
                             const wire_ghost_message *ghost, size_t index);
/* For a COMMIT: the message that reveals it, anywhere in the capture, or NULL; and whether that agrees. */
const kept_message *kept_revealing(const kept_game *game, const kept_message *commit);
kept_proof kept_commitment_proof(const kept_datagram *now, const kept_message *commit);

/* What the grounds in a DROP, RESPAWN or VIEW come to, in the terms of spec/ghost.md. */
typedef struct kept_grounds {
    uint32_t frame; /* that the grounds are for */
    uint32_t mean, sd;
    kept_profile profile;
    const wire_ghost_parameters *limits; /* the origin's, or NULL */
    const ghost_game *game;              /* or NULL */
    const kept_message *consumed, *basis;
    kept_delay delay;
    uint64_t sphere; /* 0 if there is none, or it is not known */
    kept_zone zone;
    uint32_t distance;
    bool has_distance, is_pipelined;
    kept_deadline deadline;     /* of a pipelined DROP for `wait` or `stall` */
    uint32_t late_frame, limit; /* that it was missed in, and its length */
} kept_grounds;

/* `message` holds the grounds, and is readable. */
kept_grounds kept_weigh(const kept_datagram *now, const kept_message *message, const wire_grounds *grounds);

#endif
