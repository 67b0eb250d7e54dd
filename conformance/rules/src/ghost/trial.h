/* Tries a claim against each history that fits the traffic. It is a violation only if it fails in all. */
#ifndef JUDGE_GHOST_TRIAL_H
#define JUDGE_GHOST_TRIAL_H

#include "ghost/course.h"
#include "ghost/words.h"

enum {
    MOST_FINDINGS = 40
};

typedef struct finding {
    uint8_t rule; /* a requirement_id */
    fact holds;
} finding;

/* Something that a peer had to do at once, and had not done. */
typedef struct duty {
    requirement_id rule;
    ghost_time since;
    uint64_t packet;
    words undone;
} duty;

typedef struct trial {
    const moment *now;
    const claim *said;
    const sight *seen;
    unsigned other; /* the id of the peer that the claim is about */
    look view;      /* for the claim's frame */
    standing profile;
    fact teammate, was_teammate; /* by the offer in this message, and in the one before */
    fact bound, was_bound;
    fact racing;

    bool speaks;  /* violations are reported, not only counted */
    bool misfits; /* the claim names other messages than this history has consumed */
    size_t count, violations;
    finding findings[MOST_FINDINGS];
    const struct trial *reported; /* an earlier trial of the same claim, or NULL */
} trial;

/* Notes the outcome. True if a violation is to be reported now. */
bool trial_note(trial *t, requirement_id rule, fact holds);
uint64_t trial_evidence(const trial *t);

static inline bool trial_weigh(trial *t, requirement_id rule, fact situation, fact holds)
{
    if (situation == NO || (situation == MAYBE && holds == YES))
        return false;
    return trial_note(t, rule, situation == YES ? holds : MAYBE);
}

/* Where `situation` has arisen, `holds` must be true. The rest is the explanation, evaluated only if needed.
 */
#define EXPECT(t, rule, situation, holds, ...)                                                               \
    (trial_weigh(t, rule, situation, holds)                                                                  \
         ? judge_violated((t)->now->peer, rule, trial_evidence(t), __VA_ARGS__)                              \
         : (void)0)

/* The same for a rule that needs no other peer's messages, and so has only one history. */
bool tally_fact(trace_peer *peer, requirement_id rule, fact holds);
#define REQUIRE(peer, rule, holds, evidence, ...)                                                            \
    (tally_fact(peer, rule, holds) ? (void)0 : judge_violated(peer, rule, evidence, __VA_ARGS__))

/* Works out the terms, and applies no rule. */
void trial_begin(trial *t, const moment *now, const claim *said, const sight *seen);
/* If the claim is lawful in this history, counts it and gives true. */
bool trial_acquit(const moment *now, const claim *said, const sight *seen);
/* The same for a claim that has only an echo in it to judge. */
bool trial_acquit_echo(const moment *now, const claim *said, const sight *seen);
/* Reports what the claim shows to be wrong by itself, and counts nothing else. */
bool trial_preview(const moment *now, const claim *said);
/* Counts or reports the claim, and adds to the moment's survey. Gives the first history in which it is
 * lawful, or else the nearest to that. `previewed` is what trial_preview gave, or false. */
size_t trial_judge(moment *now, const claim *said, const sight *sights, size_t count, bool previewed,
                   bool *is_lawful);
/* After the last claim of a moment. */
void trial_conclude(const moment *now);
/* Whether the other must be dropped at once. */
bool trial_find_duty(const trial *t, duty *owed);

static inline fact is_awaited(const look *view)
{
    return both(view->meets, opposite(view->done));
}

static inline fact has_waited(const moment *now, const stance *at, ghost_time limit)
{
    if (at->frame > now->own.frame)
        return NO;
    return known_if(at->opened_at != TRACE_LONG_AGO, now->time - at->opened_at >= limit);
}

#endif
