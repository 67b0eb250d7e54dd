/* Carries one Ghost message into a form, field by field, so that their order and unknown ones stay. */
#include "transform/mapping.h"

enum {
    ECHO_GROWTH = 8 /* what playing may add, when it binds an echo */
};

static wire_move map_move(mapping *map, ghost_peer_id origin, wire_move move)
{
    move.counter = map_number(map, NUMBER_MOVE, origin, move.counter);
    move.position = map_position(map, move.position);
    return move;
}

static void hash_reveal(const mapping *map, uint32_t game, ghost_peer_id origin, const wire_reveal *reveal,
                        uint8_t hash[WIRE_COMMITMENT_SIZE])
{
    if (case_is_pipelined(map->plain))
        ghost_wire_pipelined_commitment(game, origin, reveal, hash);
    else
        ghost_wire_commitment(game, origin, reveal->frame, reveal->salt, &reveal->move, hash);
}

static void survey_reveal(mapping *map, ghost_peer_id origin, wire_reveal reveal)
{
    surveyed_reveal *added = list_add(&map->reveals);
    if (!added) {
        mapping_bar_contents(map, "memory ran out");
        return;
    }
    *added = (surveyed_reveal){origin, reveal, {0}};
    hash_reveal(map, map->plain->subject.game_id, origin, &reveal, added->hash);
}

/* It differs from the new hash of its reveal in the very bits in which it differed from the old. */
static void write_commitment(mapping *map, ghost_peer_id origin, const wire_ghost_message *ghost,
                             wire_writer *out)
{
    size_t size = wire_commitment_size(ghost->pipelined);
    const surveyed_reveal *found = NULL;
    for (size_t i = 0; i < map->reveals.count && !map->surveying; i++) {
        const surveyed_reveal *each = &map->reveals.items[i];
        if (each->origin == origin && each->reveal.frame == ghost->frame &&
            (!found || memcmp(each->hash, ghost->commitment, size) == 0))
            found = each;
    }
    uint8_t hash[WIRE_COMMITMENT_SIZE] = {0};
    if (found) {
        wire_reveal mapped = {map_frame(map, ghost->frame), found->reveal.salt,
                              map_move(map, origin, found->reveal.move)};
        hash_reveal(map, map_game_id(map, map->plain->subject.game_id), map_id(map, origin), &mapped, hash);
    }
    for (size_t i = 0; i < size; i++)
        hash[i] ^= ghost->commitment[i] ^ (found ? found->hash[i] : 0);
    ghost_wire_write_item(out, WIRE_COMMIT, hash, size);
}

/* A MOVE, or a REVEAL. */
static void write_move(mapping *map, ghost_peer_id origin, const wire_ghost_message *ghost, uint8_t type,
                       const wire_reveal *played, wire_writer *out)
{
    wire_move move = map_move(map, origin, played->move);
    size_t start = ghost_wire_begin_item(out, type);
    if (type == WIRE_REVEAL && ghost->pipelined)
        wire_write_var(out, ghost->frame - played->frame);
    if (type == WIRE_REVEAL)
        wire_write_bytes(out, played->salt, wire_salt_size(ghost->pipelined));
    wire_write_var(out, move.counter);
    wire_write_var(out, move.wait);
    ghost_wire_write_point(out, move.position);
    wire_write_bytes(out, move.data.data, move.data.size);
    ghost_wire_end_item(out, start);
}

/* False for a field that is as in a plain message. */
static bool write_pipelined_field(mapping *map, const wire_ghost_message *ghost, uint8_t type,
                                  wire_writer *out)
{
    if (type == WIRE_ADVANCED) {
        size_t start = ghost_wire_begin_item(out, type);
        wire_write_var(out, map_frame(map, ghost->frame) - map_frame(map, ghost->advanced));
        ghost_wire_end_item(out, start);
    } else if (type == WIRE_DIGEST) {
        ghost_wire_write_digest(out, map_frame(map, ghost->digest_frame), ghost->digest);
    }
    return type == WIRE_ADVANCED || type == WIRE_DIGEST;
}

