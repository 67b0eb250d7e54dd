#include "counting_allocator.h"
#include "support/address.h"
#include "support/native_socket.h"
#include "test_main.h"

#include <errno.h>
#include <ghost/udp.h>
#include <stdio.h>
#include <string.h>

enum {
    PATIENCE = 30000000,
    LOG_SIZE = 16
};

/* An endpoint that sends one-byte datagrams, and has an event once it has received `wanted`. */
typedef struct probe {
    ghost_udp *udp;
    counting_allocator memory;
    ghost_address to, from;
    const char *outbox;
    size_t send_size, last_size;
    ghost_time send_at, last_arrival;
    char inbox[LOG_SIZE], recorded[LOG_SIZE];
    size_t wanted;
} probe;

static void append(char log[LOG_SIZE], uint8_t letter)
{
    ck_assert_uint_lt(strlen(log), LOG_SIZE - 1);
    log[strlen(log)] = (char)letter;
}

static ghost_reception receive(void *object, ghost_time now, const ghost_address *from, const uint8_t *data,
                               size_t size)
{
    probe *self = object;
    ck_assert_int_ge(now, self->last_arrival);
    append(self->inbox, data[0]);
    self->from = *from;
    self->last_size = size;
    self->last_arrival = now;
    return GHOST_ACCEPTED;
}

static bool transmit(void *object, ghost_time now, ghost_datagram *datagram)
{
    probe *self = object;
    if (!*self->outbox || now < self->send_at)
        return false;
    *datagram = (ghost_datagram){self->to, self->send_size, {(uint8_t)*self->outbox++}};
    return true;
}

static ghost_time deadline(const void *object)
{
    const probe *self = object;
    return *self->outbox ? self->send_at : GHOST_NEVER;
}

static bool has_event(const void *object)
{
    const probe *self = object;
    return self->wanted && strlen(self->inbox) >= self->wanted;
}

static void record(void *context, const ghost_udp_packet *packet)
{
    append(((probe *)context)->recorded, packet->data[0]);
}

/* On the way out, 'x' is lost and a digit is held for that many times 10 ms. On the way in, 'y' is lost. */
static ghost_time impair(void *context, const ghost_udp_packet *packet)
{
    (void)context;
    uint8_t letter = packet->data[0];
    if (letter == (packet->outgoing ? 'x' : 'y'))
        return GHOST_NEVER;
    return packet->outgoing && letter >= '0' && letter <= '9' ? (letter - '0') * 10000 : 0;
}

static ghost_result open_probe(probe *self, const char *address)
{
    ghost_udp_settings settings;
    ghost_udp_settings_init(&settings);
    ck_assert(address_parse(address, &settings.local, NULL));
    self->outbox = "";
    self->send_size = 1;
    settings.allocator = counting_allocator_of(&self->memory);
    settings.record = record;
    settings.impair = impair;
    settings.context = self;
    return ghost_udp_open(&settings, &self->udp);
}

static void close_probe(probe *self)
{
    ghost_udp_close(self->udp);
    ck_assert_int_eq(self->memory.live, 0);
}

static void run(probe *self, size_t wanted)
{
    self->wanted = wanted;
    ghost_endpoint endpoint = {self, receive, transmit, deadline, has_event};
    ck_assert_int_eq(ghost_udp_run(self->udp, endpoint, wanted ? ghost_udp_now() + PATIENCE : 0), GHOST_OK);
}

static ghost_udp_stats stats_of(const probe *self)
{
    ghost_udp_stats stats;
    ghost_udp_get_stats(self->udp, &stats);
    return stats;
}

static bool has_ipv6(void)
{
    probe trial = {0};
    bool opened = open_probe(&trial, "[::1]:0") == GHOST_OK;
    close_probe(&trial);
    if (!opened)
        fprintf(stderr, "skipping IPv6: this machine has no ::1\n");
    return opened;
}

START_TEST(a_socket_on_every_address_talks_to_both_families)
{
    if (_i && !has_ipv6())
        return;
    probe both = {0};
    probe single = {0};
    ck_assert_int_eq(open_probe(&both, "[::]:0"), GHOST_OK);
    ck_assert_int_eq(open_probe(&single, _i ? "[::1]:0" : "127.0.0.1:0"), GHOST_OK);
    both.to = ghost_udp_address(single.udp);
    both.outbox = "a";
    both.send_size = GHOST_MAX_DATAGRAM;
    run(&both, 0);
    run(&single, 1);
    ck_assert_uint_eq(single.last_size, GHOST_MAX_DATAGRAM);
    ck_assert_int_eq(single.from.port, ghost_udp_address(both.udp).port);
    single.to = single.from;
    single.outbox = "b";
    run(&single, 0);
    run(&both, 1);
    ck_assert_str_eq(both.recorded, "ab");
    ck_assert(address_equal(&both.from, &both.to));
    close_probe(&both);
    close_probe(&single);
}

