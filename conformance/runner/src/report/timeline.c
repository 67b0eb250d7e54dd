#include "report/html.h"

#include <inttypes.h>

enum {
    CHART_LEFT = 90,
    CHART_WIDTH = 880,
    CHART_TOP = 22,
    LANE_HEIGHT = 24,
    MAX_LANES = 10, /* the last takes all further peers */
    MOST_TICKS = 10,
    PACKETS_BEFORE = 14,
    PACKETS_AFTER = 4,
    MOST_PLACES = 4,
    MOST_NOTES = 12 /* between two packets */
};

typedef struct chart {
    FILE *out;
    ghost_time span;
    size_t lane_count;
    ghost_peer_id lanes[MAX_LANES];
} chart;

static size_t lane_of(chart *drawn, const play_packet *packet)
{
    wire_header header = {0};
    wire_fault unused;
    ghost_wire_read_header(packet->bytes, &header, &unused);
    ghost_peer_id other = packet->outbound ? header.recipient : header.sender;
    for (size_t lane = 0; lane < drawn->lane_count; lane++)
        if (drawn->lanes[lane] == other)
            return lane;
    if (drawn->lane_count < MAX_LANES)
        drawn->lanes[drawn->lane_count++] = other;
    return drawn->lane_count - 1;
}

static int x_of(const chart *drawn, ghost_time time)
{
    return CHART_LEFT + (int)(min_of(max_of(time, 0), drawn->span) * CHART_WIDTH / drawn->span);
}

static int y_of(size_t lane)
{
    return CHART_TOP + (int)lane * LANE_HEIGHT + LANE_HEIGHT / 2;
}

static void draw_axes(const chart *drawn)
{
    for (size_t lane = 0; lane <= drawn->lane_count; lane++) {
        char name[16] = "application";
        ghost_peer_id id = lane < drawn->lane_count ? drawn->lanes[lane] : 0;
        if (lane + 1 == MAX_LANES && lane < drawn->lane_count)
            snprintf(name, sizeof name, "others");
        else if (lane < drawn->lane_count && (id == WIRE_SERVER || id == WIRE_NOBODY))
            snprintf(name, sizeof name, "%s", id == WIRE_SERVER ? "server" : "joiners");
        else if (lane < drawn->lane_count)
            snprintf(name, sizeof name, "peer %u", id);
        fprintf(drawn->out, "<text x=\"0\" y=\"%d\">%s</text><path class=\"grid\" d=\"M%d %dh%d\"/>\n",
                y_of(lane) + 4, name, CHART_LEFT, y_of(lane), CHART_WIDTH);
    }
    ghost_time step = 1;
    for (int turn = 0; drawn->span / step > MOST_TICKS; turn++)
        step = turn % 3 == 1 ? step / 2 * 5 : step * 2;
    for (ghost_time time = 0; time <= drawn->span; time += step) {
        char text[HTML_TIME_SIZE];
        fprintf(drawn->out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>", x_of(drawn, time),
                y_of(drawn->lane_count + 1) + 2, html_format_time(time, text));
    }
}

/* One stroke for each pixel, however many packets fall on it. */
static void draw_packets(chart *drawn, const play_result *result, bool outbound)
{
    int last[MAX_LANES] = {0};
    fprintf(drawn->out, "<path class=\"%s\" d=\"", outbound ? "out" : "in");
    for (size_t i = 0; i < result->exchange.count; i++) {
        const play_packet *packet = &result->exchange.items[i];
        size_t lane = lane_of(drawn, packet);
        int x = x_of(drawn, packet->time);
        if (packet->outbound == outbound && x != last[lane])
            fprintf(drawn->out, "M%d %dv%d", last[lane] = x, y_of(lane), outbound ? 8 : -8);
    }
    fputs("\"/>\n", drawn->out);
}

