/* IPv4, IPv6 and their extension headers. Checksums are not read: offload leaves them wrong in captures. */
#include "bytes.h"
#include "decode.h"

#include <string.h>

enum {
    PROTOCOL_HOP_BY_HOP = 0,
    PROTOCOL_IPV4 = 4,
    PROTOCOL_UDP = 17,
    PROTOCOL_IPV6 = 41,
    PROTOCOL_ROUTING = 43,
    PROTOCOL_FRAGMENT = 44,
    PROTOCOL_GRE = 47,
    PROTOCOL_ESP = 50,
    PROTOCOL_AUTHENTICATION = 51,
    PROTOCOL_DESTINATION_OPTIONS = 60,
};
enum {
    IPV4_SIZE = 20,
    IPV6_SIZE = 40,
    IPV4_MORE_FRAGMENTS = 0x2000,
    IPV4_OFFSET_MASK = 0x1fff
};
enum {
    ROUTING_SOURCE = 0,
    ROUTING_MOBILE = 2,
    ROUTING_SEGMENTS = 4
};

static void continue_with_protocol(packet *in, uint8_t protocol);

/* Leaves out the link's padding and trailer. If the frame is shorter than IP says, the capture cut it. */
static void limit_to(packet *in, size_t size)
{
    in->rest.size = size;
    in->rest.captured = min_size(in->rest.captured, size);
}

static void reassemble(packet *in, uint8_t protocol, size_t offset, bool last)
{
    capture_udp *udp = &in->frame->udp;
    continue_with_protocol(in, protocol);
    /* In IPv6 only the first fragment has to name the protocol, but senders repeat it in all. */
    if (!in->next || (offset == 0 && last))
        return;
    fragment piece = {.key = {.id = udp->ip_id, .protocol = in->ipv6 ? 0 : protocol},
                      .time_ns = in->frame->time_ns,
                      .offset = offset,
                      .last = last,
                      .protocol = protocol,
                      .data = in->rest};
    memcpy(piece.key.source, udp->source.ip, sizeof piece.key.source);
    memcpy(piece.key.destination, udp->destination.ip, sizeof piece.key.destination);
    reassembly_result result = reassembly_add(in->fragments, &piece);
    in->out_of_memory = result == REASSEMBLY_NO_MEMORY;
    if (result != REASSEMBLY_COMPLETE) {
        conclude(in, result == REASSEMBLY_INVALID ? CAPTURE_DAMAGED : CAPTURE_FRAGMENT);
        return;
    }
    in->rest = piece.data;
    udp->reassembled = true;
    continue_with_protocol(in, piece.protocol);
}

static void set_ipv4(ghost_address *address, const uint8_t *ip)
{
    *address = (ghost_address){.ip = {[10] = 0xff, 0xff, ip[0], ip[1], ip[2], ip[3]}};
}

static void decode_ipv4(packet *in)
{
    const uint8_t *header = peek(in, IPV4_SIZE);
    if (!header)
        return;
    size_t header_size = (size_t)(header[0] & 15) * 4;
    /* Segmentation offload leaves the length 0 for the interface to fill in. */
    size_t size = big16(header + 2) ? big16(header + 2) : in->rest.size;
    if (header_size < IPV4_SIZE) {
        conclude(in, CAPTURE_DAMAGED);
        return;
    }
    limit_to(in, size);
    if (!take(in, header_size))
        return;
    capture_udp *udp = &in->frame->udp;
    set_ipv4(&udp->source, header + 12);
    set_ipv4(&udp->destination, header + 16);
    udp->ip_id = big16(header + 4);
    udp->hop_limit = header[8];
    in->ipv6 = false;
    uint16_t fragmentation = big16(header + 6);
    reassemble(in, header[9], (size_t)(fragmentation & IPV4_OFFSET_MASK) * FRAGMENT_UNIT,
               !(fragmentation & IPV4_MORE_FRAGMENTS));
}

static void decode_ipv6(packet *in)
{
    const uint8_t *header = take(in, IPV6_SIZE);
    if (!header)
        return;
    /* The length is 0 in a jumbogram and under offload. */
    if (big16(header + 4))
        limit_to(in, big16(header + 4));
    capture_udp *udp = &in->frame->udp;
    memcpy(udp->source.ip, header + 8, sizeof udp->source.ip);
    memcpy(udp->destination.ip, header + 24, sizeof udp->destination.ip);
    udp->ip_id = 0;
    udp->hop_limit = header[7];
    in->ipv6 = true;
    continue_with_protocol(in, header[6]);
}

void decode_ip(packet *in)
{
    const uint8_t *first = peek(in, 1);
    if (first && *first >> 4 == 4)
        decode_ipv4(in);
    else if (first && *first >> 4 == 6)
        decode_ipv6(in);
    else if (first)
        conclude(in, CAPTURE_DAMAGED);
}

static const uint8_t *take_extension(packet *in, size_t unit)
{
    const uint8_t *header = peek(in, 8);
    if (!header || !take(in, 8 + header[1] * unit))
        return NULL;
    continue_with_protocol(in, header[0]);
    return header;
}

static void decode_options(packet *in)
{
    take_extension(in, 8);
}

static void decode_authentication(packet *in)
{
    take_extension(in, 4);
}

/* While segments are left, the IPv6 header names the next hop and this one names the receiver. */
static void decode_routing(packet *in)
{
    const uint8_t *header = take_extension(in, 8);
    if (!header || header[3] == 0 || header[1] < 2)
        return;
    uint8_t *destination = in->frame->udp.destination.ip;
    if (header[2] == ROUTING_SEGMENTS)
        memcpy(destination, header + 8, 16);
    else if (header[2] == ROUTING_SOURCE || header[2] == ROUTING_MOBILE)
        memcpy(destination, header + 8 + (size_t)(header[1] / 2 - 1) * 16, 16);
}

static void decode_fragment(packet *in)
{
    const uint8_t *header = take(in, 8);
    if (!header)
        return;
    in->frame->udp.ip_id = big32(header + 4);
    reassemble(in, header[0], big16(header + 2) & ~7U, !(header[3] & 1));
}

static void continue_with_protocol(packet *in, uint8_t protocol)
{
    static layer *const layers[UINT8_MAX + 1] = {
        [PROTOCOL_HOP_BY_HOP] = decode_options,
        [PROTOCOL_IPV4] = decode_ip,
        [PROTOCOL_UDP] = decode_udp,
        [PROTOCOL_IPV6] = decode_ip,
        [PROTOCOL_ROUTING] = decode_routing,
        [PROTOCOL_FRAGMENT] = decode_fragment,
        [PROTOCOL_GRE] = decode_gre,
        [PROTOCOL_AUTHENTICATION] = decode_authentication,
        [PROTOCOL_DESTINATION_OPTIONS] = decode_options,
    };
    if (protocol == PROTOCOL_ESP)
        conclude(in, CAPTURE_OPAQUE);
    else
        continue_with(in, layers[protocol]);
}
