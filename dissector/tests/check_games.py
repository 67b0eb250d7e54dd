"""Simulated games: events, violations, imperfect captures, and what the guide and profile promise."""
import csv
import functools
import json
import os
import re
import unittest
from collections import Counter
from pathlib import Path

import check_play
from check_trouble import diverging, stuttering
from programs import SOURCE, program
from shark import (EXAMINED, FOLDER, FORWARD_LINKS, count_matches, dissect, run, shark, simulate, statistics,
                   table, udp, write_capture)
from traffic import Traffic

GUIDE = (SOURCE / "docs/inspect/wireshark.md").read_text()
PROFILE = SOURCE / "dissector/profile"
EVENTFUL = """ghost-scenario 1
peers 4
duration 7s
world 8
game frame_period 40ms, member_timeout 2s, queue_limit 16
broadcast 24 bytes every 500ms
set all threshold 40ms, window 5
link all delay 3ms, loss 1%
team 1-2
at 500ms for 700ms cut 1 and 3
at 1500ms for 1s link 4 and all delay 60ms
at 3s for 1500ms partition 3
at 5s leave 2
"""
CHEATING = """ghost-scenario 1
peers 3
duration 2s
world 6
trust signed
game frame_period 40ms
link all delay 3ms
at 500ms cheat 2 change-reveal
"""
FALLING_BEHIND = """ghost-scenario 1
peers 2
duration 1500ms
world 1000
link all delay 3ms
at 500ms for 400ms pause 2
"""
WARNINGS = '_ws.expert.severity >= "Warning"'


@functools.cache
def eventful():
    return simulate("eventful", EVENTFUL, "--json", "eventful.json")


@functools.cache
def cheating():
    return simulate("cheating", CHEATING, "--seed", "2", "--ipv6", "--key-log", "cheating.keys")


def joined(name, *captures):
    run("mergecap", "-a", "-w", name, *captures)
    return FOLDER / name


def violations_in_tshark(capture, *arguments):
    rows = table(capture, ["frame.number", "i3p.violation", "i3p.violation.peer"], "-Y", "i3p.violation",
                 *arguments)
    return [(requirement, int(row["frame.number"][0]), int(peer.replace("server", "0")))
            for row in rows for requirement, peer in zip(row["i3p.violation"], row["i3p.violation.peer"])]


def violations_in_check(capture, *arguments):
    report = json.loads(
        run(program("ghost-conform"), "check", capture, "--json", "-", *arguments, expect=(0, 1)).stdout)
    return [(each["requirement"], each["packet"], each["peer"]) for each in report["violations"]]


def without_checksums(capture):
    """Bytes that are then changed count as the sender's, and not as damage on the way."""
    copy = FOLDER / "no-checksums.pcap"
    run("editcap", "-F", "pcap", capture, copy)
    data, at = bytearray(copy.read_bytes()), 24
    while at < len(data):
        data[at + 56:at + 58] = bytes(2)
        at += 16 + int.from_bytes(data[at + 8:at + 12], "little")
    copy.write_bytes(data)
    return copy


