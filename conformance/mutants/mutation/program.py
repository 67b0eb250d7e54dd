"""Builds one adapter that holds every generated mutant of the reference's core."""
from __future__ import annotations

import fnmatch
import hashlib
import json
import shlex
import shutil
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, NamedTuple

from .building import ADAPTER, Build, object_of
from .patches import PATCHES, SOURCE, MutantError

PARTS = {"i3p": "reference/src/i3p", "ghost": "reference/src/ghost", "bootstrap": "reference/src/bootstrap",
         "wire": "reference/wire/src"}
SWITCH = PATCHES.parent / "switch.c"


class Generated(NamedTuple):
    name: str  # PART/FILE/FUNCTION/OPERATOR-HASH, and -N from the second occurrence of that text in the function
    operator: str
    line: int
    text: str
    function_digest: str

    @property
    def function(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def file(self) -> Path:
        part, _, stem = self.function.rpartition("/")[0].partition("/")
        return SOURCE / PARTS[part] / f"{stem}.c"


@dataclass
class Program:
    adapter: Path
    mutants: list[Generated]  # by the number that turns each on
    linking: threading.Lock = field(default_factory=threading.Lock)

    def adapter_of(self, build: Build, file: Path) -> Path:
        """With the mutants of one file alone, so that the rest of the reference runs at full speed."""
        objects = [object_of(str(each.relative_to(SOURCE)), self.adapter.parent) for each in (file, SWITCH)]
        adapter = objects[0].with_suffix(".adapter")
        with self.linking:
            if not adapter.is_file():
                link_adapter(build, objects, adapter.with_suffix(".draft"))
                adapter.with_suffix(".draft").replace(adapter)
        return adapter


def link_adapter(build: Build, objects: Iterable[Path], output: Path) -> None:
    build.link(SWITCH, [*map(str, objects), "-Wl,--wrap=write"], ADAPTER, output)


def digest_files(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(file.read_bytes()).digest() for file in files)).hexdigest()[:16]


def parser_flags(build: Build, file: Path) -> list[str]:
    if file not in build.compilations:
        raise MutantError(f"{file} is not part of the build in {build.folder}")
    return [word for word in shlex.split(build.compilations[file]["command"]) if word.startswith(("-I", "-D", "-std"))]


def name_files(globs: list[str]) -> dict[Path, str]:
    """The PART/FILE of each file that a glob matches; of all, if there is none."""
    names = {file: f"{part}/{file.relative_to(SOURCE / path).with_suffix('')}"
             for part, path in PARTS.items() for file in sorted((SOURCE / path).rglob("*.c"))}
    for glob in globs:
        if not fnmatch.filter(names.values(), glob):
            raise MutantError(f"no file matches '{glob}'; their names are like ghost/boot")
    return {file: name for file, name in names.items() if any(fnmatch.fnmatch(name, glob) for glob in globs or ["*"])}


def compile_program(build: Build, names: dict[Path, str], folder: Path, jobs: int) -> list[Generated]:
    try:
        from .operators import rewrite  # here, so that the other commands do without libclang
    except ImportError as error:
        raise MutantError(f"{sys.executable} lacks libclang's bindings, Debian's python3-clang: {error}") from error
    mutants: list[Generated] = []
    texts = {SWITCH: SWITCH.read_text(encoding="utf-8")}
    with ProcessPoolExecutor(jobs) as parsers:
        flags = [parser_flags(build, file) for file in names]
        for file, (found, text) in zip(names, parsers.map(rewrite, names, names.values(), flags)):
            texts[file] = f'#include "{SWITCH.with_suffix(".h")}"\n#define MUTANT_FIRST {len(mutants)}\n{text}'
            mutants += found
    with ThreadPoolExecutor(jobs) as compilers:
        objects = compilers.map(
            lambda file: build.compile(file, str(file.relative_to(SOURCE)), texts[file], folder), texts)
        link_adapter(build, objects, folder / "adapter")
    return mutants


def make_program(build: Build, globs: list[str], work: Path, jobs: int) -> Program:
    """Kept in a folder of `work` until the reference or the operators change."""
    command, link_folder = build.link_command(ADAPTER)
    inputs = [*sorted((SOURCE / "reference").rglob("*.[ch]")), SWITCH, SWITCH.with_suffix(".h"), Path(__file__),
              Path(__file__).with_name("operators.py"),
              *(link_folder / word for word in command if word.endswith((".a", ".o")))]
    names = name_files(globs)
    selection = hashlib.sha256(" ".join(globs).encode()).hexdigest()[:8]
    folder = work / f"program-{selection}-{digest_files(inputs)}"
    index = folder / "mutants.json"
    if not index.is_file():
        for old in work.glob(f"program-{selection}-*"):
            shutil.rmtree(old)
        folder.mkdir(parents=True)
        index.write_text(json.dumps(compile_program(build, names, folder, jobs)), encoding="utf-8")
    return Program(folder / "adapter", [Generated(*row) for row in json.loads(index.read_text(encoding="utf-8"))])
