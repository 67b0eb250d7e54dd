/* Tells the user what happens, a line at a time and as it happens. */
#ifndef CLI_NARRATOR_H
#define CLI_NARRATOR_H

#include "support/error.h"

#include <ghost/common.h>
#include <stdio.h>

typedef struct narrator {
    FILE *stream; /* NULL keeps quiet */
    ghost_time start;
} narrator;

/* Uses standard output, unless the capture at `capture_path` (which may be NULL) goes there. */
narrator narrator_start(const char *capture_path, bool quiet);
/* The line starts with the seconds since the start. */
void narrate(const narrator *voice, const char *format, ...) PRINTF_LIKE(2, 3);
/* Fails once nobody can read the lines any more. */
bool narrator_is_heard(const narrator *voice, error_line *error);

/* Why a peer was dropped, as in "booted peer 3: its round trips are too slow". */
const char *reason_in_words(uint32_t reason);

/* "3 malformed, 1 misdirected", of the datagrams that were dropped. Returns their total. Late and repeated
 * ones are left out, since every game has some. */
uint64_t describe_drops(const uint64_t received[GHOST_RECEPTION_SLOTS], char *text, size_t capacity);

#endif
