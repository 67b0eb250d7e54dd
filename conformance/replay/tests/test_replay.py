#!/usr/bin/env python3
"""`ghost-conform replay`, with the reference in its own captures."""
import functools
import unittest

from portability import incidents
from programs import SOURCE, run
from recordings import (PYTHON_PEER, FolderTest, forms, frames, from_mid_game, peer_on, sender, simulate,
                        thinned)

SCENARIO = """ghost-scenario 1
peers 3
duration 3s
world 12
broadcast 24 bytes every 300ms
set all window 10
link all delay 2ms to 4ms, loss 1%
at 400ms for 200ms cut 1 and 3
at 1200ms for 600ms link 3 and all delay 60ms
"""
I3P_ALONE = """ghost-scenario 1
peers 3
duration 2s
game mode i3p
broadcast 30 bytes every 40ms
link all delay 2ms to 9ms, loss 10%
at 800ms for 600ms cut 1 and 3
"""


@functools.cache
def game(extra="", host=None, scenario=SCENARIO, seed=1):
    return simulate(scenario + extra, "--seed", seed, *(("--host", host) if host else ()))


class ReplayTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.peer = peer_on(game(), 2)

    def assert_faithful(self, report, least_decisions=2):
        self.assertEqual(report["status"], 0, report["text"])
        for case in report["cases"]:
            self.assertIsNone(case["difference"])
            self.assertEqual(case["decisions"]["repeated"], case["decisions"]["recorded"])
            self.assertGreaterEqual(case["decisions"]["recorded"], least_decisions)
        return report["cases"][0]

    def assert_refused(self, report, words, status=2):
        self.assertEqual(report["status"], status, report["text"])
        self.assertIn(words, report["text"])
        self.assertEqual(report["text"].count("\n"), 1, report["text"])


