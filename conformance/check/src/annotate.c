#include "check/annotate.h"

#include "capture/copy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NOTES = 256
};

struct annotator {
    capture_copy *copy;
    size_t note_count;
    error_line notes[MAX_NOTES];
    pcapng_comment comments[MAX_NOTES];
};

annotator *annotator_open(const char *path, capture *source, bool live, error_line *error)
{
    annotator *output = calloc(1, sizeof *output);
    if (!output) {
        error_set(error, "out of memory");
        return NULL;
    }
    output->copy = capture_copy_open(path, source, "ghost-conform " GHOST_VERSION_STRING, live, error);
    if (output->copy)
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
    size_t count = gather_comments(output, frame);
    if (capture_copy_add_frame(output->copy, frame, output->comments, count))
        return true;
    /* Closing is what names the failure. */
    capture_copy_close(output->copy, error);
    output->copy = NULL;
    return false;
}

bool annotator_close(annotator *output, error_line *error)
{
    bool written = !output || capture_copy_close(output->copy, error);
    free(output);
    return written;
}
