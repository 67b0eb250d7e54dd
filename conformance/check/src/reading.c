#include "check/reading.h"

#include "support/clock.h"
#include "support/output.h"
#include "support/signals.h"

#include <string.h>

enum {
    FRAMES_BETWEEN_PROGRESS = 4096
};

/* Static because the capture reader's callback takes no context. */
static int64_t stop_at_us;

static bool should_stop(void)
{
    return signals_stop_requested() || (stop_at_us && clock_monotonic_us() >= stop_at_us);
}

bool reading_open(reading *input, const reading_settings *settings, error_line *error)
{
    *input = (reading){.settings = settings, .keys = judge_keys_create(), .meter = progress_start("Reading")};
    const path_list *files = &settings->files;
    if (files->count > 1)
        error_set(&input->name_of_files, "%s and %zu more file%s", files->paths[0], files->count - 1,
                  files->count == 2 ? "" : "s");
    if (!input->keys)
        return error_set(error, "out of memory");
    for (size_t i = 0; i < settings->key_logs.count; i++)
        if (!judge_keys_load(input->keys, settings->key_logs.items[i], error))
            return false;
    judge_settings callbacks = settings->callbacks;
    callbacks.keys = input->keys;
    input->engine = judge_create(&callbacks);
    if (!input->engine)
        return error_set(error, "out of memory");

    signals_catch_stop();
    stop_at_us = settings->duration_us ? clock_monotonic_us() + settings->duration_us : 0;
    capture_settings source = {.stop_requested = should_stop,
                               .filter = settings->filter,
                               .promiscuous = !settings->is_not_promiscuous,
                               .heeds_checksums = true};
    input->source = settings->interface ? capture_open_live(settings->interface, &source, error)
                                        : capture_open_files(files->paths, files->count, &source, error);
    return input->source;
}

static bool observe(reading *input, const capture_frame *frame, error_line *error)
{
    trace_packet packet = {.number = frame->number,
                           .time_ns = frame->time_ns,
                           .source = frame->udp.source,
                           .destination = frame->udp.destination,
                           .payload = frame->udp.payload,
                           .captured_size = frame->udp.captured_size,
                           .size = frame->udp.size};
    return judge_observe(input->engine, &packet) ||
           error_set(error, "%s: packet %llu: %s", reading_name(input), (unsigned long long)frame->number,
                     judge_failure(input->engine));
}

static bool observe_all(reading *input, capture_frame *frame, error_line *error)
{
    capture_status status = CAPTURE_FRAME;
    for (; status == CAPTURE_FRAME; status = capture_next_in_frame(input->source, frame, error))
        if (frame->content == CAPTURE_UDP && !observe(input, frame, error))
            return false;
    return status == CAPTURE_END;
}

static bool read_frames(reading *input, error_line *error)
{
    const reading_settings *settings = input->settings;
    capture_frame frame;
    capture_status status;
    while ((status = capture_next(input->source, &frame, error)) == CAPTURE_FRAME) {
        input->first_ns = input->has_begun ? input->first_ns : frame.time_ns;
        input->has_begun = true;
        input->capture_us = moment_capture_us(frame.time_ns, input->first_ns);
        for (size_t i = 0; settings->spares_scripted && frame.number == 1 && i < frame.comment_count; i++)
            judge_take_comment(input->engine, frame.comments[i].text, frame.comments[i].size);
        if (!observe_all(input, &frame, error))
            return false;
        if (settings->after_frame && !settings->after_frame(settings->callbacks.context, &frame, error))
            return false;
        if (frame.number % FRAMES_BETWEEN_PROGRESS == 0) {
            uint64_t done;
            uint64_t total;
            capture_get_progress(input->source, &done, &total);
            progress_update(&input->meter, total ? done : frame.number, total);
        }
    }
    if (status == CAPTURE_END || !settings->ends_at_damage || !reading_found_traffic(input))
        return status == CAPTURE_END;
    error_set(&input->damage, "%s; the rest was not read", error->text);
    return true;
}

bool reading_run(reading *input, error_line *error)
{
    bool whole = read_frames(input, error);
    progress_clear(&input->meter);
    uint64_t done;
    uint64_t file_size;
    capture_get_progress(input->source, &done, &file_size);
    if (whole && file_size && capture_get_totals(input->source).interrupted)
        return error_set(error, "%s: stopped before the end of the file", reading_name(input));
    return whole;
}

void reading_close(reading *input)
{
    if (input->source)
        capture_close(input->source);
    if (input->engine)
        judge_destroy(input->engine);
    if (input->keys)
        judge_keys_destroy(input->keys);
}

void reading_print_numbering(FILE *out, const reading_settings *settings)
{
    if (settings->files.count > 1)
        fprintf(out,
                "Packets are numbered through the %zu files by time; "
                "'check --annotate OUT' writes them as one file for Wireshark.\n",
                settings->files.count);
}

bool reading_place(const reading *input, uint64_t packet, error_line *place)
{
    capture_place found;
    if (input->settings->files.count < 2 || !capture_locate(input->source, packet, &found))
        return false;
    error_set(place, "packet %llu of %s", (unsigned long long)found.number, found.file);
    return true;
}

const char *reading_name(const reading *input)
{
    if (input->settings->interface)
        return input->settings->interface;
    const path_list *files = &input->settings->files;
    if (files->count > 1)
        return input->name_of_files.text;
    return strcmp(files->paths[0], "-") == 0 ? "standard input" : files->paths[0];
}

bool reading_found_traffic(const reading *input)
{
    judge_totals totals = judge_get_totals(input->engine);
    return totals.datagrams || totals.truncated || totals.malformed || totals.unauthentic;
}

void reading_describe_no_traffic(const reading *input, error_line *line)
{
    capture_totals totals = capture_get_totals(input->source);
    error_line contents;
    bool has_packets = capture_describe_contents(&totals, &contents);
    error_set(line, "%s: no Ghost/I3P traffic was found%s%s", reading_name(input), has_packets ? "; " : "",
              contents.text);
}

bool reading_missing_evidence(const reading *input, size_t index, error_line *line)
{
    capture_totals totals = capture_get_totals(input->source);
    if (!reading_found_traffic(input) && capture_describe_contents(&totals, line) && index-- == 0)
        return true;
    size_t from_capture = 0;
    for (; capture_warning(&totals, from_capture, line); from_capture++)
        if (from_capture == index)
            return true;
    char text[JUDGE_MESSAGE_SIZE];
    if (!judge_missing_evidence(input->engine, index - from_capture, text))
        return false;
    error_set(line, "%s", text);
    return true;
}
