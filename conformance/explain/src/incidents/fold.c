/* Symptoms that have one cause become one incident. Those with a cause of their own go first; those that only
 * follow from another trouble, or have no known cause, then join the incident that they touch. */
#include "incidents/fold.h"

#include "trace/trace.h"

#include <string.h>

enum {
    JOINS_WITHIN = 2 * SECOND,
    AFTERMATH = 4 * SECOND, /* a peer that fell behind is waited for until it has caught up */
    MOST_READINGS = 8,
    MOST_SEARCHED = 256 /* groups, for one to join */
};

/* One diagnosis, and how many of a group's symptoms share it. */
typedef struct reading {
    const symptom *first;
    size_t votes;
} reading;

typedef struct group {
    incident incident;
    const symptom *worst, *first_violation;
    reading readings[MOST_READINGS];
    int64_t harm;
    size_t serial, symptoms, slight;
} group;

typedef LIST(group) groups;

static bool is_routine(const symptom *seen)
{
    return seen->diagnosis.cause == CAUSE_LEFT || seen->diagnosis.cause == CAUSE_MOVED_AWAY;
}

static bool is_secondary(const symptom *seen)
{
    explain_cause cause = seen->diagnosis.cause;
    return cause == CAUSE_UNKNOWN || cause == CAUSE_HELD_UP || cause == CAUSE_REFUSAL ||
           cause == CAUSE_FAR_AHEAD || seen->diagnosis.is_slight || seen->kind == SYMPTOM_VIOLATION;
}

static bool is_misconduct(explain_cause cause)
{
    return cause == CAUSE_CHEAT || cause == CAUSE_LOOK_AHEAD || cause == CAUSE_WITHHELD_REVEAL ||
           cause == CAUSE_RACING_CLOCK || cause == CAUSE_VIOLATION || cause == CAUSE_DROPPER_FAULT ||
           cause == CAUSE_NO_ECHOES || cause == CAUSE_UNREADABLE_MESSAGE || cause == CAUSE_LATE_COMMITMENTS;
}

static bool is_lateness(explain_cause cause)
{
    return cause == CAUSE_SLOW_APPLICATION || cause == CAUSE_LATE_COMMITMENTS;
}

static explain_cause cause_of(const symptom *seen)
{
    return seen->diagnosis.cause == CAUSE_FROZEN_DROPPER ? CAUSE_FROZEN_PEER : seen->diagnosis.cause;
}

static bool blames(const diagnosis *found, ghost_peer_id peer)
{
    return peer && (found->culprit == peer || found->other == peer);
}

static bool blame_the_same(const diagnosis *a, const diagnosis *b)
{
    return (a->culprit == b->culprit && a->other == b->other) ||
           (a->culprit == b->other && a->other == b->culprit);
}

static bool has_same_root(const symptom *known, const symptom *seen)
{
    const diagnosis *a = &known->diagnosis;
    const diagnosis *b = &seen->diagnosis;
    bool share_a_peer = blames(a, b->culprit) || blames(a, b->other);
    if (a->cause == CAUSE_DIVERGED || b->cause == CAUSE_DIVERGED)
        return share_a_peer && a->cause == b->cause;
    if (seen->kind == SYMPTOM_VIOLATION)
        return share_a_peer && is_misconduct(a->cause) &&
               (known->kind != SYMPTOM_VIOLATION || known->requirement == seen->requirement ||
                a->cause == CAUSE_RACING_CLOCK);
    if (is_secondary(seen))
        return share_a_peer || blames(a, seen->subject) || blames(a, seen->peer) ||
               (is_secondary(known) ? known->kind != SYMPTOM_VIOLATION
                                    : b->cause == CAUSE_HELD_UP || !b->culprit);
    if (cause_is_network(a->cause) && cause_is_network(b->cause))
        return (a->other && b->other && (a->place == PLACE_LINK && b->place == PLACE_LINK))
                   ? blame_the_same(a, b)
                   : share_a_peer || (a->cause == b->cause && !a->place && !b->place);
    return share_a_peer &&
           (cause_of(known) == cause_of(seen) || (is_lateness(a->cause) && is_lateness(b->cause)) ||
            (is_misconduct(a->cause) && is_misconduct(b->cause)));
}

