"""Makes the programs of one build work with those of the other, and yields what goes wrong."""
from __future__ import annotations

from typing import Any, Iterator

from mutation.building import execute

from .builds import Version
from .unchanged import Trial


def sides(trial: Trial, judge: str) -> tuple[Version, Version]:
    return (trial.old, trial.new) if judge == "old" else (trial.new, trial.old)


def failures(what: str, report: dict[str, Any]) -> Iterator[str]:
    if report["exit status"]:
        causes = [f"{part.get('name', '')} {violation['requirement']}: {violation['message']}".lstrip()
                  for part in [report, *report.get("cases", [])] for violation in part.get("violations", [])]
        for cause in causes or [report.get("error") or f"{report.get('verdict')}, unmet: {report.get('unmet')}"]:
            yield f"{what}: {cause}"


def play(trial: Trial, host: str, trust: str) -> Iterator[str]:
    """One build's server and bots put the other's player through forwarding, lockstep, boots and respawns."""
    hosting, guest = sides(trial, host)
    server_key, player_key = [], []
    if trust != "open":
        signed = ["--server", "server.key"] if trust == "signed" else []
        execute([str(hosting.ghost), "key", *signed, "player.key"], trial.scratch, "ghost key")
        server_key = ["--key", "server.key" if signed else "player.key", "--key-log", "keys"]
        player_key = ["--key", "player.key"]
    what = f"a {trust} game on the {host} server"
    yield from failures(what, hosting.report(
        trial.scratch, "interop", "--port", "0", "--require", "scenes", "--write", "game.pcapng", *server_key, "--",
        guest.ghost, "play", "--headless", "--listen", "127.0.0.1:0", *player_key, "{server}"))
    keys = ["--keys", "keys"] if server_key else []
    yield from failures(f"{what}, checked by the player's build",
                        guest.report(trial.scratch, "check", *keys, "game.pcapng"))


def adapter(trial: Trial, suite: str) -> Iterator[str]:
    judge, judged = sides(trial, suite)
    report = judge.report(trial.scratch, "run", "--timeout", "1min", "--", judged.ghost, "adapter")
    yield from failures(f"the {suite} suite", report)
    if suite == "old":
        yield from (f"the old suite: {case['name']} is no longer supported"
                    for case in report.get("cases", []) if case["verdict"] == "unsupported")
