"""Plays the conformance suite to the Python peer: all of it at one pace, and a seeded sample at the others.

Usage: suite.py PACE [SEED]
"""

import itertools
import os
import random
import subprocess
import sys
from pathlib import Path

PEER = Path(__file__).resolve().parents[1] / "ghost-peer"
CONFORM = Path(os.environ.get("GHOST_BUILD_DIR", "build")) / "bin" / "ghost-conform"
# The lazy pace plays every case, since it is the one that shows a checker to be too strict.
ONE_CASE_IN = {"lazy": 1, "normal": 8, "eager": 20}
LEVELS = ("teams", "bootstrap", "keyed", "cells", "pipeline")


def sample(one_in, seed):
    """Some cases of every section."""
    listing = subprocess.run([CONFORM, "list"], stdout=subprocess.PIPE, text=True, check=True).stdout
    names = sorted(line.split()[0] for line in listing.splitlines())
    randomness = random.Random(seed)
    for _, section in itertools.groupby(names, lambda name: name.split("/")[0]):
        cases = list(section)
        yield from randomness.sample(cases, max(1, len(cases) // one_in))


def main(pace, seed="0"):
    if ONE_CASE_IN[pace] == 1:
        selection = [f"--require={level}" for level in LEVELS]
    else:
        selection = list(sample(ONE_CASE_IN[pace], pace + seed))
    return subprocess.run([CONFORM, "run", "--quiet", "--jobs", "2", "--timeout", "2min", "--sample", "1",
                           "--seed", seed, "--failures", f"failures-{pace}", *selection,
                           "--", sys.executable, "-B", PEER, "--pace", pace]).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
