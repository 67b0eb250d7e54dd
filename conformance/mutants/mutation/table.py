"""Runs each mutant against the cases of the requirement that it breaks."""
from __future__ import annotations

import json
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from .building import ADAPTER, Build
from .patches import SOURCE, Mutant, MutantError


@dataclass
class Outcome:
    mutant: Mutant
    cases: list[str] = field(default_factory=list)  # those that fail under its requirement
    by_rules: bool = False  # the rule engine saw it, and not only a case's expectation
    message: str = ""


def musts() -> list[str]:
    pages = (page.read_text(encoding="utf-8") for page in sorted((SOURCE / "spec").glob("*.md")))
    return [name for page in pages for name in re.findall(r"^\*\*([A-Z]+-\d+)\*\* MUST\b", page, re.MULTILINE)]


def run_cases(build: Build, mutant: Mutant, adapter: Path, options: list[str]) -> Outcome:
    report = adapter.with_name("report.json")
    result = subprocess.run([build.conform, "run", "--quick", "--quiet", *options, "--json", report,
                             "--failures", adapter.parent, mutant.breaks, "--", adapter],
                            capture_output=True, text=True, errors="replace")
    if not report.is_file():
        raise MutantError(result.stderr.strip() or f"ghost-conform ended with status {result.returncode}")
    outcome = Outcome(mutant)
    instead: set[str] = set()
    for case in json.loads(report.read_text(encoding="utf-8"))["cases"]:
        found = [violation for violation in case["violations"] if violation["requirement"] == mutant.breaks]
        instead.update(violation["requirement"] for violation in case["violations"])
        if case["verdict"] == "error":
            instead.add(f"an error in {case['name']}")
        if found and case["verdict"] == "fail":
            outcome.cases.append(case["name"])
            outcome.by_rules |= any(violation["source"] == "rules" for violation in found)
            outcome.message = outcome.message or found[0]["message"]
    if not outcome.cases:
        outcome.message = f"found only {', '.join(sorted(instead))}" if instead else "every case passes"
    return outcome


def try_mutant(build: Build, mutant: Mutant, every_case: bool = False) -> Outcome:
    """The first failure is enough, unless it is under another requirement."""
    try:
        with tempfile.TemporaryDirectory(prefix="ghost-mutant-") as scratch:
            adapter = Path(scratch) / "adapter"
            build.make(mutant, ADAPTER, adapter)
            first = Outcome(mutant) if every_case else run_cases(build, mutant, adapter, ["--fail-fast"])
            return first if first.cases else run_cases(build, mutant, adapter, [])
    except MutantError as error:
        return Outcome(mutant, message=str(error))


def print_table(build: Build, mutants: list[Mutant], whole: bool, jobs: int, verbose: bool) -> bool:
    """True if each is caught and, for the whole set, each MUST has one."""
    order = musts()
    for mutant in mutants:
        if mutant.breaks not in order:
            raise MutantError(f"{mutant.file}: {mutant.breaks} is not a MUST of the standard")
    mutants = sorted(mutants, key=lambda mutant: order.index(mutant.breaks))
    width = max((len(mutant.name) for mutant in mutants), default=0)
    print(f"{'Breaks':12} {'Mutant':{width}} {'Result':7} {'By':12} Cases")
    caught = 0
    with ThreadPoolExecutor(jobs) as pool:
        for outcome in pool.map(lambda mutant: try_mutant(build, mutant, verbose), mutants):
            start = f"{outcome.mutant.breaks:12} {outcome.mutant.name:{width}}"
            if outcome.cases:
                caught += 1
                more = f" and {len(outcome.cases) - 1} more" if len(outcome.cases) > 1 else ""
                source = "rules" if outcome.by_rules else "expectation"
                print(f"{start} caught  {source:12} {outcome.cases[0]}{more}", flush=True)
            else:
                print(f"{start} MISSED  {outcome.message}", flush=True)
            if verbose and outcome.cases:
                print(f"    fault: {outcome.mutant.fault}\n    found: {outcome.message}")
    bare = [name for name in order if whole and all(mutant.breaks != name for mutant in mutants)]
    if bare:
        print(f"No mutant breaks {', '.join(bare)}")
    covered = len({mutant.breaks for mutant in mutants})
    print(f"{caught} of {len(mutants)} mutants caught; they cover {covered} of {len(order)} MUSTs")
    return caught == len(mutants) and not bare
