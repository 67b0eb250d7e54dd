"""Makes captures and their pages, and reads a page's data without a browser."""
import base64
import json
import re
import struct
import tempfile
import zlib
from pathlib import Path

from programs import run

_folder = tempfile.TemporaryDirectory()
FOLDER = Path(_folder.name)
LINKS = "link all delay 5ms"


def simulate(name, *lines, options=()):
    """With no lines, a built-in scenario."""
    capture = FOLDER / ("_".join(map(str, (name, *options))) + ".pcapng")
    if not capture.exists():
        scenario = "\n".join(("ghost-scenario 1", *lines, ""))
        result = run("ghost", "sim", "-" if lines else name, "--write", capture, *options, input=scenario,
                     cwd=FOLDER)
        assert result.returncode == 0, result.stderr
    return capture


def blocks_of(capture):
    data, at, blocks = capture.read_bytes(), 0, []
    while at < len(data):
        size, = struct.unpack_from("<I", data, at + 4)
        blocks.append(data[at:at + size])
        at += size
    return blocks


def part_of(capture, name, packets):
    """A slice of its packets."""
    blocks = blocks_of(capture)
    first = next(i for i, block in enumerate(blocks) if block[0] == 6)
    part = FOLDER / name
    part.write_bytes(b"".join(blocks[:first] + blocks[first:][packets]))
    return part


def retimed(capture, name, change):
    """`change` takes and gives seconds since the first packet."""
    blocks, first = blocks_of(capture), None
    per_second = 10**9 if b"\x09\0\1\0\x09" in blocks[1] else 10**6
    for place, block in enumerate(blocks):
        if block[0] == 6:
            high, low = struct.unpack_from("<II", block, 12)
            first = first or high << 32 | low
            time = first + round(change(((high << 32 | low) - first) / per_second) * per_second)
            blocks[place] = block[:12] + struct.pack("<II", *divmod(time, 1 << 32)) + block[20:]
    copy = FOLDER / name
    copy.write_bytes(b"".join(blocks))
    return copy


def with_comment(capture, name, comment):
    option = struct.pack("<HH", 1, len(comment)) + comment + bytes(-len(comment) % 4) + bytes(4)
    size = 28 + len(option)
    section = struct.pack("<IIIHHq", 0x0A0D0D0A, size, 0x1A2B3C4D, 1, 0, -1) + option + struct.pack("<I", size)
    copy = FOLDER / name
    copy.write_bytes(b"".join([section] + blocks_of(capture)[1:]))
    return copy


def joined(name, *captures):
    whole = FOLDER / name
    whole.write_bytes(b"".join(capture.read_bytes() for capture in captures))
    return whole


def page_of(captures, status=0):
    """Of a file or a list of them."""
    captures = captures if isinstance(captures, list) else [captures]
    page = FOLDER / ("+".join(capture.stem for capture in captures) + ".html")
    if not page.exists():
        result = run("ghost-conform", "report", *captures, "--html", page)
        assert result.returncode == status, result.stdout + result.stderr
    return page


def unpack(page, name):
    return zlib.decompress(base64.b64decode(re.search(f'id="{name}" type="text/plain">(.*)<', page.read_text())[1]))


def description_of(page):
    return json.loads(unpack(page, "description"))


def tour(*options):
    return simulate("tour", options=options)


def healthy():
    return simulate("healthy", "peers 2", "duration 3s", "world 4", LINKS)


def cheat():
    return simulate("cheat", "peers 3", "duration 3s", "world 4", LINKS, "at 1s cheat 2 teleport",
                    options=("--seed", 7))


def freeze(host):
    """A pipelined game in which host 2 stands still from 2 s to 3 s."""
    return simulate("freeze", "peers 3", "duration 4s", "preset internet", "game range everywhere", LINKS,
                    "at 2s for 1s freeze 2", options=("--host", host))
