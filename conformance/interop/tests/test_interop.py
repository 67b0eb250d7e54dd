#!/usr/bin/env python3
"""`ghost-conform interop`, on loopback. The clients' thresholds are wide, for machines under load."""
import json
import os
import sys
import tempfile
import unittest
from pathlib import Path

from programs import SOURCE, program, run

PLAYER = [program("ghost"), "play", "--headless", "--threshold", "150ms", "--window", "10", "{server}"]
PYTHON_PLAYER = [sys.executable, str(Path(__file__).with_name("adapter_client.py")), "{server}",
                 sys.executable, str(SOURCE / "conformance/python/ghost-peer")]


class Interop(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="gäme files ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def interop(self, *options, client=()):
        command = ("--", *client) if client else ()
        result = run("ghost-conform", "interop", "--port", 0, "--json", "-", *options, *command,
                     cwd=self.folder, env=os.environ | {"TMPDIR": str(self.folder)})
        return json.loads(result.stdout or "{}") | {"status": result.returncode, "text": result.stderr}

    def assert_plays_every_scene(self, *options, client):
        required = [word for name in ("scenes", "FORWARD-1", "BOOT-1", "BOOT-3", "RESPAWN-1")
                    for word in ("--require", name)]
        report = self.interop("--patience", "60s", "--write", "game", *required, *options, client=client)
        self.assertEqual(report["status"], 0, report["text"])
        self.assertEqual([scene["exercised"] for scene in report["scenes"]], [True] * 16)
        everyone = run("ghost-conform", "check", self.folder / "game")
        self.assertEqual(everyone.returncode, 0, everyone.stdout)

    def test_the_reference_in_a_signed_game(self):
        run("ghost", "key", self.folder / "game.key")
        trust = ["--key", "game.key", "--trust", "signed"]
        self.assert_plays_every_scene(*trust, "--require", "KEYED-1", client=[*PLAYER, *trust])
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["game", "game.key"])

    def test_the_python_peer_plays_a_clean_game_with_c_peers(self):
        self.assert_plays_every_scene(client=PYTHON_PLAYER)

    def test_what_was_not_exercised_is_named_and_can_be_required(self):
        report = self.interop("--mode", "i3p", "--require", "respawn", client=PYTHON_PLAYER)
        self.assertEqual((report["status"], report["violations"]), (1, []), report["text"])
        self.assertEqual([scene["name"] for scene in report["scenes"] if scene["exercised"]],
                         ["join", "forward", "forward-late", "relay", "leave"])
        self.assertIn("the game is I3P alone", report["unmet"][0])

    def test_a_client_that_never_joins(self):
        report = self.interop(client=["sh", "-c", 'echo "no luck at $GHOST_BOOTSTRAP"; exit 3'])
        self.assertEqual(report["status"], 2)
        self.assertIn("exited with status 3 before it joined", report["text"])
        self.assertIn("no luck at 127.0.0.1:", report["text"])
        self.assertIn("no client joined", self.interop("--wait", "50ms")["text"])
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_wrong_calls(self):
        for options in (("--require", "nothing"), ("--cell-size", 50000), ("--write", "-"), ("--trust", "keyed")):
            report = self.interop(*options)
            self.assertEqual((report["status"], report["text"].count("\n")), (2, 1), report["text"])


if __name__ == "__main__":
    unittest.main()
