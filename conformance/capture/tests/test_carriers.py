"""`check` opens what networks wrap a game in, names what it cannot open, and blames nobody for damage."""
import random
import struct
import subprocess
import unittest

import forms
from carriers import (BEYOND_WIRESHARK, CARRIERS, CROPPED, DAMAGE, SEARCHED, WIFI, aggregate, flipped, framed, h,
                      in_udp, outer, summed, wifi, with_fcs)
from frames import ETHERNET, RAW_IP, Pcapng, ethernet, ipv4, pcap
from games import CheckTest, clean_game, faulty_game, violations
from programs import run


def wrapped(game, link, wrap):
    return pcap([(d.us, wrap(d)) for d in game], link)


class Carriers(CheckTest):
    def assert_finds_the_faults(self, carriers):
        """The datagrams take the carriers in turn."""
        game, expected = faulty_game()
        file, carriers = Pcapng(), list(carriers.items())
        for _, (link, _) in carriers:
            file.interface(link)
        for index, d in enumerate(game):
            file.packet(index % len(carriers), d.us, carriers[index % len(carriers)][1][1](d))
        report, plain = self.check(file.data), self.check(forms.plain(game))
        self.assertEqual((violations(report), report["datagrams"]), (expected, plain["datagrams"]), report["text"])
        return [line for line in report["missing_evidence"] if line not in plain["missing_evidence"]]

    def test_each_is_opened_without_a_search(self):
        game = clean_game()[:12]
        for name, carrier in (CARRIERS | BEYOND_WIRESHARK).items():
            with self.subTest(name):
                report = self.check(wrapped(game, *carrier))
                self.assertEqual((report["datagrams"], "search" in report["text"]), (12, False), report["text"])

    def test_tshark_finds_the_same_datagram_in_each(self):
        d = clean_game()[-1]
        files = {name: self.file(wrapped([d], *carrier), name) for name, carrier in CARRIERS.items()}
        # Only pcap's reader knows these two by their number.
        groups = [[name] for name in ("erf", "pktap-of-macos")]
        groups.append([name for name in files if [name] not in groups])
        for names in groups:
            mixed = Pcapng()
            for index, name in enumerate(names):
                mixed.interface(CARRIERS[name][0]).packet(index, 0, CARRIERS[name][1](d))
            path = files[names[0]] if len(names) == 1 else self.file(mixed.data)
            found = subprocess.run(["tshark", "-r", path, "-Tfields", "-Eoccurrence=l", "-eudp.payload"],
                                   capture_output=True, text=True, check=True).stdout.splitlines()
            self.assertEqual([name for name, line in zip(names, found, strict=True) if line != d.payload.hex()], [])

    def test_the_faults_are_found_at_the_same_packets(self):
        self.assertEqual(self.assert_finds_the_faults(CARRIERS | BEYOND_WIRESHARK), [])

    def test_a_header_that_is_not_understood_is_searched_and_named(self):
        self.assertEqual(len(self.assert_finds_the_faults(SEARCHED)), 1)
        for name, carrier in SEARCHED.items():
            self.assertIn(f"a search found datagrams in 9 packets of {name}",
                          self.check(wrapped(clean_game()[:9], *carrier))["text"])

    def test_a_search_passes_over_what_icmp_quotes(self):
        report = self.check(wrapped(clean_game()[:9], 147, lambda d: ipv4(d, b"\3\3" + bytes(6) + ipv4(d), 1)))
        self.assertEqual(report["status"], 3)

    def test_a_game_may_use_the_port_of_a_tunnel(self):
        ports = 1701, 2152, 4500, 4754, 4789, 5247, 6635, 37008
        game = [d._replace(destination_port=port) for d, port in zip(clean_game(), ports)]
        self.assertEqual(self.check(forms.plain(game))["datagrams"], len(ports))

    def test_every_datagram_of_an_aggregate_is_judged(self):
        game, expected = faulty_game()
        frames = [(game[at].us, aggregate(game[at:at + 100])) for at in range(0, len(game), 100)]
        report = self.check(pcap(frames, WIFI))
        self.assertEqual(violations(report), [(rule, (at - 1) // 100 + 1, peer) for rule, at, peer in expected])

    def test_capwap_fragments_are_joined(self):
        def pieces(number, d):
            return [(d.us, in_udp(d, 5247, struct.pack("!3BBHH", 0, 0x10, 2, flags, number, at) + part))
                    for flags, at, part in ((0xc0, 48, framed(d)[48:]), (0x80, 0, framed(d)[:48]))]
        game = clean_game()
        report = self.check(pcap([piece for number, d in enumerate(game) for piece in pieces(number, d)]))
        self.assertEqual((report["status"], report["datagrams"]), (0, len(game)))

    def test_what_could_not_be_opened_is_named_when_nothing_is_found(self):
        d, noise = clean_game()[0], random.Random(1).randbytes(90)
        file = Pcapng().interface(RAW_IP).interface(ETHERNET).interface(WIFI)
        for interface, frame in [(0, outer(d, noise, 50))] * 3 + [(0, in_udp(d, 51820, noise))] * 2 + [
                (0, outer(d, h("0000 1234") + noise, 47)), (1, ethernet(noise, "88e5 0c")), (2, wifi(noise, "8841"))]:
            file.packet(interface, 0, frame)
        path = self.file(file.data)
        for command in (["check"], ["why"], ["replay", "--as", 1, "--listen", "127.0.0.1:0"]):
            result = run("ghost-conform", command[0], path, *command[1:])
            self.assertEqual(result.returncode, 3)
            self.assertIn("the capture has 6 packets of link type 101 (raw IP), 1 packet of link type 1 (Ethernet), "
                          "1 packet of link type 105 (802.11); not opened: 3 packets of IP protocol 50 (ESP), "
                          "2 packets of UDP port 51820 (WireGuard), 1 packet of GRE type 0x1234, "
                          "1 packet of EtherType 0x88e5 (MACsec), 1 packet of encrypted 802.11\n",
                          result.stdout + result.stderr)


class Damage(CheckTest):
    def test_a_damaged_frame_is_nobodys_fault_and_hides_no_fault(self):
        game, expected = faulty_game()
        self.assertEqual(self.check(wrapped(clean_game(), ETHERNET, lambda d: flipped(framed(d))))["status"], 1)
        for name, (link, sound, damaged) in DAMAGE.items():
            with self.subTest(name):
                report = self.check(pcap([(d.us, wrap(d)) for index, d in enumerate(game)
                                          for wrap in [damaged] * (index % 10 == 0) + [sound]], link))
                self.assertEqual([(rule, peer) for rule, _, peer in violations(report)],
                                 [(rule, peer) for rule, _, peer in expected])
                self.assertIn(f"skipped {(len(game) + 9) // 10} damaged packets", report["text"])

    def test_checksums_that_are_wrong_for_a_whole_sender_are_no_damage(self):
        game = clean_game()
        report = self.check(wrapped(game, ETHERNET,
                                    lambda d: ethernet(ipv4(d)) if d.source == game[-1].source else summed(d)))
        self.assertEqual((report["datagrams"], report["missing_evidence"]), (len(game), []))

    def test_a_frame_that_was_cut_on_its_way_is_nobodys_fault(self):
        for name, carrier in CROPPED.items():
            with self.subTest(name):
                report = self.check(wrapped(clean_game(), *carrier))
                self.assertEqual((violations(report), report["datagrams"]), ([], len(clean_game())))
                self.assertGreater(report["truncated"], 100)

    def test_an_fcs_in_place_of_the_last_bytes_is_found_on_an_interface_that_has_them(self):
        """The first interface has shown by then that it has none."""
        game = clean_game()
        file = Pcapng().interface(ETHERNET).interface(ETHERNET)
        for d in game[:300]:
            file.packet(0, d.us, framed(d))
        for d in game[300:]:
            file.packet(1, d.us, with_fcs(framed(d)[:-4]))
        report = self.check(file.data)
        self.assertEqual((violations(report), report["truncated"]), ([], len(game) - 300))
        self.assertGreater(len(game), 600)


class Compression(CheckTest):
    def test_zstd_and_lz4_are_read_whole_in_members_or_cut(self):
        game, expected = faulty_game()
        whole = forms.plain(game)
        for tool in ("zstd", "lz4"):
            with self.subTest(tool):
                first, second = (subprocess.run([tool, "-c"], input=part, capture_output=True, check=True).stdout
                                 for part in (whole[:9999], whole[9999:]))
                report = self.check(first + second)
                if "this build cannot read" in report["text"]:
                    self.skipTest(f"built without {tool}")
                self.assertEqual((violations(report), "cut short" in report["text"]), (expected, False))
                self.assertIn("cut short", self.check(first + second[:-2])["text"])
                self.assertIn(f"the {tool} compression is damaged", self.check(first + b"\1" + second)["text"])


if __name__ == "__main__":
    unittest.main()
