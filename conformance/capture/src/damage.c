/* FCSs and checksums. Offload leaves checksums wrong, and a frame's last bytes need not be an FCS, so a wrong
 * one shows damage only where the others are right. */
#include "decode.h"

#include <string.h>
#include <zlib.h>

enum {
    FCS_SIZE = 4,
    FRAMES_TO_RULE_OUT_FCS = 256,
    WRONG_FOR_EACH_RIGHT = 4 /* at most, where a wrong one is evidence */
};

typedef enum sum_kind {
    ETHERNET_FCS = 1,
    WIFI_FCS,
    IPV4_CHECKSUM,
    UDP_CHECKSUM,
    GRE_CHECKSUM
} sum_kind;

static tally *tally_of(tally *slots, size_t slot_count, uint32_t key)
{
    tally *slot = &slots[key % slot_count];
    if (slot->key != key)
        *slot = (tally){.key = key};
    return slot;
}

static void count(tally *sums, bool is_right)
{
    uint32_t *counter = is_right ? &sums->right : &sums->wrong;
    *counter += *counter < UINT32_MAX;
}

static uint32_t mix(uint32_t key, uint32_t more)
{
    key = (key ^ more) * 0x9e3779b1U;
    return key ^ key >> 15;
}

/* Goes by the narrowest of these that has been seen: this sender on this interface, this sender, anybody. */
static inline bool weigh(packet *in, sum_kind kind, uint32_t sender, bool is_right, bool is_declared)
{
    uint32_t anybody = mix(kind, 0);
    const uint32_t keys[] = {mix(mix(anybody, sender + 1), in->frame->interface + 1),
                             mix(anybody, sender + 1), anybody};
    tally before = {0};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        tally *each = tally_of(in->decoder->tallies, TALLY_SLOTS, keys[i]);
        if (!before.right && !before.wrong)
            before = *each;
        count(each, is_right);
    }
    if (is_right)
        return true;
    bool is_first = !before.right && !before.wrong;
    if (is_first ? is_declared : (uint64_t)before.right * WRONG_FOR_EACH_RIGHT > before.wrong) {
        conclude_damaged(in, kind <= WIFI_FCS ? CAPTURE_WRONG_FCS : CAPTURE_WRONG_CHECKSUM);
        return false;
    }
    if (is_first)
        in->frame->damage = CAPTURE_DOUBTED;
    return true;
}

static inline bool weigh_checksum(packet *in, sum_kind kind, bool is_right)
{
    const uint8_t *ip = in->frame->udp.source.ip;
    uint32_t sender = mix(mix(mix(big32(ip), big32(ip + 4)), big32(ip + 8)), big32(ip + 12));
    return weigh(in, kind, sender, is_right, false);
}

static bool has_right_fcs(const link_frame *link)
{
    const uint8_t *bytes = link->whole.bytes;
    size_t body = link->padding_at + link->padding;
    size_t end = link->whole.size - FCS_SIZE;
    return crc32_z(crc32_z(0, bytes, link->padding_at), bytes + body, end - body) == little32(bytes + end);
}

bool verify_fcs(packet *in, size_t size)
{
    link_frame link = in->link;
    in->link = (link_frame){0};
    if (!link.whole.bytes || !in->decoder->heeds_checksums || link.whole.captured < link.whole.size)
        return true;
    size_t room = (size_t)(link.whole.bytes + link.whole.size - in->rest.bytes);
    bool is_tunnelled = link.whole.bytes != in->frame->bytes;
    /* A frame that ends with its packet can have an FCS only in place of the packet's last bytes. That is not
     * worth a CRC of each frame on an interface that has never shown one. */
    tally *seen = tally_of(in->decoder->frame_ends, INTERFACE_SLOTS, in->frame->interface);
    if (room == size && !link.has_fcs && !is_tunnelled && !seen->right &&
        seen->wrong >= FRAMES_TO_RULE_OUT_FCS)
        return true;
    bool is_right = has_right_fcs(&link);
    count(seen, is_right);
    /* A mirror port that cuts a frame gives it a new FCS, which is no part of the packet. */
    if (is_right || link.has_fcs)
        in->rest.captured = min_size(in->rest.captured, room - FCS_SIZE);
    if (!is_right && room < size + FCS_SIZE)
        return true;
    return weigh(in, link.is_wifi ? WIFI_FCS : ETHERNET_FCS, is_tunnelled, is_right, link.has_fcs);
}

static inline uint64_t add_with_carry(uint64_t sum, uint64_t more)
{
    sum += more;
    return sum + (sum < more);
}

static inline uint16_t fold(uint64_t sum)
{
    sum = (sum + (sum >> 32 | sum << 32)) >> 32;
    sum = (sum & UINT16_MAX) + (sum >> 16);
    return (uint16_t)(sum + (sum >> 16));
}

static inline uint64_t add_bytes(uint64_t sum, const uint8_t *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return add_with_carry(sum, word);
}

/* The sum is the same in either byte order (RFC 1071), so it is taken in the host's. */
static inline uint64_t add_all(uint64_t sum, const uint8_t *bytes, size_t size)
{
    const uint8_t *end = bytes + size;
    for (; end - bytes >= 32; bytes += 32)
        for (size_t at = 0; at < 32; at += 8)
            sum = add_bytes(sum, bytes + at, 8);
    for (; end - bytes >= 4; bytes += 4)
        sum = add_bytes(sum, bytes, 4);
    if (size & 2)
        sum = add_bytes(sum, bytes, 2);
    return size & 1 ? add_bytes(sum, end - 1, 1) : sum;
}

static inline uint16_t finish_sum(uint64_t sum, uint64_t start)
{
    uint16_t folded = fold(sum);
    return fold(start + big16((const uint8_t *)&folded));
}

uint16_t internet_sum(const uint8_t *bytes, size_t size, uint64_t start)
{
    return finish_sum(add_all(0, bytes, size), start);
}

bool verify_ipv4_checksum(packet *in, const uint8_t *header, size_t size)
{
    if (!in->decoder->heeds_checksums || !big16(header + 10) || !big16(header + 2))
        return true;
    return weigh_checksum(in, IPV4_CHECKSUM, internet_sum(header, size, 0) == UINT16_MAX);
}

static bool can_verify(const packet *in, size_t checksum_at)
{
    return in->decoder->heeds_checksums && in->rest.captured == in->rest.size &&
           glance(in, checksum_at + 2) && big16(in->rest.bytes + checksum_at);
}

bool verify_udp_checksum(packet *in)
{
    if (!can_verify(in, 6))
        return true;
    const capture_udp *udp = &in->frame->udp;
    const uint8_t *source = udp->source.ip;
    const uint8_t *destination = udp->destination.ip;
    uint16_t addresses = finish_sum(in->ipv6 ? add_all(add_all(0, source, 16), destination, 16)
                                             : add_all(add_all(0, source + 12, 4), destination + 12, 4),
                                    PROTOCOL_UDP);
    uint16_t pseudo_header = fold(addresses + in->rest.size);
    bool is_right = internet_sum(in->rest.bytes, in->rest.size, pseudo_header) == UINT16_MAX;
    /* These are what a kernel leaves for the interface to finish. */
    uint16_t stated = big16(in->rest.bytes + 6);
    if (!is_right && (stated == pseudo_header || stated == addresses))
        return true;
    return weigh_checksum(in, UDP_CHECKSUM, is_right);
}

bool verify_gre_checksum(packet *in)
{
    return !can_verify(in, 4) ||
           weigh_checksum(in, GRE_CHECKSUM, internet_sum(in->rest.bytes, in->rest.size, 0) == UINT16_MAX);
}
