"""pipeline.md, rule by rule: one peer is given messages that the test writes."""

import random
import unittest
from collections import Counter

from ghostpeer import ghost_wire, signals, wire
from ghostpeer.choices import Choices
from ghostpeer.clock import Clock
from ghostpeer.encoding import Dropped, Reader, Refused, framed, stepped, u32, var
from ghostpeer.ghost_wire import (ACTIVE, ADVANCED, COMMIT, ECHO, MOVE, Digest, Echo, GhostMessage, Move,
                                  Reveal)
from ghostpeer.lockstep import Ghost
from ghostpeer.membership import GHOST_CHANNEL, Roster
from ghostpeer.pace import PACES
from ghostpeer.players import Table
from ghostpeer.scoreboard import Scoreboard
from ghostpeer.signals import Game, Message, Pipeline
from network import MS, SECOND, SERVER, Network

P, Q, GAME_ID, PERIOD = 1, 2, 9, 10 * MS
FAR = 100_000


def move(frame, x=0, counter=None):
    return Move(counter or frame, 0, (x, 0, 0), b"")


def reveal(frame, **keys):
    return Reveal(frame, bytes(12), move(frame, **keys))


def commit(frame, **keys):
    return framed(COMMIT, reveal(frame, **keys).commitment(GAME_ID, Q))


def open_move(frame, **keys):
    return framed(MOVE, move(frame, **keys).encode())


def payload(frame, *fields, advanced=None, active=(P,)):
    """ADVANCED is by default as far behind as a depth of 4 allows."""
    advanced = max(frame - 4, 0) if advanced is None else advanced
    body = b"".join(field.encode(frame) if isinstance(field, Reveal) else field for field in fields)
    start = u32(0) + var(frame) + framed(ADVANCED, var(frame - advanced))
    return start + ghost_wire.set_field(ACTIVE, set(active)) + body


class Bench:
    """Peer P at the origin, which follows Q. Q's messages echo P's at once, so its profile is fast."""

    def __init__(self, pace="normal", mode=signals.GHOST, **pipeline):
        extension = Pipeline(**{"depth": 4, "default_threshold": 50 * MS, **pipeline}).encode()
        game = Game(1, mode=mode, frame_period=PERIOD, min_samples=1, stall_limit=300 * MS, extension=extension)
        self.clock, self.log, self.number = Clock(0), [], 0
        self.roster = Roster(P, GAME_ID, game, self.clock, PACES[pace],
                             lambda event: self.log.append({**event, "at": self.clock.now}))
        self.table = Table(self.roster, Choices())
        self.ghost = Ghost(self.table, random.Random(1), lambda: True)
        self.table.started(Q)
        self.roster.admit(self.roster.contact(Q))

    def hear(self, frame, *fields, **keys):
        own = self.roster.queue.entry
        echo = framed(ECHO, stepped([(P, Echo(own, self.clock.now, 0).encode())])) if own else b""
        self.hear_bytes(payload(frame, *fields, echo, **keys))

    def hear_bytes(self, data):
        self.number += 1
        self.table.consume(Message(Q, self.number, GHOST_CHANNEL, data))
        self.run(self.clock.now)

    def run(self, until):
        self.clock.begin_step(self.clock.now)
        self.ghost.act()
        while self.clock.now < until:
            self.clock.begin_step(min(until, self.clock.deadline()))
            self.ghost.act()

    def play(self, frame, data=b""):
        self.run(frame * PERIOD)
        self.ghost.submit((0, 0, 0), data)
        self.run(self.clock.now)

    def events(self, kind, *keys):
        return [tuple(event[key] for key in keys) for event in self.log if event["event"] == kind]

    def issued(self):
        return [GhostMessage(P, held.message.payload, True) for held in self.roster.queue.kept.values()]


def fight(**keys):
    """Q is in range, is active from frame 3 and has played it. The time is that of frame 3."""
    bench = Bench(range=2**31, **{"rejoin_after": PERIOD, **keys})
    bench.hear(1, open_move(1))
    for frame in (2, 3):
        bench.play(frame)
        bench.hear(frame, open_move(frame), advanced=frame - 1)
    bench.run(3 * PERIOD)
    return bench


class StuckAndRacing(unittest.TestCase):
    def test_more_than_depth_frames_above_advanced_are_a_ban(self):
        for advanced, bans in ((0, [("abandoned",)]), (1, [])):
            bench = Bench()
            for frame in range(1, 5):
                bench.hear(frame, open_move(frame))
            self.assertEqual(bench.events("ban"), [])
            bench.hear(5, open_move(5), advanced=advanced)
            self.assertEqual(bench.events("ban", "cause"), bans)

    def test_a_racing_message_makes_nothing_forgotten(self):
        bench = fight()
        bench.play(4)
        bench.hear(4, open_move(4), advanced=3)
        bench.play(5)
        self.assertEqual(bench.table.scoreboard.together(P, Q, 3), "yes")
        bench.hear(50_000, advanced=49_999)
        self.assertEqual(bench.table.scoreboard.together(P, Q, 3), "yes")


