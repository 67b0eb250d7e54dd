/* What `check` has found, and its reports. */
#ifndef CHECK_RESULT_H
#define CHECK_RESULT_H

#include "check/reading.h"

#include <stdio.h>

enum {
    CHECK_MAX_KEPT = 10000, /* violations in a report; the rest are counted */
    CHECK_MAX_DIVERGENCES = 100,
    CHECK_MAX_CAUSES = 8,
    CHECK_MAX_SHOWN = 10 /* of one requirement, on the terminal */
};

/* From another command, which has made a capture and has findings of its own. Pointers may be NULL. */
typedef struct check_request {
    const char *program, *path, *key_log, *json_path;
    ghost_peer_id peer;
    const option_list *required;
    bool shows_table;
    const error_line *unmet;
    size_t unmet_count;
    const error_line *failure; /* makes the verdict an error, unless there is a violation */
    struct json_t *extra;      /* its members are added to the JSON */
} check_request;

typedef enum check_verdict {
    CHECK_PASS,
    CHECK_FAIL,
    CHECK_ERROR,
    CHECK_NO_TRAFFIC,
    CHECK_UNDECIDED /* no violation, on too little evidence to pass */
} check_verdict;

typedef struct check_result {
    const check_request *request; /* or NULL */
    reading input;
    ghost_peer_id only_peer;
    bool has_only_peer;
    const option_list *required;

    uint64_t violation_count;
    size_t kept_count;
    judge_violation kept[CHECK_MAX_KEPT];
    uint64_t violations_of[REQUIREMENT_COUNT];
    uint64_t divergence_count;
    judge_event divergences[CHECK_MAX_DIVERGENCES]; /* the first of them */

    /* Set by check_conclude. */
    judge_tally tallies[REQUIREMENT_COUNT]; /* of all the judged peers together */
    size_t peer_count, unmet_count;
    error_line unmet[OPTION_LIST_MAX]; /* why each --require fails */
    size_t undecided_count;
    error_line undecided[CHECK_MAX_CAUSES]; /* why the evidence is too little */
    bool failed;                            /* the capture was not judged to its end */
    error_line failure;
    check_verdict verdict;
} check_result;

bool check_judges_peer(const check_result *result, ghost_peer_id peer);
/* False, with the choices named, unless `name` is a level or the id of a MUST. */
bool check_can_require(const char *name, error_line *error);
void check_conclude(check_result *result);

/* Why a MUST of a required level was not judged. */
typedef enum check_gap {
    CHECK_NO_GAP,
    CHECK_NEEDS_RUN, /* no capture can show that it held */
    CHECK_NOT_EXERCISED,
    CHECK_NOT_DECIDED
} check_gap;

check_gap check_gap_of(const check_result *result, requirement_id id);
/* "pass", "fail", "error", "no-traffic" or "undecided". */
const char *check_verdict_name(const check_result *result);
/* "held", "violated", "not-exercised" or "undecidable". */
const char *check_outcome_name(judge_outcome outcome);

enum {
    CHECK_PEER_NAME_SIZE = 16
};

/* "peer 3" or "the server". Returns `out`. */
const char *check_peer_name(ghost_peer_id peer, char out[CHECK_PEER_NAME_SIZE]);

void check_print_violation(FILE *out, const check_result *result, const judge_violation *violation);
void check_print_event(FILE *out, const check_result *result, const judge_event *event);
void check_print_table(FILE *out, const check_result *result);
void check_print_summary(FILE *out, const check_result *result);
bool check_write_json(const char *path, const check_result *result, error_line *error);

#endif
