#include "world.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_HEADER = alignof(max_align_t),
    STAMP_SIZE = sizeof(uint64_t),
    MOST_DATAGRAMS_AT_ONCE = 5000
};

static void *allocate(void *context, size_t size)
{
    world_heap *heap = context;
    heap->calls++;
    if ((heap->calls >= heap->refuse_from && heap->calls <= heap->refuse_to) ||
        (heap->refuse_chance > 0 && prng_chance(&heap->random, heap->refuse_chance))) {
        heap->refusals++;
        return NULL;
    }
    uint8_t *block = malloc(BLOCK_HEADER + size);
    if (!block)
        return NULL;
    memcpy(block, &size, sizeof size);
    heap->live += size;
    if (heap->live > heap->peak)
        heap->peak = heap->live;
    return block + BLOCK_HEADER;
}

static void release(void *context, void *memory)
{
    uint8_t *block = (uint8_t *)memory - BLOCK_HEADER;
    size_t size;
    memcpy(&size, block, sizeof size);
    ((world_heap *)context)->live -= size;
    free(block);
}

static void fill_random(void *context, uint8_t *bytes, size_t size)
{
    prng_fill(context, bytes, size);
}

static void log_key(void *context, const char *line)
{
    char *log = context;
    size_t used = strlen(log);
    snprintf(log + used, WORLD_KEY_LOG_SIZE - used, "%s\n", line);
}

