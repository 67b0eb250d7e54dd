#include "bootstrap_client.h"
#include "support/address.h"
#include "support/prng.h"
#include "test_main.h"

static test_server test;

static void start(ghost_trust trust, uint32_t cell_size)
{
    server_prepare(&test, trust);
    test.game.cell_size = cell_size;
    server_start(&test);
}

static void stop(void)
{
    server_stop(&test);
}

static test_client joined(uint32_t index)
{
    test_client client = client_of(&test, index);
    if (client_ask(&test, &client, WIRE_JOIN)->kind != WIRE_WELCOME)
        ck_abort_msg("client %u was not welcomed", index);
    return client;
}

static void expect_drop(test_client *client, ghost_reception cause)
{
    uint64_t before = server_stats(&test).received[cause];
    ck_assert_int_eq(client_send(&test, client), cause);
    ck_assert_int_eq(client_collect(&test, client)->datagrams, 0);
    ck_assert_uint_eq(server_stats(&test).received[cause], before + 1);
}

START_TEST(a_cookie_serves_one_address_port_and_nonce)
{
    start((ghost_trust)_i, 0);
    uint8_t request[GHOST_MAX_DATAGRAM];
    test_client client = client_of(&test, 1);
    client_send(&test, &client);
    const client_inbox *inbox = client_collect(&test, &client);
    ck_assert_int_eq(inbox->kind, WIRE_CHALLENGE);
    ck_assert_int_eq(inbox->datagrams, 1);
    ck_assert_uint_le(inbox->size, client_encode(&client, request));

    test_client others[] = {client, client, client};
    others[0].address.ip[15]++;
    others[1].address.port++;
    others[2].request.nonce[7]++;
    for (size_t i = 0; i < 3; i++) {
        client_send(&test, &others[i]);
        ck_assert_int_eq(client_collect(&test, &others[i])->kind, WIRE_CHALLENGE);
    }
    ck_assert_uint_eq(server_stats(&test).ids_given, 0);

    test.now += 1234;
    client_send(&test, &client);
    inbox = client_collect(&test, &client);
    ck_assert_int_eq(inbox->kind, WIRE_WELCOME);
    ck_assert_int_eq(inbox->handshake.elapsed, 1234);
    ck_assert_uint_eq(inbox->header.timestamp, 1234);
    ck_assert_uint_eq(inbox->header.number, 1);
}

START_TEST(a_nonce_keeps_its_id_until_it_refreshes)
{
    start(GHOST_TRUST_OPEN, 0);
    test_client first = joined(1);
    test_client second = joined(2);
    ck_assert_int_eq(client_ask(&test, &first, WIRE_JOIN)->header.recipient, 1);
    ck_assert_int_eq(second.header.sender, 2);

    test_client impostor = second;
    impostor.request.type = WIRE_REFRESH;
    impostor.header.sender = 1;
    impostor.header.number = 1;
    expect_drop(&impostor, GHOST_DROPPED_MISDIRECTED);
    impostor.header.sender = 9;
    expect_drop(&impostor, GHOST_DROPPED_MISDIRECTED);

    ck_assert_uint_eq(client_ask(&test, &first, WIRE_REFRESH)->header.echo_number, 1);
    first.request.type = WIRE_JOIN;
    expect_drop(&first, GHOST_DROPPED_REPLAYED);
}

START_TEST(refreshes_have_a_window_of_64)
{
    start(GHOST_TRUST_KEYED, 0);
    test_client client = joined(1);
    client.header.number = 99;
    client_ask(&test, &client, WIRE_REFRESH);
    expect_drop(&client, GHOST_DROPPED_REPLAYED);
    client.header.number = 36;
    expect_drop(&client, GHOST_DROPPED_REPLAYED);
    ck_assert_int_eq(client_ask(&test, &client, WIRE_REFRESH)->kind, WIRE_WELCOME);
    expect_drop(&client, GHOST_DROPPED_REPLAYED);
}

