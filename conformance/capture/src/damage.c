/* FCSs and checksums. Offload leaves checksums wrong, and a frame's last bytes need not be an FCS, so a wrong
 * one shows damage only where the others are right. */
#include "decode.h"

#include <zlib.h>

enum {
    FCS_SIZE = 4,
    WRONG_FOR_EACH_RIGHT = 4 /* at most, where a wrong one is evidence */
};

typedef enum sum_kind {
    ETHERNET_FCS = 1,
    WIFI_FCS,
    IPV4_CHECKSUM,
    UDP_CHECKSUM,
    GRE_CHECKSUM
} sum_kind;

static tally *tally_of(capture_decoder *decoder, uint32_t key)
{
    tally *slot = &decoder->tallies[key % TALLY_SLOTS];
    if (slot->key != key)
        *slot = (tally){.key = key};
    return slot;
}

static uint32_t mix(uint32_t key, uint32_t more)
{
    key = (key ^ more) * 0x9e3779b1U;
    return key ^ key >> 15;
}

/* Goes by the narrowest of these that has been seen: this sender on this interface, this sender, anybody. */
static bool weigh(packet *in, sum_kind kind, uint32_t sender, bool is_right, bool is_declared)
{
    uint32_t anybody = mix(kind, 0);
    const uint32_t keys[] = {mix(mix(anybody, sender + 1), in->frame->interface + 1),
                             mix(anybody, sender + 1), anybody};
    tally before = {0};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        tally *each = tally_of(in->decoder, keys[i]);
        if (!before.right && !before.wrong)
            before = *each;
        each->right += is_right && each->right < UINT32_MAX;
        each->wrong += !is_right && each->wrong < UINT32_MAX;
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

static bool weigh_checksum(packet *in, sum_kind kind, bool is_right)
{
    const uint8_t *ip = in->frame->udp.source.ip;
    uint32_t sender = mix(mix(mix(big32(ip), big32(ip + 4)), big32(ip + 8)), big32(ip + 12));
    return weigh(in, kind, sender, is_right, false);
}

void note_link_frame(packet *in, link_frame link)
{
    if (!in->link.whole.bytes)
        in->link = link;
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
    bool is_right = has_right_fcs(&link);
    /* A mirror port that cuts a frame gives it a new FCS, which is no part of the packet. */
    if (is_right || link.has_fcs)
        in->rest.captured = min_size(in->rest.captured, room - FCS_SIZE);
    if (!is_right && room < size + FCS_SIZE)
        return true;
    bool is_tunnelled = link.whole.bytes != in->frame->bytes;
    return weigh(in, link.is_wifi ? WIFI_FCS : ETHERNET_FCS, is_tunnelled, is_right, link.has_fcs);
}

uint16_t internet_sum(const uint8_t *bytes, size_t size, uint64_t start)
{
    uint64_t sum = start;
    size_t at = 0;
    for (; at + 4 <= size; at += 4)
        sum += big32(bytes + at);
    for (; at < size; at++)
        sum += at % 2 ? bytes[at] : (uint64_t)bytes[at] << 8;
    while (sum >> 16)
        sum = (sum & UINT16_MAX) + (sum >> 16);
    return (uint16_t)sum;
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
    size_t from = in->ipv6 ? 0 : 12;
    uint16_t addresses = internet_sum(udp->source.ip + from, 16 - from,
                                      internet_sum(udp->destination.ip + from, 16 - from, PROTOCOL_UDP));
    uint16_t pseudo_header = internet_sum(NULL, 0, addresses + in->rest.size);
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
