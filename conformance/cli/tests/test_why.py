"""`ghost-conform why` against games whose faults are known, because the scenario made them."""
import json
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from programs import program, run

SUSPECT, DROPPER, BYSTANDER = 1, 2, 4
GAME = """ghost-scenario 1
peers 4
duration {seconds}s
world {world}
set all threshold 40ms, window 10
link all delay 3ms to 4ms
"""


class Why(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.capture = self.folder / "game.pcapng"

    def play(self, fault, host, seed=1, seconds=4, world=10):
        """Captures the game at one host, and gives the peer id of each host."""
        result = run("ghost", "sim", "-", "--seed", seed, "--events", "--host", host, "--write", self.capture,
                     input=GAME.format(seconds=seconds, world=world) + fault + "\n")
        self.assertEqual(result.returncode, 0, result.stderr)
        return {int(a): int(b) for a, b in re.findall(r"host (\d+) joins as peer (\d+)", result.stdout)}

    def story(self, peer):
        result = run("ghost-conform", "why", self.capture, "--peer", peer, "--json", "-")
        story = json.loads(result.stdout)
        self.assertEqual(result.returncode, 1 if story["violations"] else 0, result.stderr)
        return story

    def expect(self, fault, reason, cause, where=None, hosts=(DROPPER, SUSPECT, BYSTANDER), **game):
        """The bots go their own way, so this takes the first game in which the drop happens."""
        for seed in range(1, 13):
            drops = self.drops(fault, hosts[0], reason, seed=seed, **game)
            if drops:
                break
        for host in hosts:
            with self.subTest(host=host, seed=seed):
                drops = drops if host == hosts[0] else self.drops(fault, host, reason, seed=seed, **game)
                self.assertTrue(drops, f"no drop for {reason}")
                self.assertEqual((drops[0]["cause"], drops[0]["where"]), (cause, where), drops[0]["explanation"])
        return drops[0]

    def drops(self, fault, host, reason, **game):
        peers = self.play(fault, host, **game)
        return [drop for drop in self.story(peers[SUSPECT])["drops"]
                if drop["by"] == peers[DROPPER] and drop["reason"] == reason and drop["game_time_us"] >= 1000000]

    def expect_in_case(self, case, peer, reason, cause):
        result = run("ghost-conform", "run", case, "--write", self.capture, "--", program("ghost"), "adapter")
        self.assertEqual(result.returncode, 0, result.stdout)
        drop = next(drop for drop in self.story(peer)["drops"] if drop["reason"] == reason)
        self.assertEqual(drop["cause"], cause, drop["explanation"])
        return drop

    def test_slow_link_between_two(self):
        fault = "set all relaying off\nat 1s for 2s link 1 and 2 delay 40ms"
        drop = self.expect(fault, "profile", "slow-link", "link")
        self.assertIn("80.0 ms", drop["explanation"])
        self.expect(fault, "wait", "slow-link", "link")

    def test_slow_connection_of_the_peer(self):
        self.expect("at 1s for 2s link 1 and all delay 40ms", "wait", "slow-link", "peer")

    def test_slow_connection_of_the_dropper(self):
        self.expect("at 1s for 2s link 2 and all delay 40ms", "profile", "slow-link", "dropper")

    def test_lossy_link(self):
        self.expect("set all relaying off\nat 1s link 1 and 2 loss 60%", "profile", "lossy-link", "link")

    def test_dead_link(self):
        self.expect("set all relaying off\nat 1s for 2500ms cut 1 and 2", "wait", "dead-link", "link")

    def test_outage_is_not_a_crash(self):
        self.expect("at 1s for 1500ms partition 1", "wait", "dead-link", "peer")

    def test_outage_of_one_direction(self):
        self.expect("at 1s for 1500ms cut 1 to all", "wait", "dead-link", "peer")

    def test_gap_after_an_outage(self):
        self.expect("game queue_limit 64\nat 1s for 2s partition 1", "gap", "dead-link", "peer", world=2000)

    def test_crash(self):
        self.expect("at 1s crash 1", "wait", "silent-peer", hosts=(DROPPER, BYSTANDER))

    def test_timeout_after_a_crash(self):
        self.expect("game member_timeout 2s\nat 1s crash 1", "timeout", "silent-peer", hosts=(DROPPER, BYSTANDER),
                    world=2000)

    def test_application_that_stops_moving(self):
        self.expect("at 1s for 1s pause 1", "wait", "slow-application")

    def test_stall_with_fixed_membership(self):
        self.expect("game mode fixed, stall_limit 500ms\nat 1s for 1500ms pause 1", "stall", "slow-application")

    def test_held_up_by_a_third_peer(self):
        self.expect("set 1 max_wait 200ms\nat 1s crash 3", "wait", "held-up")

    def test_withheld_reveal(self):
        self.expect("at 1s cheat 1 withhold", "wait", "withheld-reveal")

    def test_cheats_are_confirmed_from_the_traffic(self):
        for cheat, words in (("teleport", "further than l"), ("change-reveal", "had not committed to")):
            drop = self.expect(f"at 1s cheat 1 {cheat}", "ban", "cheat", seconds=3)
            self.assertIn(words, drop["explanation"])
            self.assertRegex(drop["explanation"], r"Packet \d+ shows it")

    def test_racing_clock(self):
        self.expect("at 1s cheat 1 race", "clock", "racing-clock", seconds=2)

    def test_refusal_names_the_drop_behind_it(self):
        drop = self.expect("team 2-3\nset all relaying off\nat 1s for 2s link 1 and 3 delay 40ms", "refusal", "refusal")
        self.assertRegex(drop["explanation"], r"in packet \d+")

    def test_leave(self):
        self.expect("at 1s leave 1", "leave", "left", hosts=(DROPPER, BYSTANDER), seconds=2)

    def test_unreadable_message(self):
        drop = self.expect_in_case("boot/unreadable", 3, "unreadable", "unreadable-message")
        self.assertIn("critical field is unknown", drop["explanation"])

    def test_peer_that_stops_echoing(self):
        self.expect_in_case("boot/stale-profile", 2, "profile", "no-echoes")

    def test_dropper_that_is_far_behind(self):
        self.expect_in_case("catchup/out-of-reach-at-257", 2, "clock", "far-ahead")

    def test_cell(self):
        self.expect_in_case("boot/cell", 2, "cell", "moved-away")

    def test_drop_that_breaks_a_rule(self):
        drop = self.expect_in_case("team/aggrieved-only-by-a-wait", 1, "profile", "dropper-fault")
        self.assertIn("BOOT-2", drop["explanation"])

    def test_text_has_the_numbers_and_the_return(self):
        peers = self.play("at 1s for 1s link 1 and all delay 40ms", BYSTANDER)
        text = run("ghost-conform", "why", self.capture, "--peer", peers[SUSPECT]).stdout
        self.assertRegex(text, rf"packet \d+: 1\.\d+ s \(game 1\.\d+ s\): peer \d drops peer {peers[SUSPECT]} .* ms.*\n"
                               r"    CAUSE slow-link: .*\n    It was respawned \d\.\d+ s later\.")
        self.assertIn("It was respawned each time.", text)

    def test_peer_that_was_never_let_in(self):
        peers = self.play("link 1 and all delay 40ms\nat 500ms join 1", DROPPER, seconds=3)
        story = self.story(peers[SUSPECT])
        self.assertEqual(story["drops"], [])
        self.assertEqual([standing["standing"] for standing in story["standings"]], ["ghost"] * 3)
        text = run("ghost-conform", "why", self.capture, "--peer", peers[SUSPECT]).stdout
        self.assertRegex(text, rf"peer {peers[DROPPER]} does not play with it \(ghost\); .* is mean 80\.")

    def test_standard_input(self):
        peers = self.play("at 1s leave 1", DROPPER, seconds=2)
        result = subprocess.run([program("ghost-conform"), "why", "-", "--peer", str(peers[SUSPECT])],
                                input=self.capture.read_bytes(), capture_output=True)
        self.assertIn(b"CAUSE left", result.stdout)

    def test_wrong_calls(self):
        self.play("", DROPPER, seconds=1)
        before = self.capture.read_bytes()
        empty = self.folder / "empty.pcap"
        empty.write_bytes(bytes.fromhex("d4c3b2a1020004000000000000000000ffff000001000000"))
        for arguments, status, words in (
                ([self.capture, "--from", "soon"], 2, "--from takes a time"),
                ([self.capture, "--from", "2", "--to", "1s"], 2, "--to must be later"),
                ([self.capture, "--peer", 9], 2, "peer 9 is not in this capture; it has 1, 2, 3, 4"),
                ([self.capture, "--peer", 1, "--json", self.capture], 2, "would be overwritten"),
                ([self.folder / "absent", "--peer", 1], 2, "absent"),
                ([empty, "--peer", 1], 3, "no Ghost/I3P traffic")):
            with self.subTest(words):
                result = run("ghost-conform", "why", *arguments)
                self.assertEqual((result.returncode, result.stdout, result.stderr.count("\n")), (status, "", 1))
                self.assertIn(words, result.stderr)
        self.assertEqual(self.capture.read_bytes(), before)


if __name__ == "__main__":
    unittest.main()
