"""Bytes in, well-formed or not."""

import random
import unittest

from ghostpeer import wire
from ghostpeer.encoding import Dropped, Reader, var
from ghostpeer.signals import Matrix, Row
from network import MS, Network


class Wire(unittest.TestCase):
    def test_var(self):
        for value, text in ((0, "00"), (127, "7f"), (128, "8100"), (16_384, "818000")):
            self.assertEqual((var(value).hex(), Reader(bytes.fromhex(text)).var()), (text, value))
        for text in ("", "81", "8001", "9080808000", "81" * 8 + "00"):
            with self.assertRaises(Dropped):
                Reader(bytes.fromhex(text)).var()

    def test_relayed_rows_use_every_kind_of_code(self):
        row = Row(1, {1: 20, 2: 20, 3: None, 4: 20, 300: 20})
        entries = {1: 10, 2: 23, 3: 1, 300: 24}
        relayed = row.encode_relayed(2, entries)
        self.assertEqual(relayed.hex(), "01" "adbef0" "18")
        body = row.encode() + row.encode_heard(frozenset([300])) + relayed
        self.assertEqual(Matrix.read(Reader(body), 1), (row, {300}, {2: entries}))
        with self.assertRaisesRegex(Dropped, "needless escape"):
            Matrix.read(Reader(body[:-1] + b"\x17"), 1)

    def test_damaged_datagrams_never_make_a_peer_send_a_malformed_one(self):
        network = Network()
        peers = [network.add(pace, ghost={}) for pace in ("eager", "normal")]
        network.run(100 * MS)
        for peer in peers:
            peer.walk(peer.id * 5000, 0)
        chance = random.Random(2)
        carry = network.carry

        def damage(source, to, data):
            carry(source, to, data)  # It decodes what was sent.
            copy = bytearray(data)
            copy[chance.randrange(wire.HEADER_SIZE, len(copy))] ^= 1 << chance.randrange(8)
            network.inject(source, to, bytes(copy), MS)

        network.carry = damage
        network.run(1500 * MS)
        for peer in peers:
            self.assertGreater(peer.adapter.node.drops["replayed"], 0)
            self.assertGreater(peer.adapter.node.drops["out of range"], 0)
