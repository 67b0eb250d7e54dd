"""i3p.md, "Links": numbers, echoes, the replay window and the rate limit."""

from typing import Optional

from .clock import LONG_AGO, SECOND, Clock, timestamp, timestamp_difference
from .encoding import MAX_HELD, require
from .wire import Header

WINDOW = 64
BURST = 16_384
REACHABLE_FOR = 2 * SECOND


class Link:
    """Both directions between this end and another."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.sent = 0
        self.highest = 0
        self.accepted_at = LONG_AGO
        self.round_trip = 0
        self._seen = 0  # Bit n stands for the number `highest - n`.
        self._highest_timestamp = 0
        self._highest_at = 0

    def check(self, number: int) -> None:
        """LINK-4."""
        behind = self.highest - number
        require(behind < 0 or behind < WINDOW and not self._seen >> behind & 1, "replayed")

    def accept(self, header: Header) -> bool:
        """Uses up the datagram's number, and tells whether it is the highest so far."""
        self.check(header.number)
        now = self.accepted_at = self._clock.now
        ahead = header.number - self.highest
        if ahead < 0:
            self._seen |= 1 << -ahead
            return False
        self._seen = (self._seen << min(ahead, WINDOW) | 1) % 2**WINDOW
        self.highest, self._highest_timestamp, self._highest_at = header.number, header.timestamp, now
        if 0 < header.echo_number <= self.sent:
            self.round_trip = max(0, timestamp_difference(now, header.echo_timestamp) - header.echo_held)
        return True

    def next_header(self, game: int, sender: int, recipient: int) -> Header:
        """LINK-1 to LINK-3."""
        self.sent += 1
        now = self._clock.now
        held = min(now - self._highest_at, MAX_HELD) if self.highest else 0
        return Header(game, sender, recipient, self.sent, timestamp(now), self.highest,
                      self._highest_timestamp, held)

    def silence(self) -> int:
        return self._clock.now - self.accepted_at

    def reachable(self) -> bool:
        return self.silence() <= REACHABLE_FOR

    def loss(self) -> int:
        """The share of the last datagrams that never came, in 255ths."""
        span = self._seen.bit_length()
        return 255 * (span - bin(self._seen).count("1")) // span if span else 255


class RateLimit:
    """LINK-6, as a bucket that is counted in millionths of a byte so that nothing is lost to rounding."""

    def __init__(self, clock: Clock, rate: int) -> None:
        self._clock = clock
        self._rate = rate
        self._level = BURST * SECOND
        self._filled_at: Optional[int] = None

    def _fill(self) -> None:
        if self._filled_at is not None:
            self._level = min(BURST * SECOND, self._level + (self._clock.now - self._filled_at) * self._rate)
        self._filled_at = self._clock.now

    def allows(self, size: int, wake_at: int) -> bool:
        """Whether `size` bytes may go now. If not, there will be a step once `wake_at` bytes may."""
        self._fill()
        if self._level >= size * SECOND:
            return True
        self._clock.wake_after((min(max(size, wake_at), BURST) * SECOND - self._level) // self._rate + 1)
        return False

    def spend(self, size: int) -> None:
        self._fill()
        self._level -= size * SECOND
