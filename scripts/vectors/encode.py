"""Encodes the vectors from spec/wire.md and spec/trust.md, apart from the C codec. It checks no range."""
import ctypes
import ctypes.util
import hashlib
import hmac
from ipaddress import ip_address
from typing import Any, Callable

Record = dict[str, Any]
Parts = list[tuple[bytes, str]]  # the bytes of each field, and what they mean

TRUST = ["open", "keyed", "signed"]
TYPES = {"MATRIX": 0x81, "MESSAGE": 0x82, "STATUS": 0x83, "GAME": 0x04, "MEMBER": 0x05, "SUPPLY": 0x06, "LINKS": 0x07,
         "RELAY": 0x08, "JOIN": 0x90, "CHALLENGE": 0x91, "WELCOME": 0x92, "DENY": 0x93, "REFRESH": 0x94,
         "ACTIVE": 0x81, "MOVE": 0x82, "COMMIT": 0x83, "REVEAL": 0x84, "DROP": 0x85, "RESPAWN": 0x86, "ECHO": 0x07,
         "VIEW": 0x08, "TEAM": 0x09, "BOOTED": 0x0a, "AGGRIEVED": 0x0b, "BANNED": 0x0c,
         "PIPELINE": 0x09, "LOCAL": 0x0a, "ADVANCED": 0x87, "DIGEST": 0x0d}
# Layouts that are a plain run of fields. A field that the record lacks is left out.
GROUNDS = "peer:2 consumed basis count:1 sum squares age frame reason:1 detail last_shared"
MOVE = "back salt:hex counter wait position:point data:hex"
HANDSHAKE = "nonce:hex cookie:hex application:4 key:hex elapsed reason:1"
LAYOUTS = {
    "MESSAGE": "origin:2 number channel:1 payload:hex signature:hex",
    "GAME": "application:4 ack_deadline forward_deadline member_timeout queue_limit rate_limit cell_size mode:1 "
            "frame_period radius boot_radius stall_limit stale_limit ping_deadline echo_deadline clock_lead "
            "min_samples:1 server_key:hex depth:pipe depth:1 range rejoin_after default_threshold extension:hex",
    "ADVANCED": "back", "DIGEST": "frame digest:hex",
    "SUPPLY": "origin:2 oldest", "COMMIT": "commitment:hex", "MOVE": MOVE, "REVEAL": MOVE,
    "JOIN": HANDSHAKE, "CHALLENGE": HANDSHAKE, "WELCOME": HANDSHAKE, "DENY": HANDSHAKE,
    "DROP": GROUNDS, "RESPAWN": GROUNDS, "VIEW": GROUNDS,
}
sodium = ctypes.CDLL(ctypes.util.find_library("sodium"))


def joined(parts: Parts) -> bytes:
    return b"".join(data for data, _ in parts)


def var(value: int) -> bytes:
    groups = [value >> shift & 0x7f for shift in range(0, max(value.bit_length(), 1), 7)][::-1]
    return bytes([0x80 | group for group in groups[:-1]] + groups[-1:])


def fixed(value: int, size: int) -> bytes:
    return value.to_bytes(size, "big", signed=value < 0)


def fields(record: Record, layout: str) -> Parts:
    parts = []
    for name, _, kind in (word.partition(":") for word in layout.split()):
        value = record.get(name)
        if value is None or value == "":
            continue
        if kind == "hex":
            parts.append((bytes.fromhex(value), name))
        elif kind == "pipe":
            parts.append((b"pipe", "the pipeline extension"))
        elif kind == "point":
            parts.append((b"".join(fixed(axis, 4) for axis in value), f"{name} {tuple(value)}"))
        else:
            parts.append((fixed(value, int(kind)) if kind else var(value), f"{name} {value}"))
    return parts


def stepped(records: list[Record], layout: str = "") -> Parts:
    parts, previous = [], 0
    for record in records:
        parts += [(var(record["peer"] - previous), f"peer {record['peer']}")] + fields(record, layout)
        previous = record["peer"]
    return parts


def peer_set(record: Record) -> Parts:
    return stepped([{"peer": peer} for peer in record["peers"]])


def flags(**bits: bool) -> Parts:
    names = ", ".join(name for name, on in bits.items() if on) or "none"
    return [(bytes([sum(on << index for index, on in enumerate(bits.values()))]), f"flags: {names}")]


def own_row(row: Record) -> Parts:
    parts, previous = fields({**row, "count": len(row["peers"])}, "version count:1"), 0
    for peer, entry in zip(row["peers"], row["entries"]):
        value = 0 if entry is None else entry + 1
        parts.append((var(peer - previous) + var(value), f"peer {peer}: {'asking' if entry is None else entry}"))
        previous = peer
    return parts


def packed(values: list[int], width: int) -> bytes:
    bits = "".join(f"{value:0{width}b}" for value in values)
    return bytes(int(bits[at:at + 8].ljust(8, "0"), 2) for at in range(0, len(bits), 8))


def matrix(record: Record) -> Parts:
    row = record["row"]
    parts = own_row(row) + [(packed([int(peer in record["heard"]) for peer in row["peers"]], 1),
                             f"heard {record['heard']}")]
    codes_by_difference = {-code: code for code in range(11)} | {1: 11, 2: 12, 3: 13}
    for relayed in record["relayed"]:
        codes = [14 if entry is None else codes_by_difference.get(entry - (base or 0), 15)
                 for entry, base in zip(relayed["entries"], row["entries"])]
        entries = ", ".join("unknown" if entry is None else str(entry) for entry in relayed["entries"])
        parts.append((bytes([row["peers"].index(relayed["owner"])]), f"the row of peer {relayed['owner']}"))
        parts.append((packed(codes, 4), f"codes for {entries}"))
        parts += [(var(entry), f"escape {entry}") for entry, code in zip(relayed["entries"], codes) if code == 15]
    return parts


