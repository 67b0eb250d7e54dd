/* What the layers of the decoder share. Each takes one header off the front of a packet. */
#ifndef CAPTURE_DECODE_H
#define CAPTURE_DECODE_H

#include "bytes.h"
#include "capture/decoder.h"
#include "reassembly.h"

typedef struct packet packet;

/* Takes its header, then calls continue_with, open_protocol, give_up or conclude. */
typedef void layer(packet *in);

/* A link's frame, whose last four bytes may be its FCS. */
typedef struct link_frame {
    span whole;
    size_t padding_at, padding; /* put in by the driver, and not covered */
    bool is_wifi, has_fcs;
} link_frame;

/* What is left of a frame that holds several packets. */
typedef struct aggregate {
    span rest;
    layer *next;
} aggregate;

enum {
    IPV4_SIZE = 20,
    IPV6_SIZE = 40,
    PROTOCOL_UDP = 17,
    TALLY_SLOTS = 4096,
    INTERFACE_SLOTS = 16
};

typedef struct tally {
    uint32_t key, right, wrong;
} tally;

struct capture_decoder {
    bool heeds_checksums;
    tally tallies[TALLY_SLOTS];
    tally frame_ends[INTERFACE_SLOTS]; /* whether they were an FCS, by interface */
    aggregate more;
    reassembly fragments;
};

struct packet {
    span rest;
    layer *next;
    capture_frame *frame;
    capture_decoder *decoder;
    capture_protocol protocol; /* the last one entered */
    link_frame link;           /* the outermost whose FCS is yet to be verified */
    bool ipv6, is_concluded, out_of_memory;
};

static inline void continue_with(packet *in, layer *next)
{
    in->next = next;
}

static inline void conclude(packet *in, capture_content content)
{
    in->frame->content = content;
    in->is_concluded = true;
    in->next = NULL;
}

static inline void conclude_damaged(packet *in, capture_damage damage)
{
    conclude(in, CAPTURE_DAMAGED);
    in->frame->damage = damage;
    in->decoder->more.next = NULL;
}

static inline void note_link_frame(packet *in, link_frame link)
{
    if (!in->link.whole.bytes)
        in->link = link;
}

static inline bool frame_has_fcs(const capture_frame *frame)
{
    return frame->fcs_size == 4 || (frame->flags >> 5 & 15) == 4;
}

/* The next `size` bytes if they are there, for a layer that has yet to tell whether they are its own. */
static inline const uint8_t *glance(const packet *in, size_t size)
{
    return size <= in->rest.captured ? in->rest.bytes : NULL;
}

/* The next `size` bytes. If they are not there, it concludes why. */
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

static inline void skip_to(packet *in, size_t size, layer *next)
{
    if (take(in, size))
        continue_with(in, next);
}

/* Leaves out padding and trailers. If there is less than `size`, something on the way cut the packet. */
static inline void limit_to(packet *in, size_t size)
{
    in->rest.size = size;
    in->rest.captured = min_size(in->rest.captured, size);
}

/* Has `next` take what follows the first `size` bytes, if that is more than its header. */
static inline void leave_for_later(packet *in, size_t size, size_t header_size, layer *next)
{
    const span *rest = &in->rest;
    if (rest->captured > size + header_size)
        in->decoder->more = (aggregate){{rest->bytes + size, rest->captured - size, rest->size - size}, next};
}

/* protocols.c */
typedef struct protocol {
    capture_protocol id;
    const char *name;
    layer *open; /* NULL if it cannot be opened */
    size_t skip; /* bytes in front of what `open` reads */
} protocol;

/* NULL if the table lacks it. */
const protocol *find_protocol(capture_numbering numbering, uint32_t number);
bool can_hold_udp(const protocol *known);
void open_protocol(packet *in, capture_numbering numbering, uint32_t number);

/* guess.c: for headers that do not name their payload. */
bool is_game_at(const packet *in, size_t offset);
bool is_ip_at(const packet *in, size_t offset);
bool is_ethernet_at(const packet *in, size_t offset);
/* Continues with whichever of these two is there. */
bool open_ip_or_ethernet(packet *in, size_t offset);
/* Continues with the IP header of a game's datagram, if one is near. */
bool search_for_game(packet *in);
/* Searches, and else concludes that the last protocol could not be opened. */
void give_up(packet *in, capture_content content);

/* damage.c: each concludes and returns false if the packet was damaged on its way. */
/* At an IP header, whose packet has `size` bytes. */
bool verify_fcs(packet *in, size_t size);
bool verify_ipv4_checksum(packet *in, const uint8_t *header, size_t size);
/* These two are for the whole of in->rest. */
bool verify_udp_checksum(packet *in);
bool verify_gre_checksum(packet *in);
uint16_t internet_sum(const uint8_t *bytes, size_t size, uint64_t start);

/* ip.c: true once in->rest is the whole. */
bool reassemble(packet *in, fragment *piece);

/* tags.c: skips `size` bytes, to a payload that is numbered as in NSH and VXLAN-GPE. */
void open_next_protocol(packet *in, size_t size, uint8_t next);

/* link.c */
layer decode_ethernet, decode_captured_ethernet, decode_ppp, decode_ppp_or_cisco, decode_sll, decode_sll2,
    decode_loopback, decode_pktap, decode_nflog, decode_pflog, decode_erf, decode_exported_pdu,
    decode_preamble;
/* tags.c */
layer decode_ether_type, decode_llc, decode_mpls, decode_pppoe, decode_macsec, decode_nsh, decode_trill,
    decode_arista;
/* wifi.c */
layer decode_wifi, decode_swapped_wifi, decode_radiotap, decode_ppi, decode_prism, decode_peek;
/* ip.c */
layer decode_ip, decode_options, decode_authentication, decode_routing, decode_fragment, decode_esp,
    decode_udp;
/* tunnels.c. Anything may use a tunnel's port, so a layer over UDP does nothing unless the header fits. */
layer decode_gre, decode_erspan, decode_unnamed, decode_l2tp_session, decode_vxlan, decode_geneve, decode_gtp,
    decode_l2tp, decode_capwap, decode_tzsp, decode_teredo, decode_lisp, decode_esp_in_udp;

#endif
