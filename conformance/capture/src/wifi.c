/* IEEE 802.11 data frames, and the headers that radios put in front of them. */
#include "decode.h"

#include <string.h>

enum {
    TYPE_MASK = 0x0f,
    TYPE_DATA = 0x08,
    SUBTYPE_NO_DATA = 0x40,
    SUBTYPE_QOS = 0x80
};
enum {
    FLAGS_FOUR_ADDRESSES = 0x03,
    FLAG_MORE_FRAGMENTS = 0x04,
    FLAG_PROTECTED = 0x40,
    FLAG_HT_CONTROL = 0x80
};
enum {
    QOS_AGGREGATE = 0x80,
    SUBFRAME_HEADER_SIZE = 14,
    MOST_BEFORE_LLC = 26,
    CIPHER_HEADER_SIZE = 8
};
enum {
    PRESENT_TIMER = 0x01,
    PRESENT_FLAGS = 0x02,
    PRESENT_MORE = 0x80,
    RADIO_HAS_FCS = 0x10,
    RADIO_PADDED = 0x20,
    RADIO_BAD_FCS = 0x40
};

typedef struct frame_form {
    bool has_fcs, is_padded, is_swapped;
} frame_form;

/* In front of it may be padding, a mesh control field, or the cipher's header that a driver left in. */
static bool find_llc(const packet *in, size_t from, size_t *at)
{
    for (*at = from; *at <= from + MOST_BEFORE_LLC && glance(in, *at + 5); *at += 2)
        if (memcmp(in->rest.bytes + *at, "\xaa\xaa\3\0\0", 5) == 0)
            return true;
    return false;
}

static void decode_msdu(packet *in)
{
    size_t at;
    if (find_llc(in, 0, &at))
        skip_to(in, at, decode_llc);
    else
        give_up(in, CAPTURE_OTHER);
}

static void decode_subframe(packet *in)
{
    const uint8_t *header = peek(in, SUBFRAME_HEADER_SIZE);
    if (!header)
        return;
    size_t size = big16(header + 12);
    leave_for_later(in, padded4(SUBFRAME_HEADER_SIZE + size), SUBFRAME_HEADER_SIZE, decode_subframe);
    take(in, SUBFRAME_HEADER_SIZE);
    limit_to(in, size);
    continue_with(in, decode_msdu);
}

static bool is_data(uint8_t type)
{
    return (type & (TYPE_MASK | SUBTYPE_NO_DATA)) == TYPE_DATA;
}

static void decode_data_frame(packet *in, frame_form form)
{
    const uint8_t *control = peek(in, 2);
    if (!control || !is_data(control[form.is_swapped]))
        return;
    bool qos = control[form.is_swapped] & SUBTYPE_QOS;
    uint8_t flags = control[!form.is_swapped];
    size_t qos_offset = (flags & FLAGS_FOUR_ADDRESSES) == FLAGS_FOUR_ADDRESSES ? 30 : 24;
    size_t size = qos_offset + (qos ? 2 : 0) + (qos && flags & FLAG_HT_CONTROL ? 4 : 0);
    size_t padding = form.is_padded ? padded4(size) - size : 0;
    note_link_frame(in, (link_frame){in->rest, size, padding, .is_wifi = true, .has_fcs = form.has_fcs});
    const uint8_t *header = take(in, size + padding);
    if (!header)
        return;
    bool is_aggregate = qos && header[qos_offset] & QOS_AGGREGATE;
    bool is_fragment = flags & FLAG_MORE_FRAGMENTS || (!form.is_swapped && header[22] & 15);
    size_t llc;
    bool is_clear = find_llc(in, is_aggregate ? SUBFRAME_HEADER_SIZE : 0, &llc);
    if (!is_clear && (flags & FLAG_PROTECTED || is_fragment)) {
        in->frame->unopened = (capture_protocol){CAPTURE_CLOSED_WIFI, !(flags & FLAG_PROTECTED)};
        conclude(in, CAPTURE_OPAQUE);
    } else if (is_aggregate) {
        bool has_cipher = flags & FLAG_PROTECTED && llc >= SUBFRAME_HEADER_SIZE + CIPHER_HEADER_SIZE;
        skip_to(in, has_cipher ? CIPHER_HEADER_SIZE : 0, decode_subframe);
    } else {
        /* A first fragment is then a packet that was cut. */
        continue_with(in, decode_msdu);
    }
}

