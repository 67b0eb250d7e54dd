"""i3p.md, "Delivery": one origin's queue."""

from collections import OrderedDict
from typing import Dict, Iterator, NamedTuple, Optional, Union

from .signals import Message


class Gap(NamedTuple):
    first: int
    last: int


class Held(NamedTuple):
    message: Message
    since: int


class Queue:
    def __init__(self, limit: int) -> None:
        self.entry = 0
        self.kept: "OrderedDict[int, Held]" = OrderedDict()
        self._early: Dict[int, Held] = {}
        self._limit = limit

    def take(self, message: Message, now: int) -> bool:
        """DELIVER-2. The first copy stands."""
        if not 0 < message.number - self.entry <= self._limit or message.number in self._early:
            return False
        self._early[message.number] = Held(message, now)
        return True

    def keep_while_asking(self, message: Message, now: int) -> None:
        if len(self._early) < self._limit:
            self._early.setdefault(message.number, Held(message, now))

    def start(self, mark: int) -> None:
        """MEMBER-6."""
        self.entry = max(self.entry, mark)
        self._early = {n: held for n, held in self._early.items() if 0 < n - self.entry <= self._limit}

    def advance(self, mark: int = 0) -> Iterator[Union[Message, Gap]]:
        """Raises the entry to the mark and then as far as it goes, and yields what it passes (DELIVER-4)."""
        if mark > self.entry:
            for number in sorted(n for n in self._early if n <= mark):
                yield from self._skip_to(number - 1)
                yield self._pass_next()
            yield from self._skip_to(mark)
        while self.entry + 1 in self._early:
            yield self._pass_next()

    def _skip_to(self, number: int) -> Iterator[Gap]:
        if number > self.entry:
            first, self.entry = self.entry + 1, number
            yield Gap(first, number)

    def _pass_next(self) -> Message:
        self.entry += 1
        held = self.kept[self.entry] = self._early.pop(self.entry)
        while next(iter(self.kept)) <= self.entry - self._limit:
            self.kept.popitem(last=False)
        return held.message

    def oldest(self) -> Optional[Held]:
        return next(iter(self.kept.values()), None)

    def next_kept(self, above: int) -> int:
        """The first number above this one that is kept, or the one after the entry."""
        return next((number for number in self.kept if number > above), self.entry + 1)

    def forget_early(self) -> None:
        self._early.clear()
