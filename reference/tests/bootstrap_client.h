/* Scripted clients of a bootstrap server, in virtual time. */
#ifndef TESTS_BOOTSTRAP_CLIENT_H
#define TESTS_BOOTSTRAP_CLIENT_H

#include "counting_allocator.h"
#include "wire/crypto.h"

#include <ghost/bootstrap.h>

enum {
    TEST_GAME_ID = 0x01020304,
    MAX_INTRODUCED = 256
};

typedef struct test_server {
    ghost_game game;
    ghost_bootstrap_settings settings;
    counting_allocator memory;
    ghost_bootstrap *server;
    ghost_endpoint endpoint;
    ghost_time now;
} test_server;

/* What one client has been sent since it last asked. */
typedef struct client_inbox {
    int datagrams;
    uint8_t kind; /* of the last */
    size_t size;
    wire_header header;
    wire_handshake handshake;
    size_t introduced;
    wire_member members[MAX_INTRODUCED]; /* without keys; certificates have been checked */
    int own_members;
} client_inbox;

typedef struct test_client {
    ghost_address address;
    wire_header header;
    wire_handshake request;
    wire_key_pair keys;
    uint8_t game_key[GHOST_KEY_SIZE];
} test_client;

/* Change `game` and `settings` between these two. */
void server_prepare(test_server *test, ghost_trust trust);
void server_start(test_server *test);
/* Checks that no memory is left. */
void server_stop(test_server *test);
ghost_bootstrap_stats server_stats(const test_server *test);

test_client client_of(const test_server *test, uint32_t index);
size_t client_encode(const test_client *client, uint8_t data[GHOST_MAX_DATAGRAM]);
/* Sends the request as it stands. */
ghost_reception client_send(test_server *test, const test_client *client);
/* Takes all that the server has to send, and keeps what goes to this address. The cookie and id are noted. */
const client_inbox *client_collect(test_server *test, test_client *client);
/* Sends the next request, also after a challenge, and collects. */
const client_inbox *client_ask(test_server *test, test_client *client, uint8_t type);
const client_inbox *client_enter_cell(test_server *test, test_client *client, ghost_point cell);

/* NULL if that peer was not introduced. */
const wire_member *introduction_of(const client_inbox *inbox, ghost_peer_id peer);

#endif
