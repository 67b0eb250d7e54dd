/* In a run: takes the model through one instant. */
#ifndef TRACE_GHOST_INSTANT_H
#define TRACE_GHOST_INSTANT_H

#include "trace/ghost/run.h"

ghost_run *run_create(trace_peer *subject);
void run_destroy(ghost_run *run);
void run_take_instant(ghost_run *run, const instant *at);

#endif
