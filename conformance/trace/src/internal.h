/* What the trace's own files share. */
#ifndef TRACE_INTERNAL_H
#define TRACE_INTERNAL_H

#include "trace/link.h"

void games_release(trace *traffic);
/* Places a numbered datagram of `game` on its link. False if memory ran out. */
bool link_place(trace_datagram *d);

#endif
