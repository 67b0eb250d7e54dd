"""Runs the check_*.py files in one process, then fails if they never examined some field or expert item."""
import unittest

from check_games import registered
from shark import EXAMINED

MODULES = ["check_vectors", "check_transport", "check_play", "check_trust", "check_games", "check_field",
           "check_trouble"]


class Coverage(unittest.TestCase):
    def test_every_field_and_expert_item_was_examined(self):
        self.assertEqual(sorted(registered() - EXAMINED), [])


def load_tests(loader, coverage, _):
    return unittest.TestSuite([loader.loadTestsFromNames(MODULES), coverage])


if __name__ == "__main__":
    unittest.main()
