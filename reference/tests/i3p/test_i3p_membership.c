#include "world.h"

#include "i3p/peer.h"

#include <stdlib.h>

static world *playing(unsigned peers, ghost_trust trust)
{
    world *w = world_create((world_options){.peers = peers, .seed = 1, .trust = trust});
    world_start_all(w);
    return w;
}

static void finish(world *w)
{
    world_talk(w, 0);
    world_run(w, 2 * SECOND);
    world_require_complete(w);
    world_require_no_gaps(w);
    world_destroy(w);
}

START_TEST(bad_settings_and_calls_are_refused)
{
    ghost_i3p *peer = NULL;
    ghost_i3p_settings settings = {0};
    ck_assert_int_eq(ghost_i3p_create(&settings, 0, &peer), GHOST_ERROR_ARGUMENT);
    ghost_i3p_settings_init(&settings);
    settings.urgent_interval = 0;
    ck_assert_int_eq(ghost_i3p_create(&settings, 0, &peer), GHOST_ERROR_ARGUMENT);
    /* A caller from before a setting existed gets its default. */
    settings.size = offsetof(ghost_i3p_settings, urgent_interval);
    ck_assert_int_eq(ghost_i3p_create(&settings, 0, &peer), GHOST_OK);
    ck_assert(!ghost_i3p_id(peer) && !ghost_i3p_game(peer) && !ghost_i3p_next_event(peer));
    ck_assert_int_eq(ghost_i3p_broadcast(peer, 0, "x", 1), GHOST_ERROR_NOT_JOINED);
    ck_assert_int_eq(ghost_i3p_leave(peer, 0), GHOST_OK);
    ck_assert_int_eq(ghost_i3p_next_event(peer)->kind, GHOST_EVENT_LEFT);
    ghost_i3p_destroy(peer);

    world *w = playing(1, GHOST_TRUST_OPEN);
    peer = w->nodes[1].peer;
    ghost_time now = world_clock(&w->nodes[1]);
    static const uint8_t large[GHOST_MAX_PAYLOAD + 1];
    ghost_link_stats link;
    ck_assert_int_eq(ghost_i3p_broadcast(peer, now, large, sizeof large), GHOST_ERROR_TOO_LONG);
    ck_assert_int_eq(ghost_i3p_broadcast(peer, now, NULL, 1), GHOST_ERROR_ARGUMENT);
    ck_assert_int_eq(ghost_i3p_broadcast(peer, now, NULL, 0), GHOST_OK);
    ck_assert_int_eq(ghost_i3p_set_cell(peer, now, (ghost_point){1, 2, 3}), GHOST_ERROR_WRONG_MODE);
    ck_assert_int_eq(ghost_i3p_link_stats(peer, 9, &link), GHOST_ERROR_UNKNOWN_PEER);
    ck_assert_uint_eq(ghost_i3p_game_id(peer), ghost_bootstrap_game_id(w->server));
    world_destroy(w);
}
END_TEST

START_TEST(a_join_can_be_denied_or_fail)
{
    world *w = world_create((world_options){.peers = 5, .seed = 1, .trust = GHOST_TRUST_SIGNED});
    w->nodes[1].settings.application = 7;
    w->nodes[2].settings.game_key[0] ^= 1;
    w->nodes[3].settings.has_server_key = true;
    w->nodes[4].settings.has_server_key = true;
    memcpy(w->nodes[4].settings.server_key, ghost_bootstrap_public_key(w->server), GHOST_KEY_SIZE);
    w->nodes[5].settings.join_timeout = GHOST_NEVER;
    world_cut(w, 5, 0, true);
    world_start_all(w);
    world_run(w, 10 * SECOND);
    world_cut(w, 5, 0, false);
    world_run(w, SECOND);
    ck_assert_int_eq(w->nodes[1].ending, GHOST_EVENT_DENIED);
    ck_assert_int_eq(w->nodes[2].ending, GHOST_EVENT_JOIN_FAILED);
    ck_assert_int_eq(w->nodes[3].ending, GHOST_EVENT_JOIN_FAILED);
    ck_assert_uint_gt(world_stats(w, 3).received[GHOST_DROPPED_UNAUTHENTIC], 0);
    ck_assert(world_track_of(w, 4, 5)->following);
    world_destroy(w);
}
END_TEST

