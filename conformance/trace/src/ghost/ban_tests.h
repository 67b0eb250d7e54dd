/* The tests that earn a ban: spec/ghost.md, "Bans", and spec/pipeline.md, "What a peer knows". */
#ifndef TRACE_GHOST_BAN_TESTS_H
#define TRACE_GHOST_BAN_TESTS_H

#include "trace/ghost/history.h"

/* These set the message's `cheat` and `tested`. `position` is that of its move. */
void test_plain_message(const ghost_history *past, const evidence *before, past_message *message,
                        ghost_point position);
void test_pipelined_message(const ghost_history *past, const evidence *before, past_message *message,
                            const wire_ghost_message *ghost);

#endif
