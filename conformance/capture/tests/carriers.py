"""Frames as mirror ports, radios, clouds and mobile networks deliver them."""
import struct
import zlib

import frames
from frames import COOKED, ETHERNET, RAW_IP, UDP, ethernet, ipv6, udp

RADIOTAP, PPI, WIFI = 127, 192, 105
SNAP = bytes.fromhex("aaaa03 000000 0800")
STATIONS = bytes.fromhex("0200f2f2f201 0200f2f2f202")
h = bytes.fromhex


def ipv4(d, body=None, protocol=UDP):
    """With no UDP checksum, which leaves damage to the other signs."""
    return frames.ipv4(d, udp(d)[:6] + bytes(2) + d.payload if body is None else body, protocol)


def framed(d):
    return STATIONS + h("0800") + ipv4(d)


def tagged(header):
    return lambda d: STATIONS + h(header) + ipv4(d)


def outer(d, body, protocol):
    return ipv4(d._replace(source=b"\xc0\0\2\1", destination=b"\xc0\0\2\2"), body, protocol)


def in_udp(d, port, body, from_port=False):
    ports = (port, 50000) if from_port else (50000, port)
    return outer(d, struct.pack("!4H", *ports, 8 + len(body), 0) + body, 17)


def over(protocol, header, inner=framed):
    return RAW_IP, lambda d: outer(d, h(header) + inner(d), protocol)


def over_udp(port, header, inner=framed, **options):
    return RAW_IP, lambda d: in_udp(d, port, h(header) + inner(d), **options)


def gtp(flags, extensions, inner=ipv4):
    def wrap(d):
        body = h(extensions) + inner(d)
        return in_udp(d, 2152, struct.pack("!BBHI", flags, 255, len(body), 1) + body)
    return RAW_IP, wrap


def wifi(body, control="8801", qos="0000"):
    return h(control) + bytes(2) + STATIONS + STATIONS[:6] + bytes(2) + h(qos) + body


def on_air(d):
    return wifi(SNAP + ipv4(d))


def aggregate(datagrams):
    body = b""
    for d in datagrams:
        body += bytes(-len(body) % 4) + STATIONS + struct.pack("!H", len(SNAP + ipv4(d))) + SNAP + ipv4(d)
    return wifi(body, qos="8000")


def with_fcs(frame, received=None):
    return (received or frame) + struct.pack("<I", zlib.crc32(frame))


def radiotap(frame, flags=0):
    return struct.pack("<HHIB", 0, 9, 2, flags) + frame


def ppi(frame, flags=0):
    return struct.pack("<HHIHH8xH10x", 0, 32, WIFI, 2, 20, flags) + frame


def erf(d):
    frame = with_fcs(framed(d))
    return struct.pack("!8xBBHHH2x", 2, 4, 18 + len(frame), 0, len(frame)) + frame


def isl(d):
    frame = with_fcs(framed(d))
    start = h("01000c0000 00") + STATIONS[6:] + struct.pack("!H", len(frame) + 12)
    return start + h("aaaa03 00000c 0002 0000 0000") + frame


def pppoe(d):
    return STATIONS + h("8100 0007 8864 1100 0001") + struct.pack("!H", 2 + len(ipv6(d))) + h("0057") + ipv6(d)


def pptp(d):
    return outer(d, struct.pack("!4H2I", 0x3081, 0x880b, 1 + len(ipv4(d)), 1, 2, 3) + b"\x21" + ipv4(d), 47)


def segment_routed(protocol, inner):
    return RAW_IP, lambda d: ipv6(d, bytes([protocol, 2, 4, 0, 0, 0, 0, 0]) + bytes(16) + inner(d), 43)


