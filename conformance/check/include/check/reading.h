/* Feeds a capture, a pipe or a live interface to the rule engine. */
#ifndef CHECK_READING_H
#define CHECK_READING_H

#include "capture/capture.h"
#include "judge/judge.h"
#include "support/moment.h"
#include "support/options.h"
#include "support/path_list.h"
#include "support/progress.h"

#include <stdio.h>

/* Set `files` or `interface`, and whichever of the rest are wanted. */
typedef struct reading_settings {
    path_list files; /* read as one capture; "-" is standard input */
    const char *interface, *filter;
    bool is_not_promiscuous;
    int64_t duration_us; /* stop after this long; 0 for never */
    option_list key_logs;
    bool spares_scripted;     /* heed a comment that says who is scripted */
    bool ends_at_damage;      /* damage after some traffic is no failure, and is kept in `damage` */
    judge_settings callbacks; /* its `keys` is set from the logs */
    /* Called for every frame, after the callbacks that it caused. False, with `error` set, ends the reading.
     */
    bool (*after_frame)(void *context, const capture_frame *frame, error_line *error);
} reading_settings;

typedef struct reading {
    const reading_settings *settings;
    capture *source;
    judge_keys *keys;
    judge *engine;
    progress meter;               /* clear it before printing from a callback */
    int64_t first_ns, capture_us; /* the first frame's time, and that of the frame at hand since then */
    bool has_begun;
    error_line name_of_files;
    error_line damage; /* what ended the reading early, or empty */
} reading;

/* Call reading_close whatever it returns. `settings` must outlive the reading. */
bool reading_open(reading *input, const reading_settings *settings, error_line *error);
/* Reads to the end, or to Ctrl-C. That is a failure for a file, and the usual end of a pipe or an interface.
 * After a failure the engine still holds what was judged until then. */
bool reading_run(reading *input, error_line *error);
void reading_close(reading *input);

/* For several files, a line that says how their packets are numbered. */
void reading_print_numbering(FILE *out, const reading_settings *settings);
/* "packet 12 of b.pcap". False for one file, and for a packet that capture_locate has forgotten. */
bool reading_place(const reading *input, uint64_t packet, error_line *place);

/* The files or interface, to name in a message. Untrusted text. */
const char *reading_name(const reading *input);
bool reading_found_traffic(const reading *input);
/* Says so, and what the capture has instead. */
void reading_describe_no_traffic(const reading *input, error_line *line);
/* One line for each kind of evidence that is missing. Count `index` up from 0 until this returns false. */
bool reading_missing_evidence(const reading *input, size_t index, error_line *line);

#endif
