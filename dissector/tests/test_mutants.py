"""In games of faulty implementations, tshark and ghost-conform check find the same violations.

It takes an even sample of the mutants, or all of them if GHOST_ALL_MUTANTS is set.
"""
import os
import sys
import unittest

from check_games import EVENTFUL, joined, violations_in_check, violations_in_tshark
from programs import BUILD, SOURCE
from shark import FOLDER, run

sys.path.append(str(SOURCE / "conformance/mutants"))
from mutation.building import PROGRAM, Build  # noqa: E402
from mutation.patches import MutantError, apply, select  # noqa: E402

SAMPLE = 16


def applies(mutant):
    """A stale patch is a failure of the test `mutants`, and says nothing of the plugin."""
    try:
        return bool(apply(mutant))
    except MutantError as error:
        print(f"left out: {error}", file=sys.stderr)
        return False


class Mutants(unittest.TestCase):
    def test_the_same_requirement_packet_and_peer(self):
        mutants, build = list(filter(applies, select([]))), Build(BUILD)
        batches = [mutants[start::len(mutants) // SAMPLE] for start in range(len(mutants) // SAMPLE)]
        (FOLDER / "game.scenario").write_text(EVENTFUL)
        compared = []
        for batch in batches if os.environ.get("GHOST_ALL_MUTANTS") else batches[:1]:
            captures = [FOLDER / f"{seed}.pcapng" for seed in range(len(batch))]
            # Each seed gives another game id, so that one run of tshark can read them all.
            for seed, (mutant, capture) in enumerate(zip(batch, captures), 1):
                build.make(mutant, PROGRAM, FOLDER / "mutant")
                run(FOLDER / "mutant", "sim", "game.scenario", "--seed", seed, "--duration", "4s", "--write",
                    capture, expect=(0, 1))
            together = joined("mutants.pcap", *captures)
            found = violations_in_tshark(together)
            self.assertEqual(found, violations_in_check(together), [mutant.name for mutant in batch])
            compared += found
        requirements = {requirement for requirement, _, _ in compared}
        print(f"{len(compared)} violations of {len(requirements)} requirements agree", file=sys.stderr)
        self.assertGreaterEqual(len(requirements), 2)


if __name__ == "__main__":
    unittest.main()
