#include "wire/signals.h"

enum {
    STATUS_LEAVING = 0x01,
    STATUS_CELL = 0x02,
    STATUS_GHOST = 0x04,
    MEMBER_IPV4 = 0x01,
    MEMBER_IPV6 = 0x02,
    MEMBER_CELL = 0x04
};

static const uint8_t ipv4_prefix[12] = {[10] = 0xff, [11] = 0xff};

const char *ghost_wire_signal_name(uint8_t type)
{
    static const char *const names[256] = {
        [WIRE_MATRIX] = "MATRIX",       [WIRE_MESSAGE] = "MESSAGE", [WIRE_STATUS] = "STATUS",
        [WIRE_GAME] = "GAME",           [WIRE_MEMBER] = "MEMBER",   [WIRE_SUPPLY] = "SUPPLY",
        [WIRE_LINKS] = "LINKS",         [WIRE_RELAY] = "RELAY",     [WIRE_JOIN] = "JOIN",
        [WIRE_CHALLENGE] = "CHALLENGE", [WIRE_WELCOME] = "WELCOME", [WIRE_DENY] = "DENY",
        [WIRE_REFRESH] = "REFRESH",
    };
    return names[type];
}

/* The bytes up to the signature, and then the signature. */
static wire_bytes read_signed_rest(wire_reader *body, ghost_trust trust, const uint8_t **signature)
{
    bool is_signed = trust == GHOST_TRUST_SIGNED;
    wire_bytes rest = wire_take_rest(body, is_signed ? WIRE_SIGNATURE_SIZE : 0, "signature");
    *signature = is_signed ? wire_take(body, WIRE_SIGNATURE_SIZE, "signature") : NULL;
    return rest;
}

bool ghost_wire_read_message(wire_reader *body, ghost_trust trust, wire_message *message)
{
    message->origin = wire_read_id(body, "origin");
    message->number = wire_read_var32(body, 1, WIRE_MAX_NUMBER, "message number");
    message->channel = wire_read_u8(body, "channel");
    message->payload = read_signed_rest(body, trust, &message->signature);
    return wire_require(body, message->payload.size <= GHOST_MAX_PAYLOAD, "payload", "is too long");
}

void ghost_wire_write_message_body(wire_writer *writer, const wire_message *message)
{
    wire_write_u16(writer, message->origin);
    wire_write_var(writer, message->number);
    wire_write_u8(writer, message->channel);
    wire_write_bytes(writer, message->payload.data, message->payload.size);
    if (message->signature)
        wire_write_bytes(writer, message->signature, WIRE_SIGNATURE_SIZE);
}

bool ghost_wire_write_message(wire_writer *writer, const wire_message *message)
{
    size_t start = ghost_wire_begin_item(writer, WIRE_MESSAGE);
    ghost_wire_write_message_body(writer, message);
    return ghost_wire_end_item(writer, start);
}

static const uint8_t pipeline_label[] = {'p', 'i', 'p', 'e'};

bool ghost_wire_read_pipeline_label(wire_reader *extension)
{
    return wire_left(extension) >= sizeof pipeline_label &&
           memcmp(extension->at, pipeline_label, sizeof pipeline_label) == 0 &&
           wire_take(extension, sizeof pipeline_label, "extension");
}

void ghost_wire_write_pipeline_label(wire_writer *writer)
{
    wire_write_bytes(writer, pipeline_label, sizeof pipeline_label);
}

static void read_status_extension(wire_reader *body, wire_status_record *status)
{
    wire_reader extension = wire_reader_of(status->extension);
    if (!wire_ok(body) || !status->plays_ghost || !ghost_wire_read_pipeline_label(&extension))
        return;
    status->ghost.reveal_wait =
        wire_read_var32(&extension, status->ghost.max_wait, WIRE_MAX_REVEAL_WAIT, "reveal_wait");
    status->extension = wire_take_rest(&extension, 0, "extension");
    wire_adopt(body, &extension);
}

static wire_ghost_parameters read_ghost_parameters(wire_reader *body)
{
    wire_ghost_parameters ghost = {0};
    ghost.threshold = wire_read_var32(body, 1, WIRE_MAX_DELAY, "threshold");
    ghost.max_wait = wire_read_var32(body, 1, WIRE_MAX_DELAY, "max_wait");
    ghost.window = wire_read_u8(body, "window");
    wire_require(body, ghost.window, "window", "is out of range");
    ghost.metric = wire_read_u8(body, "metric");
    return ghost;
}

