/* Starts the peer or server that a reset asks for. */
#include "hosting/names.h"
#include "hosting/sockets.h"
#include "state.h"
#include "wire/signals.h"

static void fill_from_seed(void *random, uint8_t *bytes, size_t size)
{
    prng_fill(random, bytes, size);
}

void adapter_forget(adapter *self)
{
    ghost_udp_close(self->udp);
    ghost_bootstrap_destroy(self->server);
    ghost_i3p_destroy(self->i3p);
    ghost_destroy(self->ghost);
    self->udp = NULL;
    self->server = NULL;
    self->i3p = NULL;
    self->ghost = NULL;
    self->has_left = false;
    self->endpoint = (ghost_endpoint){0};
}

static bool succeeded(ghost_result result, const char *what, error_line *error)
{
    return result == GHOST_OK || error_set(error, "cannot start the %s: %s", what, ghost_result_text(result));
}

static bool read_trust(const json_t *request, ghost_trust *trust, uint8_t *key, error_line *error)
{
    int index = GHOST_TRUST_OPEN;
    if (optional_value(request, "trust") && !read_choice(request, "trust", trust_names, &index, error))
        return false;
    *trust = (ghost_trust)index;
    return *trust == GHOST_TRUST_OPEN || read_bytes(request, "key", key, GHOST_KEY_SIZE, NULL, error);
}

static bool read_object(const json_t *request, const char *key, const json_t **object, error_line *error)
{
    *object = optional_value(request, key);
    return !*object || json_is_object(*object) || error_set(error, "%s: expected an object", key);
}

static bool read_game(const json_t *request, ghost_game *game, error_line *error)
{
    const json_t *fields;
    if (!read_object(request, "game", &fields, error))
        return false;
    ghost_game_init(game);
    for (const wire_game_field *field = ghost_wire_game_fields;
         field < ghost_wire_game_fields + WIRE_GAME_FIELDS; field++) {
        uint32_t value = field->standard;
        if (!read_optional_u32(fields, field->name, &value, error))
            return false;
        ghost_wire_game_set(game, field, value);
    }
    if (!optional_value(fields, "boot_radius"))
        game->boot_radius = 2 * game->radius;
    const char *invalid = ghost_game_invalid_field(game);
    return !invalid || error_set(error, "%s: is out of range", invalid);
}

static bool start_server(adapter *self, const json_t *request, error_line *error)
{
    ghost_game game;
    ghost_bootstrap_settings settings;
    ghost_bootstrap_settings_init(&settings);
    settings.game = &game;
    settings.random = (ghost_random){fill_from_seed, &self->random};
    if (!read_trust(request, &settings.trust, settings.game_key, error) ||
        !read_game(request, &game, error) ||
        !read_optional_u32(request, "game_id", &settings.game_id, error) ||
        !succeeded(ghost_bootstrap_create(&settings, self->now, &self->server), "server", error))
        return false;
    self->endpoint = ghost_bootstrap_endpoint(self->server);
    return true;
}

static bool read_network(const json_t *request, ghost_i3p_settings *network, error_line *error)
{
    network->has_server_key = optional_value(request, "server_key");
    network->has_cell = optional_value(request, "cell");
    return read_trust(request, &network->trust, network->game_key, error) &&
           read_address(request, "bootstrap", &network->bootstrap, error) &&
           read_optional_u32(request, "application", &network->application, error) &&
           (!network->has_cell || read_point(request, "cell", &network->cell, error)) &&
           (!network->has_server_key ||
            read_bytes(request, "server_key", network->server_key, GHOST_KEY_SIZE, NULL, error));
}

static bool start_peer(adapter *self, const json_t *request, error_line *error)
{
    ghost_i3p_settings network;
    ghost_i3p_settings_init(&network);
    network.policy = self->policy;
    network.join_timeout = GHOST_NEVER;
    network.random = (ghost_random){fill_from_seed, &self->random};
    const json_t *ghost;
    if (!read_network(request, &network, error) || !read_object(request, "ghost", &ghost, error))
        return false;
    if (!ghost) {
        if (!succeeded(ghost_i3p_create(&network, self->now, &self->i3p), "peer", error))
            return false;
        self->endpoint = ghost_i3p_endpoint(self->i3p);
        return true;
    }
    ghost_settings settings;
    ghost_settings_init(&settings);
    settings.keep_threshold = optional_value(ghost, "threshold");
    if (!read_optional_u32(ghost, "reveal_wait", &settings.reveal_wait, error) ||
        !read_optional_u32(ghost, "threshold", &settings.threshold, error) ||
        !read_optional_u32(ghost, "max_wait", &settings.max_wait, error) ||
        !read_optional_u32(ghost, "window", &settings.window, error) ||
        !succeeded(ghost_create(&network, &settings, self->now, &self->ghost), "peer", error))
        return false;
    self->endpoint = ghost_peer_endpoint(self->ghost);
    return true;
}

static bool start_clock(adapter *self, const json_t *request, error_line *error)
{
    if (!optional_value(request, "udp"))
        return read_integer(request, "now", -ADAPTER_MAX_INTEGER, ADAPTER_MAX_INTEGER, &self->now, error);
    if (!self->allow_udp)
        return error_set(error, "udp: real sockets are switched off");
    ghost_udp_settings settings;
    ghost_udp_settings_init(&settings);
    if (!read_address(request, "udp", &settings.local, error))
        return false;
    self->udp = open_udp(&settings, error);
    self->now = ghost_udp_now();
    return self->udp;
}

bool adapter_reset(adapter *self, const json_t *request, error_line *error)
{
    static const char *const roles[] = {"peer", "bootstrap", NULL};
    int role = 0;
    int64_t seed = 0;
    adapter_forget(self);
    if (!read_choice(request, "role", roles, &role, error) ||
        (optional_value(request, "seed") &&
         !read_integer(request, "seed", -ADAPTER_MAX_INTEGER, ADAPTER_MAX_INTEGER, &seed, error)))
        return false;
    self->random = prng_seeded((uint64_t)seed);
    if (start_clock(self, request, error) && (role == 0 ? start_peer : start_server)(self, request, error))
        return true;
    adapter_forget(self);
    return false;
}
