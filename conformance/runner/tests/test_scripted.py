"""In the capture of a case, `check` judges the implementation and says that it spares the scripted peers."""
import json
import unittest

from fixture import REFERENCE, CaseTest
from programs import SOURCE

CHEAT = """
    title A step that is too long bans
    tests BAN-2
    ghost
    peer 2
    0.31s 2 move 1 0 + move 2 5000
    +0    expect event ban peer=2
"""
COMMENT = b"ghost-scripted 1 tested=1"


class Scripted(CaseTest):
    def exchange(self, case):
        self.conform("run", case, "--write", "exchange.pcapng", "--timeout", "2min", "--", *REFERENCE)
        return self.scratch / "exchange.pcapng"

    def check(self, capture, *options):
        return json.loads(self.conform("check", capture, "--json", "-", *options).stdout)

    def blamed(self, capture, *options):
        return {each["peer"] for each in self.check(capture, *options)["violations"]}

    def test_nobody_is_blamed_in_any_case_of_the_suite(self):
        cases = sorted((SOURCE / "pcaps").glob("*/*.case"))
        self.assertTrue(cases)
        # Without the game key, a scripted forgery cannot be told from a true datagram.
        (self.scratch / "test.keys").write_text(f"ghost-keys 1\ngame * {bytes(range(32)).hex()}\n")
        for case in cases:
            with self.subTest(case.stem):
                capture = self.exchange(case)
                keys = ["--keys", "test.keys"] if "\ntrust keyed\n" in case.read_text(encoding="utf-8") else []
                self.assertEqual(self.check(capture, *keys)["violations"], [])
                capture.unlink()

    def test_it_is_said_and_a_named_peer_is_judged_all_the_same(self):
        capture = self.exchange(self.compile(CHEAT))
        done = self.conform("check", capture)
        self.assertEqual(done.returncode, 0, done.stdout)
        self.assertIn("Scripted, not judged: everyone but peer 1", done.stdout)
        report = self.check(capture)
        self.assertEqual(report["scripted_but"], 1)
        self.assertNotIn(2, [each["peer"] for each in report["peers"]])
        self.assertEqual(self.blamed(capture, "--peer", 2), {2})

    def test_the_comment_spares_nobody_else(self):
        capture = self.exchange(self.compile(CHEAT))
        whole = capture.read_bytes()
        self.assertIn(COMMENT, whole)
        for old, new in ((b"tested=1", b"tested=2"), (b"scripted 1", b"scripted 2"), (b"tested=1", b"tested=x")):
            with self.subTest(new):
                capture.write_bytes(whole.replace(COMMENT, COMMENT.replace(old, new)))
                self.assertEqual(self.blamed(capture), {2})

    def test_a_comment_that_spares_everyone_is_no_pass(self):
        capture = self.exchange(self.compile(CHEAT))
        capture.write_bytes(capture.read_bytes().replace(COMMENT, COMMENT[:-1] + b"9"))
        self.assertEqual(self.check(capture)["verdict"], "undecided")


if __name__ == "__main__":
    unittest.main()
