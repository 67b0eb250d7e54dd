/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbols that Wireshark looks up in a plugin. */
#include "fields/compat.h"
#include "protocols.h"

#define PLUGIN_EXPORT __attribute__((visibility("default")))

PLUGIN_EXPORT const char plugin_version[] = GHOST_VERSION_STRING;
PLUGIN_EXPORT const int plugin_want_major = WIRESHARK_VERSION_MAJOR;
PLUGIN_EXPORT const int plugin_want_minor = WIRESHARK_VERSION_MINOR;
PLUGIN_EXPORT void plugin_register(void);
PLUGIN_EXPORT uint32_t plugin_describe(void);

void plugin_register(void)
{
    static const proto_plugin i3p = {proto_register_i3p, proto_reg_handoff_i3p};

    proto_register_plugin(&i3p);
}

uint32_t plugin_describe(void)
{
    return COMPAT_PLUGIN_KIND;
}
