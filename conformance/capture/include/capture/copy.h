/* Writes a capture again as little-endian pcapng while it is read, with every block and option, and so with
 * the same packet numbers. Several files become one section, under the header of the first. */
#ifndef CAPTURE_COPY_H
#define CAPTURE_COPY_H

#include "capture/capture.h"

typedef struct capture_copy capture_copy;

/* Call it before the first capture_next, which then copies all that is no packet. `application` is named in
 * the header if the source has none. Close the copy before the source. */
capture_copy *capture_copy_open(const char *path, capture *reader, const char *application, bool live,
                                error_line *error);
/* Copies the frame that capture_next just gave, with more comments. Closing names the cause of a failure. */
bool capture_copy_add_frame(capture_copy *copy, const capture_frame *frame, const pcapng_comment *comments,
                            size_t count);
/* NULL succeeds. */
bool capture_copy_close(capture_copy *copy, error_line *error);

#endif
