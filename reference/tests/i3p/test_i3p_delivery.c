#include "world.h"

#include "wire/datagram.h"

static world *playing(unsigned peers, const ghost_game *game)
{
    world *w = world_create((world_options){.peers = peers, .seed = 1, .game = game, .payload_size = 100});
    world_start_all(w);
    return w;
}

static uint64_t total_forwarded(const world *w)
{
    uint64_t total = 0;
    for (unsigned number = 1; number <= w->options.peers; number++)
        total += world_stats(w, number).messages_forwarded;
    return total;
}

static void talk_and_finish(world *w, uint64_t duration)
{
    world_talk(w, 16 * MS);
    world_run(w, duration);
    world_talk(w, 0);
    world_run(w, 2 * SECOND);
    world_require_complete(w);
    world_require_no_gaps(w);
}

START_TEST(every_policy_delivers_through_loss_in_every_trust_mode)
{
    world *w = world_create((world_options){.peers = 3, .seed = 1, .trust = (ghost_trust)(_i % 3)});
    for (unsigned number = 1; number <= 3; number++)
        w->nodes[number].settings.policy = (ghost_policy)(_i / 3);
    world_start_all(w);
    world_set_loss(w, 0.2);
    talk_and_finish(w, 2 * SECOND);
    ck_assert_uint_eq(world_track_of(w, 1, 2)->delivered, 125);
    world_destroy(w);
}
END_TEST

START_TEST(a_clean_network_needs_no_forwarding)
{
    world *w = playing(5, NULL);
    talk_and_finish(w, 3 * SECOND);
    ck_assert_uint_eq(world_track_of(w, 1, 2)->longest_delay, 10 * MS);
    ck_assert_uint_eq(total_forwarded(w), 0);
    world_destroy(w);
}
END_TEST

START_TEST(a_lone_message_is_not_forwarded_by_its_listeners)
{
    world *w = playing(5, NULL);
    for (int i = 0; i < 10; i++) {
        ck_assert_int_eq(world_broadcast(&w->nodes[1]), GHOST_OK);
        world_run(w, 730 * MS);
    }
    world_require_complete(w);
    ck_assert_uint_eq(total_forwarded(w), 0);
    world_destroy(w);
}
END_TEST

START_TEST(slow_talkers_and_jitter_call_for_no_relay)
{
    world *w = playing(6, NULL);
    if (_i)
        world_set_link(w, WORLD_ALL, WORLD_ALL, SIM_SETS(SIM_DELAY),
                       (sim_conditions){
                           .delay = {.shape = SIM_DELAY_EXPONENTIAL, .low_us = 25 * MS, .high_us = 25 * MS}});
    world_talk(w, _i ? 16 * MS : 400 * MS);
    world_run(w, 5 * SECOND);
    uint64_t before = total_forwarded(w);
    world_run(w, 5 * SECOND);
    ck_assert_uint_le(total_forwarded(w) - before, _i ? 30 : 0);
    world_destroy(w);
}
END_TEST

START_TEST(one_relay_serves_a_cut_pair)
{
    world *w = playing(6, NULL);
    world_talk(w, 16 * MS);
    world_cut(w, 1, 2, true);
    world_run(w, 3 * SECOND);
    world_track_of(w, 1, 2)->longest_delay = 0;
    uint64_t before = total_forwarded(w);
    world_run(w, 8 * SECOND);
    ck_assert_uint_eq(world_track_of(w, 1, 2)->longest_delay, 20 * MS);
    ck_assert_uint_eq(total_forwarded(w) - before, 2 * 500);
    ghost_link_stats link = world_link_stats(w, 1, 2);
    ck_assert(!link.heard && link.relay);
    ck_assert_uint_le(link.unacknowledged, 8);
    world_cut(w, 1, 2, false);
    world_run(w, SECOND);
    ck_assert_uint_eq(world_link_stats(w, 1, 2).relay, 0);
    talk_and_finish(w, 0);
    world_destroy(w);
}
END_TEST

