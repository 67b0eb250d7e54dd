"""The command `generated`: a sample of the mutants that a machine makes, against the suite."""
from __future__ import annotations

import argparse
import fnmatch
import hashlib
from typing import Sequence

from .building import Build
from .patches import MutantError
from .program import Generated, make_program
from .reading import EXCUSES, label_of, print_scores, read_labels
from .results import Results
from .trials import Trials, list_cases


def matching(mutants: list[Generated], patterns: Sequence[str]) -> set[Generated]:
    found: set[Generated] = set()
    for pattern in patterns:
        matches = {mutant for mutant in mutants
                   if mutant.name.startswith(pattern.rstrip("/") + "/") or fnmatch.fnmatch(mutant.name, pattern)}
        if not matches:
            raise MutantError(f"no generated mutant matches '{pattern}'")
        found |= matches
    return found


def draw(mutants: list[Generated], patterns: list[str], size: int | None, seed: int,
         without: Sequence[str] = (), skip: int = 0) -> list[Generated]:
    """Ranked by a hash of the name, so a larger sample holds a smaller one, and an edit changes little of it."""
    chosen = (matching(mutants, patterns) if patterns else set(mutants)) - matching(mutants, without)
    return sorted(chosen, key=lambda mutant: hashlib.sha256(f"{seed} {mutant.name}".encode()).digest())[skip:][:size]


def try_generated(build: Build, arguments: argparse.Namespace) -> bool:
    labels = read_labels(arguments.reading)
    work = build.folder / "generated-mutants"
    program = make_program(build, arguments.files, work, arguments.jobs)
    sample = draw(program.mutants, arguments.mutants, arguments.sample, arguments.seed, arguments.without,
                  arguments.skip)
    if arguments.list:
        for mutant in sample:
            print(f"{mutant.name}  {mutant.line}: {mutant.text}")
        return True
    cases = [case for case in list_cases(build, arguments.cases) if not (arguments.quick and case.is_transformed)]
    print(f"Trying {len(sample)} of {len(program.mutants)} mutants on {len(cases)} cases", flush=True)
    trials = Trials(build, program, cases, Results(arguments.results or work / "results", arguments.fresh))

    def most_cases(mutant: Generated) -> int:
        return 0 if arguments.spare_excused and label_of(mutant, labels) in EXCUSES else int(arguments.most_cases)

    results = trials.run(sample, most_cases, arguments.jobs)
    names = {name for mutant in program.mutants for name in (mutant.name, mutant.function)}
    for name in [] if arguments.files else sorted(labels.keys() - names):
        print(f"STALE {name} is in the reading, but no longer in the reference")
    return print_scores(list(zip(sample, results)), labels, arguments.open)
