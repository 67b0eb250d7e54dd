/* SPDX-License-Identifier: GPL-2.0-or-later */
/* -z i3p,tree: traffic, the paper's overhead, forwarding, loss, round trips and violations. */
#include "packet/names.h"
#include "report/report.h"
#include "report/tally.h"

enum {
    UDP_AND_IPV4 = 28,
    UDP_AND_IPV6 = 48
};

/* A heading has no count, so what lies right below it gets no percentage. */
static tally section(tally game, const char *title)
{
    return tally_add(game, 0, "%s", title);
}

/* The I3P paper's overhead is (all bytes sent - bytes broadcast) / all bytes sent. */
static void count_bytes(tally game, const datagram *self)
{
    int sent = (int)self->size + (self->pinfo->src.type == AT_IPv6 ? UDP_AND_IPV6 : UDP_AND_IPV4);
    int broadcast = 0;
    kept_each_copy(copy, self->record)
        broadcast += copy->is_first ? copy->payload_size : 0;
    tally bytes = tally_add(section(game, "Bytes"), sent, "Sent, with IP and UDP");
    tally_add(bytes, broadcast, "Payloads, each counted once");
    tally_add(bytes, sent - broadcast, "Overhead");
}

static void count_copy(tally game, const kept_datagram *record, const kept_copy *copy)
{
    ghost_peer_id origin = copy->message->origin;
    tally messages = section(game, "Messages");
    if (copy->is_first)
        tally_add(tally_add(messages, 1, "Broadcast"), 1, "By peer %u", origin);
    tally copies = tally_add(messages, 1, "Copies sent");
    tally_add(copies, copy->is_repeat, "Repeated");
    tally_add(copies, copy->is_needless, "Needless");
    tally forwarded = tally_add(copies, origin != record->sender, "Forwarded");
    if (origin != record->sender)
        tally_add(tally_add(forwarded, 1, "By peer %u", record->sender), 1, "From peer %u to peer %u", origin,
                  record->recipient);
}

static void count_holes(tally game, const datagram *self)
{
    const kept_datagram *record = self->record;
    /* The counts are 32 bits wide, and one damaged number must not swamp them. */
    int missing = record->fills_hole ? -1 : (int)MIN(record->rare->missing, UINT16_MAX);
    tally all = tally_add(section(game, "Holes in the capture"), 1 + missing, "Datagrams numbered");
    tally holes = tally_add(all, missing, "Missing");
    if (missing)
        tally_add(holes, missing, "%u -> %u", record->sender, record->recipient);
}

static void count_reported_loss(tally game, const datagram *self)
{
    const wire_datagram *opened = &datagram_open(self)->wire;
    wire_each_signal(signal, opened) {
        if (signal->type != WIRE_LINKS || signal->is_unreadable)
            continue;
        wire_links links;
        ghost_wire_get_links(signal, &links);
        for (const wire_link *link = links.links; link < links.links + links.count; link++)
            tally_sample(section(game, "Loss reported by recipients (%)"), link->loss * 100.0 / UINT8_MAX,
                         "%u -> %u", link->peer, self->header.sender);
    }
}

static void count_sound_datagram(tally game, const datagram *self)
{
    const kept_datagram *record = self->record;
    count_bytes(game, self);
    kept_each_copy(copy, record)
        if (copy->message->is_trusted)
            count_copy(game, record, copy);
    if (party_role(record->sender) || party_role(record->recipient))
        return;
    count_holes(game, self);
    count_reported_loss(game, self);
    uint32_t round_trip;
    if (record->is_first_echo && kept_round_trip(record, &self->header, &round_trip))
        tally_sample(section(game, "Round trips (ms)"), round_trip / 1000.0, "%u <-> %u",
                     MIN(record->sender, record->recipient), MAX(record->sender, record->recipient));
}

static tap_packet_status count_datagram(stats_tree *tree, packet_info *pinfo,
                                        epan_dissect_t *edt G_GNUC_UNUSED, const void *data,
                                        tap_flags_t flags G_GNUC_UNUSED)
{
    const datagram *self = data;
    const kept_datagram *record = self->record;
    if (!self->header.game && record->is_well_formed) {
        tally_add((tally){tree, 0}, 1, "Joins that name no game");
        return TAP_PACKET_REDRAW;
    }
    tally game = tally_game(tree, self);
    tally datagrams = tally_add(game, 1, "Datagrams");
    if (record->rare->original) {
        tally_add(datagrams, 1, "Duplicates");
    } else if (!kept_game_of(record)) {
        tally_add(datagrams, 1, "Malformed, unusable or forged");
    } else {
        tally_add(datagrams, 1, "From %s", party_name(pinfo->pool, record->sender));
        count_sound_datagram(game, self);
    }
    for (const note *found = first_note(record); found; found = found->next)
        if (found->broken)
            tally_add(tally_add(tally_add(game, 1, "Violations"), 1, "%s", found->broken->id), 1, "By %s",
                      party_name(pinfo->pool, found->peer));
    return TAP_PACKET_REDRAW;
}

void i3p_statistics_register(void)
{
    tally_register("i3p", "Transport (I3P)", count_datagram);
}