START_TEST(the_newest_request_gives_the_address)
{
    start(GHOST_TRUST_OPEN, 0);
    test_client mover = joined(1);
    test_client watcher = joined(2);
    test_client before = mover;
    mover.address = (ghost_address){.ip = {0x20, 0x01, 0x0d, 0xb8, [15] = 1}, .port = 9};
    mover.request.type = WIRE_REFRESH;
    mover.header.number = 5;
    client_send(&test, &mover);
    ck_assert_int_eq(client_collect(&test, &mover)->kind, WIRE_CHALLENGE);
    ck_assert_int_eq(client_send(&test, &mover), GHOST_ACCEPTED); /* the challenge left its number unused */
    ck_assert(address_equal(&introduction_of(client_collect(&test, &watcher), 1)->address, &mover.address));

    ck_assert_int_eq(client_ask(&test, &before, WIRE_REFRESH)->kind, WIRE_WELCOME);
    const client_inbox *inbox = client_ask(&test, &watcher, WIRE_REFRESH);
    ck_assert(address_equal(&introduction_of(inbox, 1)->address, &mover.address));
    ghost_wire_set_add(&watcher.request.known, 1);
    ck_assert_uint_eq(client_ask(&test, &watcher, WIRE_REFRESH)->introduced, 0);
}

START_TEST(a_silent_peer_is_unlisted_and_may_return_but_one_that_left_may_not)
{
    start(GHOST_TRUST_OPEN, 0);
    test_client silent = joined(1);
    test_client watcher = joined(2);
    ck_assert_int_eq(test.endpoint.deadline(test.server), test.now + test.game.member_timeout);
    test.now += test.game.member_timeout - 1;
    ck_assert_uint_eq(client_ask(&test, &watcher, WIRE_REFRESH)->introduced, 1);
    test.now++;
    ck_assert_uint_eq(client_ask(&test, &watcher, WIRE_REFRESH)->introduced, 0);
    client_ask(&test, &silent, WIRE_REFRESH);
    ck_assert(ghost_bootstrap_is_listed(test.server, 1, NULL));

    silent.request.leaving = true;
    client_ask(&test, &silent, WIRE_REFRESH);
    silent.request.leaving = false;
    silent.header.number++;
    expect_drop(&silent, GHOST_DROPPED_UNWANTED);
    ck_assert_uint_eq(client_ask(&test, &watcher, WIRE_REFRESH)->introduced, 0);
    ck_assert_int_eq(joined(3).header.sender, 3);
}

START_TEST(the_65th_and_another_application_are_denied)
{
    start((ghost_trust)_i, 0);
    test_client stranger = client_of(&test, 99);
    stranger.request.application++;
    ck_assert_int_eq(client_ask(&test, &stranger, WIRE_JOIN)->handshake.reason, WIRE_DENY_APPLICATION);
    test_client last;
    for (uint32_t i = 1; i <= 64; i++)
        last = joined(i);
    const client_inbox *inbox = client_ask(&test, &last, WIRE_JOIN);
    ck_assert_uint_eq(inbox->introduced, 63);
    ck_assert_int_eq(inbox->own_members, _i == GHOST_TRUST_SIGNED ? inbox->datagrams : 0);

    stranger.request.application--;
    ck_assert_int_eq(client_ask(&test, &stranger, WIRE_JOIN)->handshake.reason, WIRE_DENY_FULL);
    last.request.leaving = true;
    client_ask(&test, &last, WIRE_REFRESH);
    ck_assert_int_eq(client_ask(&test, &stranger, WIRE_JOIN)->header.recipient, 65);
}

