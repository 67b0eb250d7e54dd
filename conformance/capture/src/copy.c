#include "state.h"

#include <string.h>

enum {
    SHB_USERAPPL = 4,
    NANOSECONDS = 9,
    OPTION_CUSTOM_TEXT = 2988,
    OPTION_CUSTOM_BYTES = 2989,
    OPTION_NOT_TO_COPY = 0x4000
};

struct capture_copy {
    capture *source;
    pcapng_writer *writer;
    const char *application;
    bool has_section, out_of_memory;
    uint32_t first_interface; /* of the section */
    LIST(uint8_t) body;
};

static void put(capture_copy *copy, const void *bytes, size_t size)
{
    copy->out_of_memory |= !list_reserve(&copy->body.items, &copy->body.capacity, copy->body.count + size, 1);
    if (copy->out_of_memory || !size)
        return;
    memcpy(copy->body.items + copy->body.count, bytes, size);
    copy->body.count += size;
}

static void pad(capture_copy *copy)
{
    put(copy, "\0\0", padded4(copy->body.count) - copy->body.count);
}

static void put32(capture_copy *copy, uint32_t value)
{
    put(copy,
        (uint8_t[]){(uint8_t)value, (uint8_t)(value >> 8), (uint8_t)(value >> 16), (uint8_t)(value >> 24)},
        4);
}

/* `widths` has a digit for each integer that the bytes begin with. */
static void put_converted(capture_copy *copy, bool big, const char *widths, const uint8_t *bytes, size_t size)
{
    for (; big && *widths && (size_t)(*widths - '0') <= size; widths++) {
        size_t width = (size_t)(*widths - '0');
        for (size_t i = width; i > 0; i--)
            put(copy, bytes + i - 1, 1);
        bytes += width;
        size -= width;
    }
    put(copy, bytes, size);
    pad(copy);
}

static void put_option(capture_copy *copy, uint16_t code, const void *value, size_t size)
{
    size = min_size(size, UINT16_MAX);
    put32(copy, code | (uint32_t)size << 16);
    put_converted(copy, false, "", value, size);
}

static const char *option_widths(uint32_t type, uint16_t code)
{
    enum {
        CODES = 18
    };
    static const char *const of_interface[CODES] = {[8] = "8", [10] = "4", [14] = "8", [16] = "8", "8"};
    static const char *const of_packet[CODES] = {[2] = "4", [4] = "8", "8", "4", [8] = "44"};
    static const char *const of_statistics[CODES] = {[2] = "44", "44", "8", "8", "8", "8", "8"};
    unsigned plain = code & ~(unsigned)OPTION_NOT_TO_COPY;
    if (plain == OPTION_CUSTOM_TEXT || plain == OPTION_CUSTOM_BYTES)
        return "4";
    const char *const *table = type == BLOCK_INTERFACE    ? of_interface
                               : type == BLOCK_STATISTICS ? of_statistics
                               : is_packet_block(type)    ? of_packet
                                                          : NULL;
    return table && code < CODES && table[code] ? table[code] : "";
}

/* Leaves out the option that ends the list. Returns where that one is. */
static size_t put_options(capture_copy *copy, const block *in, size_t at)
{
    option found;
    while (next_option(in, &at, &found)) {
        put32(copy, found.code | (uint32_t)found.size << 16);
        put_converted(copy, in->big, option_widths(in->type, found.code), found.value, found.size);
    }
    return at;
}

static void end_options(capture_copy *copy, size_t start)
{
    if (copy->body.count > start)
        put32(copy, OPTION_END);
}

static bool write_block(capture_copy *copy, uint32_t type)
{
    size_t size = copy->body.count;
    copy->body.count = 0;
    return !copy->out_of_memory && pcapng_writer_add_block(copy->writer, type, copy->body.items, size);
}

/* `in` may be NULL. The section's length is not stated, since comments change it. */
static void write_section(capture_copy *copy, const block *in)
{
    put32(copy, BYTE_ORDER_MAGIC);
    put32(copy, 1);
    put32(copy, UINT32_MAX);
    put32(copy, UINT32_MAX);
    if (in)
        put_options(copy, in, SECTION_FIELDS);
    else
        put_option(copy, SHB_USERAPPL, copy->application, strlen(copy->application));
    end_options(copy, SECTION_FIELDS);
    write_block(copy, BLOCK_SECTION);
    copy->has_section = true;
}

