"""Plays to each generated mutant only the cases in which it makes a difference, the likeliest to catch it first."""
from __future__ import annotations

import hashlib
import json
import os
import re
import subprocess
import tempfile
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

from .building import Build, execute
from .patches import MutantError
from .program import Generated, Program, digest_files
from .results import CRASHED, ERROR, FAILED, NO_DIFFERENCE, NOT_REACHED, SURVIVED, Result, Results

DIFFERS = 2  # MUTANT_DIFFERS of switch.h
REACHED_AS_DIFFERS = bytes([0] + [DIFFERS] * 255)
BREAKDOWN_NOTICE = "the mutant crashed or hung"  # from switch.c
# The runner's reasons for giving up on an implementation, unlike those for a case whose situation did not arise.
BREAKDOWN_REASON = re.compile("the implementation (answered with an error|broke the adapter protocol|floods|spins)")
FIRST_BATCH, LATER_BATCH = 8, 64  # the runner reads all of a batch before it plays any
COST_SIZE = 4  # ahead of a case's coverage, in the file that keeps both


@dataclass
class Case:
    name: str
    requirements: list[str]
    digest: str  # of its name and files
    selector: str  # a path spares the runner its search of the suite
    coverage: bytes = b""  # see switch.h
    cost: int = 0  # the bytes of its exchange, which unlike a time are the same on every run

    @property
    def is_transformed(self) -> bool:
        return "@" in self.name


def list_cases(build: Build, selectors: list[str]) -> list[Case]:
    listing = execute([str(build.conform), "list", "--json", "-", *selectors], Path.cwd(), "ghost-conform list")
    cases = []
    for entry in {entry["name"]: entry for entry in json.loads(listing)["cases"]}.values():  # a form can come twice
        files = digest_files(Path(entry["path"] + suffix) for suffix in (".case", ".pcapng"))
        digest = hashlib.sha256(f"{entry['name']} {files}".encode()).hexdigest()[:10]
        selector = entry["name"] if "@" in entry["name"] else entry["path"] + ".case"
        cases.append(Case(entry["name"], entry["requirements"], digest, selector))
    return cases


