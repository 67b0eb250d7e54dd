/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The registered protocols, fields, expert items and subtrees. */
#ifndef GHOST_DISSECTOR_FIELDS_H
#define GHOST_DISSECTOR_FIELDS_H

#include "explain/notes.h"
#include "fields/compat.h"

#include <epan/expert.h>

typedef enum field_id {
#define FIELD(id, ...) F_##id,
#include "fields/i3p_fields.def"

#include "fields/ghost_fields.def"
#undef FIELD
    FIELD_COUNT
} field_id;

extern const value_string deny_names[];

extern int proto_i3p, proto_ghost;
extern int field_handles[FIELD_COUNT];
extern expert_field expert_handles[NOTE_KIND_COUNT];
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
