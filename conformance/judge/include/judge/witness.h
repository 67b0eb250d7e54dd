/* Judging one implementation from the seat of its driver, who knows all that went in and came out, and when.
 * That decides what a capture cannot, such as whether a datagram was dropped or the application was told.
 *
 * Call these in the order of the adapter protocol: for each step judge_witness_step, what arrived, the
 * commands, what was sent, the events, and judge_witness_settle. Only that implementation is judged. */
#ifndef JUDGE_WITNESS_H
#define JUDGE_WITNESS_H

#include "judge/judge.h"

#include <ghost/i3p.h>

/* The adapter's `reset`. */
typedef struct judge_subject {
    bool is_server;
    ghost_time now;
    ghost_address address, bootstrap;
    ghost_trust trust;
    uint8_t game_key[GHOST_KEY_SIZE];
    bool has_server_key;
    uint8_t server_key[GHOST_KEY_SIZE];
    uint32_t application;
    bool plays_ghost, supports_teams;
    wire_ghost_parameters ghost;
    bool has_cell;
    ghost_point cell;
    uint32_t game_id; /* for a server, as is `game` */
    ghost_game game;
} judge_subject;

typedef enum judge_command_kind {
    JUDGE_DO_BROADCAST,
    JUDGE_DO_MOVE,
    JUDGE_DO_TEAM,
    JUDGE_DO_CELL,
    JUDGE_DO_LEAVE
} judge_command_kind;

typedef struct judge_command {
    judge_command_kind kind;
    wire_bytes data;
    ghost_point point; /* the position, or the cell */
    wire_set peers;
    bool rejected; /* by the implementation, in its reply */
} judge_command;

/* On a new judge, in place of judge_observe. Each returns false as judge_observe does. */
bool judge_witness_begin(judge *engine, const judge_subject *subject);
/* `now` is the implementation's local clock, and never goes back. */
bool judge_witness_step(judge *engine, ghost_time now);
bool judge_witness_arrived(judge *engine, const judge_packet *packet);
bool judge_witness_command(judge *engine, const judge_command *command);
bool judge_witness_sent(judge *engine, const judge_packet *packet);
/* An adapter's event, in the library's form. */
bool judge_witness_event(judge *engine, const ghost_event *event);
/* The reply is complete, and the step is judged: whatever was due by now, and is not done, is late. */
bool judge_witness_settle(judge *engine);

#endif
