/* What the rules of Ghost are told. trace/listener.h describes each. */
#ifndef JUDGE_LAYER_H
#define JUDGE_LAYER_H

#include "verdict.h"

void layer_message(const trace_message *message);
void layer_row(trace_peer *peer, ghost_time time, const wire_row *row);
void layer_change(const trace_change *change);
void layer_step(trace_peer *subject, ghost_time now);
void layer_deliver(trace_peer *subject, const trace_message *message, ghost_time earliest);
void layer_command(trace_peer *subject, const trace_command *command);
void layer_event(trace_peer *subject, const ghost_event *event);
void layer_settle(trace_peer *subject, ghost_time now);
void layer_release_peer(trace_peer *peer);
void layer_release_game(trace_game *game);

#endif
