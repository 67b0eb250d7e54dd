/* What a capture is made of. */
#ifndef CAPTURE_STATE_H
#define CAPTURE_STATE_H

#include "capture/copy.h"
#include "decode.h"
#include "merge.h"

struct capture {
    merge inputs;
    const merged_input *from; /* of the latest record */
    capture_status status;
    error_line error;
    capture_totals totals;
    capture_copy *copy; /* or NULL */
    capture_decoder *decoder;
};

/* For the latest record, which is no packet. A failure shows with the next frame, or on closing. */
void copy_block(capture_copy *copy);

#endif
