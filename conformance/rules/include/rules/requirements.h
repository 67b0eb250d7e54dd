/* The standard's requirements. The table is generated from spec/ at build time, so the two cannot differ. */
#ifndef RULES_REQUIREMENTS_H
#define RULES_REQUIREMENTS_H

/* Defines requirement_id: REQ_WIRE_1, REQ_BOOT_3 and so on, then REQUIREMENT_COUNT. */
#include "rules/requirement_ids.h"

#include <stdbool.h>

typedef struct requirement {
    const char *id;       /* "BOOT-3" */
    const char *strength; /* "MUST", "SHOULD" or "MAY" */
    const char *level;    /* "ghost" */
    const char *page;     /* "ghost.md" */
    const char *section;  /* "Booting" */
    const char *text;     /* UTF-8 Markdown on one line */
    bool is_must;
} requirement;

extern const requirement requirements[REQUIREMENT_COUNT];

/* In either case of letters. False if there is none. */
bool requirement_find(const char *id, requirement_id *found);

#endif
