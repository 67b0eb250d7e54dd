#include "links.h"

#include "support/prng.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Separate random streams: traffic on one link moves neither another link's draws nor any outage. */
enum stream {
    STREAM_TRAFFIC = 1,
    STREAM_OUTAGES,
    STREAM_MEAN_DELAY
};

typedef struct {
    prng traffic, outages;
    uint64_t resolved_epoch;
    uint16_t rule[SIM_ASPECT_COUNT]; /* the rule in force for each aspect */
    bool in_burst;
    double mean_delay_us; /* when it is drawn per sender or per pair */
    uint64_t outage_start_us, outage_end_us;
    uint64_t busy_until_ns, last_arrival_us;
} link_state;

/* A link is made when first used and looks up its rules when first used after a change, so that neither
 * depends on the square of the number of nodes. */
struct sim_links {
    unsigned node_count;
    uint64_t seed;
    link_state **table;
    sim_rule *rules; /* rules[0] is the perfect link */
    size_t rule_count, rule_capacity;
    uint64_t epoch, next_change_us;
};

static void seed_stream(const sim_links *links, prng *generator, enum stream stream, unsigned rule,
                        unsigned from, unsigned to)
{
    *generator = prng_stream(links->seed, (uint64_t)stream << 48 | (uint64_t)rule << 32 | from << 16 | to);
}

sim_links *sim_links_create(unsigned node_count, uint64_t seed)
{
    sim_links *links = calloc(1, sizeof *links);
    if (!links)
        return NULL;
    links->node_count = node_count;
    links->seed = seed;
    links->table = calloc((size_t)node_count * node_count, sizeof(link_state *));
    if (links->table && sim_links_add_rule(links, &(sim_rule){0}))
        return links;
    sim_links_destroy(links);
    return NULL;
}

void sim_links_destroy(sim_links *links)
{
    if (!links)
        return;
    for (size_t i = 0; links->table && i < (size_t)links->node_count * links->node_count; i++)
        free(links->table[i]);
    free(links->table);
    free(links->rules);
    free(links);
}

bool sim_links_add_rule(sim_links *links, const sim_rule *rule)
{
    if (links->rule_count > SIM_MAX_RULES)
        return false;
    if (links->rule_count == links->rule_capacity) {
        size_t capacity = links->rule_capacity * 2 + 8;
        sim_rule *rules = realloc(links->rules, capacity * sizeof *rules);
        if (!rules)
            return false;
        links->rules = rules;
        links->rule_capacity = capacity;
    }
    links->rules[links->rule_count++] = *rule;
    links->next_change_us = 0;
    return true;
}

static void begin_epoch(sim_links *links, uint64_t now_us)
{
    links->epoch++;
    links->next_change_us = SIM_NEVER;
    for (size_t i = 1; i < links->rule_count; i++) {
        const sim_rule *rule = &links->rules[i];
        uint64_t change_us = rule->start_us > now_us ? rule->start_us : rule->end_us;
        if (change_us > now_us && change_us < links->next_change_us)
            links->next_change_us = change_us;
    }
}

static const sim_conditions *in_force(const sim_links *links, const link_state *link, sim_aspect aspect)
{
    return &links->rules[link->rule[aspect]].conditions;
}

static bool rule_applies(const sim_rule *rule, unsigned from, unsigned to, uint64_t now_us)
{
    if (now_us < rule->start_us || now_us >= rule->end_us)
        return false;
    return (sim_set_has(&rule->from, from) && sim_set_has(&rule->to, to)) ||
           (rule->both_ways && sim_set_has(&rule->from, to) && sim_set_has(&rule->to, from));
}

static double draw_mean(prng *generator, const sim_delay *delay)
{
    if (delay->low_us == delay->high_us)
        return (double)delay->low_us;
    return (double)delay->low_us + prng_uniform(generator) * (double)(delay->high_us - delay->low_us);
}

/* The draw leaves out the rule, so a slow sender is slow under every rule. */
static double lasting_mean(const sim_links *links, const sim_delay *delay, unsigned from, unsigned to)
{
    prng generator;
    if (delay->draw == SIM_PER_SENDER)
        seed_stream(links, &generator, STREAM_MEAN_DELAY, 0, from, from);
    else
        seed_stream(links, &generator, STREAM_MEAN_DELAY, 0, from < to ? from : to, from < to ? to : from);
    return draw_mean(&generator, delay);
}

static void resolve_rules(const sim_links *links, link_state *link, unsigned from, unsigned to,
                          uint64_t now_us)
{
    const uint16_t old_outages = link->rule[SIM_OUTAGES];
    const uint16_t old_bursts = link->rule[SIM_BURSTS];
    memset(link->rule, 0, sizeof link->rule);
    for (size_t i = 1; i < links->rule_count; i++) {
        const sim_rule *rule = &links->rules[i];
        if (!rule_applies(rule, from, to, now_us))
            continue;
        for (unsigned aspect = 0; aspect < SIM_ASPECT_COUNT; aspect++)
            if ((rule->aspects & SIM_SETS(aspect)) &&
                rule->start_us >= links->rules[link->rule[aspect]].start_us)
                link->rule[aspect] = (uint16_t)i;
    }
    link->resolved_epoch = links->epoch;
    link->mean_delay_us = lasting_mean(links, &in_force(links, link, SIM_DELAY)->delay, from, to);
    if (link->rule[SIM_BURSTS] != old_bursts)
        link->in_burst = false;
    if (link->rule[SIM_OUTAGES] != old_outages) {
        seed_stream(links, &link->outages, STREAM_OUTAGES, link->rule[SIM_OUTAGES], from, to);
        link->outage_start_us = link->outage_end_us = links->rules[link->rule[SIM_OUTAGES]].start_us;
    }
}

