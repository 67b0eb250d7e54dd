"""Games for the tests of `check`, and a way to run it."""
import functools
import json
import struct
import tempfile
import unittest
from pathlib import Path

import frames
from programs import run

SCENARIO = """ghost-scenario 1
peers 3
duration 2500ms
world 8
set all threshold 40ms, window 10
link all delay 3ms
at 500ms for 600ms cut 1 and 3
at 1300ms for 400ms link 2 and all delay 60ms
"""


@functools.cache
def clean_game(seed=1, extra=""):
    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder, "game.pcapng")
        played = run("ghost", "sim", "-", "--seed", seed, "--write", capture, input=SCENARIO + extra)
        assert played.returncode == 0, played.stderr
        return frames.datagrams_of(capture)


def faulty_game():
    """Gives the datagrams, and the violations as (requirement, packet, peer)."""
    game = list(clean_game())
    malformed, altered = len(game) // 2, len(game) * 3 // 4
    while game[malformed].payload[34] != 0x81:
        malformed += 1
    while game[altered].payload[34] != 0x81:
        altered += 1
    senders = [struct.unpack_from("!H", game[index].payload, 10)[0] for index in (malformed, altered)]
    # A column count of 0, and a row version that falls to 0.
    for index, offset in ((malformed, 37), (altered, 36)):
        payload = bytearray(game[index].payload)
        payload[offset] = 0
        game[index] = game[index]._replace(payload=bytes(payload))
    return game, [("WIRE-1", malformed + 1, senders[0]), ("MATRIX-3", altered + 1, senders[1])]


def violations(report):
    return [(each["requirement"], each["packet"], each["peer"]) for each in report["violations"]]


class CheckTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="gäme files ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def file(self, data, name="capture"):
        path = self.folder / name
        path.write_bytes(data)
        return path

    def check(self, data, *options):
        """The JSON report, with the exit status and the terminal's text added."""
        result = run("ghost-conform", "check", self.file(data), "--json", "-", *options)
        return json.loads(result.stdout or "{}") | {"status": result.returncode, "text": result.stderr}