static void draw_chart(FILE *out, const play_result *result)
{
    chart drawn = {.out = out, .span = result->exchange.items[result->exchange.count - 1].time};
    for (size_t i = 0; i < result->failures.count; i++)
        drawn.span = max_of(result->failures.items[i].time, drawn.span);
    drawn.span = max_of(drawn.span, 1);
    for (size_t i = 0; i < result->exchange.count; i++)
        lane_of(&drawn, &result->exchange.items[i]);
    fprintf(out, "<svg role=\"img\" aria-label=\"The exchange over time\" viewBox=\"0 0 %d %d\">\n",
            CHART_LEFT + CHART_WIDTH + 40, y_of(drawn.lane_count + 1) + 8);
    draw_axes(&drawn);
    draw_packets(&drawn, result, false);
    draw_packets(&drawn, result, true);
    int last = 0;
    for (size_t i = 0; i < result->notes.count; i++) {
        int x = x_of(&drawn, result->notes.items[i].time);
        if (x != last)
            fprintf(out, "<circle cx=\"%d\" cy=\"%d\" r=\"3\"/>", last = x, y_of(drawn.lane_count));
    }
    for (size_t i = 0; i < result->failures.count; i++) {
        if (report_is_consequence(result, &result->failures.items[i]))
            continue;
        int x = x_of(&drawn, result->failures.items[i].time);
        fprintf(out, "<path class=\"mark\" d=\"M%d 16V%d\"/>", x, y_of(drawn.lane_count) + 8);
        if (&result->failures.items[i] == report_first_failure(result))
            fprintf(out, "<text class=\"fail\" x=\"%d\" y=\"11\" text-anchor=\"middle\">%s</text>", x,
                    requirements[result->failures.items[i].requirement].id);
    }
    fputs("</svg>\n<p class=\"legend\"><span class=\"in\">Above each line: to the implementation.</span> "
          "<span class=\"out\">Below: from it.</span> Dots: commands and events.</p>\n",
          out);
}

static void write_row(FILE *out, const char *style, uint64_t number, ghost_time time, const char *prefix,
                      const char *text)
{
    char when[HTML_TIME_SIZE];
    fprintf(out, "<tr class=\"%s\"><td class=\"n\">", style);
    if (number)
        fprintf(out, "%" PRIu64, number);
    fprintf(out, "<td class=\"n\">%s<td>%s%s", html_format_time(time, when), prefix, *prefix ? ": " : "");
    html_write_finding(out, text);
    fputc('\n', out);
}

typedef struct focus {
    size_t count;
    uint64_t places[MOST_PLACES];
    const play_failure *failures[MOST_PLACES]; /* NULL for the end of an error */
} focus;

static bool is_evidence(const focus *shown, uint64_t number)
{
    for (size_t i = 0; i < shown->count && shown->failures[i]; i++)
        for (size_t j = 0; j < PLAY_FAILURE_PACKETS; j++)
            if (shown->failures[i]->packets[j] == number)
                return true;
    return false;
}

static bool is_in_focus(const focus *shown, uint64_t number)
{
    for (size_t i = 0; i < shown->count; i++)
        if (number + PACKETS_BEFORE >= shown->places[i] && number <= shown->places[i] + PACKETS_AFTER)
            return true;
    return false;
}

static void write_table(FILE *out, const play_result *result)
{
    focus shown = {0};
    list_each(const play_failure, failure, &result->failures) {
        if (shown.count < MOST_PLACES && !report_is_consequence(result, failure)) {
            shown.failures[shown.count] = failure;
            shown.places[shown.count++] = play_failure_place(result, failure);
        }
    }
    /* An error has no failure, and what matters is how it ended. */
    if (!shown.count)
        shown.places[shown.count++] = result->exchange.count;
    fputs("<table class=\"timeline\"><tr><th class=\"n\">Packet<th class=\"n\">Time<th>What happened\n", out);
    size_t note = 0;
    bool skipping = false;
    for (uint64_t number = 1; number <= result->exchange.count; number++) {
        const play_packet *packet = &result->exchange.items[number - 1];
        bool is_key = is_evidence(&shown, number);
        bool is_shown = is_key || is_in_focus(&shown, number);
        char text[400];
        if (is_shown)
            write_row(out, packet->outbound ? (is_key ? "out key" : "out") : (is_key ? "in key" : "in"),
                      number, packet->time, "", play_describe_packet(packet, text, sizeof text));
        else if (!skipping)
            fputs("<tr class=\"legend\"><td class=\"n\">&#8942;<td><td>\n", out);
        skipping = !is_shown;
        for (size_t count = 0;
             note < result->notes.count && result->notes.items[note].packets_before <= number; note++)
            if (is_shown && count++ < MOST_NOTES)
                write_row(out, "note", 0, result->notes.items[note].time, "", result->notes.items[note].text);
        for (size_t i = 0; i < shown.count && shown.failures[i]; i++) {
            const play_failure *failure = shown.failures[i];
            if (shown.places[i] == number)
                write_row(out, "fail", 0, failure->time, requirements[failure->requirement].id,
                          failure->message);
        }
    }
    fputs("</table>\n", out);
}

void html_write_timeline(FILE *out, const play_result *result)
{
    if (!result->exchange.count)
        return;
    draw_chart(out, result);
    write_table(out, result);
}
