/* What stands between a link's header and IP. Tags of a fixed size need only their row in protocols.c. */
#include "decode.h"

#include <string.h>

enum {
    MACSEC_HAS_CHANNEL = 0x20,
    MACSEC_ENCRYPTED = 0x08,
    ARISTA_48_BITS = 0x20
};

void decode_ether_type(packet *in)
{
    const uint8_t *type = take(in, 2);
    if (type)
        open_protocol(in, CAPTURE_ETHER_TYPE, big16(type));
}

void decode_llc(packet *in)
{
    static const uint8_t snap[] = {0xaa, 0xaa, 3, 0, 0};
    if (glance(in, 6) && memcmp(in->rest.bytes, snap, sizeof snap) == 0)
        skip_to(in, 6, decode_ether_type);
    else
        give_up(in, CAPTURE_OTHER);
}

/* No field names the payload: IP, or a pseudowire with or without a control word, which begins with 0. */
void decode_mpls(packet *in)
{
    const uint8_t *label = take(in, 4);
    if (label && !(label[2] & 1)) {
        continue_with(in, decode_mpls);
        return;
    }
    const uint8_t *first = label ? peek(in, 1) : NULL;
    if (first && !(*first >> 4 == 0 && open_ip_or_ethernet(in, 4)) && !open_ip_or_ethernet(in, 0))
        give_up(in, CAPTURE_OTHER);
}

void decode_pppoe(packet *in)
{
    const uint8_t *header = take(in, 6);
    if (header && header[1] == 0)
        continue_with(in, decode_ppp);
}

void decode_macsec(packet *in)
{
    const uint8_t *control = peek(in, 1);
    if (control && *control & MACSEC_ENCRYPTED)
        give_up(in, CAPTURE_OPAQUE);
    else if (control)
        skip_to(in, *control & MACSEC_HAS_CHANNEL ? 14 : 6, decode_ether_type);
}

void open_next_protocol(packet *in, size_t size, uint8_t next)
{
    static layer *const layers[] = {NULL, decode_ip, decode_ip, decode_ethernet, decode_nsh, decode_mpls};
    if (next && next < sizeof layers / sizeof *layers)
        skip_to(in, size, layers[next]);
    else
        give_up(in, CAPTURE_OTHER);
}

void decode_nsh(packet *in)
{
    const uint8_t *header = peek(in, 8);
    if (header)
        open_next_protocol(in, (size_t)(header[1] & 0x3f) * 4, header[3]);
}

void decode_trill(packet *in)
{
    const uint8_t *header = peek(in, 6);
    if (header)
        skip_to(in, 6 + (size_t)(big16(header) >> 6 & 0x1f) * 4, decode_ethernet);
}

void decode_arista(packet *in)
{
    const uint8_t *header = peek(in, 4);
    if (header)
        skip_to(in, header[3] & ARISTA_48_BITS ? 10 : 12, decode_ether_type);
}
