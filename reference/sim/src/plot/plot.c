#include "sim/plot/plot.h"

#include "scale.h"
#include "svg.h"

#include <math.h>

#define GRID_COLOUR "#e3e3e3"
#define FRAME_COLOUR "#666"
#define LEGEND_ROW 18.0

typedef struct {
    FILE *out;
    const plot_panel *panel;
    svg_box area; /* inside the axes */
    plot_scale x, y;
} canvas;

static double pixel_x(const canvas *c, double value)
{
    return c->area.left + plot_scale_share(&c->x, value) * c->area.width;
}

static double pixel_y(const canvas *c, double value)
{
    return c->area.top + (1 - plot_scale_share(&c->y, value)) * c->area.height;
}

static bool has_categories(const plot_panel *panel)
{
    return panel->kind == PLOT_BARS || panel->kind == PLOT_HEAT;
}

static double y_value(const plot_panel *panel, const plot_series *series, size_t i)
{
    return panel->kind == PLOT_CDF ? (double)(i + 1) / (double)series->count : series->y[i];
}

static void fit_scales(canvas *c)
{
    const plot_panel *panel = c->panel;
    c->x = plot_scale_empty(&panel->x);
    c->y = plot_scale_empty(&panel->y);
    for (size_t s = 0; s < panel->series_count; s++) {
        for (size_t i = 0; i < panel->series[s].count; i++) {
            if (!has_categories(panel))
                plot_scale_include(&c->x, panel->series[s].x[i]);
            plot_scale_include(&c->y, y_value(panel, &panel->series[s], i));
        }
    }
    if (panel->kind == PLOT_BARS || panel->kind == PLOT_CDF)
        plot_scale_include(&c->y, 0);
    plot_scale_settle(&c->x, &panel->x);
    plot_scale_settle(&c->y, &panel->y);
}

static void draw_number(FILE *out, double x, double y, svg_text_style style, double value)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%g", value);
    svg_text(out, x, y, style, text);
}

static void draw_x_axis(const canvas *c)
{
    double bottom = c->area.top + c->area.height;
    svg_text(c->out, c->area.left + c->area.width / 2, bottom + 34, SVG_TEXT_CENTRE, c->panel->x.label);
    if (has_categories(c->panel)) {
        for (size_t i = 0; i < c->panel->category_count; i++) {
            double x = c->area.left + c->area.width * ((double)i + 0.5) / (double)c->panel->category_count;
            svg_text(c->out, x, bottom + 16, SVG_TEXT_CENTRE, c->panel->categories[i]);
        }
        return;
    }
    double ticks[PLOT_MAX_TICKS];
    size_t count = plot_scale_ticks(&c->x, ticks);
    for (size_t i = 0; i < count; i++) {
        double x = pixel_x(c, ticks[i]);
        svg_line(c->out, x, c->area.top, x, bottom, GRID_COLOUR);
        draw_number(c->out, x, bottom + 16, SVG_TEXT_CENTRE, ticks[i]);
    }
}

static void draw_y_axis(const canvas *c)
{
    double ticks[PLOT_MAX_TICKS];
    size_t count = plot_scale_ticks(&c->y, ticks);
    for (size_t i = 0; i < count; i++) {
        double y = pixel_y(c, ticks[i]);
        svg_line(c->out, c->area.left, y, c->area.left + c->area.width, y, GRID_COLOUR);
        draw_number(c->out, c->area.left - 6, y + 4, SVG_TEXT_RIGHT, ticks[i]);
    }
    svg_text(c->out, c->area.left - 50, c->area.top + c->area.height / 2, SVG_TEXT_UPWARDS,
             c->panel->y.label);
}

static bool find_point(const canvas *c, const plot_series *series, size_t i, double *x, double *y)
{
    double value = y_value(c->panel, series, i);
    if (!plot_scale_accepts(&c->x, series->x[i]) || !plot_scale_accepts(&c->y, value))
        return false;
    *x = pixel_x(c, series->x[i]);
    *y = pixel_y(c, value);
    return true;
}

