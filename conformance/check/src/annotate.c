#include "check/annotate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NOTES = 256
};

struct annotator {
    pcapng_writer *writer;
    uint32_t interfaces[CAPTURE_MAX_INTERFACES]; /* the writer's number plus 1, or 0 */
    size_t note_count;
    error_line notes[MAX_NOTES];
    pcapng_comment comments[CAPTURE_MAX_COMMENTS + MAX_NOTES];
};

annotator *annotator_open(const char *path, const capture *source, bool live, error_line *error)
{
    annotator *output = calloc(1, sizeof *output);
    if (!output) {
        error_set(error, "out of memory");
        return NULL;
    }
    const char *comment = capture_section_comment(source);
    pcapng_writer_settings settings = {.application = "ghost-conform " GHOST_VERSION_STRING,
                                       .comment = *comment ? comment : NULL,
                                       .flush_each_packet = live};
    output->writer = pcapng_writer_open(path, &settings, error);
    if (output->writer)
        return output;
    free(output);
    return NULL;
}

void annotator_note(annotator *output, const char *format, ...)
{
    if (output->note_count == MAX_NOTES) {
        error_set(&output->notes[MAX_NOTES - 1], "Further findings on this packet are left out");
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&output->notes[output->note_count++], format, arguments);
    va_end(arguments);
}

static bool has_comment(const capture_frame *frame, pcapng_comment comment)
{
    for (size_t i = 0; i < frame->comment_count; i++)
        if (frame->comments[i].size == comment.size &&
            memcmp(frame->comments[i].text, comment.text, comment.size) == 0)
            return true;
    return false;
}

static size_t gather_comments(annotator *output, const capture_frame *frame)
{
    size_t count = 0;
    for (; count < frame->comment_count; count++)
        output->comments[count] = frame->comments[count];
    for (size_t i = 0; i < output->note_count; i++) {
        pcapng_comment note = {output->notes[i].text, strlen(output->notes[i].text)};
        if (!has_comment(frame, note))
            output->comments[count++] = note;
    }
    output->note_count = 0;
    return count;
}

bool annotator_add_frame(annotator *output, const capture_frame *frame, error_line *error)
{
    uint32_t *interface = &output->interfaces[frame->interface];
    const char *name = *frame->interface_name ? frame->interface_name : NULL;
    if (!*interface && pcapng_writer_add_interface(output->writer, frame->link_type, name, interface))
        ++*interface;
    pcapng_frame copy = {
        .interface = *interface - 1,
        .time_ns = frame->time_ns,
        .bytes = frame->bytes,
        .captured_size = frame->captured_size,
        .original_size = frame->original_size,
        .flags = frame->flags,
        .comments = output->comments,
        .comment_count = gather_comments(output, frame),
    };
    if (pcapng_writer_add_frame(output->writer, &copy))
        return true;
    /* Closing is what names the failure. */
    pcapng_writer_close(output->writer, error);
    output->writer = NULL;
    return false;
}

bool annotator_close(annotator *output, error_line *error)
{
    bool written = !output || pcapng_writer_close(output->writer, error);
    free(output);
    return written;
}
