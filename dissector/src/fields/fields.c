/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "fields/fields.h"

#include "trace/kept_play.h"

int proto_i3p = -1, proto_ghost = -1;
int field_handles[FIELD_COUNT];
expert_field expert_handles[NOTE_KIND_COUNT];
int field_subtrees[FIELD_COUNT];
int subtree_i3p = -1, subtree_ghost = -1, subtree_finding = -1;
int cell_handles[NAMED_CELL_IDS][NAMED_CELL_IDS];

static const unit_name_string microseconds = {" µs", NULL};

#define NAMES(list, ...) const value_string list[] = {__VA_ARGS__, {0, NULL}};
#include "fields/names.def"
_Static_assert(KEPT_PROOF_UNVERIFIED == 2 && KEPT_DELAY_HOLD == 2 && KEPT_PROFILE_OWN_METRIC == 4 &&
                   KEPT_ZONE_OUTSIDE_BOOT_RADIUS == 2 && EVENT_DIVERGE == 15,
               "names.def has the values of these lists");

#define HEADING FT_NONE, BASE_NONE, NULL, 0
#define NUMBER(bits) FT_UINT##bits, BASE_DEC, NULL, 0
#define HEX(bits) FT_UINT##bits, BASE_HEX, NULL, 0
#define SIGNED FT_INT32, BASE_DEC, NULL, 0
#define MICROSECONDS(bits) FT_UINT##bits, BASE_DEC | BASE_UNIT_STRING, &microseconds, 0
#define DURATION FT_RELATIVE_TIME, BASE_NONE, NULL, 0
#define NAMED(bits, names) FT_UINT##bits, BASE_DEC, VALS(names), 0
#define NAMED_HEX(names) FT_UINT8, BASE_HEX, VALS(names), 0
#define BITS(names, mask) FT_UINT8, BASE_DEC, VALS(names), mask
#define PARTY FT_UINT16, BASE_DEC | BASE_SPECIAL_VALS, VALS(party_names), 0
#define FLAG(mask) FT_BOOLEAN, 8, NULL, mask
#define TRUTH FT_BOOLEAN, BASE_NONE, NULL, 0
#define BYTES FT_BYTES, BASE_NONE, NULL, 0
#define TEXT FT_STRING, BASE_NONE, NULL, 0
#define IP(version) FT_IPv##version, BASE_NONE, NULL, 0
/* The kind chooses the arrow in the packet list's margin. */
#define LINK(kind) FT_FRAMENUM, BASE_NONE, FRAMENUM_TYPE(FT_FRAMENUM_##kind), 0

#define FIELD(id, name, label, kind, description)                                                            \
    {&field_handles[F_##id], {label, name, kind, description, HFILL}},
/* NOLINTBEGIN(performance-no-int-to-ptr): FRAMENUM_TYPE passes a number as a pointer */
static hf_register_info i3p_fields[] = {
#include "fields/i3p_fields.def"
};
static hf_register_info ghost_fields[] = {
#include "fields/ghost_fields.def"
};
/* NOLINTEND(performance-no-int-to-ptr) */

#define EXPERT(id, name, group, severity, summary)                                                           \
    [NOTE_##id] = {&expert_handles[NOTE_##id], {name, PI_##group, PI_##severity, summary, EXPFILL}},
static ei_register_info experts[] = {
#include "fields/experts.def"
};
_Static_assert(G_N_ELEMENTS(experts) == NOTE_KIND_COUNT, "each kind of note is an expert item");

static void register_cells(void)
{
    static hf_register_info cells[NAMED_CELL_IDS * NAMED_CELL_IDS];
    for (int row = 0; row < NAMED_CELL_IDS; row++)
        for (int origin = 0; origin < NAMED_CELL_IDS; origin++) {
            wmem_allocator_t *scope = wmem_epan_scope();
            cell_handles[row][origin] = -1;
            cells[row * NAMED_CELL_IDS + origin] = (hf_register_info){
                &cell_handles[row][origin],
                {wmem_strdup_printf(scope, "Entry of peer %d for origin %d", row + 1, origin + 1),
                 wmem_strdup_printf(scope, "i3p.matrix.row%d.origin%d", row + 1, origin + 1), NUMBER(32),
                 "One cell of the matrix, own or relayed", HFILL}};
        }
    proto_register_field_array(proto_i3p, cells, G_N_ELEMENTS(cells));
}

void fields_register(void)
{
    int *subtrees[FIELD_COUNT + 3] = {&subtree_i3p, &subtree_ghost, &subtree_finding};
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        field_handles[i] = field_subtrees[i] = -1;
        subtrees[i + 3] = &field_subtrees[i];
    }
    proto_register_subtree_array(subtrees, G_N_ELEMENTS(subtrees));
    for (size_t i = 0; i < NOTE_KIND_COUNT; i++)
        expert_handles[i] = (expert_field)EI_INIT;

    proto_i3p = proto_register_protocol("I3P Game Transport", "I3P", "i3p");
    proto_register_field_array(proto_i3p, i3p_fields, G_N_ELEMENTS(i3p_fields));
    register_cells();
    expert_register_field_array(expert_register_protocol(proto_i3p), experts, FIRST_GHOST_NOTE);

    proto_ghost = proto_register_protocol("Ghost Game Protocol", "Ghost", "ghost");
    proto_register_field_array(proto_ghost, ghost_fields, G_N_ELEMENTS(ghost_fields));
    expert_register_field_array(expert_register_protocol(proto_ghost), experts + FIRST_GHOST_NOTE,
                                NOTE_KIND_COUNT - FIRST_GHOST_NOTE);
}
