"""wire.md, "Signals": the body of each."""

from functools import lru_cache
from typing import Dict, FrozenSet, List, Mapping, NamedTuple, Optional, Sequence, Tuple

from . import encoding
from .encoding import MAX_NUMBER, MAX_TIME, Cell, Reader, framed, require, u16, u32, var

MATRIX, MESSAGE, STATUS, GAME, MEMBER, SUPPLY, LINKS, RELAY = 0x81, 0x82, 0x83, 0x04, 0x05, 0x06, 0x07, 0x08
JOIN, CHALLENGE, WELCOME, DENY, REFRESH = 0x90, 0x91, 0x92, 0x93, 0x94
PIPELINE, LOCAL = 0x09, 0x0A

MAX_PAYLOAD = 700
MAX_MARKS = 32
MAX_DELAY = 4_000_000
NONCE_SIZE, COOKIE_SIZE = 8, 16
LEAVING, HAS_CELL, PLAYS_GHOST = 0x01, 0x02, 0x04
TEAMS_CAPABILITY, CELLS_CAPABILITY = 0x01, 0x02
START_MARK, GAP_MARK = 0, 1
I3P_ALONE, GHOST, FIXED_MEMBERSHIP, PLAIN_AS = range(4)
GAME_FULL, OTHER_APPLICATION, GAME_PIPELINED = 1, 2, 3
MAX_REVEAL_WAIT = 2 * MAX_DELAY
PIPELINE_TAG = b"pipe"
LOCAL_SIZES = (8, 20)
MAPPED_PREFIX = bytes(10) + b"\xff\xff"

_NONE_KNOWN, _ESCAPE = 14, 15
_IPV4, _IPV6, _MEMBER_HAS_CELL = 0x01, 0x02, 0x04
_CODE_OF_DIFFERENCE = {**{-code: code for code in range(11)}, 1: 11, 2: 12, 3: 13}


class Address(NamedTuple):
    host: bytes
    port: int


@lru_cache(maxsize=128)
def _encode_columns(columns: Sequence[Tuple[int, Optional[int]]]) -> bytes:
    """One row goes to many members, and often stands for many steps."""
    values = ((peer, var(0 if entry is None else entry + 1)) for peer, entry in columns)
    return bytes([len(columns)]) + encoding.stepped(values)


