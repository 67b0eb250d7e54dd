"""ghost.lua reads each packet as the compiled plugin does: the same fields, values, offsets and lengths.

It compares the vectors, a sample of the suite and of simulated games, and 1,000 broken packets. GHOST_LUA_SEED=N
compares them all, and 10,000 broken packets made from that seed.
"""
import functools
import os
import random
import re
import shutil
import struct
import unittest
from collections import Counter
from pathlib import Path

from check_games import PROFILE, profile_table
from check_vectors import local_datagrams, vector_datagrams
from programs import BUILD, SOURCE, program
from shark import (ENVIRONMENT, NO_RULES, count_matches, info_column, ipv4, run, shark, simulate, table, udp,
                   write_capture)
from traffic import PARAMETERS, PIPELINED, Traffic, ghost, grounds, message, move

import encode

SCRIPT = BUILD / "share/ghost/ghost.lua"
PACKET_BLOCK, MAGIC = 6, b"\xc9\x33"
SEED = os.environ.get("GHOST_LUA_SEED")
ANY_PAYLOAD = ("-d", "udp.port==40000,i3p")
# What needs other packets, keys or the rules. So does each link to a packet. The lines of a matrix have earlier rows.
ANALYSIS = re.compile(r"""
    i3p\.(round_trip|missing|lost|stream|(mac|signature)\.status|matrix\.line|event.*|violation.*|full_text
          |message\.(first|age|repeated|needless|ack_time)
          |expert\.(?!malformed|foreign|truncated|glued|unknown_critical).*)
    |ghost\.(move\.delay|reveal\.(hash|status|time)|grounds\.(delay|sphere|distance|zone)|profile.*|expert\..*
            |drop\.cause|long_wait|diverged)
    """, re.VERBOSE)
ITEM = re.compile(r'<(?:field|proto) name="((?:i3p|ghost|_ws\.lua\.error|_ws\.malformed\.)[\w.]*)".*?'
                  r' size="(\d+)" pos="(\d+)"(?: show="([^"]*)")?')
GAME = """ghost-scenario 1
peers 3
duration 700ms
world 6
game frame_period 40ms
broadcast 24 bytes every 200ms
link all delay 3ms, loss 5%
team 1-2
at 300ms for 200ms cut 1 and 3
"""


@functools.cache
def registered(*options):
    lines = [line.split("\t") for line in shark(*options, "-G", "fields").splitlines()]
    return {line[2]: line for line in lines if re.match(r"(i3p|ghost)(\.|$)", line[2])}


@functools.cache
def wire_fields():
    return {name for name, line in registered().items() if not ANALYSIS.fullmatch(name) and "FT_FRAMENUM" not in line}


def read(capture, *options):
    """The items of each packet. An expert item has only its name."""
    protocols = "i3p ghost icmp _ws.lua.error _ws.malformed"  # after 4.0, a quoted datagram is below ICMP
    output = shark(*options, "-r", capture, "-T", "pdml", "-J", protocols, *ANY_PAYLOAD)
    return [[item[:1] if ".expert." in item[0] else item for item in ITEM.findall(packet)]
            for packet in output.split("<packet>")[1:]]


def payloads_of(capture):
    """Without tshark, which would take seconds for the suite."""
    data, offset = capture.read_bytes(), 0
    while offset < len(data):
        kind, size = struct.unpack_from("<II", data, offset)
        if kind == PACKET_BLOCK:
            packet = data[offset + 28:offset + size][:struct.unpack_from("<I", data, offset + 20)[0]]
            if MAGIC in packet:
                yield packet[packet.index(MAGIC):]
        offset += size


@functools.cache
def played():
    games = [simulate(f"game{seed}", GAME + f"trust {trust}\n{preset}\n", "--seed", seed)
             for seed, (trust, preset) in enumerate([("open", ""), ("keyed", ""), ("signed", ""),
                                                     ("open", "preset lan"), ("signed", "preset internet")], 1)]
    suite = sorted((SOURCE / "pcaps").rglob("*.pcapng"))
    return [[payload for capture in captures for payload in payloads_of(capture)] for captures in (games, suite)]


