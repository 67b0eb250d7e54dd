/* IEEE 802.11 data frames, as monitor mode captures them. */
#include "bytes.h"
#include "decode.h"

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
    QOS_AGGREGATE = 0x80
};
enum {
    PRESENT_TIMER = 0x01,
    PRESENT_FLAGS = 0x02,
    PRESENT_MORE = 0x80,
    RADIO_PADDED = 0x20,
    RADIO_BAD_FCS = 0x40
};

static void decode_data_frame(packet *in, bool padded)
{
    const uint8_t *control = peek(in, 2);
    if (!control || (control[0] & (TYPE_MASK | SUBTYPE_NO_DATA)) != TYPE_DATA)
        return;
    bool qos = control[0] & SUBTYPE_QOS;
    size_t qos_offset = (control[1] & FLAGS_FOUR_ADDRESSES) == FLAGS_FOUR_ADDRESSES ? 30 : 24;
    size_t size = qos_offset + (qos ? 2 : 0) + (qos && control[1] & FLAG_HT_CONTROL ? 4 : 0);
    const uint8_t *header = take(in, padded ? padded4(size) : size);
    if (!header)
        return;
    if (control[1] & (FLAG_PROTECTED | FLAG_MORE_FRAGMENTS) || (qos && header[qos_offset] & QOS_AGGREGATE))
        conclude(in, CAPTURE_OPAQUE);
    else
        continue_with(in, decode_snap);
}

void decode_wifi(packet *in)
{
    decode_data_frame(in, false);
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
    /* A frame that the air corrupted must not be blamed on its sender. */
    if (size < 8 || flags & RADIO_BAD_FCS)
        conclude(in, CAPTURE_DAMAGED);
    else
        decode_data_frame(in, flags & RADIO_PADDED);
}
