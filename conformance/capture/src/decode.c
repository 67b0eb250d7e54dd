#include "decode.h"

enum {
    FLAGS_DIRECTION = 3,
    FLAGS_CRC_ERROR = 1 << 24
};

bool decode_frame(decoder *state, capture_frame *frame)
{
    packet in = {.rest = {frame->bytes, frame->captured_size, frame->original_size},
                 .next = layer_for_link_type(frame->link_type),
                 .frame = frame,
                 .fragments = &state->fragments};
    uint32_t direction = frame->flags & FLAGS_DIRECTION;
    frame->udp.direction = direction == FLAGS_DIRECTION ? CAPTURE_UNDIRECTED : (capture_direction)direction;
    frame->content = in.next ? CAPTURE_OTHER : CAPTURE_UNKNOWN_LINK;
    if (in.next && frame->flags & FLAGS_CRC_ERROR)
        conclude(&in, CAPTURE_DAMAGED);
    for (int depth = 0; in.next && depth < CAPTURE_MAX_LAYERS; depth++) {
        layer *current = in.next;
        in.next = NULL;
        current(&in);
    }
    if (in.next)
        conclude(&in, CAPTURE_OPAQUE);
    return !in.out_of_memory;
}

void decoder_release(decoder *state)
{
    reassembly_release(&state->fragments);
}
