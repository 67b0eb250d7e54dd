/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/tally.h"

enum {
    NAME_SIZE = 96
};

/* Every node is made on first use. */
static void begin_empty(stats_tree *tree G_GNUC_UNUSED)
{
}

void tally_register(const char *name, const char *title, stat_tree_packet_cb count)
{
    const char *path = wmem_strdup_printf(wmem_epan_scope(), "Ghost" COMPAT_MENU_SEPARATOR "%s", title);
    stats_tree_register_plugin("i3p", name, path, ST_SORT_COL_NAME << ST_FLG_SRTCOL_SHIFT, count, begin_empty,
                               NULL);
}

tally tally_game(stats_tree *tree, const datagram *self)
{
    return tally_add((tally){tree, 0}, 0, "Game %08x", self->header.game);
}

tally tally_add(tally parent, int amount, const char *format, ...)
{
    char name[NAME_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    return (tally){parent.tree, increase_stat_node(parent.tree, name, parent.node, true, amount)};
}

tally tally_sample(tally parent, double value, const char *format, ...)
{
    char name[NAME_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    return (tally){parent.tree,
                   avg_stat_node_add_value_float(parent.tree, name, parent.node, true, (float)value)};
}
