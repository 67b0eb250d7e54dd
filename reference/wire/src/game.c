/* The game's parameters: their ranges, their defaults and the GAME signal. */
#include "common/memory.h"
#include "wire/signals.h"

#define FIELD(name) #name, offsetof(ghost_game, name)

enum {
    I3P_FIELDS = 8 /* up to and including the mode */
};

const wire_game_field ghost_wire_game_fields[WIRE_GAME_FIELDS] = {
    {FIELD(application), 0, UINT32_MAX, 0, 4},
    {FIELD(ack_deadline), 1000, 1000000, 50000, 0},
    {FIELD(forward_deadline), 10000, 1000000, 250000, 0},
    {FIELD(member_timeout), 2000000, 600000000, 5000000, 0},
    {FIELD(queue_limit), 16, 65536, 1024, 0},
    {FIELD(rate_limit), 50000, 1000000000, 500000, 0},
    {FIELD(cell_size), 0, 1 << 29, 0, 0},
    {FIELD(mode), GHOST_MODE_I3P, GHOST_MODE_PLAIN_AS, GHOST_MODE_GHOST, 1},
    {FIELD(frame_period), 1000, 1000000, 16000, 0},
    {FIELD(radius), 1, 1 << 20, 1000, 0},
    {FIELD(boot_radius), 1, 1 << 22, 2000, 0},
    {FIELD(stall_limit), 1000, 600000000, 2000000, 0},
    {FIELD(stale_limit), 1000, WIRE_MAX_DELAY - 1, 1000000, 0},
    {FIELD(ping_deadline), 1000, 1000000, 100000, 0},
    {FIELD(echo_deadline), 1000, 1000000, 250000, 0},
    {FIELD(clock_lead), 0, 60000000, 500000, 0},
    {FIELD(min_samples), 1, UINT8_MAX, 4, 1},
    {FIELD(depth), 1, GHOST_MAX_DEPTH, 1, 1},
    {FIELD(range), 0, GHOST_EVERYWHERE, 0, 0},
    {FIELD(rejoin_after), 0, 60000000, 0, 0},
    {FIELD(default_threshold), 1, WIRE_MAX_DELAY, WIRE_DEFAULT_THRESHOLD, 0},
};

uint32_t ghost_wire_game_get(const ghost_game *game, const wire_game_field *field)
{
    uint32_t value;
    memcpy(&value, (const uint8_t *)game + field->offset, sizeof value);
    return value;
}

void ghost_wire_game_set(ghost_game *game, const wire_game_field *field, uint32_t value)
{
    memcpy((uint8_t *)game + field->offset, &value, sizeof value);
}

static size_t fields_in_use(const ghost_game *game)
{
    return game->mode == GHOST_MODE_I3P ? I3P_FIELDS : WIRE_GAME_FIELDS;
}

static size_t fields_before_key(const ghost_game *game)
{
    return game->mode == GHOST_MODE_I3P ? I3P_FIELDS : WIRE_PLAIN_GAME_FIELDS;
}

static bool has_pipeline_values(const ghost_game *game)
{
    for (size_t i = WIRE_PLAIN_GAME_FIELDS; i < fields_in_use(game); i++)
        if (ghost_wire_game_get(game, &ghost_wire_game_fields[i]) != ghost_wire_game_fields[i].standard)
            return true;
    return false;
}

static bool in_range(const ghost_game *game, const wire_game_field *field)
{
    uint32_t value = ghost_wire_game_get(game, field);
    uint32_t min = field->offset == offsetof(ghost_game, boot_radius) ? game->radius : field->min;
    return value >= min && value <= field->max;
}

void ghost_game_init_sized(ghost_game *game, size_t size)
{
    ghost_game defaults = {0};
    for (size_t i = 0; i < WIRE_GAME_FIELDS; i++)
        ghost_wire_game_set(&defaults, &ghost_wire_game_fields[i], ghost_wire_game_fields[i].standard);
    ghost_export_sized(game, size, &defaults, sizeof defaults);
}