static bool is_victim(const incident *which, ghost_peer_id peer)
{
    for (size_t i = 0; i < which->victim_count; i++)
        if (which->victims[i] == peer)
            return true;
    return false;
}

static bool belongs(const group *known, const symptom *seen)
{
    const incident *which = &known->incident;
    if (which->game != seen->game || seen->at.capture_us < which->start.capture_us - JOINS_WITHIN ||
        seen->start.capture_us > which->end.capture_us + (is_secondary(seen) ? AFTERMATH : JOINS_WITHIN))
        return false;
    /* It has a cause of its own, so it can only be the aftermath of another. */
    if (seen->diagnosis.is_slight && seen->at.capture_us < which->start.capture_us - SECOND / 2)
        return false;
    if (seen->diagnosis.cause == CAUSE_HELD_UP && is_victim(which, seen->diagnosis.culprit))
        return true;
    for (size_t i = 0; i < MOST_READINGS && known->readings[i].first; i++)
        if (has_same_root(known->readings[i].first, seen))
            return true;
    return false;
}

static incident_kind kind_of(const symptom *seen)
{
    static const incident_kind kinds[] = {[SYMPTOM_WAIT] = INCIDENT_STUTTER,
                                          [SYMPTOM_DROP] = INCIDENT_BOOT,
                                          [SYMPTOM_BAN] = INCIDENT_BAN,
                                          [SYMPTOM_GAP] = INCIDENT_GAP,
                                          [SYMPTOM_TIMEOUT] = INCIDENT_TIMEOUT,
                                          [SYMPTOM_VIOLATION] = INCIDENT_VIOLATION,
                                          [SYMPTOM_DIVERGENCE] = INCIDENT_DIVERGENCE};
    uint32_t reason = seen->kind == SYMPTOM_DROP ? seen->reason : 0;
    if (reason == GHOST_REASON_BAN)
        return INCIDENT_BAN;
    if (reason == GHOST_REASON_TIMEOUT)
        return INCIDENT_TIMEOUT;
    return reason == GHOST_REASON_GAP ? INCIDENT_GAP : kinds[seen->kind];
}

/* Roughly the play that it cost, in microseconds. */
static int64_t harm_of(const symptom *seen)
{
    static const int64_t seconds[] = {
        [INCIDENT_VIOLATION] = 1, [INCIDENT_DIVERGENCE] = 1, [INCIDENT_GAP] = 2,
        [INCIDENT_BOOT] = 2,      [INCIDENT_TIMEOUT] = 10,   [INCIDENT_BAN] = 60};
    return seconds[kind_of(seen)] * SECOND + seen->waited_us;
}

static void add_victim(incident *which, ghost_peer_id peer)
{
    if (!peer || which->victim_count == INCIDENT_MOST_VICTIMS || is_victim(which, peer))
        return;
    size_t at = which->victim_count++;
    for (; at && which->victims[at - 1] > peer; at--)
        which->victims[at] = which->victims[at - 1];
    which->victims[at] = peer;
}

static void add_packet(incident *which, uint64_t packet)
{
    size_t at = 0;
    while (at < which->packet_count && which->packets[at] < packet)
        at++;
    if (at == INCIDENT_MOST_PACKETS || (at < which->packet_count && which->packets[at] == packet))
        return;
    which->packet_count += which->packet_count < INCIDENT_MOST_PACKETS;
    memmove(which->packets + at + 1, which->packets + at, (which->packet_count - 1 - at) * sizeof packet);
    which->packets[at] = packet;
}

