/* Random games. The harness checks each event; these tests add what has to hold at the end. */
#include "world.h"

enum {
    FAULTY_STEPS = 40,
    STEP = 300 * MS,
    CELLS_ACROSS = 5
};

static uint32_t pick(prng *random, const uint32_t choices[3])
{
    return choices[prng_below(random, 3)];
}

static ghost_trust random_trust(prng *random)
{
    return prng_chance(random, 0.08) ? GHOST_TRUST_SIGNED : (ghost_trust)prng_chance(random, 0.2);
}

static ghost_game random_game(prng *random)
{
    ghost_game game;
    ghost_game_init(&game);
    game.mode = GHOST_MODE_I3P;
    game.queue_limit = pick(random, (uint32_t[]){16, 64, 1024});
    game.member_timeout = pick(random, (uint32_t[]){3 * SECOND, 5 * SECOND, 5 * SECOND});
    game.ack_deadline = pick(random, (uint32_t[]){5 * MS, 50 * MS, 200 * MS});
    game.forward_deadline = pick(random, (uint32_t[]){60 * MS, 250 * MS, 600 * MS});
    game.rate_limit = pick(random, (uint32_t[]){50000, 500000, 500000});
    return game;
}

static unsigned random_peer(const world *w, prng *random)
{
    return 1 + (unsigned)prng_below(random, w->options.peers);
}

static sim_conditions random_conditions(prng *random, double most_loss)
{
    uint64_t mean = (uint64_t)prng_range(random, MS, 40 * MS);
    return (sim_conditions){
        .delay = {.shape = prng_chance(random, 0.5) ? SIM_DELAY_EXPONENTIAL : SIM_DELAY_PLAIN,
                  .low_us = mean / 2,
                  .high_us = mean},
        .loss = prng_uniform(random) * most_loss,
        .reorder = {prng_uniform(random) * 0.1, 200 * MS},
        .duplicate = prng_uniform(random) * 0.1};
}

static const unsigned weather =
    SIM_SETS(SIM_DELAY) | SIM_SETS(SIM_LOSS) | SIM_SETS(SIM_REORDER) | SIM_SETS(SIM_DUPLICATE);

/* One way or both, between two random groups, for a while. */
static void add_partition(world *w, prng *random)
{
    uint64_t now = sim_network_now(w->network);
    sim_rule rule = {.start_us = now,
                     .end_us = now + (uint64_t)prng_range(random, 100 * MS, 8 * SECOND),
                     .both_ways = prng_chance(random, 0.7),
                     .aspects = SIM_SETS(SIM_DOWN),
                     .conditions.down = true};
    for (unsigned number = 0; number <= w->options.peers; number++)
        sim_set_add(prng_chance(random, 0.5) ? &rule.from : &rule.to, number);
    WORLD_REQUIRE(w, sim_network_add_rule(w->network, &rule));
}

static void start_peer(world *w, world_node *node, prng *random)
{
    node->settings.join_timeout = GHOST_NEVER;
    node->settings.policy = prng_chance(random, 0.15) ? GHOST_POLICY_NAIVE : GHOST_POLICY_SCORED;
    world_start(w, node->number);
}

static void disturb_peer(world *w, world_node *node, prng *random)
{
    switch (prng_below(random, 10)) {
    case 0:
        ghost_i3p_leave(node->peer, world_clock(node));
        break;
    case 1:
        world_crash(w, node->number);
        return;
    case 2:
        node->port++;
        break;
    case 3:
        node->heap.refuse_chance = prng_uniform(random);
        break;
    case 4:
        ghost_i3p_set_urgent(node->peer, world_clock(node), prng_chance(random, 0.5));
        break;
    case 5:
    case 6:
        node->stalled_until =
            sim_network_now(w->network) + prng_below(random, prng_chance(random, 0.2) ? 8 * SECOND : SECOND);
        sim_network_reschedule(w->network, node->number);
        return;
    default:
        for (uint64_t count = prng_below(random, 40); count; count--)
            world_broadcast(node);
    }
    world_serve(node);
}

static void disturb(world *w, prng *random)
{
    world_node *node = &w->nodes[random_peer(w, random)];
    unsigned other = random_peer(w, random);
    uint64_t kind = prng_below(random, 10);
    if (!node->peer && !node->heap.calls)
        start_peer(w, node, random);
    else if (kind < 4 && node->peer && node->stalled_until <= sim_network_now(w->network))
        disturb_peer(w, node, random);
    else if (kind == 4)
        add_partition(w, random);
    else if (kind == 5)
        world_cut(w, node->number, other, true);
    else if (kind == 6)
        world_set_link(w, node->number, WORLD_ALL, weather, random_conditions(random, 0.5));
    else
        world_talk(w, (uint64_t)prng_range(random, 30 * MS, 300 * MS));
}

static void heal(world *w)
{
    world_set_link(w, WORLD_ALL, WORLD_ALL, weather | SIM_SETS(SIM_DOWN),
                   (sim_conditions){.delay.base_us = 20 * MS});
    for (unsigned number = 1; number <= w->options.peers; number++)
        w->nodes[number].heap.refuse_chance = 0;
}

/* For each origin: a full queue, as many early messages again, and their spares, events and records. */
static size_t memory_bound(const world *w, const ghost_game *game)
{
    return 16384 + w->options.peers * (8192 + 2 * (size_t)game->queue_limit * 1024);
}

