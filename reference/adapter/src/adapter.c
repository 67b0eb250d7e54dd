/* One line in, one line out. */
#include "state.h"
#include "support/json_read.h"

#include <stdlib.h>

adapter *adapter_create(ghost_policy policy, bool allow_udp)
{
    adapter *self = calloc(1, sizeof *self);
    if (self) {
        self->policy = policy;
        self->allow_udp = allow_udp;
    }
    return self;
}

void adapter_destroy(adapter *self)
{
    if (!self)
        return;
    adapter_forget(self);
    free(self->reply);
    free(self);
}

static bool put(json_t *object, const char *key, json_t *value, error_line *error)
{
    return json_object_set_new_nocheck(object, key, value) == 0 || error_set(error, "out of memory");
}

static bool hello(const adapter *self, const json_t *request, json_t *reply, error_line *error)
{
    int64_t protocol;
    /* A newer runner learns from the reply which version is spoken here. */
    if (!read_integer(request, "protocol", 1, ADAPTER_MAX_INTEGER, &protocol, error))
        return false;
    const char *suffix = self->policy == GHOST_POLICY_NAIVE ? " (naive)" : "";
    return put(reply, "protocol", json_integer(ADAPTER_PROTOCOL), error) &&
           put(reply, "name", json_sprintf("ghost %s%s", ghost_version(), suffix), error) &&
           put(reply, "features",
               json_pack("[sssssssss s*]", "i3p", "bootstrap", "keyed", "signed", "ghost", "teams", "cells",
                         "pipeline", "parallel", self->allow_udp ? "udp" : NULL),
               error);
}

static bool take_datagrams(adapter *self, const json_t *request, error_line *error)
{
    const json_t *datagrams;
    if (!read_list(request, "datagrams", &datagrams, error) ||
        !read_integer(request, "now", self->now, ADAPTER_MAX_INTEGER, &self->now, error))
        return false;
    for (size_t i = 0; i < json_array_size(datagrams); i++) {
        const json_t *datagram = json_array_get(datagrams, i);
        ghost_address from;
        size_t size;
        if (!read_address(datagram, "from", &from, error) ||
            !read_bytes(datagram, "data", self->bytes, sizeof self->bytes, &size, error))
            return error_prefix(error, "datagram %zu", i + 1);
        self->endpoint.receive(self->endpoint.object, self->now, &from, self->bytes, size);
    }
    return true;
}

static bool take_commands(adapter *self, const json_t *request, json_t *events, error_line *error)
{
    const json_t *commands;
    if (!read_list(request, "commands", &commands, error))
        return false;
    for (size_t i = 0; i < json_array_size(commands); i++)
        if (!adapter_carry_out(self, json_array_get(commands, i), events, error))
            return error_prefix(error, "command %zu", i + 1);
    return true;
}

static bool give_datagrams(adapter *self, json_t *reply, error_line *error)
{
    json_t *datagrams = json_array();
    if (!put(reply, "datagrams", datagrams, error))
        return false;
    for (ghost_datagram datagram; self->endpoint.transmit(self->endpoint.object, self->now, &datagram);) {
        json_t *value = json_object();
        if (json_array_append_new(datagrams, value) != 0)
            return error_set(error, "out of memory");
        if (!put(value, "to", address_value(&datagram.to), error) ||
            !put(value, "data", bytes_value(datagram.data, datagram.size), error))
            return false;
    }
    ghost_time deadline = self->endpoint.deadline(self->endpoint.object);
    return put(reply, "deadline", deadline > ADAPTER_MAX_INTEGER ? json_null() : json_integer(deadline),
               error);
}

static bool run_socket(adapter *self, error_line *error)
{
    bool ran = ghost_udp_run(self->udp, self->endpoint, 0) == GHOST_OK;
    self->now = ghost_udp_now();
    return ran || error_set_errno(error, "cannot receive");
}

/* `request` is NULL for the step that ends a reset. */
static bool step(adapter *self, const json_t *request, json_t *reply, error_line *error)
{
    if (!self->endpoint.object)
        return error_set(error, "a step needs a reset before it");
    json_t *events = json_array();
    if (!put(reply, "events", events, error))
        return false;
    if (self->udp)
        self->now = ghost_udp_now();
    else if (request && !take_datagrams(self, request, error))
        return false;
    if (!take_commands(self, request, events, error) ||
        !(self->udp ? run_socket(self, error) : give_datagrams(self, reply, error)))
        return false;
    return adapter_collect_events(self, events) || error_set(error, "out of memory");
}

static bool reset(adapter *self, const json_t *request, json_t *reply, error_line *error)
{
    if (!adapter_reset(self, request, error) || !step(self, NULL, reply, error))
        return false;
    if (!self->udp)
        return true;
    ghost_address address = ghost_udp_address(self->udp);
    return put(reply, "address", address_value(&address), error);
}

static bool answer(adapter *self, const json_t *request, json_t *reply, error_line *error)
{
    enum {
        STEP,
        RESET,
        HELLO
    };
    static const char *const operations[] = {[STEP] = "step", [RESET] = "reset", [HELLO] = "hello", NULL};
    int operation = STEP;
    if (!json_is_object(request))
        return error_set(error, "expected a JSON object");
    if (!read_choice(request, "op", operations, &operation, error))
        return false;
    if (operation == HELLO)
        return hello(self, request, reply, error);
    return (operation == STEP ? step : reset)(self, request, reply, error);
}

/* 0 if there is no memory. */
static size_t format_reply(adapter *self, const json_t *reply)
{
    size_t size = json_dumpb(reply, self->reply, self->reply_capacity, JSON_COMPACT);
    if (size && size >= self->reply_capacity) {
        char *larger = realloc(self->reply, 2 * size);
        if (!larger)
            return 0;
        self->reply = larger;
        self->reply_capacity = 2 * size;
        size = json_dumpb(reply, self->reply, self->reply_capacity, JSON_COMPACT);
    }
    if (size)
        self->reply[size++] = '\n';
    return size;
}

const char *adapter_handle_line(adapter *self, const char *line, size_t size, size_t *reply_size)
{
    static const char no_memory[] = "{\"error\":\"out of memory\"}\n";
    error_line error;
    json_error_t json_error;
    bool out_of_memory = false;
    json_t *request = size > ADAPTER_MAX_LINE ? NULL : json_read(line, size, &json_error, &out_of_memory);
    json_t *reply = json_object();
    if (size > ADAPTER_MAX_LINE)
        error_set(&error, "the line is longer than 4 MiB");
    else if (out_of_memory)
        error_set(&error, "out of memory");
    else if (!request)
        error_set(&error, "not JSON, at column %d: %s", json_error.column, json_error.text);
    if (!request || !answer(self, request, reply, &error)) {
        json_decref(reply);
        reply = json_pack("{ss}", "error", error.text);
    }
    size_t formatted = format_reply(self, reply);
    json_decref(request);
    json_decref(reply);
    *reply_size = formatted ? formatted : sizeof no_memory - 1;
    return formatted ? self->reply : no_memory;
}
