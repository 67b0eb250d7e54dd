"""Reads the mutants' patches, and applies them so that nearby edits and reformatting do not matter."""
from __future__ import annotations

import fnmatch
import re
from dataclasses import dataclass, field
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]
PATCHES = SOURCE / "conformance" / "mutants" / "patches"
VERSION_LINE = "ghost-mutant 1"


class MutantError(Exception):
    """One line that tells the user what is wrong."""


@dataclass
class Hunk:
    path: str
    line: int  # of the patch
    lines: list[str] = field(default_factory=list)  # each with its " ", "-" or "+"


@dataclass
class Mutant:
    name: str
    file: Path
    breaks: str
    fault: str
    capture: str | None  # the scenario in whose captures the fault must show
    hunks: list[Hunk]
    captured_as: str = ""  # the requirement that those captures prove broken
    unseen: str | None = None  # why `check` does not catch the fault


def read_hunks(file: Path, lines: list[str], start: int) -> list[Hunk]:
    hunks: list[Hunk] = []
    path = ""
    for number, line in enumerate(lines[start:], start + 1):
        if line.startswith("+++ b/"):
            path = line[len("+++ b/"):].strip()
        elif line.startswith("@@") and path:
            hunks.append(Hunk(path, number))
        elif line.startswith(("--- a/", "diff ", "index ")):
            continue
        elif hunks and line[:1] in " +-":
            hunks[-1].lines.append(line or " ")
        elif line:
            raise MutantError(f"{file}:{number}: not a line of a unified diff")
    if not hunks:
        raise MutantError(f"{file}: no change")
    for hunk in hunks:
        if not hunk.path.endswith(".c") or all(line[0] == " " for line in hunk.lines):
            raise MutantError(f"{file}:{hunk.line}: a hunk must change a .c file")
    return hunks


def read_mutant(file: Path) -> Mutant:
    lines = file.read_text(encoding="utf-8-sig").splitlines()
    if not lines or lines[0].strip() != VERSION_LINE:
        raise MutantError(f"{file}:1: expected '{VERSION_LINE}'")
    end = next((at for at, line in enumerate(lines) if not line.strip()), len(lines))
    header = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines[1:end])}
    if not {"Breaks", "Fault"} <= header.keys() <= {"Breaks", "Fault", "Capture", "Unseen"}:
        raise MutantError(f"{file}: the header must have Breaks and Fault, and may have Capture or Unseen")
    scenario, _, requirement = header.get("Capture", "").partition(" as ")
    return Mutant(f"{file.parent.name}/{file.stem}", file, header["Breaks"], header["Fault"], scenario or None,
                  read_hunks(file, lines, end), requirement or header["Breaks"], header.get("Unseen"))


def select(patterns: list[str]) -> list[Mutant]:
    """By name, section, glob or requirement; all of them if there is no pattern."""
    def matches(mutant: Mutant, pattern: str) -> bool:
        return pattern in (mutant.breaks, mutant.file.parent.name) or fnmatch.fnmatch(mutant.name, pattern)

    mutants = [read_mutant(file) for file in sorted(PATCHES.glob("*/*.patch"))]
    for pattern in patterns:
        if not any(matches(mutant, pattern) for mutant in mutants):
            raise MutantError(f"no mutant matches '{pattern}'")
    return [mutant for mutant in mutants if not patterns or any(matches(mutant, p) for p in patterns)]


def find(text: str, lines: list[str]) -> list[re.Match[str]]:
    """Where these whole lines stand, whatever their white space."""
    tokens = re.findall(r"\w+|\S", "\n".join(line[1:] for line in lines))
    pattern = r"^[ \t]*" + r"\s*".join(map(re.escape, tokens)) + r"[ \t]*$"
    return list(re.finditer(pattern, text, re.MULTILINE)) if tokens else []


def apply_hunk(text: str, hunk: Hunk) -> str | None:
    """Uses as much of the context as still matches. None unless that leaves exactly one place."""
    changed = [at for at, line in enumerate(hunk.lines) if line[0] != " "]
    spans = [(first, end) for first in range(changed[0] + 1)
             for end in range(changed[-1] + 1, len(hunk.lines) + 1)]
    for first, end in sorted(spans, key=lambda span: span[0] - span[1]):
        lines = hunk.lines[first:end]
        places = find(text, [line for line in lines if line[0] != "+"])
        if len(places) == 1:
            replacement = "\n".join(line[1:] for line in lines if line[0] != "-")
            return text[:places[0].start()] + replacement + text[places[0].end():]
    return None


def apply(mutant: Mutant, source: Path = SOURCE) -> dict[str, str]:
    """The text of each changed file, by its path in the source tree."""
    texts: dict[str, str] = {}
    for hunk in mutant.hunks:
        original = source / hunk.path
        text = texts.get(hunk.path, original.read_text(encoding="utf-8") if original.is_file() else "")
        patched = apply_hunk(text, hunk)
        if patched is None:
            raise MutantError(f"{mutant.file}:{hunk.line}: this hunk no longer applies to {hunk.path}")
        texts[hunk.path] = patched
    return texts
