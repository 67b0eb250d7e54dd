/* Judging one implementation from the seat of its driver, who knows all that went in and came out, and when.
 * That decides what a capture cannot, such as whether a datagram was dropped or the application was told.
 *
 * Call these in the order of the adapter protocol: for each step judge_witness_step, what arrived, the
 * commands, what was sent, the events, and judge_witness_settle. Only that implementation is judged. */
#ifndef JUDGE_WITNESS_H
#define JUDGE_WITNESS_H

#include "judge/judge.h"

typedef trace_subject judge_subject;
typedef trace_command judge_command;
typedef trace_command_kind judge_command_kind;

#define JUDGE_DO_BROADCAST TRACE_DO_BROADCAST
#define JUDGE_DO_MOVE TRACE_DO_MOVE
#define JUDGE_DO_TEAM TRACE_DO_TEAM
#define JUDGE_DO_CELL TRACE_DO_CELL
#define JUDGE_DO_LEAVE TRACE_DO_LEAVE
#define JUDGE_DO_DIGEST TRACE_DO_DIGEST
#define JUDGE_DO_TOGETHER TRACE_DO_TOGETHER

/* On a new judge, in place of judge_observe. Each returns false as judge_observe does. */
bool judge_witness_begin(judge *engine, const judge_subject *subject);
/* `now` is the implementation's local clock, and never goes back. */
bool judge_witness_step(judge *engine, ghost_time now);
bool judge_witness_arrived(judge *engine, const judge_packet *packet);
bool judge_witness_command(judge *engine, const judge_command *command);
bool judge_witness_sent(judge *engine, const judge_packet *packet);
/* An adapter's event, in the library's form. `together` is none: its answer goes in the command. */
bool judge_witness_event(judge *engine, const ghost_event *event);
/* The reply is complete, and the step is judged: whatever was due by now, and is not done, is late. */
bool judge_witness_settle(judge *engine);

#endif
