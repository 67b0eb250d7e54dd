"""ghost.md, "Messages" and "Profiles": what goes into each Ghost message, and when a ping is due."""

from typing import Dict, FrozenSet, List, NamedTuple, Optional, Sequence, Set, Tuple, Union

from .clock import SECOND, timestamp
from .encoding import MAX_HELD, Point, framed, stepped, u32, var
from .ghost_wire import (ACTIVE, ADVANCED, AGGRIEVED, BANNED, BOOTED, DROP, ECHO, RESPAWN, TEAM, VIEW, Drop,
                         Echo, Grounds, Reveal, set_field)
from .membership import GHOST_CHANNEL
from .players import Player, Table
from .signals import MAX_PAYLOAD


class Change(NamedTuple):
    """A DROP, or without one a RESPAWN."""

    player: Player
    grounds: Grounds
    frame: int
    drop: Optional[Drop] = None
    in_range: bool = False

    def encode(self) -> bytes:
        if self.drop:
            return framed(DROP, self.grounds.encode() + self.drop.encode())
        return framed(RESPAWN, self.grounds.encode() + var(self.frame))


Part = Union[Change, Reveal]


def _rank(part: Part) -> int:
    """Drops go first, since a reveal may be ready only through one."""
    return 1 if isinstance(part, Reveal) else 0 if part.drop else 2


def _changes(parts: Sequence[Part]) -> List[Change]:
    return [part for part in parts if isinstance(part, Change)]


class _Extra(NamedTuple):
    """What a full message may leave out: the echo of a player, and perhaps a VIEW of it."""

    player: Player
    view: bool