/* Points within half a pixel of the last are skipped, so a million samples make a small file. */
static void draw_line(const canvas *c, size_t index)
{
    const plot_series *series = &c->panel->series[index];
    const bool steps = c->panel->kind == PLOT_CDF;
    bool pen_down = false;
    double x = 0;
    double y = 0;
    double last_x = 0;
    double last_y = 0;
    svg_print(c->out, "<path fill='none' stroke-width='1.8' stroke='%s' d='", svg_series_colour(index));
    for (size_t i = 0; i < series->count; i++) {
        if (!find_point(c, series, i, &x, &y)) {
            pen_down = false;
            continue;
        }
        bool same_spot = fabs(x - last_x) < 0.5 && (steps || fabs(y - last_y) < 0.5);
        if (!pen_down)
            svg_print(c->out, "M%.1f %.1f", x, y);
        else if (same_spot && i + 1 < series->count) {
            last_y = steps ? y : last_y;
            continue;
        } else if (steps)
            svg_print(c->out, "V%.1fH%.1fV%.1f", last_y, x, y);
        else
            svg_print(c->out, "L%.1f %.1f", x, y);
        pen_down = true;
        last_x = x;
        last_y = y;
    }
    if (steps && pen_down)
        svg_print(c->out, "H%.1f", c->area.left + c->area.width);
    svg_print(c->out, "'/>\n");
}

static void draw_markers(const canvas *c, size_t index)
{
    const plot_series *series = &c->panel->series[index];
    double x = 0;
    double y = 0;
    for (size_t i = 0; i < series->count; i++) {
        if (!find_point(c, series, i, &x, &y))
            continue;
        svg_series_marker(c->out, x, y, index);
        const char *note = series->notes ? series->notes[i] : NULL;
        bool fits = x + 9 + svg_text_width(note) < c->area.left + c->area.width;
        svg_text(c->out, fits ? x + 9 : x - 9, y + 4, fits ? SVG_TEXT_LEFT : SVG_TEXT_RIGHT, note);
    }
}

static void draw_bars(const canvas *c, size_t index)
{
    const plot_series *series = &c->panel->series[index];
    double base = pixel_y(c, c->y.logarithmic ? c->y.min : 0);
    for (size_t i = 0; i < series->count && i < c->panel->category_count; i++) {
        if (!plot_scale_accepts(&c->y, series->y[i]))
            continue;
        double slot = c->area.width / (double)c->panel->category_count;
        double width = 0.8 * slot / (double)c->panel->series_count;
        double y = pixel_y(c, series->y[i]);
        double left = c->area.left + slot * ((double)i + 0.1) + width * (double)index;
        svg_rectangle(c->out, (svg_box){left, fmin(y, base), width, fabs(base - y)}, svg_series_colour(index),
                      "white");
    }
}

static void draw_heat_cell(FILE *out, svg_box box, double share, const char *stroke)
{
    char colour[16];
    (void)snprintf(colour, sizeof colour, "#%02x%02x%02x", (unsigned)(247 - 239 * share),
                   (unsigned)(251 - 181 * share), (unsigned)(255 - 115 * share));
    svg_rectangle(out, box, colour, stroke ? stroke : colour);
}

static void draw_heat_row(const canvas *c, size_t index)
{
    const plot_series *series = &c->panel->series[index];
    svg_box cell = {.height = c->area.height / (double)c->panel->series_count};
    cell.top = c->area.top + cell.height * (double)index;
    svg_text(c->out, c->area.left - 6, cell.top + cell.height / 2 + 4, SVG_TEXT_RIGHT, series->name);
    for (size_t i = 0; i < series->count && i < c->panel->category_count; i++) {
        cell.width = c->area.width / (double)c->panel->category_count;
        cell.left = c->area.left + cell.width * (double)i;
        if (plot_scale_accepts(&c->y, series->y[i]))
            draw_heat_cell(c->out, cell, plot_scale_share(&c->y, series->y[i]), "white");
        else
            svg_rectangle(c->out, cell, "#ccc", "white");
    }
}

static void draw_colour_bar(const canvas *c)
{
    enum {
        SHADES = 32
    };
    double left = c->area.left + c->area.width + 10;
    double height = c->area.height / SHADES;
    for (int i = 0; i < SHADES; i++)
        draw_heat_cell(c->out, (svg_box){left, c->area.top + height * i, 12, height},
                       1 - (double)i / (SHADES - 1), NULL);
    double ticks[PLOT_MAX_TICKS];
    size_t count = plot_scale_ticks(&c->y, ticks);
    for (size_t i = 0; i < count; i++)
        draw_number(c->out, left + 17, pixel_y(c, ticks[i]) + 4, SVG_TEXT_LEFT, ticks[i]);
    svg_text(c->out, left + 62, c->area.top + c->area.height / 2, SVG_TEXT_UPWARDS, c->panel->y.label);
}

