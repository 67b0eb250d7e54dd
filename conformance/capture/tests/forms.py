"""One game's datagrams, written in the many forms that captures take."""
import gzip
import random
import struct

from frames import (COOKED, COOKED_V2, ETHERNET, RAW_IP, UDP, Pcapng, cooked, cooked_v2, ethernet, ipv4, ipv4_fragments,
                    ipv6, ipv6_fragments, pcap, udp)

SNAP = bytes.fromhex("aaaa03 000000 0800")
WIFI = bytes.fromhex("0801") + bytes(22) + SNAP
WIFI_WITH_QOS = bytes.fromhex("8803") + bytes(30) + SNAP


def tunnelled(datagram, port, header):
    outer = datagram._replace(source=bytes(4), destination_port=port,
                              payload=bytes.fromhex(header) + ethernet(ipv4(datagram)))
    return ipv4(outer)


def behind(prefix, inner=ipv4):
    return lambda datagram: (prefix if isinstance(prefix, bytes) else bytes.fromhex(prefix)) + inner(datagram)


def extension(following):
    return bytes([following, 0]) + bytes(6)


# name: (link type, the one frame that holds a datagram)
WRAPPINGS = {
    "ethernet-with-a-trailer": (ETHERNET, lambda d: ethernet(ipv4(d)) + b"\xc9\x33\x01\x00"),
    "vlan": (ETHERNET, behind(ethernet(b"", "8100 0007 0800"))),
    "three-vlan-tags": (ETHERNET, behind(ethernet(b"", "88a8 0001 9100 0002 8100 0003 86dd"), ipv6)),
    "llc-snap": (ETHERNET, behind(ethernet(SNAP, "05dc"))),
    "mpls": (ETHERNET, behind(ethernet(b"", "8847 00010040 00020140"))),
    "pppoe": (ETHERNET, behind(ethernet(b"", "8864 1100 0001 05d4 0021"))),
    "cooked": (COOKED, lambda d: cooked(ipv4(d))),
    "cooked-v2": (COOKED_V2, lambda d: cooked_v2(ipv4(d))),
    "bsd-loopback": (0, behind("02000000")),
    "big-endian-macos-loopback": (0, behind("0000001e", ipv6)),
    "openbsd-loopback": (108, behind("00000002")),
    "ppp": (9, behind("ff03 0021")),
    "cisco-hdlc": (104, behind("0f00 0800")),
    "link-type-ipv4": (228, ipv4),
    "link-type-ipv6": (229, ipv6),
    "nflog": (239, behind("02000000 0800 0100 08000100 ffff 0900")),
    "pktap": (258, behind(struct.pack("<III96x", 108, 1, ETHERNET) + ethernet(b""))),
    "wifi": (105, behind(WIFI)),
    "radiotap": (127, behind(bytes.fromhex("0000 0900 02000000 00") + WIFI_WITH_QOS)),
    "ipv4-options": (RAW_IP, lambda d: ipv4(d, options=b"\1" * 40)),
    "lengths-left-to-offload": (RAW_IP, lambda d: ipv4(d, udp(d, size=0), size=0)),
    "ipv6-extensions": (RAW_IP, lambda d: ipv6(d, extension(43) + extension(60) + extension(UDP) + udp(d), 0)),
    "authentication-header": (RAW_IP, lambda d: ipv4(d, bytes([UDP, 4]) + bytes(22) + udp(d), 51)),
    "6in4": (RAW_IP, lambda d: ipv4(d, ipv6(d), 41)),
    "gre": (RAW_IP, lambda d: ipv4(d, bytes.fromhex("2000 0800 00000001") + ipv4(d), 47)),
    "erspan": (RAW_IP, lambda d: ipv4(d, bytes.fromhex("1000 88be") + bytes(12) + ethernet(ipv4(d)), 47)),
    "vxlan": (RAW_IP, lambda d: tunnelled(d, 4789, "08000000 00000100")),
    "geneve": (RAW_IP, lambda d: tunnelled(d, 6081, "0100 6558 00000100 00000000")),
}


def each(game, build):
    return [(d.us, frame) for index, d in enumerate(game) for frame in build(index, d)]


def plain(game, **options):
    return pcap([(d.us, ipv4(d)) for d in game], **options)


