#include "scale.h"

#include <math.h>

#define ROUNDING 1e-9

/* The nearest of 1, 2 or 5 times a power of ten, at or above `value`. */
static double round_up(double value)
{
    double power = pow(10, floor(log10(value)));
    double digit = value / power - ROUNDING;
    if (digit <= 2)
        return digit <= 1 ? power : 2 * power;
    return digit <= 5 ? 5 * power : 10 * power;
}

/* The reciprocals of 1, 2 and 5 are round numbers too. */
static double round_down(double value)
{
    return 1 / round_up(1 / value);
}

static double linear_step(const plot_scale *scale)
{
    return round_up((scale->max - scale->min) / 7);
}

plot_scale plot_scale_empty(const plot_axis *axis)
{
    return (plot_scale){axis->logarithmic, INFINITY, -INFINITY};
}

bool plot_scale_accepts(const plot_scale *scale, double value)
{
    return isfinite(value) && (!scale->logarithmic || value > 0);
}

void plot_scale_include(plot_scale *scale, double value)
{
    if (!plot_scale_accepts(scale, value))
        return;
    scale->min = fmin(scale->min, value);
    scale->max = fmax(scale->max, value);
}

void plot_scale_settle(plot_scale *scale, const plot_axis *axis)
{
    if (axis->min < axis->max && plot_scale_accepts(scale, axis->min)) {
        scale->min = axis->min;
        scale->max = axis->max;
        return;
    }
    if (scale->min > scale->max)
        scale->min = scale->max = 1;
    if (scale->logarithmic) {
        scale->min = round_down(scale->min);
        scale->max = round_up(fmax(scale->max, scale->min * 2));
        return;
    }
    if (scale->min == scale->max)
        scale->max += fmax(1, fabs(scale->max));
    double step = linear_step(scale);
    scale->min = floor(scale->min / step + ROUNDING) * step;
    scale->max = ceil(scale->max / step - ROUNDING) * step;
}

double plot_scale_share(const plot_scale *scale, double value)
{
    double share = scale->logarithmic ? log(value / scale->min) / log(scale->max / scale->min)
                                      : (value - scale->min) / (scale->max - scale->min);
    return fmin(1, fmax(0, share));
}

static size_t logarithmic_ticks(const plot_scale *scale, double ticks[PLOT_MAX_TICKS])
{
    double decades = log10(scale->max / scale->min);
    bool powers_only = decades > 3;
    double tick = powers_only ? pow(10, ceil(log10(scale->min) - ROUNDING)) : round_up(scale->min);
    size_t count = 0;
    while (count < PLOT_MAX_TICKS && tick <= scale->max * (1 + ROUNDING)) {
        ticks[count++] = tick;
        tick = powers_only ? tick * pow(10, ceil(decades / 8)) : round_up(tick * 1.5);
    }
    return count;
}

size_t plot_scale_ticks(const plot_scale *scale, double ticks[PLOT_MAX_TICKS])
{
    if (scale->logarithmic)
        return logarithmic_ticks(scale, ticks);
    double step = linear_step(scale);
    double first = ceil(scale->min / step - ROUNDING);
    size_t count = 0;
    for (; count < PLOT_MAX_TICKS && first + (double)count <= scale->max / step + ROUNDING; count++)
        ticks[count] = (first + (double)count) * step;
    return count;
}
