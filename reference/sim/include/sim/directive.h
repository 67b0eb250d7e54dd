/* For those who add directives to scenario files; broadcast.c is a short example.
 *
 * A directive's function reads the words after its name. Every reader here either consumes its words or fails
 * the file with "FILE:LINE: cause" and returns false, so a function is one chain of &&. */
#ifndef GHOST_SIM_DIRECTIVE_H
#define GHOST_SIM_DIRECTIVE_H

#include "sim/scenario.h"

#include "support/words.h"

#define SIM_MAX_TIME_US (INT64_C(24) * 3600 * 1000000)

typedef struct {
    sim_scenario *scenario; /* as read so far */
    uint64_t start_us;      /* from "at TIME"; otherwise 0 */
    uint64_t end_us;        /* from "at TIME for DURATION"; otherwise SIM_NEVER */

    /* For the readers alone. */
    text_line text;
    words words; /* those of `text` that are still to be read */
    const sim_directive *directive;
} sim_line;

enum {
    SIM_ONCE = 1,      /* may appear only once */
    SIM_AT = 2,        /* may follow "at TIME" */
    SIM_AT_FOR = 2 | 4 /* may also follow "at TIME for DURATION" */
};

struct sim_directive {
    const char *name;
    const char *usage; /* shown when a word is missing or out of place */
    unsigned flags;
    bool (*read)(sim_line *line, void *target);
};

#define sim_line_fail(line, ...) words_fail(&(line)->words, __VA_ARGS__)
/* Fails with "expected WHAT, found WORD" and the directive's usage. */
bool sim_line_expected(sim_line *line, const char *what);
bool sim_line_ended(const sim_line *line);

/* Whether the next word is `keyword`, in any case. */
bool sim_next_is(const sim_line *line, const char *keyword);
/* Consumes the next word if it is `keyword`. Never fails the file. */
bool sim_accept(sim_line *line, const char *keyword);
bool sim_expect(sim_line *line, const char *keyword);
/* The word is valid until the directive's function returns. */
bool sim_read_word(sim_line *line, const char *what, const char **word);
bool sim_read_choice(sim_line *line, const char *const *choices, int *index);
bool sim_read_unsigned(sim_line *line, uint64_t min, uint64_t max, uint64_t *value);
/* A unit may be joined to its number or follow it: 16ms, 16 ms. */
bool sim_read_duration(sim_line *line, uint64_t min_us, uint64_t *us);
bool sim_read_share(sim_line *line, double *share);
bool sim_read_bytes(sim_line *line, uint64_t min, uint64_t max, uint64_t *bytes);
bool sim_read_rate(sim_line *line, uint64_t *bits_per_s);
/* Numbers, ranges, groups and "all", parted by commas. Only sim_read_nodes takes "server", and counts it in
 * "all". */
bool sim_read_peers(sim_line *line, sim_node_set *set);
bool sim_read_nodes(sim_line *line, sim_node_set *set);

/* link, cut, partition and heal. */
extern const sim_directive sim_link_directives[];

#endif
