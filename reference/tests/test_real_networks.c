/* Routers, sleep and long games: real peers and a real server, on a network with no delay that is looked at
 * every 50 ms. */
#include "support/address.h"
#include "test_main.h"
#include "wire/local.h"

#include <ghost/bootstrap.h>
#include <ghost/i3p.h>
#include <ghost/udp.h>
#include <stdlib.h>

#define SECOND INT64_C(1000000)

enum {
    HOSTS = 9, /* 0 is the server */
    STEP = 50000
};

typedef union block_header {
    size_t size;
    max_align_t alignment;
} block_header;

typedef struct host {
    ghost_i3p *peer;
    ghost_endpoint endpoint;
    ghost_address address; /* as the others see it */
    ghost_address private; /* at which those with the same IP address reach it instead, if it has a port */
    bool is_cut, is_asleep;
    ghost_time clock_lag;
    size_t memory;
    int suspensions, locals_received;
    uint32_t milliseconds_lost;
} host;

static host hosts[HOSTS];
static ghost_bootstrap *server;
static ghost_time now;
static uint16_t next_port;

static void *allocate(void *context, size_t size)
{
    block_header *block = malloc(sizeof *block + size);
    if (!block)
        abort();
    block->size = size;
    ((host *)context)->memory += size;
    return block + 1;
}

static void release(void *context, void *memory)
{
    block_header *block = (block_header *)memory - 1;
    ((host *)context)->memory -= block->size;
    free(block);
}

static void start_server(void)
{
    memset(hosts, 0, sizeof hosts);
    now = 0;
    ghost_bootstrap_settings settings;
    ghost_bootstrap_settings_init(&settings);
    settings.allocator = (ghost_allocator){allocate, release, hosts};
    ck_assert_int_eq(ghost_bootstrap_create(&settings, now, &server), GHOST_OK);
    hosts[0].endpoint = ghost_bootstrap_endpoint(server);
    hosts[0].address = address_from_ipv4(0xc0000264, GHOST_DEFAULT_PORT);
}

static void stop_all(void)
{
    ghost_bootstrap_destroy(server);
    for (host *self = hosts; self < hosts + HOSTS; self++) {
        ghost_i3p_destroy(self->peer);
        ck_assert_uint_eq(self->memory, 0);
    }
}

/* A peer that was there dies without a word. */
static host *start(unsigned number)
{
    host *self = &hosts[number];
    ghost_i3p_destroy(self->peer);
    ghost_i3p_settings settings;
    ghost_i3p_settings_init(&settings);
    settings.bootstrap = hosts[0].address;
    settings.allocator = (ghost_allocator){allocate, release, self};
    if (ghost_i3p_create(&settings, now, &self->peer) != GHOST_OK)
        abort();
    self->endpoint = ghost_i3p_endpoint(self->peer);
    self->address = address_from_ipv4(0xc0000200 + number, ++next_port);
    return self;
}

static bool has_local(const ghost_datagram *datagram)
{
    static wire_datagram opened;
    return ghost_wire_open((wire_bytes){datagram->data, datagram->size}, &opened) == WIRE_OK &&
           ghost_wire_find_signal(&opened, WIRE_LOCAL);
}

static void carry(const host *from, const ghost_datagram *datagram)
{
    for (host *to = hosts; to < hosts + HOSTS; to++) {
        bool is_inside =
            to->private.port && memcmp(to->address.ip, from->address.ip, sizeof to->address.ip) == 0;
        if (!to->endpoint.object || to->is_cut || from->is_cut || to->is_asleep ||
            !address_equal(&datagram->to, is_inside ? &to->private : &to->address))
            continue;
        to->locals_received += from == hosts && has_local(datagram);
        to->endpoint.receive(to->endpoint.object, now - to->clock_lag,
                             is_inside ? &from->private : &from->address, datagram->data, datagram->size);
    }
}

