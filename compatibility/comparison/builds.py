"""The two builds that are compared. A release never changes, so its build and its answers are kept."""
from __future__ import annotations

import gzip
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable

from mutation.building import Build, execute
from mutation.patches import SOURCE, Mutant, MutantError, read_mutant

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ghost"


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:32]


def build_from_history(commit: str) -> Path:
    full = execute(["git", "rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}"], SOURCE,
                   f"'{commit}' is neither a build folder nor a commit of this clone").strip()
    tree = CACHE / "releases" / full
    if not (tree / "built").is_file():
        print(f"Building {commit} in {tree}", file=sys.stderr)
        tree.mkdir(parents=True, exist_ok=True)
        execute(["git", "archive", "--output", str(tree / "source.tar"), full], SOURCE, "git archive")
        execute(["tar", "-xf", "source.tar"], tree, "tar")
        execute(["cmake", "-B", "build", "-G", "Ninja", "-DGHOST_BUILD_TESTS=OFF", "-DGHOST_WERROR=OFF"], tree, "cmake")
        execute(["cmake", "--build", "build"], tree, f"building {commit}")
        (tree / "built").touch()
    return tree / "build"


class Version(Build):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        settings = (self.folder / "CMakeCache.txt").read_text(encoding="utf-8")
        self.source = Path(re.findall(r"^CMAKE_HOME_DIRECTORY:INTERNAL=(.*)$", settings, re.MULTILINE)[0])
        self.cases = self.source / "pcaps"

    def report(self, scratch: Path, command: str, *arguments: str | Path) -> dict[str, Any]:
        """What a command of ghost-conform writes as JSON, with its exit status."""
        file = scratch / "report.json"
        file.unlink(missing_ok=True)
        plain = ["--quick"] if command == "run" and not isinstance(self, Release) else []  # as the release plays
        result = subprocess.run([self.conform, command, *plain, "--json", file.name, *arguments], cwd=scratch,
                                capture_output=True, text=True, errors="replace")
        written = file.read_text(encoding="utf-8") if file.is_file() else ""
        return {"exit status": result.returncode, **(json.loads(written) if written else {"error": result.stderr})}


class Release(Version):
    def __init__(self, build_or_commit: str) -> None:
        super().__init__(Path(build_or_commit) if Path(build_or_commit).is_dir() else
                         build_from_history(build_or_commit))
        self.kept = CACHE / "answers" / digest(self.ghost.read_bytes(), self.conform.read_bytes())
        self.kept.mkdir(parents=True, exist_ok=True)

    def keep(self, name: str, write: Callable[[Path], object]) -> Path:
        """Another comparison may be running, so a file appears whole or not at all."""
        file = self.kept / name
        if not file.is_file():
            with tempfile.TemporaryDirectory(dir=self.kept) as folder:
                write(Path(folder, name))
                Path(folder, name).replace(file)
        return file

    def remembered(self, question: list[str], ask: Callable[[], Any]) -> Any:
        file = self.keep(digest(*map(str.encode, question)),
                         lambda path: path.write_bytes(gzip.compress(json.dumps(ask()).encode(), 1)))
        return json.loads(gzip.decompress(file.read_bytes()))

    def mutants(self) -> list[Mutant]:
        mutants = [read_mutant(file) for file in sorted(self.source.glob("conformance/mutants/patches/*/*.patch"))]
        if not mutants:
            raise MutantError(f"{self.source} has no mutants")
        return mutants

    def faulty_program(self, mutant: Mutant) -> Path:
        command = [sys.executable, "conformance/mutants/run", "build", "--build", str(self.folder), mutant.name]
        return self.keep(mutant.name.replace("/", "."),
                         lambda path: execute([*command, str(path)], self.source, mutant.name))
