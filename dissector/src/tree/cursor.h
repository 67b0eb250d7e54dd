/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the wire's types in order, and adds each to the tree with its bytes.
 *
 * It throws no exception and passes no judgement: where the bytes end or make no sense it stops, and every
 * later read gives 0 and adds nothing. The codec says whether a datagram is malformed. */
#ifndef GHOST_DISSECTOR_CURSOR_H
#define GHOST_DISSECTOR_CURSOR_H

#include "fields/fields.h"
#include "packet/datagram.h"

typedef struct cursor {
    const datagram *datagram;
    tvbuff_t *tvb;
    const uint8_t *base; /* the tvb's first byte */
    wire_reader reader;
    size_t uncaptured; /* bytes that follow the reader's end as sent */
    proto_tree *tree;
    proto_item *item; /* the last added */
} cursor;

/* A signal or Ghost field, perhaps cut short. */
typedef struct framed_item {
    uint8_t type;
    uint32_t length;
    wire_bytes whole;
    cursor body;
} framed_item;

static inline bool cursor_has_more(const cursor *at)
{
    return wire_left(&at->reader) > 0;
}

/* What has been read since `start`. */
static inline wire_bytes cursor_since(const cursor *at, const uint8_t *start)
{
    return (wire_bytes){start, (size_t)(at->reader.at - start)};
}

/* False when only a filter reads the tree, and it does not name this field. */
bool cursor_wants(const cursor *at, field_id field);
/* Whether anyone will see the items' text. */
bool cursor_is_visible(const cursor *at);

uint32_t show_u8(cursor *at, field_id field);
uint32_t show_u16(cursor *at, field_id field);
uint32_t show_u32(cursor *at, field_id field);
int32_t show_i32(cursor *at, field_id field);
uint32_t show_var(cursor *at, field_id field);
uint64_t show_var64(cursor *at, field_id field);
/* Adds the id, not the step. */
ghost_peer_id show_step(cursor *at, field_id field, ghost_peer_id previous);
void show_bytes(cursor *at, field_id field, size_t size);
/* All but the last `trailer` bytes. Adds nothing if that is empty. Returns the part that was captured. */
wire_bytes show_rest(cursor *at, field_id field, size_t trailer);
/* The `bits` fields that follow `field` in the table are its bits. */
uint32_t show_flags(cursor *at, field_id field, int bits);
/* To the end. Returns the ids as "1, 2, 5", or "nobody". */
const char *show_set(cursor *at, field_id field);
void show_cell(cursor *at);
/* The value of a column in an own row, below its origin's item. Returns the entry, or WIRE_NO_ENTRY. */
uint32_t show_entry(cursor *at, ghost_peer_id origin, field_id entry_field, field_id asking_field);
/* The 64 bytes that end a signed body, and the verdict on them. Nothing unless the game is signed. */
void show_signature(cursor *at, field_id field);

/* These add what has been read or worked out. `where` is highlighted with it. */
proto_item *put_number(cursor *at, field_id field, wire_bytes where, uint32_t value);
proto_item *put_text(cursor *at, field_id field, wire_bytes where, const char *text);
proto_item *put_heading(cursor *at, field_id field, wire_bytes where);
void derive_number(cursor *at, field_id field, wire_bytes where, uint32_t value);
void derive_truth(cursor *at, field_id field, wire_bytes where, bool value);
void derive_duration(cursor *at, field_id field, const kept_datagram *from, const kept_datagram *to);
/* Nothing if `target` is NULL. */
void derive_link(cursor *at, field_id field, const kept_datagram *target);
void derive_message_link(cursor *at, field_id field, const kept_message *target);

/* Later items go below the last one added. Returns the tree to restore. */
proto_tree *cursor_descend(cursor *at, field_id subtree);
/* Stretches the current subtree's item over all that has been read, and returns to `parent`. */
void cursor_ascend(cursor *at, proto_tree *parent);

bool cursor_next_item(cursor *at, framed_item *item);
/* Makes the last item added by the item's body its heading, and shows the type and length below it. */
void cursor_enter_item(framed_item *item, field_id heading, field_id type, field_id length);

#endif
