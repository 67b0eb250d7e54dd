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
        result = run("ghost", "sim", "-" if lines else name, "--write", capture, *options, input=scenario)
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


def page_of(capture, status=0):
    page = capture.with_suffix(".html")
    if not page.exists():
        result = run("ghost-conform", "report", capture, "--html", page)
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
