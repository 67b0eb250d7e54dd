"""ghost.md, "Playing a frame": catching up, respawning, booting, committing and advancing."""

import random
from typing import Callable, FrozenSet, List, Optional, Tuple

from . import cells, teams
from .clock import SECOND
from .encoding import MAX_VAR, Point, Refused, framed
from .evidence import distance_squared
from .ghost_wire import COMMIT, MAX_MOVE_DATA, MOVE, REVEAL, SALT_SIZE, Drop, Grounds, Move, in_world
from .messages import Change, Issuer
from .players import Player, Table
from .profiles import SLOW, STALE
from .signals import PLAIN_AS


class Ghost:
    def __init__(self, table: Table, randomness: random.Random, knows_neighbours: Callable[[], bool]) -> None:
        self.table = table
        self.playing = False
        self._roster = table.roster
        self._game = table.game
        self._clock = table.clock
        self._random = randomness
        self._knows_neighbours = knows_neighbours
        self._issuer = Issuer(table)
        self._welcomed_at = table.clock.now
        self._has_heard_all = False
        self._submitted: Optional[Tuple[Point, bytes]] = None
        self._move = Move(0, 0, (0, 0, 0), b"")
        self._salt: Optional[bytes] = None  # Set from a COMMIT until its REVEAL.
        self._opened_at = table.clock.now
        self._last_wait = 0
        self._opening_number = 0
        self._previous_opening_number = 0

    def submit(self, position: Point, data: bytes) -> None:
        """STATE-4."""
        if self._submitted:
            raise Refused("a move is already held")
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
        while True:
            self._drop_the_unplayable()
            if not (self._continue_frame() if self.playing else self._open_frame()):
                break
        idle = self.playing or self._clock.now - self._opened_at > 2 * self._game.frame_period
        self._issuer.ping_if_due(idle)

    def _drop(self, player: Player, reason: str, detail: int = 0, with_grounds: bool = True) -> Change:
        frame = self._frame_of_drop()
        grounds = self.table.grounds(player, frame) if with_grounds else Grounds(player.id, player.consumed)
        return Change(player, grounds, frame, Drop(frame, reason, detail, player.last_shared))

    def _frame_of_drop(self) -> int:
        return self.table.frame if self.playing else self.table.frame + 1

    def _drop_the_unplayable(self) -> None:
        """BOOT-6, BAN-4, CATCHUP-4 and TEAM-2."""
        table = self.table
        drops = []
        for peer in sorted(table.active):
            if peer in table.losses:
                drops.append(self._drop(*table.losses.pop(peer), with_grounds=False))
                continue
            player, refuser = table.players[peer], teams.refuser(table, peer)
            if table.racing(player) or player.evidence.out_of_reach(self._frame_of_drop()):
                drops.append(self._drop(player, "clock"))
            elif refuser:
                drops.append(self._drop(player, "refusal", refuser))
        if drops:
            self._issuer.issue(drops)

    def _may_open(self) -> bool:
        """RESPAWN-4 and CATCHUP-3."""
        if not self._has_heard_all and not self._clock.reached(self._welcomed_at + SECOND):
            return False
        return self._clock.reached(self.table.time_of_frame(self.table.frame + 1))

    def _choose_frame(self, position: Point) -> int:
        """RESPAWN-3 and CATCHUP-1."""
        table = self.table
        first = table.frame + 1
        if table.frame and self._game.mode == PLAIN_AS:
            return first
        counted = [player for player in table.players.values()
                   if (player.id in table.active or table.candidate(player) if table.frame
                       else table.credible(player))]
        target = max((player.evidence.clock for player in counted), default=0)
        target = min(target, table.frame_limit(self._clock.now), MAX_VAR)
        for player in table.active_players():
            target = player.evidence.first_within(self._game.boot_radius, first, target, position) - 1
        return max(first, target)

    def _open_frame(self) -> bool:
        if not self._submitted or not self._may_open():
            return False
        table, now, boot_radius = self.table, self._clock.now, self._game.boot_radius
        (position, data), self._submitted = self._submitted, None
        before = table.after or position
        frame = self._choose_frame(before)
        fit = [player for _, player in sorted(table.players.items())
               if table.candidate(player) and not player.evidence.out_of_reach(frame)
               and not player.evidence.within(boot_radius, frame, before)]
        table.frame, table.before, table.after = frame, before, position
        self.playing, self._opened_at = True, now
        self._move = Move(self._move.counter + 1, min(self._last_wait, MAX_VAR), position, data)

        changes = [Change(player, table.grounds(player, frame), frame)  # RESPAWN-1
                   for player in fit if not teams.refuser(table, player.id)]
        booted = [player for player in table.active_players()  # BOOT-1
                  if not table.bound(player) and player.evidence.hold_delay(frame)
                  and player.evidence.within(boot_radius, frame, before)
                  and player.profile.kind(now) in (STALE, SLOW)]
        changes += [self._drop(player, "profile") for player in booted]

        # LOCKSTEP-1. A peer that is being respawned is too far away to be awaited.
        unanswered = any(not p.evidence.answered(frame) for p in self._awaited() if p not in booted)
        if unanswered or self._roster.pace.eager:
            self._salt = self._random.randbytes(SALT_SIZE)
            commitment = self._move.commitment(self._roster.game_id, self._roster.id, frame, self._salt)
            play = framed(COMMIT, commitment)
        else:
            play = framed(MOVE, self._move.encode())
            self._note_move_issued()
        self._previous_opening_number = self._opening_number
        self._opening_number = self._issuer.issue(changes, play, [player.id for player in fit])
        return True

    def _awaited(self) -> List[Player]:
        table = self.table
        return [player for player in table.active_players() if not player.evidence.done(table.frame)
                and player.evidence.within(self._game.radius, table.frame, table.before)]

    def _continue_frame(self) -> bool:
        """Takes the next step of the frame, and tells whether there was one."""
        table = self.table
        awaited = self._awaited()
        if self._salt and all(player.evidence.answered(table.frame) for player in awaited):  # LOCKSTEP-3
            self._issuer.issue(play=framed(REVEAL, self._salt + self._move.encode()))
            self._salt = None
            self._note_move_issued()
        holders = teams.holders(table, self._previous_opening_number)
        if awaited or holders:
            return self._end_wait(awaited, holders)
        self._advance()
        return True

    def _end_wait(self, awaited: List[Player], holders: List[int]) -> bool:
        """BOOT-3, BOOT-5 and TEAM-6."""
        table = self.table
        unbound = [player for player in awaited if not table.bound(player)]
        if unbound and self._clock.reached(self._opened_at + table.tolerance.max_wait):
            self._issuer.issue([self._drop(player, "wait") for player in unbound])
            return True
        stalled = [player for player in awaited if table.bound(player)]
        if not (stalled or holders) or self._game.mode == PLAIN_AS:
            return False
        if not self._clock.reached(self._opened_at + self._game.stall_limit):
            return False
        if stalled:
            self._issuer.issue([self._drop(player, "stall") for player in stalled])
        withdrawn = table.teammates.intersection([player.id for player in stalled] or holders)
        if withdrawn:
            teams.set_offers(table, table.offers - withdrawn)
            self._issuer.issue()
        return True

    def _note_move_issued(self) -> None:
        self.table.moved_in = self.table.frame
        if self._game.cell_size:
            self._roster.enter(cells.place_of(self._move.position, self._game.cell_size), self.table.frame)

    def _advance(self) -> None:
        """LOCKSTEP-5."""
        frame = self.table.frame
        moves = []
        for player in self.table.active_players():
            move = player.evidence.moves.get(frame)
            if move:
                player.last_shared = frame
                moves.append({"peer": player.id, "position": list(move.position), "data": move.data.hex()})
        self.playing = False
        self._last_wait = self._clock.now - self._opened_at
        self._roster.tell("advanced", frame=frame, wait=self._last_wait, moves=moves)
