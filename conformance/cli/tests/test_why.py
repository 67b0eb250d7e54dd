"""`ghost-conform why` against games whose faults are known, because the scenario made them."""
import json
import re
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from programs import SOURCE, program, run

SUSPECT, DROPPER, BYSTANDER = 1, 2, 4
GAME = """ghost-scenario 1
peers 4
duration {seconds}s
world {world}
set all threshold 40ms, window 10
link all delay 3ms to 4ms
"""
DUEL = "peers 2\nduration 3500ms\npreset internet\ngame range everywhere\n"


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

    def arena(self, fault):
        """What `why` makes of a pipelined game with round trips of 150 ms."""
        scenario = ("ghost-scenario 1\npeers 3\nduration 4500ms\npreset internet\ngame range everywhere\n"
                    f"link all delay 73ms to 77ms, loss 2%\n{fault}\n")
        result = run("ghost", "sim", "-", "--events", "--write", self.capture, input=scenario)
        self.suspect = int(re.search(rf"host {SUSPECT} joins as peer (\d+)", result.stdout)[1])
        return json.loads(run("ghost-conform", "why", self.capture, "--json", "-").stdout)["incidents"]

    def test_a_pipelined_wait_of_one_round_trip_is_no_stutter(self):
        self.assertEqual(self.arena(""), [])

    def test_a_standstill_counts_once_for_all_the_frames_in_flight(self):
        (incident,) = self.arena("link all no loss\nat 2500ms for 150ms freeze 1")
        self.assertEqual((incident["kind"], incident["exact_cause"], incident["culprit"]),
                         ("stutter", "frozen-peer", self.suspect))
        # Some 30 frames waited for it, each for up to 300 ms.
        self.assertLessEqual(incident["waits"], 12)
        self.assertLessEqual(incident["longest_wait_us"], 200000)

    def test_commitments_that_are_later_than_the_round_trip_explains(self):
        incident = self.arena("at 2s pace 1 18ms")[0]
        self.assertEqual((incident["exact_cause"], incident["culprit"], incident["drops"]),
                         ("late-commitments", self.suspect, 0))
        self.assertIn("frame after frame", incident["explanation"])

    def test_the_two_deadlines_and_the_hold_off(self):
        self.assertIn("no answer to frame", self.arena("at 2500ms crash 1")[0]["explanation"])
        self.assertEqual({drop["hold_off_us"] for drop in self.story(self.suspect)["drops"]}, {1000000})

    def test_boot_at_the_reveal_deadline(self):
        incident = self.arena("set all max_wait 340ms, reveal_wait 350ms\nat 2500ms cheat 1 withhold")[0]
        self.assertEqual((incident["kind"], incident["exact_cause"], incident["culprit"]),
                         ("boot", "withheld-reveal", self.suspect))
        drop = self.story(self.suspect)["drops"][0]
        self.assertEqual((drop["reason"], drop["cause"]), ("wait", "withheld-reveal"))
        self.assertRegex(drop["explanation"], r"commitment for frame \d+, but no reveal after 350 ms, its second")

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

    def test_frozen_dropper_is_not_the_network(self):
        """Recorded by peer 1, which was stopped from 3.2 to 4.0 s."""
        self.capture = Path(__file__).with_name("frozen-dropper.pcapng.gz")
        drop, = self.story(2)["drops"]
        self.assertEqual((drop["cause"], drop["culprit"]), ("frozen-dropper", 1))
        self.assertRegex(drop["explanation"], r"itself issued nothing for 804 ms from 3\.209 s \(game 3\.490 s\)")

    def test_frozen_victim_and_crash_are_forms_of_a_silent_peer(self):
        for fault, host, exact in (("at 1s for 800ms freeze 1", DROPPER, "frozen-peer"),
                                   ("at 1s crash 1", DROPPER, "silent-peer")):
            self.assertEqual(self.expect(fault, "wait", "silent-peer", hosts=(host,))["exact_cause"], exact)

    def test_long_queue_is_not_silence(self):
        drop = self.expect("at 1s link 1 to all bandwidth 25kbit/s queue 32kB", "wait", "slow-link", "peer",
                           hosts=(DROPPER,), seconds=3)
        self.assertEqual(drop["exact_cause"], "narrow-link")

    def test_violation_that_caused_the_drop(self):
        drop = self.expect("at 1s for 1s hoard 1", "wait", "violation", hosts=(DROPPER,), seconds=3)
        self.assertIn("broke FORWARD-1", drop["explanation"])

    def incidents(self, scenario, *options):
        """Of the whole network's capture."""
        if scenario:
            result = run("ghost", "sim", "-", "--write", self.capture, input=f"ghost-scenario 1\n{scenario}\n")
            self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(run("ghost-conform", "why", self.capture, "--json", "-", *options).stdout)["incidents"]

    def test_healthy_game(self):
        self.assertEqual(self.incidents("peers 3\nduration 2s\nworld 6\nlink all delay 2ms to 4ms"), [])
        result = run("ghost-conform", "why", self.capture)
        self.assertEqual(result.returncode, 0)
        self.assertIn("shows a healthy game", result.stdout)

    def test_loss_has_its_direction_and_rate(self):
        found, = self.incidents("peers 2\nduration 5s\nseed 3\nworld 8\nset all threshold 150ms\n"
                                "link all delay 10ms\nat 2s link 2 to 1 loss 90%")
        self.assertEqual((found["cause"], found["culprit"], found["other"]), ("lossy-link", 2, 1))
        self.assertAlmostEqual(found["loss"], 0.9, delta=0.04)
        self.assertIn("none the other way", found["explanation"])

    def test_stutter_with_no_boot(self):
        found, = self.incidents("peers 3\nduration 5s\nseed 3\nworld 5\nspeed 5%\nset all threshold 500ms\n"
                                "link all delay 5ms\nat 3s link 2 and all delay 100ms")
        self.assertEqual((found["kind"], found["cause"], found["culprit"], found["drops"]),
                         ("stutter", "slow-link", 2, 0))
        self.assertIn("rose from 10.0 to 200.0 ms", found["explanation"])
        self.assertAlmostEqual(found["start"]["capture_time_us"], 3000000, delta=50000)
        self.assertIn("stuttered", run("ghost-conform", "why", self.capture, "--peer", 2).stdout)

    def test_look_ahead(self):
        found, = self.incidents("peers 3\nduration 4s\nworld 8\nset all threshold 100ms\nlink all delay 10ms\n"
                                "at 3s cheat 2 look-ahead")
        self.assertEqual((found["cause"], found["culprit"]), ("look-ahead", 2))

    def test_stall_that_outlasts_the_reveal_is_no_accusation(self):
        found, = self.incidents("peers 4\nduration 3500ms\nseed 600243\ntrust keyed\nworld 8\n"
                                "set all threshold 400ms, window 10\nlink all delay 5ms, loss 2%\n"
                                "at 1454ms for 712ms pause 2")
        self.assertEqual((found["cause"], found["culprit"]), ("late-commitments", 2))

    def expect_first(self, scenario, cause, *hosts):
        """The first incident of the whole network's capture has this cause, and blames these hosts."""
        result = run("ghost", "sim", "-", "--events", "--write", self.capture, input=f"ghost-scenario 1\n{scenario}\n")
        ids = {int(a): int(b) for a, b in re.findall(r"host (\d+) joins as peer (\d+)", result.stdout)}
        found = self.incidents(None)[0]
        self.assertEqual((found["exact_cause"], {found["culprit"], found["other"]} - {None}),
                         (cause, {ids[host] for host in hosts}), found["explanation"])
        return found["explanation"]

    def test_look_ahead_in_a_pipelined_game(self):
        for delay in (5, 60):
            self.expect_first(f"{DUEL}link all delay {delay}ms\nat 1500ms cheat 1 look-ahead", "look-ahead", 1)

    def test_pause_before_any_commitment_came_is_no_look_ahead(self):
        self.expect_first(f"{DUEL}link all delay 60ms\nat 1500ms for 300ms pause 1", "slow-application", 1)

    def test_brief_pause_in_a_fight_is_no_accusation(self):
        for game in (DUEL, "peers 2\nduration 3s\nworld 3\nset all threshold 400ms\n"):
            self.expect_first(f"{game}link all delay 5ms\nat 1500ms for 220ms pause 1", "late-commitments", 1)

    def test_racing_clock_that_nobody_drops(self):
        found = self.incidents(f"{DUEL}link all delay 5ms\nat 1s cut 1 to 2\nat 2s cheat 1 race")
        self.assertEqual([(each["cause"], each["violations"]) for each in found if not each["drops"]],
                         [("racing-clock", 2)])

    def test_queue_that_keeps_draining_is_not_jitter(self):
        text = self.expect_first(f"{DUEL}move 64 bytes\nlink all delay 20ms, loss 5%\n"
                                 "at 1s link 1 to 2 bandwidth 160kbit/s queue 60kB", "narrow-link", 1, 2)
        self.assertAlmostEqual(int(re.search(r"about (\d+) kbit/s", text)[1]), 160, delta=10)

    def test_brief_queue_with_few_echoes_is_not_jitter(self):
        found, = self.incidents(f"{DUEL}move 64 bytes\nlink all delay 20ms\n"
                                "at 1500ms for 380ms link 1 to 2 bandwidth 22kbit/s queue 50kB")
        self.assertIn(found["exact_cause"], ("narrow-link", "unknown"), found["explanation"])

    def test_late_reveal_that_nobody_waits_long_for(self):
        self.expect_first(f"{DUEL}game frame_period 100ms\nlink all delay 5ms\nat 1500ms cheat 1 withhold",
                          "withheld-reveal", 1)

    def test_jitter_that_leaves_few_echoes(self):
        for delay in ("20ms to 500ms", "normal 500ms sd 250ms", "20ms plus exponential 400ms"):
            with self.subTest(delay):
                self.expect_first(f"{DUEL}link all delay 20ms\nat 1500ms for 600ms link 1 to 2 delay {delay}",
                                  "jitter", 1, 2)

    def test_delay_that_ends_before_its_first_datagram_arrives_is_no_outage(self):
        game = f"{DUEL}link all delay 30ms\nat 1500ms for 300ms "
        self.expect_first(game + "link 1 and 2 delay 440ms", "slow-link", 1, 2)
        self.expect_first(game + "cut 1 and 2", "dead-link", 1, 2)

    def test_lag_that_builds_up_with_no_standstill(self):
        self.expect_first(f"{DUEL}link all delay 18ms\nat 1500ms for 350ms pace 1 35ms", "slow-application", 1)

    def test_steady_loss_does_not_outvote_a_fault(self):
        self.expect_first(f"{DUEL}link all delay 25ms, loss 7%\nat 1500ms hoard 1", "violation", 1)

    def test_faults_that_follow_each_other_are_kept_apart(self):
        found = {each["exact_cause"]: each for each in self.incidents(
            "peers 5\nduration 7s\nworld 8\nset all threshold 60ms\nlink all delay 4ms to 6ms, loss 1%\n"
            "at 2s for 600ms hoard 3\nat 4s for 1s link 2 to all loss 70%\nat 6s crash 5")}
        for cause, seconds in (("violation", 2), ("lossy-link", 4), ("crash", 6)):
            self.assertAlmostEqual(found[cause]["start"]["capture_time_us"] / 1e6, seconds, delta=0.3, msg=cause)
        self.assertIn(f"--as {found['violation']['culprit']} ", found["violation"]["replay"])

    def test_cut_that_was_relayed_around_is_not_the_cause(self):
        """The story of `ghost demo`."""
        found = self.incidents("peers 4\nduration 5s\nworld 5\nspeed 5%\nset all threshold 80ms\nlink all delay 1ms\n"
                               "at 1s for 2s cut 1 and 2\nat 3s link 2 and all delay 100ms")
        self.assertEqual([(each["kind"], each["exact_cause"], each["culprit"]) for each in found],
                         [("boot", "slow-link", 2)])
        self.assertEqual({drop["cause"] for drop in self.story(2)["drops"]}, {"slow-link"})

    def expect_no_wrong_answer(self, seed, *options):
        result = subprocess.run([sys.executable, SOURCE / "scripts/measure-why", "--seed", str(seed), "--games", "1",
                                 "--misses", "--most-misses", "0", *options], capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_overtaken_datagrams_are_not_lost(self):
        self.expect_no_wrong_answer(500141, "--pipelined")

    def test_draining_queue_is_not_a_slow_link(self):
        self.expect_no_wrong_answer(500116, "--pipelined")

    def test_bystander_does_not_take_a_queue_for_a_slow_link(self):
        self.expect_no_wrong_answer(600190)

    def test_boots_by_a_banned_peer_belong_to_its_ban(self):
        self.capture = SOURCE / "pcaps/samples/cheat.pcapng"
        found, = self.incidents(None)
        self.assertEqual((found["kind"], found["cause"], found["culprit"]), ("ban", "cheat", 1))

    def test_two_causes_are_ranked_and_can_be_picked_by_time(self):
        """The freeze is long forgotten by the end of the capture."""
        self.capture = self.folder / "it's a game.pcapng"
        crash, freeze = self.incidents("peers 3\nduration 24s\nworld 8\nset all threshold 60ms\nlink all delay 2ms\n"
                                       "at 1s for 400ms freeze 1\nat 18s crash 3")
        self.assertEqual([(found["kind"], found["exact_cause"]) for found in (crash, freeze)],
                         [("timeout", "crash"), ("boot", "frozen-peer")])
        self.assertEqual(self.incidents(None, "--to", "5s"), [freeze])
        self.assertEqual(self.incidents(None, "--from", "10.5"), [crash])
        words = shlex.split(freeze["replay"])
        result = run(*words[:-2], program("ghost"), "adapter", cwd=self.folder)
        self.assertIn("Saved cases/frozen-peer", result.stdout, result.stderr)

    def test_one_game_of_each_cause(self):
        result = subprocess.run([sys.executable, SOURCE / "scripts/measure-why", "--games", "13", "--misses",
                                 "--most-misses", "1"], capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_standard_input(self):
        peers = self.play("at 1s leave 1", DROPPER, seconds=2)
        result = subprocess.run([program("ghost-conform"), "why", "-", "--peer", str(peers[SUSPECT])],
                                input=self.capture.read_bytes(), capture_output=True)
        self.assertIn(b"CAUSE left", result.stdout)

    def test_a_failure_leaves_no_earlier_ranking(self):
        self.play("", DROPPER, seconds=1)
        ranking = self.folder / "ranking.json"
        for capture, is_there in (self.capture, True), (self.folder / "absent", False):
            run("ghost-conform", "why", capture, "--json", ranking)
            self.assertEqual(ranking.exists(), is_there)

    def test_wrong_calls(self):
        self.play("", DROPPER, seconds=1)
        before = self.capture.read_bytes()
        empty = self.folder / "empty.pcap"
        empty.write_bytes(bytes.fromhex("d4c3b2a1020004000000000000000000ffff000001000000"))
        for arguments, status, words in (
                ([self.capture, "--from", "soon"], 2, "--from takes a time"),
                ([self.capture, "--from", "2", "--to", "1s"], 2, "--to must be later"),
                ([self.capture, "--peer", 9], 2, "peer 9 is not in this capture; it has 1, 2, 3, 4"),
                ([self.capture, "--peer", 1, "--json", self.capture], 2, "would overwrite"),
                ([self.folder / "absent", "--peer", 1], 2, "absent"),
                ([empty, "--peer", 1], 3, "no Ghost/I3P traffic")):
            with self.subTest(words):
                result = run("ghost-conform", "why", *arguments)
                self.assertEqual((result.returncode, result.stdout, result.stderr.count("\n")), (status, "", 1))
                self.assertIn(words, result.stderr)
        self.assertEqual(self.capture.read_bytes(), before)


if __name__ == "__main__":
    unittest.main()
