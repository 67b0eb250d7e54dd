/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The packet details. Nothing here changes the kept trace. */
#ifndef GHOST_DISSECTOR_TREE_H
#define GHOST_DISSECTOR_TREE_H

#include "tree/cursor.h"

/* A Ghost message to show. */
typedef struct ghost_payload {
    const datagram *datagram;
    const kept_copy *copy; /* NULL if the capture cuts the message short */
    ghost_peer_id origin;
    uint32_t number;
    wire_bytes bytes;
    size_t uncaptured;
} ghost_payload;

/* Sets `cut` if the capture ends inside a Ghost message. */
void show_datagram(const datagram *self, proto_tree *root, ghost_payload *cut);
/* Call this also with no tree, for the Expert Information dialog. */
void show_notes(const datagram *self, proto_tree *tree);
void show_ghost_message(const ghost_payload *payload, tvbuff_t *tvb, proto_tree *root);

/* Each takes a cursor on the body, below the heading. */
void show_matrix(cursor *at);
void show_message(cursor *at, ghost_payload *cut);
void show_status(cursor *at);
void show_game(cursor *at);
void show_member(cursor *at);
void show_local(cursor *at);
void show_supply(cursor *at);
void show_links(cursor *at);
void show_handshake(cursor *at, uint8_t type);
void show_grounds(cursor *at, uint8_t type, const kept_message *message);

#endif
