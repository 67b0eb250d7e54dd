/* The one table of link types, tags and tunnels. */
#include "decode.h"

#define LINK(number)                                                                                         \
    {                                                                                                        \
        CAPTURE_LINK_TYPE, number                                                                            \
    }
#define ETHER(number)                                                                                        \
    {                                                                                                        \
        CAPTURE_ETHER_TYPE, number                                                                           \
    }
#define GRE(number)                                                                                          \
    {                                                                                                        \
        CAPTURE_GRE_TYPE, number                                                                             \
    }
#define PPP(number)                                                                                          \
    {                                                                                                        \
        CAPTURE_PPP_PROTOCOL, number                                                                         \
    }
#define IP(number)                                                                                           \
    {                                                                                                        \
        CAPTURE_IP_PROTOCOL, number                                                                          \
    }
#define PORT(number)                                                                                         \
    {                                                                                                        \
        CAPTURE_UDP_PORT, number                                                                             \
    }

enum {
    ETHER_MAX_LENGTH = 1500,
    ETHER_TYPE_LLC = 0x8870,
    GRE_ARUBA_FIRST = 0x8200,
    GRE_ARUBA_LAST = 0x8370
};

/* What quotes a datagram, or is a stream, is not searched either. */
static void leave_closed(packet *in)
{
    in->frame->unopened = in->protocol;
    conclude(in, CAPTURE_OTHER);
}

/* The commonest come first. */
static const protocol protocols[] = {
    {LINK(1), "Ethernet", decode_captured_ethernet, 0},
    {ETHER(0x0800), "IPv4", decode_ip, 0},
    {ETHER(0x86dd), "IPv6", decode_ip, 0},
    {IP(17), "UDP", decode_udp, 0},
    {IP(6), "TCP", leave_closed, 0},

    {LINK(0), "BSD loopback", decode_loopback, 0},
    {LINK(9), "PPP", decode_ppp_or_cisco, 0},
    {LINK(12), "raw IP", decode_ip, 0},
    {LINK(14), "raw IP", decode_ip, 0},
    {LINK(50), "PPP in HDLC", decode_ppp_or_cisco, 0},
    {LINK(51), "PPPoE", decode_pppoe, 0},
    {LINK(101), "raw IP", decode_ip, 0},
    {LINK(104), "Cisco HDLC", decode_ether_type, 2},
    {LINK(105), "802.11", decode_wifi, 0},
    {LINK(108), "OpenBSD loopback", decode_loopback, 0},
    {LINK(109), "OpenBSD enc", decode_ip, 12},
    {LINK(113), "Linux cooked", decode_sll, 0},
    {LINK(117), "pflog", decode_pflog, 0},
    {LINK(119), "802.11 with Prism", decode_prism, 0},
    {LINK(127), "802.11 with radiotap", decode_radiotap, 0},
    {LINK(149), "pktap", decode_pktap, 0}, /* as macOS writes it */
    {LINK(163), "802.11 with AVS", decode_prism, 0},
    {LINK(192), "PPI", decode_ppi, 0},
    {LINK(197), "ERF", decode_erf, 0},
    {LINK(204), "PPP with direction", decode_ppp, 1},
    {LINK(226), "Solaris ipnet", decode_ip, 24},
    {LINK(228), "IPv4", decode_ip, 0},
    {LINK(229), "IPv6", decode_ip, 0},
    {LINK(239), "NFLOG", decode_nflog, 4},
    {LINK(240), "netANALYZER", decode_ethernet, 4},
    {LINK(252), "exported PDU", decode_exported_pdu, 0},
    {LINK(258), "pktap", decode_pktap, 0},
    {LINK(274), "Ethernet with preamble", decode_preamble, 0},
    {LINK(276), "Linux cooked v2", decode_sll2, 0},

    {ETHER(0x0806), "ARP", leave_closed, 0},
    {ETHER(0x22f3), "TRILL", decode_trill, 0},
    {ETHER(0x6558), "bridged Ethernet", decode_ethernet, 0},
    {ETHER(0x8100), "VLAN", decode_ether_type, 2},
    {ETHER(0x880b), "PPP", decode_ppp, 0},
    {ETHER(0x8847), "MPLS", decode_mpls, 0},
    {ETHER(0x8848), "MPLS", decode_mpls, 0},
    {ETHER(0x8864), "PPPoE", decode_pppoe, 0},
    {ETHER(ETHER_TYPE_LLC), "LLC", decode_llc, 0},
    {ETHER(0x888e), "EAPOL", leave_closed, 0},
    {ETHER(0x8899), "Realtek tag", decode_ether_type, 6},
    {ETHER(0x88a8), "QinQ", decode_ether_type, 2},
    {ETHER(0x88cc), "LLDP", leave_closed, 0},
    {ETHER(0x88de), "VMware Lab Manager", decode_ether_type, 22},
    {ETHER(0x88e5), "MACsec", decode_macsec, 0},
    {ETHER(0x88e7), "PBB", decode_ethernet, 4},
    {ETHER(0x8903), "FabricPath", decode_ethernet, 2},
    {ETHER(0x8909), "Cisco metadata", decode_ether_type, 6},
    {ETHER(0x8926), "VN-Tag", decode_ether_type, 4},
    {ETHER(0x892f), "HSR", decode_ether_type, 4},
    {ETHER(0x893f), "E-Tag", decode_ether_type, 6},
    {ETHER(0x894f), "NSH", decode_nsh, 0},
    {ETHER(0x9100), "QinQ", decode_ether_type, 2},
    {ETHER(0x9200), "QinQ", decode_ether_type, 2},
    {ETHER(0x9300), "QinQ", decode_ether_type, 2},
    {ETHER(0xd28b), "Arista timestamp", decode_arista, 0},
    {ETHER(0xdada), "Marvell tag", decode_ether_type, 6},
    {ETHER(0xf1c1), "R-Tag", decode_ether_type, 4},

    {PPP(0x0021), "IPv4", decode_ip, 0},
    {PPP(0x0031), "bridged Ethernet", decode_ethernet, 2},
    {PPP(0x003d), "multilink PPP", NULL, 0},
    {PPP(0x0057), "IPv6", decode_ip, 0},
    {PPP(0x00fd), "compressed or encrypted PPP", NULL, 0},
    {PPP(0x0281), "MPLS", decode_mpls, 0},
    {PPP(0x0283), "MPLS", decode_mpls, 0},

    {IP(0), "IPv6 options", decode_options, 0},
    {IP(1), "ICMP", leave_closed, 0},
    {IP(4), "IP in IP", decode_ip, 0},
    {IP(41), "IPv6 in IP", decode_ip, 0},
    {IP(43), "IPv6 routing", decode_routing, 0},
    {IP(44), "IPv6 fragment", decode_fragment, 0},
    {IP(47), "GRE", decode_gre, 0},
    {IP(50), "ESP", decode_esp, 0},
    {IP(51), "AH", decode_authentication, 0},
    {IP(58), "ICMPv6", leave_closed, 0},
    {IP(60), "IPv6 options", decode_options, 0},
    {IP(97), "EtherIP", decode_ethernet, 2},
    {IP(108), "IPComp", NULL, 0},
    {IP(115), "L2TPv3", decode_l2tp_session, 0},
    {IP(132), "SCTP", leave_closed, 0},
    {IP(137), "MPLS", decode_mpls, 0},
    {IP(143), "Ethernet in IP", decode_ethernet, 0},
    {IP(145), "NSH", decode_nsh, 0},

    /* GRE and Geneve take the EtherTypes too. */
    {GRE(0x22eb), "ERSPAN III", decode_erspan, 0},
    {GRE(0x6400), "EoIP", decode_ethernet, 0},
    {GRE(GRE_ARUBA_FIRST), "Aruba 802.11", decode_wifi, 0},
    {GRE(0x883e), "WCCP", decode_unnamed, 0},
    {GRE(0x88be), "ERSPAN", decode_erspan, 0},

    {PORT(443), "QUIC or DTLS", NULL, 0},
    {PORT(1194), "OpenVPN", NULL, 0},
    {PORT(1701), "L2TP", decode_l2tp, 0},
    {PORT(2152), "GTP-U", decode_gtp, 0},
    {PORT(3478), "STUN or TURN", NULL, 0},
    {PORT(3544), "Teredo", decode_teredo, 0},
    {PORT(4341), "LISP", decode_lisp, 0},
    {PORT(4500), "ESP in UDP", decode_esp_in_udp, 0},
    {PORT(4754), "GRE in UDP", decode_gre, 0},
    {PORT(4789), "VXLAN", decode_vxlan, 0},
    {PORT(4790), "VXLAN-GPE", decode_vxlan, 0},
    {PORT(5000), "remote 802.11", decode_peek, 0},
    {PORT(5247), "CAPWAP", decode_capwap, 0},
    {PORT(5555), "remote 802.11", decode_peek, 0},
    {PORT(6081), "Geneve", decode_geneve, 0},
    {PORT(6343), "sFlow", NULL, 0},
    {PORT(6635), "MPLS in UDP", decode_mpls, 0},
    {PORT(8472), "VXLAN", decode_vxlan, 0},
    {PORT(37008), "TZSP", decode_tzsp, 0},
    {PORT(51820), "WireGuard", NULL, 0},
};

