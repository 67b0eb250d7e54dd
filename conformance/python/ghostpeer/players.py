"""ghost.md: the other players, as their messages show them, and the peer's own place among them."""

from collections import deque
from typing import Deque, Dict, FrozenSet, List, NamedTuple, Optional, Set

from . import ghost_wire
from .bans import ban_cause
from .choices import Choices
from .clock import DRIFT, LONG_AGO, timestamp_difference
from .digests import Digests
from .encoding import MAX_VAR, Dropped, Point, Refused
from .evidence import Evidence
from .ghost_wire import DIGEST_SIZE, Digest, GhostMessage, Grounds, Move
from .membership import Roster
from .profiles import FAST, STALE, YOUNG, Profile
from .rejoining import Standing
from .scoreboard import Scoreboard
from .signals import FIXED_MEMBERSHIP, PLAIN_AS, Message, Tolerance

_FIT_MOVES_AHEAD = 128


class Consumed(NamedTuple):
    """A message to echo."""

    number: int
    timestamp: int
    at: int


class Player:
    """A member that the peer follows. All of this is forgotten when it is removed."""

    def __init__(self, peer: int, roster: Roster, tolerance: Tolerance, depth: int) -> None:
        self.id = peer
        self.followed_at = roster.clock.now
        self.evidence = Evidence(roster.game.radius, depth)
        self.standing = Standing()
        self.profile = Profile(roster.game, tolerance, roster.clock.now)
        self.consumed = 0
        self.echoed = 0
        self.to_echo: Optional[Consumed] = None
        self.echo_owed_since: Optional[int] = None
        self.grounds_at = LONG_AGO
        self.last_shared = 0

    def stop_echoing(self) -> None:
        self.to_echo = self.echo_owed_since = None


class Flight:
    """One of the peer's own frames, from its opening until it advances."""

    def __init__(self, frame: int, before: Point, move: Move, opened_at: int, previous_opening: int) -> None:
        self.frame = frame
        self.before = before
        self.move = move
        self.opened_at = opened_at
        self.previous_opening = previous_opening  # A message number.
        self.active: Set[int] = set()
        self.salt = b""  # Set from a COMMIT until its REVEAL.
        self.ready_at: Optional[int] = None


class Unissued(NamedTuple):
    digest: Digest
    given_at: int


class Loss(NamedTuple):
    """Why an active player cannot be played with any more (BOOT-6, BAN-4)."""

    player: Player
    reason: str
    detail: int


