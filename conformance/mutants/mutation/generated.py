"""The command `generated`: a sample of the mutants that a machine makes, against the suite."""
from __future__ import annotations

import argparse
import fnmatch
import hashlib

from .building import Build
from .patches import MutantError
from .program import Generated, make_program
from .reading import print_scores, read_labels
from .results import Results
from .trials import Trials, list_cases


def draw(mutants: list[Generated], patterns: list[str], size: int | None, seed: int) -> list[Generated]:
    """Ranked by a hash of the name, so a larger sample holds a smaller one, and an edit changes little of it."""
    def matches(mutant: Generated, pattern: str) -> bool:
        return mutant.name.startswith(pattern.rstrip("/") + "/") or fnmatch.fnmatch(mutant.name, pattern)

    for pattern in patterns:
        if not any(matches(mutant, pattern) for mutant in mutants):
            raise MutantError(f"no generated mutant matches '{pattern}'")
    chosen = [mutant for mutant in mutants if not patterns or any(matches(mutant, p) for p in patterns)]
    return sorted(chosen, key=lambda mutant: hashlib.sha256(f"{seed} {mutant.name}".encode()).digest())[:size]


def try_generated(build: Build, arguments: argparse.Namespace) -> bool:
    labels = read_labels(arguments.reading)
    work = build.folder / "generated-mutants"
    program = make_program(build, arguments.files, work, arguments.jobs)
    sample = draw(program.mutants, arguments.mutants, arguments.sample, arguments.seed)
    if arguments.list:
        for mutant in sample:
            print(f"{mutant.name}  {mutant.line}: {mutant.text}")
        return True
    cases = [case for case in list_cases(build, arguments.cases) if not (arguments.quick and case.is_transformed)]
    print(f"Trying {len(sample)} of {len(program.mutants)} mutants on {len(cases)} cases", flush=True)
    trials = Trials(build, program, cases, Results(arguments.results or work / "results", arguments.fresh))
    results = trials.run(sample, arguments.most_cases, arguments.jobs)
    names = {name for mutant in program.mutants for name in (mutant.name, mutant.function)}
    for name in [] if arguments.files else sorted(labels.keys() - names):
        print(f"STALE {name} is in the reading, but no longer in the reference")
    return print_scores(list(zip(sample, results)), labels, arguments.open)
