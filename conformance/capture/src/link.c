/* Link layers, and the tags between them and IP. */
#include "bytes.h"
#include "decode.h"

#include <string.h>

enum {
    LINK_NULL = 0,
    LINK_PPP = 9,
    LINK_RAW_IP_OLD = 12,
    LINK_RAW_IP_OPENBSD = 14,
    LINK_PPP_HDLC = 50,
    LINK_PPPOE = 51,
    LINK_CISCO_HDLC = 104,
    LINK_WIFI = 105,
    LINK_LOOP = 108,
    LINK_SLL = 113,
    LINK_RADIOTAP = 127,
    LINK_PPI = 192,
    LINK_IPV4 = 228,
    LINK_IPV6 = 229,
    LINK_NFLOG = 239,
    LINK_PKTAP = 258,
    LINK_SLL2 = 276,
};
enum {
    ETHER_MAX_LENGTH = 1500,
    ETHER_TYPE_VLAN = 0x8100,
    ETHER_TYPE_PPP = 0x880b,
    ETHER_TYPE_MPLS = 0x8847,
    ETHER_TYPE_MPLS_MULTICAST = 0x8848,
    ETHER_TYPE_PPPOE = 0x8864,
    ETHER_TYPE_SERVICE_VLAN = 0x88a8,
    ETHER_TYPE_MACSEC = 0x88e5,
    ETHER_TYPE_OLD_QINQ = 0x9100,
    ETHER_TYPE_OLD_QINQ_2 = 0x9200,
};
enum {
    PPP_IPV4 = 0x21,
    PPP_IPV6 = 0x57,
    PPP_MPLS = 0x281,
    PPP_ADDRESS_AND_CONTROL = 0xff03
};
enum {
    SLL_OTHER_HOST = 3,
    SLL_OUTGOING = 4,
    NFLOG_PAYLOAD = 9
};

/* For a header of fixed size that names its payload by an EtherType. */
static const uint8_t *take_typed_header(packet *in, size_t size, size_t type_offset)
{
    const uint8_t *header = take(in, size);
    if (header)
        continue_with(in, layer_for_ether_type(big16(header + type_offset)));
    return header;
}

void decode_ethernet(packet *in)
{
    take_typed_header(in, 14, 12);
}

static void decode_vlan(packet *in)
{
    take_typed_header(in, 4, 2);
}

static void decode_cisco_hdlc(packet *in)
{
    take_typed_header(in, 4, 2);
}

void decode_snap(packet *in)
{
    static const uint8_t snap[] = {0xaa, 0xaa, 3, 0, 0};
    if (in->rest.captured >= sizeof snap && memcmp(in->rest.bytes, snap, sizeof snap) == 0)
        take_typed_header(in, 8, 6);
}

static void decode_encrypted(packet *in)
{
    conclude(in, CAPTURE_OPAQUE);
}

static void decode_mpls(packet *in)
{
    const uint8_t *label = take(in, 4);
    if (!label)
        return;
    if (!(label[2] & 1)) {
        continue_with(in, decode_mpls);
        return;
    }
    /* No field names the payload. Its first four bits are IP's version, or 0 in a pseudowire's control word.
     */
    const uint8_t *first = peek(in, 1);
    if (first && (*first >> 4 == 4 || *first >> 4 == 6))
        continue_with(in, decode_ip);
    else if (first && *first >> 4 == 0 && take(in, 4))
        continue_with(in, decode_ethernet);
}

static void decode_ppp(packet *in)
{
    const uint8_t *start = peek(in, 2);
    if (start && big16(start) == PPP_ADDRESS_AND_CONTROL)
        start = take(in, 2) ? peek(in, 2) : NULL;
    if (!start)
        return;
    bool compressed = start[0] & 1;
    uint16_t protocol = compressed ? start[0] : big16(start);
    take(in, compressed ? 1 : 2);
    if (protocol == PPP_IPV4 || protocol == PPP_IPV6)
        continue_with(in, decode_ip);
    else if (protocol == PPP_MPLS)
        continue_with(in, decode_mpls);
}

static void decode_ppp_or_cisco(packet *in)
{
    const uint8_t *address = peek(in, 1);
    if (address)
        continue_with(in, (*address & 0x7f) == 0x0f ? decode_cisco_hdlc : decode_ppp);
}

static void decode_pppoe(packet *in)
{
    const uint8_t *header = take(in, 6);
    if (header && header[1] == 0)
        continue_with(in, decode_ppp);
}

