/* Plays a list of cases to one or more copies of an implementation, and hands back the results in order. */
#ifndef CONFORM_CREW_H
#define CONFORM_CREW_H

#include "runner/play.h"

enum {
    CREW_MAX_JOBS = 64
};

typedef struct crew crew;

/* `first` is one of the copies, and stays the caller's. All the arguments must outlive the crew. */
crew *crew_start(implementation *first, const implementation_settings *others, size_t jobs,
                 const test_case *tests, size_t count, bool udp, error_line *error);
/* Waits for the next result. False, with an error as the result, for a case that was not tried. */
bool crew_next(crew *workers, play_result *result);
/* Call once every result has been taken. */
void crew_finish(crew *workers);

#endif
