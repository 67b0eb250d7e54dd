#!/usr/bin/env python3
"""Writes spec/vectors/*.json and spec/examples.md. With --check it fails if they differ instead."""
import argparse
import json
import sys
from pathlib import Path

import encode
import invalid
import local
import pipeline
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
    "pipelined-challenge": "The server of a [pipelined game](pipeline.md) says so in its CHALLENGE.",
    "pipelined-welcome": "The game has the preset `internet`, and its range is everywhere.",
    "commit-and-two-reveals": "A pipelined message: peer 1 opens frame 212, and reveals its moves for 209 and 210.\n"
                              "Frames up to 207 have advanced, and it gives the digest of its state after frame 200.",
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


def accepted(records: dict[str, Record]) -> list[Record]:
    return [{"name": name, "bytes": invalid.sent(record).hex(), "decoded": record,
             **({} if record["trust"] == "open" else {"mac_key": valid.key_of(record).hex()})}
            for name, record in records.items()]


def datagram_file(records: dict[str, Record], refusals: list[Record]) -> str:
    return document({"valid": accepted(records), "invalid": refusals})


def message_file(records: dict[str, Record], critical: dict[str, bytes], malformed: dict[str, bytes]) -> str:
    return document({
        "valid": [{"name": name, "origin": 1, "bytes": encode.joined(encode.ghost_message(record)).hex(),
                   "decoded": record} for name, record in records.items()],
        "invalid": refused("unknown-critical", critical, origin=1) + refused("malformed", malformed, origin=1)})


def example(name: str) -> Parts:
    record = (valid.DATAGRAMS | valid.GHOST_MESSAGES | pipeline.DATAGRAMS | pipeline.GHOST_MESSAGES)[name]
    return encode.ghost_message(record) if "fields" in record else encode.datagram(record, valid.key_of(record))


def files() -> dict[str, str]:
    return {
        "examples.md": INTRODUCTION + "".join(f"\n## {name}\n\n{text}\n\n{listing(example(name))}"
                                              for name, text in EXAMPLES.items()),
        "vectors/datagrams.json": datagram_file(
            valid.DATAGRAMS, refused("foreign", invalid.FOREIGN) +
            refused("unknown-critical", invalid.UNKNOWN_CRITICAL) + refused("malformed", invalid.MALFORMED)),
        "vectors/ghost-messages.json": message_file(valid.GHOST_MESSAGES, invalid.GHOST_UNKNOWN_CRITICAL,
                                                    invalid.GHOST_MALFORMED),
        "vectors/hashes.json": document(valid.HASHES),
        "vectors/local.json": document({"valid": accepted(local.DATAGRAMS)}),
        "vectors/pipeline/datagrams.json": datagram_file(pipeline.DATAGRAMS, refused("malformed", pipeline.MALFORMED)),
        "vectors/pipeline/ghost-messages.json": message_file(pipeline.GHOST_MESSAGES, pipeline.GHOST_UNKNOWN_CRITICAL,
                                                             pipeline.GHOST_MALFORMED),
        "vectors/pipeline/hashes.json": document(pipeline.HASHES),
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
