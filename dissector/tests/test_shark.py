"""ghost-shark loads the plugin exactly once, for any user, from the build tree or installed."""
import os
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from programs import BUILD, program

PLUGIN = next(BUILD.glob("plugins/*/epan/ghost.so"))
SERIES = PLUGIN.parents[1].name
SANITIZED = "GHOST_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
as_root = unittest.skipUnless(os.geteuid() == 0, "needs root")


def pcap(*payloads):
    data = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 101)
    for payload in payloads:
        udp = struct.pack(">4H", 40000, 40001, 8 + len(payload), 0) + payload
        ip = struct.pack(">BxH4xBB2x2I", 0x45, 20 + len(udp), 64, 17, 0x7F000001, 0x7F000001) + udp
        data += struct.pack("<4I", 0, 0, len(ip), len(ip)) + ip
    return data


class SharkTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="shark café ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.home = self.folder / "home"
        self.home.mkdir()
        self.environment = {"HOME": str(self.home), "PATH": f"{self.folder}:{os.environ['PATH']}"}
        self.command = program("ghost-shark")
        self.capture = self.folder / "two packets.pcap"
        self.capture.write_bytes(pcap(b"hello", b"\xc9\x33\x01"))
        self.capture.chmod(0o600)

    def shark(self, *arguments, **options):
        return subprocess.run([self.command, *map(str, arguments)], capture_output=True, text=True,
                              env=self.environment, cwd=self.folder, timeout=120, **options)

    def fake(self, name, script):
        (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / name).chmod(0o755)

    def assert_dissects(self, **options):
        result = self.shark("-r", self.capture, "-d", "udp.port==40001,i3p", "-Y", "i3p.magic == 0xc933",
                            "-T", "fields", "-e", "frame.number", **options)
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "2\n", ""))

    def assert_refuses(self, cause, *arguments):
        result = self.shark(*arguments)
        self.assertEqual(result.returncode, 2)
        self.assertRegex(result.stderr, f"^ghost-shark: .*{cause}.*\n$")

    def install_tree(self):
        """Installs, moves the tree, and returns its folder of data."""
        subprocess.run(["cmake", "--install", BUILD, "--component", "dissector"], check=True,
                       env={**os.environ, "DESTDIR": str(self.folder / "staged")}, capture_output=True)
        prefix = next((self.folder / "staged").rglob("ghost-shark")).parents[1].rename(self.folder / "moved")
        self.command = str(prefix / "bin/ghost-shark")
        return prefix / "share/ghost/wireshark"


class Loading(SharkTest):
    def test_reads_a_private_file_and_leaves_nothing_behind(self):
        scratch = self.folder / "tmp"
        scratch.mkdir()
        self.environment["TMPDIR"] = str(scratch)
        self.assert_dissects()
        deadline = time.monotonic() + 30
        while any(scratch.iterdir()) and time.monotonic() < deadline:
            time.sleep(0.02)
        self.assertEqual(list(scratch.iterdir()), [])

    def test_a_file_without_r_starts_no_capture(self):
        for name in "tshark", "dumpcap":
            self.fake(name, "exit 9")
        (self.folder / "dump").touch()
        for arguments in [self.capture], ["-V", "dump"], ["absent.pcapng", "-Y", "i3p"]:
            self.assert_refuses("put -r before its name", *arguments)

    def test_loads_once_beside_other_copies_and_keeps_other_plugins(self):
        stock = subprocess.check_output(["pkg-config", "--variable=plugindir", "wireshark"], text=True)
        other = next(Path(stock.strip()).rglob("stats_tree.so"))
        for root in self.home / ".local/lib/wireshark/plugins", self.folder / "global":
            (root / SERIES / "epan").mkdir(parents=True)
            shutil.copy(PLUGIN, root / SERIES / "epan")
        shutil.copy(other, self.folder / "global" / SERIES / "epan")
        self.environment["WIRESHARK_PLUGIN_DIR"] = str(self.folder / "global")
        result = self.shark("-G", "plugins")
        self.assertEqual(result.stderr, "")
        names = [line.split()[0] for line in result.stdout.splitlines()]
        self.assertEqual(sorted(name for name in names if name.endswith(".so")),
                         ["ghost.so", "stats_tree.so"])

    def test_names_both_versions_on_a_mismatch(self):
        self.fake("tshark", "echo 'TShark (Wireshark) 3.6.2 (Git v3.6.2)'")
        self.assert_refuses(f"built for Wireshark {SERIES}, but .* is 3.6.2", "-r", self.capture)

    def test_passes_on_the_exit_status(self):
        self.fake("wireshark", f"echo 'Wireshark {SERIES}.0'; exit 7")
        self.assertEqual(self.shark("--gui", "-C", "Default").returncode, 7)

    @as_root
    def test_without_user_namespaces(self):
        self.fake("unshare", "exit 1")
        self.assert_dissects()

    @as_root
    def test_root_reads_the_private_file_of_another_user(self):
        os.chown(self.capture, 12345, 12345)
        self.assert_dissects()

    @as_root
    def test_says_when_root_cannot_be_left(self):
        self.fake("unshare", "exit 1")
        self.fake("setpriv", "exit 1")
        self.assert_refuses("run as another user", "-r", self.capture)