# name: (link type, the one frame that holds a datagram). tshark finds the same datagram in each of these.
CARRIERS = {
    "erspan-1": over(47, "0000 88be"),
    "erspan-3": over(47, "1000 22eb 00000001 2000 0001 00000000 0000 0000"),
    "erspan-3-subheader": over(47, "1000 22eb 00000001 2000 0001 00000000 0000 0001 0c00000000000000"),
    "nvgre": over(47, "2000 6558 00000100"),
    "gre-mpls": over(47, "0000 8847 00010140", ipv4),
    "gre-aruba": over(47, "0000 8210", on_air),
    "gre-wccp": over(47, "0000 883e 00000000", ipv4),
    "pptp": (RAW_IP, pptp),
    "gre-in-udp": over_udp(4754, "0000 0800", ipv4),
    "etherip": over(97, "3000"),
    "mpls-in-ip": over(137, "00010140", ipv4),
    "mpls-in-udp": over_udp(6635, "00010140", ipv6),
    "tzsp": over_udp(37008, "0100 0001 00 2804 00000001 01"),
    "tzsp-wifi": over_udp(37008, "0100 0012 1101 00 01", on_air),
    "vxlan-gpe": over_udp(4790, "0c000001 00000100", ipv4),
    "vxlan-gpe-nsh": over_udp(4790, "0c000004 00000100 0fc6 0103 000001ff" + "00" * 16),
    "geneve-ip": over_udp(6081, "0200 0800 00000000 01080101 00000000", ipv4),
    "gtp": gtp(0x30, ""),
    "gtp-extensions": gtp(0x36, "0001 00 40 01 0868 85 01 1009 00", ipv6),
    "capwap": over_udp(5247, "00100200 00000000"),
    "capwap-wifi-swapped": over_udp(5247, "00200320 00000000 04000000 00000000",
                                    lambda d: wifi(SNAP + ipv4(d), "0108", ""), from_port=True),
    "l2tp": over_udp(1701, "0a02 0001 0002 0000 0000 0002 0000 ff03 0021", ipv4),
    "teredo": over_udp(3544, "0000 1234 01020304", ipv6, from_port=True),
    "lisp": over_udp(4341, "80000001 00000000", ipv4),
    "omnipeek": over_udp(5000, "00ffabcd 02 00000037" + "00" * 46, lambda d: with_fcs(on_air(d))),
    "srv6": segment_routed(4, ipv4),
    "srv6-ethernet": segment_routed(143, framed),
    "pseudowire": (ETHERNET, lambda d: ethernet(h("00010140 00000001") + framed(d), "8847")),
    "pppoe-in-vlan": (ETHERNET, pppoe),
    "pbb": (ETHERNET, lambda d: ethernet(framed(d), "88a8 0001 88e7 00000001")),
    "trill": (ETHERNET, lambda d: ethernet(framed(d), "22f3 0020 0001 0002")),
    "nsh": (ETHERNET, tagged("894f 0fc2 0201 000001ff")),
    "vn-tag": (ETHERNET, tagged("8926 00010002 0800")),
    "e-tag": (ETHERNET, tagged("893f 000000010000 8100 0001 0800")),
    "cisco-metadata": (ETHERNET, tagged("8909 0101 0001 0002 0800")),
    "arista": (ETHERNET, tagged("d28b 0001 0010 0000000100000002 0800")),
    "r-tag": (ETHERNET, tagged("f1c1 0000 0001 0800")),
    "isl": (ETHERNET, isl),
    "fcs": (ETHERNET, lambda d: with_fcs(framed(d))),
    "pktap-of-macos": (149, lambda d: struct.pack("<III96x", 108, 1, ETHERNET) + framed(d)),
    "pflog": (117, lambda d: bytes([61, 2]) + bytes(62) + ipv4(d)),
    "erf": (197, erf),
    "exported-pdu": (252, lambda d: h("000c 0004") + b"ip\0\0" + bytes(4) + ipv4(d)),
    "preamble": (274, lambda d: h("55555555555555d5") + with_fcs(framed(d))),
    "ppi": (PPI, lambda d: ppi(on_air(d))),
    "avs": (163, lambda d: struct.pack("!II56x", 0x80211001, 64) + on_air(d)),
    "mesh": (WIFI, lambda d: wifi(h("01 1f 00000001") + STATIONS[:6] + SNAP + ipv4(d), "8802", "0001")),
    "a-msdu": (RADIOTAP, lambda d: radiotap(with_fcs(aggregate([d])), 0x10)),
}

