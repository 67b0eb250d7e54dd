/* Maps values to a share of an axis, and picks round numbers to mark on it. */
#ifndef GHOST_PLOT_SCALE_H
#define GHOST_PLOT_SCALE_H

#include "sim/plot/plot.h"

enum {
    PLOT_MAX_TICKS = 16
};

typedef struct {
    bool logarithmic;
    double min, max;
} plot_scale;

/* Start with an empty scale, include every value, then settle it. */
plot_scale plot_scale_empty(const plot_axis *axis);
void plot_scale_include(plot_scale *scale, double value);
void plot_scale_settle(plot_scale *scale, const plot_axis *axis);

bool plot_scale_accepts(const plot_scale *scale, double value);
/* From 0 to 1; values beyond the axis stay at its ends. */
double plot_scale_share(const plot_scale *scale, double value);
size_t plot_scale_ticks(const plot_scale *scale, double ticks[PLOT_MAX_TICKS]);

#endif
