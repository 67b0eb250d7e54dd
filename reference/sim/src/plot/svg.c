#include "svg.h"

#include "support/safe_text.h"

#include <stdarg.h>

void svg_print(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(out, format, arguments);
    va_end(arguments);
}

void svg_text(FILE *out, double x, double y, svg_text_style style, const char *text)
{
    static const char *const attributes[] = {
        [SVG_TEXT_LEFT] = "",
        [SVG_TEXT_CENTRE] = " text-anchor='middle'",
        [SVG_TEXT_RIGHT] = " text-anchor='end'",
        [SVG_TEXT_UPWARDS] = " text-anchor='middle'",
        [SVG_TEXT_HEADING] = " text-anchor='middle' font-size='13' font-weight='bold'",
        [SVG_TEXT_TITLE] = " text-anchor='middle' font-size='16' font-weight='bold'",
    };
    if (!text)
        return;
    svg_print(out, "<text x='%.1f' y='%.1f'%s", x, y, attributes[style]);
    if (style == SVG_TEXT_UPWARDS)
        svg_print(out, " transform='rotate(-90 %.1f %.1f)'", x, y);
    svg_print(out, ">");
    (void)safe_text_write_markup(out, text);
    svg_print(out, "</text>\n");
}

/* An estimate: the viewer picks the font. */
double svg_text_width(const char *text)
{
    double width = 0;
    for (; text && *text; text++)
        width += (*text & 0xc0) == 0x80 ? 0 : 6.8;
    return width;
}

void svg_line(FILE *out, double x1, double y1, double x2, double y2, const char *colour)
{
    svg_print(out, "<path d='M%.1f %.1fL%.1f %.1f' stroke='%s'/>\n", x1, y1, x2, y2, colour);
}

void svg_rectangle(FILE *out, svg_box box, const char *fill, const char *stroke)
{
    svg_print(out, "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s' stroke='%s'/>\n", box.left,
              box.top, box.width, box.height, fill, stroke);
}

/* Okabe and Ito's colours, which colour-blind readers can tell apart, without the yellow. */
const char *svg_series_colour(size_t series)
{
    static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                          "#e69f00", "#56b4e9", "#000000"};
    return colours[series % (sizeof colours / sizeof *colours)];
}

void svg_series_marker(FILE *out, double x, double y, size_t series)
{
    static const char *const shapes[] = {"m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0", "m-4.5-4.5h9v9h-9",
                                         "m0-6l6 10.5h-12", "m0-6l6 6l-6 6l-6-6", "m0 6l6-10.5h-12"};
    svg_print(out, "<path d='M%.1f %.1f%sz' fill='%s' stroke='white' stroke-width='.7'/>\n", x, y,
              shapes[series % (sizeof shapes / sizeof *shapes)], svg_series_colour(series));
}
