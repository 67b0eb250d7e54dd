/* Whole datagrams. */
#ifndef GHOST_WIRE_DATAGRAM_H
#define GHOST_WIRE_DATAGRAM_H

#include "wire/signals.h"

enum {
    WIRE_MAGIC = 0xc933,
    WIRE_VERSION = 1,
    WIRE_HEADER_SIZE = 34,
    WIRE_MAC_SIZE = 16,
    WIRE_SERVER = 0,
    WIRE_NOBODY = 65535
};

typedef struct wire_header {
    ghost_trust trust;
    bool urgent;
    uint16_t length; /* set by reading; ghost_wire_end_datagram writes the true one */
    uint32_t game;
    ghost_peer_id sender, recipient;
    uint32_t number, timestamp;
    uint32_t echo_number, echo_timestamp, echo_held;
} wire_header;

typedef struct wire_datagram {
    wire_bytes bytes;
    wire_header header;
    uint8_t kind;             /* the first signal's type */
    wire_matrix matrix;       /* if that is MATRIX */
    wire_handshake handshake; /* if it is anything else */
    wire_bytes rest;          /* the signals after the first, for wire_next_item */
    wire_fault fault;
    uint8_t faulty_signal; /* the type of the signal that holds the fault, or 0 */
} wire_datagram;

/* Reads the header alone, of a datagram that may be cut short or have others glued to it. Where there are
 * WIRE_HEADER_SIZE bytes with the magic number and version, `header` is filled even if it is malformed. */
wire_status ghost_wire_read_header(wire_bytes bytes, wire_header *header, wire_fault *fault);
/* Checks all that makes a datagram well-formed, so that reading its signals again cannot fail. */
wire_status ghost_wire_read_datagram(wire_bytes bytes, wire_datagram *datagram);

/* `buffer` has GHOST_MAX_DATAGRAM bytes. The writer leaves room for the MAC. */
wire_writer ghost_wire_begin_datagram(uint8_t *buffer, const wire_header *header);
/* Sets the length, adds the MAC under `key` unless the game is open, and returns the size. */
size_t ghost_wire_end_datagram(wire_writer *writer, const uint8_t *key);

#endif
