"""wire.md, "Ghost messages"."""

import hashlib
from typing import AbstractSet, Dict, FrozenSet, List, NamedTuple, Optional

from . import encoding
from .encoding import CRITICAL, MAX_HELD, MAX_MEMBERS, Point, Reader, framed, require, u16, u32, var
from .signals import MAX_DELAY

ACTIVE, MOVE, COMMIT, REVEAL, DROP, RESPAWN, ADVANCED = range(0x81, 0x88)
ECHO, VIEW, TEAM, BOOTED, AGGRIEVED, BANNED, DIGEST = range(0x07, 0x0E)

MAX_COORDINATE = 2**29
MAX_MOVE_DATA = 128
SALT_SIZE, PIPELINED_SALT_SIZE = 16, 12
DIGEST_SIZE = 8
_COMMITMENT_SIZES = {SALT_SIZE: 32, PIPELINED_SALT_SIZE: 20}
REASONS = ("unknown", "profile", "wait", "ban", "refusal", "leave", "timeout", "cell", "stall", "clock",
           "gap", "unreadable")
BAN_CAUSES = ("", "mismatch", "abandoned", "order", "counter", "speed")


class Move(NamedTuple):
    counter: int
    wait: int
    position: Point
    data: bytes

    @staticmethod
    def read(reader: Reader) -> "Move":
        move = Move(reader.var(1), reader.var(), reader.point(), reader.rest(MAX_MOVE_DATA))
        require(in_world(move.position), "out of range")
        return move

    def encode(self) -> bytes:
        return var(self.counter) + var(self.wait) + encoding.point(self.position) + self.data


class Reveal(NamedTuple):
    """The size of the salt shows whether it belongs to a pipelined message."""

    frame: int
    salt: bytes
    move: Move

    def commitment(self, game: int, origin: int) -> bytes:
        context = b"ghost commit v1" + u32(game) + u16(origin) + u32(self.frame) + self.salt
        move = u32(self.move.counter) + encoding.point(self.move.position) + self.move.data
        return hashlib.sha256(context + move).digest()[:_COMMITMENT_SIZES[len(self.salt)]]

    def encode(self, message_frame: int) -> bytes:
        back = var(message_frame - self.frame) if len(self.salt) == PIPELINED_SALT_SIZE else b""
        return framed(REVEAL, back + self.salt + self.move.encode())


class Digest(NamedTuple):
    frame: int
    data: bytes

    def encode(self) -> bytes:
        return framed(DIGEST, var(self.frame) + self.data)


class Grounds(NamedTuple):
    peer: int
    consumed: int
    basis: int = 0
    samples: int = 0
    total: int = 0
    squares: int = 0
    age: int = 0

    @staticmethod
    def read(reader: Reader) -> "Grounds":
        peer, consumed, basis, count = reader.id(), reader.number(), reader.var(), reader.u8()
        return Grounds(peer, consumed, basis, count, reader.var(0, count * MAX_DELAY),
                       reader.var(0, count * MAX_DELAY**2), reader.var(0, MAX_DELAY))

    def encode(self) -> bytes:
        profile = bytes([self.samples]) + var(self.total) + var(self.squares) + var(self.age)
        return u16(self.peer) + var(self.consumed) + var(self.basis) + profile


class Drop(NamedTuple):
    frame: int
    reason: str
    detail: int
    last_shared: int

    @staticmethod
    def read(reader: Reader) -> "Drop":
        frame, code = reader.var(1), reader.u8()
        return Drop(frame, REASONS[code if code < len(REASONS) else 0], reader.var(), reader.var())

    def encode(self) -> bytes:
        code = REASONS.index(self.reason)
        return var(self.frame) + bytes([code]) + var(self.detail) + var(self.last_shared)


class Echo(NamedTuple):
    number: int
    timestamp: int
    held: int

    def encode(self) -> bytes:
        return var(self.number) + u32(self.timestamp) + var(self.held)


class GhostMessage:
    """A readable message. The constructor raises Dropped for an unreadable one."""

    def __init__(self, origin: int, payload: bytes, pipelined: bool = False) -> None:
        reader = Reader(payload)
        self.timestamp = reader.u32()
        self.frame = reader.var()
        self.sets: Dict[int, FrozenSet[int]] = {}
        self.move: Optional[Move] = None
        self.commitment: Optional[bytes] = None
        self.reveals: List[Reveal] = []
        self.digest: Optional[Digest] = None
        self.advanced = 0
        self.drops: Dict[int, Drop] = {}
        self.echoes: Dict[int, Echo] = {}
        self._subjects: List[int] = []
        fields = reader.framed()
        self.pipelined = pipelined
        if pipelined:  # PIPELINE-4. In a plain game, ADVANCED is an unknown critical field.
            require(fields and fields[0][0] == ADVANCED, "not pipelined")
            field = Reader(fields.pop(0)[1])
            self.advanced = self.frame - field.var(0, self.frame)
            field.end()
        for kind, body in fields:
            field = Reader(body)
            self._read_field(kind, field)
            field.end()
        require(ACTIVE in self.sets, "no ACTIVE")
        require(len(set(self._subjects)) == len(self._subjects) <= MAX_MEMBERS, "too many grounds")
        require(not any(origin in peers for peers in (self._subjects, self.echoes, *self.sets.values())),
                "names its origin")

    @property
    def plays(self) -> bool:
        """Whether it has a COMMIT or a MOVE."""
        return bool(self.commitment or self.move)

    def _read_field(self, kind: int, field: Reader) -> None:
        salt_size = PIPELINED_SALT_SIZE if self.pipelined else SALT_SIZE
        if kind in (ACTIVE, TEAM, BOOTED, AGGRIEVED, BANNED):
            require(kind not in self.sets, "repeated field")
            self.sets[kind] = frozenset(field.steps(may_be_empty=kind == ACTIVE))
        elif kind in (MOVE, COMMIT):
            require(self.frame and not self.plays and (self.pipelined or not self.reveals), "misplaced move")
            self.commitment = field.take(_COMMITMENT_SIZES[salt_size]) if kind == COMMIT else None
            self.move = Move.read(field) if kind == MOVE else None
        elif kind == REVEAL:
            require(self.frame and (self.pipelined or not (self.plays or self.reveals)), "misplaced move")
            back = field.var(0, self.frame - 1) if self.pipelined else 0
            self.reveals.append(Reveal(self.frame - back, field.take(salt_size), Move.read(field)))
        elif kind in (ADVANCED, DIGEST) and self.pipelined:
            require(kind == DIGEST and not self.digest, "repeated field")
            self.digest = Digest(field.var(1), field.take(DIGEST_SIZE))
        elif kind in (DROP, RESPAWN, VIEW):
            peer = Grounds.read(field).peer
            self._subjects.append(peer)
            if kind == DROP:
                self.drops[peer] = Drop.read(field)
            elif kind == RESPAWN:
                field.var(1)
        elif kind == ECHO:
            require(not self.echoes, "repeated field")
            for peer in field.steps():
                self.echoes[peer] = Echo(field.number(1), field.u32(), field.var(0, MAX_HELD))
        else:
            require(not kind & CRITICAL, "unknown critical field")
            field.rest()


def in_world(position: Point) -> bool:
    return all(abs(axis) <= MAX_COORDINATE for axis in position)


def set_field(kind: int, peers: AbstractSet[int]) -> bytes:
    return framed(kind, encoding.id_set(peers)) if peers or kind == ACTIVE else b""
