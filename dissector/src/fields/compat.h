/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every difference between Wireshark 4.0, 4.4 and 4.6. No other file tests the version. */
#ifndef GHOST_DISSECTOR_COMPAT_H
#define GHOST_DISSECTOR_COMPAT_H

#include <stdbool.h>
#include <stdint.h>

#include <ws_version.h>

/* First: in 4.0 the other headers do not include what they need. */
#include <epan/packet.h>

#include <epan/conversation_filter.h>
#include <epan/follow.h>
#include <epan/prefs.h>
#include <epan/unit_strings.h>
#include <wsutil/report_message.h>

#define COMPAT_SINCE(major, minor)                                                                           \
    (WIRESHARK_VERSION_MAJOR * 100 + WIRESHARK_VERSION_MINOR >= (major)*100 + (minor))

/* compat_bool is what heuristics and other callbacks return, and what a boolean preference is stored in. */
#if COMPAT_SINCE(4, 4)
#include <wsutil/plugins.h>
typedef bool compat_bool;
#define COMPAT_MENU_SEPARATOR "//"
#define COMPAT_PLUGIN_KIND WS_PLUGIN_DESC_DISSECTOR
#else
typedef gboolean compat_bool;
#define COMPAT_MENU_SEPARATOR "/"
#define COMPAT_PLUGIN_KIND 0 /* plugin_describe is never called */
#endif

/* Declare both callbacks of a conversation filter as NAME(COMPAT_FILTER_PARAMETERS(pinfo)). */
#if COMPAT_SINCE(4, 2)
#define COMPAT_FILTER_PARAMETERS(pinfo) packet_info *pinfo, void *user_data G_GNUC_UNUSED
#define compat_register_conversation_filter(...) register_conversation_filter(__VA_ARGS__, NULL)
#define compat_register_follow_stream(...) register_follow_stream(__VA_ARGS__, NULL, NULL)
#else
#define COMPAT_FILTER_PARAMETERS(pinfo) packet_info *pinfo
#define compat_register_conversation_filter register_conversation_filter
#define compat_register_follow_stream register_follow_stream
#endif

#endif
