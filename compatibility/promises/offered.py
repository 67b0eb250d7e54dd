"""What a program may rely on. Each function lists one kind of it, a fact to a line."""
from __future__ import annotations

import json
import re
import shlex
import subprocess
from typing import Any, Iterator

from .product import Product

PROGRAMS = ("ghost", "ghost-conform")
OPTION = re.compile(r"^ +(?:(-\w), )?(--[\w-]+)( \S+)?(?: {2}|$)", re.MULTILINE)
# A request, command or event has the keys of its kind.
KINDS = ("op", "do", "event")
STATUS_CALLS = """
    ghost --version
    ghost no-such-command
    ghost key new.key
    ghost key player.key
    ghost sim everything.scenario --duration 100ms
    ghost sim missing.scenario
    ghost sim random --check
    ghost adapter
    ghost bootstrap --listen 127.0.0.1:0 --seconds 0.1
    ghost bootstrap --key missing.key
    ghost play --no-such-flag
    ghost demo --peers 1
    ghost-conform --version
    ghost-conform no-such-command
    ghost-conform check slow.pcapng
    ghost-conform check open.pcapng
    ghost-conform check slow.pcapng --require TEAM-1
    ghost-conform check missing.pcapng
    ghost-conform check empty.pcapng
    ghost-conform why slow.pcapng --peer 3
    ghost-conform why open.pcapng --peer 3
    ghost-conform why slow.pcapng --peer 9
    ghost-conform why empty.pcapng --peer 1
    ghost-conform run saved.case -- REFERENCE
    ghost-conform run saved.case --require teams -- REFERENCE
    ghost-conform run deliver -- BEGINNER
    ghost-conform run saved.case -- false
    ghost-conform replay slow.pcapng --as 1 -- REFERENCE
    ghost-conform replay slow.pcapng --as 1 --require teams -- REFERENCE
    ghost-conform replay slow.pcapng --as 9 -- REFERENCE
    ghost-conform replay empty.pcapng --as 1 -- REFERENCE
    ghost-conform explore --games 1 -- REFERENCE
    ghost-conform explore --games 1 -- false
    ghost-conform interop --port 0 -- false
    ghost-conform compile --check missing.script
    ghost-conform compile scripted.script
    ghost-conform list no-such-case
    ghost-conform explain BOOT-3
    ghost-conform explain BOOT-0
    ghost-conform reference
"""
JSON_CALLS = """
    ghost sim everything.scenario --json -
    ghost-conform check open.pcapng --require TEAM-1 --json -
    ghost-conform check keyed.pcapng --require keyed --json -
    ghost-conform why slow.pcapng --peer 3 --json -
    ghost-conform why open.pcapng --peer 3 --json -
    ghost-conform list --json -
    ghost-conform run deliver saved.case --require teams --json - -- BEGINNER
    ghost-conform run saved.case --json - -- QUITTER
    ghost-conform replay slow.pcapng --as 1 --save again --json - -- REFERENCE
    ghost-conform replay open.pcapng --as 1 --json - -- REFERENCE
    ghost-conform explore --games 1 --json - -- REFERENCE
"""
INTEROP = "ghost-conform interop --port 0 --patience 1s --json - -- GHOST play --headless --listen 127.0.0.1:0 {server}"


def calls(text: str) -> list[str]:
    return [line.strip() for line in text.strip().splitlines()]


def keys(value: Any, path: str = "") -> Iterator[str]:
    """Each key's path, and its type unless it is null."""
    if isinstance(value, dict):
        path += "".join(f"({value[key]})" for key in KINDS if key in value)
        for key, item in value.items():
            if not re.fullmatch(r"[A-Z]+-\d+", key):  # ids have a list of their own
                yield from keys(item, f"{path}.{key}")
    elif isinstance(value, list) and value:
        for item in value:
            yield from keys(item, f"{path}[]")
    elif value is not None and value != []:
        yield f"{path} {'boolean' if isinstance(value, bool) else 'string' if isinstance(value, str) else 'number'}"
    if value is None or isinstance(value, (list, dict)) or not path.endswith("[]"):
        yield path


