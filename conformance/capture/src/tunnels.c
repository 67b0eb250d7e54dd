/* Tunnels over IP and UDP, and the mirror ports that use them. */
#include "decode.h"

enum {
    GRE_CHECKSUM = 0x80,
    GRE_ROUTING = 0x40,
    GRE_KEY = 0x20,
    GRE_SEQUENCE = 0x10,
    GRE_ACKNOWLEDGEMENT = 0x80,
    GRE_TYPE_ERSPAN = 0x88be
};

void decode_gre(packet *in)
{
    const uint8_t *header = peek(in, 4);
    if (!header || (header[0] & GRE_CHECKSUM && !verify_gre_checksum(in)))
        return;
    bool sequenced = header[0] & GRE_SEQUENCE;
    size_t words = (size_t)1 + !!(header[0] & (GRE_CHECKSUM | GRE_ROUTING)) + !!(header[0] & GRE_KEY) +
                   sequenced + !!(header[1] & GRE_ACKNOWLEDGEMENT);
    if (!take(in, 4 * words))
        return;
    /* A route is a list of entries, of which the last is empty. */
    for (bool has_entry = header[0] & GRE_ROUTING; has_entry;) {
        const uint8_t *entry = take(in, 4);
        if (!entry || !take(in, entry[3]))
            return;
        has_entry = entry[3];
    }
    /* ERSPAN type I has no sequence numbers and no header. */
    if (big16(header + 2) == GRE_TYPE_ERSPAN && !sequenced &&
        !(is_ethernet_at(in, 8) && !is_ethernet_at(in, 0)))
        continue_with(in, decode_ethernet);
    else
        open_protocol(in, CAPTURE_GRE_TYPE, big16(header + 2));
}

void decode_erspan(packet *in)
{
    enum {
        TYPE_III = 2,
        BAD_FRAME = 0x18,
        FRAME_TYPE_IP = 2,
        HAS_SUBHEADER = 1
    };
    const uint8_t *header = peek(in, 12);
    if (!header)
        return;
    if (header[0] >> 4 != TYPE_III)
        skip_to(in, 8, decode_ethernet);
    else if ((header[2] & BAD_FRAME) == BAD_FRAME)
        conclude_damaged(in, CAPTURE_MARKED_BAD);
    else
        skip_to(in, header[11] & HAS_SUBHEADER ? 20 : 12,
                (header[10] >> 2 & 0x1f) == FRAME_TYPE_IP ? decode_ip : decode_ethernet);
}

/* Up to three words whose number only the two ends know, and then IP, Ethernet or PPP. */
void decode_unnamed(packet *in)
{
    for (size_t offset = 0; offset <= 12; offset += 4)
        if (is_ethernet_at(in, offset) && is_ip_at(in, offset + 14) && open_ip_or_ethernet(in, offset))
            return;
    for (size_t offset = 0; offset <= 12; offset += 2)
        if (is_ip_at(in, offset) && open_ip_or_ethernet(in, offset))
            return;
    for (size_t offset = 0; offset <= 12; offset += 4)
        if (open_ip_or_ethernet(in, offset))
            return;
    give_up(in, CAPTURE_OTHER);
}

void decode_l2tp_session(packet *in)
{
    skip_to(in, 4, decode_unnamed);
}

void decode_l2tp(packet *in)
{
    enum {
        CONTROL = 0x80,
        HAS_LENGTH = 0x40,
        HAS_SEQUENCE = 0x08,
        HAS_OFFSET = 0x02
    };
    const uint8_t *header = glance(in, 16);
    if (!header || header[0] & CONTROL)
        return;
    size_t size = (size_t)6 + (header[0] & HAS_LENGTH ? 2 : 0) + (header[0] & HAS_SEQUENCE ? 4 : 0);
    if (header[1] == 3)
        skip_to(in, 4, decode_l2tp_session);
    else if (header[1] == 2)
        skip_to(in, header[0] & HAS_OFFSET ? size + 2 + big16(header + size) : size, decode_ppp);
}

void decode_vxlan(packet *in)
{
    enum {
        HAS_ID = 0x08,
        HAS_NEXT_PROTOCOL = 0x04
    };
    const uint8_t *header = glance(in, 8);
    if (header && header[0] & HAS_NEXT_PROTOCOL)
        open_next_protocol(in, 8, header[3]);
    else if (header && header[0] & HAS_ID)
        skip_to(in, 8, decode_ethernet);
}

