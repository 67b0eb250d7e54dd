"""The invalid vectors: each is a valid one with a single fault, which its name gives."""
from typing import Any

import encode
import valid
from encode import Record
from valid import (ACTIVE, CHALLENGE, COMMIT, DROP, ECHO, GAME, JOIN, MATRIX, MAX_DELAY, MAX_NUMBER, MEMBER, MESSAGE,
                   MOVE, NOBODY, REFRESH, REVEAL, STATUS, VIEW, WELCOME, datagram, handshake, item, row)


def sent(record: Record) -> bytes:
    return encode.joined(encode.datagram(record, valid.key_of(record)))


def after_matrix(signal: Record, **changes: Any) -> bytes:
    return sent(datagram(MATRIX, signal | changes))


def with_matrix(**changes: Any) -> bytes:
    return sent(datagram(MATRIX | changes))


def spliced(data: bytes, start: int, stop: int, new: str) -> bytes:
    return data[:start] + bytes.fromhex(new) + data[stop:]


def edited(record: Record, start: int, stop: int, new: str) -> Record:
    """The item, with that stretch of its body replaced."""
    return item(record["type"], body=spliced(encode.joined(encode.body(record)), start, stop, new).hex())


def longer(record: Record, extra: str = "00") -> Record:
    return edited(record, 10_000, 10_000, extra)


def shorter(record: Record) -> Record:
    return edited(record, -1, 10_000, "")


def marks(*peers: int, kind: int = 0, number: int = 1) -> list[Record]:
    return [{"peer": peer, "kind": kind, "number": number} for peer in peers]


def with_tail(tail: str) -> bytes:
    return spliced(PLAIN, 4, 6, f"{len(PLAIN) + len(tail) // 2:04x}") + bytes.fromhex(tail)


def ghost(*fields: Record, frame: int = 212) -> bytes:
    return encode.joined(encode.ghost_message(valid.ghost(*fields, frame=frame)))


PLAIN = sent(datagram(MATRIX))
SUPPLY = item("SUPPLY", origin=3, oldest=30)

