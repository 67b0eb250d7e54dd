"""The ghost-peer program itself."""

import json
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

PROGRAM = Path(__file__).resolve().parents[1] / "ghost-peer"


class Program(unittest.TestCase):
    def start(self):
        process = subprocess.Popen([PROGRAM], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                                   cwd=tempfile.gettempdir())
        self.addCleanup(process.communicate, timeout=60)

        def ask(request):
            line = request if isinstance(request, str) else json.dumps(request)
            print(line, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        return ask

    def test_bad_requests_get_an_error_that_names_the_cause(self):
        ask = self.start()
        server = {"op": "reset", "role": "bootstrap", "now": 0, "game_id": 1}
        for request, cause in (("{", "not JSON"), ("[]", "must be an object"),
                               ({"op": "step"}, "reset first"),
                               ({**server, "trust": "signed"}, "not supported"),
                               ({**server, "trust": "keyed", "key": "00"}, "32 bytes"),
                               ({**server, "game": {"queue_limit": 1}}, "out of range")):
            self.assertIn(cause, ask(request)["error"])
        self.assertIn("ghost", ask({"op": "hello", "protocol": 1})["features"])

    def test_a_message_crosses_real_sockets(self):
        server, a, b = self.start(), self.start(), self.start()
        reset = {"op": "reset", "udp": "127.0.0.1:0"}
        address = server({**reset, "role": "bootstrap", "game_id": 1, "game": {"application": 1}})["address"]
        for seed, peer in enumerate((a, b)):
            peer({**reset, "role": "peer", "seed": seed, "application": 1, "bootstrap": address})
        self.wait_for(a, "started")
        a({"op": "step", "commands": [{"do": "broadcast", "data": "c0ffee"}]})
        self.assertEqual(self.wait_for(b, "message")["data"], "c0ffee")

    def wait_for(self, ask, kind):
        give_up = time.monotonic() + 60
        while time.monotonic() < give_up:
            for event in ask({"op": "step"})["events"]:
                if event["event"] == kind:
                    return event
            time.sleep(0.02)
        self.fail(f"no {kind} event")
