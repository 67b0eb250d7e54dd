"""Packs what one step sends to one peer into datagrams, within the rate limit."""

from typing import Iterator, List

from .encoding import framed
from .links import BURST, RateLimit
from .signals import MATRIX
from .wire import HEADER_SIZE, MAX_DATAGRAM

# Only what a MUST calls for may use this part of the burst.
RESERVE = BURST // 2
_MATRIX_FRAMING = 3


class _Draft:
    def __init__(self, size: int) -> None:
        self.size = size
        self.rows = b""
        self.signals = b""


class Outbox:
    """Each method that adds something tells whether there was room for it."""

    def __init__(self, rate: RateLimit, own_row: bytes, trust_overhead: int) -> None:
        self._rate = rate
        self._own_row = own_row
        self._empty_size = HEADER_SIZE + trust_overhead + _MATRIX_FRAMING + len(own_row)
        self._drafts: List[_Draft] = []
        self.has_status = False
        self.has_rows = False

    def __bool__(self) -> bool:
        return bool(self._drafts)

    def add(self, signal: bytes, optional: bool = False) -> bool:
        if not self._make_room(len(signal), optional):
            return False
        self._drafts[-1].signals += signal
        return True

    def add_row(self, row: bytes, optional: bool = False) -> bool:
        """Rows are to be added in the order of their owners."""
        if not self._make_room(len(row), optional):
            return False
        self._drafts[-1].rows += row
        self.has_rows = True
        return True

    def bodies(self) -> Iterator[bytes]:
        for draft in self._drafts:
            yield framed(MATRIX, self._own_row + draft.rows) + draft.signals

    def _make_room(self, size: int, optional: bool) -> bool:
        fits = bool(self._drafts) and self._drafts[-1].size + size <= MAX_DATAGRAM
        cost = size if fits else self._empty_size + size
        floor = RESERVE if optional else 0
        if not self._rate.allows(floor + cost, wake_at=floor + MAX_DATAGRAM):
            return False
        self._rate.spend(cost)
        if not fits:
            self._drafts.append(_Draft(self._empty_size))
        self._drafts[-1].size += size
        return True