START_TEST(messages_cross_a_chain_of_relays)
{
    world *w =
        world_create((world_options){.peers = 5, .seed = 1, .trust = (ghost_trust)_i, .payload_size = 50});
    for (unsigned a = 1; a <= 5; a++)
        for (unsigned b = a + 2; b <= 5; b++)
            world_cut(w, a, b, true);
    world_start_all(w);
    world_run(w, 2 * SECOND);
    world_require_complete(w);
    talk_and_finish(w, 3 * SECOND);
    ck_assert_uint_eq(world_track_of(w, 1, 5)->admissions, 1);
    world_destroy(w);
}
END_TEST

START_TEST(a_slow_link_gets_a_detour_unless_that_is_turned_off)
{
    world *w = world_create((world_options){.peers = 3, .seed = 1, .payload_size = 100});
    if (_i)
        w->nodes[1].settings.detour_advantage = 100;
    world_set_delay(w, 1, 2, 60 * MS);
    world_start_all(w);
    world_talk(w, 16 * MS);
    world_run(w, 3 * SECOND);
    world_track_of(w, 1, 2)->longest_delay = 0;
    world_run(w, 3 * SECOND);
    ck_assert_uint_eq(world_track_of(w, 1, 2)->longest_delay, _i ? 60 * MS : 20 * MS);
    ck_assert_int_eq(world_link_stats(w, 1, 2).round_trip, 120 * MS);
    world_destroy(w);
}
END_TEST

START_TEST(without_relaying_the_forward_deadline_still_holds)
{
    world *w = world_create((world_options){.peers = 3, .seed = 1, .payload_size = 100});
    for (unsigned number = 1; number <= 3; number++)
        w->nodes[number].settings.relaying = false;
    world_start_all(w);
    world_cut(w, 1, 2, true);
    world_broadcast(&w->nodes[1]);
    world_run(w, SECOND);
    world_require_complete(w);
    ck_assert_uint_gt(world_track_of(w, 2, 1)->longest_delay, 150 * MS);
    ck_assert_uint_le(world_track_of(w, 2, 1)->longest_delay, 270 * MS);
    world_destroy(w);
}
END_TEST

START_TEST(an_urgent_message_is_repeated_unless_that_is_turned_off)
{
    world *w = world_create((world_options){.peers = 2, .seed = 1, .payload_size = 100});
    w->nodes[1].settings.urgent_repeats = _i;
    w->nodes[1].settings.max_repeats = 0;
    world_start_all(w);
    ghost_i3p_set_urgent(w->nodes[1].peer, world_clock(&w->nodes[1]), true);
    world_cut(w, 1, 2, true);
    world_broadcast(&w->nodes[1]);
    world_run(w, MS);
    world_cut(w, 1, 2, false);
    world_run(w, SECOND);
    world_require_complete(w);
    uint64_t delay = world_track_of(w, 2, 1)->longest_delay;
    ck_assert(_i ? delay == 15 * MS : delay > 50 * MS);
    world_destroy(w);
}
END_TEST

/* The bytes that a second of talk takes at 10% loss, after the loss has been learnt. */
static uint64_t bytes_with(uint32_t newness, uint32_t max_repeats)
{
    world *w = world_create((world_options){.peers = 2, .seed = 1, .payload_size = 100});
    w->nodes[1].settings.newness = newness;
    w->nodes[1].settings.max_repeats = max_repeats;
    world_set_delay(w, 1, 2, 40 * MS);
    world_start_all(w);
    world_set_loss(w, 0.1);
    world_talk(w, 16 * MS);
    world_run(w, 20 * SECOND);
    ghost_link_stats link = world_link_stats(w, 1, 2);
    ck_assert_double_eq_tol(link.loss_in, 0.1, 0.05);
    ck_assert_double_eq_tol(link.loss_out, 0.1, 0.05);
    world_destroy(w);
    return link.bytes_sent;
}

START_TEST(repeats_follow_the_value_of_newness)
{
    ck_assert_uint_lt(bytes_with(3000, 4), bytes_with(30000, 4));
    ck_assert_uint_lt(bytes_with(30000, 4), bytes_with(3000000, 4));
    ck_assert_uint_lt(bytes_with(3000000, 1), bytes_with(3000000, 4));
}
END_TEST

