"""The start of each scenario of the manual shows its effect. scripts/figures plays the paper's whole."""
import json
import re
import tempfile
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


class Internet(unittest.TestCase):
    """docs/games/internet.md"""

    def test_an_arena_runs_at_full_rate(self):
        for round_trip in (60, 150):
            with self.subTest(round_trip):
                arena = figures(f"internet-{round_trip}", "30s")
                self.assertGreaterEqual(arena["frames_per_s"], 60)
                self.assertLessEqual(arena["wait_p50_ms"], round_trip + 35)
                self.assertLessEqual(arena["wait_p99_ms"], round_trip + 70)
                self.assertGreaterEqual(arena["together_share"], 0.995)
                # The counters add 8 kB/s after 4.4 minutes.
                self.assertLessEqual(arena["bytes_per_peer_s"], 180_000 - 8_000)

    def arena(self, lines):
        return figures("-", "8s", input="ghost-scenario 1\npeers 4\npreset internet\ngame range everywhere\n"
                                        f"measure last 50%\nlink all delay 73ms to 77ms\n{lines}")

    def test_the_host_of_the_server_waits_no_longer_than_the_others(self):
        hosted = self.arena("link server and 1 delay 100us")
        self.assertLessEqual(hosted["wait_p99_ms"], 150 + 35)
        self.assertGreaterEqual(hosted["frames_per_s"], 60)

    def test_peers_whose_clocks_are_far_behind_send_no_more(self):
        behind = self.arena("link server and 1 delay 1ms\nlink server and 2-4 delay 200ms")
        self.assertLessEqual(behind["bytes_per_peer_s"], 1.03 * self.arena("")["bytes_per_peer_s"])

    def test_one_repeat_saves_a_fifth(self):
        usual, frugal = (self.arena(line)["bytes_per_peer_s"] for line in ("", "set all max_repeats 1"))
        self.assertLess(frugal, 0.8 * usual)

    def test_a_crash_boots_no_healthy_peer(self):
        for preset in ("lan", "internet"):
            with self.subTest(preset):
                result = run("ghost", "sim", "arena-crash", "--preset", preset, "--seeds", 4, "--events", check=True)
                self.assertEqual(len(re.findall(r"drops peer \d+", result.stdout)), 4 * 5)

    def test_a_peer_that_was_cut_off_is_back_within_5_s(self):
        outage = figures("arena-outage", "10s")
        self.assertEqual((outage["boots"]["wait"], outage["respawns"]), (4, 6 + 4))

    def test_long_frames_boot_nobody(self):
        frames = figures("long-frames", "10s")
        self.assertEqual((sum(frames["boots"].values()), frames["respawns"]), (0, 2))

    def test_random_pipelined_games_keep_the_promises(self):
        for scenario in ("random", "random-cheat"):
            with self.subTest(scenario), tempfile.TemporaryDirectory() as folder:
                run("ghost", "sim", scenario, "--preset", "lan", "--seeds", 15, "--check", check=True, cwd=folder)


if __name__ == "__main__":
    unittest.main()
