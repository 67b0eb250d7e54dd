"""The shape of the source: the order of the parts, the includes between folders, and finding a MUST by its id."""
import graphlib
import os
import re
import subprocess
import sys
import tempfile
import unittest
from collections import defaultdict
from pathlib import Path, PurePosixPath

from programs import SOURCE

sys.path.insert(0, str(SOURCE / "conformance" / "mutants"))
from mutation.table import musts  # noqa: E402

CODE = ("reference", "support", "conformance", "dissector", "examples")


def read(folders, *suffixes):
    return {PurePosixPath(file.relative_to(SOURCE)): file.read_text(encoding="utf-8")
            for folder in folders for file in (SOURCE / folder).rglob("*") if file.suffix in suffixes}


def is_test(path):
    return bool({"tests", "fuzz"} & set(path.parts))


def part_of(path):
    top, second = path.parts[:2]
    if top == "reference" and second in ("tests", "fuzz"):
        return "reference/tests"
    return f"{top}/{second}" if top in ("reference", "conformance") else top


def includes(files):
    """Each file, the name that it includes, and the file of the project that this is."""
    public = {str(path).split("/include/")[1]: path for path in files if "/include/" in str(path)}
    for path, text in files.items():
        for name in re.findall(r'^\s*#\s*include ["<](.+)[">]', text, re.MULTILINE):
            near = (PurePosixPath(os.path.normpath(folder / name)) for folder in path.parents)
            found = next((file for file in near if file in files), public.get(name))
            if found:
                yield path, name, found


def climbs(files):
    return [f"{path} includes {name}" for path, name, found in includes(files)
            if ".." in name and part_of(found) != part_of(path)]


def circles(files):
    """Each as the includes that make it."""
    uses = defaultdict(dict)
    for path, name, found in includes(files):
        if found.parent != path.parent and not is_test(path):
            uses[path.parent][found.parent] = f"{path} includes {name}"
    found = []
    while True:
        try:
            graphlib.TopologicalSorter(uses).prepare()
            return found
        except graphlib.CycleError as error:
            folders = error.args[1]
            found.append(", and ".join(uses[user].pop(used) for used, user in zip(folders, folders[1:])))


def unnamed(ids, files):
    named = set(re.findall(r"\b[A-Z]+-\d+\b", "\n".join(text for path, text in files.items() if not is_test(path))))
    return [name for name in ids if name not in named]


class Includes(unittest.TestCase):
    def test_none_climbs_into_another_part(self):
        self.assertEqual(climbs(read(CODE, ".c", ".h")), [])

    def test_no_folders_include_each_other(self):
        self.assertEqual(circles(read(CODE, ".c", ".h")), [])

    def test_both_faults_are_seen(self):
        files = {PurePosixPath(path): text for path, text in {
            "support/src/a/a.h": '#include "b/b.h"',
            "support/src/b/b.h": '#include "../a/a.h"',
            "dissector/src/c.c": '#include "../../support/src/a/a.h"'}.items()}
        self.assertEqual([sorted(circle.split(", and ")) for circle in circles(files)],
                         [["support/src/a/a.h includes b/b.h", "support/src/b/b.h includes ../a/a.h"]])
        self.assertEqual(climbs(files), ["dissector/src/c.c includes ../../support/src/a/a.h"])


class RequirementIds(unittest.TestCase):
    def test_a_search_for_a_must_finds_its_rule_its_case_and_its_code(self):
        self.assertIn("BOOT-3", musts())
        for folder, *suffixes in [("conformance/rules", ".c"), ("pcaps", ".case"), ("reference", ".c", ".h")]:
            with self.subTest(folder):
                missing = unnamed(musts(), read([folder], *suffixes))
                self.assertFalse(missing, f"{folder} never names {' '.join(missing)}")

    def test_a_longer_id_or_a_test_does_not_count(self):
        files = {PurePosixPath("a/b.c"): "WIRE-1 LINK-10", PurePosixPath("a/tests/b.c"): "BOOT-1"}
        self.assertEqual(unnamed(["WIRE-1", "LINK-1", "BOOT-1"], files), ["LINK-1", "BOOT-1"])


class OrderOfParts(unittest.TestCase):
    LAWFUL = {
        "reference": "library(ghost_core include)\nlibrary(ghost_internal src)",
        "support": "library(support include)",
        "conformance/trace": "library(trace include support)",
        "conformance/runner": "library(runner include trace ghost_core)",
    }

    def complaints(self, changes):
        parts = {**self.LAWFUL, **changes}
        with tempfile.TemporaryDirectory() as folder:
            for part, text in parts.items():
                Path(folder, part).mkdir(parents=True)
                Path(folder, part, "CMakeLists.txt").write_text(text + "\n")
            Path(folder, "CMakeLists.txt").write_text("\n".join([
                "cmake_minimum_required(VERSION 3.21)", "project(Parts NONE)",
                "function(library name headers)", "add_library(${name} INTERFACE)",
                "target_include_directories(${name} INTERFACE ${headers})",
                "target_link_libraries(${name} INTERFACE ${ARGN})", "endfunction()",
                *(f"add_subdirectory({part})" for part in parts),
                f'include("{SOURCE}/cmake/Parts.cmake")', "ghost_check_parts()", ""]))
            result = subprocess.run(["cmake", "-G", "Ninja", "-B", "build"], cwd=folder, capture_output=True, text=True)
        return " ".join(result.stderr.split()) if result.returncode else ""

    def test_a_lawful_order_configures(self):
        self.assertEqual(self.complaints({}), "")

    def test_each_breach_stops_the_build(self):
        for part, text, complaint in [
            ("conformance/trace", "library(trace include runner)", "conformance/runner comes after conformance/trace"),
            ("support", "library(support include ghost_core)", "conformance/trace may not use the reference's core"),
            ("conformance/runner", "library(runner include ghost_internal)", "exports more than an include folder"),
            ("conformance/runner", "library(runner ../trace/src)", "reaches into another part"),
            ("conformance/new", "library(new include)", "conformance/new has no place"),
        ]:
            with self.subTest(text):
                self.assertIn(complaint, self.complaints({part: text}))


if __name__ == "__main__":
    unittest.main()