const char *ghost_game_invalid_field(const ghost_game *game)
{
    ghost_game whole;
    ghost_game_init(&whole);
    if (!ghost_import_sized(&whole, sizeof whole, game))
        return "size";
    for (size_t i = 0; i < fields_in_use(&whole); i++)
        if (!in_range(&whole, &ghost_wire_game_fields[i]))
            return ghost_wire_game_fields[i].name;
    return NULL;
}

bool ghost_game_is_pipelined(const ghost_game *game)
{
    ghost_game whole;
    ghost_game_init(&whole);
    return game && ghost_import_sized(&whole, sizeof whole, game) && has_pipeline_values(&whole);
}

ghost_result ghost_game_set_preset(ghost_game *game, ghost_preset preset)
{
    static const struct {
        uint32_t depth, rejoin_after, default_threshold, echo_deadline;
    } presets[] = {
        [GHOST_PRESET_NONE] = {1, 0, WIRE_DEFAULT_THRESHOLD, 250000},
        [GHOST_PRESET_LAN] = {16, 500000, 100000, 250000},
        [GHOST_PRESET_INTERNET] = {50, 1000000, 400000, 500000},
    };
    if (!game || game->size < offsetof(ghost_game, default_threshold) + sizeof game->default_threshold ||
        (size_t)preset >= sizeof presets / sizeof *presets)
        return GHOST_ERROR_ARGUMENT;
    game->depth = presets[preset].depth;
    game->rejoin_after = presets[preset].rejoin_after;
    game->default_threshold = presets[preset].default_threshold;
    game->echo_deadline = presets[preset].echo_deadline;
    return GHOST_OK;
}

static uint32_t read_field(wire_reader *body, const wire_game_field *field)
{
    if (field->fixed_size == 4)
        return wire_read_u32(body, field->name);
    if (field->fixed_size == 1)
        return wire_read_u8(body, field->name);
    return wire_read_var32(body, 0, UINT32_MAX, field->name);
}

static void read_into(wire_reader *body, const wire_game_field *field, ghost_game *game)
{
    ghost_wire_game_set(game, field, read_field(body, field));
    wire_require(body, in_range(game, field), field->name, "is out of range");
}

bool ghost_wire_read_game(wire_reader *body, ghost_trust trust, wire_game *game)
{
    ghost_game *parameters = &game->parameters;
    wire_require(body, wire_left(body) <= WIRE_MAX_GAME, "GAME", "is too long");
    ghost_game_init(parameters);
    for (size_t i = 0; i < fields_before_key(parameters); i++)
        read_into(body, &ghost_wire_game_fields[i], parameters);
    game->server_key = trust == GHOST_TRUST_SIGNED ? wire_take(body, GHOST_KEY_SIZE, "server key") : NULL;
    if (parameters->mode != GHOST_MODE_I3P && ghost_wire_read_pipeline_label(body)) {
        for (size_t i = WIRE_PLAIN_GAME_FIELDS; i < WIRE_GAME_FIELDS; i++)
            read_into(body, &ghost_wire_game_fields[i], parameters);
        wire_require(body, has_pipeline_values(parameters), "pipeline extension", "has only defaults");
    }
    game->extension = wire_take_rest(body, 0, "extension");
    return wire_ok(body);
}

static void write_fields(wire_writer *writer, const ghost_game *game, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const wire_game_field *field = &ghost_wire_game_fields[i];
        uint32_t value = ghost_wire_game_get(game, field);
        if (field->fixed_size == 4)
            wire_write_u32(writer, value);
        else if (field->fixed_size == 1)
            wire_write_u8(writer, (uint8_t)value);
        else
            wire_write_var(writer, value);
    }
}

bool ghost_wire_write_game(wire_writer *writer, const wire_game *game)
{
    size_t start = ghost_wire_begin_item(writer, WIRE_GAME);
    write_fields(writer, &game->parameters, 0, fields_before_key(&game->parameters));
    if (game->server_key)
        wire_write_bytes(writer, game->server_key, GHOST_KEY_SIZE);
    if (has_pipeline_values(&game->parameters)) {
        ghost_wire_write_pipeline_label(writer);
        write_fields(writer, &game->parameters, WIRE_PLAIN_GAME_FIELDS, WIRE_GAME_FIELDS);
    }
    wire_write_bytes(writer, game->extension.data, game->extension.size);
    return ghost_wire_end_item(writer, start);
}
