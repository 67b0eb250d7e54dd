/* A peer may have consumed a message that the capture has yet to show. Its statements about that origin then
 * wait, in order, and those about others are taken at once. */
#ifndef TRACE_GHOST_POSTPONED_H
#define TRACE_GHOST_POSTPONED_H

#include "trace/ghost/inference.h"

/* An origin's messages, and those who wait for more of them. */
typedef struct awaited_origin {
    ghost_history past;
    inferred_peer *waiting;
} awaited_origin;

/* A message that is kept until the last of its statements has been taken. */
typedef struct shared_message {
    size_t references;
    issued_message now;
} shared_message;

/* Makes `*shared` from `now` if it is NULL; the caller must leave it. False if memory is tight. */
bool postpone(inferred_peer *inferred, awaited_origin *other, shared_message **shared,
              const issued_message *now, const statement *said, const row_column *row);
/* With `tells`, the last to leave tells the listener that the message is complete. */
void shared_message_leave(shared_message *shared, bool tells);
/* Takes the statements that the origin's newest message has made ready. */
void resume_postponed(awaited_origin *other);
/* Takes all the statements about one peer on what is known, or without `tells` discards them. */
void end_postponed(inferred_peer *inferred, bool tells);

#endif
