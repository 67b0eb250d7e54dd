/* What a trace is made from, and what it counts. */
#ifndef TRACE_INPUT_H
#define TRACE_INPUT_H

#include "trace/keys.h"
#include "trace/memory.h"
#include "wire/datagram.h"

#include <ghost/ghost.h>

enum {
    TRACE_MAX_GAMES = 1024,
    TRACE_MAX_PEERS = 4096, /* in all games together */
    TRACE_MAX_MIB = 56,
    TRACE_LINE_SIZE = 512
};

/* One UDP payload from a capture. It may hold several datagrams glued together, be cut short, be a copy of
 * one seen before, or not be Ghost/I3P at all. */
typedef struct trace_packet {
    uint64_t number; /* Wireshark's frame number */
    int64_t time_ns; /* the capture's clock: for display, never for a verdict */
    ghost_address source, destination;
    const uint8_t *payload;
    size_t captured_size, size;
    const wire_datagram *opened; /* NULL, or the payload's first datagram, if the caller found it WIRE_OK */
} trace_packet;

/* Why a datagram's contents were not judged. */
typedef enum set_aside_cause {
    SET_ASIDE_CUT, /* and no whole copy was seen */
    SET_ASIDE_WRONG_MAC,
    SET_ASIDE_STRAY, /* malformed, and not from the address of the peer that it names */
    SET_ASIDE_UNKNOWN_CRITICAL,
    SET_ASIDE_CAUSES
} set_aside_cause;

typedef struct trace_totals {
    uint64_t datagrams; /* distinct Ghost/I3P ones */
    uint64_t copies, truncated, malformed, unauthentic, unverified;
    uint64_t missing; /* holes in the links' numbers */
    uint64_t set_aside[SET_ASIDE_CAUSES];
    size_t games;
} trace_totals;

/* The adapter's `reset`. */
typedef struct trace_subject {
    bool is_server;
    ghost_time now;
    ghost_address address, bootstrap;
    ghost_trust trust;
    uint8_t game_key[GHOST_KEY_SIZE];
    bool has_server_key;
    uint8_t server_key[GHOST_KEY_SIZE];
    uint32_t application;
    bool plays_ghost, supports_teams;
    wire_ghost_parameters ghost; /* a threshold, max_wait or reveal_wait of 0 was left out */
    bool has_cell;
    ghost_point cell;
    uint32_t game_id; /* for a server, as is `game` */
    ghost_game game;
} trace_subject;

typedef enum trace_command_kind {
    TRACE_DO_BROADCAST,
    TRACE_DO_MOVE,
    TRACE_DO_TEAM,
    TRACE_DO_CELL,
    TRACE_DO_LEAVE,
    TRACE_DO_DIGEST,  /* frame, data */
    TRACE_DO_TOGETHER /* peers, frame */
} trace_command_kind;

typedef struct trace_command {
    trace_command_kind kind;
    wire_bytes data;
    ghost_point point; /* the position, or the cell */
    wire_set peers;
    uint32_t frame;

    /* From the implementation's reply. */
    bool rejected;
    bool answered; /* it has this command's `together` event */
    ghost_together answer;
} trace_command;

#endif
