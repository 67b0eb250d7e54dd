#include "bytes.h"
#include "reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAGIC_SIZE = 4,
    PCAPNG_MAGIC = 0x0a0d0d0a
};

capture_status reader_fail(capture *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&reader->error, format, arguments);
    va_end(arguments);
    return CAPTURE_FAILED;
}

capture_status reader_input_over(capture *reader, bool inside_record)
{
    source_state state = reader->input.plain.state;
    if (state == SOURCE_FAILED)
        return reader_fail(reader, "%s", reader->input.error.text);
    reader->totals.interrupted = state == SOURCE_STOPPED;
    reader->totals.cut_short = state == SOURCE_CUT || (state == SOURCE_ENDED && inside_record);
    return CAPTURE_END;
}

static bool is_pcap_magic(uint32_t magic)
{
    /* Microseconds, nanoseconds, and the format of some old Linux systems and routers. */
    return magic == 0xa1b2c3d4 || magic == 0xa1b23c4d || magic == 0xa1b2cd34;
}

static bool explain_format(const uint8_t *magic, error_line *error)
{
    static const struct {
        const char *magic;
        const char *cause;
    } formats[] = {
        {"\x28\xb5\x2f\xfd", "this is compressed with zstd; pipe it in from zstdcat"},
        {"\x04\x22\x4d\x18", "this is compressed with LZ4; pipe it in from lz4cat"},
        {"\xfd\x37zX", "this is compressed with xz; pipe it in from xzcat"},
        {"BZh", "this is compressed with bzip2; pipe it in from bzcat"},
        {"\x1f\x8b", "this is compressed twice; pipe it in from zcat"},
        {"PK\x03\x04", "this is a zip archive; unpack it first"},
        {"GMBU", "this is a Network Monitor capture; convert it with editcap -F pcapng"},
        {"snoo", "this is a snoop capture; convert it with editcap -F pcapng"},
        {"\xff\xfe", "this is UTF-16 text, not a capture; PowerShell's > turns binary output into that"},
    };
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (memcmp(magic, formats[i].magic, strlen(formats[i].magic)) == 0)
            return error_set(error, "%s", formats[i].cause);
    return error_set(error, "this is not a pcap or pcapng capture");
}

static bool open_format(capture *reader)
{
    const uint8_t *magic = source_peek(&reader->input, MAGIC_SIZE);
    if (magic && big32(magic) == PCAPNG_MAGIC)
        return pcapng_open(reader);
    if (magic && (is_pcap_magic(big32(magic)) || is_pcap_magic(little32(magic))))
        return libpcap_open_file(reader, is_pcap_magic(big32(magic)));
    return magic && explain_format(magic, &reader->error);
}

/* For an opener that gave no cause, because the input ran out under it. */
static void explain_missing_header(capture *reader)
{
    const source *input = &reader->input;
    if (input->error.text[0])
        reader->error = input->error;
    else if (input->plain.state == SOURCE_STOPPED)
        error_set(&reader->error, "interrupted before the capture began");
    else if (input->plain.available == 0 && input->plain.state == SOURCE_ENDED)
        error_set(&reader->error, "it is empty");
    else
        error_set(&reader->error, "it is too short to be a capture");
}

static capture *create(const char *name, error_line *error)
{
    capture *reader = calloc(1, sizeof *reader);
    char *copy = strdup(name);
    if (!reader || !copy) {
        free(reader);
        free(copy);
        error_set(error, "%s: out of memory", name);
        return NULL;
    }
    reader->name = copy;
    return reader;
}

static capture *finish_opening(capture *reader, bool opened, error_line *error)
{
    if (opened)
        return reader;
    if (!reader->error.text[0])
        explain_missing_header(reader);
    error_set(error, "%s: %s", reader->name, reader->error.text);
    capture_close(reader);
    return NULL;
}

capture *capture_open_file(const char *path, const capture_settings *settings, error_line *error)
{
    capture *reader = create(strcmp(path, "-") == 0 ? "standard input" : path, error);
    if (!reader)
        return NULL;
    bool opened = source_open_file(&reader->input, path, settings ? settings->stop_requested : NULL);
    return finish_opening(reader, opened && open_format(reader), error);
}

capture *capture_open_memory(const char *name, const void *bytes, size_t size, error_line *error)
{
    capture *reader = create(name, error);
    if (!reader)
        return NULL;
    return finish_opening(reader, source_open_memory(&reader->input, bytes, size) && open_format(reader),
                          error);
}

capture *capture_open_live(const char *interface, const capture_settings *settings, error_line *error)
{
    static const capture_settings defaults = {0};
    capture *reader = create(interface, error);
    if (!reader)
        return NULL;
    return finish_opening(reader, libpcap_open_live(reader, settings ? settings : &defaults), error);
}

void capture_close(capture *reader)
{
    if (!reader)
        return;
    libpcap_close(&reader->libpcap);
    pcapng_close(&reader->pcapng);
    source_close(&reader->input);
    decoder_release(&reader->decoder);
    free(reader->name);
    free(reader);
}

static void count_unknown_link(capture_totals *totals, uint16_t link_type)
{
    size_t i = 0;
    while (i < totals->unknown_link_count && totals->unknown_links[i].link_type != link_type)
        i++;
    if (i == CAPTURE_MAX_NAMED_LINK_TYPES)
        return;
    totals->unknown_link_count += i == totals->unknown_link_count;
    totals->unknown_links[i].link_type = link_type;
    totals->unknown_links[i].packets++;
}

static capture_status read_and_decode(capture *reader, capture_frame *frame)
{
    capture_status status = reader->read_frame(reader, frame);
    if (status != CAPTURE_FRAME)
        return status;
    if (frame->original_size < frame->captured_size)
        frame->original_size = frame->captured_size;
    if (!decode_frame(&reader->decoder, frame))
        return reader_fail(reader, "out of memory");
    frame->number = ++reader->last_number;
    capture_totals *totals = &reader->totals;
    totals->packets++;
    totals->by_content[frame->content]++;
    totals->cut_datagrams += frame->content == CAPTURE_UDP && frame->udp.captured_size < frame->udp.size;
    if (frame->content == CAPTURE_UNKNOWN_LINK)
        count_unknown_link(totals, frame->link_type);
    return CAPTURE_FRAME;
}

capture_status capture_next(capture *reader, capture_frame *frame, error_line *error)
{
    if (reader->status == CAPTURE_FRAME)
        reader->status = read_and_decode(reader, frame);
    if (reader->status == CAPTURE_FAILED)
        error_set(error, "%s: after packet %" PRIu64 ": %s", reader->name, reader->last_number,
                  reader->error.text);
    return reader->status;
}

capture_totals capture_get_totals(capture *reader)
{
    capture_totals totals = reader->totals;
    totals.dropped = pcapng_dropped(&reader->pcapng) + libpcap_dropped(&reader->libpcap);
    totals.incomplete_datagrams = reader->decoder.fragments.incomplete;
    totals.evicted_datagrams = reader->decoder.fragments.evicted;
    return totals;
}

void capture_get_progress(const capture *reader, uint64_t *done, uint64_t *total)
{
    *done = reader->input.bytes_read;
    *total = reader->input.size;
}

const char *capture_section_comment(const capture *reader)
{
    return reader->pcapng.section_comment ? reader->pcapng.section_comment : "";
}
