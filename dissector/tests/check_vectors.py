"""tshark reads the standard's vectors as the standard does."""
import json
import unittest
from collections import defaultdict

from programs import SOURCE
from shark import NO_RULES, PAYLOAD_OFFSET, dissect, info_column, udp, write_capture
from traffic import PARAMETERS, PIPELINED, Traffic, message

import encode

VECTORS = {name: json.loads((SOURCE / f"spec/vectors/{name}.json").read_text())
           for name in ("datagrams", "ghost-messages", "hashes")}
for name in "datagrams", "ghost-messages":
    added = json.loads((SOURCE / f"spec/vectors/pipeline/{name}.json").read_text())
    for validity in "valid", "invalid":
        VECTORS[name][validity] += [{**vector, "pipelined": True} for vector in added[validity]]
HEADER = {
    "game": "game", "sender": "sender", "recipient": "recipient", "number": "number", "timestamp":
    "timestamp", "urgent": "flags.urgent", "echo_number": "echo.number", "echo_timestamp": "echo.timestamp",
    "echo_held": "echo.held"}
# Where a name is not the protocol, the type and the standard's name for the field.
RENAMED = {"i3p.message.number": "i3p.message.seq", "i3p.refresh.peers": "i3p.refresh.known",
           "i3p.relay.peers": "i3p.relay.origin", "ghost.commit.commitment": "ghost.commit",
           "ghost.digest.digest": "ghost.digest"}
GROUNDS = ("peer", "consumed", "basis", "count", "sum", "squares", "age")
BYTES = ("nonce", "cookie", "key", "payload", "signature", "extension", "server_key", "certificate", "body",
         "salt", "data", "commit", "digest")


class Expected(defaultdict):
    """The values of each field, in the order of the wire."""

    def __init__(self):
        super().__init__(list)

    def add(self, name, *values):
        self[RENAMED.get(name, name)] += [value for value in values if value != ""]

    def add_all(self, prefix, records):
        for record in records:
            for key, value in record.items():
                self.add(f"{prefix}.{key}", value)

    def add_row(self, prefix, row):
        self.add(f"{prefix}.version", row["version"])
        self.add(f"{prefix}.count", len(row["peers"]))
        self.add(f"{prefix}.entry", *(entry for entry in row["entries"] if entry is not None))
        self.add(f"{prefix}.asking",
                 *(peer for peer, entry in zip(row["peers"], row["entries"]) if entry is None))

    def add_matrix(self, signal, sender):
        peers = signal["row"]["peers"]
        self.add_row("i3p.matrix", signal["row"])
        self.add("i3p.matrix.heard", *signal["heard"])
        self.add("i3p.matrix.unheard", *(peer for peer in peers if peer not in (*signal["heard"], sender)))
        rows = {row["owner"]: row["entries"] for row in signal["relayed"]}
        self.add("i3p.matrix.owner_column", *map(peers.index, rows))
        self.add("i3p.matrix.relayed_entry",
                 *(entry for row in rows.values() for entry in row if entry is not None))
        for owner, entries in sorted({**rows, sender: signal["row"]["entries"]}.items()):
            self.add("i3p.matrix.row", owner)
            self.add("i3p.matrix.origin", *peers)
            self.add("i3p.matrix.cell", *(f"{owner}:{origin}={entry}" for origin, entry in zip(peers, entries)
                                          if entry is not None))

    def add_flags(self, prefix, **bits):
        self.add(f"{prefix}.flags", sum(on << index for index, on in enumerate(bits.values())))
        for name, on in bits.items():
            self.add(f"{prefix}.{name}", on)

    def add_signal(self, signal, sender):
        signal = dict(signal)
        kind = signal.pop("type")
        prefix = "i3p." + {"GAME": "parameters"}.get(kind,
                                                     kind.lower() if kind in encode.TYPES else "unknown")
        self.add(prefix, "present")
        self.add("i3p.signal.type", encode.TYPES.get(kind, kind))
        self.add("i3p.signal.length", len(encode.joined(encode.body({**signal, "type": kind}))))
        if kind == "MATRIX":
            return self.add_matrix(signal, sender)
        if "depth" in signal or "reveal_wait" in signal:
            layout = "depth:1 range rejoin_after default_threshold reveal_wait extension:hex"
            signal["extension"] = (b"pipe" + encode.joined(encode.fields(signal, layout))).hex()
        has_cell = "cell" in signal
        if has_cell:
            self.add_all("i3p.cell", [dict(zip("xyz", signal.pop("cell")), frame=signal.pop("cell_frame"))])
        if kind == "STATUS":
            self.add_flags(prefix, leaving=signal.pop("leaving"), has_cell=has_cell, plays_ghost="window"
                           in signal)
            self.add_all("i3p.status.capabilities",
                         [{"teams": signal["capabilities"] & 1, "cells": signal["capabilities"] >> 1 & 1}])
            self.add("i3p.status.forwarded", signal["owner"] != sender)
            self.add("i3p.status.row.origin", *signal["row"]["peers"])
            self.add_row("i3p.status.row", signal.pop("row"))
            self.add("i3p.status.mark_count", len(signal["marks"]))
            self.add_all("i3p.status.mark", signal.pop("marks"))
        elif kind == "MEMBER":
            host, _, port = signal.pop("address", "").rpartition(":")
            self.add_flags(prefix, has_ipv4="." in host, has_ipv6=":" in host, has_cell=has_cell)
            self.add("i3p.member.ipv6" if ":" in host else "i3p.member.ipv4", host.strip("[]"))
            self.add("i3p.member.port", port and int(port))
        elif kind == "REFRESH":
            self.add_flags(prefix, leaving=signal.pop("leaving"), has_cell=has_cell)
        elif kind == "MESSAGE":
            self.add("i3p.message.forwarded", signal["origin"] != sender)
            self.add("i3p.message.id", f"{signal['origin']}:{signal['number']}")
        self.add_all(prefix, signal.pop("links", []))
        for key, value in signal.items():
            name = f"i3p.{key}" if key in ("nonce", "cookie") else f"{prefix}.{key}"
            self.add(name, *(value if key == "peers" else [value]))

    def add_ghost_field(self, field, frame):
        field = dict(field)
        kind = field.pop("type")
        prefix = "ghost." + (kind.lower() if kind in encode.TYPES else "unknown")
        self.add("ghost.field.type", encode.TYPES.get(kind, kind))
        self.add("ghost.field.length", len(encode.joined(encode.body({**field, "type": kind}))))
        if "peers" in field:
            return self.add(prefix, *field["peers"])
        if "back" in field:
            self.add("ghost.reveal.frame" if kind == "REVEAL" else prefix, frame - field["back"])
        if kind not in ("COMMIT", "ADVANCED", "DIGEST"):
            self.add(prefix, field.get("peer", "present"))
        self.add_all(prefix, field.pop("echoes", []))
        self.add_all("ghost.move", [dict(zip("xyz", field.pop("position", ())))])
        for key, value in field.items():
            owner = "ghost.grounds" if key in GROUNDS else "ghost.move" if key in ("counter", "wait",
                                                                                   "data") else prefix
            self.add(f"{owner}.{key}", value)


