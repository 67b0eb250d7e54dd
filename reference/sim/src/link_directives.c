/* The directives that become link rules. */
#include "sim/directive.h"

#include <stdlib.h>

static bool read_delay_draw(sim_line *line, sim_delay *delay)
{
    static const char *const draws[] = {
        [SIM_PER_DATAGRAM] = "datagram", [SIM_PER_SENDER] = "sender", [SIM_PER_PAIR] = "pair", NULL};
    int draw = SIM_PER_DATAGRAM;
    if (!sim_read_duration(line, delay->low_us, &delay->high_us))
        return false;
    if (sim_accept(line, "per")) {
        if (!sim_read_choice(line, draws, &draw))
            return false;
    } else if (delay->shape != SIM_DELAY_PLAIN)
        return sim_line_fail(line, "a range of means needs \"per sender\", \"per pair\" or \"per datagram\"");
    delay->draw = (sim_delay_draw)draw;
    return true;
}

static bool read_delay_mean(sim_line *line, sim_delay *delay)
{
    if (sim_accept(line, "exponential"))
        delay->shape = SIM_DELAY_EXPONENTIAL;
    else if (sim_accept(line, "normal"))
        delay->shape = SIM_DELAY_NORMAL;
    return sim_read_duration(line, 0, &delay->low_us);
}

static bool read_delay(sim_line *line, sim_conditions *conditions)
{
    sim_delay *delay = &conditions->delay;
    if (!read_delay_mean(line, delay))
        return false;
    if (delay->shape == SIM_DELAY_PLAIN && sim_accept(line, "plus")) {
        delay->base_us = delay->low_us;
        if (!read_delay_mean(line, delay))
            return false;
    }
    delay->high_us = delay->low_us;
    if (sim_accept(line, "to") && !read_delay_draw(line, delay))
        return false;
    return delay->shape != SIM_DELAY_NORMAL ||
           (sim_expect(line, "sd") && sim_read_duration(line, 0, &delay->deviation_us));
}

static bool read_loss(sim_line *line, sim_conditions *conditions)
{
    return sim_read_share(line, &conditions->loss);
}

static bool read_bursts(sim_line *line, sim_conditions *conditions)
{
    conditions->bursts.loss = 1;
    return sim_expect(line, "start") && sim_read_share(line, &conditions->bursts.start) &&
           sim_expect(line, "end") && sim_read_share(line, &conditions->bursts.end) &&
           (!sim_accept(line, "losing") || sim_read_share(line, &conditions->bursts.loss));
}

static bool read_reorder(sim_line *line, sim_conditions *conditions)
{
    return sim_read_share(line, &conditions->reorder.chance) && sim_expect(line, "by") &&
           sim_read_duration(line, 1, &conditions->reorder.extra_us);
}

static bool read_duplicate(sim_line *line, sim_conditions *conditions)
{
    return sim_read_share(line, &conditions->duplicate);
}

static bool read_outages(sim_line *line, sim_conditions *conditions)
{
    return sim_read_duration(line, 1000, &conditions->outages.length_us) && sim_expect(line, "every") &&
           sim_read_duration(line, 1, &conditions->outages.every_us) &&
           (conditions->outages.every_us > conditions->outages.length_us ||
            sim_line_fail(line, "an outage must be shorter than the time from one to the next"));
}

static bool read_bandwidth(sim_line *line, sim_conditions *conditions)
{
    return sim_read_rate(line, &conditions->bandwidth.bits_per_s) && sim_expect(line, "queue") &&
           sim_read_bytes(line, 0, 1U << 30, &conditions->bandwidth.queue_bytes);
}

static bool read_down(sim_line *line, sim_conditions *conditions)
{
    (void)line;
    conditions->down = true;
    return true;
}

static bool read_ordered(sim_line *line, sim_conditions *conditions)
{
    (void)line;
    conditions->in_order = true;
    return true;
}

typedef struct {
    sim_directive syntax;
    bool (*read)(sim_line *line, sim_conditions *conditions);
} condition;

static const condition conditions_table[SIM_ASPECT_COUNT] = {
    [SIM_DELAY] = {{.name = "delay",
                    .usage =
                        "delay [TIME plus] [exponential|normal] TIME [to TIME [per sender|pair]] [sd TIME]"},
                   read_delay},
    [SIM_LOSS] = {{.name = "loss", .usage = "loss N%"}, read_loss},
    [SIM_BURSTS] = {{.name = "bursts", .usage = "bursts start N% end N% [losing N%]"}, read_bursts},
    [SIM_REORDER] = {{.name = "reorder", .usage = "reorder N% by TIME"}, read_reorder},
    [SIM_DUPLICATE] = {{.name = "duplicate", .usage = "duplicate N%"}, read_duplicate},
    [SIM_OUTAGES] = {{.name = "outages", .usage = "outages TIME every TIME"}, read_outages},
    [SIM_BANDWIDTH] = {{.name = "bandwidth", .usage = "bandwidth RATE queue SIZE"}, read_bandwidth},
    [SIM_DOWN] = {{.name = "down", .usage = "down"}, read_down},
    [SIM_IN_ORDER] = {{.name = "ordered", .usage = "ordered"}, read_ordered},
};

