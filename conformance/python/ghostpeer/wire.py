"""wire.md, "Datagram": the header, and which signals may stand where."""

import struct
from typing import Callable, Dict, List, NamedTuple, Optional, Tuple

from . import signals
from .encoding import CRITICAL, MAX_HELD, Reader, require
from .signals import Address, Introduction
from .trust import Trust

MAX_DATAGRAM = 1232
SERVER, NO_ID = 0, 65535

_HEADER = struct.Struct(">2sBBHIHHIIIII")
HEADER_SIZE = _HEADER.size
_MAGIC, _VERSION = b"\xc9\x33", 1
_TRUST_BITS, _URGENT = 0x03, 0x04

_READERS: Dict[int, Callable[[Reader], object]] = {
    signals.MESSAGE: signals.Message.read, signals.STATUS: signals.Status.read,
    signals.GAME: signals.Game.read, signals.MEMBER: signals.Introduction.read,
    signals.SUPPLY: signals.Supply.read, signals.LINKS: signals.Links.read,
    signals.RELAY: signals.Relay.read, signals.JOIN: signals.Join.read,
    signals.CHALLENGE: signals.Challenge.read, signals.WELCOME: signals.Welcome.read,
    signals.DENY: signals.Deny.read, signals.REFRESH: signals.Refresh.read,
}
_MAY_FOLLOW = {
    signals.MATRIX: (signals.MESSAGE, signals.STATUS, signals.GAME, signals.MEMBER, signals.SUPPLY,
                     signals.LINKS, signals.RELAY),
    signals.WELCOME: (signals.GAME, signals.MEMBER),
}
_MAY_HAVE_LOCAL = (signals.JOIN, signals.REFRESH, signals.WELCOME)

Packet = Tuple[Address, bytes]


class Header(NamedTuple):
    game: int
    sender: int
    recipient: int
    number: int
    timestamp: int
    echo_number: int = 0
    echo_timestamp: int = 0
    echo_held: int = 0


class Datagram(NamedTuple):
    header: Header
    urgent: bool
    signals: List[object]

    @property
    def pipelined(self) -> bool:
        return any(isinstance(signal, signals.Pipelined) for signal in self.signals)

    def local(self, introduction: Optional[Introduction] = None) -> Optional[Address]:
        """The address in a request's LOCAL, or in the one that follows this MEMBER of a WELCOME."""
        after = self.signals[self.signals.index(introduction):] if introduction else self.signals
        return next((signal.address for signal in after if isinstance(signal, signals.Local)
                     and (not introduction or signal.peer == introduction.peer)), None)


def encode(trust: Trust, header: Header, body: bytes, urgent: bool = False) -> bytes:
    length = HEADER_SIZE + len(body) + trust.overhead
    return trust.seal(_HEADER.pack(_MAGIC, _VERSION, trust.mode | _URGENT * urgent, length, *header) + body)


def decode(trust: Trust, data: bytes) -> Datagram:
    """The known signals of a well-formed datagram. Raises Dropped for any other (WIRE-2, WIRE-4)."""
    require(HEADER_SIZE + trust.overhead < len(data) <= MAX_DATAGRAM, "wrong size")
    magic, version, flags, length, *fields = _HEADER.unpack_from(data)
    require(magic == _MAGIC and version == _VERSION, "another protocol")
    require(length == len(data), "wrong length")
    require(not flags & ~(_TRUST_BITS | _URGENT), "unknown flag")
    require(flags & _TRUST_BITS == trust.mode, "another trust mode")
    header = Header(*fields)
    parts = Reader(trust.unseal(data)[HEADER_SIZE:]).framed()
    first = parts[0][0]
    _check_header(header, first)
    require(first != signals.WELCOME or signals.GAME in dict(parts), "WELCOME without GAME")
    known: List[object] = []
    for kind, body in parts:
        if kind == signals.PIPELINE and first in (signals.JOIN, signals.CHALLENGE):
            known.append(signals.Pipelined(body))
            continue
        if kind == signals.LOCAL and first in _MAY_HAVE_LOCAL and len(body) in signals.LOCAL_SIZES:
            known.append(signals.Local.read(Reader(body)))
            continue
        if kind != signals.MATRIX and kind not in _READERS:
            require(not kind & CRITICAL, "unknown critical signal")
            continue
        require(not known or kind in _MAY_FOLLOW.get(first, ()), "misplaced signal")
        reader = Reader(body)
        read = _READERS.get(kind)
        known.append(read(reader) if read else signals.Matrix.read(reader, header.sender))
        reader.end()
    return Datagram(header, bool(flags & _URGENT), known)


def _check_header(header: Header, first: int) -> None:
    require(header.sender != header.recipient, "sent to its sender")
    allowed: Tuple[int, ...]
    if header.sender == SERVER:
        allowed = (signals.CHALLENGE, signals.DENY)
        allowed += () if header.recipient == NO_ID else (signals.WELCOME,)
    elif header.recipient == SERVER:
        allowed = (signals.JOIN if header.sender == NO_ID else signals.REFRESH,)
    else:
        allowed = () if NO_ID in (header.sender, header.recipient) else (signals.MATRIX,)
    require(first in allowed, "misplaced signal")
    require(header.game or first == signals.JOIN, "no game")
    unnumbered = first in (signals.JOIN, signals.CHALLENGE, signals.DENY)
    require((header.number == 0) == unnumbered, "wrong number")
    require(header.echo_held <= MAX_HELD, "out of range")
    require(header.echo_number or not (header.echo_timestamp or header.echo_held), "echo of nothing")