def carried(vector):
    payload = message(vector["origin"], 1, bytes.fromhex(vector["bytes"]), channel=1)
    # A game of its own, so that no vector is a copy of another.
    return Traffic().datagram(vector["origin"], 9, PIPELINED if "pipelined" in vector else PARAMETERS, payload,
                              entries={vector["origin"]: 1}, game=id(vector) % 2**32)


def vector_datagrams():
    """Each as its file's name, its list, the vector and a UDP payload."""
    return [(name, validity, vector, bytes.fromhex(vector["bytes"]) if name == "datagrams" else carried(vector))
            for name in ("datagrams", "ghost-messages") for validity in ("valid", "invalid")
            for vector in VECTORS[name][validity]]


def local_datagrams():
    """A JOIN with a LOCAL of each family and one of a wrong length, and a CHALLENGE, where it is unknown."""
    valid = [vector["decoded"] for vector in VECTORS["datagrams"]["valid"] if vector["decoded"]["trust"] == "open"]
    join, challenge = (next(decoded for decoded in valid if [signal["type"] for signal in decoded["signals"]] == [kind])
                       for kind in ("JOIN", "CHALLENGE"))
    for decoded, address in ((join, "0a000002"), (join, "fd" + "00" * 14 + "02"), (join, "0a0000"),
                             (challenge, "0a000002")):
        signals = [*decoded["signals"], {"type": 0x0a, "body": f"ffff{address}0fa0"}]
        yield encode.joined(encode.datagram({**decoded, "signals": signals}, b""))


