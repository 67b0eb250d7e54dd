/* The story of `why`, for a terminal and as JSON. */
#ifndef CONFORM_WHY_REPORT_H
#define CONFORM_WHY_REPORT_H

#include "explain/story.h"

#include <stdio.h>

void why_print(FILE *out, const peer_story *story, bool names_games);
bool why_write_json(const char *path, const peer_story *story, error_line *error);

#endif
