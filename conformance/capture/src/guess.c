/* Tells a payload by its looks, where no header that is understood names it. */
#include "decode.h"
#include "wire/datagram.h"

#include <string.h>

enum {
    UDP_SIZE = 8,
    ICMP_SIZE = 8,
    PROTOCOL_ICMP = 1,
    PROTOCOL_ICMPV6 = 58
};

bool is_game_at(const packet *in, size_t offset)
{
    return glance(in, offset + 2) && big16(in->rest.bytes + offset) == WIRE_MAGIC;
}

/* A cut packet has a length that is too great, and offload leaves the checksum 0: either one will do. */
bool is_ip_at(const packet *in, size_t offset)
{
    if (!glance(in, offset + IPV4_SIZE))
        return false;
    const uint8_t *header = in->rest.bytes + offset;
    size_t room = in->rest.size - offset;
    if (*header >> 4 == 6)
        return big16(header + 4) + (size_t)IPV6_SIZE == room ||
               (can_hold_udp(find_protocol(CAPTURE_IP_PROTOCOL, header[6])) && !is_ethernet_at(in, offset));
    size_t size = (size_t)(*header & 15) * 4;
    if (*header >> 4 != 4 || size < IPV4_SIZE || big16(header + 2) < size || !glance(in, offset + size))
        return false;
    return big16(header + 2) == room || !big16(header + 10) || internet_sum(header, size, 0) == UINT16_MAX;
}

bool is_ethernet_at(const packet *in, size_t offset)
{
    uint16_t type = glance(in, offset + 14) ? big16(in->rest.bytes + offset + 12) : 0;
    const protocol *known = find_protocol(CAPTURE_ETHER_TYPE, type);
    return known && known->id.number == type;
}

bool open_ip_or_ethernet(packet *in, size_t offset)
{
    /* An address that begins with 4 or 6 is likelier than an IP header that has both of these by chance. */
    bool is_framed = is_ethernet_at(in, offset) && is_ip_at(in, offset + 14);
    layer *next = !is_framed && is_ip_at(in, offset) ? decode_ip
                  : is_ethernet_at(in, offset)       ? decode_ethernet
                                                     : NULL;
    if (next)
        skip_to(in, offset, next);
    return next;
}

/* The size of the IP header that ends at `end` and names this protocol, or 0. */
static size_t header_before(const uint8_t *bytes, size_t end, uint8_t named)
{
    if (end >= IPV4_SIZE && bytes[end - IPV4_SIZE] == 0x45 && bytes[end - IPV4_SIZE + 9] == named)
        return IPV4_SIZE;
    if (end >= IPV6_SIZE && bytes[end - IPV6_SIZE] >> 4 == 6 && bytes[end - IPV6_SIZE + 6] == named)
        return IPV6_SIZE;
    return 0;
}

static bool is_quoted(const uint8_t *bytes, size_t ip)
{
    return ip >= ICMP_SIZE && (header_before(bytes, ip - ICMP_SIZE, PROTOCOL_ICMP) == IPV4_SIZE ||
                               header_before(bytes, ip - ICMP_SIZE, PROTOCOL_ICMPV6) == IPV6_SIZE);
}

/* The magic, IP's version and protocol, and two lengths that agree are over 40 bits that chance must match.
 */
bool search_for_game(packet *in)
{
    const uint8_t *bytes = in->rest.bytes;
    size_t end = min_size(in->rest.captured, CAPTURE_MAX_SEARCH);
    for (size_t at = IPV4_SIZE + UDP_SIZE; at < end; at++) {
        size_t udp = at - UDP_SIZE;
        size_t size = is_game_at(in, at) ? header_before(bytes, udp, PROTOCOL_UDP) : 0;
        if (!size)
            continue;
        size_t ip = udp - size;
        size_t stated = size == IPV4_SIZE ? big16(bytes + ip + 2) - size : big16(bytes + ip + 4);
        if (stated != big16(bytes + udp + 4))
            continue;
        if (is_quoted(bytes, ip))
            return false;
        in->frame->searched = in->protocol;
        skip_to(in, ip, decode_ip);
        return true;
    }
    return false;
}

void give_up(packet *in, capture_content content)
{
    if (search_for_game(in))
        return;
    in->frame->unopened = in->protocol;
    conclude(in, content);
}
