/* Why a peer was dropped or waited for. docs/inspect/why.md has the evidence for each cause. */
#ifndef EXPLAIN_CAUSE_H
#define EXPLAIN_CAUSE_H

#include "rules/findings.h"

typedef enum explain_cause {
    CAUSE_UNKNOWN,
    CAUSE_SLOW_LINK,
    CAUSE_JITTER,
    CAUSE_NARROW_LINK,
    CAUSE_LOSSY_LINK,
    CAUSE_DEAD_LINK,
    CAUSE_SILENT_PEER,
    CAUSE_CRASH,
    CAUSE_FROZEN_PEER,
    CAUSE_FROZEN_DROPPER,
    CAUSE_SLOW_APPLICATION,
    CAUSE_HELD_UP,
    CAUSE_LOOK_AHEAD,
    CAUSE_WITHHELD_REVEAL,
    CAUSE_NO_ECHOES,
    CAUSE_CHEAT,
    CAUSE_RACING_CLOCK,
    CAUSE_FAR_AHEAD,
    CAUSE_UNREADABLE_MESSAGE,
    CAUSE_REFUSAL,
    CAUSE_LEFT,
    CAUSE_MOVED_AWAY,
    CAUSE_DROPPER_FAULT,
    CAUSE_VIOLATION,
    CAUSE_LATE_COMMITMENTS,
    CAUSE_DIVERGED,
    CAUSE_COUNT
} explain_cause;

/* How far a fault of the network reaches. */
typedef enum explain_place {
    PLACE_NONE, /* it is not the network's, or no third peer tells */
    PLACE_LINK,
    PLACE_PEER,
    PLACE_DROPPER
} explain_place;

typedef struct diagnosis {
    explain_cause cause;
    explain_place place;
    /* The peer at fault, or whose connection is; 0 if unknown. With `other`, the fault lies between the two,
     * and if it has one direction, that is from `culprit`. */
    ghost_peer_id culprit, other;
    bool is_widespread; /* the other links of both fared the same */
    bool is_slight;     /* it may have mattered, and nothing else was found */
    double loss;        /* for CAUSE_LOSSY_LINK, the share in the worse direction */
    char text[2 * JUDGE_MESSAGE_SIZE];
} diagnosis;

static inline bool cause_is_network(explain_cause cause)
{
    return cause >= CAUSE_SLOW_LINK && cause <= CAUSE_DEAD_LINK;
}

/* As reports give them. PLACE_NONE has NULL. */
const char *cause_name(explain_cause cause);
const char *place_name(explain_place place);
/* The wider cause that it is a form of, or itself: jitter is a slow link, and a crash a silent peer. */
explain_cause cause_family(explain_cause cause);

#endif
