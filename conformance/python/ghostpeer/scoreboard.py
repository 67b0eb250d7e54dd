"""pipeline.md, "One scoreboard": who played which frame with whom."""

from collections import OrderedDict
from typing import Dict, FrozenSet, List

NO, PENDING, UNKNOWN, YES = _PRECEDENCE = "no", "pending", "unknown", "yes"
_MEMORY = 1_024


class _Record:
    def __init__(self, floor: int) -> None:
        self.floor = floor  # It covers the frames above this.
        self._forgotten = 0
        self.advanced = 0
        self.ended = False
        self._active: FrozenSet[int] = frozenset()
        self._played_with: "OrderedDict[int, FrozenSet[int]]" = OrderedDict()

    def add(self, frame: int, advanced: int, plays: bool, active: FrozenSet[int]) -> None:
        # A word is final, so a move for a frame that was given as advanced comes too late.
        plays = plays and frame > self.advanced
        self.advanced = max(self.advanced, advanced)
        if not active >= self._active:
            for played in [played for played in self._played_with if played > self.advanced]:
                self._played_with[played] &= active
        self._active = active
        if plays:
            self._played_with[frame] = active

    def forget(self, reached: int) -> None:
        self._forgotten = max(self._forgotten, reached - _MEMORY - 1)
        while self._played_with and next(iter(self._played_with)) <= self._forgotten:
            self._played_with.popitem(last=False)

    def covers(self, frame: int) -> bool:
        return frame > self.floor and not (self.ended and frame > self.advanced)

    def word(self, other: int, frame: int) -> str:
        if frame <= self._forgotten:
            return UNKNOWN
        if frame > self.advanced:
            return PENDING
        return YES if other in self._played_with.get(frame, ()) else NO


class Scoreboard:
    """The records outlive a removal, or a crash would take back answers that were final."""

    def __init__(self, own_id: int) -> None:
        self._own_id = own_id
        self._opened = 0
        self._records: Dict[int, List[_Record]] = {own_id: [_Record(0)]}

    def add(self, origin: int, frame: int, advanced: int, plays: bool, active: FrozenSet[int],
            racing: bool = False) -> None:
        """Takes a message that the peer issues, or one that joins a member's evidence."""
        if origin == self._own_id:
            self._opened = frame
        records = self._records.setdefault(origin, [])
        if not records or records[-1].ended:
            records[:] = [record for record in records if record.advanced >= self._opened - _MEMORY]
            records.append(_Record(max(frame, self._opened)))
        records[-1].add(frame, advanced, plays, active)
        # Otherwise a peer could wipe its own record by claiming a frame far ahead.
        records[-1].forget(self._opened if racing else max(self._opened, advanced))

    def end(self, origin: int) -> None:
        for record in self._records.get(origin, ()):
            record.ended = True

    def together(self, one: int, other: int, frame: int) -> str:
        """PIPELINE-15."""
        if frame > self._opened:
            return PENDING
        return min(self._word(one, other, frame), self._word(other, one, frame), key=_PRECEDENCE.index)

    def _word(self, origin: int, other: int, frame: int) -> str:
        records = self._records.get(origin, ())
        return next((record.word(other, frame) for record in records if record.covers(frame)), UNKNOWN)