def damaged(payload, chance):
    data = bytearray(payload)
    for _ in range(chance.choice([1, 1, 1, 2, 5])):
        at = chance.randrange(3 if chance.random() < 0.1 else 34, len(data) + 1)
        values = [0, 1, 0x7f, 0x80, 0xff, chance.randrange(256), sum(data[at:at + 1]) ^ 1 << chance.randrange(8)]
        new = bytes([chance.choice(values)])
        data[at:at + 1] = chance.choice([new] * 8 + [new * 2, new * 8, b""]) if len(data) > 36 else new
    if chance.random() < 0.95:
        data[4:6] = struct.pack(">H", len(data))
    return bytes(data)


def broken_packets(payloads, count, chance):
    """Damaged, cut, glued, quoted and fragmented. Each is of its own game, so none is a copy of another."""
    payloads = [payload for payload in payloads if 36 < len(payload) < 500]
    games = iter(range(1, 2**32))

    def pick(share_damaged):
        payload = chance.choice(payloads)
        payload = payload[:6] + struct.pack(">I", next(games)) + payload[10:]
        return damaged(payload, chance) if chance.random() < share_damaged else payload

    for index in range(count):
        if index % 10 < 6:
            yield udp(pick(1))
            continue
        packet = udp(b"".join(pick(0.2) for _ in range(chance.choice([1, 1, 2, 3]))))
        end = chance.randrange(29, len(packet) + 1)
        if index % 10 == 6:
            yield packet
        elif index % 10 == 7:
            yield ipv4(1, b"\x03\x03" + bytes(6) + packet[:end])
        elif index % 50 == 8:
            yield packet[:2] + struct.pack(">HHH", end, index % 65536, 0x2000) + packet[8:end]
        else:
            yield packet, end


class Comparison(unittest.TestCase):
    maxDiff = None

    def test_the_same_fields_types_and_value_names(self):
        def declared(*options):
            # Lua has no way to name only some values of a field, so the base may differ.
            return {name: (line[1], line[3:5], line[6:]) for name, line in registered(*options).items()}

        def value_names(*options):
            return sorted(re.findall(r"^V\t(?:i3p|ghost)\..*", shark(*options, "-G", "values"), re.MULTILINE))

        self.assertEqual(declared("--lua"), declared())
        self.assertEqual(value_names("--lua"), value_names())

    def test_the_same_items_in_each_packet(self):
        chance = random.Random(SEED or 1)
        vectors = [payload for *_, payload in vector_datagrams()] + list(local_datagrams())
        ban = grounds("DROP", 3, [], frame=1, reason=3, detail=2)
        vectors.append(Traffic().datagram(1, 2, ghost(1, 1, 1, ban), game=3))
        games, suite = played()
        distinct = list({payload[34:]: payload for payload in suite}.values())
        whole = games + distinct if SEED else chance.sample(games, 250) + chance.sample(distinct, 400)
        packets = [*map(udp, vectors), *broken_packets(vectors * 5 + whole, 10000 if SEED else 1000, chance)]
        first_of_their_games = len(packets)
        capture = write_capture("compared.pcap", packets + [*map(udp, whole)])
        options = "-o", "ip.defragment:FALSE"
        plugin, script = read(capture, *options, *NO_RULES), read(capture, "--lua", *options)
        self.assertEqual([len(plugin), len(script)], [len(packets) + len(whole)] * 2)

        seen, differences = set(), {}
        for number, (expected, found) in enumerate(zip(plugin, script), 1):
            # The plugin marks only the first copy of an unreadable message.
            names = wire_fields() | ({"ghost.expert.unreadable"} if number <= first_of_their_games else set())
            expected = [item for item in expected if item[0] in names]
            found = [item for item in found if item[0] in names or item[0] not in (
                "i3p.matrix.line", "ghost.expert.unreadable")]
            if sorted(found) != sorted(expected):
                differences[number] = {"script": Counter(found) - Counter(expected),
                                       "plugin": Counter(expected) - Counter(found)}
            seen.update(item[0] for item in found)
        self.assertFalse(list(differences.items())[:10], f"{len(differences)} packets differ")
        self.assertEqual({name for name in wire_fields() - seen if not re.search(r"\.row\d", name)}, set())

    def test_filters_find_the_same_in_a_tree_that_is_not_shown(self):
        capture = write_capture("filtered.pcap", [*(udp(payload) for *_, payload in vector_datagrams()),
                                                  *map(udp, local_datagrams())])
        filters = sorted(name for name in wire_fields() if not re.search(r"\.row\d\d", name))
        filters += ['i3p.sender == "server"', "i3p.matrix.row3.origin1 == 180", 'i3p.message.id == "3:40"']
        expected = count_matches(capture, filters, *NO_RULES)
        self.assertGreater(sum(map(bool, expected.values())), 150)
        self.assertEqual(count_matches(capture, filters, "--lua"), expected)

    def test_the_same_info_column_but_for_the_analysis(self):
        capture = write_capture("info.pcap", [udp(payload) for _, validity, vector, payload in vector_datagrams()
                                              if validity == "valid" or "origin" in vector])
        expected = {number: re.sub(r"\[Duplicate\] |\[Altered message\] ", "", line)
                    for number, line in info_column(capture, *NO_RULES).items()
                    if not re.search(r"repeat|boots|drops", line)}
        found = info_column(capture, "--lua")
        self.assertGreater(len(expected), 90)
        self.assertEqual({number: found[number] for number in expected}, expected)