class Vectors(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        listed = vector_datagrams()
        capture = write_capture("vectors.pcap", [udp(payload) for *_, payload in listed])
        packets = dissect(capture, "-o", "i3p.udp.port:40000", *NO_RULES)
        cls.info = dict(zip([vector["name"] for _, _, vector, _ in listed],
                            info_column(capture, *NO_RULES).values()))
        cls.read = defaultdict(list)
        for (name, validity, vector, _), packet in zip(listed, packets.values()):
            cls.read[name, validity].append((vector, packet))

    def each(self, name, validity):
        self.assertEqual(len(self.read[name, validity]), len(VECTORS[name][validity]))
        return self.read[name, validity]

    def assert_values(self, packet, expected):
        for name, values in expected.items():
            if values and values[0] == "present":
                self.assertEqual(len(packet.nodes(name)), len(values), name)
            else:
                self.assertEqual(
                    packet.hex(name) if name.split(".")[-1] in BYTES else packet[name], values, name)

    def assert_all_bytes_highlighted(self, packet, protocol, start, size):
        covered = set()
        for field in packet.element.iter("field"):
            if field.get("name").startswith(protocol) and (not len(field) or field.get("name").endswith(
                    ("origin", "peer", "count", "capabilities", "extension"))):
                covered.update(range(int(field.get("pos")), int(field.get("pos")) + int(field.get("size"))))
        self.assertEqual(covered, set(range(start, start + size)))

    def test_valid_datagrams(self):
        for vector, packet in self.each("datagrams", "valid"):
            with self.subTest(vector["name"]):
                decoded, expected = vector["decoded"], Expected()
                trust, size = encode.TRUST.index(decoded["trust"]), len(vector["bytes"]) // 2
                expected.add_all("i3p", [{"magic": 0xC933, "version": 1, "length": size, "flags.trust": trust,
                                          "flags": trust | 4 * decoded["urgent"]},
                                         {name: decoded[key] for key, name in HEADER.items()}])
                expected.add("i3p.peer", decoded["sender"], decoded["recipient"])
                for signal in decoded["signals"]:
                    expected.add_signal(signal, decoded["sender"])
                self.assert_values(packet, expected)
                self.assertEqual(packet.hex("i3p.mac"), [vector["bytes"][-32:]] if trust else [])
                self.assertFalse({"i3p.malformed", "i3p.truncated", "i3p.bad_signature"}
                                 & set(packet.experts()))
                self.assertEqual(packet["i3p.undecoded"], [])
                self.assert_all_bytes_highlighted(packet, "i3p", PAYLOAD_OFFSET, size)

    def test_local_addresses(self):
        packets = dissect(write_capture("local.pcap", list(map(udp, local_datagrams()))), *NO_RULES).values()
        self.assertEqual([(len(packet.nodes("i3p.local")), packet["i3p.local.peer"],
                           packet["i3p.local.ipv4"] + packet["i3p.local.ipv6"], packet["i3p.local.port"])
                          for packet in packets],
                         [(1, [65535], ["10.0.0.2"], [4000]), (1, [65535], ["fd00::2"], [4000]),
                          (0, [], [], []), (0, [], [], [])])

    def test_codes_and_escapes(self):
        packet = next(packet for vector, packet in self.each("datagrams", "valid")
                      if vector["name"] == "every-code")
        self.assertEqual(packet["i3p.matrix.code"], [14, 15, *range(10, -1, -1), 11, 12, 13, 15])
        self.assertEqual(packet["i3p.matrix.escape"], [9, 24])
        self.assertEqual(packet.hex("i3p.matrix.heard_bits"), ["408080"])

    def test_valid_ghost_messages(self):
        for vector, packet in self.each("ghost-messages", "valid"):
            with self.subTest(vector["name"]):
                decoded, expected = vector["decoded"], Expected()
                expected.add_all("ghost", [{"origin": vector["origin"], "timestamp": decoded["timestamp"],
                                            "frame": decoded["frame"]}])
                for field in decoded["fields"]:
                    expected.add_ghost_field(field, decoded["frame"])
                expected.add("ghost.active.count", len(expected["ghost.active"]))
                self.assert_values(packet, expected)
                self.assertNotIn("ghost.unreadable", packet.experts())
                start = int(packet.nodes("i3p.message.payload")[0].element.get("pos"))
                self.assert_all_bytes_highlighted(packet, "ghost", start, len(vector["bytes"]) // 2)

    def test_the_info_column_of_a_pipelined_game(self):
        expected = {
            "pipelined-challenge": "server → joiner: Challenge, Pipeline",
            "deny-from-a-pipelined-game": "server → joiner: Deny: game is pipelined",
            "pipeline-signal-between-peers": "1 → 2: Unknown signal",
            "depth-0": "1 → 2: [Malformed] Game",
            "commit-and-two-reveals": "1 → 9: Commit 212 + Reveal 209 210 + Digest 200, Game",
            "reveal-alone": "1 → 9: Reveal 212, Game",
            "pipelined-ping": "1 → 9: Ping 0, Game",
            "advanced-twice": "1 → 9: Unreadable message 1, Game"}
        self.assertEqual({name: self.info[name] for name in expected}, expected)

    def test_invalid_datagrams(self):
        experts = {
            "foreign": "i3p.foreign", "malformed": "i3p.malformed", "unknown-critical":
            "i3p.unknown_critical"}
        for vector, packet in self.each("datagrams", "invalid"):
            with self.subTest(vector["name"]):
                self.assertEqual(packet.experts(), [experts[vector["result"]]] if vector["bytes"] else [])

    def test_invalid_ghost_messages(self):
        for vector, packet in self.each("ghost-messages", "invalid"):
            with self.subTest(vector["name"]):
                self.assertEqual(packet.experts(), ["ghost.unreadable"])
