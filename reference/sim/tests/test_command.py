"""ghost sim, as a user calls it."""
import json
import signal
import subprocess
import tempfile
import time
import unittest
import xml.etree.ElementTree as tree
from pathlib import Path

from programs import program, run

HEADING = "ghost-scenario 1\npeers 3\nduration 1s\n"


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def sim(self, *arguments, **options):
        return run("ghost", "sim", *arguments, cwd=self.folder, **options)

    def figures(self, *arguments, **options):
        result = self.sim(*arguments, "--json", "-", **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def assert_refused(self, result, words):
        self.assertEqual(result.returncode, 2, result.stderr)
        self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
        self.assertIn(words, result.stderr)


class Command(Case):
    def test_each_listed_scenario_prints_as_a_file_that_plays_the_same(self):
        names = [line.split()[0] for line in self.sim("--list").stdout.splitlines()]
        self.assertLessEqual({"paper-as", "heal", "cells-512", "tour", "random"}, set(names))
        for name in set(names) - {"cells-512"}:
            text = self.sim(name, "--print", "--seed", 7).stdout
            short = ("--seed", 7, "--duration", "200ms")
            self.assertEqual(self.figures(name, *short) | {"scenario": "-"}, self.figures("-", *short, input=text))

    def test_a_seed_gives_the_same_capture_and_another_seed_does_not(self):
        captures = []
        for seed in (3, 3, 4):
            self.sim("-", "--seed", seed, "--write", "game.pcapng", input=HEADING + "trust keyed\nlink all loss 5%\n")
            captures.append((self.folder / "game.pcapng").read_bytes())
        self.assertEqual(captures[0], captures[1])
        self.assertNotEqual(captures[0], captures[2])

    def test_a_host_sees_only_its_own_traffic(self):
        self.sim("-", "--write", "all", input=HEADING)
        self.sim("-", "--write", "one", "--host", 3, input=HEADING)
        one_to_two = bytes([198, 18, 0, 1, 198, 18, 0, 2])
        self.assertIn(one_to_two, (self.folder / "all").read_bytes())
        self.assertNotIn(one_to_two, (self.folder / "one").read_bytes())
        self.assertIn(bytes([198, 18, 0, 1, 198, 18, 0, 3]), (self.folder / "one").read_bytes())

    def test_the_key_log_has_each_key_once(self):
        self.sim("-", "--key-log", "keys", "--duration", "100ms", input=HEADING + "trust signed\n")
        kinds = [line.split()[0] for line in (self.folder / "keys").read_text().splitlines()]
        self.assertEqual(kinds[1:], ["game", "link", "link", "link"])

    def test_the_tour_shows_what_it_says(self):
        story = self.sim("tour", "--events", "--check")
        for words in ("bonds with", "drops peer 4", "respawns peer 5", ": leave", "all kept"):
            self.assertIn(words, story.stdout)

    def test_i3p_alone_delivers_broadcasts_and_has_no_frames(self):
        figures = self.figures("-", input=HEADING + "game mode i3p\nbroadcast 10 bytes every 100ms\n")
        self.assertEqual((figures["messages_delivered"], figures["frames_played"]), (60, 0))
        self.assertIsNone(figures["hold_share"])

    def test_a_breach_names_its_seed_and_writes_its_capture(self):
        never_heals = "ghost-scenario 1\npeers 2\nworld 8\nduration 2s\nsettle 1s\nat 500ms link all delay 90ms\n"
        result = self.sim("-", "--check", "--seed", 9, input=never_heals)
        self.assertEqual(result.returncode, 1)
        self.assertIn("seed 9: refusals end", result.stderr)
        self.assertGreater((self.folder / "seed-9.pcapng").stat().st_size, 10000)

    def test_plots_are_well_formed_whatever_the_scenario_is_called(self):
        (self.folder / "<é&.txt").write_text(HEADING)
        self.sim("<é&.txt", "--plot-holds", "holds.svg", "--plot-pairs", "pairs.svg")
        for name in ("holds.svg", "pairs.svg"):
            self.assertIn("<é&.txt", "".join(tree.parse(self.folder / name).getroot().itertext()))

    def test_a_bad_line_is_named(self):
        for line, words in [("game frame_period 2s", "at most 1 s"), ("game boot_radius 10", "at least the radius"),
                            ("game mode chess", "chess"), ("set 4 window 3", "bad peer number"),
                            ("set 1 window 0", "set:"), ("set 1 colour red", "expected threshold"),
                            ("team 1", "2 to 33"), ("cheat 1 fly", "fly"), ("leave server", "not the server"),
                            ("at 2s crash 1", "past the scenario's duration"), ("world 9999999", "at most")]:
            result = self.sim("-", input=HEADING + line + "\n")
            self.assert_refused(result, words)
            self.assertIn(":4:", result.stderr)

    def test_a_bad_call_loses_nothing(self):
        mine = self.folder / "mine"
        mine.write_text(HEADING)
        self.assert_refused(self.sim(), "--list")
        self.assert_refused(self.sim("nonesuch"), "neither a file nor a built-in")
        self.assert_refused(self.sim("mine", "--json", "./mine"), "overwrite")
        self.assert_refused(self.sim("mine", "--json", "a", "--write", "a"), "both write")
        self.assert_refused(self.sim("mine", "--json", "a", "--write", "./a"), "both write")
        self.assert_refused(self.sim("heal", "--json", "no/such/folder"), "cannot write")
        self.assert_refused(self.sim("mine", "--host", 1), "--write")
        self.assert_refused(self.sim("mine", "--host", 4, "--write", "a"), "hosts 0 to 3")
        self.assert_refused(self.sim("mine", "--write", "/dev/full"), "/dev/full")
        self.assertEqual(mine.read_text(), HEADING)

    def test_ctrl_c_leaves_a_whole_capture(self):
        capture = self.folder / "game.pcapng"
        with subprocess.Popen([program("ghost"), "sim", "heal", "-j1", "--write", capture], text=True,
                              stderr=subprocess.PIPE) as game:
            while game.poll() is None and not (capture.exists() and capture.stat().st_size):
                time.sleep(0.02)
            game.send_signal(signal.SIGINT)
            self.assertIn("stopped", game.communicate()[1])
        data = capture.read_bytes()
        last_block = int.from_bytes(data[-4:], "little")
        self.assertEqual(data[-last_block + 4:][:4], data[-4:])


class Findings(Case):
    """What the simulator says of a game that is set up badly."""

    def play(self, lines, *arguments):
        return self.sim("-", *arguments, input=f"ghost-scenario 1\n{lines}\n")

    def figures_of(self, lines):
        return self.figures("-", input=f"ghost-scenario 1\n{lines}\n")

    def test_a_game_that_cannot_work_says_why(self):
        for lines, warnings in [
            ("world 2", {"no_room": 3}),
            ("game depth 16, range everywhere", {"no_room": 3}),
            ("link all delay 30ms", {"threshold": 3}),
            ("world 2000\nset all threshold 200ms, max_wait 20ms\nlink all delay 30ms", {"wait": 3}),
            ("game stale_limit 20ms", {"stale_limit": 3}),
            ("preset internet\ngame depth 4", {"depth": 3}),
            ("preset internet\ngame range everywhere\nlink all delay 75ms\nat 2s for 1s partition 1", {}),
            ("link all delay 2ms\nlink 3 and all delay 30ms", {"threshold": 1}),
        ]:
            with self.subTest(lines):
                self.assertEqual(self.figures_of(f"peers 3\nduration 5s\n{lines}")["warnings"], warnings)
        self.assertIn("at 2 of 2 peers: all others stay ghosts", self.play("peers 2\nduration 4s\nworld 2").stdout)

    def test_a_crash_that_gets_healthy_peers_dropped_breaks_a_promise(self):
        game = "peers 6\nduration 13s\nworld 12\nspeed 5%\ngame mode fixed\nlink all delay 20ms to 22ms\nat 8s crash 6"
        result = self.play(game, "--check")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, "no cascade.*with no preset")
        self.assertEqual(self.sim("arena-crash", "--check", "--seeds", 3).returncode, 0)

    def test_a_cascade_through_a_team_names_a_remedy_that_works(self):
        game = ("peers 3\nduration 4s\npreset internet\ngame range everywhere\nteam 1-2\nlink all delay 40ms\n"
                "at 3s crash 2")
        self.assertRegex(self.play(game, "--check").stderr, "no cascade.*lower stall_limit")
        self.assertEqual(self.play(game + "\ngame stall_limit 400ms", "--check").returncode, 0)

    def test_a_wait_that_is_no_fault_of_the_protocol_breaks_no_promise(self):
        for lines in ("game range everywhere\nlink all delay 20ms\nat 2s for 1s freeze 2", "game frame_period 1s"):
            with self.subTest(lines):
                result = self.play(f"peers 3\nduration 4s\nseeds 4\npreset lan\n{lines}", "--check")
                self.assertEqual(result.returncode, 0, result.stderr)

    def test_a_long_game_counts_each_close_frame_once(self):
        figures = self.figures_of("peers 3\nframes 3000\npreset lan\ngame range everywhere\nmeasure last 50%")
        self.assertEqual((figures["close_frames"], figures["together_share"], figures["encounters"]), (3 * 1500, 1, 0))

    def test_flapping_at_the_limit_of_reach_breaks_a_promise(self):
        game = ("peers 2\nduration 9s\nseeds 8\nworld 20000\nspeed 0%\ngame mode plain-as\n"
                "link all delay 1ms to 40ms\nat 1s for 4120ms pause 1")
        self.assertRegex(self.play(game, "--check").stderr, "no flapping.*with no preset")
        pipelined = self.play(game + "\ngame depth 8", "--check")
        self.assertEqual(pipelined.returncode, 0, pipelined.stderr)
        self.assertRegex(pipelined.stdout, r"no flapping +at stake [1-9]")

    def test_the_measured_part_of_a_slow_game_is_its_last_frames(self):
        game = "peers 2\nduration 30s\nworld 8\nspeed 5%\ngame mode plain-as\nlink all delay 10ms\npace all 50ms"
        whole, half = (self.figures_of(f"{game}\nmeasure last {share}%\nseeds 5") for share in (100, 50))
        self.assertTrue(0 < half["close_frames"] < whole["close_frames"])

    def test_measuring_nothing_is_reported(self):
        self.assertIn("nothing was measured", self.play("peers 2\nduration 1s\nmeasure last 0%").stdout)
        self.assertIn("was not measured", self.play("peers 2\nduration 1s\nworld 2000\nmeasure last 50%").stdout)

    def test_a_denied_peer_is_reported(self):
        text = self.play("peers 65\nduration 1ms\ngame mode i3p", "--events").stdout
        self.assertIn("host 65 is denied", text)
        self.assertIn("1 of the joins denied", text)

    def test_spacing_and_the_case_of_units_do_not_matter(self):
        plain = "link 1,2 to all delay 30ms, loss 1%, bandwidth 1Mbit/s queue 32kB"
        for line in [plain.replace(", ", ","), plain.replace(", ", " , "), plain + "#note", plain.upper(),
                     plain.replace("30ms", "30 MS").replace("1,2", "1, 2")]:
            with self.subTest(line):
                self.assertEqual(self.figures("-", input=HEADING + line), self.figures("-", input=HEADING + plain))
        for line in ["link all delay 1,5ms", "link all bandwidth 1Mbit/s queue 32kb", "game radius 1,000"]:
            self.assert_refused(self.sim("-", input=HEADING + line), ":4:")


if __name__ == "__main__":
    unittest.main()
