/* Faults of the capture, strangers' datagrams, keys and limits: none is a peer's fault. */
#include "scene.h"

#include "support/prng.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define KEY_TEXT "0700000000000000000000000000000000000000000000000000000000000000"

START_TEST(glued_datagrams_are_split_and_a_cut_one_is_not_malformed)
{
    uint8_t glued[3 * GHOST_MAX_DATAGRAM];
    size_t size = 0;
    for (int i = 0; i < 3; i++) {
        ghost_datagram datagram = compose((outline){.from = 1, .to = 2});
        memcpy(glued + size, datagram.data, datagram.size);
        size += datagram.size;
    }
    show_bytes(glued, size - 5, size, 1);
    ck_assert(lacks_evidence("snap length"));
    show_bytes(glued, size, size, 1);
    trace_totals totals = trace_get_totals(the.traffic);
    ck_assert(totals.datagrams == 3 && totals.copies == 3 && totals.truncated == 1 && !totals.malformed);
    ck_assert(!lacks_evidence("snap length"));
    assert_clean();
}
END_TEST

START_TEST(a_copy_is_compared_to_its_last_byte)
{
    *entry_of(1, 1) = 1;
    ghost_datagram datagram = compose((outline){.from = 1, .to = 2, .origin = 1, .number = 1});
    show(&datagram);
    datagram.data[datagram.size - 1] ^= (uint8_t)_i;
    show(&datagram);
    assert_verdict(_i, 1, REQ_LINK_1);
}
END_TEST

START_TEST(a_count_that_starts_again_is_no_run_of_copies)
{
    ghost_datagram first = compose((outline){.from = 1, .to = 2});
    show(&first);
    for (int i = 0; i < 100; i++, the.now += MS)
        send_now((outline){.from = 1, .to = 2});
    the.peers[1].sent[2] = 0;
    if (_i)
        first = compose((outline){.from = 1, .to = 2});
    show(&first);
    assert_verdict(_i, 1, REQ_LINK_1);
}
END_TEST

START_TEST(a_fault_in_a_header_counts_once_for_a_cut_and_a_whole_copy)
{
    for (int i = 0; i < 2; i++, the.now -= MS) {
        ghost_datagram datagram = compose((outline){.from = 1, .to = 2, .bare = true});
        show_bytes(datagram.data, WIRE_HEADER_SIZE, datagram.size, 1);
        show(&datagram);
    }
    ck_assert_uint_eq(tally_of(1, REQ_LINK_2).violated, 1);
}
END_TEST

START_TEST(datagrams_count_once_in_any_order)
{
    enum {
        COUNT = 600
    };
    static ghost_datagram datagrams[COUNT];
    for (size_t i = 0; i < COUNT; i++, the.now += MS)
        datagrams[i] = compose((outline){.from = 1, .to = 2});
    bool shown[COUNT] = {true, [COUNT - 1] = true};
    uint64_t distinct = 2;
    show(&datagrams[0]);
    show(&datagrams[COUNT - 1]);
    prng random = prng_seeded(1);
    for (size_t i = 0; i < COUNT; i++) {
        size_t pick = (size_t)prng_below(&random, COUNT);
        distinct += !shown[pick];
        shown[pick] = true;
        show(&datagrams[pick]);
    }
    trace_totals totals = trace_get_totals(the.traffic);
    ck_assert_uint_eq(totals.datagrams, distinct);
    ck_assert_uint_eq(totals.missing, COUNT - distinct);
    assert_clean();
}
END_TEST

/* The capture pauses for minutes, or for nearly the 71 that make a timestamp look a little earlier. */
START_TEST(timestamps_wrap_even_unseen)
{
    static const ghost_time pauses[] = {0, INT64_C(2400000) * MS, (INT64_C(1) << 32) - 50 * MS};
    the.now = (INT64_C(1) << 32) - 100 * MS;
    for (int i = 0; i < 40; i++, the.now += 10 * MS) {
        if (i == 20 && pauses[_i]) {
            the.now += pauses[_i];
            for (int unseen = 0; unseen < 5000; unseen++) {
                compose((outline){.from = 1, .to = 2});
                compose((outline){.from = 2, .to = 1});
            }
        }
        *entry_of(2, 1) = ++*entry_of(1, 1);
        send_now((outline){.from = 1, .to = 2, .origin = 1, .number = *entry_of(1, 1)});
        send_now((outline){.from = 2, .to = 1});
    }
    assert_clean();
    ck_assert_uint_gt(tally_of(1, REQ_MATRIX_3).held, 35);
}
END_TEST

START_TEST(junk_is_a_peers_only_if_it_comes_from_its_address)
{
    send_now((outline){.from = 1, .to = 2});
    ghost_datagram junk = compose((outline){.from = 1, .to = 2});
    junk.data[WIRE_HEADER_SIZE] = WIRE_STATUS;
    show_bytes(junk.data, junk.size, junk.size, 99);
    assert_clean();
    ck_assert(lacks_evidence("malformed"));
    junk.data[junk.size - 1] ^= 1;
    show(&junk);
    assert_blamed(1, REQ_WIRE_1);
}
END_TEST

