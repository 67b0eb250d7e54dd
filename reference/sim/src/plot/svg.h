/* The SVG elements that figures are made of. Write errors stay in the stream, for plot_write to find. */
#ifndef GHOST_PLOT_SVG_H
#define GHOST_PLOT_SVG_H

#include <stddef.h>
#include <stdio.h>

typedef struct {
    double left, top, width, height;
} svg_box;

typedef enum {
    SVG_TEXT_LEFT,
    SVG_TEXT_CENTRE,
    SVG_TEXT_RIGHT,
    SVG_TEXT_UPWARDS,
    SVG_TEXT_HEADING,
    SVG_TEXT_TITLE
} svg_text_style;

void svg_print(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
void svg_text(FILE *out, double x, double y, svg_text_style style, const char *text);
double svg_text_width(const char *text);
void svg_line(FILE *out, double x1, double y1, double x2, double y2, const char *colour);
void svg_rectangle(FILE *out, svg_box box, const char *fill, const char *stroke);
const char *svg_series_colour(size_t series);
void svg_series_marker(FILE *out, double x, double y, size_t series);

#endif