class Joining(unittest.TestCase):
    def test_the_game_reaches_a_peer_and_sets_its_defaults(self):
        network = Network(depth=8, default_threshold=70 * MS)
        choices = ({}, {"max_wait": 90 * MS}, {"reveal_wait": 1}, {"threshold": 5, "reveal_wait": 7})
        peers = [network.add(ghost=ghost) for ghost in choices]
        network.run(100 * MS)
        statuses = [next(signal for *_, datagram in peer.sent for signal in datagram.signals
                         if isinstance(signal, signals.Status) and signal.owner == peer.id) for peer in peers]
        self.assertEqual([(status.tolerance[:2], status.extension) for status in statuses],
                         [((70 * MS, 70 * MS), b"pipe" + var(140 * MS)),
                          ((70 * MS, 90 * MS), b"pipe" + var(180 * MS)),
                          ((70 * MS, 70 * MS), b"pipe" + var(70 * MS)), ((5, 5), b"pipe\x07")])
        self.assertEqual([datagram.pipelined for _, to, _, datagram in peers[0].sent if to == SERVER],
                         [False, True])

    def test_a_join_without_the_signal_is_denied(self):
        network = Network(depth=8)
        peer = network.add()
        network.run(10 * MS)
        datagram = peer.sent[1][3]
        network.inject(peer, SERVER, wire.encode(network.trust, datagram.header, datagram.signals[0].encode()), 0)
        network.run(MS)
        self.assertEqual(network.server.sent[-1][3].signals, [signals.Deny(datagram.signals[0].nonce, 3)])

    def test_a_plain_game_shows_nothing_of_the_level(self):
        network = Network(depth=1)
        peer = network.add(ghost={"reveal_wait": SECOND})
        network.run(10 * MS)
        peer.do("move", position=[0, 0, 0], data="")
        peer.do("digest", frame=1, data="00" * 8)
        peer.do("together", peers=[1, 2], frame=1)
        self.assertEqual([event["event"] for event in peer.log], ["joined", "advanced", "rejected", "rejected"])
        self.assertFalse(any(datagram.pipelined for *_, datagram in peer.sent + network.server.sent))

    def test_a_bad_extension_is_malformed(self):
        for fields in (b"", b"\x02", b"\x41\x00\x00\x01", b"\x01\x00\x00" + var(25_000)):
            with self.assertRaises(Dropped):
                Game.read(Reader(Reader(Game(1, extension=b"pipe" + fields).encode()).framed()[0][1]))


