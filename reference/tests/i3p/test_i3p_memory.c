#include "world.h"

/* Peer 1 joins, relays for a cut pair and sees a leave, while its allocator refuses the calls in a range.
 * Returns how many were refused. */
static uint64_t play_with_refusals(ghost_trust trust, uint64_t first, uint64_t last)
{
    world *w = world_create((world_options){.peers = 3, .seed = 1, .trust = trust});
    world_heap *heap = &w->nodes[1].heap;
    heap->refuse_from = first;
    heap->refuse_to = last;
    world_cut(w, 2, 3, true);
    for (unsigned number = 1; number <= 3; number++)
        world_start(w, number);
    world_talk(w, 100 * MS);
    world_run(w, SECOND);
    ghost_i3p_leave(w->nodes[3].peer, world_clock(&w->nodes[3]));
    world_serve(&w->nodes[3]);
    world_talk(w, 0);
    world_run(w, 500 * MS);
    heap->refuse_to = 0;
    world_run(w, 7 * SECOND);
    world_require_complete(w);
    uint64_t refusals = heap->refusals;
    world_destroy(w);
    return refusals;
}

START_TEST(a_peer_recovers_from_a_failed_allocation_at_every_point)
{
    ghost_trust trust = _i == 2 ? GHOST_TRUST_SIGNED : GHOST_TRUST_OPEN;
    bool lasting = _i == 1;
    uint64_t point = 1;
    while (play_with_refusals(trust, point, lasting ? UINT64_MAX : point))
        point++;
    ck_assert_uint_gt(point, 30);
}
END_TEST

START_TEST(steady_play_allocates_nothing)
{
    world *w = world_create(
        (world_options){.peers = 4, .seed = 1, .trust = (ghost_trust)(_i % 2), .payload_size = 100});
    w->nodes[1].settings.policy = (ghost_policy)(_i / 2);
    world_start_all(w);
    world_cut(w, 2, 3, true);
    world_set_loss(w, 0.01);
    world_talk(w, 16 * MS);
    world_run(w, 10 * SECOND);
    uint64_t calls = w->nodes[1].heap.calls;
    uint64_t delivered = world_stats(w, 1).messages_delivered;
    world_run(w, 20 * SECOND);
    ck_assert_uint_gt(world_stats(w, 1).messages_delivered, delivered + 3700);
    ck_assert_uint_eq(w->nodes[1].heap.calls, calls);
    world_destroy(w);
}
END_TEST

START_TEST(unread_messages_outlive_their_origin)
{
    world *w = world_create((world_options){.peers = 2, .seed = 1});
    world_start_all(w);
    /* Without this the harness would read each event at once. */
    ghost_i3p *peer = w->nodes[1].peer;
    w->nodes[1].peer = NULL;
    for (int i = 0; i < 500; i++)
        world_broadcast(&w->nodes[2]);
    world_run(w, SECOND);
    world_crash(w, 2);
    world_run(w, 6 * SECOND);
    ck_assert(w->nodes[1].endpoint.has_event(peer));
    w->nodes[1].peer = peer;
    world_serve(&w->nodes[1]);
    ck_assert_uint_eq(world_track_of(w, 1, 2)->delivered, 500);
    ck_assert_int_eq(world_track_of(w, 1, 2)->removed_for, GHOST_REASON_TIMEOUT);
    world_destroy(w);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("memory");
    tcase_add_loop_test(tests, a_peer_recovers_from_a_failed_allocation_at_every_point, 0, 3);
    tcase_add_loop_test(tests, steady_play_allocates_nothing, 0, 4);
    tcase_add_test(tests, unread_messages_outlive_their_origin);
    Suite *suite = suite_create("i3p");
    suite_add_tcase(suite, tests);
    return suite;
}
