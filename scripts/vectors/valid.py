"""The valid vectors, and the inputs of each hash."""
import hashlib
import hmac
from typing import Any, Optional

import encode
from encode import Record

GAME_ID = 0x1a2b3c4d
GAME_KEY = bytes(range(32))
SEEDS = [bytes([0x40 + peer]) * 32 for peer in range(3)]  # the server's first
LINK_INPUT = encode.link_input(GAME_ID, [1, 2], SEEDS[1:])
LINK_KEY = hmac.digest(GAME_KEY, LINK_INPUT, "sha256")
NONCE, COOKIE, NOBODY = "a1a2a3a4a5a6a7a8", "c0" * 16, 65535
MAX_NUMBER, MAX_U32, MAX_TIME, MAX_DELAY = 2**28 - 2, 2**32 - 1, 2**53 - 1, 4_000_000


def item(kind: Any, **values: Any) -> Record:
    return {"type": kind, **values}


def row(peers: list[int], entries: list[Optional[int]], version: int = 4) -> Record:
    return {"version": version, "peers": peers, "entries": entries}


def datagram(*signals: Record, **header: Any) -> Record:
    return {"trust": "open", "urgent": False, "game": GAME_ID, "sender": 1, "recipient": 2, "number": 300,
            "timestamp": 5_000_000, "echo_number": 297, "echo_timestamp": 4_968_000, "echo_held": 2_000, **header,
            "signals": list(signals)}


def handshake(sender: int, recipient: int, number: int, *signals: Record, **header: Any) -> Record:
    return datagram(*signals, sender=sender, recipient=recipient, number=number, timestamp=1_500_000, echo_number=0,
                    echo_timestamp=0, echo_held=0, **header)


def key_of(record: Record) -> bytes:
    between_peers = record["signals"] and record["signals"][0]["type"] == "MATRIX"
    return LINK_KEY if record["trust"] == "signed" and between_peers else GAME_KEY


def signing_input(signal: Record) -> bytes:
    return encode.signing_input(signal["type"], GAME_ID, encode.joined(encode.body(signal)))


def signed(signal: Record) -> Record:
    return {**signal, "signature": encode.sign(SEEDS[1], signing_input(signal)).hex()}


def ghost(*fields: Record, frame: int = 212) -> Record:
    return {"timestamp": 5_000_000, "frame": frame, "fields": list(fields)}


ROW = row([1, 2, 3], [200, 198, 40])
MATRIX = item("MATRIX", row=ROW, heard=[2, 3], relayed=[])
MESSAGE = item("MESSAGE", origin=1, number=200, channel=0, payload=b"hello".hex())
I3P_GAME = item("GAME", application=1, ack_deadline=50_000, forward_deadline=250_000, member_timeout=5_000_000,
                queue_limit=1024, rate_limit=500_000, cell_size=0, mode=0, extension="")
GAME = I3P_GAME | {"mode": 1, "frame_period": 16_000, "radius": 1000, "boot_radius": 2000, "stall_limit": 2_000_000,
                   "stale_limit": 1_000_000, "ping_deadline": 100_000, "echo_deadline": 250_000,
                   "clock_lead": 500_000, "min_samples": 4}
GAME_RANGES = {"ack_deadline": (1000, 10**6), "forward_deadline": (10_000, 10**6), "queue_limit": (16, 65_536),
               "member_timeout": (2 * 10**6, 6 * 10**8), "rate_limit": (50_000, 10**9), "cell_size": (0, 2**29),
               "frame_period": (1000, 10**6), "radius": (1, 2**20), "boot_radius": (1, 2**22),
               "stall_limit": (1000, 6 * 10**8), "stale_limit": (1000, 3_999_999), "ping_deadline": (1000, 10**6),
               "echo_deadline": (1000, 10**6), "clock_lead": (0, 6 * 10**7), "min_samples": (1, 255)}
SIGNED_GAME = GAME | {"server_key": encode.public_key(SEEDS[0]).hex()}
STATUS = item("STATUS", owner=1, serial=9, time=5_000_000, leaving=False, capabilities=1, threshold=25_000,
              max_wait=25_000, window=50, metric=0, row=ROW, marks=[{"peer": 3, "kind": 0, "number": 180}],
              extension="")
MEMBER = item("MEMBER", peer=1, address="192.0.2.1:4000")
CERTIFICATE_INPUT = encode.certificate_input(GAME_ID, encode.joined(encode.body(SIGNED_GAME)), 1,
                                             encode.public_key(SEEDS[1]))
SIGNED_MEMBER = {**MEMBER, "key": encode.public_key(SEEDS[1]).hex(),
                 "certificate": encode.sign(SEEDS[0], CERTIFICATE_INPUT).hex()}