START_TEST(what_is_not_for_this_server_changes_nothing)
{
    start(GHOST_TRUST_SIGNED, 0);
    test_client good = joined(1);
    test_client bad = good;
    bad.header.game++;
    expect_drop(&bad, GHOST_DROPPED_MISDIRECTED);
    bad = good;
    bad.header.trust = GHOST_TRUST_KEYED;
    expect_drop(&bad, GHOST_DROPPED_MISDIRECTED);
    bad = good;
    bad.game_key[0]++;
    expect_drop(&bad, GHOST_DROPPED_UNAUTHENTIC);
    bad = good;
    bad.keys = client_of(&test, 2).keys;
    expect_drop(&bad, GHOST_DROPPED_UNAUTHENTIC);
    bad = client_of(&test, 3);
    memset(bad.keys.public_key, 0, GHOST_KEY_SIZE);
    ck_assert_int_eq(client_ask(&test, &bad, WIRE_JOIN)->datagrams, 0);

    uint8_t data[GHOST_MAX_DATAGRAM];
    for (size_t size = client_encode(&good, data); size--;)
        ck_assert_int_eq(test.endpoint.receive(test.server, test.now, &good.address, data, size),
                         GHOST_DROPPED_MALFORMED);
    ck_assert_int_eq(client_collect(&test, &good)->datagrams, 0);
    ck_assert_uint_eq(server_stats(&test).ids_given, 1);
}

static bool are_neighbours(ghost_point a, ghost_point b)
{
    return llabs((long long)a.x - b.x) <= 1 && llabs((long long)a.y - b.y) <= 1 &&
           llabs((long long)a.z - b.z) <= 1;
}

/* Half of the peers are at each end of the x axis, which must not wrap. */
static ghost_point random_cell(prng *random)
{
    int32_t x = (int32_t)prng_below(random, 4);
    int32_t y = (int32_t)prng_range(random, -3, 3);
    int32_t z = (int32_t)prng_range(random, -2, 2);
    return (ghost_point){prng_chance(random, 0.5) ? INT32_MIN + x : INT32_MAX - x, y, z};
}

START_TEST(with_cells_exactly_the_neighbours_are_introduced)
{
    enum {
        PEERS = 300
    };
    static test_client clients[PEERS];
    start(GHOST_TRUST_OPEN, 1000);
    prng random = prng_seeded(1);
    for (uint32_t turn = 0; turn < 4 * PEERS; turn++) {
        if (turn < PEERS)
            clients[turn] = joined(turn + 1);
        test_client *asker = &clients[turn < PEERS ? turn : prng_below(&random, PEERS)];
        if (asker->request.leaving)
            continue;
        asker->request.leaving = prng_chance(&random, 0.05);
        const client_inbox *inbox = client_enter_cell(&test, asker, random_cell(&random));
        size_t expected = 0;
        for (const test_client *other = clients; other < clients + PEERS && !asker->request.leaving;
             other++) {
            if (other == asker || other->request.leaving || !other->request.has_cell ||
                !are_neighbours(asker->request.cell.at, other->request.cell.at))
                continue;
            const wire_member *member = introduction_of(inbox, other->header.sender);
            if (!member || member->cell.at.x != other->request.cell.at.x ||
                member->cell.frame != other->request.cell.frame)
                ck_abort_msg("turn %u: peer %d is missing or misplaced", turn, other->header.sender);
            expected++;
        }
        ck_assert_uint_eq(inbox->introduced, expected);
    }
}

START_TEST(a_newcomer_is_announced_once_and_only_to_neighbours)
{
    start(GHOST_TRUST_OPEN, 1000);
    test_client watcher = joined(1);
    test_client walker = joined(2);
    client_enter_cell(&test, &watcher, (ghost_point){0, 0, 0});
    client_enter_cell(&test, &walker, (ghost_point){3, 0, 0});
    for (int32_t x = 2; x >= -2; x--) {
        walker.header.number++;
        walker.request.cell.at.x = x;
        client_send(&test, &walker);
        ck_assert_uint_eq(client_collect(&test, &watcher)->introduced, x == 1);
    }
}

START_TEST(the_last_id_is_65534)
{
    start(GHOST_TRUST_OPEN, 1000);
    for (uint32_t i = 1; i < WIRE_MAX_ID; i++)
        joined(i);
    ck_assert_int_eq(joined(WIRE_MAX_ID).header.sender, WIRE_MAX_ID);
    test_client late = client_of(&test, WIRE_MAX_ID + 1);
    ck_assert_int_eq(client_ask(&test, &late, WIRE_JOIN)->handshake.reason, WIRE_DENY_FULL);
    ck_assert_int_eq(joined(12345).header.sender, 12345);
}

