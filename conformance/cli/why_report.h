/* The story of `why`, for a terminal and as JSON. */
#ifndef CONFORM_WHY_REPORT_H
#define CONFORM_WHY_REPORT_H

#include "explain/story.h"
#include "why_incidents.h"

void why_print(const why_output *output, const peer_story *story);
bool why_write_json(const char *path, const why_output *output, const peer_story *story, error_line *error);

#endif
