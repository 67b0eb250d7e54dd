/* The records of one or more inputs, in order of time. */
#ifndef CAPTURE_MERGE_H
#define CAPTURE_MERGE_H

#include "reader.h"
#include "support/list.h"

typedef struct merged_input {
    char *path;
    const char *name;
    int64_t first_ns;      /* of its first packet; -1 if that is not known */
    record_reader *reader; /* NULL before and after its turn */
    bool holds_record;     /* one that is read and not yet given */
    capture_frame frame;
    uint64_t last_number;
    LIST(uint32_t) interfaces; /* the capture's number for each of its own */
} merged_input;

/* Consecutive numbers that come from one input. */
typedef struct stretch {
    uint64_t first, first_in_input;
    const merged_input *input;
} stretch;

/* Starts zeroed. */
typedef struct merge {
    capture_settings settings;
    merged_input *inputs; /* by first_ns */
    size_t count;
    size_t first_open, first_waiting;
    uint64_t last_number;
    uint32_t interface_count;
    uint64_t size, bytes_closed;
    capture_totals closed; /* of the inputs that are over */
    stretch *stretches;    /* a ring */
    uint64_t stretch_count;
} merge;

/* Close the merge whatever these return. */
bool merge_open_files(merge *all, const char *const *paths, size_t count, error_line *error);
bool merge_open_memory(merge *all, const char *name, const void *bytes, size_t size, error_line *error);
bool merge_open_live(merge *all, const char *interface, error_line *error);
void merge_close(merge *all);

/* The record is in (*from)->reader->latest and (*from)->frame, with the capture's numbers. */
capture_status merge_next(merge *all, const merged_input **from, error_line *error);
/* Before the first record: the earliest file that can be read twice, or NULL. */
const char *merge_first_file(const merge *all);
/* Adds what the inputs say is missing. */
void merge_add_totals(const merge *all, capture_totals *totals);
uint64_t merge_bytes_read(const merge *all);
bool merge_locate(const merge *all, uint64_t number, capture_place *place);

#endif
