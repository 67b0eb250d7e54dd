#include "trial.h"

#include "call_log.h"

#include "support/prng.h"
#include "support/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WARM_UP_US 3000000
#define DRAIN_US 5000000
#define STEP_US 1000000
#define MAX_PEERS 64
#define MAX_DELIVERIES 100000000

typedef struct trial trial;

typedef struct {
    trial *trial;
    bench_host host;
    void *instance;
    uint64_t first_broadcast_us;
    uint32_t broadcasts;
    uint32_t next_serial[MAX_PEERS + 1]; /* by origin */
} trial_node;

struct trial {
    const bench_system *system;
    const sim_broadcast *broadcast;
    unsigned peers;
    uint32_t messages_per_peer;
    sim_network *network;
    trial_node nodes[MAX_PEERS + 1];
    uint32_t *latencies_us;
    size_t delivered;
    bench_call_log log; /* of the last peer */
    error_line *error;
};

static uint64_t broadcast_time(const trial_node *node, uint32_t serial)
{
    const trial *t = node->trial;
    if (node->host.self == SIM_SERVER || serial >= t->messages_per_peer)
        return SIM_NEVER;
    return node->first_broadcast_us + serial * t->broadcast->every_us;
}

/* Random bytes, so that no system gains by compression. */
static void make_message(const trial *t, unsigned origin, uint32_t serial, uint8_t message[SIM_MAX_BROADCAST])
{
    prng random = prng_stream(origin, serial);
    prng_fill(&random, message, t->broadcast->size);
    memcpy(message, &serial, sizeof serial);
}

static bool is_logged(const trial_node *node)
{
    return node->host.self == node->trial->peers && !node->trial->log.full;
}

static void host_send(void *context, unsigned to, const uint8_t *data, size_t size)
{
    trial_node *node = context;
    if (is_logged(node))
        node->trial->log.sent_bytes += size;
    sim_network_send(node->trial->network, node->host.self, to, data, size);
}

static bool is_due(const trial_node *node, unsigned origin, const uint8_t *data, size_t size,
                   uint32_t *serial)
{
    const trial *t = node->trial;
    if (node->host.self == SIM_SERVER || origin > t->peers || origin == node->host.self ||
        size != t->broadcast->size)
        return false;
    uint8_t message[SIM_MAX_BROADCAST];
    memcpy(serial, data, sizeof *serial);
    make_message(t, origin, *serial, message);
    return *serial >= node->next_serial[origin] && *serial < t->nodes[origin].broadcasts &&
           memcmp(message, data, size) == 0;
}

static void host_deliver(void *context, unsigned origin, const uint8_t *data, size_t size)
{
    trial_node *node = context;
    trial *t = node->trial;
    uint32_t serial = 0;
    if (!is_due(node, origin, data, size, &serial)) {
        error_set(t->error,
                  "peer %u delivered a message from peer %u that is altered, repeated or out of order",
                  node->host.self, origin);
        sim_network_stop(t->network);
        return;
    }
    node->next_serial[origin] = serial + 1;
    uint64_t latency_us = sim_network_now(t->network) - broadcast_time(&t->nodes[origin], serial);
    t->latencies_us[t->delivered++] = latency_us < UINT32_MAX ? (uint32_t)latency_us : UINT32_MAX;
    t->log.delivered += is_logged(node);
}

static void call_system(trial_node *node, bench_call call, const uint8_t *data)
{
    if (is_logged(node))
        bench_call_log_add(&node->trial->log, &call, data);
    bench_call_make(node->trial->system, node->instance, &call, data);
}

static void node_receive(void *context, const sim_datagram *datagram, uint64_t now_us)
{
    call_system(context,
                (bench_call){now_us, (uint32_t)datagram->size, (uint16_t)datagram->from, BENCH_RECEIVE},
                datagram->data);
}

static void node_wake(void *context, uint64_t now_us)
{
    trial_node *node = context;
    if (now_us < broadcast_time(node, node->broadcasts)) {
        call_system(node, (bench_call){now_us, 0, 0, BENCH_WAKE}, NULL);
        return;
    }
    uint8_t message[SIM_MAX_BROADCAST];
    make_message(node->trial, node->host.self, node->broadcasts++, message);
    call_system(node, (bench_call){now_us, (uint32_t)node->trial->broadcast->size, 0, BENCH_BROADCAST},
                message);
}

static uint64_t node_deadline(void *context)
{
    const trial_node *node = context;
    uint64_t system_us = node->trial->system->deadline(node->instance);
    uint64_t broadcast_us = broadcast_time(node, node->broadcasts);
    return system_us < broadcast_us ? system_us : broadcast_us;
}

/* The warm-up has the scenario's first delays and none of its faults, so every system starts connected. */
static bool add_rules(sim_network *network, const sim_scenario *scenario)
{
    for (size_t i = 0; i < scenario->rule_count; i++) {
        sim_rule rule = scenario->rules[i];
        sim_rule warm_up = rule;
        warm_up.aspects &= SIM_SETS(SIM_DELAY);
        warm_up.end_us = WARM_UP_US;
        if (rule.start_us == 0 && warm_up.aspects && !sim_network_add_rule(network, &warm_up))
            return false;
        rule.start_us += WARM_UP_US;
        rule.end_us += rule.end_us == SIM_NEVER ? 0 : WARM_UP_US;
        if (!sim_network_add_rule(network, &rule))
            return false;
    }
    return true;
}

