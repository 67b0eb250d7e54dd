"""Real variants of the reference get the blame that they deserve: none if lawful, and else one headline."""
import json
import sys
import tempfile
import unittest
from pathlib import Path

from programs import BUILD, run

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from mutation import building, patches  # noqa: E402

LAWFUL = patches.PATCHES.with_name("lawful")
STARVES = """ghost-mutant 1
Breaks: LINK-5
Fault: Sends nothing to the second member that it admits

--- a/reference/src/i3p/transmit.c
+++ b/reference/src/i3p/transmit.c
@@ -1 +1 @@
-    ghost_time due = min_of(min_of(member->owed.ack_by, member->owed.extras_by), status_due(peer, member));
+    if (member->slot == 2)
+        return GHOST_NEVER;
+    ghost_time due = min_of(min_of(member->owed.ack_by, member->owed.extras_by), status_due(peer, member));
"""


class Blame(unittest.TestCase):
    build = building.Build(BUILD)

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def make(self, patch, target=building.ADAPTER):
        self.build.make(patches.read_mutant(patch), target, self.folder / "variant")

    def play(self, *options):
        self.done = run("ghost-conform", "run", "--quick", "--quiet", "--timeout", "2min", "--json", "-", *options,
                        "--", self.folder / "variant", cwd=self.folder)
        return json.loads(self.done.stdout)

    def test_lawful_variants_pass(self):
        for name in ("slowest", "no-hints", "eager", "hoarder"):
            with self.subTest(name):
                self.make(LAWFUL / f"{name}.patch")
                self.play("--require", "FORWARD-5", "forward", "link", "matrix", "regressions")
                self.assertEqual(self.done.returncode, 0, self.done.stderr)

    def test_a_server_may_split_its_answer_anywhere(self):
        self.make(LAWFUL / "one-at-a-time.patch")
        self.play("bootstrap", "*/server-*")
        self.assertEqual(self.done.returncode, 0, self.done.stderr)

    def test_what_a_hoarder_avoids_is_no_proof(self):
        self.make(LAWFUL / "hoarder.patch")
        case, = self.play("regressions/gap-below-start")["cases"]
        self.assertEqual((self.done.returncode, case["verdict"], case["avoided"]), (0, "unsupported", True))
        report = self.play("regressions/gap-below-start", "--require", "FORWARD-5")
        self.assertEqual(self.done.returncode, 1)
        self.assertIn({"id": "FORWARD-5", "level": "i3p", "verdict": "untested"}, report["requirements"])

    def test_a_fault_that_breaks_many_requirements_has_one_headline(self):
        (self.folder / "starves.patch").write_text(STARVES)
        self.make(self.folder / "starves.patch")
        report = self.play()
        cause, = report["causes"]
        self.assertIn(cause["requirement"], ("LINK-5", "FORWARD-1", "MEMBER-4"))
        self.assertEqual(cause["cases"], report["totals"]["fail"])
        self.assertGreater(cause["cases"], 40)
        self.assertLess(self.done.stderr.count("\n"), 40)
        self.assertIn({"id": "FORWARD-2", "level": "i3p", "verdict": "error"}, report["requirements"])

    def test_interop_provokes_faults_that_need_a_scene_of_their_own(self):
        self.make(patches.PATCHES / "forward/trusts-the-heard-bit.patch", building.PROGRAM)
        done = run("ghost-conform", "interop", "--port", 0, "--mode", "plain-as", "--write", "game", "--json", "-",
                   "--", self.folder / "variant", "play", "--headless", "{server}", cwd=self.folder)
        self.assertIn("FORWARD-1", {each["requirement"] for each in json.loads(done.stdout)["violations"]})


if __name__ == "__main__":
    unittest.main()
