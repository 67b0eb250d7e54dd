#include "check/file_clocks.h"

#include "trace/link.h"
#include "trace/trace.h"

#include <inttypes.h>

enum {
    /* Each peer knows game time only to within its delay from the server. */
    TOLERANCE_US = 250000,
    MOST_CLOCKS = 4096
};

static file_clock *find_clock(file_clocks *clocks, const char *file, uint32_t game)
{
    for (size_t i = clocks->all.count; i-- > 0;)
        if (clocks->all.items[i].file == file && clocks->all.items[i].game == game)
            return &clocks->all.items[i];
    return NULL;
}

static void add_datagram(void *context, const trace_datagram *datagram)
{
    file_clocks *clocks = context;
    capture_place place;
    ghost_time time;
    if (!datagram->link || !datagram->sender || !trace_game_time(datagram->sender, datagram->time, &time) ||
        !capture_locate(clocks->input->source, datagram->packet->number, &place))
        return;
    int64_t lead_us = clocks->input->capture_us - time;
    file_clock *known = find_clock(clocks, place.file, datagram->game->id);
    if (known) {
        known->from = min_of(known->from, time);
        known->to = max_of(known->to, time);
        known->lead_us = min_of(known->lead_us, lead_us);
    } else if (clocks->all.count < MOST_CLOCKS && (known = list_add(&clocks->all))) {
        *known = (file_clock){place.file, datagram->game->id, time, time, lead_us};
    }
}

void file_clocks_listen(file_clocks *clocks, const reading *input)
{
    clocks->input = input;
    if (input->settings->files.count > 1)
        trace_listen(judge_trace(input->engine), &(trace_listener){clocks, .datagram = add_datagram});
}

/* The first file that shows the same stretch of the game. The files of a ring buffer have none, so one
 * clock's drift through the hours is not taken for two clocks. */
static const file_clock *first_alongside(const file_clocks *clocks, const file_clock *own)
{
    for (const file_clock *other = clocks->all.items; other < own; other++)
        if (other->game == own->game &&
            min_of(other->to, own->to) - max_of(other->from, own->from) > TOLERANCE_US)
            return other;
    return own;
}

bool file_clocks_warning(const file_clocks *clocks, size_t index, error_line *line)
{
    list_each(const file_clock, own, &clocks->all) {
        const file_clock *first = first_alongside(clocks, own);
        int64_t lead_us = own->lead_us - first->lead_us;
        if (llabs(lead_us) <= TOLERANCE_US || index--)
            continue;
        error_line seconds;
        int64_t hundredths = (llabs(lead_us) + 5000) / 10000;
        error_set(&seconds, "%" PRId64 ".%02" PRId64, hundredths / 100, hundredths % 100);
        error_set(line,
                  "The clock of %s is about %s s %s that of %s, so times and pictures mix the two. "
                  "Correct it with: editcap -t %s%s IN OUT",
                  own->file, seconds.text, lead_us > 0 ? "ahead of" : "behind", first->file,
                  lead_us > 0 ? "-" : "", seconds.text);
        return true;
    }
    return false;
}

void file_clocks_release(file_clocks *clocks)
{
    free(clocks->all.items);
}
