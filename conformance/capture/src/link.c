/* Link layers, and the headers that capturing systems put in their place. */
#include "decode.h"

enum {
    PPP_ADDRESS_AND_CONTROL = 0xff03,
    ISL_SIZE = 26,
    NFLOG_PAYLOAD = 9
};
enum {
    SLL_OTHER_HOST = 3,
    SLL_OUTGOING = 4,
    SLL_QMAP = 0xf9,
    HARDWARE_GRE = 778,
    HARDWARE_RADIOTAP = 803,
    HARDWARE_GRE_IPV6 = 823
};

void decode_ethernet(packet *in)
{
    const uint8_t *header = peek(in, 14);
    if (!header)
        return;
    note_link_frame(in, (link_frame){.whole = in->rest});
    /* Cisco's ISL is told by its destination, and by a length in place of the type. */
    if ((header[0] | 2) == 3 && big32(header + 1) == 0x000c0000 && big16(header + 12) < 0x800)
        skip_to(in, ISL_SIZE, decode_ethernet);
    else
        skip_to(in, 12, decode_ether_type);
}

void decode_captured_ethernet(packet *in)
{
    note_link_frame(in, (link_frame){.whole = in->rest, .has_fcs = frame_has_fcs(in->frame)});
    decode_ethernet(in);
}

void decode_preamble(packet *in)
{
    size_t at = 0;
    while (at < 7 && glance(in, at + 1) && in->rest.bytes[at] == 0x55)
        at++;
    skip_to(in, at + 1, decode_ethernet);
}

void decode_ppp(packet *in)
{
    const uint8_t *start = peek(in, 2);
    if (start && big16(start) == PPP_ADDRESS_AND_CONTROL)
        start = take(in, 2) ? peek(in, 2) : NULL;
    if (!start)
        return;
    bool compressed = start[0] & 1;
    take(in, compressed ? 1 : 2);
    open_protocol(in, CAPTURE_PPP_PROTOCOL, compressed ? start[0] : big16(start));
}

void decode_ppp_or_cisco(packet *in)
{
    const uint8_t *address = peek(in, 1);
    if (address && (*address & 0x7f) == 0x0f)
        skip_to(in, 2, decode_ether_type);
    else if (address)
        continue_with(in, decode_ppp);
}

/* A phone's modem hands over several packets at once. */
static void decode_qmap(packet *in)
{
    enum {
        COMMAND = 0x80,
        HAS_NEXT_HEADER = 0x40
    };
    const uint8_t *header = peek(in, 4);
    if (!header || !big16(header + 2))
        return;
    size_t size = header[0] & HAS_NEXT_HEADER ? 8 : 4;
    leave_for_later(in, size + big16(header + 2), IPV4_SIZE, decode_qmap);
    if (!(header[0] & COMMAND))
        skip_to(in, size, decode_ip);
}

static void open_cooked(packet *in, unsigned packet_type, uint16_t hardware, uint16_t type)
{
    if (packet_type == SLL_OUTGOING)
        in->frame->udp.direction = CAPTURE_OUTBOUND;
    else if (packet_type < SLL_OTHER_HOST)
        in->frame->udp.direction = CAPTURE_INBOUND;
    if (hardware == HARDWARE_RADIOTAP)
        continue_with(in, decode_radiotap);
    else if (type == SLL_QMAP)
        continue_with(in, decode_qmap);
    else if (hardware == HARDWARE_GRE || hardware == HARDWARE_GRE_IPV6)
        open_protocol(in, CAPTURE_GRE_TYPE, type);
    else if (type > UINT8_MAX || !open_ip_or_ethernet(in, 0))
        open_protocol(in, CAPTURE_ETHER_TYPE, type);
}

void decode_sll(packet *in)
{
    const uint8_t *header = take(in, 16);
    if (header)
        open_cooked(in, big16(header), big16(header + 2), big16(header + 14));
}

void decode_sll2(packet *in)
{
    const uint8_t *header = take(in, 20);
    if (!header)
        return;
    in->frame->udp.host_interface = big32(header + 4);
    open_cooked(in, header[10], big16(header + 8), big16(header));
}

/* The address family is in the capturing host's byte order, and each system has its own number for IPv6. */
void decode_loopback(packet *in)
{
    const uint8_t *header = take(in, 4);
    if (!header)
        return;
    uint32_t family = ordered32(big16(header) == 0, header);
    if (family == 2 || family == 10 || family == 23 || family == 24 || family == 26 || family == 28 ||
        family == 30)
        continue_with(in, decode_ip);
}

void decode_pktap(packet *in)
{
    const uint8_t *header = peek(in, 12);
    if (header && little32(header) < 12)
        conclude(in, CAPTURE_DAMAGED);
    else if (header && take(in, little32(header)))
        open_protocol(in, CAPTURE_LINK_TYPE, little32(header + 8));
}

/* Attributes are in the capturing host's byte order, which shows in their small type numbers. */
void decode_nflog(packet *in)
{
    const uint8_t *header = in->rest.size ? take(in, 4) : NULL;
    if (!header)
        return;
    bool big = (header[2] & 0x3f) == 0;
    size_t size = ordered16(big, header);
    if (size < 4)
        conclude(in, CAPTURE_DAMAGED);
    else if (ordered16(big, header + 2) == NFLOG_PAYLOAD)
        continue_with(in, decode_ip);
    else if (take(in, min_size(padded4(size) - 4, in->rest.size)))
        continue_with(in, decode_nflog);
}

void decode_pflog(packet *in)
{
    const uint8_t *size = peek(in, 1);
    if (size)
        skip_to(in, padded4(*size), decode_ip);
}

/* Endace's records. */
void decode_erf(packet *in)
{
    enum {
        HAS_EXTENSION = 0x80,
        RECEIVE_ERROR = 0x10
    };
    const uint8_t *header = take(in, 16);
    if (!header)
        return;
    for (const uint8_t *type = header + 8; *type & HAS_EXTENSION;)
        if (!(type = take(in, 8)))
            return;
    unsigned type = header[8] & ~(unsigned)HAS_EXTENSION;
    if (header[9] & RECEIVE_ERROR) {
        conclude_damaged(in, CAPTURE_MARKED_BAD);
    } else if (type != 2 && type != 11 && type != 16 && type != 20) { /* the kinds of Ethernet */
        continue_with(in, decode_unnamed);
    } else if (take(in, 2)) {
        limit_to(in, big16(header + 14));
        continue_with(in, decode_ethernet);
    }
}

/* What Wireshark exports, as after decrypting a VPN: tags, of which the last is 0. */
void decode_exported_pdu(packet *in)
{
    const uint8_t *tag = take(in, 4);
    if (tag)
        skip_to(in, big16(tag + 2), big16(tag) ? decode_exported_pdu : decode_unnamed);
}
