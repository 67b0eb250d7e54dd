/* All that a page shows. */
#ifndef REPORT_CONTENTS_H
#define REPORT_CONTENTS_H

#include "check/file_clocks.h"
#include "events.h"
#include "ladder.h"
#include "measures.h"
#include "report/page.h"

typedef struct page_contents {
    const page_request *request;
    reading input; /* the one under way */

    /* From the first reading. */
    capture_survey *survey;
    capture_census census;
    file_clocks clocks;
    json_t *capture; /* see describe_capture */
    uint64_t last_packet;

    /* From the second. */
    game_measures *measures[MOST_GAMES];
    packet_ladder ladders[MOST_INCIDENTS];
    error_line places[MOST_INCIDENTS]; /* of their key packets, in one of several files */
    size_t ladder_count;
    page_events events;
} page_contents;

/* These give the JSON that page/data.js describes, or NULL if memory ran out. */
json_t *describe_capture(const page_contents *contents);
json_t *describe_contents(const page_contents *contents, byte_list *values);

bool write_html(const char *path, const json_t *description, const byte_list *values, error_line *error);

#endif
