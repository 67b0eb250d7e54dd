"""`check` gives one answer for a game in every form of capture, and never blames a peer for a capture's faults."""
import struct
import unittest

import forms
from frames import RAW_IP, Pcapng, ipv4, ipv4_fragments, pcap
from games import CheckTest, clean_game, faulty_game, violations


def without_packets(found):
    return sorted((requirement, peer) for requirement, _, peer in found)


class Forms(CheckTest):
    def test_a_clean_game_passes_in_every_form(self):
        game = clean_game()
        for name, data in (forms.same_numbers(game) | forms.same_datagrams(game)).items():
            with self.subTest(name):
                report = self.check(data)
                self.assertEqual((report["status"], report["datagrams"], report["missing"]), (0, len(game), 0),
                                 report["text"])

    def test_a_faulty_game_fails_at_the_same_packets(self):
        game, expected = faulty_game()
        for name, data in forms.same_numbers(game).items():
            with self.subTest(name):
                report = self.check(data)
                self.assertEqual((report["status"], violations(report)), (1, expected), report["text"])

    def test_a_faulty_game_has_the_same_violations_in_other_packets(self):
        game, expected = faulty_game()
        datagrams = self.check(forms.plain(game))["datagrams"]
        for name, data in forms.same_datagrams(game).items():
            with self.subTest(name):
                report = self.check(data)
                self.assertEqual((report["datagrams"], without_packets(violations(report))),
                                 (datagrams, without_packets(expected)), report["text"])

    def test_a_partial_capture_blames_nobody_and_says_what_is_missing(self):
        for name, data in forms.partial(clean_game()).items():
            with self.subTest(name):
                report = self.check(data)
                status = 4 if name in ("snapshot-70", "snapshot-96") else 0
                self.assertEqual((report["status"], violations(report)), (status, []), report["text"])
                self.assertTrue(report["missing_evidence"])
                self.assertIn(report["missing_evidence"][0], report["text"])

    def test_games_between_the_same_addresses_are_kept_apart(self):
        faulty, expected = faulty_game()
        games = [faulty, clean_game(2), clean_game(1, "link all loss 1%\n")]
        report = self.check(forms.plain(sorted(sum(games, []), key=lambda d: d.us)))
        self.assertEqual((report["games"], without_packets(violations(report))), (3, without_packets(expected)))


class Limits(CheckTest):
    def assert_refused(self, data, cause):
        report = self.check(data)
        self.assertEqual(report["status"], 2)
        self.assertRegex(report["text"], f"^ghost-conform check: .*capture: .*{cause}.*\n$")

    def test_what_is_no_capture_is_named(self):
        for data, cause in [(b"", "empty"), (b"\xd4\xc3\xb2\xa1", "too short"), (b"hello, world", "not a pcap"),
                            (b"\x28\xb5\x2f\xfd" + b"\xff" * 30, "zstd"), (b"\x1f\x8b" + bytes(30), "gzip")]:
            with self.subTest(cause):
                self.assert_refused(data, cause)

    def test_damaged_blocks_are_named(self):
        self.assert_refused(Pcapng().data + struct.pack("<3I", 6, 2**31, 0), "the limit is 16 MiB")
        self.assert_refused(Pcapng().data + struct.pack("<3I", 99, 12, 16), "two lengths differ")
        self.assert_refused(Pcapng().packet(0, 0, b"").data, "never described")
        self.assert_refused(pcap([]) + struct.pack("<4I", 0, 0, 2**30, 2**30) + bytes(99), "damaged")

    def test_too_many_interfaces_are_refused(self):
        start = len(Pcapng().data)
        self.assert_refused(Pcapng().data + Pcapng().interface(1).data[start:] * 65537, "limit of 65536 interfaces")

    def test_a_violation_before_damage_still_fails(self):
        game, expected = faulty_game()
        report = self.check(forms.plain(game) + b"\xff" * 99)
        self.assertEqual((report["status"], violations(report)), (1, expected))
        self.assertIn("damaged", report["error"])

    def test_a_link_type_that_is_not_decoded_is_named(self):
        report = self.check(Pcapng().interface(189).interface(RAW_IP).packet(0, 0, bytes(64)).packet(1, 0, b"").data)
        self.assertEqual((report["status"], report["verdict"], report["packets"]), (3, "no-traffic", 2))
        self.assertRegex(report["text"], "(?s)no Ghost/I3P traffic was found.*link type 189 \\(USB_LINUX\\)")

    def test_drops_that_the_capturing_host_recorded_are_told(self):
        source = Pcapng(">").interface(RAW_IP).packet(0, 0, ipv4(clean_game()[0]))
        source.block(5, "I8x", 0, tail=source.option(5, struct.pack(">Q", 7)) + source.option(7, struct.pack(">Q", 2)))
        self.assertIn("the capturing host dropped 9 packets", self.check(source.data)["missing_evidence"])

    def test_a_record_that_is_no_packet_takes_a_frame_number_as_in_wireshark(self):
        game, expected = faulty_game()
        source = Pcapng().interface(RAW_IP).block(0xbad, "I", 32473)
        for datagram in game:
            source.packet(0, datagram.us, ipv4(datagram))
        self.assertEqual(violations(self.check(source.data)), [(rule, at + 1, peer) for rule, at, peer in expected])

    def test_huge_fragments_are_given_up_within_the_limit_on_bytes(self):
        datagram = clean_game()[0]
        report = self.check(pcap([(0, ipv4(datagram, bytes(8), identity=n, fragment=8000)) for n in range(200)]))
        self.assertIn("gave up on 72 fragmented datagrams", report["text"])

    def test_fragments_past_the_limit_are_counted(self):
        long = clean_game()[0]._replace(payload=bytes(200))
        report = self.check(pcap([(0, ipv4_fragments(long, n)[0]) for n in range(1030)] +
                                 [(0, ipv4(d)) for d in clean_game()]))
        self.assertEqual((report["status"], report["datagrams"]), (0, len(clean_game())))
        self.assertIn("gave up on 6 fragmented datagrams", report["text"])


if __name__ == "__main__":
    unittest.main()
