/* An incident in plain words, and the filter and command that lead to it. */
#include "incidents/fold.h"
#include "trace/ghost/words.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_NAMED = 6
};

const char *incident_kind_name(incident_kind kind)
{
    static const char *const names[] = {[INCIDENT_STUTTER] = "stutter",
                                        [INCIDENT_VIOLATION] = "violation",
                                        [INCIDENT_GAP] = "gap",
                                        [INCIDENT_BOOT] = "boot",
                                        [INCIDENT_TIMEOUT] = "timeout",
                                        [INCIDENT_BAN] = "ban",
                                        [INCIDENT_DIVERGENCE] = "divergence"};
    return names[kind];
}

/* "peer 2", "peers 1, 2 and 3", "12 peers" */
static words victims_of(const incident *which)
{
    size_t count = which->victim_count;
    if (count > MOST_NAMED)
        return words_of("%zu peers", count);
    words list = words_of("peer%s %u", count == 1 ? "" : "s", which->victims[0]);
    for (size_t i = 1; i < count; i++)
        list = words_of("%s%s%u", list.text, i + 1 == count ? " and " : ", ", which->victims[i]);
    return list;
}

static words network_cause(const diagnosis *found)
{
    words where = found->other ? words_of("The link between peers %u and %u",
                                          (unsigned)min_of(found->culprit, found->other),
                                          (unsigned)max_of(found->culprit, found->other))
                               : words_of("The connection of peer %u", found->culprit);
    if (found->is_widespread)
        where = words_of("The whole network");
    static const char *const faults[] = {[CAUSE_SLOW_LINK] = "was slow",
                                         [CAUSE_JITTER] = "had heavy jitter",
                                         [CAUSE_NARROW_LINK] = "was too narrow",
                                         [CAUSE_LOSSY_LINK] = "lost datagrams",
                                         [CAUSE_DEAD_LINK] = "was down"};
    if (found->loss > 0)
        return words_of("%s lost %.0f%% of its datagrams", where.text, 100 * found->loss);
    return words_of("%s %s", where.text, faults[found->cause]);
}

static words cause_of(const diagnosis *found, const symptom *worst)
{
    static const char *const deeds[CAUSE_COUNT] = {
        [CAUSE_SILENT_PEER] = "fell silent",
        [CAUSE_CRASH] = "crashed",
        [CAUSE_FROZEN_PEER] = "froze",
        [CAUSE_FROZEN_DROPPER] = "froze",
        [CAUSE_SLOW_APPLICATION] = "made its moves late",
        [CAUSE_LATE_COMMITMENTS] = "committed later than its round trip explains",
        [CAUSE_LOOK_AHEAD] = "held its commitment back",
        [CAUSE_WITHHELD_REVEAL] = "held its reveal back",
        [CAUSE_NO_ECHOES] = "stopped echoing",
        [CAUSE_CHEAT] = "cheated",
        [CAUSE_RACING_CLOCK] = "ran ahead of the game's time",
        [CAUSE_FAR_AHEAD] = "fell far behind",
        [CAUSE_UNREADABLE_MESSAGE] = "sent an unreadable message",
        [CAUSE_REFUSAL] = "was refused by a team",
        [CAUSE_DROPPER_FAULT] = "dropped a peer against the rules",
        [CAUSE_VIOLATION] = "broke the standard",
    };
    if (cause_is_network(found->cause))
        return network_cause(found);
    if (found->cause == CAUSE_DIVERGED)
        return words_of("The states of peers %u and %u parted", found->culprit, found->other);
    if (!deeds[found->cause])
        return words_of("Can't tell why");
    words party =
        found->culprit == WIRE_SERVER ? words_of("The server") : words_of("Peer %u", found->culprit);
    if (worst->kind == SYMPTOM_VIOLATION && found->cause == CAUSE_VIOLATION)
        return words_of("%s broke %s", party.text, requirements[worst->requirement].id);
    return words_of("%s %s", party.text, deeds[found->cause]);
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static words effect_of(const incident *which, const symptom *worst)
{
    words drops =
        which->drops > 1 ? words_of(" (%" PRIu64 " drops in all)", which->drops) : words_of("%s", "");
    switch (which->kind) {
    case INCIDENT_STUTTER:
        return words_of("%s stuttered, with %" PRIu64 " wait%s of up to %" PRId64 " ms",
                        victims_of(which).text, which->waits, plural(which->waits),
                        (which->longest_wait_us + 500) / 1000);
    case INCIDENT_VIOLATION:
        return words_of("%" PRIu64 " violation%s", which->violations, plural(which->violations));
    case INCIDENT_DIVERGENCE:
        return words_of("their digests first differ after frame %u", worst->frame);
    case INCIDENT_GAP:
        return words_of("peer %u missed messages of peer %u%s", worst->peer, worst->subject, drops.text);
    case INCIDENT_TIMEOUT:
        return words_of("peer %u timed peer %u out%s", worst->peer, worst->subject, drops.text);
    case INCIDENT_BAN:
        return words_of("peer %u was banned%s", worst->subject, drops.text);
    default:
        return words_of("peer %u %s peer %u%s", worst->peer,
                        wire_reason_is_boot(worst->reason) ? "booted" : "dropped", worst->subject,
                        drops.text);
    }
}

void word_incident(incident *which, const symptom *worst)
{
    const diagnosis *found = &which->diagnosis;
    snprintf(which->headline, sizeof which->headline, "%.110s: %s", cause_of(found, worst).text,
             effect_of(which, worst).text);
    which->shown_by = found->cause || found->culprit ? found->culprit : worst->peer;
    which->replay_as = worst->replay_as;
    which->replay_at = worst->replay_as ? worst->first_packet : 0;
}

static words epoch_time(int64_t first_ns, int64_t capture_us)
{
    int64_t us = max_of(first_ns / 1000 + capture_us, 0);
    return words_of("%" PRId64 ".%06" PRId64, us / 1000000, us % 1000000);
}

filter_text incident_filter(const incident *which, path_list files, int64_t first_ns)
{
    words packets = files.count > 1 ? words_of("frame.time_epoch >= %s && frame.time_epoch < %s",
                                               epoch_time(first_ns, which->start.capture_us).text,
                                               epoch_time(first_ns, which->end.capture_us + 1).text)
                                    : words_of("frame.number >= %" PRIu64 " && frame.number <= %" PRIu64,
                                               which->start.packet, which->end.packet);
    filter_text filter;
    snprintf(filter.text, sizeof filter.text, "%.200s && i3p.game == 0x%08" PRIx32 " && i3p.peer == %u",
             packets.text, which->game, which->shown_by);
    return filter;
}

char *incident_replay_command(const incident *which, path_list files)
{
    if (!which->replay_as)
        return NULL;
    words game = words_of("%08" PRIx32, which->game);
    words peer = words_of("%u", which->replay_as);
    words packet = words_of("%" PRIu64, which->replay_at);
    words name = words_of("cases/%s-%s", cause_name(which->diagnosis.cause), packet.text);
    const char *const before[] = {"ghost-conform", "replay", NULL};
    const char *const after[] = {"--game", game.text, "--as", peer.text, "--at",    packet.text,
                                 "--save", name.text, "--",   "ghost",   "adapter", NULL};
    return path_list_command(before, files, after);
}
