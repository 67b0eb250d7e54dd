"""Finds and runs the built programs for the end-to-end tests."""
import os
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GHOST_BUILD_DIR", SOURCE / "build")).resolve()
SKIPPED = 77


def program(name):
    return str(BUILD / "bin" / name)


def run(name, *arguments, timeout=300, **options):
    return subprocess.run([program(name), *map(str, arguments)], capture_output=True, text=True,
                          errors="replace", timeout=timeout, **options)
