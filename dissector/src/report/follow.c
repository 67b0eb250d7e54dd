/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follow I3P Stream: what two ends tell each other, a line for each datagram that says something new. */
#include "fields/fields.h"
#include "packet/records.h"
#include "report/report.h"

#include <epan/addr_resolv.h>
#include <epan/to_str.h>

static char *stream_filter(unsigned stream, unsigned sub_stream G_GNUC_UNUSED)
{
    return g_strdup_printf("i3p.stream == %u", stream);
}

static char *packet_filter(epan_dissect_t *edt G_GNUC_UNUSED, packet_info *pinfo, unsigned *stream,
                           unsigned *sub_stream G_GNUC_UNUSED)
{
    const kept_datagram *record = records_of_packet(pinfo);
    const kept_link *link =
        record ? kept_find_link(kept_game_of(record), record->sender, record->recipient) : NULL;
    if (!link)
        return NULL;
    *stream = link->stream;
    return stream_filter(link->stream, 0);
}

static char *address_filter(address *source, address *destination, int source_port, int destination_port)
{
    const char *ip = source->type == AT_IPv6 ? "ipv6" : "ip";
    char *ends[] = {address_to_str(NULL, source), address_to_str(NULL, destination)};
    char *filter =
        g_strdup_printf("i3p && %s.addr == %s && %s.addr == %s && udp.port == %d && udp.port == %d", ip,
                        ends[0], ip, ends[1], source_port, destination_port);
    wmem_free(NULL, ends[0]);
    wmem_free(NULL, ends[1]);
    return filter;
}

static bool says_something(const datagram *self)
{
    kept_each_copy(copy, self->record)
        if (!copy->is_repeat)
            return true;
    const wire_datagram *opened = &datagram_open(self)->wire;
    wire_each_signal(signal, opened)
        if (signal->type != WIRE_MESSAGE && signal->type != WIRE_LINKS)
            return true;
    return opened->kind != WIRE_MATRIX || first_note(self->record);
}

/* The window shows only ASCII, and wraps by itself. */
static GByteArray *lines_of(const datagram *self)
{
    GString *text = g_string_new(NULL);
    unsigned ms = (unsigned)(self->pinfo->rel_ts.nsecs / 1000000) % 1000;
    g_string_printf(text, "%ld.%03u  ", (long)self->pinfo->rel_ts.secs, ms);
    const char *line = info_text(self);
    const char *arrow = strstr(line, "→");
    if (arrow) {
        g_string_append_printf(text, "%.*s->", (int)(arrow - line), line);
        line = arrow + strlen("→");
    }
    g_string_append_printf(text, "%s\n", line);
    for (const note *found = first_note(self->record); found; found = found->next)
        if (found->kind >= FIRST_GHOST_NOTE || found->broken)
            g_string_append_printf(text, "       %s\n", found->text);
    size_t size = text->len;
    return g_byte_array_new_take((uint8_t *)g_string_free(text, false), size);
}

static tap_packet_status add_datagram(void *context, packet_info *pinfo, epan_dissect_t *edt G_GNUC_UNUSED,
                                      const void *data, tap_flags_t flags G_GNUC_UNUSED)
{
    follow_info_t *follow = context;
    const datagram *self = data;
    if (self->record->rare->original || !says_something(self))
        return TAP_PACKET_DONT_REDRAW;
    if (!follow->client_port) {
        follow->client_port = pinfo->srcport;
        follow->server_port = pinfo->destport;
        copy_address(&follow->client_ip, &pinfo->src);
        copy_address(&follow->server_ip, &pinfo->dst);
    }
    follow_record_t *record = g_new0(follow_record_t, 1);
    record->is_server =
        !addresses_equal(&follow->client_ip, &pinfo->src) || follow->client_port != pinfo->srcport;
    record->packet_num = pinfo->num;
    record->abs_ts = pinfo->abs_ts;
    record->data = lines_of(self);
    follow->bytes_written[record->is_server] += record->data->len;
    follow->payload = g_list_prepend(follow->payload, record);
    return TAP_PACKET_DONT_REDRAW;
}

void follow_register(void)
{
    compat_register_follow_stream(proto_i3p, "i3p", packet_filter, stream_filter, address_filter,
                                  udp_port_to_display, add_datagram);
}
