"""The codec against spec/vectors/, but for signed games."""

import json
import unittest
from pathlib import Path

from ghostpeer import addresses, ghost_wire, signals, wire
from ghostpeer.encoding import Cell, Dropped, Reader, framed, var
from ghostpeer.ghost_wire import Digest, Drop, Echo, GhostMessage, Grounds, Move, Reveal
from ghostpeer.trust import MAC_SIZE, Trust

VECTORS = Path(__file__).resolve().parents[3] / "spec" / "vectors"
SETS = ("ACTIVE", "TEAM", "BOOTED", "AGGRIEVED", "BANNED")


def values(decoded, names):
    """The named values, with hex as bytes."""
    found = (decoded[name] for name in names.split())
    return [bytes.fromhex(value) if isinstance(value, str) else value for value in found]


def known(parts):
    return [part for part in parts if isinstance(part["type"], str)]


def cell(decoded):
    return Cell(tuple(decoded["cell"]), decoded["cell_frame"]) if "cell" in decoded else None


def row(decoded):
    return signals.Row(decoded["version"], dict(zip(decoded["peers"], decoded["entries"])))


def matrix(decoded):
    own = row(decoded["row"])
    relayed = {other["owner"]: {peer: entry for peer, entry in zip(own.columns, other["entries"])
                                if entry is not None} for other in decoded["relayed"]}
    return signals.Matrix(own, frozenset(decoded["heard"]), relayed)


def status(decoded):
    tolerance = None
    if "threshold" in decoded:
        tolerance = signals.Tolerance(*values(decoded, "threshold max_wait window metric"))
    marks = {mark["peer"]: signals.Mark(mark["kind"], mark["number"]) for mark in decoded["marks"]}
    label = signals.PIPELINE_TAG + var(decoded["reveal_wait"]) if "reveal_wait" in decoded else b""
    return signals.Status(*values(decoded, "owner serial time leaving capabilities"), cell(decoded),
                          tolerance, row(decoded["row"]), marks, label + bytes.fromhex(decoded["extension"]))


def game(decoded):
    fields = {key: values(decoded, key)[0] for key in decoded if key != "type"}
    pipeline = signals.Pipeline(**{key: fields.pop(key) for key in signals.Pipeline._fields if key in fields})
    return signals.Game(**{**fields, "extension": pipeline.encode() + fields["extension"]})


SIGNALS = {
    "MATRIX": matrix,
    "STATUS": status,
    "MESSAGE": lambda d: signals.Message(*values(d, "origin number channel payload")),
    "GAME": game,
    "PIPELINE": lambda d: signals.Pipelined(*values(d, "body")),
    "MEMBER": lambda d: signals.Introduction(
        d["peer"], addresses.parse(d["address"]) if "address" in d else None, cell(d)),
    "LOCAL": lambda d: signals.Local(d["peer"], addresses.parse(d["address"])),
    "SUPPLY": lambda d: signals.Supply(d["origin"], d["oldest"]),
    "LINKS": lambda d: signals.Links([tuple(values(link, "peer loss round_trip")) for link in d["links"]]),
    "RELAY": lambda d: signals.Relay(d["peers"]),
    "JOIN": lambda d: signals.Join(*values(d, "nonce cookie application")),
    "CHALLENGE": lambda d: signals.Challenge(*values(d, "nonce cookie")),
    "WELCOME": lambda d: signals.Welcome(*values(d, "nonce elapsed")),
    "DENY": lambda d: signals.Deny(*values(d, "nonce reason")),
    "REFRESH": lambda d: signals.Refresh(*values(d, "nonce cookie leaving"), cell(d), d["peers"]),
}


def encode_signal(decoded):
    if decoded["type"] not in SIGNALS:
        return framed(*values(decoded, "type body"))
    signal = SIGNALS[decoded["type"]](decoded)
    if not isinstance(signal, signals.Matrix):
        return signal.encode()
    own = signal.row
    relayed = b"".join(own.encode_relayed(*other) for other in signal.relayed.items())
    return framed(signals.MATRIX, own.encode() + own.encode_heard(signal.heard) + relayed)


def move(decoded):
    return Move(decoded["counter"], decoded.get("wait", 0), tuple(decoded["position"]),
                bytes.fromhex(decoded["data"]))


