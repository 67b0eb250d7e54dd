/* The bodies of the signals other than MATRIX.
 *
 * Each read function takes a reader of one whole body, and leaves any fault in it. What it gives points into
 * that body. Each write function writes a whole signal, or nothing if that does not fit. It checks no range,
 * so tests can write bad values. */
#ifndef GHOST_WIRE_SIGNALS_H
#define GHOST_WIRE_SIGNALS_H

#include "wire/matrix.h"

enum {
    WIRE_MATRIX = 0x81,
    WIRE_MESSAGE = 0x82,
    WIRE_STATUS = 0x83,
    WIRE_GAME = 0x04,
    WIRE_MEMBER = 0x05,
    WIRE_SUPPLY = 0x06,
    WIRE_LINKS = 0x07,
    WIRE_RELAY = 0x08,
    WIRE_PIPELINE =
        0x09, /* has no body and can break no rule, so the codec lists it like an unknown signal */
    WIRE_JOIN = 0x90,
    WIRE_CHALLENGE = 0x91,
    WIRE_WELCOME = 0x92,
    WIRE_DENY = 0x93,
    WIRE_REFRESH = 0x94
};

enum {
    WIRE_SIGNATURE_SIZE = 64,
    WIRE_NONCE_SIZE = 8,
    WIRE_COOKIE_SIZE = 16,
    WIRE_MAX_STATUS = 700, /* without its signature */
    WIRE_MAX_GAME = 700,
    WIRE_MAX_SERIAL = (1 << 28) - 1,
    WIRE_MAX_MARKS = 32,
    WIRE_MAX_DELAY = 4000000,
    WIRE_MAX_REVEAL_WAIT = 2 * WIRE_MAX_DELAY,
    WIRE_DEFAULT_THRESHOLD = 25000,
    WIRE_CHANNEL_APPLICATION = 0,
    WIRE_CHANNEL_GHOST = 1,
    WIRE_CAN_TEAMS = 0x01,
    WIRE_CAN_CELLS = 0x02,
    WIRE_DENY_FULL = 1,
    WIRE_DENY_APPLICATION = 2,
    WIRE_DENY_PIPELINED = 3
};

#define WIRE_MAX_GAME_TIME ((INT64_C(1) << 53) - 1)

/* NULL for a type that this version does not define. */
const char *ghost_wire_signal_name(uint8_t type);

typedef struct wire_message {
    ghost_peer_id origin;
    uint32_t number;
    uint8_t channel;
    wire_bytes payload;
    const uint8_t *signature; /* NULL unless the game is signed; for writing, NULL leaves it out */
} wire_message;

bool ghost_wire_read_message(wire_reader *body, ghost_trust trust, wire_message *message);
void ghost_wire_write_message_body(wire_writer *writer, const wire_message *message);
bool ghost_wire_write_message(wire_writer *writer, const wire_message *message);

typedef struct wire_ghost_parameters {
    uint32_t threshold, max_wait;
    uint8_t window, metric;
    uint32_t reveal_wait; /* 0 if the STATUS has no pipeline extension */
} wire_ghost_parameters;

typedef struct wire_mark {
    ghost_peer_id peer;
    bool gap; /* or a start */
    uint32_t number;
} wire_mark;

typedef struct wire_status_record {
    ghost_peer_id owner;
    uint32_t serial;
    ghost_time time;
    bool leaving, has_cell, plays_ghost;
    uint32_t capabilities;
    wire_cell cell;
    wire_ghost_parameters ghost;
    wire_row row;
    uint8_t mark_count;
    wire_mark marks[WIRE_MAX_MARKS];
    wire_bytes extension; /* less the fields of a pipeline extension */
    const uint8_t *signature;
} wire_status_record;

bool ghost_wire_read_status(wire_reader *body, ghost_trust trust, wire_status_record *status);
void ghost_wire_write_status_body(wire_writer *writer, const wire_status_record *status);
bool ghost_wire_write_status(wire_writer *writer, const wire_status_record *status);

typedef struct wire_game {
    ghost_game parameters; /* with I3P alone, Ghost's are read as their defaults */
    const uint8_t *server_key;
    wire_bytes extension; /* less the fields of a pipeline extension */
} wire_game;

/* Skips the label of a pipeline extension, if the extension that is being read has one. */
bool ghost_wire_read_pipeline_label(wire_reader *extension);
void ghost_wire_write_pipeline_label(wire_writer *writer);

bool ghost_wire_read_game(wire_reader *body, ghost_trust trust, wire_game *game);
bool ghost_wire_write_game(wire_writer *writer, const wire_game *game);

/* The fields of ghost_game in the order of the wire, for tools that take them by name. */
typedef struct wire_game_field {
    const char *name;
    size_t offset;
    uint32_t min, max, standard;
    uint8_t fixed_size; /* 0 for a var */
} wire_game_field;

enum {
    WIRE_PLAIN_GAME_FIELDS = 17, /* the rest are those of the pipeline extension */
    WIRE_GAME_FIELDS = 21
};

extern const wire_game_field ghost_wire_game_fields[WIRE_GAME_FIELDS];
uint32_t ghost_wire_game_get(const ghost_game *game, const wire_game_field *field);
void ghost_wire_game_set(ghost_game *game, const wire_game_field *field, uint32_t value);

typedef struct wire_member {
    ghost_peer_id peer;
    bool has_address, has_cell;
    ghost_address address;
    wire_cell cell;
    const uint8_t *key, *certificate; /* both NULL unless the game is signed */
} wire_member;

bool ghost_wire_read_member(wire_reader *body, ghost_trust trust, wire_member *member);
bool ghost_wire_write_member(wire_writer *writer, const wire_member *member);

typedef struct wire_supply {
    ghost_peer_id origin;
    uint32_t oldest;
} wire_supply;

bool ghost_wire_read_supply(wire_reader *body, wire_supply *supply);
bool ghost_wire_write_supply(wire_writer *writer, const wire_supply *supply);

typedef struct wire_link {
    ghost_peer_id peer;
    uint8_t loss;
    uint32_t round_trip;
} wire_link;

typedef struct wire_links {
    uint8_t count;
    wire_link links[GHOST_MAX_MEMBERS]; /* ascending */
} wire_links;

bool ghost_wire_read_links(wire_reader *body, wire_links *links);
bool ghost_wire_write_links(wire_writer *writer, const wire_links *links);

/* RELAY is a set: see ghost_wire_read_set and ghost_wire_write_set_item. */

/* JOIN, CHALLENGE, WELCOME, DENY or REFRESH. The comments say which use each field. */
typedef struct wire_handshake {
    uint8_t type;
    uint8_t nonce[WIRE_NONCE_SIZE];
    uint8_t cookie[WIRE_COOKIE_SIZE]; /* JOIN, CHALLENGE, REFRESH */
    uint32_t application;             /* JOIN */
    const uint8_t *key;               /* JOIN in a signed game */
    ghost_time elapsed;               /* WELCOME */
    uint8_t reason;                   /* DENY */
    bool leaving, has_cell;           /* REFRESH, as are the rest */
    wire_cell cell;
    wire_set known;
} wire_handshake;

bool ghost_wire_read_handshake(wire_reader *body, uint8_t type, ghost_trust trust, wire_handshake *handshake);
bool ghost_wire_write_handshake(wire_writer *writer, const wire_handshake *handshake);

#endif
