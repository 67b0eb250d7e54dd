/* Classic pcap files. libpcap reads them only from a FILE, which most systems cannot lay over a source. */
#include "bytes.h"
#include "reader.h"

#include <inttypes.h>

#define MAGIC_MICROSECONDS 0xa1b2c3d4
#define MAGIC_NANOSECONDS 0xa1b23c4d
#define MAGIC_LONG_HEADERS 0xa1b2cd34 /* of some old Linux systems and routers */

enum {
    FILE_HEADER_SIZE = 24,
    VERSION_OFFSET = 4,
    LINK_TYPE_OFFSET = 20,
    LINK_TYPE_HAS_FCS = 1 << 26,
    RECORD_HEADER_SIZE = 16,
    LONG_RECORD_HEADER_SIZE = 24
};

static bool is_magic(uint32_t magic)
{
    return magic == MAGIC_MICROSECONDS || magic == MAGIC_NANOSECONDS || magic == MAGIC_LONG_HEADERS;
}

bool pcap_file_has_magic(const uint8_t *magic)
{
    return is_magic(big32(magic)) || is_magic(little32(magic));
}

/* A record has no second length to check it by, so a size that no capturing tool writes is the one sign of
 * damage. */
static uint32_t largest_packet(uint16_t link_type)
{
    const uint16_t dbus = 231;
    const uint16_t usbpcap = 249;
    const uint16_t ebhscr = 279;
    return link_type == dbus || link_type == usbpcap || link_type == ebhscr ? CAPTURE_MAX_BLOCK_SIZE
                                                                            : 256 << 10;
}

/* The file's snapshot length is not heeded, since not every writer keeps to it. */
static capture_status read_record(record_reader *reader, capture_frame *frame)
{
    const pcap_file_state *state = &reader->pcap_file;
    source *input = &reader->input;
    *frame =
        (capture_frame){.interface_name = "", .link_type = state->link_type, .fcs_size = state->fcs_size};
    if (reader_is_at_interface(reader))
        return CAPTURE_FRAME;
    const uint8_t *header = source_peek(input, state->record_header_size);
    if (!header)
        return reader_input_over(reader, input->plain.available > 0);
    int64_t seconds = ordered32(state->big_endian, header);
    int64_t ticks = ordered32(state->big_endian, header + 4);
    uint32_t first = ordered32(state->big_endian, header + 8);
    uint32_t second = ordered32(state->big_endian, header + 12);
    bool is_swapped = state->may_swap_sizes && first > second;
    uint32_t captured = is_swapped ? second : first;
    if (captured > largest_packet(state->link_type))
        return reader_fail(reader,
                           "the capture is damaged: the packet at byte %" PRIu64 " claims %" PRIu32
                           " bytes; the limit is %" PRIu32,
                           input->offset, captured, largest_packet(state->link_type));
    size_t size = (size_t)state->record_header_size + captured;
    const uint8_t *whole = source_peek(input, size);
    if (!whole)
        return reader_input_over(reader, true);
    source_skip(input, size);
    frame->time_ns = seconds * 1000000000 + ticks * state->tick_ns;
    frame->has_time = true;
    frame->bytes = whole + state->record_header_size;
    frame->captured_size = captured;
    frame->original_size = is_swapped ? first : second;
    return CAPTURE_FRAME;
}

bool pcap_file_open(record_reader *reader)
{
    const uint8_t *header = source_peek(&reader->input, FILE_HEADER_SIZE);
    if (!header)
        return false;
    bool big_endian = is_magic(big32(header));
    uint32_t magic = ordered32(big_endian, header);
    unsigned major = ordered16(big_endian, header + VERSION_OFFSET);
    unsigned minor = ordered16(big_endian, header + VERSION_OFFSET + 2);
    uint32_t link = ordered32(big_endian, header + LINK_TYPE_OFFSET);
    bool is_from_dgux = major == 543 && minor == 0;
    if (!is_from_dgux && (major != 2 || minor > 4))
        return error_set(&reader->error, "this is pcap of version %u.%u; 2.0 to 2.4 are known", major, minor);
    reader->pcap_file = (pcap_file_state){
        .big_endian = big_endian,
        .may_swap_sizes = minor < 4,
        .record_header_size = magic == MAGIC_LONG_HEADERS ? LONG_RECORD_HEADER_SIZE : RECORD_HEADER_SIZE,
        .fcs_size = link & LINK_TYPE_HAS_FCS ? (uint8_t)(2 * (link >> 28)) : 0,
        .link_type = (uint16_t)link,
        .tick_ns = magic == MAGIC_NANOSECONDS ? 1 : 1000};
    source_skip(&reader->input, FILE_HEADER_SIZE);
    reader->read_record = read_record;
    return true;
}