static void read_marks(wire_reader *body, wire_status_record *status)
{
    uint8_t count = wire_read_u8(body, "mark count");
    status->mark_count =
        wire_require(body, count <= WIRE_MAX_MARKS, "mark count", "is out of range") ? count : 0;
    ghost_peer_id previous = 0;
    for (wire_mark *mark = status->marks; mark < status->marks + status->mark_count; mark++) {
        mark->peer = wire_read_id(body, "mark's peer");
        wire_require(body, mark->peer > previous, "mark's peer", "is out of order");
        wire_require(body, mark->peer != status->owner, "mark's peer", "is the owner");
        uint8_t kind = wire_read_u8(body, "mark's kind");
        wire_require(body, kind <= 1, "mark's kind", "is out of range");
        mark->gap = kind;
        mark->number = wire_read_var32(body, 0, WIRE_MAX_NUMBER, "mark's number");
        previous = mark->peer;
    }
}

bool ghost_wire_read_status(wire_reader *body, ghost_trust trust, wire_status_record *status)
{
    size_t limit = WIRE_MAX_STATUS + (trust == GHOST_TRUST_SIGNED ? WIRE_SIGNATURE_SIZE : 0);
    wire_require(body, wire_left(body) <= limit, "STATUS", "is too long");
    status->owner = wire_read_id(body, "owner");
    status->serial = wire_read_var32(body, 1, WIRE_MAX_SERIAL, "serial");
    status->time = (ghost_time)wire_read_var(body, 0, WIRE_MAX_GAME_TIME, "time");
    uint8_t flags = wire_read_u8(body, "flags");
    wire_require(body, !(flags & ~(STATUS_LEAVING | STATUS_CELL | STATUS_GHOST)), "flags",
                 "has an unknown bit");
    status->leaving = flags & STATUS_LEAVING;
    status->has_cell = flags & STATUS_CELL;
    status->plays_ghost = flags & STATUS_GHOST;
    status->capabilities = wire_read_var32(body, 0, UINT32_MAX, "capabilities");
    status->cell = status->has_cell ? ghost_wire_read_cell(body) : (wire_cell){0};
    status->ghost = status->plays_ghost ? read_ghost_parameters(body) : (wire_ghost_parameters){0};
    ghost_wire_read_row(body, status->owner, &status->row);
    read_marks(body, status);
    status->extension = read_signed_rest(body, trust, &status->signature);
    read_status_extension(body, status);
    return wire_ok(body);
}

void ghost_wire_write_status_body(wire_writer *writer, const wire_status_record *status)
{
    wire_write_u16(writer, status->owner);
    wire_write_var(writer, status->serial);
    wire_write_var(writer, (uint64_t)status->time);
    wire_write_u8(writer, (status->leaving ? STATUS_LEAVING : 0) | (status->has_cell ? STATUS_CELL : 0) |
                              (status->plays_ghost ? STATUS_GHOST : 0));
    wire_write_var(writer, status->capabilities);
    if (status->has_cell)
        ghost_wire_write_cell(writer, &status->cell);
    if (status->plays_ghost) {
        wire_write_var(writer, status->ghost.threshold);
        wire_write_var(writer, status->ghost.max_wait);
        wire_write_u8(writer, status->ghost.window);
        wire_write_u8(writer, status->ghost.metric);
    }
    ghost_wire_write_row(writer, &status->row);
    wire_write_u8(writer, status->mark_count);
    for (const wire_mark *mark = status->marks; mark < status->marks + status->mark_count; mark++) {
        wire_write_u16(writer, mark->peer);
        wire_write_u8(writer, mark->gap);
        wire_write_var(writer, mark->number);
    }
    if (status->plays_ghost && status->ghost.reveal_wait) {
        ghost_wire_write_pipeline_label(writer);
        wire_write_var(writer, status->ghost.reveal_wait);
    }
    wire_write_bytes(writer, status->extension.data, status->extension.size);
    if (status->signature)
        wire_write_bytes(writer, status->signature, WIRE_SIGNATURE_SIZE);
}

bool ghost_wire_write_status(wire_writer *writer, const wire_status_record *status)
{
    size_t start = ghost_wire_begin_item(writer, WIRE_STATUS);
    ghost_wire_write_status_body(writer, status);
    return ghost_wire_end_item(writer, start);
}

static bool is_ipv4(const ghost_address *address)
{
    return memcmp(address->ip, ipv4_prefix, sizeof ipv4_prefix) == 0;
}

