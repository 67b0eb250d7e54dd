#include "wire/datagram.h"

#include "common/minmax.h"
#include "wire/crypto.h"

enum {
    FLAGS_OFFSET = 3,
    LENGTH_OFFSET = 4,
    FLAG_TRUST = 0x03,
    FLAG_URGENT = 0x04
};

static size_t mac_size(ghost_trust trust)
{
    return trust == GHOST_TRUST_OPEN ? 0 : WIRE_MAC_SIZE;
}

static wire_status refuse(wire_fault *fault, wire_status status, const uint8_t *where, const char *field,
                          const char *problem)
{
    *fault = (wire_fault){field, problem, where};
    return status;
}

wire_status ghost_wire_read_header(wire_bytes bytes, wire_header *header, wire_fault *fault)
{
    const uint8_t *at = bytes.data;
    if (bytes.size < FLAGS_OFFSET || wire_load_u16(at) != WIRE_MAGIC)
        return refuse(fault, WIRE_FOREIGN, at, "magic number", "is missing");
    if (at[2] != WIRE_VERSION)
        return refuse(fault, WIRE_FOREIGN, at + 2, "version", "is not 1");
    if (bytes.size < WIRE_HEADER_SIZE)
        return refuse(fault, WIRE_MALFORMED, at, "header", "is cut short");
    uint8_t flags = at[FLAGS_OFFSET];
    *header = (wire_header){
        .trust = (ghost_trust)(flags & FLAG_TRUST),
        .urgent = flags & FLAG_URGENT,
        .length = wire_load_u16(at + LENGTH_OFFSET),
        .game = wire_load_u32(at + 6),
        .sender = wire_load_u16(at + 10),
        .recipient = wire_load_u16(at + 12),
        .number = wire_load_u32(at + 14),
        .timestamp = wire_load_u32(at + 18),
        .echo_number = wire_load_u32(at + 22),
        .echo_timestamp = wire_load_u32(at + 26),
        .echo_held = wire_load_u32(at + 30),
    };
    if (flags & ~(FLAG_TRUST | FLAG_URGENT) || (flags & FLAG_TRUST) > GHOST_TRUST_SIGNED)
        return refuse(fault, WIRE_MALFORMED, at + FLAGS_OFFSET, "flags", "has an unknown value");
    if (header->length <= WIRE_HEADER_SIZE + mac_size(header->trust) || header->length > GHOST_MAX_DATAGRAM)
        return refuse(fault, WIRE_MALFORMED, at + LENGTH_OFFSET, "length", "is out of range");
    if (header->sender == header->recipient)
        return refuse(fault, WIRE_MALFORMED, at + 12, "recipient", "is the sender");
    if (!header->echo_number && (header->echo_timestamp || header->echo_held))
        return refuse(fault, WIRE_MALFORMED, at + 26, "empty echo", "is not all zeros");
    if (header->echo_held > INT32_MAX)
        return refuse(fault, WIRE_MALFORMED, at + 30, "echo held", "is out of range");
    *fault = (wire_fault){0};
    return WIRE_OK;
}

static bool is_peer(ghost_peer_id id)
{
    return id != WIRE_SERVER && id != WIRE_NOBODY;
}

static bool may_come_first(uint8_t type, const wire_header *header)
{
    switch (type) {
    case WIRE_MATRIX:
        return is_peer(header->sender) && is_peer(header->recipient);
    case WIRE_JOIN:
        return header->sender == WIRE_NOBODY && header->recipient == WIRE_SERVER;
    case WIRE_REFRESH:
        return is_peer(header->sender) && header->recipient == WIRE_SERVER;
    case WIRE_WELCOME:
        return header->sender == WIRE_SERVER && is_peer(header->recipient);
    case WIRE_CHALLENGE:
    case WIRE_DENY:
        return header->sender == WIRE_SERVER;
    default:
        return false;
    }
}

