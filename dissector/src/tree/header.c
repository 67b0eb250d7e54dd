/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A datagram's header, its list of signals and its MAC. */
#include "packet/names.h"
#include "tree/tree.h"

static void show_addresses(cursor *at, wire_bytes ids)
{
    const wire_header *header = &at->datagram->header;
    const field_id ends[] = {F_SOURCE, F_DESTINATION};
    for (size_t end = 0; end < G_N_ELEMENTS(ends); end++) {
        wire_bytes where = {ids.data + 2 * end, 2};
        ghost_peer_id id = wire_load_u16(where.data);
        proto_item_set_hidden(put_number(at, F_PEER, where, id));
        if (!cursor_wants(at, ends[end]) && !cursor_wants(at, F_ADDRESS))
            continue;
        const char *text = party_address(at->datagram->pinfo->pool, header->game, id);
        proto_item_set_hidden(put_text(at, ends[end], where, text));
        proto_item_set_hidden(put_text(at, F_ADDRESS, where, text));
    }
}

static void show_link_analysis(cursor *at)
{
    const kept_datagram *record = at->datagram->record;
    uint32_t round_trip;
    const kept_link *link = kept_find_link(kept_game_of(record), record->sender, record->recipient);
    if (link && at->datagram->header.number)
        derive_number(at, F_STREAM, (wire_bytes){0}, link->stream);
    derive_link(at, F_ECHO_OF, kept_echoed(record, &at->datagram->header));
    if (kept_round_trip(record, &at->datagram->header, &round_trip))
        derive_number(at, F_ROUND_TRIP, (wire_bytes){0}, round_trip);
    if (record->echoed_in)
        derive_number(at, F_ECHOED_IN, (wire_bytes){0}, record->echoed_in);
    derive_link(at, F_DUPLICATE_OF, record->rare->original);
    if (record->rare->missing)
        derive_number(at, F_MISSING, (wire_bytes){0}, record->rare->missing);
}

static void show_header(cursor *at)
{
    const datagram *self = at->datagram;
    const wire_header *header = &self->header;
    proto_tree *parent = at->tree;
    at->tree = proto_tree_add_subtree(parent, at->tvb, 0, (int)MIN(self->bytes.size, WIRE_HEADER_SIZE),
                                      field_subtrees[F_MAGIC], NULL, "Header");
    if (self->has_header)
        proto_item_append_text(at->tree, ": game %08x, datagram %u%s", header->game, header->number,
                               header->urgent ? ", urgent" : "");
    show_u16(at, F_MAGIC);
    show_u8(at, F_VERSION);
    if (self->status != WIRE_FOREIGN) {
        show_flags(at, F_FLAGS, 2);
        show_u16(at, F_LENGTH);
        show_u32(at, F_GAME_ID);
        const uint8_t *ids = at->reader.at;
        show_u16(at, F_SENDER);
        show_u16(at, F_RECIPIENT);
        if (self->has_header)
            show_addresses(at, cursor_since(at, ids));
        show_u32(at, F_NUMBER);
        show_u32(at, F_TIMESTAMP);
        show_u32(at, F_ECHO_NUMBER);
        show_u32(at, F_ECHO_TIMESTAMP);
        show_u32(at, F_ECHO_HELD);
        show_link_analysis(at);
    }
    at->tree = parent;
}

static field_id heading_of(const datagram *self, uint8_t type, size_t size)
{
    static const field_id headings[UINT8_MAX + 1] = {
        [WIRE_MATRIX] = F_MATRIX,   [WIRE_MESSAGE] = F_MESSAGE, [WIRE_STATUS] = F_STATUS,
        [WIRE_GAME] = F_GAME,       [WIRE_MEMBER] = F_MEMBER,   [WIRE_SUPPLY] = F_SUPPLY,
        [WIRE_LINKS] = F_LINKS,     [WIRE_RELAY] = F_RELAY,     [WIRE_JOIN] = F_JOIN,
        [WIRE_WELCOME] = F_WELCOME, [WIRE_DENY] = F_DENY,       [WIRE_CHALLENGE] = F_CHALLENGE,
        [WIRE_REFRESH] = F_REFRESH};
    if (datagram_is_pipeline_signal(self, type))
        return F_PIPELINE;
    if (datagram_is_local_signal(self, type, size))
        return F_LOCAL;
    return headings[type] ? headings[type] : F_UNKNOWN;
}

static void show_signal(framed_item *signal, ghost_payload *cut)
{
    cursor *body = &signal->body;
    field_id heading = heading_of(body->datagram, signal->type, wire_left(&body->reader));
    put_heading(body, heading, signal->whole);
    cursor_enter_item(signal, heading, F_SIGNAL_TYPE, F_SIGNAL_LENGTH);
    switch (heading) {
    case F_MATRIX:
        show_matrix(body);
        break;
    case F_MESSAGE:
        show_message(body, cut);
        break;
    case F_STATUS:
        show_status(body);
        break;
    case F_GAME:
        show_game(body);
        break;
    case F_MEMBER:
        show_member(body);
        break;
    case F_SUPPLY:
        show_supply(body);
        break;
    case F_LINKS:
        show_links(body);
        break;
    case F_RELAY: {
        const char *origins = show_set(body, F_RELAY_ORIGIN);
        proto_item_append_text(body->tree, " for the messages of %s", origins);
        break;
    }
    case F_LOCAL:
        show_local(body);
        break;
    case F_PIPELINE:
        show_rest(body, F_PIPELINE_BODY, 0);
        break;
    case F_UNKNOWN:
        proto_item_append_text(body->tree, " 0x%02x", signal->type);
        show_rest(body, F_UNKNOWN_BODY, 0);
        break;
    default:
        show_handshake(body, signal->type);
    }
    show_rest(body, F_UNDECODED, 0);
}

void show_datagram(const datagram *self, proto_tree *root, ghost_payload *cut)
{
    proto_item *item = proto_tree_add_item(root, proto_i3p, self->tvb, 0, (int)self->bytes.size, ENC_NA);
    cursor at = {.datagram = self,
                 .tvb = self->tvb,
                 .base = self->bytes.data,
                 .reader = wire_reader_of(self->bytes),
                 .tree = proto_item_add_subtree(item, subtree_i3p)};
    if (self->has_header && cursor_is_visible(&at))
        proto_item_append_text(item, ", %s to %s", party_name(self->pinfo->pool, self->header.sender),
                               party_name(self->pinfo->pool, self->header.recipient));
    show_notes(self, at.tree);
    show_header(&at);
    if (!self->signals.data) {
        show_rest(&at, F_UNDECODED, 0);
        return;
    }

    at.reader = wire_reader_of(self->signals);
    for (framed_item signal; cursor_next_item(&at, &signal);)
        show_signal(&signal, cut);
    show_rest(&at, F_UNDECODED, 0);

    if (datagram_mac_size(self) && !self->is_truncated) {
        wire_bytes mac = {self->bytes.data + self->size - WIRE_MAC_SIZE, WIRE_MAC_SIZE};
        put_heading(&at, F_MAC, mac);
        derive_number(&at, F_MAC_STATUS, mac, self->record->mac);
    }
}
