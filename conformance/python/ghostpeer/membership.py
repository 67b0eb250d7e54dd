"""membership.md, "Members": who is admitted and removed, and what is taken from them."""

from typing import Callable, Dict, List, Optional, Protocol, Set

from . import cells, routers
from .clock import LONG_AGO, SECOND, Clock
from .delivery import Gap, Queue
from .encoding import MAX_MEMBERS, Cell, Point, Refused
from .forgetting import Absentees
from .links import Link, RateLimit
from .matrix import KnownRow
from .pace import Pace
from .signals import MAX_PAYLOAD, Address, Game, Introduction, Message, Row, Status

APPLICATION_CHANNEL, GHOST_CHANNEL = 0, 1
_STATUS_OLD_AFTER = 2 * SECOND

Event = Dict[str, object]


class Layer(Protocol):
    """What runs on channel 1."""

    def started(self, peer: int) -> None: ...

    def consume(self, message: Message) -> None: ...

    def missed(self, peer: int) -> None: ...

    def removed(self, peer: int, reason: str) -> None: ...


class Contact:
    """Another peer. It outlives its membership, since links and entries never start again."""

    def __init__(self, peer: int, clock: Clock, game: Game) -> None:
        self.id = peer
        self.link = Link(clock)
        self.rate = RateLimit(clock, game.rate_limit)
        self.row = KnownRow()
        self.queue = Queue(game.queue_limit)
        self.status: Optional[Status] = None
        self.cell: Optional[Cell] = None
        self.cell_serial = 0
        self.address: Optional[Address] = None
        # Where else it may be, from what has been said of it since its newest datagram.
        self.introduced: List[Address] = []
        self.local: Optional[Address] = None
        self.server_lists_it = False
        self.followed = False
        self.admitted_at = LONG_AGO
        self.news_at = LONG_AGO
        self.sign_of_life_at = LONG_AGO
        self.left_at: Optional[int] = None
        self.last_message = 0
        self.away_since: Optional[int] = None
        self.removed_for: Optional[str] = None
        self.removed_at = LONG_AGO
        # What its datagrams have asked of this peer.
        self.ack_owed_since: Optional[int] = None
        self.urgent = False
        self.relay_until: Dict[int, int] = {}
        self.relays_for: Set[int] = set()

    def heard_at(self, address: Address) -> None:
        self.address, self.introduced, self.local = address, [], None

    def addresses(self) -> List[Address]:
        """MEMBER-11, the likeliest first."""
        if self.address is None:
            return self.introduced
        if self.link.reachable():
            return [self.address]
        return [self.address, *(other for other in self.introduced if other != self.address)]

    def introduction(self) -> Introduction:
        return Introduction(self.id, next(iter(self.addresses()), None), self.cell)


