/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The registered protocols, fields, expert items and subtrees. */
#ifndef GHOST_DISSECTOR_FIELDS_H
#define GHOST_DISSECTOR_FIELDS_H

#include "compat.h"

#include <epan/expert.h>

typedef enum field_id {
#define FIELD(id, ...) F_##id,
#include "fields/i3p_fields.def"

#include "fields/ghost_fields.def"
#undef FIELD
    FIELD_COUNT
} field_id;

typedef enum expert_id {
#define EXPERT(id, ...) E_##id,
#include "fields/experts.def"
#undef EXPERT
    EXPERT_COUNT,
    FIRST_GHOST_EXPERT = E_G_UNREADABLE
} expert_id;

/* The values of the derived fields. Filters hold these numbers, so they never change. */
typedef enum proof {
    PROOF_BAD,
    PROOF_GOOD,
    PROOF_UNVERIFIED
} proof;

typedef enum delay_kind {
    DELAY_NONE,
    DELAY_PROXIMITY,
    DELAY_HOLD,
    DELAY_UNKNOWN
} delay_kind;

typedef enum zone {
    ZONE_MEETS,
    ZONE_INSIDE_BOOT_RADIUS,
    ZONE_OUTSIDE_BOOT_RADIUS,
    ZONE_UNKNOWN
} zone;

typedef enum profile_state {
    PROFILE_FAST,
    PROFILE_SLOW,
    PROFILE_YOUNG,
    PROFILE_STALE,
    PROFILE_OWN_METRIC,
    PROFILE_UNKNOWN
} profile_state;

typedef enum event_kind {
    EVENT_NONE,
    EVENT_JOIN,
    EVENT_LEAVE,
    EVENT_REMOVE,
    EVENT_GAP,
    EVENT_RELAY,
    EVENT_BOOT,
    EVENT_DROP,
    EVENT_RESPAWN,
    EVENT_BAN,
    EVENT_SKIP,
    EVENT_BOND,
    EVENT_UNBOND,
    EVENT_REFUSE,
    EVENT_UNREFUSE
} event_kind;

extern const value_string delay_names[], zone_names[], profile_names[], event_names[], deny_names[];

extern int proto_i3p, proto_ghost;
extern int field_handles[FIELD_COUNT];
extern expert_field expert_handles[EXPERT_COUNT];
/* Wireshark remembers what is expanded by subtree, so each field has its own. */
extern int field_subtrees[FIELD_COUNT];
extern int subtree_i3p, subtree_ghost, subtree_finding;

/* A filter cannot pair a row with a column, so the cells of the lowest ids get a numeric field each. */
enum {
    NAMED_CELL_IDS = 16
};
extern int cell_handles[NAMED_CELL_IDS][NAMED_CELL_IDS];

void fields_register(void);

#endif