FOREIGN = {"empty": b"", "wrong-magic-number": spliced(PLAIN, 0, 1, "c8"), "version-2": spliced(PLAIN, 2, 3, "02")}
UNKNOWN_CRITICAL = {"critical-signal": after_matrix(item(0xf0, body="01"))}
MALFORMED = {
    "header-cut-short": PLAIN[:33],
    "no-signal": sent(datagram()),
    "trust-mode-3": spliced(PLAIN, 3, 4, "03"),
    "unknown-header-flag": spliced(PLAIN, 3, 4, "08"),
    "shorter-than-its-length": PLAIN[:-1],
    "longer-than-its-length": PLAIN + b"\x70\x00",
    "1233-bytes": after_matrix(item(0x7f, body="00" * 1183)),
    "no-room-for-the-mac": spliced(PLAIN, 3, 4, "01"),
    "game-0": sent(datagram(MATRIX, game=0)),
    "sender-is-recipient": sent(datagram(MATRIX, recipient=1)),
    "matrix-to-the-server": sent(datagram(MATRIX, recipient=0)),
    "matrix-to-65535": sent(datagram(MATRIX, recipient=NOBODY)),
    "matrix-numbered-0": sent(datagram(MATRIX, number=0)),
    "empty-echo-with-a-timestamp": sent(datagram(MATRIX, echo_number=0, echo_held=0)),
    "empty-echo-with-a-time-held": sent(datagram(MATRIX, echo_number=0, echo_timestamp=0)),
    "echo-held-for-2^31": sent(datagram(MATRIX, echo_held=2**31)),
    "message-first": sent(datagram(MESSAGE, MATRIX)),
    "unknown-signal-first": sent(datagram(item(0x70, body=""), MATRIX)),
    "second-matrix": after_matrix(MATRIX),
    "join-after-matrix": after_matrix(JOIN),
    "signal-without-a-length": with_tail("70"),
    "signal-past-the-end": with_tail("700200"),
    "length-with-a-leading-80": with_tail("708000"),
    "malformed-after-a-critical-signal": with_tail("f00070"),
    "var-with-a-leading-80": sent(datagram(edited(MATRIX, 0, 1, "8004"))),
    "var-of-9-bytes": sent(handshake(0, 2, 1, WELCOME | {"elapsed": 2**56}, GAME)),
    "row-version-2^28": with_matrix(row=valid.ROW | {"version": 2**28}),
    "no-columns": with_matrix(row=row([], []), heard=[]),
    "65-columns": with_matrix(row=row(list(range(1, 66)), [0] * 65)),
    "step-of-0": with_matrix(row=row([1, 2, 2], [1, 1, 1])),
    "column-for-65535": with_matrix(row=row([1, NOBODY], [1, 1])),
    "entry-too-high": with_matrix(row=row([1, 2], [1, MAX_NUMBER + 1])),
    "sender-has-no-column": with_matrix(row=row([2, 3], [1, 1])),
    "sender-is-asking-itself": with_matrix(row=row([1, 2], [None, 1])),
    "heard-is-missing": sent(datagram(shorter(MATRIX))),
    "sender-hears-itself": with_matrix(heard=[1, 2]),
    "heard-padding-set": sent(datagram(edited(MATRIX, -1, 10_000, "70"))),
    "relayed-row-of-the-sender": sent(datagram(longer(MATRIX, "000000"))),
    "relayed-row-of-no-column": sent(datagram(longer(MATRIX, "030000"))),
    "relayed-rows-out-of-order": sent(datagram(longer(MATRIX, "020000010000"))),
    "relayed-row-twice": sent(datagram(longer(MATRIX, "010000010000"))),
    "relayed-row-cut-short": sent(datagram(longer(MATRIX, "0100"))),
    "relayed-row-padding-set": sent(datagram(longer(MATRIX, "010001"))),
    "escape-is-missing": sent(datagram(longer(MATRIX, "0100f0"))),
    "escape-that-a-code-can-give": sent(datagram(longer(MATRIX, "0100f01e"))),
    "relayed-entry-below-0": with_matrix(row=row([1, 2], [1, 1]), relayed=[{"owner": 2, "entries": [-1, 1]}]),
    "relayed-entry-too-high": with_matrix(row=row([1, 2], [1, MAX_NUMBER]),
                                          relayed=[{"owner": 2, "entries": [1, MAX_NUMBER + 1]}]),
    "origin-0": after_matrix(MESSAGE, origin=0),
    "origin-65535": after_matrix(MESSAGE, origin=NOBODY),
    "message-number-0": after_matrix(MESSAGE, number=0),
    "message-number-too-high": after_matrix(MESSAGE, number=MAX_NUMBER + 1),
    "message-without-a-channel": after_matrix(MESSAGE, channel=None, payload=""),
    "payload-of-701-bytes": after_matrix(MESSAGE, payload="00" * 701),
    "signed-message-without-a-signature": sent(datagram(MATRIX, MESSAGE, trust="signed")),
    "serial-0": after_matrix(STATUS, serial=0),
    "serial-2^28": after_matrix(STATUS, serial=2**28),
    "time-2^53": after_matrix(STATUS, time=2**53),
    "unknown-status-flag": after_matrix(edited(STATUS, 7, 8, "0c")),
    "capabilities-2^32": after_matrix(STATUS, capabilities=2**32),
    "threshold-0": after_matrix(STATUS, threshold=0),
    "max-wait-too-high": after_matrix(STATUS, max_wait=MAX_DELAY + 1),
    "window-0": after_matrix(STATUS, window=0),
    "status-owner-has-no-column": after_matrix(STATUS, owner=4),
    "33-marks": after_matrix(STATUS, marks=marks(*range(2, 35))),
    "marks-out-of-order": after_matrix(STATUS, marks=marks(3, 2)),
    "mark-twice": after_matrix(STATUS, marks=marks(2, 2)),
    "mark-for-the-owner": after_matrix(STATUS, marks=marks(1)),
    "mark-of-kind-2": after_matrix(STATUS, marks=marks(2, kind=2)),
    "mark-too-high": after_matrix(STATUS, marks=marks(2, number=MAX_NUMBER + 1)),
    "status-of-701-bytes": after_matrix(STATUS, extension="00" * (701 - len(encode.joined(encode.body(STATUS))))),
    "game-of-701-bytes": after_matrix(GAME, extension="00" * (701 - len(encode.joined(encode.body(GAME))))),
    "mode-4": after_matrix(GAME, mode=4),
    "boot-radius-below-the-radius": after_matrix(GAME, boot_radius=999),
    "ghost-game-without-its-parameters": after_matrix(valid.I3P_GAME, mode=1),
    "signed-game-without-a-server-key": sent(datagram(MATRIX, GAME, trust="signed")),
    **{f"{name}-too-low".replace("_", "-"): after_matrix(GAME, **{name: low - 1})
       for name, (low, _) in valid.GAME_RANGES.items() if low},
    **{f"{name}-too-high".replace("_", "-"): after_matrix(GAME, **{"boot_radius": 2**22, name: high + 1})
       for name, (_, high) in valid.GAME_RANGES.items() if name != "min_samples"},
    "member-0": after_matrix(MEMBER, peer=0),
    "member-with-both-address-flags": after_matrix(edited(MEMBER, 2, 3, "03")),
    "unknown-member-flag": after_matrix(edited(MEMBER, 2, 3, "09")),
    "ipv4-written-as-ipv6": after_matrix(MEMBER, address="[::ffff:192.0.2.1]:4000"),
    "member-cut-short": after_matrix(shorter(MEMBER)),
    "member-with-a-byte-left-over": after_matrix(longer(MEMBER)),
    "signed-member-without-a-key": sent(datagram(MATRIX, MEMBER, trust="signed")),
    "supply-from-0": after_matrix(SUPPLY, oldest=0),
    "supply-with-a-byte-left-over": after_matrix(longer(SUPPLY)),
    "empty-links": after_matrix(item("LINKS", links=[])),
    "64-links": after_matrix(item("LINKS", links=[{"peer": 2 + n, "loss": 0, "round_trip": 0} for n in range(64)])),
    "empty-relay": after_matrix(item("RELAY", peers=[])),
    "relay-of-64-origins": after_matrix(item("RELAY", peers=list(range(2, 66)))),
    "join-from-a-peer": sent(handshake(1, 0, 0, JOIN)),
    "join-numbered-1": sent(handshake(NOBODY, 0, 1, JOIN)),
    "join-with-a-byte-left-over": sent(handshake(NOBODY, 0, 0, longer(JOIN))),
    "join-with-a-game": sent(handshake(NOBODY, 0, 0, JOIN, GAME)),
    "signed-join-without-a-key": sent(handshake(NOBODY, 0, 0, JOIN, trust="signed")),
    "challenge-from-a-peer": sent(handshake(1, 2, 0, CHALLENGE)),
    "challenge-for-game-0": sent(handshake(0, NOBODY, 0, CHALLENGE, game=0)),
    "welcome-to-65535": sent(handshake(0, NOBODY, 1, WELCOME, GAME)),
    "welcome-without-a-game": sent(handshake(0, 2, 1, WELCOME, MEMBER)),
    "welcome-with-a-message": sent(handshake(0, 2, 1, WELCOME, GAME, MESSAGE)),
    "refresh-from-65535": sent(handshake(NOBODY, 0, 1, REFRESH)),
    "unknown-refresh-flag": sent(handshake(1, 0, 1, edited(REFRESH, 24, 25, "04"))),
}