START_TEST(loss_on_a_narrow_link_does_not_start_a_flood)
{
    world *w = playing(4, NULL);
    /* Room for each message once, and not twice. */
    world_set_link(w, WORLD_ALL, WORLD_ALL, SIM_SETS(SIM_BANDWIDTH) | SIM_SETS(SIM_LOSS),
                   (sim_conditions){.loss = 0.02, .bandwidth = {140000, 4000}});
    talk_and_finish(w, 20 * SECOND);
    ck_assert_uint_lt(world_track_of(w, 1, 2)->longest_delay, SECOND);
    ck_assert_uint_lt(world_link_stats(w, 1, 2).bytes_sent, 20 * 140000 / 8);
    world_destroy(w);
}
END_TEST

START_TEST(a_laggard_gets_a_gap_and_fails_no_broadcast)
{
    ghost_game game;
    ghost_game_init(&game);
    game.queue_limit = 128;
    world *w = playing(3, &game);
    world_talk(w, 16 * MS);
    world_cut(w, 3, WORLD_ALL, true);
    world_run(w, 4 * SECOND);
    world_cut(w, 3, WORLD_ALL, false);
    world_run(w, SECOND);
    world_talk(w, 0);
    world_run(w, 2 * SECOND);
    world_require_complete(w);
    ck_assert_uint_eq(w->nodes[1].refusals, 0);
    ck_assert_uint_gt(world_track_of(w, 3, 1)->missed, 100);
    ck_assert_uint_eq(world_track_of(w, 2, 1)->missed, 0);
    ck_assert_uint_eq(world_track_of(w, 3, 1)->admissions, 1);
    world_destroy(w);
}
END_TEST

START_TEST(a_burst_beyond_the_queue_is_refused_and_none_is_lost)
{
    ghost_game game;
    ghost_game_init(&game);
    game.queue_limit = 16;
    world *w = playing(2, &game);
    for (int i = 0; i < 16; i++)
        ck_assert_int_eq(world_broadcast(&w->nodes[1]), GHOST_OK);
    ck_assert_int_eq(world_broadcast(&w->nodes[1]), GHOST_ERROR_QUEUE_FULL);
    world_run(w, 100 * MS);
    ck_assert_int_eq(world_broadcast(&w->nodes[1]), GHOST_OK);
    world_run(w, 100 * MS);
    ck_assert_uint_eq(world_track_of(w, 2, 1)->delivered, 17);
    world_destroy(w);
}
END_TEST

START_TEST(a_backlog_goes_at_the_rate_limit)
{
    ghost_game game;
    ghost_game_init(&game);
    game.rate_limit = 50000;
    world *w = playing(2, &game);
    uint64_t before = world_link_stats(w, 1, 2).bytes_sent;
    for (int i = 0; i < 1000; i++)
        ck_assert_int_eq(world_broadcast(&w->nodes[1]), GHOST_OK);
    for (uint64_t tenths = 1; tenths <= 15; tenths++) {
        world_run(w, 100 * MS);
        uint64_t sent = world_link_stats(w, 1, 2).bytes_sent - before;
        ck_assert_uint_le(sent, 16384 + 5000 * tenths);
        ck_assert_uint_ge(sent, 12000 + 5000 * tenths);
    }
    world_run(w, SECOND);
    world_require_complete(w);
    world_require_no_gaps(w);
    world_destroy(w);
}
END_TEST

START_TEST(play_goes_on_while_timestamps_wrap)
{
    world *w = world_create((world_options){
        .peers = 3, .seed = 1, .payload_size = 100, .game_age = (INT64_C(1) << (31 + _i)) - 2 * SECOND});
    world_start_all(w);
    talk_and_finish(w, 2 * SECOND);
    ck_assert_int_gt(ghost_i3p_game_time(w->nodes[1].peer, world_clock(&w->nodes[1])), INT64_C(1)
                                                                                           << (31 + _i));
    ck_assert_int_eq(world_link_stats(w, 1, 2).round_trip, 20 * MS);
    ck_assert_uint_eq(world_track_of(w, 1, 2)->longest_delay, 10 * MS);
    world_destroy(w);
}
END_TEST

