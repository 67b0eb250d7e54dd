/* The game of tag that `ghost play` plays. A move's data says whether the player reaches out in that frame. A
 * card, broadcast outside the frames, gives its name, team and score. */
#ifndef CLI_PLAY_ARENA_H
#define CLI_PLAY_ARENA_H

#include "narrator.h"
#include "support/prng.h"

#include <ghost/ghost.h>

enum {
    ARENA_SIDE = 24, /* in radii */
    ARENA_TEAMS = 3,
    ARENA_NAME_LENGTH = 8,
    ARENA_LOG_LINES = 32,
    ARENA_LOG_LINE_SIZE = 160
};

typedef struct arena_card {
    ghost_peer_id id; /* 0 for a free slot */
    char name[ARENA_NAME_LENGTH + 1];
    uint8_t team; /* 0 for none */
    uint16_t tags;
    bool was_dropped;
    bool is_gone; /* kept for the events that follow a removal, until the slot is needed */
} arena_card;

typedef enum arena_state {
    ARENA_JOINING,
    ARENA_WAITING, /* to hear where the others are */
    ARENA_PLAYING,
    ARENA_LEAVING,
    ARENA_OVER
} arena_state;

typedef struct arena_move {
    ghost_point position;
    bool is_reaching;
} arena_move;

typedef struct arena {
    ghost_peer *peer;
    arena_state state;
    bool joins_again; /* once it has left */
    bool failed;
    error_line failure;
    prng random;

    arena_card own, others[GHOST_MAX_MEMBERS];
    ghost_time next_card;
    bool offers_are_stale;

    ghost_point position;
    bool is_reaching;                  /* in the newest move */
    arena_move moves[GHOST_MAX_DEPTH]; /* a ring of those whose frames have yet to advance */
    uint64_t submitted, advanced;
    ghost_time next_reach;

    /* What the person or the bot wants. */
    ghost_point goal;
    bool wants_to_tag, is_bot;
    ghost_time bot_chases_from, bot_chases_until;

    narrator voice;
    char log[ARENA_LOG_LINES][ARENA_LOG_LINE_SIZE]; /* a ring */
    size_t log_count;
} arena;

/* arena.c */
void arena_read_events(arena *game, ghost_time now);
/* Moves, and tells the others what has changed, if that is due. Returns when it next has something to do. */
ghost_time arena_act(arena *game, ghost_time now);
void arena_leave(arena *game, ghost_time now);
/* For a new peer. The name, the team and the score stay. */
void arena_start_again(arena *game);
void arena_note(arena *game, const char *format, ...) PRINTF_LIKE(2, 3);

/* Only once joined. */
const ghost_game *arena_rules(const arena *game);
int32_t arena_side(const arena *game);
ghost_point arena_random_place(arena *game);

/* cards.c */
bool arena_name_is_valid(const char *name, size_t length);
/* Gives a member that has sent no card a blank one. Never NULL. */
arena_card *arena_card_of(arena *game, ghost_peer_id id);
void arena_take_card(arena *game, ghost_peer_id from, const uint8_t *data, size_t size);
void arena_set_team(arena *game, uint8_t team);
void arena_publish(arena *game, ghost_time now);

/* One member, as the screen and the status lines show it. */
typedef struct arena_member {
    const arena_card *card;
    const char *standing; /* "active", "ghost" and so on */
    const char *profile;
    ghost_player player;
    ghost_link_stats link;
} arena_member;

size_t arena_members(arena *game, ghost_time now, arena_member members[GHOST_MAX_MEMBERS]);

/* bot.c: sets what is wanted, as a person's keys would. */
void arena_bot_decide(arena *game, ghost_time now);

#endif