JOIN = item("JOIN", nonce=NONCE, cookie=COOKIE, application=1)
CHALLENGE = item("CHALLENGE", nonce=NONCE, cookie=COOKIE)
WELCOME = item("WELCOME", nonce=NONCE, elapsed=1_500_000)
REFRESH = item("REFRESH", nonce=NONCE, cookie=COOKIE, leaving=False, peers=[2, 3])
CELL = {"cell": [-1, 0, 7], "cell_frame": 190}
WIDE_PEERS = [1, 2] + [1000 * column for column in range(1, 62)] + [65_534]
WIDE_ROW = row(WIDE_PEERS, [MAX_NUMBER] * 64, version=2**28 - 1)

DATAGRAMS = {
    "join": handshake(NOBODY, 0, 0, {**JOIN, "cookie": "00" * 16}, game=0),
    "challenge": handshake(0, NOBODY, 0, CHALLENGE),
    "challenge-to-a-peer": handshake(0, 1, 0, CHALLENGE),
    "welcome": handshake(0, 2, 1, WELCOME, GAME, MEMBER),
    "welcome-to-i3p-alone": handshake(0, 2, 1, {**WELCOME, "elapsed": MAX_TIME}, I3P_GAME),
    "deny": handshake(0, NOBODY, 0, item("DENY", nonce=NONCE, reason=1)),
    "deny-for-an-unknown-reason": handshake(0, NOBODY, 0, item("DENY", nonce=NONCE, reason=200)),
    "refresh": handshake(1, 0, 5, REFRESH),
    "refresh-leaving-with-a-cell": handshake(1, 0, 6, {**REFRESH, **CELL, "leaving": True, "peers": []}),
    "acknowledgement": datagram(MATRIX),
    "forwarded-message": datagram(
        item("MATRIX", row=row([1, 2, 3, 300], [200, 198, 40, None]), heard=[2, 3], relayed=[
            {"owner": 2, "entries": [198, 198, 39, None]}, {"owner": 3, "entries": [180, 199, 40, 2]}]),
        {**MESSAGE, "origin": 3, "number": 40}),
    "every-code": datagram(item("MATRIX", row=row(list(range(1, 18)), [20] * 17), heard=[2, 9, 17], relayed=[
        {"owner": 17, "entries": [None] + list(range(9, 25))}])),
    "status": datagram(MATRIX, STATUS),
    "status-leaving-with-a-cell": datagram(MATRIX, item(
        "STATUS", owner=3, serial=2**28 - 1, time=MAX_TIME, leaving=True, capabilities=MAX_U32, **CELL, row=ROW,
        marks=[{"peer": 1, "kind": 1, "number": 0}, {"peer": 2, "kind": 0, "number": MAX_NUMBER}], extension="")),
    "status-with-32-marks": datagram(MATRIX, {**STATUS, "marks": [{"peer": 2 + n, "kind": n % 2, "number": n}
                                                                  for n in range(32)]}),
    "introductions": datagram(MATRIX, item("MEMBER", peer=3), {**MEMBER, **CELL, "address": "[2001:db8::1]:4000"}),
    "hints": datagram(MATRIX, item("SUPPLY", origin=3, oldest=30), item("RELAY", peers=[3]), item("LINKS", links=[
        {"peer": 2, "loss": 13, "round_trip": 30_000}, {"peer": 3, "loss": 255, "round_trip": 0}]), urgent=True),
    "lowest-parameters": datagram(MATRIX, GAME | {name: low for name, (low, _) in GAME_RANGES.items()}),
    "highest-parameters": datagram(MATRIX, GAME | {name: high for name, (_, high) in GAME_RANGES.items()}),
    "empty-payload-on-a-reserved-channel": datagram(MATRIX, {**MESSAGE, "channel": 255, "payload": ""}),
    "skipped-signal-and-extensions": datagram(MATRIX, item(0x70, body="0102"), {**GAME, "extension": "ee"},
                                              {**STATUS, "extension": "eeff"}, MESSAGE),
    "largest-datagram": datagram(MATRIX, item(0x7f, body="00" * 1182)),
    "highest-header": datagram(item("MATRIX", row=row([65_534], [0], 0), heard=[], relayed=[]), game=MAX_U32,
                               sender=65_534, recipient=65_533, number=MAX_U32, timestamp=MAX_U32,
                               echo_number=MAX_U32, echo_timestamp=MAX_U32, echo_held=2**31 - 1),
    "keyed-message": datagram(MATRIX, MESSAGE, trust="keyed"),
    "signed-join": handshake(NOBODY, 0, 0, {**JOIN, "key": SIGNED_MEMBER["key"]}, trust="signed"),
    "signed-welcome": handshake(0, 1, 1, WELCOME, SIGNED_GAME, SIGNED_MEMBER, trust="signed"),
    "signed-message-and-status": datagram(MATRIX, SIGNED_GAME, SIGNED_MEMBER, signed(STATUS), signed(MESSAGE),
                                          trust="signed"),
    "longest-message-beside-the-widest-row": datagram(
        item("MATRIX", row=WIDE_ROW, heard=WIDE_PEERS[1:], relayed=[]),
        signed({**MESSAGE, "number": MAX_NUMBER, "payload": "5a" * 700}), trust="signed"),
}

