"""membership.md: the peer's own STATUS, and the marks in it."""

from typing import Dict, Optional, Set

from .choices import Choices
from .membership import Roster
from .signals import CELLS_CAPABILITY, GAP_MARK, MAX_MARKS, START_MARK, TEAMS_CAPABILITY, Mark, Status


class OwnStatus:
    def __init__(self, roster: Roster, choices: Optional[Choices]) -> None:
        self._roster = roster
        self._tolerance = choices.tolerance(roster.game) if choices else None
        self._extension = choices.status_extension(roster.game) if choices else b""
        self._newest: Optional[Status] = None
        self._admitted_at: Dict[int, int] = {}
        # From an admission until the first mark after it is sent, or the member shows that it follows.
        self._first_entries: Dict[int, int] = {}
        self._unsent_starts: Set[int] = set()
        self._marked: Set[int] = set()
        self._turn = 0
        self.serial = 0
        self.marks: Dict[int, Mark] = {}
        self.leaving = False

    def review(self) -> None:
        """MEMBER-5. It runs before anything is sent, so a first entry is never above the first datagram's."""
        roster = self._roster
        for peer, member in roster.members.items():
            if self._admitted_at.get(peer) != member.admitted_at:
                self._admitted_at[peer] = member.admitted_at
                self.marks.pop(peer, None)
                if not roster.game.cell_size:
                    self._first_entries[peer] = roster.queue.entry
            follows = roster.id in member.row.follows
            if follows:
                # It needs no start, and one above its entry would act as a gap (DELIVER-4).
                self._first_entries.pop(peer, None)
                if peer in self._unsent_starts:
                    self._unsent_starts.remove(peer)
                    self.marks.pop(peer, None)
            # An unasked mark saves a round trip, but only a first mark is sure not to be a gap.
            unasked = roster.pace.obliging and peer not in self._marked and not follows
            if peer in self.marks:
                if follows and member.row.entries[roster.id] >= self.marks[peer].number:
                    del self.marks[peer]
            elif member.row.asks(roster.id) or unasked:
                self.marks[peer] = Mark(START_MARK, self.start_of(peer))
                self._unsent_starts.add(peer)

    def forget(self, peer: int) -> None:
        self._admitted_at.pop(peer, None)
        self._first_entries.pop(peer, None)
        self.marks.pop(peer, None)
        self._unsent_starts.discard(peer)
        self._marked.discard(peer)

    def start_of(self, peer: int) -> int:
        """The mark that a member which does not follow this peer has, or would get."""
        if peer in self.marks:
            return self.marks[peer].number
        return self._first_entries.get(peer, self._roster.queue.entry)

    def give_gap(self, peer: int, number: int) -> None:
        """FORWARD-5. It replaces even a higher start mark, which may cover messages that must be kept."""
        self.marks[peer] = Mark(GAP_MARK, number)

    def make(self, recipient: int, newer_than: int) -> Status:
        """A STATUS that is true now, and has the recipient's mark if there is one."""
        roster = self._roster
        capabilities = CELLS_CAPABILITY | (TEAMS_CAPABILITY if self._tolerance else 0)
        status = Status(roster.id, self.serial, roster.clock.now, self.leaving, capabilities, roster.cell,
                        self._tolerance, roster.own_row(), self._marks_in_turn(recipient), self._extension)
        if status != self._newest or self.serial <= newer_than:
            self.serial += 1
            self._newest = status = status._replace(serial=self.serial)
        return status

    def note_sent(self, status: Status) -> None:
        self._marked.update(status.marks)
        self._unsent_starts.difference_update(status.marks)
        for peer in status.marks:
            self._first_entries.pop(peer, None)

    def _marks_in_turn(self, recipient: int) -> Dict[int, Mark]:
        order = [peer for peer in self.marks if peer in self._roster.members]
        if len(order) > MAX_MARKS:
            order = sorted(order, key=lambda peer: (peer != recipient, peer <= self._turn, peer))[:MAX_MARKS]
            self._turn = order[-1]
        return {peer: self.marks[peer] for peer in order}
