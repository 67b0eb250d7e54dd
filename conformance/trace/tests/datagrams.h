/* Writes the datagrams of an open game of peers 1 to 3, and shows them to a streamed trace. */
#ifndef TRACE_TESTS_DATAGRAMS_H
#define TRACE_TESTS_DATAGRAMS_H

#include "test_main.h"
#include "trace/trace.h"
#include "wire/ghost_message.h"

enum {
    TEST_GAME = 0x1a2b3c4d
};

typedef struct test_datagram {
    wire_header header; /* but for its game */
    uint32_t entries[3];
    ghost_peer_id origin; /* of a MESSAGE, or 0 */
    uint32_t number;
    const wire_ghost_message *ghost; /* its payload, or else `text` is */
    const char *text;
} test_datagram;

/* As the next packet, whose number it gives. */
uint32_t show_datagram(trace *traffic, test_datagram what);

#endif
