"""The analysis of I3P: journeys, links, the matrix, and captures that are not what was sent."""
import struct
import unittest
from collections import Counter

from shark import (FORWARD_LINKS, NO_RULES, PAYLOAD_OFFSET, count_matches, dissect, info_column, ipv4, shark,
                   statistics, table, udp)
from traffic import PARAMETERS, Traffic, commit, ghost, message, reveal, status


class WalkThrough(unittest.TestCase):
    """A's first message misses C, and B forwards it."""

    @classmethod
    def setUpClass(cls):
        traffic, hello = Traffic(), message(1, 1)
        traffic.send(3, 2)
        traffic.send(1, 2, hello, entries=(1, 0, 0), timestamp=1000)
        traffic.send(1, 3, hello, entries=(1, 0, 0))
        traffic.send(2, 3, hello, entries=(1, 0, 0), relayed={3: (0, 0, 0)}, heard=[1])
        traffic.send(2, 1, {"type": "LINKS", "links": [{"peer": 1, "loss": 51, "round_trip": 0}]},
                     entries=(1, 0, 0), timestamp=777000, echo_number=1, echo_timestamp=1000, echo_held=4000)
        traffic.send(3, 2, entries=(1, 0, 0))
        traffic.send(1, 3, hello, entries=(1, 0, 0), urgent=True)
        traffic.send(1, 2, entries=(1, 0, 0), timestamp=37000, echo_number=1, echo_timestamp=777000,
                     echo_held=2000)
        cls.capture = traffic.write("walk.pcap")
        cls.packets = dissect(cls.capture, "-2", *NO_RULES)

    def column(self, name):
        return {number: packet[name] for number, packet in self.packets.items() if packet[name]}

    def test_the_journey(self):
        self.assertEqual(self.column("i3p.message.first"), {2: [1], 3: [0], 4: [0], 7: [0]})
        self.assertEqual(self.column("i3p.message.first_in"), {3: [2], 4: [2], 7: [2]})
        self.assertEqual(self.column("i3p.message.forwarded_by"), {4: [2]})
        self.assertEqual(self.column("i3p.message.forwarded_in"), {2: [4]})
        self.assertEqual(self.column("i3p.message.repeated"), {2: [0], 3: [0], 4: [0], 7: [1]})
        self.assertEqual(self.column("i3p.message.repeat_of"), {7: [3]})
        self.assertEqual(self.column("i3p.message.needless"), {2: [0], 3: [0], 4: [0], 7: [1]})
        self.assertEqual(self.column("i3p.message.acked_in"), {2: [4], 3: [6], 4: [6], 7: [6]})
        self.assertEqual(self.column("i3p.matrix.acknowledges"), {4: [2], 5: [2], 6: [2]})
        self.assertEqual(self.packets[7]["i3p.message.age"], ["0.005000000"])
        self.assertEqual(self.column("i3p.message.ack_time"),
                         {2: ["0.002000000"], 3: ["0.003000000"], 4: ["0.002000000"]})

    def test_a_round_trip_is_on_the_senders_clock(self):
        self.assertEqual(self.column("i3p.echo.of"), {5: [2], 8: [5]})
        self.assertEqual(self.column("i3p.echoed_in"), {2: [5], 5: [8]})
        self.assertEqual(self.column("i3p.round_trip"), {8: [37000 - 2000 - 1000 - 4000]})

    def test_the_matrix_is_a_table(self):
        matrix = self.packets[4].nodes("i3p.matrix")[0]
        self.assertEqual([item.get("showname") for item in matrix.element][2:], [
            "Messages of:      1    2    3",
            "Peer 1 earlier    1    0    0",
            "Peer 2 own        1    0    0",
            "Peer 3 relayed    0    0    0   lacks 1 of 1's",
            "Heard directly: all but 3"])
        self.assertEqual(len(matrix["i3p.matrix.line"]), 2)
        self.assertEqual(self.column("i3p.matrix.lacks"), {4: ["3:1"]})

    def test_one_pass_differs_in_forward_links_alone(self):
        def settled(packets):
            return [[field for field in packet.fields() if field[0] not in FORWARD_LINKS]
                    for packet in packets.values()]
        self.assertEqual(settled(dissect(self.capture, *NO_RULES)), settled(self.packets))

    def test_the_info_column(self):
        self.assertEqual(list(info_column(self.capture, *NO_RULES).values()), [
            "3 → 2: Ack", "1 → 2: Message 1", "1 → 3: Message 1", "2 → 3: forwards 1's Message 1",
            "2 → 1: Links", "3 → 2: Ack", "1 → 3: 1 repeat (waiting)", "1 → 2: Ack"])

    def test_statistics_and_conversations(self):
        output = shark("-r", self.capture, "-q", "-z", "conv,i3p", "-z", "endpoints,i3p", "-z", "i3p,tree",
                       *NO_RULES)
        rows = {path[1:]: cells for path, cells in statistics(output).items()}
        sent = sum(packet["frame.len"][0] for packet in self.packets.values())
        self.assertEqual(rows["Datagrams", "From peer 1"]["count"], "4")
        self.assertEqual(rows["Bytes", "Sent, with IP and UDP", "Overhead"]["percent"],
                         f"{(sent - 5) / sent:.2%}")
        self.assertEqual(
            rows["Messages", "Copies sent", "Forwarded", "By peer 2", "From peer 1 to peer 3"]["count"], "1")
        self.assertEqual(rows["Messages", "Copies sent", "Needless"]["percent"], "25.00%")
        self.assertEqual(rows["Loss reported by recipients (%)", "1 -> 2"]["average"], "20.00")
        self.assertEqual(rows["Round trips (ms)", "1 <-> 2"]["average"], "30.00")
        self.assertRegex(output, r"1a2b3c4d/1 +<-> 1a2b3c4d/2 +1 \d+ bytes +2 \d+ bytes +3 ")
        self.assertRegex(output, r"\n1a2b3c4d/3 +5 ")
        self.assertEqual([self.packets[1][f"i3p.{end}"] for end in ("src", "dst", "addr")],
                         [["1a2b3c4d/3"], ["1a2b3c4d/2"], ["1a2b3c4d/3", "1a2b3c4d/2"]])


