"""The vectors of the level `pipeline`. They have files of their own, since a reader without it gets other results."""
import valid
from encode import Record
from invalid import after_matrix, ghost, longer, sent, shorter
from valid import (ACTIVE, CHALLENGE, DROP, ECHO, JOIN, MATRIX, MAX_DELAY, MAX_U32, MEMBER, MOVE, NOBODY, NONCE,
                   WELCOME, datagram, handshake, item, signed)

LABEL, EVERYWHERE = b"pipe".hex(), 2**31
DEFAULTS = {"depth": 1, "range": 0, "rejoin_after": 0, "default_threshold": 25_000}
INTERNET = {"echo_deadline": 500_000, "depth": 50, "range": EVERYWHERE, "rejoin_after": 1_000_000,
            "default_threshold": 400_000}
GAME = valid.GAME | INTERNET
STATUS = valid.STATUS | {"threshold": 250_000, "max_wait": 250_000, "reveal_wait": 500_000}
I3P_STATUS = {name: value for name, value in valid.STATUS.items()
              if name not in ("threshold", "max_wait", "window", "metric")}
PIPELINE = item("PIPELINE", body="")

DATAGRAMS = {
    "pipelined-challenge": handshake(0, NOBODY, 0, CHALLENGE, PIPELINE),
    "pipelined-join": handshake(NOBODY, 0, 0, JOIN, PIPELINE),
    "pipeline-signal-with-a-body": handshake(NOBODY, 0, 0, JOIN, PIPELINE | {"body": "01"}),
    "pipeline-signal-between-peers": datagram(MATRIX, item(0x09, body="")),
    "deny-from-a-pipelined-game": handshake(0, NOBODY, 0, item("DENY", nonce=NONCE, reason=3)),
    "pipelined-welcome": handshake(0, 2, 1, WELCOME, GAME, MEMBER),
    "pipelined-status": datagram(MATRIX, STATUS),
    "lowest-extensions": datagram(MATRIX, GAME | DEFAULTS | {"default_threshold": 1},
                                  STATUS | {"max_wait": 1, "reveal_wait": 1}),
    "highest-extensions": datagram(
        MATRIX, GAME | {"depth": 64, "rejoin_after": 60_000_000, "default_threshold": MAX_DELAY},
        STATUS | {"max_wait": MAX_DELAY, "reveal_wait": 2 * MAX_DELAY}),
    "bytes-after-the-extensions": datagram(MATRIX, GAME | {"extension": "ee"}, STATUS | {"extension": "eeff"}),
    "label-without-ghost": datagram(MATRIX, valid.I3P_GAME | {"extension": LABEL + "00"},
                                    I3P_STATUS | {"extension": LABEL + "00"}),
    "part-of-the-label": datagram(MATRIX, valid.GAME | {"extension": LABEL[:6]},
                                  valid.STATUS | {"extension": LABEL[:6] + "00"}),
    "signed-extensions": datagram(MATRIX, valid.SIGNED_GAME | INTERNET, signed(STATUS), trust="signed"),
}
MALFORMED = {
    "depth-0": after_matrix(GAME, depth=0),
    "depth-65": after_matrix(GAME, depth=65),
    "range-too-high": after_matrix(GAME, range=EVERYWHERE + 1),
    "rejoin-after-too-high": after_matrix(GAME, rejoin_after=60_000_001),
    "default-threshold-0": after_matrix(GAME, default_threshold=0),
    "default-threshold-too-high": after_matrix(GAME, default_threshold=MAX_DELAY + 1),
    "extension-with-only-defaults": after_matrix(GAME | DEFAULTS),
    "game-with-only-the-label": after_matrix(valid.GAME, extension=LABEL),
    "game-extension-cut-short": after_matrix(shorter(GAME)),
    "reveal-wait-below-max-wait": after_matrix(STATUS, reveal_wait=249_999),
    "reveal-wait-too-high": after_matrix(STATUS, reveal_wait=2 * MAX_DELAY + 1),
    "status-with-only-the-label": after_matrix(valid.STATUS, extension=LABEL),
    "signature-in-place-of-reveal-wait": sent(datagram(
        MATRIX, valid.STATUS | {"max_wait": 1, "extension": LABEL, "signature": "01" * 64}, trust="signed")),
    "pipeline-signal-first": sent(handshake(NOBODY, 0, 0, PIPELINE, JOIN)),
}