def key_lines(what: str, value: Any) -> Iterator[str]:
    return (f"{what}: {key}" for key in keys(value) if key)


def options(product: Product, command: str) -> Iterator[str]:
    for short, name, value in OPTION.findall(product.output(f"{command} --help")):
        yield f"{command} {name}{' VALUE' if value else ''}"
        if short:
            yield f"{command} {short} is {name}"


def symbols(product: Product) -> Iterator[str]:
    table = subprocess.run(["nm", "-D", "--defined-only", product.build / "lib" / "libghost.so.1"],
                           stdout=subprocess.PIPE, text=True, check=True).stdout
    return (symbol.replace("@@", "@") for symbol in re.findall(r" T (ghost_\S+)", table))


def flags(product: Product) -> Iterator[str]:
    for program in PROGRAMS:
        for command in re.findall(r"^  ([a-z-]+)  ", product.output(f"{program} --help"), re.MULTILINE):
            yield from options(product, f"{program} {command}")


def exit_statuses(product: Product) -> Iterator[str]:
    return (f"{call}: {product.run(call).returncode}" for call in calls(STATUS_CALLS))


def json_keys(product: Product) -> Iterator[str]:
    for call in calls(JSON_CALLS):
        yield from key_lines(" ".join(call.split()[:2]), product.report(call))
    # This game is in real time, so which values are null, and what the rules find, varies. check has those keys.
    yield from (f"ghost-conform interop: {key}" for key in keys(product.report(INTEROP))
                if re.fullmatch(r"\.\w+|\.scenes\S*", key))


def adapter_keys(product: Product) -> Iterator[str]:
    """Both directions, as heard while the reference plays the suite."""
    adapter = shlex.join(product.command("ghost adapter"))
    quick = "--quick" if "--quick" in product.run("ghost-conform run --help").stdout else ""
    product.run(f"ghost-conform run {quick} --jobs 1 --timeout 2min -- sh -c",
                f"tee -a request | {adapter} | tee -a reply")
    for direction in ("request", "reply"):
        text = (product.folder / direction).read_text(encoding="utf-8")
        # Blanking numbers and bytes leaves few distinct lines to parse.
        text = re.sub(r'"[0-9a-f]+"(?=[,\]}])', '""', text)
        for line in set(re.sub(r"(?<=[:\[, ])-?\d+(?=[,\]}])", "0", text).splitlines()):
            yield from key_lines(direction, json.loads(line))


def names(product: Product) -> Iterator[str]:
    listed = product.report("ghost-conform list --json -")
    yield from (f"case {case['name']}" for case in listed["cases"])
    yield from (f"requirement {each['id']} {each['strength']} {each['level']}" for each in listed["requirements"])


def wireshark(product: Product) -> Iterator[str]:
    def found(arguments: str, pattern: str) -> list[Any]:
        result = product.run(f"ghost-shark {arguments}")
        return re.findall(pattern, result.stdout + result.stderr, re.MULTILINE)

    ours = r"(?:i3p|ghost)\b[^\t\n]*"
    for name, kind in found("-G fields", rf"^[FP]\t[^\t\n]*\t({ours})\t?(\w*)"):
        yield f"{'expert' if '.expert.' in name else 'field' if kind else 'protocol'} {name} {kind}".strip()
    yield from (f"value {' '.join(row)}" for row in found("-G values", rf"^V\t({ours})\t(\w+)\t(.*)"))
    yield from (f"preference {name}" for name in found("-G defaultprefs", r"^#?((?:i3p|ghost)\.[\w.]+):"))
    yield from (f"table {name} {kind}" for name, kind in found("-G dissector-tables", rf"^({ours})\t[^\t]*\t(\w+)"))
    yield from (f"statistics {name}" for name in found("-z help", r"^ +((?:\w+,)?(?:i3p|ghost)\S*)$"))


def bench(product: Product) -> Iterator[str]:
    yield from options(product, "ghost-bench")
    report = product.report("ghost-bench --duration 100ms --json -")
    yield from key_lines("json", report)
    for section, rows in report.items():
        if isinstance(rows, list):
            yield from (f"row {section} {row['name']} {row['system']}" for row in rows)
