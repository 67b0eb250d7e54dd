#include "udp/key_recorder.h"

#include "common/memory.h"
#include "udp/endpoint.h"
#include "udp/system.h"
#include "wire/crypto.h"

enum {
    RECIPIENT_OFFSET = 12
};

struct key_recorder {
    FILE *file;
    bool failed;
    uint32_t game; /* whose key is logged, for the peer with this id */
    ghost_peer_id id;
    uint8_t logged_links[(UINT16_MAX + 1) / 8]; /* a bit for each id */
};

ghost_result ghost_key_recorder_create(const char *path, const ghost_allocator *allocator,
                                       key_recorder **keys)
{
    *keys = ghost_allocate(allocator, sizeof **keys);
    if (!*keys)
        return GHOST_ERROR_NO_MEMORY;
    (*keys)->file = ghost_system_open_secret_log(path);
    return (*keys)->file ? GHOST_OK : GHOST_ERROR_SYSTEM;
}

void ghost_key_recorder_destroy(key_recorder *keys, const ghost_allocator *allocator)
{
    if (keys && keys->file)
        fclose(keys->file);
    ghost_release(allocator, keys);
}

static void write_line(void *context, const char *line)
{
    key_recorder *keys = context;
    keys->failed |= fprintf(keys->file, "%s\n", line) < 0 || fflush(keys->file) != 0;
}

bool ghost_key_recorder_add(key_recorder *keys, ghost_endpoint endpoint, const ghost_udp_packet *packet)
{
    const ghost_key_log log = {write_line, keys};
    ghost_peer_id other =
        packet->size >= WIRE_HEADER_SIZE ? wire_load_u16(packet->data + RECIPIENT_OFFSET) : 0;
    endpoint_keys used = ghost_endpoint_keys(endpoint, other);
    keys->failed = false;
    if (used.game && (used.game != keys->game || used.id != keys->id)) {
        keys->game = used.game;
        keys->id = used.id;
        memset(keys->logged_links, 0, sizeof keys->logged_links);
        ghost_wire_log_game_key(&log, used.game, used.game_key);
    }
    if (used.link_key && !(keys->logged_links[other / 8] >> other % 8 & 1)) {
        keys->logged_links[other / 8] |= (uint8_t)(1 << other % 8);
        ghost_wire_log_link_key(&log, used.game, used.id, other, used.link_key);
    }
    return !keys->failed;
}
