/* The Ghost messages of a capture: takes each distinct one of every peer once, in its origin's order. */
#ifndef TRACE_GHOST_CAPTURED_H
#define TRACE_GHOST_CAPTURED_H

#include "trace/trace.h"

void captured_message(const trace_message *message);
void captured_row(trace_peer *peer, ghost_time time, const wire_row *row);
void captured_change(const trace_change *change);
void captured_release_peer(trace_peer *peer);

#endif