class Frames(unittest.TestCase):
    def test_a_move_waits_for_game_time_or_for_another_peers_opening(self):
        bench = Bench()
        bench.hear(0)
        for _ in range(2):
            bench.play(0)
        bench.run(25 * MS)
        bench.play(0)
        bench.hear(5)
        bench.play(0)
        bench.hear(500)  # It is racing.
        self.assertEqual(bench.events("opened", "frame", "at"), [(1, 0), (2, 20 * MS), (5, 25 * MS)])

    def test_frames_overlap_up_to_the_depth_and_advance_in_order(self):
        bench = fight()
        for frame in range(4, 8):
            bench.play(frame)
        with self.assertRaisesRegex(Refused, "in flight"):
            bench.play(8)
        bench.hear(4, commit(4))
        bench.hear(5, commit(5))
        self.assertEqual([r.frame for message in bench.issued() for r in message.reveals][-2:], [4, 5])
        self.assertEqual(bench.events("advanced", "frame")[-1], (3,))
        bench.hear(5, reveal(4), reveal(5))
        self.assertEqual(bench.events("advanced", "frame", "wait")[-2:], [(4, 40 * MS), (5, 30 * MS)])
        bench.play(8)
        self.assertEqual((bench.issued()[-1].frame, bench.issued()[-1].advanced), (8, 5))

    def test_when_each_pace_reveals(self):
        for pace, expected in (("eager", 42), ("normal", 50), ("lazy", 62)):
            bench = fight(pace=pace)
            bench.play(4)
            bench.run(42 * MS)
            bench.hear(4, commit(4))
            bench.play(5)
            bench.run(70 * MS)
            times = [m.timestamp for m in bench.issued() if 4 in [r.frame for r in m.reveals]]
            self.assertEqual(times, [expected * MS], pace)

    def test_an_open_move_does_not_pass_a_hidden_one(self):
        for pace, is_open in (("normal", True), ("lazy", False)):
            bench = fight(pace=pace)
            bench.play(4)
            bench.hear(4, commit(4))
            bench.hear(5, commit(5))
            bench.play(4)
            self.assertEqual((bench.issued()[-1].frame, bool(bench.issued()[-1].move)), (5, is_open))

    def test_reveals_that_do_not_fit_go_in_several_messages_after_the_drop(self):
        bench = fight(depth=16, default_threshold=200 * MS)
        for frame in range(4, 20):
            bench.play(frame, bytes(128))
        bench.run(300 * MS)
        issued = [message for message in bench.issued() if message.timestamp == 240 * MS]
        self.assertEqual(issued[0].drops[Q].frame, 4)
        self.assertEqual([r.frame for message in issued for r in message.reveals], list(range(4, 20)))
        self.assertLessEqual(max(len(held.message.payload) for held in bench.roster.queue.kept.values()), 700)

    def test_the_two_deadlines(self):
        for mode, answers, expected in ((signals.GHOST, False, [("wait", 4, 90 * MS)]),
                                        (signals.GHOST, True, [("wait", 4, 140 * MS)]),
                                        (signals.FIXED_MEMBERSHIP, False, [("stall", 4, 340 * MS)]),
                                        (signals.FIXED_MEMBERSHIP, True, [("stall", 4, 390 * MS)]),
                                        (signals.PLAIN_AS, False, [])):
            bench = fight(mode=mode)
            bench.play(4)
            bench.hear(*((4, commit(4)) if answers else (3,)))
            bench.run(SECOND)
            self.assertEqual(bench.events("drop", "reason", "frame", "at"), expected)

    def test_a_drop_for_a_younger_frame_holds_from_the_oldest(self):
        bench = fight()
        bench.play(4)
        bench.hear(4, commit(4))
        bench.play(5)
        bench.run(SECOND)
        self.assertEqual(bench.events("drop", "frame", "at"), [(4, 100 * MS)])
        self.assertEqual(bench.events("advanced", "frame", "moves")[-2:], [(4, []), (5, [])])

    def test_a_peer_skips_past_only_one_that_has_dropped_it(self):
        for active, expected in (((P,), 4), ((), 20)):
            bench = fight()
            bench.hear(3, active=active)
            bench.play(20)
            self.assertEqual(bench.events("opened", "frame")[-1], (expected,))

    def test_range_widens_the_sphere_that_is_awaited(self):
        for reach, advanced in ((0, 4), (1_000, 3)):
            bench = Bench(range=reach)
            bench.hear(1, open_move(1, x=4_001))
            bench.play(1)
            bench.play(2)
            bench.play(3)
            bench.play(4)
            self.assertEqual(bench.events("respawn", "in_range"), [(False,)])
            self.assertEqual(bench.events("advanced", "frame")[-1], (advanced,))


class Bans(unittest.TestCase):
    def test_each_cheat_has_its_cause(self):
        two = [payload(4, open_move(4)), payload(5, commit(5)), payload(6, commit(6))]
        for cause, messages in (
                (None, two + [payload(7, reveal(5), reveal(6), open_move(7), advanced=6)]),
                (None, [payload(6, reveal(4), commit(6)), payload(6, reveal(5, x=FAR), reveal(6))]),
                (None, [payload(6, reveal(6, x=FAR)), payload(7, open_move(7))]),
                ("order", two + [payload(5)]),
                ("abandoned", two + [payload(6, reveal(6))]),
                ("abandoned", two[:1] + [payload(4, reveal(4))]),
                ("mismatch", two + [payload(6, reveal(5), reveal(6, x=1))]),
                ("counter", two[:1] + [payload(5, commit(5, counter=9)), payload(5, reveal(5, counter=9))]),
                ("speed", two[:1] + [payload(5, commit(5, x=1_001)), payload(5, reveal(5, x=1_001))]),
                ("abandoned", two + [payload(7, reveal(5), open_move(7))]),
                ("abandoned", two + [payload(6, commit(6))]),
                ("abandoned", two + [payload(frame, commit(frame)) for frame in (7, 8, 9)]),
                ("order", two + [payload(6, reveal(5), reveal(6), commit(6))]),
                ("counter", two[:1] + [payload(6, open_move(6))]),
                ("abandoned", two + [payload(6, advanced=5)]),
                ("abandoned", [payload(5, commit(5), advanced=5)])):
            bench = Bench()
            for count, message in enumerate(messages):
                self.assertEqual(bench.events("ban"), [], (cause, count))
                bench.hear_bytes(message)
            self.assertEqual(bench.events("ban", "cause"), [(cause,)] if cause else [])

    def test_a_plain_message_is_unreadable(self):
        bench = fight()
        bench.hear_bytes(u32(0) + var(3) + framed(ACTIVE, b""))
        self.assertEqual(bench.events("drop", "reason"), [("unreadable",)])


