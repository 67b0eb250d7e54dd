"""What users keep. A release writes samples, and each function lists what a build reads in one kind of them.

The facts are those that the files decide. Tallies and timings, which a better rule or policy may move, are left out."""
from __future__ import annotations

import re
import shutil
import struct
import subprocess
from collections import Counter
from typing import Any, Iterator

from .product import TRUST_MODES, Product

COUNTS = ("verdict", "packets", "datagrams", "games", "truncated", "malformed", "unauthentic", "unverified")
# A section and an Ethernet interface.
EMPTY_CAPTURE = struct.pack("<IIIHHqI IIHHII", 0x0A0D0D0A, 28, 0x1A2B3C4D, 1, 0, -1, 28, 1, 20, 1, 0, 0, 20)


def write_samples(product: Product) -> None:
    for name in (*TRUST_MODES, "slow"):
        log = f"--key-log {name}.keys" if name in TRUST_MODES[1:] else ""
        product.output(f"ghost sim {name}.scenario --write {name}.pcapng {log}")
    product.output("ghost key --server server.key player.key")
    product.output("ghost-conform replay slow.pcapng --as 1 --save saved -- REFERENCE")
    product.output("ghost-conform compile scripted.script")
    (product.folder / "empty.pcapng").write_bytes(EMPTY_CAPTURE)


def fields(what: str, record: dict[str, Any], *names: str) -> str:
    return f"{what}: " + " ".join(f"{name}={record.get(name)}" for name in names)


def checked(product: Product, arguments: str) -> Iterator[str]:
    report = product.report(f"ghost-conform check --json - {arguments}")
    yield fields(arguments, report, *COUNTS)
    yield from (fields(arguments, peer, "game", "peer", "trust", "address", "datagrams") for peer in report["peers"])
    yield from (fields(arguments, found, "requirement", "peer", "packet") for found in report["violations"])


def captures(product: Product) -> Iterator[str]:
    for name in (*TRUST_MODES, "slow"):
        yield from checked(product, f"{name}.pcapng")
        for peer in (1, 3):
            story = product.report(f"ghost-conform why --json - --peer {peer} {name}.pcapng")
            yield from (fields(f"{name}.pcapng drops {peer}", drop, "by", "packet", "frame", "reason")
                        for drop in story["drops"])


def key_logs(product: Product) -> Iterator[str]:
    """With the log no datagram is unverified, and none unauthentic."""
    for name in TRUST_MODES[1:]:
        yield from checked(product, f"{name}.pcapng --keys {name}.keys")


def dissected(product: Product) -> Iterator[str]:
    shown = ("i3p.flags.trust", "i3p.mac.status", "ghost.expert.ban", "_ws.malformed")
    for name in TRUST_MODES:
        log = f"-o i3p.keylog_file:{name}.keys" if name != "open" else ""
        rows = product.output(f"ghost-shark -r {name}.pcapng {log} -Y i3p -T fields -e {' -e '.join(shown)}")
        for row, count in Counter(rows.splitlines()).items():
            yield fields(f"{name}.pcapng, {count} packets", dict(zip(shown, row.split("\t"))), *shown)


def key_files(product: Product) -> Iterator[str]:
    """The player is let in only if its key is the server's, and accepts the server only if its seed was read."""
    command = product.command("ghost bootstrap --listen 127.0.0.1:0 --key server.key --key-log served --seconds 60")
    with subprocess.Popen(command, cwd=product.folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            greeting = server.stdout.readline() if server.stdout else ""
            for trust, address in re.findall(r"(open|keyed|signed) game .*(127\.0\.0\.1:\d+)", greeting):
                yield f"server.key serves a {trust} game"
                played = product.run(f"ghost play --headless --listen 127.0.0.1:0 --key player.key -s 1 {address}")
                yield from (f"player.key {joined}" for joined in re.findall(r"joined as peer \d+", played.stdout))
        finally:
            server.terminate()
    log = (product.folder / "served").read_text(encoding="utf-8")
    yield from (f"the game key is {key}" for key in re.findall(r"^game \w+ (\w+)", log, re.MULTILINE))


def played(product: Product, what: str, case: str) -> Iterator[str]:
    for result in product.report(f"ghost-conform run --timeout 2min --json - {case} -- REFERENCE")["cases"]:
        yield fields(what, result, "title", "requirements", "verdict")


def cases(product: Product) -> Iterator[str]:
    """Each expected event is in turn made one that does not happen, to see that its line is read."""
    for name in ("saved", "scripted"):
        yield from played(product, f"{name}.case", f"{name}.case")
        yield from checked(product, f"{name}.pcapng")
        text = (product.folder / f"{name}.case").read_text(encoding="utf-8")
        shutil.copy(product.folder / f"{name}.pcapng", product.folder / "altered.pcapng")
        for found in re.finditer(r"expect (?:once )?event \w+ peer=\d+", text):
            (product.folder / "altered.case").write_text(f"{text[:found.end()]}9{text[found.end():]}", encoding="utf-8")
            yield from played(product, f"{name}.case with '{found[0]}9'", "altered.case")


def scripts(product: Product) -> Iterator[str]:
    for made in ("scripted.case", "scripted.pcapng"):
        (product.folder / made).unlink()
    product.output("ghost-conform compile scripted.script")
    lines = (product.folder / "scripted.case").read_text(encoding="utf-8").splitlines()
    yield from (f"scripted.case has: {' '.join(line.split())}" for line in lines[1:] if line)
    yield from checked(product, "scripted.pcapng")
    yield from played(product, "scripted.script", "scripted.case")


def scenarios(product: Product) -> Iterator[str]:
    report = product.report("ghost sim everything.scenario --write played.pcapng --json -")
    yield fields("figures", report, "first_seed", "games", "game_seconds", "joins")
    for key in ("messages_delivered", "bans", "bonds", "in_group_share", "cross_group_share", "cut_pair_share"):
        yield f"{key}: {'some' if report[key] else 'none'}"
    yield from (fields("peer", peer, "peer", "trust")
                for peer in product.report("ghost-conform check --json - played.pcapng")["peers"])


def known_failures(product: Product) -> Iterator[str]:
    report = product.report("ghost-conform run --timeout 2min --known-failures known-failures --json - "
                            "forward matrix deliver -- BEGINNER")
    return (fields("case", case, "name", "known_failure") for case in report["cases"])
