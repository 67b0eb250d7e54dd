#include "play/screen.h"

#include "common/minmax.h"

#include <curses.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <term.h>
#include <unistd.h>

enum {
    MIN_WIDTH = 80,
    MIN_HEIGHT = 20,
    TABLE_WIDTH = 47,
    HELP_HEIGHT = 2
};

enum {
    INK_ACTIVE = 1,
    INK_GHOST,
    INK_TEAM,
    INK_WARNING
};

/* Its inside, without the border. */
typedef struct field {
    int top, left, height, width;
} field;

bool screen_check(error_line *error)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return error_set(error, "the arena needs a terminal; --headless plays a bot without one");
    int status = 0;
    bool known = setupterm(NULL, STDOUT_FILENO, &status) == OK;
    bool able = known && tigetstr("cup");
    if (known)
        del_curterm(cur_term);
    const char *name = getenv("TERM");
    return able || error_set(error, "cannot draw on a terminal of type '%s'; set TERM, or use --headless",
                             name ? name : "");
}

void screen_open(void)
{
    (void)setlocale(LC_CTYPE, "");
    initscr();
    cbreak();
    noecho();
    nodelay(stdscr, TRUE);
    keypad(stdscr, TRUE);
    set_escdelay(0); /* the game cannot wait to see whether more follows an Escape */
    curs_set(0);
    if (has_colors() && start_color() == OK) {
        short background = use_default_colors() == OK ? -1 : COLOR_BLACK;
        init_pair(INK_ACTIVE, COLOR_RED, background);
        init_pair(INK_GHOST, COLOR_CYAN, background);
        init_pair(INK_TEAM, COLOR_GREEN, background);
        init_pair(INK_WARNING, COLOR_YELLOW, background);
    }
}

void screen_close(void)
{
    endwin();
}

/* Cut at the right edge, instead of running on into the next row. */
static void put(int y, int x, attr_t style, const char *format, ...) PRINTF_LIKE(4, 5);
static void put(int y, int x, attr_t style, const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    attrset(style);
    mvaddnstr(y, x, text, COLS - x);
    attrset(A_NORMAL);
}

/* The three kinds differ without colour too. */
static attr_t style_of(const ghost_player *player)
{
    if (!player->active)
        return A_DIM | COLOR_PAIR(INK_GHOST);
    return player->teammate ? A_REVERSE | COLOR_PAIR(INK_TEAM) : A_BOLD | COLOR_PAIR(INK_ACTIVE);
}

static char letter_of(const arena_member *member)
{
    return (char)((member->player.active ? 'A' : 'a') + (member->card->id - 1) % 26);
}

static void draw_border(const field *area)
{
    int bottom = area->top + area->height;
    int right = area->left + area->width;
    mvhline(area->top - 1, area->left, ACS_HLINE, area->width);
    mvhline(bottom, area->left, ACS_HLINE, area->width);
    mvvline(area->top, area->left - 1, ACS_VLINE, area->height);
    mvvline(area->top, right, ACS_VLINE, area->height);
    mvaddch(area->top - 1, area->left - 1, ACS_ULCORNER);
    mvaddch(area->top - 1, right, ACS_URCORNER);
    mvaddch(bottom, area->left - 1, ACS_LLCORNER);
    mvaddch(bottom, right, ACS_LRCORNER);
}

static void draw_player(const field *area, int64_t side, ghost_point at, attr_t style, char letter)
{
    if (at.x >= 0 && at.x <= side && at.y >= 0 && at.y <= side)
        put(area->top + (int)((int64_t)at.y * area->height / (side + 1)),
            area->left + (int)((int64_t)at.x * area->width / (side + 1)), style, "%c", letter);
}

static int64_t capped(int64_t value, int64_t limit)
{
    return max_of(-limit, min_of(value, limit));
}

static void draw_row(int y, int x, const arena_member *member)
{
    const ghost_player *player = &member->player;
    bool fails = player->profile == GHOST_PROFILE_SLOW || player->profile == GHOST_PROFILE_STALE;
    char delay[32];
    char relay[8] = "-";
    int decimals = player->mean < 9950 && player->deviation < 9950;
    if (player->profile == GHOST_PROFILE_FAST || player->profile == GHOST_PROFILE_SLOW)
        snprintf(delay, sizeof delay, "%.*f+%.*f%s", decimals, (double)capped(player->mean, 999000) / 1e3,
                 decimals, (double)capped(player->deviation, 999000) / 1e3, fails ? "!" : " ");
    else
        snprintf(delay, sizeof delay, "%s ", member->profile);
    if (member->link.relay)
        snprintf(relay, sizeof relay, "%c", 'A' + (member->link.relay - 1) % 26);
    put(y, x, style_of(player), "%c", letter_of(member));
    put(y, x + 2, A_NORMAL, "%-8s %-7s", member->card->name, member->standing);
    put(y, x + 18, fails ? A_BOLD | COLOR_PAIR(INK_WARNING) : A_NORMAL, "%8s", delay);
    put(y, x + 26, A_NORMAL, "%3.0f%% %6" PRId64 " %3s %4d", member->link.loss_in * 100,
        capped(player->frames_behind, 99999), relay, (int)capped(member->card->tags, 9999));
}