def same_numbers(game):
    """Forms in which each datagram keeps its packet number."""
    files = {name: pcap([(d.us, wrap(d)) for d in game], link) for name, (link, wrap) in WRAPPINGS.items()}
    whole = plain(game)
    files["big-endian-nanoseconds"] = plain(game, order=">", nanoseconds=True)
    files["gzip"] = gzip.compress(whole, 1)
    files["gzip-in-two-members"] = gzip.compress(whole[:999], 1) + gzip.compress(whole[999:], 1)
    files["clock-stands-still"] = plain([d._replace(us=0) for d in game])
    files["clock-jumps"] = plain([d._replace(us=10**15 + d.us % 10**7 + (index // 97 % 3 - 1) * 3600 * 10**6)
                                  for index, d in enumerate(game)])

    mixed = Pcapng().interface(ETHERNET, 1500).interface(COOKED, 0, 9).interface(RAW_IP, 65535, 0x80 | 20)
    sections, simple = Pcapng().interface(RAW_IP), Pcapng(">").interface(RAW_IP)
    for index, d in enumerate(game):
        mixed.packet(index % 3, d.us, (ethernet, cooked, bytes)[index % 3](ipv4(d)), b"\x1b[2J\xff")
        if index % 50 == 1:
            sections.section("<>"[index // 50 % 2]).block(0x80000001, "I", 0).interface(RAW_IP).block(4, "I", 0)
        sections.packet(0, d.us, ipv4(d))
        if index % 2:
            simple.block(3, "I", len(ipv4(d)), tail=ipv4(d))
        else:
            simple.block(2, "HH4I", 0, 0, 0, 0, len(ipv4(d)), len(ipv4(d)), tail=ipv4(d))
    return files | {"pcapng-mixed-interfaces": mixed.data, "pcapng-sections": sections.data,
                    "pcapng-simple-and-obsolete-blocks": simple.data, "pcapng-gzip": gzip.compress(mixed.data, 1)}


def glued(game):
    """Each link's datagrams in pairs, at the place of the second."""
    waiting, merged = {}, []
    for d in game:
        first = waiting.pop(d[1:5], None)
        if first:
            merged.append(d._replace(payload=first.payload + d.payload))
        else:
            waiting[d[1:5]] = d
    return merged + list(waiting.values())


def merged_hosts(game, skew_us):
    """Each host records what it sends and gets, on a clock of its own, and the files are merged by time."""
    hosts = sorted({d.source for d in game})
    copies = [d._replace(us=d.us + skew_us * index)
              for index, host in enumerate(hosts) for d in game if host in (d.source, d.destination)]
    return sorted(copies, key=lambda d: d.us)


def same_datagrams(game):
    """Forms with the same datagrams in other packets."""
    rng = random.Random(1)

    def shuffled(frames):
        return rng.sample(frames, len(frames))

    def noise(d):
        return [ipv4(d._replace(payload=rng.randbytes(rng.randrange(80)))), ipv4(d, udp(d), protocol=6),
                ipv4(d, b"\3\3" + bytes(6) + ipv4(d), protocol=1), ipv6(d, b"\1\4" + bytes(6) + ipv6(d), 58)]

    return {
        "ipv4-fragments-in-any-order": pcap(each(game, lambda i, d: shuffled(ipv4_fragments(d, i)))),
        "ipv4-fragments-with-one-id": pcap(each(game, lambda i, d: ipv4_fragments(d, 7))),
        "ipv6-fragments-seen-twice": pcap(each(game, lambda i, d: ipv6_fragments(d, i) * 2)),
        "seen-on-three-interfaces": pcap(each(game, lambda i, d: [cooked_v2(ipv4(d), n) for n in (2, 3, 4)]),
                                         COOKED_V2),
        "seen-on-both-sides-of-a-nat": plain([copy for d in game
                                              for copy in (d, d._replace(source=b"\xc6\x33\x64" + d.source[3:]))]),
        "other-traffic-and-icmp-quotes": pcap(each(game, lambda i, d: noise(d) * (i % 5 == 0) + [ipv4(d)])),
        "glued-by-offload": plain(glued(game)),
        "merged-hosts-40-ms-apart": plain(merged_hosts(game, 40_000)),
        "merged-hosts-an-hour-apart": plain(merged_hosts(game, 3600 * 10**6)),
        "the-whole-game-twice": plain(game + game),
    }


def partial(game):
    """Forms that lack evidence."""
    rng = random.Random(2)
    host = game[-1].source
    third = len(game) // 3
    return {
        **{f"snapshot-{size}": plain(game, snapshot=size) for size in (70, 96, 160)},
        "cut-short": plain(game[:2 * third])[:-5],
        "gzip-cut-short": gzip.compress(plain(game), 1)[:-2000],
        "starts-mid-game": plain(game[third:]),
        "a-hole": plain(game[:third] + game[2 * third:]),
        **{f"loses-{percent}-percent": plain([d for d in game if rng.randrange(100) >= percent])
           for percent in (5, 60)},
        "one-host": plain([d for d in game if host in (d.source, d.destination)]),
        "outbound-only": plain([d for d in game if d.source == host]),
        "inbound-only": plain([d for d in game if d.destination == host]),
        "fragments-lost": pcap(each(game, lambda i, d: ipv4_fragments(d, i)[i % 9 == 0:])),
    }