class Captures(ReplayTest):
    def test_from_the_host_and_from_the_senders(self):
        for capture in (game(host=2), game()):
            case = self.assert_faithful(self.replay(capture, self.peer, "--require", "RESPAWN-1"), 4)
            self.assertEqual(case["assumed"], [])

    def test_each_form_of_the_same_datagrams(self):
        for name, capture in forms.same_datagrams(game()).items():
            with self.subTest(name):
                self.assert_faithful(self.replay(capture, self.peer), 4)

    def test_a_clock_that_jumps(self):
        host = game(host=2)
        for jump in (-3600 * 10**6, 700_000):
            jumping = [d._replace(us=d.us + jump * (index > len(host) // 2)) for index, d in enumerate(host)]
            self.assert_faithful(self.replay(jumping, self.peer), 4)

    def test_no_form_that_lacks_evidence_fails_the_reference(self):
        peer = sender(game()[-1])
        refused = set()
        for name, capture in forms.partial(game()).items():
            with self.subTest(name):
                report = self.replay(capture, peer)
                self.assertIn(report["status"], (0, 2), report["text"])
                refused |= {name} if report["status"] else set()
        self.assertLessEqual({"outbound-only", "snapshot-70"}, refused)
        self.assertLessEqual(refused, {"outbound-only", "snapshot-70", "snapshot-96", "snapshot-160"})

    def test_mid_game_in_each_trust_mode_with_no_key(self):
        for trust in ("open", "keyed", "signed"):
            with self.subTest(trust):
                host = game(f"trust {trust}\n", 2)
                case = self.assert_faithful(self.replay(from_mid_game(host, 1_000_000), peer_on(host, 2)))
                self.assertIn("made up: a join", case["assumed"][0])

    def test_a_start_while_a_peer_is_booted(self):
        case = self.assert_faithful(self.replay(from_mid_game(game(host=2), 1_700_000), self.peer), 1)
        self.assertTrue(any("is then booted" in line for line in case["assumed"]), case["assumed"])

    def test_messages_that_the_capture_lacks_are_made_up(self):
        report = self.replay(thinned(game(host=2), 10), self.peer)
        self.assertEqual(report["status"], 0, report["text"])
        self.assertIn("made up to fit their neighbours", report["cases"][0]["assumed"][-1])
        self.assertNotIn("ban", (report["cases"][0]["difference"] or {}).get("message", ""))

    def test_i3p_alone(self):
        host = game(host=2, scenario=I3P_ALONE)
        for capture in (host, from_mid_game(host, 900_000), thinned(host, 5)):
            self.assert_faithful(self.replay(capture, peer_on(host, 2), "--require", "FORWARD-1"), 0)

    def test_ipv6(self):
        run("ghost", "sim", "-", "--ipv6", "--write", self.folder / "six", input=SCENARIO)
        self.assert_faithful(self.conform("replay", "six", "--as", 1, "--save", "six-case"))
        self.assertIn("as 1 [2001:db8::201]:27475", (self.folder / "six-case.case").read_text())

    def test_several_games(self):
        both = sorted(game() + game(seed=2), key=lambda d: d.us)
        report = self.replay(both, 1)
        self.assertEqual(len(report["cases"]), 2)
        self.assert_faithful(report)
        self.assert_refused(self.replay(both, 1, "--save", "kept"), "choose it with --game")
        chosen = game(seed=2)[-1].payload[6:10].hex()
        self.assertEqual([case["name"] for case in self.replay(both, 1, "--game", chosen)["cases"]],
                         [f"replay/{chosen}-as-1"])

    def test_standard_input(self):
        (self.folder / "piped").write_bytes(forms.plain(game()))
        with open(self.folder / "piped") as capture:
            self.assert_faithful(self.conform("replay", "-", "--as", self.peer, stdin=capture))

    def test_a_lawful_difference_is_information(self):
        report = self.replay(game(host=2)[:500], self.peer, command=[*PYTHON_PEER, "--pace", "lazy"])
        self.assertEqual(report["status"], 0, report["text"])
        self.assertRegex(report["cases"][0]["difference"]["message"], "the recorded peer respawns peer")

    def test_the_samples_are_clean_and_can_be_replayed(self):
        samples = sorted((SOURCE / "pcaps/samples").glob("*.pcapng"))
        self.assertGreaterEqual(len(samples), 3)
        for sample in samples:
            with self.subTest(sample.name):
                status = run("ghost-conform", "check", sample).returncode
                self.assertEqual(status, 1 if sample.stem == "cheat" else 0)
                self.assertEqual(self.conform("replay", sample, "--as", 2)["status"], 0)

    def test_it_says_what_it_put_to_the_test(self):
        relay = ("replay", SOURCE / "pcaps/samples/relay.pcapng", "--as", 2)
        report = self.conform(*relay)
        case = report["cases"][0]
        self.assertEqual(case["incident"]["tested"], ["FORWARD-1"])
        self.assertLessEqual({"FORWARD-1", "FORWARD-2", "DELIVER-1"}, set(case["tested"]))
        self.assertIn("Put to the test, of the incident: FORWARD-1.", report["text"])
        before_the_cut = self.conform(*relay, "--to", 150)["cases"][0]
        self.assertIsNone(before_the_cut["incident"])
        self.assertNotIn("FORWARD-1", before_the_cut["tested"])

    def test_the_limit_counts_the_signals_of_each_datagram(self):
        """Each is an empty message in 6 bytes, and takes more than that to list."""
        first = next(d for d in game(host=2, scenario=I3P_ALONE) if d.payload[34] == 0x81 and sender(d) != self.peer)
        head = first.payload[:36 + first.payload[35]]
        body = head + (b"\x82\x04" + head[10:12] + b"\x01\x00") * ((1200 - len(head)) // 6)
        body = body[:4] + len(body).to_bytes(2, "big") + body[6:]
        crowded = [first._replace(payload=body[:14] + number.to_bytes(4, "big") + body[18:])
                   for number in range(1, 40_000)]
        self.assert_refused(self.replay(crowded, int.from_bytes(head[12:14], "big")), "limit of 256 MiB")


class Refusals(ReplayTest):
    def test_a_peer_whose_incoming_traffic_is_missing(self):
        self.assert_refused(self.replay(game(host=2), peer_on(game(), 3)), "incoming traffic")

    def test_a_peer_that_is_not_there(self):
        self.assert_refused(self.replay(game(), 9), "peer 9 is not in this capture; it has 1, 2, 3")

    def test_no_traffic(self):
        self.assert_refused(self.replay([game()[0]._replace(payload=b"other")], 1), "no Ghost/I3P traffic", 3)

    def test_wrong_calls_spare_the_capture(self):
        (self.folder / "field.pcapng").write_bytes(forms.plain(game()))
        for options, words in ((("--save", "field"), "would overwrite"),
                               (("--write", "field.pcapng"), "would overwrite"),
                               (("--keep-data",), "needs --save"), (("--at", 5, "--from", 9), "is outside"),
                               (("--game", "xyz"), "--game"),
                               (("--from", 9, "--to", 3), "--to is before")):
            self.assert_refused(self.conform("replay", "field.pcapng", "--as", 1, *options), words)
        self.assert_refused(self.conform("replay", "field.pcapng"), "--as PEER")
        self.assertEqual((self.folder / "field.pcapng").read_bytes(), forms.plain(game()))

    def test_damaged_captures_never_crash_it(self):
        for seed in range(12):
            damaged = [d._replace(payload=with_a_bit_flipped(d.payload, seed + index)) if index % 23 == seed else d
                       for index, d in enumerate(from_mid_game(game(host=2), 100_000 * seed)[:400])]
            report = self.replay(damaged, self.peer)
            self.assertIn(report["status"], (0, 2), report["text"])


def with_a_bit_flipped(payload, seed):
    at = 10 + seed * 7 % (len(payload) - 10)
    return payload[:at] + bytes([payload[at] ^ 1 << seed % 8]) + payload[at + 1:]


class Saving(ReplayTest):
    def test_a_saved_case_is_trimmed_editable_and_runs_from_a_folder(self):
        report = self.replay(game(host=2), self.peer, "--save", "my cases/boot")
        self.assertEqual(report["cases"][0]["saved"], "my cases/boot.case")
        self.assertEqual(self.conform("run", "my cases")["status"], 0)
        case = self.folder / "my cases/boot.case"
        self.assertLess(len(list(frames.packets_of(case.with_suffix(".pcapng").read_bytes()))),
                        len(game(host=2)) / 2)
        self.assertIn("expect event drop", case.read_text())
        case.write_text(case.read_text().replace("expect event drop", "expect no event drop"))
        self.assert_refused(self.replay(game(host=2), self.peer, "--save", "my cases/boot"), "--force")
        self.assertEqual(self.conform("run", "my cases")["status"], 1)

    def test_each_decision_that_at_names_is_saved_with_its_reason_and_suits_the_python_peer(self):
        capture = self.folder / "game.pcap"
        capture.write_bytes(forms.plain(from_mid_game(game(host=2), 700_000)))
        labels = {"profile": "BOOT-1", "wait": "BOOT-3"}
        found = incidents(capture, self.peer)
        self.assertGreaterEqual(len(found), 2)
        for packet, (words, *_) in found.items():
            self.conform("replay", capture, "--as", self.peer, "--at", packet, "--save", f"cases/{packet}")
            text = (self.folder / f"cases/{packet}.case").read_text()
            self.assertEqual(text.count(" expect "), 1, text)
            self.assertIn(f"expect {words} ", text)
            self.assertIn(f"tests {labels.get(words.partition('reason=')[2], 'RESPAWN-1')}\n", text)
        for pace in ("normal", "lazy"):
            report = self.conform("run", "--quick", "cases", command=[*PYTHON_PEER, "--pace", pace])
            self.assertEqual(report["status"], 0, report["text"])

    def test_the_default_is_the_boot_wherever_the_capture_starts(self):
        for start in (300_000, 600_000, 900_000):
            self.replay(from_mid_game(game(host=2), start), self.peer, "--save", "kept", "--force")
            text = (self.folder / "kept.case").read_text()
            self.assertRegex(text, r"tests BOOT-[13]\n(.*\n)*.* expect event drop peer=\d reason=(profile|wait)")
            self.assertNotIn("expect no", text)

    def test_an_incident_that_does_not_come_about_is_no_pass_and_is_not_saved(self):
        """The capture starts too late in the wait for the replay to begin before it."""
        boot = ("replay", SOURCE / "pcaps/samples/boot.pcapng", "--as", 2, "--from", 555, "--at", 568)
        report = self.conform(*boot, "--save", "kept")
        self.assertEqual((report["status"], report["cases"][0]["verdict"]), (2, "error"), report["text"])
        incident = report["cases"][0]["incident"]
        self.assertEqual((incident["requirements"], incident["tested"]), (["BOOT-3"], []))
        self.assertIn("Not put to the test, of the incident: BOOT-3", report["text"])
        self.assertIn("no case is saved", report["text"])
        self.assertIn("the wait for peer 3 may have begun before the capture", report["cases"][0]["reason"])
        self.assertFalse((self.folder / "kept.case").exists())

    def test_nothing_private_is_saved(self):
        host = game("trust signed\n", 2)
        self.assertEqual(self.replay(host, peer_on(host, 2), "--save", "kept", "--at", 900)["status"], 0)
        saved = (self.folder / "kept.pcapng").read_bytes() + (self.folder / "kept.case").read_bytes()
        join = next(d.payload for d in host if d.payload[34] == 0x90 and any(d.payload[44:60]))
        private = {"address": host[0].source, "printed address": b"198.18.", "nonce": join[36:44],
                   "cookie": join[44:60], "public key": join[64:96], "chat": b"\0\0\0\4" + b"b" * 20}
        private |= {f"MAC or signature {index}": d.payload[-size:][:16] for index, d in enumerate(host)
                    for size in (16, 40) if d.payload[-size:][:16].count(0) < 2 and (size == 16 or index < 9)}
        self.assertIn(private["chat"], b"".join(d.payload for d in host))
        self.assertEqual([name for name, secret in private.items() if secret in saved], [])
        self.assertRegex((self.folder / "kept.case").read_text(), r"do move \S+ 0x00000000\n")
        self.replay(host, peer_on(host, 2), "--save", "kept", "--at", 900, "--keep-data", "--force")
        self.assertIn(private["chat"], (self.folder / "kept.pcapng").read_bytes())


if __name__ == "__main__":
    unittest.main()
