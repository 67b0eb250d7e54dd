"""Several files are one capture, and `--annotate` writes all of it again."""
import gzip
import json
import random
import resource
import struct
import unittest

import forms
from frames import ETHERNET, RAW_IP, Pcapng, blocks_of, datagrams_of, ethernet, ipv4, ipv4_fragments, pcap
from games import CheckTest, clean_game, faulty_game, violations
from programs import program, run


def pcapng(game):
    file = Pcapng().interface(ETHERNET)
    for d in game:
        file.packet(0, d.us, ethernet(ipv4(d)))
    return file.data


class SeveralFiles(CheckTest):
    def ring(self, game, size):
        """Named as tcpdump -C names them, in three formats, and in no order."""
        writers = forms.plain, pcapng, lambda part: gzip.compress(forms.plain(part), 1)
        paths = [self.file(writers[n % 3](game[at:at + size]), f"game.pcap{n or ''}")
                 for n, at in enumerate(range(0, len(game), size))]
        return random.Random(1).sample(paths, len(paths))

    def check_all(self, paths, *options, **settings):
        result = run("ghost-conform", "check", *paths, "--json", "-", *options, **settings)
        return json.loads(result.stdout or "{}") | {"status": result.returncode, "text": result.stderr}

    def test_a_ring_of_more_files_than_can_be_open_is_the_capture_that_was_split(self):
        game, expected = faulty_game()
        paths, merged = self.ring(game, 3), self.folder / "merged"
        self.assertGreater(len(paths), 100)
        report = self.check_all(paths, "--annotate", merged,
                                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16)))
        self.assertEqual(violations(report), expected, report["text"])
        self.assertEqual(datagrams_of(merged), game)
        for _, packet, _ in expected:
            file, index = divmod(packet - 1, 3)
            self.assertIn(f"That is packet {index + 1} of {self.folder}/game.pcap{file}\n", report["text"])

    def test_the_captures_of_several_hosts_are_merged_by_time(self):
        game, merged = clean_game(), self.folder / "merged"
        paths = [self.file(forms.plain([d._replace(us=d.us + 7000 * n) for d in game if host in d[1:3]]), f"host{n}")
                 for n, host in enumerate(sorted({d.source for d in game}))]
        report = self.check_all(paths, "--annotate", merged)
        self.assertEqual((report["status"], report["datagrams"], report["copies"]), (0, len(game), len(game)))
        times = [d.us for d in datagrams_of(merged)]
        self.assertEqual((len(times), times), (2 * len(game), sorted(times)))

    def test_fragments_are_joined_across_files_and_a_pipe_is_a_file(self):
        game = clean_game()
        frames = [(d.us, piece) for n, d in enumerate(game) for piece in ipv4_fragments(d, n)]
        with self.file(pcap(frames[1::2]), "odd").open() as odd:
            report = self.check_all([self.file(pcap(frames[::2]), "even"), "-"], stdin=odd)
        self.assertEqual((report["status"], report["datagrams"]), (0, len(game)), report["text"])

    def test_the_file_at_fault_is_named(self):
        paths = self.ring(clean_game(), 400)
        report = self.check_all([self.file(b"", "newest"), *paths])
        self.assertEqual((report["status"], report["missing_evidence"]), (0, [f"{self.folder}/newest is cut short"]))
        self.assertIn("notes: this is not a pcap", self.check_all([*paths, self.file(b"hello", "notes")])["text"])
        self.assertIn("would overwrite", self.check_all(paths, "--annotate", paths[-1])["text"])

    def test_why_report_and_replay_read_them_too(self):
        game = clean_game()
        paths, whole = self.ring(game, 10), self.file(forms.plain(game))
        split, joined = (json.loads(run("ghost-conform", "why", *files, "--json", "-").stdout)["incidents"]
                         for files in (paths, [whole]))
        self.assertTrue(joined)
        self.assertEqual([each["packets"] for each in split], [each["packets"] for each in joined])
        self.assertIn(paths[-1].name, json.dumps(split))
        split, joined = (run("ghost-conform", "report", *files, "--html", self.folder / "page")
                         for files in (paths, [whole]))
        self.assertIn("incident", joined.stdout)
        self.assertIn(joined.stdout, split.stdout)
        split, joined = (run("ghost-conform", "replay", *files, "--as", 1, "--", program("ghost"), "adapter")
                         for files in (paths, [whole]))
        self.assertEqual(split.returncode, 0, split.stderr)
        self.assertIn(next(line for line in joined.stdout.splitlines() if "Played" in line), split.stdout)


def with_every_block(order, game):
    file = Pcapng(order)
    end, note = bytes(4), file.option(1, b"a note")

    def number(code, layout, *values):
        return file.option(code, struct.pack(order + layout, *values))

    file.data.clear()
    file.block(0x0a0d0d0a, "IHHq", 0x1a2b3c4d, 1, 0, -1, tail=note + file.option(2, b"a machine") + end)
    file.block(1, "HxxI", 189, 64)
    file.block(1, "HxxI", RAW_IP, 9000, tail=file.option(3, b"the uplink") + number(8, "Q", 10**9) + end)
    file.block(10, "II", 0x544c534b, 5, tail=b"keys\n" + bytes(3) + note + end)
    file.block(4, "", tail=file.option(1, bytes(4) + b"host\0") + end + note + end)
    file.block(0xbad, "I", 32473, tail=b"own")
    for d in game:
        frame = ipv4(d)
        file.block(6, "5I", 1, *divmod(d.us, 1 << 32), len(frame), len(frame),
                   tail=frame + bytes(-len(frame) % 4) + number(2, "I", 1) + number(5, "Q", d.us) + end)
    return file.block(5, "3I", 1, 2, 3, tail=number(2, "II", 4, 5) + number(4, "Q", 6) + end).block(0x80000001, "").data


class Annotating(CheckTest):
    def test_every_block_and_option_is_kept(self):
        strangers = [d._replace(payload=b"other") for d in clean_game()[:3]]
        copy = self.folder / "copy"
        for order in "<>":
            self.check(with_every_block(order, strangers) * 2, "--annotate", copy)
            self.assertEqual(copy.read_bytes(), with_every_block("<", strangers) * 2)

    def test_the_blocks_of_several_files_name_the_right_interfaces(self):
        game, expected = faulty_game()
        first, second = self.file(with_every_block("<", game[:9]), "b"), self.file(with_every_block(">", game[9:]), "a")
        copy = self.folder / "copy"
        report = self.check(second.read_bytes(), first, "--annotate", copy)
        self.assertEqual(violations(report), [(rule, packet + 2, peer) for rule, packet, peer in expected])
        self.assertEqual(violations(self.check(copy.read_bytes())), violations(report))
        blocks = list(blocks_of(copy.read_bytes()))
        self.assertEqual([kind for kind, _ in blocks if kind != 6],
                         [0x0a0d0d0a] + [1, 1, 10, 4, 0xbad, 5, 0x80000001] * 2)
        self.assertEqual([body[0] for kind, body in blocks if kind in (5, 6)], [1] * 10 + [3] * (len(game) - 8))


if __name__ == "__main__":
    unittest.main()
