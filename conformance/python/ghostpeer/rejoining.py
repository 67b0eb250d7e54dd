"""pipeline.md, "Rejoining in range": a member's run and hold-off."""

from typing import Optional

from .clock import LONG_AGO, SECOND

_FORGIVEN_AFTER = 60 * SECOND
_MOST_DOUBLINGS = 5


class Standing:
    def __init__(self) -> None:
        self._run_began_at: Optional[int] = None
        self._doublings = 0
        self._dropped_at = LONG_AGO

    def note_drop(self, now: int) -> None:
        forgiven = now - self._dropped_at > _FORGIVEN_AFTER
        self._doublings = 0 if forgiven else min(self._doublings + 1, _MOST_DOUBLINGS)
        self._dropped_at = now

    def note_opening(self, keeps_pace: bool, now: int) -> None:
        if not keeps_pace:
            self.end_run()
        elif self._run_began_at is None:
            self._run_began_at = now

    def end_run(self) -> None:
        self._run_began_at = None

    def may_rejoin(self, rejoin_after: int, now: int) -> bool:
        if not rejoin_after or self._run_began_at is None:
            return False
        return now - self._run_began_at >= rejoin_after << self._doublings
