"""README.md, "Time"."""

from typing import Optional

MILLISECOND = 1_000
SECOND = 1_000_000
LONG_AGO = -2**62
# Two clocks that each drift by 100 ppm part by 1 in this many.
DRIFT = 5_000


def timestamp(time: int) -> int:
    return time & 0xFFFFFFFF


def timestamp_difference(later: int, earlier: int) -> int:
    return (later - earlier + 2**31) % 2**32 - 2**31


class Clock:
    """Game time. Every timer is tested through reached(), so the next deadline needs no list of timers."""

    def __init__(self, local: int) -> None:
        self.now = 0
        self._origin = local
        self._wake: Optional[int] = None

    def begin_step(self, local: int) -> None:
        self.now = local - self._origin
        self._wake = None

    def set_game_time(self, elapsed: int) -> None:
        self._origin += self.now - elapsed
        self.now = elapsed

    def reached(self, time: int) -> bool:
        """Whether the time has come. If not, there will be a step when it does."""
        if time <= self.now:
            return True
        if self._wake is None or time < self._wake:
            self._wake = time
        return False

    def wake_after(self, delay: int) -> None:
        self.reached(self.now + delay)

    def sleep_for_ever(self) -> None:
        self._wake = None

    def deadline(self) -> Optional[int]:
        """The local time of the next step."""
        return None if self._wake is None else self._wake + self._origin
