"""membership.md, BOOTSTRAP-8 and MEMBER-20: which of the peers that are gone may be forgotten."""

from collections import OrderedDict
from typing import Generic, Iterator, TypeVar

from .clock import SECOND

REMEMBERED_FOR = 300 * SECOND
_REMEMBERED = 256

T = TypeVar("T")


class Absentees(Generic[T]):
    def __init__(self) -> None:
        self._gone: "OrderedDict[T, int]" = OrderedDict()

    def add(self, who: T, at: int) -> None:
        """To be called in the order of `at`."""
        self._gone.setdefault(who, at)

    def came_back(self, who: T) -> None:
        self._gone.pop(who, None)

    def forget(self, now: int) -> Iterator[T]:
        while len(self._gone) > _REMEMBERED and now - next(iter(self._gone.values())) >= REMEMBERED_FOR:
            yield self._gone.popitem(last=False)[0]
