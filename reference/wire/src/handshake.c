/* The signals between a peer and the bootstrap server. */
#include "wire/signals.h"

enum {
    REFRESH_LEAVING = 0x01,
    REFRESH_CELL = 0x02
};

static bool has_cookie(uint8_t type)
{
    return type == WIRE_JOIN || type == WIRE_CHALLENGE || type == WIRE_REFRESH;
}

static void read_into(wire_reader *body, uint8_t *target, size_t size, const char *field)
{
    const uint8_t *bytes = wire_take(body, size, field);
    if (bytes)
        memcpy(target, bytes, size);
}

static void read_refresh(wire_reader *body, wire_handshake *refresh)
{
    uint8_t flags = wire_read_u8(body, "flags");
    wire_require(body, !(flags & ~(REFRESH_LEAVING | REFRESH_CELL)), "flags", "has an unknown bit");
    refresh->leaving = flags & REFRESH_LEAVING;
    refresh->has_cell = flags & REFRESH_CELL;
    if (refresh->has_cell)
        refresh->cell = ghost_wire_read_cell(body);
    ghost_wire_read_set(body, true, &refresh->known);
}

bool ghost_wire_read_handshake(wire_reader *body, uint8_t type, ghost_trust trust, wire_handshake *handshake)
{
    *handshake = (wire_handshake){.type = type};
    read_into(body, handshake->nonce, WIRE_NONCE_SIZE, "nonce");
    if (has_cookie(type))
        read_into(body, handshake->cookie, WIRE_COOKIE_SIZE, "cookie");
    if (type == WIRE_JOIN) {
        handshake->application = wire_read_u32(body, "application");
        if (trust == GHOST_TRUST_SIGNED)
            handshake->key = wire_take(body, GHOST_KEY_SIZE, "key");
    } else if (type == WIRE_WELCOME) {
        handshake->elapsed = (ghost_time)wire_read_var(body, 0, WIRE_MAX_GAME_TIME, "elapsed");
    } else if (type == WIRE_DENY) {
        handshake->reason = wire_read_u8(body, "reason");
    } else if (type == WIRE_REFRESH) {
        read_refresh(body, handshake);
    }
    return wire_finish(body, ghost_wire_signal_name(type));
}

bool ghost_wire_write_handshake(wire_writer *writer, const wire_handshake *handshake)
{
    size_t start = ghost_wire_begin_item(writer, handshake->type);
    wire_write_bytes(writer, handshake->nonce, WIRE_NONCE_SIZE);
    if (has_cookie(handshake->type))
        wire_write_bytes(writer, handshake->cookie, WIRE_COOKIE_SIZE);
    if (handshake->type == WIRE_JOIN) {
        wire_write_u32(writer, handshake->application);
        if (handshake->key)
            wire_write_bytes(writer, handshake->key, GHOST_KEY_SIZE);
    } else if (handshake->type == WIRE_WELCOME) {
        wire_write_var(writer, (uint64_t)handshake->elapsed);
    } else if (handshake->type == WIRE_DENY) {
        wire_write_u8(writer, handshake->reason);
    } else if (handshake->type == WIRE_REFRESH) {
        wire_write_u8(writer,
                      (handshake->leaving ? REFRESH_LEAVING : 0) | (handshake->has_cell ? REFRESH_CELL : 0));
        if (handshake->has_cell)
            ghost_wire_write_cell(writer, &handshake->cell);
        ghost_wire_write_set(writer, &handshake->known);
    }
    return ghost_wire_end_item(writer, start);
}
