"""membership.md, "Joining": a peer's side of its link with the server."""

from typing import Callable, List, Optional

from . import routers, wire
from .clock import LONG_AGO, MILLISECOND, SECOND, Clock
from .encoding import Cell
from .links import Link
from .membership import Roster
from .pace import Pace
from .signals import COOKIE_SIZE, Address, Join, Local, Pipelined, Refresh
from .trust import Trust

_GIVE_UP_AFTER = 5 * SECOND
_NEW_CELL_PERIOD = 100 * MILLISECOND
_NEW_CELL_REPEAT_FOR = 2 * SECOND

SourceTowards = Callable[[Address], Optional[Address]]


def _answers(welcome: wire.Header, refresh: Optional[int]) -> bool:
    """cells.md: any later WELCOME answers a REFRESH, unless it echoes an earlier datagram."""
    return refresh is not None and not 0 < welcome.echo_number < refresh


class Client:
    def __init__(self, server: Address, source_towards: SourceTowards, application: int, nonce: bytes,
                 trust: Trust, clock: Clock, pace: Pace) -> None:
        self.nonce = nonce
        self.link = Link(clock)
        self.cell_answered = False
        self._server = server
        self._source_towards = source_towards
        self._application = application
        self._trust = trust
        self._clock = clock
        self._pace = pace
        self._cookie = bytes(COOKIE_SIZE)
        self._challenged = False
        self._says_pipeline = pace.eager
        self._sent_at = LONG_AGO
        self._told_cell: Optional[Cell] = None
        self._told_leaving = False
        self._first_with_any_cell: Optional[int] = None
        self._first_with_cell: Optional[int] = None  # The first REFRESH with the cell, until it is answered.

    def challenged(self, cookie: bytes, pipelined: bool) -> None:
        self._cookie = cookie
        self._says_pipeline |= pipelined
        self._challenged = True

    def welcomed(self, header: wire.Header, first: bool) -> None:
        self.link.accept(header)
        if first:
            self._sent_at, self._challenged = self._clock.now, False
        self.cell_answered |= _answers(header, self._first_with_any_cell)
        if _answers(header, self._first_with_cell):
            self._first_with_cell = None

    def join(self) -> List[wire.Packet]:
        """MEMBER-1 and PIPELINE-2."""
        period = SECOND // self._pace.status
        if not self._challenged:
            gave_up = not self._pace.obliging and self._clock.now > _GIVE_UP_AFTER
            if gave_up or not self._clock.reached(self._sent_at + period):
                return []
        header = wire.Header(0, wire.NO_ID, wire.SERVER, 0, 0)
        request = Join(self.nonce, self._cookie, self._application).encode()
        return self._send(header, request + (Pipelined().encode() if self._says_pipeline else b""), period)

    def refresh(self, roster: Roster, leaving: bool) -> List[wire.Packet]:
        """MEMBER-2, MEMBER-12, MEMBER-16, CELL-1 and CELL-6."""
        obliging = self._pace.obliging
        if roster.cell != self._told_cell:
            self._first_with_cell = self.link.sent + 1
            self._first_with_any_cell = self._first_with_any_cell or self._first_with_cell
        recent = self._sent_at + _NEW_CELL_PERIOD <= roster.cell_changed_at + _NEW_CELL_REPEAT_FOR
        hurry = obliging and ((self._first_with_cell is not None and recent) or self._pace.eager)
        period = SECOND if obliging or roster.game.cell_size else roster.game.member_timeout
        period = _NEW_CELL_PERIOD if hurry else period
        news = self._challenged or leaving != self._told_leaving
        at_once = roster.cell != self._told_cell or (obliging and news)
        if not at_once and not self._clock.reached(self._sent_at + period):
            return []
        self._told_cell, self._told_leaving = roster.cell, leaving
        request = Refresh(self.nonce, self._cookie, leaving, roster.cell, list(roster.members))
        header = self.link.next_header(roster.game_id, roster.id, wire.SERVER)
        return self._send(header, request.encode(), period)

    def _send(self, header: wire.Header, body: bytes, period: int) -> List[wire.Packet]:
        self._sent_at, self._challenged = self._clock.now, False
        self._clock.wake_after(period)
        source = self._source_towards(self._server) if self._pace.obliging else None
        if source and routers.scope(source) != routers.HOST:  # MEMBER-18
            body += Local(header.sender, source).encode()
        return [(self._server, wire.encode(self._trust, header, body))]
