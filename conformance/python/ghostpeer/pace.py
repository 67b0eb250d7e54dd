"""The choices that the standard leaves open, in three lawful sets."""

from typing import NamedTuple

from .clock import MILLISECOND, SECOND


class Pace(NamedTuple):
    # Each of these divides the standard's limit: 1 is the last moment, 10 is ten times as often.
    ack: int
    repeat: int
    status: int
    rows: int
    ping: int
    echo: int
    # How long a datagram keeps its sender's heard bit set at most (LINK-7).
    heard: int
    # How long a leaver waits for acknowledgements, and then how long it repeats itself (MEMBER-10).
    drain: int
    linger: int
    # Follows the SHOULDs.
    obliging: bool
    # Does at once, and for everybody, all that is merely allowed.
    eager: bool


NORMAL = Pace(ack=5, repeat=6, status=2, rows=4, ping=2, echo=4, heard=1200 * MILLISECOND,
              drain=SECOND, linger=SECOND, obliging=True, eager=False)
EAGER = Pace(ack=10**7, repeat=12, status=10, rows=20, ping=4, echo=25, heard=10 * MILLISECOND,
             drain=0, linger=SECOND // 2, obliging=True, eager=True)
LAZY = Pace(ack=1, repeat=1, status=1, rows=1, ping=1, echo=1, heard=2 * SECOND - 1,
            drain=2 * SECOND, linger=2 * SECOND, obliging=False, eager=False)

PACES = {"normal": NORMAL, "eager": EAGER, "lazy": LAZY}
