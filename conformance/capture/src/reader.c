#include "reader.h"

#include <string.h>

enum {
    MAGIC_SIZE = 4,
    PCAPNG_MAGIC = 0x0a0d0d0a
};

capture_status reader_fail(record_reader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&reader->error, format, arguments);
    va_end(arguments);
    return CAPTURE_FAILED;
}

capture_status reader_input_over(record_reader *reader, bool inside_record)
{
    source_state state = reader->input.plain.state;
    if (state == SOURCE_FAILED)
        return reader_fail(reader, "%s", reader->input.error.text);
    reader->totals.interrupted = state == SOURCE_STOPPED;
    reader->totals.cut_short = state == SOURCE_CUT || (state == SOURCE_ENDED && inside_record);
    return CAPTURE_END;
}

bool reader_is_at_interface(record_reader *reader)
{
    bool is_first = !reader->latest.block.type;
    reader->latest.block.type = is_first ? BLOCK_INTERFACE : BLOCK_PACKET;
    return is_first;
}

static bool explain_format(const uint8_t *magic, error_line *error)
{
    static const struct {
        const char *magic;
        const char *cause;
    } formats[] = {
        {"\xfd\x37zX", "this is compressed with xz; pipe it in from xzcat"},
        {"BZh", "this is compressed with bzip2; pipe it in from bzcat"},
        {"PK\x03\x04", "this is a zip archive; unpack it first"},
        {"GMBU", "this is a Network Monitor capture; convert it with editcap -F pcapng"},
        {"snoo", "this is a snoop capture; convert it with editcap -F pcapng"},
        {"\xff\xfe", "this is UTF-16 text, not a capture; PowerShell's > turns binary output into that"},
    };
    const compression *again = compression_of(magic);
    if (again)
        return error_set(error, "this is compressed twice; unpack it once, which leaves %s", again->name);
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (memcmp(magic, formats[i].magic, strlen(formats[i].magic)) == 0)
            return error_set(error, "%s", formats[i].cause);
    return error_set(error, "this is not a pcap or pcapng capture; unpack an archive, and convert what "
                            "Wireshark can open with editcap -F pcapng");
}

static bool open_format(record_reader *reader)
{
    const uint8_t *magic = source_peek(&reader->input, MAGIC_SIZE);
    if (magic && big32(magic) == PCAPNG_MAGIC)
        return pcapng_open(reader);
    if (magic && pcap_file_has_magic(magic))
        return pcap_file_open(reader);
    return magic && explain_format(magic, &reader->error);
}

/* For an opener that gave no cause, because the input ran out under it. */
static void explain_missing_header(record_reader *reader)
{
    const source *input = &reader->input;
    reader->totals.cut_short = input->plain.state == SOURCE_ENDED || input->plain.state == SOURCE_CUT;
    if (input->error.text[0])
        reader->error = input->error;
    else if (input->plain.state == SOURCE_STOPPED)
        error_set(&reader->error, "interrupted before the capture began");
    else if (input->plain.available == 0 && input->plain.state == SOURCE_ENDED)
        error_set(&reader->error, "it is empty");
    else
        error_set(&reader->error, "it is too short to be a capture");
}

static bool finish_opening(record_reader *reader, bool has_source)
{
    if (has_source && open_format(reader))
        return true;
    if (!reader->error.text[0])
        explain_missing_header(reader);
    return false;
}

bool reader_open_file(record_reader *reader, const char *path, const capture_settings *settings)
{
    return finish_opening(reader, source_open_file(&reader->input, path, settings->stop_requested));
}

bool reader_open_memory(record_reader *reader, const void *bytes, size_t size)
{
    return finish_opening(reader, source_open_memory(&reader->input, bytes, size));
}

void reader_close(record_reader *reader)
{
    libpcap_close(&reader->libpcap);
    pcapng_close(&reader->pcapng);
    source_close(&reader->input);
}
