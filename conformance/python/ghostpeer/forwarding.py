"""i3p.md, "Forwarding": what is kept, and which messages go to a member.

The selection policy is go-back-N. New messages go out once as they appear, if this peer is their origin or
was asked to relay them. When a member's entry then stands still, all that it lacks goes again, oldest first,
as far as the rate limit allows. A bystander waits longer than the origin, so it seldom has to step in.
"""

from collections import deque
from functools import partial
from typing import Callable, Deque, Dict, List, Tuple

from .clock import MILLISECOND, SECOND
from .delivery import Queue
from .encoding import MAX_NUMBER
from .membership import Contact, Roster
from .outbox import Outbox
from .signals import Supply
from .status import OwnStatus
from .timers import Spans

URGENT_PERIOD = 5 * MILLISECOND
_BYSTANDER_FACTOR = 3
# FORWARD-9: the shortest span, the messages that count, and the bytes that do in their place.
_FLOW_SPAN, _FLOW_WINDOW, _FLOW_BYTES = 250 * MILLISECOND, 32, 4_096


def discard_unneeded(roster: Roster, status: OwnStatus) -> None:
    """Lets go of the messages that the peer need no longer keep."""
    now = roster.clock.now
    # A member that is about to start needs the messages above its mark, though it does not lack them yet.
    promised = min((status.start_of(peer) for peer, member in roster.members.items()
                    if roster.id not in member.row.follows), default=MAX_NUMBER)
    for origin, queue in [(roster.id, roster.queue), *((m.id, m.queue) for m in roster.followed())]:
        oldest = queue.oldest()
        while oldest and now - oldest.since >= SECOND:
            number = oldest.message.number
            if any(member.row.lacks(origin, number) for member in roster.members.values()):
                break
            if origin == roster.id and number > promised:
                break
            del queue.kept[number]
            oldest = queue.oldest()


class Forwarder:
    """The messages for one member."""

    def __init__(self, roster: Roster, status: OwnStatus, member: Contact, spans: Spans,
                 send_status: Callable[[Outbox, bool], bool]) -> None:
        self._send_status = send_status
        self._roster = roster
        self._status = status
        self._member = member
        self._spans = spans
        self._pushed: Dict[int, int] = {roster.id: 0}
        self._bulk: List[Tuple[int, Queue, int]] = []
        self._last_pushes: Deque[int] = deque(maxlen=2)  # The first number in each push of own messages.

    def review_gap(self) -> bool:
        """Gives the member a gap mark if it is due one (FORWARD-1, FORWARD-8), and tells whether it is."""
        roster, row = self._roster, self._member.row
        if not row.lacks(roster.id, roster.queue.entry):
            return False
        needed = row.entries[roster.id] + 1
        last = roster.queue.next_kept(needed) - 1 if needed not in roster.queue.kept else needed - 1
        while roster.pace.obliging and last + 1 in roster.queue.kept:
            if roster.clock.now - roster.queue.kept[last + 1].since < roster.game.member_timeout:
                break
            last += 1
        if last >= needed:
            self._status.give_gap(self._member.id, last)
        return last >= needed

    def send_oldest(self, outbox: Outbox, queues: Dict[int, Queue], urgent: bool) -> None:
        """FORWARD-1. It notes what else is worth sending, which send_bulk() adds after all that is owed."""
        roster, member = self._roster, self._member
        self._bulk = []
        reachable = member.link.reachable()
        if not reachable and not roster.pace.obliging:
            return
        for origin, queue in queues.items():
            has = member.row.entries.get(origin, 0)
            if has >= queue.entry or origin == member.id:
                continue
            own = origin == roster.id
            if origin in member.row.follows and (reachable or own):
                period = self._period(own, urgent) if reachable else roster.game.forward_deadline
                send = partial(self._send_first, outbox, origin, queue, has + 1)
                if self._spans.run((origin, has), roster.game.forward_deadline, period, send):
                    self._bulk.append((origin, queue, has + 2))
                    continue
            if self._pushes(origin):
                mark = self._status.marks.get(member.id) if own else None
                first = max(has, self._pushed.get(origin, 0), mark.number if mark else 0) + 1
                if own and roster.pipeline and first <= queue.entry:
                    first = max(has + 1, self._with_repeats(first))
                self._bulk.append((origin, queue, first))

    def _with_repeats(self, first: int) -> int:
        """FORWARD-7 in a pipelined game: a message goes in the next two pushes too.

        It does so on every link, since a first loss would otherwise cost two round trips.
        """
        earliest = min(self._last_pushes, default=first)
        self._last_pushes.append(first)
        return min(earliest, first)

    def send_unsent(self, outbox: Outbox) -> None:
        """FORWARD-9, for a pace that does not push its messages at once."""
        roster, member = self._roster, self._member
        if roster.pace.obliging or not member.link.reachable() or roster.id not in member.row.follows:
            return
        has = member.row.entries[roster.id]
        last = min(has + _FLOW_WINDOW, roster.queue.entry)
        unsent = [n for n in range(max(has, self._pushed[roster.id]) + 1, last + 1) if n in roster.queue.kept]
        if unsent:
            span = max(roster.game.forward_deadline, _FLOW_SPAN)
            self._spans.run("unsent", span, span, partial(self._send_own, outbox, unsent))

    def _send_own(self, outbox: Outbox, numbers: List[int], optional: bool) -> bool:
        queue, size = self._roster.queue, 0
        for number in numbers:
            if size >= _FLOW_BYTES:
                break
            if not self._send_first(outbox, self._roster.id, queue, number, optional):
                return False
            size += len(queue.kept[number].message.body())
        return True

    def send_bulk(self, outbox: Outbox) -> None:
        for origin, queue, first in self._bulk:
            if first > queue.entry:
                continue
            for number in range(first if first in queue.kept else queue.next_kept(first), queue.entry + 1):
                if number not in queue.kept:
                    break
                if not outbox.add(queue.kept[number].message.encode(), optional=True):
                    return
                self._pushed[origin] = max(number, self._pushed.get(origin, 0))

    def _period(self, own: bool, urgent: bool) -> int:
        pace = self._roster.pace
        if own and urgent:
            return URGENT_PERIOD
        period = self._roster.game.forward_deadline // pace.repeat
        if pace.eager:
            return period
        return (period + self._member.link.round_trip) * (1 if own else _BYSTANDER_FACTOR)

    def _pushes(self, origin: int) -> bool:
        """FORWARD-6, within FORWARD-3."""
        roster, member = self._roster, self._member
        if not roster.pace.obliging:
            return False
        if origin == roster.id:
            return True
        asked = roster.clock.now < member.relay_until.get(origin, 0)
        return origin in member.row.follows and (asked or roster.pace.eager)

    def _send_first(self, outbox: Outbox, origin: int, queue: Queue, number: int, optional: bool) -> bool:
        if number in queue.kept:
            if not outbox.add(queue.kept[number].message.encode(), optional):
                return False
            self._pushed[origin] = max(number, self._pushed.get(origin, 0))
            return True
        if origin == self._roster.id:
            return self._send_status(outbox, optional)  # It has the gap mark.
        if origin not in self._roster.members:
            return False  # Nothing is owed for a leaver's queue.
        return outbox.add(Supply(origin, min(queue.next_kept(number), MAX_NUMBER)).encode(), optional)