START_TEST(a_late_joiner_starts_where_the_origins_are)
{
    world *w = world_create((world_options){.peers = 3, .seed = 1, .trust = (ghost_trust)_i});
    world_start(w, 1);
    world_start(w, 2);
    world_talk(w, 20 * MS);
    world_run(w, 2 * SECOND);
    uint32_t earlier = w->nodes[1].broadcasts;
    world_start(w, 3);
    world_run(w, 70 * MS);
    const world_track *track = world_track_of(w, 3, 1);
    ck_assert(track->following);
    ck_assert_uint_gt(track->next - track->delivered, earlier);
    finish(w);
}
END_TEST

START_TEST(a_relay_that_joins_later_can_serve_a_cut_pair_from_its_start)
{
    world *w = world_create((world_options){.peers = 3, .seed = 1, .payload_size = 100});
    world_cut(w, 1, 2, true);
    world_start(w, 1);
    world_start(w, 2);
    world_talk(w, 20 * MS);
    world_run(w, 500 * MS);
    world_start(w, 3);
    world_run(w, 500 * MS);
    ck_assert_uint_gt(world_track_of(w, 1, 2)->delivered, 40);
    finish(w);
}
END_TEST

START_TEST(peers_introduce_each_other_without_the_server)
{
    world *w = world_create((world_options){.peers = 3, .seed = 1, .trust = (ghost_trust)_i});
    world_start(w, 1);
    world_start(w, 2);
    world_run(w, 100 * MS);
    world_cut(w, 1, 0, true);
    world_run(w, 6 * SECOND); /* the server no longer lists the first */
    world_start(w, 3);
    world_run(w, 120 * MS);
    ck_assert(world_track_of(w, 1, 3)->following && world_track_of(w, 3, 1)->following);
    sim_network_attach(w->network, 0, NULL);
    world_talk(w, 50 * MS);
    world_run(w, 7 * SECOND);
    finish(w);
}
END_TEST

START_TEST(a_leave_and_the_last_messages_go_round_a_cut)
{
    world *w = playing(3, (ghost_trust)_i);
    world_node *leaver = &w->nodes[1];
    world_cut(w, 1, 2, true);
    for (int i = 0; i < 20; i++)
        world_broadcast(leaver);
    ck_assert_int_eq(ghost_i3p_leave(leaver->peer, world_clock(leaver)), GHOST_OK);
    ck_assert_int_eq(world_broadcast(leaver), GHOST_ERROR_NOT_JOINED);
    world_run(w, 1500 * MS);
    ck_assert_int_eq(leaver->ending, GHOST_EVENT_LEFT);
    ck_assert_int_eq(leaver->endpoint.deadline(leaver->peer), GHOST_NEVER);
    ck_assert_uint_eq(world_track_of(w, 2, 1)->delivered, 20);
    ck_assert_int_eq(world_track_of(w, 2, 1)->removed_for, GHOST_REASON_LEAVE);
    finish(w);
}
END_TEST

START_TEST(a_leaver_that_was_held_up_does_not_speak_again)
{
    world *w = playing(2, GHOST_TRUST_OPEN);
    world_node *leaver = &w->nodes[1];
    ghost_time now = world_clock(leaver);
    ghost_i3p_leave(leaver->peer, now);
    world_serve(leaver);
    ck_assert_int_eq(leaver->peer->leaving.stage, I3P_ANNOUNCING);
    ghost_datagram datagram;
    ck_assert(!leaver->endpoint.transmit(leaver->peer, now + 2 * SECOND + 1, &datagram));
    ck_assert_int_eq(ghost_i3p_next_event(leaver->peer)->kind, GHOST_EVENT_LEFT);
    world_destroy(w);
}
END_TEST

START_TEST(what_a_leaver_never_got_across_is_a_gap)
{
    world *w = playing(2, GHOST_TRUST_OPEN);
    world_cut(w, 1, 2, true);
    for (int i = 0; i < 400; i++)
        world_broadcast(&w->nodes[1]);
    ghost_i3p_leave(w->nodes[1].peer, world_clock(&w->nodes[1]));
    world_serve(&w->nodes[1]);
    world_run(w, 1200 * MS);
    world_cut(w, 1, 2, false);
    world_run(w, MS);
    world_cut(w, 1, 2, true);
    world_run(w, 1100 * MS);
    const world_track *track = world_track_of(w, 2, 1);
    ck_assert_int_eq(track->removed_for, GHOST_REASON_LEAVE);
    ck_assert_uint_gt(track->missed, 0);
    ck_assert_uint_eq(track->missed + track->delivered, 400);
    world_destroy(w);
}
END_TEST

START_TEST(a_crashed_peer_times_out)
{
    world *w = playing(3, GHOST_TRUST_OPEN);
    world_broadcast(&w->nodes[1]);
    world_crash(w, 1);
    world_run(w, 6 * SECOND);
    ck_assert_int_eq(world_track_of(w, 2, 1)->removed_for, GHOST_REASON_TIMEOUT);
    ck_assert_uint_eq(world_track_of(w, 2, 1)->removed_at, SECOND + 10 * MS + 5 * SECOND);
    finish(w);
}
END_TEST

