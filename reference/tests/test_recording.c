/* ghost_udp_record. What the tools make of its files is tested with ghost play. */
#include "counting_allocator.h"
#include "support/address.h"
#include "support/prng.h"
#include "test_main.h"
#include "udp/ring.h"

#include <errno.h>
#include <ghost/bootstrap.h>
#include <ghost/i3p.h>
#include <ghost/udp.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PATIENCE = 30000000,
    PACKET_BLOCK = 6,
    TEXT_SIZE = 1024
};

START_TEST(a_ring_keeps_the_newest_that_fit_and_are_young_enough)
{
    uint8_t bytes[5000];
    uint8_t data[GHOST_MAX_DATAGRAM];
    uint8_t sent[GHOST_MAX_DATAGRAM];
    udp_ring ring = {.bytes = bytes, .capacity = sizeof bytes};
    const ghost_time keep = _i ? 2 : 1000;
    for (ghost_time time = 1; time < 300; time++) {
        prng random = prng_stream(1, (uint64_t)time);
        ring_entry entry = {.time = time, .size = (uint16_t)prng_below(&random, sizeof data + 1)};
        prng_fill(&random, data, entry.size);
        ghost_ring_add(&ring, &entry, data, time - keep);
        ghost_time count = 0;
        for (size_t at = 0; ghost_ring_next(&ring, &at, &entry, data); count++) {
            random = prng_stream(1, (uint64_t)entry.time);
            ck_assert_uint_eq(entry.size, prng_below(&random, sizeof data + 1));
            prng_fill(&random, sent, entry.size);
            ck_assert(memcmp(data, sent, entry.size) == 0);
        }
        ck_assert_int_eq(entry.time, time);
        ck_assert_int_le(count, keep + 1);
        ck_assert(count == time || count == keep + 1 ||
                  ring.used + sizeof entry + sizeof data > sizeof bytes);
    }
}

typedef struct party {
    ghost_udp *udp;
    ghost_i3p *peer;
    ghost_endpoint endpoint;
    counting_allocator memory;
    char keys[TEXT_SIZE];
    uint64_t packets;
    bool refuses_blocks;
} party;

static party parties[3]; /* the server and two peers */
static ghost_bootstrap *server;

static void log_key(void *context, const char *line)
{
    char *keys = ((party *)context)->keys;
    snprintf(keys + strlen(keys), TEXT_SIZE - strlen(keys), "%s\n", line);
}

static bool count_block(void *context, const uint8_t *block, size_t size)
{
    party *self = context;
    ck_assert_mem_eq(block + 4, block + size - 4, 4);
    self->packets += *block == PACKET_BLOCK;
    errno = ENOSPC;
    return !self->refuses_blocks;
}

static uint64_t datagrams_of(const party *self)
{
    ghost_udp_stats stats;
    ghost_udp_get_stats(self->udp, &stats);
    return stats.sent + stats.received;
}

static uint64_t delivered_to(const party *self)
{
    ghost_i3p_stats stats;
    ghost_i3p_get_stats(self->peer, &stats);
    return stats.messages_delivered;
}

/* Until a message has gone each way. */
static void play(void)
{
    uint64_t before[] = {delivered_to(&parties[1]), delivered_to(&parties[2])};
    ghost_time end = ghost_udp_now() + PATIENCE;
    while (delivered_to(&parties[1]) == before[0] || delivered_to(&parties[2]) == before[1]) {
        ck_assert_int_lt(ghost_udp_now(), end);
        for (party *self = parties; self < parties + 3; self++) {
            if (self->peer)
                ghost_i3p_broadcast(self->peer, ghost_udp_now(), "hello", 5);
            ck_assert_int_eq(ghost_udp_run(self->udp, self->endpoint, ghost_udp_now() + 1000), GHOST_OK);
            while (self->peer && ghost_i3p_next_event(self->peer))
                continue;
        }
    }
}

static void start_signed_game(void)
{
    memset(parties, 0, sizeof parties);
    ghost_bootstrap_settings game;
    ghost_bootstrap_settings_init(&game);
    game.trust = GHOST_TRUST_SIGNED;
    ck_assert_int_eq(ghost_bootstrap_create(&game, ghost_udp_now(), &server), GHOST_OK);
    parties[0].endpoint = ghost_bootstrap_endpoint(server);
    for (party *self = parties; self < parties + 3; self++) {
        ghost_udp_settings socket;
        ghost_udp_settings_init(&socket);
        socket.local = address_from_ipv4(0x7f000001, 0);
        socket.allocator = counting_allocator_of(&self->memory);
        ck_assert_int_eq(ghost_udp_open(&socket, &self->udp), GHOST_OK);
        if (self == parties)
            continue;
        ghost_i3p_settings settings;
        ghost_i3p_settings_init(&settings);
        settings.bootstrap = ghost_udp_address(parties[0].udp);
        settings.trust = GHOST_TRUST_SIGNED;
        settings.key_log = (ghost_key_log){log_key, self};
        ck_assert_int_eq(ghost_i3p_create(&settings, ghost_udp_now(), &self->peer), GHOST_OK);
        self->endpoint = ghost_i3p_endpoint(self->peer);
    }
    play();
}