START_TEST(a_forgery_is_held_against_nobody)
{
    the.trust = GHOST_TRUST_KEYED;
    send_now((outline){.from = 1, .to = 2});
    ck_assert(trace_get_totals(the.traffic).unverified == 1 && lacks_evidence("key log"));
    ck_assert(trace_keys_add_game(the.keys, SCENE_GAME, the.key));
    *entry_of(1, 1) = 9;
    send_now((outline){.from = 1, .to = 2});
    the.now += MS;
    *entry_of(1, 1) = 0;
    the.key[0] ^= 1;
    send_now((outline){.from = 1, .to = 2});
    the.trust = GHOST_TRUST_OPEN;
    send_now((outline){.from = 1, .to = 2, .origin = 2, .number = 1});
    assert_clean();
    trace_totals totals = trace_get_totals(the.traffic);
    ck_assert(totals.unauthentic == 2 && totals.datagrams == 2 && totals.games == 1);
    ck_assert_uint_eq(tally_of(1, REQ_KEYED_1).held, 1);
}
END_TEST

static bool load(const char *text, error_line *error)
{
    char path[] = "keys-XXXXXX";
    int file = mkstemp(path);
    ck_assert(file >= 0 && write(file, text, strlen(text)) == (ssize_t)strlen(text) && !close(file));
    bool loaded = trace_keys_load(the.keys, path, error);
    unlink(path);
    return loaded;
}

START_TEST(key_logs_may_be_concatenated)
{
    error_line error;
    ck_assert(load("\xef\xbb\xbfghost-keys 1\r\n\r\nnovelty 3\r\n"
                   "game 1a2b3c4d 1111111111111111111111111111111111111111111111111111111111111111\r\n"
                   "\xef\xbb\xbfghost-keys 1\n game 1a2b3c4d " KEY_TEXT "\nlink 1a2b3c4d 2 1 " KEY_TEXT,
                   &error));
    for (the.trust = GHOST_TRUST_KEYED; the.trust <= GHOST_TRUST_SIGNED; the.trust++) {
        ghost_datagram datagram = compose((outline){.from = 1, .to = 2, .bare = true});
        ck_assert_int_eq(trace_keys_verify(the.keys, datagram.data, datagram.size), TRACE_AUTHENTIC);
        datagram.data[20] ^= 1;
        ck_assert_int_eq(trace_keys_verify(the.keys, datagram.data, datagram.size), TRACE_FORGED);
    }
    the.trust = GHOST_TRUST_SIGNED;
    ghost_datagram other_link = compose((outline){.from = 1, .to = 3, .bare = true});
    ck_assert_int_eq(trace_keys_verify(the.keys, other_link.data, other_link.size), TRACE_UNVERIFIED);
}
END_TEST

START_TEST(a_bad_key_log_gets_its_line_and_cause)
{
    static const char *const cases[][2] = {
        {"ghost-keys 1\nghost-keys 2\n", ":2: only \"ghost-keys 1\""},
        {"ghost-keys 1\n\ngame * " KEY_TEXT "0\n", ":3: the key is not 64 hex digits"},
        {"ghost-keys 1\ngame 12 " KEY_TEXT "\n", ":2: the game"},
        {"ghost-keys 1\nlink * 0 2 " KEY_TEXT "\n", ":2: a peer id"},
        {"ghost-keys 1\nlink * 1 " KEY_TEXT "\n", ":2: expected \"link GAME ID ID KEY\""}};
    error_line error;
    ck_assert(!load(cases[_i][0], &error));
    ck_assert_msg(strstr(error.text, cases[_i][1]), "%s", error.text);
}
END_TEST

/* Varies the game, or the sender, until the engine stops. */
START_TEST(each_limit_is_named)
{
    ghost_datagram datagram = compose((outline){.from = 1, .to = 2, .bare = true});
    trace_packet packet = {
        .payload = datagram.data, .captured_size = WIRE_HEADER_SIZE, .size = datagram.size};
    do {
        packet.number++;
        wire_store_u16(datagram.data + (_i ? 10 : 8), (uint16_t)(packet.number + 2));
    } while (trace_observe(the.traffic, &packet) && packet.number < 10000);
    ck_assert_uint_eq(packet.number, _i ? TRACE_MAX_PEERS : TRACE_MAX_GAMES + 1);
    ck_assert_ptr_nonnull(
        strstr(trace_failure(the.traffic), _i ? "limit of 4096 peers" : "limit of 1024 games"));
    ck_assert(!_i || lacks_evidence("forgotten"));
    assert_clean();
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("evidence");
    tcase_add_checked_fixture(tests, scene_begin, scene_end);
    tcase_add_test(tests, glued_datagrams_are_split_and_a_cut_one_is_not_malformed);
    tcase_add_loop_test(tests, a_copy_is_compared_to_its_last_byte, 0, 2);
    tcase_add_loop_test(tests, a_count_that_starts_again_is_no_run_of_copies, 0, 2);
    tcase_add_test(tests, a_fault_in_a_header_counts_once_for_a_cut_and_a_whole_copy);
    tcase_add_test(tests, datagrams_count_once_in_any_order);
    tcase_add_loop_test(tests, timestamps_wrap_even_unseen, 0, 3);
    tcase_add_test(tests, junk_is_a_peers_only_if_it_comes_from_its_address);
    tcase_add_test(tests, a_forgery_is_held_against_nobody);
    tcase_add_test(tests, key_logs_may_be_concatenated);
    tcase_add_loop_test(tests, a_bad_key_log_gets_its_line_and_cause, 0, 5);
    tcase_add_loop_test(tests, each_limit_is_named, 0, 2);
    Suite *suite = suite_create("evidence");
    suite_add_tcase(suite, tests);
    return suite;
}