void decode_wifi(packet *in)
{
    bool is_outermost = in->rest.bytes == in->frame->bytes;
    decode_data_frame(in, (frame_form){.has_fcs = is_outermost && frame_has_fcs(in->frame)});
}

/* Cisco's CAPWAP swaps the two bytes of the frame control. */
void decode_swapped_wifi(packet *in)
{
    const uint8_t *control = peek(in, 2);
    if (control)
        decode_data_frame(in, (frame_form){.is_swapped = !is_data(control[0]) && is_data(control[1])});
}

static uint8_t radio_flags(const uint8_t *header, size_t size)
{
    size_t at = 8;
    while (at + 4 <= size && header[at - 1] & PRESENT_MORE)
        at += 4;
    if (header[4] & PRESENT_TIMER)
        at = (at + 7) / 8 * 8 + 8;
    return header[4] & PRESENT_FLAGS && at < size ? header[at] : 0;
}

void decode_radiotap(packet *in)
{
    const uint8_t *header = peek(in, 8);
    size_t size = header ? little16(header + 2) : 0;
    if (!header || !take(in, size))
        return;
    uint8_t flags = radio_flags(header, size);
    if (size < 8)
        conclude(in, CAPTURE_DAMAGED);
    else if (flags & RADIO_BAD_FCS)
        conclude_damaged(in, CAPTURE_MARKED_BAD);
    else
        decode_data_frame(in,
                          (frame_form){.has_fcs = flags & RADIO_HAS_FCS, .is_padded = flags & RADIO_PADDED});
}

static bool ppi_marks_bad(const uint8_t *header, size_t size)
{
    enum {
        ALIGNED = 1,
        WIFI_FIELD = 2,
        WIFI_ERRORS = 0x0c,
        ETHERNET_FIELD = 9,
        ETHERNET_ERRORS = 0x0f
    };
    for (size_t at = 8; at + 4 <= size;) {
        size_t type = little16(header + at);
        size_t length = min_size(little16(header + at + 2), size - at - 4);
        const uint8_t *field = header + at + 4;
        if ((type == WIFI_FIELD && length > 8 && field[8] & WIFI_ERRORS) ||
            (type == ETHERNET_FIELD && length > 4 && field[4] & ETHERNET_ERRORS))
            return true;
        at += 4 + (header[1] & ALIGNED ? padded4(length) : length);
    }
    return false;
}

void decode_ppi(packet *in)
{
    const uint8_t *header = peek(in, 8);
    size_t size = header ? little16(header + 2) : 0;
    if (!header || !take(in, size))
        return;
    if (size < 8)
        conclude(in, CAPTURE_DAMAGED);
    else if (ppi_marks_bad(header, size))
        conclude_damaged(in, CAPTURE_MARKED_BAD);
    else
        open_protocol(in, CAPTURE_LINK_TYPE, little32(header + 4));
}

/* Prism's header and AVS's both have their length in the second word; Prism's is in its host's order. */
void decode_prism(packet *in)
{
    const uint8_t *header = peek(in, 8);
    if (header)
        skip_to(in, ordered32(big16(header + 4) == 0, header + 4), decode_wifi);
}

static bool is_wifi_at(const packet *in, size_t offset)
{
    size_t at;
    return find_llc(in, offset + 24, &at) && is_data(in->rest.bytes[offset]);
}

/* An access point as a sniffer: OmniPeek's two headers, and Aruba's, which only a setting tells apart. */
void decode_peek(packet *in)
{
    enum {
        MAGIC = 0x00ffabcd,
        ERRORS = 0x06
    };
    static const struct {
        size_t size, flags_at;
    } headers[] = {{20, 6}, {16, 0}, {24, 0}, {0, 0}, {55, 45}};
    const size_t newest = sizeof headers / sizeof *headers - 1;
    bool has_magic = glance(in, 4) && big32(in->rest.bytes) == MAGIC;
    for (size_t i = has_magic ? newest : 0; i < newest + has_magic; i++) {
        if (!is_wifi_at(in, headers[i].size))
            continue;
        if (headers[i].flags_at && in->rest.bytes[headers[i].flags_at] & ERRORS)
            conclude_damaged(in, CAPTURE_MARKED_BAD);
        else
            skip_to(in, headers[i].size, decode_wifi);
        return;
    }
}
