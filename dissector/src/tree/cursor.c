/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tree/cursor.h"

static int offset_of(const cursor *at, wire_bytes where)
{
    return where.data ? (int)(where.data - at->base) : 0;
}

bool cursor_wants(const cursor *at, field_id field)
{
    return proto_field_is_referenced(at->tree, field_handles[field]);
}

bool cursor_is_visible(const cursor *at)
{
    return at->tree && PTREE_DATA(at->tree)->visible;
}

proto_item *put_number(cursor *at, field_id field, wire_bytes where, uint32_t value)
{
    return at->item = proto_tree_add_uint(at->tree, field_handles[field], at->tvb, offset_of(at, where),
                                          (int)where.size, value);
}

proto_item *put_text(cursor *at, field_id field, wire_bytes where, const char *text)
{
    return at->item = proto_tree_add_string(at->tree, field_handles[field], at->tvb, offset_of(at, where),
                                            (int)where.size, text);
}

proto_item *put_heading(cursor *at, field_id field, wire_bytes where)
{
    return at->item = proto_tree_add_item(at->tree, field_handles[field], at->tvb, offset_of(at, where),
                                          (int)where.size, ENC_NA);
}

/* NULL if the bytes are not there. */
static const uint8_t *show_fixed(cursor *at, field_id field, size_t size)
{
    const uint8_t *bytes = wire_take(&at->reader, size, "");
    at->item = bytes ? put_heading(at, field, (wire_bytes){bytes, size}) : NULL;
    return bytes;
}

void show_bytes(cursor *at, field_id field, size_t size)
{
    show_fixed(at, field, size);
}

uint32_t show_u8(cursor *at, field_id field)
{
    const uint8_t *bytes = show_fixed(at, field, 1);
    return bytes ? *bytes : 0;
}

uint32_t show_u16(cursor *at, field_id field)
{
    const uint8_t *bytes = show_fixed(at, field, 2);
    return bytes ? wire_load_u16(bytes) : 0;
}

uint32_t show_u32(cursor *at, field_id field)
{
    const uint8_t *bytes = show_fixed(at, field, 4);
    return bytes ? wire_load_u32(bytes) : 0;
}

int32_t show_i32(cursor *at, field_id field)
{
    return wire_signed(show_u32(at, field));
}

static uint32_t show_sum(cursor *at, field_id field, uint32_t base, uint32_t most)
{
    const uint8_t *start = at->reader.at;
    uint32_t value = base + wire_read_var32(&at->reader, 0, most - base, "");
    at->item = wire_ok(&at->reader) ? put_number(at, field, cursor_since(at, start), value) : NULL;
    return value;
}

uint32_t show_var(cursor *at, field_id field)
{
    return show_sum(at, field, 0, UINT32_MAX);
}

ghost_peer_id show_step(cursor *at, field_id field, ghost_peer_id previous)
{
    return (ghost_peer_id)show_sum(at, field, previous, UINT16_MAX);
}

uint64_t show_var64(cursor *at, field_id field)
{
    const uint8_t *start = at->reader.at;
    uint64_t value = wire_read_var(&at->reader, 0, UINT64_MAX, "");
    wire_bytes where = cursor_since(at, start);
    at->item = NULL;
    if (wire_ok(&at->reader))
        at->item = proto_tree_add_uint64(at->tree, field_handles[field], at->tvb, offset_of(at, where),
                                         (int)where.size, value);
    return value;
}

wire_bytes show_rest(cursor *at, field_id field, size_t trailer)
{
    wire_bytes rest = wire_take_rest(&at->reader, trailer - MIN(trailer, at->uncaptured), "");
    at->item = rest.size ? put_heading(at, field, rest) : NULL;
    return rest;
}

uint32_t show_flags(cursor *at, field_id field, int bits)
{
    const uint8_t *byte = show_fixed(at, field, 1);
    if (!byte)
        return 0;
    proto_tree *parent = cursor_descend(at, field);
    for (int bit = 1; bit <= bits; bit++)
        put_heading(at, (field_id)(field + bit), (wire_bytes){byte, 1});
    at->item = at->tree;
    at->tree = parent;
    return *byte;
}

const char *show_set(cursor *at, field_id field)
{
    wmem_strbuf_t *text = cursor_is_visible(at) ? wmem_strbuf_new(at->datagram->pinfo->pool, "") : NULL;
    ghost_peer_id id = 0;
    while (cursor_has_more(at)) {
        id = show_step(at, field, id);
        if (text && at->item)
            wmem_strbuf_append_printf(text, "%s%u", wmem_strbuf_get_len(text) ? ", " : "", id);
    }
    if (text && wmem_strbuf_get_len(text))
        return wmem_strbuf_get_str(text);
    return at->uncaptured ? "not captured" : "nobody";
}

