"""The command line of scripts/record-release."""
from __future__ import annotations

import argparse
import shutil
import sys
from pathlib import Path
from typing import Iterable

from comparison.builds import Release
from mutation.patches import MutantError

from .library import declarations
from .lists import DECLARATIONS, LISTS, observe
from .product import RELEASES, Product
from .stored import write_samples

# The samples that people write rather than programs. A new release starts with those of the one before.
WRITTEN_BY_HAND = ("*.scenario", "*.script", "*.scene", "known-failures")


def write_list(folder: Path, name: str, lines: Iterable[str]) -> None:
    file, text = folder / f"{name}.txt", "".join(f"{line}\n" for line in lines)
    if not text:
        raise RuntimeError(f"the release shows nothing for {name}")
    file.parent.mkdir(exist_ok=True)
    file.write_text(text, encoding="utf-8")
    print(f"Wrote {file}")


def record(release: Release) -> None:
    version = Product(release.folder, release.source, release.folder).output("ghost --version").split()[1]
    folder = RELEASES / version
    samples = folder / "samples"
    if not samples.is_dir():
        newest = max(RELEASES.iterdir(), key=lambda path: [int(number) for number in path.name.split(".")])
        samples.mkdir(parents=True)
        for file in (file for pattern in WRITTEN_BY_HAND for file in (newest / "samples").glob(pattern)):
            shutil.copy(file, samples)
    if not (samples / "saved.case").is_file():
        write_samples(Product(release.folder, release.source, samples))
    if not (folder / f"{DECLARATIONS}.txt").is_file():
        write_list(folder, DECLARATIONS, declarations(release.source / "reference" / "include"))
    for name in LISTS:
        if not (folder / f"{name}.txt").is_file():
            write_list(folder, name, sorted(observe(name, folder, release.folder, release.source)))


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/record-release", description=(
        "Writes the samples and lists of a release that compatibility/releases lacks. It replaces no file."))
    parser.add_argument("release", metavar="COMMIT|FOLDER", help="a commit to build, or a build folder")
    try:
        record(Release(parser.parse_args().release))
    except (MutantError, OSError, RuntimeError) as error:
        print(f"record-release: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
