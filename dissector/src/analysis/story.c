/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Grounds in words. */
#include "analysis/grounds.h"

/* Made from integers, since the GUI's locale may write a decimal comma. */
#define MS "%u.%u"
#define IN_MS(microseconds) ((microseconds) + 50) / 1000, ((microseconds) + 50) / 100 % 10

const char *grounds_profile_text(wmem_allocator_t *scope, const standing *facts, const wire_grounds *grounds)
{
    switch (facts->profile) {
    case PROFILE_STALE:
        return wmem_strdup_printf(scope, "stale: no sample for " MS " ms > limit " MS " ms",
                                  IN_MS(grounds->age), IN_MS(facts->game->stale_limit));
    case PROFILE_YOUNG:
        return wmem_strdup_printf(scope, "young: %u of %u samples", grounds->count,
                                  MIN(facts->game->min_samples, facts->limits->window));
    case PROFILE_FAST:
    case PROFILE_SLOW:
        return wmem_strdup_printf(
            scope, "%s: mean " MS " + sd " MS " ms %s threshold " MS " ms",
            val_to_str_const(facts->profile, profile_names, ""), IN_MS(facts->mean), IN_MS(facts->sd),
            facts->profile == PROFILE_SLOW ? ">" : "<=", IN_MS(facts->limits->threshold));
    default:
        if (!grounds->count)
            return "empty";
        return wmem_strdup_printf(scope, "mean " MS " + sd " MS " ms, %s", IN_MS(facts->mean),
                                  IN_MS(facts->sd),
                                  facts->limits && facts->limits->metric ? "judged by the game's own metric"
                                                                         : "limits not yet seen");
    }
}

static const char *reason_text(wmem_allocator_t *scope, const standing *facts, const wire_grounds *grounds)
{
    const char *name = ghost_reason_name(grounds->reason);
    if (grounds->reason == GHOST_REASON_WAIT && facts->limits)
        return wmem_strdup_printf(scope, "wait, limit " MS " ms", IN_MS(facts->limits->max_wait));
    if (grounds->reason == GHOST_REASON_STALL && facts->game)
        return wmem_strdup_printf(scope, "stall, limit " MS " ms", IN_MS(facts->game->stall_limit));
    if (grounds->reason == GHOST_REASON_BAN)
        return wmem_strdup_printf(scope, "ban, %s", ghost_ban_cause_name(grounds->detail));
    if (grounds->reason == GHOST_REASON_REFUSAL)
        return wmem_strdup_printf(scope, "refusal by teammate %u", grounds->detail);
    if (!grounds->reason || grounds->reason > GHOST_REASON_UNREADABLE)
        return wmem_strdup_printf(scope, "unknown reason %u", grounds->reason);
    return name;
}

static const char *verb_of(const wire_grounds *grounds)
{
    if (grounds->type == WIRE_RESPAWN)
        return "respawns";
    return grounds_are_boot(grounds) ? "boots" : "drops";
}

const char *grounds_headline(wmem_allocator_t *scope, ghost_peer_id origin, const standing *facts,
                             const wire_grounds *grounds)
{
    if (grounds->type == WIRE_RESPAWN)
        return wmem_strdup_printf(scope, "%u respawns %u", origin, grounds->peer);
    const char *reason = reason_text(scope, facts, grounds);
    if (grounds->reason == GHOST_REASON_PROFILE && facts->profile == PROFILE_SLOW)
        reason = wmem_strdup_printf(scope, "profile " MS " > " MS " ms", IN_MS(facts->mean + facts->sd),
                                    IN_MS(facts->limits->threshold));
    else if (grounds->reason == GHOST_REASON_PROFILE && facts->profile == PROFILE_STALE)
        reason = "profile stale";
    return wmem_strdup_printf(scope, "%u %s %u (%s)", origin, verb_of(grounds), grounds->peer, reason);
}

const char *grounds_story(wmem_allocator_t *scope, ghost_peer_id origin, const standing *facts,
                          const wire_grounds *grounds)
{
    wmem_strbuf_t *text = wmem_strbuf_new(scope, "");
    wmem_strbuf_append_printf(text, "Peer %u %s peer %u at frame %u", origin, verb_of(grounds), grounds->peer,
                              grounds->frame);
    if (grounds->type == WIRE_DROP && grounds->reason != GHOST_REASON_PROFILE)
        wmem_strbuf_append_printf(text, " (%s)", reason_text(scope, facts, grounds));
    /* STATE-3 lets the other drops leave out their grounds. */
    if (grounds->type == WIRE_DROP && !grounds_are_boot(grounds))
        return wmem_strbuf_get_str(text);
    wmem_strbuf_append_printf(text, ": profile %s", grounds_profile_text(scope, facts, grounds));
    if (facts->delay == DELAY_HOLD)
        wmem_strbuf_append_printf(text, "; hold delay, last move %u frames ago",
                                  facts->frame - grounds->basis);
    else if (facts->delay == DELAY_PROXIMITY && grounds->type == WIRE_DROP)
        wmem_strbuf_append(text, "; proximity delay");
    if (facts->zone != ZONE_UNKNOWN)
        wmem_strbuf_append_printf(text, "; sphere %s%s", val_to_str_const(facts->zone, zone_names, ""),
                                  facts->zone == ZONE_MEETS ? " its own" : "");
    return wmem_strbuf_get_str(text);
}
