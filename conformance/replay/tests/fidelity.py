#!/usr/bin/env python3
"""Replays the reference into its own captures of random games, and counts how often it decides as it did then."""
import argparse
import collections
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[3] / "support/tests"))
from recordings import conform, forms, from_mid_game, peer_on, simulate_seed, thinned  # noqa: E402

HOST = 2


def views(scenario, preset, seed):
    host = simulate_seed(scenario, preset, seed, "--host", HOST)
    later = from_mid_game(host, 1_500_000)
    return peer_on(host, HOST), {
        "one host": host,
        "every datagram, as sent": simulate_seed(scenario, preset, seed),
        "one host, from 1.5 s": later,
        "one host, 5% missing": thinned(host, 5, seed),
        "one host, from 1.5 s, 5% missing": thinned(later, 5, seed),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--scenario", default="random", help="a built-in one, or 'arena'")
    parser.add_argument("--preset", choices=("lan", "internet"))
    parser.add_argument("--keep", type=Path, help="a folder for the captures that fail or differ")
    options = parser.parse_args()
    totals = collections.defaultdict(collections.Counter)
    for seed in range(options.seed, options.seed + options.games):
        peer, captures = views(options.scenario, options.preset, seed)
        for index, (view, game) in enumerate(captures.items()):
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "game").write_bytes(forms.plain(game))
                report = conform("replay", "game", "--as", peer, folder=folder)
            case = report.get("cases", [{}])[0]
            is_same = case.get("difference", True) is None
            totals[view].update(case.get("decisions", {}), passed=report["status"] == 0, same=is_same,
                                lawful=case.get("violations") == [])
            if options.keep and (report["status"] or not is_same):
                path = options.keep / f"{seed}-{index}-as-{peer}.pcap"
                path.write_bytes(forms.plain(game))
                print(path.name, report["text"] if report["status"] else case["difference"]["message"], flush=True)
    print("| Capture | No violation | Passed | With no difference | Drops, respawns and bans repeated |")
    print("|---" * 5 + "|")
    for view, total in totals.items():
        print(f"| {view} | {total['lawful']} of {options.games} | {total['passed']} | {total['same']} | "
              f"{total['repeated']:,} of {total['recorded']:,} |")
    return any(total["lawful"] < options.games for total in totals.values())


if __name__ == "__main__":
    sys.exit(main())
