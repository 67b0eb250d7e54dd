/* What an expectation looks for, and the facts that it is matched against. */
#ifndef RUNNER_CASE_PATTERN_H
#define RUNNER_CASE_PATTERN_H

#include "case/values.h"

enum {
    PATTERN_MAX_TERMS = 32,
    FACT_MAX_VALUES = 256,
    FACT_POOL_SIZE = 32 * 1024
};

typedef enum term_operator {
    TERM_NOT_EQUAL,
    TERM_AT_MOST,
    TERM_AT_LEAST,
    TERM_HAS_NONE,
    TERM_EQUAL,
    TERM_LESS,
    TERM_MORE,
    TERM_HAS_ALL
} term_operator;

typedef struct term {
    const char *key;
    term_operator relation;
    const char *value; /* written as a fact would have it */
} term;

typedef struct pattern {
    bool is_precondition;
    bool has_requirement;
    requirement_id requirement;
    uint64_t least, most; /* matches */
    const char *kind;     /* "sent message" */
    const char *wanted;   /* the kind and terms, as they were written */
    size_t term_count;
    term terms[PATTERN_MAX_TERMS];
} pattern;

/* Something that the implementation did. A key that it lacks has the value "none". */
typedef struct fact {
    const char *kind;
    ghost_time time;
    uint64_t packet; /* or 0 */
    size_t count, used;
    const char *keys[FACT_MAX_VALUES], *values[FACT_MAX_VALUES];
    char pool[FACT_POOL_SIZE];
} fact;

/* By term_operator. */
extern const char *const pattern_operators[];
/* The keys whose values are sets of ids. */
extern const char pattern_set_keys[];
/* `list` has spaces between its keys. There "entry." stands for "entry.ID". */
bool pattern_has_key(const char *list, const char *key);

/* From the word "expect" or "given" to the end of the line. */
const pattern *pattern_parse(words *line);
/* How many of its terms hold, if each measured time may be off by `slack`. */
size_t pattern_score(const pattern *wanted, const fact *seen, ghost_time slack);
/* The fact's kind, and its values for the pattern's keys. */
void pattern_describe(const pattern *wanted, const fact *seen, char *out, size_t capacity);

void fact_begin(fact *seen, const char *kind, ghost_time time, uint64_t packet);
void fact_text(fact *seen, const char *key, const char *value);
void fact_number(fact *seen, const char *key, int64_t value);
void fact_flag(fact *seen, const char *key, bool value);
void fact_bytes(fact *seen, const char *key, wire_bytes bytes);
void fact_set(fact *seen, const char *key, const wire_set *set);
void fact_point(fact *seen, const char *key, ghost_point point);
void fact_address(fact *seen, const char *key, const ghost_address *address);
/* "NAME.ID", valid as long as the fact. */
const char *fact_key(fact *seen, const char *name, ghost_peer_id id);
/* Takes these peers out of its sets. False if the fact is about one of them, or was sent to one. */
bool fact_leave_out(fact *seen, const wire_set *peers);

#endif
