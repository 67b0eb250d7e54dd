/* Each link condition, from the words of a scenario to the statistics of what arrives. */
#include "fixture.h"
#include "test_main.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define SAMPLES 100000
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static fixture *open_link(const char *conditions)
{
    char text[256];
    snprintf(text, sizeof text, "peers 4\nlink all %.230s", conditions);
    return fixture_open(text);
}

static double moment_ms(const fixture *f, double centre_ms, int power)
{
    double sum = 0;
    for (size_t i = 0; i < f->count; i++)
        sum += pow((double)f->arrivals[i].delay_us / MS - centre_ms, power);
    return sum / (double)f->count;
}

static double share_above(const fixture *f, double ms)
{
    double above = 0;
    for (size_t i = 0; i < f->count; i++)
        above += (double)f->arrivals[i].delay_us > ms * MS;
    return above / (double)f->count;
}

static size_t overtaken(const fixture *f)
{
    size_t count = 0;
    for (size_t i = 1; i < f->count; i++)
        count += f->arrivals[i].sent_us < f->arrivals[i - 1].sent_us;
    return count;
}

/* The runs of probes that never arrived, on a link that keeps their order. */
static size_t count_gaps(const fixture *f, uint64_t gap_us)
{
    size_t gaps = 0;
    for (size_t i = 1; i < f->count; i++)
        gaps += f->arrivals[i].sent_us - f->arrivals[i - 1].sent_us > gap_us;
    return gaps;
}

static const struct {
    const char *conditions;
    double mean_ms, deviation_ms, tail_ms, tail_share;
} delays[] = {
    {"delay 30ms", 30, 0, 30, 0},
    {"delay 30ms to 34ms", 32, 1.1547, 33, 0.25},
    {"delay exponential 10ms", 10, 10, 25, 0.0821},
    {"delay 20ms plus exponential 5ms", 25, 5, 30, 0.1353},
    {"delay normal 30ms sd 5ms", 30, 5, 35, 0.1587},
    {"delay normal 0 sd 10ms", 3.9894, 5.8382, 0, 0.5},
    {"delay 10ms reorder 20% by 10ms", 12, 4, 10, 0.2},
};

START_TEST(delays_follow_their_distribution)
{
    fixture *f = open_link(delays[_i].conditions);
    ck_assert_uint_eq(fixture_probe(f, 1, 2, SAMPLES, MS), SAMPLES);
    double mean_ms = moment_ms(f, 0, 1);
    double tolerance = 0.02 * delays[_i].deviation_ms + 1e-6;
    ck_assert_double_eq_tol(mean_ms, delays[_i].mean_ms, tolerance);
    ck_assert_double_eq_tol(sqrt(moment_ms(f, mean_ms, 2)), delays[_i].deviation_ms, tolerance);
    ck_assert_double_eq_tol(share_above(f, delays[_i].tail_ms), delays[_i].tail_share, 0.006);
    fixture_close(f);
}
END_TEST

static double mean_delay_ms(fixture *f, unsigned from, unsigned to, size_t samples)
{
    fixture_probe(f, from, to, samples, MS);
    return moment_ms(f, 0, 1);
}

START_TEST(each_sender_keeps_a_mean_of_its_own)
{
    fixture *f = fixture_open("peers 40\nlink all delay exponential 1ms to 30ms per sender");
    double least = INFINITY;
    double most = 0;
    for (unsigned sender = 3; sender <= 40; sender++) {
        double mean_ms = mean_delay_ms(f, sender, 1, 4000);
        ck_assert_double_eq_tol(mean_delay_ms(f, sender, 2, 4000) / mean_ms, 1, 0.1);
        least = fmin(least, mean_ms);
        most = fmax(most, mean_ms);
    }
    ck_assert(least > 0.9 && least < 7 && most > 24 && most < 32);
    fixture_close(f);
}
END_TEST

START_TEST(a_pair_has_one_delay_in_both_directions)
{
    fixture *f = open_link("delay 10ms to 80ms per pair");
    double there = mean_delay_ms(f, 1, 2, 1);
    ck_assert_double_eq(mean_delay_ms(f, 2, 1, 1), there);
    ck_assert_double_ne(mean_delay_ms(f, 1, 3, 1), there);
    fixture_close(f);
}
END_TEST