static link_state *find_link(sim_links *links, unsigned from, unsigned to, uint64_t now_us)
{
    link_state **slot = &links->table[(size_t)from * links->node_count + to];
    if (!*slot) {
        *slot = calloc(1, sizeof **slot);
        if (!*slot)
            return NULL;
        seed_stream(links, &(*slot)->traffic, STREAM_TRAFFIC, 0, from, to);
    }
    if (now_us >= links->next_change_us)
        begin_epoch(links, now_us);
    if ((*slot)->resolved_epoch != links->epoch)
        resolve_rules(links, *slot, from, to, now_us);
    return *slot;
}

static bool happens(link_state *link, double chance)
{
    return chance > 0 && prng_chance(&link->traffic, chance);
}

static bool in_outage(link_state *link, const sim_conditions *conditions, uint64_t now_us)
{
    const uint64_t length_us = conditions->outages.length_us;
    const uint64_t every_us = conditions->outages.every_us;
    if (length_us == 0)
        return false;
    if (every_us <= length_us)
        return true;
    while (link->outage_end_us <= now_us) {
        double up_us = prng_exponential(&link->outages, (double)(every_us - length_us));
        link->outage_start_us = link->outage_end_us + (uint64_t)up_us;
        link->outage_end_us = link->outage_start_us + length_us;
    }
    return now_us >= link->outage_start_us;
}

static bool lost_in_burst(link_state *link, const sim_conditions *conditions)
{
    if (happens(link, link->in_burst ? conditions->bursts.end : conditions->bursts.start))
        link->in_burst = !link->in_burst;
    return link->in_burst && happens(link, conditions->bursts.loss);
}

/* When the datagram's last bit leaves a drop-tail queue, or SIM_NEVER. An idle link takes any size. */
static uint64_t leave_queue(link_state *link, const sim_conditions *conditions, size_t size, uint64_t now_us)
{
    if (conditions->bandwidth.bits_per_s == 0)
        return now_us;
    const double ns_per_byte = 8e9 / (double)conditions->bandwidth.bits_per_s;
    const double bytes = (double)(size + SIM_HEADER_BYTES);
    const uint64_t now_ns = now_us * 1000;
    if (link->busy_until_ns <= now_ns)
        link->busy_until_ns = now_ns;
    else if ((double)(link->busy_until_ns - now_ns) / ns_per_byte + bytes >
             (double)conditions->bandwidth.queue_bytes)
        return SIM_NEVER;
    link->busy_until_ns += (uint64_t)(bytes * ns_per_byte);
    return (link->busy_until_ns + 999) / 1000;
}

/* Box and Muller's transform. */
static double standard_normal(prng *generator)
{
    double radius = sqrt(prng_exponential(generator, 2));
    return radius * cos(2 * M_PI * prng_uniform(generator));
}

static uint64_t sample_delay(link_state *link, const sim_delay *delay)
{
    double us = delay->draw == SIM_PER_DATAGRAM ? draw_mean(&link->traffic, delay) : link->mean_delay_us;
    if (delay->shape == SIM_DELAY_EXPONENTIAL)
        us = prng_exponential(&link->traffic, us);
    else if (delay->shape == SIM_DELAY_NORMAL)
        us = fmax(0, us + standard_normal(&link->traffic) * (double)delay->deviation_us);
    return delay->base_us + (uint64_t)lround(us);
}

static uint64_t arrival_time(const sim_links *links, link_state *link, uint64_t departure_us)
{
    uint64_t arrival_us = departure_us + sample_delay(link, &in_force(links, link, SIM_DELAY)->delay);
    if (arrival_us > link->last_arrival_us)
        link->last_arrival_us = arrival_us;
    else if (in_force(links, link, SIM_IN_ORDER)->in_order)
        arrival_us = link->last_arrival_us;
    const sim_conditions *conditions = in_force(links, link, SIM_REORDER);
    return arrival_us + (happens(link, conditions->reorder.chance) ? conditions->reorder.extra_us : 0);
}

bool sim_links_cross(sim_links *links, unsigned from, unsigned to, size_t size, uint64_t now_us,
                     sim_fate *fate)
{
    link_state *link = find_link(links, from, to, now_us);
    fate->copies = 0;
    if (!link)
        return false;
    if (in_force(links, link, SIM_DOWN)->down || in_outage(link, in_force(links, link, SIM_OUTAGES), now_us))
        return true;
    uint64_t departure_us = leave_queue(link, in_force(links, link, SIM_BANDWIDTH), size, now_us);
    if (departure_us == SIM_NEVER || lost_in_burst(link, in_force(links, link, SIM_BURSTS)) ||
        happens(link, in_force(links, link, SIM_LOSS)->loss))
        return true;
    fate->arrival_us[fate->copies++] = arrival_time(links, link, departure_us);
    if (happens(link, in_force(links, link, SIM_DUPLICATE)->duplicate))
        fate->arrival_us[fate->copies++] = arrival_time(links, link, departure_us);
    return true;
}
