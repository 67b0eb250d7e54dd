"""Failures are grouped by cause, and the machine's faults are never the implementation's."""
import json
import signal
import subprocess
import time
import unittest

from fixture import DELIVERY, REFERENCE, CaseTest, mock
from programs import SOURCE, program

SILENT = mock("hide-event", "message")
HEALTHY = "title Admission\ntests MEMBER-3\npeer 2\n0.. expect event member peer=2\n"
LONG = "title Steady\ntests LINK-5\npeer 2\nfor i 1 20\n{i*50}ms 2 message m\ndone\n0.. expect event message\n"
RELAY = SOURCE / "pcaps/samples/relay.pcapng"
PLAYER = [program("ghost"), "play", "--headless", "{server}"]


class Causes(CaseTest):
    def test_two_faults_have_two_headlines(self):
        for name in "ab":
            self.compile(DELIVERY, name)
        self.compile(HEALTHY + "0.. expect BOOT-1 event drop\n", "c")
        report = self.play(command=SILENT, status=1)
        self.assertEqual([(each["requirement"], each["cases"]) for each in report["causes"]],
                         [("DELIVER-1", 2), ("BOOT-1", 1)])
        self.assertEqual([case["cause"] for case in report["cases"]], [0, 0, 1])
        self.assertEqual(self.done.stdout.count("DELIVER-1 says"), 1)

    def test_what_follows_a_violation_is_not_blamed(self):
        self.compile(DELIVERY + "    100ms..400ms expect BOOT-1 event message\n")
        report = self.play(command=SILENT, status=1)
        self.assertEqual({(each["requirement"], each["consequence"]) for each in report["cases"][0]["violations"]},
                         {("DELIVER-1", False), ("BOOT-1", True)})
        self.assertIn({"id": "BOOT-1", "level": "ghost", "verdict": "error"}, report["requirements"])
        self.assertIn("Violated: DELIVER-1\n", self.done.stdout)

    def test_the_one_transformation_that_provokes_it_is_named(self):
        self.compile(HEALTHY, "a")
        self.compile(DELIVERY, "a@large-ids")
        cause, = self.play("--html", "r.html", command=SILENT, status=1)["causes"]
        self.assertEqual((cause["only_transformed"], cause["transformation"]), (True, "large-ids"))
        self.assertIn("only with the transformation large-ids", self.done.stdout)
        self.assertIn("Only with the transformation <code>large-ids", (self.scratch / "r.html").read_text())
        self.compile(DELIVERY, "b")
        cause, = self.play(command=SILENT, status=1)["causes"]
        self.assertEqual((cause["only_transformed"], cause["transformation"]), (False, None))


class Avoidance(CaseTest):
    def test_only_what_a_peer_need_never_do_can_be_avoided(self):
        self.compile(HEALTHY + "0.. given FORWARD-5 sent status gap.2>0\n")
        self.assertEqual(self.play()["totals"]["avoided"], 1)
        self.compile(HEALTHY + "0.. given BOOT-1 event drop\n")
        self.play(status=2)

    def test_a_fault_cannot_hide_in_it(self):
        self.compile("title No gap\ntests FORWARD-5\npeer 2\n100ms 2 message m\n0.. expect no sent status gap.2>0\n")
        self.assertEqual(self.play()["totals"]["avoided"], 1)
        self.play(command=SILENT, status=1)
        self.assertEqual(self.play(command=mock("hide-event", "joined"), status=1)["totals"]["avoided"], 0)


class Machine(CaseTest):
    def start(self, *arguments):
        runner = subprocess.Popen([program("ghost-conform"), *map(str, arguments)], cwd=self.scratch, text=True,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.addCleanup(runner.kill)
        return runner

    def finish_with_pauses(self, runner, pause):
        while runner.poll() is None:
            runner.send_signal(signal.SIGSTOP)
            time.sleep(pause)
            runner.send_signal(signal.SIGCONT)
            time.sleep(0.15)
        return runner.communicate()[0]

    def test_a_pause_does_not_use_up_the_timeout_in_virtual_time(self):
        self.compile(DELIVERY)
        runner = self.start("run", self.folder, "--timeout", "2s", "--", "sh", "-c",
                            'echo > started; sleep 2.4; exec "$@"', "sh", *REFERENCE)
        while not (self.scratch / "started").exists() and runner.poll() is None:
            time.sleep(0.01)
        runner.send_signal(signal.SIGSTOP)
        time.sleep(2.5)
        runner.send_signal(signal.SIGCONT)
        self.assertIn("1 passed", runner.communicate()[0])

    def test_a_pause_in_real_time_is_an_error(self):
        self.compile(LONG)
        for call in (["run", self.folder], ["replay", RELAY, "--as", 2]):
            runner = self.start(*call, "--udp", "--", *REFERENCE)
            text = self.finish_with_pauses(runner, 0.3)
            self.assertEqual(runner.returncode, 2, text)
            self.assertIn("itself was paused", text)

    def interop_until(self, scene):
        runner = self.start("interop", "--port", 0, "--write", "game", "--json", "r.json", "--", *PLAYER)
        next(line for line in runner.stdout if f"  {scene}  " in line)
        return runner

    def test_a_pause_of_interop_is_an_error(self):
        text = self.finish_with_pauses(self.interop_until("join"), 0.5)
        self.assertEqual(json.loads((self.scratch / "r.json").read_text())["verdict"], "error", text)
        self.assertIn("itself was paused", text)

    def test_ctrl_c_on_interop_keeps_the_verdict(self):
        runner = self.interop_until("forward")
        runner.send_signal(signal.SIGINT)
        runner.send_signal(signal.SIGCONT)  # as timeout(1) does
        text = runner.communicate()[0]
        report = json.loads((self.scratch / "r.json").read_text())
        self.assertEqual((runner.returncode, report["verdict"]), (0, "pass"), text)
        self.assertEqual(report["scenes"][-1]["why_not"], "interrupted")

    def test_a_loopback_that_is_or_goes_down_is_an_error(self):
        if subprocess.run(["sh", "-c", "unshare -rn ip link set lo up"], capture_output=True).returncode:
            self.skipTest("needs user namespaces and ip")
        self.compile(LONG)
        connects = ["sh", "-c", 'exec "$@" --connect "$GHOST_CONFORM_ADDRESS"', "sh", *REFERENCE]
        real = [["run", self.folder, "--udp", "--", *REFERENCE],
                ["replay", RELAY, "--as", 2, "--udp", "--", *REFERENCE],
                ["interop", "--write", "game", "--", *PLAYER]]
        calls = [("", call) for call in [*real, ["explore", "--listen", 0, "--", *connects]]]
        calls += [("ip link set lo up; (sleep 0.5; ip link set lo down) &", call) for call in real]
        for before, call in calls:
            with self.subTest(before=before, command=call[0]):
                done = subprocess.run(["unshare", "-rn", "sh", "-c", before + ' exec "$@"', "sh",
                                       program("ghost-conform"), *map(str, call)],
                                      cwd=self.scratch, capture_output=True, text=True)
                self.assertEqual(done.returncode, 2, done.stdout + done.stderr)
                self.assertIn("loopback is down", done.stdout + done.stderr)


if __name__ == "__main__":
    unittest.main()
