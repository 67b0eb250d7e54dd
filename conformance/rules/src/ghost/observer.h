/* Capture mode: judges each distinct message of every peer once. */
#ifndef JUDGE_GHOST_OBSERVER_H
#define JUDGE_GHOST_OBSERVER_H

#include "layer.h"

void observer_message(const trace_message *message);
void observer_row(trace_peer *peer, ghost_time time, const wire_row *row);
void observer_change(const trace_change *change);
void observer_release_peer(trace_peer *peer);
void observer_release_game(trace_game *game);

#endif
