"""`check` on the exchanges of the Ghost cases, which reach corners that random games seldom do."""
import json
import tempfile
import unittest
from pathlib import Path

from programs import program, run


class Exchanges(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.capture = Path(folder.name) / "exchange.pcapng"

    def record(self, case):
        result = run("ghost-conform", "run", "--quick", case, "--write", self.capture, "--", program("ghost"),
                     "adapter", cwd=self.capture.parent)
        self.assertEqual(result.returncode, 0, result.stdout)

    def violations(self, peer):
        report = json.loads(run("ghost-conform", "check", self.capture, "--peer", peer, "--json", "-").stdout)
        return [f"{found['requirement']}: {found['message']}" for found in report["violations"]]

    def test_cheats_are_laid_at_their_own_door(self):
        for case, peer, expected in (
                ("ban/changed-reveal", 2, "LOCKSTEP-6: the REVEAL for frame 102 does not hash"),
                ("ban/abandoned", 3, "LOCKSTEP-6: the COMMIT for frame 5 is followed by a MOVE"),
                ("ban/order", 2, "STATE-4: message 13 plays frame 5, in which the peer has already moved"),
                ("ban/order", 4, "STATE-1: message 13 goes back from frame 5 to frame 4"),
                ("ban/counter", 2, "STATE-4: the move for frame 7 has counter 3, expected 2"),
                ("ban/speed", 3, "STATE-4: the move for frame 6 is a step of 1.001 l"),
                ("boot/unreadable", 3, "critical field is unknown"),
                ("catchup/racing-is-no-target", 2, "CATCHUP-3: opened frame 5000")):
            with self.subTest(expected):
                self.record(case)
                self.assertIn(expected, "\n".join(self.violations(peer)))

    def test_decisions_are_told_once_with_their_numbers(self):
        for case, expected in (
                ("boot/slow-hold-delay", "peer 1 drops peer 2 at frame 102 (profile): mean 30.0 + sd 0.0 ms > "
                                         "threshold 25 ms; sphere touching the boot radius at frame 102"),
                ("respawn/figure-3", "peer 1 respawns peer 3 at frame 11: mean 10.0 + sd 0.0 ms <= threshold 25 ms; "
                                     "sphere 2.0 l outside the boot radius at frame 11"),
                ("catchup/partial-skip", "peer 1 catches up from frame 100 to frame 109, and skips 8"),
                ("ban/counter", "peer 1 bans peer 2: a message of it failed the test `counter`"),
                ("team/bond", "peer 1 takes peer 2 as a teammate"),
                ("team/bond", "peer 1 is no longer a teammate of peer 2"),
                ("team/aggrieved", "peer 1 refuses peer 3, which dropped it in lockstep"),
                ("team/aggrieved", "peer 1 no longer refuses peer 3")):
            with self.subTest(expected):
                self.record(case)
                self.assertEqual(run("ghost-conform", "check", self.capture, "--events").stdout.count(expected), 1)


if __name__ == "__main__":
    unittest.main()
