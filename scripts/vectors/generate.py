#!/usr/bin/env python3
"""Writes spec/vectors/*.json and spec/examples.md. With --check it fails if they differ instead."""
import argparse
import json
import sys
from pathlib import Path

import encode
import invalid
import valid
from encode import Parts, Record

SPEC = Path(__file__).resolve().parents[2] / "spec"
INTRODUCTION = """# Examples

Each line gives an offset, bytes in hex, and their meaning. All are among the [test vectors](vectors/README.md), under
the name in the heading. Times are microseconds.
"""
EXAMPLES = {
    "join": "A peer that has no id and no cookie asks for any game. The server answers with a CHALLENGE.",
    "welcome": "The server gives id 2, the default parameters, and an introduction to peer 1.",
    "forwarded-message": "Peer 1 forwards message 40 of peer 3, since the row that it holds for peer 2 stops at 39.\n"
                         "An own row writes each entry plus 1, so that 0 can mean asking.",
    "status": "Peer 1 tells peer 3 to start after message 180. Peer 2 can forward this STATUS unchanged.",
    "keyed-message": "A keyed game's datagram ends with a MAC. The key is the bytes 00 to 1f.",
    "commit-and-boot": "A Ghost message: peer 1 opens frame 212. Its four round trips to peer 3 have a mean of 30 ms\n"
                       "and a σ of 5 ms, over its threshold of 25 ms, so it boots peer 3. It commits: peer 2 is near.",
    "reveal": "Peer 2 has answered, so peer 1 reveals. `hashes.json` has the bytes that hash to the commitment above.",
}


def listing(parts: Parts) -> str:
    lines, offset = [], 0
    for data, meaning in parts:
        for start in range(0, len(data), 12):
            lines.append(f"{offset + start:3}  {data[start:start + 12].hex(' '):35}  {'' if start else meaning}")
        offset += len(data)
    return "```\n" + "".join(line.rstrip() + "\n" for line in lines) + "```\n"


def document(lists: dict[str, list[Record]]) -> str:
    members = ['"ghost_vectors": 1'] + [
        f'"{name}": [\n' + ",\n".join("  " + json.dumps(vector) for vector in vectors) + "\n]"
        for name, vectors in lists.items()]
    return "{" + ",\n".join(members) + "}\n"


def refused(result: str, vectors: dict[str, bytes], **more: int) -> list[Record]:
    return [{"name": name, "result": result, **more, "bytes": data.hex()} for name, data in vectors.items()]


def files() -> dict[str, str]:
    datagrams = {name: encode.datagram(record, valid.key_of(record)) for name, record in valid.DATAGRAMS.items()}
    messages = {name: encode.ghost_message(record) for name, record in valid.GHOST_MESSAGES.items()}
    return {
        "examples.md": INTRODUCTION + "".join(f"\n## {name}\n\n{text}\n\n{listing((datagrams | messages)[name])}"
                                              for name, text in EXAMPLES.items()),
        "vectors/datagrams.json": document({
            "valid": [{"name": name, "bytes": encode.joined(parts).hex(), "decoded": valid.DATAGRAMS[name],
                       **({} if valid.DATAGRAMS[name]["trust"] == "open"
                          else {"mac_key": valid.key_of(valid.DATAGRAMS[name]).hex()})}
                      for name, parts in datagrams.items()],
            "invalid": refused("foreign", invalid.FOREIGN) + refused("unknown-critical", invalid.UNKNOWN_CRITICAL) +
            refused("malformed", invalid.MALFORMED)}),
        "vectors/ghost-messages.json": document({
            "valid": [{"name": name, "origin": 1, "bytes": encode.joined(parts).hex(),
                       "decoded": valid.GHOST_MESSAGES[name]} for name, parts in messages.items()],
            "invalid": refused("unknown-critical", invalid.GHOST_UNKNOWN_CRITICAL, origin=1) +
            refused("malformed", invalid.GHOST_MALFORMED, origin=1)}),
        "vectors/hashes.json": document(valid.HASHES),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    for name, text in files().items():
        if not check:
            (SPEC / name).write_bytes(text.encode())
        elif (SPEC / name).read_bytes() != text.encode():
            sys.exit(f"spec/{name} is not what {sys.argv[0]} writes")


if __name__ == "__main__":
    main()