static void set_cooked_direction(packet *in, unsigned packet_type)
{
    if (packet_type == SLL_OUTGOING)
        in->frame->udp.direction = CAPTURE_OUTBOUND;
    else if (packet_type < SLL_OTHER_HOST)
        in->frame->udp.direction = CAPTURE_INBOUND;
}

static void decode_sll(packet *in)
{
    const uint8_t *header = take_typed_header(in, 16, 14);
    if (header)
        set_cooked_direction(in, big16(header));
}

static void decode_sll2(packet *in)
{
    const uint8_t *header = take_typed_header(in, 20, 0);
    if (!header)
        return;
    in->frame->udp.host_interface = big32(header + 4);
    set_cooked_direction(in, header[10]);
}

/* The address family is in the capturing host's byte order, and each system has its own number for IPv6. */
static void decode_loopback(packet *in)
{
    const uint8_t *header = take(in, 4);
    if (!header)
        return;
    uint32_t family = ordered32(big16(header) == 0, header);
    if (family == 2 || family == 10 || family == 23 || family == 24 || family == 26 || family == 28 ||
        family == 30)
        continue_with(in, decode_ip);
}

/* For a header of stated size that names its payload by a link type. */
static void take_wrapper(packet *in, size_t size, size_t smallest, uint32_t link_type)
{
    layer *inner = link_type <= UINT16_MAX ? layer_for_link_type((uint16_t)link_type) : NULL;
    if (size < smallest)
        conclude(in, CAPTURE_DAMAGED);
    else if (!inner)
        conclude(in, CAPTURE_UNKNOWN_LINK);
    else if (take(in, size))
        continue_with(in, inner);
}

static void decode_pktap(packet *in)
{
    const uint8_t *header = peek(in, 12);
    if (header)
        take_wrapper(in, little32(header), 12, little32(header + 8));
}

static void decode_ppi(packet *in)
{
    const uint8_t *header = peek(in, 8);
    if (header)
        take_wrapper(in, little16(header + 2), 8, little32(header + 4));
}

/* Attributes are in the capturing host's byte order, which shows in their small type numbers. */
static void decode_nflog_attribute(packet *in)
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
        continue_with(in, decode_nflog_attribute);
}

static void decode_nflog(packet *in)
{
    if (take(in, 4))
        continue_with(in, decode_nflog_attribute);
}

layer *layer_for_ether_type(uint16_t type)
{
    switch (type) {
    case ETHER_TYPE_IPV4:
    case ETHER_TYPE_IPV6:
        return decode_ip;
    case ETHER_TYPE_VLAN:
    case ETHER_TYPE_SERVICE_VLAN:
    case ETHER_TYPE_OLD_QINQ:
    case ETHER_TYPE_OLD_QINQ_2:
        return decode_vlan;
    case ETHER_TYPE_MPLS:
    case ETHER_TYPE_MPLS_MULTICAST:
        return decode_mpls;
    case ETHER_TYPE_PPPOE:
        return decode_pppoe;
    case ETHER_TYPE_PPP:
        return decode_ppp;
    case ETHER_TYPE_BRIDGED:
        return decode_ethernet;
    case ETHER_TYPE_MACSEC:
        return decode_encrypted;
    default:
        return type <= ETHER_MAX_LENGTH ? decode_snap : NULL;
    }
}

layer *layer_for_link_type(uint16_t link_type)
{
    static layer *const layers[] = {
        [LINK_NULL] = decode_loopback,
        [LINK_TYPE_ETHERNET] = decode_ethernet,
        [LINK_PPP] = decode_ppp_or_cisco,
        [LINK_RAW_IP_OLD] = decode_ip,
        [LINK_RAW_IP_OPENBSD] = decode_ip,
        [LINK_PPP_HDLC] = decode_ppp_or_cisco,
        [LINK_PPPOE] = decode_pppoe,
        [LINK_TYPE_RAW_IP] = decode_ip,
        [LINK_CISCO_HDLC] = decode_cisco_hdlc,
        [LINK_WIFI] = decode_wifi,
        [LINK_LOOP] = decode_loopback,
        [LINK_SLL] = decode_sll,
        [LINK_RADIOTAP] = decode_radiotap,
        [LINK_PPI] = decode_ppi,
        [LINK_IPV4] = decode_ip,
        [LINK_IPV6] = decode_ip,
        [LINK_NFLOG] = decode_nflog,
        [LINK_PKTAP] = decode_pktap,
        [LINK_SLL2] = decode_sll2,
    };
    return link_type < sizeof layers / sizeof *layers ? layers[link_type] : NULL;
}