class Games(unittest.TestCase):
    def test_each_kind_of_event(self):
        games = joined("events.pcap", eventful(), cheating(),
                       simulate("behind", FALLING_BEHIND, "--seed", "3"))
        packets = dissect(games, "-Y", "i3p.event || i3p.violation").values()
        experts = {expert for packet in packets for expert in packet.experts()}
        self.assertLessEqual(
            {
                "i3p.membership", "i3p.relaying", "i3p.gap", "i3p.violation", "ghost.boot", "ghost.ban",
                "ghost.respawn", "ghost.skip", "ghost.team", "ghost.refusal"}, experts)
        lie = next(packet for packet in packets if "ghost.mismatch" in packet.experts())
        self.assertEqual((lie["i3p.violation"], lie["i3p.violation.peer"]),
                         (["LOCKSTEP-6"], lie["ghost.origin"][:1]))
        self.assertIn(" ".join(lie["i3p.violation.rule"]), " ".join(
            (SOURCE / "spec/ghost.md").read_text().split()))
        boot = next(packet for packet in packets if packet.experts() == ["ghost.boot"])
        self.assertEqual(" ".join(boot["i3p.full_text"]), boot["_ws.expert.message"][0])

    def test_statistics_agree_with_the_peers_own_counts(self):
        output = shark("-r", eventful(), "-q", "-z", "ghost,tree", "-z", "i3p,tree")
        counts = Counter()
        for path, cells in statistics(output).items():
            counts[path[1:] or path] += int(cells["count"])
        figures = json.loads((FOLDER / "eventful.json").read_text())
        self.assertEqual(counts["Datagrams",] + counts["Joins that name no game",], figures["datagrams"])
        self.assertEqual(counts["Respawns",], figures["respawns"])
        for reason in "profile", "wait":
            self.assertEqual(counts["Boots", f"For {reason}"], figures["boots"][reason])

    def test_one_pass_two_passes_and_a_filter_agree(self):
        names = sorted(name for name in registered()
                       if not re.search(r"\.row\d", name) and name not in FORWARD_LINKS | {"i3p.full_text"})
        capture = FOLDER / "part.pcap"
        run("editcap", "-r", eventful(), capture, "700-1900")
        one_pass = table(capture, ["frame.number", *names])
        filtered = table(capture, ["frame.number", *names], "-2", "-Y", "i3p.number & 1")
        self.assertGreater(len(filtered), 400)
        for row in filtered:
            self.assertEqual(row, one_pass[int(row["frame.number"][0]) - 1])

    def test_imperfect_captures_of_lawful_games_give_no_warning(self):
        games = [simulate(f"lawful{seed}", EVENTFUL, "--seed", seed, "--duration", "3s", *options)
                 for seed, options in enumerate([(), (), (), ("--host", "3")], 11)]
        run("editcap", "-r", games[0], "mid-game.pcap", "900-99999")
        run("editcap", "-s", "120", games[1], "cut.pcap")
        run("mergecap", "-F", "pcap", "-w", "mixed.pcap", "mid-game.pcap", "cut.pcap", games[2], games[2],
            games[3])
        counts = count_matches("mixed.pcap",
                               [WARNINGS, "!i3p", "i3p.expert.truncated", "i3p.expert.duplicate"])
        self.assertEqual([count > 0 for count in counts.values()], [False, False, True, True], counts)

    def test_violations_are_those_of_check(self):
        run("editcap", "-E", "0.002", "-o", "56", "--seed", "1", without_checksums(eventful()), "damaged.pcap")
        capture = joined("faulty.pcap", cheating(), "damaged.pcap")
        found = violations_in_tshark(capture, "-o", "i3p.keylog_file:cheating.keys")
        self.assertGreater(len({requirement for requirement, _, _ in found}), 5)
        self.assertEqual(found, violations_in_check(capture, "--keys", "cheating.keys"))

    def test_scripted_peers_are_not_judged_and_that_is_said(self):
        run(program("ghost-conform"), "run", SOURCE / "pcaps/ban/speed.case", "--write", "exchange.pcapng", "--",
            program("ghost"), "adapter")
        run("editcap", "-F", "pcap", "exchange.pcapng", "no-comments.pcap")
        self.assertTrue(violations_in_tshark(FOLDER / "no-comments.pcap"))
        for passes in [], ["-2"]:
            rows = table(FOLDER / "exchange.pcapng", ["i3p.violation", "i3p.expert.scripted"], *passes)
            self.assertEqual([sum(bool(row[name]) for row in rows) for name in rows[0]], [0, 1])
        EXAMINED.add("i3p.expert.scripted")

    def test_the_engines_limit_is_told_once_and_decoding_goes_on(self):
        traffic = Traffic()
        for game in range(1, 1200):
            traffic.send(1, 2, game=game)
        rows = table(traffic.write("many.pcap"), ["i3p.game", "i3p.expert.rules_stopped"])
        self.assertEqual([sum(bool(row[name]) for row in rows) for name in rows[0]], [1199, 1])
        EXAMINED.add("i3p.expert.rules_stopped")

    def test_corrupted_captures(self):
        run("editcap", "-r", eventful(), "start.pcap", "1-60", "1000-1500")
        run("editcap", "-r", cheating(), "signed.pcap", "1-300")
        parts = []
        # Damage from the UDP payload on, or only past the header, where it reaches the analysis.
        for seed, (source, rate, offset) in enumerate([("start.pcap", 0.004, 76), ("signed.pcap", 0.002, 96),
                                                       ("start.pcap", 0.03, 76), ("start.pcap", 0.02, 42)]):
            parts.append(f"corrupted{seed}.pcap")
            run("editcap", "-E", rate, "-o", offset, "--seed", seed, without_checksums(source), parts[-1])
        output = shark("-r", joined("corrupted.pcap", *parts), "-2", "-P", "-O", "i3p,ghost", "-o",
                       "i3p.udp.port:7400", "-z", "i3p,tree", "-z", "ghost,tree", "-z", "conv,i3p")
        self.assertGreater(output.count("[Malformed]"), 300)
        self.assertNotRegex(output, r"Dissector bug|Malformed Packet")

    @unittest.skipUnless(os.environ.get("GHOST_FOREIGN_CAPTURES"), "GHOST_FOREIGN_CAPTURES names no folder")
    def test_no_foreign_packet_is_claimed(self):
        captures = list(Path(os.environ["GHOST_FOREIGN_CAPTURES"]).resolve().rglob("*.pcap*"))
        self.assertTrue(captures)
        for capture in captures:
            with self.subTest(capture.name):
                self.assertEqual(run(program("ghost-shark"), "-r", capture, "-Y", "i3p").stdout, "")


