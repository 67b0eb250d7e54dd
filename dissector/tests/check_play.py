"""The analysis of Ghost: reveals, profiles, spheres, boots and respawns; and a game's own dissector."""
import unittest

from programs import SOURCE
from shark import FORWARD_LINKS, NO_RULES, dissect, info_column, shark, statistics
from traffic import PARAMETERS, Traffic, commit, ghost, grounds, message, move, reveal, status

BAD, GOOD, UNVERIFIED = range(3)
FAST, SLOW, YOUNG, STALE, OWN_METRIC = range(5)
NO_DELAY, PROXIMITY, HOLD = range(3)
MEETS, INSIDE, OUTSIDE = range(3)
SLOW_SAMPLES = [15000, 27000] * 2


class Play(unittest.TestCase):
    @classmethod
    def write_capture(cls):
        traffic = Traffic()
        numbers = {1: 0, 2: 0, 3: 0, 4: 0}

        def issue(origin, frame, *fields, **details):
            numbers[origin] += 1
            return traffic.send(origin, origin % 4 + 1,
                                ghost(origin, numbers[origin], frame, *fields, **details),
                                entries=(0, 0, 0, 0))

        def view(peer, samples=(1000,) * 4, **details):
            return grounds("VIEW", peer, samples, **details)

        cls.too_early = issue(1, 0, view(2))
        traffic.send(1, 2, PARAMETERS, status(1), status(3, metric=9))
        cls.profiles = [
            issue(1, 0, view(2, [25000] * 4)),
            issue(1, 0, view(2, [20000, 25000] * 2)),
            issue(1, 0, view(2, [20000, 25001] * 2)),
            issue(1, 0, view(2, [90000] * 3)),
            issue(1, 0, view(2, age=1000000)),
            issue(1, 0, view(2, age=1000001)),
            issue(3, 0, view(2))]

        issue(1, 9, move(0))
        cls.basis = issue(2, 7, move(4000))
        issue(3, 9, move(3001))
        issue(4, 10, move(0))
        cls.commit = issue(1, 10, commit(1, 10, reveal(5, counter=2)), view(2, consumed=1, basis=7),
                           view(3, consumed=2, basis=9), view(4, consumed=1, basis=10),
                           {"type": "ECHO", "echoes": [{"peer": 2, "number": 1, "timestamp": 0, "held": 1}]},
                           active=[2, 3, 4], timestamp=160000)
        cls.reveal = issue(1, 10, reveal(5, counter=2), active=[2, 3, 4], timestamp=169000)
        cls.boot = issue(1, 11, move(-2000, counter=3, wait=9000),
                         grounds("DROP", 2, SLOW_SAMPLES, consumed=1, basis=7, frame=11, reason=1),
                         active=[3, 4])
        cls.copy_of_boot = traffic.add(traffic.packets[-1])
        cls.ban = issue(1, 11, grounds("DROP", 3, [], frame=12, reason=3, detail=1),
                        grounds("DROP", 4, [1000] * 4, frame=12, reason=2))
        issue(2, 19, move(9000))
        cls.respawn = issue(1, 20, move(0, counter=4, wait=500, data="2a01"),
                            grounds("RESPAWN", 2, [1000] * 4, consumed=2, basis=19, frame=20), active=[2])

        cls.broken_commit = issue(2, 20, commit(2, 20, reveal(1)))
        cls.lie = issue(2, 20, reveal(2))
        cls.early_reveal = issue(3, 20, reveal(2))
        cls.late_commit = issue(3, 20, commit(3, 20, reveal(1)))
        cls.chat = traffic.send(1, 2, ghost(1, 98, 30, move(0, data="2a")), message(1, 99, b"good game"))
        return traffic.write("play.pcap")

    @classmethod
    def setUpClass(cls):
        cls.capture = cls.write_capture()
        cls.packets = dissect(cls.capture, "-2", *NO_RULES)

    def test_commit_and_reveal_are_linked(self):
        committed, revealed = self.packets[self.commit], self.packets[self.reveal]
        self.assertEqual(committed["ghost.commit.revealed_in"], [self.reveal])
        self.assertEqual(revealed.hex("ghost.reveal.hash"), committed.hex("ghost.commit"))
        self.assertEqual([revealed[f"ghost.reveal.{name}"] for name in ("committed_in", "status", "time")],
                         [[self.commit], [GOOD], [9000]])
        self.assertEqual(committed["ghost.echo.of"], [self.basis])

    def test_a_reveal_that_lies(self):
        packet = self.packets[self.lie]
        self.assertEqual((packet["ghost.reveal.status"], packet.experts(), packet["i3p.evidence"]),
                         ([BAD], ["ghost.mismatch"], [self.broken_commit]))

    def test_a_reveal_that_overtakes_its_commitment(self):
        self.assertEqual(self.packets[self.early_reveal]["ghost.reveal.status"], [UNVERIFIED])
        self.assertEqual(self.packets[self.early_reveal].experts(), [])
        self.assertEqual(self.packets[self.late_commit].experts(), ["ghost.mismatch"])

    def test_profiles_on_each_side_of_each_limit(self):
        self.assertEqual([self.packets[number]["ghost.profile"][0] for number in self.profiles],
                         [FAST, FAST, SLOW, YOUNG, FAST, STALE, OWN_METRIC])
        self.assertEqual(self.packets[self.too_early]["ghost.profile"], [])

    def test_spheres_and_delays(self):
        packet = self.packets[self.commit]
        self.assertEqual(packet["ghost.grounds.delay"], [HOLD, PROXIMITY, NO_DELAY])
        self.assertEqual(packet["ghost.grounds.sphere"], [3000, 1000, 1000])
        self.assertEqual(packet["ghost.grounds.distance"], [4000, 3001, 0])
        self.assertEqual(packet["ghost.grounds.zone"], [MEETS, OUTSIDE, MEETS])
        self.assertEqual(self.packets[self.boot]["ghost.move.delay"], [HOLD])
        self.assertEqual(self.packets[self.respawn]["ghost.move.delay"], [PROXIMITY])

    def test_a_boot_with_its_numbers(self):
        packet = self.packets[self.boot]
        self.assertEqual(packet.experts(), ["ghost.boot"])
        self.assertEqual(packet["_ws.expert.message"], [
            "Peer 1 boots peer 2 at frame 11: profile slow: mean 21.0 + sd 6.0 ms > threshold 25.0 ms; "
            "hold delay, last move 4 frames ago; sphere meets its own"])
        self.assertEqual(
            [packet[f"ghost.profile.{name}"][0] for name in ("pair", "mean", "sd", "metric", "threshold")],
            ["1:2", 21000, 6000, 27000, 25000])
        self.assertEqual([
            packet[name][0] for name in ("ghost.boot", "i3p.event", "i3p.event.peer", "i3p.event.subject",
                                         "ghost.grounds.consumed_in", "ghost.grounds.basis_in")],
                         [2, 6, 1, 2, self.basis, self.basis])
        self.assertEqual(self.packets[self.copy_of_boot].experts(), ["i3p.duplicate"])

    def test_a_ban_is_no_boot(self):
        packet = self.packets[self.ban]
        self.assertEqual(packet.experts(), ["ghost.drop", "ghost.boot"])
        self.assertEqual((packet["ghost.drop"], packet["ghost.boot"], packet["ghost.drop.ban_cause"]),
                         ([3, 4], [4], [1]))

    def test_a_respawn_is_linked_to_its_boot(self):
        packet = self.packets[self.respawn]
        self.assertEqual((packet.experts(), packet["ghost.respawn.dropped_in"]),
                         (["ghost.respawn"], [self.boot]))
        self.assertEqual((packet["ghost.grounds.distance"], packet["ghost.grounds.zone"]),
                         ([11000], [OUTSIDE]))
        self.assertEqual(self.packets[self.boot]["ghost.drop.respawned_in"], [self.respawn])

    def test_one_filtered_pass_differs_in_forward_links_alone(self):
        filtered = dissect(self.capture, "-Y", "ghost.grounds.peer || ghost.reveal", *NO_RULES)
        self.assertLessEqual({self.too_early, self.early_reveal, self.boot}, set(filtered))
        for number, packet in filtered.items():
            self.assertEqual(*([field for field in each.fields() if field[0] not in FORWARD_LINKS]
                               for each in (packet, self.packets[number])))

    def test_the_info_column(self):
        info = info_column(self.capture, *NO_RULES)
        self.assertEqual(
            [info[number] for number in (self.commit, self.boot, self.ban, self.respawn, self.lie)], [
                "1 → 2: Commit 10", "1 → 2: 1 boots 2 (profile 27.0 > 25.0 ms), Move 11",
                "1 → 2: 1 drops 3 (ban, mismatch), 1 boots 4 (wait, limit 30.0 ms), Ping 11",
                "1 → 2: 1 respawns 2, Move 20", "2 → 3: [False reveal] Reveal 20"])

    def test_statistics_and_expert_info_with_no_tree(self):
        output = shark("-r", self.capture, "-q", "-z", "expert", "-z", "ghost,tree", *NO_RULES)
        rows = {path[1:]: cells for path, cells in statistics(output).items()}
        self.assertEqual(rows["Who plays with whom (frames)", "Peer 1", "With peer 2"]["percent"], "40.00%")
        self.assertEqual(rows["Boots", "For profile", "1 boots 2"]["count"], "1")
        self.assertEqual(rows["Other drops", "For ban", "1 drops 3"]["count"], "1")
        self.assertEqual(rows["Respawns", "1 respawns 2"]["count"], "1")
        self.assertEqual(rows["Waits (ms)", "Hold delays"]["average"], "9.00")
        self.assertEqual(rows["Moves", "Revealed", "Not as committed"]["count"], "1")
        self.assertIn("Peer 1 boots peer 2 at frame 11", output)

    def test_the_lua_example(self):
        packets = dissect(self.capture, "-X", f"lua_script:{SOURCE}/dissector/examples/my_game.lua",
                          *NO_RULES)
        self.assertEqual([packets[self.respawn][f"my_game.{name}"] for name in ("heading", "fire")],
                         [[42], [1]])
        # The move before the chat is too short for the example, which must not hide the chat.
        self.assertEqual(packets[self.chat]["my_game.chat"], ["good game"])
