/* The server's public functions. */
#include "bootstrap/server.h"

#include "common/memory.h"

#include <sodium.h>

enum {
    REMEMBERED_FOR = 300000000 /* BOOTSTRAP-8 */
};

void ghost_bootstrap_settings_init_sized(ghost_bootstrap_settings *settings, size_t size)
{
    ghost_bootstrap_settings defaults = {0};
    ghost_export_sized(settings, size, &defaults, sizeof defaults);
}

static void draw_secrets(ghost_bootstrap *server, ghost_bootstrap_settings *settings)
{
    ghost_fill_random(&settings->random, server->cookie_key, sizeof server->cookie_key);
    ghost_fill_random(&settings->random, server->peers.hash_key, sizeof server->peers.hash_key);
    if (!server->game_id) {
        uint8_t bytes[sizeof server->game_id];
        ghost_fill_random(&settings->random, bytes, sizeof bytes);
        server->game_id = wire_load_u32(bytes) % UINT32_MAX + 1;
    }
    if (server->trust != GHOST_TRUST_SIGNED)
        return;
    if (!settings->has_seed)
        ghost_fill_random(&settings->random, settings->seed, sizeof settings->seed);
    ghost_wire_key_pair(settings->seed, &server->key_pair);
}

static void encode_game(ghost_bootstrap *server)
{
    wire_game game = {.parameters = server->game, .server_key = ghost_bootstrap_public_key(server)};
    wire_writer writer = wire_writer_of(server->game_signal, sizeof server->game_signal);
    ghost_wire_write_game(&writer, &game);
    wire_reader reader = wire_reader_of((wire_bytes){writer.data, writer.size});
    wire_next_item(&reader, &server->game_item);
}

static ghost_result create(ghost_bootstrap_settings *settings, ghost_time now, ghost_bootstrap **result)
{
    ghost_game game;
    ghost_game_init(&game);
    if (settings->game && !ghost_import_sized(&game, sizeof game, settings->game))
        return GHOST_ERROR_ARGUMENT;
    if (ghost_game_invalid_field(&game) || (unsigned)settings->trust > GHOST_TRUST_SIGNED)
        return GHOST_ERROR_ARGUMENT;
    if (!ghost_crypto_ready())
        return GHOST_ERROR_SYSTEM;
    ghost_bootstrap *server = ghost_allocate(&settings->allocator, sizeof *server);
    if (!server)
        return GHOST_ERROR_NO_MEMORY;
    server->allocator = settings->allocator;
    server->peers.allocator = &server->allocator;
    server->start = server->now = now;
    server->game_id = settings->game_id;
    server->game = game;
    server->trust = settings->trust;
    memcpy(server->game_key, settings->game_key, GHOST_KEY_SIZE);
    draw_secrets(server, settings);
    encode_game(server);
    if (server->trust != GHOST_TRUST_OPEN)
        ghost_wire_log_game_key(&settings->key_log, server->game_id, server->game_key);
    *result = server;
    return GHOST_OK;
}

ghost_result ghost_bootstrap_create(const ghost_bootstrap_settings *settings, ghost_time now,
                                    ghost_bootstrap **server)
{
    if (!server)
        return GHOST_ERROR_ARGUMENT;
    *server = NULL;
    ghost_bootstrap_settings whole;
    ghost_bootstrap_settings_init(&whole);
    if (!settings || !ghost_import_sized(&whole, sizeof whole, settings))
        return GHOST_ERROR_ARGUMENT;
    ghost_result result = create(&whole, now, server);
    sodium_memzero(&whole, sizeof whole);
    return result;
}

void ghost_bootstrap_destroy(ghost_bootstrap *server)
{
    if (!server)
        return;
    ghost_allocator allocator = server->allocator;
    ghost_roster_release(&server->peers);
    ghost_release(&allocator, server->answers.items);
    sodium_memzero(server, sizeof *server);
    ghost_release(&allocator, server);
}

/* A peer is listed until member_timeout passes without a valid request. */
static ghost_time next_expiry(const ghost_bootstrap *server)
{
    const roster_peer *oldest = ghost_roster_by_id(&server->peers, server->peers.by_request.oldest);
    return oldest ? oldest->last_request + server->game.member_timeout : GHOST_NEVER;
}

static void unlist_silent_peers(ghost_bootstrap *server, ghost_time until)
{
    while (server->peers.listed && next_expiry(server) <= until)
        ghost_roster_unlist(&server->peers,
                            ghost_roster_by_id(&server->peers, server->peers.by_request.oldest));
}

static void set_clock(ghost_bootstrap *server, ghost_time now)
{
    if (now > server->now)
        server->now = now;
}

static ghost_reception receive(void *object, ghost_time now, const ghost_address *from, const uint8_t *data,
                               size_t size)
{
    ghost_bootstrap *server = object;
    set_clock(server, now);
    /* What arrives at a time comes before the limits that fall at that time. */
    unlist_silent_peers(server, server->now - 1);
    ghost_reception reception = ghost_server_take_request(server, from, (wire_bytes){data, size});
    server->stats.received[reception]++; /* WIRE-6 */
    return reception;
}

static bool transmit(void *object, ghost_time now, ghost_datagram *datagram)
{
    ghost_bootstrap *server = object;
    set_clock(server, now);
    unlist_silent_peers(server, server->now);
    if (!ghost_server_next_answer(server, datagram)) { /* so no answer needs a record any more */
        ghost_roster_forget_old(&server->peers, server->now - server->game.member_timeout - REMEMBERED_FOR);
        return false;
    }
    server->stats.datagrams_sent++;
    server->stats.bytes_sent += datagram->size;
    return true;
}

static ghost_time deadline(const void *object)
{
    const ghost_bootstrap *server = object;
    return server->answers.first < server->answers.end ? server->now : next_expiry(server);
}

static bool has_event(const void *object)
{
    (void)object;
    return false;
}

ghost_endpoint ghost_bootstrap_endpoint(ghost_bootstrap *server)
{
    return (ghost_endpoint){server, receive, transmit, deadline, has_event};
}

uint32_t ghost_bootstrap_game_id(const ghost_bootstrap *server)
{
    return server->game_id;
}

const uint8_t *ghost_bootstrap_public_key(const ghost_bootstrap *server)
{
    return server->trust == GHOST_TRUST_SIGNED ? server->key_pair.public_key : NULL;
}

bool ghost_bootstrap_is_listed(const ghost_bootstrap *server, ghost_peer_id id, ghost_address *address)
{
    const roster_peer *peer = ghost_roster_by_id(&server->peers, id);
    if (!peer || !peer->listed)
        return false;
    if (address)
        *address = peer->address;
    return true;
}

void ghost_bootstrap_get_stats_sized(const ghost_bootstrap *server, ghost_bootstrap_stats *stats, size_t size)
{
    ghost_bootstrap_stats whole = server->stats;
    whole.listed = server->peers.listed;
    whole.ids_given = server->peers.ids_given;
    ghost_export_sized(stats, size, &whole, sizeof whole);
}
