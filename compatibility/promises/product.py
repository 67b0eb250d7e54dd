"""Runs the programs of one build, in a scratch copy of a release's samples."""
from __future__ import annotations

import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

RELEASES = Path(__file__).resolve().parents[1] / "releases"
TRUST_MODES = ("open", "keyed", "signed")


@dataclass
class Product:
    build: Path
    source: Path
    folder: Path

    def command(self, line: str) -> list[str]:
        """A word in capitals stands for a program that the first word starts."""
        ghost = str(self.build / "bin" / "ghost")
        programs = {"REFERENCE": [ghost, "adapter"],
                    "BEGINNER": [sys.executable, str(self.source / "examples" / "first_adapter.py")],
                    "QUITTER": ["sh", "-c", 'echo bye >&2; head -n 1 | "$0" adapter', ghost],
                    "GHOST": [ghost]}
        name, *words = line.split()
        return [str(self.build / "bin" / name), *(part for word in words for part in programs.get(word, [word]))]

    def run(self, line: str, *more: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([*self.command(line), *more], cwd=self.folder, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, errors="replace", timeout=600)

    def output(self, line: str) -> str:
        result = self.run(line)
        if result.returncode:
            raise RuntimeError(f"{line}: exit status {result.returncode}: {result.stderr}")
        return result.stdout

    def report(self, line: str) -> Any:
        result = self.run(line)
        if not result.stdout:
            raise RuntimeError(f"{line}: no report: {result.stderr}")
        return json.loads(result.stdout)


@contextmanager
def product_with(samples: Path, build: Path, source: Path) -> Iterator[Product]:
    with tempfile.TemporaryDirectory(prefix="ghost-promises-") as scratch:
        yield Product(build, source, Path(shutil.copytree(samples, Path(scratch, "samples"))))
