"""Peers that play Ghost with each other."""

import unittest

from ghostpeer import ghost_wire
from ghostpeer.bans import ban_cause
from ghostpeer.encoding import framed, u32, var
from ghostpeer.evidence import Evidence
from ghostpeer.ghost_wire import COMMIT, MOVE, REVEAL, GhostMessage, Move, Reveal
from ghostpeer.signals import Message
from network import MS, SECOND, Network

TOLERANT = {"threshold": 900_000, "max_wait": 900_000}


def meet(network, paces, tolerances, teams=False):
    """The peers start apart, respawn each other, and walk to the same spot."""
    peers = [network.add(pace, ghost=ghost) for pace, ghost in zip(paces, tolerances)]
    network.run(3 * SECOND if "lazy" in paces else 600 * MS)
    if teams:
        peers[0].do("team", peers=[peers[1].id])
        peers[1].do("team", peers=[peers[0].id])
    for peer, start in zip(peers, (60_000, -60_000, 30_000)):
        peer.walk(start, 0)
    network.run(1500 * MS)
    return peers


def issued(host):
    payloads = {signal.number: signal.payload for *_, datagram in host.sent for signal in datagram.signals
                if isinstance(signal, Message) and signal.origin == host.id}
    return [GhostMessage(host.id, payload) for _, payload in sorted(payloads.items())]


def frames_shared(host, other):
    return {frame for frame, moves in host.events("advanced", "frame", "moves")
            if any(move["peer"] == other.id and move["position"] == [0, 0, 0] for move in moves)}


class Play(unittest.TestCase):
    def test_peers_that_meet_share_every_frame_in_spite_of_loss(self):
        for paces in (("normal", "normal"), ("eager", "normal"), ("normal", "lazy")):
            with self.subTest(paces):
                network = Network(loss=0.05, jitter=3 * MS)
                a, b = meet(network, paces, [TOLERANT] * 2)
                network.run(5 * SECOND if "lazy" in paces else 0)
                shared = sorted(frames_shared(a, b) & frames_shared(b, a))
                self.assertGreater(len(shared), 5)
                self.assertEqual(shared, list(range(shared[0], shared[-1] + 1)))
                self.assertTrue(any(message.reveals for message in issued(a)))
                self.assertEqual([peer.events(kind, "peer") for peer in (a, b) for kind in ("drop", "ban")],
                                 [[]] * 4)

    def test_a_silent_peer_is_booted_at_max_wait_and_respawned_at_a_distance(self):
        network = Network()
        a, b = meet(network, ["normal", "normal"], [{}, {}])
        network.sever(a, b)
        network.run(200 * MS)
        self.assertEqual(a.events("drop", "peer", "reason"), [(b.id, "wait")])
        self.assertEqual(max(a.events("advanced", "wait")), 25 * MS)
        network.cut.clear()
        network.run(SECOND)
        self.assertEqual(b.events("dropped_by", "peer", "reason"), [(a.id, "wait")])
        self.assertEqual(a.events("respawn", "peer"), [b.id])
        b.on_advance = None
        network.run(50 * MS)
        b.walk(0, 100_000)
        network.run(SECOND)
        self.assertEqual(a.events("respawn", "peer"), [b.id, b.id])

    def test_a_teammate_is_awaited_until_the_stall_limit(self):
        network = Network(stall_limit=300 * MS)
        a, b = meet(network, ["normal", "normal"], [{}, {}], teams=True)
        a.do("team", peers=[])
        self.assertEqual(a.events("rejected", "do"), ["team"])
        b.on_advance = None
        network.run(500 * MS)
        self.assertEqual(a.events("drop", "peer", "reason"), [(b.id, "stall")])
        self.assertEqual(max(a.events("advanced", "wait")), 300 * MS)
        self.assertEqual((a.events("unbond", "peer"), b.events("unbond", "peer")), ([b.id], [a.id]))

    def test_a_team_refuses_whom_a_teammate_boots(self):
        network = Network()
        a, b, c = meet(network, ["normal"] * 3, [{}, TOLERANT, TOLERANT], teams=True)
        network.sever(c, a)
        network.run(500 * MS)
        self.assertEqual(a.events("drop", "peer", "reason"), [(c.id, "wait")])
        self.assertEqual(b.events("drop", "peer", "reason"), [(c.id, "refusal")])

    def test_a_peer_that_falls_behind_at_a_distance_skips_frames(self):
        network = Network()
        a, b = network.add(ghost={}), network.add(ghost={})
        network.run(600 * MS)
        a.walk(0, 0)
        b.walk(10**6, 10**6, period=160 * MS)
        network.run(500 * MS)
        self.assertEqual(b.events("advanced", "frame"), [1, 10, 20, 30])

    def test_a_long_step_is_refused(self):
        network = Network()
        peer = network.add(ghost={})
        network.run(10 * MS)
        for position in ([0, 0, 0], [600, 801, 0], [600, 800, 0]):
            peer.do("move", position=position, data="")
        self.assertEqual(peer.events("advanced", "frame"), [1, 2])
        self.assertEqual(peer.events("rejected", "do"), ["move"])


def message(frame, kind=None, body=b""):
    play = framed(kind, body) if kind else b""
    return GhostMessage(2, u32(0) + var(frame) + framed(ghost_wire.ACTIVE, b"") + play)


def move(counter, x=0):
    return Move(counter, 0, (x, 0, 0), b"")


class Rules(unittest.TestCase):
    def test_each_cheat_has_its_cause(self):
        salt = bytes(16)
        opening = message(5, MOVE, move(1).encode())
        commit = message(6, COMMIT, Reveal(6, salt, move(2)).commitment(9, 2))
        for cause, history, last in (
                (None, [opening, commit], message(6, REVEAL, salt + move(2).encode())),
                (None, [opening], message(90, MOVE, move(2, 1000).encode())),
                ("mismatch", [opening, commit], message(6, REVEAL, salt + move(2, 1).encode())),
                ("abandoned", [opening, commit], message(6, MOVE, move(2).encode())),
                ("abandoned", [opening, commit], message(7)),
                ("order", [opening], message(4)),
                ("order", [opening], message(5, MOVE, move(2).encode())),
                ("counter", [opening], message(6, MOVE, move(3).encode())),
                ("speed", [opening], message(90, MOVE, move(2, 1001).encode()))):
            evidence = Evidence(1000)
            for earlier in history:
                evidence.add(earlier)
            self.assertEqual(ban_cause(evidence, last, 9, 2), cause)

    def test_the_search_for_a_clear_frame_agrees_with_trying_each(self):
        evidence = Evidence(10)
        for counter, (frame, x) in enumerate(((5, 70), (6, 61), (9, 70), (30, 200))):
            evidence.add(message(frame, MOVE, move(counter + 1, x).encode()))
        for first in range(1, 40):
            for position in ((0, 0, 0), (0, 33, 0), (-200, 1, 0), (41, 0, 0)):
                expected = next((t for t in range(first, 46) if evidence.within(20, t, position)), 46)
                self.assertEqual(evidence.first_within(20, first, 45, position), expected)