class Rejoining(unittest.TestCase):
    def test_the_hold_off_doubles_with_each_drop(self):
        bench = Bench(range=2**31, rejoin_after=2 * PERIOD)
        bench.hear(1, open_move(1))
        waits, began = [], 2
        for frame in range(2, 240):
            bench.play(frame)
            if Q in bench.table.active:
                waits.append(frame - began)
                began = frame + 1
                bench.table.missed(Q)
                bench.run(bench.clock.now)
            bench.hear(frame, open_move(frame))
        self.assertEqual(waits, [2, 2, 4, 8, 16, 32, 64, 64])

    def test_a_peer_that_lags_or_a_game_without_rejoining_respawns_nobody_near(self):
        for rejoin_after, lag, respawns in ((PERIOD, 5, 1), (PERIOD, 6, 0), (0, 0, 0)):
            bench = Bench(range=2**31, rejoin_after=rejoin_after)
            for frame in range(10, 14):
                bench.hear(frame - 1 - lag, open_move(frame - 1 - lag))
                bench.play(frame)
            self.assertEqual(len(bench.events("respawn")), respawns)


class Together(unittest.TestCase):
    def test_a_drop_takes_back_only_the_frames_in_flight(self):
        board, both, alone = Scoreboard(P), frozenset([P, Q]), frozenset()
        board.add(Q, 1, 0, True, both)
        for frame in (1, 2, 3, 5, 6):
            board.add(P, frame, frame - 1, True, both)
            board.add(Q, frame, 0, frame > 1, both)

        def answers():
            return [board.together(P, Q, frame) for frame in range(1, 8)]

        self.assertEqual(answers(), ["unknown", "pending", "pending", "no", "pending", "pending", "pending"])
        board.add(Q, 6, 2, False, both)
        board.add(Q, 6, 3, False, alone)
        board.add(Q, 6, 5, False, both)
        self.assertEqual(answers(), ["unknown", "yes", "yes", "no", "no", "pending", "pending"])
        board.end(Q)
        board.add(P, 6, 6, False, both)
        self.assertEqual(answers(), ["unknown", "yes", "yes", "no", "no", "unknown", "pending"])

    def test_a_late_move_does_not_change_a_word(self):
        board = Scoreboard(P)
        board.add(Q, 0, 0, False, frozenset())
        board.add(P, 1, 1, True, frozenset([Q]))
        for plays in (False, True):
            board.add(Q, 1, 1, plays, frozenset([P]))
            self.assertEqual(board.together(P, Q, 1), "no")

    def test_it_forgets_no_sooner_than_it_may(self):
        board = Scoreboard(P)
        board.add(Q, 0, 0, False, frozenset())
        for frame in range(1, 1_101):
            for origin in (P, Q):
                board.add(origin, frame, frame, True, frozenset([P, Q]))
        answers = Counter(board.together(P, Q, frame) for frame in range(1, 1_101))
        self.assertEqual(answers, {"unknown": 75, "yes": 1_025})


class StateDigests(unittest.TestCase):
    def test_each_is_issued_once_in_order_and_in_time(self):
        bench = fight(pace="lazy")
        bench.run(50 * MS)
        for frame in (1, 3):
            bench.table.add_digest(Digest(frame, bytes(8)))
        for digest in (Digest(0, bytes(8)), Digest(3, bytes(8)), Digest(4, bytes(8))):
            with self.assertRaises(Refused):
                bench.table.add_digest(digest)
        bench.run(SECOND)
        self.assertEqual([(m.digest.frame, m.timestamp) for m in bench.issued() if m.digest],
                         [(1, 150 * MS), (3, 150 * MS)])

    def test_only_the_start_of_a_difference_is_told(self):
        bench = Bench()
        bench.hear(0)
        bench.play(9)
        for frame, byte in enumerate(b"\0\1\1\0\1", 1):
            steps = [lambda: bench.table.add_digest(Digest(frame, bytes(8))),
                     lambda: bench.hear(9, Digest(frame, bytes([byte] * 8)).encode())]
            for step in steps if frame % 2 else steps[::-1]:
                step()
        self.assertEqual(bench.events("diverged", "peer", "frame"), [(Q, 2), (Q, 5)])