START_TEST(a_peer_that_was_held_up_sends_its_overdue_status_at_once)
{
    world *w = playing(3, GHOST_TRUST_OPEN);
    world_node *node = &w->nodes[1];
    ghost_datagram out;
    ghost_time late = world_clock(node) + 1100 * MS;
    while (node->endpoint.transmit(node->peer, late, &out))
        continue;
    for (unsigned other = 2; other <= 3; other++)
        ck_assert_int_eq(i3p_find_member(node->peer, w->nodes[other].id)->status.sent_at, late);
    world_destroy(w);
}
END_TEST

START_TEST(a_long_partition_heals_without_the_server)
{
    world *w = playing(4, (ghost_trust)_i);
    sim_network_attach(w->network, 0, NULL);
    world_talk(w, 200 * MS);
    for (int healed = 0; healed < 2; healed++) {
        for (unsigned pair = 0; pair < 4; pair++)
            world_cut(w, 1 + pair / 2, 3 + pair % 2, !healed);
        world_run(w, healed ? 2 * SECOND : 20 * SECOND);
        ck_assert_int_eq(world_track_of(w, 1, 3)->following, healed);
    }
    finish(w);
}
END_TEST

START_TEST(a_peer_whose_address_changes_plays_on)
{
    world *w = playing(3, GHOST_TRUST_KEYED);
    world_talk(w, 20 * MS);
    w->nodes[1].port = 4000;
    world_run(w, 7 * SECOND);
    ck_assert_uint_eq(world_link_stats(w, 2, 1).address.port, 4000);
    ck_assert_uint_eq(world_track_of(w, 2, 1)->admissions, 1);
    finish(w);
}
END_TEST

START_TEST(sixty_four_play_and_one_more_is_denied)
{
    world *w = world_create((world_options){.peers = 65, .seed = 1, .payload_size = GHOST_MAX_PAYLOAD});
    world_cut(w, 1, 2, true);
    world_start_all(w);
    ck_assert_int_eq(w->nodes[65].ending, GHOST_EVENT_DENIED);
    world_require_complete(w);
    world_set_loss(w, 0.02);
    world_talk(w, 250 * MS);
    world_run(w, SECOND);
    finish(w);
}
END_TEST

START_TEST(a_peer_leaves_before_a_counter_runs_out)
{
    world *w = playing(2, GHOST_TRUST_OPEN);
    ghost_i3p *peer = w->nodes[1].peer;
    uint32_t *counters[] = {&peer->contacts.items[0]->link.sent_number, &peer->status.serial,
                            &peer->matrix.row.version};
    uint32_t limits[] = {UINT32_MAX, WIRE_MAX_SERIAL, WIRE_MAX_VERSION};
    *counters[_i] = limits[_i] - 1000;
    ghost_matrix_new_version(peer);
    world_serve(&w->nodes[1]);
    world_run(w, 2 * SECOND);
    ck_assert_int_eq(w->nodes[1].ending, GHOST_EVENT_LEFT);
    ck_assert_int_eq(world_track_of(w, 2, 1)->removed_for, GHOST_REASON_LEAVE);
    world_destroy(w);
}
END_TEST

START_TEST(the_last_message_number_is_delivered_and_ends_the_peer)
{
    world *w = world_create((world_options){.peers = 2, .seed = 1});
    world_node *origin = &w->nodes[1];
    world_start(w, 1);
    origin->broadcasts = WIRE_MAX_NUMBER - 1;
    ghost_queue_discard(&origin->peer->delivery.queue, &origin->peer->pool, origin->broadcasts);
    world_start(w, 2);
    world_run(w, SECOND);
    ck_assert_int_eq(world_broadcast(origin), GHOST_OK);
    ck_assert_int_eq(world_broadcast(origin), GHOST_ERROR_NOT_JOINED);
    world_run(w, SECOND);
    ck_assert_uint_eq(world_track_of(w, 2, 1)->delivered, 1);
    ck_assert_int_eq(world_track_of(w, 2, 1)->removed_for, GHOST_REASON_LEAVE);
    world_destroy(w);
}
END_TEST

START_TEST(both_ends_log_the_same_link_key)
{
    world *w = playing(2, GHOST_TRUST_SIGNED);
    ck_assert_str_eq(w->nodes[1].key_log, w->nodes[2].key_log);
    ck_assert_ptr_eq(strstr(w->nodes[1].key_log, "ghost-keys 1\ngame "), w->nodes[1].key_log);
    ck_assert_ptr_nonnull(strstr(w->nodes[1].key_log, "\nlink "));
    world_destroy(w);
}
END_TEST

