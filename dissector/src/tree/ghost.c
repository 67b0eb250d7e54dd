/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A Ghost message, apart from its grounds. */
#include "packet/names.h"
#include "tree/tree.h"

/* NULL unless the message is whole and readable. */
static const kept_message *readable(const ghost_payload *payload)
{
    return payload->copy && payload->copy->message->play ? payload->copy->message : NULL;
}

static void show_move(cursor *at, const kept_message *message)
{
    show_var(at, F_G_COUNTER);
    const uint8_t *start = at->reader.at;
    uint32_t wait = show_var(at, F_G_WAIT);
    kept_delay kind = message && wait ? kept_wait_kind(at->datagram->record, message) : KEPT_DELAY_UNKNOWN;
    if (kind != KEPT_DELAY_UNKNOWN)
        derive_number(at, F_G_WAIT_DELAY, cursor_since(at, start), kind);
    int32_t x = show_i32(at, F_G_X);
    int32_t y = show_i32(at, F_G_Y);
    int32_t z = show_i32(at, F_G_Z);
    if (at->item)
        proto_item_append_text(at->tree, " to (%d, %d, %d)", x, y, z);
    show_rest(at, F_G_DATA, 0);
}

static void show_commit(cursor *at, const kept_message *message, size_t size)
{
    show_bytes(at, F_G_COMMIT, size);
    if (message)
        derive_message_link(at, F_G_REVEALED_IN, kept_revealing(kept_game_of(at->datagram->record), message));
}

static bool wants_proof(const cursor *at)
{
    return cursor_wants(at, F_G_HASH) || cursor_wants(at, F_G_REVEAL_STATUS) ||
           cursor_wants(at, F_G_COMMITTED_IN) || cursor_wants(at, F_G_REVEAL_TIME);
}

/* For the message's REVEAL with this index. */
static void show_proof(cursor *at, const ghost_payload *payload, size_t index)
{
    const kept_message *message = readable(payload);
    wire_ghost_message read;
    if (!message || !wants_proof(at) || !datagram_read_ghost(payload->datagram, payload->copy, &read))
        return;
    kept_reveal reveal = kept_test_reveal(at->datagram->record, message, &read, index);
    proto_item_set_generated(proto_tree_add_bytes_with_length(at->tree, field_handles[F_G_HASH], at->tvb, 0,
                                                              0, reveal.hash, (int)reveal.hash_size));
    derive_number(at, F_G_REVEAL_STATUS, (wire_bytes){0}, reveal.proof);
    derive_message_link(at, F_G_COMMITTED_IN, reveal.commit);
    if (reveal.proof == KEPT_PROOF_UNVERIFIED)
        return;
    derive_number(at, F_G_REVEAL_TIME, (wire_bytes){0},
                  message->play->timestamp - reveal.commit->play->timestamp);
    proto_item_append_text(at->tree,
                           reveal.proof == KEPT_PROOF_GOOD ? ", as committed" : ", NOT as committed");
}

/* A frame that is written as a distance back from the message's. Returns it, or 0 if there is none. */
static uint32_t show_back(cursor *at, field_id back_field, field_id frame_field, uint32_t frame)
{
    const uint8_t *start = at->reader.at;
    uint32_t back = show_var(at, back_field);
    if (!at->item || back > frame)
        return 0;
    derive_number(at, frame_field, cursor_since(at, start), frame - back);
    return frame - back;
}

static void show_echoes(cursor *at)
{
    for (ghost_peer_id peer = 0; cursor_has_more(at);) {
        proto_item_append_text(at->tree, peer ? ", " : " of ");
        peer = show_step(at, F_G_ECHO_PEER, peer);
        proto_item_append_text(at->tree, "%u", peer);
        proto_tree *parent = cursor_descend(at, F_G_ECHO_PEER);
        uint32_t number = show_var(at, F_G_ECHO_NUMBER);
        show_u32(at, F_G_ECHO_TIMESTAMP);
        uint32_t held = show_var(at, F_G_ECHO_HELD);
        if (at->item)
            proto_item_append_text(at->tree, ", message %u, held %u µs", number, held);
        if (cursor_wants(at, F_G_ECHO_OF))
            derive_message_link(at, F_G_ECHO_OF, kept_find_message(at->datagram->record, peer, number));
        cursor_ascend(at, parent);
    }
}

static void enter(framed_item *field, field_id heading)
{
    cursor_enter_item(field, heading, F_G_FIELD_TYPE, F_G_FIELD_LENGTH);
}

static void enter_heading(framed_item *field, field_id heading)
{
    put_heading(&field->body, heading, field->whole);
    enter(field, heading);
}

/* For a field whose name filters its contents. */
static void enter_label(framed_item *field, field_id contents, const char *label)
{
    cursor *at = &field->body;
    proto_tree_add_subtree(at->tree, at->tvb, (int)(field->whole.data - at->base), (int)field->whole.size,
                           field_subtrees[contents], &at->item, label);
    enter(field, contents);
}

static void show_peers(framed_item *field, field_id member, const char *label)
{
    cursor *at = &field->body;
    enter_label(field, member, label);
    wire_reader reader = at->reader;
    wire_set set;
    if (member == F_G_ACTIVE && !at->uncaptured && ghost_wire_read_set(&reader, true, &set))
        derive_number(at, F_G_ACTIVE_COUNT, field->whole, set.count);
    const char *ids = show_set(at, member);
    proto_item_append_text(at->tree, ": %s", ids);
}

