#!/usr/bin/env python3
"""What `replay`, `explore` and `interop` make of faulty implementations."""
import functools
import json
import sys
import tempfile
import unittest
from pathlib import Path

from programs import BUILD, SOURCE, run
from recordings import (PYTHON_PEER, REFERENCE, FolderTest, forms, frames, from_mid_game, peer_on, simulate,
                        tampered, thinned)

sys.path.append(str(SOURCE / "conformance/mutants"))
from mutation.building import PROGRAM, Build  # noqa: E402
from mutation.patches import PATCHES, read_mutant  # noqa: E402

BUILT = tempfile.TemporaryDirectory(prefix="ghost-mutants-")
SLOW_SPELLS = """ghost-scenario 1
peers 3
duration 5s
world 9
set all max_wait 40ms, window 8
link all delay 3ms
at 1500ms for 700ms link 3 and all delay 30ms
at 3s for 300ms pause 1
"""
CUT_PAIR = """ghost-scenario 1
peers 3
duration 3s
world 16
link all delay 3ms to 8ms, loss 1%
at 1500ms for 1s cut 1 and 3
"""
FAULTS = (("boot/never-boots", "BOOT-1", SLOW_SPELLS), ("respawn/slow-peer", "RESPAWN-2", SLOW_SPELLS),
          ("respawn/only-at-the-first-frame", "RESPAWN-1", SLOW_SPELLS),
          ("forward/never-forwards", "FORWARD-1", CUT_PAIR))


@functools.cache
def mutant(name):
    """The path of a `ghost` with this fault."""
    path = Path(BUILT.name, name.replace("/", "-"))
    Build(BUILD).make(read_mutant(PATCHES / f"{name}.patch"), PROGRAM, path)
    return str(path)


def broken(report):
    return {failure["requirement"] for case in report["cases"] for failure in case["violations"]}


