/* An option for each of the game's parameters. */
#ifndef HOSTING_GAME_OPTIONS_H
#define HOSTING_GAME_OPTIONS_H

#include "support/options.h"
#include "wire/signals.h"

enum {
    GAME_OPTION_COUNT = WIRE_GAME_FIELDS + 1 /* and --preset */
};

typedef struct game_options {
    int mode, preset;
    const char *range;
    struct game_option {
        int64_t value;
        bool given;
        char name[32], help[160];
    } fields[WIRE_GAME_FIELDS];
} game_options;

/* Fills GAME_OPTION_COUNT entries of `table`, which then point into `chosen`. */
void game_options_describe(game_options *chosen, option_spec *table);
bool game_options_apply(const game_options *chosen, ghost_game *game, error_line *error);

#endif
