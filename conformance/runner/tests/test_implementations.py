"""Implementations that misbehave get a specific message, and leave no process behind."""
import json
import os
import signal
import subprocess
import time
import unittest

from fixture import DELIVERY, REFERENCE, CaseTest, mock
from programs import program


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


class Breakdowns(CaseTest):
    def setUp(self):
        super().setUp()
        self.compile(DELIVERY)

    def reason(self, *fault, options=()):
        case, = self.play(*options, command=mock(*fault), status=2)["cases"]
        self.assertEqual(case["verdict"], "error")
        self.assertIn(case["reason"], self.done.stdout)
        return case["reason"]

    def test_each_way_to_stop_is_named_with_standard_error(self):
        for fault, message in [("crash", "was killed by signal 11"), ("exit", "exited with status 0"),
                               ("close", "closed its standard output"), ("junk", "no JSON object"),
                               ("endless-line", "more than 4 MiB"), ("endless-lines", "more than one line")]:
            with self.subTest(fault):
                self.assertIn(message, self.reason(fault))
                self.assertIn("last words", self.done.stdout)
                self.assertNotIn("\x1b", self.done.stdout)

    def test_no_reply_ends_at_the_timeout(self):
        self.assertRegex(self.reason("endless-log", options=["--timeout", "3s"]), "no reply within 3s .*--timeout")

    def test_bad_replies_name_the_key(self):
        for reply, message in [({"error": "no such op"}, "no such op"), ({"deadline": 5}, "not later than now"),
                               ({"deadline": 1.5}, "'deadline'"), ({"datagrams": 3}, "'datagrams'"),
                               ({"datagrams": [{"to": "there", "data": ""}]}, "'to'"),
                               ({"datagrams": [{"to": "192.0.2.1:1", "data": "abc"}]}, "'data'"),
                               ({"events": [{"event": "drop", "peer": 2, "frame": 1, "reason": "x"}]}, "'reason'"),
                               ({"events": [{"event": "member"}]}, "'peer' in its event member")]:
            with self.subTest(message):
                self.assertIn(message, self.reason("reply", json.dumps(reply)))

    def test_a_spinning_deadline_is_stopped(self):
        self.assertIn("spins", self.reason("spin"))

    def test_a_flood_of_datagrams_is_stopped(self):
        self.compile(DELIVERY + "    end 20s\n")
        case, = self.play(command=mock("flood"), status=1)["cases"]
        self.assertIn("floods", case["reason"])

    def test_garbled_datagrams_and_events_are_judged(self):
        report = self.play("--html", "r.html", "boot/slow-hold-delay", "signed", command=mock("garble", 1), status=1)
        self.assertIn({"id": "WIRE-1", "level": "i3p", "verdict": "fail"}, report["requirements"])
        self.assertEqual(self.done.stderr, "")

    def test_one_that_cannot_start(self):
        self.assert_refused(self.conform("run", self.folder, "--", "./absent"), "cannot start './absent': No such")
        self.assert_refused(self.conform("run", self.folder, "--", self.folder / "one.case"), "Permission denied")
        self.assert_refused(self.conform("run", self.folder, "--", "cat"), "lacks \"protocol\": 1")
        self.assert_refused(self.conform("run", self.folder), "after '--'")
        done = self.conform("run", self.folder, "--", "sh", "-c", "echo no licence >&2; exit 7")
        self.assertEqual(done.returncode, 2)
        self.assertRegex(done.stderr, "no licence\n.*exited with status 7\n")

    def test_it_is_started_again_for_the_next_case(self):
        self.compile(DELIVERY, "two")
        report = self.play(command=mock("crash-once", self.scratch / "crashed"), status=2)
        self.assertEqual([case["verdict"] for case in report["cases"]], ["error", "pass"])

    def test_the_run_gives_up_after_three_breakdowns(self):
        for name in "abcd":
            self.compile(DELIVERY, name)
        reasons = [case["reason"] for case in self.play(command=mock("exit"), status=2)["cases"]]
        self.assertEqual(["not run" in reason for reason in reasons], [False, False, False, True, True])

    def recorded_pids(self):
        path = self.scratch / "pids"
        for _ in range(3000):
            pids = path.read_text().split() if path.exists() else []
            if len(pids) == 4:
                return [int(pid) for pid in pids]
            time.sleep(0.01)
        self.fail("the descendants did not start")

    def test_descendants_end_with_a_clean_run(self):
        self.play(command=mock("descendants", self.scratch / "pids"))
        self.assertEqual(list(filter(is_running, self.recorded_pids())), [])

    def test_descendants_end_when_the_runner_is_stopped(self):
        for number, status in [(signal.SIGINT, 2), (signal.SIGKILL, -signal.SIGKILL)]:
            (self.scratch / "pids").unlink(missing_ok=True)
            with subprocess.Popen([program("ghost-conform"), "run", self.folder, "--timeout", "5min", "--",
                                   *mock("descendants-hang", self.scratch / "pids")],
                                  cwd=self.scratch, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as runner:
                pids = self.recorded_pids()
                runner.send_signal(number)
                self.assertEqual(runner.wait(60), status)
            for _ in range(3000):
                pids = list(filter(is_running, pids))
                time.sleep(0.01 if pids else 0)
            self.assertEqual(pids, [])


class Attachments(CaseTest):
    def test_listen_takes_a_connection_from_an_engine_that_owns_its_output(self):
        self.compile(DELIVERY)
        engine = ["sh", "-c", 'echo Loading; exec "$@" --connect "$GHOST_CONFORM_ADDRESS"', "sh", *REFERENCE]
        self.assertEqual(self.play("--listen", "0", command=engine)["verdict"], "pass")

    def test_listen_waits_for_an_adapter_that_is_started_apart(self):
        self.compile(DELIVERY)
        with subprocess.Popen([program("ghost-conform"), "run", self.folder, "--listen", "0"], cwd=self.scratch,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as runner:
            address = runner.stderr.readline().split()[-1]
            subprocess.run([*REFERENCE, "--connect", address], check=True, timeout=60)
            self.assertIn("1 passed", runner.stdout.read())

    def test_real_sockets(self):
        self.compile("""
            title A signed message is forwarded
            tests FORWARD-1
            trust signed
            peer 2
            peer 3 row.2=hold
            300ms  2 message hello
            0..    expect sent message to=3 origin=2 data=hello address=192.0.2.3:27475
            end 1.5s
        """)
        self.compile(DELIVERY + "    needs virtual-time\n", "two")
        report = self.play("--udp")
        self.assertEqual([case["verdict"] for case in report["cases"]], ["pass", "unsupported"])
        self.assertEqual(report["time"], "real")

    def test_a_fault_that_no_capture_shows_still_fails(self):
        self.compile(DELIVERY)
        case, = self.play("--udp", command=mock("hide-event", "message"), status=1)["cases"]
        self.assertEqual(case["violations"][0]["requirement"], "DELIVER-1")

    def test_a_stalled_machine_gives_an_error_and_no_failure(self):
        self.compile("""
            title A broadcast goes out in time
            tests FORWARD-1
            peer 2
            300ms      do broadcast hello
            +0..+250ms expect sent message to=2 data=hello
            end 1s
        """)
        case, = self.play("--udp", command=mock("stall"), status=2)["cases"]
        self.assertEqual(case["verdict"], "error")
        self.assertIn("real time", case["reason"])


if __name__ == "__main__":
    unittest.main()
