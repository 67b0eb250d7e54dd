/* SPDX-License-Identifier: GPL-2.0-or-later */
/* STATUS, GAME, MEMBER, the hints and the bootstrap signals. */
#include "tree/tree.h"

enum {
    STATUS_LEAVING = 0x01,
    STATUS_CELL = 0x02,
    STATUS_GHOST = 0x04,
    MEMBER_IPV4 = 0x01,
    MEMBER_IPV6 = 0x02,
    MEMBER_CELL = 0x04,
    REFRESH_CELL = 0x02
};

static bool is_signed(const cursor *at)
{
    return at->datagram->header.trust == GHOST_TRUST_SIGNED;
}

static void show_capabilities(cursor *at)
{
    const uint8_t *start = at->reader.at;
    uint32_t capabilities = show_var(at, F_STATUS_CAPABILITIES);
    proto_tree *parent = cursor_descend(at, F_STATUS_CAPABILITIES);
    derive_truth(at, F_STATUS_TEAMS, cursor_since(at, start), capabilities & WIRE_CAN_TEAMS);
    derive_truth(at, F_STATUS_CELLS, cursor_since(at, start), capabilities & WIRE_CAN_CELLS);
    at->tree = parent;
}

static void show_status_row(cursor *at)
{
    show_var(at, F_STATUS_VERSION);
    size_t count = show_u8(at, F_STATUS_COUNT);
    proto_tree *parent = cursor_descend(at, F_STATUS_COUNT);
    ghost_peer_id origin = 0;
    for (size_t column = 0; column < count && cursor_has_more(at); column++) {
        origin = show_step(at, F_STATUS_ORIGIN, origin);
        proto_tree *row = cursor_descend(at, F_STATUS_ORIGIN);
        show_entry(at, origin, F_STATUS_ENTRY, F_STATUS_ASKING);
        cursor_ascend(at, row);
    }
    at->tree = parent;
}

static void show_marks(cursor *at)
{
    for (size_t count = show_u8(at, F_MARK_COUNT); count && cursor_has_more(at); count--) {
        show_u16(at, F_MARK_PEER);
        proto_tree *parent = cursor_descend(at, F_MARK_PEER);
        uint32_t is_gap = show_u8(at, F_MARK_KIND);
        uint32_t number = show_var(at, F_MARK_NUMBER);
        if (at->item)
            proto_item_append_text(at->tree, is_gap ? ", gap up to %u" : ", start after %u", number);
        cursor_ascend(at, parent);
    }
}

/* True for a pipeline extension, whose fields `inside` then reads and shows below it. */
static bool show_extension(cursor *at, field_id field, size_t trailer, cursor *inside)
{
    wire_bytes extension = show_rest(at, field, trailer);
    *inside = *at;
    inside->reader = wire_reader_of(extension);
    cursor_descend(inside, field);
    return ghost_wire_read_pipeline_label(&inside->reader);
}

void show_status(cursor *at)
{
    const uint8_t *start = at->reader.at;
    uint32_t owner = show_u16(at, F_STATUS_OWNER);
    if (!at->item)
        return;
    bool is_forwarded = owner != at->datagram->header.sender;
    derive_truth(at, F_STATUS_FORWARDED, cursor_since(at, start), is_forwarded);
    show_var(at, F_STATUS_SERIAL);
    show_var64(at, F_STATUS_TIME);
    uint32_t flags = show_flags(at, F_STATUS_FLAGS, 3);
    proto_item_append_text(at->tree, " of peer %u%s%s", owner, flags & STATUS_LEAVING ? ", leaving" : "",
                           is_forwarded ? ", forwarded" : "");
    show_capabilities(at);
    if (flags & STATUS_CELL)
        show_cell(at);
    if (flags & STATUS_GHOST) {
        show_var(at, F_STATUS_THRESHOLD);
        show_var(at, F_STATUS_MAX_WAIT);
        show_u8(at, F_STATUS_WINDOW);
        show_u8(at, F_STATUS_METRIC);
    }
    show_status_row(at);
    show_marks(at);
    cursor pipeline;
    if (show_extension(at, F_STATUS_EXTENSION, is_signed(at) ? WIRE_SIGNATURE_SIZE : 0, &pipeline) &&
        flags & STATUS_GHOST)
        show_var(&pipeline, F_STATUS_REVEAL_WAIT);
    show_signature(at, F_STATUS_SIGNATURE);
}

