#include "explain/grounds.h"

#include <stdio.h>

/* Made from integers, since a host such as Wireshark may have set a locale with a decimal comma. */
#define MS "%u.%u"
#define IN_MS(microseconds) ((microseconds) + 50) / 1000, ((microseconds) + 50) / 100 % 10

const char *zone_name(uint32_t zone)
{
    static const char *const names[] = {[KEPT_ZONE_MEETS] = "meets",
                                        [KEPT_ZONE_INSIDE_BOOT_RADIUS] = "inside the boot radius",
                                        [KEPT_ZONE_OUTSIDE_BOOT_RADIUS] = "outside the boot radius"};
    return names[zone];
}

words grounds_profile(const kept_grounds *facts, const wire_grounds *grounds)
{
    bool is_slow = facts->profile == KEPT_PROFILE_SLOW;
    switch (facts->profile) {
    case KEPT_PROFILE_STALE:
        return words_of("stale: no sample for " MS " ms > limit " MS " ms", IN_MS(grounds->age),
                        IN_MS(facts->game->stale_limit));
    case KEPT_PROFILE_YOUNG:
        return words_of("young: %u of %u samples", grounds->count,
                        (unsigned)min_of(facts->game->min_samples, facts->limits->window));
    case KEPT_PROFILE_FAST:
    case KEPT_PROFILE_SLOW:
        return words_of("%s: mean " MS " + sd " MS " ms %s threshold " MS " ms", is_slow ? "slow" : "fast",
                        IN_MS(facts->mean), IN_MS(facts->sd),
                        is_slow ? ">" : "<=", IN_MS(facts->limits->threshold));
    default:
        if (!grounds->count)
            return words_of("empty");
        return words_of("mean " MS " + sd " MS " ms, %s", IN_MS(facts->mean), IN_MS(facts->sd),
                        facts->limits && facts->limits->metric ? "judged by the game's own metric"
                                                               : "limits not yet seen");
    }
}

static words reason_of(const kept_grounds *facts, const wire_grounds *grounds)
{
    if (grounds->reason == GHOST_REASON_PROFILE && facts->profile == KEPT_PROFILE_SLOW)
        return words_of("profile " MS " > " MS " ms", IN_MS(facts->mean + facts->sd),
                        IN_MS(facts->limits->threshold));
    if (grounds->reason == GHOST_REASON_PROFILE && facts->profile == KEPT_PROFILE_STALE)
        return words_of("profile stale");
    if (facts->deadline)
        return words_of("%s, no %s frame %u in " MS " ms", ghost_reason_name(grounds->reason),
                        facts->deadline == KEPT_DEADLINE_ANSWER ? "answer to" : "reveal for",
                        facts->late_frame, IN_MS(facts->limit));
    if (grounds->reason == GHOST_REASON_WAIT && facts->limits && !facts->is_pipelined)
        return words_of("wait, limit " MS " ms", IN_MS(facts->limits->max_wait));
    if (grounds->reason == GHOST_REASON_STALL && facts->game && !facts->is_pipelined)
        return words_of("stall, limit " MS " ms", IN_MS(facts->game->stall_limit));
    if (grounds->reason == GHOST_REASON_BAN)
        return words_of("ban, %s", ghost_ban_cause_name(grounds->detail));
    if (grounds->reason == GHOST_REASON_REFUSAL)
        return words_of("refusal by teammate %u", grounds->detail);
    if (!grounds->reason || grounds->reason > GHOST_REASON_UNREADABLE)
        return words_of("unknown reason %u", grounds->reason);
    return words_of("%s", ghost_reason_name(grounds->reason));
}

static const char *verb_of(const wire_grounds *grounds)
{
    if (grounds->type == WIRE_RESPAWN)
        return "respawns";
    return wire_grounds_are_boot(grounds) ? "boots" : "drops";
}

words grounds_headline(ghost_peer_id origin, const kept_grounds *facts, const wire_grounds *grounds)
{
    words decision = words_of("%u %s %u", origin, verb_of(grounds), grounds->peer);
    return grounds->type == WIRE_RESPAWN ? decision
                                         : words_of("%s (%s)", decision.text, reason_of(facts, grounds).text);
}

static words delay_and_sphere(const kept_grounds *facts, const wire_grounds *grounds)
{
    words delay = {""};
    if (facts->delay == KEPT_DELAY_HOLD)
        delay = words_of("; hold delay, last move %u frames ago", facts->frame - grounds->basis);
    else if (facts->delay == KEPT_DELAY_PROXIMITY && grounds->type == WIRE_DROP)
        delay = words_of("; proximity delay");
    if (facts->zone == KEPT_ZONE_UNKNOWN)
        return delay;
    bool is_near = facts->zone != KEPT_ZONE_OUTSIDE_BOOT_RADIUS;
    if (grounds->type == WIRE_RESPAWN && is_near && facts->game->rejoin_after)
        return words_of("%s; it comes in range, which takes keeping pace for at least " MS " ms", delay.text,
                        IN_MS(facts->game->rejoin_after));
    return words_of("%s; sphere %s%s", delay.text, zone_name(facts->zone),
                    facts->zone == KEPT_ZONE_MEETS ? " its own" : "");
}

void grounds_sentence(ghost_peer_id origin, const kept_grounds *facts, const wire_grounds *grounds,
                      char text[GROUNDS_SENTENCE_SIZE])
{
    words decision =
        words_of("Peer %u %s peer %u at frame %u", origin, verb_of(grounds), grounds->peer, grounds->frame);
    if (grounds->type == WIRE_DROP && grounds->reason != GHOST_REASON_PROFILE)
        decision = words_of("%s (%s)", decision.text, reason_of(facts, grounds).text);
    /* STATE-3 lets the other drops leave out their grounds. */
    if (grounds->type == WIRE_DROP && !wire_grounds_are_boot(grounds))
        snprintf(text, GROUNDS_SENTENCE_SIZE, "%s", decision.text);
    else
        snprintf(text, GROUNDS_SENTENCE_SIZE, "%s: profile %s%s", decision.text,
                 grounds_profile(facts, grounds).text, delay_and_sphere(facts, grounds).text);
}
