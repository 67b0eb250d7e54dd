"""Timers for rules of the form "in every span of D through which this holds"."""

from typing import Callable, Dict, Hashable

from .clock import Clock

Send = Callable[[bool], bool]


class Spans:
    """Each step names the conditions that hold. One that goes unnamed for a step starts afresh."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._since: Dict[Hashable, int] = {}
        self._before: Dict[Hashable, int] = {}
        # How much sooner than a limit to act, so that the rate limit cannot make it late.
        self.margin = 0

    def begin_step(self) -> None:
        self._before, self._since = self._since, {}

    def latest(self, limit: int) -> int:
        return limit - min(self.margin, limit // 2) if self.margin else limit

    def run(self, condition: Hashable, limit: int, period: int, send: Send, at_once: bool = False) -> bool:
        """Calls send(optional) every `period`, or at least every `limit`, and tells whether it went.

        With `at_once`, the first period is taken as over when the condition begins to hold.
        """
        clock = self._clock
        limit = self.latest(limit)
        period = min(period, limit)
        since = self._before.get(condition, clock.now - period if at_once else clock.now)
        sent = clock.reached(since + period) and send(not clock.reached(since + limit))
        self._since[condition] = clock.now if sent else since
        if sent:
            clock.wake_after(period)
        return sent
