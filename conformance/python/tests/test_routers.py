"""membership.md, "Routers": LOCAL, and the addresses that a peer tries."""

import unittest

from ghostpeer import addresses, routers, signals, udp, wire
from ghostpeer.adapter import Adapter
from network import MS, SECOND, SERVER, Network

A, B = "203.0.113.9:5001", "203.0.113.9:5002"
A_INSIDE, B_INSIDE = "192.168.1.2:4000", "192.168.1.3:4000"


class Behind(Adapter):
    """A peer that knows the address which its requests leave from."""

    def __init__(self, local, pace="normal"):
        super().__init__(pace)
        self.local = local

    def source_towards(self, address):
        return addresses.parse(self.local) if self.local else None


def locals_sent(host, to):
    return {addresses.text(signal.address) for _, address, _, datagram in host.sent if address == to
            for signal in datagram.signals if isinstance(signal, signals.Local)}


def destinations(host):
    return [address for _, address, _, _ in host.sent if address != SERVER]


class Scopes(unittest.TestCase):
    def test_the_edges_of_each_block(self):
        for scope, hosts in (
                (routers.HOST, "127.0.0.0 127.255.255.255 ::1 ::ffff:127.0.0.1"),
                (routers.PRIVATE, "10.255.0.1 100.64.0.0 100.127.255.255 169.254.1.1 172.16.0.0 172.31.255.255 "
                                  "192.168.0.1 fc00:: fdff::1 fe80::1 febf::1"),
                (routers.PUBLIC, "11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 192.0.2.1 "
                                 "::2 fbff::1 fec0::1 2001:db8::1")):
            for host in hosts.split():
                self.assertEqual(routers.scope(addresses.from_host(host, 1)), scope, host)

    def test_a_socket_knows_where_its_datagrams_leave_from(self):
        socket = udp.Socket(addresses.parse("127.0.0.1:0"))
        self.addCleanup(socket.close)
        self.assertEqual(socket.source_towards(socket.address), socket.address)
        self.assertIsNone(socket.source_towards(addresses.from_host("::1", socket.address.port)))


class Locals(unittest.TestCase):
    def test_each_request_has_a_local_unless_it_has_host_scope(self):
        for local, pace, expected in ((A_INSIDE, "normal", {addresses.parse(A_INSIDE)}),
                                      ("127.0.0.1:4000", "normal", {None}), (A_INSIDE, "lazy", {None})):
            network = Network(mode=0)
            peer = network.add(Behind(local, pace))
            network.run(1500 * MS)
            self.assertEqual({datagram.local() for _, _, _, datagram in peer.sent}, expected)

    def test_the_server_passes_a_local_only_to_those_inside(self):
        for seen_at, local, recipient, passed in (
                (A, A_INSIDE, B, True), (A, "[fd00::2]:4000", B, True), ("10.0.0.1:1", A_INSIDE, "10.0.0.2:1", True),
                (A, A_INSIDE, "198.51.100.1:1", False), (A, A_INSIDE, "10.0.0.2:1", False),
                ("10.0.0.1:1", A_INSIDE, B, False), (A_INSIDE, A_INSIDE, B_INSIDE, False)):
            with self.subTest(seen_at=seen_at, local=local, recipient=recipient):
                network = Network(mode=0)
                network.add(Behind(local), address=seen_at)
                network.add(address=recipient)
                network.run(20 * MS)
                self.assertEqual(locals_sent(network.server, recipient), {local} if passed else set())

    def test_a_local_of_host_scope_is_passed_to_nobody(self):
        self.assertFalse(routers.passes_on(*map(addresses.parse, ("127.0.0.1:4000", A, B))))

    def test_only_the_newest_request_counts(self):
        network = Network(mode=0)
        adapter = Behind(A_INSIDE)
        peer = network.add(adapter, address=A)
        network.run(500 * MS)
        network.sever(peer, network.server)
        network.run(SECOND)
        late = peer.sent[-1][3]
        network.cut.clear()
        adapter.local = "192.168.1.9:4000"
        network.run(SECOND)
        body = b"".join(signal.encode() for signal in late.signals)
        network.inject(peer, SERVER, wire.encode(network.trust, late.header, body), MS)
        network.add(address=B)
        network.run(20 * MS)
        self.assertEqual(locals_sent(network.server, B), {adapter.local})

    def test_two_peers_meet_behind_a_router_that_turns_nothing_back(self):
        network = Network(mode=0)
        a, b = network.add(Behind(A_INSIDE), address=A), network.add(Behind(B_INSIDE), address=B)
        network.sever(a, b)
        inside = {A_INSIDE: (A, B_INSIDE), B_INSIDE: (B, A_INSIDE)}
        carry = network.carry

        def route(source, to, data):
            carry(source, to, data)
            if to in inside:
                network.arrive(inside[to][1], inside[to][0], data, MS)

        network.carry = route
        network.run(SECOND)
        self.assertEqual((a.events("started", "peer"), b.events("started", "peer")), ([b.id], [a.id]))
        a.sent.clear()
        network.run(SECOND)
        self.assertEqual(set(destinations(a)), {B_INSIDE})


class SecondAddresses(unittest.TestCase):
    def test_a_narrow_address_is_also_tried_at_its_introducer(self):
        at_server = "192.0.2.1:4000"
        for seen_at, local, tried in (("127.0.0.1:4000", None, [at_server, at_server]),
                                      ("127.0.0.1:4000", A_INSIDE, [at_server, A_INSIDE]),
                                      ("10.0.0.1:4000", None, ["10.0.0.1:4000", at_server]),
                                      ("10.0.0.1:4000", A_INSIDE, ["10.0.0.1:4000", A_INSIDE]), (A, None, [A, A])):
            with self.subTest(seen_at=seen_at, local=local):
                network = Network(mode=0)
                silent = network.add(Behind(local), address=seen_at)
                network.run(20 * MS)
                network.crash(silent)
                peer = network.add(address=B_INSIDE)
                network.run(1900 * MS)
                self.assertEqual(destinations(peer), tried * 2)
