#include "rewrite.h"

static bool rewrite_matrix(wire_writer *writer, const wire_matrix *matrix)
{
    size_t start = ghost_wire_begin_matrix(writer, &matrix->row, matrix->heard);
    wire_reader rows = wire_reader_of(matrix->relayed);
    for (wire_relayed_row row; ghost_wire_next_relayed_row(&rows, &matrix->row, &row);)
        ghost_wire_write_relayed_row(writer, &matrix->row, &row);
    return ghost_wire_end_item(writer, start);
}

static bool rewrite_signal(wire_writer *writer, const wire_item *item, ghost_trust trust)
{
    wire_reader body = wire_reader_of(item->body);
    wire_message message;
    wire_status_record status;
    wire_game game;
    wire_member member;
    wire_supply supply;
    wire_links links;
    wire_set set;
    switch (item->type) {
    case WIRE_MESSAGE:
        return ghost_wire_read_message(&body, trust, &message) && ghost_wire_write_message(writer, &message);
    case WIRE_STATUS:
        return ghost_wire_read_status(&body, trust, &status) && ghost_wire_write_status(writer, &status);
    case WIRE_GAME:
        return ghost_wire_read_game(&body, trust, &game) && ghost_wire_write_game(writer, &game);
    case WIRE_MEMBER:
        return ghost_wire_read_member(&body, trust, &member) && ghost_wire_write_member(writer, &member);
    case WIRE_SUPPLY:
        return ghost_wire_read_supply(&body, &supply) && ghost_wire_write_supply(writer, &supply);
    case WIRE_LINKS:
        return ghost_wire_read_links(&body, &links) && ghost_wire_write_links(writer, &links);
    case WIRE_RELAY:
        return ghost_wire_read_set(&body, false, &set) && ghost_wire_write_set_item(writer, item->type, &set);
    default:
        return ghost_wire_write_item(writer, item->type, item->body.data, item->body.size);
    }
}

bool datagram_survives_rewriting(const wire_datagram *datagram)
{
    static const uint8_t any_key[GHOST_KEY_SIZE];
    uint8_t buffer[GHOST_MAX_DATAGRAM];
    wire_writer writer = ghost_wire_begin_datagram(buffer, &datagram->header);
    bool written = datagram->kind == WIRE_MATRIX ? rewrite_matrix(&writer, &datagram->matrix)
                                                 : ghost_wire_write_handshake(&writer, &datagram->handshake);
    wire_reader rest = wire_reader_of(datagram->rest);
    for (wire_item item; written && wire_next_item(&rest, &item);)
        written = rewrite_signal(&writer, &item, datagram->header.trust);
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
        if (!ghost_wire_field_name(item.type))
            continue;
        if (!has_field(written, item.whole))
            return false;
        known_size += item.whole.size;
    }
    return known_size == written.size && memcmp(buffer, message->fields.data - head, head) == 0;
}
