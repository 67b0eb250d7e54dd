"""ghost.md and pipeline.md, "What a peer knows": evidence and spheres."""

from bisect import bisect_left
from math import isqrt
from typing import Dict, FrozenSet, List, NamedTuple, Optional

from .digests import Digests
from .encoding import Point
from .ghost_wire import GhostMessage, Move, Reveal

_REACH = 256


def distance_squared(one: Point, other: Point) -> int:
    return (one[0] - other[0])**2 + (one[1] - other[1])**2 + (one[2] - other[2])**2


class Pending(NamedTuple):
    frame: int
    commitment: bytes


class Evidence:
    def __init__(self, radius: int, depth: int = 1) -> None:
        self.radius = radius
        self.depth = depth
        self._frames: List[int] = []
        self._sets: Dict[int, FrozenSet[int]] = {}
        self._first_played = 0
        self.moves: Dict[int, Move] = {}
        self.clock = 0
        self.pending: List[Pending] = []
        self.played: List[int] = []  # The newest frames with a COMMIT or MOVE, one more than `depth`.
        self.digests = Digests()

    def timely(self, message: GhostMessage) -> List[Reveal]:
        """The REVEALs that are not early. In a plain game none is."""
        return [reveal for reveal in message.reveals
                if not message.pipelined or 0 < self._first_played <= reveal.frame]

    def add(self, message: GhostMessage) -> None:
        """Takes a message that has passed the tests for a ban."""
        self.clock = message.frame
        self._sets = message.sets
        for reveal in self.timely(message):
            del self.pending[:1]
            self._add_move(reveal.frame, reveal.move)
        if message.commitment:
            self.pending.append(Pending(message.frame, message.commitment))
        if message.move:
            self._add_move(message.frame, message.move)
        if message.plays:
            self._first_played = self._first_played or message.frame
            self.played = [*self.played[-self.depth:], message.frame]

    def _add_move(self, frame: int, move: Move) -> None:
        self._frames.append(frame)
        self.moves[frame] = move
        # One more than out_of_reach() needs, for the sphere of the frame just played.
        if len(self._frames) > _REACH + 2:
            del self.moves[self._frames.pop(0)]

    def set(self, kind: int) -> FrozenSet[int]:
        return self._sets.get(kind, frozenset())

    def last_move(self) -> Optional[Move]:
        return self.moves[self._frames[-1]] if self._frames else None

    def basis(self, frame: int) -> int:
        """The frame of the move at the centre of the sphere, or 0 with no sphere."""
        return self._frames[max(bisect_left(self._frames, frame) - 1, 0)] if self._frames else 0

    def within(self, margin: int, frame: int, position: Optional[Point]) -> bool:
        """Whether d <= r + margin."""
        basis = self.basis(frame)
        if not basis or position is None:
            return False
        reach = self.radius * max(frame - basis, 1) + margin
        return distance_squared(self.moves[basis].position, position) <= reach**2

    def first_within(self, margin: int, first: int, last: int, position: Point) -> int:
        """The first of these frames for which within() holds, or the one after them."""
        frame = first
        while self._frames and frame <= last:
            if self.within(margin, frame, position):
                return frame
            # Nothing changes until the sphere has grown that far, or a newer move becomes the basis.
            basis = self.basis(frame)
            distance = isqrt(distance_squared(self.moves[basis].position, position) - 1) + 1
            grown = basis - (margin - distance) // self.radius
            newer = bisect_left(self._frames, frame)
            frame = min(grown, self._frames[newer] + 1) if newer < len(self._frames) else grown
        return last + 1

    def done(self, frame: int) -> bool:
        return frame in self.moves or (self.clock > frame and not self._committed(frame))

    def answered(self, frame: int) -> bool:
        return frame in self.moves or self.clock > frame or self._committed(frame)

    def hold_delay(self, frame: int) -> bool:
        return not self.done(frame) and 0 < self.basis(frame) < frame - self.depth

    def moves_from(self, frame: int) -> int:
        return len(self._frames) - bisect_left(self._frames, frame)

    def out_of_reach(self, frame: int) -> bool:
        return self.moves_from(frame) > _REACH

    def _committed(self, frame: int) -> bool:
        return any(pending.frame == frame for pending in self.pending)
