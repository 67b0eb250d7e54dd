"""ghost adapter as a program: its lines, its errors, TCP and real sockets. The suite tests the rest."""
import json
import socket
import subprocess
import time
import unittest

from games import PATIENCE, GameTest
from programs import program, run

SERVER, PEER = "192.0.2.1:27474", "192.0.2.2:4000"
HELLO = {"op": "hello", "protocol": 1}
RESET = {"op": "reset", "role": "peer", "now": 1000, "seed": 7, "trust": "open", "bootstrap": SERVER}
STEP = {"op": "step", "now": 1000}


def replies(*requests):
    lines = [request if isinstance(request, str) else json.dumps(request) for request in requests]
    result = run("ghost", "adapter", input="\r\n".join(lines))
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


class Adapter(GameTest):
    def attach(self):
        child = subprocess.Popen([program("ghost"), "adapter"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                 text=True)
        self.addCleanup(child.communicate)

        def ask(request, **changes):
            print(json.dumps({**request, **changes}), file=child.stdin, flush=True)
            return json.loads(child.stdout.readline())
        return ask

    def test_the_seed_decides_the_replies(self):
        first, other, again = replies(RESET, {**RESET, "seed": 8}, RESET)
        self.assertEqual(first, again)
        self.assertNotEqual(first["datagrams"], other["datagrams"])
        self.assertEqual([datagram["to"] for datagram in first["datagrams"]], [SERVER])
        self.assertGreater(first["deadline"], RESET["now"])

    def test_each_bad_line_gets_one_error_that_names_its_cause(self):
        cases = [(STEP, "reset"), ("{", "not JSON"), ("", "not JSON"), ("[]", "object"),
                 ({"op": "dance"}, "op"), ("x" * (9 << 20), "4 MiB"),
                 ({**RESET, "trust": "keyed"}, "key"), ({**RESET, "cell": [1]}, "cell"),
                 ({**RESET, "role": "bootstrap", "game": {"radius": 0}}, "radius"), (RESET, None),
                 ({**STEP, "now": 999}, "now"),
                 ({**STEP, "datagrams": [{"from": PEER, "data": "c"}]}, "datagram 1"),
                 ({**STEP, "commands": [{"do": "move"}]}, "position"), ({**STEP, "x": "y" * 4000000}, None)]
        answers = replies(*(request for request, _ in cases))
        self.assertEqual(len(answers), len(cases))
        for (_, cause), answer in zip(cases, answers):
            self.assertIn(cause or "none", answer.get("error", "none"))

    def test_a_peer_joins_moves_and_is_refused_what_it_may_not_do(self):
        server, peer = self.attach(), self.attach()
        server(RESET, role="bootstrap", game={"radius": 5000})
        reply = peer(RESET, ghost={})
        for _ in range(2):
            answer = server(STEP, datagrams=[{"from": PEER, **sent} for sent in reply["datagrams"]])
            reply = peer(STEP, datagrams=[{"from": SERVER, **sent} for sent in answer["datagrams"]])
        self.assertEqual(reply["events"], [{"event": "joined", "peer": 1}])
        advanced, = peer(STEP, now=2000000, commands=[{"do": "move", "position": [0, 0, 0]}])["events"]
        self.assertEqual(advanced, {"event": "advanced", "frame": 1, "wait": 0, "moves": []})
        refused = [{"do": "move", "position": [5001, 0, 0]}, {"do": "broadcast", "data": "00" * 701},
                   {"do": "cell", "cell": [0, 0, 0]}, {"do": "fly"}]
        events = peer(STEP, now=2000000, commands=refused)["events"]
        self.assertEqual([(event["event"], event["do"]) for event in events],
                         [("rejected", command["do"]) for command in refused])

    def test_peers_on_real_sockets_run_between_steps(self):
        server, sender, receiver = self.attach(), self.attach(), self.attach()
        address = server(RESET, role="bootstrap", udp="127.0.0.1:0", game={"mode": 0})["address"]

        def wait_for(peer, kind):
            end = time.monotonic() + PATIENCE
            while time.monotonic() < end:
                time.sleep(0.02)
                for event in peer(STEP)["events"]:
                    if event["event"] == kind:
                        return event
            self.fail(f"no {kind} event")
        sender(RESET, udp="127.0.0.1:0", bootstrap=address)
        receiver(RESET, udp="127.0.0.1:0", bootstrap=address, seed=8)
        wait_for(receiver, "started")
        sender(STEP, commands=[{"do": "broadcast", "data": "c0ffee"}])
        self.assertEqual(wait_for(receiver, "message")["data"], "c0ffee")

    def test_it_connects_to_a_listening_runner(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.settimeout(PATIENCE)
            address = f"127.0.0.1:{listener.getsockname()[1]}"
            adapter = self.ghost("adapter", "--connect", address, "--policy", "naive")
            with listener.accept()[0] as connection, connection.makefile("rw") as stream:
                print(json.dumps(HELLO), file=stream, flush=True)
                self.assertIn("naive", json.loads(stream.readline())["name"])
            self.assertEqual((adapter.wait(), adapter.lines), (0, []))
        self.assert_refused("Connection refused", "adapter", "--connect", address)


if __name__ == "__main__":
    unittest.main(verbosity=2)
