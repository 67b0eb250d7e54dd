/* The incidents of `why`, for a terminal and as JSON. */
#ifndef CONFORM_WHY_INCIDENTS_H
#define CONFORM_WHY_INCIDENTS_H

#include "check/reading.h"
#include "explain/incidents.h"

#include <jansson.h>
#include <stdio.h>

enum {
    WHY_JSON_VERSION = 1
};

typedef struct why_output {
    FILE *text;
    const reading *input;
    bool names_games, has_span;
} why_output;

void why_print_ranking(const why_output *output, const capture_survey *survey);
bool why_write_ranking(const char *path, const why_output *output, const capture_survey *survey,
                       error_line *error);

json_t *why_incidents_json(const why_output *output, const capture_survey *survey);
json_t *why_game_json(uint32_t game);
/* Null for 0. */
json_t *why_peer_json(ghost_peer_id peer);

#endif