static void draw_players(arena *game, const field *area, ghost_time now)
{
    arena_member members[GHOST_MAX_MEMBERS];
    int count = (int)arena_members(game, now, members);
    int x = area->left + area->width + 2;
    put(area->top - 1, x, A_UNDERLINE, "  PLAYER   STATE    DELAY LOSS BEHIND VIA TAGS");
    put(area->top, x, A_BOLD, "@ %-8s %-30s %4d", game->own.name, game->is_bot ? "you (bot)" : "you",
        (int)capped(game->own.tags, 9999));
    int room = area->height - 3;
    int shown = count <= room ? count : room - 1;
    for (int i = 0; i < count; i++) {
        if (i < shown)
            draw_row(area->top + 1 + i, x, &members[i]);
        if (members[i].player.has_position)
            draw_player(area, arena_side(game), members[i].player.position, style_of(&members[i].player),
                        letter_of(&members[i]));
    }
    if (shown < count)
        put(area->top + 1 + shown, x, A_DIM, "  and %d more", count - shown);
    if (!count)
        put(area->top + 2, x, A_DIM, "Nobody else is here yet.");
    int bottom = area->top + area->height;
    put(bottom - 2, x, A_DIM, "DELAY: round trip, mean+deviation in ms; ! slow");
    put(bottom - 1, x, A_DIM, "BEHIND: in frames.  VIA: who relays for it");
    put(bottom, x, style_of(&(ghost_player){.active = true}), "A active");
    put(bottom, x + 11, style_of(&(ghost_player){.active = false}), "a ghost (cannot tag)");
    put(bottom, x + 34, style_of(&(ghost_player){.active = true, .teammate = true}), "A teammate");
    if (game->state == ARENA_PLAYING)
        draw_player(area, arena_side(game), game->position, now < game->next_reach ? A_REVERSE : A_BOLD, '@');
}

static void draw_heading(const arena *game, const handicap *added)
{
    static const char *const states[] = {[ARENA_JOINING] = "joining the game...",
                                         [ARENA_WAITING] = "finding a free place...",
                                         [ARENA_LEAVING] = "leaving...",
                                         [ARENA_OVER] = "leaving..."};
    char team[16] = "no team";
    if (game->own.team)
        snprintf(team, sizeof team, "team %d", game->own.team);
    if (game->state == ARENA_PLAYING)
        put(0, 0, A_BOLD, "Tag   peer %d, %s, frame %" PRIu32, game->own.id, team, ghost_frame(game->peer));
    else
        put(0, 0, A_BOLD, "Tag   %s", states[game->state]);
    if (added->lag || added->loss > 0)
        put(0, MIN_WIDTH - 37, A_REVERSE | COLOR_PAIR(INK_WARNING),
            " you add %4" PRId64 " ms lag and %3.0f%% loss ", added->lag / 1000, added->loss * 100);
}

static void draw_log(const arena *game, int top, int height)
{
    size_t shown = game->log_count < (size_t)height ? game->log_count : (size_t)height;
    for (size_t i = 0; i < shown; i++)
        put(top + (int)i, 0, A_NORMAL, "%s", game->log[(game->log_count - shown + i) % ARENA_LOG_LINES]);
}

void screen_draw(arena *game, const handicap *added, ghost_time now)
{
    erase();
    if (COLS < MIN_WIDTH || LINES < MIN_HEIGHT) {
        put(0, 0, A_NORMAL, "The arena needs %d by %d.", MIN_WIDTH, MIN_HEIGHT);
        put(1, 0, A_NORMAL, "Enlarge the terminal; q quits.");
        refresh();
        return;
    }
    /* A character is about twice as tall as it is wide. */
    int log_height = (int)capped(LINES / 5 + 1, ARENA_LOG_LINES);
    field area = {.top = 2, .left = 1, .height = LINES - HELP_HEIGHT - log_height - 3};
    area.width = (int)capped(2 * area.height + 2, COLS - TABLE_WIDTH - 3);
    draw_heading(game, added);
    draw_border(&area);
    if (game->state != ARENA_JOINING)
        draw_players(game, &area, now);
    draw_log(game, area.top + area.height + 1, log_height);
    put(LINES - 2, 0, A_REVERSE, "%-*s", MIN_WIDTH - 1,
        " arrows or WASD: walk   X: stop   Space: tag   T: team   B: bot   Q: quit");
    put(LINES - 1, 0, A_REVERSE, "%-*s", MIN_WIDTH - 1,
        " To be booted, add lag (+ -) or loss (] [). To respawn, press 0 and step away.");
    refresh();
}
