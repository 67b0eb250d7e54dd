"""The command line of conformance/mutants/run."""
from __future__ import annotations

import argparse
import os
import re
import sys
from pathlib import Path

from .building import PROGRAM, Build, default_build, execute
from .captures import print_catches, print_false_alarms
from .generated import try_generated
from .patches import PATCHES, SOURCE, VERSION_LINE, MutantError, read_mutant, select
from .reading import READING
from .table import musts, print_table


def positive(text: str) -> int:
    if not text.isdigit() or not int(text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def add_generated_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("mutants", nargs="*", metavar="MUTANT", help="a name, its start up to a slash, or a glob; default: all")
    add("--sample", type=positive, metavar="N", help="try only so many of them")
    add("--seed", type=positive, default=1, metavar="N", help="of the sample; default: 1")
    add("--skip", type=positive, default=0, metavar="N", help="begin the sample after the first N, to get fresh ones")
    add("--without", action="append", default=[], metavar="MUTANT", help="leave these out of the sample")
    add("--files", action="append", default=[], metavar="GLOB", help="mutate only these, such as ghost/boot")
    add("--cases", action="append", default=[], metavar="CASE", help="as ghost-conform selects; default: all")
    add("--quick", action="store_true", help="leave out the transformed cases")
    add("--most-cases", type=positive, default=300, metavar="N", help="for a mutant in this run; default: 300")
    add("--spare-excused", action="store_true", help="play no more cases to those read as equivalent or allowed")
    add("--results", type=Path, metavar="FILE", help="default: generated-mutants/results in the build folder")
    add("--fresh", action="store_true", help="forget the results of earlier runs")
    add("--reading", type=Path, default=READING, metavar="FILE", help="default: conformance/mutants/survivors.txt")
    add("--open", action="store_true", help="also list the survivors that are read as open")
    add("--list", action="store_true", help="print the mutants, and try none")


def parser() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--build", type=Path, default=default_build(), metavar="FOLDER", help="default: build")
    common.add_argument("-j", "--jobs", type=positive, default=os.cpu_count() or 1, metavar="N")
    top = argparse.ArgumentParser(prog="conformance/mutants/run", description="Proves the conformance suite.")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    selection = "a name, section, glob or requirement; default: all"

    table = commands.add_parser("table", parents=[common], help="run the suite against each mutant")
    table.add_argument("mutants", nargs="*", metavar="MUTANT", help=selection)
    table.add_argument("-v", "--verbose", action="store_true", help="play every case, and print each fault and finding")

    captures = commands.add_parser("captures", parents=[common],
                                   help="catch mutants with check, from poor captures")
    captures.add_argument("mutants", nargs="*", metavar="MUTANT", help=selection)

    lawful = commands.add_parser("lawful", parents=[common], help="look for false alarms in random games")
    lawful.add_argument("--games", type=positive, default=1000, metavar="N", help="default: 1000")
    lawful.add_argument("--seed", type=positive, default=1, metavar="N", help="of the first game; default: 1")
    lawful.add_argument("--preset", choices=("lan", "internet"), help="play pipelined games; default: plain ones")
    lawful.add_argument("--keep", type=Path, default=Path("ghost-failures"), metavar="FOLDER",
                        help="for the captures with a false alarm; default: ghost-failures")

    add_generated_options(commands.add_parser("generated", parents=[common],
                                              help="run the suite against mutants that a machine makes"))

    build = commands.add_parser("build", parents=[common], help="build a whole ghost program with one fault")
    build.add_argument("mutant", metavar="MUTANT")
    build.add_argument("output", type=Path, metavar="FILE")

    save = commands.add_parser("save", help="keep the uncommitted changes to reference/ as a mutant")
    save.add_argument("name", metavar="SECTION/NAME")
    save.add_argument("breaks", metavar="ID", help="the requirement that it breaks")
    save.add_argument("fault", metavar="TEXT", help="what it does wrong")
    return top


def save_mutant(name: str, breaks: str, fault: str) -> None:
    file = PATCHES / f"{name}.patch"
    if not re.fullmatch(r"[a-z0-9-]+/[a-z0-9-]+", name) or file.exists():
        raise MutantError(f"'{name}' is not a new SECTION/NAME of small letters, digits and hyphens")
    if breaks not in musts():
        raise MutantError(f"{breaks} is not a MUST of the standard")
    diff = execute(["git", "diff", "--no-color", "--no-ext-diff", "--src-prefix=a/", "--dst-prefix=b/", "-U2",
                    "HEAD", "--", "reference"], SOURCE, "git diff")
    if not diff:
        raise MutantError("reference/ has no uncommitted change")
    kept = [line for line in diff.splitlines() if not line.startswith(("diff ", "index "))]
    file.parent.mkdir(exist_ok=True)
    header = [VERSION_LINE, f"Breaks: {breaks}", f"Fault: {' '.join(fault.split())}", ""]
    file.write_text("\n".join(header + kept) + "\n", encoding="utf-8")
    try:
        read_mutant(file)
    except MutantError:
        file.unlink()
        raise
    print(f"Wrote {file}. Undo the fault with: git checkout reference")


def perform(arguments: argparse.Namespace) -> bool:
    if arguments.command == "save":
        save_mutant(arguments.name, arguments.breaks, arguments.fault)
        return True
    build = Build(arguments.build)
    if arguments.command == "table":
        return print_table(build, select(arguments.mutants), not arguments.mutants, arguments.jobs,
                           arguments.verbose)
    if arguments.command == "captures":
        return print_catches(build, select(arguments.mutants), arguments.jobs)
    if arguments.command == "generated":
        return try_generated(build, arguments)
    if arguments.command == "lawful":
        seeds = range(arguments.seed, arguments.seed + arguments.games)
        return print_false_alarms(build, seeds, arguments.keep, arguments.jobs, arguments.preset)
    mutants = select([arguments.mutant])
    if len(mutants) > 1:
        raise MutantError(f"'{arguments.mutant}' matches {len(mutants)} mutants")
    build.make(mutants[0], PROGRAM, arguments.output)
    return True


def main() -> int:
    try:
        return 0 if perform(parser().parse_args()) else 1
    except (MutantError, OSError) as error:
        print(f"conformance/mutants/run: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