class Table:
    """Consumes Ghost messages. It issues none: lockstep acts on it once all of a step's have arrived."""

    def __init__(self, roster: Roster, choices: Choices) -> None:
        self.roster = roster
        self.game = roster.game
        self.clock = roster.clock
        self.tolerance = choices.tolerance(self.game)
        self.reveal_wait = choices.wait_for_move(self.game)
        self.pipeline = roster.pipeline
        self.depth = self.pipeline.depth if self.pipeline else 1
        # What each of the three tests adds to the radius of a sphere.
        reach = self.pipeline.range if self.pipeline else 0
        self.influence = self.game.radius + reach
        self.boot_radius = self.game.boot_radius + reach
        self.team_radius = self.game.boot_radius + 2 * self.influence
        self.players: Dict[int, Player] = {}
        self.active: Set[int] = set()
        self.booted: Set[int] = set()
        self.aggrieved: Set[int] = set()
        self.banned: Set[int] = set()
        self.offers: FrozenSet[int] = frozenset()
        self.teammates: Set[int] = set()
        self.losses: Dict[int, Loss] = {}
        self.teammate_opened = False
        # The last frame opened, and the peer's position before and after its move in that frame.
        self.frame = 0
        self.before: Optional[Point] = None
        self.after: Optional[Point] = None
        self.moved_in = 0  # The frame of the newest move issued.
        self.flights: Deque[Flight] = deque()
        self.highest_seen = 0  # The frame that another peer's message has made due.
        self.scoreboard = Scoreboard(roster.id)
        self.unissued: Deque[Unissued] = deque()
        self._digests = Digests()

    def started(self, peer: int) -> None:
        self.players[peer] = Player(peer, self.roster, self.tolerance, self.depth)

    def missed(self, peer: int) -> None:
        self._empty(self.players[peer], "gap")

    def removed(self, peer: int, reason: str) -> None:
        player = self.players.pop(peer, None)
        if player:
            if reason == "leave" and peer in self.losses and self.losses[peer].reason == "gap":
                del self.losses[peer]
            self._lose(player, reason)
            self.booted.discard(peer)
            self.aggrieved.discard(peer)
            self.review_bond(peer)

    def consume(self, carrier: Message) -> None:
        player = self.players[carrier.origin]
        player.consumed = carrier.number
        if player.id in self.banned:
            return
        try:
            message = GhostMessage(player.id, carrier.payload, bool(self.pipeline))
        except Dropped:
            self._empty(player, "unreadable")
            return
        cause = ban_cause(player.evidence, message, self.roster.game_id, player.id)
        if cause:
            self._ban(player, cause)
            return
        self.teammate_opened |= player.id in self.teammates and message.frame > player.evidence.clock
        player.evidence.add(message)
        player.to_echo = Consumed(carrier.number, message.timestamp, self.clock.now)
        if player.echo_owed_since is None:
            player.echo_owed_since = self.clock.now
        self._sample(player, message)
        self._note_drop(player, message)
        self.review_bond(player.id)
        if self.pipeline:
            self._note_pipelined(player, message)

    def add_digest(self, digest: Digest) -> None:
        """PIPELINE-16."""
        if len(digest.data) != DIGEST_SIZE:
            raise Refused(f"a digest is {DIGEST_SIZE} bytes")
        if digest.frame > self.frame or not self._digests.add(digest):
            raise Refused("a digest is for a frame that has been opened, and follows the one before")
        self.unissued.append(Unissued(digest, self.clock.now))
        for player in self.players.values():
            self._compare(player, digest.frame)

    def oldest_frame(self) -> int:
        return self.flights[0].frame if self.flights else min(self.frame + 1, MAX_VAR)

    def review_bond(self, peer: int) -> None:
        """TEAM-1."""
        player = self.players.get(peer)
        bonded = (player is not None and peer in self.offers and peer not in self.banned
                  and self.roster.id in player.evidence.set(ghost_wire.TEAM))
        if bonded != (peer in self.teammates):
            self.teammates ^= {peer}
            self.roster.tell("bond" if bonded else "unbond", peer=peer)

    def active_players(self) -> List[Player]:
        return [self.players[peer] for peer in sorted(self.active)]

    def bound(self, player: Player) -> bool:
        return player.id in self.teammates or self.game.mode in (FIXED_MEMBERSHIP, PLAIN_AS)

    def _lead(self, time: int) -> int:
        return self.game.clock_lead + time // DRIFT

    def frame_limit(self, time: int) -> int:
        return (time + self._lead(time)) // self.game.frame_period

    def time_of_frame(self, frame: int) -> int:
        """The first game time at which this frame may be opened (CATCHUP-3, PIPELINE-5)."""
        if self.pipeline and frame > max(self.highest_seen, 1):
            return frame * self.game.frame_period
        time = (frame * self.game.frame_period - self.game.clock_lead) * DRIFT // (DRIFT + 1)
        while self.frame_limit(time) < frame:
            time += 1
        return time

    def racing(self, player: Player) -> bool:
        now = self.clock.now
        return player.evidence.clock * self.game.frame_period > now + 2 * self._lead(now)

    def credible(self, player: Player) -> bool:
        return player.id not in self.banned and not self.racing(player)

    def candidate(self, player: Player) -> bool:
        if player.id in self.active or not player.evidence.moves or not self.credible(player):
            return False
        kind = player.profile.kind(self.clock.now)
        return kind == FAST or (kind == YOUNG and not self.frame) or (kind != STALE and self.bound(player))

    def fit_at_opening(self, frame: int, position: Point) -> List[Player]:
        """RESPAWN-1 and PIPELINE-13. It is asked once at each opening, as it also begins and ends runs."""
        now, fit = self.clock.now, []
        for _, player in sorted(self.players.items()):
            evidence, candidate = player.evidence, self.candidate(player)
            far = candidate and not evidence.within(self.boot_radius, frame, position)
            if self.pipeline:
                lag = (frame - 1 - evidence.clock) * self.game.frame_period
                player.standing.note_opening(
                    candidate and evidence.basis(frame) < frame and lag <= self.tolerance.max_wait, now)
                if far or player.standing.may_rejoin(self.pipeline.rejoin_after, now):
                    fit += [player] if evidence.moves_from(frame) <= _FIT_MOVES_AHEAD else []
            elif far and not evidence.out_of_reach(frame):
                fit.append(player)
        return fit

    def grounds(self, player: Player, frame: int) -> Grounds:
        """STATE-3 and PROFILE-4."""
        profile, evidence = player.profile, player.evidence
        basis = 0 if evidence.out_of_reach(frame) else evidence.basis(frame)
        return Grounds(player.id, player.consumed, basis, len(profile.samples), profile.total,
                       profile.squares, profile.age(self.clock.now))

    def _note_pipelined(self, player: Player, message: GhostMessage) -> None:
        if not self.racing(player):
            self.highest_seen = max(self.highest_seen, message.frame)
        self.scoreboard.add(player.id, message.frame, message.advanced, message.plays,
                            message.sets[ghost_wire.ACTIVE], self.racing(player))
        if message.digest and player.evidence.digests.add(message.digest):
            self._compare(player, message.digest.frame)

    def _compare(self, player: Player, frame: int) -> None:
        if player.evidence.digests.diverges(self._digests, frame):
            self.roster.tell("diverged", peer=player.id, frame=frame)

    def _sample(self, player: Player, message: GhostMessage) -> None:
        echo = message.echoes.get(self.roster.id)
        if echo and player.echoed < echo.number <= self.roster.queue.entry:
            player.echoed = echo.number
            now = self.clock.now
            delay = timestamp_difference(now, echo.timestamp) - echo.held
            if delay <= now - player.followed_at:  # A longer one has waited in a queue for the start.
                player.profile.add(delay, now)

    def _note_drop(self, player: Player, message: GhostMessage) -> None:
        """BOOT-7 and TEAM-3."""
        drop = message.drops.get(self.roster.id)
        if drop:
            self.roster.tell("dropped_by", peer=player.id, reason=drop.reason, frame=drop.frame,
                             last_shared=drop.last_shared, revealed=self.moved_in >= drop.frame)
            if drop.reason == "wait":
                self.aggrieved.add(player.id)
        if self.roster.id not in player.evidence.set(ghost_wire.BOOTED):
            self.aggrieved.discard(player.id)

    def _ban(self, player: Player, cause: str) -> None:
        """BAN-4."""
        self.banned.add(player.id)
        player.stop_echoing()
        self.roster.tell("ban", peer=player.id, cause=cause)
        self._lose(player, "ban", ghost_wire.BAN_CAUSES.index(cause))
        self.review_bond(player.id)

    def _empty(self, player: Player, reason: str) -> None:
        player.evidence = Evidence(self.game.radius, self.depth)
        player.standing.end_run()
        player.stop_echoing()
        self._lose(player, reason)
        self.review_bond(player.id)

    def _lose(self, player: Player, reason: str, detail: int = 0) -> None:
        self.scoreboard.end(player.id)
        if player.id in self.active:
            self.losses.setdefault(player.id, Loss(player, reason, detail))