# Wireshark 4.0 needs a setting for these, or cannot open them.
BEYOND_WIRESHARK = {
    "erspan-3-ip": over(47, "1000 22eb 00000001 2000 0001 00000000 0000 0800", ipv4),
    "l2tp-3": over(115, "00000001 0102030405060708 40000001"),
    "l2tp-3-in-udp": over_udp(1701, "0003 0000 00000001"),
    "gtp-ethernet": gtp(0x34, "0000 00 85 01 1009 00", framed),
    "esp-null-tunnel": over(50, "00000100 00000001", lambda d: ipv4(d) + h("0004") + bytes(12)),
    "esp-null-transport": (RAW_IP, lambda d: ipv4(d, h("00000100 00000001") + udp(d) + h("0011") + bytes(12), 50)),
    "esp-null-in-udp": over_udp(4500, "00000100 00000001", lambda d: ipv6(d) + h("0029") + bytes(12)),
    "pseudowire-bare": (ETHERNET, lambda d: ethernet(h("00010140 44") + framed(d)[1:], "8847")),
    "macsec": (ETHERNET, lambda d: tagged("88e5 2000 00000001 0200000000020001 0800")(d) + bytes(16)),
    "qmap": (COOKED, lambda d: bytes(14) + struct.pack("!HxBH", 0xf9, 1, len(ipv4(d))) + ipv4(d)),
}

# No row of the table opens these.
SEARCHED = {
    "UDP port 9999": over_udp(9999, "08000000 00000100"),
    "UDP port 1194 (OpenVPN)": over_udp(1194, "48000001" + "00" * 24, ipv6),
    "EtherType 0x88b5": (ETHERNET, tagged("88b5 010203")),
    "link type 147": (147, framed),
}


def flipped(frame):
    """The datagram's number of columns, or a byte near it, is wrong: its sender would be blamed."""
    at = frame.index(b"\xc9\x33\x01") + 37
    return frame[:at] + bytes([frame[at] ^ 0xc0]) + frame[at + 1:]


def summed(d):
    pseudo_header = d.source + d.destination + struct.pack("!HH", 17, 8 + len(d.payload))
    body = udp(d)[:6] + bytes(2) + d.payload
    total = int.from_bytes(pseudo_header + body + bytes(len(body) % 2), "big") % 0xffff
    return STATIONS + h("0800") + ipv4(d, body[:6] + struct.pack("!H", 0xffff - total) + body[8:])


def marked(link, wrap):
    return link, lambda d: wrap(d, False), lambda d: flipped(wrap(d, True))


def unmarked(link, wrap):
    return link, wrap, lambda d: flipped(wrap(d))


# name: (link type, a sound frame, a damaged frame)
DAMAGE = {
    "radiotap-mark": marked(RADIOTAP, lambda d, bad: radiotap(on_air(d), 0x40 * bad)),
    "ppi-mark": marked(PPI, lambda d, bad: ppi(on_air(d), 4 * bad)),
    "tzsp-mark": marked(RAW_IP, lambda d, bad: in_udp(d, 37008, h(f"0100 0012 1101 0{bad:d} 01") + on_air(d))),
    "erspan-mark": marked(RAW_IP, lambda d, bad: outer(
        d, h(f"1000 22eb 00000001 2000 {0x18 * bad:02x}01 00000000 0000 0000") + framed(d), 47)),
    "radiotap-fcs": unmarked(RADIOTAP, lambda d: radiotap(with_fcs(on_air(d)), 0x10)),
    "ethernet-fcs": unmarked(ETHERNET, lambda d: with_fcs(framed(d))),
    "mirrored-fcs": unmarked(RAW_IP, lambda d: outer(d, h("0000 88be") + with_fcs(framed(d)), 47)),
    "udp-checksum": unmarked(ETHERNET, summed),
}

# name: (link type, a frame that something on the way has cut, though the file holds all of it)
CROPPED = {
    "mirror-port": (ETHERNET, lambda d: framed(d)[:128]),
    "mirror-port-with-a-new-fcs": (ETHERNET, lambda d: with_fcs(framed(d)[:128])),
    "vxlan": over_udp(4789, "08000000 00000100", lambda d: framed(d)[:128]),
    "slicer": (RAW_IP, lambda d: ipv4(d, udp(d)[:94])),
}
