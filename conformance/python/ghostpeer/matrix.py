"""i3p.md, "The matrix": what is known of another peer's row."""

from typing import Dict, FrozenSet, Mapping, Optional

from .signals import Matrix, Row


class KnownRow:
    def __init__(self) -> None:
        self.entries: Dict[int, int] = {}
        self.version = -1
        self.columns: FrozenSet[int] = frozenset()
        self.follows: FrozenSet[int] = frozenset()
        # The MATRIX of the owner's highest-numbered datagram, for MEMBER-7 and CELL-4.
        self.newest: Optional[Matrix] = None

    def merge(self, entries: Mapping[int, Optional[int]]) -> None:
        """Keeping the highest entry for ever meets both MATRIX-4 and MATRIX-5."""
        for origin, entry in entries.items():
            if entry is not None and entry > self.entries.get(origin, -1):
                self.entries[origin] = entry

    def merge_own(self, row: Row) -> None:
        self.merge(row.columns)
        if row.version > self.version:
            self.version = row.version
            self.columns = frozenset(row.columns)
            self.follows = frozenset(peer for peer, entry in row.columns.items() if entry is not None)

    def asks(self, origin: int) -> bool:
        return origin in self.columns and origin not in self.follows

    def lacks(self, origin: int, number: int) -> bool:
        return origin in self.follows and self.entries[origin] < number
