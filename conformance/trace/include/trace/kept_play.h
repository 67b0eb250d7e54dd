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

/* A DROP or RESPAWN, and the other half of the absence that it begins or ends. */
typedef struct kept_decision {
    struct kept_decision *earlier; /* in the same message */
    const kept_datagram *shown_in, *other_half_in;
    uint32_t message_number;
    ghost_peer_id subject;
    uint8_t reason; /* 0 for a respawn */
} kept_decision;

typedef struct kept_play {
    uint32_t frame, timestamp, wait;
    uint8_t kind;    /* WIRE_MOVE, WIRE_COMMIT, WIRE_REVEAL or 0 */
    uint8_t awaited; /* of an opening message, the kept_delay of any wait that follows */
    ghost_point position;
    uint8_t commitment[WIRE_COMMITMENT_SIZE]; /* as sent, or as a reveal hashes */
    kept_decision *last_decision;
    const char *headline; /* the listener's */
} kept_play;

/* These three take NULL, and any message. */
static inline uint8_t kept_play_kind(const kept_message *message)
{
    return message && message->play ? message->play->kind : 0;
}

static inline bool kept_is_opening(const kept_message *message)
{
    return kept_play_kind(message) == WIRE_MOVE || kept_play_kind(message) == WIRE_COMMIT;
}

static inline bool kept_has_move(const kept_message *message)
{
    return kept_play_kind(message) == WIRE_MOVE || kept_play_kind(message) == WIRE_REVEAL;
}

/* Each is NULL unless it was captured by `now`. */
const kept_message *kept_opening(const kept_datagram *now, ghost_peer_id origin, uint32_t frame);
const kept_message *kept_move(const kept_datagram *now, ghost_peer_id origin, uint32_t frame);
/* The origin's last move before `frame`, as of `message`. */
const kept_message *kept_move_before(const kept_datagram *now, const kept_message *message, uint32_t frame);

/* The other half of a COMMIT or REVEAL, anywhere in the capture, or NULL. */
const kept_message *kept_counterpart(const kept_game *game, const kept_message *message);
/* Whether a COMMIT or REVEAL agrees with its other half. */
kept_proof kept_commitment_proof(const kept_datagram *now, const kept_message *message);
/* The kind of the wait that a move reports. */
kept_delay kept_wait_kind(const kept_datagram *now, const kept_message *move);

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
    uint32_t distance; /* if the zone is known */
} kept_grounds;

/* `message` holds the grounds, and is readable. */
kept_grounds kept_weigh(const kept_datagram *now, const kept_message *message, const wire_grounds *grounds);

#endif
