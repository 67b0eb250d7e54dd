"""Gives both builds the same input, and yields each difference in what they answer."""
from __future__ import annotations

import random
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from mutation.building import execute
from mutation.captures import count_hosts, simulate
from mutation.patches import Mutant
from mutation.pcapng import Capture

from .builds import Release, Version, digest
from .differences import capture_difference, report_differences

JUDGED = "judged.pcapng"


@dataclass
class Trial:
    old: Release
    new: Version
    ignored: list[str]
    scratch: Path
    keep: Path  # for the captures that show a difference

    def same_report(self, what: str, inputs: str, *arguments: str | Path) -> Iterator[str]:
        """`inputs` stands for the contents of the files that the arguments name."""
        command, *rest = map(str, arguments)
        before = self.old.remembered([inputs, command, *rest], lambda: self.old.report(self.scratch, command, *rest))
        for difference in report_differences(before, self.new.report(self.scratch, command, *rest), self.ignored):
            yield f"{what}: {difference}"

    def same_reading(self, name: str, capture: Capture, *arguments: str) -> Iterator[str]:
        file, keys = capture.write(self.scratch / JUDGED), self.scratch / "keys"
        inputs = digest(file.read_bytes(), keys.read_bytes() if "--keys" in arguments else b"")
        kept = self.keep / f"{name.replace('/', '-')}.pcapng"
        found = list(self.same_report(f"{' '.join(arguments)} {kept}", inputs, *arguments, JUDGED))
        if found:
            self.keep.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, kept)
            if "--keys" in arguments:
                shutil.copy(keys, kept.with_suffix(".keys"))
        yield from found

    def simulated(self, *arguments: str) -> tuple[Capture, list[str]]:
        """The release's capture and key log, and how the new build's differ."""
        file, keys = self.scratch / "simulated.pcapng", self.scratch / "keys"

        def play(version: Version) -> str:
            keys.write_bytes(b"")
            execute([str(version.ghost), "sim", *arguments, "--write", file.name, "--key-log", keys.name],
                    self.scratch, f"{version.ghost} sim {' '.join(arguments)}")
            return digest(file.read_bytes(), keys.read_bytes())

        before = self.old.remembered(["sim", *arguments], lambda: play(self.old))
        if play(self.new) == before:
            return Capture.read(file), []
        changed = Capture.read(file)
        play(self.old)
        capture = Capture.read(file)
        return capture, [f"ghost sim {' '.join(arguments)}: {capture_difference(capture, changed)}"]

    def hosts(self, scenario: str, seed: int) -> range:
        count = self.old.remembered(["hosts", scenario, str(seed)], lambda: count_hosts(self.old, scenario, seed))
        return range(1, count + 1)


def scenario(trial: Trial, name: str, duration: str) -> Iterator[str]:
    capture, differences = trial.simulated(name, "--seeds", "1", "--duration", duration)
    yield from differences
    yield from trial.same_reading(name, capture, "check")


def game(trial: Trial, seed: int) -> Iterator[str]:
    chance = random.Random(seed)
    whole, differences = trial.simulated("random", "--seed", str(seed))
    yield from differences
    yield from trial.same_reading(f"seed-{seed}-whole", whole, "check")
    one, differences = trial.simulated("random", "--seed", str(seed),
                                       "--host", str(chance.choice(trial.hosts("random", seed))))
    yield from differences
    keys = ["--keys", "keys"] if (trial.scratch / "keys").stat().st_size else []
    yield from trial.same_reading(f"seed-{seed}-one-host", one, "check", *keys)
    yield from trial.same_reading(f"seed-{seed}-late-and-lossy", one.late_and_lossy(chance), "check")


def stories(trial: Trial, seed: int) -> Iterator[str]:
    name = "random" if seed % 4 else "random-cheat"
    whole, differences = trial.simulated(name, "--seed", str(seed))
    yield from differences
    poor = whole.late_and_lossy(random.Random(seed))
    for peer in trial.hosts(name, seed):
        form, capture = ("whole", whole) if peer % 2 else ("late-and-lossy", poor)
        yield from trial.same_reading(f"{name}-{seed}-{form}", capture, "why", "--peer", str(peer))


def suite(trial: Trial, section: Path) -> Iterator[str]:
    """The release's cases, each version playing them to its own reference."""
    def run(version: Version) -> object:
        return version.report(trial.scratch, "run", "--timeout", "1min", section, "--", version.ghost, "adapter")

    before = trial.old.remembered(["suite", section.name], lambda: run(trial.old))
    for difference in report_differences(before, run(trial.new), trial.ignored):
        yield f"run {section.name}: {difference}"


def case_capture(trial: Trial, file: Path) -> Iterator[str]:
    yield from trial.same_report(f"check {file}", digest(file.read_bytes()), "check", file)


def mutant(trial: Trial, fault: Mutant) -> Iterator[str]:
    """One faulty program, made from the release, is judged by both: as an adapter, and from its captures."""
    program = trial.old.faulty_program(fault)
    listed = trial.old.remembered(["list", fault.breaks], lambda: trial.old.report(trial.scratch, "list", fault.breaks))
    cases = [trial.old.cases / f"{case['name']}.case" for case in listed["cases"]]
    yield from trial.same_report(f"run {fault.breaks} -- {program} adapter", "",
                                 "run", "--timeout", "1min", *cases, "--", program, "adapter")
    if fault.capture:
        file = fault.file.parents[2] / "scenarios" / f"{fault.capture}.scenario"
        name = str(file) if file.is_file() else fault.capture
        for host in trial.hosts(name, 1):
            capture = simulate(program, name, 1, host, trial.scratch).late_and_lossy(random.Random(host))
            yield from trial.same_reading(f"{fault.name}-host-{host}", capture, "check")