class Mutants(FolderTest):
    def assert_tells_them_apart(self, case, name, requirement):
        faulty = self.conform("run", "--quick", case, command=[mutant(name), "adapter"])
        self.assertIn(requirement, broken(faulty))
        for lawful in (REFERENCE, PYTHON_PEER):
            report = self.conform("run", "--quick", case, command=lawful)
            self.assertEqual(report["status"], 0, report["text"])

    def test_the_samples_fail_the_matching_mutants(self):
        for sample, peer, name, requirement in (("relay", 2, "forward/never-forwards", "FORWARD-1"),
                                                ("boot", 1, "boot/never-boots", "BOOT-1"),
                                                ("boot", 2, "respawn/only-at-the-first-frame", "RESPAWN-1")):
            with self.subTest(name):
                report = self.conform("replay", SOURCE / f"pcaps/samples/{sample}.pcapng", "--as", peer,
                                      command=[mutant(name), "adapter"])
                self.assertIn(requirement, broken(report))

    def test_a_lawful_peers_capture_fails_the_mutant_and_so_does_its_saved_case(self):
        for name, requirement, scenario in (FAULTS[0], *FAULTS[2:]):
            host = simulate(scenario, "--host", 2)
            with self.subTest(name):
                late = from_mid_game(host, 1_000_000)
                report = self.replay(late, peer_on(host, 2), "--save", "kept", "--force",
                                     command=[mutant(name), "adapter"])
                self.assertIn(requirement, broken(report))
                self.assert_tells_them_apart("kept.case", name, requirement)

    def test_pipelined_mutants_fail_a_capture_with_their_incident(self):
        scenario = (SOURCE / "conformance/mutants/scenarios/pipelined-outage.scenario").read_text()
        for name, requirement, own_capture in (("pipeline/no-hold-off", "PIPELINE-13", False),
                                               ("pipeline/one-deadline", "PIPELINE-11", False),
                                               ("pipeline/one-frame-too-deep", "PIPELINE-5", True)):
            host = simulate(scenario, "--host", 2, ghost=mutant(name) if own_capture else None)
            with self.subTest(name):
                report = self.replay(from_mid_game(host, 1_000_000), peer_on(host, 2), "--save", "kept", "--force",
                                     command=[mutant(name), "adapter"])
                self.assertIn(requirement, broken(report))
                self.assert_tells_them_apart("kept.case", name, requirement)

    def test_a_failure_of_i3p_shows_lawful_others(self):
        """Without its comments, so that `check` judges every peer."""
        self.conform("replay", SOURCE / "pcaps/samples/relay.pcapng", "--as", 2, "--write", "exchange",
                     command=[mutant("forward/never-forwards"), "adapter"])
        (self.folder / "bare").write_bytes(forms.plain(frames.datagrams_of(self.folder / "exchange")))
        found = json.loads(run("ghost-conform", "check", self.folder / "bare", "--json", "-").stdout)
        self.assertEqual({(each["peer"], each["requirement"]) for each in found["violations"]}, {(2, "FORWARD-1")})

    def test_a_case_saved_from_a_poor_capture_fails_the_mutant_alone(self):
        for name, requirement, scenario in FAULTS:
            host = simulate(scenario, "--host", 2, ghost=mutant(name))
            poor = thinned(from_mid_game(host, 1_000_000), 5)
            for saver, status in (([mutant(name), "adapter"], 1), (REFERENCE, 0)):
                with self.subTest(name, saver=saver):
                    report = self.replay(poor, peer_on(host, 2), "--save", "kept", "--force", command=saver)
                    self.assertEqual(report["status"], status, report["text"])
                    self.assertIn(f"tests {requirement}\n", (self.folder / "kept.case").read_text())
                    self.assert_tells_them_apart("kept.case", name, requirement)

    def test_a_case_saved_from_a_peer_that_sends_late_passes_once_that_is_mended(self):
        lazy = [*PYTHON_PEER, "--pace", "lazy"]
        faulty = tampered("misreport", lazy)
        host = simulate(SLOW_SPELLS, "--host", 2)
        self.replay(host, peer_on(host, 2), "--save", "kept", command=faulty)
        self.assertIn("LOCKSTEP-5", broken(self.conform("run", "--quick", "kept.case", command=faulty)))
        for lawful in (lazy, REFERENCE):
            report = self.conform("run", "--quick", "kept.case", command=lawful)
            self.assertEqual(report["status"], 0, report["text"])

    def test_explore_finds_and_shrinks(self):
        for name, requirement, _ in FAULTS[::3]:
            with self.subTest(name):
                report = self.conform("explore", command=[mutant(name), "adapter"])
                self.assertEqual(report["status"], 1, report["text"])
                self.assertIn(requirement, broken(report))
                saved = self.folder / report["cases"][-1]["saved"]
                self.assertLess(saved.with_suffix(".pcapng").stat().st_size, 10_000)
                self.assert_tells_them_apart(saved, name, requirement)
                lazy = self.conform("run", "--quick", saved, command=[*PYTHON_PEER, "--pace", "lazy"])
                self.assertNotEqual(lazy["status"], 1, lazy["text"])

    def test_interop_catches_a_client_that_never_forwards(self):
        client = [mutant("forward/never-forwards"), "play", "--headless", "--seconds", "4", "{server}"]
        report = self.conform("interop", "--port", 0, "--write", "game", command=client)
        self.assertEqual(report["status"], 1, report["text"])
        self.assertIn("FORWARD-1", {violation["requirement"] for violation in report["violations"]})

    def test_explore_blames_no_pace_of_the_python_peer(self):
        for seed, pace in enumerate(("normal", "eager", "lazy")):
            report = self.conform("explore", "--seed", seed + 7, "--games", 1,
                                  command=[*PYTHON_PEER, "--pace", pace])
            self.assertEqual(report["status"], 0, report["text"])


if __name__ == "__main__":
    unittest.main()
