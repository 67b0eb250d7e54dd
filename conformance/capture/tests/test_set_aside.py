"""Evidence that `check` sets aside is counted, and never turns a failure into a pass."""
import struct
import unittest

import forms
import frames
from games import SCENARIO, CheckTest, clean_game, faulty_game, violations
from programs import run

PCAP_HEADER_SIZE = 24


def sender(datagram):
    return struct.unpack_from("!H", datagram.payload, 10)[0]


def cut_and_whole(game, order):
    """`order` takes the cut and the whole packets, and gives those of the capture."""
    cut, whole = ([forms.plain([d], snapshot=size)[PCAP_HEADER_SIZE:] for d in game] for size in (72, 65535))
    return forms.plain([]) + b"".join(order(cut, whole))


class SetAside(CheckTest):
    def assert_undecided(self, report, cause):
        self.assertEqual((report["status"], report["verdict"]), (4, "undecided"), report["text"])
        self.assertIn(cause, report["undecided"][0])
        self.assertIn("UNDECIDED: " + report["undecided"][0], report["text"])
        self.assertNotIn("PASS", report["text"])

    def play(self, trust):
        capture, log = self.folder / "game", self.folder / "keys"
        run("ghost", "sim", "-", "--write", capture, "--key-log", log, input=f"{SCENARIO}trust {trust}\n")
        return frames.datagrams_of(capture), log

    def spoil(self, log, is_wrong):
        lines = [line[:-64] + "5a" * 32 if is_wrong(line.split()) else line for line in log.read_text().splitlines()]
        log.write_text("\n".join(lines) + "\n")

    def test_cut_copies_change_nothing_wherever_they_stand(self):
        def summary(report):
            return (report["status"], report["datagrams"], report["missing"], report["set_aside"],
                    [(requirement, peer) for requirement, _, peer in violations(report)])

        orders = {"each first": lambda cut, whole: sum(map(list, zip(cut, whole)), []),
                  "each second": lambda cut, whole: sum(map(list, zip(whole, cut)), []),
                  "all first": lambda cut, whole: cut + whole}
        for name, order in orders.items():
            with self.subTest(name):
                self.assertEqual(summary(self.check(cut_and_whole(clean_game(), order))),
                                 summary(self.check(forms.plain(clean_game()))))
                game, expected = faulty_game()
                self.assertEqual(summary(self.check(cut_and_whole(game, order)))[-1],
                                 [(requirement, peer) for requirement, _, peer in expected])

    def test_one_peer_seen_only_cut_is_undecided(self):
        game = clean_game()
        data = cut_and_whole(game, lambda cut, whole: [(whole, cut)[sender(d) == 2][i] for i, d in enumerate(game)])
        report = self.check(data)
        self.assert_undecided(report, "from 2 in game")
        self.assertEqual(report["set_aside"]["cut"], report["truncated"])
        self.assertEqual(self.check(data, "--peer", 1)["status"], 0)

    def test_a_wrong_key_is_undecided(self):
        game, log = self.play("keyed")
        self.spoil(log, lambda words: words[:1] == ["game"])
        for options in ([], ["--peer", 1]):
            report = self.check(forms.plain(game), "--keys", log, *options)
            self.assert_undecided(report, "wrong key")
            self.assertEqual(report["set_aside"]["wrong_mac"] + report["datagrams"], len(game))

    def test_a_key_log_that_is_wrong_for_one_link_is_undecided_for_its_peers(self):
        game, log = self.play("signed")
        self.spoil(log, lambda words: words[2:4] == ["1", "2"])
        self.assert_undecided(self.check(forms.plain(game), "--keys", log), "from 1 to 2")
        self.assertEqual([self.check(forms.plain(game), "--keys", log, "--peer", peer)["status"] for peer in (2, 3)],
                         [4, 0])

    def test_forgeries_beside_the_true_datagrams_cost_nothing(self):
        game, log = self.play("keyed")
        flooded = [each for d in game for each in [d] + [d._replace(payload=d.payload[:-1] + bytes([d.payload[-1] ^ n]))
                                                         for n in range(1, 13)] * (0 < sender(d) < 4)]
        report = self.check(forms.plain(flooded), "--keys", log)
        self.assertEqual((report["status"], report["datagrams"]), (0, len(game)), report["text"])

    def test_a_peer_whose_datagrams_cannot_be_read_is_undecided(self):
        def with_critical_signal(payload):
            return payload[:4] + struct.pack("!H", len(payload) + 2) + payload[6:] + b"\xf0\x00"

        for change, key, cause in [(with_critical_signal, "unknown_critical", "critical signal"),
                                   (lambda payload: payload + b"\0", "stray", "malformed")]:
            with self.subTest(key):
                game = [d._replace(payload=change(d.payload)) if sender(d) == 2 else d for d in clean_game()]
                report = self.check(forms.plain(game))
                self.assert_undecided(report, cause)
                self.assertEqual(report["set_aside"][key], sum(sender(d) == 2 for d in game))

    def test_joins_alone_decide_nothing(self):
        self.assert_undecided(self.check(forms.plain(clean_game()[:1])), "decides no requirement")

    def test_a_required_level_names_each_must_that_was_not_judged(self):
        report = self.check(forms.plain(clean_game()), "--require", "i3p")
        gaps = {each["id"]: each["why"] for each in report["not_judged"]}
        self.assertEqual(set(gaps), {each["id"] for each in report["requirements"]
                                     if each["level"] == "i3p" and each["outcome"] != "held"})
        self.assertEqual((gaps["WIRE-2"], gaps["MEMBER-10"]), ("needs-run", "not-exercised"))
        for name in gaps:
            self.assertRegex(report["text"], f"Required and not judged, .* {name}\\b")


if __name__ == "__main__":
    unittest.main()
