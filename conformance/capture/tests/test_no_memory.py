"""Whichever allocation fails, a program gives an error or its usual answer."""
import gzip
import itertools
import json
import os
import unittest

import frames
from games import CheckTest, clean_game
from programs import BUILD, run

# LD_PRELOAD splits at spaces, which the build folder's path may have.
PRELOAD = {"LD_LIBRARY_PATH": str(BUILD / "lib"), "LD_PRELOAD": "libfailing_malloc.so"}


class NoMemory(CheckTest):
    maxDiff = None

    def test_each_failed_allocation_is_an_error_or_harmless(self):
        source = frames.Pcapng().interface(frames.RAW_IP)
        for index, datagram in enumerate(clean_game()[:400]):
            for packet in frames.ipv4_fragments(datagram, index) if index < 9 else [frames.ipv4(datagram)]:
                source.packet(0, datagram.us, packet)
        capture, report = self.file(gzip.compress(source.data)), self.folder / "report"
        usual = self.check(capture.read_bytes())
        errors = 0
        # Each of the first 250, and then a sample of the thousands that the JSON report makes.
        for number in itertools.chain(range(1, 250), itertools.count(250, 61)):
            result = run("ghost-conform", "check", capture, "--json", report, "--annotate", self.folder / "copy",
                         env=os.environ | PRELOAD | {"GHOST_FAIL_ALLOCATION": str(number)})
            if "[an allocation failed]" not in result.stderr:
                break
            with self.subTest(number):
                if result.returncode == 0:
                    self.assertEqual(usual | json.loads(report.read_text()), usual)
                else:
                    errors += 1
                    self.assertEqual(result.returncode, 2, result.stdout + result.stderr)
                    self.assertRegex(result.stderr, "ghost-conform check: .*memory")
        self.assertGreater(errors, 50)

    def test_the_adapter_never_reads_a_request_with_characters_left_out(self):
        request = json.dumps({"op": "reset", "role": "peer", "now": 1, "seed": 1, "trust": "open", "application": 1,
                              "bootstrap": "192.168.100.200:27474"}) + "\n"
        usual = run("ghost", "adapter", input=request).stdout
        self.assertIn("192.168.100.200:27474", usual)
        for number in itertools.count(1):
            result = run("ghost", "adapter", input=request,
                         env=os.environ | PRELOAD | {"GHOST_FAIL_ALLOCATION": str(number)})
            if "[an allocation failed]" not in result.stderr:
                break
            if result.stdout != usual:
                self.assertIn("memory", result.stdout + result.stderr, f"allocation {number}")
        self.assertGreater(number, 20)


if __name__ == "__main__":
    unittest.main()
