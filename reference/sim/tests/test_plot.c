#include "test_main.h"

#include "plot/scale.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static char *draw(const plot_panel *panel)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    ck_assert_ptr_nonnull(out);
    ck_assert(plot_write(out, &(plot_figure){.panels = panel, .panel_count = 1}));
    fclose(out);
    return text;
}

static const struct {
    bool logarithmic;
    double low, high;
    const char *ticks;
} axes[] = {
    {false, 0.3, 9.2, "0 2 4 6 8 10 "},
    {false, 0, 1, "0 0.2 0.4 0.6 0.8 1 "},
    {false, -12, 17, "-15 -10 -5 0 5 10 15 20 "},
    {false, NAN, INFINITY, "1 1.2 1.4 1.6 1.8 2 "},
    {true, 34, 577, "20 50 100 200 500 1000 "},
    {true, 0.01, 3000, "0.01 0.1 1 10 100 1000 "},
    {true, 0, 10, "10 20 "},
};

START_TEST(axes_end_on_round_numbers)
{
    const plot_axis axis = {.logarithmic = axes[_i].logarithmic};
    plot_scale scale = plot_scale_empty(&axis);
    plot_scale_include(&scale, axes[_i].low);
    plot_scale_include(&scale, axes[_i].high);
    plot_scale_settle(&scale, &axis);
    double ticks[PLOT_MAX_TICKS];
    char text[256] = "";
    for (size_t i = 0, count = plot_scale_ticks(&scale, ticks); i < count; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "%g ", ticks[i]);
    ck_assert_str_eq(text, axes[_i].ticks);
}
END_TEST

START_TEST(a_line_joins_its_points_and_breaks_at_a_hole)
{
    const double x[] = {0, 5, 7, 10};
    const double y[] = {1, 10, NAN, 100};
    const plot_series series = {NULL, x, y, 4, NULL};
    char *svg = draw(&(plot_panel){.y.logarithmic = true, .series = &series, .series_count = 1});
    ck_assert_ptr_nonnull(strstr(svg, "d='M68.0 276.0L234.0 153.0M400.0 30.0'"));
    free(svg);
}
END_TEST

START_TEST(every_kind_escapes_text_and_survives_odd_values)
{
    const char *const names[] = {"<script>", "<script>&\xff", "<script>"};
    const double values[] = {NAN, 0, INFINITY};
    const plot_series series[] = {{names[1], values, values, 3, names}, {0}};
    for (int logarithmic = 0; logarithmic < 2; logarithmic++) {
        const plot_axis axis = {names[0], logarithmic, 0, 0};
        char *svg = draw(&(plot_panel){(plot_kind)_i, names[0], axis, axis, series, 2, names, 3});
        ck_assert_ptr_nonnull(strstr(svg, "&lt;script&gt;&amp;"));
        ck_assert(!strstr(svg, "<script") && !strchr(svg, '\xff') && !strstr(svg, "nan") &&
                  !strstr(svg, "inf"));
        free(svg);
    }
}
END_TEST

START_TEST(a_distribution_of_many_samples_stays_small)
{
    static double samples[200000];
    for (size_t i = 0; i < 200000; i++)
        samples[i] = (double)i / 2000;
    const plot_series series = {NULL, samples, NULL, 200000, NULL};
    char *svg = draw(&(plot_panel){.kind = PLOT_CDF, .series = &series, .series_count = 1});
    ck_assert_uint_lt(strlen(svg), 20000);
    ck_assert_ptr_nonnull(strstr(svg, "H400.0V30.0"));
    free(svg);
}
END_TEST

START_TEST(a_failed_write_is_reported)
{
    FILE *out = fopen("/dev/null", "r");
    ck_assert_ptr_nonnull(out);
    ck_assert(!plot_write(out, &(plot_figure){.title = "full"}));
    fclose(out);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("plots");
    TCase *tests = tcase_create("svg");
    tcase_add_loop_test(tests, axes_end_on_round_numbers, 0, sizeof axes / sizeof *axes);
    tcase_add_test(tests, a_line_joins_its_points_and_breaks_at_a_hole);
    tcase_add_loop_test(tests, every_kind_escapes_text_and_survives_odd_values, PLOT_LINES, PLOT_HEAT + 1);
    tcase_add_test(tests, a_distribution_of_many_samples_stays_small);
    tcase_add_test(tests, a_failed_write_is_reported);
    suite_add_tcase(suite, tests);
    return suite;
}
