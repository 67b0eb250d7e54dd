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
    WIRE_NOBODY = 65535,
    WIRE_MAX_SIGNALS = (GHOST_MAX_DATAGRAM - WIRE_HEADER_SIZE) / 2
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

/* A signal after the first. Bodies that are too large to hold for every signal are given by the functions
 * below. A type that this version does not define has only its bytes. */
typedef struct wire_signal {
    uint8_t type;
    bool is_unreadable; /* only after ghost_wire_salvage: it has nothing but its bytes */
    wire_bytes body;
    wire_bytes whole; /* with its type and length */
    union {
        wire_message message;
        wire_member member;
        wire_supply supply;
        struct {
            ghost_peer_id owner;
            uint32_t serial;
        } status;
    };
} wire_signal;

/* An opened datagram. It points into `bytes`, and is large: keep the bytes, and do not clear or copy it. */
typedef struct wire_datagram {
    wire_bytes bytes;
    wire_header header;
    uint8_t kind;             /* the first signal's type */
    wire_bytes first_signal;  /* with its type and length */
    wire_matrix matrix;       /* if that is MATRIX */
    wire_handshake handshake; /* if it is anything else */
    wire_fault fault;
    uint8_t faulty_signal; /* the type of the signal that holds the fault, or 0 */
    size_t signal_count;   /* 0 if it is malformed or foreign */
    wire_signal signals[WIRE_MAX_SIGNALS];
} wire_datagram;

/* NOLINTBEGIN(bugprone-macro-parentheses): a new name cannot be in parentheses */
#define wire_each_signal(signal, datagram)                                                                   \
    for (const wire_signal *signal = (datagram)->signals;                                                    \
         signal && signal < (datagram)->signals + (datagram)->signal_count; signal++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Reads the header alone, of a datagram that may be cut short or have others glued to it. Where there are
 * WIRE_HEADER_SIZE bytes with the magic number and version, `header` is filled even if it is malformed. */
wire_status ghost_wire_read_header(wire_bytes bytes, wire_header *header, wire_fault *fault);
/* Checks all that makes a datagram well-formed, and lists its signals. Nothing else walks its bytes. */
wire_status ghost_wire_open(wire_bytes bytes, wire_datagram *datagram);
/* For tools that show a datagram that is malformed, or is cut short from `size` bytes. Call it with `bytes`
 * and `header` set. It lists every signal that is whole, the first too, and sets `kind` to 0. True if it
 * could also read the sender's row into `matrix.row`. */
bool ghost_wire_salvage(wire_datagram *datagram, size_t size);
/* The first signal of that type, or NULL. */
const wire_signal *ghost_wire_find_signal(const wire_datagram *datagram, uint8_t type);

/* For a signal of that type in an opened datagram, so they cannot fail. */
void ghost_wire_get_status(const wire_datagram *datagram, const wire_signal *signal,
                           wire_status_record *status);
void ghost_wire_get_game(const wire_datagram *datagram, const wire_signal *signal, wire_game *game);
void ghost_wire_get_links(const wire_signal *signal, wire_links *links);
void ghost_wire_get_relay(const wire_signal *signal, wire_set *origins);

/* `buffer` has GHOST_MAX_DATAGRAM bytes. The writer leaves room for the MAC. */
wire_writer ghost_wire_begin_datagram(uint8_t *buffer, const wire_header *header);
/* Sets the length, adds the MAC under `key` unless the game is open, and returns the size (WIRE-1). */
size_t ghost_wire_end_datagram(wire_writer *writer, const uint8_t *key);

#endif
