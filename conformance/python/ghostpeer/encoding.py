"""wire.md, "Types": the integers, sets and framing that both layers are made of."""

from functools import lru_cache
from typing import Iterable, Iterator, List, NamedTuple, Tuple

MAX_ID = 65534
MAX_MEMBERS = 63
MAX_NUMBER = 2**28 - 2
MAX_VAR = 2**32 - 1
MAX_TIME = 2**53 - 1
MAX_HELD = 2**31 - 1
CRITICAL = 0x80

Point = Tuple[int, int, int]


class Dropped(Exception):
    """Received bytes that must have no effect. The argument names the cause."""


class Refused(Exception):
    """A request from the application that the peer will not carry out."""


class Cell(NamedTuple):
    place: Point
    frame: int


def require(condition: object, cause: str) -> None:
    if not condition:
        raise Dropped(cause)


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 0

    def more(self) -> bool:
        return self.at < len(self.data)

    def end(self) -> None:
        require(not self.more(), "bytes left over")

    def take(self, size: int) -> bytes:
        self.at += size
        require(self.at <= len(self.data), "truncated")
        return self.data[self.at - size:self.at]

    def rest(self, limit: int = MAX_VAR) -> bytes:
        require(len(self.data) - self.at <= limit, "too long")
        return self.take(len(self.data) - self.at)

    def u8(self, low: int = 0, high: int = 255) -> int:
        value = self.take(1)[0]
        require(low <= value <= high, "out of range")
        return value

    def u16(self) -> int:
        return int.from_bytes(self.take(2), "big")

    def u32(self) -> int:
        return int.from_bytes(self.take(4), "big")

    def point(self) -> Point:
        x, y, z = (int.from_bytes(self.take(4), "big", signed=True) for _ in range(3))
        return x, y, z

    def var(self, low: int = 0, high: int = MAX_VAR) -> int:
        value = 0
        for byte in self.data[self.at:self.at + 8]:
            self.at += 1
            value = value << 7 | byte & 0x7F
            if byte < 0x80:
                if low <= value <= high:
                    return value
                raise Dropped("out of range")
            if not value:
                raise Dropped("padded var")
        raise Dropped("unfinished var")

    def number(self, low: int = 0) -> int:
        return self.var(low, MAX_NUMBER)

    def id(self) -> int:
        peer = self.u16()
        require(1 <= peer <= MAX_ID, "out of range")
        return peer

    def step(self, previous: int) -> int:
        return previous + self.var(1, MAX_ID - previous)

    def steps(self, may_be_empty: bool = False) -> Iterator[int]:
        """The ids of a list that fills the body. The caller reads whatever follows each id."""
        require(may_be_empty or self.more(), "empty list")
        peer = 0
        for _ in range(MAX_MEMBERS):
            if not self.more():
                return
            peer = self.step(peer)
            yield peer
        self.end()

    def cell(self) -> Cell:
        return Cell(self.point(), self.var())

    def framed(self) -> List[Tuple[int, bytes]]:
        """The signals or Ghost fields that fill the rest, as type and body."""
        parts = []
        while self.more():
            parts.append((self.u8(), self.take(self.var())))
        return parts


def u16(value: int) -> bytes:
    return value.to_bytes(2, "big")


def u32(value: int) -> bytes:
    return value.to_bytes(4, "big")


@lru_cache(maxsize=4_096)
def var(value: int) -> bytes:
    groups = [value & 0x7F]
    while value > 0x7F:
        value >>= 7
        groups.append(value & 0x7F | 0x80)
    return bytes(groups[::-1])


def point(place: Point) -> bytes:
    return b"".join(axis.to_bytes(4, "big", signed=True) for axis in place)


def cell(value: Cell) -> bytes:
    return point(value.place) + var(value.frame)


def stepped(items: Iterable[Tuple[int, bytes]]) -> bytes:
    """A list of ids in steps, each followed by its own bytes."""
    encoded = b""
    previous = 0
    for peer, tail in sorted(items):
        encoded += var(peer - previous) + tail
        previous = peer
    return encoded


def id_set(peers: Iterable[int]) -> bytes:
    return stepped((peer, b"") for peer in peers)


def framed(kind: int, body: bytes) -> bytes:
    return bytes([kind]) + var(len(body)) + body
