/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A DROP, RESPAWN or VIEW: the numbers on the wire, and what they come to. */
#include "explain/grounds.h"
#include "tree/tree.h"

static void show_change(cursor *at, wire_grounds *grounds)
{
    grounds->frame = show_var(at, grounds->type == WIRE_DROP ? F_G_DROP_FRAME : F_G_RESPAWN_FRAME);
    if (grounds->type == WIRE_RESPAWN)
        return;
    const uint8_t *start = at->reader.at;
    grounds->reason = (uint8_t)show_u8(at, F_G_REASON);
    if (at->item)
        proto_item_append_text(at->tree, ", for %s", ghost_reason_name(grounds->reason));
    if (wire_grounds_are_boot(grounds))
        derive_number(at, F_G_BOOT, cursor_since(at, start), grounds->peer);
    start = at->reader.at;
    grounds->detail = show_var(at, F_G_DETAIL);
    if (at->item && grounds->reason == GHOST_REASON_BAN)
        derive_number(at, F_G_BAN_CAUSE, cursor_since(at, start), grounds->detail);
    grounds->last_shared = show_var(at, F_G_LAST_SHARED);
}

static void show_other_half(cursor *at, const wire_grounds *grounds, const kept_message *message)
{
    for (const kept_decision *decision = message->play->last_decision; decision; decision = decision->earlier)
        if (decision->subject == grounds->peer)
            derive_link(at, grounds->type == WIRE_DROP ? F_G_RESPAWNED_IN : F_G_BOOTED_IN,
                        decision->other_half_in);
}

static void show_profile(cursor *at, const kept_grounds *facts, const wire_grounds *grounds, wire_bytes where,
                         ghost_peer_id origin)
{
    wmem_allocator_t *scope = at->datagram->pinfo->pool;
    if (cursor_is_visible(at))
        proto_item_append_text(at->tree, "; profile %s", grounds_profile(facts, grounds).text);
    if (cursor_wants(at, F_G_PAIR))
        proto_item_set_generated(
            put_text(at, F_G_PAIR, where, wmem_strdup_printf(scope, "%u:%u", origin, grounds->peer)));
    if (facts->profile != KEPT_PROFILE_UNKNOWN)
        derive_number(at, F_G_PROFILE, where, facts->profile);
    if (grounds->count) {
        derive_number(at, F_G_MEAN, where, facts->mean);
        derive_number(at, F_G_SD, where, facts->sd);
        derive_number(at, F_G_METRIC, where, facts->mean + facts->sd);
    }
    if (facts->limits)
        derive_number(at, F_G_THRESHOLD, (wire_bytes){0}, facts->limits->threshold);
}

static void show_sphere(cursor *at, const kept_grounds *facts)
{
    derive_message_link(at, F_G_CONSUMED_IN, facts->consumed);
    derive_message_link(at, F_G_BASIS_IN, facts->basis);
    if (facts->delay != KEPT_DELAY_UNKNOWN)
        derive_number(at, F_G_DELAY, (wire_bytes){0}, facts->delay);
    if (facts->sphere)
        proto_item_set_generated(
            proto_tree_add_uint64(at->tree, field_handles[F_G_SPHERE], at->tvb, 0, 0, facts->sphere));
    if (facts->has_distance)
        derive_number(at, F_G_DISTANCE, (wire_bytes){0}, facts->distance);
    if (facts->zone != KEPT_ZONE_UNKNOWN)
        derive_number(at, F_G_ZONE, (wire_bytes){0}, facts->zone);
}

void show_grounds(cursor *at, uint8_t type, const kept_message *message)
{
    wire_grounds grounds = {.type = type};
    grounds.peer = (ghost_peer_id)show_u16(at, F_G_SUBJECT);
    grounds.consumed = show_var(at, F_G_CONSUMED);
    grounds.basis = show_var(at, F_G_BASIS);
    const uint8_t *start = at->reader.at;
    grounds.count = (uint8_t)show_u8(at, F_G_COUNT);
    grounds.sum = show_var64(at, F_G_SUM);
    grounds.squares = show_var64(at, F_G_SQUARES);
    grounds.age = show_var(at, F_G_AGE);
    wire_bytes profile = cursor_since(at, start);
    if (type != WIRE_VIEW)
        show_change(at, &grounds);
    if (!message)
        return;
    show_other_half(at, &grounds, message);
    /* STATE-3 lets most other drops give their grounds as zeros, which are then no profile. */
    if (type == WIRE_DROP && !wire_grounds_are_boot(&grounds) && !grounds.count)
        return;
    kept_grounds facts = kept_weigh(at->datagram->record, message, &grounds);
    show_profile(at, &facts, &grounds, profile, message->origin);
    show_sphere(at, &facts);
}