class Roster:
    """A joined peer's own queue and row, and everybody that it has heard of."""

    def __init__(self, own_id: int, game_id: int, game: Game, clock: Clock, pace: Pace,
                 report: Callable[[Event], None]) -> None:
        self.id = own_id
        self.game_id = game_id
        self.game = game
        self.pipeline = game.pipeline()
        self.clock = clock
        self.pace = pace
        self.report = report
        self.layer: Optional[Layer] = None
        self.queue = Queue(game.queue_limit)
        self.cell: Optional[Cell] = None
        self.cell_changed_at = LONG_AGO
        self.members: Dict[int, Contact] = {}
        # Those that are not members, but may be owed a datagram.
        self.outsiders: Dict[int, Contact] = {}
        self._contacts: Dict[int, Contact] = {}
        self._absent: Absentees[int] = Absentees()
        self._forgotten: Set[int] = set()
        self.version = 0

    def tell(self, event: str, **keys: object) -> None:
        self.report({"event": event, **keys})

    def contact(self, peer: int) -> Contact:
        if peer in self._contacts:
            return self._contacts[peer]
        contact = Contact(peer, self.clock, self.game)
        if peer in self._forgotten:
            contact.left_at = LONG_AGO
        else:
            self._contacts[peer] = contact
        return contact

    def forget(self) -> List[int]:
        """MEMBER-20. Tells who counts from now on as having left."""
        peers = list(self._absent.forget(self.clock.now))
        self._forgotten.update(peers)
        for peer in peers:
            del self._contacts[peer]
            self.outsiders.pop(peer, None)
        return peers

    def own_row(self) -> Row:
        columns = {peer: m.queue.entry if m.followed else None for peer, m in self.members.items()}
        columns[self.id] = self.queue.entry
        return Row(self.version, dict(sorted(columns.items())))

    def enter(self, place: Point, frame: int) -> None:
        if self.cell is None or self.cell.place != place:
            self.cell, self.cell_changed_at = Cell(place, frame), self.clock.now

    def near(self, contact: Contact) -> bool:
        return not self.game.cell_size or cells.neighbours(self.cell, contact.cell)

    def broadcast(self, channel: int, payload: bytes) -> int:
        self.queue.take(Message(self.id, self.queue.entry + 1, channel, payload), self.clock.now)
        next(self.queue.advance())
        return self.queue.entry

    def broadcast_for_application(self, payload: bytes) -> None:
        """DELIVER-5."""
        if len(payload) > MAX_PAYLOAD:
            raise Refused(f"a message holds at most {MAX_PAYLOAD} bytes")
        capacity = self.game.queue_limit if self.pace.obliging else (self.game.queue_limit + 1) // 2
        oldest = self.queue.kept.get(self.queue.entry - capacity + 1)
        if oldest and self.clock.now - oldest.since < SECOND:
            raise Refused("the queue is full")
        self.broadcast(APPLICATION_CHANNEL, payload)

    def admit(self, contact: Contact) -> None:
        """MEMBER-3 and CELL-2. The caller has the occasion; this tests the rest."""
        if contact.id in self.members or contact.left_at is not None:
            return
        if len(self.members) < MAX_MEMBERS and self.near(contact):
            self.members[contact.id] = contact
            self.outsiders.pop(contact.id, None)
            self._absent.came_back(contact.id)
            contact.admitted_at = self.clock.now
            contact.away_since = None
            self.version += 1
            self.tell("member", peer=contact.id)

    def take_introduction(self, introduction: Introduction, source: Address, from_server: bool = False,
                          local: Optional[Address] = None) -> None:
        if introduction.peer == self.id:
            return
        contact = self.contact(introduction.peer)
        if from_server:
            contact.local = local
        if introduction.address and self.pace.obliging:
            contact.introduced = routers.to_try(introduction.address, source, contact.local)
        elif introduction.address:
            contact.introduced = [introduction.address]
        if introduction.cell and self.game.cell_size:
            newer = contact.cell is None or introduction.cell.frame > contact.cell.frame
            if not contact.cell_serial or (newer and contact.id not in self.members):
                contact.cell = introduction.cell
        if contact.removed_for in (None, "cell"):
            self.admit(contact)
        elif from_server and contact.id not in self.members:
            contact.server_lists_it = True
            self.outsiders[contact.id] = contact

    def take_status(self, status: Status, sender: int) -> None:
        if status.owner == self.id:
            return
        owner = self.contact(status.owner)
        if status.serial > owner.cell_serial:
            owner.cell, owner.cell_serial = status.cell, status.serial
        if owner.status and status.serial <= owner.status.serial:
            return
        if status.leaving and owner.left_at is None and owner.removed_for:
            owner.left_at = self.clock.now
        if not status.leaving and (owner.removed_for or owner.id == sender):
            self.admit(owner)
        if owner.id not in self.members:
            return
        if owner.status or self.clock.now - status.time <= _STATUS_OLD_AFTER:
            owner.sign_of_life_at = self.clock.now
        owner.status, owner.news_at = status, self.clock.now
        owner.row.merge_own(status.row)
        if status.leaving:
            owner.left_at = self.clock.now if owner.left_at is None else owner.left_at
            owner.last_message = status.row.columns[owner.id] or 0
        mark = status.marks.get(self.id)
        if mark and not owner.followed:
            self._start(owner, mark.number)
        if owner.followed:
            self._deliver(owner, mark.number if mark else 0)
        self._see_off(owner)

    def take_message(self, message: Message) -> bool:
        origin = self.members.get(message.origin)
        if origin is None:
            return False
        if not origin.followed:
            if self.pace.obliging:
                origin.queue.keep_while_asking(message, self.clock.now)
            return False
        if not origin.queue.take(message, self.clock.now):
            return False
        origin.news_at = origin.sign_of_life_at = self.clock.now
        origin.row.merge({origin.id: message.number})
        self._deliver(origin)
        self._see_off(origin)
        return True

    def expire(self) -> None:
        """The removals that time brings: MEMBER-8, MEMBER-9 and CELL-3."""
        for member in list(self.members.values()):
            if self.near(member):
                member.away_since = None
            elif member.away_since is None:
                member.away_since = self.clock.now
            if member.left_at is not None:
                if self.clock.reached(member.left_at + SECOND):
                    self._deliver(member, member.last_message)
                    self._remove(member, "leave")
                    continue
            if self.clock.reached(max(member.admitted_at, member.news_at) + self.game.member_timeout):
                self._remove(member, "timeout")
            elif member.away_since is not None:
                if self.pace.eager or self.clock.reached(member.away_since + SECOND):
                    self._remove(member, "cell")

    def followed(self) -> List[Contact]:
        return [member for member in self.members.values() if member.followed]

    def _start(self, member: Contact, mark: int) -> None:
        member.followed = True
        member.queue.start(mark)
        self.version += 1
        self.tell("started", peer=member.id, number=member.queue.entry)
        if self.layer:
            self.layer.started(member.id)

    def _deliver(self, origin: Contact, mark: int = 0) -> None:
        """DELIVER-1 and DELIVER-4."""
        for item in origin.queue.advance(mark):
            if isinstance(item, Gap):
                self.tell("gap", peer=origin.id, first=item.first, last=item.last)
                if self.layer:
                    self.layer.missed(origin.id)
            elif item.channel == APPLICATION_CHANNEL:
                self.tell("message", peer=origin.id, number=item.number, data=item.payload.hex())
            elif item.channel == GHOST_CHANNEL and self.layer:
                self.layer.consume(item)

    def _see_off(self, member: Contact) -> None:
        """MEMBER-8, when there is nothing more to wait for."""
        if member.left_at is not None and (not member.followed or member.queue.entry >= member.last_message):
            self._remove(member, "leave")

    def _remove(self, member: Contact, reason: str) -> None:
        self.outsiders[member.id] = self.members.pop(member.id)
        member.followed = False
        member.queue.forget_early()
        member.removed_for, member.removed_at = reason, self.clock.now
        if reason != "cell":
            self._absent.add(member.id, self.clock.now)
        self.version += 1
        self.tell("removed", peer=member.id, reason=reason)
        if self.layer:
            self.layer.removed(member.id, reason)