void decode_geneve(packet *in)
{
    const uint8_t *header = glance(in, 8);
    if (header && header[0] >> 6 == 0 && can_hold_udp(find_protocol(CAPTURE_GRE_TYPE, big16(header + 2))) &&
        take(in, 8 + (size_t)header[0] * 4))
        open_protocol(in, CAPTURE_GRE_TYPE, big16(header + 2));
}

void decode_gtp(packet *in)
{
    enum {
        VERSION_1 = 0x30,
        HAS_OPTIONS = 0x07,
        HAS_EXTENSION = 0x04,
        USER_DATA = 255
    };
    const uint8_t *header = glance(in, 12);
    if (!header || (header[0] & 0xf0) != VERSION_1 || header[1] != USER_DATA)
        return;
    take(in, header[0] & HAS_OPTIONS ? 12 : 8);
    /* Each extension begins with its length in words, and ends with the type of the next. */
    for (uint8_t next = header[0] & HAS_EXTENSION ? header[11] : 0; next;) {
        const uint8_t *extension = peek(in, 1);
        size_t size = extension ? (size_t)*extension * 4 : 0;
        if (!size || !take(in, size))
            return;
        next = extension[size - 1];
    }
    if (!open_ip_or_ethernet(in, 0))
        give_up(in, CAPTURE_OTHER);
}

void decode_capwap(packet *in)
{
    enum {
        NATIVE_FRAME = 0x01,
        FRAGMENT = 0x80,
        LAST_FRAGMENT = 0x40,
        KEEP_ALIVE = 0x08
    };
    const uint8_t *header = glance(in, 8);
    size_t size = header ? (size_t)(header[1] >> 3) * 4 : 0;
    if (size < 8 || header[0] != 0 || header[3] & KEEP_ALIVE || !take(in, size))
        return;
    fragment piece = {.key = {.id = big16(header + 4), .protocol = in->protocol.number},
                      .offset = big16(header + 6) & ~7U,
                      .last = header[3] & LAST_FRAGMENT};
    if (!(header[3] & FRAGMENT) || reassemble(in, &piece))
        continue_with(in, header[2] & NATIVE_FRAME ? decode_swapped_wifi : decode_ethernet);
}

void decode_tzsp(packet *in)
{
    enum {
        TAG_PADDING = 0,
        TAG_END = 1,
        TAG_FCS_ERROR = 17
    };
    static layer *const layers[] = {
        [1] = decode_ethernet, [4] = decode_ppp,        [7] = decode_ip,     [18] = decode_wifi,
        [119] = decode_prism,  [126] = decode_radiotap, [127] = decode_prism};
    const uint8_t *header = glance(in, 5);
    if (!header || header[0] != 1 || header[1] > 1 || big16(header + 2) >= sizeof layers / sizeof *layers ||
        !layers[header[3]])
        return;
    take(in, 4);
    for (const uint8_t *tag; (tag = take(in, 1));) {
        if (*tag == TAG_END) {
            continue_with(in, layers[header[3]]);
            return;
        }
        if (*tag == TAG_PADDING)
            continue;
        if (!take(in, 1) || !take(in, tag[1]))
            return;
        if (*tag == TAG_FCS_ERROR && tag[1] && tag[2]) {
            conclude_damaged(in, CAPTURE_MARKED_BAD);
            return;
        }
    }
}

/* IPv6, perhaps behind an authentication and an origin. */
void decode_teredo(packet *in)
{
    const uint8_t *bytes = glance(in, 4);
    size_t at = bytes && big16(bytes) == 1 ? (size_t)13 + bytes[2] + bytes[3] : 0;
    if (bytes && glance(in, at + 2) && big16(bytes + at) == 0)
        at += 8;
    if (is_ip_at(in, at))
        skip_to(in, at, decode_ip);
}

void decode_lisp(packet *in)
{
    open_ip_or_ethernet(in, 8);
}

/* A key exchange on this port begins with four zeros. */
void decode_esp_in_udp(packet *in)
{
    if (glance(in, 8) && big32(in->rest.bytes))
        continue_with(in, decode_esp);
}
