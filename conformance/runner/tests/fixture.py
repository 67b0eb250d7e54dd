"""A scratch folder in which tests write scripts and run them."""
import json
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

from programs import program, run

REFERENCE = [program("ghost"), "adapter"]
DELIVERY = """
    title A message is delivered
    tests DELIVER-1
    peer 2
    100ms 2 message hello
    +0    expect event message peer=2 data=hello
"""


def mock(*arguments):
    return [sys.executable, "-S", str(Path(__file__).with_name("mock_adapter.py")), *map(str, arguments)]


class CaseTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="cases é ")
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)
        self.folder = self.scratch / "mine"
        self.folder.mkdir()

    def conform(self, *arguments, **options):
        return run("ghost-conform", *arguments, cwd=self.scratch, **options)

    def write_script(self, text, name="one"):
        path = self.folder / f"{name}.script"
        path.write_text("ghost-script 1\n" + textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    def compile(self, text, name="one"):
        done = self.conform("compile", self.write_script(text, name))
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return self.folder / f"{name}.case"

    def play(self, *options, command=REFERENCE, status=0):
        """Runs the scratch folder's cases, and returns the JSON report."""
        patience = [] if "--timeout" in options else ["--timeout", "2min"]
        self.done = self.conform("run", self.folder, "--quick", "--json", "report.json", *patience, *options,
                                 "--", *command)
        self.assertEqual(self.done.returncode, status, self.done.stdout + self.done.stderr)
        return json.loads((self.scratch / "report.json").read_text(encoding="utf-8"))

    def assert_refused(self, done, *parts):
        self.assertEqual((done.returncode, done.stderr.count("\n")), (2, 1), done.stderr)
        for part in parts:
            self.assertIn(part, done.stderr)
