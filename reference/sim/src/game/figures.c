#include "sim/game/figures.h"

#include "common/minmax.h"
#include "sim/plot/plot.h"

#include <math.h>

enum {
    SHOWN_BINS = 161, /* up to 80 ms */
    NAME_SIZE = 12,
    TITLE_SIZE = 128
};

static void name_figure(char title[TITLE_SIZE], const sim_batch *batch, const char *subject)
{
    const char *slash = strrchr(batch->source, '/');
    snprintf(title, TITLE_SIZE, "%.60s: %s", slash ? slash + 1 : batch->source, subject);
}

static unsigned plotted(const sim_batch *batch)
{
    unsigned peers = batch->plan->scenario.peers;
    return min_size(peers, SIM_PLOTTED_PEERS);
}

void sim_draw_hold_delays(FILE *out, const sim_batch *batch)
{
    const sim_figures *figures = &batch->figures;
    char title[TITLE_SIZE];
    name_figure(title, batch, "hold delays, a line for each peer");
    static double delays_ms[SHOWN_BINS];
    static double shares[SIM_PLOTTED_PEERS][SHOWN_BINS];
    plot_series series[SIM_PLOTTED_PEERS];
    double lowest = 80; /* the same scale for most games, so that their figures compare */
    for (unsigned peer = 0; peer < plotted(batch); peer++) {
        uint64_t frames = 0;
        uint64_t shorter = 0;
        for (size_t bin = 0; bin < SIM_HOLD_BINS; bin++)
            frames += figures->holds[peer][bin];
        for (size_t bin = 0; bin < SHOWN_BINS; bin++) {
            shorter += figures->holds[peer][bin];
            delays_ms[bin] = (double)bin * SIM_HOLD_BIN_US / 1e3;
            shares[peer][bin] = frames ? 100 * (double)shorter / (double)frames : NAN;
        }
        lowest = fmin(lowest, 10 * floor(shares[peer][0] / 10));
        series[peer] = (plot_series){.x = delays_ms, .y = shares[peer], .count = SHOWN_BINS};
    }
    plot_panel panel = {.kind = PLOT_LINES,
                        .x = {.label = "Hold delay in a frame (ms)", .max = delays_ms[SHOWN_BINS - 1]},
                        .y = {.label = "Frames with at most this delay (%)", .min = lowest, .max = 100},
                        .series = series,
                        .series_count = plotted(batch)};
    plot_write(out, &(plot_figure){.title = title, .panels = &panel, .panel_count = 1});
}

void sim_draw_pairs(FILE *out, const sim_batch *batch)
{
    const sim_figures *figures = &batch->figures;
    char title[TITLE_SIZE];
    name_figure(title, batch, "who played with whom");
    static double shares[SIM_PLOTTED_PEERS][SIM_PLOTTED_PEERS];
    char names[SIM_PLOTTED_PEERS][NAME_SIZE];
    const char *categories[SIM_PLOTTED_PEERS];
    plot_series rows[SIM_PLOTTED_PEERS];
    unsigned count = plotted(batch);
    for (unsigned row = 0; row < count; row++) {
        for (unsigned column = 0; column < count; column++) {
            sim_closeness pair = figures->pairs[row][column];
            shares[row][column] = pair.close ? 100 * (double)pair.together / (double)pair.close : NAN;
        }
        snprintf(names[row], NAME_SIZE, "%u", row + 1);
        categories[row] = names[row];
        rows[row] = (plot_series){.name = names[row], .y = shares[row], .count = count};
    }
    plot_panel panel = {.kind = PLOT_HEAT,
                        .x = {.label = "Peer"},
                        .y = {.label = "Close frames played together (%)", .max = 100},
                        .series = rows,
                        .series_count = count,
                        .categories = categories,
                        .category_count = count};
    plot_write(
        out,
        &(plot_figure){
            .title = title, .panels = &panel, .panel_count = 1, .panel_width = 560, .panel_height = 480});
}