static bool read_first(wire_reader *body, wire_datagram *datagram)
{
    const wire_header *header = &datagram->header;
    uint8_t kind = datagram->kind;
    bool unnumbered = kind == WIRE_JOIN || kind == WIRE_CHALLENGE || kind == WIRE_DENY;
    wire_require(body, may_come_first(kind, header), "first signal", "does not fit the sender and recipient");
    wire_require(body, unnumbered == !header->number, "datagram number", unnumbered ? "is not 0" : "is 0");
    if (!wire_require(body, header->game || kind == WIRE_JOIN, "game", "is 0"))
        return false;
    if (kind == WIRE_MATRIX)
        return ghost_wire_read_matrix(body, header->sender, &datagram->matrix);
    return ghost_wire_read_handshake(body, kind, header->trust, &datagram->handshake);
}

static bool read_status(wire_reader *body, ghost_trust trust, wire_signal *signal)
{
    wire_status_record status;
    if (!ghost_wire_read_status(body, trust, &status))
        return false;
    signal->status.owner = status.owner;
    signal->status.serial = status.serial;
    return true;
}

static bool read_body(wire_reader *body, ghost_trust trust, wire_signal *signal)
{
    union {
        wire_game game;
        wire_links links;
        wire_set set;
    } unused;
    switch (signal->type) {
    case WIRE_MESSAGE:
        return ghost_wire_read_message(body, trust, &signal->message);
    case WIRE_STATUS:
        return read_status(body, trust, signal);
    case WIRE_GAME:
        return ghost_wire_read_game(body, trust, &unused.game);
    case WIRE_MEMBER:
        return ghost_wire_read_member(body, trust, &signal->member);
    case WIRE_SUPPLY:
        return ghost_wire_read_supply(body, &signal->supply);
    case WIRE_LINKS:
        return ghost_wire_read_links(body, &unused.links);
    case WIRE_RELAY:
        return ghost_wire_read_set(body, false, &unused.set);
    default:
        return wire_fail(body, "signal", "is out of place");
    }
}

static bool read_later(wire_reader *body, wire_signal *signal, const wire_datagram *datagram)
{
    bool welcomes =
        datagram->kind == WIRE_WELCOME && (signal->type == WIRE_GAME || signal->type == WIRE_MEMBER);
    return wire_require(body, datagram->kind == WIRE_MATRIX || welcomes, "signal", "is out of place") &&
           read_body(body, datagram->header.trust, signal);
}

static wire_signal *add_signal(wire_datagram *datagram, const wire_item *item)
{
    wire_signal *signal = &datagram->signals[datagram->signal_count++];
    signal->type = item->type;
    signal->is_unreadable = false;
    signal->body = item->body;
    signal->whole = item->whole;
    return signal;
}

static wire_status read_signals(wire_reader *signals, wire_datagram *datagram)
{
    wire_status status = WIRE_OK;
    bool first = true;
    bool has_game = false;
    for (wire_item item; wire_next_item(signals, &item); first = false) {
        wire_reader body = wire_reader_of(item.body);
        wire_signal *signal = first ? NULL : add_signal(datagram, &item);
        if (first) {
            datagram->kind = item.type;
            datagram->first_signal = item.whole;
            read_first(&body, datagram);
        } else if (ghost_wire_signal_name(item.type)) {
            read_later(&body, signal, datagram);
        } else if (item.type & WIRE_CRITICAL) {
            status = refuse(&datagram->fault, WIRE_UNKNOWN_CRITICAL, item.whole.data, "critical signal",
                            "is unknown");
        }
        if (!wire_adopt(signals, &body))
            datagram->faulty_signal = item.type;
        has_game |= item.type == WIRE_GAME;
    }
    if (wire_require(signals, has_game || datagram->kind != WIRE_WELCOME, "WELCOME", "has no GAME"))
        return status;
    datagram->fault = signals->fault;
    datagram->signal_count = 0;
    return WIRE_MALFORMED;
}