static void move_to(world_node *node, int32_t x)
{
    ck_assert_int_eq(ghost_i3p_set_cell(node->peer, world_clock(node), (ghost_point){x, 0, 0}), GHOST_OK);
    world_serve(node);
}

/* Peer n is in cell n. */
static world *row_of_cells(unsigned peers, ghost_trust trust)
{
    ghost_game game;
    ghost_game_init(&game);
    game.mode = GHOST_MODE_I3P;
    game.cell_size = 1000;
    world *w = world_create((world_options){.peers = peers, .seed = 1, .trust = trust, .game = &game});
    for (unsigned number = 1; number <= peers; number++) {
        w->nodes[number].settings.has_cell = true;
        w->nodes[number].settings.cell.x = (int32_t)number;
    }
    world_start_all(w);
    return w;
}

START_TEST(a_traveller_follows_its_neighbours_with_or_without_the_server)
{
    world *w = row_of_cells(6, (ghost_trust)(_i % 3));
    if (_i >= 3)
        sim_network_attach(w->network, 0, NULL);
    world_talk(w, 100 * MS);
    static const int32_t path[] = {2, 3, 4, 5, 4, 3, 2};
    for (const int32_t *x = path; x < path + sizeof path / sizeof *path; x++) {
        move_to(&w->nodes[1], *x);
        for (int late = 0; late < 2; late++) {
            world_run(w, late ? SECOND : 100 * MS);
            for (unsigned other = 2; other <= 6; other++) {
                bool near = abs((int)other - *x) <= 1;
                if (near || late) {
                    ck_assert_int_eq(world_track_of(w, 1, other)->following, near);
                    ck_assert_int_eq(world_track_of(w, other, 1)->following, near);
                }
            }
        }
    }
    ck_assert_int_eq(world_track_of(w, 6, 1)->removed_for, GHOST_REASON_CELL);
    ck_assert_uint_eq(world_track_of(w, 2, 1)->admissions, 2);
    world_require_no_gaps(w);
    world_destroy(w);
}
END_TEST

START_TEST(a_peer_in_a_large_world_needs_only_the_memory_of_its_neighbourhood)
{
    size_t peaks[2];
    for (int large = 0; large < 2; large++) {
        world *w = row_of_cells(large ? 69 : 5, GHOST_TRUST_OPEN);
        world_talk(w, 100 * MS);
        world_run(w, 2 * SECOND);
        peaks[large] = w->nodes[3].heap.peak;
        world_destroy(w);
    }
    ck_assert_uint_eq(peaks[0], peaks[1]);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("membership");
    tcase_add_test(tests, bad_settings_and_calls_are_refused);
    tcase_add_test(tests, a_join_can_be_denied_or_fail);
    tcase_add_loop_test(tests, a_late_joiner_starts_where_the_origins_are, 0, 3);
    tcase_add_loop_test(tests, peers_introduce_each_other_without_the_server, 0, 3);
    tcase_add_loop_test(tests, a_leave_and_the_last_messages_go_round_a_cut, 0, 3);
    tcase_add_test(tests, a_leaver_that_was_held_up_does_not_speak_again);
    tcase_add_test(tests, what_a_leaver_never_got_across_is_a_gap);
    tcase_add_test(tests, a_crashed_peer_times_out);
    tcase_add_test(tests, a_relay_that_joins_later_can_serve_a_cut_pair_from_its_start);
    tcase_add_test(tests, a_peer_that_was_held_up_sends_its_overdue_status_at_once);
    tcase_add_loop_test(tests, a_long_partition_heals_without_the_server, 0, 3);
    tcase_add_test(tests, a_peer_whose_address_changes_plays_on);
    tcase_add_test(tests, sixty_four_play_and_one_more_is_denied);
    tcase_add_loop_test(tests, a_peer_leaves_before_a_counter_runs_out, 0, 3);
    tcase_add_test(tests, the_last_message_number_is_delivered_and_ends_the_peer);
    tcase_add_test(tests, both_ends_log_the_same_link_key);
    tcase_add_loop_test(tests, a_traveller_follows_its_neighbours_with_or_without_the_server, 0, 6);
    tcase_add_test(tests, a_peer_in_a_large_world_needs_only_the_memory_of_its_neighbourhood);
    Suite *suite = suite_create("i3p");
    suite_add_tcase(suite, tests);
    return suite;
}
