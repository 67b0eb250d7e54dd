#include "trace/keys.h"

#include "common/memory.h"
#include "support/key_file.h"
#include "support/parse.h"
#include "wire/crypto.h"

#include <stdlib.h>

enum {
    MAX_KEYS = 1 << 17
};

/* A game key has no ids. Logs may be concatenated, so one name can have several keys. */
typedef struct named_key {
    uint64_t name;
    bool present;
    uint8_t key[GHOST_KEY_SIZE];
} named_key;

struct trace_keys {
    named_key *slots;
    size_t capacity, count;
};

static uint64_t name_of(uint32_t game, ghost_peer_id a, ghost_peer_id b)
{
    return (uint64_t)game << 32 | (uint32_t)(a < b ? a : b) << 16 | (a < b ? b : a);
}

static size_t home_of(const trace_keys *keys, uint64_t name)
{
    return (size_t)((name * UINT64_C(0x9e3779b97f4a7c15)) >> 44) & (keys->capacity - 1);
}

trace_keys *trace_keys_create(void)
{
    return ghost_crypto_ready() ? calloc(1, sizeof(trace_keys)) : NULL;
}

void trace_keys_destroy(trace_keys *keys)
{
    if (keys)
        free(keys->slots);
    free(keys);
}

static void place(trace_keys *keys, const named_key *key)
{
    size_t at = home_of(keys, key->name);
    for (; keys->slots[at].present; at = (at + 1) & (keys->capacity - 1))
        if (keys->slots[at].name == key->name && !memcmp(keys->slots[at].key, key->key, GHOST_KEY_SIZE))
            return;
    keys->slots[at] = *key;
    keys->count++;
}

static bool grow(trace_keys *keys)
{
    trace_keys larger = {.capacity = keys->capacity ? 2 * keys->capacity : 16};
    larger.slots = calloc(larger.capacity, sizeof(named_key));
    if (!larger.slots)
        return false;
    for (size_t at = 0; at < keys->capacity; at++)
        if (keys->slots[at].present)
            place(&larger, &keys->slots[at]);
    free(keys->slots);
    *keys = larger;
    return true;
}

bool trace_keys_add_link(trace_keys *keys, uint32_t game, ghost_peer_id a, ghost_peer_id b,
                         const uint8_t key[GHOST_KEY_SIZE])
{
    if (2 * (keys->count + 1) > keys->capacity && !grow(keys))
        return false;
    named_key named = {.name = name_of(game, a, b), .present = true};
    memcpy(named.key, key, GHOST_KEY_SIZE);
    place(keys, &named);
    return true;
}

bool trace_keys_add_game(trace_keys *keys, uint32_t game, const uint8_t key[GHOST_KEY_SIZE])
{
    return trace_keys_add_link(keys, game, 0, 0, key);
}

static bool read_game(const char *text, uint32_t *game, error_line *error)
{
    uint8_t bytes[4] = {0};
    if (strcmp(text, "*") != 0 && !parse_hex(text, bytes, sizeof bytes, NULL, error))
        return error_prefix(error, "the game");
    *game = wire_load_u32(bytes);
    return true;
}

static bool add_key_line(trace_keys *keys, const key_line *line, error_line *error)
{
    uint32_t game = 0;
    uint64_t ids[2] = {0};
    if (!read_game(line->words[1], &game, error))
        return false;
    for (size_t i = 0; line->kind == KEY_LINK && i < 2; i++)
        if (!parse_unsigned(line->words[2 + i], 1, WIRE_MAX_ID, &ids[i], error))
            return error_prefix(error, "a peer id");
    if (keys->count >= MAX_KEYS)
        return error_set(error, "more than the limit of %d keys", MAX_KEYS);
    return trace_keys_add_link(keys, game, (ghost_peer_id)ids[0], (ghost_peer_id)ids[1], line->key) ||
           error_set(error, "out of memory");
}

bool trace_keys_load(trace_keys *keys, const char *path, error_line *error)
{
    text_file *file = key_lines_open(path, error);
    if (!file)
        return false;
    for (key_line line; key_lines_next(file, KEY_GAME | KEY_LINK, &line);) {
        error_line cause;
        if (!add_key_line(keys, &line, &cause))
            text_file_fail(file, "%s", cause.text);
    }
    return text_file_close(file);
}

static trace_authenticity try_keys(const trace_keys *keys, uint64_t name, wire_bytes datagram)
{
    trace_authenticity found = TRACE_UNVERIFIED;
    for (size_t at = home_of(keys, name); keys->slots[at].present; at = (at + 1) & (keys->capacity - 1)) {
        if (keys->slots[at].name != name)
            continue;
        if (ghost_wire_mac_is_correct(keys->slots[at].key, datagram))
            return TRACE_AUTHENTIC;
        found = TRACE_FORGED;
    }
    return found;
}

/* A JOIN for any game may be under the key of any. */
static trace_authenticity try_game_keys(const trace_keys *keys, wire_bytes datagram)
{
    for (size_t at = 0; at < keys->capacity; at++)
        if (keys->slots[at].present && !(uint32_t)keys->slots[at].name &&
            ghost_wire_mac_is_correct(keys->slots[at].key, datagram))
            return TRACE_AUTHENTIC;
    return TRACE_UNVERIFIED;
}

trace_authenticity trace_keys_test(const trace_keys *keys, const wire_header *header, wire_bytes bytes)
{
    if (!keys || !keys->count || bytes.size < WIRE_HEADER_SIZE + WIRE_MAC_SIZE ||
        header->trust == GHOST_TRUST_OPEN)
        return TRACE_UNVERIFIED;
    bool pairwise = header->trust == GHOST_TRUST_SIGNED && header->sender != WIRE_SERVER &&
                    header->recipient != WIRE_SERVER;
    ghost_peer_id a = pairwise ? header->sender : 0;
    ghost_peer_id b = pairwise ? header->recipient : 0;
    if (!header->game && !pairwise && try_game_keys(keys, bytes) == TRACE_AUTHENTIC)
        return TRACE_AUTHENTIC;
    trace_authenticity named = try_keys(keys, name_of(header->game, a, b), bytes);
    if (named == TRACE_AUTHENTIC || !header->game)
        return named;
    trace_authenticity any = try_keys(keys, name_of(0, a, b), bytes);
    return any == TRACE_UNVERIFIED ? named : any;
}

trace_authenticity trace_keys_verify(const trace_keys *keys, const uint8_t *datagram, size_t size)
{
    wire_bytes bytes = {datagram, size};
    wire_header header = {0};
    wire_fault fault;
    ghost_wire_read_header(bytes, &header, &fault);
    return trace_keys_test(keys, &header, bytes);
}
