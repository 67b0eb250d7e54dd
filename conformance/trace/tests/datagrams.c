#include "datagrams.h"

#include <string.h>

static void write_message(wire_writer *writer, const test_datagram *what)
{
    uint8_t payload[GHOST_MAX_PAYLOAD];
    wire_writer fields = wire_writer_of(payload, sizeof payload);
    if (what->ghost)
        ck_assert(ghost_wire_write_ghost_message(&fields, what->ghost));
    else
        wire_write_bytes(&fields, what->text, strlen(what->text));
    wire_message message = {.origin = what->origin,
                            .number = what->number,
                            .channel = what->ghost ? WIRE_CHANNEL_GHOST : WIRE_CHANNEL_APPLICATION,
                            .payload = {payload, fields.size}};
    ck_assert(ghost_wire_write_message(writer, &message));
}

uint32_t show_datagram(trace *traffic, test_datagram what)
{
    uint8_t bytes[GHOST_MAX_DATAGRAM];
    what.header.game = TEST_GAME;
    wire_writer writer = ghost_wire_begin_datagram(bytes, &what.header);
    wire_row row = {.version = 1, .count = 3, .peers = {1, 2, 3}};
    memcpy(row.entries, what.entries, sizeof what.entries);
    uint64_t heard = 7 & ~(1u << (what.header.sender - 1));
    ck_assert(ghost_wire_end_item(&writer, ghost_wire_begin_matrix(&writer, &row, heard)));
    if (what.origin)
        write_message(&writer, &what);
    size_t size = ghost_wire_end_datagram(&writer, NULL);
    trace_packet packet = {
        .number = trace_packet_number(traffic) + 1, .payload = bytes, .captured_size = size, .size = size};
    ck_assert(trace_observe(traffic, &packet));
    return (uint32_t)packet.number;
}
