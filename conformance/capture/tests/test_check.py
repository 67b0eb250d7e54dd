"""The options, outputs and failures of `ghost-conform check`."""
import json
import resource
import signal
import socket
import subprocess
import sys
import unittest
from pathlib import Path

import forms
import frames
from games import SCENARIO, CheckTest, clean_game, faulty_game, violations
from programs import program, run


class Reports(CheckTest):
    def test_a_violation_gives_the_packet_the_peer_and_the_requirement(self):
        game, expected = faulty_game()
        result = run("ghost-conform", "check", self.file(forms.plain(game)), "--table")
        self.assertEqual((result.returncode, result.stderr), (1, ""))
        for requirement, packet, peer in expected:
            self.assertIn(f"packet {packet}: peer {peer} violates {requirement}: ", result.stdout)
            self.assertRegex(result.stdout, f"\n{requirement} .*FAIL")
        self.assertIn("| Every datagram sent is well-formed.", result.stdout)
        self.assertTrue(result.stdout.endswith("FAIL: 2 violations: WIRE-1 (1), MATRIX-3 (1)\n"))

    def test_each_peer_has_its_own_outcomes(self):
        game, [(requirement, _, culprit), _] = faulty_game()
        outcomes = {peer["peer"]: peer["outcomes"] for peer in self.check(forms.plain(game))["peers"]}
        self.assertEqual({peer: each[requirement] for peer, each in outcomes.items()},
                         {peer: "violated" if peer == culprit else "held" for peer in range(4)})
        self.assertEqual(set(outcomes[culprit].values()), {"held", "violated", "not-exercised", "undecidable"})

    def test_one_peer_can_be_judged_alone(self):
        game, expected = faulty_game()
        statuses = [self.check(forms.plain(game), "--peer", peer)["status"] for peer in (expected[0][2], 0, 9)]
        self.assertEqual(statuses, [1, 0, 2])

    def test_require_fails_on_what_was_not_decided(self):
        whole, cut = forms.plain(clean_game()), forms.plain(clean_game(), snapshot=70)
        for data, name, status in [(whole, "link-1", 0), (whole, "i3p", 0), (whole, "ghost", 0), (whole, "signed", 1),
                                   (whole, "CELL-1", 1), (cut, "ghost", 1), (cut, "i3p", 1), (whole, "WIRE-6", 2),
                                   (whole, "everything", 2)]:
            with self.subTest(name, cut=data is cut):
                report = self.check(data, "--require", name)
                self.assertEqual(report["status"], status, report["text"])

    def test_a_flood_of_violations_is_counted_whole_and_shown_in_part(self):
        datagram = faulty_game()[0][faulty_game()[1][0][1] - 1]
        flood = [datagram._replace(payload=datagram.payload[:14] + n.to_bytes(4, "big") + datagram.payload[18:])
                 for n in range(1, 10_051)]
        report = self.check(forms.plain(flood))
        self.assertEqual((report["violation_count"], len(report["violations"])), (10_050, 10_000))
        self.assertEqual(report["text"].count("violates WIRE-1"), 10)

    def test_annotate_keeps_every_packet_and_adds_comments_once(self):
        game, expected = faulty_game()
        source = frames.Pcapng().interface(frames.RAW_IP)
        for datagram in game:
            source.packet(0, datagram.us, frames.ipv4(datagram), b"mine")
        first, second = self.folder / "first", self.folder / "second"
        self.check(source.data, "--annotate", first)
        self.assertEqual(violations(self.check(first.read_bytes(), "--annotate", second)), expected)
        self.assertEqual(first.read_bytes(), second.read_bytes())
        self.assertEqual(frames.datagrams_of(first), game)
        comments = [packet[3] for packet in frames.packets_of(first.read_bytes())]
        self.assertEqual({each[0] for each in comments}, {"mine"})
        self.assertIn("peer 1 joins", sum(comments, []))
        for requirement, packet, peer in expected:
            self.assertIn(f"VIOLATION of {requirement} by peer {peer}: ", "".join(comments[packet - 1]))

    def test_macs_are_verified_with_a_key_log_as_any_editor_saves_it(self):
        capture, log = self.folder / "signed", self.folder / "keys"
        run("ghost", "sim", "-", "--write", capture, "--key-log", log, input=SCENARIO + "trust signed\n")
        without = self.check(capture.read_bytes())
        self.assertEqual((without["status"], without["unverified"]), (0, without["datagrams"]))
        log.write_bytes(("\ufeff" + log.read_text().replace(" ", " \t").replace("\n", " \r\n\r\n")).encode())
        verified = self.check(capture.read_bytes(), "--keys", log, "--require", "KEYED-1")
        self.assertEqual((verified["status"], verified["unverified"], verified["unauthentic"]), (0, 0, 0))
        log.write_text("ghost-keys 1\n\ngame * 12\n")
        self.assertRegex(self.check(capture.read_bytes(), "--keys", log)["text"], "^[^\n]*keys:3: [^\n]*\n$")

    def test_a_forgery_is_held_against_nobody_once_the_keys_show_it(self):
        capture, log = self.folder / "signed", self.folder / "keys"
        run("ghost", "sim", "-", "--write", capture, "--key-log", log, input=SCENARIO + "trust signed\n")
        game = frames.datagrams_of(capture)
        # The last signature before the MAC, in a datagram late enough for the keys to be known.
        at = next(at for at in range(len(game) // 2, len(game)) if b"\x81" == game[at].payload[34:35]
                  and game[at].payload[36 + game[at].payload[35]] == 0x82 and len(game[at].payload) < 250)
        payload = bytearray(game[at].payload)
        payload[-17] ^= 1
        game[at] = game[at]._replace(payload=bytes(payload))
        self.assertEqual(violations(self.check(forms.plain(game))), [("SIGNED-1", at + 1, payload[11])])
        report = self.check(forms.plain(game), "--keys", log)
        self.assertEqual((report["status"], report["unauthentic"]), (0, 1))


class Failures(CheckTest):
    def test_a_wrong_call_gets_one_line_and_harms_no_input(self):
        capture = self.file(forms.plain(clean_game()))
        for arguments in ([], ["-", "-"], [capture, "-i", "lo"], [capture, "--nonsense"], [capture, "--json"],
                          [capture, "--filter", "udp"], [capture, "--annotate", capture], [capture, "--json", capture],
                          [capture, "--json", "-", "--annotate", "-"], [self.folder], [self.folder / "\x1b[2J\n"],
                          [capture, "--annotate", self.folder / "no" / "folder"]):
            with self.subTest(arguments):
                result = run("ghost-conform", "check", *arguments)
                self.assertEqual((result.returncode, result.stdout), (2, ""))
                self.assertRegex(result.stderr, "^ghost-conform check: [^\n\x1b]+\n$")
        self.assertEqual(capture.read_bytes(), forms.plain(clean_game()))

    def test_a_full_disk_is_an_error_and_leaves_a_readable_capture(self):
        capture, copy = self.file(forms.plain(clean_game())), self.folder / "copy"
        result = run("ghost-conform", "check", capture, "--annotate", copy,
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_001, 100_001)))
        self.assertEqual(result.returncode, 2)
        self.assertNotIn("PASS", result.stdout)
        kept = frames.datagrams_of(copy)
        self.assertEqual(kept, clean_game()[:max(len(kept), 1)])
        result = run("ghost-conform", "check", capture, "--json", "/dev/full")
        self.assertEqual(result.returncode, 2)
        self.assertIn("No space left", result.stderr)

    def start(self, *arguments):
        process = subprocess.Popen([program("ghost-conform"), "check", *map(str, arguments)], stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def interrupt_after_the_last_finding(self, process, report, expected):
        self.assertTrue(any(expected[-1][0].encode() in line for line in process.stdout))
        process.send_signal(signal.SIGINT)
        self.assertIn(b"FAIL: 2 violations", process.stdout.read())
        self.assertEqual(process.wait(), 1)
        return violations(json.loads(report.read_text()))

    def test_a_pipe_gives_findings_as_they_occur_and_a_report_on_ctrl_c(self):
        game, expected = faulty_game()
        report = self.folder / "report"
        process = self.start("-", "--json", report)
        process.stdin.write(forms.plain(game[:expected[-1][1]]))
        process.stdin.flush()
        self.assertEqual(self.interrupt_after_the_last_finding(process, report, expected), expected)

    def test_so_does_an_interface(self):
        game, expected = faulty_game()
        report = self.folder / "report"
        with socket.socket(type=socket.SOCK_DGRAM) as wire:
            wire.bind(("127.0.0.1", 0))
            process = self.start("-i", "lo", "--filter", f"udp port {wire.getsockname()[1]}", "--json", report,
                                 "--duration", "2min")
            greeting = process.stderr.readline()
            if b"no permission" in greeting:
                self.skipTest("capturing on loopback needs root")
            self.assertIn(b"Listening on lo", greeting)
            for datagram in game[:expected[-1][1]]:
                wire.sendto(datagram.payload, wire.getsockname())
            self.assertEqual(self.interrupt_after_the_last_finding(process, report, expected), expected)

    def test_a_live_check_sees_frames_that_are_for_other_hosts(self):
        if subprocess.run(["unshare", "-rn", "ip", "link", "add", "type", "bridge"], capture_output=True).returncode:
            self.skipTest("needs a network namespace with a bridge")
        script = Path(__file__).with_name("mirror_port.py")
        found = subprocess.run(["unshare", "-rn", sys.executable, "-B", script], capture_output=True, text=True)
        self.assertEqual(found.stdout.split(), ["20", "0"], found.stderr)

    def test_a_closed_pipe_ends_the_check(self):
        process = self.start("-", "--events")
        process.stdout.close()
        process.stdin.write(forms.plain(clean_game()[:100]))
        process.stdin.flush()
        self.assertEqual(process.wait(60), 2)
        self.assertIn(b"cannot be written", process.stderr.read())


if __name__ == "__main__":
    unittest.main()