class Oddities(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        traffic = Traffic()
        cls.mid_game = traffic.send(1, 2, message(1, 900), number=500)
        cls.duplicate = traffic.add(traffic.packets[-1])
        cls.after_hole = traffic.send(1, 2, number=503)
        cls.late = traffic.send(1, 2, number=501)
        cls.other_game = traffic.send(1, 2, message(1, 900, b"other"), number=500, game=5)
        cls.altered = traffic.send(3, 2, message(1, 900, b"jello"))
        cls.glued = traffic.add(
            udp(b"".join(traffic.datagram(1, 3, message(1, number)) for number in (901, 902, 901))))
        quoted = udp(traffic.datagram(2, 3, message(2, 1)))
        cls.quotes = [
            traffic.add(ipv4(1,
                             struct.pack(">BB6x", 3, 3) + quoted[:size])) for size in (None, 70, 40)]
        cls.after_quotes = traffic.add(quoted)
        cls.bad_length = traffic.add(udp(traffic.datagram(3, 1) + b"\x01"))
        cls.wide = traffic.send(1, 2, entries={peer: 10**8 + peer for peer in range(1, 65)}, game=6,
                                relayed={64: [1000] * 64})
        cls.cells = [
            traffic.send(owner, owner % 16 + 1, entries=[100 * owner + origin
                                                         for origin in range(1, 17)], game=7)
            for owner in range(1, 17)]
        cls.strangers = [traffic.add(udp(payload)) for payload in (b"\xc9\x33\x02" + bytes(50), b"\xc9\x33")]
        cls.on_a_known_port = traffic.add(udp(traffic.datagram(1, 2, game=8), port=5353))
        cls.asking = traffic.send(1, 2, status(1, (4, None)), entries=(4, None), game=9)
        cls.cuts = []
        for game in range(100, 400):
            whole = udp(traffic.datagram(1, 2, status(1), PARAMETERS, ghost(1, 1, 5, commit(1, 5, reveal(0))),
                                         game=game, trust="keyed"))
            if (size := PAYLOAD_OFFSET + 3 + game - 100) < len(whole):
                cls.cuts.append(traffic.add((whole, size)))
        cls.capture = traffic.write("oddities.pcap")
        cls.packets = dissect(cls.capture, *NO_RULES)

    def assert_experts(self, number, *experts):
        self.assertEqual(self.packets[number].experts(), list(experts))
        return self.packets[number]

    def test_a_start_in_mid_game_is_no_hole(self):
        self.assert_experts(self.mid_game)

    def test_a_duplicate_is_no_repeat(self):
        packet = self.assert_experts(self.duplicate, "i3p.duplicate")
        self.assertEqual(
            [packet[f"i3p.{name}"] for name in ("duplicate_of", "message.first", "message.repeated")],
            [[self.mid_game], [0], [0]])

    def test_holes_and_reordering(self):
        self.assertEqual(self.assert_experts(self.after_hole, "i3p.missing")["i3p.missing"], [2])
        self.assert_experts(self.late, "i3p.reordered")

    def test_games_are_kept_apart(self):
        self.assertEqual(self.assert_experts(self.other_game)["i3p.message.first"], [1])

    def test_an_altered_copy(self):
        self.assertEqual(self.assert_experts(self.altered, "i3p.altered")["i3p.evidence"], [self.mid_game])

    def test_glued_datagrams_are_split(self):
        packet = self.assert_experts(self.glued, "i3p.glued")
        self.assertEqual((packet["i3p.number"], packet["i3p.message.repeated"]), ([1, 2, 3], [0, 0, 1]))

    def test_icmp_quotes_are_shown_and_not_counted(self):
        for number in self.quotes:
            self.assertEqual(self.assert_experts(number)["i3p.sender"], [2])
        self.assertEqual(self.assert_experts(self.after_quotes)["i3p.message.first"], [1])

    def test_a_stray_byte_is_no_glue(self):
        self.assertEqual(self.assert_experts(self.bad_length, "i3p.malformed").hex("i3p.undecoded"), ["01"])

    def test_a_wide_matrix_is_shown_whole(self):
        packet = self.packets[self.wide]
        lines = packet.texts("i3p.matrix.row") + packet.texts("i3p.matrix.line")
        own = " ".join(line for line in lines if line.startswith("Peer  1 own"))
        self.assertEqual([int(word) for word in own.split() if len(word) == 9],
                         [10**8 + peer for peer in range(1, 65)])
        self.assertFalse([line for line in lines if "truncated" in line])

    def test_asking_is_no_entry(self):
        packet = self.packets[self.asking]
        self.assertEqual((packet["i3p.status.row.asking"], packet["i3p.status.row.entry"]), ([2], [4]))
        self.assertEqual(packet.texts("i3p.matrix.row"), ["Peer 1 own        4  ask"])

    def test_each_named_cell(self):
        for owner, number in enumerate(self.cells, 1):
            for origin in range(1, 17):
                self.assertEqual(self.packets[number][f"i3p.matrix.row{owner}.origin{origin}"],
                                 [100 * owner + origin])

    def test_the_heuristic(self):
        for number in self.strangers:
            self.assertEqual(self.packets[number].nodes("i3p"), [])
        self.assertEqual(self.packets[self.on_a_known_port]["i3p.game"], [8])

    def test_a_cut_at_any_byte_is_not_malformed(self):
        for number in self.cuts:
            self.assert_experts(number, "i3p.truncated")
        self.assertEqual(self.packets[self.cuts[-30]]["ghost.frame"], [5])
        self.assertEqual(info_column(self.capture, *NO_RULES)[self.cuts[-30]],
                         "1 → 2: [Truncated] Status, Game, Message 1")

    def test_a_filter_sees_each_field_as_the_full_tree_does(self):
        names = sorted({name for packet in self.packets.values() for name, _ in packet.fields()
                        if ".row" not in name or name.endswith("row3.origin1")})
        in_full_tree = Counter(name for packet in self.packets.values() for name, _ in packet.fields())
        # In halves, so that each run's tree lacks the others.
        for half in names[::2], names[1::2]:
            self.assertEqual(count_matches(self.capture, half, *NO_RULES, column="COUNT({0}){0}"),
                             {name: in_full_tree[name] for name in half})

    def test_decode_as_and_a_read_filter(self):
        rows = table(self.capture, ["i3p.version"], "-d", "udp.port==40000,i3p", "-2", "-R",
                     "i3p.expert.foreign")
        self.assertEqual(rows, [{"i3p.version": ["2"]}, {"i3p.version": []}])
