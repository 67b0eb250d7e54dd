"""ghost.md, "Delay profiles"."""

from collections import deque
from typing import Deque

from .signals import MAX_DELAY, Game, Tolerance

STALE, YOUNG, SLOW, FAST = "stale", "young", "slow", "fast"


class Profile:
    def __init__(self, game: Game, tolerance: Tolerance, now: int) -> None:
        self._game = game
        self._tolerance = tolerance
        self._sampled_at = now
        self.samples: Deque[int] = deque()
        self.total = 0
        self.squares = 0

    def add(self, delay: int, now: int) -> None:
        if len(self.samples) == self._tolerance.window:
            oldest = self.samples.popleft()
            self.total -= oldest
            self.squares -= oldest**2
        sample = min(max(delay, 0), MAX_DELAY)
        self.samples.append(sample)
        self.total += sample
        self.squares += sample**2
        self._sampled_at = now

    def age(self, now: int) -> int:
        return min(now - self._sampled_at, MAX_DELAY)

    def kind(self, now: int) -> str:
        count = len(self.samples)
        if self.age(now) > self._game.stale_limit:
            return STALE
        if count < min(self._game.min_samples, self._tolerance.window):
            return YOUNG
        room = count * self._tolerance.threshold - self.total
        return SLOW if room < 0 or count * self.squares - self.total**2 > room**2 else FAST