static bool serve(host *self)
{
    bool has_sent = false;
    for (ghost_datagram out; self->endpoint.transmit(self->endpoint.object, now - self->clock_lag, &out);) {
        carry(self, &out);
        has_sent = true;
    }
    for (const ghost_event *event; self->peer && (event = ghost_i3p_next_event(self->peer));) {
        if (event->kind == GHOST_EVENT_SUSPENDED) {
            self->suspensions++;
            self->milliseconds_lost = event->detail;
        }
    }
    return has_sent;
}

static void run(ghost_time span)
{
    for (ghost_time end = now + span; now < end;) {
        now += STEP;
        for (bool is_busy = true; is_busy;) {
            is_busy = false;
            for (host *self = hosts; self < hosts + HOSTS; self++)
                is_busy |= self->endpoint.object && !self->is_asleep && serve(self);
        }
    }
}

static size_t members_of(const host *self)
{
    ghost_peer_id ids[GHOST_MAX_MEMBERS];
    return ghost_i3p_members(self->peer, ids);
}

static bool hears(const host *self, const host *other)
{
    ghost_link_stats link;
    return ghost_i3p_link_stats(self->peer, ghost_i3p_id(other->peer), &link) == GHOST_OK && link.heard;
}

START_TEST(only_a_narrower_scope_is_looked_for_at_the_introducer)
{
    static const char *const rows[][3] = {{"127.0.0.1:5", "192.0.2.1:9", "192.0.2.1:5"},
                                          {"127.9.9.9:5", "10.0.0.1:9", "10.0.0.1:5"},
                                          {"[::1]:5", "192.0.2.1:9", "192.0.2.1:5"},
                                          {"172.31.0.1:5", "172.32.0.1:9", "172.32.0.1:5"},
                                          {"100.127.0.1:5", "100.128.0.1:9", "100.128.0.1:5"},
                                          {"[fd00::2]:5", "[2001:db8::1]:9", "[2001:db8::1]:5"},
                                          {"127.0.0.1:5", "[::1]:9", NULL},
                                          {"192.168.1.2:5", "169.254.0.1:9", NULL},
                                          {"192.0.2.1:5", "127.0.0.1:9", NULL},
                                          {"192.0.2.1:5", "192.0.2.2:9", NULL}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        ghost_address given;
        ghost_address introducer;
        ghost_address found;
        char text[ADDRESS_TEXT_SIZE];
        ck_assert(address_parse(rows[i][0], &given, NULL) && address_parse(rows[i][1], &introducer, NULL));
        bool is_found = ghost_wire_address_at_introducer(&given, &introducer, &found);
        ck_assert_pstr_eq(is_found ? address_format(&found, text) : NULL, rows[i][2]);
    }
}

START_TEST(a_private_address_is_told_only_behind_its_router)
{
    for (unsigned number = 1; number <= 2; number++) {
        host *self = start(number);
        self->address = address_from_ipv4(0xc0000250, self->address.port);
        ck_assert(address_parse(_i ? "[fd00::]:4000" : "10.0.0.0:4000", &self->private, NULL));
        self->private.ip[15] = (uint8_t)number;
        ck_assert_int_eq(ghost_set_local_address(self->endpoint, &self->private), GHOST_OK);
    }
    const host *outsider = start(3);
    run(SECOND / 2);
    ck_assert(hears(&hosts[1], &hosts[2]) && hears(&hosts[2], &hosts[1]) && hears(outsider, &hosts[1]));
    ck_assert_int_gt(hosts[1].locals_received, 0);
    ck_assert_int_eq(outsider->locals_received, 0);
    ck_assert_int_eq(ghost_set_local_address(hosts[0].endpoint, &hosts[1].private), GHOST_ERROR_ARGUMENT);
}