static void open_to_itself(probe *self, const char *outbox)
{
    ck_assert_int_eq(open_probe(self, "127.0.0.1:0"), GHOST_OK);
    self->to = ghost_udp_address(self->udp);
    self->outbox = outbox;
}

START_TEST(it_wakes_for_the_endpoints_deadline)
{
    probe self = {.send_at = ghost_udp_now() + 30000};
    open_to_itself(&self, "a");
    run(&self, 1);
    ck_assert_str_eq(self.inbox, "a");
    ck_assert_int_ge(self.last_arrival, self.send_at);
    close_probe(&self);
}

START_TEST(impaired_datagrams_are_lost_or_come_in_the_order_due)
{
    probe self = {0};
    open_to_itself(&self, "3x15ay2");
    ghost_time start = ghost_udp_now();
    run(&self, 5);
    ck_assert_str_eq(self.inbox, "a1235");
    ck_assert_str_eq(self.recorded, "3x15ay2a1235");
    ck_assert_int_ge(self.last_arrival - start, 50000);
    ck_assert_uint_eq(stats_of(&self).impaired_losses, 2);
    ck_assert_uint_eq(stats_of(&self).sent, 6);
    close_probe(&self);
}

START_TEST(without_memory_opening_fails_and_a_held_datagram_is_lost)
{
    probe self = {.memory.refused_call = 1};
    ck_assert_int_eq(open_probe(&self, "127.0.0.1:0"), GHOST_ERROR_NO_MEMORY);
    ck_assert_ptr_null(self.udp);
    self.memory.refused_call = 4;
    open_to_itself(&self, "987");
    run(&self, 0);
    ck_assert_uint_eq(stats_of(&self).impaired_losses, 1);
    ck_assert_int_eq(self.memory.live, 3);
    close_probe(&self);
}

START_TEST(a_port_in_use_is_an_error_and_a_failed_send_is_not)
{
    probe self = {0};
    probe rival = {0};
    char text[ADDRESS_TEXT_SIZE];
    open_to_itself(&self, "a");
    ghost_result result = open_probe(&rival, address_format(&self.to, text));
    int cause = native_socket_error();
    ck_assert_int_eq(result, GHOST_ERROR_SYSTEM);
    ck_assert_int_eq(cause, NATIVE_ERROR(EADDRINUSE));
    ck_assert(address_parse("[::1]:0", &self.to, NULL));
    run(&self, 0);
    ck_assert_uint_eq(stats_of(&self).send_failures, 1);
    ck_assert_int_eq(stats_of(&self).last_send_error, NATIVE_ERROR(EAFNOSUPPORT));
    close_probe(&self);
}

START_TEST(addresses_resolve)
{
    static const char *const good[][2] = {{"192.0.2.1", "192.0.2.1:27474"},
                                          {"192.0.2.1:65535", "192.0.2.1:65535"},
                                          {"2001:db8::1", "[2001:db8::1]:27474"},
                                          {"[2001:db8::1]", "[2001:db8::1]:27474"},
                                          {"[::ffff:192.0.2.1]:7", "192.0.2.1:7"}};
    static const char *const bad[] = {
        "",     ":7", "192.0.2.1:", "192.0.2.1:65536", "192.0.2.1:7x", "192.0.2.1:4294967303",
        "[::1", "[]", "[::1]7",     "[fe80::1%lo]:7"};
    ghost_address address;
    char text[ADDRESS_TEXT_SIZE];
    for (size_t i = 0; i < sizeof good / sizeof *good; i++) {
        ck_assert_int_eq(ghost_udp_resolve(good[i][0], &address), GHOST_OK);
        ck_assert_str_eq(address_format(&address, text), good[i][1]);
    }
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        ck_assert_msg(ghost_udp_resolve(bad[i], &address) == GHOST_ERROR_ADDRESS, "'%s' was taken", bad[i]);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("udp");
    TCase *cases = tcase_create("driver");
    tcase_add_loop_test(cases, a_socket_on_every_address_talks_to_both_families, 0, 2);
    tcase_add_test(cases, it_wakes_for_the_endpoints_deadline);
    tcase_add_test(cases, impaired_datagrams_are_lost_or_come_in_the_order_due);
    tcase_add_test(cases, without_memory_opening_fails_and_a_held_datagram_is_lost);
    tcase_add_test(cases, a_port_in_use_is_an_error_and_a_failed_send_is_not);
    tcase_add_test(cases, addresses_resolve);
    suite_add_tcase(suite, cases);
    return suite;
}
