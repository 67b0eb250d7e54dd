#!/usr/bin/env python3
"""Saves incidents of random games with the reference, and counts how many of the cases the Python peer passes."""
import argparse
import collections
import random
import re
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[3] / "support/tests"))
from programs import run  # noqa: E402
from recordings import PYTHON_PEER, conform, forms, from_mid_game, peer_on, simulate_seed  # noqa: E402

HOST = 2


def incidents(capture, peer):
    """The packet of each of the peer's drops, respawns and bans, and words that a case of it must expect."""
    events = run("ghost-conform", "check", "--events", capture).stdout
    pattern = rf"packet (\d+): [^:]+: peer {peer} (drop|respawn|ban)s peer (\d+)(?: at frame \d+ \((\w+)\))?"
    found = {}
    for packet, kind, other, reason in re.findall(pattern, events):
        words = f"event {kind} peer={other}" + (f" reason={reason}" if kind == "drop" else "")
        found.setdefault(int(packet), set()).add(words)
    return found


def save_cases(seed, folder, options, totals):
    """From each view of the game: the default incident, and some that --at names, half of them drops."""
    each = options.each
    host = simulate_seed(options.scenario, options.preset, seed, "--host", HOST)
    peer = peer_on(host, HOST)
    if host[-1].payload[3] & 3 == 2:  # the Python peer has no signatures
        return
    for view, game in (("whole", host), ("mid-game", from_mid_game(host, 1_500_000))):
        capture = folder / f"{seed}-{view}-as-{peer}.pcap"
        capture.write_bytes(forms.plain(game))
        found = incidents(capture, peer)
        packets = random.Random(seed).sample(sorted(found), len(found))
        drops = [packet for packet in packets if any("drop" in words for words in found[packet])][:each - each // 2]
        for packet in [None, *drops, *[packet for packet in packets if packet not in drops][:each // 2]]:
            case = folder / view / f"{seed}-{packet or 'default'}.case"
            report = conform("replay", capture, "--as", peer, "--save", case, *(("--at", packet) if packet else ()),
                             folder=folder)
            text = case.read_text() if case.exists() else ""
            is_true = not packet or any(re.search(rf"expect {words}\b", text) for words in found[packet])
            totals[view].update(incidents=1, saved=bool(text), true=bool(text) and is_true)
            if not text or not is_true:
                print(capture.name, packet, found.get(packet), report["text"].splitlines()[0], file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--games", type=int, default=60)
    parser.add_argument("--scenario", default="random", help="a built-in one, or 'arena'")
    parser.add_argument("--preset", choices=("lan", "internet"))
    parser.add_argument("--each", type=int, default=2, help="incidents that --at names in each capture")
    parser.add_argument("--paces", nargs="*", default=["normal", "eager", "lazy"])
    parser.add_argument("--keep", type=Path, help="a folder for the captures and cases")
    options = parser.parse_args()
    totals = collections.defaultdict(collections.Counter)
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        for seed in range(options.seed, options.seed + options.games):
            save_cases(seed, folder, options, totals)
        for view, total in totals.items():
            for pace in options.paces:
                report = conform("run", "--quick", view, command=[*PYTHON_PEER, "--pace", pace], folder=folder)
                for case in report["cases"]:
                    total[pace, case["verdict"]] += 1
                    if case["verdict"] != "pass":
                        print(pace, case["name"], case.get("reason") or case["violations"][0]["message"],
                              file=sys.stderr)
    print("| Capture | Incidents | Saved | With the true decision |", *(f"Passed, {pace} |" for pace in options.paces),
          "Failed |")
    print("|---" * (5 + len(options.paces)) + "|")
    failed = {view: sum(total[pace, "fail"] for pace in options.paces) for view, total in totals.items()}
    for view, total in totals.items():
        print(f"| {view} | {total['incidents']} | {total['saved']} | {total['true']} |",
              *(f"{total[pace, 'pass']} |" for pace in options.paces), f"{failed[view]} |")
    return any(failed.values())


if __name__ == "__main__":
    sys.exit(main())
