#!/usr/bin/env python3
"""`ghost-conform replay` of pipelined games."""
import functools
import unittest

from programs import SOURCE
from recordings import (PYTHON_PEER, REFERENCE, FolderTest, from_mid_game, peer_on, sender, simulate, tampered,
                        thinned)

ARENA = """ghost-scenario 1
peers 3
duration 2900ms
preset lan
game range everywhere
set all window 8
link all delay 20ms to 22ms, loss 1%
"""
OUTAGE = "at 1500ms for 300ms cut 3 and all\n"
WITHHELD = "at 1500ms cheat 3 withhold\n"
CHEAT = "at 1500ms cheat 3 change-reveal\n"


@functools.cache
def game(event, host=2):
    return simulate(ARENA + event, *(("--host", host) if host else ()))


class Pipelined(FolderTest):
    def replay_host(self, capture, *options, **more):
        return self.replay(capture, peer_on(capture, 2), *options, **more)

    def assert_faithful(self, report, requirement):
        self.assertEqual(report["status"], 0, report["text"])
        case = report["cases"][0]
        self.assertIsNone(case["difference"])
        self.assertIn(requirement, case["incident"]["tested"])
        return case

    def test_each_view_of_each_incident(self):
        for event, requirement in ((OUTAGE, "PIPELINE-11"), (WITHHELD, "PIPELINE-11"), (CHEAT, "PIPELINE-10"),
                                   ("", "PIPELINE-13")):
            views = {"host": game(event), "senders": game(event, None)}
            if event:
                views["mid-game"] = from_mid_game(game(event), 1_200_000)
            for name, capture in views.items():
                with self.subTest(name, requirement=requirement):
                    self.assert_faithful(self.replay_host(capture), requirement)

    def test_a_start_in_the_run_before_a_rejoin(self):
        case = self.assert_faithful(self.replay_host(from_mid_game(game(OUTAGE), 2_300_000)), "PIPELINE-13")
        self.assertIn(" in range in frame", case["incident"]["message"])

    def test_made_up_messages_earn_no_ban(self):
        for capture in (game(OUTAGE), from_mid_game(game(OUTAGE), 1_000_000)):
            case = self.replay_host(thinned(capture, 50))["cases"][0]
            self.assertEqual(case["verdict"], "pass")
            self.assertIn("made up to fit their neighbours", case["assumed"][-1])
            self.assertNotIn("PIPELINE-10", case["tested"])

    def test_the_parameters_are_guessed_without_a_game_signal(self):
        capture = [d for d in from_mid_game(game(OUTAGE), 1_200_000) if sender(d) != 65535 and b"pipe" not in d.payload]
        case = self.replay_host(capture)["cases"][0]
        self.assertEqual((case["verdict"], case["incident"]["tested"]), ("pass", ["PIPELINE-11"]))
        self.assertIn("depth 16, range everywhere, rejoin_after 500 ms and frames of 16.0 ms", case["assumed"][0])

    def test_saved_cases_suit_the_python_peer_and_hold_no_data(self):
        for name, event, start, line in (("PIPELINE-11", OUTAGE, 1_200_000, r"drop peer=\d reason=wait"),
                                         ("PIPELINE-13", OUTAGE, 2_300_000, "respawn"),
                                         ("PIPELINE-10", CHEAT, 0, "ban")):
            self.replay_host(from_mid_game(game(event), start), "--save", f"cases/{name}")
            text = (self.folder / f"cases/{name}.case").read_text()
            self.assertRegex(text, rf"tests {name}\n(.*\n)*.* expect event {line}")
            self.assertRegex(text, r"do digest \d+ 0x0{16}\n")
        report = self.conform("run", "--quick", "cases", command=PYTHON_PEER)
        self.assertEqual(report["status"], 0, report["text"])

    def test_an_adapter_without_the_level(self):
        report = self.conform("replay", SOURCE / "pcaps/samples/rejoin.pcapng", "--as", 2,
                              command=tampered("plain-only", REFERENCE))
        self.assertEqual(report["cases"][0]["verdict"], "unsupported")
        self.assertIn("pipeline", report["cases"][0]["reason"])


if __name__ == "__main__":
    unittest.main()
