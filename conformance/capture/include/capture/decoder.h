/* Finds the UDP datagrams in frames, and tells which frames were damaged on the way. Needs no libpcap. */
#ifndef CAPTURE_DECODER_H
#define CAPTURE_DECODER_H

#include "capture/capture.h"

typedef struct capture_decoder capture_decoder;

/* NULL if memory ran out. See capture_settings for `heeds_checksums`. */
capture_decoder *capture_decoder_create(bool heeds_checksums);
void capture_decoder_destroy(capture_decoder *decoder);

/* Sets the members from `content` on. False if memory ran out. */
bool capture_decode(capture_decoder *decoder, capture_frame *frame);
/* Whether the frame holds another packet, as an A-MSDU can; and the same for that one. */
bool capture_decoder_has_more(const capture_decoder *decoder);
bool capture_decode_more(capture_decoder *decoder, capture_frame *frame);

#endif
