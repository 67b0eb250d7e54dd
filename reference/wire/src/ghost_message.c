#include "wire/ghost_message.h"

#include <sodium.h>

const char *ghost_wire_field_name(uint8_t type)
{
    static const char *const names[256] = {
        [WIRE_ACTIVE] = "ACTIVE", [WIRE_MOVE] = "MOVE",           [WIRE_COMMIT] = "COMMIT",
        [WIRE_REVEAL] = "REVEAL", [WIRE_DROP] = "DROP",           [WIRE_RESPAWN] = "RESPAWN",
        [WIRE_ECHO] = "ECHO",     [WIRE_VIEW] = "VIEW",           [WIRE_TEAM] = "TEAM",
        [WIRE_BOOTED] = "BOOTED", [WIRE_AGGRIEVED] = "AGGRIEVED", [WIRE_BANNED] = "BANNED",
    };
    return names[type];
}

const wire_grounds *ghost_wire_grounds_for(const wire_ghost_message *message, ghost_peer_id peer)
{
    for (size_t i = 0; i < message->grounds_count; i++)
        if (message->grounds[i].peer == peer)
            return &message->grounds[i];
    return NULL;
}

const wire_echo *ghost_wire_echo_for(const wire_ghost_message *message, ghost_peer_id peer)
{
    for (size_t i = 0; i < message->echo_count; i++)
        if (message->echoes[i].peer == peer)
            return &message->echoes[i];
    return NULL;
}

static bool in_world(int32_t coordinate)
{
    return coordinate >= -WIRE_MAX_COORDINATE && coordinate <= WIRE_MAX_COORDINATE;
}

static void read_move(wire_reader *body, wire_move *move)
{
    move->counter = wire_read_var32(body, 1, UINT32_MAX, "counter");
    move->wait = wire_read_var32(body, 0, UINT32_MAX, "wait");
    move->position = ghost_wire_read_point(body, "position");
    wire_require(body, in_world(move->position.x) && in_world(move->position.y) && in_world(move->position.z),
                 "position", "is out of range");
    wire_require(body, wire_left(body) <= GHOST_MAX_MOVE_DATA, "move's data", "is too long");
    move->data = wire_take_rest(body, 0, "move's data");
}

static void read_play(wire_reader *body, uint8_t type, wire_ghost_message *message)
{
    wire_require(body, !message->play, ghost_wire_field_name(type), "follows another move or commitment");
    wire_require(body, message->frame, ghost_wire_field_name(type), "is in frame 0");
    message->play = type;
    if (type == WIRE_COMMIT)
        message->commitment = wire_take(body, WIRE_COMMITMENT_SIZE, "commitment");
    if (type == WIRE_REVEAL)
        message->salt = wire_take(body, WIRE_SALT_SIZE, "salt");
    if (type != WIRE_COMMIT)
        read_move(body, &message->move);
}

static void read_grounds(wire_reader *body, uint8_t type, ghost_peer_id origin, wire_ghost_message *message)
{
    wire_grounds grounds = {.type = type, .peer = wire_read_id(body, "grounds' peer")};
    wire_require(body, grounds.peer != origin, "grounds' peer", "is the origin");
    wire_require(body, !ghost_wire_grounds_for(message, grounds.peer), "grounds' peer", "comes twice");
    grounds.consumed = wire_read_var32(body, 0, WIRE_MAX_NUMBER, "consumed");
    grounds.basis = wire_read_var32(body, 0, UINT32_MAX, "basis");
    grounds.count = wire_read_u8(body, "count");
    grounds.sum = wire_read_var(body, 0, (uint64_t)grounds.count * WIRE_MAX_DELAY, "sum");
    grounds.squares =
        wire_read_var(body, 0, (uint64_t)grounds.count * WIRE_MAX_DELAY * WIRE_MAX_DELAY, "squares");
    grounds.age = wire_read_var32(body, 0, WIRE_MAX_DELAY, "age");
    if (type != WIRE_VIEW)
        grounds.frame = wire_read_var32(body, 1, UINT32_MAX, "frame of the change");
    if (type == WIRE_DROP) {
        grounds.reason = wire_read_u8(body, "reason");
        grounds.detail = wire_read_var32(body, 0, UINT32_MAX, "detail");
        grounds.last_shared = wire_read_var32(body, 0, UINT32_MAX, "last shared");
    }
    if (wire_require(body, message->grounds_count < GHOST_MAX_MEMBERS, "grounds", "are too many"))
        message->grounds[message->grounds_count++] = grounds;
}