void show_game(cursor *at)
{
    show_u32(at, F_GAME_APPLICATION);
    for (int field = F_GAME_ACK; field <= F_GAME_CELL_SIZE; field++)
        show_var(at, (field_id)field);
    bool has_ghost = show_u8(at, F_GAME_MODE) != GHOST_MODE_I3P;
    if (has_ghost) {
        for (int field = F_GAME_PERIOD; field <= F_GAME_LEAD; field++)
            show_var(at, (field_id)field);
        show_u8(at, F_GAME_SAMPLES);
    }
    if (is_signed(at))
        show_bytes(at, F_GAME_SERVER_KEY, GHOST_KEY_SIZE);
    cursor pipeline;
    if (!show_extension(at, F_GAME_EXTENSION, 0, &pipeline) || !has_ghost)
        return;
    proto_item_append_text(at->tree, ", pipelined");
    show_u8(&pipeline, F_GAME_DEPTH);
    if (show_var(&pipeline, F_GAME_RANGE) == GHOST_EVERYWHERE)
        proto_item_append_text(pipeline.item, " (everywhere)");
    show_var(&pipeline, F_GAME_REJOIN);
    show_var(&pipeline, F_GAME_THRESHOLD);
}

void show_member(cursor *at)
{
    uint32_t peer = show_u16(at, F_MEMBER_PEER);
    if (at->item)
        proto_item_append_text(at->tree, ": peer %u", peer);
    uint32_t flags = show_flags(at, F_MEMBER_FLAGS, 3);
    if (flags & MEMBER_IPV4)
        show_bytes(at, F_MEMBER_IPV4, 4);
    else if (flags & MEMBER_IPV6)
        show_bytes(at, F_MEMBER_IPV6, 16);
    if (flags & (MEMBER_IPV4 | MEMBER_IPV6))
        show_u16(at, F_MEMBER_PORT);
    if (flags & MEMBER_CELL)
        show_cell(at);
    if (is_signed(at))
        show_bytes(at, F_MEMBER_KEY, GHOST_KEY_SIZE);
    show_signature(at, F_MEMBER_CERTIFICATE);
}

void show_local(cursor *at)
{
    bool is_ipv4 = wire_left(&at->reader) == WIRE_LOCAL_IPV4_SIZE;
    show_u16(at, F_LOCAL_PEER);
    show_bytes(at, is_ipv4 ? F_LOCAL_IPV4 : F_LOCAL_IPV6, is_ipv4 ? 4 : 16);
    show_u16(at, F_LOCAL_PORT);
}

void show_supply(cursor *at)
{
    uint32_t origin = show_u16(at, F_SUPPLY_ORIGIN);
    uint32_t oldest = show_var(at, F_SUPPLY_OLDEST);
    if (at->item)
        proto_item_append_text(at->tree, ": nothing of peer %u below %u", origin, oldest);
}

void show_links(cursor *at)
{
    for (ghost_peer_id peer = 0; cursor_has_more(at);) {
        peer = show_step(at, F_LINKS_PEER, peer);
        proto_tree *parent = cursor_descend(at, F_LINKS_PEER);
        uint32_t percent = (show_u8(at, F_LINKS_LOSS) * 100 + UINT8_MAX / 2) / UINT8_MAX;
        proto_item_append_text(at->item, " (%u%%)", percent);
        uint32_t round_trip = show_var(at, F_LINKS_ROUND_TRIP);
        if (at->item)
            proto_item_append_text(at->tree, ", loss %u%%, round trip %u µs", percent, round_trip);
        cursor_ascend(at, parent);
    }
}

void show_handshake(cursor *at, uint8_t type)
{
    show_bytes(at, F_NONCE, WIRE_NONCE_SIZE);
    if (type == WIRE_JOIN || type == WIRE_CHALLENGE || type == WIRE_REFRESH)
        show_bytes(at, F_COOKIE, WIRE_COOKIE_SIZE);
    if (type == WIRE_JOIN) {
        show_u32(at, F_JOIN_APPLICATION);
        if (is_signed(at))
            show_bytes(at, F_JOIN_KEY, GHOST_KEY_SIZE);
    } else if (type == WIRE_WELCOME) {
        show_var64(at, F_WELCOME_ELAPSED);
    } else if (type == WIRE_DENY) {
        show_u8(at, F_DENY_REASON);
    } else if (type == WIRE_REFRESH) {
        if (show_flags(at, F_REFRESH_FLAGS, 2) & REFRESH_CELL)
            show_cell(at);
        show_set(at, F_REFRESH_KNOWN);
    }
}
