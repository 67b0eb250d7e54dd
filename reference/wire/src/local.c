#include "wire/local.h"

#include "common/address.h"

enum {
    FIXED_SIZE = 2 * sizeof(uint16_t) /* the peer and the port */
};

static wire_scope ipv4_scope(const uint8_t *ip)
{
    if (ip[0] == 127)
        return WIRE_SCOPE_HOST;
    bool is_private = ip[0] == 10 || (ip[0] == 172 && (ip[1] & 0xf0) == 16) ||
                      (ip[0] == 192 && ip[1] == 168) || (ip[0] == 100 && (ip[1] & 0xc0) == 64) ||
                      (ip[0] == 169 && ip[1] == 254);
    return is_private ? WIRE_SCOPE_PRIVATE : WIRE_SCOPE_PUBLIC;
}

wire_scope ghost_wire_scope(const ghost_address *address)
{
    static const uint8_t loopback[sizeof address->ip] = {[15] = 1};
    const uint8_t *ip = address->ip;
    if (ghost_address_is_ipv4(address))
        return ipv4_scope(ip + GHOST_IPV4_OFFSET);
    if (memcmp(ip, loopback, sizeof loopback) == 0)
        return WIRE_SCOPE_HOST;
    bool is_private = (ip[0] & 0xfe) == 0xfc || (ip[0] == 0xfe && (ip[1] & 0xc0) == 0x80);
    return is_private ? WIRE_SCOPE_PRIVATE : WIRE_SCOPE_PUBLIC;
}

bool ghost_wire_address_at_introducer(const ghost_address *given, const ghost_address *introducer,
                                      ghost_address *address)
{
    if (ghost_wire_scope(given) >= ghost_wire_scope(introducer))
        return false;
    *address = *introducer;
    address->port = given->port;
    return true;
}

bool ghost_wire_get_local(const wire_signal *signal, wire_local *local)
{
    const size_t whole = sizeof local->address.ip;
    size_t size = signal->body.size - FIXED_SIZE;
    if (signal->type != WIRE_LOCAL ||
        (signal->body.size != WIRE_LOCAL_IPV4_SIZE && signal->body.size != WIRE_LOCAL_IPV6_SIZE))
        return false;
    const uint8_t *ip = signal->body.data + sizeof local->peer;
    *local = (wire_local){wire_load_u16(signal->body.data),
                          {.ip = {[10] = 0xff, [11] = 0xff}, .port = wire_load_u16(ip + size)}};
    memcpy(local->address.ip + whole - size, ip, size);
    return true;
}

bool ghost_wire_write_local(wire_writer *writer, const wire_local *local)
{
    size_t start = ghost_wire_begin_item(writer, WIRE_LOCAL);
    size_t skipped = ghost_address_is_ipv4(&local->address) ? GHOST_IPV4_OFFSET : 0;
    wire_write_u16(writer, local->peer);
    wire_write_bytes(writer, local->address.ip + skipped, sizeof local->address.ip - skipped);
    wire_write_u16(writer, local->address.port);
    return ghost_wire_end_item(writer, start);
}