static const struct {
    const char *conditions;
    double share, gap_length;
} losses[] = {
    {"loss 20%", 0.8, 1.25},
    {"bursts start 5% end 20%", 0.8, 5},
    {"bursts start 5% end 20% losing 50%", 0.9, 1 / 0.6},
    {"outages 10ms every 50ms", 0.8, 10.1},
};

START_TEST(losses_have_their_rate_and_length)
{
    fixture *f = open_link(losses[_i].conditions);
    double arrived = (double)fixture_probe(f, 1, 2, SAMPLES, MS);
    ck_assert_double_eq_tol(arrived / SAMPLES, losses[_i].share, 0.012);
    ck_assert_double_eq_tol((SAMPLES - arrived) / (double)count_gaps(f, MS) / losses[_i].gap_length, 1, 0.05);
    fixture_close(f);
}
END_TEST

START_TEST(duplicates_arrive_twice)
{
    fixture *f = open_link("duplicate 10%");
    ck_assert_double_eq_tol((double)fixture_probe(f, 1, 2, SAMPLES, MS) / SAMPLES, 1.1, 0.004);
    fixture_close(f);
}
END_TEST

START_TEST(only_an_ordered_link_keeps_the_order)
{
    fixture *f = open_link("delay exponential 10ms\nlink 1 to 3-4 ordered\nlink 1 to 4 reorder 5% by 50ms");
    fixture_probe(f, 1, 2, 1000, MS);
    ck_assert_uint_gt(overtaken(f), 300);
    fixture_probe(f, 1, 3, 1000, MS);
    ck_assert_uint_eq(overtaken(f), 0);
    fixture_probe(f, 1, 4, 1000, MS);
    ck_assert(overtaken(f) > 20 && overtaken(f) < 80);
    fixture_close(f);
}
END_TEST

START_TEST(a_capped_link_queues_then_drops)
{
    fixture *f = open_link("delay 5ms, bandwidth 1Mbit/s queue 1250 bytes");
    ck_assert_uint_eq(fixture_probe(f, 1, 2, 50, 0), 10);
    for (size_t i = 0; i < 10; i++)
        ck_assert_uint_eq(f->arrivals[i].delay_us, (6 + i) * MS);
    ck_assert_uint_eq(fixture_probe(f, 1, 2, 1000, MS), 1000);
    ck_assert_double_eq_tol((double)fixture_probe(f, 1, 2, 4000, MS / 4), 1009, 1.5);
    fixture_close(f);
}
END_TEST

START_TEST(outages_do_not_depend_on_the_traffic)
{
    fixture *busy = open_link("outages 30ms every 100ms");
    fixture *quiet = open_link("outages 30ms every 100ms");
    fixture_probe(busy, 1, 2, 10000, MS);
    fixture_probe(quiet, 1, 2, 1000, 10 * MS);
    size_t matched = 0;
    for (size_t i = 0; i < busy->count; i++)
        if (busy->arrivals[i].sent_us % (10 * MS) == 0)
            ck_assert_uint_eq(busy->arrivals[i].sent_us, quiet->arrivals[matched++].sent_us);
    ck_assert(matched == quiet->count && matched > 500 && matched < 900);
    fixture_close(busy);
    fixture_close(quiet);
}
END_TEST

/* Which of 1>2, 2>1, 1>3, 3>4, 4>1 and 1>server work at 10 s. */
static const char *const reachability[][2] = {
    {"", "111111"},
    {"cut 1 and 2", "001111"},
    {"cut 1 to 2", "011111"},
    {"cut all to 1", "101101"},
    {"cut 1 and server", "111110"},
    {"group west is 1, 3\ncut within west", "110111"},
    {"partition 1-2", "110100"},
    {"partition 1,2,server", "110101"},
    {"cut all\nlink 3 and 4 up", "000100"},
    {"at 10s cut all", "000000"},
    {"at 10000001us cut all", "111111"},
    {"at 5s for 5s cut all", "111111"},
    {"at 5s for 5000001us cut all", "000000"},
    {"cut 1 and 2\nat 1s for 1s heal", "001111"},
    {"at 9s heal\nat 2s cut all", "111111"},
    {"cut all\nat 9s heal 1 to all", "101001"},
    {"link all loss 100%\nheal\nlink 1 to 3 no loss", "001000"},
};