static void mix(world *w, const void *data, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof w->digest) {
        uint64_t word = 0;
        memcpy(&word, (const uint8_t *)data + at, size - at < sizeof word ? size - at : sizeof word);
        w->digest = ((w->digest << 5 | w->digest >> 59) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
}

ghost_time world_clock(const world_node *node)
{
    return (ghost_time)sim_network_now(node->world->network) + node->clock_offset;
}

ghost_address world_address(const world *w, unsigned number)
{
    return (ghost_address){.ip = {0x20, 0x01, 0x0d, 0xb8, [15] = (uint8_t)number},
                           .port = w->nodes[number].port};
}

/* A message that is long enough starts with the time of its broadcast. */
static size_t make_payload(const world *w, ghost_peer_id origin, uint32_t number, uint64_t stamp,
                           uint8_t payload[GHOST_MAX_PAYLOAD])
{
    prng random = prng_stream(origin, number);
    size_t size = w->options.payload_size;
    if (!size)
        size = (size_t)prng_below(&random, prng_chance(&random, 0.1) ? GHOST_MAX_PAYLOAD + 1 : 100);
    prng_fill(&random, payload, size);
    if (size >= STAMP_SIZE)
        memcpy(payload, &stamp, STAMP_SIZE);
    return size;
}

static void check_message(world *w, world_track *track, const ghost_event *event)
{
    uint64_t now = sim_network_now(w->network);
    uint64_t stamp = now;
    if (event->data_size >= STAMP_SIZE)
        memcpy(&stamp, event->data, STAMP_SIZE);
    uint8_t payload[GHOST_MAX_PAYLOAD];
    size_t size = make_payload(w, event->peer, event->number, stamp, payload);
    WORLD_REQUIRE(w, track->following && event->number == track->next);
    WORLD_REQUIRE(w, event->data_size == size && memcmp(event->data, payload, size) == 0);
    track->next++;
    track->delivered++;
    if (now - stamp > track->longest_delay)
        track->longest_delay = now - stamp;
}

static void check_event(world_node *node, const ghost_event *event)
{
    world *w = node->world;
    WORLD_REQUIRE(w, event->peer < WORLD_MAX_IDS && !node->ending);
    world_track *track = &node->tracks[event->peer];
    uint32_t summary[] = {node->number, event->kind, event->peer, event->number};
    mix(w, summary, sizeof summary);
    switch (event->kind) {
    case GHOST_EVENT_JOINED:
        WORLD_REQUIRE(w, !node->id);
        node->id = event->peer;
        break;
    case GHOST_EVENT_MEMBER:
        WORLD_REQUIRE(w, node->id && !track->member && track->removed_for != GHOST_REASON_LEAVE);
        track->member = true;
        track->admissions++;
        break;
    case GHOST_EVENT_STARTED:
        WORLD_REQUIRE(w, track->member && !track->following && event->number + 1 >= track->next);
        track->following = true;
        track->next = event->number + 1;
        break;
    case GHOST_EVENT_REMOVED:
        WORLD_REQUIRE(w, track->member);
        track->member = track->following = false;
        track->removed_for = event->reason;
        track->removed_at = sim_network_now(w->network);
        break;
    case GHOST_EVENT_MESSAGE:
        check_message(w, track, event);
        break;
    case GHOST_EVENT_GAP:
        WORLD_REQUIRE(w, track->following && event->number == track->next &&
                             event->last_number >= event->number);
        track->next = event->last_number + 1;
        track->missed += event->last_number - event->number + 1;
        break;
    default:
        node->ending = event->kind;
    }
}

static void serve(world_node *node)
{
    world *w = node->world;
    ghost_time now = world_clock(node);
    ghost_datagram out;
    for (int count = 0; node->endpoint.transmit(node->endpoint.object, now, &out); count++) {
        WORLD_REQUIRE(w, count < MOST_DATAGRAMS_AT_ONCE && !node->ending);
        mix(w, out.data, out.size);
        if (out.to.port == w->nodes[out.to.ip[15]].port)
            sim_network_send(w->network, node->number, out.to.ip[15], out.data, out.size);
    }
    WORLD_REQUIRE(w, node->endpoint.deadline(node->endpoint.object) > now);
    for (const ghost_event *event; node->peer && (event = ghost_i3p_next_event(node->peer));)
        check_event(node, event);
}

void world_serve(world_node *node)
{
    serve(node);
    sim_network_reschedule(node->world->network, node->number);
}

static ghost_result broadcast(world_node *node)
{
    uint8_t payload[GHOST_MAX_PAYLOAD];
    size_t size = make_payload(node->world, node->id, node->broadcasts + 1,
                               sim_network_now(node->world->network), payload);
    ghost_result result = ghost_i3p_broadcast(node->peer, world_clock(node), payload, size);
    ++*(result == GHOST_OK ? &node->broadcasts : &node->refusals);
    return result;
}

ghost_result world_broadcast(world_node *node)
{
    ghost_result result = broadcast(node);
    world_serve(node);
    return result;
}

static void on_receive(void *context, const sim_datagram *datagram, uint64_t now)
{
    world_node *node = context;
    world *w = node->world;
    if (now < node->stalled_until)
        return;
    if (w->meddle && node->peer)
        w->meddle(node, datagram);
    ghost_address from = world_address(w, datagram->from);
    ghost_reception reception = node->endpoint.receive(node->endpoint.object, world_clock(node), &from,
                                                       datagram->data, datagram->size);
    WORLD_REQUIRE(w, reception != GHOST_DROPPED_MALFORMED);
    serve(node);
}

static void on_wake(void *context, uint64_t now)
{
    world_node *node = context;
    if (now >= node->talk_at) {
        node->talk_at = now + node->talk_every;
        broadcast(node);
    }
    serve(node);
}

static uint64_t next_wake(void *context)
{
    const world_node *node = context;
    ghost_time deadline = node->endpoint.deadline(node->endpoint.object);
    uint64_t wake = deadline == GHOST_NEVER ? SIM_NEVER : (uint64_t)(deadline - node->clock_offset);
    if (node->talk_at < wake)
        wake = node->talk_at;
    return wake > node->stalled_until ? wake : node->stalled_until;
}

static void attach(world_node *node)
{
    sim_network_attach(node->world->network, node->number, &(sim_node){node, on_receive, on_wake, next_wake});
}

static void prepare_node(world *w, unsigned number)
{
    world_node *node = &w->nodes[number];
    *node = (world_node){.world = w, .number = number, .port = GHOST_DEFAULT_PORT, .talk_at = SIM_NEVER};
    node->random = prng_stream(w->options.seed, 1000 + number);
    node->heap.random = prng_stream(w->options.seed, 2000 + number);
    node->clock_offset = prng_range(&node->random, -1000 * (int64_t)SECOND, 1000 * (int64_t)SECOND);
    ghost_i3p_settings *settings = &node->settings;
    ghost_i3p_settings_init(settings);
    settings->bootstrap = world_address(w, 0);
    settings->trust = w->options.trust;
    memset(settings->game_key, 0x5a, GHOST_KEY_SIZE);
    settings->allocator = (ghost_allocator){allocate, release, &node->heap};
    settings->random = (ghost_random){fill_random, &node->random};
    settings->key_log = (ghost_key_log){log_key, node->key_log};
}

world *world_create(world_options options)
{
    world *w = calloc(1, sizeof *w);
    if (!w)
        abort();
    w->options = options;
    w->network = sim_network_create(options.peers, options.seed);
    for (unsigned number = 0; number <= options.peers; number++)
        prepare_node(w, number);
    world_node *node = &w->nodes[0];
    ghost_bootstrap_settings settings;
    ghost_bootstrap_settings_init(&settings);
    settings.game = options.game;
    settings.trust = options.trust;
    settings.random = node->settings.random;
    memcpy(settings.game_key, node->settings.game_key, GHOST_KEY_SIZE);
    ck_assert_int_eq(ghost_bootstrap_create(&settings, world_clock(node) - options.game_age, &w->server),
                     GHOST_OK);
    node->endpoint = ghost_bootstrap_endpoint(w->server);
    attach(node);
    world_set_delay(w, WORLD_ALL, WORLD_ALL, 10 * MS);
    return w;
}

bool world_start(world *w, unsigned number)
{
    world_node *node = &w->nodes[number];
    ghost_result result = ghost_i3p_create(&node->settings, world_clock(node), &node->peer);
    WORLD_REQUIRE(w,
                  result == GHOST_OK || (result == GHOST_ERROR_NO_MEMORY && !node->peer && !node->heap.live));
    if (result != GHOST_OK)
        return false;
    node->endpoint = ghost_i3p_endpoint(node->peer);
    attach(node);
    return true;
}

void world_start_all(world *w)
{
    for (unsigned number = 1; number <= w->options.peers; number++)
        WORLD_REQUIRE(w, world_start(w, number));
    world_run(w, SECOND);
}

void world_crash(world *w, unsigned number)
{
    world_node *node = &w->nodes[number];
    sim_network_attach(w->network, number, NULL);
    ghost_i3p_destroy(node->peer);
    node->peer = NULL;
    WORLD_REQUIRE(w, node->heap.live == 0);
}

void world_destroy(world *w)
{
    for (unsigned number = 1; number <= w->options.peers; number++)
        world_crash(w, number);
    ghost_bootstrap_destroy(w->server);
    sim_network_destroy(w->network);
    free(w);
}

void world_run(world *w, uint64_t duration)
{
    WORLD_REQUIRE(w, sim_network_run(w->network, sim_network_now(w->network) + duration) == SIM_OK);
}

void world_talk(world *w, uint64_t every)
{
    for (world_node *node = w->nodes + 1; node <= w->nodes + w->options.peers; node++) {
        if (!node->peer)
            continue;
        node->talk_every = every;
        node->talk_at = every ? sim_network_now(w->network) + prng_below(&node->random, every) : SIM_NEVER;
        sim_network_reschedule(w->network, node->number);
    }
}

static sim_node_set set_of(const world *w, unsigned chosen)
{
    sim_node_set set = {0};
    for (unsigned number = 0; number <= w->options.peers; number++)
        if (chosen == WORLD_ALL || chosen == number)
            sim_set_add(&set, number);
    return set;
}

void world_set_link(world *w, unsigned a, unsigned b, unsigned aspects, sim_conditions conditions)
{
    sim_rule rule = {
        sim_network_now(w->network), SIM_NEVER, set_of(w, a), set_of(w, b), true, aspects, conditions};
    WORLD_REQUIRE(w, sim_network_add_rule(w->network, &rule));
}

void world_cut(world *w, unsigned a, unsigned b, bool down)
{
    world_set_link(w, a, b, SIM_SETS(SIM_DOWN), (sim_conditions){.down = down});
}

void world_set_delay(world *w, unsigned a, unsigned b, uint64_t delay)
{
    world_set_link(w, a, b, SIM_SETS(SIM_DELAY), (sim_conditions){.delay.base_us = delay});
}

void world_set_loss(world *w, double loss)
{
    world_set_link(w, WORLD_ALL, WORLD_ALL, SIM_SETS(SIM_LOSS), (sim_conditions){.loss = loss});
}

world_track *world_track_of(world *w, unsigned receiver, unsigned origin)
{
    return &w->nodes[receiver].tracks[w->nodes[origin].id];
}

ghost_i3p_stats world_stats(const world *w, unsigned number)
{
    ghost_i3p_stats stats;
    ghost_i3p_get_stats(w->nodes[number].peer, &stats);
    return stats;
}

ghost_link_stats world_link_stats(const world *w, unsigned number, unsigned other)
{
    ghost_link_stats stats;
    WORLD_REQUIRE(w, ghost_i3p_link_stats(w->nodes[number].peer, w->nodes[other].id, &stats) == GHOST_OK);
    return stats;
}

static bool is_running(const world_node *node)
{
    return node->peer && !node->ending;
}

void world_require_complete(world *w)
{
    for (unsigned receiver = 1; receiver <= w->options.peers; receiver++) {
        if (!is_running(&w->nodes[receiver]))
            continue;
        size_t others = 0;
        for (unsigned origin = 1; origin <= w->options.peers; origin++) {
            if (origin == receiver || !is_running(&w->nodes[origin]))
                continue;
            const world_track *track = world_track_of(w, receiver, origin);
            WORLD_REQUIRE(w, track->following);
            WORLD_REQUIRE(w, track->next == w->nodes[origin].broadcasts + 1);
            others++;
        }
        ghost_peer_id members[GHOST_MAX_MEMBERS];
        WORLD_REQUIRE(w, ghost_i3p_members(w->nodes[receiver].peer, members) == others);
    }
}

void world_require_no_gaps(world *w)
{
    for (unsigned receiver = 1; receiver <= w->options.peers; receiver++)
        for (size_t id = 0; id < WORLD_MAX_IDS; id++)
            WORLD_REQUIRE(w, w->nodes[receiver].tracks[id].missed == 0);
}

void world_add_seeded_test(TCase *tests, const TTest *test, int usual)
{
    const char *wanted = getenv("GHOST_SEEDS");
    char *rest = NULL;
    long first = 1;
    long last = wanted ? strtol(wanted, &rest, 10) : usual;
    if (rest && *rest == '-') {
        first = last;
        last = strtol(rest + 1, &rest, 10);
    }
    if ((rest && *rest) || first < 1 || last < first || last >= INT32_MAX) {
        fprintf(stderr, "GHOST_SEEDS must be a count, or a range such as 17-17\n");
        exit(2);
    }
    tcase_add_loop_test(tests, test, (int)first, (int)last + 1);
}
