/* Writes a capture again with findings as packet comments, for a Wireshark that lacks the plugin. */
#ifndef CHECK_ANNOTATE_H
#define CHECK_ANNOTATE_H

#include "capture/capture.h"

typedef struct annotator annotator;

annotator *annotator_open(const char *path, capture *source, bool live, error_line *error);
/* A comment for the next frame. */
void annotator_note(annotator *output, const char *format, ...) PRINTF_LIKE(2, 3);
/* Keeps the frame's own comments, and adds those notes that are not among them. */
bool annotator_add_frame(annotator *output, const capture_frame *frame, error_line *error);
/* NULL succeeds. */
bool annotator_close(annotator *output, error_line *error);

#endif