class Row(NamedTuple):
    """An own row. The columns ascend, and hold None where the owner is asking."""

    version: int
    columns: Dict[int, Optional[int]]

    @staticmethod
    def read(reader: Reader, owner: int) -> "Row":
        row = Row(reader.var(0, 2**28 - 1), {})
        peer = 0
        for _ in range(reader.u8(1, 64)):
            peer = reader.step(peer)
            value = reader.var(0, MAX_NUMBER + 1)
            row.columns[peer] = value - 1 if value else None
        require(row.columns.get(owner) is not None, "row without its owner")
        return row

    def encode(self) -> bytes:
        return var(self.version) + _encode_columns(tuple(self.columns.items()))

    def encode_heard(self, heard: FrozenSet[int]) -> bytes:
        bits = bytearray((len(self.columns) + 7) // 8)
        for index, peer in enumerate(self.columns):
            if peer in heard:
                bits[index // 8] |= 0x80 >> index % 8
        return bytes(bits)

    def encode_relayed(self, owner: int, entries: Mapping[int, int]) -> bytes:
        codes = []
        escapes = b""
        for peer, base in self.columns.items():
            entry = entries.get(peer)
            code = _NONE_KNOWN if entry is None else _CODE_OF_DIFFERENCE.get(entry - (base or 0), _ESCAPE)
            codes.append(code)
            if code == _ESCAPE:
                escapes += var(entries[peer])
        pairs = bytes(high << 4 | low for high, low in zip(codes[::2], codes[1::2] + [0]))
        return bytes([list(self.columns).index(owner)]) + pairs + escapes

    def read_relayed(self, reader: Reader) -> Dict[int, int]:
        count = len(self.columns)
        codes = [code for pair in reader.take((count + 1) // 2) for code in (pair >> 4, pair & 15)]
        require(not any(codes[count:]), "code in the padding")
        entries = {}
        for (peer, own), code in zip(self.columns.items(), codes):
            base = own or 0
            if code == _ESCAPE:
                entries[peer] = reader.number()
                require(entries[peer] - base not in _CODE_OF_DIFFERENCE, "needless escape")
            elif code != _NONE_KNOWN:
                entries[peer] = base - code if code <= 10 else base + code - 10
                require(0 <= entries[peer] <= MAX_NUMBER, "out of range")
        return entries


class Matrix(NamedTuple):
    row: Row
    heard: FrozenSet[int]
    relayed: Dict[int, Dict[int, int]]

    @staticmethod
    def read(reader: Reader, sender: int) -> "Matrix":
        row = Row.read(reader, sender)
        peers = list(row.columns)
        bits = reader.take((len(peers) + 7) // 8)
        heard = frozenset(peer for index, peer in enumerate(peers) if bits[index // 8] & 0x80 >> index % 8)
        require(sender not in heard and row.encode_heard(heard) == bits, "stray heard bit")
        relayed = {}
        index = -1
        while reader.more():
            index = reader.u8(index + 1, len(peers) - 1)
            require(peers[index] != sender, "own row relayed")
            relayed[peers[index]] = row.read_relayed(reader)
        return Matrix(row, heard, relayed)


class Message(NamedTuple):
    origin: int
    number: int
    channel: int
    payload: bytes

    @staticmethod
    def read(reader: Reader) -> "Message":
        return Message(reader.id(), reader.number(1), reader.u8(), reader.rest(MAX_PAYLOAD))

    def body(self) -> bytes:
        return u16(self.origin) + var(self.number) + bytes([self.channel]) + self.payload

    @lru_cache(maxsize=1_024)
    def encode(self) -> bytes:
        return framed(MESSAGE, self.body())


class Tolerance(NamedTuple):
    """A peer's Ghost parameters."""

    threshold: int = 25_000
    max_wait: int = 25_000
    window: int = 50
    metric: int = 0

    @staticmethod
    def read(reader: Reader) -> "Tolerance":
        return Tolerance(reader.var(1, MAX_DELAY), reader.var(1, MAX_DELAY), reader.u8(1), reader.u8())

    def encode(self) -> bytes:
        return var(self.threshold) + var(self.max_wait) + bytes([self.window, self.metric])


class Mark(NamedTuple):
    kind: int
    number: int


class Status(NamedTuple):
    owner: int
    serial: int
    time: int
    leaving: bool
    capabilities: int
    cell: Optional[Cell]
    tolerance: Optional[Tolerance]
    row: Row
    marks: Dict[int, Mark]
    extension: bytes = b""

    @staticmethod
    def read(reader: Reader) -> "Status":
        require(len(reader.data) <= MAX_PAYLOAD, "too long")
        owner, serial, time = reader.id(), reader.var(1, 2**28 - 1), reader.var(0, MAX_TIME)
        flags, capabilities = reader.u8(0, LEAVING | HAS_CELL | PLAYS_GHOST), reader.var()
        cell = reader.cell() if flags & HAS_CELL else None
        tolerance = Tolerance.read(reader) if flags & PLAYS_GHOST else None
        row = Row.read(reader, owner)
        marks = {}
        previous = 0
        for _ in range(reader.u8(0, MAX_MARKS)):
            peer = reader.id()
            require(previous < peer != owner, "misplaced mark")
            marks[peer] = Mark(reader.u8(START_MARK, GAP_MARK), reader.number())
            previous = peer
        leaving, extension = bool(flags & LEAVING), reader.rest()
        if tolerance and extension.startswith(PIPELINE_TAG):
            Reader(extension[len(PIPELINE_TAG):]).var(tolerance.max_wait, MAX_REVEAL_WAIT)
        return Status(owner, serial, time, leaving, capabilities, cell, tolerance, row, marks, extension)

    def encode(self) -> bytes:
        """No value has two encodings, so this gives a received STATUS back unchanged (MEMBER-7)."""
        flags = LEAVING * self.leaving | HAS_CELL * bool(self.cell) | PLAYS_GHOST * bool(self.tolerance)
        body = u16(self.owner) + var(self.serial) + var(self.time) + bytes([flags]) + var(self.capabilities)
        body += encoding.cell(self.cell) if self.cell else b""
        body += self.tolerance.encode() if self.tolerance else b""
        body += self.row.encode() + bytes([len(self.marks)])
        for peer, mark in sorted(self.marks.items()):
            body += u16(peer) + bytes([mark.kind]) + var(mark.number)
        return framed(STATUS, body + self.extension)


class Pipeline(NamedTuple):
    """The pipeline extension of a GAME."""

    depth: int = 1
    range: int = 0
    rejoin_after: int = 0
    default_threshold: int = 25_000

    @staticmethod
    def read(reader: Reader) -> "Pipeline":
        pipeline = Pipeline(reader.u8(1, 64), reader.var(0, 2**31), reader.var(0, 60_000_000),
                            reader.var(1, MAX_DELAY))
        require(pipeline != Pipeline(), "pipeline extension in a plain game")
        return pipeline

    def encode(self) -> bytes:
        if self == Pipeline():
            return b""
        return PIPELINE_TAG + bytes([self.depth]) + b"".join(map(var, self[1:]))


class Game(NamedTuple):
    application: int
    ack_deadline: int = 50_000
    forward_deadline: int = 250_000
    member_timeout: int = 5_000_000
    queue_limit: int = 1_024
    rate_limit: int = 500_000
    cell_size: int = 0
    mode: int = GHOST
    frame_period: int = 16_000
    radius: int = 1_000
    boot_radius: int = 2_000
    stall_limit: int = 2_000_000
    stale_limit: int = 1_000_000
    ping_deadline: int = 100_000
    echo_deadline: int = 250_000
    clock_lead: int = 500_000
    min_samples: int = 4
    extension: bytes = b""

    @staticmethod
    def read(reader: Reader) -> "Game":
        require(len(reader.data) <= MAX_PAYLOAD, "too long")
        fields = [reader.u32(), reader.var(1_000, 1_000_000), reader.var(10_000, 1_000_000),
                  reader.var(2_000_000, 600_000_000), reader.var(16, 65_536),
                  reader.var(50_000, 1_000_000_000), reader.var(0, 2**29), reader.u8(I3P_ALONE, PLAIN_AS)]
        if fields[-1] != I3P_ALONE:
            fields += [reader.var(1_000, 1_000_000), reader.var(1, 2**20)]
            fields += [reader.var(fields[-1], 2**22), reader.var(1_000, 600_000_000),
                       reader.var(1_000, MAX_DELAY - 1), reader.var(1_000, 1_000_000),
                       reader.var(1_000, 1_000_000), reader.var(0, 60_000_000), reader.u8(1)]
        game = Game.from_numbers(fields)._replace(extension=reader.rest())
        game.pipeline()  # A bad one makes the datagram malformed.
        return game

    def pipeline(self) -> Optional[Pipeline]:
        if self.mode == I3P_ALONE or not self.extension.startswith(PIPELINE_TAG):
            return None
        return Pipeline.read(Reader(self.extension[len(PIPELINE_TAG):]))

    @staticmethod
    def from_numbers(numbers: Sequence[int]) -> "Game":
        return Game._make([*numbers, *Game(0)[len(numbers):]])

    @lru_cache(maxsize=1)
    def encode(self) -> bytes:
        body = u32(self.application) + b"".join(map(var, self[1:7])) + bytes([self.mode])
        if self.mode != I3P_ALONE:
            body += b"".join(map(var, self[8:16])) + bytes([self.min_samples])
        return framed(GAME, body + self.extension)


class Introduction(NamedTuple):
    """A MEMBER signal."""

    peer: int
    address: Optional[Address]
    cell: Optional[Cell]

    @staticmethod
    def read(reader: Reader) -> "Introduction":
        peer, flags = reader.id(), reader.u8(0, _IPV4 | _IPV6 | _MEMBER_HAS_CELL)
        require(not (flags & _IPV4 and flags & _IPV6), "two addresses")
        address = None
        if flags & (_IPV4 | _IPV6):
            address = Address(reader.take(4 if flags & _IPV4 else 16), reader.u16())
            require(not address.host.startswith(MAPPED_PREFIX), "IPv4-mapped address")
        return Introduction(peer, address, reader.cell() if flags & _MEMBER_HAS_CELL else None)

    def encode(self) -> bytes:
        flags = 0
        tail = b""
        if self.address:
            flags |= _IPV4 if len(self.address.host) == 4 else _IPV6
            tail += self.address.host + u16(self.address.port)
        if self.cell:
            flags |= _MEMBER_HAS_CELL
            tail += encoding.cell(self.cell)
        return framed(MEMBER, u16(self.peer) + bytes([flags]) + tail)


class Local(NamedTuple):
    peer: int
    address: Address

    @staticmethod
    def read(reader: Reader) -> "Local":
        """For a body with one of LOCAL_SIZES. No value in it is out of range."""
        peer, host = reader.u16(), reader.take(len(reader.data) - 4)
        return Local(peer, Address(host.removeprefix(MAPPED_PREFIX), reader.u16()))

    def encode(self) -> bytes:
        return framed(LOCAL, u16(self.peer) + self.address.host + u16(self.address.port))


class Supply(NamedTuple):
    origin: int
    oldest: int

    @staticmethod
    def read(reader: Reader) -> "Supply":
        return Supply(reader.id(), reader.number(1))

    def encode(self) -> bytes:
        return framed(SUPPLY, u16(self.origin) + var(self.oldest))


class Links(NamedTuple):
    """Peer, loss and round trip for each link."""

    reports: List[Tuple[int, int, int]]

    @staticmethod
    def read(reader: Reader) -> "Links":
        return Links([(peer, reader.u8(), reader.var()) for peer in reader.steps()])

    def encode(self) -> bytes:
        tails = ((peer, bytes([loss]) + var(round_trip)) for peer, loss, round_trip in self.reports)
        return framed(LINKS, encoding.stepped(tails))


class Relay(NamedTuple):
    origins: Sequence[int]

    @staticmethod
    def read(reader: Reader) -> "Relay":
        return Relay(list(reader.steps()))

    def encode(self) -> bytes:
        return framed(RELAY, encoding.id_set(self.origins))


class Pipelined(NamedTuple):
    """A PIPELINE signal after a JOIN or CHALLENGE. Its body means nothing."""

    body: bytes = b""

    def encode(self) -> bytes:
        return framed(PIPELINE, self.body)


class Join(NamedTuple):
    nonce: bytes
    cookie: bytes
    application: int

    @staticmethod
    def read(reader: Reader) -> "Join":
        return Join(reader.take(NONCE_SIZE), reader.take(COOKIE_SIZE), reader.u32())

    def encode(self) -> bytes:
        return framed(JOIN, self.nonce + self.cookie + u32(self.application))


class Challenge(NamedTuple):
    nonce: bytes
    cookie: bytes

    @staticmethod
    def read(reader: Reader) -> "Challenge":
        return Challenge(reader.take(NONCE_SIZE), reader.take(COOKIE_SIZE))

    def encode(self) -> bytes:
        return framed(CHALLENGE, self.nonce + self.cookie)


class Welcome(NamedTuple):
    nonce: bytes
    elapsed: int

    @staticmethod
    def read(reader: Reader) -> "Welcome":
        return Welcome(reader.take(NONCE_SIZE), reader.var(0, MAX_TIME))

    def encode(self) -> bytes:
        return framed(WELCOME, self.nonce + var(self.elapsed))


class Deny(NamedTuple):
    nonce: bytes
    reason: int

    @staticmethod
    def read(reader: Reader) -> "Deny":
        return Deny(reader.take(NONCE_SIZE), reader.u8())

    def encode(self) -> bytes:
        return framed(DENY, self.nonce + bytes([self.reason]))


class Refresh(NamedTuple):
    nonce: bytes
    cookie: bytes
    leaving: bool
    cell: Optional[Cell]
    known: Sequence[int]

    @staticmethod
    def read(reader: Reader) -> "Refresh":
        nonce, cookie = reader.take(NONCE_SIZE), reader.take(COOKIE_SIZE)
        flags = reader.u8(0, LEAVING | HAS_CELL)
        cell = reader.cell() if flags & HAS_CELL else None
        return Refresh(nonce, cookie, bool(flags & LEAVING), cell, list(reader.steps(may_be_empty=True)))

    def encode(self) -> bytes:
        flags = bytes([LEAVING * self.leaving | HAS_CELL * bool(self.cell)])
        cell = encoding.cell(self.cell) if self.cell else b""
        return framed(REFRESH, self.nonce + self.cookie + flags + cell + encoding.id_set(self.known))
