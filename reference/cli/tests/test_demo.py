"""ghost demo, its capture in Wireshark and before the judge, and every way in which it can be stopped."""
import os
import re
import resource
import shutil
import signal
import socket
import subprocess
import time
import unittest
from contextlib import ExitStack, suppress
from pathlib import Path

from games import PATIENCE, GameTest, is_built, packet_count
from programs import program, run

EVENTS = {"lockstep": "ghost.reveal", "forward": "i3p.message.forwarded", "boot": "ghost.boot",
          "respawn": "ghost.respawn"}


def free_ports(count):
    """The first of a run of ports, below those that the system hands out."""
    for first in range(20000 + os.getpid() % 500 * 10, 27000, 10):
        with ExitStack() as sockets:
            try:
                for port in range(first, first + count):
                    sockets.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(("127.0.0.1", port))
                return first
            except OSError:
                continue
    raise unittest.SkipTest("no free ports")


def has_ipv6():
    try:
        with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as trial:
            trial.bind(("::1", 0))
        return True
    except OSError:
        return False


def children_of(process):
    """In the order in which they started."""
    parents = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text(errors="replace").rpartition(")")[2].split()
            parents[int(fields[19]), int(path.parent.name)] = int(fields[1])
    return [pid for (_, pid), parent in sorted(parents.items()) if parent == process.child.pid]


