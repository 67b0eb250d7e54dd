"""Whole pipelined games: Python peers alone, and mixed with the reference's adapter."""

import itertools
import unittest

from network import MS, REFERENCE, SECOND, Network, Program

PERIOD = 16 * MS
EVERYWHERE = 2**31
GAME = {"depth": 20, "range": EVERYWHERE, "rejoin_after": 200 * MS, "default_threshold": 150 * MS}


class Application:
    """Submits a move whenever the adapter protocol allows one. Its data says whose and which it is."""

    def __init__(self, host, depth, size=0):
        self.host, self.depth, self.size = host, depth, size
        self.held = self.in_flight = self.count = 0
        host.on_reply = self.take
        self.take([])

    def take(self, events):
        kinds = [event["event"] for event in events]
        self.held -= kinds.count("opened")
        self.in_flight += kinds.count("opened") - kinds.count("advanced")
        if not self.held and self.in_flight < self.depth:
            self.held, self.count = 1, self.count + 1
            self.host.do("move", position=[self.count % 7, self.host.id, 0],
                         data=f"{self.host.id:02x}{self.count:04x}" + "00" * self.size)


def together(host, one, other, frames):
    host.request(op="step", commands=[{"do": "together", "peers": [one.id, other.id], "frame": frame}
                                      for frame in frames])
    return host.events("together", "answer")[-len(frames):]


def last_frame(host):
    return host.events("opened", "frame")[-1]


def moves_of(other, host):
    return {frame: move["data"] for frame, moves in host.events("advanced", "frame", "moves")
            for move in moves if move["peer"] == other.id}


class Arena(unittest.TestCase):
    """Four peers in range of each other, with a round trip of 60 to 70 ms and 2% loss."""

    kinds = ("normal", "eager", "normal", "normal")
    server = "normal"

    def adapter(self, kind):
        return kind

    def start(self):
        self.network = Network(loss=0.02, delay=30 * MS, jitter=5 * MS, pace=self.adapter(self.server),
                               **GAME)
        self.network.keeps_datagrams = False
        self.peers = [self.network.add(self.adapter(kind), ghost={"window": 10}) for kind in self.kinds]
        self.network.run(SECOND)
        for peer in self.peers:
            Application(peer, GAME["depth"])
        self.network.run(500 * MS)
        self.first = max(frame for peer in self.peers for frame in peer.events("respawn", "frame"))
        for peer in self.peers:
            self.assertCountEqual(peer.events("respawn", "peer", "in_range"),
                                  [(other.id, True) for other in self.peers if other is not peer])

    def test_a_game_with_an_outage_and_a_crash(self):
        self.start()
        network, (a, b, c, d) = self.network, self.peers
        network.run(400 * MS)
        calm = range(self.first, last_frame(a) - 16)
        self.assertGreater(len(calm), 20)
        self.assertEqual([peer.events("drop", "peer") for peer in self.peers], [[]] * 4)

        network.sever(c, a, b, d)
        network.run(400 * MS)
        network.cut.clear()
        network.run(900 * MS)
        for peer in (a, b, d):
            self.assertEqual(peer.events("drop", "peer", "reason"), [(c.id, "wait")])
        healed = last_frame(a)
        network.run(300 * MS)

        network.crash(d)
        crashed = last_frame(d)
        network.run(600 * MS)
        for peer in (a, b):
            self.assertEqual(peer.events("drop", "peer", "reason"), [(c.id, "wait"), (d.id, "wait")])
        self.assertCountEqual(c.events("drop", "peer"), [a.id, b.id, d.id, d.id])
        frames = range(self.first, last_frame(a) - 16)
        for peer in self.peers:
            self.assertEqual(peer.events("ban", "peer") + peer.events("rejected", "why"), [])
            self.assertLessEqual(max(peer.events("advanced", "wait")), 320 * MS)
        for peer in (a, b):
            self.assertLessEqual(set(frames), set(peer.events("advanced", "frame")))
            self.assertLessEqual(abs(last_frame(peer) - (network.now - 7 * SECOND) // PERIOD), 3)

        answers = self.agreed_answers((a, b, c), frames)
        self.assertEqual(set(answers[a, b].values()), {"yes"})
        self.assertEqual({answers[pair][frame] for pair in answers for frame in [*calm, healed]}, {"yes"})
        self.assertIn("no", answers[a, c].values())
        self.assertEqual(answers[a, d][crashed + 2], "no")

    def agreed_answers(self, observers, frames):
        """Every observer gives the same answers, and after a yes each had the move that the other gave."""
        answers = {}
        for pair in itertools.combinations(self.peers, 2):
            given = [together(observer, *pair, frames) for observer in observers]
            self.assertEqual(given, given[:1] * len(observers))
            answers[pair] = dict(zip(frames, given[0]))
            for one, other in (pair, pair[::-1]):
                seen = moves_of(one, other)
                made = {frame: f"{one.id:02x}{count + 1:04x}"
                        for count, frame in enumerate(one.events("opened", "frame"))}
                for frame in frames:
                    if answers[pair][frame] == "yes":
                        self.assertEqual(seen[frame], made[frame])
        return answers


class LazyPeer(unittest.TestCase):
    def test_a_deep_pipeline_hides_its_deadlines(self):
        network = Network(depth=64, range=EVERYWHERE, rejoin_after=PERIOD, default_threshold=SECOND)
        network.keeps_datagrams = False
        peers = a, b = [network.add(pace, ghost={}) for pace in ("lazy", "normal")]
        network.run(3 * SECOND)
        for peer in peers:
            Application(peer, 64, size=125)
        network.run(2500 * MS)
        first = max(a.events("respawn", "frame") + b.events("respawn", "frame"))
        for peer in peers:
            self.assertEqual(peer.events("drop", "peer") + peer.events("ban", "peer"), [])
            self.assertEqual(together(peer, a, b, range(first, first + 60)), ["yes"] * 60)


@unittest.skipUnless(REFERENCE.exists(), "GHOST_BUILD_DIR holds no bin/ghost")
class MixedArena(Arena):
    """The reference has the outage, and a Python peer crashes."""

    kinds = ("normal", "reference", "reference", "normal")

    def adapter(self, kind):
        if kind != "reference":
            return kind
        program = Program(REFERENCE, "adapter")
        self.addCleanup(program.close)
        self.assertIn("pipeline", program.answer({"op": "hello", "protocol": 1})["features"])
        return program


class MixedArenaReversed(MixedArena):
    kinds = ("reference", "normal", "normal", "reference")
    server = "reference"
