#include "common/udp_frame.h"

#include "common/address.h"

#include <string.h>

enum {
    ETHERNET_SIZE = 14,
    IPV4_SIZE = 20,
    IPV6_SIZE = 40,
    UDP_SIZE = 8,
    PROTOCOL_UDP = 17,
    HOP_LIMIT = 64
};

static void put16(uint8_t *at, size_t value)
{
    at[0] = (uint8_t)(value >> 8);
    at[1] = (uint8_t)value;
}

static uint32_t add_words(uint32_t sum, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i + 1 < size; i += 2)
        sum += (uint32_t)bytes[i] << 8 | bytes[i + 1];
    return size % 2 ? sum + ((uint32_t)bytes[size - 1] << 8) : sum;
}

static uint16_t checksum(uint32_t sum)
{
    while (sum >> 16)
        sum = (sum & 0xffff) + (sum >> 16);
    return (uint16_t)~sum;
}

/* A locally administered address that follows from the IP address. */
static void put_mac(uint8_t *at, const ghost_address *address)
{
    at[0] = 0x02;
    memcpy(at + 2, address->ip + 12, 4);
}

static void put_ipv4(uint8_t *ip, const udp_datagram *datagram, uint16_t id)
{
    ip[0] = 0x45;
    put16(ip + 2, IPV4_SIZE + UDP_SIZE + datagram->size);
    put16(ip + 4, id);
    ip[8] = HOP_LIMIT;
    ip[9] = PROTOCOL_UDP;
    memcpy(ip + 12, datagram->source.ip + 12, 4);
    memcpy(ip + 16, datagram->destination.ip + 12, 4);
    put16(ip + 10, checksum(add_words(0, ip, IPV4_SIZE)));
}

static void put_ipv6(uint8_t *ip, const udp_datagram *datagram)
{
    ip[0] = 0x60;
    put16(ip + 4, UDP_SIZE + datagram->size);
    ip[6] = PROTOCOL_UDP;
    ip[7] = HOP_LIMIT;
    memcpy(ip + 8, datagram->source.ip, 16);
    memcpy(ip + 24, datagram->destination.ip, 16);
}

/* In both versions of IP the two addresses, which the checksum covers, end where UDP starts. */
static void put_udp(uint8_t *udp, const udp_datagram *datagram, size_t addresses_size)
{
    size_t length = UDP_SIZE + datagram->size;
    put16(udp, datagram->source.port);
    put16(udp + 2, datagram->destination.port);
    put16(udp + 4, length);
    if (datagram->size)
        memcpy(udp + UDP_SIZE, datagram->payload, datagram->size);
    uint16_t sum =
        checksum(add_words((uint32_t)(PROTOCOL_UDP + length), udp - addresses_size, addresses_size + length));
    put16(udp + 6, sum ? sum : 0xffff);
}

size_t ghost_udp_frame_build(uint8_t *frame, size_t capacity, uint16_t link_type,
                             const udp_datagram *datagram, uint16_t ip_id)
{
    bool ipv4 = ghost_address_is_ipv4(&datagram->source) && ghost_address_is_ipv4(&datagram->destination);
    size_t link_size = link_type == LINK_TYPE_ETHERNET ? ETHERNET_SIZE : 0;
    size_t udp_offset = link_size + (ipv4 ? IPV4_SIZE : IPV6_SIZE);
    size_t largest = (size_t)UINT16_MAX - UDP_SIZE - (ipv4 ? IPV4_SIZE : 0);
    if (datagram->size > largest || udp_offset + UDP_SIZE + datagram->size > capacity)
        return 0;
    memset(frame, 0, udp_offset + UDP_SIZE);
    if (link_size) {
        put_mac(frame, &datagram->destination);
        put_mac(frame + 6, &datagram->source);
        put16(frame + 12, ipv4 ? 0x0800 : 0x86dd);
    }
    if (ipv4)
        put_ipv4(frame + link_size, datagram, ip_id);
    else
        put_ipv6(frame + link_size, datagram);
    put_udp(frame + udp_offset, datagram, ipv4 ? 8 : 32);
    return udp_offset + UDP_SIZE + datagram->size;
}