static void describe_interface(capture_copy *copy, const capture_frame *like)
{
    put32(copy, like->link_type);
    put32(copy, 0); /* no snapshot length */
    if (*like->interface_name)
        put_option(copy, IF_NAME, like->interface_name, strlen(like->interface_name));
    put_option(copy, IF_TSRESOL, &(uint8_t){NANOSECONDS}, 1);
    if (like->fcs_size)
        put_option(copy, IF_FCSLEN, &like->fcs_size, 1);
    put32(copy, OPTION_END);
}

static void put_options_from(capture_copy *copy, const block *in, size_t at)
{
    size_t start = copy->body.count;
    put_options(copy, in, at);
    end_options(copy, start);
}

static void put_body(capture_copy *copy, const record *latest)
{
    const block *in = &latest->block;
    if (in->type == BLOCK_STATISTICS && latest->interface != NO_INTERFACE) {
        put32(copy, latest->interface - copy->first_interface);
        put_converted(copy, in->big, "44", in->body + 4, STATISTICS_FIELDS - 4);
        put_options_from(copy, in, STATISTICS_FIELDS);
    } else if (!in->big) {
        put(copy, in->body, in->size);
    } else if (in->type == BLOCK_INTERFACE) {
        put_converted(copy, true, "224", in->body, INTERFACE_FIELDS);
        put_options_from(copy, in, INTERFACE_FIELDS);
    } else if (in->type == BLOCK_NAMES) {
        /* Its records are laid out as options are. */
        size_t end = put_options(copy, in, 0);
        put32(copy, OPTION_END);
        put_options_from(copy, in, end + 4);
    } else if (in->type == BLOCK_SECRETS && in->size >= 8) {
        size_t size = 8 + min_size(big32(in->body + 4), in->size - 8);
        put_converted(copy, true, "44", in->body, size);
        put_options_from(copy, in, padded4(size));
    } else {
        bool is_custom = in->type == BLOCK_CUSTOM || in->type == BLOCK_CUSTOM_PRIVATE;
        put_converted(copy, true, is_custom ? "4" : "", in->body, in->size);
    }
}

void copy_block(capture_copy *copy)
{
    const merge *inputs = &copy->source->inputs;
    const merged_input *from = copy->source->from;
    const block *in = &from->reader->latest.block;
    if (in->type == BLOCK_SECTION) {
        if (copy->has_section && inputs->count > 1)
            return;
        copy->first_interface = inputs->interface_count;
        write_section(copy, in);
        return;
    }
    if (!copy->has_section)
        write_section(copy, NULL);
    if (in->body)
        put_body(copy, &from->reader->latest);
    else
        describe_interface(copy, &from->frame);
    write_block(copy, in->type);
}

bool capture_copy_add_frame(capture_copy *copy, const capture_frame *frame, const pcapng_comment *comments,
                            size_t count)
{
    const record *latest = &copy->source->from->reader->latest;
    const block *in = &latest->block;
    uint64_t ticks = in->body ? latest->ticks : (uint64_t)frame->time_ns;
    put32(copy, frame->interface - copy->first_interface);
    put32(copy, (uint32_t)(ticks >> 32));
    put32(copy, (uint32_t)ticks);
    put32(copy, (uint32_t)frame->captured_size);
    put32(copy, (uint32_t)frame->original_size);
    put_converted(copy, false, "", frame->bytes, frame->captured_size);
    size_t options = copy->body.count;
    if (in->body && in->type != BLOCK_SIMPLE_PACKET)
        put_options(copy, in, options);
    for (size_t i = 0; i < count; i++)
        put_option(copy, OPTION_COMMENT, comments[i].text, comments[i].size);
    end_options(copy, options);
    return write_block(copy, BLOCK_PACKET);
}

capture_copy *capture_copy_open(const char *path, capture *reader, const char *application, bool live,
                                error_line *error)
{
    capture_copy *copy = calloc(1, sizeof *copy);
    if (!copy) {
        error_set(error, "out of memory");
        return NULL;
    }
    pcapng_writer_settings settings = {.flush_each_packet = live, .no_section = true};
    *copy = (capture_copy){
        .source = reader, .writer = pcapng_writer_open(path, &settings, error), .application = application};
    if (copy->writer)
        return reader->copy = copy;
    free(copy);
    return NULL;
}

bool capture_copy_close(capture_copy *copy, error_line *error)
{
    if (!copy)
        return true;
    if (!copy->has_section)
        write_section(copy, NULL);
    bool written = pcapng_writer_close(copy->writer, error) &&
                   (!copy->out_of_memory || error_set(error, "out of memory"));
    copy->source->copy = NULL;
    free(copy->body.items);
    free(copy);
    return written;
}