wire_status ghost_wire_open(wire_bytes bytes, wire_datagram *datagram)
{
    datagram->bytes = bytes;
    datagram->kind = datagram->faulty_signal = 0;
    datagram->signal_count = 0;
    wire_status status = ghost_wire_read_header(bytes, &datagram->header, &datagram->fault);
    if (status != WIRE_OK)
        return status;
    if (datagram->header.length != bytes.size)
        return refuse(&datagram->fault, WIRE_MALFORMED, bytes.data + LENGTH_OFFSET, "length",
                      "is not the size of the UDP payload");
    size_t size = bytes.size - WIRE_HEADER_SIZE - mac_size(datagram->header.trust);
    wire_reader signals = wire_reader_of((wire_bytes){bytes.data + WIRE_HEADER_SIZE, size});
    return read_signals(&signals, datagram);
}

bool ghost_wire_salvage(wire_datagram *datagram, size_t size)
{
    const wire_header *header = &datagram->header;
    size_t end = min_size(datagram->bytes.size, size - min_size(size, mac_size(header->trust)));
    bool has_row = false;
    datagram->kind = 0;
    datagram->signal_count = 0;
    if (end < WIRE_HEADER_SIZE)
        return false;
    wire_reader signals =
        wire_reader_of((wire_bytes){datagram->bytes.data + WIRE_HEADER_SIZE, end - WIRE_HEADER_SIZE});
    for (wire_item item; datagram->signal_count < WIRE_MAX_SIGNALS && wire_next_item(&signals, &item);) {
        wire_reader body = wire_reader_of(item.body);
        wire_signal *signal = add_signal(datagram, &item);
        if (item.type == WIRE_MATRIX && !has_row)
            has_row = ghost_wire_read_row(&body, header->sender, &datagram->matrix.row);
        else
            signal->is_unreadable = !read_body(&body, header->trust, signal);
    }
    return has_row;
}

const wire_signal *ghost_wire_find_signal(const wire_datagram *datagram, uint8_t type)
{
    wire_each_signal(signal, datagram)
        if (signal->type == type)
            return signal;
    return NULL;
}

void ghost_wire_get_status(const wire_datagram *datagram, const wire_signal *signal,
                           wire_status_record *status)
{
    wire_reader body = wire_reader_of(signal->body);
    ghost_wire_read_status(&body, datagram->header.trust, status);
}

void ghost_wire_get_game(const wire_datagram *datagram, const wire_signal *signal, wire_game *game)
{
    wire_reader body = wire_reader_of(signal->body);
    ghost_wire_read_game(&body, datagram->header.trust, game);
}

void ghost_wire_get_links(const wire_signal *signal, wire_links *links)
{
    wire_reader body = wire_reader_of(signal->body);
    ghost_wire_read_links(&body, links);
}

void ghost_wire_get_relay(const wire_signal *signal, wire_set *origins)
{
    wire_reader body = wire_reader_of(signal->body);
    ghost_wire_read_set(&body, false, origins);
}

wire_writer ghost_wire_begin_datagram(uint8_t *buffer, const wire_header *header)
{
    wire_writer writer = wire_writer_of(buffer, GHOST_MAX_DATAGRAM - mac_size(header->trust));
    wire_write_u16(&writer, WIRE_MAGIC);
    wire_write_u8(&writer, WIRE_VERSION);
    wire_write_u8(&writer, (uint8_t)(header->trust | (header->urgent ? FLAG_URGENT : 0)));
    wire_write_u16(&writer, 0);
    wire_write_u32(&writer, header->game);
    wire_write_u16(&writer, header->sender);
    wire_write_u16(&writer, header->recipient);
    wire_write_u32(&writer, header->number);
    wire_write_u32(&writer, header->timestamp);
    wire_write_u32(&writer, header->echo_number);
    wire_write_u32(&writer, header->echo_timestamp);
    wire_write_u32(&writer, header->echo_held);
    return writer;
}

size_t ghost_wire_end_datagram(wire_writer *writer, const uint8_t *key)
{
    size_t size = writer->size + mac_size((ghost_trust)(writer->data[FLAGS_OFFSET] & FLAG_TRUST));
    wire_store_u16(writer->data + LENGTH_OFFSET, (uint16_t)size);
    if (size > writer->size)
        ghost_wire_mac(key, (wire_bytes){writer->data, writer->size}, writer->data + writer->size);
    return size;
}
