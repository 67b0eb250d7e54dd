"""ghost.md, "Playing a frame", and pipeline.md, "Frames in flight".

A plain game is the case of depth 1, with one deadline, and with no time in which to hold back a reveal.
"""

import random
from typing import Callable, FrozenSet, List, Optional, Tuple

from . import cells, teams
from .clock import MILLISECOND, SECOND
from .encoding import MAX_VAR, Point, Refused, framed
from .evidence import distance_squared
from .ghost_wire import (ACTIVE, COMMIT, MAX_MOVE_DATA, MOVE, PIPELINED_SALT_SIZE, SALT_SIZE, Drop, Grounds,
                         Move, Reveal, in_world)
from .messages import Change, Issuer
from .players import Flight, Player, Table
from .profiles import SLOW, STALE
from .signals import PLAIN_AS

_REVEAL_WITHIN = 20 * MILLISECOND


class Ghost:
    def __init__(self, table: Table, randomness: random.Random, knows_neighbours: Callable[[], bool]) -> None:
        self.table = table
        self._flights = table.flights
        self._roster = table.roster
        self._game = table.game
        self._clock = table.clock
        self._random = randomness
        self._knows_neighbours = knows_neighbours
        self._issuer = Issuer(table)
        self._welcomed_at = table.clock.now
        self._has_heard_all = False
        self._submitted: Optional[Tuple[Point, bytes]] = None
        self._counter = 0
        self._opened_at = table.clock.now
        self._last_wait = 0
        self._opening_number = 0

    @property
    def waiting(self) -> bool:
        """Whether as many frames are in flight as may be."""
        return len(self._flights) >= self.table.depth

    def submit(self, position: Point, data: bytes) -> None:
        """STATE-4."""
        if self._submitted:
            raise Refused("a move is already held")
        if self.table.pipeline and self.waiting:
            raise Refused(f"{self.table.depth} frames are in flight")
        if len(data) > MAX_MOVE_DATA:
            raise Refused(f"a move holds at most {MAX_MOVE_DATA} bytes")
        if not in_world(position):
            raise Refused("the position is outside the world")
        if self.table.after and distance_squared(position, self.table.after) > self._game.radius**2:
            raise Refused("the step is longer than the radius")
        self._submitted = position, data

    def offer(self, peers: FrozenSet[int]) -> None:
        """TEAM-1 and TEAM-4."""
        teams.check_offers(self.table, peers)
        if peers != self.table.offers:
            self._drop_the_unplayable()
            teams.set_offers(self.table, peers)
            self._issuer.issue()

    def act(self) -> None:
        if not self._has_heard_all and self._knows_neighbours():
            heard = sum(1 for player in self.table.players.values() if player.consumed)
            self._has_heard_all = heard == len(self._roster.members)
        self._drop_the_unplayable()
        while self._reveal() or self._advance() or self._end_waits() or self._open_frame():
            self._drop_the_unplayable()
        idle = self.waiting or self._clock.now - self._opened_at > 2 * self._game.frame_period
        self._issuer.ping_if_due(idle)

    def _drop(self, player: Player, reason: str, detail: int = 0, with_grounds: bool = True) -> Change:
        """Takes the player out of every frame in flight. The caller issues the change."""
        frame = self.table.oldest_frame()
        for flight in self._flights:
            flight.active.discard(player.id)
        if reason != "refusal":
            player.standing.note_drop(self._clock.now)
        grounds = self.table.grounds(player, frame) if with_grounds else Grounds(player.id, player.consumed)
        return Change(player, grounds, frame, Drop(frame, reason, detail, player.last_shared))

    def _drop_the_unplayable(self) -> None:
        """BOOT-6, BAN-4, CATCHUP-4 and TEAM-2."""
        table = self.table
        drops = []
        for peer in sorted(table.active):
            if peer in table.losses:
                drops.append(self._drop(*table.losses.pop(peer), with_grounds=False))
                continue
            player, refuser = table.players[peer], teams.refuser(table, peer)
            if table.racing(player) or player.evidence.out_of_reach(table.oldest_frame()):
                drops.append(self._drop(player, "clock"))
            elif refuser:
                drops.append(self._drop(player, "refusal", refuser))
        if drops:
            self._issuer.issue(drops)

    def _may_open(self) -> bool:
        """RESPAWN-4, CATCHUP-3 and PIPELINE-5."""
        if self.waiting or self.table.frame == MAX_VAR:
            return False
        if not self._has_heard_all and not self._clock.reached(self._welcomed_at + SECOND):
            return False
        return self._clock.reached(self.table.time_of_frame(self.table.frame + 1))

    def _target(self) -> int:
        """RESPAWN-3 and CATCHUP-1."""
        table, now = self.table, self._clock.now
        if table.frame and self._game.mode == PLAIN_AS:
            return table.frame + 1
        if table.pipeline:
            target = max(now // self._game.frame_period, table.highest_seen)
        else:
            target = max((player.evidence.clock for player in table.players.values()
                          if (player.id in table.active or table.candidate(player) if table.frame
                              else table.credible(player))), default=0)
        return min(target, table.frame_limit(now), MAX_VAR)

    def _choose_frame(self, position: Point) -> int:
        """CATCHUP-1."""
        table = self.table
        first, target = table.frame + 1, self._target()
        for player in table.active_players():
            if target > first and (not table.pipeline or self._roster.id in player.evidence.set(ACTIVE)):
                target = player.evidence.first_within(table.boot_radius, first, target, position) - 1
        return max(first, target)

    def _open_frame(self) -> bool:
        if not self._submitted or not self._may_open():
            return False
        table, now = self.table, self._clock.now
        (position, data), self._submitted = self._submitted, None
        before = table.after or position
        frame = self._choose_frame(before)
        fit = table.fit_at_opening(frame, before)
        table.frame, table.before, table.after = frame, before, position
        self._opened_at = now
        self._counter += 1
        flight = Flight(frame, before, Move(self._counter, 0, position, data), now, self._opening_number)
        flight.active.update(table.active)
        self._flights.append(flight)
        if table.pipeline:
            self._roster.tell("opened", frame=frame)

        changes = [self._respawn(player, flight) for player in fit  # RESPAWN-1
                   if not teams.refuser(table, player.id)]
        changes += [self._drop(player, "profile") for player in table.active_players()  # BOOT-1
                    if not table.bound(player) and player.evidence.hold_delay(frame)
                    and player.evidence.within(table.boot_radius, frame, before)
                    and player.profile.kind(now) in (STALE, SLOW)]
        reveals = self._uncover(self._ready()) if self._roster.pace.obliging else []
        play = self._play(flight)
        self._opening_number = self._issuer.issue([*changes, *reveals], play, [player.id for player in fit])
        return True

    def _respawn(self, player: Player, flight: Flight) -> Change:
        flight.active.add(player.id)
        player.standing.end_run()
        in_range = player.evidence.within(self.table.boot_radius, flight.frame, flight.before)
        return Change(player, self.table.grounds(player, flight.frame), flight.frame, in_range=in_range)

    def _play(self, flight: Flight) -> bytes:
        """LOCKSTEP-1 and PIPELINE-8: the MOVE or COMMIT of an opening message."""
        roster = self._roster
        if not roster.pace.eager and self._answered(flight) and not any(f.salt for f in self._flights):
            return framed(MOVE, self._issue_move(flight).encode())
        flight.salt = self._random.randbytes(PIPELINED_SALT_SIZE if self.table.pipeline else SALT_SIZE)
        commitment = Reveal(flight.frame, flight.salt, flight.move).commitment(roster.game_id, roster.id)
        return framed(COMMIT, commitment)

    def _awaited(self, flight: Flight) -> List[Player]:
        table = self.table
        players = (table.players[peer] for peer in sorted(flight.active))
        return [player for player in players if not player.evidence.done(flight.frame)
                and player.evidence.within(table.influence, flight.frame, flight.before)]

    def _answered(self, flight: Flight) -> bool:
        return all(player.evidence.answered(flight.frame) for player in self._awaited(flight))

    def _ready(self) -> List[Flight]:
        """The commitments that may be revealed, oldest first (LOCKSTEP-2)."""
        ready = []
        for flight in self._flights:
            if flight.salt:
                if not self._answered(flight):
                    break
                if flight.ready_at is None:
                    flight.ready_at = self._clock.now
                ready.append(flight)
        return ready

    def _reveal(self) -> bool:
        """LOCKSTEP-3 and PIPELINE-7."""
        due = []
        for flight in self._ready():
            assert flight.ready_at is not None
            latest = flight.ready_at + _REVEAL_WITHIN
            if self._holds_reveal(latest) and not self._clock.reached(latest):
                break
            due.append(flight)
        if due:
            self._issuer.issue(self._uncover(due))
        return bool(due)

    def _holds_reveal(self, latest: int) -> bool:
        """At the normal pace, a reveal waits only if the next opening could carry it."""
        table, pace = self.table, self._roster.pace
        if not table.pipeline or pace.eager:
            return False
        return not pace.obliging or (not self.waiting and table.time_of_frame(table.frame + 1) <= latest)

    def _uncover(self, flights: List[Flight]) -> List[Reveal]:
        reveals = [Reveal(flight.frame, flight.salt, self._issue_move(flight)) for flight in flights]
        for flight in flights:
            flight.salt = b""
        return reveals

    def _issue_move(self, flight: Flight) -> Move:
        self.table.moved_in = flight.frame
        if self._game.cell_size:
            self._roster.enter(cells.place_of(flight.move.position, self._game.cell_size), flight.frame)
        return flight.move._replace(wait=min(self._last_wait, MAX_VAR))

    def _overdue(self, bound: bool, limit: int) -> List[Player]:
        """Those awaited for `limit` with no answer, or for the further time that a move is given."""
        table = self.table
        grace = table.reveal_wait - table.tolerance.max_wait
        overdue = {}
        for flight in self._flights:
            for player in self._awaited(flight):
                allowed = limit + (grace if player.evidence.answered(flight.frame) else 0)
                if table.bound(player) == bound and self._clock.reached(flight.opened_at + allowed):
                    overdue[player.id] = player
            if not self._clock.reached(flight.opened_at + limit):
                break
        return list(overdue.values())

    def _end_waits(self) -> bool:
        """BOOT-3, BOOT-5, TEAM-6, PIPELINE-11 and PIPELINE-12."""
        table = self.table
        late = self._overdue(False, table.tolerance.max_wait)
        if late:
            self._issuer.issue([self._drop(player, "wait") for player in late])
            return True
        if not self._flights or self._game.mode == PLAIN_AS:
            return False
        if not self._clock.reached(self._flights[0].opened_at + self._game.stall_limit):
            return False
        stalled = self._overdue(True, self._game.stall_limit)
        if stalled:
            self._issuer.issue([self._drop(player, "stall") for player in stalled])
        withdrawn = table.teammates.intersection(
            [player.id for player in stalled] or teams.holders(table, self._flights[0]))
        if withdrawn:
            teams.set_offers(table, table.offers - withdrawn)
            self._issuer.issue()
        return bool(stalled or withdrawn)

    def _advance(self) -> bool:
        """LOCKSTEP-4 and LOCKSTEP-5."""
        flight = self._flights[0] if self._flights else None
        if not flight or flight.salt or self._awaited(flight) or teams.holders(self.table, flight):
            return False
        moves = []
        for peer in sorted(flight.active):
            player = self.table.players[peer]
            move = player.evidence.moves.get(flight.frame)
            if move:
                player.last_shared = flight.frame
                moves.append({"peer": peer, "position": list(move.position), "data": move.data.hex()})
        self._flights.popleft()
        self._last_wait = self._clock.now - flight.opened_at
        self._roster.tell("advanced", frame=flight.frame, wait=self._last_wait, moves=moves)
        return True
