"""Pipelined games: the script language, the adapter's requests, and the forms."""
import json
import unittest

from fixture import REFERENCE, CaseTest, mock

HEADER = """
    title Pipelined
    tests PIPELINE-5
    ghost threshold=default reveal_wait=70ms
    game depth=2 frame_period=100ms
    peer 2
"""


class Pipelined(CaseTest):
    def test_a_slip_names_its_line_and_cause(self):
        for line, message in [
                ("1s do digest 5 short", "8 bytes"), ("1s do together 1..3 5", "two peers"),
                ("1s 2 reveal", "from 1 up to"), ("1s 2 commit 5 0 + reveal for=6", "from 1 up to"),
                ("1s 2 ping frame=5 reveals=25", "at most 24"), ("1s 2 commit 5 0 + reveal which=2", "'2'"),
                ("1s 2 reveal skip=1", "'1'"), ("1s 2 move 5 0 advanced=6", "'6'"),
                ("1s 2 commit 5 0 flip=20", "'20'"), ("1s expect event together answer=maybe", "'maybe'")]:
            with self.subTest(line):
                self.assert_refused(self.conform("compile", self.write_script(HEADER + f"    {line}\n")),
                                    "one.script:7: ", message)

    def test_the_requests_keep_to_the_adapter_protocol(self):
        self.compile(HEADER + """
    0.5s do move 0
    0.5s do move 0
    0.7s do digest 105 abcdefgh
    0.7s do together 2 105
    0.6s expect event opened frame=106
    """)
        log = self.scratch / "log"
        self.play(command=mock("record", log))
        requests = [json.loads(line) for line in log.read_text().splitlines()[::2]]
        self.assertEqual(requests[1]["ghost"], {"reveal_wait": 70000, "window": 50})
        self.assertEqual([each for step in requests[2:] for each in step["commands"]][2:],
                         [{"do": "digest", "frame": 105, "data": b"abcdefgh".hex()},
                          {"do": "together", "frame": 105, "peers": [2, 2]}])

    def test_without_the_level_a_case_is_unsupported(self):
        done = self.conform("run", "--quick", "--json", "-", "pipeline/frames-overlap", "lockstep/commit-and-reveal",
                            "--", *mock("features", "i3p,ghost"))
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual({case["name"]: case["verdict"] for case in json.loads(done.stdout)["cases"]},
                         {"lockstep/commit-and-reveal": "pass", "pipeline/frames-overlap": "unsupported"})

    def test_frames_and_time_move_together(self):
        for form, first, last in [("frames-16", 2**16 - 8, 2**16 + 8), ("wrap", 42930, 42950)]:
            log = self.scratch / form
            done = self.conform("run", f"pipeline/frames-overlap@{form}", "--", *mock("record", log))
            self.assertEqual(done.returncode, 0, done.stdout)
            frames = [event["frame"] for line in log.read_text().splitlines()[1::2]
                      for event in json.loads(line).get("events", []) if event["event"] == "opened"]
            self.assertEqual(frames, list(range(frames[0], frames[0] + 5)))
            self.assertTrue(first <= frames[0] and frames[-1] <= last, frames)
        both = self.conform("run", "pipeline/frames-overlap@frames-16+wrap", "--", *REFERENCE)
        self.assertIn("follow game time", both.stdout + both.stderr)


if __name__ == "__main__":
    unittest.main()
