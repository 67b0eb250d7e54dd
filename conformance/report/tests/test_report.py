"""What `report` puts in a page, and how it ends."""
import json
import re
import shlex
import subprocess
import unittest

import pages
from programs import program, run


class Contents(unittest.TestCase):
    def test_its_incidents_are_those_of_why(self):
        told = json.loads(run("ghost-conform", "why", pages.tour(), "--json", "-").stdout)["incidents"]
        shown = pages.description_of(pages.page_of(pages.tour()))["incidents"]
        self.assertTrue(told)
        for key in "headline", "explanation", "filter", "replay", "packets":
            self.assertEqual([each[key] for each in shown], [each[key] for each in told])

    def test_a_ladder_holds_the_drop_among_the_datagrams_of_its_two_peers(self):
        incident = pages.description_of(pages.page_of(pages.tour()))["incidents"][0]
        key, = [rung for rung in incident["ladder"] if rung["packet"] == incident["keyPacket"]]
        self.assertIn(f"DROP peer {incident['other']}", key["contents"])
        others = [rung for rung in incident["ladder"] if rung is not key]
        self.assertEqual({frozenset((rung["sender"], rung["recipient"])) for rung in others},
                         {frozenset((incident["peer"], incident["other"]))})
        packets = [rung["packet"] for rung in incident["ladder"]]
        self.assertEqual(packets, sorted(packets))

    def test_a_long_game_is_summarised_but_not_around_its_incident(self):
        capture = pages.simulate("long", "peers 2", "duration 20min", "world 2", "game frame_period 250ms",
                                 "set all threshold 1s", pages.LINKS, "at 15min crash 2")
        description = pages.description_of(pages.page_of(capture))
        edges = description["games"][0]["tables"]["peers"]["edges"]
        at = description["incidents"][0]["time"]
        self.assertLessEqual(len(edges), 12001)
        self.assertGreater(edges[1] - edges[0], 100000)
        self.assertEqual({b - a for a, b in zip(edges, edges[1:]) if at - 1000000 < a <= at}, {20000})

    def test_games_beyond_the_limit_are_counted_and_one_with_an_incident_stays(self):
        quiet = [pages.simulate(f"quiet{seed}", "peers 2", "duration 200ms", f"seed {seed}")
                 for seed in range(1009, 18000, 1009)]
        description = pages.description_of(pages.page_of(pages.joined("many.pcapng", *quiet, pages.cheat()), 1))
        self.assertEqual((len(description["games"]), description["leftOut"]["games"]), (16, 2))
        self.assertIn(description["incidents"][0]["game"], [game["id"] for game in description["games"]])

    def test_the_files_of_a_ring_buffer_give_the_pictures_of_the_whole(self):
        parts = [pages.part_of(pages.tour(), "later.pcapng", slice(3300, None)),
                 pages.part_of(pages.tour(), "earlier.pcapng", slice(3300))]
        page = pages.FOLDER / "parts.html"
        self.assertEqual(run("ghost-conform", "report", *parts, "--html", page).returncode, 0)
        self.assertEqual(pages.unpack(page, "values"), pages.unpack(pages.page_of(pages.tour()), "values"))
        for part in parts:
            self.assertIn(part.name, pages.description_of(page)["incidents"][0]["replay"])

    def test_a_packet_of_several_files_is_found_in_its_own(self):
        parts = [pages.part_of(pages.tour(), "first.pcapng", slice(3000)),
                 pages.part_of(pages.tour(), "second.pcapng", slice(3000, None))]
        description = pages.description_of(pages.page_of(parts))
        incident = description["incidents"][0]
        self.assertEqual(incident["place"], f"packet {incident['keyPacket'] - 3000} of {parts[1]}")
        self.assertEqual(description["capture"]["clocks"], [])

    def test_hosts_whose_clocks_differ(self):
        for shift, words in (0.1, None), (3, "3.00 s ahead of"), (-3600, "3600.00 s ahead of"):
            files = [pages.tour("--host", 1),
                     pages.retimed(pages.tour("--host", 4), f"{shift}.pcapng", lambda time: time + shift)]
            clocks = pages.description_of(pages.page_of(files))["capture"]["clocks"]
            self.assertEqual(len(clocks), bool(words))
            for line in clocks:
                self.assertIn(f"{files[shift > 0]} is about {words} that of {files[shift < 0]}", line)
                self.assertIn(line, run("ghost-conform", "why", *files).stdout)

    def test_a_ladder_shows_a_datagram_once_though_both_ends_captured_it(self):
        incident = pages.description_of(pages.page_of([pages.freeze(1), pages.freeze(2)]))["incidents"][0]
        datagrams = [(rung["sender"], rung["recipient"], rung["number"]) for rung in incident["ladder"]]
        self.assertEqual(len(datagrams), len(set(datagrams)))
        self.assertRegex(" ".join(rung["contents"] for rung in incident["ladder"]), r"REVEAL \d+ to \d+")

    def test_the_replay_command_works_on_the_capture_of_any_host(self):
        for host in 1, 2, 3:
            command = shlex.split(pages.description_of(pages.page_of(pages.freeze(host)))["incidents"][0]["replay"])
            result = run(*command[:-3], "--force", "--", program("ghost"), "adapter", cwd=pages.FOLDER)
            self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
            self.assertIn("Saved cases/", result.stdout)

    def test_a_game_that_was_not_seen_is_not_called_healthy(self):
        keyed = pages.simulate("keyed", "peers 2", "duration 1s", "trust keyed",
                               options=("--key-log", "right.keys"))
        right = (pages.FOLDER / "right.keys").read_text()
        wrong = pages.FOLDER / "wrong.keys"
        wrong.write_text(re.sub("[0-9a-f]{64}", "5" * 64, right))
        for arguments, words in ([keyed, "-k", wrong], "wrong key"), ([pages.tour("--host", 0)], "no whole datagram"):
            for command in ["why"], ["report", "--html", pages.FOLDER / "undecided.html"]:
                result = run("ghost-conform", *command, *arguments)
                self.assertEqual(result.returncode, 4)
                self.assertRegex(result.stdout, f"(?s)too little.*{words}")

    def test_a_pipe_gives_the_same_pictures(self):
        page = pages.FOLDER / "piped.html"
        page.write_bytes(subprocess.run([program("ghost-conform"), "report", "-", "--html", "-"], check=True,
                                        input=pages.healthy().read_bytes(), capture_output=True).stdout)
        self.assertEqual(pages.unpack(page, "values"), pages.unpack(pages.page_of(pages.healthy()), "values"))


