/* The measurements, on a system so simple that the right figures can be worked out by hand. */
#include "test_main.h"

#include "trial.h"

#include <stdlib.h>
#include <string.h>

typedef enum {
    SOUND,
    ALTERS,
    REPEATS,
    MISATTRIBUTES,
    KEEPS_HIDDEN_STATE
} flaw;

static flaw current_flaw;
static unsigned instances_made;

static void *create(const bench_host *host)
{
    bench_host *copy = malloc(sizeof *copy);
    if (copy)
        *copy = *host;
    instances_made++;
    return copy;
}

static void send_once(void *instance, const uint8_t *data, size_t size, uint64_t now_us)
{
    (void)now_us;
    const bench_host *host = instance;
    if (current_flaw == KEEPS_HIDDEN_STATE && instances_made > host->peers)
        return;
    for (unsigned to = 1; to <= host->peers; to++)
        if (to != host->self)
            host->send(host->context, to, data, size);
}

static void pass_on(void *instance, unsigned from, const uint8_t *data, size_t size, uint64_t now_us)
{
    (void)now_us;
    const bench_host *host = instance;
    uint8_t copy[SIM_MAX_BROADCAST];
    memcpy(copy, data, size);
    copy[size - 1] ^= current_flaw == ALTERS;
    host->deliver(host->context, from + (current_flaw == MISATTRIBUTES), copy, size);
    if (current_flaw == REPEATS)
        host->deliver(host->context, from, copy, size);
}

static uint64_t never(void *instance)
{
    (void)instance;
    return UINT64_MAX;
}

static bool run(flaw chosen, bench_result *result, error_line *error)
{
    static const bench_system plain = {"plain", false, create, free, send_once, pass_on, NULL, never};
    static const char text[] = "ghost-scenario 1\npeers 3\nduration 2s\nlink all delay 10ms\n"
                               "link 1 to 2 delay 40ms\nat 1990ms link 1 to 2 delay 70ms\nat 1s cut 2 to 3";
    sim_scenario scenario;
    ck_assert(sim_scenario_parse(&scenario, "test", text, strlen(text), NULL, error));
    current_flaw = chosen;
    instances_made = 0;
    bool good = bench_run_trial(&plain, &scenario, &(sim_broadcast){100, 10000}, result, error);
    sim_scenario_free(&scenario);
    return good;
}

START_TEST(the_figures_are_exact)
{
    bench_result result;
    error_line error;
    ck_assert(run(SOUND, &result, &error));
    ck_assert_double_eq(result.p50_ms, 10);
    ck_assert_double_eq(result.p99_ms, 40);
    ck_assert_double_eq(result.max_ms, 70);
    ck_assert_double_eq_tol(result.bytes_ratio, 1.28, 1e-9);
    ck_assert_double_eq_tol(result.delivered, 11.0 / 12, 1e-9);
}
END_TEST

START_TEST(a_flawed_system_gets_no_figures)
{
    bench_result result;
    error_line error;
    ck_assert(!run((flaw)_i, &result, &error));
    ck_assert_ptr_nonnull(
        strstr(error.text, _i == KEEPS_HIDDEN_STATE ? "acted differently" : "altered, repeated"));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("benchmark trials");
    TCase *tests = tcase_create("measures");
    tcase_add_test(tests, the_figures_are_exact);
    tcase_add_loop_test(tests, a_flawed_system_gets_no_figures, ALTERS, KEEPS_HIDDEN_STATE + 1);
    suite_add_tcase(suite, tests);
    return suite;
}
