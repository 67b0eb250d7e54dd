"""membership.md, "Long games", and BOOTSTRAP-8."""

import unittest

from ghostpeer import addresses, signals, wire
from ghostpeer.encoding import framed
from network import MS, SECOND, Network

MINUTE = 60 * SECOND
STRANGER = "198.51.100.1:4000"


def step(host, duration, *datagrams):
    """Time passes with nobody running, and then these arrive. Tells what the host sends."""
    host.network.now += duration
    host.sent.clear()
    host.request(op="step", datagrams=[{"from": STRANGER, "data": data.hex()} for data in datagrams])
    return [datagram for _, _, _, datagram in host.sent]


def joined(pace="normal", **game):
    network = Network(**{"mode": 0, **game})
    peer = network.add(pace)
    network.run(20 * MS)
    return network, peer


def knock(peer, sender, number=1):
    """A datagram from a peer that has no members."""
    row = signals.Row(0, {sender: 0})
    return wire.encode(peer.network.trust, wire.Header(9, sender, peer.id, number, 0),
                       framed(signals.MATRIX, row.encode() + row.encode_heard(frozenset())))


class ForgettingServer(unittest.TestCase):
    def join(self, nonce, after=0):
        def ask(cookie, duration):
            body = signals.Join(nonce.to_bytes(8, "big"), cookie, 1).encode()
            return step(network.server, duration,
                        wire.encode(network.trust, wire.Header(0, wire.NO_ID, wire.SERVER, 0, 0), body))[0]

        network = self.network
        return ask(ask(bytes(16), after).signals[0].cookie, 0).header.recipient

    def test_a_nonce_is_forgotten_after_5_minutes_and_256_others(self):
        for others, unlisted_for, peer in ((256, 5 * MINUTE, 258), (256, 5 * MINUTE - 1, 1), (255, 9 * MINUTE, 1)):
            with self.subTest(others=others, unlisted_for=unlisted_for):
                self.network = Network(pace="lazy", mode=0, cell_size=1_000)
                for nonce in range(1 + others):
                    self.join(nonce, after=MS)
                self.assertEqual(self.join(0, after=5 * SECOND + unlisted_for - others * MS), peer)

    def test_a_peer_that_is_listed_again_is_kept(self):
        self.network = Network(pace="lazy", mode=0, cell_size=1_000)
        for nonce in range(257):
            self.join(nonce, after=MS)
        self.assertEqual([self.join(0, after=3 * MINUTE) for _ in range(2)], [1, 1])


class ForgettingPeer(unittest.TestCase):
    def comes_back(self, others, removed_for, returning=()):
        network, peer = joined("lazy", member_timeout=2 * SECOND)
        step(peer, 0, knock(peer, 2))
        step(peer, 2 * SECOND)
        removed_at = network.now
        for first in range(3, 3 + others, 60):
            step(peer, 0, *(knock(peer, other) for other in range(first, min(first + 60, 3 + others))))
            step(peer, 2 * SECOND)
        step(peer, removed_at + removed_for - network.now, *(knock(peer, other, 2) for other in returning))
        step(peer, 0, knock(peer, 2, 2))
        return peer.events("member", "peer").count(2) == 2

    def test_a_peer_counts_as_having_left_after_5_minutes_and_256_others(self):
        self.assertFalse(self.comes_back(256, 5 * MINUTE))
        self.assertTrue(self.comes_back(256, 5 * MINUTE - 1))
        self.assertTrue(self.comes_back(255, 9 * MINUTE))
        self.assertTrue(self.comes_back(256, 9 * MINUTE, returning=[3]))


class Introductions(unittest.TestCase):
    def test_a_silent_member_is_not_introduced(self):
        for silence, introduced in ((SECOND, True), (2100 * MS, False)):
            network, peer = joined()
            dead = network.add()
            network.run(100 * MS)
            network.crash(dead)
            network.run(silence)
            sent = step(peer, 0, knock(peer, 9))
            introduction = signals.Introduction(dead.id, addresses.parse(dead.address), None)
            self.assertEqual(any(introduction in datagram.signals for datagram in sent), introduced)

    def test_the_server_joins_two_peers_that_have_stopped_trying(self):
        network, a = joined()
        b = network.add()
        network.run(100 * MS)
        network.sever(a, b)
        network.skip(6 * SECOND)
        network.skip(4 * MINUTE)
        network.cut.clear()
        network.run(2 * SECOND)
        self.assertEqual(a.events("started", "peer"), [b.id, b.id])


class Sleep(unittest.TestCase):
    def test_a_peer_that_has_not_run_for_5_minutes_says_so_once(self):
        _, peer = joined()
        step(peer, 0)
        step(peer, 5 * MINUTE - 1)
        self.assertEqual(peer.events("slept", "at"), [])
        step(peer, 5 * MINUTE)
        step(peer, 5 * MINUTE)
        self.assertEqual(peer.events("slept", "at"), [peer.network.now - 5 * MINUTE])

    def test_a_welcome_from_the_future_shows_that_the_clock_stood_still(self):
        for game, lead in (({}, 500 * MS), ({"mode": 1, "clock_lead": 0}, 500 * MS),
                           ({"mode": 1, "clock_lead": 2 * SECOND}, 2 * SECOND)):
            network, peer = joined(**game)
            welcome = network.server.sent[-1][3]
            step(peer, 0)
            latest = peer.adapter.node.clock.now + lead
            latest += latest // 5_000
            for number, elapsed in enumerate((latest, latest + 1), 2):
                body = welcome.signals[0]._replace(elapsed=elapsed).encode() + welcome.signals[1].encode()
                step(peer, 0, wire.encode(network.trust, welcome.header._replace(number=number), body))
                self.assertEqual(len(peer.events("slept", "at")), elapsed - latest)