GHOST_UNKNOWN_CRITICAL = {"critical-field": ghost(ACTIVE, item(0xf0, body=""))}
GHOST_MALFORMED = {
    "empty": b"",
    "no-active": ghost(MOVE),
    "active-twice": ghost(item("ACTIVE", peers=[]), item("ACTIVE", peers=[])),
    "active-names-the-origin": ghost(item("ACTIVE", peers=[1, 2])),
    "64-active-peers": ghost(item("ACTIVE", peers=list(range(2, 66)))),
    "frame-2^32": ghost(ACTIVE, frame=2**32),
    "field-past-the-end": ghost(ACTIVE, MOVE)[:-1],
    "move-in-frame-0": ghost(ACTIVE, MOVE, frame=0),
    "commit-and-reveal": ghost(ACTIVE, COMMIT, REVEAL),
    "two-moves": ghost(ACTIVE, MOVE, MOVE),
    "commitment-of-31-bytes": ghost(ACTIVE, shorter(COMMIT)),
    "commitment-of-33-bytes": ghost(ACTIVE, longer(COMMIT)),
    "counter-0": ghost(ACTIVE, MOVE | {"counter": 0}),
    "x-too-high": ghost(ACTIVE, MOVE | {"position": [2**29 + 1, 0, 0]}),
    "z-too-low": ghost(ACTIVE, REVEAL | {"position": [0, 0, -2**29 - 1]}),
    "data-of-129-bytes": ghost(ACTIVE, MOVE | {"data": "00" * 129}),
    "grounds-for-the-origin": ghost(ACTIVE, VIEW | {"peer": 1}),
    "grounds-twice-for-one-peer": ghost(ACTIVE, VIEW, DROP),
    "sum-too-high": ghost(ACTIVE, VIEW | {"sum": 4 * MAX_DELAY + 1}),
    "squares-too-high": ghost(ACTIVE, VIEW | {"squares": 4 * MAX_DELAY**2 + 1}),
    "age-too-high": ghost(ACTIVE, VIEW | {"age": MAX_DELAY + 1}),
    "view-with-a-byte-left-over": ghost(ACTIVE, longer(VIEW)),
    "drop-in-frame-0": ghost(ACTIVE, DROP | {"frame": 0}),
    "empty-echo": ghost(ACTIVE, ECHO | {"echoes": []}),
    "echo-twice": ghost(ACTIVE, ECHO, ECHO),
    "echo-of-the-origin": ghost(ACTIVE, edited(ECHO, 0, 1, "01")),
    "echo-of-message-0": ghost(ACTIVE, edited(ECHO, 1, 3, "00")),
    "echo-held-for-2^31": ghost(ACTIVE, ECHO | {"echoes": [ECHO["echoes"][0] | {"held": 2**31}]}),
    "empty-team": ghost(ACTIVE, item("TEAM", peers=[])),
    "booted-twice": ghost(ACTIVE, item("BOOTED", peers=[4]), item("BOOTED", peers=[5])),
    "banned-names-the-origin": ghost(ACTIVE, item("BANNED", peers=[1])),
}