ACTIVE = item("ACTIVE", peers=[2, 3])
MOVE = item("MOVE", counter=205, wait=9_000, position=[12_000, -3_500, 0], data="01")
REVEAL = {**MOVE, "type": "REVEAL", "salt": bytes(range(0x50, 0x60)).hex()}
FAR_REVEAL = {**REVEAL, "counter": MAX_U32, "wait": MAX_U32, "position": [2**29, -2**29, -1], "data": "77" * 128}
COMMIT = item("COMMIT", commitment=hashlib.sha256(encode.commitment_input(GAME_ID, 1, 212, REVEAL)).hexdigest())
ECHO = item("ECHO", echoes=[{"peer": 2, "number": 198, "timestamp": 4_985_000, "held": 10_000}])
VIEW = item("VIEW", peer=3, consumed=40, basis=208, count=4, sum=120_000, squares=3_700_000_000, age=12_000)
DROP = {**VIEW, "type": "DROP", "frame": 212, "reason": 1, "detail": 0, "last_shared": 150}
RESPAWN = {**VIEW, "type": "RESPAWN", "sum": 40_000, "squares": 400_000_000, "frame": 212}

GHOST_MESSAGES = {
    "ping-before-the-first-frame": ghost(item("ACTIVE", peers=[]), frame=0),
    "commit-and-boot": ghost(item("ACTIVE", peers=[2]), COMMIT, item("BOOTED", peers=[3]), ECHO, DROP),
    "reveal": ghost(item("ACTIVE", peers=[2]), REVEAL, item("BOOTED", peers=[3]), ECHO),
    "move-and-respawn": ghost(ACTIVE, MOVE, ECHO, RESPAWN),
    "every-set": ghost(ACTIVE, item("TEAM", peers=[2]), item("BOOTED", peers=[4, 5]),
                       item("AGGRIEVED", peers=[6]), item("BANNED", peers=[65_534]), VIEW),
    "highest-values": ghost(item("ACTIVE", peers=WIDE_PEERS[1:]), FAR_REVEAL, {
        **DROP, "consumed": MAX_NUMBER, "basis": MAX_U32, "count": 255, "sum": 255 * MAX_DELAY, "age": MAX_DELAY,
        "squares": 255 * MAX_DELAY**2, "reason": 255, "detail": MAX_U32}, frame=MAX_U32),
    "any-order-and-a-skipped-field": ghost(VIEW, item(0x70, body="ff"), ECHO, {**MOVE, "data": ""}, ACTIVE),
}


def commitment(origin: int, frame: int, reveal: Record) -> Record:
    text = encode.commitment_input(GAME_ID, origin, frame, reveal)
    return {"game": GAME_ID, "origin": origin, "frame": frame,
            **{name: reveal[name] for name in ("salt", "counter", "position", "data")},
            "input": text.hex(), "output": hashlib.sha256(text).hexdigest()}


def mac(name: str) -> Record:
    key = key_of(DATAGRAMS[name])
    whole = encode.joined(encode.datagram(DATAGRAMS[name], key))
    return {"datagram": name, "key": key.hex(), "input": whole[:-16].hex(), "output": whole[-16:].hex()}


def signature(seed: bytes, text: bytes, **covered: Any) -> Record:
    return {"game": GAME_ID, **covered, "seed": seed.hex(), "public_key": encode.public_key(seed).hex(),
            "input": text.hex(), "output": encode.sign(seed, text).hex()}


HASHES = {
    "commitments": [commitment(1, 212, REVEAL), commitment(65_534, MAX_U32, FAR_REVEAL),
                    commitment(2, 1, {**REVEAL, "data": ""})],
    "macs": [mac(name) for name in ("keyed-message", "signed-welcome", "signed-message-and-status")],
    "signatures": [signature(SEEDS[1], signing_input(signal), type=signal["type"],
                             body=encode.joined(encode.body(signal)).hex()) for signal in (MESSAGE, STATUS)],
    "certificates": [signature(SEEDS[0], CERTIFICATE_INPUT, game_body=encode.joined(encode.body(SIGNED_GAME)).hex(),
                               peer=1, peer_key=SIGNED_MEMBER["key"])],
    "link_keys": [{"game": GAME_ID, "peers": [1, 2], "seeds": [seed.hex() for seed in SEEDS[1:]],
                   "key": GAME_KEY.hex(), "input": LINK_INPUT.hex(), "output": LINK_KEY.hex()}],
}
