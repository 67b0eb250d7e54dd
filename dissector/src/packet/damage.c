/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Wireshark verifies no FCS or checksum unless asked, and tells no dissector. So the frame goes through the
 * decoder of `check`. */
#include "packet/damage.h"

#include "capture/decoder.h"

#include <wiretap/wtap.h>

enum {
    UDP_SIZE = 8,
    ERF_RECEIVE_ERROR = 0x10
};

static capture_decoder *decoder;
static capture_damage of_frame;

void damage_begin_capture(void)
{
    decoder = capture_decoder_create(true);
}

void damage_end_capture(void)
{
    capture_decoder_destroy(decoder);
    decoder = NULL;
}

size_t payload_size_as_sent(tvbuff_t *payload, const packet_info *pinfo)
{
    size_t size = tvb_reported_length(payload);
    tvbuff_t *whole = tvb_get_ds_tvb(payload);
    int header = tvb_raw_offset(payload) - UDP_SIZE;
    if (pinfo->ptype != PT_UDP || !whole || header < 0 || !tvb_bytes_exist(whole, header, UDP_SIZE) ||
        tvb_get_ntohs(whole, header) != pinfo->srcport || tvb_get_ntohs(whole, header + 2) != pinfo->destport)
        return size;
    return MAX(size + UDP_SIZE, tvb_get_ntohs(whole, header + 4)) - UDP_SIZE;
}

/* Wireshark does not export its own table. Any other frame is given as a private type, and so is searched. */
static uint16_t link_type_of(int encapsulation)
{
    enum {
        PRIVATE_USE = 147
    };
    static const struct {
        int encapsulation;
        uint16_t link_type;
    } types[] = {
        {WTAP_ENCAP_ETHERNET, 1},
        {WTAP_ENCAP_NULL, 0},
        {WTAP_ENCAP_PPP, 9},
        {WTAP_ENCAP_RAW_IP, 101},
        {WTAP_ENCAP_RAW_IP4, 101},
        {WTAP_ENCAP_RAW_IP6, 101},
        {WTAP_ENCAP_IEEE_802_11, 105},
        {WTAP_ENCAP_IEEE_802_11_WITH_RADIO, 105},
        {WTAP_ENCAP_SLL, 113},
        {WTAP_ENCAP_IEEE_802_11_PRISM, 119},
        {WTAP_ENCAP_IEEE_802_11_RADIOTAP, 127},
        {WTAP_ENCAP_IEEE_802_11_AVS, 163},
        {WTAP_ENCAP_PPI, 192},
        {WTAP_ENCAP_NETANALYZER, 240},
        {WTAP_ENCAP_PKTAP, 258},
        {WTAP_ENCAP_ETHERNET_MPACKET, 274},
        {WTAP_ENCAP_SLL2, 276},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (types[i].encapsulation == encapsulation)
            return types[i].link_type;
    return PRIVATE_USE;
}

void damage_examine_frame(const packet_info *pinfo)
{
    of_frame = CAPTURE_NO_DAMAGE;
    if (!decoder || !pinfo->data_src || !pinfo->rec || pinfo->rec->rec_type != REC_TYPE_PACKET)
        return;
    const wtap_packet_header *header = &pinfo->rec->rec_header.packet_header;
    if (header->pkt_encap == WTAP_ENCAP_ERF && header->pseudo_header.erf.phdr.flags & ERF_RECEIVE_ERROR) {
        of_frame = CAPTURE_MARKED_BAD;
        return;
    }
    tvbuff_t *whole = get_data_source_tvb(pinfo->data_src->data);
    capture_frame frame = {
        .time_ns = (int64_t)(((uint64_t)pinfo->abs_ts.secs * 1000000000) & INT64_MAX),
        .interface = pinfo->rec->presence_flags & WTAP_HAS_INTERFACE_ID ? header->interface_id : 0,
        .link_type = link_type_of(header->pkt_encap),
        .fcs_size =
            header->pkt_encap == WTAP_ENCAP_ETHERNET && header->pseudo_header.eth.fcs_len == 4 ? 4 : 0,
        .bytes = tvb_get_ptr(whole, 0, -1),
        .captured_size = tvb_captured_length(whole),
        .original_size = MAX(tvb_reported_length(whole), tvb_captured_length(whole))};
    if (pinfo->rec->block && wtap_block_get_uint32_option_value(pinfo->rec->block, OPT_PKT_FLAGS,
                                                                &frame.flags) != WTAP_OPTTYPE_SUCCESS)
        frame.flags = 0;
    capture_decode(decoder, &frame);
    of_frame = frame.damage;
    while (capture_decoder_has_more(decoder) && capture_decode_more(decoder, &frame))
        of_frame = MAX(of_frame, frame.damage);
}

const char *damage_to(const datagram *first)
{
    static const char *const causes[CAPTURE_DAMAGE_COUNT] = {
        [CAPTURE_DOUBTED] = "it is malformed, and its FCS or checksum is wrong",
        [CAPTURE_MARKED_BAD] = "the frame is marked as bad",
        [CAPTURE_WRONG_FCS] = "the frame's FCS is wrong",
        [CAPTURE_WRONG_CHECKSUM] = "a checksum is wrong, where others are right"};
    /* `check` looks ahead to settle a doubt, which a dissector cannot. */
    if (of_frame == CAPTURE_DOUBTED && datagram_open(first)->status != WIRE_MALFORMED)
        return NULL;
    return causes[of_frame];
}