static void try_bad_copies(world_node *node, const sim_datagram *datagram)
{
    static const struct {
        size_t offset;
        ghost_reception reception;
    } faults[] = {{0, GHOST_DROPPED_MALFORMED},
                  {2, GHOST_DROPPED_MALFORMED},
                  {5, GHOST_DROPPED_MALFORMED},
                  {9, GHOST_DROPPED_MISDIRECTED},
                  {12, GHOST_DROPPED_MISDIRECTED}};
    ghost_address from = world_address(node->world, datagram->from);
    uint8_t copy[GHOST_MAX_DATAGRAM];
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        memcpy(copy, datagram->data, datagram->size);
        copy[faults[i].offset] ^= 1;
        ck_assert_int_eq(node->endpoint.receive(node->peer, world_clock(node), &from, copy, datagram->size),
                         faults[i].reception);
    }
    memcpy(copy, datagram->data, datagram->size);
    wire_writer writer = {copy, datagram->size, sizeof copy, false};
    ghost_wire_write_item(&writer, 0xf0, NULL, 0);
    size_t size = ghost_wire_end_datagram(&writer, NULL);
    ck_assert_int_eq(node->endpoint.receive(node->peer, world_clock(node), &from, copy, size),
                     GHOST_DROPPED_UNKNOWN_CRITICAL);
}

START_TEST(a_bad_datagram_is_counted_and_changes_nothing)
{
    uint64_t digests[2];
    for (int meddling = 0; meddling < 2; meddling++) {
        world *w = playing(3, NULL);
        w->meddle = meddling ? try_bad_copies : NULL;
        talk_and_finish(w, 200 * MS);
        ghost_i3p_stats stats = world_stats(w, 1);
        ck_assert_int_eq(stats.received[GHOST_DROPPED_UNKNOWN_CRITICAL] > 0, meddling);
        ck_assert_uint_eq(stats.received[GHOST_DROPPED_MALFORMED],
                          3 * stats.received[GHOST_DROPPED_UNKNOWN_CRITICAL]);
        digests[meddling] = w->digest;
        world_destroy(w);
    }
    ck_assert_uint_eq(digests[0], digests[1]);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("delivery");
    tcase_add_loop_test(tests, every_policy_delivers_through_loss_in_every_trust_mode, 0, 6);
    tcase_add_test(tests, a_clean_network_needs_no_forwarding);
    tcase_add_test(tests, a_lone_message_is_not_forwarded_by_its_listeners);
    tcase_add_loop_test(tests, slow_talkers_and_jitter_call_for_no_relay, 0, 2);
    tcase_add_test(tests, one_relay_serves_a_cut_pair);
    tcase_add_loop_test(tests, messages_cross_a_chain_of_relays, 0, 3);
    tcase_add_loop_test(tests, a_slow_link_gets_a_detour_unless_that_is_turned_off, 0, 2);
    tcase_add_test(tests, without_relaying_the_forward_deadline_still_holds);
    tcase_add_loop_test(tests, an_urgent_message_is_repeated_unless_that_is_turned_off, 0, 2);
    tcase_add_test(tests, repeats_follow_the_value_of_newness);
    tcase_add_test(tests, loss_on_a_narrow_link_does_not_start_a_flood);
    tcase_add_test(tests, a_laggard_gets_a_gap_and_fails_no_broadcast);
    tcase_add_test(tests, a_burst_beyond_the_queue_is_refused_and_none_is_lost);
    tcase_add_test(tests, a_backlog_goes_at_the_rate_limit);
    tcase_add_loop_test(tests, play_goes_on_while_timestamps_wrap, 0, 2);
    tcase_add_test(tests, a_bad_datagram_is_counted_and_changes_nothing);
    Suite *suite = suite_create("i3p");
    suite_add_tcase(suite, tests);
    return suite;
}
