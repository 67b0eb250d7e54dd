#include "fixture.h"
#include "test_main.h"

#include "sim/recorder.h"
#include "support/address.h"
#include "support/prng.h"
#include "support/system.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CROWD = 1100,
    ROUNDS = 40
};

typedef struct {
    sim_network *network;
    uint64_t last_us, wakes, received, faults;
    unsigned last_woken;
} crowd;

typedef struct {
    crowd *crowd;
    unsigned number, rounds;
    uint64_t deadline_us;
    prng random;
} member;

static void member_receive(void *context, const sim_datagram *datagram, uint64_t now_us)
{
    member *m = context;
    uint8_t expected[2000];
    prng content = prng_stream(datagram->from, datagram->sent_us);
    prng_fill(&content, expected, datagram->size);
    m->crowd->faults += datagram->to != m->number || memcmp(expected, datagram->data, datagram->size) != 0;
    m->crowd->faults += now_us < m->crowd->last_us || (now_us == m->crowd->last_us && m->crowd->last_woken);
    m->crowd->last_us = now_us;
    m->crowd->last_woken = 0;
    m->crowd->received++;
    if (m->deadline_us != SIM_NEVER)
        m->deadline_us = now_us + prng_below(&m->random, 500);
}

static void member_wake(void *context, uint64_t now_us)
{
    member *m = context;
    crowd *c = m->crowd;
    c->faults += now_us != m->deadline_us || now_us < c->last_us;
    c->faults += now_us == c->last_us && m->number <= c->last_woken;
    c->last_us = now_us;
    c->last_woken = m->number;
    c->wakes++;
    uint8_t data[2000];
    size_t size = (size_t)prng_below(&m->random, sizeof data);
    prng content = prng_stream(m->number, now_us);
    prng_fill(&content, data, size);
    sim_network_send(c->network, m->number, 1 + (unsigned)prng_below(&m->random, CROWD), data, size);
    m->deadline_us = ++m->rounds < ROUNDS ? now_us + 1 + prng_below(&m->random, 500) : SIM_NEVER;
}

static uint64_t member_deadline(void *context)
{
    return ((const member *)context)->deadline_us;
}

START_TEST(a_crowd_gets_every_event_intact_and_in_order)
{
    static member members[CROWD + 1];
    fixture *f = fixture_open("peers 1100\nlink all delay 1us plus exponential 1ms");
    crowd c = {.network = f->network};
    for (unsigned i = 1; i <= CROWD; i++) {
        members[i] = (member){&c, i, 0, i % 7, prng_seeded(i)};
        sim_network_attach(f->network, i,
                           &(sim_node){&members[i], member_receive, member_wake, member_deadline});
    }
    ck_assert_int_eq(sim_network_run(f->network, SIM_NEVER), SIM_OK);
    ck_assert_uint_eq(c.wakes, CROWD * ROUNDS);
    ck_assert_uint_eq(c.received, CROWD * ROUNDS);
    ck_assert_uint_eq(c.faults, 0);
    fixture_close(f);
}
END_TEST

START_TEST(a_run_stops_just_before_its_end)
{
    fixture *f = fixture_open("peers 2\nlink all delay 5ms");
    sim_network_send(f->network, 1, 2, NULL, 0);
    sim_network_run(f->network, 5 * MS);
    ck_assert(f->count == 0 && sim_network_now(f->network) == 5 * MS);
    sim_network_run(f->network, 5 * MS + 1);
    ck_assert_uint_eq(f->count, 1);
    fixture_close(f);
}
END_TEST

START_TEST(traffic_counts_headers_and_lost_datagrams)
{
    fixture *f = fixture_open("peers 4\ncut 1 to 3");
    sim_network_attach(f->network, 4, NULL);
    ck_assert_uint_eq(fixture_probe(f, 1, 2, 3, MS), 3);
    ck_assert_uint_eq(fixture_probe(f, 1, 3, 2, MS) + fixture_probe(f, 1, 4, 1, MS), 0);
    ck_assert_uint_eq(sim_network_traffic(f->network, 1).datagrams_sent, 6);
    ck_assert_uint_eq(sim_network_traffic(f->network, 1).bytes_sent, 750);
    ck_assert_uint_eq(sim_network_traffic(f->network, 2).bytes_received, 375);
    ck_assert_uint_eq(sim_network_traffic(f->network, 4).datagrams_received, 0);
    fixture_close(f);
}
END_TEST