const protocol *find_protocol(capture_numbering numbering, uint32_t number)
{
    if (numbering == CAPTURE_ETHER_TYPE && number <= ETHER_MAX_LENGTH)
        number = ETHER_TYPE_LLC;
    /* Aruba has a type for each of an access point's networks. */
    if (numbering == CAPTURE_GRE_TYPE && number > GRE_ARUBA_FIRST && number <= GRE_ARUBA_LAST &&
        !(number % 16))
        number = GRE_ARUBA_FIRST;
    const protocol *as_ether_type = NULL;
    for (const protocol *each = protocols; each < protocols + sizeof protocols / sizeof *protocols; each++) {
        if (each->id.number == number && each->id.numbering == numbering)
            return each;
        if (each->id.number == number && each->id.numbering == CAPTURE_ETHER_TYPE)
            as_ether_type = each;
    }
    return numbering == CAPTURE_GRE_TYPE ? as_ether_type : NULL;
}

bool can_hold_udp(const protocol *known)
{
    return known && known->open && known->open != leave_closed;
}

void open_protocol(packet *in, capture_numbering numbering, uint32_t number)
{
    const protocol *known = find_protocol(numbering, number);
    in->protocol = known ? known->id : (capture_protocol){numbering, number};
    if (known && known->open)
        skip_to(in, known->skip, known->open);
    else
        give_up(in, numbering == CAPTURE_LINK_TYPE ? CAPTURE_UNKNOWN_LINK : CAPTURE_OTHER);
}
