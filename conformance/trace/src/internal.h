/* What the trace's own files share. */
#ifndef TRACE_INTERNAL_H
#define TRACE_INTERNAL_H

#include "trace/link.h"

bool game_adopt_parameters(trace_game *game, wire_bytes body, const wire_game *signal);
void peer_adopt_parameters(trace_peer *peer, const wire_status_record *status);
/* Moves the peer's clock on. */
void peer_reach(trace_peer *peer, ghost_time time);

void games_release(trace *traffic);

/* Into the trace's one opened datagram. */
trace_datagram open_datagram(trace *traffic, const trace_packet *packet, wire_bytes bytes);
void datagram_count(const trace_datagram *d);
/* Places a numbered datagram of `game` on its link. False if memory ran out. */
bool link_place(trace_datagram *d);
/* For a malformed datagram with a sender: whether it is the first whole copy of one that was seen cut. */
bool link_completes_cut(const trace_datagram *d);
/* Counts a datagram whose contents are not judged. */
void datagram_set_aside(const trace_datagram *d, set_aside_cause cause);
/* Tells the listeners of it, and takes in what it holds. */
void datagram_take(trace_datagram *d);
void row_take(trace_datagram *d);
void signal_take(const trace_datagram *d, const wire_signal *wire);

void run_note_own_status(struct trace_run *run, const wire_status_record *status);
void run_release(trace *traffic);

#endif
