#include "play/screen.h"

#include <ctype.h>
#include <curses.h>
#include <math.h>

enum {
    LAG_STEP = 20000,
    LOSS_STEPS = 10,
    CONTROL_L = '\f'
};

/* A terminal does not say when a key comes up, so a player walks on until another key or a wall. */
static void walk(arena *game, int east, int south)
{
    ghost_point goal = game->position;
    if (east)
        goal.x = east > 0 ? arena_side(game) : 0;
    if (south)
        goal.y = south > 0 ? arena_side(game) : 0;
    game->goal = goal;
    game->is_bot = false;
}

static void take_game_key(arena *game, int key)
{
    int east = (key == KEY_RIGHT || key == 'd') - (key == KEY_LEFT || key == 'a');
    int south = (key == KEY_DOWN || key == 's') - (key == KEY_UP || key == 'w');
    if (east || south || key == 'x' || (key == 'b' && game->is_bot)) {
        walk(game, east, south);
    } else if (key == 'b') {
        game->is_bot = true;
    } else if (key == ' ') {
        game->wants_to_tag = true;
    } else if (key == 't') {
        arena_set_team(game, (uint8_t)((game->own.team + 1) % (ARENA_TEAMS + 1)));
    }
}

static void take_handicap_key(handicap *added, int key)
{
    int lag_steps = (key == '+' || key == '=') - (key == '-');
    int loss_steps = (key == ']') - (key == '[');
    added->lag = (int64_t)fmin(HANDICAP_MAX_LAG, fmax(0, (double)added->lag + lag_steps * LAG_STEP));
    if (loss_steps)
        added->loss = fmin(LOSS_STEPS, fmax(0, round(added->loss * LOSS_STEPS) + loss_steps)) / LOSS_STEPS;
    if (key == '0')
        *added = (handicap){0};
}

void screen_read_keys(arena *game, handicap *added, ghost_time now)
{
    for (int key = getch(); key != ERR; key = getch()) {
        key = key < KEY_MIN ? tolower(key) : key;
        if (key == CONTROL_L)
            clearok(curscr, TRUE);
        if (key == 'q')
            arena_leave(game, now);
        if (game->state == ARENA_PLAYING)
            take_game_key(game, key);
        take_handicap_key(added, key);
    }
}
