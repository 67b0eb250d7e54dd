"""A whole peer, without sockets: datagrams and commands in, datagrams and events out."""

import random
from collections import Counter
from typing import FrozenSet, List, NamedTuple, Optional, Sequence

from . import signals, wire
from .choices import Choices
from .clock import DRIFT, MILLISECOND, Clock
from .encoding import MAX_ID, MAX_NUMBER, MAX_VAR, Dropped, Point, Refused, require
from .forgetting import REMEMBERED_FOR
from .ghost_wire import Digest
from .joining import Client, SourceTowards
from .lockstep import Ghost
from .membership import Contact, Event, Roster
from .pace import Pace
from .players import Table
from .sending import Sender
from .signals import Address
from .status import OwnStatus
from .trust import Trust

_RELAY_FOR = 250 * MILLISECOND
_LEAST_LEAD = 500 * MILLISECOND
# Leaving still uses up numbers, so it starts this far below their limits, and is cut short at half of that.
_COUNTER_MARGIN = 1_024


class Settings(NamedTuple):
    server: Address
    application: int
    choices: Optional[Choices]
    cell: Optional[Point]
    source_towards: SourceTowards


class _Session:
    """A peer from its first WELCOME on."""

    def __init__(self, roster: Roster, client: Client, choices: Optional[Choices], trust: Trust,
                 randomness: random.Random) -> None:
        self.roster = roster
        self.status = OwnStatus(roster, choices)
        self.sender = Sender(roster, self.status, trust)
        self.ghost: Optional[Ghost] = None
        self.told_to_leave_at: Optional[int] = None
        self.announced_at = 0
        self.ran_at = roster.clock.now
        self.has_slept = False
        if choices:
            roster.layer = table = Table(roster, choices)
            self.ghost = Ghost(table, randomness, lambda: client.cell_answered or not roster.game.cell_size)


