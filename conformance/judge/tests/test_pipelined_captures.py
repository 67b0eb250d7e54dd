"""`check` on pipelined games."""
import json
import tempfile
import unittest
from pathlib import Path

from programs import program, run

ARENA = """ghost-scenario 1
peers 3
duration 2500ms
preset lan
game range everywhere
link all delay 8ms to 10ms, loss 1%
at 1600ms cheat 2 {}
"""


class PipelinedGames(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.capture = self.folder / "game.pcapng"

    def report(self):
        return json.loads(run("ghost-conform", "check", self.capture, "--json", "-").stdout)

    def test_each_cheat_is_laid_at_the_cheat_s_door_alone(self):
        # To look ahead is to submit a move late, which breaks no MUST. It earns a boot, and nothing else.
        for cheat, broken in (("change-reveal", "LOCKSTEP-6"), ("abandon", "PIPELINE-6"), ("copy", "LOCKSTEP-6"),
                              ("teleport", "STATE-4"), ("race", "CATCHUP-3"), ("withhold", "PIPELINE-7"),
                              ("look-ahead", None)):
            with self.subTest(cheat):
                scenario = self.folder / "cheat.scenario"
                scenario.write_text(ARENA.format(cheat), encoding="utf-8")
                self.assertEqual(run("ghost", "sim", scenario, "--write", self.capture).returncode, 0)
                found = self.report()["violations"]
                self.assertEqual({each["peer"] for each in found}, {2} if broken else set())
                self.assertIn(broken, [each["requirement"] for each in found] or [None])

    def test_digests_that_differ_are_reported_and_are_no_violation(self):
        played = run("ghost-conform", "run", "--quick", "pipeline/digest-differs-in-one-byte", "--write", self.capture,
                     "--", program("ghost"), "adapter", cwd=self.folder)
        self.assertEqual(played.returncode, 0, played.stdout)
        report = self.report()
        self.assertEqual(report["verdict"], "pass")
        # Only peers 1 and 10 have one digest.
        pairs = [[low, high] for low in range(1, 11) for high in range(low + 1, 11) if (low, high) != (1, 10)]
        self.assertEqual(sorted(sorted(each["peers"]) for each in report["divergences"]), pairs)
        self.assertEqual({each["frame"] for each in report["divergences"]}, {110})
        text = run("ghost-conform", "check", self.capture).stdout
        self.assertIn("peer 3 differs from that of peer 2: their digests first differ for frame 110", text)
        self.assertIn(f"State digests came to differ {len(pairs)} times", text)


if __name__ == "__main__":
    unittest.main()