START_TEST(unsent_answers_are_bounded)
{
    start(GHOST_TRUST_OPEN, 0);
    test_client client = client_of(&test, 1);
    int accepted = 0;
    while (accepted < 100000 && client_send(&test, &client) == GHOST_ACCEPTED)
        accepted++;
    ck_assert_int_eq(accepted, 65535);
    ck_assert_int_eq(client_collect(&test, &client)->datagrams, accepted);
    joined(1);
}

START_TEST(each_allocation_may_fail)
{
    for (long refused = 1;; refused++) {
        server_prepare(&test, GHOST_TRUST_OPEN);
        test.memory.refused_call = refused;
        if (refused == 1)
            ck_assert_int_eq(ghost_bootstrap_create(&test.settings, 0, &test.server), GHOST_ERROR_NO_MEMORY);
        server_start(&test);
        for (uint32_t i = 1; i <= 40; i++) {
            test_client client = client_of(&test, i);
            client_ask(&test, &client, WIRE_JOIN);
            ck_assert_uint_eq(client_ask(&test, &client, WIRE_JOIN)->introduced, i - 1);
            ck_assert_uint_eq(client.header.sender, i);
        }
        if (test.memory.calls < refused)
            break;
        ck_assert_uint_eq(server_stats(&test).received[GHOST_DROPPED_NO_MEMORY], refused > 1);
        stop();
    }
}

START_TEST(bad_settings_are_refused_and_a_seed_fixes_the_key)
{
    server_prepare(&test, GHOST_TRUST_SIGNED);
    test.game.boot_radius = test.game.radius - 1;
    ck_assert_int_eq(ghost_bootstrap_create(&test.settings, 0, &test.server), GHOST_ERROR_ARGUMENT);
    ck_assert_int_eq(ghost_bootstrap_create(&(ghost_bootstrap_settings){0}, 0, &test.server),
                     GHOST_ERROR_ARGUMENT);
    test.settings.game = NULL;
    test.settings.game_id = 0;
    test.settings.has_seed = true;
    server_start(&test);
    wire_key_pair pair;
    ghost_wire_key_pair(test.settings.seed, &pair);
    ck_assert_mem_eq(ghost_bootstrap_public_key(test.server), pair.public_key, GHOST_KEY_SIZE);
    ck_assert_uint_ne(ghost_bootstrap_game_id(test.server), 0);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("bootstrap");
    TCase *cases = tcase_create("server");
    tcase_add_checked_fixture(cases, NULL, stop);
    tcase_add_loop_test(cases, a_cookie_serves_one_address_port_and_nonce, 0, GHOST_TRUST_SIGNED + 1);
    tcase_add_test(cases, a_nonce_keeps_its_id_until_it_refreshes);
    tcase_add_test(cases, refreshes_have_a_window_of_64);
    tcase_add_test(cases, the_newest_request_gives_the_address);
    tcase_add_test(cases, a_silent_peer_is_unlisted_and_may_return_but_one_that_left_may_not);
    tcase_add_loop_test(cases, the_65th_and_another_application_are_denied, 0, GHOST_TRUST_SIGNED + 1);
    tcase_add_test(cases, what_is_not_for_this_server_changes_nothing);
    tcase_add_test(cases, with_cells_exactly_the_neighbours_are_introduced);
    tcase_add_test(cases, a_newcomer_is_announced_once_and_only_to_neighbours);
    tcase_add_test(cases, the_last_id_is_65534);
    tcase_add_test(cases, unsent_answers_are_bounded);
    tcase_add_test(cases, each_allocation_may_fail);
    tcase_add_test(cases, bad_settings_are_refused_and_a_seed_fixes_the_key);
    suite_add_tcase(suite, cases);
    return suite;
}
