"""membership.md, "The server"."""

import hmac
from collections import Counter
from typing import Dict, Iterable, List, Optional, Sequence, Union

from . import cells, wire
from .clock import Clock, timestamp
from .encoding import MAX_ID, MAX_MEMBERS, Cell, Dropped, require, u16
from .links import Link
from .pace import Pace
from .signals import (COOKIE_SIZE, GAME_FULL, GAME_PIPELINED, OTHER_APPLICATION, Address, Challenge, Deny,
                      Game, Introduction, Join, Pipelined, Refresh, Welcome)
from .trust import Trust


class _Record:
    def __init__(self, peer: int, nonce: bytes, address: Address, clock: Clock) -> None:
        self.id = peer
        self.nonce = nonce
        self.address = address
        self.link = Link(clock)
        self.cell: Optional[Cell] = None
        self.requested_at = clock.now
        self.left = False

    def introduction(self) -> Introduction:
        return Introduction(self.id, self.address, self.cell)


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
        self._packets: List[wire.Packet] = []

    def receive(self, source: Address, data: bytes) -> None:
        try:
            datagram = wire.decode(self._trust, data)
            header, request = datagram.header, datagram.signals[0]
            require(header.recipient == wire.SERVER, "another recipient")
            require(header.game in (0, self._game_id), "another game")
            assert isinstance(request, (Join, Refresh))
            self._serve(source, header, request, datagram.pipelined)
        except Dropped as cause:
            self.drops[str(cause)] += 1

    def act(self) -> List[wire.Packet]:
        packets, self._packets = self._packets, []
        return packets

    def _serve(self, source: Address, header: wire.Header, request: Union[Join, Refresh],
               meets_pipeline: bool) -> None:
        bearer = request.nonce + u16(source.port) + source.host
        cookie = hmac.digest(self._secret, bearer, "sha256")[:COOKIE_SIZE]
        if not hmac.compare_digest(cookie, request.cookie):  # BOOTSTRAP-1
            notice = Pipelined().encode() if self._game.pipeline() and isinstance(request, Join) else b""
            self._send_unnumbered(source, header.sender, Challenge(request.nonce, cookie).encode() + notice)
            return
        oldest = self.clock.now - self._game.member_timeout
        self._listed = {peer: other for peer, other in self._listed.items() if other.requested_at >= oldest}
        record = self._by_nonce.get(request.nonce)
        if isinstance(request, Join):
            require(not (record and record.link.highest), "late JOIN")
            self._join(source, request, record, meets_pipeline)
        elif record and record.id == header.sender:
            self._refresh(source, header, request, record)
        else:
            raise Dropped("another peer's nonce")  # BOOTSTRAP-3

    def _join(self, source: Address, request: Join, record: Optional[_Record], meets_pipeline: bool) -> None:
        """BOOTSTRAP-3, BOOTSTRAP-5 and PIPELINE-1."""
        full = len(self._by_nonce) == MAX_ID or (not self._game.cell_size and len(self._listed) > MAX_MEMBERS)
        if request.application != self._game.application:
            self._send_unnumbered(source, wire.NO_ID, Deny(request.nonce, OTHER_APPLICATION).encode())
        elif self._game.pipeline() and not meets_pipeline:
            self._send_unnumbered(source, wire.NO_ID, Deny(request.nonce, GAME_PIPELINED).encode())
        elif record is None and full:
            self._send_unnumbered(source, wire.NO_ID, Deny(request.nonce, GAME_FULL).encode())
        else:
            record = record or _Record(len(self._by_nonce) + 1, request.nonce, source, self.clock)
            self._by_nonce[request.nonce] = record
            self._answer(record, source, Introduction(record.id, source, record.cell), None, ())

    def _refresh(self, source: Address, header: wire.Header, request: Refresh, record: _Record) -> None:
        newest = record.link.accept(header)
        if request.leaving:
            record.left = True
            self._listed.pop(record.id, None)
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
            if len(bodies[-1]) + len(signal) > room:
                bodies.append(opening)
            bodies[-1] += signal
        for body in bodies:
            header = record.link.next_header(self._game_id, wire.SERVER, record.id)
            self._packets.append((address, wire.encode(self._trust, header, body)))

    def _send_unnumbered(self, address: Address, recipient: int, body: bytes) -> None:
        header = wire.Header(self._game_id, wire.SERVER, recipient, 0, timestamp(self.clock.now))
        self._packets.append((address, wire.encode(self._trust, header, body)))
