"""Compiles only a mutant's changed files, and links them ahead of the libraries of an existing build."""
from __future__ import annotations

import json
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from .patches import SOURCE, Mutant, MutantError, apply

ADAPTER = "ghost-adapter"
PROGRAM = "ghost_program"


def execute(command: list[str], folder: Path, what: str) -> str:
    try:
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise MutantError(f"{what}: cannot run {command[0]}: {error.strerror}") from error
    if result.returncode:
        lines = (result.stderr + result.stdout).splitlines() or [f"exit status {result.returncode}"]
        raise MutantError(f"{what}: {next((line for line in lines if 'error' in line), lines[0])}")
    return result.stdout


def with_output(command: list[str], output: Path) -> list[str]:
    at = command.index("-o") + 1
    return [*command[:at], str(output), *command[at + 1:]]


def object_of(path: str, scratch: Path) -> Path:
    return (scratch / path.replace("/", "_")).with_suffix(".o")


class Build:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.conform = self.folder / "bin" / "ghost-conform"
        self.ghost = self.folder / "bin" / "ghost"
        if not self.conform.is_file():
            raise MutantError(f"{self.conform} is not built; name the build folder with --build")
        entries = json.loads((self.folder / "compile_commands.json").read_text(encoding="utf-8"))
        self.compilations = {Path(entry["file"]).resolve(): entry for entry in entries}
        self.links: dict[str, tuple[list[str], Path]] = {}

    def link_command(self, target: str) -> tuple[list[str], Path]:
        """The build's own, and the folder that it runs in."""
        if target not in self.links:
            if (self.folder / "build.ninja").is_file():
                commands = execute(["ninja", "-t", "commands", target], self.folder, target)
                parts = commands.splitlines()[-1].split(" && ")
                self.links[target] = shlex.split(next(part for part in parts if " -o " in part)), self.folder
            else:
                script = next(self.folder.rglob(f"CMakeFiles/{target}.dir/link.txt"))
                self.links[target] = shlex.split(script.read_text(encoding="utf-8")), script.parents[2]
        return self.links[target]

    def compile(self, origin: Path, path: str, text: str, scratch: Path) -> Path:
        original = SOURCE / path
        entry = self.compilations.get(original)
        if not entry:
            raise MutantError(f"{origin}: {path} is not part of the build in {self.folder}")
        copy = object_of(path, scratch).with_suffix(original.suffix)
        copy.write_text(text, encoding="utf-8")
        command = [str(copy) if word == entry["file"] else word for word in shlex.split(entry["command"])]
        command = with_output(command, copy.with_suffix(".o")) + ["-O0", "-w", "-iquote", str(original.parent)]
        execute(command, Path(entry["directory"]), f"{origin} does not compile")
        return copy.with_suffix(".o")

    def link(self, origin: Path, first: list[str], target: str, output: Path) -> None:
        """With `first` ahead of the target's own objects and libraries."""
        command, folder = self.link_command(target)
        command = [word for word in command if "--dependency-file" not in word]
        command = with_output([command[0], *first, *command[1:]], output.resolve())
        execute(command, folder, f"{origin} does not link; is the target {target} built?")

    def make(self, mutant: Mutant, target: str, output: Path) -> None:
        with tempfile.TemporaryDirectory(prefix="ghost-mutant-") as scratch:
            objects = [str(self.compile(mutant.file, path, text, Path(scratch)))
                       for path, text in apply(mutant).items()]
            self.link(mutant.file, objects, target, output)


def default_build() -> Path:
    return Path(os.environ.get("GHOST_BUILD_DIR", SOURCE / "build"))