class Installing(SharkTest):
    def test_installed_and_moved_for_an_ordinary_user(self):
        self.install_tree()
        if os.geteuid() != 0:
            return self.assert_dissects()
        for path in self.folder, self.home, self.capture:
            os.chown(path, 65534, 65534)
        self.assert_dissects(**NOBODY)

    @unittest.skipUnless(SANITIZED, "needs a sanitized build")
    def test_refuses_to_install_a_sanitized_plugin(self):
        self.assert_refuses("sanitizers", "--install")

    @unittest.skipIf(SANITIZED, "a sanitized plugin is not installed")
    def test_install_and_uninstall_keep_the_users_changes(self):
        data = self.install_tree()
        shutil.rmtree(data, ignore_errors=True)
        (data / "profile").mkdir(parents=True)
        (data / "profile/dfilters").write_text('"Shipped" i3p\n')
        (data / "extcap").mkdir()
        self.fake("source", 'command -v ghost-shark > "$HOME/found"\n'
                            'echo "interface {value=ghost-test}{display=Test}"')
        (self.folder / "source").rename(data / "extcap/ghost-test")
        filters = self.home / ".config/wireshark/profiles/Ghost/dfilters"
        filters.parent.mkdir(parents=True)
        filters.write_text('"Mine" udp\n')

        self.assertEqual(self.shark("--install").returncode, 0)
        self.assertEqual(filters.read_text(), '"Shipped" i3p\n')
        user = {}
        if os.geteuid() == 0:
            subprocess.run(["chown", "-R", "65534", self.folder], check=True)
            user = NOBODY
        plain = subprocess.run(["tshark", "-C", "Ghost", "-r", self.capture, "-Y", "i3p || ghost"],
                               env=self.environment, capture_output=True, **user)
        self.assertEqual((plain.returncode, plain.stderr), (0, b""))
        subprocess.run([next(self.home.rglob("ghost-test"))], env=self.environment, capture_output=True)
        self.assertEqual((self.home / "found").read_text().strip(), self.command)
        (self.home / "found").unlink()

        self.assertEqual(self.shark("--uninstall").returncode, 0)
        left = [path.read_text() for path in self.home.rglob("*") if path.is_file()]
        self.assertEqual(left, ['"Mine" udp\n'])


@as_root
class Live(SharkTest):
    def setUp(self):
        super().setUp()
        try:
            socket.socket(socket.AF_PACKET, socket.SOCK_RAW).close()
        except PermissionError:
            self.skipTest("needs the right to capture")

    def watch(self, *arguments):
        """Starts a capture, and sends datagrams to itself until the first is shown."""
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
            udp.bind(("127.0.0.1", 0))
            port = udp.getsockname()[1]
            output = self.folder / "output"
            with output.open("w") as file:
                shark = subprocess.Popen(
                    [self.command, "-nilo", "-f", f"udp port {port}", "--autostop=duration:100",
                     f"-dudp.port=={port},i3p", "-Tfields", "-e", "i3p.magic", *arguments],
                    stdout=file, stderr=subprocess.DEVNULL, env=self.environment, start_new_session=True)
            self.addCleanup(shark.wait)
            self.addCleanup(shark.terminate)
            for _ in range(1000):
                if output.read_text() or shark.poll() is not None:
                    break
                udp.sendto(b"\xc9\x33\x01", udp.getsockname())
                time.sleep(0.1)
        return shark, output

    def test_stops_at_a_count(self):
        shark, output = self.watch("-c", "1")
        self.assertEqual((shark.wait(60), output.read_text()), (0, "0xc933\n"))

    def test_ctrl_c_still_prints_statistics(self):
        shark, output = self.watch("-z", "io,phs")
        os.killpg(shark.pid, signal.SIGINT)
        self.assertEqual(shark.wait(60), 0)
        self.assertRegex(output.read_text(), r"i3p +frames:")

    def test_a_bad_display_filter_is_the_only_error(self):
        result = self.shark("-i", "lo", "-f", "udp port 0", "-Y", "i3p.no_such_field")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("i3p.no_such_field", result.stderr)
        self.assertNotIn("Broken pipe", result.stderr)

    def test_an_unknown_interface_fails(self):
        result = self.shark("-i", "no-such-link")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("no-such-link", result.stderr)


if __name__ == "__main__":
    unittest.main()