def reveal(back: int) -> Record:
    return MOVE | {"type": "REVEAL", "back": back, "salt": bytes(range(0x50 + back, 0x5c + back)).hex(),
                   "counter": 205 - back}


def commitment(origin: int, frame: int, revealed: Record) -> Record:
    whole = valid.commitment(origin, frame, revealed)
    return whole | {"output": whole["output"][:40]}


ADVANCED = item("ADVANCED", back=5)
COMMIT = item("COMMIT", commitment=commitment(1, 212, reveal(0))["output"])
DIGEST = item("DIGEST", frame=200, digest="d1d2d3d4d5d6d7d8")
FAR_REVEAL = valid.FAR_REVEAL | {"back": MAX_U32 - 1, "salt": "ff" * 12}

GHOST_MESSAGES = {
    "pipelined-ping": valid.ghost(ADVANCED | {"back": 0}, item("ACTIVE", peers=[]), frame=0),
    "commit-and-two-reveals": valid.ghost(ADVANCED, reveal(3), reveal(2), DIGEST, ACTIVE, COMMIT),
    "reveal-alone": valid.ghost(ADVANCED, ACTIVE, reveal(0), ECHO),
    "move-before-a-reveal": valid.ghost(ADVANCED, MOVE, item(0x70, body="ff"), reveal(1), item("ACTIVE", peers=[2]),
                                        DROP | {"frame": 208}),
    "23-reveals": valid.ghost(ADVANCED | {"back": 23}, ACTIVE,
                              *(reveal(back) | {"counter": 23 - back, "wait": 0, "data": ""}
                                for back in range(22, -1, -1))),
    "furthest-back": valid.ghost(ADVANCED | {"back": MAX_U32}, ACTIVE, FAR_REVEAL, DIGEST | {"frame": MAX_U32},
                                 frame=MAX_U32),
}
GHOST_UNKNOWN_CRITICAL = {"critical-field-after-advanced": ghost(ADVANCED, ACTIVE, item(0xf0, body=""))}
GHOST_MALFORMED = {
    "no-advanced": ghost(ACTIVE, MOVE),
    "advanced-second": ghost(ACTIVE, ADVANCED),
    "advanced-twice": ghost(ADVANCED, ADVANCED, ACTIVE),
    "advanced-alone": ghost(ADVANCED),
    "advanced-below-0": ghost(ADVANCED | {"back": 213}, ACTIVE),
    "empty-advanced": ghost(shorter(ADVANCED), ACTIVE),
    "advanced-with-a-byte-left-over": ghost(longer(ADVANCED), ACTIVE),
    "commitment-of-19-bytes": ghost(ADVANCED, ACTIVE, shorter(COMMIT)),
    "commitment-of-32-bytes": ghost(ADVANCED, ACTIVE, valid.COMMIT),
    "commit-and-move": ghost(ADVANCED, ACTIVE, COMMIT, MOVE),
    "commit-in-frame-0": ghost(ADVANCED | {"back": 0}, ACTIVE, COMMIT, frame=0),
    "reveal-in-frame-0": ghost(ADVANCED | {"back": 0}, ACTIVE, reveal(0), frame=0),
    "reveal-for-frame-0": ghost(ADVANCED, ACTIVE, reveal(0) | {"back": 212}),
    "reveal-without-a-move": ghost(ADVANCED, ACTIVE, item("REVEAL", back=1, salt="50" * 12)),
    "second-reveal-with-counter-0": ghost(ADVANCED, ACTIVE, reveal(2), reveal(1) | {"counter": 0}),
    "digest-for-frame-0": ghost(ADVANCED, ACTIVE, DIGEST | {"frame": 0}),
    "digest-of-7-bytes": ghost(ADVANCED, ACTIVE, shorter(DIGEST)),
    "digest-of-9-bytes": ghost(ADVANCED, ACTIVE, longer(DIGEST)),
    "digest-twice": ghost(ADVANCED, ACTIVE, DIGEST, DIGEST | {"frame": 201}),
}
HASHES = {"commitments": [commitment(1, 212, reveal(0)), commitment(65_534, 1, FAR_REVEAL)]}