static void read_echoes(wire_reader *body, ghost_peer_id origin, wire_ghost_message *message)
{
    if (!wire_require(body, !message->echo_count, "ECHO", "comes twice"))
        return;
    ghost_peer_id peer = 0;
    do {
        wire_echo *echo = &message->echoes[message->echo_count++];
        echo->peer = peer = wire_read_step(body, peer, "echo's peer");
        wire_require(body, peer != origin, "echo's peer", "is the origin");
        echo->number = wire_read_var32(body, 1, WIRE_MAX_NUMBER, "echo's number");
        echo->timestamp = wire_read_u32(body, "echo's timestamp");
        echo->held = wire_read_var32(body, 0, INT32_MAX, "echo's time held");
    } while (wire_left(body) && message->echo_count < GHOST_MAX_MEMBERS);
}

static void read_set(wire_reader *body, uint8_t type, ghost_peer_id origin, wire_set *set)
{
    if (wire_require(body, !set->count, ghost_wire_field_name(type), "comes twice") &&
        ghost_wire_read_set(body, type == WIRE_ACTIVE, set))
        wire_require(body, !ghost_wire_set_has(set, origin), ghost_wire_field_name(type), "names the origin");
}

static void read_field(wire_reader *body, uint8_t type, ghost_peer_id origin, wire_ghost_message *message)
{
    switch (type) {
    case WIRE_MOVE:
    case WIRE_COMMIT:
    case WIRE_REVEAL:
        read_play(body, type, message);
        break;
    case WIRE_DROP:
    case WIRE_RESPAWN:
    case WIRE_VIEW:
        read_grounds(body, type, origin, message);
        break;
    case WIRE_ECHO:
        read_echoes(body, origin, message);
        break;
    case WIRE_ACTIVE:
        read_set(body, type, origin, &message->active);
        break;
    case WIRE_TEAM:
        read_set(body, type, origin, &message->team);
        break;
    case WIRE_BOOTED:
        read_set(body, type, origin, &message->booted);
        break;
    case WIRE_AGGRIEVED:
        read_set(body, type, origin, &message->aggrieved);
        break;
    default:
        read_set(body, type, origin, &message->banned);
    }
    wire_finish(body, ghost_wire_field_name(type));
}

/* The arrays are large, so only their counts are cleared. */
static void clear(wire_ghost_message *message)
{
    message->play = message->echo_count = message->grounds_count = 0;
    message->active.count = message->team.count = message->booted.count = 0;
    message->aggrieved.count = message->banned.count = 0;
    message->move = (wire_move){0};
    message->commitment = message->salt = NULL;
    message->fault = (wire_fault){0};
}

wire_status ghost_wire_read_ghost_message(wire_bytes payload, ghost_peer_id origin,
                                          wire_ghost_message *message)
{
    wire_reader reader = wire_reader_of(payload);
    wire_status status = WIRE_OK;
    unsigned active_fields = 0;
    clear(message);
    message->timestamp = wire_read_u32(&reader, "timestamp");
    message->frame = wire_read_var32(&reader, 0, UINT32_MAX, "frame");
    message->fields = (wire_bytes){reader.at, wire_left(&reader)};
    for (wire_item item; wire_next_item(&reader, &item);) {
        wire_reader body = wire_reader_of(item.body);
        active_fields += item.type == WIRE_ACTIVE;
        if (ghost_wire_field_name(item.type)) {
            read_field(&body, item.type, origin, message);
        } else if (item.type & WIRE_CRITICAL) {
            message->fault = (wire_fault){"critical field", "is unknown", item.whole.data};
            status = WIRE_UNKNOWN_CRITICAL;
        }
        wire_adopt(&reader, &body);
    }
    if (wire_require(&reader, active_fields == 1, "ACTIVE", active_fields ? "comes twice" : "is missing"))
        return status;
    message->fault = reader.fault;
    return WIRE_MALFORMED;
}

