/* Takes out of a case what could tell who played, and what they said. */
#include "excerpt/builder.h"
#include "support/address.h"

enum {
    SERVER_HOST = 254,
    PEER_PORT = GHOST_DEFAULT_PORT + 1
};

/* These are the ranges for documentation. Past one network's hosts, the port tells peers apart. */
ghost_address stand_in_address(const recording *game, ghost_peer_id peer, size_t which)
{
    ghost_address address =
        peer == WIRE_SERVER  ? address_from_ipv4(0xc0000200u + SERVER_HOST, GHOST_DEFAULT_PORT)
        : peer < SERVER_HOST ? address_from_ipv4(0xc0000200u + peer, (uint16_t)(PEER_PORT + which))
                             : address_from_ipv4(0xc6336401u + (uint32_t)which, peer);
    if (!game->has_ipv4) {
        static const uint8_t prefix[14] = {0x20, 0x01, 0x0d, 0xb8};
        memcpy(address.ip, prefix, sizeof prefix);
    }
    return address;
}

wire_bytes blank_broadcast(size_t size, int64_t number, uint8_t buffer[GHOST_MAX_PAYLOAD])
{
    memset(buffer, 'a' + (int)(number % 26), size);
    return (wire_bytes){buffer, size};
}

static bool find_reveal(const recorded_peer *origin, int64_t after, wire_ghost_message *reveal)
{
    size_t first = list_rank(&origin->messages, number, after);
    for (size_t i = first; i < origin->messages.count && i < first + LOOK_AHEAD; i++)
        if (read_ghost(origin, &origin->messages.items[i], reveal) && reveal->play)
            return reveal->play == WIRE_REVEAL;
    return false;
}

/* One that its reveal did not open is left alone, and so still fails. */
static void commit_to_blank(const recording *game, const recorded_peer *origin, int64_t number,
                            uint8_t *commitment)
{
    static const uint8_t zeros[GHOST_MAX_MOVE_DATA];
    wire_ghost_message reveal;
    uint8_t opened[WIRE_COMMITMENT_SIZE];
    if (!find_reveal(origin, number, &reveal))
        return;
    ghost_wire_commitment(game->id, origin->id, reveal.frame, reveal.salt, &reveal.move, opened);
    reveal.move.data.data = zeros;
    if (memcmp(opened, commitment, sizeof opened) == 0)
        ghost_wire_commitment(game->id, origin->id, reveal.frame, reveal.salt, &reveal.move, commitment);
}

static void commit_to_blank_pipelined(const recording *game, const recorded_peer *origin, int64_t number,
                                      uint32_t frame, uint8_t *commitment)
{
    static const uint8_t zeros[GHOST_MAX_MOVE_DATA];
    wire_reveal reveal;
    uint8_t opened[WIRE_PIPELINED_COMMITMENT_SIZE];
    if (!find_move_from(origin, number, frame, &reveal) || !reveal.salt)
        return;
    ghost_wire_pipelined_commitment(game->id, origin->id, &reveal, opened);
    reveal.move.data.data = zeros;
    if (memcmp(opened, commitment, sizeof opened) == 0)
        ghost_wire_pipelined_commitment(game->id, origin->id, &reveal, commitment);
}

/* The subject's digests become zeros, so another's keeps only whether it differed. */
static bool differs_from_subjects(const recording *game, const wire_ghost_message *ghost)
{
    list_each(case_command, each, &game->commands)
        if (each->command.kind == JUDGE_DO_DIGEST && each->command.frame == ghost->digest_frame)
            return memcmp(each->command.data.data, ghost->digest, GHOST_DIGEST_SIZE) != 0;
    return false;
}

wire_bytes blank_payload(const recording *game, const recorded_peer *origin, const recorded_message *message,
                         uint8_t buffer[GHOST_MAX_PAYLOAD])
{
    const uint8_t *payload = message->payload.data;
    wire_bytes blank = {buffer, message->payload.size};
    wire_ghost_message ghost;
    if (message->channel != WIRE_CHANNEL_GHOST)
        return blank_broadcast(blank.size, message->number, buffer);
    if (!read_ghost(origin, message, &ghost)) {
        memset(buffer, 0, blank.size); /* which is unreadable too */
        return blank;
    }
    memcpy(buffer, payload, blank.size);
    wire_reader fields = wire_reader_of(ghost.fields);
    for (wire_item field; wire_next_item(&fields, &field);)
        if (!(ghost.pipelined ? ghost_wire_pipelined_field_name : ghost_wire_field_name)(field.type))
            memset(buffer + (field.body.data - payload), 0, field.body.size);
    wire_reveal given;
    for (size_t i = 0; move_at(&ghost, i, &given); i++)
        if (given.move.data.size)
            memset(buffer + (given.move.data.data - payload), 0, given.move.data.size);
    if (ghost.digest_frame)
        memset(buffer + (ghost.digest - payload), differs_from_subjects(game, &ghost), GHOST_DIGEST_SIZE);
    if (ghost.play == WIRE_COMMIT && ghost.pipelined)
        commit_to_blank_pipelined(game, origin, message->number, ghost.frame,
                                  buffer + (ghost.commitment - payload));
    else if (ghost.play == WIRE_COMMIT)
        commit_to_blank(game, origin, message->number, buffer + (ghost.commitment - payload));
    return blank;
}
