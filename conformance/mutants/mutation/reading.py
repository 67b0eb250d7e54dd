"""The reading of the generated mutants that no case catches, and the scores before and after it."""
from __future__ import annotations

from collections import Counter
from itertools import groupby
from pathlib import Path

from .patches import PATCHES, MutantError
from .program import Generated
from .results import OUTCOMES, Result

READING = PATCHES.parent / "survivors.txt"
VERSION_LINE = "ghost-survivors 1"
EXCUSES = ("equivalent", "allowed")
LABELS = (*EXCUSES, "open")


def read_labels(file: Path) -> dict[str, str]:
    """By the name of a mutant or a function."""
    lines = file.read_text(encoding="utf-8-sig").splitlines()
    if not lines or lines[0].strip() != VERSION_LINE:
        raise MutantError(f"{file}:1: expected '{VERSION_LINE}'")
    labels: dict[str, str] = {}
    for number, line in enumerate(lines[1:], 2):
        words = line.split()
        if not words or words[0].startswith("#"):
            continue
        if len(words) < 3 or words[1] not in LABELS:
            raise MutantError(f"{file}:{number}: expected a name, one of {', '.join(LABELS)}, and a reason")
        if words[0] in labels:
            raise MutantError(f"{file}:{number}: {words[0]} is listed twice")
        labels[words[0]] = words[1]
    return labels


def label_of(mutant: Generated, labels: dict[str, str]) -> str:
    return labels.get(mutant.name, labels.get(mutant.function, "unread"))


def print_survivors(survivors: list[tuple[Generated, Result]]) -> None:
    survivors = sorted(survivors, key=lambda pair: (pair[0].file, pair[0].line))
    for function, in_function in groupby(survivors, lambda pair: pair[0].function):
        print(function)
        for (file, line), on_line in groupby(in_function, lambda pair: (pair[0].file, pair[0].line)):
            print(f"  {line}: {file.read_text(encoding='utf-8').splitlines()[line - 1].strip()}")
            for mutant, result in on_line:
                text = mutant.text if len(mutant.text) <= 60 else mutant.text[:57] + "..."
                where = f" in {result.case}" if result.case else ""
                left = f", {result.unplayed} cases unplayed" if result.unplayed else ""
                print(f"      {mutant.name.rpartition('/')[2]}  `{text}`  {result.outcome}{where}{left}")


def score(caught: int, total: int) -> str:
    return f"{caught} of {total} caught" + (f" ({caught / total:.1%})" if total else "")


def print_scores(tried: list[tuple[Generated, Result]], labels: dict[str, str], list_open: bool) -> bool:
    """True if each mutant is caught or read, and none that is excused by its own name is caught."""
    survivors = [(mutant, result) for mutant, result in tried if not result.is_caught]
    listed = ("unread", "open") if list_open else ("unread",)
    print_survivors([(mutant, result) for mutant, result in survivors if label_of(mutant, labels) in listed])
    misread = [result for _, result in tried if result.is_caught and labels.get(result.name) in EXCUSES]
    for result in misread:
        print(f"MISREAD {result.name} is read as {labels[result.name]}, but {result.case} catches it")
    outcomes = Counter(result.outcome for _, result in tried)
    read = Counter(label_of(mutant, labels) for mutant, _ in survivors)
    caught = len(tried) - len(survivors)
    print("Outcomes: " + ", ".join(f"{outcomes[outcome]} {outcome}" for outcome in OUTCOMES))
    print("Not caught: " + ", ".join(f"{read[name]} {name}" for name in (*LABELS, "unread")) +
          f"; {sum(bool(result.unplayed) for _, result in survivors)} have cases left for another run")
    print(f"Raw score: {score(caught, len(tried))}")
    print(f"After the reading: {score(caught, len(tried) - sum(read[excuse] for excuse in EXCUSES))}")
    return not read["unread"] and not misread
