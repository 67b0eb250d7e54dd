"""No output of any command destroys a key file or the command's own input."""
import os
import re
import shutil
import subprocess
import unittest

from games import GameTest, is_built
from programs import SOURCE, program, run

SCENARIO = "ghost-scenario 1\npeers 2\nduration 300ms\n"
# Every other option that takes a file is taken for an output, so a new one cannot be missed.
INPUTS = {"--key", "--keys", "--known-failures", "--server"}


def commands():
    for name in filter(is_built, ("ghost", "ghost-conform")):
        for command in re.findall(r"^  (\w+)  ", run(name, "--help").stdout, re.MULTILINE):
            yield name, command
    if is_built("ghost-bench"):
        yield "ghost-bench",


class Outputs(GameTest):
    def setUp(self):
        super().setUp()
        run("ghost", "key", self.folder / "keys")
        (self.folder / "mine").write_text(SCENARIO)

    def call(self, *command, stdin=subprocess.DEVNULL):
        return run(*command, cwd=self.folder, stdin=stdin)

    def assert_spared(self, name, cause, *command, **options):
        before = (self.folder / name).read_bytes()
        result = self.call(*command, **options)
        self.assertEqual(result.returncode, 2, command)
        self.assertIn(cause, result.stderr, command)
        self.assertEqual((self.folder / name).read_bytes(), before, command)

    def test_every_output_option_spares_a_key_file(self):
        tried = 0
        for command in commands():
            usage = run(*command, "--help").stdout
            operands = ["mine"] if re.search(r"\[OPTION\.\.\.\] \w", usage) else []
            for option in set(re.findall(r"^  .{4}(--[\w-]+) (?:FILE|OUT) ", usage, re.MULTILINE)) - INPUTS:
                self.assert_spared("keys", "is a key file" if option == "--key-log" else "holds the keys",
                                   *command, *operands, option, "keys")
                tried += 1
        self.assertGreaterEqual(tried, 11)

    def test_spellings_links_and_encodings_make_no_difference(self):
        for name, cause in (("keys", "holds the keys"), ("mine", "is an input")):
            os.symlink(name, self.folder / f"{name}.soft")
            os.link(self.folder / name, self.folder / f"{name}.hard")
            for path in (f"./{name}", f"../{self.folder.name}//{name}", self.folder / name, f"{name}.soft",
                         f"{name}.hard"):
                self.assert_spared(name, cause, "ghost", "sim", "mine", "--json", path)
        self.assert_spared("mine", "is an input", "ghost", "sim", "mine", "--key-log", "mine.soft")
        with open(self.folder / "mine") as scenario:
            self.assert_spared("mine", "is an input", "ghost", "sim", "-", "--json", "mine", stdin=scenario)
        (self.folder / "wide").write_text("# ours\n" + (self.folder / "keys").read_text(), encoding="utf-16")
        self.assert_spared("wide", "holds the keys", "ghost", "sim", "mine", "--write", "wide")
        os.symlink("new", self.folder / "new.soft")
        self.assert_spared("mine", "both write", "ghost", "sim", "mine", "--key-log", "new.soft", "--write", "new")
        self.assertEqual(self.call("ghost", "sim", "mine", "--json", os.devnull, "--write", os.devnull).returncode, 0)

    def test_a_key_log_grows_and_is_never_replaced(self):
        (self.folder / "mine").write_text(SCENARIO + "trust keyed\n")
        for seed in (1, 2):
            self.assertEqual(self.call("ghost", "sim", "mine", "--seed", seed, "--key-log", "log").returncode, 0)
        self.assertEqual((self.folder / "log").read_text().count("\ngame "), 2)
        self.assert_spared("log", "holds the keys", "ghost", "sim", "mine", "--json", "log")

    @unittest.skipUnless(is_built("ghost-conform"), "ghost-conform is not built")
    def test_what_the_suite_reads_and_runs_is_spared(self):
        self.assertEqual(self.call("ghost-conform", "list", "--quick", "--json", "list").returncode, 0)
        self.assert_spared("mine", "is an input", "ghost-conform", "run", "--json", "mine", "--", "sh", "./mine")
        self.call("ghost", "sim", "mine", "--write", "game")
        self.call("ghost-conform", "check", "game", "--json", "report")
        self.assert_spared("report", "is an input", "ghost-conform", "check", "./report", "--json=report")
        shutil.copy(next((SOURCE / "pcaps").glob("*/*.script")), self.folder / "case.script")
        self.assertEqual(self.call("ghost-conform", "compile", "case.script").returncode, 0)
        self.assert_spared("case.pcapng", "is an input", "ghost-conform", "run", "./case.case", "--write",
                           "case.pcapng", "--", program("ghost"), "adapter")
        os.replace(self.folder / "keys", self.folder / "case.case")
        self.assert_spared("case.case", "holds the keys", "ghost-conform", "compile", "case.script")


if __name__ == "__main__":
    unittest.main(verbosity=2)
