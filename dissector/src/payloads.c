/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the messages carry: the Ghost protocol, and the tables for a game's own dissector. */
#include "protocols.h"

#include <epan/exceptions.h>
#include <epan/show_exception.h>

enum {
    MOST_LAYERS = 64
};

static dissector_handle_t ghost_handle;
static dissector_table_t message_table, move_table;
static unsigned default_application;

static dissector_handle_t dissector_in(dissector_table_t table, const datagram *self)
{
    const ghost_game *game = kept_game_parameters(self->record);
    return dissector_get_uint_handle(table, game ? game->application : default_application);
}

static tvbuff_t *subset(const datagram *self, wire_bytes bytes, size_t uncaptured)
{
    return tvb_new_subset_length_caplen(self->tvb, (int)datagram_offset(self, bytes.data), (int)bytes.size,
                                        (int)(bytes.size + MIN(uncaptured, GHOST_MAX_DATAGRAM)));
}

/* Wireshark counts each call of a dissector as a layer, and ends a packet at 500. Messages stand side by
 * side, so those of a large packet give their layers back. */
static void give_layers_back(packet_info *pinfo, unsigned count, uint8_t number)
{
    if (count < MOST_LAYERS)
        return;
    while (wmem_list_count(pinfo->layers) > count)
        wmem_list_remove_frame(pinfo->layers, wmem_list_tail(pinfo->layers));
    pinfo->curr_layer_num = number;
}

/* A fault in the game's bytes, or in its dissector, must not hide the messages after them. */
static void call_game(dissector_handle_t handle, tvbuff_t *tvb, packet_info *pinfo, proto_tree *root)
{
    const char *protocol = pinfo->current_proto;
    unsigned layers = wmem_list_count(pinfo->layers);
    uint8_t layer = pinfo->curr_layer_num;
    TRY
    {
        call_dissector(handle, tvb, pinfo, root);
    }
    CATCH_NONFATAL_ERRORS
    {
        show_exception(tvb, pinfo, root, EXCEPT_CODE, GET_MESSAGE);
        pinfo->current_proto = protocol;
    }
    ENDTRY;
    give_layers_back(pinfo, layers, layer);
}

static int dissect_ghost(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root, void *data)
{
    const ghost_payload *payload = data;
    if (root)
        show_ghost_message(payload, tvb, root);
    dissector_handle_t handle = payload->copy ? dissector_in(move_table, payload->datagram) : NULL;
    wire_ghost_message message;
    if (handle && datagram_read_ghost(payload->datagram, payload->copy, &message)) {
        /* In the order of their frames. */
        for (size_t i = 0; i <= message.reveal_count; i++) {
            wire_bytes move = i < message.reveal_count ? message.reveals[i].move.data : message.move.data;
            if (move.size)
                call_game(handle, subset(payload->datagram, move, 0), pinfo, root);
        }
    }
    return (int)tvb_captured_length(tvb);
}

static void call_ghost(const ghost_payload *payload, proto_tree *root)
{
    const datagram *self = payload->datagram;
    unsigned layers = wmem_list_count(self->pinfo->layers);
    uint8_t layer = self->pinfo->curr_layer_num;
    call_dissector_only(ghost_handle, subset(self, payload->bytes, payload->uncaptured), self->pinfo, root,
                        (void *)payload);
    give_layers_back(self->pinfo, layers, layer);
}

void payloads_dissect(const datagram *self, const ghost_payload *cut, proto_tree *root)
{
    bool wants_ghost = root || (self->record->copies && dissector_in(move_table, self));
    kept_each_copy(copy, self->record) {
        const kept_message *message = copy->message;
        wire_bytes bytes = datagram_payload(self, copy);
        if (!bytes.size)
            continue;
        if (message->channel == WIRE_CHANNEL_GHOST && wants_ghost) {
            call_ghost(&(ghost_payload){self, copy, message->origin, message->number, bytes, 0}, root);
        } else if (message->channel == WIRE_CHANNEL_APPLICATION) {
            dissector_handle_t handle = dissector_in(message_table, self);
            if (handle)
                call_game(handle, subset(self, bytes, 0), self->pinfo, root);
        }
    }
    if (cut->datagram)
        call_ghost(cut, root);
}

void payloads_register(module_t *preferences)
{
    ghost_handle = create_dissector_handle(dissect_ghost, proto_ghost);
    message_table = register_dissector_table("i3p.application", "I3P message by application", proto_i3p,
                                             FT_UINT32, BASE_HEX);
    move_table = register_dissector_table("ghost.application", "Ghost move by application", proto_ghost,
                                          FT_UINT32, BASE_HEX);
    prefs_register_uint_preference(preferences, "default_application", "Default application id (hex)",
                                   "Chooses the dissector of a game's own bytes until the capture shows the "
                                   "game's parameters.",
                                   16, &default_application);
}