START_TEST(every_message_is_delivered_in_order_or_reported_missing)
{
    prng random = prng_seeded((uint64_t)_i);
    ghost_game game = random_game(&random);
    unsigned peers = (unsigned)prng_range(&random, 2, 9);
    ghost_trust trust = random_trust(&random);
    world *w =
        world_create((world_options){.peers = peers,
                                     .seed = (uint64_t)_i,
                                     .trust = trust,
                                     .game = &game,
                                     .game_age = (INT64_C(1) << 32) - prng_range(&random, 0, 30 * SECOND)});
    world_set_link(w, WORLD_ALL, WORLD_ALL, weather, random_conditions(&random, 0.2));
    for (unsigned number = 1; number <= peers; number += 2)
        start_peer(w, &w->nodes[number], &random);
    for (int step = 0; step < FAULTY_STEPS; step++) {
        world_run(w, prng_below(&random, 2 * STEP));
        disturb(w, &random);
    }
    heal(w);
    world_run(w, 8 * SECOND);
    world_talk(w, 0);
    world_run(w, 2 * game.member_timeout + 3 * SECOND);
    world_require_complete(w);
    for (unsigned number = 1; number <= peers; number++)
        WORLD_REQUIRE(w, w->nodes[number].heap.peak <= memory_bound(w, &game));
    world_destroy(w);
}
END_TEST

/* Reporting everything as a gap would pass the test above. */
START_TEST(nothing_is_missed_while_some_path_joins_each_pair)
{
    prng random = prng_seeded((uint64_t)_i);
    unsigned peers = (unsigned)prng_range(&random, 3, 7);
    world *w =
        world_create((world_options){.peers = peers, .seed = (uint64_t)_i, .trust = random_trust(&random)});
    world_start_all(w);
    world_set_link(w, WORLD_ALL, WORLD_ALL, weather, random_conditions(&random, 0.2));
    world_talk(w, (uint64_t)prng_range(&random, 30 * MS, 300 * MS));
    unsigned hub = random_peer(w, &random);
    for (int step = 0; step < FAULTY_STEPS / 2; step++) {
        unsigned a = random_peer(w, &random);
        unsigned b = random_peer(w, &random);
        if (a != hub && b != hub)
            world_cut(w, a, b, prng_chance(&random, 0.8));
        world_run(w, STEP);
    }
    world_talk(w, 0);
    world_run(w, 3 * SECOND);
    world_require_complete(w);
    for (unsigned origin = 2; origin <= peers; origin++)
        WORLD_REQUIRE(w, world_track_of(w, 1, origin)->delivered == w->nodes[origin].broadcasts);
    world_require_no_gaps(w);
    world_destroy(w);
}
END_TEST

static bool adjoin(ghost_point a, ghost_point b)
{
    return a.x - b.x <= 1 && b.x - a.x <= 1 && a.y - b.y <= 1 && b.y - a.y <= 1;
}

START_TEST(wanderers_end_up_following_exactly_their_neighbours)
{
    prng random = prng_seeded((uint64_t)_i);
    ghost_game game = random_game(&random);
    game.cell_size = 1000;
    unsigned peers = (unsigned)prng_range(&random, 4, 12);
    world *w = world_create(
        (world_options){.peers = peers, .seed = (uint64_t)_i, .trust = random_trust(&random), .game = &game});
    for (unsigned number = 1; number <= peers; number++)
        w->nodes[number].settings.has_cell = true;
    world_start_all(w);
    world_set_link(w, WORLD_ALL, WORLD_ALL, weather, random_conditions(&random, 0.2));
    world_talk(w, 300 * MS);
    for (int step = 0; step < 2 * FAULTY_STEPS; step++) {
        world_node *node = &w->nodes[random_peer(w, &random)];
        node->settings.cell.x = (int32_t)prng_below(&random, CELLS_ACROSS) - 2;
        node->settings.cell.y = (int32_t)prng_below(&random, CELLS_ACROSS) - 2;
        WORLD_REQUIRE(w, ghost_i3p_set_cell(node->peer, world_clock(node), node->settings.cell) == GHOST_OK);
        world_serve(node);
        if (prng_chance(&random, 0.03))
            add_partition(w, &random);
        world_run(w, prng_below(&random, STEP));
    }
    heal(w);
    world_talk(w, 0);
    world_run(w, 2 * game.member_timeout + 3 * SECOND);
    for (unsigned a = 1; a <= peers; a++) {
        for (unsigned b = 1; b <= peers; b++) {
            const world_track *track = world_track_of(w, a, b);
            bool near = a != b && adjoin(w->nodes[a].settings.cell, w->nodes[b].settings.cell);
            WORLD_REQUIRE(w, track->member == near && track->following == near);
            WORLD_REQUIRE(w, !near || track->next == w->nodes[b].broadcasts + 1);
        }
    }
    world_destroy(w);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("properties");
    world_add_seeded_test(tests, every_message_is_delivered_in_order_or_reported_missing, 40);
    world_add_seeded_test(tests, nothing_is_missed_while_some_path_joins_each_pair, 15);
    world_add_seeded_test(tests, wanderers_end_up_following_exactly_their_neighbours, 10);
    Suite *suite = suite_create("i3p");
    suite_add_tcase(suite, tests);
    return suite;
}
