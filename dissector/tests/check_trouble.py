"""What is marked without being asked: loss, retransmissions, long waits and causes; also in pipelined games."""
import functools
import hashlib
import json
import re
import unittest

from programs import program
from shark import FOLDER, dissect, info_column, run, shark, simulate, table
from traffic import GAME, PIPELINED, Traffic, message, move

import encode

ARENA = """ghost-scenario 1
peers 3
duration 3500ms
preset internet
game range everywhere, frame_period 32ms
link all delay 30ms to 32ms, loss 2%
"""
FAULTS = "at 1500ms for 300ms freeze 2\nat 2200ms for 700ms cut 1 and all\n"


@functools.cache
def stuttering():
    return simulate("stuttering", ARENA + FAULTS)


def pipelined(origin, number, frame, *fields):
    record = {"timestamp": 0, "frame": frame,
              "fields": [{"type": "ADVANCED", "back": 3}, {"type": "ACTIVE", "peers": []}, *fields]}
    return message(origin, number, encode.joined(encode.ghost_message(record)), channel=1)


def reveal(x, back):
    return {**move(x), "type": "REVEAL", "back": back, "salt": "5a" * 12}


def commit(frame, x):
    return {"type": "COMMIT",
            "commitment": hashlib.sha256(encode.commitment_input(GAME, 1, frame, reveal(x, 0))).hexdigest()[:40]}


@functools.cache
def diverging():
    """Two peers agree after frame 4, and differ after frames 5 and 6."""
    traffic = Traffic()
    game = 0xD16E57  # of its own, so that it can be joined to other captures
    traffic.send(1, 2, PIPELINED, entries=(0, 0), game=game)
    for number, frame in enumerate((4, 5, 6), 1):
        for peer in 1, 2:
            digest = {"type": "DIGEST", "frame": frame, "digest": f"{peer * (frame > 4):016x}"}
            traffic.send(peer, 3 - peer, pipelined(peer, number, 9, digest),
                         entries=(number, number - (peer == 1)), game=game)
    return traffic.write("diverging.pcap")


def why(capture, *arguments):
    return json.loads(run(program("ghost-conform"), "why", capture, "--json", "-", *arguments, expect=(0, 1)).stdout)


class Trouble(unittest.TestCase):
    def test_each_reveal_of_a_message_is_held_to_its_own_commitment(self):
        traffic = Traffic()
        commits = [traffic.send(1, 2, pipelined(1, frame - 9, frame, commit(frame, frame))) for frame in (10, 11)]
        both = traffic.send(1, 2, pipelined(1, 3, 12, reveal(10, 2), reveal(99, 1), commit(12, 12)))
        packets = dissect(traffic.write("reveals.pcap"), "-2", "-o", "i3p.check_rules:FALSE")
        self.assertEqual([packets[both][f"ghost.reveal.{name}"] for name in ("frame", "committed_in", "status")],
                         [[10, 11], commits, [1, 0]])
        self.assertEqual(packets[both]["_ws.expert.message"],
                         ["The reveal of peer 1 for frame 11 does not match its commitment"])
        self.assertEqual([packets[number]["ghost.commit.revealed_in"] for number in commits], [[both], [both]])

    def test_the_first_frame_at_which_digests_differ(self):
        (packet,) = dissect(diverging(), "-Y", "ghost.expert.diverged").values()
        self.assertIn("ghost.diverged", packet.experts())
        self.assertEqual((packet["frame.number"], packet["ghost.diverged"]), ([5], [5]))
        (incident,) = (each for each in why(diverging())["incidents"] if each["kind"] == "divergence")
        self.assertRegex(incident["headline"], "states of peers . and . parted.*after frame 5$")

    def test_a_loss_after_the_capture_point_and_its_repair(self):
        traffic = Traffic()

        def send(time, *signals):
            return traffic.send(1, 2, *signals, entries=(1, 0), timestamp=time)

        def echo(time, number, sent):
            return traffic.send(2, 1, entries=(0, 0), timestamp=time, echo_number=number, echo_timestamp=sent,
                                echo_held=time - sent - 5000)

        send(0)
        lost = send(10000, message(1, 1))
        send(11000, message(1, 1))  # on purpose, and too soon to know
        echo(30000, 1, 0)
        send(40000)
        shown = echo(45000, 4, 40000)
        repair = send(50000, message(1, 1))
        capture = traffic.write("loss.pcap")
        packets = dissect(capture, "-o", "i3p.check_rules:FALSE")
        self.assertEqual({number: packet.experts() for number, packet in packets.items() if packet.experts()},
                         {shown: ["i3p.lost"], repair: ["i3p.retransmission"]})
        self.assertEqual((packets[shown]["i3p.lost"], packets[shown]["i3p.evidence"]), ([2], [lost]))
        self.assertEqual(packets[repair]["i3p.stream"], packets[shown]["i3p.stream"])
        self.assertEqual(info_column(capture, "-o", "i3p.check_rules:FALSE")[repair],
                         "1 → 2: [Retransmission] 1 repeat")

    def test_repeats_on_purpose_and_waits_of_a_round_trip_are_not_marked(self):
        capture = simulate("clean", ARENA.replace("loss 2%", "loss 0%"), "--duration", "2500ms")
        rows = table(capture, ["i3p.message.repeat_of", "ghost.reveal.status", "_ws.expert.message"],
                     "-Y", "frame.time_relative > 1.8")
        self.assertGreater(sum(bool(row["i3p.message.repeat_of"]) for row in rows), 100)
        self.assertEqual({status for row in rows for status in row["ghost.reveal.status"]}, {"1"})
        self.assertEqual([row for row in rows if row["_ws.expert.message"]], [])

    def test_long_waits_and_the_causes_of_why_are_on_their_packets(self):
        packets = dissect(stuttering(), "-2", "-Y", "ghost.expert.long_wait || ghost.expert.boot")
        waits = [wait for packet in packets.values() for wait in packet["ghost.long_wait"]]
        self.assertTrue(waits and all(64000 <= wait <= 330000 for wait in waits), waits)
        self.assertLessEqual({"ghost.long_wait", "ghost.cause"},
                             {expert for packet in packets.values() for expert in packet.experts()})
        drops = why(stuttering(), "--peer", 1)["drops"]
        self.assertEqual([drop["exact_cause"] for drop in drops], ["dead-link"] * 2)
        run(program("ghost-conform"), "check", stuttering(), "--annotate", "annotated.pcapng")
        comments = table(FOLDER / "annotated.pcapng", ["frame.comment"], "--disable-protocol", "i3p")
        for drop in drops:
            packet = packets[drop["packet"]]
            self.assertEqual(packet["ghost.drop.cause"], ["dead-link"])
            self.assertIn(drop["explanation"], " ".join(packet["i3p.full_text"]))
            self.assertRegex(packet["_ws.expert.message"][0], r"\(wait, no answer to frame \d+ in 400.0 ms\)")
            self.assertIn(drop["explanation"], " ".join(comments[drop["packet"] - 1]["frame.comment"]))

    def test_following_a_stream_gives_the_conversation_of_two_peers(self):
        boot = table(stuttering(), ["i3p.stream", "i3p.peer"], "-Y", "ghost.expert.boot")[0]
        text = shark("-r", stuttering(), "-qz", f"follow,i3p,ascii,{boot['i3p.stream'][0]}")
        self.assertEqual(set(re.findall(r"^\d+\.\d{3}  (\d) -> ", text, re.MULTILINE)), set(boot["i3p.peer"]))
        self.assertRegex(text, r"(?s): Commit \d+ \+ Reveal \d+.*\n +Peer \d boots peer \d at frame")