static void vote(group *known, const symptom *seen)
{
    if (known->readings[0].first && is_secondary(seen) && !is_secondary(known->readings[0].first))
        return;
    for (reading *one = known->readings; one < known->readings + MOST_READINGS; one++) {
        if (one->first && (cause_of(one->first) != cause_of(seen) ||
                           !blame_the_same(&one->first->diagnosis, &seen->diagnosis)))
            continue;
        if (!one->first || one->first->diagnosis.cause == CAUSE_FROZEN_DROPPER)
            one->first = seen;
        /* What comes later may be the aftermath, in which the repairs themselves load the links. */
        bool is_early = seen->start.capture_us < known->incident.start.capture_us + SECOND / 2;
        one->votes += (seen->kind == SYMPTOM_WAIT ? seen->count : 1) * (is_early ? 3 : 1);
        return;
    }
}

static void join(group *known, const symptom *seen)
{
    incident *which = &known->incident;
    bool parts_earlier = seen->kind == SYMPTOM_DIVERGENCE && known->worst &&
                         known->worst->kind == seen->kind && seen->frame < known->worst->frame;
    if (!known->worst || kind_of(seen) > which->kind || parts_earlier) {
        known->worst = seen;
        which->kind = kind_of(seen);
    }
    if (seen->start.capture_us < which->start.capture_us)
        which->start = seen->start;
    if (seen->at.capture_us > which->end.capture_us)
        which->end = seen->at;
    add_victim(which, seen->kind == SYMPTOM_WAIT ? seen->peer : seen->subject);
    add_packet(which, seen->first_packet);
    which->drops += seen->kind == SYMPTOM_DROP;
    which->waits += seen->kind == SYMPTOM_WAIT ? seen->count : 0;
    which->violations += seen->kind == SYMPTOM_VIOLATION ? seen->count : 0;
    which->waited_us += seen->waited_us;
    which->longest_wait_us = max_of(which->longest_wait_us, seen->longest_wait_us);
    known->harm += harm_of(seen);
    if (seen->kind == SYMPTOM_VIOLATION && !known->first_violation)
        known->first_violation = seen;
    known->symptoms++;
    known->slight += seen->diagnosis.is_slight;
    vote(known, seen);
}

static int64_t time_between(const group *known, const symptom *seen)
{
    return max_of(0, max_of(known->incident.start.capture_us - seen->at.capture_us,
                            seen->start.capture_us - known->incident.end.capture_us));
}

/* Of two that it could belong to, the nearer in time, or else the worse. */
static bool fits_better(const group *a, const group *b, const symptom *seen)
{
    int64_t nearer = time_between(b, seen) - time_between(a, seen);
    return nearer ? nearer > 0 : a->harm > b->harm;
}

/* The serial of the group that it joined or began, from 1; 0 if memory ran out. */
static size_t place(groups *all, const symptom *seen, size_t near)
{
    group *found = NULL;
    for (size_t i = near > MOST_SEARCHED ? near - MOST_SEARCHED : 0; i < all->count; i++) {
        group *known = &all->items[i];
        if (i >= near + MOST_SEARCHED && i + MOST_SEARCHED < all->count)
            i = all->count - MOST_SEARCHED;
        if (belongs(known, seen) && (!found || fits_better(known, found, seen)))
            found = known;
    }
    if (!found && (found = list_add(all)))
        *found = (group){.incident = {.game = seen->game, .start = seen->start, .end = seen->at},
                         .serial = all->count};
    if (found)
        join(found, seen);
    return found ? found->serial : 0;
}

/* The cause with the most votes, and then its most common culprit. A cheat or a racing clock is proved,
 * whatever led up to it. */
static const symptom *best_reading(const group *known)
{
    const symptom *best = known->worst;
    if (best->kind == SYMPTOM_DIVERGENCE)
        return best;
    size_t most = 0;
    for (const reading *one = known->readings; one < known->readings + MOST_READINGS && one->first; one++) {
        size_t votes = 0;
        for (size_t i = 0; i < MOST_READINGS && known->readings[i].first; i++)
            votes +=
                cause_of(known->readings[i].first) == cause_of(one->first) ? known->readings[i].votes : 0;
        const diagnosis *found = &one->first->diagnosis;
        bool is_a_lead = found->cause != CAUSE_HELD_UP && (found->cause || found->culprit);
        bool is_proved = found->cause == CAUSE_CHEAT || found->cause == CAUSE_RACING_CLOCK;
        size_t score = (is_proved ? 1U << 20 : 0) + (is_a_lead ? votes : 0);
        score = (score << 8) + (size_t)min_of((int64_t)one->votes, UINT8_MAX);
        if (score > most) {
            most = score;
            best = one->first;
        }
    }
    return best;
}

