#include "test_main.h"

#include "sim/broadcast.h"

#include <string.h>

#define HEAD "ghost-scenario 1\npeers 4\n"
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

typedef struct {
    sim_node_set peers;
    uint64_t at_us;
} nap;

static bool read_nap(sim_line *line, void *target)
{
    nap *result = target;
    result->at_us = line->start_us;
    return sim_read_peers(line, &result->peers);
}

static const sim_directive nap_directives[] = {{"nap", "nap PEERS", SIM_AT, read_nap}, {0}};

typedef struct {
    sim_scenario scenario;
    sim_broadcast broadcast;
    nap nap;
    error_line error;
} parsed;

static bool parse(parsed *p, const char *text)
{
    *p = (parsed){0};
    const sim_extension extensions[] = {
        {sim_broadcast_directives, &p->broadcast}, {nap_directives, &p->nap}, {0}};
    return sim_scenario_parse(&p->scenario, "my.scenario", text, strlen(text), extensions, &p->error);
}

static const char *const spellings[] = {
    "ghost-scenario 1\nabout Two sites\npeers 4\nseed 9\nduration 2min\ngroup west is 1-2,4\n"
    "broadcast 1kB every 16ms\nat 1.5s for 2s link west to 3 loss 2.5% bandwidth 1.5Mbit/s queue 2KiB\n"
    "at 3s nap all",
    "\xef\xbb\xbfghost-scenario 1\r\n\r\n  About\tTwo sites # note\r\nPEERS  4 \r\nseed 9\r\nduration 120 "
    "s\r\n"
    "group west is 1, 2, 4\r\nbroadcast 1000 bytes every 16 ms\r\n"
    "At 1500 ms for 2 s, link West to 3 bandwidth 1500 kbit/s queue 2048 B, loss 2.5 %\r\nat 3s, nap 1-4\r\n",
};

START_TEST(every_spelling_means_the_same)
{
    parsed p;
    bool good = parse(&p, spellings[_i]);
    ck_assert_msg(good, "%s", p.error.text);
    ck_assert_str_eq(p.scenario.about, "Two sites");
    ck_assert(p.scenario.peers == 4 && p.scenario.seed == 9 && p.scenario.duration_us == 120000000);
    ck_assert(p.broadcast.size == 1000 && p.broadcast.every_us == 16000);
    ck_assert(p.nap.at_us == 3000000 && p.nap.peers.words[0] == 0x1e);
    ck_assert_uint_eq(p.scenario.rule_count, 1);
    const sim_rule *rule = p.scenario.rules;
    ck_assert(rule->start_us == 1500000 && rule->end_us == 3500000);
    ck_assert(rule->from.words[0] == 0x16 && rule->to.words[0] == 0x08 && !rule->both_ways);
    ck_assert_uint_eq(rule->aspects, SIM_SETS(SIM_LOSS) | SIM_SETS(SIM_BANDWIDTH));
    ck_assert_double_eq_tol(rule->conditions.loss, 0.025, 1e-12);
    ck_assert(rule->conditions.bandwidth.bits_per_s == 1500000 &&
              rule->conditions.bandwidth.queue_bytes == 2048);
    sim_scenario_free(&p.scenario);
}
END_TEST

