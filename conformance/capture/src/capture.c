#include "state.h"

#include <inttypes.h>

static capture *create(const char *name, const capture_settings *settings, error_line *error)
{
    capture *reader = calloc(1, sizeof *reader);
    if (!reader)
        error_set(error, "%s: out of memory", name);
    else if (settings)
        reader->inputs.settings = *settings;
    return reader;
}

static capture *give_up(capture *reader)
{
    capture_close(reader);
    return NULL;
}

capture *capture_open_files(const char *const *paths, size_t count, const capture_settings *settings,
                            error_line *error)
{
    capture *reader = create(paths[0], settings, error);
    return reader && merge_open_files(&reader->inputs, paths, count, error) ? reader : give_up(reader);
}

capture *capture_open_file(const char *path, const capture_settings *settings, error_line *error)
{
    return capture_open_files(&path, 1, settings, error);
}

capture *capture_open_memory(const char *name, const void *bytes, size_t size, error_line *error)
{
    capture *reader = create(name, NULL, error);
    return reader && merge_open_memory(&reader->inputs, name, bytes, size, error) ? reader : give_up(reader);
}

capture *capture_open_live(const char *interface, const capture_settings *settings, error_line *error)
{
    capture *reader = create(interface, settings, error);
    return reader && merge_open_live(&reader->inputs, interface, error) ? reader : give_up(reader);
}

void capture_close(capture *reader)
{
    if (!reader)
        return;
    merge_close(&reader->inputs);
    decoder_release(&reader->decoder);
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

static capture_status read_packet(capture *reader, capture_frame *frame)
{
    capture_status status;
    while ((status = merge_next(&reader->inputs, &reader->from, &reader->error)) == CAPTURE_FRAME) {
        if (is_packet_block(reader->from->reader->latest.block.type)) {
            *frame = reader->from->frame;
            if (frame->original_size < frame->captured_size)
                frame->original_size = frame->captured_size;
            break;
        }
        if (reader->copy)
            copy_block(reader->copy);
    }
    return status;
}

static capture_status read_and_decode(capture *reader, capture_frame *frame)
{
    capture_status status = read_packet(reader, frame);
    if (status != CAPTURE_FRAME)
        return status;
    if (!decode_frame(&reader->decoder, frame)) {
        error_set(&reader->error, "%s: packet %" PRIu64 ": out of memory", reader->from->name,
                  reader->from->last_number);
        return CAPTURE_FAILED;
    }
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
        error_set(error, "%s", reader->error.text);
    return reader->status;
}

bool capture_locate(const capture *reader, uint64_t number, capture_place *place)
{
    return merge_locate(&reader->inputs, number, place);
}

capture_totals capture_get_totals(capture *reader)
{
    capture_totals totals = reader->totals;
    merge_add_totals(&reader->inputs, &totals);
    totals.incomplete_datagrams = reader->decoder.fragments.incomplete;
    totals.evicted_datagrams = reader->decoder.fragments.evicted;
    return totals;
}

void capture_get_progress(const capture *reader, uint64_t *done, uint64_t *total)
{
    *done = merge_bytes_read(&reader->inputs);
    *total = reader->inputs.size;
}

const char *capture_section_comment(const capture *reader)
{
    const record_reader *only = reader->inputs.count == 1 ? reader->inputs.inputs->reader : NULL;
    return only && only->pcapng.section_comment ? only->pcapng.section_comment : "";
}
