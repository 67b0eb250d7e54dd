"""Simulated games as users would capture them, and ways to run the commands on them."""
import json
import random
import struct
import sys
import tempfile
import unittest
from pathlib import Path

from programs import SOURCE, program, run

sys.path.append(str(SOURCE / "conformance/capture/tests"))
import forms  # noqa: E402
import frames  # noqa: E402

REFERENCE = [program("ghost"), "adapter"]
PYTHON_PEER = [sys.executable, str(SOURCE / "conformance/python/ghost-peer")]


def tampered(fault, command):
    return [sys.executable, str(Path(__file__).with_name("tamperer.py")), fault, *command]


def simulate(scenario, *options, ghost=None):
    """The datagrams of a built-in scenario, or of the text of one."""
    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder, "game.pcapng")
        is_text = "\n" in scenario
        played = run(ghost or "ghost", "sim", "-" if is_text else scenario, "--write", capture, *options,
                     input=scenario if is_text else None)
        assert played.returncode == 0, played.stderr
        return frames.datagrams_of(capture)


def arena(seed):
    """A pipelined game in which all are in range, and one peer crashes, is cut off, turns slow or cheats."""
    rng = random.Random(seed)
    peers = rng.randint(3, 5)
    preset, delay = rng.choice((("lan", rng.randint(2, 20)), ("internet", rng.randint(20, 75))))
    who = rng.choice([1, *range(3, peers + 1)])
    event = rng.choice((f"crash {who}", f"for {rng.randint(500, 900)}ms cut {who} and all",
                        f"for 500ms link {who} and all delay {delay + 350}ms", f"cheat {who} change-reveal",
                        f"cheat {who} withhold"))
    return (f"ghost-scenario 1\npeers {peers}\nduration 5s\npreset {preset}\ngame range everywhere\n"
            f"link all delay {delay}ms to {delay + 4}ms, loss 2%\nat {rng.randint(1700, 2400)}ms {event}\n")


def simulate_seed(scenario, preset, seed, *options):
    """`scenario` may also be "arena"."""
    return simulate(arena(seed) if scenario == "arena" else scenario, "--seed", seed, *options,
                    *(("--preset", preset) if preset else ()))


def sender(datagram):
    return struct.unpack_from("!H", datagram.payload, 10)[0]


def peer_on(game, host):
    return next(sender(d) for d in game if d.source == bytes([198, 18, 0, host]) and sender(d) != 65535)


def from_mid_game(game, us):
    return [d for d in game if d.us >= game[0].us + us]


def thinned(game, percent, seed=1):
    rng = random.Random(seed)
    return [d for d in game if rng.randrange(100) >= percent]


def conform(*arguments, command=REFERENCE, folder=None, **options):
    """The JSON report, with the exit status and the terminal's text added."""
    result = run("ghost-conform", *arguments, "--json", "-", "--", *command, cwd=folder, **options)
    return json.loads(result.stdout or "{}") | {"status": result.returncode, "text": result.stderr}


class FolderTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="gäme files ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def conform(self, *arguments, **options):
        return conform(*arguments, folder=self.folder, **options)

    def replay(self, capture, peer, *options, **more):
        """`capture` is a file's bytes, or datagrams."""
        (self.folder / "capture").write_bytes(capture if isinstance(capture, bytes) else forms.plain(capture))
        return self.conform("replay", "capture", "--as", peer, *options, **more)
