/* A program built with older or newer headers passes structs of other sizes. This one links the shared
 * library. */
#include "test_main.h"

#include <ghost/bootstrap.h>
#include <ghost/ghost.h>
#include <ghost/udp.h>
#include <string.h>

enum {
    POISON = 0xa5 /* as a pointer, an enum or a limit, it cannot go unnoticed */
};

/* Stands for a caller whose struct ends before `field`. What lies behind it is the caller's other data. */
#define INIT_OLDER(type, object, field)                                                                      \
    (memset(object, POISON, sizeof(type)), type##_init_sized(object, offsetof(type, field)))

static void assert_poison_from(const void *object, size_t offset, size_t size)
{
    for (size_t i = offset; i < size; i++)
        ck_assert_uint_eq(((const uint8_t *)object)[i], POISON);
}

static void pass_datagrams(ghost_endpoint from, ghost_endpoint to, const ghost_address *source)
{
    for (ghost_datagram datagram; from.transmit(from.object, 0, &datagram);)
        ck_assert_int_eq(to.receive(to.object, 0, source, datagram.data, datagram.size), GHOST_ACCEPTED);
}

START_TEST(an_older_caller_gets_the_defaults_for_what_it_lacks)
{
    const ghost_address server_address = {.ip = {[15] = 1}, .port = 1};
    const ghost_address peer_address = {.ip = {[15] = 1}, .port = 2};
    ghost_game game;
    ghost_bootstrap_settings hosting;
    ghost_i3p_settings network;
    ghost_settings settings;
    INIT_OLDER(ghost_game, &game, frame_period);
    INIT_OLDER(ghost_bootstrap_settings, &hosting, trust);
    INIT_OLDER(ghost_i3p_settings, &network, application);
    INIT_OLDER(ghost_settings, &settings, max_wait);
    game.queue_limit = 77;
    hosting.game = &game;
    network.bootstrap = server_address;

    ghost_bootstrap *server;
    ghost_peer *peer;
    ck_assert_int_eq(ghost_bootstrap_create(&hosting, 0, &server), GHOST_OK);
    ck_assert_int_eq(ghost_create(&network, &settings, 0, &peer), GHOST_OK);
    for (int round = 0; round < 2; round++) {
        pass_datagrams(ghost_peer_endpoint(peer), ghost_bootstrap_endpoint(server), &peer_address);
        pass_datagrams(ghost_bootstrap_endpoint(server), ghost_peer_endpoint(peer), &server_address);
    }
    ck_assert_int_eq(ghost_next_event(peer)->kind, GHOST_EVENT_JOINED);
    ck_assert_uint_eq(ghost_i3p_game(ghost_network(peer))->queue_limit, 77);
    ck_assert_uint_eq(ghost_i3p_game(ghost_network(peer))->frame_period, 16000);
    assert_poison_from(&network, offsetof(ghost_i3p_settings, application), sizeof network);

    ghost_bootstrap_stats stats;
    memset(&stats, POISON, sizeof stats);
    ghost_bootstrap_get_stats_sized(server, &stats, offsetof(ghost_bootstrap_stats, ids_given));
    ck_assert_uint_eq(stats.listed, 1);
    assert_poison_from(&stats, offsetof(ghost_bootstrap_stats, ids_given), sizeof stats);
    ghost_destroy(peer);
    ghost_bootstrap_destroy(server);
}

START_TEST(a_newer_caller_gets_zeros_for_what_the_library_lacks)
{
    struct {
        ghost_udp_settings known;
        uint64_t added;
    } settings = {.added = 1};
    ghost_udp_settings_init_sized(&settings.known, sizeof settings);
    ck_assert_uint_eq(settings.added, 0);
    ghost_udp *udp;
    ck_assert_int_eq(ghost_udp_resolve("127.0.0.1:0", &settings.known.local), GHOST_OK);
    ck_assert_int_eq(ghost_udp_open(&settings.known, &udp), GHOST_OK);
    ghost_udp_close(udp);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("compatibility");
    TCase *cases = tcase_create("sized structs");
    tcase_add_test(cases, an_older_caller_gets_the_defaults_for_what_it_lacks);
    tcase_add_test(cases, a_newer_caller_gets_zeros_for_what_the_library_lacks);
    suite_add_tcase(suite, cases);
    return suite;
}