START_TEST(a_peer_tells_of_a_sleep_that_it_cannot_make_up_for)
{
    static const struct {
        ghost_time span;
        bool clock_stands, is_told;
    } sleeps[] = {{SECOND / 4, true, false},
                  {SECOND, true, true},
                  {60 * SECOND, true, true},
                  {60 * SECOND, false, false},
                  {400 * SECOND, false, true}};
    host *sleeper = start(1);
    const host *other = start(2);
    run(3 * SECOND);
    sleeper->is_asleep = true;
    run(sleeps[_i].span);
    sleeper->is_asleep = false;
    sleeper->clock_lag = sleeps[_i].clock_stands ? sleeps[_i].span : 0;
    run(4 * SECOND);
    ck_assert_int_eq(sleeper->suspensions, sleeps[_i].is_told);
    ck_assert_int_eq(other->suspensions, 0);
    if (sleeps[_i].is_told)
        ck_assert_int_lt(llabs(sleeper->milliseconds_lost * INT64_C(1000) - sleeps[_i].span), SECOND);
    else
        ck_assert(hears(other, sleeper) && hears(sleeper, other));
}

START_TEST(peers_meet_again_after_an_outage_that_outlasts_their_probes)
{
    host *first = start(1);
    const host *second = start(2);
    run(SECOND);
    first->is_cut = true;
    run(400 * SECOND);
    first->is_cut = false;
    run(3 * SECOND);
    ck_assert(hears(first, second) && hears(second, first));
}

/* The server lists a dead peer for member_timeout, and a peer that joins just then keeps it for as long
 * again. */
START_TEST(dead_peers_are_not_handed_from_joiner_to_joiner)
{
    const ghost_time every = _i ? SECOND / 2 : 3 * SECOND / 2;
    for (unsigned number = 1; number < HOSTS; number++)
        start(number);
    for (unsigned join = 0; join < 60; join++) {
        run(every);
        for (unsigned number = 1; number < HOSTS; number++)
            ck_assert_int_le(members_of(&hosts[number]), 7 + 11 * SECOND / every);
        start(1 + join % 8);
    }
}

static void churn(long joins)
{
    for (long join = 0; join < joins; join++) {
        start(2);
        run(3 * SECOND / 2);
    }
}

/* GHOST_JOINS=57600 makes it a day. */
START_TEST(memory_stays_flat_while_peers_come_and_go)
{
    const host *stayer = start(1);
    host *absent = start(3);
    run(SECOND);
    absent->is_cut = true;
    churn(300);
    size_t peer_memory = stayer->memory;
    size_t server_memory = hosts[0].memory;
    const char *joins = getenv("GHOST_JOINS");
    churn(joins ? strtol(joins, NULL, 10) : 300);
    ck_assert_uint_le(stayer->memory, peer_memory + 1000);
    ck_assert_uint_eq(hosts[0].memory, server_memory);
    ck_assert_uint_le(members_of(stayer), 5);
    ck_assert(hears(stayer, &hosts[2]));

    /* Its id is used up, or the link's numbers would start again. */
    absent->is_cut = false;
    run(3 * SECOND);
    ck_assert(!ghost_bootstrap_is_listed(server, ghost_i3p_id(absent->peer), NULL));
    ck_assert(!hears(stayer, absent));
}

Suite *test_suite(void)
{
    TCase *tests = tcase_create("real networks");
    tcase_add_checked_fixture(tests, start_server, stop_all);
    tcase_add_test(tests, only_a_narrower_scope_is_looked_for_at_the_introducer);
    tcase_add_loop_test(tests, a_private_address_is_told_only_behind_its_router, 0, 2);
    tcase_add_loop_test(tests, a_peer_tells_of_a_sleep_that_it_cannot_make_up_for, 0, 5);
    tcase_add_test(tests, peers_meet_again_after_an_outage_that_outlasts_their_probes);
    tcase_add_loop_test(tests, dead_peers_are_not_handed_from_joiner_to_joiner, 0, 2);
    tcase_add_test(tests, memory_stays_flat_while_peers_come_and_go);
    Suite *suite = suite_create("real networks");
    suite_add_tcase(suite, tests);
    return suite;
}
