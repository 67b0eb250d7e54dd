"""The command line of scripts/compare-release."""
from __future__ import annotations

import argparse
import fnmatch
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

from mutation.__main__ import positive
from mutation.building import default_build, execute
from mutation.patches import MutantError

from . import together, unchanged
from .builds import Release, Version
from .differences import NOT_FINDINGS
from .unchanged import Trial

LATEST_RELEASE = "4ff9d421135862cbfe3231c1ef0b429daeb62db3"
PARTS = {
    "games": "ghost sim and check on random lawful games: whole, at one host, and late and lossy",
    "suite": "run on the release's cases",
    "cases": "check on the captures of the release's cases",
    "scenarios": "ghost sim and check on the built-in scenarios",
    "stories": "why on each peer of random games",
    "mutants": "run on the release's faulty adapters, and check on their captures",
    "adapters": "each build's adapter on the other's suite",
    "loopback": "each build's player with the other's server and bots, in each trust mode",
}
QUICK = ["games", "suite"]
Comparison = Callable[[Trial], Iterator[str]]


def parser() -> argparse.ArgumentParser:
    parts = "".join(f"\n  {name:10} {about}" for name, about in PARTS.items())
    top = argparse.ArgumentParser(
        prog="scripts/compare-release", description="Compares the current build with a release.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog=f"parts:{parts}\n\nExit status: 0 no difference, 1 a difference, 2 the comparison could not be made.")
    top.add_argument("parts", nargs="*", metavar="PART", help=f"or 'all'; default: {' '.join(QUICK)}")
    top.add_argument("--release", default=os.environ.get("GHOST_RELEASE", LATEST_RELEASE), metavar="COMMIT|FOLDER",
                     help="a commit to build, or a build folder; default: $GHOST_RELEASE, or the latest release")
    top.add_argument("--build", type=Path, default=default_build(), metavar="FOLDER", help="default: build")
    top.add_argument("--games", type=positive, default=10, metavar="N", help="for games and stories; default: 10")
    top.add_argument("--seed", type=positive, default=1, metavar="N", help="of the first game; default: 1")
    top.add_argument("--duration", default="2s", metavar="TIME", help="of each scenario; default: 2s")
    top.add_argument("--only", default="*", metavar="GLOB", help="of sections, cases, scenarios or mutants: 'boot*'")
    top.add_argument("--ignore", action="append", default=[], metavar="KEY", help="a JSON key, such as message")
    top.add_argument("--show", type=positive, default=10, metavar="N", help="differences for each part; default: 10")
    top.add_argument("--keep", type=Path, default=Path("ghost-failures"), metavar="FOLDER",
                     help="for the captures that are judged differently; default: ghost-failures")
    top.add_argument("-j", "--jobs", type=positive, default=os.cpu_count() or 1, metavar="N")
    return top


def comparisons(part: str, old: Release, options: argparse.Namespace) -> list[Comparison]:
    seeds = range(options.seed, options.seed + options.games)
    if part == "games":
        return [partial(unchanged.game, seed=seed) for seed in seeds]
    if part == "stories":
        return [partial(unchanged.stories, seed=seed) for seed in seeds]
    if part == "adapters":
        return [partial(together.adapter, suite=side) for side in ("old", "new")]
    if part == "loopback":
        return [partial(together.play, host=side, trust=trust)
                for trust in ("open", "keyed", "signed") for side in ("old", "new")]
    named: dict[str, Comparison]
    if part == "suite":
        named = {file.parent.name: partial(unchanged.suite, section=file.parent) for file in old.cases.glob("*/*.case")}
    elif part == "cases":
        named = {f"{file.parent.name}/{file.stem}": partial(unchanged.case_capture, file=file)
                 for file in old.cases.glob("*/*.pcapng")}
    elif part == "scenarios":
        listing = execute([str(old.ghost), "sim", "--list"], old.folder, "ghost sim --list")
        named = {name: partial(unchanged.scenario, name=name, duration=options.duration)
                 for name in (line.split()[0] for line in listing.splitlines())}
    else:
        named = {fault.name: partial(unchanged.mutant, fault=fault) for fault in old.mutants()}
    chosen = fnmatch.filter(sorted(named), options.only)
    if not chosen:
        raise MutantError(f"nothing in the part '{part}' matches '{options.only}'")
    return [named[name] for name in chosen]


def compare(part: str, old: Release, new: Version, options: argparse.Namespace) -> bool:
    def differences(comparison: Comparison) -> list[str]:
        with tempfile.TemporaryDirectory(prefix="ghost-compare-") as scratch:
            return list(comparison(Trial(old, new, [*NOT_FINDINGS, *options.ignore], Path(scratch), options.keep)))

    work = comparisons(part, old, options)
    total = differing = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        for found in pool.map(differences, work):
            for line in found[:max(options.show - total, 0)]:
                print(f"  {line}", flush=True)
            total += len(found)
            differing += bool(found)
    print(f"{part}: {total} differences in {differing} of {len(work)}" if total else
          f"{part}: no difference in {len(work)}", flush=True)
    return not total


def main() -> int:
    top = parser()
    options = top.parse_intermixed_args()
    for part in options.parts:
        if part not in (*PARTS, "all"):
            top.error(f"'{part}' is not a part; choose from {', '.join(PARTS)}")
    try:
        new, old = Version(options.build), Release(options.release)
        parts = list(PARTS) if "all" in options.parts else options.parts or QUICK
        return 0 if all([compare(part, old, new, options) for part in parts]) else 1
    except (MutantError, OSError) as error:
        print(f"compare-release: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