/* Returns the height that the legend takes. With `out` NULL it only measures. */
static double lay_out_legend(FILE *out, const plot_panel *panel, svg_box box)
{
    double x = 0;
    double height = 0;
    for (size_t s = 0; s < panel->series_count && panel->kind != PLOT_HEAT; s++) {
        const char *name = panel->series[s].name;
        if (!name)
            continue;
        double width = 34 + svg_text_width(name);
        if (height == 0 || x + width > box.width) {
            x = 0;
            height += LEGEND_ROW;
        }
        double left = box.left + x;
        double middle = box.top + height - LEGEND_ROW / 2;
        x += width;
        if (!out)
            continue;
        double thickness = panel->kind == PLOT_BARS ? 10 : 3;
        if (panel->kind == PLOT_SCATTER)
            svg_series_marker(out, left + 7, middle, s);
        else
            svg_rectangle(out, (svg_box){left, middle - thickness / 2, 14, thickness}, svg_series_colour(s),
                          "none");
        svg_text(out, left + 19, middle + 4, SVG_TEXT_LEFT, name);
    }
    return height;
}

static void draw_panel(FILE *out, const plot_panel *panel, svg_box box, bool with_legend)
{
    static void (*const draw_series[])(const canvas *, size_t) = {[PLOT_LINES] = draw_line,
                                                                  [PLOT_CDF] = draw_line,
                                                                  [PLOT_SCATTER] = draw_markers,
                                                                  [PLOT_BARS] = draw_bars,
                                                                  [PLOT_HEAT] = draw_heat_row};
    const bool heat = panel->kind == PLOT_HEAT;
    canvas c = {.out = out, .panel = panel};
    c.area = (svg_box){box.left + 68, box.top + 30, box.width - (heat ? 152 : 88), box.height - 74};
    if (with_legend) {
        svg_box legend = c.area;
        c.area.height -= fmin(lay_out_legend(NULL, panel, legend), c.area.height / 2);
        legend.top += c.area.height + 42;
        lay_out_legend(out, panel, legend);
    }
    fit_scales(&c);
    svg_text(out, c.area.left + c.area.width / 2, box.top + 20, SVG_TEXT_HEADING, panel->title);
    draw_x_axis(&c);
    if (heat)
        draw_colour_bar(&c);
    else
        draw_y_axis(&c);
    svg_rectangle(out, c.area, "none", FRAME_COLOUR);
    for (size_t s = 0; s < panel->series_count; s++)
        draw_series[panel->kind](&c, s);
}

bool plot_write(FILE *out, const plot_figure *figure)
{
    size_t columns = figure->columns ? figure->columns : figure->panel_count + (figure->panel_count == 0);
    size_t rows = (figure->panel_count + columns - 1) / columns;
    svg_box box = {.width = figure->panel_width > 0 ? figure->panel_width : 420,
                   .height = figure->panel_height > 0 ? figure->panel_height : 320};
    double top = figure->title ? 32 : 0;
    double width = box.width * (double)columns;
    svg_box legend = {68, top + box.height * (double)rows, width - 88, 0};
    bool shared_legend = figure->shared_legend && figure->panel_count > 0;
    double height = legend.top + 6 + (shared_legend ? lay_out_legend(NULL, figure->panels, legend) : 0);

    svg_print(out,
              "<svg xmlns='http://www.w3.org/2000/svg' width='%.0f' height='%.0f' viewBox='0 0 %.0f %.0f'"
              " font-family='Helvetica, Arial, sans-serif' font-size='12' fill='#222'>\n",
              width, height, width, height);
    svg_rectangle(out, (svg_box){0, 0, width, height}, "white", "none");
    svg_text(out, width / 2, 24, SVG_TEXT_TITLE, figure->title);
    for (size_t i = 0; i < figure->panel_count; i++) {
        size_t row = i / columns;
        box.left = box.width * (double)(i % columns);
        box.top = top + box.height * (double)row;
        draw_panel(out, &figure->panels[i], box, !shared_legend);
    }
    if (shared_legend)
        lay_out_legend(out, figure->panels, legend);
    svg_print(out, "</svg>\n");
    return fflush(out) == 0 && !ferror(out);
}
