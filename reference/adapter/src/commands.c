/* The commands of a step. */
#include "state.h"

#include <string.h>

/* Returns false if the command cannot be read. `result` starts as GHOST_ERROR_WRONG_MODE. */
typedef bool command_handler(adapter *self, const json_t *command, ghost_result *result, error_line *error);

static bool read_data(adapter *self, const json_t *command, size_t *size, error_line *error)
{
    *size = 0;
    return !optional_value(command, "data") ||
           read_bytes(command, "data", self->bytes, sizeof self->bytes, size, error);
}

static bool broadcast(adapter *self, const json_t *command, ghost_result *result, error_line *error)
{
    size_t size;
    if (!read_data(self, command, &size, error))
        return false;
    *result = self->ghost ? ghost_broadcast(self->ghost, self->now, self->bytes, size)
                          : ghost_i3p_broadcast(self->i3p, self->now, self->bytes, size);
    return true;
}

static bool move(adapter *self, const json_t *command, ghost_result *result, error_line *error)
{
    size_t size;
    ghost_point position;
    if (!read_point(command, "position", &position, error) || !read_data(self, command, &size, error))
        return false;
    if (self->ghost)
        *result = ghost_submit_move(self->ghost, self->now, position, self->bytes, size);
    return true;
}

static bool team(adapter *self, const json_t *command, ghost_result *result, error_line *error)
{
    const json_t *list;
    if (!read_list(command, "peers", &list, error))
        return false;
    ghost_peer_id ids[GHOST_MAX_MEMBERS];
    if (json_array_size(list) > GHOST_MAX_MEMBERS) {
        *result = GHOST_ERROR_TOO_LONG;
        return true;
    }
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *id = json_array_get(list, i);
        if (!json_is_integer(id) || json_integer_value(id) < 0 || json_integer_value(id) > UINT16_MAX)
            return error_set(error, "peers: expected a list of ids");
        ids[i] = (ghost_peer_id)json_integer_value(id);
    }
    if (self->ghost)
        *result = ghost_set_team(self->ghost, self->now, ids, json_array_size(list));
    return true;
}

/* The I3P peer, unless Ghost is played on it. In a game of mode 0, `ghost` in the reset is ignored. */
static ghost_i3p *plain_peer(const adapter *self)
{
    if (!self->ghost)
        return self->i3p;
    const ghost_game *game = ghost_i3p_game(ghost_network(self->ghost));
    return game && game->mode == GHOST_MODE_I3P ? (ghost_i3p *)ghost_network(self->ghost) : NULL;
}

static bool cell(adapter *self, const json_t *command, ghost_result *result, error_line *error)
{
    ghost_point at;
    if (!read_point(command, "cell", &at, error))
        return false;
    if (plain_peer(self))
        *result = ghost_i3p_set_cell(plain_peer(self), self->now, at);
    return true;
}

static bool leave(adapter *self, const json_t *command, ghost_result *result, error_line *error)
{
    (void)command;
    (void)error;
    *result = self->ghost ? ghost_leave(self->ghost, self->now) : ghost_i3p_leave(self->i3p, self->now);
    self->has_left |= *result == GHOST_OK;
    return true;
}

bool adapter_is_pipelined(const adapter *self)
{
    return self->ghost && ghost_game_is_pipelined(ghost_i3p_game(ghost_network(self->ghost)));
}

static bool digest(adapter *self, const json_t *command, ghost_result *result, error_line *error)
{
    int64_t frame;
    size_t size;
    if (!read_integer(command, "frame", 0, UINT32_MAX, &frame, error) ||
        !read_data(self, command, &size, error))
        return false;
    if (size != GHOST_DIGEST_SIZE)
        *result = GHOST_ERROR_ARGUMENT;
    else if (self->ghost)
        *result = ghost_publish_digest(self->ghost, self->now, (uint32_t)frame, self->bytes);
    return true;
}

static bool is_id(json_int_t value)
{
    return value >= 1 && value < UINT16_MAX;
}

static bool together(adapter *self, const json_t *command, ghost_result *result, error_line *error)
{
    static const char *const answers[] = {[GHOST_TOGETHER_PENDING] = "pending",
                                          [GHOST_TOGETHER_YES] = "yes",
                                          [GHOST_TOGETHER_NO] = "no",
                                          [GHOST_TOGETHER_UNKNOWN] = "unknown"};
    int64_t frame;
    const json_t *list;
    if (!read_integer(command, "frame", 0, UINT32_MAX, &frame, error) ||
        !read_list(command, "peers", &list, error))
        return false;
    if (!adapter_is_pipelined(self))
        return true;
    json_int_t first = json_integer_value(json_array_get(list, 0));
    json_int_t second = json_integer_value(json_array_get(list, 1));
    *result = self->has_left ? GHOST_ERROR_NOT_JOINED : GHOST_ERROR_ARGUMENT;
    if (self->has_left || json_array_size(list) != 2 || !is_id(first) || !is_id(second) || first == second ||
        !frame)
        return true;
    ghost_together answer =
        ghost_played_together(self->ghost, (ghost_peer_id)first, (ghost_peer_id)second, (uint32_t)frame);
    self->answer = json_pack("{ss s[II] sI ss}", "event", "together", "peers", first, second, "frame",
                             (json_int_t)frame, "answer", answers[answer]);
    *result = GHOST_OK;
    return self->answer || error_set(error, "out of memory");
}

static command_handler *find_handler(const char *name)
{
    static const struct {
        const char *name;
        command_handler *handler;
    } commands[] = {{"move", move},   {"broadcast", broadcast}, {"team", team},        {"cell", cell},
                    {"leave", leave}, {"digest", digest},       {"together", together}};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].handler;
    return NULL;
}

bool adapter_carry_out(adapter *self, const json_t *command, json_t *events, error_line *error)
{
    const char *name = json_string_value(json_object_get(command, "do"));
    if (!name)
        return error_set(error, "do: expected a string");
    command_handler *handler = find_handler(name);
    const char *why = self->server ? "a server takes no commands" : "no such command";
    if (handler && !self->server) {
        ghost_result result = GHOST_ERROR_WRONG_MODE;
        self->answer = NULL;
        if (!handler(self, command, &result, error))
            return false;
        if (result == GHOST_OK)
            return !self->answer || json_array_append_new(events, self->answer) == 0 ||
                   error_set(error, "out of memory");
        why = ghost_result_text(result);
    }
    json_t *event = json_pack("{ss ss ss}", "event", "rejected", "do", name, "why", why);
    return json_array_append_new(events, event) == 0 || error_set(error, "out of memory");
}