class Peer:
    def __init__(self, settings: Settings, randomness: random.Random, trust: Trust, clock: Clock,
                 pace: Pace) -> None:
        self.clock = clock
        self.events: List[Event] = []
        self.drops: "Counter[str]" = Counter()  # WIRE-6
        self._settings = settings
        self._random = randomness
        self._trust = trust
        self._pace = pace
        nonce = randomness.randbytes(signals.NONCE_SIZE)
        self._client = Client(settings.server, settings.source_towards, settings.application, nonce, trust,
                              clock, pace)
        self._session: Optional[_Session] = None
        self._silent = False

    def receive(self, source: Address, data: bytes) -> None:
        if self._silent:
            return
        try:
            datagram = wire.decode(self._trust, data)
            header, session = datagram.header, self._session
            if session:  # WIRE-3
                require(header.game == session.roster.game_id, "another game")
                require(header.recipient == session.roster.id, "another recipient")
            if header.sender == wire.SERVER:
                self._receive_from_server(source, datagram)
            elif session:
                self._receive_from_peer(session.roster, source, datagram)
            else:
                raise Dropped("not joined")
        except Dropped as cause:
            self.drops[str(cause)] += 1

    def act(self) -> List[wire.Packet]:
        """Does all that is due."""
        session = self._session
        if self._silent:
            return []
        if session is None:
            return self._client.join()
        if self.clock.now - session.ran_at >= REMEMBERED_FOR:
            self._tell_of_sleep(session)
        session.ran_at = self.clock.now
        for peer in session.roster.forget():
            session.sender.forget(peer)
        spare = self._spare_numbers(session)
        if spare < _COUNTER_MARGIN or self._frames_spent(session):
            self._begin_leaving(session)
        self._play(session)
        if session.told_to_leave_at is not None:
            self._continue_leaving(session, session.told_to_leave_at)
            self._silent |= spare < _COUNTER_MARGIN // 2
            if self._silent:
                self.clock.sleep_for_ever()
                return []
        urgent = session.ghost is not None and session.ghost.waiting
        return self._client.refresh(session.roster, session.status.leaving) + session.sender.send_due(urgent)

    def broadcast(self, data: bytes) -> None:
        self._in_game().roster.broadcast_for_application(data)

    def move(self, position: Point, data: bytes) -> None:
        self._ghost().submit(position, data)

    def offer_team(self, peers: FrozenSet[int]) -> None:
        self._ghost().offer(peers)

    def publish_digest(self, frame: int, data: bytes) -> None:
        self._pipelined_table().add_digest(Digest(frame, data))

    def ask_together(self, peers: Sequence[int], frame: int) -> None:
        table = self._pipelined_table()
        if len(peers) != 2 or peers[0] == peers[1] or not all(1 <= peer <= MAX_ID for peer in peers):
            raise Refused("the question is about two different peers")
        if frame < 1:
            raise Refused("frames count from 1")
        table.roster.tell("together", peers=list(peers), frame=frame,
                          answer=table.scoreboard.together(peers[0], peers[1], frame))

    def enter_cell(self, place: Point) -> None:
        session = self._in_game()
        roster = session.roster
        if not roster.game.cell_size:
            raise Refused("the game has no cells")
        if session.ghost and session.ghost.table.frame:
            raise Refused("a Ghost peer's cell follows its moves")
        roster.enter(place, roster.cell.frame + 1 if roster.cell and not session.ghost else 0)

    def leave(self) -> None:
        session = self._in_game()
        self._play(session)
        self._begin_leaving(session)

    def _in_game(self) -> _Session:
        if self._session is None or self._session.told_to_leave_at is not None or self._silent:
            raise Refused("the peer is not in a game")
        return self._session

    def _ghost(self) -> Ghost:
        ghost = self._in_game().ghost
        if ghost is None:
            raise Refused("the peer does not play Ghost")
        return ghost

    def _pipelined_table(self) -> Table:
        table = self._ghost().table
        if not table.pipeline:
            raise Refused("the game is not pipelined")
        return table

    def _play(self, session: _Session) -> None:
        session.roster.expire()
        if session.ghost:
            cell = session.roster.cell
            session.ghost.act()
            if session.roster.cell != cell:
                self._play(session)

    @staticmethod
    def _spare_numbers(session: _Session) -> int:
        """README.md, "Counters"."""
        roster = session.roster
        datagrams = max([member.link.sent for member in roster.members.values()], default=0)
        return min(MAX_VAR - datagrams,
                   MAX_NUMBER - max(roster.queue.entry, roster.version, session.status.serial))

    @staticmethod
    def _frames_spent(session: _Session) -> bool:
        """A leaver opens no frame, so frames need no margin. A move counter is never above its frame."""
        ghost, cell = session.ghost, session.roster.cell
        if ghost:
            return ghost.table.frame == MAX_VAR and not ghost.table.flights
        return cell is not None and cell.frame == MAX_VAR

    def _begin_leaving(self, session: _Session) -> None:
        """MEMBER-10."""
        if session.told_to_leave_at is None:
            session.told_to_leave_at = self.clock.now
            session.ghost = session.roster.layer = None

    def _continue_leaving(self, session: _Session, told_at: int) -> None:
        """MEMBER-10 and MEMBER-12."""
        roster = session.roster
        if not session.status.leaving:
            drained = self._pace.obliging and all(
                m.row.entries.get(roster.id, 0) >= roster.queue.entry for m in roster.members.values())
            if not drained and not self.clock.reached(told_at + self._pace.drain):
                return
            session.status.leaving, session.announced_at = True, self.clock.now
        self._silent = self.clock.reached(session.announced_at + self._pace.linger)

    def _tell_of_sleep(self, session: _Session) -> None:
        """MEMBER-21. Once is enough, since only joining again mends it."""
        if self._pace.obliging and not session.has_slept:
            session.has_slept = True
            session.roster.tell("slept")

    def _receive_from_server(self, source: Address, datagram: wire.Datagram) -> None:
        """MEMBER-1."""
        answer = datagram.signals[0]
        assert isinstance(answer, (signals.Challenge, signals.Deny, signals.Welcome))
        require(answer.nonce == self._client.nonce, "another nonce")
        if isinstance(answer, signals.Welcome):
            self._take_welcome(source, datagram, answer.elapsed)
            return
        if isinstance(answer, signals.Challenge):
            self._client.challenged(answer.cookie, datagram.pipelined)
        elif self._session is None:
            self._silent = True
            self.events.append({"event": "denied", "reason": answer.reason})

    def _take_welcome(self, source: Address, datagram: wire.Datagram, elapsed: int) -> None:
        header, first = datagram.header, self._session is None
        if self._session is None:
            self.clock.set_game_time(elapsed)
            game = next(signal for signal in datagram.signals if isinstance(signal, signals.Game))
            roster = Roster(header.recipient, header.game, game, self.clock, self._pace, self.events.append)
            if game.cell_size and self._settings.cell:
                roster.enter(self._settings.cell, 0)
            choices = None if game.mode == signals.I3P_ALONE else self._settings.choices
            self._session = _Session(roster, self._client, choices, self._trust, self._random)
            roster.tell("joined", peer=roster.id)
        self._client.welcomed(header, first)
        roster = self._session.roster
        if elapsed - self.clock.now > max(roster.game.clock_lead, _LEAST_LEAD) + elapsed // DRIFT:
            self._tell_of_sleep(self._session)
        for signal in datagram.signals:
            if isinstance(signal, signals.Introduction):
                roster.take_introduction(signal, source, from_server=True, local=datagram.local(signal))

    def _receive_from_peer(self, roster: Roster, source: Address, datagram: wire.Datagram) -> None:
        sender = roster.contact(datagram.header.sender)
        require(sender.left_at is None or sender.id in roster.members, "has left")
        matrix = datagram.signals[0]
        assert isinstance(matrix, signals.Matrix)
        if sender.link.accept(datagram.header):
            sender.heard_at(source)
            sender.row.newest, sender.urgent = matrix, datagram.urgent
        sender.news_at = sender.sign_of_life_at = self.clock.now
        roster.admit(sender)
        sender.row.merge_own(matrix.row)
        for owner, entries in matrix.relayed.items():
            if owner != roster.id:
                roster.contact(owner).row.merge(entries)
        was_member = sender.id in roster.members
        for signal in datagram.signals[1:]:
            self._take_signal(roster, sender, source, signal)
        if sender.id not in roster.members:
            roster.outsiders[sender.id] = sender
        if (was_member or sender.id in roster.members) and sender.ack_owed_since is None:
            if any(isinstance(signal, signals.Message) for signal in datagram.signals):
                sender.ack_owed_since = self.clock.now

    def _take_signal(self, roster: Roster, sender: Contact, source: Address, signal: object) -> None:
        if isinstance(signal, signals.Message):
            if roster.take_message(signal) and signal.origin != sender.id:
                sender.relays_for.add(signal.origin)
        elif isinstance(signal, signals.Status):
            roster.take_status(signal, sender.id)
        elif isinstance(signal, signals.Introduction) and sender.id in roster.members:
            roster.take_introduction(signal, source)
        elif isinstance(signal, signals.Relay):
            for origin in signal.origins:
                if origin in roster.members:
                    sender.relay_until[origin] = self.clock.now + _RELAY_FOR
