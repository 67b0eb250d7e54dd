"""Proves `check` on simulated games: no false alarm on lawful ones, and no giving up on faulty ones."""
from __future__ import annotations

import json
import random
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .building import PROGRAM, Build, execute
from .patches import PATCHES, Mutant, MutantError
from .pcapng import Capture

SCENARIOS = PATCHES.parent / "scenarios"
NO_TRAFFIC, UNDECIDED = 3, 4
HUNTED_SECTIONS = ("boot", "respawn", "forward")


def preset_option(preset: str | None) -> list[str]:
    return ["--preset", preset] if preset else []


def simulate(ghost: Path, scenario: str, seed: int, host: int | None, scratch: Path,
             preset: str | None = None) -> Capture:
    file = scratch / "simulated.pcapng"
    where = ["--key-log", str(scratch / "keys")] if host is None else ["--host", str(host)]
    execute([str(ghost), "sim", scenario, "--seed", str(seed), "--write", str(file), *where, *preset_option(preset)],
            scratch, f"ghost sim {scenario} --seed {seed}")
    return Capture.read(file)


def count_hosts(build: Build, scenario: str, seed: int, preset: str | None = None) -> int:
    text = (Path(scenario).read_text(encoding="utf-8") if Path(scenario).is_file() else
            execute([str(build.ghost), "sim", scenario, "--seed", str(seed), "--print", *preset_option(preset)],
                    build.folder, scenario))
    peers = re.search(r"^peers (\d+)", text, re.MULTILINE)
    if not peers:
        raise MutantError(f"the scenario {scenario} has no 'peers' line")
    return int(peers[1])


def check(build: Build, capture: Capture, scratch: Path, keys: bool = False) -> dict[str, Any]:
    file, report, log = capture.write(scratch / "judged.pcapng"), scratch / "report.json", scratch / "keys"
    options = ["--keys", str(log)] if keys and log.is_file() and log.stat().st_size else []
    result = subprocess.run([str(build.conform), "check", str(file), "--json", str(report), *options],
                            capture_output=True, text=True, errors="replace")
    if result.returncode not in (0, 1, NO_TRAFFIC, UNDECIDED):
        raise MutantError(result.stderr.strip() or f"ghost-conform ended with status {result.returncode}")
    return dict(json.loads(report.read_text(encoding="utf-8")))


def judge_lawful_game(build: Build, seed: int, keep: Path, preset: str | None) -> tuple[int, list[str]]:
    """How many datagrams were judged, and each false alarm."""
    chance = random.Random(seed)
    first, second = chance.sample(range(1, count_hosts(build, "random", seed, preset) + 1), 2)
    datagrams, alarms = 0, []
    with tempfile.TemporaryDirectory(prefix="ghost-captures-") as folder:
        scratch = Path(folder)
        whole, one, other = (simulate(build.ghost, "random", seed, host, scratch, preset)
                             for host in (None, first, second))
        skew = int(whole.span() * chance.choice([0.001, 0.02, 0.2, 2]))
        for form, capture in {"whole": whole, "one-host": one, "late-and-lossy": other.late_and_lossy(chance),
                              "merged": one.merged(other, skew)}.items():
            report = check(build, capture, scratch, keys=form == "one-host")
            datagrams += report["datagrams"]
            if report["violations"] or report["unauthentic"] or (report["undecided"] and report["peers"]):
                keep.mkdir(parents=True, exist_ok=True)
                file = capture.write(keep / f"{preset or 'seed'}-{seed}-{form}.pcapng")
                found = [f"{violation['requirement']} by peer {violation['peer']} at packet "
                         f"{violation['packet']}: {violation['message']}" for violation in report["violations"]]
                found += [*report["undecided"], "a correct MAC is taken for wrong"]
                alarms.append(f"{file}: {found[0]}")
    return datagrams, alarms


def print_false_alarms(build: Build, seeds: range, keep: Path, jobs: int, preset: str | None = None) -> bool:
    datagrams = alarms = 0
    with ThreadPoolExecutor(jobs) as pool:
        for count, found in pool.map(lambda seed: judge_lawful_game(build, seed, keep, preset), seeds):
            datagrams += count
            alarms += len(found)
            for alarm in found:
                print(f"FALSE ALARM {alarm}", flush=True)
    print(f"{alarms} false alarms in {len(seeds)} lawful games, each judged from 4 captures "
          f"({datagrams} datagrams)")
    return not alarms


def hunt(build: Build, mutant: Mutant) -> tuple[bool, str]:
    """Each host's capture is judged alone. A fault of one peer towards another need not show at a third."""
    if not mutant.capture:
        return False, mutant.unseen or "it has neither a Capture nor an Unseen line"
    file = SCENARIOS / f"{mutant.capture}.scenario"
    scenario = str(file if file.is_file() else mutant.capture)
    with tempfile.TemporaryDirectory(prefix="ghost-captures-") as folder:
        scratch = Path(folder)
        try:
            build.make(mutant, PROGRAM, scratch / "ghost")
        except MutantError as error:
            return False, str(error)
        hosts = range(1, count_hosts(build, scenario, 1) + 1)
        catchers = []
        for host in hosts:
            capture = simulate(scratch / "ghost", scenario, 1, host, scratch).late_and_lossy(random.Random(host))
            if mutant.captured_as in {found["requirement"] for found in check(build, capture, scratch)["violations"]}:
                catchers.append(host)
    under = "" if mutant.captured_as == mutant.breaks else f", as {mutant.captured_as}"
    return bool(catchers), f"at {len(catchers)} of {len(hosts)} hosts in {mutant.capture}{under}"


def print_catches(build: Build, mutants: list[Mutant], jobs: int) -> bool:
    mutants = [mutant for mutant in mutants if mutant.capture or mutant.file.parent.name in HUNTED_SECTIONS]
    if not mutants:
        raise MutantError("no such mutant has a Capture line")
    width = max(len(mutant.name) for mutant in mutants)
    results = []
    with ThreadPoolExecutor(jobs) as pool:
        for mutant, (found, detail) in zip(mutants, pool.map(lambda mutant: hunt(build, mutant), mutants)):
            results.append("caught" if found else "unseen" if mutant.unseen and not mutant.capture else "MISSED")
            print(f"{mutant.breaks:12} {mutant.name:{width}} {results[-1]} {detail}", flush=True)
    print(f"{results.count('caught')} of {len(mutants)} mutants caught from one-host, mid-game captures that lack 5% "
          f"of their packets; {results.count('unseen')} are known not to show in them")
    return "MISSED" not in results
