"""Peers and a server, with I3P alone."""

import unittest
from typing import List, Optional, Tuple

from ghostpeer import signals, wire
from ghostpeer.encoding import framed
from network import MS, SECOND, Host, Network

PACES = ("normal", "eager", "lazy")


def settle(network, paces):
    peers = []
    for pace in paces:
        peers.append(network.add(pace))
        network.run(10 * MS)
    network.run(3 * SECOND)
    return peers


def times_sent(host, to, kind):
    return [at for at, address, _, datagram in host.sent
            if address == to.address and any(isinstance(signal, kind) for signal in datagram.signals)]


def marks_sent(host: Host, to: Host) -> List[Tuple[int, int]]:
    return [signal.marks[to.id] for _, _, _, datagram in host.sent for signal in datagram.signals
            if isinstance(signal, signals.Status) and signal.owner == host.id and to.id in signal.marks]


class Delivery(unittest.TestCase):
    def test_all_paces_deliver_in_order_through_loss_and_reordering(self):
        network = Network(loss=0.2, jitter=20 * MS, key=bytes(range(32)), mode=0)
        peers = settle(network, PACES)
        network.run(2 * SECOND)
        for count in range(20):
            for peer in peers:
                peer.do("broadcast", data=f"{peer.id:02x}{count:02x}")
            network.run(20 * MS)
        network.run(2 * SECOND)
        for peer in peers:
            for origin in set(peers) - {peer}:
                got = [data for sender, data in peer.events("message", "peer", "data") if sender == origin.id]
                self.assertEqual(got, [f"{origin.id:02x}{count:02x}" for count in range(20)])

    def test_peers_with_a_dead_link_start_and_deliver_through_a_relay(self):
        for pace in PACES:
            with self.subTest(pace):
                network = Network(mode=0, member_timeout=8 * SECOND)
                a, b, c = (network.add(pace) for _ in range(3))
                network.sever(a, c)
                network.run(7 * SECOND if pace == "lazy" else SECOND)
                a.do("broadcast", data="aa")
                network.run(600 * MS)
                self.assertEqual(c.events("message", "peer", "data"), [(a.id, "aa")])
                self.assertEqual(c.events("removed", "peer"), [])

    def test_a_member_that_lags_past_the_queue_gets_one_gap(self):
        for pace in PACES:
            with self.subTest(pace):
                network = Network(mode=0, queue_limit=16)
                a, b = settle(network, [pace, "normal"])
                network.sever(a, b)
                for _ in range(20):
                    a.do("broadcast", data="")
                    network.run(150 * MS)
                network.cut.clear()
                network.run(1500 * MS)
                self.assertEqual(b.events("gap", "first", "last"), [(1, 4)])
                self.assertEqual(b.events("message", "number"), list(range(5, 21)))

    def test_a_long_message_and_a_full_queue_are_refused(self):
        network = Network(mode=0, queue_limit=16)
        peer, = settle(network, ["lazy"])
        peer.do("broadcast", data="00" * 701)
        for _ in range(9):
            peer.do("broadcast", data="00" * 700)
        self.assertEqual(peer.events("rejected", "why"),
                         ["a message holds at most 700 bytes", "the queue is full"])

    def test_a_burst_keeps_to_the_rate_limit(self):
        network = Network(mode=0, rate_limit=50_000)
        a, b, _, _ = settle(network, ["eager", "normal", "lazy", "lazy"])
        a.sent.clear()
        for _ in range(60):
            a.do("broadcast", data="00" * 700)
        network.run(3 * SECOND)
        self.assertEqual(len(b.events("message", "number")), 60)
        level, before = 0, 0
        for at, address, size, _ in a.sent:
            if address == b.address:
                level, before = max(0, level - (at - before) * 50_000) + size * SECOND, at
                self.assertLessEqual(level, 16_384 * SECOND)

    def test_lazy_acts_exactly_at_the_deadlines(self):
        network = Network(mode=0)
        a, b = settle(network, ["lazy", "lazy"])
        start = network.now
        a.do("broadcast", data="")
        network.run(400 * MS)
        self.assertEqual(times_sent(a, b, signals.Message), [start + 250 * MS])
        self.assertEqual(times_sent(b, a, signals.Matrix)[-1], start + 302 * MS)
        beats = times_sent(a, b, signals.Game)
        self.assertEqual(beats[-1] - beats[-2], SECOND)

    def test_an_acknowledgement_does_not_put_off_a_lazy_peers_next_message(self):
        network = Network(mode=0)
        a, b = settle(network, ["lazy", "lazy"])
        start = network.now
        for _ in range(2):
            a.do("broadcast", data="")
            network.run(260 * MS)
        self.assertEqual(b.events("message", "at"), [start + 252 * MS, start + 512 * MS])

    def test_lazy_refreshes_at_member_timeout(self):
        network = Network(mode=0, member_timeout=2 * SECOND)
        peer = network.add("lazy")
        network.run(5 * SECOND)
        joined, = peer.events("joined", "at")
        self.assertEqual(times_sent(peer, network.server, signals.Refresh),
                         [joined + 2 * SECOND, joined + 4 * SECOND])