@functools.cache
def registered():
    return {
        line.split("\t")[2]
        for line in shark("-G", "fields").splitlines() if re.search(r"\t(i3p|ghost)\.", line)}


def profile_table(name):
    lines = (PROFILE / name).read_text().replace("\\x22", '""').splitlines()
    return list(csv.reader(lines))


class Guide(unittest.TestCase):
    def test_each_filter_of_the_cookbook_and_profile_finds_something(self):
        cookbook = GUIDE.split("## Filter cookbook")[1].split("\n## ")[0]
        filters = [
            each.replace("\\|", "|") for each in re.findall(r"^\| .* \| `(.*)` \|$", cookbook, re.MULTILINE)]
        self.assertGreater(len(filters), 20)
        filters += [line.split("@")[2] for line in (PROFILE / "colorfilters").read_text().splitlines()[1:]]
        filters += [row[2] for row in profile_table("dfilter_buttons")]
        filters += [row[2] or row[6] for row in profile_table("io_graphs")]
        capture = joined("guide.pcap", eventful(), cheating(), check_play.Play.write_capture(), stuttering(),
                         diverging())
        counts = count_matches(capture, sorted(set(filters)))
        self.assertEqual([each for each, count in counts.items() if not count], [])

    def test_the_profile_loads(self):
        result = run(program("ghost-shark"), "-C", "Ghost", "-r", cheating(), "-c", "200", "--color")
        self.assertRegex(result.stderr, r"^ghost-shark: installed the profile in .*\n$")
        self.assertRegex(result.stdout, r" 6000 µs \d+ \d → \d: ")

    def test_the_capture_filter(self):
        capture_filter = re.search(r"^FILTER='(.*)'$", GUIDE, re.MULTILINE)[1]
        self.assertEqual((PROFILE / "cfilters").read_text(), f'"Ghost/I3P" {capture_filter}\n')

        def packets(capture, *condition):
            output = run("sh", "-c", 'tcpdump -nr - "$@" <"$0"', capture, *condition).stdout
            return len(output.splitlines())

        for ipv4_or_ipv6 in eventful(), cheating():
            self.assertEqual(packets(ipv4_or_ipv6, capture_filter), packets(ipv4_or_ipv6))
        self.assertEqual(packets(write_capture("other.pcap", [udp(b"\xc9\x34\x01")]), capture_filter), 0)

    def test_the_demo_source_streams_a_game(self):
        result = run(program("ghost-shark"), "-i", "ghost-demo", "-o", "extcap.ghost_demo.peers:3", "-c",
                     "300")
        self.assertEqual(len(re.findall(r" (I3P|Ghost) \d+ ", result.stdout)), 300)
        self.assertNotIn("Error", result.stderr)

    def test_the_demo_source_applies_its_capture_filter(self):
        source = [program("ghost-shark"), "-i", "ghost-demo", "-o", "extcap.ghost_demo.peers:3", "-c", "40", "-f"]
        lengths = run(*source, "udp and greater 140", "-T", "fields", "-e", "frame.len").stdout.split()
        self.assertEqual(sum(int(length) >= 140 for length in lengths), 40)
        extcap = SOURCE / "dissector/extcap/ghost-demo"
        self.assertEqual(run(extcap, "--extcap-capture-filter", "udp port 7").stdout, "")
        self.assertIn("syntax error", run(extcap, "--extcap-capture-filter", "udp porridge 7").stdout)

    def test_the_field_reference_is_current(self):
        self.assertEqual(run(SOURCE / "dissector/tools/field_reference.py", program("ghost-shark")).stdout,
                         (SOURCE / "docs/inspect/wireshark-fields.md").read_text())
