#!/usr/bin/env python3
"""Times tshark's listing of an 8-peer game, with the plugin and with the payload shown as plain data."""
import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

SCENARIO = """ghost-scenario 1
peers 8
world 20
trust {trust}
set all threshold 60ms
link all delay 10ms, loss 1%
duration {seconds}s
"""
PACKETS_A_SECOND = 7000  # at least
SIMULATED_PORTS = (7400, 27474)
AS_DATA = [word for port in SIMULATED_PORTS for word in ("-d", f"udp.port=={port},data")]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(command: list[str]) -> Cost:
    """Processor time, which a busy machine disturbs less than the clock's."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def record(programs: Path, folder: Path, trust: str, packets: int) -> Path:
    scenario, capture = folder / "game.scenario", folder / "game.pcapng"
    scenario.write_text(SCENARIO.format(trust=trust, seconds=packets // PACKETS_A_SECOND + 2))
    subprocess.run([programs / "ghost", "sim", scenario, "--write", capture, "--key-log", folder / "keys"],
                   check=True, stdout=subprocess.DEVNULL)
    return capture


def first_packets(capture: Path, packets: int) -> Path:
    part = capture.with_name("part.pcapng")
    subprocess.run(["editcap", "-r", capture, part, f"1-{packets}"], check=True)
    counted = int(subprocess.check_output(["capinfos", "-TrcM", part]).split()[-1])
    if counted != packets:
        sys.exit(f"benchmark: the game has only {counted} packets")
    return part


def compare(commands: list[list[str]], runs: int) -> list[Cost]:
    """Takes turns, so that a change in the machine's load meets both alike."""
    rounds = [[measure(command) for command in commands] for _ in range(runs)]
    return [Cost(median(cost.seconds for cost in costs), median(cost.megabytes for cost in costs))
            for costs in zip(*rounds)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    parser.add_argument("--packets", type=int, nargs="+", default=[200_000, 2_000_000])
    parser.add_argument("--trust", nargs="+", choices=["open", "keyed", "signed"], default=["open"])
    parser.add_argument("--runs", type=int, default=3, help="of each command; the median counts")
    arguments = parser.parse_args()
    if min(arguments.runs, *arguments.packets) < 1:
        parser.error("--runs and --packets must be at least 1")
    programs = arguments.build / "bin"

    print("| Game | Packets | As data | With the plugin | Ratio | Memory as data | The plugin adds |")
    print("|---|---|---|---|---|---|---|")
    for trust in arguments.trust:
        with tempfile.TemporaryDirectory() as folder:
            capture = record(programs, Path(folder), trust, max(arguments.packets))
            keys = [] if trust == "open" else ["-o", f"i3p.keylog_file:{folder}/keys"]
            for packets in arguments.packets:
                listing = [str(programs / "ghost-shark"), "-n", "-r", str(first_packets(capture, packets))]
                data, plugin = compare([listing + AS_DATA, listing + keys], arguments.runs)
                print(f"| {trust} | {packets:,} | {data.seconds:.2f} s | {plugin.seconds:.2f} s | "
                      f"{plugin.seconds / data.seconds:.2f} | {data.megabytes:.0f} MiB | "
                      f"{plugin.megabytes - data.megabytes:.0f} MiB |", flush=True)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"benchmark: {error}")