class Demo(GameTest):
    def setUp(self):
        super().setUp()
        self.capture = self.folder / "game.pcapng"

    def assert_whole_story(self, demo):
        """Returns the packet that is given for each kind of event."""
        self.assertEqual(demo.wait(), 0, demo.tail())
        self.assertEqual(int(demo.expect(r"(\d+) packets written")[1]), packet_count(self.capture))
        return {event: int(demo.expect(rf" {event}: .*\(packet (\d+)\)")[1]) for event in EVENTS}

    def packets_in_wireshark(self, capture):
        """The packets with each kind of event."""
        if not is_built("ghost-shark"):
            self.skipTest("the plugin is not built")
        fields = ["frame.number", "i3p.sender", "_ws.malformed", *EVENTS.values()]
        result = run("ghost-shark", "-r", capture, "-T", "fields", *(f"-e{field}" for field in fields))
        self.assertEqual(result.returncode, 0, result.stderr)
        rows = [dict(zip(fields, line.split("\t"))) for line in result.stdout.splitlines()]
        self.assertEqual([row for row in rows if row["_ws.malformed"] or not row["i3p.sender"]][:3], [])
        absent = {"", "0", "False"}
        return {event: {int(row["frame.number"]) for row in rows if set(row[field].split(",")) - absent}
                for event, field in EVENTS.items()}

    def test_the_capture_holds_what_was_told(self):
        demo = self.ghost("demo", "--peers", 6, "--seconds", 2, "--write", self.capture)
        demo.expect("peer 6 joins")
        self.assertEqual(len(children_of(demo)), 7)
        told = self.assert_whole_story(demo)
        self.assert_conforms(self.capture)
        for event, packets in self.packets_in_wireshark(self.capture).items():
            self.assertIn(told[event], packets, event)

    def test_a_preset_tells_the_same_story(self):
        demo = self.ghost("demo", "--preset", "lan", "--peers", 3, "--seconds", 1, "--write", self.capture)
        self.assert_whole_story(demo)
        self.assertIn(b"pipe", self.capture.read_bytes())
        self.assert_conforms(self.capture)

    def test_a_live_capture_shows_the_same_game(self):
        if not shutil.which("tcpdump"):
            self.skipTest("tcpdump is not installed")
        port = free_ports(4)
        live = self.folder / "live.pcap"
        # The shell opens the file, since tcpdump gives up its rights first.
        tcpdump = self.start("sh", "-c", 'exec tcpdump -i lo -s 2000 -B 16384 -U -w - "$1" >"$0"', live,
                             f"udp portrange {port}-{port + 3}")
        if "listening on" not in tcpdump.expect(r"listening on|[Pp]ermi.*|[Ff]ailed.*")[0]:
            self.skipTest("no right to capture: " + tcpdump.lines[-1].strip())
        self.assert_whole_story(self.ghost("demo", "-n3", "-s2", "--port", port, "--write", self.capture))
        datagrams = self.assert_conforms(self.capture)["datagrams"]
        end = time.monotonic() + PATIENCE
        while time.monotonic() < end:  # the kernel hands packets over in blocks
            listing = subprocess.run(["tcpdump", "-qnr", "-"], input=live.read_bytes(), capture_output=True)
            if listing.stdout.count(b"\n") >= datagrams:
                break
            time.sleep(0.5)
        tcpdump.stop(signal.SIGINT)
        self.assertEqual(self.assert_conforms(live)["datagrams"], datagrams)
        for event, packets in self.packets_in_wireshark(live).items():
            self.assertTrue(packets, event)

    def test_a_signed_game_on_ipv6_verifies_with_its_key_log(self):
        keys = self.folder / "keys"
        family = ["--ipv6"] if has_ipv6() else []
        self.assert_whole_story(self.ghost("demo", "-n3", "-s1", *family, "--trust", "signed",
                                           "--key-log", keys, "--write", self.capture))
        self.assertEqual(keys.stat().st_mode & 0o077, 0)
        self.assert_conforms(self.capture, "--keys", keys, "--require", "KEYED-1")

    def test_the_story_is_whole_though_one_peer_runs_far_ahead_of_the_rest(self):
        demo = self.ghost("demo", "--peers", 4, "--seconds", 3, "--write", self.capture)
        demo.expect("lockstep")
        held = children_of(demo)[2:]
        for number, pause in ((signal.SIGSTOP, 1.2), (signal.SIGCONT, 0)):
            for pid in held:
                os.kill(pid, number)
            time.sleep(pause)
        self.assert_whole_story(demo)
        self.assert_conforms(self.capture)

    def test_the_story_is_whole_though_every_peer_times_out(self):
        demo = self.ghost("demo", "--peers", 3, "--seconds", 3, "--write", self.capture)
        demo.expect("lockstep")
        os.killpg(demo.child.pid, signal.SIGSTOP)
        time.sleep(5.5)
        os.killpg(demo.child.pid, signal.SIGCONT)
        self.assert_whole_story(demo)
        self.assert_conforms(self.capture)

    def test_stray_datagrams_change_nothing(self):
        demo = self.ghost("demo", "--peers", 3, "--seconds", 1, "--write", self.capture)
        demo.expect("peer 3 joins")
        with socket.socket(type=socket.SOCK_DGRAM) as stray:
            for port in re.findall(r"127\.0\.0\.1:(\d+)", "".join(demo.lines)):
                for junk in (b"", b"hello", b"\xc9\x33\x01" + bytes(60), b"\xc9\x33\x01" + b"\xff" * 3000):
                    stray.sendto(junk, ("127.0.0.1", int(port)))
        self.assert_whole_story(demo)
        self.assert_conforms(self.capture)

    def long_demo(self, **options):
        return self.ghost("demo", "--peers", 3, "--seconds", 600, "--write", self.capture, **options)

    def test_ctrl_c_ends_it_cleanly(self):
        demo = self.long_demo()
        demo.expect("lockstep")
        os.killpg(demo.child.pid, signal.SIGINT)
        self.assertEqual(demo.wait(), 0, demo.tail())
        self.assertEqual(int(demo.expect(r"(\d+) packets written")[1]), packet_count(self.capture))

    def test_no_bot_outlives_a_killed_demo(self):
        demo = self.long_demo()
        demo.expect("lockstep")
        self.assertEqual(demo.stop(signal.SIGKILL), -signal.SIGKILL)

    def test_a_lost_bot_is_an_error(self):
        demo = self.long_demo()
        demo.expect("lockstep")
        os.kill(children_of(demo)[-1], signal.SIGKILL)
        self.assertEqual(demo.wait(), 2)
        demo.expect("lost the process of peer 3")
        self.assertGreater(packet_count(self.capture), 0)

    def test_a_full_disk_leaves_whole_packets(self):
        demo = self.long_demo(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000)))
        self.assertEqual(demo.wait(), 2)
        demo.expect("ghost demo: .*game.pcapng: File too large")
        self.assertGreater(packet_count(self.capture), 0)

    def test_a_fifo_streams_until_its_reader_goes(self):
        os.mkfifo(self.capture)
        demo = self.long_demo()
        with self.capture.open("rb") as fifo:
            self.assertIn(b"\xc9\x33\x01", fifo.read(2000))
        self.assertEqual(demo.wait(), 2)
        demo.expect("ghost demo: .*Broken pipe")

    def test_standard_output_carries_the_capture_alone(self):
        for name in ("-", "/dev/stdout"):
            result = subprocess.run([program("ghost"), "demo", "-n3", "-s1", "--write", name],
                                    capture_output=True, timeout=PATIENCE, check=True)
            self.capture.write_bytes(result.stdout)
            self.assertIn(f" {packet_count(self.capture)} packets written".encode(), result.stderr)

    def test_wrong_calls_get_one_line_and_spare_the_file(self):
        self.capture.write_text("precious")
        with socket.socket(type=socket.SOCK_DGRAM) as taken:
            taken.bind(("127.0.0.1", 0))
            calls = [("--peers", "--peers", 2), ("--peers", "--peers", 65), ("--seconds", "-s", "x"),
                     ("--port", "--port", 65534), ("in use", "--port", taken.getsockname()[1]),
                     ("open game", "--key-log", self.folder / "keys"), ("unknown", "--bogus")]
            for cause, *arguments in calls:
                self.assert_refused(cause, "demo", "--write", self.capture, *arguments)
        self.assertEqual(self.capture.read_text(), "precious")
        self.assert_refused("No such file", "demo", "--write", self.folder / "none" / "game.pcapng")
        self.assert_refused("No space", "demo", "--write", "/dev/full")


if __name__ == "__main__":
    unittest.main(verbosity=2)
