/* Loads and saves the two files of a case. */
#include "capture/capture.h"
#include "case/lines.h"
#include "support/output.h"
#include "support/text_file.h"

#include <inttypes.h>
#include <limits.h>

static const char capture_format[] = "ghost-case-capture";

static bool path_of(const char *stem, const char *suffix, char path[PATH_MAX], error_line *error)
{
    return snprintf(path, PATH_MAX, "%s%s", stem, suffix) < PATH_MAX ||
           error_set(error, "the path is too long: %s", stem);
}

static bool read_binding(test_case *test, const pcapng_comment *comment, case_binding *binding,
                         error_line *error)
{
    /* Other comments are the reader's own. */
    if (comment->size < 5 || memcmp(comment->text, "bind ", 5) != 0)
        return true;
    text_file *file = text_file_open_memory("comment", comment->text + 5, comment->size - 5, error);
    if (!file)
        return false;
    for (text_line text; text_file_next(file, &text);) {
        words line = words_of_line(&text, &test->memory, error);
        case_read_binding(&line, binding);
        if (!words_finish(&line))
            text_file_fail(file, "%s", error->text);
    }
    return text_file_close(file);
}

static bool read_packet(test_case *test, const capture_frame *frame, error_line *error)
{
    const capture_udp *udp = &frame->udp;
    case_packet packet = {.time = frame->time_ns / 1000 - CASE_EPOCH,
                          .source = udp->source,
                          .destination = udp->destination,
                          .bytes = {udp->payload, udp->size}};
    ghost_time previous = test->packets.count ? test->packets.items[test->packets.count - 1].time : 0;
    if (frame->content != CAPTURE_UDP || udp->captured_size != udp->size || udp->size > CASE_MAX_DATAGRAM)
        return error_set(error, "it is not a whole UDP datagram of at most %d bytes", CASE_MAX_DATAGRAM);
    if (packet.time < previous || packet.time > CASE_MAX_TIME)
        return error_set(error, "its time is out of order, or outside the case");
    if (test->packets.count == CASE_MAX_PACKETS)
        return error_set(error, "a case has at most %d packets", CASE_MAX_PACKETS);
    for (size_t i = 0; i < frame->comment_count; i++)
        if (!read_binding(test, &frame->comments[i], &packet.binding, error))
            return false;
    return case_add_packet(test, &packet) || error_set(error, "out of memory");
}

static bool read_capture_version(capture *reader, const char *path, error_line *error)
{
    const char *comment = capture_section_comment(reader);
    if (strncmp(comment, capture_format, sizeof capture_format - 1) != 0)
        return error_set(error, "%s is not the capture of a case; 'ghost-conform replay' plays any capture",
                         path);
    text_file *file = text_file_open_memory(path, comment, strcspn(comment, "\n"), error);
    if (file)
        text_file_read_version(file, capture_format, CASE_VERSION, NULL);
    return file && text_file_close(file);
}

static bool read_capture(test_case *test, capture *reader, const char *path, error_line *error)
{
    capture_frame frame;
    capture_status status = capture_next(reader, &frame, error);
    if (status == CAPTURE_FAILED || !read_capture_version(reader, path, error))
        return false;
    for (; status == CAPTURE_FRAME; status = capture_next(reader, &frame, error))
        if (!read_packet(test, &frame, error))
            return error_prefix(error, "%s: packet %" PRIu64, path, frame.number);
    if (status == CAPTURE_END && capture_get_totals(reader).cut_short)
        return error_set(error, "%s is cut short", path);
    return status == CAPTURE_END;
}

bool case_load_summary(test_case *test, const char *stem, error_line *error)
{
    char path[PATH_MAX];
    case_init(test);
    return path_of(stem, ".case", path, error) && case_read_text(test, path, error);
}

bool case_load(test_case *test, const char *stem, error_line *error)
{
    char path[PATH_MAX];
    if (!case_load_summary(test, stem, error) || !path_of(stem, ".pcapng", path, error))
        return false;
    capture *reader = capture_open_file(path, NULL, error);
    if (!reader)
        return false;
    bool read = read_capture(test, reader, path, error);
    capture_close(reader);
    return read;
}

static bool write_capture(const test_case *test, const char *path, error_line *error)
{
    char comment[BINDING_TEXT_SIZE];
    snprintf(comment, sizeof comment, "%s %d", capture_format, CASE_VERSION);
    pcapng_writer_settings settings = {.application = "ghost-conform", .comment = comment, .raw_ip = true};
    pcapng_writer *writer = pcapng_writer_open(path, &settings, error);
    if (!writer)
        return false;
    for (size_t i = 0; i < test->packets.count; i++) {
        const case_packet *packet = &test->packets.items[i];
        udp_datagram datagram = {packet->source, packet->destination, packet->bytes.data, packet->bytes.size};
        pcapng_writer_add_datagram(writer, CASE_EPOCH + packet->time, &datagram,
                                   case_format_binding(&packet->binding, comment));
    }
    return pcapng_writer_close(writer, error);
}

bool case_save(const test_case *test, const char *stem, error_line *error)
{
    char path[PATH_MAX];
    if (!path_of(stem, ".pcapng", path, error) || !write_capture(test, path, error))
        return false;
    FILE *out = path_of(stem, ".case", path, error) ? output_open(path, error) : NULL;
    if (!out)
        return false;
    case_write_text(test, out);
    return output_close(out, path, error);
}
