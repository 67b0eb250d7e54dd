#!/usr/bin/env python3
"""`ghost-conform explore`. What it makes of mutants is in test_mutants.py."""
import unittest

from recordings import REFERENCE, FolderTest, tampered


class Explore(FolderTest):
    def test_no_false_alarm_on_either_policy(self):
        for seed, policy in ((1, "scored"), (6, "naive")):
            report = self.conform("explore", "--seed", seed, "--games", 5, "--require", "RESPAWN-1",
                                  "--require", "WIRE-4", command=[*REFERENCE, "--policy", policy])
            self.assertEqual(report["status"], 0, report["text"])
            self.assertEqual([case["seed"] for case in report["cases"]], list(range(seed, seed + 5)))
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_preset_gives_pipelined_games(self):
        for preset in ("lan", "internet"):
            report = self.conform("explore", "--preset", preset, "--games", 2, "--require", "PIPELINE-7")
            self.assertEqual(report["status"], 0, report["text"])

    def test_a_seed_gives_one_exchange(self):
        for name in ("first", "second"):
            self.conform("explore", "--seed", 4, "--games", 1, "--write", name)
        self.assertEqual((self.folder / "first").read_bytes(), (self.folder / "second").read_bytes())

    def test_games_fit_the_features(self):
        report = self.conform("explore", "--games", 2, command=tampered("i3p", REFERENCE))
        self.assertEqual([case["verdict"] for case in report["cases"]], ["pass"] * 2, report["text"])

    def test_a_crash_is_shrunk_and_saved(self):
        crashing = tampered("crash", REFERENCE)
        report = self.conform("explore", "--save", "found", command=crashing)
        self.assertEqual(report["status"], 2, report["text"])
        self.assertIn("an unknown signal", report["text"])
        self.assertEqual(self.conform("run", "found", command=crashing)["status"], 2)
        self.assertEqual(self.conform("run", "found")["status"], 0)

    def test_wrong_calls(self):
        for options in (("--udp",), ("--write", "file"), ("--games", 0), ("--save", "")):
            report = self.conform("explore", *options)
            self.assertEqual((report["status"], report["text"].count("\n")), (2, 1), report["text"])


if __name__ == "__main__":
    unittest.main()