void show_cell(cursor *at)
{
    show_i32(at, F_CELL_X);
    show_i32(at, F_CELL_Y);
    show_i32(at, F_CELL_Z);
    show_var(at, F_CELL_FRAME);
}

uint32_t show_entry(cursor *at, ghost_peer_id origin, field_id entry_field, field_id asking_field)
{
    const uint8_t *start = at->reader.at;
    uint32_t entry = wire_read_var32(&at->reader, 0, UINT32_MAX, "") - 1;
    if (entry != WIRE_NO_ENTRY) {
        proto_item_append_text(at->tree, ", entry %u", entry);
        put_number(at, entry_field, cursor_since(at, start), entry);
    } else if (wire_ok(&at->reader)) {
        proto_item_append_text(at->tree, ", asking");
        put_number(at, asking_field, cursor_since(at, start), origin);
    }
    return entry;
}

void show_signature(cursor *at, field_id field)
{
    if (at->datagram->header.trust != GHOST_TRUST_SIGNED)
        return;
    const uint8_t *signature = show_fixed(at, field, WIRE_SIGNATURE_SIZE);
    if (!signature)
        return;
    const kept_signature *checked = at->datagram->record->rare->signatures;
    while (checked && checked->offset != datagram_offset(at->datagram, signature))
        checked = checked->next;
    derive_number(at, F_SIGNATURE_STATUS, cursor_since(at, signature),
                  checked ? checked->verdict : KEPT_PROOF_UNVERIFIED);
}

void derive_number(cursor *at, field_id field, wire_bytes where, uint32_t value)
{
    proto_item_set_generated(put_number(at, field, where, value));
}

void derive_truth(cursor *at, field_id field, wire_bytes where, bool value)
{
    at->item = proto_tree_add_boolean(at->tree, field_handles[field], at->tvb, offset_of(at, where),
                                      (int)where.size, value);
    proto_item_set_generated(at->item);
}

void derive_duration(cursor *at, field_id field, const kept_datagram *from, const kept_datagram *to)
{
    int64_t span = (int64_t)((uint64_t)to->time_ns - (uint64_t)from->time_ns);
    nstime_t time = {.secs = (time_t)(span / 1000000000), .nsecs = (int)(span % 1000000000)};
    at->item = proto_tree_add_time(at->tree, field_handles[field], at->tvb, 0, 0, &time);
    proto_item_set_generated(at->item);
}

void derive_link(cursor *at, field_id field, const kept_datagram *target)
{
    if (target)
        derive_number(at, field, (wire_bytes){0}, target->packet);
}

void derive_message_link(cursor *at, field_id field, const kept_message *target)
{
    derive_link(at, field, target ? target->first_in : NULL);
}

proto_tree *cursor_descend(cursor *at, field_id subtree)
{
    proto_tree *parent = at->tree;
    at->tree = proto_item_add_subtree(at->item, field_subtrees[subtree]);
    return parent;
}

void cursor_ascend(cursor *at, proto_tree *parent)
{
    /* In a tree that only a filter reads, an item can stand in for its parent, whose length must stay. */
    if (cursor_is_visible(at))
        proto_item_set_end(at->tree, at->tvb, (int)(at->reader.at - at->base));
    at->item = at->tree;
    at->tree = parent;
}

bool cursor_next_item(cursor *at, framed_item *item)
{
    wire_reader reader = at->reader;
    const uint8_t *start = reader.at;
    item->type = wire_read_u8(&reader, "");
    item->length = wire_read_var32(&reader, 0, UINT32_MAX, "");
    if (!wire_ok(&reader))
        return false;
    size_t captured = MIN(item->length, wire_left(&reader));
    item->body = *at;
    item->body.reader = wire_reader_of((wire_bytes){wire_take(&reader, captured, ""), captured});
    item->body.uncaptured = item->length - captured;
    at->reader = reader;
    item->whole = cursor_since(at, start);
    return true;
}

void cursor_enter_item(framed_item *item, field_id heading, field_id type, field_id length)
{
    cursor *body = &item->body;
    cursor_descend(body, heading);
    put_number(body, type, (wire_bytes){item->whole.data, 1}, item->type);
    put_number(body, length, cursor_since(body, item->whole.data + 1), item->length);
}
