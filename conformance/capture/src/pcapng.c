/* pcapng blocks. libpcap refuses files whose interfaces differ, which merged captures have. */
#include "reader.h"
#include "support/safe_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    BINARY_RESOLUTION = 0x80,
    NS_PER_SECOND = 1000000000
};

static capture_status damaged(record_reader *reader, const block *in, const char *cause)
{
    return reader_fail(reader, "the block at byte %" PRIu64 " is damaged: %s", in->offset, cause);
}

static capture_status read_block(record_reader *reader, block *in)
{
    const uint8_t *bytes = source_peek(&reader->input, FRAMING_SIZE);
    if (!bytes)
        return reader_input_over(reader, reader->input.plain.available > 0);
    *in = (block){.big = reader->pcapng.big_endian, .offset = reader->input.offset};
    in->type = ordered32(in->big, bytes);
    if (in->type == BLOCK_SECTION) {
        in->big = reader->pcapng.big_endian = big32(bytes + 8) == BYTE_ORDER_MAGIC;
        if (ordered32(in->big, bytes + 8) != BYTE_ORDER_MAGIC)
            return damaged(reader, in, "it has no byte-order mark (was the file copied as text?)");
    }
    uint32_t stated = ordered32(in->big, bytes + 4);
    if (stated < FRAMING_SIZE)
        return damaged(reader, in, "its length is impossible");
    if (stated > CAPTURE_MAX_BLOCK_SIZE)
        return reader_fail(reader,
                           "the block at byte %" PRIu64 " claims %" PRIu32 " bytes; the limit is %d MiB",
                           in->offset, stated, CAPTURE_MAX_BLOCK_SIZE >> 20);
    /* Some writers leave the padding out of the length, and Wireshark accepts that. */
    size_t size = padded4(stated);
    bytes = source_peek(&reader->input, size);
    if (!bytes)
        return reader_input_over(reader, true);
    if (padded4(ordered32(in->big, bytes + size - 4)) != size)
        return damaged(reader, in, "its two lengths differ");
    in->body = bytes + 8;
    in->size = size - FRAMING_SIZE;
    source_skip(&reader->input, size);
    return CAPTURE_FRAME;
}

static capture_status keep_section_comment(record_reader *reader, const block *in)
{
    char *text = calloc(1, in->size);
    if (!text)
        return reader_fail(reader, "out of memory");
    size_t length = 0;
    option found;
    for (size_t at = SECTION_FIELDS; next_option(in, &at, &found);) {
        if (found.code != OPTION_COMMENT)
            continue;
        if (length)
            text[length++] = '\n';
        size_t size = strnlen((const char *)found.value, found.size);
        memcpy(text + length, found.value, size);
        length += size;
    }
    reader->pcapng.section_comment = text;
    return CAPTURE_FRAME;
}

static capture_status read_section(record_reader *reader, const block *in)
{
    if (in->size < SECTION_FIELDS)
        return damaged(reader, in, "it is too short for a section header");
    unsigned major = ordered16(in->big, in->body + 4);
    if (major != 1)
        return reader_fail(reader, "pcapng version %u is not supported; this program reads version 1", major);
    reader->pcapng.section_start = reader->pcapng.interface_count;
    return reader->pcapng.section_comment ? CAPTURE_FRAME : keep_section_comment(reader, in);
}

static capture_status read_interface(record_reader *reader, const block *in)
{
    pcapng_state *state = &reader->pcapng;
    if (in->size < INTERFACE_FIELDS)
        return damaged(reader, in, "it is too short for an interface");
    if (state->interface_count == CAPTURE_MAX_INTERFACES)
        return reader_fail(reader, "the capture has more than the limit of %d interfaces",
                           CAPTURE_MAX_INTERFACES);
    if (state->interface_count == state->interface_capacity) {
        size_t capacity = state->interface_capacity ? 2 * state->interface_capacity : 4;
        pcapng_interface *grown = realloc(state->interfaces, capacity * sizeof *grown);
        if (!grown)
            return reader_fail(reader, "out of memory");
        state->interfaces = grown;
        state->interface_capacity = capacity;
    }
    pcapng_interface *added = &state->interfaces[state->interface_count++];
    *added = (pcapng_interface){.link_type = ordered16(in->big, in->body),
                                .snapshot_length = ordered32(in->big, in->body + 4),
                                .resolution = 6};
    option found;
    for (size_t at = INTERFACE_FIELDS; next_option(in, &at, &found);) {
        if (found.code == IF_NAME)
            safe_text(added->name, sizeof added->name, found.value,
                      strnlen((const char *)found.value, found.size));
        else if (found.code == IF_TSRESOL && found.size == 1)
            added->resolution = found.value[0];
        else if (found.code == IF_FCSLEN && found.size == 1) /* writers give bits, or bytes */
            added->fcs_size = found.value[0] < 8 ? found.value[0] : found.value[0] / 8;
        else if (found.code == IF_TSOFFSET && found.size == 8)
            added->offset_seconds = (int64_t)ordered64(in->big, found.value);
    }
    return CAPTURE_FRAME;
}