static void show_subject(framed_item *field, field_id heading, const kept_message *message)
{
    wire_reader reader = field->body.reader;
    uint16_t peer = wire_read_u16(&reader, "");
    if (wire_ok(&reader)) {
        put_number(&field->body, heading, field->whole, peer);
        enter(field, heading);
    } else {
        enter_label(field, heading, "Grounds");
    }
    show_grounds(&field->body, field->type, message);
}

static void show_field(framed_item *field, const kept_message *message)
{
    cursor *at = &field->body;
    switch (field->type) {
    case WIRE_ACTIVE:
        show_peers(field, F_G_ACTIVE, "Active");
        break;
    case WIRE_TEAM:
        show_peers(field, F_G_TEAM, "Team");
        break;
    case WIRE_BOOTED:
        show_peers(field, F_G_BOOTED, "Booted");
        break;
    case WIRE_AGGRIEVED:
        show_peers(field, F_G_AGGRIEVED, "Aggrieved by");
        break;
    case WIRE_BANNED:
        show_peers(field, F_G_BANNED, "Banned");
        break;
    case WIRE_MOVE:
        enter_heading(field, F_G_MOVE);
        show_move(at, message);
        break;
    case WIRE_COMMIT:
        enter_label(field, F_G_COMMIT, "Commit");
        show_commit(at, message, WIRE_COMMITMENT_SIZE);
        break;
    case WIRE_REVEAL:
        enter_heading(field, F_G_REVEAL);
        show_bytes(at, F_G_SALT, WIRE_SALT_SIZE);
        show_move(at, message);
        break;
    case WIRE_DROP:
        show_subject(field, F_G_DROP, message);
        break;
    case WIRE_RESPAWN:
        show_subject(field, F_G_RESPAWN, message);
        break;
    case WIRE_VIEW:
        show_subject(field, F_G_VIEW, message);
        break;
    case WIRE_ECHO:
        enter_heading(field, F_G_ECHO);
        show_echoes(at);
        break;
    default:
        enter_heading(field, F_G_UNKNOWN);
        proto_item_append_text(at->tree, " 0x%02x", field->type);
        show_rest(at, F_G_UNKNOWN_BODY, 0);
    }
}

static void show_pipelined_field(framed_item *field, const kept_message *message, uint32_t frame)
{
    cursor *at = &field->body;
    switch (field->type) {
    case WIRE_ADVANCED:
        enter_label(field, F_G_ADVANCED, "Advanced");
        frame = show_back(at, F_G_ADVANCED_BACK, F_G_ADVANCED, frame);
        if (frame)
            proto_item_append_text(at->tree, " up to frame %u", frame);
        break;
    case WIRE_COMMIT:
        enter_label(field, F_G_COMMIT, "Commit");
        show_commit(at, message, WIRE_PIPELINED_COMMITMENT_SIZE);
        break;
    case WIRE_REVEAL:
        enter_heading(field, F_G_REVEAL);
        frame = show_back(at, F_G_REVEAL_BACK, F_G_REVEAL_FRAME, frame);
        if (frame)
            proto_item_append_text(at->tree, " for frame %u", frame);
        show_bytes(at, F_G_SALT, WIRE_PIPELINED_SALT_SIZE);
        show_move(at, NULL);
        break;
    case WIRE_DIGEST:
        enter_label(field, F_G_DIGEST, "Digest");
        frame = show_var(at, F_G_DIGEST_FRAME);
        if (frame)
            proto_item_append_text(at->tree, " after frame %u", frame);
        show_bytes(at, F_G_DIGEST, GHOST_DIGEST_SIZE);
        break;
    default:
        show_field(field, message);
    }
}

void show_ghost_message(const ghost_payload *payload, tvbuff_t *tvb, proto_tree *root)
{
    const kept_message *message = readable(payload);
    proto_item *item = proto_tree_add_item(root, proto_ghost, tvb, 0, (int)payload->bytes.size, ENC_NA);
    cursor at = {.datagram = payload->datagram,
                 .tvb = tvb,
                 .base = payload->bytes.data,
                 .reader = wire_reader_of(payload->bytes),
                 .uncaptured = payload->uncaptured,
                 .tree = proto_item_add_subtree(item, subtree_ghost)};
    proto_item_append_text(item, ", message %u of peer %u", payload->number, payload->origin);
    if (message) {
        const kept_play *play = message->play;
        if (play->kind || !ghost_wire_message_is_pipelined(payload->bytes))
            proto_item_append_text(item, ": %s %u", play_name(play->kind), play->frame);
        if (play->headline)
            proto_item_append_text(item, ", %s", play->headline);
    }
    derive_number(&at, F_G_ORIGIN, (wire_bytes){0}, payload->origin);
    show_u32(&at, F_G_TIMESTAMP);
    uint32_t frame = show_var(&at, F_G_FRAME);
    bool is_pipelined = ghost_wire_message_is_pipelined(payload->bytes);
    size_t reveals = 0;
    for (framed_item field; cursor_next_item(&at, &field);) {
        if (is_pipelined)
            show_pipelined_field(&field, message, frame);
        else
            show_field(&field, message);
        if (field.type == WIRE_REVEAL)
            show_proof(&field.body, payload, reveals++);
        show_rest(&field.body, F_UNDECODED, 0);
    }
    show_rest(&at, F_UNDECODED, 0);
}
