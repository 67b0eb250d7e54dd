/* In place of play/screen.c and play/keys.c, for a system without ncurses. */
#include "play/screen.h"

bool screen_check(error_line *error)
{
    return error_set(error, "this build has no ncurses to draw the arena with; --headless plays a bot");
}

void screen_open(void)
{
}

void screen_close(void)
{
}

void screen_draw(arena *game, const handicap *added, ghost_time now)
{
    (void)game;
    (void)added;
    (void)now;
}

void screen_read_keys(arena *game, handicap *added, ghost_time now)
{
    (void)game;
    (void)added;
    (void)now;
}