static void write_grounds(mapping *map, wire_grounds grounds, wire_writer *out)
{
    if (grounds.consumed)
        grounds.consumed = map_number(map, NUMBER_MESSAGE, grounds.peer, grounds.consumed);
    grounds.peer = map_id(map, grounds.peer);
    grounds.basis = map_frame(map, grounds.basis);
    if (grounds.type != WIRE_VIEW)
        grounds.frame = map_frame(map, grounds.frame);
    if (grounds.type == WIRE_DROP) {
        grounds.last_shared = map_frame(map, grounds.last_shared);
        if (grounds.reason == GHOST_REASON_REFUSAL && grounds.detail <= WIRE_MAX_ID)
            grounds.detail = map_id(map, (ghost_peer_id)grounds.detail);
    }
    ghost_wire_write_grounds(out, &grounds);
}

static int by_peer(const void *a, const void *b)
{
    return order_of(((const wire_echo *)a)->peer, ((const wire_echo *)b)->peer);
}

static void write_echoes(mapping *map, wire_ghost_message *ghost, wire_writer *out)
{
    for (wire_echo *echo = ghost->echoes; echo < ghost->echoes + ghost->echo_count; echo++) {
        echo->number = map_number(map, NUMBER_MESSAGE, echo->peer, echo->number);
        echo->peer = map_id(map, echo->peer);
        echo->timestamp += (uint32_t)map->later;
    }
    qsort(ghost->echoes, ghost->echo_count, sizeof *ghost->echoes, by_peer);
    ghost_wire_write_echoes(out, ghost->echoes, ghost->echo_count);
}

static void write_set(mapping *map, const wire_item *field, wire_writer *out)
{
    wire_reader body = wire_reader_of(field->body);
    wire_set set;
    ghost_wire_read_set(&body, true, &set);
    set = map_set(map, &set);
    ghost_wire_write_set_item(out, field->type, &set);
}

static void write_fields(mapping *map, ghost_peer_id origin, wire_ghost_message *ghost, wire_writer *out)
{
    wire_reader fields = wire_reader_of(ghost->fields);
    const wire_grounds *grounds = ghost->grounds;
    const wire_reveal *reveals = ghost->reveals;
    const wire_reveal own = {ghost->frame, ghost->salt, ghost->move};
    for (wire_item field; wire_next_item(&fields, &field);) {
        if (ghost->pipelined && write_pipelined_field(map, ghost, field.type, out))
            continue;
        switch (field.type) {
        case WIRE_MOVE:
        case WIRE_REVEAL:
            write_move(map, origin, ghost, field.type, field.type == ghost->play ? &own : reveals++, out);
            break;
        case WIRE_COMMIT:
            write_commitment(map, origin, ghost, out);
            break;
        case WIRE_DROP:
        case WIRE_RESPAWN:
        case WIRE_VIEW:
            write_grounds(map, *grounds++, out);
            break;
        case WIRE_ECHO:
            write_echoes(map, ghost, out);
            break;
        case WIRE_ACTIVE:
        case WIRE_TEAM:
        case WIRE_BOOTED:
        case WIRE_AGGRIEVED:
        case WIRE_BANNED:
            write_set(map, &field, out);
            break;
        default:
            if (ghost_wire_field_name(field.type))
                mapping_bar_contents(map, "it has a Ghost field that no transformation knows");
            wire_write_bytes(out, field.whole.data, field.whole.size);
        }
    }
}

bool map_ghost_message(mapping *map, const wire_message *message, wire_writer *out)
{
    wire_ghost_message ghost;
    bool pipelined = case_is_pipelined(map->plain);
    wire_status status = ghost_wire_read_game_message(message->payload, message->origin, pipelined, &ghost);
    if (status == WIRE_OK) {
        if (map->surveying && ghost.frame > map->reach)
            map->reach = ghost.frame;
        if (map->surveying && map->now <= map->first_move && ghost_wire_echo_for(&ghost, map->plain->id))
            map->last_echo = map->now;
        if (map->surveying && ghost.play == WIRE_REVEAL)
            survey_reveal(map, message->origin, (wire_reveal){ghost.frame, ghost.salt, ghost.move});
        for (size_t i = 0; map->surveying && i < ghost.reveal_count; i++)
            survey_reveal(map, message->origin, ghost.reveals[i]);
        wire_write_u32(out, ghost.timestamp + (uint32_t)map->later);
        wire_write_var(out, map_frame(map, ghost.frame));
        write_fields(map, message->origin, &ghost, out);
    } else {
        wire_write_bytes(out, message->payload.data, message->payload.size);
    }
    if (out->size > message->payload.size && out->size + ECHO_GROWTH > GHOST_MAX_PAYLOAD)
        return false;
    wire_bytes written = {out->data, out->size};
    return ghost_wire_read_game_message(written, map_id(map, message->origin), pipelined, &ghost) == status;
}
