/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The dissector's entry: claims a UDP payload, splits it into datagrams, and has each kept and shown. */
#include "packet/damage.h"
#include "packet/records.h"
#include "protocols.h"
#include "report/report.h"

#include <epan/tap.h>

static dissector_handle_t i3p_handle;
static int i3p_tap = -1;
static const char *key_log_path;
static compat_bool check_rules = true;

static void begin_capture(void)
{
    records_begin_capture(key_log_path, check_rules);
}

/* The datagrams last as long as the packet, since taps read them after the dissector has returned. */
static datagram *split(tvbuff_t *tvb, packet_info *pinfo)
{
    datagram *first = NULL;
    datagram **end = &first;
    size_t size = payload_size_as_sent(tvb, pinfo);
    size_t offset = 0;
    do {
        datagram *self = *end = wmem_new(pinfo->pool, datagram);
        datagram_read(self, pinfo, tvb, size, (int)offset);
        offset += self->size;
        end = &self->next;
    } while (offset < tvb_captured_length(tvb));
    return first;
}

static bool carries_ghost(const datagram *first)
{
    for (const datagram *self = first; self; self = self->next)
        kept_each_copy(copy, self->record)
            if (copy->message->channel == WIRE_CHANNEL_GHOST)
                return true;
    return false;
}

static int dissect_i3p(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root, void *data G_GNUC_UNUSED)
{
    if (!tvb_captured_length(tvb))
        return 0;
    datagram *first = split(tvb, pinfo);
    records_attach(first, tvb);

    col_set_str(pinfo->cinfo, COL_PROTOCOL, carries_ghost(first) ? "Ghost" : "I3P");
    col_clear(pinfo->cinfo, COL_INFO);
    for (const datagram *self = first; self; self = self->next) {
        ghost_payload cut = {0};
        if (pinfo->cinfo)
            info_append(self);
        if (root)
            show_datagram(self, root, &cut);
        else
            show_notes(self, NULL);
        payloads_dissect(self, &cut, root);
        if (self->has_header)
            tap_queue_packet(i3p_tap, pinfo, self);
    }
    return (int)tvb_captured_length(tvb);
}

/* We ask users to try heuristics before ports. Loose ones then claim some of a tunnel's packets by chance,
 * and the game in them is lost, so this one hands them to their port first. */
static bool pass_to_tunnel(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root)
{
    static const uint16_t ports[] = {1701, 2152, 3544, 4341, 4754, 4789, 4790, 5247, 6081, 6635, 37008};
    for (size_t i = 0; i < G_N_ELEMENTS(ports); i++) {
        if (pinfo->destport != ports[i] && pinfo->srcport != ports[i])
            continue;
        /* Wireshark has already listed I3P as a layer. */
        wmem_list_remove_frame(pinfo->layers, wmem_list_tail(pinfo->layers));
        return dissector_try_uint(find_dissector_table("udp.port"), ports[i], tvb, pinfo, root) > 0;
    }
    return false;
}

/* The same test as the rule engine's, so that a malformed datagram is shown as one. */
static compat_bool dissect_i3p_heuristic(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root, void *data)
{
    if (tvb_memeql(tvb, 0, datagram_start, sizeof datagram_start) != 0)
        return pass_to_tunnel(tvb, pinfo, root);
    dissect_i3p(tvb, pinfo, root, data);
    return true;
}

void proto_register_i3p(void)
{
    fields_register();
    i3p_handle = register_dissector("i3p", dissect_i3p, proto_i3p);
    i3p_tap = register_tap("i3p");
    register_init_routine(begin_capture);
    register_postseq_cleanup_routine(records_end_first_pass);
    register_cleanup_routine(records_end_capture);
    register_init_routine(damage_begin_capture);
    register_cleanup_routine(damage_end_capture);

    module_t *preferences = prefs_register_protocol(proto_i3p, NULL);
    prefs_register_filename_preference(
        preferences, "keylog_file", "Key log",
        "The keys that MACs are verified with, in the format of spec/trust.md.", &key_log_path, false);
    prefs_register_bool_preference(preferences, "check_rules", "Judge the traffic against the standard",
                                   "Runs the rule engine of ghost-conform, which finds violations and all "
                                   "events but drops and respawns.",
                                   &check_rules);
    payloads_register(preferences);
    conversations_register();
    follow_register();
}

void proto_reg_handoff_i3p(void)
{
    heur_dissector_add("udp", dissect_i3p_heuristic, "I3P over UDP", "i3p_udp", proto_i3p, HEURISTIC_ENABLE);
    dissector_add_uint_range_with_preference("udp.port", "", i3p_handle);
    i3p_statistics_register();
    ghost_statistics_register();
}