static void stop_game(void)
{
    ghost_bootstrap_destroy(server);
    for (party *self = parties; self < parties + 3; self++) {
        ghost_udp_close(self->udp);
        ghost_i3p_destroy(self->peer);
        ck_assert_int_eq(self->memory.live, 0);
    }
}

static ghost_recording_settings counted_by(party *self)
{
    ghost_recording_settings settings;
    ghost_recording_settings_init(&settings);
    settings.write = count_block;
    settings.context = self;
    return settings;
}

START_TEST(a_recording_begun_in_mid_game_has_every_datagram_and_key)
{
    party *self = &parties[1];
    char path[] = "recording-XXXXXX";
    close(mkstemp(path));
    unlink(path);
    ghost_recording_settings settings = counted_by(self);
    settings.key_log = path;
    settings.keep = _i ? PATIENCE : 0;
    uint64_t before = datagrams_of(self);
    ck_assert_int_eq(ghost_udp_record(self->udp, &settings), GHOST_OK);
    long allocations = self->memory.calls;
    for (uint64_t round = 0; round < 5; round++)
        play();
    ck_assert_int_eq(self->memory.calls, allocations);
    ck_assert_int_eq(self->packets == 0, _i);
    ck_assert_int_eq(ghost_udp_save_recording(self->udp), _i ? GHOST_OK : GHOST_ERROR_WRONG_MODE);
    ck_assert_int_eq(ghost_udp_stop_recording(self->udp), GHOST_OK);
    ck_assert_uint_eq(self->packets, datagrams_of(self) - before);

    char keys[TEXT_SIZE] = "";
    struct stat status;
    FILE *file = fopen(path, "re");
    ck_assert(file && stat(path, &status) == 0 && fread(keys, 1, sizeof keys - 1, file));
    fclose(file);
    unlink(path);
    ck_assert_str_eq(keys, self->keys);
    ck_assert_uint_eq(status.st_mode & (S_IRWXG | S_IRWXO), 0);
}

START_TEST(a_full_disk_ends_the_recording_and_not_the_game)
{
    party *self = &parties[1];
    ghost_recording_settings settings = counted_by(self);
    ck_assert_int_eq(ghost_udp_record(self->udp, &settings), GHOST_OK);
    self->refuses_blocks = true;
    play();
    play();
    ghost_udp_stats stats;
    ghost_udp_get_stats(self->udp, &stats);
    ck_assert_int_eq(stats.recording_error, ENOSPC);
    ck_assert_uint_eq(self->packets, 1);
    ck_assert_int_eq(ghost_udp_stop_recording(self->udp), GHOST_ERROR_SYSTEM);
}

START_TEST(a_recording_that_cannot_start_leaves_none)
{
    party *self = &parties[1];
    ghost_recording_settings settings = counted_by(self);
    ck_assert_int_eq(ghost_udp_record(self->udp, NULL), GHOST_ERROR_ARGUMENT);
    settings.path = "no/such/folder";
    ck_assert_int_eq(ghost_udp_record(self->udp, &settings), GHOST_ERROR_ARGUMENT);
    settings.write = NULL;
    ck_assert_int_eq(ghost_udp_record(self->udp, &settings), GHOST_ERROR_SYSTEM);
    settings.keep = 1;
    for (long call = 1; call <= 2; call++) {
        self->memory.refused_call = self->memory.calls + call;
        ck_assert_int_eq(ghost_udp_record(self->udp, &settings), GHOST_ERROR_NO_MEMORY);
    }
    ck_assert_int_eq(ghost_udp_record(self->udp, &settings), GHOST_OK);
    ck_assert_int_eq(ghost_udp_record(self->udp, &settings), GHOST_ERROR_ARGUMENT);
    ck_assert_int_eq(ghost_udp_save_recording(self->udp), GHOST_ERROR_SYSTEM);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("recording");
    TCase *tests = tcase_create("ring");
    tcase_add_loop_test(tests, a_ring_keeps_the_newest_that_fit_and_are_young_enough, 0, 2);
    suite_add_tcase(suite, tests);
    tests = tcase_create("game");
    tcase_add_checked_fixture(tests, start_signed_game, stop_game);
    tcase_add_loop_test(tests, a_recording_begun_in_mid_game_has_every_datagram_and_key, 0, 2);
    tcase_add_test(tests, a_full_disk_ends_the_recording_and_not_the_game);
    tcase_add_test(tests, a_recording_that_cannot_start_leaves_none);
    suite_add_tcase(suite, tests);
    return suite;
}
