#include "case/pattern.h"
#include "support/address.h"
#include "support/parse.h"

#include <inttypes.h>
#include <stdio.h>

void fact_begin(fact *seen, const char *kind, ghost_time time, uint64_t packet)
{
    seen->kind = kind;
    seen->time = time;
    seen->packet = packet;
    seen->count = seen->used = 0;
}

/* The pool holds the largest fact that a datagram or a frame's moves can give. */
static const char *keep(fact *seen, const char *text)
{
    size_t size = strlen(text) + 1;
    if (size > sizeof seen->pool - seen->used)
        return "";
    seen->used += size;
    return memcpy(seen->pool + seen->used - size, text, size);
}

void fact_text(fact *seen, const char *key, const char *value)
{
    if (seen->count == FACT_MAX_VALUES)
        return;
    seen->keys[seen->count] = key;
    seen->values[seen->count++] = keep(seen, value);
}

void fact_number(fact *seen, const char *key, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    fact_text(seen, key, text);
}

void fact_flag(fact *seen, const char *key, bool value)
{
    fact_text(seen, key, value ? "yes" : "no");
}

void fact_bytes(fact *seen, const char *key, wire_bytes bytes)
{
    char text[2 * GHOST_MAX_DATAGRAM + 1];
    size_t size = min_size(bytes.size, GHOST_MAX_DATAGRAM);
    fact_text(seen, key, format_hex(bytes.data, size, text));
}

void fact_set(fact *seen, const char *key, const wire_set *set)
{
    char text[SET_TEXT_SIZE];
    fact_text(seen, key, format_ids(set->ids, set->count, text));
}

void fact_point(fact *seen, const char *key, ghost_point point)
{
    char text[POINT_TEXT_SIZE];
    fact_text(seen, key, format_point(point, text));
}

void fact_address(fact *seen, const char *key, const ghost_address *address)
{
    char text[ADDRESS_TEXT_SIZE];
    fact_text(seen, key, address_format(address, text));
}

const char *fact_key(fact *seen, const char *name, ghost_peer_id id)
{
    char text[32];
    snprintf(text, sizeof text, "%s.%u", name, id);
    return keep(seen, text);
}

/* The text lies in the pool, and only gets shorter. */
static const char *set_without(char *text, const wire_set *peers)
{
    char *end = text;
    for (const char *id = text; *id;) {
        size_t size = strcspn(id, ",");
        const char *next = id + size + (id[size] == ',');
        if (!ghost_wire_set_has(peers, (ghost_peer_id)strtoul(id, NULL, 10))) {
            if (end != text)
                *end++ = ',';
            memmove(end, id, size);
            end += size;
        }
        id = next;
    }
    if (end == text)
        return "none";
    *end = 0;
    return text;
}

bool fact_leave_out(fact *seen, const wire_set *peers)
{
    for (size_t i = 0; peers->count && i < seen->count; i++) {
        const char *value = seen->values[i];
        if (pattern_has_key("to peer origin owner", seen->keys[i]) &&
            ghost_wire_set_has(peers, (ghost_peer_id)strtoul(value, NULL, 10)))
            return false;
        if (!strchr(seen->keys[i], '.') && pattern_has_key(pattern_set_keys, seen->keys[i]))
            seen->values[i] = set_without((char *)value, peers);
    }
    return true;
}