START_TEST(rules_pick_their_links_and_times)
{
    static const unsigned links[][2] = {{1, 2}, {2, 1}, {1, 3}, {3, 4}, {4, 1}, {1, SIM_SERVER}};
    char text[256];
    char found[COUNT(links) + 1] = "";
    snprintf(text, sizeof text, "peers 4\n%s", reachability[_i][0]);
    for (int i = 0; i < COUNT(links); i++) {
        fixture *f = fixture_open(text);
        fixture_probe(f, links[i][0], links[i][1], 10, 900 * MS);
        found[i] = fixture_probe(f, links[i][0], links[i][1], 1, 0) ? '1' : '0';
        fixture_close(f);
    }
    ck_assert_str_eq(found, reachability[_i][1]);
}
END_TEST

START_TEST(a_rule_may_be_added_during_a_run)
{
    fixture *f = open_link("delay 5ms");
    ck_assert_uint_eq(fixture_probe(f, 1, 2, 1, 0), 1);
    sim_rule rule = {.end_us = SIM_NEVER, .aspects = SIM_SETS(SIM_DUPLICATE), .conditions.duplicate = 1};
    rule.from = rule.to = sim_set_range(1, 2);
    ck_assert(sim_network_add_rule(f->network, &rule));
    ck_assert_uint_eq(fixture_probe(f, 1, 2, 1, 0), 2);
    ck_assert_uint_eq(f->arrivals[1].delay_us, 5 * MS);
    fixture_close(f);
}
END_TEST

static fixture *run_rough_link(unsigned seed, bool cross_traffic)
{
    char text[256];
    snprintf(text, sizeof text,
             "delay normal 9ms sd 3ms, loss 5%%, duplicate 5%%, bursts start 1%% end 30%%\nseed %u", seed);
    fixture *f = open_link(text);
    fixture_probe(f, 2, 1, cross_traffic ? 500 : 0, 0);
    fixture_probe(f, 1, 2, 2000, MS);
    return f;
}

START_TEST(the_seed_alone_decides_a_link)
{
    fixture *runs[3] = {run_rough_link(7, false), run_rough_link(7, true), run_rough_link(8, false)};
    ck_assert(runs[0]->count > 1500 && runs[0]->count == runs[1]->count);
    ck_assert(memcmp(runs[0]->arrivals, runs[1]->arrivals, runs[0]->count * sizeof(arrival)) == 0);
    ck_assert(memcmp(runs[0]->arrivals, runs[2]->arrivals, 100 * sizeof(arrival)) != 0);
    for (int i = 0; i < 3; i++)
        fixture_close(runs[i]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("simulated links");
    TCase *tests = tcase_create("conditions");
    tcase_add_loop_test(tests, delays_follow_their_distribution, 0, COUNT(delays));
    tcase_add_test(tests, each_sender_keeps_a_mean_of_its_own);
    tcase_add_test(tests, a_pair_has_one_delay_in_both_directions);
    tcase_add_loop_test(tests, losses_have_their_rate_and_length, 0, COUNT(losses));
    tcase_add_test(tests, duplicates_arrive_twice);
    tcase_add_test(tests, only_an_ordered_link_keeps_the_order);
    tcase_add_test(tests, a_capped_link_queues_then_drops);
    tcase_add_test(tests, outages_do_not_depend_on_the_traffic);
    tcase_add_loop_test(tests, rules_pick_their_links_and_times, 0, COUNT(reachability));
    tcase_add_test(tests, a_rule_may_be_added_during_a_run);
    tcase_add_test(tests, the_seed_alone_decides_a_link);
    suite_add_tcase(suite, tests);
    return suite;
}
