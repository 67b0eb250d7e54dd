/* Ghost messages, the payloads on channel 1. */
#ifndef GHOST_WIRE_GHOST_MESSAGE_H
#define GHOST_WIRE_GHOST_MESSAGE_H

#include "wire/signals.h"

enum {
    WIRE_ACTIVE = 0x81,
    WIRE_MOVE = 0x82,
    WIRE_COMMIT = 0x83,
    WIRE_REVEAL = 0x84,
    WIRE_DROP = 0x85,
    WIRE_RESPAWN = 0x86,
    WIRE_ECHO = 0x07,
    WIRE_VIEW = 0x08,
    WIRE_TEAM = 0x09,
    WIRE_BOOTED = 0x0a,
    WIRE_AGGRIEVED = 0x0b,
    WIRE_BANNED = 0x0c
};

enum {
    WIRE_SALT_SIZE = 16,
    WIRE_COMMITMENT_SIZE = 32,
    WIRE_MAX_COORDINATE = 1 << 29
};

/* NULL for a type that this version does not define. */
const char *ghost_wire_field_name(uint8_t type);

typedef struct wire_move {
    uint32_t counter, wait;
    ghost_point position;
    wire_bytes data;
} wire_move;

/* A DROP, RESPAWN or VIEW. */
typedef struct wire_grounds {
    uint8_t type;
    ghost_peer_id peer;
    uint32_t consumed, basis;
    uint8_t count;
    uint64_t sum, squares;
    uint32_t age;
    uint32_t frame; /* DROP and RESPAWN */
    uint8_t reason; /* DROP, as are the rest */
    uint32_t detail, last_shared;
} wire_grounds;

/* A boot is a drop for slowness. */
static inline bool wire_reason_is_boot(uint32_t reason)
{
    return reason == GHOST_REASON_PROFILE || reason == GHOST_REASON_WAIT || reason == GHOST_REASON_STALL;
}

static inline bool wire_grounds_are_boot(const wire_grounds *grounds)
{
    return grounds->type == WIRE_DROP && wire_reason_is_boot(grounds->reason);
}

typedef struct wire_echo {
    ghost_peer_id peer;
    uint32_t number, timestamp, held;
} wire_echo;

typedef struct wire_ghost_message {
    uint32_t timestamp, frame;
    uint8_t play;              /* WIRE_MOVE, WIRE_COMMIT, WIRE_REVEAL or 0 */
    wire_move move;            /* MOVE and REVEAL */
    const uint8_t *commitment; /* COMMIT */
    const uint8_t *salt;       /* REVEAL */
    wire_set active, team, booted, aggrieved, banned;
    uint8_t echo_count, grounds_count;
    wire_echo echoes[GHOST_MAX_MEMBERS];     /* ascending */
    wire_grounds grounds[GHOST_MAX_MEMBERS]; /* in the order of the wire */
    wire_bytes fields;                       /* all of them, for wire_next_item; set by reading */
    wire_fault fault;
} wire_ghost_message;

/* Anything but WIRE_OK makes the message unreadable. What it gives points into `payload`. */
wire_status ghost_wire_read_ghost_message(wire_bytes payload, ghost_peer_id origin,
                                          wire_ghost_message *message);
/* False, with nothing written, if it does not fit. Checks no range. */
bool ghost_wire_write_ghost_message(wire_writer *writer, const wire_ghost_message *message);
/* One whole field each, or nothing if that does not fit. */
bool ghost_wire_write_grounds(wire_writer *writer, const wire_grounds *grounds);
bool ghost_wire_write_echoes(wire_writer *writer, const wire_echo *echoes, size_t count);

/* NULL if the message has none for that peer. */
const wire_grounds *ghost_wire_grounds_for(const wire_ghost_message *message, ghost_peer_id peer);
const wire_echo *ghost_wire_echo_for(const wire_ghost_message *message, ghost_peer_id peer);

void ghost_wire_commitment(uint32_t game, ghost_peer_id origin, uint32_t frame,
                           const uint8_t salt[WIRE_SALT_SIZE], const wire_move *move,
                           uint8_t commitment[WIRE_COMMITMENT_SIZE]);

#endif
