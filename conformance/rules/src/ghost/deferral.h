/* Capture mode: a peer may have consumed a message that the capture has yet to show. Its claims about that
 * origin then wait, in order, and those about others are judged at once. */
#ifndef JUDGE_GHOST_DEFERRAL_H
#define JUDGE_GHOST_DEFERRAL_H

#include "ghost/tie.h"

/* An origin's messages, and the ties that wait for more of them. */
typedef struct source {
    history past;
    tie *waiting;
} source;

/* A moment that outlives its message, and is concluded when its last claim has been judged. */
typedef struct shared_moment {
    size_t references;
    moment now;
} shared_moment;

/* Makes `*shared` from `now` if it is NULL; the caller must leave it. False if memory is tight. */
bool deferral_add(tie *link, source *other, shared_moment **shared, const moment *now, const claim *said,
                  const column *row);
void deferral_leave(shared_moment *shared, bool concludes);
/* Judges the claims that the source's newest message has made ready. */
void deferral_wake(source *other);
/* Judges all of a tie's claims on what is known, or discards them. */
void deferral_end(tie *link, bool judges);

#endif
