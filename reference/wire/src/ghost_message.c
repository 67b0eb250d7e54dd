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

const char *ghost_wire_pipelined_field_name(uint8_t type)
{
    if (type == WIRE_ADVANCED)
        return "ADVANCED";
    return type == WIRE_DIGEST ? "DIGEST" : ghost_wire_field_name(type);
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
        message->commitment = wire_take(body, wire_commitment_size(message->pipelined), "commitment");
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

static void read_reveal(wire_reader *body, wire_ghost_message *message)
{
    if (!wire_require(body, message->frame, "REVEAL", "is in frame 0") ||
        !wire_require(body, message->reveal_count < WIRE_MAX_REVEALS, "REVEAL", "comes too often"))
        return;
    wire_reveal *reveal = &message->reveals[message->reveal_count++];
    reveal->frame = message->frame - wire_read_var32(body, 0, message->frame - 1, "frames back");
    reveal->salt = wire_take(body, WIRE_PIPELINED_SALT_SIZE, "salt");
    read_move(body, &reveal->move);
}

static void read_pipelined_field(wire_reader *body, const wire_item *item, ghost_peer_id origin,
                                 wire_ghost_message *message)
{
    if (item->type == WIRE_ADVANCED) {
        wire_require(body, item->whole.data == message->fields.data, "ADVANCED", "is not the first field");
        message->advanced = message->frame - wire_read_var32(body, 0, message->frame, "frames back");
    } else if (item->type == WIRE_DIGEST) {
        wire_require(body, !message->digest_frame, "DIGEST", "comes twice");
        message->digest_frame = wire_read_var32(body, 1, UINT32_MAX, "digest's frame");
        message->digest = wire_take(body, GHOST_DIGEST_SIZE, "digest");
    } else if (item->type == WIRE_REVEAL) {
        read_reveal(body, message);
    } else {
        read_field(body, item->type, origin, message);
    }
    wire_finish(body, ghost_wire_pipelined_field_name(item->type));
}

bool ghost_wire_message_is_pipelined(wire_bytes payload)
{
    wire_reader reader = wire_reader_of(payload);
    wire_read_u32(&reader, "timestamp");
    wire_read_var32(&reader, 0, UINT32_MAX, "frame");
    return wire_read_u8(&reader, "field") == WIRE_ADVANCED && wire_ok(&reader);
}

/* The arrays are large, so only their counts are cleared. */
static void clear(wire_ghost_message *message)
{
    message->play = message->echo_count = message->grounds_count = 0;
    message->active.count = message->team.count = message->booted.count = 0;
    message->aggrieved.count = message->banned.count = 0;
    message->move = (wire_move){0};
    message->commitment = message->salt = message->digest = NULL;
    message->reveal_count = 0;
    message->advanced = message->digest_frame = 0;
    message->fault = (wire_fault){0};
}

wire_status ghost_wire_read_ghost_message(wire_bytes payload, ghost_peer_id origin,
                                          wire_ghost_message *message)
{
    return ghost_wire_read_game_message(payload, origin, false, message);
}

wire_status ghost_wire_read_game_message(wire_bytes payload, ghost_peer_id origin, bool pipelined,
                                         wire_ghost_message *message)
{
    wire_reader reader = wire_reader_of(payload);
    wire_status status = WIRE_OK;
    unsigned active_fields = 0;
    clear(message);
    message->timestamp = wire_read_u32(&reader, "timestamp");
    message->frame = wire_read_var32(&reader, 0, UINT32_MAX, "frame");
    message->fields = (wire_bytes){reader.at, wire_left(&reader)};
    message->pipelined = pipelined;
    wire_require(&reader, !pipelined || ghost_wire_message_is_pipelined(payload), "ADVANCED",
                 "is not the first field");
    for (wire_item item; wire_next_item(&reader, &item);) {
        wire_reader body = wire_reader_of(item.body);
        active_fields += item.type == WIRE_ACTIVE;
        if (pipelined && ghost_wire_pipelined_field_name(item.type)) {
            read_pipelined_field(&body, &item, origin, message);
        } else if (ghost_wire_field_name(item.type)) {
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

static void write_move(wire_writer *writer, const wire_move *move)
{
    wire_write_var(writer, move->counter);
    wire_write_var(writer, move->wait);
    ghost_wire_write_point(writer, move->position);
    wire_write_bytes(writer, move->data.data, move->data.size);
}

bool ghost_wire_write_digest(wire_writer *writer, uint32_t frame, const uint8_t digest[GHOST_DIGEST_SIZE])
{
    size_t start = ghost_wire_begin_item(writer, WIRE_DIGEST);
    wire_write_var(writer, frame);
    wire_write_bytes(writer, digest, GHOST_DIGEST_SIZE);
    return ghost_wire_end_item(writer, start);
}

static bool write_pipelined_fields(wire_writer *writer, const wire_ghost_message *message)
{
    size_t start = ghost_wire_begin_item(writer, WIRE_ADVANCED);
    wire_write_var(writer, message->frame - message->advanced);
    bool fits = ghost_wire_end_item(writer, start);
    for (size_t i = 0; fits && i < message->reveal_count; i++) {
        start = ghost_wire_begin_item(writer, WIRE_REVEAL);
        wire_write_var(writer, message->frame - message->reveals[i].frame);
        wire_write_bytes(writer, message->reveals[i].salt, WIRE_PIPELINED_SALT_SIZE);
        write_move(writer, &message->reveals[i].move);
        fits = ghost_wire_end_item(writer, start);
    }
    return fits && (!message->digest_frame ||
                    ghost_wire_write_digest(writer, message->digest_frame, message->digest));
}

static bool write_play(wire_writer *writer, const wire_ghost_message *message)
{
    size_t start = ghost_wire_begin_item(writer, message->play);
    if (message->play == WIRE_REVEAL)
        wire_write_bytes(writer, message->salt, WIRE_SALT_SIZE);
    if (message->play == WIRE_COMMIT)
        wire_write_bytes(writer, message->commitment, wire_commitment_size(message->pipelined));
    else
        write_move(writer, &message->move);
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
        (!message->pipelined || write_pipelined_fields(writer, message)) &&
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

static void hash_move(uint32_t game, ghost_peer_id origin, uint32_t frame, wire_bytes salt,
                      const wire_move *move, uint8_t commitment[WIRE_COMMITMENT_SIZE])
{
    static const char label[] = "ghost commit v1";
    uint8_t text[GHOST_MAX_DATAGRAM];
    wire_writer writer = wire_writer_of(text, sizeof text);
    wire_write_bytes(&writer, label, sizeof label - 1);
    wire_write_u32(&writer, game);
    wire_write_u16(&writer, origin);
    wire_write_u32(&writer, frame);
    wire_write_bytes(&writer, salt.data, salt.size);
    wire_write_u32(&writer, move->counter);
    ghost_wire_write_point(&writer, move->position);
    wire_write_bytes(&writer, move->data.data, move->data.size);
    crypto_hash_sha256(commitment, text, writer.size);
}

void ghost_wire_commitment(uint32_t game, ghost_peer_id origin, uint32_t frame,
                           const uint8_t salt[WIRE_SALT_SIZE], const wire_move *move,
                           uint8_t commitment[WIRE_COMMITMENT_SIZE])
{
    hash_move(game, origin, frame, (wire_bytes){salt, WIRE_SALT_SIZE}, move, commitment);
}

void ghost_wire_pipelined_commitment(uint32_t game, ghost_peer_id origin, const wire_reveal *reveal,
                                     uint8_t commitment[WIRE_PIPELINED_COMMITMENT_SIZE])
{
    uint8_t hash[WIRE_COMMITMENT_SIZE];
    hash_move(game, origin, reveal->frame, (wire_bytes){reveal->salt, WIRE_PIPELINED_SALT_SIZE},
              &reveal->move, hash);
    memcpy(commitment, hash, WIRE_PIPELINED_COMMITMENT_SIZE);
}
