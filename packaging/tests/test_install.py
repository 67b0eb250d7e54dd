"""Installs this build, moves it, and uses it. scripts/try-install is the long form."""
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

from programs import BUILD, SOURCE

HIDE_AND_RUN = 'mount -t tmpfs none "$1"; test ! -e "$2" || mount -t tmpfs none "$2"; shift 2; exec "$@"'


def output_of(*command, **options):
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert result.returncode == 0, result.stdout[-4000:]
    return result.stdout


def without_the_checkout():
    """A prefix for a command, or none if this user may not mount."""
    hide = ["unshare", "--mount", "sh", "-ec", HIDE_AND_RUN, "sh", BUILD, SOURCE]
    if subprocess.run([*hide, "true"], capture_output=True).returncode == 0:
        return hide
    print("the checkout stays visible: hiding it needs the right to mount")
    return []


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.prefix = cls.folder / "moved here"
        output_of("cmake", "--install", BUILD, "--prefix", cls.folder / "first")
        (cls.folder / "first").rename(cls.prefix)

    def test_the_programs_and_the_library_work(self):
        script = shutil.copy(Path(__file__).with_name("use-installed"), self.folder)
        cases = sorted(self.prefix.glob("share/ghost/pcaps/*/*.case"))[:1]
        names = [f"{case.parent.name}/{case.stem}" for case in cases]
        output_of(*without_the_checkout(), script, self.prefix, *names, cwd=self.folder)

    def test_the_library_exports_its_headers_and_nothing_else(self):
        headers = "".join(path.read_text() for path in self.prefix.glob("include/ghost/*.h"))
        declared = set(re.findall(r"^GHOST_API [^(;]*?(\w+)\(", headers, re.MULTILINE))
        library, = self.prefix.glob("lib*/**/libghost.so")
        exported = output_of("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()
        self.assertIn("ghost_create", declared)
        first = (SOURCE / "compatibility/releases/1.0.0/offered/symbols.txt").read_text().split()
        versioned = {f"{name}@@GHOST_1.{0 if f'{name}@GHOST_1.0' in first else 1}" for name in declared}
        self.assertEqual(set(exported), versioned | {"GHOST_1.0", "GHOST_1.1"})
        needed = re.findall(r"NEEDED +lib(\w+)", output_of("objdump", "--private-headers", library))
        self.assertEqual(set(needed), {"sodium", "c"})
        defined = output_of("nm", "--extern-only", "--defined-only", library.with_suffix(".a"))
        self.assertEqual(re.findall(r" \w (?!ghost_)(\S+)", defined), [])

    def test_each_header_compiles_alone(self):
        for header in self.prefix.glob("include/ghost/*.h"):
            output_of("cc", "-std=c99", "-Wall", "-Wpedantic", "-Werror", "-fsyntax-only",
                      "-I", self.prefix / "include", header)

    def test_each_program_has_a_man_page_with_every_option(self):
        for program in (self.prefix / "bin").iterdir():
            page = (self.prefix / "share/man/man1" / f"{program.name}.1").read_text().replace("\\-", "-")
            helps = [output_of(program, "--help")]
            for command in re.findall(r"^  (\w+)  ", helps[0].partition("Commands:")[2], re.MULTILINE):
                helps.append(output_of(program, command, "--help"))
            for option in re.findall(r"--[a-z-]+", "".join(helps)):
                self.assertIn(option, page, program.name)

    def test_no_text_names_the_checkout(self):
        for path in self.prefix.rglob("*"):
            if path.suffix in (".cmake", ".pc") or path.parent.name == "man1" or path.name == "ghost-shark":
                self.assertNotIn(os.fspath(SOURCE) + "/", path.read_text(), path)


if __name__ == "__main__":
    unittest.main(verbosity=2)
