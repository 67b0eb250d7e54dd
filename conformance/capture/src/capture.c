#include "state.h"

#include <inttypes.h>
#include <string.h>

enum {
    FRAMES_TO_LEARN_FROM = 256
};

static capture *create(const char *name, const capture_settings *settings, error_line *error)
{
    capture *reader = calloc(1, sizeof *reader);
    if (reader && settings)
        reader->inputs.settings = *settings;
    if (reader && (reader->decoder = capture_decoder_create(reader->inputs.settings.heeds_checksums)))
        return reader;
    free(reader);
    error_set(error, "%s: out of memory", name);
    return NULL;
}

static capture *abandon(capture *reader)
{
    capture_close(reader);
    return NULL;
}

/* Looks ahead in a file, so that damage to the very first frames is told too. */
static void learn_checksums(capture *reader)
{
    const char *path = merge_first_file(&reader->inputs);
    capture *ahead = path ? create(path, &reader->inputs.settings, NULL) : NULL;
    if (ahead && merge_open_files(&ahead->inputs, &path, 1, NULL)) {
        capture_frame frame;
        for (int i = 0; i < FRAMES_TO_LEARN_FROM && capture_next(ahead, &frame, NULL) == CAPTURE_FRAME; i++)
            continue;
        memcpy(reader->decoder->tallies, ahead->decoder->tallies, sizeof reader->decoder->tallies);
    }
    capture_close(ahead);
}

capture *capture_open_files(const char *const *paths, size_t count, const capture_settings *settings,
                            error_line *error)
{
    capture *reader = create(count ? paths[0] : "", settings, error);
    if (!reader || !merge_open_files(&reader->inputs, paths, count, error))
        return abandon(reader);
    if (reader->inputs.settings.heeds_checksums)
        learn_checksums(reader);
    return reader;
}

capture *capture_open_file(const char *path, const capture_settings *settings, error_line *error)
{
    return capture_open_files(&path, 1, settings, error);
}

capture *capture_open_memory(const char *name, const void *bytes, size_t size, error_line *error)
{
    capture *reader = create(name, NULL, error);
    return reader && merge_open_memory(&reader->inputs, name, bytes, size, error) ? reader : abandon(reader);
}

capture *capture_open_live(const char *interface, const capture_settings *settings, error_line *error)
{
    capture *reader = create(interface, settings, error);
    return reader && merge_open_live(&reader->inputs, interface, error) ? reader : abandon(reader);
}

void capture_close(capture *reader)
{
    if (!reader)
        return;
    merge_close(&reader->inputs);
    capture_decoder_destroy(reader->decoder);
    free(reader);
}

static void count_in(capture_counts *all, capture_protocol seen)
{
    if (!seen.numbering)
        return;
    struct capture_count *counts = all->counts;
    size_t i = 0;
    while (i < all->size &&
           (counts[i].protocol.numbering != seen.numbering || counts[i].protocol.number != seen.number))
        i++;
    if (i == all->size) {
        all->size += all->size < CAPTURE_MAX_NAMED;
        i = all->size - 1;
        counts[i] = (struct capture_count){.protocol = seen};
    }
    struct capture_count counted = {seen, counts[i].packets + 1};
    for (; i > 0 && counts[i - 1].packets < counted.packets; i--)
        counts[i] = counts[i - 1];
    counts[i] = counted;
}

static capture_status count_decoded(capture *reader, const capture_frame *frame, bool is_decoded)
{
    if (!is_decoded) {
        error_set(&reader->error, "%s: packet %" PRIu64 ": out of memory", reader->from->name,
                  reader->from->last_number);
        return CAPTURE_FAILED;
    }
    capture_totals *totals = &reader->totals;
    totals->by_content[frame->content]++;
    totals->by_damage[frame->damage]++;
    totals->cut_datagrams += frame->content == CAPTURE_UDP && frame->udp.captured_size < frame->udp.size;
    count_in(frame->content == CAPTURE_UNKNOWN_LINK ? &totals->unknown_links : &totals->unopened,
             frame->unopened);
    count_in(&totals->searched, frame->searched);
    return CAPTURE_FRAME;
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
    reader->totals.packets++;
    count_in(&reader->totals.links, (capture_protocol){CAPTURE_LINK_TYPE, frame->link_type});
    return count_decoded(reader, frame, capture_decode(reader->decoder, frame));
}

capture_status capture_next(capture *reader, capture_frame *frame, error_line *error)
{
    if (reader->status == CAPTURE_FRAME)
        reader->status = read_and_decode(reader, frame);
    if (reader->status == CAPTURE_FAILED)
        error_set(error, "%s", reader->error.text);
    return reader->status;
}

capture_status capture_next_in_frame(capture *reader, capture_frame *frame, error_line *error)
{
    if (!capture_decoder_has_more(reader->decoder))
        return CAPTURE_END;
    reader->status = count_decoded(reader, frame, capture_decode_more(reader->decoder, frame));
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
    totals.incomplete_datagrams = reader->decoder->fragments.incomplete;
    totals.evicted_datagrams = reader->decoder->fragments.evicted;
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
