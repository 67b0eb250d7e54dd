/* Addresses that mean something in one place only, and the LOCAL signal (spec/membership.md, Routers). */
#ifndef GHOST_WIRE_LOCAL_H
#define GHOST_WIRE_LOCAL_H

#include "wire/datagram.h"

enum {
    WIRE_LOCAL = 0x0a, /* can break no rule, so the codec lists it like an unknown signal */
    WIRE_LOCAL_IPV4_SIZE = 8,
    WIRE_LOCAL_IPV6_SIZE = 20
};

/* From the narrowest. */
typedef enum wire_scope {
    WIRE_SCOPE_HOST,
    WIRE_SCOPE_PRIVATE,
    WIRE_SCOPE_PUBLIC
} wire_scope;

wire_scope ghost_wire_scope(const ghost_address *address);
/* MEMBER-17: the introducer's IP address with the given port. False unless the given scope is narrower. */
bool ghost_wire_address_at_introducer(const ghost_address *given, const ghost_address *introducer,
                                      ghost_address *address);

typedef struct wire_local {
    ghost_peer_id peer;
    ghost_address address;
} wire_local;

/* False for another signal, and for a body that is to be ignored. */
bool ghost_wire_get_local(const wire_signal *signal, wire_local *local);
bool ghost_wire_write_local(wire_writer *writer, const wire_local *local);

#endif
