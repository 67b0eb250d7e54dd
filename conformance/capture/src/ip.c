/* IPv4, IPv6, their extension headers, and UDP. */
#include "decode.h"
#include "wire/datagram.h"

#include <string.h>

enum {
    IPV4_MORE_FRAGMENTS = 0x2000,
    IPV4_OFFSET_MASK = 0x1fff,
    UDP_SIZE = 8,
    ESP_SIZE = 8
};
enum {
    ROUTING_SOURCE = 0,
    ROUTING_MOBILE = 2,
    ROUTING_SEGMENTS = 4
};

bool reassemble(packet *in, fragment *piece)
{
    capture_udp *udp = &in->frame->udp;
    piece->time_ns = in->frame->time_ns;
    piece->data = in->rest;
    memcpy(piece->key.source, udp->source.ip, sizeof piece->key.source);
    memcpy(piece->key.destination, udp->destination.ip, sizeof piece->key.destination);
    reassembly_result result = reassembly_add(&in->decoder->fragments, piece);
    in->out_of_memory = result == REASSEMBLY_NO_MEMORY;
    if (result != REASSEMBLY_COMPLETE) {
        conclude(in, result == REASSEMBLY_INVALID ? CAPTURE_DAMAGED : CAPTURE_FRAGMENT);
        return false;
    }
    in->rest = piece->data;
    udp->reassembled = true;
    return true;
}

static bool is_of_interest(uint8_t number)
{
    return number == PROTOCOL_UDP || can_hold_udp(find_protocol(CAPTURE_IP_PROTOCOL, number));
}

/* In IPv6 only the first fragment has to name the protocol, but senders repeat it in all. */
static void open_payload(packet *in, uint8_t number, size_t offset, bool last)
{
    if ((offset == 0 && last) || !is_of_interest(number)) {
        open_protocol(in, CAPTURE_IP_PROTOCOL, number);
        return;
    }
    fragment piece = {.key = {.id = in->frame->udp.ip_id, .protocol = in->ipv6 ? 0 : number},
                      .offset = offset,
                      .last = last,
                      .protocol = number};
    if (reassemble(in, &piece))
        open_protocol(in, CAPTURE_IP_PROTOCOL, piece.protocol);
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
    bool verifies = is_of_interest(header[9]);
    if (verifies && !verify_fcs(in, size))
        return;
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
    if (!verifies || verify_ipv4_checksum(in, header, header_size))
        open_payload(in, header[9], (size_t)(fragmentation & IPV4_OFFSET_MASK) * FRAGMENT_UNIT,
                     !(fragmentation & IPV4_MORE_FRAGMENTS));
}

static void decode_ipv6(packet *in)
{
    const uint8_t *header = peek(in, IPV6_SIZE);
    if (!header)
        return;
    size_t size = big16(header + 4) ? IPV6_SIZE + (size_t)big16(header + 4) : in->rest.size;
    if ((is_of_interest(header[6]) && !verify_fcs(in, size)) || !take(in, IPV6_SIZE))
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
    open_protocol(in, CAPTURE_IP_PROTOCOL, header[6]);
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
    open_protocol(in, CAPTURE_IP_PROTOCOL, header[0]);
    return header;
}

void decode_options(packet *in)
{
    take_extension(in, 8);
}

void decode_authentication(packet *in)
{
    take_extension(in, 4);
}

/* While segments are left, the IPv6 header names the next hop and this one names the receiver. */
void decode_routing(packet *in)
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

void decode_fragment(packet *in)
{
    const uint8_t *header = take(in, 8);
    if (!header)
        return;
    in->frame->udp.ip_id = big32(header + 4);
    open_payload(in, header[0], big16(header + 2) & ~7U, !(header[3] & 1));
}

/* Without encryption the payload follows at once, or after GMAC's vector. */
void decode_esp(packet *in)
{
    for (size_t at = ESP_SIZE; at <= ESP_SIZE + 8; at += 8) {
        const uint8_t *header = glance(in, at + IPV4_SIZE) ? in->rest.bytes + at : NULL;
        if (!header)
            break;
        /* Ciphertext is too likely to pass for IP by its first byte alone. */
        bool is_ip =
            (*header == 0x45 && big16(header + 2) < in->rest.size && is_ip_at(in, at)) ||
            (*header >> 4 == 6 && header[6] == PROTOCOL_UDP && is_game_at(in, at + IPV6_SIZE + UDP_SIZE));
        bool is_udp = is_game_at(in, at + UDP_SIZE) && big16(header + 4) < in->rest.size &&
                      header[UDP_SIZE + 2] == WIRE_VERSION;
        if (is_ip || is_udp) {
            skip_to(in, at, is_udp ? decode_udp : decode_ip);
            return;
        }
    }
    give_up(in, CAPTURE_OPAQUE);
}

static bool opens_tunnel(packet *in, uint16_t port)
{
    const protocol *known = find_protocol(CAPTURE_UDP_PORT, port);
    if (!known || !known->open)
        return false;
    span payload = in->rest;
    in->protocol = known->id;
    known->open(in);
    if (in->next || in->is_concluded)
        return true;
    in->rest = payload;
    return false;
}

/* The port that a service is likelier to be known by. */
static uint16_t service_port(uint16_t source, uint16_t destination)
{
    if (find_protocol(CAPTURE_UDP_PORT, destination))
        return destination;
    return source < destination || find_protocol(CAPTURE_UDP_PORT, source) ? source : destination;
}

void decode_udp(packet *in)
{
    const uint8_t *header = peek(in, UDP_SIZE);
    if (!header)
        return;
    /* The length is 0 in a jumbogram and under offload. It passes IP's if a slicer corrected only that one.
     */
    if (big16(header + 4))
        limit_to(in, big16(header + 4));
    if (!verify_udp_checksum(in) || !take(in, UDP_SIZE))
        return;
    capture_udp *udp = &in->frame->udp;
    udp->source.port = big16(header);
    udp->destination.port = big16(header + 2);
    /* A game may use a tunnel's port. */
    if (!is_game_at(in, 0)) {
        if (opens_tunnel(in, udp->destination.port) || opens_tunnel(in, udp->source.port))
            return;
        in->protocol =
            (capture_protocol){CAPTURE_UDP_PORT, service_port(udp->source.port, udp->destination.port)};
        if (search_for_game(in))
            return;
        in->frame->unopened = in->protocol;
    }
    udp->payload = in->rest.bytes;
    udp->captured_size = in->rest.captured;
    udp->size = in->rest.size;
    conclude(in, CAPTURE_UDP);
}