static void read_address(wire_reader *body, bool ipv4, ghost_address *address)
{
    size_t skipped = ipv4 ? sizeof ipv4_prefix : 0;
    const uint8_t *ip = wire_take(body, sizeof address->ip - skipped, "address");
    if (!ip)
        return;
    memcpy(address->ip, ipv4_prefix, skipped);
    memcpy(address->ip + skipped, ip, sizeof address->ip - skipped);
    wire_require(body, ipv4 == is_ipv4(address), "address", "is IPv4 written as IPv6");
    address->port = wire_read_u16(body, "port");
}

bool ghost_wire_read_member(wire_reader *body, ghost_trust trust, wire_member *member)
{
    *member = (wire_member){.peer = wire_read_id(body, "peer")};
    uint8_t flags = wire_read_u8(body, "flags");
    uint8_t families = flags & (MEMBER_IPV4 | MEMBER_IPV6);
    wire_require(body, !(flags & ~(families | MEMBER_CELL)), "flags", "has an unknown bit");
    wire_require(body, families != (MEMBER_IPV4 | MEMBER_IPV6), "flags", "has both kinds of address");
    member->has_address = families;
    member->has_cell = flags & MEMBER_CELL;
    if (member->has_address)
        read_address(body, families == MEMBER_IPV4, &member->address);
    if (member->has_cell)
        member->cell = ghost_wire_read_cell(body);
    if (trust == GHOST_TRUST_SIGNED) {
        member->key = wire_take(body, GHOST_KEY_SIZE, "key");
        member->certificate = wire_take(body, WIRE_SIGNATURE_SIZE, "certificate");
    }
    return wire_finish(body, "MEMBER");
}

bool ghost_wire_write_member(wire_writer *writer, const wire_member *member)
{
    size_t start = ghost_wire_begin_item(writer, WIRE_MEMBER);
    bool ipv4 = is_ipv4(&member->address);
    uint8_t family = ipv4 ? MEMBER_IPV4 : MEMBER_IPV6;
    wire_write_u16(writer, member->peer);
    wire_write_u8(writer, (member->has_address ? family : 0) | (member->has_cell ? MEMBER_CELL : 0));
    if (member->has_address) {
        size_t skipped = ipv4 ? sizeof ipv4_prefix : 0;
        wire_write_bytes(writer, member->address.ip + skipped, sizeof member->address.ip - skipped);
        wire_write_u16(writer, member->address.port);
    }
    if (member->has_cell)
        ghost_wire_write_cell(writer, &member->cell);
    if (member->key) {
        wire_write_bytes(writer, member->key, GHOST_KEY_SIZE);
        wire_write_bytes(writer, member->certificate, WIRE_SIGNATURE_SIZE);
    }
    return ghost_wire_end_item(writer, start);
}

bool ghost_wire_read_supply(wire_reader *body, wire_supply *supply)
{
    supply->origin = wire_read_id(body, "origin");
    supply->oldest = wire_read_var32(body, 1, WIRE_MAX_NUMBER, "oldest");
    return wire_finish(body, "SUPPLY");
}

bool ghost_wire_write_supply(wire_writer *writer, const wire_supply *supply)
{
    size_t start = ghost_wire_begin_item(writer, WIRE_SUPPLY);
    wire_write_u16(writer, supply->origin);
    wire_write_var(writer, supply->oldest);
    return ghost_wire_end_item(writer, start);
}

bool ghost_wire_read_links(wire_reader *body, wire_links *links)
{
    ghost_peer_id peer = 0;
    links->count = 0;
    do {
        wire_link *link = &links->links[links->count++];
        link->peer = peer = wire_read_step(body, peer, "link's peer");
        link->loss = wire_read_u8(body, "loss");
        link->round_trip = wire_read_var32(body, 0, UINT32_MAX, "round trip");
    } while (wire_left(body) && links->count < GHOST_MAX_MEMBERS);
    return wire_finish(body, "LINKS");
}

bool ghost_wire_write_links(wire_writer *writer, const wire_links *links)
{
    size_t start = ghost_wire_begin_item(writer, WIRE_LINKS);
    ghost_peer_id previous = 0;
    for (const wire_link *link = links->links; link < links->links + links->count; link++) {
        wire_write_var(writer, (ghost_peer_id)(link->peer - previous));
        wire_write_u8(writer, link->loss);
        wire_write_var(writer, link->round_trip);
        previous = link->peer;
    }
    return ghost_wire_end_item(writer, start);
}