static const struct {
    const char *text, *place, *cause;
} faults[] = {
    {"", "my.scenario", "ghost-scenario"},
    {"ghost-scenario 2\npeers 4", "my.scenario:1:", "2"},
    {"ghost-scenario 1\nseed 1", "my.scenario:", "no \"peers N\" line"},
    {"ghost-scenario 1\ncut 1 and 2", "my.scenario:2:", "\"peers N\" must come before"},
    {"ghost-scenario 1\npeers 2048", "my.scenario:2:", "2047"},
    {HEAD "\n# comment\nlnik all down", "my.scenario:5:", "unknown directive \"lnik\""},
    {HEAD "peers 5", "my.scenario:3:", "already given on line 2"},
    {HEAD "seed 1 2", "my.scenario:3:", "expected the end of the line, found \"2\""},
    {HEAD "at 1s", "my.scenario:3:", "expected a directive"},
    {HEAD "at 1s seed 2", "my.scenario:3:", "can't follow \"at TIME\""},
    {HEAD "at 1s for 1s nap 2", "my.scenario:3:", "can't follow \"for DURATION\""},
    {HEAD "at 9s heal\nduration 5s", "my.scenario:4:", "line 3 is past"},
    {HEAD "nap server", "my.scenario:3:", "not the server"},
    {HEAD "nap 1,", "my.scenario:3:", "expected peers"},
    {HEAD "cut 1 and 5", "my.scenario:3:", "bad peer number"},
    {HEAD "cut 3-2 and 1", "my.scenario:3:", "bad peer number"},
    {HEAD "cut 1 and east", "my.scenario:3:", "\"east\" is not a peer number"},
    {HEAD "cut 1 2", "my.scenario:3:", "\"and\" (both ways) or \"to\" (one way)"},
    {HEAD "cut 2 and 2", "my.scenario:3:", "names no link"},
    {HEAD "partition all", "my.scenario:3:", "names no link"},
    {HEAD "group all is 1", "my.scenario:3:", "keyword"},
    {HEAD "group 7up is 1", "my.scenario:3:", "start with a letter"},
    {HEAD "group a is 1\ngroup A is 2", "my.scenario:4:", "already a group"},
    {HEAD "link all", "my.scenario:3:", "expected delay, loss"},
    {HEAD "link all delay 30", "my.scenario:3:", "delay: "},
    {HEAD "link all delay 34ms to 30ms", "my.scenario:3:", "30ms"},
    {HEAD "link all delay normal 30ms", "my.scenario:3:", "expected \"sd\""},
    {HEAD "link all delay exponential 1ms to 30ms", "my.scenario:3:", "per sender"},
    {HEAD "link all loss 0.05", "my.scenario:3:", "loss: "},
    {HEAD "link all loss 101%", "my.scenario:3:", "101%"},
    {HEAD "link all down up", "my.scenario:3:", "sets \"down\" twice"},
    {HEAD "link all outages 2s every 2s", "my.scenario:3:", "shorter"},
    {HEAD "link all bandwidth 1MB queue 1kB", "my.scenario:3:", "expected a rate"},
    {HEAD "link all bandwidth 1Mbit/s queue 1kb", "my.scenario:3:", "expected a size"},
    {HEAD "broadcast 2kB every 16ms", "my.scenario:3:", "2 kB is not from 4 to 1024 bytes"},
};

START_TEST(an_error_names_file_line_and_cause)
{
    parsed p;
    ck_assert_msg(!parse(&p, faults[_i].text), "accepted: %s", faults[_i].text);
    ck_assert_msg(strncmp(p.error.text, faults[_i].place, strlen(faults[_i].place)) == 0 &&
                      strstr(p.error.text, faults[_i].cause),
                  "%s", p.error.text);
}
END_TEST

START_TEST(a_built_in_scenario_equals_its_file)
{
    sim_broadcast broadcast = {0};
    const sim_extension extensions[] = {{sim_broadcast_directives, &broadcast}, {0}};
    const char *sources[] = {"cut", GHOST_SOURCE_DIR "/reference/sim/scenarios/cut.scenario"};
    sim_scenario scenario;
    error_line error = {""};
    bool good = sim_scenario_load(&scenario, sources[_i], extensions, &error);
    ck_assert_msg(good, "%s", error.text);
    ck_assert(scenario.peers == 8 && scenario.rule_count == 2 && scenario.rules[1].conditions.down);
    ck_assert_uint_eq(broadcast.size, 100);
    sim_scenario_free(&scenario);
}
END_TEST

START_TEST(an_unknown_name_lists_the_built_in_ones)
{
    sim_scenario scenario;
    error_line error;
    ck_assert(!sim_scenario_load(&scenario, "loss6", NULL, &error));
    ck_assert_ptr_nonnull(strstr(error.text, "loss20, loss5"));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("scenario files");
    TCase *tests = tcase_create("parsing");
    tcase_add_loop_test(tests, every_spelling_means_the_same, 0, COUNT(spellings));
    tcase_add_loop_test(tests, an_error_names_file_line_and_cause, 0, COUNT(faults));
    tcase_add_loop_test(tests, a_built_in_scenario_equals_its_file, 0, 2);
    tcase_add_test(tests, an_unknown_name_lists_the_built_in_ones);
    suite_add_tcase(suite, tests);
    return suite;
}