class Trials:
    def __init__(self, build: Build, program: Program, cases: list[Case], results: Results) -> None:
        self.build, self.program, self.cases, self.results = build, program, cases, results
        self.numbers = {mutant.name: number for number, mutant in enumerate(program.mutants)}
        self.programs_digest = digest_files([build.conform, program.adapter])
        self.case_digests = {case.digest for case in cases}
        self.catches: Counter[tuple[str, str]] = Counter()  # by function or file, and case
        for mutant in program.mutants:
            self.count_catch(mutant, results.by_name.get(mutant.name))

    def count_catch(self, mutant: Generated, result: Result | None) -> None:
        if result and result.is_caught:
            self.catches.update([(mutant.function, result.case), (str(mutant.file), result.case)])

    def play(self, adapter: Path, cases: list[Case], variables: dict[str, str], *options: str) -> list[dict[str, Any]]:
        """The report's entry for each case, up to one that fails. switch.c ends a hang long before this timeout."""
        names = [case.name for case in cases]
        with tempfile.TemporaryDirectory(prefix="ghost-mutant-") as scratch:
            run = subprocess.run([str(self.build.conform), "run", "--quick", "--fail-fast", "--quiet", "--json", "-",
                                  "--jobs", "1", "--failures", scratch, "--timeout", "60s", *options,
                                  *(case.selector for case in cases), "--", str(adapter)],
                                 capture_output=True, text=True, errors="replace", env={**os.environ, **variables})
        if not run.stdout:
            raise MutantError(run.stderr.strip() or f"ghost-conform ended with status {run.returncode}")
        entries = list(json.loads(run.stdout)["cases"])
        missing = set(names) - {entry["name"] for entry in entries}
        if missing and all(entry["verdict"] != "fail" for entry in entries):
            raise MutantError(f"ghost-conform did not run {min(missing)}")
        if any("interrupted" in entry.get("reason", "") for entry in entries):
            raise KeyboardInterrupt
        return entries

    def require_pass(self, case: Case, variables: dict[str, str], *options: str) -> None:
        entry, = self.play(self.program.adapter, [case], variables, *options)
        if entry["verdict"] != "pass":
            raise MutantError(f"with no mutant on, {case.name} has the verdict '{entry['verdict']}'")

    def cover(self, case: Case) -> None:
        kept = self.program.adapter.with_name(f"covered-{self.programs_digest}-{case.digest}")
        if not kept.is_file():
            draft, exchange = kept.with_suffix(".draft"), kept.with_suffix(".pcapng")
            draft.write_bytes(bytes(len(self.program.mutants)))
            self.require_pass(case, {"GHOST_MUTANT_COVERAGE": str(draft)}, "--write", str(exchange))
            draft.write_bytes(exchange.stat().st_size.to_bytes(COST_SIZE, "big") + zlib.compress(draft.read_bytes()))
            exchange.unlink()
            draft.replace(kept)
        both = kept.read_bytes()
        case.cost, case.coverage = int.from_bytes(both[:COST_SIZE], "big"), zlib.decompress(both[COST_SIZE:])

    def cover_all(self, pool: ThreadPoolExecutor) -> None:
        """A form is taken to tell of every mutant that its case reaches, since few mutants ever need one."""
        by_name = {case.name: case for case in self.cases}
        originals = {case.name: by_name.get(case.name.partition("@")[0], case) for case in self.cases}
        measured = [case for case in self.cases if originals[case.name] is case]
        list(pool.map(self.cover, measured))
        reach = {case.name: case.coverage.translate(REACHED_AS_DIFFERS) for case in measured}
        for case in self.cases:
            case.coverage = case.coverage or reach[originals[case.name].name]
            case.cost = originals[case.name].cost

    def likeliest_first(self, mutant: Generated, cases: list[Case]) -> list[Case]:
        """Those that caught its neighbours, then those whose requirements its file cites; cheap ones sooner."""
        file, source = str(mutant.file), mutant.file.read_text(encoding="utf-8")
        return sorted(cases, key=lambda case: (
            -self.catches[mutant.function, case.name] / case.cost, -self.catches[file, case.name] / case.cost,
            case.is_transformed, not any(requirement in source for requirement in case.requirements),
            case.cost * int.from_bytes(hashlib.sha256(f"{mutant.name} {case.name}".encode()).digest(), "big")))

    def resume(self, mutant: Generated) -> Result:
        """A catch stands while its function and its case do; a pass, while both programs do."""
        old = self.results.by_name.get(mutant.name)
        if old and old.is_caught:
            if old.basis == mutant.function_digest and old.played[-1] in self.case_digests:
                return old
        elif old and old.basis == self.programs_digest and old.outcome in (SURVIVED, ERROR):
            return old
        return Result(mutant.name, SURVIVED, self.programs_digest)

    def play_batch(self, mutant: Generated, batch: list[Case], result: Result) -> None:
        cases = {case.name: case for case in batch}
        adapter = self.program.adapter_of(self.build, mutant.file)
        for entry in self.play(adapter, batch, {"GHOST_MUTANT": str(self.numbers[mutant.name])}):
            name, reason = entry["name"], entry.get("reason", "")
            broke_down = BREAKDOWN_NOTICE in entry.get("stderr", "") or BREAKDOWN_REASON.search(reason)
            if entry["verdict"] == "fail" or broke_down:
                if cases[name].is_transformed:
                    self.require_pass(cases[name], {})
                result.outcome, result.case = FAILED if entry["verdict"] == "fail" else CRASHED, name
                result.basis, result.played = mutant.function_digest, [cases[name].digest]
                result.blamed = list(dict.fromkeys(each["requirement"] for each in entry["violations"]))
                return
            if not reason.startswith("not run"):
                result.played.append(cases[name].digest)
                if entry["verdict"] == "error":
                    result.outcome, result.case = ERROR, name

    def try_mutant(self, mutant: Generated, most_cases: int) -> Result:
        result, number = self.resume(mutant), self.numbers[mutant.name]
        if result.is_caught:
            return result
        telling = [case for case in self.cases if case.coverage[number] & DIFFERS]
        if not telling:
            is_reached = any(case.coverage[number] for case in self.cases)
            return Result(mutant.name, NO_DIFFERENCE if is_reached else NOT_REACHED, self.programs_digest)
        played = set(result.played)
        waiting = self.likeliest_first(mutant, [case for case in telling if case.digest not in played])[:most_cases]
        size = FIRST_BATCH
        while waiting and not result.is_caught:
            self.play_batch(mutant, waiting[:size], result)
            waiting, size = waiting[size:], LATER_BATCH
        result.unplayed = 0 if result.is_caught else len({case.digest for case in telling} - set(result.played))
        self.count_catch(mutant, result)
        self.results.keep(result)
        return result

    def run(self, mutants: list[Generated], most_cases: Callable[[Generated], int], jobs: int) -> list[Result]:
        pool = ThreadPoolExecutor(jobs)
        try:
            self.cover_all(pool)
            return list(pool.map(lambda mutant: self.try_mutant(mutant, most_cases(mutant)), mutants))
        finally:
            pool.shutdown(cancel_futures=True)
