/* UDP, and the tunnels that carry frames over UDP or GRE. */
#include "bytes.h"
#include "decode.h"

enum {
    UDP_SIZE = 8,
    TUNNEL_SIZE = 8,
    PORT_VXLAN = 4789,
    PORT_VXLAN_LINUX = 8472,
    PORT_GENEVE = 6081
};
enum {
    VXLAN_FLAGS = 0x08,
    VXLAN_GROUP_POLICY = 0x80
};
enum {
    GRE_CHECKSUM = 0x80,
    GRE_ROUTING = 0x40,
    GRE_KEY = 0x20,
    GRE_SEQUENCE = 0x10,
    GRE_ACKNOWLEDGEMENT = 0x80
};
enum {
    ETHER_TYPE_ERSPAN = 0x88be
};

/* A game may use these ports too, so the header has to look right as well. */
static bool enter_tunnel(packet *in, uint16_t port)
{
    if ((port != PORT_VXLAN && port != PORT_VXLAN_LINUX && port != PORT_GENEVE) ||
        in->rest.captured < TUNNEL_SIZE)
        return false;
    const uint8_t *header = in->rest.bytes;
    bool geneve = port == PORT_GENEVE;
    uint16_t type = geneve ? big16(header + 2) : ETHER_TYPE_BRIDGED;
    bool flags_fit = geneve ? header[0] >> 6 == 0 : (header[0] & ~VXLAN_GROUP_POLICY) == VXLAN_FLAGS;
    if (!flags_fit || header[7] != 0 ||
        (type != ETHER_TYPE_BRIDGED && type != ETHER_TYPE_IPV4 && type != ETHER_TYPE_IPV6))
        return false;
    if (take(in, TUNNEL_SIZE + (geneve ? (size_t)header[0] * 4 : 0)))
        continue_with(in, layer_for_ether_type(type));
    return true;
}

void decode_udp(packet *in)
{
    size_t room = in->rest.size;
    const uint8_t *header = take(in, UDP_SIZE);
    if (!header)
        return;
    /* The length is 0 in a jumbogram and under offload. */
    size_t size = big16(header + 4) ? big16(header + 4) : room;
    if (size < UDP_SIZE || size > room) {
        conclude(in, CAPTURE_DAMAGED);
        return;
    }
    in->rest.size = size - UDP_SIZE;
    in->rest.captured = min_size(in->rest.captured, in->rest.size);
    if (enter_tunnel(in, big16(header + 2)))
        return;
    capture_udp *udp = &in->frame->udp;
    udp->source.port = big16(header);
    udp->destination.port = big16(header + 2);
    udp->payload = in->rest.bytes;
    udp->captured_size = in->rest.captured;
    udp->size = in->rest.size;
    conclude(in, CAPTURE_UDP);
}

void decode_gre(packet *in)
{
    const uint8_t *header = take(in, 4);
    if (!header || header[0] & GRE_ROUTING)
        return;
    bool sequenced = header[0] & GRE_SEQUENCE;
    size_t words = (size_t) !!(header[0] & GRE_CHECKSUM) + !!(header[0] & GRE_KEY) + sequenced +
                   !!(header[1] & GRE_ACKNOWLEDGEMENT);
    if (!take(in, 4 * words))
        return;
    /* A mirrored port: ERSPAN type II has sequence numbers and a header, type I has neither. */
    if (big16(header + 2) != ETHER_TYPE_ERSPAN)
        continue_with(in, layer_for_ether_type(big16(header + 2)));
    else if (take(in, sequenced ? TUNNEL_SIZE : 0))
        continue_with(in, decode_ethernet);
}
