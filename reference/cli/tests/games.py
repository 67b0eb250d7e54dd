"""Starts servers and players, and reads what they print and record."""
import json
import re
import signal
import struct
import subprocess
import threading
import time
import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

from programs import program, run

PATIENCE = 90


def is_built(name):
    return Path(program(name)).exists()


def packet_count(capture):
    """Fails unless the file is whole pcapng blocks."""
    data = Path(capture).read_bytes()
    order = "<" if data[8:12] == bytes.fromhex("4d3c2b1a") else ">"
    at = count = 0
    while at < len(data):
        kind, length = struct.unpack_from(order + "II", data, at)
        assert length >= 12 and data[at + length - 4:at + length] == data[at + 4:at + 8], f"cut at {at}"
        count += kind == 6
        at += length
    return count


class Process:
    """A running program, with the lines that it has printed on either stream."""

    def __init__(self, *command, **options):
        self.child = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL,
                                      stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                                      start_new_session=True, **options)
        self.lines = []
        self.reader = threading.Thread(target=self.read)
        self.reader.start()

    def read(self):
        with self.child.stdout:
            for line in self.child.stdout:
                self.lines.append(line)

    def tail(self):
        return f"{' '.join(self.child.args)}:\n{''.join(self.lines[-25:])}"

    def expect(self, pattern, since=0):
        end = time.monotonic() + PATIENCE
        while True:
            running = self.reader.is_alive() and time.monotonic() < end
            if match := re.search(pattern, "".join(self.lines[since:]), re.MULTILINE):
                return match
            assert running, f"no {pattern!r} from {self.tail()}"
            time.sleep(0.05)

    def wait(self):
        """Returns once every process that holds the output has ended."""
        self.reader.join(PATIENCE)
        assert not self.reader.is_alive(), f"still running: {self.tail()}"
        return self.child.wait()

    def stop(self, number=signal.SIGTERM):
        self.child.send_signal(number)
        return self.wait()


class GameTest(unittest.TestCase):
    def setUp(self):
        folder = TemporaryDirectory(prefix="ghost é ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, *command, **options):
        process = Process(*command, **options)
        self.addCleanup(process.stop, signal.SIGKILL)
        return process

    def ghost(self, *arguments, **options):
        return self.start(program("ghost"), *arguments, **options)

    def assert_refused(self, cause, *arguments):
        result = run("ghost", *arguments, stdin=subprocess.DEVNULL)
        self.assertEqual((result.returncode, len(result.stderr.splitlines())), (2, 1), result.stderr)
        self.assertIn(cause, result.stderr)

    def assert_conforms(self, capture, *options):
        if not is_built("ghost-conform"):
            self.skipTest("ghost-conform is not built")
        result = run("ghost-conform", "check", capture, "--json", "-", *options)
        self.assertIn(result.returncode, (0, 1), result.stderr)
        report = json.loads(result.stdout)
        self.assertEqual(report["violations"][:3], [], capture)
        self.assertEqual(result.returncode, 0)
        return report