static bool read_condition(sim_line *line, sim_rule *rule)
{
    bool up = sim_accept(line, "up");
    bool cleared = up || sim_accept(line, "no");
    unsigned aspect = up ? SIM_DOWN : 0;
    while (!up && aspect < SIM_ASPECT_COUNT && !sim_accept(line, conditions_table[aspect].syntax.name))
        aspect++;
    if (aspect == SIM_ASPECT_COUNT)
        return sim_line_expected(
            line, "delay, loss, bursts, reorder, duplicate, outages, bandwidth, ordered, down or up");
    const condition *found = &conditions_table[aspect];
    if (rule->aspects & SIM_SETS(aspect))
        return sim_line_fail(line, "this line sets \"%s\" twice", found->syntax.name);
    rule->aspects |= SIM_SETS(aspect);
    const sim_directive *outer = line->directive;
    line->directive = &found->syntax;
    bool read = cleared || found->read(line, &rule->conditions);
    line->directive = outer;
    return read;
}

static bool read_ends(sim_line *line, sim_rule *rule)
{
    bool within = sim_accept(line, "within");
    bool all = !within && sim_next_is(line, "all");
    if (!sim_read_nodes(line, &rule->from))
        return false;
    rule->to = rule->from;
    if (within)
        return true;
    rule->both_ways = sim_accept(line, "and");
    if (rule->both_ways || sim_accept(line, "to"))
        return sim_read_nodes(line, &rule->to);
    return all || sim_line_expected(line, "\"and\" (both ways) or \"to\" (one way)");
}

static bool covers_a_link(const sim_rule *rule, unsigned peers)
{
    unsigned senders = 0;
    unsigned receivers = 0;
    unsigned either = 0;
    for (unsigned node = 0; node <= peers; node++) {
        senders += sim_set_has(&rule->from, node);
        receivers += sim_set_has(&rule->to, node);
        either += sim_set_has(&rule->from, node) || sim_set_has(&rule->to, node);
    }
    return senders > 0 && receivers > 0 && either > 1;
}

static bool add_rule(sim_line *line, sim_rule *rule)
{
    sim_scenario *scenario = line->scenario;
    if (!covers_a_link(rule, scenario->peers))
        return sim_line_fail(line, "this line names no link between two different nodes");
    if (scenario->rule_count == SIM_MAX_RULES)
        return sim_line_fail(line, "a scenario may have at most %d link rules", SIM_MAX_RULES);
    size_t count = scenario->rule_count;
    if ((count & (count - 1)) == 0) { /* full at each power of two */
        sim_rule *rules = realloc(scenario->rules, (count ? 2 * count : 1) * sizeof *rules);
        if (!rules)
            return sim_line_fail(line, "out of memory");
        scenario->rules = rules;
    }
    rule->start_us = line->start_us;
    rule->end_us = line->end_us;
    scenario->rules[scenario->rule_count++] = *rule;
    return true;
}

static bool read_link(sim_line *line, void *target)
{
    (void)target;
    sim_rule rule = {0};
    bool read = read_ends(line, &rule) && read_condition(line, &rule);
    while (read && !sim_line_ended(line))
        read = read_condition(line, &rule);
    return read && add_rule(line, &rule);
}

static bool read_cut(sim_line *line, void *target)
{
    (void)target;
    sim_rule rule = {.aspects = SIM_SETS(SIM_DOWN), .conditions.down = true};
    return read_ends(line, &rule) && add_rule(line, &rule);
}

static bool read_partition(sim_line *line, void *target)
{
    (void)target;
    sim_rule rule = {.both_ways = true, .aspects = SIM_SETS(SIM_DOWN), .conditions.down = true};
    if (!sim_read_nodes(line, &rule.from))
        return false;
    for (unsigned node = 0; node <= line->scenario->peers; node++)
        if (!sim_set_has(&rule.from, node))
            sim_set_add(&rule.to, node);
    return add_rule(line, &rule);
}

static bool read_heal(sim_line *line, void *target)
{
    (void)target;
    sim_rule rule = {.aspects = SIM_SETS(SIM_DOWN)};
    rule.from = rule.to = sim_set_range(SIM_SERVER, line->scenario->peers);
    return (sim_line_ended(line) || read_ends(line, &rule)) && add_rule(line, &rule);
}

const sim_directive sim_link_directives[] = {
    {"link", "link all|within PEERS|PEERS and PEERS|PEERS to PEERS CONDITION...", SIM_AT_FOR, read_link},
    {"cut", "cut all|within PEERS|PEERS and PEERS|PEERS to PEERS", SIM_AT_FOR, read_cut},
    {"partition", "partition PEERS", SIM_AT_FOR, read_partition},
    {"heal", "heal [within PEERS|PEERS and PEERS|PEERS to PEERS]", SIM_AT_FOR, read_heal},
    {0},
};