class Use(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.game = simulate("used", GAME)

    def test_the_profile_loads_and_its_filters_compile(self):
        result = run(program("ghost-shark"), "--lua", "-C", "Ghost", "-r", self.game, "--color", "-2")
        self.assertRegex(result.stderr, r"^ghost-shark: installed the profile in .*\n$")
        self.assertRegex(result.stdout, r"\d → \d: (Commit|Move) \d")
        filters = [line.split("@")[2] for line in (PROFILE / "colorfilters").read_text().splitlines()[1:]]
        filters += [row[2] for row in profile_table("dfilter_buttons")]
        filters += [row[2] or row[6] for row in profile_table("io_graphs")]
        counts = count_matches(self.game, sorted(set(filters)), "--lua")
        self.assertEqual([bool(counts[each]) for each in ("i3p.message.forwarded == 1", "i3p.round_trip")],
                         [True, False])

    def test_the_buttons_find_the_comments_of_annotate(self):
        annotated = self.game.with_name("annotated.pcapng")
        slow = simulate("slow", "ghost-scenario 1\npeers 2\nduration 1200ms\nworld 6\nlink all delay 2ms\n"
                                "at 600ms for 300ms freeze 2\n")
        run(program("ghost-conform"), "check", slow, "--annotate", annotated)
        story, boots = (row[2] for row in profile_table("dfilter_buttons")[:2])
        with_plugin = count_matches(slow, [boots])[boots]
        counts = count_matches(annotated, [story, boots], "--lua")
        self.assertEqual(counts[boots], with_plugin)
        self.assertIn(with_plugin, range(2, counts[story]))

    def test_it_stands_aside_for_the_plugin_and_for_a_copy_of_itself(self):
        personal = Path(ENVIRONMENT["HOME"]) / ".local/lib/wireshark/plugins"
        self.addCleanup(shutil.rmtree, personal)

        def decoded_and_analysed(*options):
            rows = table(self.game, ["i3p.magic", "i3p.message.first"], *options)
            self.assertEqual({len(row["i3p.magic"]) for row in rows}, {1})
            return any(row["i3p.message.first"] for row in rows)

        personal.mkdir(parents=True)
        shutil.copy(SCRIPT, personal)
        self.assertTrue(decoded_and_analysed("-X", f"lua_script:{SCRIPT}"))
        self.assertFalse(decoded_and_analysed("--lua"))
        # Now the script is in the global folder, which is read first, and the plugin in the personal one.
        (personal / SCRIPT.name).unlink()
        shutil.copytree(BUILD / "plugins", personal, dirs_exist_ok=True)
        for plugin in list(personal.rglob("ghost.so")):
            plugin.rename(plugin.with_name("not-hidden-by-ghost-shark.so"))
        self.assertTrue(decoded_and_analysed("--lua"))

    def test_a_games_own_dissector_gets_its_bytes(self):
        def reveal(data, back):
            return {**move(0, data=data), "type": "REVEAL", "back": back, "salt": "00" * 12}

        pipelined = {"timestamp": 0, "frame": 9, "fields": [
            {"type": "ADVANCED", "back": 3}, {"type": "ACTIVE", "peers": []}, move(0, data="0501"),
            reveal("0301", 2), reveal("0400", 1)]}
        traffic = Traffic()
        traffic.send(1, 2, message(1, 1, b"early"))
        traffic.send(1, 2, PARAMETERS, ghost(1, 2, 1, move(0, data="01")), ghost(1, 3, 2, move(0, data="0201")),
                     message(1, 4, b"late"))
        traffic.send(1, 2, PIPELINED, message(1, 1, encode.joined(encode.ghost_message(pipelined)), 1), game=2)
        example = "-X", f"lua_script:{SOURCE}/dissector/examples/my_game.lua", "-2"
        for options, early in ((["--lua"], []), (["--lua", "-o", "i3p.default_application:7"], ["early"]), ([], [])):
            rows = table(traffic.write("own.pcap"), ["my_game.heading", "my_game.chat"], *options, *example)
            self.assertEqual([list(row.values()) for row in rows],
                             [[[], early], [["1", "2"], ["late"]], [["3", "4", "5"], []]])

    def test_reveals_in_a_row_are_a_range(self):
        reveals = [{**move(0), "type": "REVEAL", "back": back, "salt": "00" * 12} for back in (9, 8, 7, 6, 4, 3, 1)]
        pipelined = {"timestamp": 0, "frame": 20, "fields": [
            {"type": "ADVANCED", "back": 10}, {"type": "ACTIVE", "peers": []}, *reveals]}
        traffic = Traffic()
        traffic.send(1, 2, PIPELINED, message(1, 1, encode.joined(encode.ghost_message(pipelined)), 1))
        for options in ["--lua"], NO_RULES:
            self.assertIn("Reveal 11-14 16 17 19", info_column(traffic.write("range.pcap"), *options)[1])

    def test_only_the_magic_number_and_version_or_a_listed_port_are_claimed(self):
        starts = [b"", b"\xc9", b"\xc9\x33", b"\xc9\x33\x02" + bytes(40), b"\xc8\x33\x01", b"\xc9\x33\x01"]
        capture = write_capture("starts.pcap", [*map(udp, starts), udp(starts[3], port=40002)])
        rows = table(capture, ["i3p.magic"], "--lua", "-o", "i3p.udp.port:40001-40002")
        self.assertEqual([bool(row["i3p.magic"]) for row in rows], [False] * 5 + [True] * 2)

    @unittest.skipUnless(os.environ.get("GHOST_FOREIGN_CAPTURES"), "GHOST_FOREIGN_CAPTURES names no folder")
    def test_no_foreign_packet_is_claimed(self):
        captures = list(Path(os.environ["GHOST_FOREIGN_CAPTURES"]).resolve().rglob("*.pcap*"))
        self.assertTrue(captures)
        for capture in captures:
            with self.subTest(capture.name):
                self.assertEqual(run(program("ghost-shark"), "--lua", "-r", capture, "-Y",
                                     "i3p || _ws.lua.error").stdout, "")


if __name__ == "__main__":
    unittest.main()