static bool start_nodes(trial *t, uint64_t seed)
{
    prng random = prng_seeded(seed);
    for (unsigned number = 0; number <= t->peers; number++) {
        trial_node *node = &t->nodes[number];
        node->trial = t;
        node->host = (bench_host){number, t->peers, seed, node, host_send, host_deliver};
        node->first_broadcast_us = WARM_UP_US + prng_below(&random, t->broadcast->every_us);
        if (number == SIM_SERVER && !t->system->has_server)
            continue;
        node->instance = t->system->create(&node->host);
        if (!node->instance)
            return error_set(t->error, "node %u could not start", number);
        sim_network_attach(t->network, number, &(sim_node){node, node_receive, node_wake, node_deadline});
    }
    return true;
}

static bool run_until(trial *t, uint64_t end_us)
{
    progress meter = progress_start(t->system->name);
    sim_status status = SIM_OK;
    for (uint64_t now_us; status == SIM_OK && (now_us = sim_network_now(t->network)) < end_us;) {
        progress_update(&meter, now_us, end_us);
        status = sim_network_run(t->network, now_us + STEP_US < end_us ? now_us + STEP_US : end_us);
    }
    progress_clear(&meter);
    if (status != SIM_OK && status != SIM_STOPPED)
        error_set(t->error, "%s", sim_status_text(status));
    return status == SIM_OK;
}

static double bytes_sent(const trial *t)
{
    uint64_t bytes = 0;
    for (unsigned number = 0; number <= t->peers; number++)
        bytes += sim_network_traffic(t->network, number).bytes_sent;
    return (double)bytes;
}

static int compare_latencies(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* By nearest rank. */
static double percentile_ms(const trial *t, size_t percent)
{
    size_t rank = (size_t)(((uint64_t)t->delivered * percent + 99) / 100);
    return rank ? t->latencies_us[rank - 1] / 1000.0 : NAN;
}

static bool measure(trial *t, double expected, bench_result *result)
{
    const uint64_t end_us = WARM_UP_US + t->messages_per_peer * t->broadcast->every_us;
    if (!run_until(t, WARM_UP_US))
        return false;
    const double warm_up_bytes = bytes_sent(t);
    if (!run_until(t, end_us))
        return false;
    result->bytes_ratio = (bytes_sent(t) - warm_up_bytes) / (expected * (double)t->broadcast->size);
    result->overhead = 1 - 1 / (result->bytes_ratio * (t->peers - 1));
    if (!run_until(t, end_us + DRAIN_US))
        return false;
    qsort(t->latencies_us, t->delivered, sizeof *t->latencies_us, compare_latencies);
    result->p50_ms = percentile_ms(t, 50);
    result->p99_ms = percentile_ms(t, 99);
    result->max_ms = percentile_ms(t, 100);
    result->delivered = (double)t->delivered / expected;
    return bench_call_log_time(&t->log, t->system, &t->nodes[t->peers].host, &result->cpu_ns_per_message,
                               t->error);
}

static void free_trial(trial *t)
{
    for (unsigned number = 0; number <= t->peers; number++)
        if (t->nodes[number].instance)
            t->system->destroy(t->nodes[number].instance);
    sim_network_destroy(t->network);
    bench_call_log_free(&t->log);
    free(t->latencies_us);
}

bool bench_run_trial(const bench_system *system, const sim_scenario *scenario, const sim_broadcast *broadcast,
                     bench_result *result, error_line *error)
{
    if (scenario->peers < 2 || scenario->peers > MAX_PEERS)
        return error_set(error, "the benchmark needs 2 to %d peers", MAX_PEERS);
    if (broadcast->every_us == 0)
        return error_set(error, "the benchmark needs a line such as \"broadcast 100 bytes every 16ms\"");
    const uint64_t messages_per_peer = scenario->duration_us / broadcast->every_us;
    const uint64_t expected = messages_per_peer * scenario->peers * (scenario->peers - 1);
    if (expected == 0)
        return error_set(error, "the benchmark needs a \"duration\" that holds at least one broadcast");
    if (expected > MAX_DELIVERIES)
        return error_set(error, "the benchmark measures at most %d deliveries; shorten the duration",
                         MAX_DELIVERIES);
    trial t = {.system = system,
               .broadcast = broadcast,
               .peers = scenario->peers,
               .messages_per_peer = (uint32_t)messages_per_peer,
               .network = sim_network_create(scenario->peers, scenario->seed),
               .latencies_us = malloc((size_t)expected * sizeof(uint32_t)),
               .error = error};
    bool good = t.network && t.latencies_us && add_rules(t.network, scenario);
    if (!good)
        error_set(error, "out of memory, or too many link rules");
    good = good && start_nodes(&t, scenario->seed) && measure(&t, (double)expected, result);
    free_trial(&t);
    return good;
}
