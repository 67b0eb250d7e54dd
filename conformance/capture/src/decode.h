/* Finds the UDP datagram in a frame, one header at a time. */
#ifndef CAPTURE_DECODE_H
#define CAPTURE_DECODE_H

#include "reassembly.h"

/* Starts zeroed. */
typedef struct decoder {
    reassembly fragments;
} decoder;

/* Sets frame->content and frame->udp. False if memory ran out. */
bool decode_frame(decoder *state, capture_frame *frame);
void decoder_release(decoder *state);

typedef struct packet packet;

/* Takes one header off the front of the packet, then calls continue_with or conclude. */
typedef void layer(packet *in);

struct packet {
    span rest;
    layer *next;
    capture_frame *frame;
    reassembly *fragments;
    bool ipv6;
    bool out_of_memory;
};

static inline void continue_with(packet *in, layer *next)
{
    in->next = next;
}

static inline void conclude(packet *in, capture_content content)
{
    in->frame->content = content;
    in->next = NULL;
}

/* The next `size` bytes. Every read goes through this. If they are not there, it concludes why. */
static inline const uint8_t *peek(packet *in, size_t size)
{
    if (size <= in->rest.captured)
        return in->rest.bytes;
    conclude(in, size <= in->rest.size ? CAPTURE_HEADERS_CUT : CAPTURE_DAMAGED);
    return NULL;
}

static inline const uint8_t *take(packet *in, size_t size)
{
    const uint8_t *bytes = peek(in, size);
    if (bytes)
        in->rest = (span){bytes + size, in->rest.captured - size, in->rest.size - size};
    return bytes;
}

enum {
    ETHER_TYPE_IPV4 = 0x0800,
    ETHER_TYPE_BRIDGED = 0x6558,
    ETHER_TYPE_IPV6 = 0x86dd
};

/* These two return NULL for what cannot hold UDP or is not decoded. */
layer *layer_for_link_type(uint16_t link_type);
layer *layer_for_ether_type(uint16_t type);

void decode_ethernet(packet *in);
void decode_snap(packet *in);
void decode_wifi(packet *in);
void decode_radiotap(packet *in);
void decode_ip(packet *in);
void decode_udp(packet *in);
void decode_gre(packet *in);

#endif