/* Being held up only passes the question on, and a slight fault must account for most of what happened. */
static bool is_answer(const diagnosis *found, const group *known)
{
    if (!found->is_slight)
        return found->cause != CAUSE_HELD_UP;
    /* A game rides out a few percent of loss, unless something else has gone wrong too. */
    bool is_too_little = found->cause == CAUSE_LOSSY_LINK && found->loss > 0 && found->loss < 0.08;
    return !is_too_little && known->slight * 2 >= known->symptoms;
}

/* The test worth saving is of the peer that broke the rule, not of one that dropped it for that. */
static void replay_the_violator(incident *which, const symptom *violation)
{
    if (which->diagnosis.cause != CAUSE_VIOLATION || !violation ||
        violation->peer != which->diagnosis.culprit || violation->replay_as != violation->peer)
        return;
    which->replay_as = violation->replay_as;
    which->replay_at = violation->replay_as ? violation->first_packet : 0;
}

static bool is_wanted(const incident *which, const survey_settings *settings)
{
    return (which->kind != INCIDENT_STUTTER || which->waited_us >= SHORTEST_STUTTER) &&
           (!settings->from_us || which->end.capture_us >= settings->from_us) &&
           (!settings->to_us || which->start.capture_us <= settings->to_us);
}

static int compare_groups(const void *a, const void *b)
{
    const group *first = a;
    const group *second = b;
    return first->harm != second->harm ? order_of(second->harm, first->harm)
                                       : order_of((int64_t)first->serial, (int64_t)second->serial);
}

/* `serials` has each symptom's group. */
static bool publish(capture_survey *survey, const survey_settings *settings, groups *all,
                    const size_t *serials)
{
    size_t *ranks = calloc(all->count + 1, sizeof *ranks);
    bool has_memory = ranks;
    list_sort(all, compare_groups);
    for (size_t i = 0; has_memory && i < all->count; i++) {
        const group *known = &all->items[i];
        if (!is_wanted(&known->incident, settings))
            continue;
        incident *which = list_add(&survey->incidents);
        has_memory = which;
        if (!which)
            break;
        *which = known->incident;
        which->diagnosis = best_reading(known)->diagnosis;
        if (!is_answer(&which->diagnosis, known)) {
            which->diagnosis.cause = CAUSE_UNKNOWN;
            which->diagnosis.loss = 0;
        }
        word_incident(which, known->worst);
        replay_the_violator(which, known->first_violation);
        ranks[known->serial] = survey->incidents.count;
    }
    for (size_t i = 0; has_memory && i < survey->symptoms.count; i++)
        if (ranks[serials[i]])
            survey->symptoms.items[i].incident = &survey->incidents.items[ranks[serials[i]] - 1];
    free(ranks);
    return has_memory;
}

bool fold_symptoms(capture_survey *survey, const survey_settings *settings)
{
    groups all = {0};
    size_t *serials = calloc(survey->symptoms.count + 1, sizeof *serials);
    bool has_memory = serials;
    for (int secondary = 0; secondary < 2; secondary++) {
        size_t near = 0;
        for (size_t i = 0; has_memory && i < survey->symptoms.count; i++) {
            const symptom *seen = &survey->symptoms.items[i];
            if (!is_routine(seen) && is_secondary(seen) == secondary)
                has_memory = (serials[i] = place(&all, seen, near)) != 0;
            near = serials[i] && !is_secondary(seen) ? serials[i] : near;
        }
    }
    has_memory = has_memory && publish(survey, settings, &all, serials);
    free(serials);
    free(all.items);
    return has_memory;
}
