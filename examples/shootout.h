/* Shootout: bots shoot at each other in an arena, and every peer keeps the same scoreboard.
 * This part does no I/O. shootout_main.c gives it a socket, and the tests give it a simulated network. */
#ifndef SHOOTOUT_H
#define SHOOTOUT_H

#include <ghost/ghost.h>

enum {
    MAX_PLAYERS = GHOST_MAX_MEMBERS + 1,
    HISTORY = 1024 /* frames, which is as far back as ghost_played_together reaches */
};

/* The shared state. It follows from the moves alone, so nothing in it may depend on who computes it. */
typedef struct scoreboard {
    uint32_t frame; /* the last that is settled */
    struct score {
        ghost_peer_id id; /* 0 for a free row */
        uint16_t wounds, kills, deaths;
    } rows[MAX_PLAYERS];
} scoreboard;

typedef struct action {
    ghost_peer_id player;
    ghost_peer_id target; /* 0 if it holds its fire */
    ghost_point position;
} action;

typedef struct frame_actions {
    uint32_t frame;
    size_t count;
    action actions[MAX_PLAYERS]; /* by player */
} frame_actions;

/* Start with all zeros but the first two. */
typedef struct shootout {
    ghost_peer *peer;
    void (*on_settled)(const scoreboard *board); /* after each frame */
    scoreboard board;
    bool has_board;
    frame_actions history[HISTORY]; /* a ring */
    uint32_t advanced;              /* the library has given the moves up to this frame */
    uint32_t wanted;                /* somebody waits for the board as of this frame or later, or 0 */
    uint32_t asked_for;             /* the same, for this peer */
    ghost_time may_ask_at;
    action own; /* the move that was submitted last */
    uint32_t moves;
} shootout;

void shootout_take_event(shootout *game, const ghost_event *event);
/* Call it once every event is read. Call it again by ghost_move_due. */
ghost_result shootout_act(shootout *game, ghost_time now);

#endif
