"""Captures as the field delivers them: the plugin and ghost.lua show every datagram, and blame nobody for damage."""
import sys
import unittest

from programs import SOURCE
from shark import EXAMINED, FOLDER, table

sys.path.append(str(SOURCE / "conformance/capture/tests"))

from carriers import CARRIERS, CROPPED, DAMAGE, WIFI, aggregate, framed, h, in_udp  # noqa: E402
from frames import RAW_IP, Pcapng, ipv4  # noqa: E402
from games import clean_game, faulty_game  # noqa: E402

FIELDS = ["i3p.violation", "i3p.sender", "i3p.expert.malformed", "i3p.expert.damaged", "i3p.expert.truncated",
          "ghost"]


def rows_of(frames, *options):
    """`frames` are (link type, bytes)."""
    file, links = Pcapng(), sorted({link for link, _ in frames})
    for link in links:
        file.interface(link)
    for index, (link, frame) in enumerate(frames):
        file.packet(links.index(link), index, frame)
    (FOLDER / "field").write_bytes(file.data)
    rows = table(FOLDER / "field", FIELDS, *options)
    EXAMINED.update(name for name in FIELDS if any(row[name] for row in rows))
    return rows


def shown(frames, *options):
    rows = rows_of(frames, *options)
    return {name: [value for row in rows for value in row[name]] for name in FIELDS}


class Field(unittest.TestCase):
    def test_a_damaged_frame_is_marked_and_hides_no_fault(self):
        whole, expected = faulty_game()
        every_kind, marks = list(DAMAGE.values()), [kind for name, kind in DAMAGE.items() if name.endswith("mark")]
        malformed = expected[0][1]
        for game, kinds, options in ((whole, every_kind, []), (whole[malformed - 99:malformed], marks, ["--lua"])):
            frames = []
            for index, d in enumerate(game):
                link, sound, damaged = kinds[index % len(kinds)]
                frames += [(link, damaged(d))] * (index % 11 == 10) + [(link, sound(d))]
            found = shown(frames, *options)
            self.assertEqual(len(found["i3p.expert.damaged"]), len(game) // 11)
            self.assertEqual(len(found["i3p.expert.malformed"]), 1)
            self.assertEqual(found["i3p.violation"], [] if options else [rule for rule, _, _ in expected])

    def test_a_frame_that_was_cut_on_its_way_is_truncated_and_not_malformed(self):
        kinds = list(CROPPED.values())
        frames = [(link, wrap(d)) for d in clean_game()[::20] if len(d.payload) > 90 for link, wrap in kinds]
        for options in ([], ["--lua"]):
            found = shown(frames, *options)
            self.assertEqual((found["i3p.violation"], found["i3p.expert.malformed"]), ([], []))
            self.assertEqual(len(found["i3p.expert.truncated"]), len(frames))

    def test_every_carrier_is_opened_and_no_loose_heuristic_takes_a_tunnel(self):
        d = clean_game()[-1]
        frames = [(link, wrap(d)) for name, (link, wrap) in CARRIERS.items() if name not in ("erf", "pktap-of-macos")]
        # At 148 bytes, TZSP looks like WireGuard's handshake.
        frames += [(RAW_IP, in_udp(d, 37008, h("0100 0001 01") + framed(d._replace(payload=d.payload[:101]))))]
        for options in ([], ["--lua"]):
            self.assertEqual([len(row["i3p.sender"]) for row in rows_of(frames, *options)], [1] * len(frames))

    def test_hundreds_of_datagrams_in_one_packet_are_all_shown(self):
        game = clean_game()[-40:]
        for options in ([], ["--lua"]):
            rows = rows_of([(WIFI, aggregate(game))] + [(RAW_IP, ipv4(d)) for d in game], *options)
            self.assertEqual(rows[0]["i3p.sender"], [row["i3p.sender"][0] for row in rows[1:]])
            d, row = max(zip(game, rows[1:]), key=lambda pair: len(pair[1]["ghost"]) / len(pair[0].payload))
            count = 65000 // len(d.payload)
            glued = shown([(RAW_IP, ipv4(d._replace(payload=d.payload * count)))], *options)
            self.assertGreater(len(glued["ghost"]), 500)
            self.assertEqual((len(glued["i3p.sender"]), len(glued["ghost"])), (count, count * len(row["ghost"])))
