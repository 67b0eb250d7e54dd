#include "decode.h"

#include <stdlib.h>

enum {
    FLAGS_DIRECTION = 3,
    FLAGS_CRC_ERROR = 1 << 24,
    FLAGS_SYMBOL_ERROR_SHIFT = 31
};

capture_decoder *capture_decoder_create(bool heeds_checksums)
{
    capture_decoder *decoder = calloc(1, sizeof *decoder);
    if (decoder)
        decoder->heeds_checksums = heeds_checksums;
    return decoder;
}

void capture_decoder_destroy(capture_decoder *decoder)
{
    if (decoder)
        reassembly_release(&decoder->fragments);
    free(decoder);
}

static packet begin(capture_decoder *decoder, capture_frame *frame, span bytes)
{
    decoder->more.next = NULL;
    frame->content = CAPTURE_OTHER;
    frame->damage = CAPTURE_NO_DAMAGE;
    frame->unopened = frame->searched = (capture_protocol){0};
    frame->udp.reassembled = false;
    return (packet){.rest = bytes, .frame = frame, .decoder = decoder};
}

static bool run(packet *in)
{
    for (int depth = 0; in->next && depth < CAPTURE_MAX_LAYERS; depth++) {
        layer *current = in->next;
        in->next = NULL;
        current(in);
    }
    if (in->next) {
        in->frame->unopened = in->protocol;
        conclude(in, CAPTURE_OPAQUE);
    }
    return !in->out_of_memory;
}

bool capture_decode(capture_decoder *decoder, capture_frame *frame)
{
    packet in = begin(decoder, frame, (span){frame->bytes, frame->captured_size, frame->original_size});
    uint32_t direction = frame->flags & FLAGS_DIRECTION;
    frame->udp.direction = direction == FLAGS_DIRECTION ? CAPTURE_UNDIRECTED : (capture_direction)direction;
    if (frame->flags & FLAGS_CRC_ERROR || frame->flags >> FLAGS_SYMBOL_ERROR_SHIFT)
        conclude_damaged(&in, CAPTURE_MARKED_BAD);
    else
        open_protocol(&in, CAPTURE_LINK_TYPE, frame->link_type);
    return run(&in);
}

bool capture_decoder_has_more(const capture_decoder *decoder)
{
    return decoder->more.next;
}

bool capture_decode_more(capture_decoder *decoder, capture_frame *frame)
{
    aggregate more = decoder->more;
    packet in = begin(decoder, frame, more.rest);
    continue_with(&in, more.next);
    return run(&in);
}