static bool write_play(wire_writer *writer, const wire_ghost_message *message)
{
    size_t start = ghost_wire_begin_item(writer, message->play);
    if (message->play == WIRE_REVEAL)
        wire_write_bytes(writer, message->salt, WIRE_SALT_SIZE);
    if (message->play == WIRE_COMMIT) {
        wire_write_bytes(writer, message->commitment, WIRE_COMMITMENT_SIZE);
    } else {
        wire_write_var(writer, message->move.counter);
        wire_write_var(writer, message->move.wait);
        ghost_wire_write_point(writer, message->move.position);
        wire_write_bytes(writer, message->move.data.data, message->move.data.size);
    }
    return ghost_wire_end_item(writer, start);
}

bool ghost_wire_write_grounds(wire_writer *writer, const wire_grounds *grounds)
{
    size_t start = ghost_wire_begin_item(writer, grounds->type);
    wire_write_u16(writer, grounds->peer);
    wire_write_var(writer, grounds->consumed);
    wire_write_var(writer, grounds->basis);
    wire_write_u8(writer, grounds->count);
    wire_write_var(writer, grounds->sum);
    wire_write_var(writer, grounds->squares);
    wire_write_var(writer, grounds->age);
    if (grounds->type != WIRE_VIEW)
        wire_write_var(writer, grounds->frame);
    if (grounds->type == WIRE_DROP) {
        wire_write_u8(writer, grounds->reason);
        wire_write_var(writer, grounds->detail);
        wire_write_var(writer, grounds->last_shared);
    }
    return ghost_wire_end_item(writer, start);
}

bool ghost_wire_write_echoes(wire_writer *writer, const wire_echo *echoes, size_t count)
{
    size_t start = ghost_wire_begin_item(writer, WIRE_ECHO);
    for (size_t i = 0; i < count; i++) {
        wire_write_var(writer, (ghost_peer_id)(echoes[i].peer - (i ? echoes[i - 1].peer : 0)));
        wire_write_var(writer, echoes[i].number);
        wire_write_u32(writer, echoes[i].timestamp);
        wire_write_var(writer, echoes[i].held);
    }
    return ghost_wire_end_item(writer, start);
}

static bool write_unless_empty(wire_writer *writer, uint8_t type, const wire_set *set)
{
    return !set->count || ghost_wire_write_set_item(writer, type, set);
}

bool ghost_wire_write_ghost_message(wire_writer *writer, const wire_ghost_message *message)
{
    size_t start = writer->size;
    wire_write_u32(writer, message->timestamp);
    wire_write_var(writer, message->frame);
    bool fits =
        ghost_wire_write_set_item(writer, WIRE_ACTIVE, &message->active) &&
        (!message->play || write_play(writer, message)) &&
        write_unless_empty(writer, WIRE_TEAM, &message->team) &&
        write_unless_empty(writer, WIRE_BOOTED, &message->booted) &&
        write_unless_empty(writer, WIRE_AGGRIEVED, &message->aggrieved) &&
        write_unless_empty(writer, WIRE_BANNED, &message->banned) &&
        (!message->echo_count || ghost_wire_write_echoes(writer, message->echoes, message->echo_count));
    for (size_t i = 0; fits && i < message->grounds_count; i++)
        fits = ghost_wire_write_grounds(writer, &message->grounds[i]);
    if (!fits)
        wire_rewind(writer, start);
    return fits;
}

void ghost_wire_commitment(uint32_t game, ghost_peer_id origin, uint32_t frame,
                           const uint8_t salt[WIRE_SALT_SIZE], const wire_move *move,
                           uint8_t commitment[WIRE_COMMITMENT_SIZE])
{
    static const char label[] = "ghost commit v1";
    uint8_t text[GHOST_MAX_DATAGRAM];
    wire_writer writer = wire_writer_of(text, sizeof text);
    wire_write_bytes(&writer, label, sizeof label - 1);
    wire_write_u32(&writer, game);
    wire_write_u16(&writer, origin);
    wire_write_u32(&writer, frame);
    wire_write_bytes(&writer, salt, WIRE_SALT_SIZE);
    wire_write_u32(&writer, move->counter);
    ghost_wire_write_point(&writer, move->position);
    wire_write_bytes(&writer, move->data.data, move->data.size);
    crypto_hash_sha256(commitment, text, writer.size);
}
