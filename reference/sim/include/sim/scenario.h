/* Scenario files, as docs/games/simulator.md describes them. To add directives, see directive.h. */
#ifndef GHOST_SIM_SCENARIO_H
#define GHOST_SIM_SCENARIO_H

#include "sim/network.h"

#include "support/error.h"

enum {
    SIM_SCENARIO_VERSION = 1,
    SIM_MAX_GROUPS = 256,
    SIM_NAME_SIZE = 32,
    SIM_ABOUT_SIZE = 200
};

typedef struct {
    char name[SIM_NAME_SIZE];
    sim_node_set members;
} sim_group;

typedef struct {
    char about[SIM_ABOUT_SIZE];
    uint64_t duration_us; /* 0 if the file gives none: the caller has another way to end the run */
    uint64_t seed;
    uint64_t fingerprint; /* of its words, whatever the spacing and comments */
    unsigned peers;
    sim_group *groups; /* in the file's order */
    size_t group_count;
    sim_rule *rules; /* in the file's order */
    size_t rule_count;
} sim_scenario;

typedef struct sim_directive sim_directive;

/* More directives, and what they fill in. A list of extensions ends with {0}. */
typedef struct {
    const sim_directive *directives; /* ends with {0} */
    void *target;
} sim_extension;

/* `source` is a built-in scenario's name, or else a path ("-" for standard input). `extensions` may be NULL.
 * After a failure the scenario needs no freeing. */
bool sim_scenario_load(sim_scenario *scenario, const char *source, const sim_extension *extensions,
                       error_line *error);
/* `name` stands for the path in errors. */
bool sim_scenario_parse(sim_scenario *scenario, const char *name, const void *text, size_t size,
                        const sim_extension *extensions, error_line *error);
void sim_scenario_free(sim_scenario *scenario);

/* The built-in scenarios in alphabetical order; false past the last. */
bool sim_scenario_builtin(size_t index, char name[SIM_NAME_SIZE]);

/* NULL if there is no such built-in scenario. */
const char *sim_scenario_builtin_text(const char *name);

/* NULL if there is none. */
const sim_group *sim_scenario_group(const sim_scenario *scenario, const char *name);
/* A network with the scenario's peers, seed and rules. NULL if memory ran out. */
sim_network *sim_scenario_network(const sim_scenario *scenario);

#endif
