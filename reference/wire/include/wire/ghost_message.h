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
    WIRE_BANNED = 0x0c,
    WIRE_ADVANCED = 0x87, /* these two only in a pipelined message */
    WIRE_DIGEST = 0x0d
};

enum {
    WIRE_SALT_SIZE = 16,
    WIRE_COMMITMENT_SIZE = 32,
    WIRE_PIPELINED_SALT_SIZE = 12,
    WIRE_PIPELINED_COMMITMENT_SIZE = 20,
    WIRE_MAX_REVEALS = 24, /* no more fit in a message */
    WIRE_MAX_COORDINATE = 1 << 29
};

static inline size_t wire_salt_size(bool pipelined)
{
    return pipelined ? WIRE_PIPELINED_SALT_SIZE : WIRE_SALT_SIZE;
}

static inline size_t wire_commitment_size(bool pipelined)
{
    return pipelined ? WIRE_PIPELINED_COMMITMENT_SIZE : WIRE_COMMITMENT_SIZE;
}

/* NULL for a type that a message of a plain game does not define. */
const char *ghost_wire_field_name(uint8_t type);
/* The same for a pipelined message. */
const char *ghost_wire_pipelined_field_name(uint8_t type);

typedef struct wire_move {
    uint32_t counter, wait;
    ghost_point position;
    wire_bytes data;
} wire_move;

/* A REVEAL of a pipelined message. */
typedef struct wire_reveal {
    uint32_t frame;
    const uint8_t *salt;
    wire_move move;
} wire_reveal;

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

    /* A pipelined message has the rest too. Its `play` is never WIRE_REVEAL, and its salts and commitment
     * are the short ones. */
    bool pipelined;
    uint8_t reveal_count;
    uint32_t advanced;
    uint32_t digest_frame; /* 0 for no DIGEST */
    const uint8_t *digest;
    wire_reveal reveals[WIRE_MAX_REVEALS]; /* in the order of the wire */
} wire_ghost_message;

/* Whether its first field is ADVANCED, for a tool that does not know the game. */
bool ghost_wire_message_is_pipelined(wire_bytes payload);
/* Reads a message of a game that is pipelined or plain. Anything but WIRE_OK makes it unreadable. What it
 * gives points into `payload`. */
wire_status ghost_wire_read_game_message(wire_bytes payload, ghost_peer_id origin, bool pipelined,
                                         wire_ghost_message *message);
/* The same for a plain game. */
wire_status ghost_wire_read_ghost_message(wire_bytes payload, ghost_peer_id origin,
                                          wire_ghost_message *message);
/* False, with nothing written, if it does not fit. Checks no range. */
bool ghost_wire_write_ghost_message(wire_writer *writer, const wire_ghost_message *message);
/* One whole field each, or nothing if that does not fit. */
bool ghost_wire_write_grounds(wire_writer *writer, const wire_grounds *grounds);
bool ghost_wire_write_echoes(wire_writer *writer, const wire_echo *echoes, size_t count);
bool ghost_wire_write_digest(wire_writer *writer, uint32_t frame, const uint8_t digest[GHOST_DIGEST_SIZE]);

/* NULL if the message has none for that peer. */
const wire_grounds *ghost_wire_grounds_for(const wire_ghost_message *message, ghost_peer_id peer);
const wire_echo *ghost_wire_echo_for(const wire_ghost_message *message, ghost_peer_id peer);

void ghost_wire_commitment(uint32_t game, ghost_peer_id origin, uint32_t frame,
                           const uint8_t salt[WIRE_SALT_SIZE], const wire_move *move,
                           uint8_t commitment[WIRE_COMMITMENT_SIZE]);
void ghost_wire_pipelined_commitment(uint32_t game, ghost_peer_id origin, const wire_reveal *reveal,
                                     uint8_t commitment[WIRE_PIPELINED_COMMITMENT_SIZE]);

#endif