class Issuer:
    """It owns the peer's sets, since they must change with the message that carries the change (STATE-2)."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._clock = table.clock
        self._pace = table.roster.pace
        self._issued_at = table.clock.now
        self._issued_frame = 0
        self._before: Optional[Point] = None  # The position before the frame of the message (PROFILE-2).
        self._published_aggrieved: FrozenSet[int] = frozenset()

    def issue(self, parts: Sequence[Part] = (), play: bytes = b"", fit: Sequence[int] = ()) -> int:
        """Issues the parts and then `play`, in as few messages as hold them, and returns the last number.

        It is an opening if the table's frame has risen; `fit` are those found fit at it (BOOT-8).
        """
        table = self._table
        waiting = sorted(parts, key=_rank)
        while waiting and len(self._core(waiting, play, table.frame, fit)) > MAX_PAYLOAD:
            count = len(waiting)
            while len(self._core(waiting[:count], b"", self._issued_frame, ())) > MAX_PAYLOAD:
                count -= 1
            self._send(waiting[:count], b"", self._issued_frame, ())
            waiting = waiting[count:]
        return self._send(waiting, play, table.frame, fit)

    def ping_if_due(self, idle: bool) -> None:
        """STATE-5, PROFILE-3, TEAM-3, TEAM-7 and PIPELINE-16."""
        table = self._table
        quiet = idle and self._issued_at < self._clock.now
        prompted = table.teammate_opened and quiet and self._pace.obliging
        table.teammate_opened = False
        if prompted or (table.teammates and table.aggrieved != self._published_aggrieved):
            self.issue()
        while self._clock.reached(self._next_due()):
            self.issue()

    def _next_due(self) -> int:
        game = self._table.game
        owed = [p.echo_owed_since for p in self._table.players.values() if p.echo_owed_since is not None]
        unissued = self._table.unissued
        since = min(self._issued_at, unissued[0].given_at) if unissued else self._issued_at
        ping = since + game.ping_deadline // self._pace.ping
        return min(ping, min(owed) + game.echo_deadline // self._pace.echo) if owed else ping

    def _sets_after(self, changes: Sequence[Change], fit: Sequence[int]) -> Tuple[Set[int], Set[int]]:
        active, booted = set(self._table.active), self._table.booted.difference(fit)
        for change in changes:
            active ^= {change.player.id}
            if change.drop is None:
                booted.discard(change.player.id)
            elif change.drop.reason in ("profile", "wait", "stall"):
                booted.add(change.player.id)
        return active, booted

    def _advanced(self, frame: int) -> int:
        """PIPELINE-6."""
        flights = self._table.flights
        return min(flights[0].frame - 1, frame) if flights else frame

    def _core(self, parts: Sequence[Part], play: bytes, frame: int, fit: Sequence[int]) -> bytes:
        table = self._table
        active, booted = self._sets_after(_changes(parts), fit)
        sets = {ACTIVE: active, BOOTED: booted, AGGRIEVED: table.aggrieved, TEAM: set(table.offers),
                BANNED: table.banned.intersection(table.roster.members)}
        fields = [framed(ADVANCED, var(frame - self._advanced(frame)))] if table.pipeline else []
        fields += [set_field(kind, peers) for kind, peers in sets.items()]
        fields += [part.encode(frame) if isinstance(part, Reveal) else part.encode() for part in parts]
        fields += [table.unissued[0].digest.encode()] if table.unissued else []
        return u32(timestamp(self._clock.now)) + var(frame) + b"".join(fields) + play

    def _send(self, parts: Sequence[Part], play: bytes, frame: int, fit: Sequence[int]) -> int:
        table, now, changes = self._table, self._clock.now, _changes(parts)
        opening = frame > self._issued_frame
        if opening:
            self._before = table.before
        core = self._core(parts, play, frame, fit)
        table.active, table.booted = self._sets_after(changes, fit)
        extras = self._extras(changes, frame, opening)
        tail = self._encode_extras(extras, frame)
        while extras and len(core) + len(tail) > MAX_PAYLOAD:
            # No extra is 60 bytes long, so what is left is still a full message.
            del extras[-max(1, (len(core) + len(tail) - MAX_PAYLOAD) // 60):]
            tail = self._encode_extras(extras, frame)
        for extra in extras:
            extra.player.echo_owed_since = None
        if opening:
            for player in [c.player for c in changes] + [extra.player for extra in extras if extra.view]:
                player.grounds_at = now
        for change in changes:
            peer = change.player.id
            if change.drop:
                table.roster.tell("drop", peer=peer, reason=change.drop.reason, frame=change.frame)
            elif table.pipeline:
                table.roster.tell("respawn", peer=peer, frame=change.frame, in_range=change.in_range)
            else:
                table.roster.tell("respawn", peer=peer, frame=change.frame)
        if table.unissued:
            table.unissued.popleft()
        if table.pipeline:
            table.scoreboard.add(table.roster.id, frame, self._advanced(frame), bool(play),
                                 frozenset(table.active))
        self._issued_at, self._issued_frame = now, frame
        self._published_aggrieved = frozenset(table.aggrieved)
        return table.roster.broadcast(GHOST_CHANNEL, core + tail)

    def _extras(self, changes: Sequence[Change], frame: int, opening: bool) -> List[_Extra]:
        """PROFILE-2, PROFILE-3 and PROFILE-5, with the most pressing first."""
        table, now = self._table, self._clock.now
        subjects = {change.player.id for change in changes}
        ranked = []
        for peer, player in table.players.items():
            if peer in table.banned:
                continue
            evidence, owed = player.evidence, player.echo_owed_since
            near = peer in table.active and evidence.within(table.boot_radius, frame, self._before)
            span = 4 * SECOND if table.pipeline and peer in table.active else SECOND
            unexplained = now - max(player.followed_at, player.grounds_at) >= span
            view = opening and peer not in subjects and (unexplained or near and evidence.hold_delay(frame))
            overdue = owed is not None and now >= owed + table.game.echo_deadline // self._pace.echo
            respawned = peer in subjects and peer in table.active
            required = view or (near and not table.pipeline) or respawned or peer in table.teammates
            if overdue or required or self._pace.eager or (owed is not None and self._pace.obliging):
                rank = (not overdue, not view, not required, player.grounds_at if view else owed or now, peer)
                ranked.append((rank, _Extra(player, view or self._pace.eager and peer not in subjects)))
        return [extra for _, extra in sorted(ranked, key=lambda pair: pair[0])]

    def _encode_extras(self, extras: Sequence[_Extra], frame: int) -> bytes:
        echoes: Dict[int, bytes] = {}
        views = b""
        for player, view in extras:
            if player.to_echo:  # PROFILE-1
                number, stamp, consumed_at = player.to_echo
                echoes[player.id] = Echo(number, stamp, min(self._clock.now - consumed_at, MAX_HELD)).encode()
            if view:
                views += framed(VIEW, self._table.grounds(player, frame).encode())
        return views + (framed(ECHO, stepped(echoes.items())) if echoes else b"")
