/* Whether the hosts that captured several files of one game agreed on the time. */
#ifndef CHECK_FILE_CLOCKS_H
#define CHECK_FILE_CLOCKS_H

#include "check/reading.h"
#include "support/list.h"

typedef struct file_clock {
    const char *file;
    uint32_t game;
    ghost_time from, to; /* the game times that the file shows */
    int64_t lead_us;     /* of its clock over the game's: the least, which has the least delay in it */
} file_clock;

/* All zeros is an empty one. */
typedef struct file_clocks {
    const reading *input;
    LIST(file_clock) all;
} file_clocks;

/* Call it between reading_open and reading_run. It does nothing for one file. */
void file_clocks_listen(file_clocks *clocks, const reading *input);
/* A sentence for each file whose clock is off, with the cure. Count `index` up from 0 until this returns
 * false. The reading must still be open. */
bool file_clocks_warning(const file_clocks *clocks, size_t index, error_line *line);
void file_clocks_release(file_clocks *clocks);

#endif