class Vectors(unittest.TestCase):
    pipelined = False
    trusts = {"open", "keyed"}

    def load(self, name):
        folder = VECTORS / "pipeline" if self.pipelined else VECTORS
        vectors = json.loads((folder / f"{name}.json").read_text(encoding="utf-8"))
        self.assertEqual(vectors["ghost_vectors"], 1)
        return vectors

    def test_valid_datagrams(self):
        vectors = [v for v in self.load("datagrams")["valid"] if v["decoded"]["trust"] != "signed"]
        self.assertEqual({vector["decoded"]["trust"] for vector in vectors}, self.trusts)
        if not self.pipelined:
            vectors += self.load("local")["valid"]
        for vector in vectors:
            with self.subTest(vector["name"]):
                data, decoded = values(vector, "bytes decoded")
                trust = Trust(bytes.fromhex(vector["mac_key"]) if "mac_key" in vector else None)
                header = wire.Header(*(decoded[name] for name in wire.Header._fields))
                expected = [SIGNALS[signal["type"]](signal) for signal in known(decoded["signals"])]
                self.assertEqual(wire.decode(trust, data), (header, decoded["urgent"], expected))
                body = b"".join(map(encode_signal, decoded["signals"]))
                self.assertEqual(wire.encode(trust, header, body, decoded["urgent"]), data)

    def test_invalid_datagrams(self):
        causes = {"unknown-critical": "unknown critical", "foreign": "another protocol|wrong size"}
        for vector in self.load("datagrams")["invalid"]:
            data = bytes.fromhex(vector["bytes"])
            trust = Trust(bytes(32) if data[3:4] == b"\x01" else None)
            # The wrong key must not be what rejects it.
            cause = causes.get(vector["result"], "^(?!wrong MAC|unknown critical)")
            if data[3:4] != b"\x02":
                with self.subTest(vector["name"]), self.assertRaisesRegex(Dropped, cause):
                    wire.decode(trust, data)

    def test_valid_ghost_messages(self):
        for vector in self.load("ghost-messages")["valid"]:
            with self.subTest(vector["name"]):
                origin, data, decoded = values(vector, "origin bytes decoded")
                message = GhostMessage(origin, data, self.pipelined)
                self.assertEqual([message.timestamp, message.frame], values(decoded, "timestamp frame"))
                reader = Reader(data)
                reader.u32(), reader.var()
                for field, (kind, body) in zip(decoded["fields"], reader.framed()):
                    self.assertEqual(kind, getattr(ghost_wire, str(field["type"]), field["type"]))
                    self.check_field(message, field, body)

    def check_field(self, message, field, body):
        name = field["type"]
        if name in SETS:
            self.assertEqual(message.sets[getattr(ghost_wire, name)], set(field["peers"]))
        elif name == "COMMIT":
            self.assertEqual(message.commitment.hex(), field["commitment"])
        elif name == "MOVE":
            self.assertEqual((message.move, message.move.encode()), (move(field), body))
        elif name == "REVEAL":
            reveal = Reveal(message.frame - field.get("back", 0), *values(field, "salt"), move(field))
            self.assertIn(reveal, message.reveals)
            self.assertEqual(reveal.encode(message.frame), framed(ghost_wire.REVEAL, body))
        elif name == "ADVANCED":
            self.assertEqual(message.advanced, message.frame - field["back"])
        elif name == "DIGEST":
            self.assertEqual(message.digest, Digest(*values(field, "frame digest")))
            self.assertEqual(message.digest.encode(), framed(ghost_wire.DIGEST, body))
        elif name == "ECHO":
            self.assertEqual(message.echoes, {echo["peer"]: Echo(*values(echo, "number timestamp held"))
                                              for echo in field["echoes"]})
        elif name in ("DROP", "RESPAWN", "VIEW"):
            grounds = Grounds(*values(field, "peer consumed basis count sum squares age"))
            self.assertEqual(Grounds.read(Reader(body)), grounds)
            self.assertEqual(grounds.encode(), body[:len(grounds.encode())])
        if name == "DROP":
            reason = dict(enumerate(ghost_wire.REASONS)).get(field["reason"], "unknown")
            self.assertEqual(message.drops[field["peer"]],
                             Drop(field["frame"], reason, field["detail"], field["last_shared"]))

    def test_invalid_ghost_messages(self):
        for vector in self.load("ghost-messages")["invalid"]:
            cause = "unknown critical" if vector["result"] == "unknown-critical" else "^(?!unknown critical)"
            with self.subTest(vector["name"]), self.assertRaisesRegex(Dropped, cause):
                GhostMessage(*values(vector, "origin bytes"), self.pipelined)

    def test_commitments(self):
        for vector in self.load("hashes")["commitments"]:
            commitment = Reveal(*values(vector, "frame salt"), move(vector)).commitment(
                *values(vector, "game origin"))
            self.assertEqual(commitment.hex(), vector["output"])


class PipelineVectors(Vectors):
    pipelined = True
    trusts = {"open"}


class Macs(unittest.TestCase):
    def test_macs(self):
        for vector in Vectors().load("hashes")["macs"]:
            key, data, mac = values(vector, "key input output")
            self.assertEqual(Trust(key).seal(data), data + mac)
            self.assertEqual(Trust(key).unseal(data + mac), data)
            with self.assertRaisesRegex(Dropped, "wrong MAC"):
                Trust(key).unseal(data + bytes(MAC_SIZE))