static uint64_t multiply_up_to_max(uint64_t a, uint64_t b)
{
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static uint64_t binary_ticks_to_ns(uint64_t ticks, unsigned bits)
{
    /* Finer than this is below a nanosecond, and would overflow the product. */
    const unsigned kept = 34;
    if (bits > kept) {
        ticks = bits - kept < 64 ? ticks >> (bits - kept) : 0;
        bits = kept;
    }
    uint64_t whole = multiply_up_to_max(ticks >> bits, NS_PER_SECOND);
    uint64_t part =
        ((ticks & ((UINT64_C(1) << bits) - 1)) * NS_PER_SECOND + (UINT64_C(1) << bits >> 1)) >> bits;
    return whole > UINT64_MAX - part ? UINT64_MAX : whole + part;
}

static uint64_t ticks_to_ns(uint64_t ticks, unsigned resolution)
{
    if (resolution & BINARY_RESOLUTION)
        return binary_ticks_to_ns(ticks, resolution - BINARY_RESOLUTION);
    for (; resolution < 9; resolution++)
        ticks = multiply_up_to_max(ticks, 10);
    for (; resolution > 9; resolution--)
        ticks /= 10;
    return ticks;
}

/* A time before 1970 or after 2262 stops at that end. */
static int64_t packet_time(const pcapng_interface *from, uint64_t ticks)
{
    int64_t offset = 0;
    int64_t time = 0;
    if (__builtin_mul_overflow(from->offset_seconds, NS_PER_SECOND, &offset))
        return from->offset_seconds < 0 ? 0 : INT64_MAX;
    if (__builtin_add_overflow(ticks_to_ns(ticks, from->resolution), offset, &time))
        return INT64_MAX;
    return time < 0 ? 0 : time;
}

static pcapng_interface *find_interface(pcapng_state *state, uint32_t id)
{
    return id < state->interface_count - state->section_start ? &state->interfaces[state->section_start + id]
                                                              : NULL;
}

static void start_frame(const pcapng_state *state, const pcapng_interface *from, capture_frame *frame)
{
    *frame = (capture_frame){.time_ns = state->last_time_ns,
                             .interface = (uint32_t)(from - state->interfaces),
                             .interface_name = from->name,
                             .link_type = from->link_type,
                             .fcs_size = from->fcs_size,
                             .comments = state->comments};
}

/* All ones stands for "unknown" in the files of some writers. */
static uint64_t drop_count(const block *in, const option *found)
{
    uint64_t count = found->size == 8 ? ordered64(in->big, found->value) : 0;
    return count == UINT64_MAX ? 0 : count;
}

static void read_packet_options(record_reader *reader, const block *in, pcapng_interface *from,
                                capture_frame *frame)
{
    option found;
    for (size_t at = PACKET_FIELDS + padded4(frame->captured_size); next_option(in, &at, &found);) {
        if (found.code == OPTION_COMMENT && frame->comment_count == CAPTURE_MAX_COMMENTS)
            reader->totals.comments_left_out++;
        else if (found.code == OPTION_COMMENT)
            reader->pcapng.comments[frame->comment_count++] =
                (pcapng_comment){(const char *)found.value, found.size};
        else if (found.code == EPB_FLAGS && found.size == 4)
            frame->flags = ordered32(in->big, found.value);
        else if (found.code == EPB_DROPCOUNT)
            from->gaps += drop_count(in, &found);
    }
}

static capture_status read_packet(record_reader *reader, const block *in, capture_frame *frame)
{
    pcapng_state *state = &reader->pcapng;
    if (in->size < PACKET_FIELDS || ordered32(in->big, in->body + 12) > in->size - PACKET_FIELDS)
        return damaged(reader, in, "its packet does not fit in it");
    uint32_t id = in->type == BLOCK_PACKET ? ordered32(in->big, in->body) : ordered16(in->big, in->body);
    pcapng_interface *from = find_interface(state, id);
    if (!from)
        return damaged(reader, in, "its interface was never described");
    uint64_t ticks = (uint64_t)ordered32(in->big, in->body + 4) << 32 | ordered32(in->big, in->body + 8);
    state->last_time_ns = packet_time(from, ticks);
    reader->latest.ticks = from->last_ticks = ticks;
    start_frame(state, from, frame);
    frame->has_time = true;
    frame->captured_size = ordered32(in->big, in->body + 12);
    frame->original_size = ordered32(in->big, in->body + 16);
    frame->bytes = in->body + PACKET_FIELDS;
    read_packet_options(reader, in, from, frame);
    return CAPTURE_FRAME;
}

static capture_status read_simple_packet(record_reader *reader, const block *in, capture_frame *frame)
{
    const pcapng_interface *from = find_interface(&reader->pcapng, 0);
    if (in->size < 4)
        return damaged(reader, in, "its packet does not fit in it");
    if (!from)
        return damaged(reader, in, "its interface was never described");
    start_frame(&reader->pcapng, from, frame);
    reader->latest.ticks = from->last_ticks;
    frame->original_size = ordered32(in->big, in->body);
    frame->captured_size = min_size(frame->original_size, in->size - 4);
    if (from->snapshot_length)
        frame->captured_size = min_size(frame->captured_size, from->snapshot_length);
    frame->bytes = in->body + 4;
    return CAPTURE_FRAME;
}

static void read_statistics(record_reader *reader, const block *in)
{
    pcapng_state *state = &reader->pcapng;
    pcapng_interface *from =
        in->size < STATISTICS_FIELDS ? NULL : find_interface(state, ordered32(in->big, in->body));
    reader->latest.interface = from ? (uint32_t)(from - state->interfaces) : NO_INTERFACE;
    if (!from)
        return;
    option found;
    from->dropped = 0;
    for (size_t at = STATISTICS_FIELDS; next_option(in, &at, &found);)
        if (found.code == ISB_IFDROP || found.code == ISB_OSDROP)
            from->dropped += drop_count(in, &found);
}

static capture_status read_record(record_reader *reader, capture_frame *frame)
{
    const block *in = &reader->latest.block;
    if (reader->pcapng.holds_section) {
        reader->pcapng.holds_section = false;
        return CAPTURE_FRAME;
    }
    capture_status status = read_block(reader, &reader->latest.block);
    if (status != CAPTURE_FRAME)
        return status;
    switch (in->type) {
    case BLOCK_PACKET:
    case BLOCK_OBSOLETE_PACKET:
        return read_packet(reader, in, frame);
    case BLOCK_SIMPLE_PACKET:
        return read_simple_packet(reader, in, frame);
    case BLOCK_SECTION:
        return read_section(reader, in);
    case BLOCK_INTERFACE:
        return read_interface(reader, in);
    case BLOCK_STATISTICS:
        read_statistics(reader, in);
        return CAPTURE_FRAME;
    default:
        return CAPTURE_FRAME;
    }
}

bool pcapng_open(record_reader *reader)
{
    block *in = &reader->latest.block;
    reader->read_record = read_record;
    reader->pcapng.holds_section = true;
    return read_block(reader, in) == CAPTURE_FRAME && read_section(reader, in) == CAPTURE_FRAME;
}

uint64_t pcapng_dropped(const pcapng_state *state)
{
    uint64_t total = 0;
    /* Both figures count the same losses. */
    for (size_t i = 0; i < state->interface_count; i++) {
        const pcapng_interface *each = &state->interfaces[i];
        total += each->dropped > each->gaps ? each->dropped : each->gaps;
    }
    return total;
}

void pcapng_close(pcapng_state *state)
{
    free(state->interfaces);
    free(state->section_comment);
}
