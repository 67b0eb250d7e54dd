/* What the files behind promises.h share. */
#ifndef GHOST_SIM_GAME_WATCH_H
#define GHOST_SIM_GAME_WATCH_H

#include "sim/game/promises.h"

enum {
    WATCHED_FRAMES = 256
};

/* What one player did in one frame. */
typedef struct {
    uint32_t frame;
    ghost_point before;
    bool issued, advanced;
    ghost_point position;
    uint32_t data;
    wire_set kept;                               /* who has been active in every message since its opening */
    wire_set issued_with, advanced_with, played; /* its active sets, and whose moves it was given */
} watched_frame;

typedef struct {
    uint32_t wire_clock, advanced_frame;
    uint32_t wire_number; /* of its newest message on the wire */
    uint32_t bound_until; /* the last frame that was open while it had a teammate */
    wire_set active;
    size_t teammates;
    bool was_bound, must_advance; /* since its last advance */
    watched_frame frames[WATCHED_FRAMES];
} watched_player;

/* One player's dealings with another. */
typedef struct {
    bool teammate, banned;
    uint32_t last_shared, respawned_at;
    uint32_t untold_frame, untold_last_shared; /* its timeout of the other, until the other is told */
    uint32_t overdue_frame;
    uint64_t booted_us; /* when it last did, or 0 */
    unsigned flaps;     /* drops for `clock` in a row, each just after a respawn */
    bool aggrieved;
    uint32_t aggrieved_at;
    bool refusal_stands;
    /* From the other's messages since the last start or gap. */
    uint32_t clock, commitment_frame, move_frame, first_play;
    size_t pending; /* commitments, in a pipelined game */
    wire_set booted, aggrieved_by;
    ghost_ban_cause ban_due;
} watched_pair;

struct sim_watch {
    sim_game *game;
    sim_verdict *verdict;
    size_t capacity;
    watched_player *players;
    watched_pair *pairs;
    uint32_t compared_frame; /* the answers have been compared up to here */
    bool settling;
};

static inline watched_pair *watch_pair(const sim_watch *watch, const sim_player *own, const sim_player *other)
{
    return &watch->pairs[own->index * watch->capacity + other->index];
}

/* Counts a test of the promise, and notes a breach unless it was kept. */
void sim_watch_expect(sim_watch *watch, sim_promise promise, bool kept, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* watch_frames.c */
/* The frame of the newest move that a witness with this evidence takes from the message, or 0. */
uint32_t sim_watch_move_frame(const watched_pair *seen, const wire_ghost_message *message);
void sim_watch_issue(sim_watch *watch, const sim_player *player, uint32_t number,
                     const wire_ghost_message *message);
void sim_watch_advance(sim_watch *watch, const sim_player *player, const ghost_event *event);
/* The longest that this player may wait now, or SIM_NEVER. */
uint64_t sim_watch_wait_limit(const sim_watch *watch, const sim_player *player);
/* How long it has waited for that move's frame. The wait of a frozen peer starts again when it runs. */
uint64_t sim_watch_wait(const sim_player *player, const sim_move *move);
/* NULL if the player did not play that frame, or it is too long ago. */
const watched_frame *sim_watch_frame(const sim_watch *watch, const sim_player *player, uint32_t frame);

/* watch_drops.c */
void sim_watch_drop(sim_watch *watch, const sim_player *player, const sim_player *other,
                    const ghost_event *drop);

/* watch_scoreboard.c */
void sim_watch_answers(sim_watch *watch);
void sim_watch_divergence(sim_watch *watch, const sim_player *player, const sim_player *other,
                          uint32_t frame);

/* watch_cheats.c */
bool sim_watch_is_forger(const sim_player *player);
void sim_watch_cheat_message(sim_watch *watch, const sim_player *player, const sim_player *cheat,
                             const wire_ghost_message *message);
void sim_watch_cheat_advance(sim_watch *watch, const sim_player *player, const sim_player *cheat,
                             const watched_frame *frame);
void sim_watch_ban(sim_watch *watch, const sim_player *player, const sim_player *other, uint32_t cause);

#endif
