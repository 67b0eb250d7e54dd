"""membership.md, "The server"."""

import hmac
from collections import Counter
from typing import Dict, Iterable, List, Optional, Sequence, Union

from . import cells, routers, wire
from .clock import Clock, timestamp
from .encoding import MAX_ID, MAX_MEMBERS, Cell, Dropped, require, u16
from .forgetting import Absentees
from .links import Link
from .pace import Pace
from .signals import (COOKIE_SIZE, GAME_FULL, GAME_PIPELINED, OTHER_APPLICATION, Address, Challenge, Deny,
                      Game, Introduction, Join, Local, Pipelined, Refresh, Welcome)
from .trust import Trust


class _Record:
    def __init__(self, peer: int, nonce: bytes, address: Address, clock: Clock) -> None:
        self.id = peer
        self.nonce = nonce
        self.address = address
        self.local: Optional[Address] = None
        self.link = Link(clock)
        self.cell: Optional[Cell] = None
        self.requested_at = clock.now
        self.left = False

    def introduction(self) -> Introduction:
        return Introduction(self.id, self.address, self.cell)

    def local_for(self, recipient: Address) -> bytes:
        if self.local and routers.passes_on(self.local, self.address, recipient):
            return Local(self.id, self.local).encode()
        return b""


class Server:
    def __init__(self, game_id: int, game: Game, secret: bytes, trust: Trust, clock: Clock,
                 pace: Pace) -> None:
        self.clock = clock
        self.drops: "Counter[str]" = Counter()
        self._game_id = game_id
        self._game = game
        self._secret = secret
        self._trust = trust
        self._pace = pace
        self._by_nonce: Dict[bytes, _Record] = {}
        self._listed: Dict[int, _Record] = {}
        self._unlisted: Absentees[_Record] = Absentees()
        self._last_id = 0
        self._packets: List[wire.Packet] = []

    def receive(self, source: Address, data: bytes) -> None:
        try:
            datagram = wire.decode(self._trust, data)
            header, request = datagram.header, datagram.signals[0]
            require(header.recipient == wire.SERVER, "another recipient")
            require(header.game in (0, self._game_id), "another game")
            assert isinstance(request, (Join, Refresh))
            self._serve(source, datagram, request)
        except Dropped as cause:
            self.drops[str(cause)] += 1

    def act(self) -> List[wire.Packet]:
        packets, self._packets = self._packets, []
        return packets

    def _serve(self, source: Address, datagram: wire.Datagram, request: Union[Join, Refresh]) -> None:
        header = datagram.header
        bearer = request.nonce + u16(source.port) + source.host
        cookie = hmac.digest(self._secret, bearer, "sha256")[:COOKIE_SIZE]
        if not hmac.compare_digest(cookie, request.cookie):  # BOOTSTRAP-1
            notice = Pipelined().encode() if self._game.pipeline() and isinstance(request, Join) else b""
            self._send_unnumbered(source, header.sender, Challenge(request.nonce, cookie).encode() + notice)
            return
        self._expire()
        record = self._by_nonce.get(request.nonce)
        if isinstance(request, Join):
            require(not (record and record.link.highest), "late JOIN")
            self._join(source, datagram, request, record)
        elif record and record.id == header.sender:
            self._refresh(source, datagram, request, record)
        else:
            raise Dropped("another peer's nonce")  # BOOTSTRAP-3

    def _expire(self) -> None:
        now, timeout = self.clock.now, self._game.member_timeout
        silent = [record for record in self._listed.values() if now - record.requested_at > timeout]
        for record in sorted(silent, key=lambda record: record.requested_at):
            self._unlist(record, record.requested_at + timeout)
        for record in self._unlisted.forget(now):  # BOOTSTRAP-8
            del self._by_nonce[record.nonce]

    def _unlist(self, record: _Record, at: int) -> None:
        if self._listed.pop(record.id, None):
            self._unlisted.add(record, at)

    def _join(self, source: Address, datagram: wire.Datagram, request: Join,
              record: Optional[_Record]) -> None:
        """BOOTSTRAP-3, BOOTSTRAP-5 and PIPELINE-1."""
        full = self._last_id == MAX_ID or (not self._game.cell_size and len(self._listed) > MAX_MEMBERS)
        if request.application != self._game.application:
            self._send_unnumbered(source, wire.NO_ID, Deny(request.nonce, OTHER_APPLICATION).encode())
        elif self._game.pipeline() and not datagram.pipelined:
            self._send_unnumbered(source, wire.NO_ID, Deny(request.nonce, GAME_PIPELINED).encode())
        elif record is None and full:
            self._send_unnumbered(source, wire.NO_ID, Deny(request.nonce, GAME_FULL).encode())
        else:
            if record is None:
                self._last_id += 1
                record = _Record(self._last_id, request.nonce, source, self.clock)
                self._by_nonce[request.nonce] = record
            record.local = datagram.local()
            self._answer(record, source, Introduction(record.id, source, record.cell), None, ())

    def _refresh(self, source: Address, datagram: wire.Datagram, request: Refresh, record: _Record) -> None:
        newest = record.link.accept(datagram.header)
        if newest:
            record.local = datagram.local()
        if request.leaving:
            record.left = True
            self._unlist(record, self.clock.now)
        if not record.left:
            cell = request.cell if self._game.cell_size else None
            listing = Introduction(record.id, source, cell or record.cell)
            self._answer(record, source, listing if newest else record.introduction(), cell, request.known)

    def _answer(self, record: _Record, source: Address, listing: Introduction, cell: Optional[Cell],
                known: Sequence[int]) -> None:
        """BOOTSTRAP-2, BOOTSTRAP-4, BOOTSTRAP-6 and CELL-5."""
        changed = record.id not in self._listed or listing != record.introduction()
        record.address, record.cell = listing.address or source, listing.cell
        record.requested_at = self.clock.now
        self._listed[record.id] = record
        self._unlisted.came_back(record)
        self._welcome(record, source, (near for near in self._around(record, cell) if near.id not in known))
        if changed and self._pace.obliging:
            for other in self._around(record, record.cell):
                self._welcome(other, other.address, [record])

    def _around(self, record: _Record, cell: Optional[Cell]) -> List[_Record]:
        return [other for other in self._listed.values()
                if other is not record and (not self._game.cell_size or cells.neighbours(cell, other.cell))]

    def _welcome(self, record: _Record, address: Address, others: Iterable[_Record]) -> None:
        opening = Welcome(record.nonce, self.clock.now).encode() + self._game.encode()
        room = wire.MAX_DATAGRAM - wire.HEADER_SIZE - self._trust.overhead
        bodies = [opening]
        for other in others:
            signal = other.introduction().encode()
            signal += other.local_for(address) if self._pace.obliging else b""
            if len(bodies[-1]) + len(signal) > room:
                bodies.append(opening)
            bodies[-1] += signal
        for body in bodies:
            header = record.link.next_header(self._game_id, wire.SERVER, record.id)
            self._packets.append((address, wire.encode(self._trust, header, body)))

    def _send_unnumbered(self, address: Address, recipient: int, body: bytes) -> None:
        header = wire.Header(self._game_id, wire.SERVER, recipient, 0, timestamp(self.clock.now))
        self._packets.append((address, wire.encode(self._trust, header, body)))