class Failures(unittest.TestCase):
    def refused(self, *arguments, **options):
        result = run("ghost-conform", "report", *arguments, **options)
        self.assertEqual(result.returncode, 2)
        return result.stderr

    def test_it_needs_a_place_for_the_page(self):
        self.assertIn("--html", self.refused(pages.healthy()))
        self.assertIn("no-folder", self.refused(pages.healthy(), "--html", pages.FOLDER / "no-folder/page.html"))

    def test_it_spares_its_input(self):
        before = pages.healthy().read_bytes()
        self.assertIn("would overwrite", self.refused(pages.healthy(), "--html", pages.healthy()))
        self.assertEqual(pages.healthy().read_bytes(), before)

    def test_what_comes_before_damage_is_shown(self):
        """A power cut can leave zeros at the end of a file."""
        page = pages.FOLDER / "damaged.html"
        for capture, words in (pages.freeze(1), "froze"), (pages.healthy(), "too little"):
            damaged = pages.FOLDER / "damaged.pcapng"
            damaged.write_bytes(capture.read_bytes() + bytes(4096))
            self.assertIn("the rest was not read", self.refused(damaged, "--html", page))
            description = pages.description_of(page)
            self.assertEqual(description["incidents"] != [], words == "froze")
            self.assertIn("is damaged", description["capture"]["undecided"][0])
            told = run("ghost-conform", "why", damaged)
            self.assertEqual(told.returncode, 2)
            self.assertIn(words, told.stdout)

    def test_an_unreadable_capture_leaves_no_earlier_page(self):
        page = pages.FOLDER / "earlier.html"
        page.write_bytes(pages.page_of(pages.healthy()).read_bytes())
        self.assertIn("standard input", self.refused("-", "--html", page, input="this is not a capture of anything"))
        self.assertFalse(page.exists())


if __name__ == "__main__":
    unittest.main()