START_TEST(a_datagram_that_udp_cannot_carry_ends_the_run)
{
    static const uint8_t data[SIM_MAX_DATAGRAM + 1];
    fixture *f = fixture_open("peers 2");
    sim_network_send(f->network, 1, 2, data, SIM_MAX_DATAGRAM);
    ck_assert(sim_network_run(f->network, 1) == SIM_OK && f->count == 1);
    sim_network_send(f->network, 1, _i ? 3 : 2, data, _i ? 1 : sizeof data);
    ck_assert_int_eq(sim_network_run(f->network, 2), SIM_BAD_DATAGRAM);
    fixture_close(f);
}
END_TEST

static void do_nothing(void *context, uint64_t now_us)
{
    (void)context, (void)now_us;
}

START_TEST(a_deadline_that_never_moves_ends_the_run)
{
    fixture *f = fixture_open("peers 1");
    member m = {.deadline_us = 5};
    sim_network_attach(f->network, 1, &(sim_node){&m, NULL, do_nothing, member_deadline});
    ck_assert_int_eq(sim_network_run(f->network, SECOND), SIM_STUCK);
    ck_assert_uint_eq(sim_network_now(f->network), 5);
    fixture_close(f);
}
END_TEST

START_TEST(addresses_map_back_to_their_nodes)
{
    char text[ADDRESS_TEXT_SIZE];
    unsigned found = 0;
    for (unsigned node = 0; node < SIM_MAX_NODES; node++) {
        ghost_address address = sim_address(node, _i);
        ck_assert(sim_address_node(&address, &found) && found == node);
    }
    ghost_address address = sim_address(258, _i);
    ck_assert_str_eq(address_format(&address, text), _i ? "[2001:db8::102]:7400" : "198.18.1.2:7400");
    address.ip[12]++;
    ck_assert(!sim_address_node(&address, &found));
}
END_TEST

static const struct {
    unsigned host;
    uint64_t packets, last_us;
} views[] = {{SIM_WHOLE_NETWORK, 7, 2 * SECOND},
             {1, 3, SECOND},
             {2, 1, 5 * MS},
             {3, 4, 2 * SECOND},
             {4, 4, 2005 * MS}};

static uint64_t little_endian_32(const uint8_t *bytes)
{
    return bytes[0] | (uint64_t)bytes[1] << 8 | (uint64_t)bytes[2] << 16 | (uint64_t)bytes[3] << 24;
}

static uint64_t last_packet_time(int descriptor)
{
    uint8_t bytes[4096];
    ssize_t size = read(descriptor, bytes, sizeof bytes);
    ck_assert_int_gt(size, 32);
    const uint8_t *block = bytes + size - little_endian_32(bytes + size - 4);
    return little_endian_32(block + 12) << 32 | little_endian_32(block + 16);
}

START_TEST(a_capture_holds_what_its_host_saw)
{
    temporary_file file;
    ck_assert(temporary_file_open(&file));
    error_line error;
    sim_recorder recorder = {.writer = pcapng_writer_open(file.path, NULL, &error), .host = views[_i].host};
    ck_assert_ptr_nonnull(recorder.writer);
    fixture *f = fixture_open("peers 4\nlink all delay 5ms\ncut 1 to 3");
    ck_assert(sim_recorder_attach(&recorder, f->network));
    fixture_probe(f, 1, 2, 1, 0);
    fixture_probe(f, 1, 3, 2, 0);
    fixture_probe(f, 3, 4, 4, 0);
    ck_assert_uint_eq(pcapng_writer_packet_count(recorder.writer), views[_i].packets);
    ck_assert(pcapng_writer_close(recorder.writer, &error));
    ck_assert_uint_eq(last_packet_time(fileno(file.stream)),
                      (SIM_CAPTURE_EPOCH_US + views[_i].last_us) * 1000);
    temporary_file_close(&file);
    fixture_close(f);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("simulated network");
    TCase *tests = tcase_create("events");
    tcase_add_test(tests, a_crowd_gets_every_event_intact_and_in_order);
    tcase_add_test(tests, a_run_stops_just_before_its_end);
    tcase_add_test(tests, traffic_counts_headers_and_lost_datagrams);
    tcase_add_loop_test(tests, a_datagram_that_udp_cannot_carry_ends_the_run, 0, 2);
    tcase_add_test(tests, a_deadline_that_never_moves_ends_the_run);
    tcase_add_loop_test(tests, addresses_map_back_to_their_nodes, 0, 2);
    tcase_add_loop_test(tests, a_capture_holds_what_its_host_saw, 0, sizeof views / sizeof *views);
    suite_add_tcase(suite, tests);
    return suite;
}
