/* The example game on the simulated network. SHOOTOUT_SEEDS plays more seeds than the usual few. */
#include "../shootout.h"
#include "sim/recorder.h"
#include "sim/scenario.h"
#include "support/prng.h"
#include "test_main.h"

#include <ghost/bootstrap.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PEERS = 5,
    JOINER = 5,
    SECOND = 1000000,
    END = 14 * SECOND,
    FRAMES = END / 16000,
    LAST_COMPARED = FRAMES - 60,
    USUAL_SEEDS = 6
};

/* One host is cut off for long enough to be booted, the joiner comes, and then a host crashes. */
static const struct story {
    unsigned cut, cut_ms, crashed;
    bool never_differs;
} stories[] = {
    {2, 1000, 3, true},
    {1, 1000, 1, true},  /* the keeper both times */
    {2, 3000, 3, false}, /* longer than member_timeout, so it misses hits and needs the board again */
};

typedef struct host {
    unsigned node;
    ghost_endpoint endpoint;
    shootout game;
    unsigned boots, differences;
    scoreboard boards[FRAMES + 1];
} host;

static host hosts[PEERS + 1];
static host *acting;
static sim_network *network;
static prng secrets;

static void fill_random(void *context, uint8_t *bytes, size_t size)
{
    prng_fill(context, bytes, size);
}

static void keep_board(const scoreboard *board)
{
    acting->boards[board->frame] = *board;
}

static void wake(void *context, uint64_t now_us)
{
    host *self = acting = context;
    ghost_datagram datagram;
    for (unsigned to; self->endpoint.transmit(self->endpoint.object, (ghost_time)now_us, &datagram);)
        if (sim_address_node(&datagram.to, &to))
            sim_network_send(network, self->node, to, datagram.data, datagram.size);
    if (self->node == SIM_SERVER)
        return;
    for (const ghost_event *event; (event = ghost_next_event(self->game.peer));) {
        self->boots += event->kind == GHOST_EVENT_DROP && event->reason == GHOST_REASON_WAIT;
        self->differences += event->kind == GHOST_EVENT_DIVERGED;
        shootout_take_event(&self->game, event);
    }
    if (shootout_act(&self->game, (ghost_time)now_us) != GHOST_OK)
        ck_abort_msg("host %u cannot move", self->node);
}

static void receive(void *context, const sim_datagram *datagram, uint64_t now_us)
{
    const host *self = context;
    ghost_address from = sim_address(datagram->from, false);
    self->endpoint.receive(self->endpoint.object, (ghost_time)now_us, &from, datagram->data, datagram->size);
    wake(context, now_us);
}

static uint64_t deadline(void *context)
{
    const host *self = context;
    ghost_time at = self->endpoint.deadline(self->endpoint.object);
    if (self->game.peer && ghost_move_due(self->game.peer) < at)
        at = ghost_move_due(self->game.peer);
    return at == GHOST_NEVER ? SIM_NEVER : (uint64_t)(at < 0 ? 0 : at);
}

static void attach(unsigned node, ghost_endpoint endpoint)
{
    hosts[node].node = node;
    hosts[node].endpoint = endpoint;
    sim_network_attach(network, node, &(sim_node){&hosts[node], receive, wake, deadline});
}

static ghost_bootstrap *start_server(void)
{
    ghost_game game;
    ghost_game_init(&game);
    ghost_game_set_preset(&game, GHOST_PRESET_INTERNET);
    game.range = GHOST_EVERYWHERE;
    game.member_timeout = 2 * SECOND;
    ghost_bootstrap_settings settings;
    ghost_bootstrap_settings_init(&settings);
    settings.game = &game;
    settings.random = (ghost_random){fill_random, &secrets};
    ghost_bootstrap *server;
    ck_assert_int_eq(ghost_bootstrap_create(&settings, 0, &server), GHOST_OK);
    attach(SIM_SERVER, ghost_bootstrap_endpoint(server));
    return server;
}

static void join(unsigned node, ghost_time at)
{
    ghost_i3p_settings settings;
    ghost_i3p_settings_init(&settings);
    settings.bootstrap = sim_address(SIM_SERVER, false);
    settings.random = (ghost_random){fill_random, &secrets};
    ck_assert_int_eq(sim_network_run(network, (uint64_t)at), SIM_OK);
    ck_assert_int_eq(ghost_create(&settings, NULL, at, &hosts[node].game.peer), GHOST_OK);
    hosts[node].game.on_settled = keep_board;
    attach(node, ghost_peer_endpoint(hosts[node].game.peer));
}

static void play(const struct story *story, unsigned seed)
{
    char text[256];
    sim_scenario scenario;
    error_line error;
    int size = snprintf(text, sizeof text,
                        "ghost-scenario 1\npeers %d\nseed %u\nlink all delay 30ms to 45ms, loss 5%%\n"
                        "at %ums for %ums partition %u\n",
                        PEERS, seed, 3000 + seed % 16, story->cut_ms, story->cut);
    ck_assert_msg(sim_scenario_parse(&scenario, "test", text, (size_t)size, NULL, &error), "%s", error.text);
    memset(hosts, 0, sizeof hosts);
    secrets = prng_stream(seed, 1);
    network = sim_scenario_network(&scenario);
    ghost_bootstrap *server = start_server();
    for (unsigned node = 1; node < JOINER; node++)
        join(node, node == 1 ? 0 : SECOND / 2);
    join(JOINER, prng_range(&secrets, 4500000, 6 * SECOND));
    ck_assert_int_eq(sim_network_run(network, (uint64_t)prng_range(&secrets, 6 * SECOND, 8 * SECOND)),
                     SIM_OK);
    sim_network_attach(network, story->crashed, NULL);
    ck_assert_int_eq(sim_network_run(network, END), SIM_OK);
    for (unsigned node = 1; node <= PEERS; node++)
        ghost_destroy(hosts[node].game.peer);
    ghost_bootstrap_destroy(server);
    sim_network_destroy(network);
    sim_scenario_free(&scenario);
}

static bool have_the_same(const host *a, const host *b, uint32_t frame)
{
    return a->boards[frame].frame == frame &&
           !memcmp(&a->boards[frame], &b->boards[frame], sizeof(scoreboard));
}

START_TEST(all_peers_end_with_one_scoreboard)
{
    size_t count = sizeof stories / sizeof *stories;
    const struct story *story = &stories[(size_t)_i % count];
    play(story, (unsigned)((size_t)_i / count));
    const host *witness = &hosts[4];
    unsigned differences = 0;
    for (unsigned node = 1; node <= PEERS; node++) {
        if (node == story->crashed)
            continue;
        ck_assert_msg(have_the_same(&hosts[node], witness, LAST_COMPARED), "host %u has another board", node);
        differences += hosts[node].differences;
    }
    ck_assert_int_eq(!differences, story->never_differs);
    ck_assert_uint_ge(witness->boots, 2);
    for (unsigned id = 1; id <= PEERS; id++) /* so there was something to agree on */
        ck_assert_uint_gt(witness->boards[LAST_COMPARED].rows[id].deaths, 0);
}

Suite *test_suite(void)
{
    const char *asked = getenv("SHOOTOUT_SEEDS");
    int seeds = asked ? (int)strtol(asked, NULL, 10) : USUAL_SEEDS;
    Suite *suite = suite_create("shootout");
    TCase *tests = tcase_create("whole games");
    tcase_add_loop_test(tests, all_peers_end_with_one_scoreboard, 0,
                        seeds * (int)(sizeof stories / sizeof *stories));
    suite_add_tcase(suite, tests);
    return suite;
}
