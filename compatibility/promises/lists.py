"""The lists that are kept for each release. A later build must give every line again, and may give more."""
from __future__ import annotations

from pathlib import Path
from typing import Callable, Iterator

from . import offered, stored
from .product import Product, product_with

LISTS: dict[str, Callable[[Product], Iterator[str]]] = {
    "offered/symbols": offered.symbols,
    "offered/flags": offered.flags,
    "offered/exit-statuses": offered.exit_statuses,
    "offered/json-keys": offered.json_keys,
    "offered/adapter-keys": offered.adapter_keys,
    "offered/names": offered.names,
    "offered/wireshark": offered.wireshark,
    "offered/bench": offered.bench,
    "stored/captures": stored.captures,
    "stored/key-logs": stored.key_logs,
    "stored/wireshark": stored.dissected,
    "stored/key-files": stored.key_files,
    "stored/cases": stored.cases,
    "stored/scripts": stored.scripts,
    "stored/scenarios": stored.scenarios,
    "stored/known-failures": stored.known_failures,
}
DECLARATIONS = "offered/declarations"


def observe(name: str, release: Path, build: Path, source: Path) -> set[str]:
    with product_with(release / "samples", build, source) as product:
        return set(LISTS[name](product))


def recorded(name: str, release: Path) -> list[str]:
    return (release / f"{name}.txt").read_text(encoding="utf-8").splitlines()


def lost(name: str, release: Path, build: Path, source: Path) -> list[str]:
    found = observe(name, release, build, source)
    return [line for line in recorded(name, release) if line not in found]