def cell(record: Record) -> Parts:
    return fields(record, "cell:point cell_frame")


def status(record: Record) -> Parts:
    parts = fields(record, "owner:2 serial time")
    parts += flags(leaving=record["leaving"], cell="cell" in record, ghost="threshold" in record)
    parts += fields(record, "capabilities") + cell(record) + fields(record, "threshold max_wait window:1 metric:1")
    parts += own_row(record["row"]) + [(bytes([len(record["marks"])]), f"mark count {len(record['marks'])}")]
    for mark in record["marks"]:
        parts += fields(mark, "peer:2 kind:1 number")
    return parts + fields(record, "reveal_wait:pipe reveal_wait extension:hex signature:hex")


def address(record: Record) -> Parts:
    host, _, port = record.get("address", "").rpartition(":")
    return [(ip_address(host.strip("[]")).packed + fixed(int(port), 2), record["address"])] if host else []


def member(record: Record) -> Parts:
    size = len(joined(address(record)))
    parts = fields(record, "peer:2") + flags(IPv4=size == 6, IPv6=size == 18, cell="cell" in record)
    return parts + address(record) + cell(record) + fields(record, "key:hex certificate:hex")


def refresh(record: Record) -> Parts:
    return (fields(record, HANDSHAKE) + flags(leaving=record["leaving"], cell="cell" in record) + cell(record) +
            peer_set(record))


BODIES: dict[str, Callable[[Record], Parts]] = {
    "MATRIX": matrix, "STATUS": status, "MEMBER": member, "REFRESH": refresh,
    "LOCAL": lambda record: fields(record, "peer:2") + address(record),
    "LINKS": lambda record: stepped(record["links"], "loss:1 round_trip"),
    "ECHO": lambda record: stepped(record["echoes"], "number timestamp:4 held"),
}


def body(record: Record) -> Parts:
    """A `body` key gives the bytes outright."""
    kind = record["type"]
    if "body" in record:
        return fields(record, "body:hex")
    return fields(record, LAYOUTS[kind]) if kind in LAYOUTS else BODIES.get(kind, peer_set)(record)


def items(records: list[Record]) -> Parts:
    parts = []
    for record in records:
        inner, kind = body(record), record["type"]
        size = len(joined(inner))
        parts.append((bytes([TYPES.get(kind, kind)]) + var(size), f"{kind}, length {size}"))
        parts += [(data, "  " + meaning) for data, meaning in inner]
    return parts


def ghost_message(record: Record) -> Parts:
    return fields(record, "timestamp:4 frame") + items(record["fields"])


def datagram(record: Record, key: bytes) -> Parts:
    trust, signals = TRUST.index(record["trust"]), items(record["signals"])
    length = 34 + len(joined(signals)) + (16 if trust else 0)
    parts = [(b"\xc9\x33\x01", "magic number, version 1"),
             (bytes([trust | 4 * record["urgent"]]), f"flags: {record['trust']}{', urgent' * record['urgent']}"),
             (fixed(length, 2), f"length {length}"), (fixed(record["game"], 4), "game")]
    parts += fields(record, "sender:2 recipient:2 number:4 timestamp:4 echo_number:4 echo_timestamp:4 echo_held:4")
    parts += signals
    return parts + ([(hmac.digest(key, joined(parts), "sha256")[:16], "MAC")] if trust else [])


def commitment_input(game: int, origin: int, frame: int, reveal: Record) -> bytes:
    record = {**reveal, "game": game, "origin": origin, "frame": frame}
    return b"ghost commit v1" + joined(fields(record, "game:4 origin:2 frame:4 salt:hex counter:4 position:point "
                                                      "data:hex"))


def signing_input(kind: str, game: int, covered: bytes) -> bytes:
    return b"i3p signed v1" + bytes([TYPES[kind]]) + fixed(game, 4) + covered


def certificate_input(game: int, game_body: bytes, peer: int, key: bytes) -> bytes:
    return signing_input("MEMBER", game, hashlib.sha256(game_body).digest() + fixed(peer, 2) + key)


def from_sodium(function: str, size: int, *arguments: Any) -> bytes:
    result = ctypes.create_string_buffer(size)
    if getattr(sodium, function)(result, *arguments) != 0:
        raise ValueError(f"{function} failed")
    return result.raw


def public_key(seed: bytes) -> bytes:
    return from_sodium("crypto_sign_seed_keypair", 32, ctypes.create_string_buffer(64), seed)


def sign(seed: bytes, text: bytes) -> bytes:
    return from_sodium("crypto_sign_detached", 64, None, text, ctypes.c_ulonglong(len(text)), seed + public_key(seed))


def link_input(game: int, ids: list[int], seeds: list[bytes]) -> bytes:
    scalar = from_sodium("crypto_sign_ed25519_sk_to_curve25519", 32, seeds[0] + public_key(seeds[0]))
    point = from_sodium("crypto_sign_ed25519_pk_to_curve25519", 32, public_key(seeds[1]))
    shared = from_sodium("crypto_scalarmult", 32, scalar, point)
    return b"i3p link v1" + fixed(game, 4) + fixed(min(ids), 2) + fixed(max(ids), 2) + shared
