"""Checks the model with spin, and that it finds each fault that it is meant to exclude."""
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

MODEL = Path(__file__).resolve().parents[1] / "lockstep.pml"


def first_error(**parameters):
    with tempfile.TemporaryDirectory() as folder:
        for command in (["spin", *(f"-D{name}={value}" for name, value in parameters.items()), "-a", MODEL],
                        ["cc", "-O1", "-DSAFETY", "-DNOREDUCE", "-o", "pan", "pan.c"],
                        ["./pan", "-m100000", "-n"]):
            output = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
    error = re.search(r"pan:1: (?:assertion violated )?(.*) \(at depth", output)
    if error:
        return error[1]
    is_exhaustive = "errors: 0" in output and not re.search("too small|not completed", output)
    return None if is_exhaustive else output


class Model(unittest.TestCase):
    def test_the_standard_keeps_every_property(self):
        self.assertIsNone(first_error())

    def test_one_deadline_serves_until_a_peer_crashes(self):
        self.assertIsNone(first_error(REVEAL_WAIT="MAX_WAIT", DEPTH=6, LAST_FAULT=0))
        self.assertEqual(first_error(REVEAL_WAIT="MAX_WAIT", DEPTH=6, LONGEST_OUTAGE=0), "no_healthy_peer_is_booted")

    def test_two_deadlines_need_frames_in_flight(self):
        self.assertEqual(first_error(DEPTH=1, LONGEST_OUTAGE=0), "no_healthy_peer_is_booted")

    def test_a_hasty_reveal_is_found(self):
        self.assertEqual(first_error(UNANSWERED=1), "no_reveal_is_early")

    def test_without_deadlines_a_crash_is_a_deadlock(self):
        self.assertEqual(first_error(NO_DEADLINES=1, LONGEST_OUTAGE=0), "invalid end state")

    def test_without_rejoining_an_outage_is_for_good(self):
        self.assertEqual(first_error(NO_REJOINING=1), "all_play_together_again")


if __name__ == "__main__":
    unittest.main()
