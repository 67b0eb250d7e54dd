/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The conversation and endpoint tables, and the conversation filters. A peer is known by its id, never by its
 * address (spec/membership.md), so these are too. */
#include "fields/fields.h"
#include "packet/names.h"
#include "packet/records.h"
#include "report/report.h"

#include <epan/conversation_table.h>

static const char *field_for(conv_filter_type_e filter)
{
    switch (filter) {
    case CONV_FT_SRC_ADDRESS:
        return "i3p.src";
    case CONV_FT_DST_ADDRESS:
        return "i3p.dst";
    case CONV_FT_ANY_ADDRESS:
        return "i3p.addr";
    default:
        return CONV_FILTER_INVALID;
    }
}

static const char *conversation_field(conv_item_t *item G_GNUC_UNUSED, conv_filter_type_e filter)
{
    return field_for(filter);
}

static const char *endpoint_field(endpoint_item_t *item G_GNUC_UNUSED, conv_filter_type_e filter)
{
    return field_for(filter);
}

static address address_of(const datagram *self, ghost_peer_id id)
{
    const char *text = party_address(self->pinfo->pool, self->header.game, id);
    address party;
    set_address(&party, AT_STRINGZ, (int)strlen(text) + 1, text);
    return party;
}

static tap_packet_status count_conversation(void *table, packet_info *pinfo,
                                            epan_dissect_t *edt G_GNUC_UNUSED, const void *data,
                                            tap_flags_t flags)
{
    static ct_dissector_info_t fields = {conversation_field};
    const datagram *self = data;
    address sender = address_of(self, self->header.sender);
    address recipient = address_of(self, self->header.recipient);
    ((conv_hash_t *)table)->flags = flags;
    add_conversation_table_data(table, &sender, &recipient, 0, 0, 1, (int)self->size, &pinfo->rel_ts,
                                &pinfo->abs_ts, &fields, CONVERSATION_NONE);
    return TAP_PACKET_REDRAW;
}

static tap_packet_status count_endpoints(void *table, packet_info *pinfo G_GNUC_UNUSED,
                                         epan_dissect_t *edt G_GNUC_UNUSED, const void *data,
                                         tap_flags_t flags)
{
    static et_dissector_info_t fields = {endpoint_field};
    const datagram *self = data;
    address sender = address_of(self, self->header.sender);
    address recipient = address_of(self, self->header.recipient);
    ((conv_hash_t *)table)->flags = flags;
    add_endpoint_table_data(table, &sender, 0, true, 1, (int)self->size, &fields, ENDPOINT_NONE);
    add_endpoint_table_data(table, &recipient, 0, false, 1, (int)self->size, &fields, ENDPOINT_NONE);
    return TAP_PACKET_REDRAW;
}

static const kept_datagram *record_of(packet_info *pinfo)
{
    const kept_datagram *record = records_of_packet(pinfo);
    return record && record->sender != record->recipient ? record : NULL;
}

static compat_bool has_link(COMPAT_FILTER_PARAMETERS(pinfo))
{
    return record_of(pinfo) != NULL;
}

static char *link_filter(COMPAT_FILTER_PARAMETERS(pinfo))
{
    const kept_datagram *record = record_of(pinfo);
    return g_strdup_printf("i3p.game == 0x%08x && i3p.peer == %u && i3p.peer == %u", kept_game_id(record),
                           record->sender, record->recipient);
}

static char *game_filter(COMPAT_FILTER_PARAMETERS(pinfo))
{
    return g_strdup_printf("i3p.game == 0x%08x", kept_game_id(record_of(pinfo)));
}

void conversations_register(void)
{
    register_conversation_table(proto_i3p, true, count_conversation, count_endpoints);
    compat_register_conversation_filter("i3p", "I3P link", has_link, link_filter);
    compat_register_conversation_filter("ghost", "I3P game", has_link, game_filter);
}
