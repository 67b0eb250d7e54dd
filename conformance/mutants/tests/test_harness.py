"""The harness must apply patches after nearby edits, and must be able to fail."""
import sys
import tempfile
import unittest
from pathlib import Path

from programs import BUILD

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from mutation import building, patches, table  # noqa: E402

HEADER = "ghost-mutant 1\nBreaks: LINK-4\nFault: a test\n\n"
DIFF = ("--- a/f.c\n+++ b/f.c\n@@ -1,3 +1,3 @@\n int a(void) {\n-    return x < limit;\n+    return x <= limit;\n }\n")


class Harness(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def mutant(self, text):
        (self.folder / "m.patch").write_text(text)
        return patches.read_mutant(self.folder / "m.patch")

    def patched(self, source):
        (self.folder / "f.c").write_text(source)
        return patches.apply(self.mutant(HEADER + DIFF), self.folder)["f.c"]

    def test_a_patch_survives_new_context_and_new_formatting(self):
        self.assertEqual(self.patched("int renamed(void) {\n  return x <\n     limit;\n  /* new */\n}\n"),
                         "int renamed(void) {\n    return x <= limit;\n  /* new */\n}\n")

    def test_context_chooses_between_equal_lines(self):
        body = "(void) {\n    return x < limit;\n}\n"
        self.assertEqual(self.patched(f"int b{body}int a{body}"), f"int b{body}int a{body.replace('<', '<=')}")

    def test_a_changed_or_ambiguous_line_is_named(self):
        for source in ("int a(void) {\n    return x < new_limit;\n}\n", "return x < limit;\n" * 2):
            with self.assertRaisesRegex(patches.MutantError, r"m\.patch:7: this hunk no longer applies to f\.c"):
                self.patched(source)

    def test_an_unknown_version_or_header_is_refused(self):
        with self.assertRaisesRegex(patches.MutantError, "expected 'ghost-mutant 1'"):
            self.mutant(HEADER.replace("mutant 1", "mutant 2") + DIFF)
        with self.assertRaisesRegex(patches.MutantError, "must have Breaks and Fault"):
            self.mutant(HEADER.replace("Breaks", "Brakes") + DIFF)

    def test_a_capture_line_may_name_another_requirement(self):
        for line, expected in (("Capture: cut-pair", "LINK-4"), ("Capture: cut-pair as LINK-1", "LINK-1")):
            mutant = self.mutant(HEADER.replace("\n\n", f"\n{line}\n\n") + DIFF)
            self.assertEqual((mutant.capture, mutant.captured_as), ("cut-pair", expected))

    def test_a_harmless_change_is_not_caught(self):
        path = "reference/src/i3p/link.c"
        first = (patches.SOURCE / path).read_text().splitlines()[0]
        harmless = self.mutant(f"{HEADER}--- a/{path}\n+++ b/{path}\n@@\n {first}\n+/* harmless */\n")
        outcome = table.try_mutant(building.Build(BUILD), harmless)
        self.assertEqual((outcome.cases, outcome.message), ([], "every case passes"))


if __name__ == "__main__":
    unittest.main()
