/* What the adapter's files share. */
#ifndef ADAPTER_STATE_H
#define ADAPTER_STATE_H

#include "adapter/adapter.h"
#include "support/prng.h"

#include <ghost/bootstrap.h>
#include <ghost/ghost.h>
#include <ghost/udp.h>
#include <jansson.h>

enum {
    ADAPTER_MAX_BYTES = 65535 /* of one datagram or payload */
};

#define ADAPTER_MAX_INTEGER ((INT64_C(1) << 53) - 1)

struct adapter {
    ghost_policy policy;
    bool allow_udp;

    /* After a reset exactly one of the three is set. */
    ghost_bootstrap *server;
    ghost_i3p *i3p;
    ghost_peer *ghost;
    ghost_endpoint endpoint;
    ghost_udp *udp;
    ghost_time now;
    prng random;
    bool has_left;
    json_t *answer; /* the event that the command in hand gives, or NULL */

    char *reply;
    size_t reply_capacity;
    uint8_t bytes[ADAPTER_MAX_BYTES];
};

/* reset.c */
void adapter_forget(adapter *self);
bool adapter_reset(adapter *self, const json_t *request, error_line *error);

/* commands.c. A command that the peer refuses adds to `events`; one that cannot be read is an error. */
bool adapter_carry_out(adapter *self, const json_t *command, json_t *events, error_line *error);

bool adapter_is_pipelined(const adapter *self);

/* events.c */
bool adapter_collect_events(adapter *self, json_t *events);

/* values.c. Each reader fails, naming the key, if it is missing or holds something else. */
bool read_integer(const json_t *object, const char *key, int64_t min, int64_t max, int64_t *value,
                  error_line *error);
/* Leaves `value` as it is if the key is missing. */
bool read_optional_u32(const json_t *object, const char *key, uint32_t *value, error_line *error);
bool read_choice(const json_t *object, const char *key, const char *const *choices, int *index,
                 error_line *error);
/* With `size` NULL there must be exactly `capacity` bytes. */
bool read_bytes(const json_t *object, const char *key, uint8_t *bytes, size_t capacity, size_t *size,
                error_line *error);
bool read_address(const json_t *object, const char *key, ghost_address *address, error_line *error);
bool read_point(const json_t *object, const char *key, ghost_point *point, error_line *error);
/* A list that is left out is empty: NULL. */
bool read_list(const json_t *object, const char *key, const json_t **list, error_line *error);
/* NULL if the key is missing or null. */
const json_t *optional_value(const json_t *object, const char *key);

/* At most GHOST_MAX_DATAGRAM bytes. */
json_t *bytes_value(const uint8_t *bytes, size_t size);
json_t *address_value(const ghost_address *address);

#endif