class Membership(unittest.TestCase):
    def test_a_leaver_delivers_its_last_message_and_falls_silent(self):
        for pace in PACES:
            with self.subTest(pace):
                network = Network(mode=0)
                a, b = settle(network, [pace, "normal"])
                a.do("broadcast", data="ff")
                a.do("leave")
                a.do("broadcast", data="ee")
                network.run(4 * SECOND)
                self.assertEqual(b.events("message", "data"), ["ff"])
                self.assertEqual(b.events("removed", "peer", "reason"), [(a.id, "leave")])
                self.assertEqual(a.events("rejected", "do"), ["broadcast"])
                self.assertIsNone(a.deadline)

    def test_a_partition_times_out_and_heals_without_the_server(self):
        network = Network(mode=0)
        a, b = settle(network, ["normal", "lazy"])
        network.sever(a, b)
        network.sever(network.server, a, b)
        network.run(6 * SECOND)
        self.assertEqual(a.events("removed", "peer", "reason"), [(b.id, "timeout")])
        network.cut -= {(a.address, b.address), (b.address, a.address)}
        network.run(3 * SECOND)
        self.assertEqual(a.events("started", "peer"), [b.id, b.id])
        self.assertEqual(b.events("started", "peer"), [a.id, a.id])

    def test_the_server_denies_another_application_and_a_full_game(self):
        network = Network(pace="lazy", mode=0)
        stranger = network.add(application=2)
        peers = [network.add("lazy") for _ in range(65)]
        network.run(10 * MS)
        self.assertEqual(stranger.events("denied", "reason"), [2])
        self.assertEqual(peers[64].events("denied", "reason"), [1])
        self.assertEqual(peers[63].events("member", "peer"), list(range(1, 64)))

    def test_only_neighbours_are_members(self):
        for pace in PACES:
            with self.subTest(pace):
                network = Network(mode=0, cell_size=10_000)
                a, b, c = (network.add(pace, cell=[x, 0, 0]) for x in (0, 1, 3))
                network.run(2500 * MS)
                self.assertEqual((a.events("started", "peer"), c.events("member", "peer")), ([b.id], []))
                b.do("cell", cell=[2, 0, 0])
                network.run(2500 * MS)
                self.assertEqual(a.events("removed", "peer", "reason"), [(b.id, "cell")])
                self.assertEqual(c.events("started", "peer"), [b.id])


class Readmission(unittest.TestCase):
    """The origin has timed out a member, whose rows then arrive late."""

    def time_out(self, pace: str) -> None:
        self.network = Network(mode=0)
        self.origin, self.member = settle(self.network, [pace, "normal"])
        self.network.sever(self.origin, self.member)
        self.network.run(6 * SECOND)
        self.assertEqual(self.origin.events("removed", "peer"), [self.member.id])
        self.origin.sent.clear()
        self.version = 100

    def show_row(self, entry: Optional[int]) -> None:
        """The member's next row arrives, with this entry for the origin. None is asking."""
        origin, member, network = self.origin, self.member, self.network
        self.version += 1
        row = signals.Row(self.version, {origin.id: entry, member.id: 0})
        header = member.sent[-1][3].header._replace(recipient=origin.id, number=self.version)
        body = framed(signals.MATRIX, row.encode() + row.encode_heard(frozenset()))
        data = wire.encode(network.trust, header, body)
        network.inject(member, origin.address, data, MS)
        network.run(50 * MS)

    def broadcast(self, count: int) -> None:
        for _ in range(count):
            self.origin.do("broadcast", data="")

    def test_a_gap_stops_short_of_young_messages(self) -> None:
        for pace in PACES:
            with self.subTest(pace):
                self.time_out(pace)
                self.broadcast(3)
                self.network.run(1500 * MS)
                self.broadcast(2)
                self.show_row(None)
                self.show_row(0)
                self.network.run(600 * MS)
                gaps = {number for kind, number in marks_sent(self.origin, self.member)
                        if kind == signals.GAP_MARK}
                self.assertEqual(gaps, {3})

    def test_an_unsent_start_is_not_given_to_a_follower(self) -> None:
        self.time_out("lazy")  # The other paces send it before the second row can arrive.
        self.broadcast(2)
        self.show_row(None)
        self.show_row(0)
        self.network.run(1500 * MS)
        self.assertEqual(marks_sent(self.origin, self.member), [])

    def test_a_follower_that_asks_later_starts_at_the_newest_message(self) -> None:
        for pace in PACES:
            with self.subTest(pace):
                self.time_out(pace)
                self.show_row(0)
                self.broadcast(3)
                self.show_row(3)
                self.network.run(1500 * MS)
                self.show_row(None)
                self.network.run(300 * MS)
                self.assertEqual(set(marks_sent(self.origin, self.member)), {(signals.START_MARK, 3)})
