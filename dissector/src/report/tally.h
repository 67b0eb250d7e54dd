/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A place in a statistics tree. Wireshark gives each count as a share of its parent's. */
#ifndef GHOST_DISSECTOR_TALLY_H
#define GHOST_DISSECTOR_TALLY_H

#include "packet/datagram.h"

#include <epan/stats_tree.h>

typedef struct tally {
    stats_tree *tree;
    int node;
} tally;

/* `count` gets each datagram. `name` goes in -z NAME,tree. */
void tally_register(const char *name, const char *title, stat_tree_packet_cb count);
/* The top of one game's figures. */
tally tally_game(stats_tree *tree, const datagram *self);
/* Adds to the count of a child, which is made on first use. */
tally tally_add(tally parent, int amount, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Counts a child, and takes the value into its average, least and greatest. */
tally tally_sample(tally parent, double value, const char *format, ...) G_GNUC_PRINTF(3, 4);

#endif
