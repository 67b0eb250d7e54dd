/* Figures as self-contained SVG. A figure is plain data that the caller owns; nothing is allocated. */
#ifndef GHOST_PLOT_H
#define GHOST_PLOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

typedef enum {
    PLOT_LINES,   /* x and y, joined in order */
    PLOT_CDF,     /* x holds samples in rising order; y is unused */
    PLOT_SCATTER, /* x and y, one marker each */
    PLOT_BARS,    /* y holds one value per category; the series stand side by side */
    PLOT_HEAT /* each series is a row, y holds one value per category; the y axis gives the colour range */
} plot_kind;

typedef struct {
    const char *label;
    bool logarithmic;
    double min, max; /* both 0: fit the data */
} plot_axis;

/* A value that is not finite, or not positive on a logarithmic axis, is left out. */
typedef struct {
    const char *name; /* NULL: not in the legend */
    const double *x, *y;
    size_t count;
    const char *const *notes; /* optional text beside each marker of a scatter; entries may be NULL */
} plot_series;

typedef struct {
    plot_kind kind;
    const char *title;
    plot_axis x, y;
    const plot_series *series; /* the position in this list picks colour and marker */
    size_t series_count;
    const char *const *categories; /* along the x axis of bars and heat */
    size_t category_count;
} plot_panel;

typedef struct {
    const char *title;
    const plot_panel *panels;
    size_t panel_count;
    size_t columns;                   /* 0: all panels in one row */
    double panel_width, panel_height; /* pixels; 0: 420 by 320 */
    bool shared_legend;               /* one legend under the figure, from the first panel */
} plot_figure;

/* False if writing failed. */
bool plot_write(FILE *out, const plot_figure *figure);

#endif
