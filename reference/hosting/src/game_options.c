#include "hosting/game_options.h"

#include "hosting/names.h"
#include "support/parse.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define FIELD(name) offsetof(ghost_game, name)

static const struct field_help {
    size_t offset;
    bool is_time;
    const char *text;
    const char *standard; /* NULL prints the field's default */
} helps[WIRE_GAME_FIELDS] = {
    {FIELD(application), false, "the id that joiners must give", NULL},
    {FIELD(ack_deadline), true, "acknowledge a message within this", NULL},
    {FIELD(forward_deadline), true, "forward what a member lacks within this", NULL},
    {FIELD(member_timeout), true, "remove a member that is silent for this long", NULL},
    {FIELD(queue_limit), false, "messages kept for each origin", NULL},
    {FIELD(rate_limit), false, "bytes a second on each link", NULL},
    {FIELD(cell_size), false, "the side of a cell, for games of more than 64 peers", "0: no cells"},
    {FIELD(mode), false, "ghost, fixed (nobody is booted), plain-as, or i3p (broadcast alone)", "ghost"},
    {FIELD(frame_period), true, "the length of a frame", NULL},
    {FIELD(radius), false, "the sphere of influence, and the longest step", NULL},
    {FIELD(boot_radius), false, "slow peers are booted inside this distance", "twice the radius"},
    {FIELD(stall_limit), true, "the longest wait for a teammate, or in a fixed game", NULL},
    {FIELD(stale_limit), true, "a delay profile fails after this long with no sample", NULL},
    {FIELD(ping_deadline), true, "the longest pause between a peer's messages", NULL},
    {FIELD(echo_deadline), true, "echo a message within this", NULL},
    {FIELD(clock_lead), true, "how far a peer's frames may run ahead of game time", NULL},
    {FIELD(min_samples), false, "round trips needed to judge a peer", NULL},
    {FIELD(depth), false, "frames that a peer may have in flight", NULL},
    {FIELD(range), false, "how much further than the radius a player reaches, or everywhere", NULL},
    {FIELD(rejoin_after), true, "respawn a near peer that has kept pace for this long", "never"},
    {FIELD(default_threshold), true, "the threshold of a peer that chooses none", NULL},
};

static const struct field_help *help_for(const wire_game_field *field)
{
    const struct field_help *help = helps;
    while (help->offset != field->offset)
        help++;
    return help;
}

static option_spec describe(game_options *chosen, const wire_game_field *field, struct game_option *option)
{
    const struct field_help *help = help_for(field);
    char standard[DURATION_TEXT_SIZE];
    if (help->is_time)
        format_duration(field->standard, standard);
    else
        snprintf(standard, sizeof standard, "%" PRIu32, field->standard);
    snprintf(option->help, sizeof option->help, "%s (default %s)", help->text,
             help->standard ? help->standard : standard);
    snprintf(option->name, sizeof option->name, "%s", field->name);
    for (char *letter = strchr(option->name, '_'); letter; letter = strchr(letter, '_'))
        *letter = '-';

    if (field->offset == FIELD(mode))
        return (option_spec){option->name,         0, "MODE", option->help, .choice = &chosen->mode,
                             .choices = mode_names};
    if (field->offset == FIELD(range))
        return (option_spec){option->name, 0, "N", option->help, .text = &chosen->range};
    return (option_spec){option->name,
                         0,
                         help->is_time ? "TIME" : "N",
                         option->help,
                         .duration_us = help->is_time ? &option->value : NULL,
                         .integer = help->is_time ? NULL : &option->value,
                         .min = field->min,
                         .max = field->max,
                         .given = &option->given};
}

void game_options_describe(game_options *chosen, option_spec *table)
{
    *chosen = (game_options){.mode = GHOST_MODE_GHOST};
    for (size_t i = 0; i < WIRE_GAME_FIELDS; i++)
        table[i] = describe(chosen, &ghost_wire_game_fields[i], &chosen->fields[i]);
    table[WIRE_GAME_FIELDS] =
        (option_spec){"preset",
                      0,
                      "NAME",
                      "lan or internet: several frames in flight, and limits to suit (default none)",
                      .choice = &chosen->preset,
                      .choices = preset_names};
}

static bool read_range(const char *text, uint32_t *range, error_line *error)
{
    uint64_t value = GHOST_EVERYWHERE;
    if (strcmp(text, "everywhere") != 0 && !parse_unsigned(text, 0, GHOST_EVERYWHERE, &value, error))
        return error_set(error, "--range: expected everywhere, or a distance up to %" PRIu32,
                         GHOST_EVERYWHERE);
    *range = (uint32_t)value;
    return true;
}

bool game_options_apply(const game_options *chosen, ghost_game *game, error_line *error)
{
    ghost_game_init(game);
    ghost_game_set_preset(game, (ghost_preset)chosen->preset);
    if (chosen->range && !read_range(chosen->range, &game->range, error))
        return false;
    game->mode = (uint32_t)chosen->mode;
    game->boot_radius = 0;
    for (size_t i = 0; i < WIRE_GAME_FIELDS; i++)
        if (chosen->fields[i].given)
            ghost_wire_game_set(game, &ghost_wire_game_fields[i], (uint32_t)chosen->fields[i].value);
    if (!game->boot_radius)
        game->boot_radius = 2 * game->radius;
    return game->boot_radius >= game->radius ||
           error_set(error, "--boot-radius: must be at least the radius, %" PRIu32, game->radius);
}
