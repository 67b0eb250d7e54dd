"""The start of each scenario of docs/paper.md and docs/games/cells.md shows its effect. scripts/figures plays them whole."""
import json
import unittest

from programs import run


def figures(scenario, duration, **options):
    result = run("ghost", "sim", scenario, "--seed", 1, "--duration", duration, "--json", "-", check=True, **options)
    return json.loads(result.stdout)


class Results(unittest.TestCase):
    def test_ghost_removes_the_hold_delays_of_plain_as(self):
        plain, ghost = figures("paper-as", "15s"), figures("paper-ghost", "15s")
        self.assertGreater(plain["hold_share"], 0.1)
        self.assertEqual((plain["frames_skipped"], plain["together_share"]), (0, 1))
        self.assertLess(ghost["hold_share"], plain["hold_share"] / 25)
        self.assertLessEqual(ghost["max_wait_ms"], 25)

    def test_groups_become_sub_games(self):
        groups = figures("paper-groups", "15s")
        self.assertGreaterEqual(groups["in_group_share"], 0.95)
        self.assertLessEqual(groups["cross_group_share"], 0.05)

    def test_a_cut_pair_plays_through_a_relay_and_not_without(self):
        text = "ghost-scenario 1\npeers 3\nworld 20\nlink all delay 4ms\ncut 1 and 2\nset all threshold 50ms"
        self.assertGreater(figures("-", "20s", input=text)["cut_pair_share"], 0.9)
        self.assertLess(figures("-", "20s", input=text + ", relaying off")["cut_pair_share"], 0.1)

    def test_groups_far_apart_in_frames_merge_when_the_network_heals(self):
        text = ("ghost-scenario 1\npeers 6\nworld 30\ngroup a is 1-3\ngroup b is 4-6\nmeasure last 25%\n"
                "game member_timeout 30s\nlink all delay 3ms\nlink a and b delay 30ms\nat 5s for 6s cut a and b\n"
                "at 6s for 3200ms pause b\nat 20s link all delay 3ms\n")
        healed = figures("-", "40s", input=text)
        self.assertGreater(healed["frames_apart_midway"], 190)
        self.assertGreaterEqual(healed["cross_group_share"], 0.95)

    def test_cells_miss_no_encounter(self):
        cells = figures("cells-64", "4s")
        self.assertGreater(cells["encounters"], 10)
        self.assertEqual(cells["missed_encounters"], 0)
        self.assertLess(cells["members_per_peer"], 32)


if __name__ == "__main__":
    unittest.main()
