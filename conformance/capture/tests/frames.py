"""Builds frames and capture files around UDP datagrams, and reads the datagrams of the project's own captures."""
import struct
from collections import namedtuple

Datagram = namedtuple("Datagram", "us source destination source_port destination_port payload")
ETHERNET, RAW_IP, COOKED, COOKED_V2 = 1, 101, 113, 276
UDP = 17


def blocks_of(data):
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from("<II", data, at)
        yield kind, data[at + 8:at + size - 4]
        assert data[at + size - 4:at + size] == data[at + 4:at + 8], "the file ends inside a block"
        at += size


def packets_of(data):
    """(microseconds, link type, frame, comments) of a file that the project's pcapng writer made."""
    interfaces = []
    for kind, body in blocks_of(data):
        if kind == 1:
            digits = dict(options_of(body[8:])).get(9, b"\6")[0]
            interfaces.append((struct.unpack_from("<H", body)[0], 10 ** (digits - 6)))
        elif kind == 6:
            interface, high, low, size = struct.unpack_from("<4I", body)
            link, ticks_in_a_microsecond = interfaces[interface]
            comments = [value.decode() for code, value in options_of(body[20 + size + -size % 4:]) if code == 1]
            yield (high << 32 | low) // ticks_in_a_microsecond, link, body[20:20 + size], comments


def options_of(data):
    while data:
        code, size = struct.unpack_from("<HH", data)
        yield code, data[4:4 + size]
        data = data[4 + size + -size % 4:]


def datagrams_of(path):
    game = []
    for us, link, frame, _ in packets_of(path.read_bytes()):
        ip = frame[14:] if link == ETHERNET else frame
        assert ip[0] == 0x45 and ip[9] == UDP
        game.append(Datagram(us, ip[12:16], ip[16:20], *struct.unpack_from("!HH", ip, 20), ip[28:]))
    return game


def udp(datagram, size=None):
    size = 8 + len(datagram.payload) if size is None else size
    return struct.pack("!4H", datagram.source_port, datagram.destination_port, size, 0xbad) + datagram.payload


def ipv4(datagram, body=None, protocol=UDP, identity=0, fragment=0, options=b"", size=None):
    body = udp(datagram) if body is None else body
    size = 20 + len(options) + len(body) if size is None else size
    return (struct.pack("!BxHHHBBxx", 0x45 + len(options) // 4, size, identity % 65536, fragment, 64, protocol) +
            datagram.source + datagram.destination + options + body)


def ipv6(datagram, body=None, protocol=UDP):
    body = udp(datagram) if body is None else body
    addresses = [b"\xfd" + bytes(11) + address for address in (datagram.source, datagram.destination)]
    return struct.pack("!BxxxHBB", 0x60, len(body), protocol, 64) + b"".join(addresses) + body


def ipv4_fragments(datagram, identity, size=64):
    whole = udp(datagram)
    return [ipv4(datagram, whole[at:at + size], identity=identity, fragment=at // 8 | (at + size < len(whole)) << 13)
            for at in range(0, len(whole), size)]


def ipv6_fragments(datagram, identity, size=64):
    whole = udp(datagram)
    return [ipv6(datagram, struct.pack("!BxHI", UDP, at | (at + size < len(whole)), identity) + whole[at:at + size], 44)
            for at in range(0, len(whole), size)]


def ethernet(body, types="0800"):
    return bytes(12) + bytes.fromhex(types) + body


def cooked(body):
    return bytes(14) + b"\x08\x00" + body


def cooked_v2(body, interface=1):
    return struct.pack("!HxxI12x", 0x0800, interface) + body


def pcap(frames, link=RAW_IP, order="<", nanoseconds=False, snapshot=65535):
    """`frames` are (microseconds, bytes)."""
    scale = 1000 if nanoseconds else 1
    parts = [struct.pack(order + "IHH8xII", 0xa1b23c4d if nanoseconds else 0xa1b2c3d4, 2, 4, snapshot, link)]
    for us, frame in frames:
        seconds, fraction = divmod(us, 1_000_000)
        kept = frame[:snapshot]
        parts += [struct.pack(order + "4I", seconds, fraction * scale, len(kept), len(frame)), kept]
    return b"".join(parts)


class Pcapng:
    def __init__(self, order="<"):
        self.data = bytearray()
        self.section(order)

    def block(self, kind, layout, *values, tail=b""):
        body = struct.pack(self.order + layout, *values) + tail + bytes(-len(tail) % 4)
        size = struct.pack(self.order + "I", len(body) + 12)
        self.data += struct.pack(self.order + "I", kind) + size + body + size
        return self

    def option(self, code, value):
        return struct.pack(self.order + "HH", code, len(value)) + value + bytes(-len(value) % 4)

    def section(self, order):
        self.order = order
        return self.block(0x0a0d0d0a, "IHHq", 0x1a2b3c4d, 1, 0, -1)

    def interface(self, link, snapshot=0, resolution=6, name=b"eth0"):
        return self.block(1, "HxxI", link, snapshot, tail=self.option(2, name) + self.option(9, bytes([resolution])))

    def packet(self, interface, ticks, frame, comment=None):
        options = self.option(1, comment) if comment else b""
        return self.block(6, "5I", interface, *divmod(ticks, 1 << 32), len(frame), len(frame),
                          tail=frame + bytes(-len(frame) % 4) + options)
