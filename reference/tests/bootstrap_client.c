#include "bootstrap_client.h"

#include "support/address.h"

#include <check.h>

/* Check's assertions are too slow for a loop over every id. */
#define REQUIRE(condition) ((condition) ? (void)0 : (void)ck_abort_msg("failed: %s", #condition))

void server_prepare(test_server *test, ghost_trust trust)
{
    *test = (test_server){.now = 7000000};
    ghost_game_init(&test->game);
    ghost_bootstrap_settings_init(&test->settings);
    test->settings.game = &test->game;
    test->settings.game_id = TEST_GAME_ID;
    test->settings.trust = trust;
    test->settings.allocator = counting_allocator_of(&test->memory);
    memset(test->settings.game_key, 0x5a, GHOST_KEY_SIZE);
}

void server_start(test_server *test)
{
    ck_assert_int_eq(ghost_bootstrap_create(&test->settings, test->now, &test->server), GHOST_OK);
    test->endpoint = ghost_bootstrap_endpoint(test->server);
}

void server_stop(test_server *test)
{
    ghost_bootstrap_destroy(test->server);
    ck_assert_int_eq(test->memory.live, 0);
}

ghost_bootstrap_stats server_stats(const test_server *test)
{
    ghost_bootstrap_stats stats;
    ghost_bootstrap_get_stats(test->server, &stats);
    return stats;
}

test_client client_of(const test_server *test, uint32_t index)
{
    test_client client = {.address = address_from_ipv4(0x0a000000 + index, 4000),
                          .header = {.trust = test->settings.trust, .sender = WIRE_NOBODY},
                          .request = {.type = WIRE_JOIN, .application = test->game.application}};
    wire_store_u32(client.request.nonce, index);
    memcpy(client.game_key, test->settings.game_key, GHOST_KEY_SIZE);
    uint8_t seed[GHOST_KEY_SIZE] = {0};
    wire_store_u32(seed, index);
    if (test->settings.trust == GHOST_TRUST_SIGNED)
        ghost_wire_key_pair(seed, &client.keys);
    return client;
}

size_t client_encode(const test_client *client, uint8_t data[GHOST_MAX_DATAGRAM])
{
    wire_header header = client->header;
    wire_handshake request = client->request;
    if (request.type == WIRE_JOIN) {
        header.sender = WIRE_NOBODY;
        header.number = 0;
        request.key = header.trust == GHOST_TRUST_SIGNED ? client->keys.public_key : NULL;
    }
    wire_writer writer = ghost_wire_begin_datagram(data, &header);
    ghost_wire_write_handshake(&writer, &request);
    return ghost_wire_end_datagram(&writer, client->game_key);
}

ghost_reception client_send(test_server *test, const test_client *client)
{
    uint8_t data[GHOST_MAX_DATAGRAM];
    size_t size = client_encode(client, data);
    return test->endpoint.receive(test->server, test->now, &client->address, data, size);
}

static void read_welcome(const test_server *test, const wire_datagram *datagram, client_inbox *inbox)
{
    const wire_signal *game = datagram->signals;
    REQUIRE(datagram->signal_count && game->type == WIRE_GAME);
    for (const wire_signal *signal = game + 1; signal < game + datagram->signal_count; signal++) {
        REQUIRE(signal->type == WIRE_MEMBER);
        wire_member member = signal->member;
        REQUIRE(!member.key || ghost_wire_certificate_is_correct(ghost_bootstrap_public_key(test->server),
                                                                 TEST_GAME_ID, game->body, &member));
        member.key = member.certificate = NULL;
        REQUIRE(inbox->introduced < MAX_INTRODUCED);
        if (member.peer == datagram->header.recipient)
            inbox->own_members++;
        else
            inbox->members[inbox->introduced++] = member;
    }
}

const client_inbox *client_collect(test_server *test, test_client *client)
{
    static client_inbox inbox;
    memset(&inbox, 0, offsetof(client_inbox, members));
    inbox.own_members = 0;
    for (ghost_datagram sent; test->endpoint.transmit(test->server, test->now, &sent);) {
        if (!address_equal(&sent.to, &client->address))
            continue;
        wire_datagram datagram;
        wire_bytes bytes = {sent.data, sent.size};
        REQUIRE(ghost_wire_open(bytes, &datagram) == WIRE_OK);
        REQUIRE(datagram.header.game == TEST_GAME_ID && datagram.header.trust == test->settings.trust);
        REQUIRE(test->settings.trust == GHOST_TRUST_OPEN ||
                ghost_wire_mac_is_correct(client->game_key, bytes));
        REQUIRE(memcmp(datagram.handshake.nonce, client->request.nonce, WIRE_NONCE_SIZE) == 0);
        inbox.datagrams++;
        inbox.kind = datagram.kind;
        inbox.size = sent.size;
        inbox.header = datagram.header;
        inbox.handshake = datagram.handshake;
        if (datagram.kind == WIRE_CHALLENGE)
            memcpy(client->request.cookie, datagram.handshake.cookie, WIRE_COOKIE_SIZE);
        if (datagram.kind == WIRE_WELCOME) {
            client->header.game = datagram.header.game;
            client->header.sender = datagram.header.recipient;
            read_welcome(test, &datagram, &inbox);
        }
    }
    REQUIRE(test->endpoint.deadline(test->server) > test->now);
    return &inbox;
}

const client_inbox *client_ask(test_server *test, test_client *client, uint8_t type)
{
    const client_inbox *inbox = NULL;
    client->request.type = type;
    for (int tries = 0; tries < 2 && (!inbox || inbox->kind == WIRE_CHALLENGE); tries++) {
        client->header.number += type == WIRE_REFRESH;
        client_send(test, client);
        inbox = client_collect(test, client);
    }
    return inbox;
}

const client_inbox *client_enter_cell(test_server *test, test_client *client, ghost_point cell)
{
    client->request.has_cell = true;
    client->request.cell = (wire_cell){cell, client->header.number};
    return client_ask(test, client, WIRE_REFRESH);
}

const wire_member *introduction_of(const client_inbox *inbox, ghost_peer_id peer)
{
    for (size_t i = 0; i < inbox->introduced; i++)
        if (inbox->members[i].peer == peer)
            return &inbox->members[i];
    return NULL;
}
