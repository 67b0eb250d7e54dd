#include "rewrite.h"

#include "common/address.h"
#include "wire/local.h"

static bool rewrite_matrix(wire_writer *writer, const wire_matrix *matrix)
{
    size_t start = ghost_wire_begin_matrix(writer, &matrix->row, matrix->heard);
    wire_reader rows = wire_reader_of(matrix->relayed);
    for (wire_relayed_row row; ghost_wire_next_relayed_row(&rows, &matrix->row, &row);)
        ghost_wire_write_relayed_row(writer, &matrix->row, &row);
    return ghost_wire_end_item(writer, start);
}

static bool rewrite_signal(wire_writer *writer, const wire_datagram *datagram, const wire_signal *signal)
{
    wire_status_record status;
    wire_game game;
    wire_links links;
    wire_set set;
    wire_local local;
    /* An IPv4-mapped address is read in either length, and written in the shorter. */
    if (ghost_wire_get_local(signal, &local) &&
        ghost_address_is_ipv4(&local.address) == (signal->body.size == WIRE_LOCAL_IPV4_SIZE))
        return ghost_wire_write_local(writer, &local);
    switch (signal->type) {
    case WIRE_MESSAGE:
        return ghost_wire_write_message(writer, &signal->message);
    case WIRE_STATUS:
        ghost_wire_get_status(datagram, signal, &status);
        return ghost_wire_write_status(writer, &status);
    case WIRE_GAME:
        ghost_wire_get_game(datagram, signal, &game);
        return ghost_wire_write_game(writer, &game);
    case WIRE_MEMBER:
        return ghost_wire_write_member(writer, &signal->member);
    case WIRE_SUPPLY:
        return ghost_wire_write_supply(writer, &signal->supply);
    case WIRE_LINKS:
        ghost_wire_get_links(signal, &links);
        return ghost_wire_write_links(writer, &links);
    case WIRE_RELAY:
        ghost_wire_get_relay(signal, &set);
        return ghost_wire_write_set_item(writer, signal->type, &set);
    default:
        return ghost_wire_write_item(writer, signal->type, signal->body.data, signal->body.size);
    }
}

bool datagram_survives_rewriting(const wire_datagram *datagram)
{
    static const uint8_t any_key[GHOST_KEY_SIZE];
    uint8_t buffer[GHOST_MAX_DATAGRAM];
    wire_writer writer = ghost_wire_begin_datagram(buffer, &datagram->header);
    bool written = datagram->kind == WIRE_MATRIX ? rewrite_matrix(&writer, &datagram->matrix)
                                                 : ghost_wire_write_handshake(&writer, &datagram->handshake);
    wire_each_signal(signal, datagram)
        written = written && rewrite_signal(&writer, datagram, signal);
    return written && ghost_wire_end_datagram(&writer, any_key) == datagram->bytes.size &&
           memcmp(buffer, datagram->bytes.data, writer.size) == 0;
}

static bool has_field(wire_bytes fields, wire_bytes wanted)
{
    wire_reader reader = wire_reader_of(fields);
    for (wire_item item; wire_next_item(&reader, &item);)
        if (item.whole.size == wanted.size && memcmp(item.whole.data, wanted.data, wanted.size) == 0)
            return true;
    return false;
}

bool ghost_message_survives_rewriting(const wire_ghost_message *message)
{
    uint8_t buffer[GHOST_MAX_PAYLOAD];
    wire_writer writer = wire_writer_of(buffer, sizeof buffer);
    if (!ghost_wire_write_ghost_message(&writer, message))
        return false;
    size_t head = 4 + wire_var_size(message->frame);
    wire_bytes written = {buffer + head, writer.size - head};
    size_t known_size = 0;
    wire_reader reader = wire_reader_of(message->fields);
    for (wire_item item; wire_next_item(&reader, &item);) {
        if (!(message->pipelined ? ghost_wire_pipelined_field_name : ghost_wire_field_name)(item.type))
            continue;
        if (!has_field(written, item.whole))
            return false;
        known_size += item.whole.size;
    }
    return known_size == written.size && memcmp(buffer, message->fields.data - head, head) == 0;
}
