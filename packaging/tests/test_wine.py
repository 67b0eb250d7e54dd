"""The Windows programs under Wine, beside those for Linux. scripts/try-windows runs this; CTest does not.

GHOST_WINDOWS_DIR is the unpacked zip, and GHOST_BUILD_DIR the build for Linux."""
import gzip
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

WINDOWS = Path(os.environ["GHOST_WINDOWS_DIR"]).resolve()
LINUX = Path(os.environ["GHOST_BUILD_DIR"]).resolve()
GHOST, CONFORM = [str(LINUX / "bin" / "ghost")], [str(LINUX / "bin" / "ghost-conform")]
GHOST_EXE = ["wine", str(WINDOWS / "bin" / "ghost.exe")]
CONFORM_EXE = ["wine", str(WINDOWS / "bin" / "ghost-conform.exe")]
ADAPTER = ["--", GHOST_EXE[1], "adapter"]
NAME = "jeu été 日本.pcapng"


class Wine(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def start(self, *words, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        child = self.enterContext(subprocess.Popen(words, cwd=self.folder, **options))
        self.addCleanup(child.kill)
        return child

    def finish(self, child, status=0, data=None):
        output, errors = child.communicate(data, timeout=1800)
        self.assertEqual(child.returncode, status, (output[-3000:] + errors[-3000:]).decode(errors="replace"))
        return errors if status == 2 else output

    def output(self, *words, status=0, data=None):
        return self.finish(self.start(*words, stdin=subprocess.PIPE), status, data)

    def simulate(self, ghost=GHOST, name=NAME):
        self.output(*ghost, "sim", "tour", "-w", name)
        return (self.folder / name).read_bytes()


class Zip(Wine):
    def test_only_the_libraries_of_windows_are_needed(self):
        """Wine has a zlib of its own, and so would not miss one."""
        headers = self.output("x86_64-w64-mingw32-objdump", "-p", *(WINDOWS / "bin").iterdir()).decode().lower()
        self.assertEqual(set(re.findall(r"dll name: (\S+)\.dll", headers)),
                         {"advapi32", "kernel32", "msvcrt", "winmm", "ws2_32"})

    def test_a_game_links_the_dll(self):
        source = '#include <ghost/ghost.h>\n#include <stdio.h>\nint main(void) { puts(ghost_version()); }'
        self.output("x86_64-w64-mingw32-gcc", "-xc", "-", f"-I{WINDOWS}/include", f"-L{WINDOWS}/lib", "-lghost",
                    "-o", "game.exe", data=source.encode())
        shutil.copy(WINDOWS / "bin" / "libghost.dll", self.folder)
        self.assertEqual(self.output("wine", "game.exe").split(), self.output(*GHOST, "--version").split()[1:])


class Captures(Wine):
    def test_the_simulator_writes_the_same_bytes(self):
        expected = self.simulate(GHOST, "linux.pcapng")
        self.assertTrue(self.simulate(GHOST_EXE) == expected)
        self.assertTrue(self.output(*GHOST_EXE, "sim", "tour", "-w", "-") == expected)

    def test_check_and_why_say_the_same(self):
        self.simulate()
        for words in (["check", NAME], ["check", NAME, "--json", "-"], ["why", NAME]):
            with self.subTest(words):
                self.assertEqual(self.output(*CONFORM_EXE, *words), self.output(*CONFORM, *words))

    def test_every_form_of_file_is_read_from_a_pipe(self):
        game = self.simulate()
        forms = {"pcapng": game, "gzip": gzip.compress(game),
                 "pcap": self.output("editcap", "-F", "pcap", NAME, "-"),
                 "zstd": self.output("zstd", "-c", data=game), "lz4": self.output("lz4", "-c", data=game)}
        for form, data in forms.items():
            with self.subTest(form):
                self.assertEqual(self.output(*CONFORM_EXE, "check", "-", data=data),
                                 self.output(*CONFORM, "check", "-", data=data))

    def test_report_draws_a_piped_capture(self):
        self.output(*CONFORM_EXE, "report", "-", "--html", "page.html", data=self.simulate())
        page = (self.folder / "page.html").read_bytes()
        self.assertIn(b"<title>Ghost/I3P game report", page)
        self.assertTrue(page.rstrip().endswith(b"</html>"))

    def test_an_output_spares_its_input_and_replaces_another_file(self):
        game = self.simulate()
        refusal = self.output(*CONFORM_EXE, "check", NAME, "--annotate", ".\\" + NAME.upper(), status=2)
        self.assertIn(b"overwrite", refusal)
        self.assertTrue((self.folder / NAME).read_bytes() == game)
        (self.folder / "other").write_bytes(game)
        self.output(*CONFORM_EXE, "check", NAME, "--annotate", "other")

    def test_what_is_missing_is_named(self):
        self.assertIn(b"cannot capture live", self.output(*CONFORM_EXE, "check", "-i", "lo", status=2))
        self.assertIn(b"--headless", self.output(*GHOST_EXE, "play", status=2))
        self.assertIn(b"runs only on Linux", self.output(*GHOST_EXE, "demo", status=2))


class Suite(Wine):
    def test_every_case_has_the_verdict_that_it_has_on_linux(self):
        def verdicts(conform, *adapter):
            report = json.loads(self.output(*conform, "run", "--quick", "--timeout", "2min", "--json", "-", *adapter))
            return {case["name"]: case["verdict"] for case in report["cases"]}

        expected = verdicts(CONFORM, "--", *GHOST, "adapter")
        self.assertIn("pass", expected.values())
        self.assertEqual(verdicts(CONFORM_EXE, *ADAPTER), expected)
        print(f"({len(expected)} cases)", end=" ", flush=True)

    def test_a_case_by_its_path_over_tcp_and_over_udp(self):
        case = str(WINDOWS / "share/ghost/pcaps/forward/busy-member.case").replace("/", "\\")
        run = [*CONFORM_EXE, "run", "--quick", "--timeout", "2min", case]
        self.assertIn(b"1 passed", self.output(*run, "--udp", *ADAPTER))
        runner = self.start(*run, "--listen", "0")
        address = runner.stderr.readline().split()[-1].decode()
        self.output(*GHOST_EXE, "adapter", "--connect", address)
        self.finish(runner)

    def test_replay(self):
        self.simulate()
        self.output(*CONFORM_EXE, "replay", NAME, "--as", "1", "--timeout", "2min", *ADAPTER)

    def test_ctrl_c_ends_a_run_and_its_adapter(self):
        def adapters():
            return self.start("pgrep", "-f", f"^[^ ]*{WINDOWS.name}.bin.ghost.exe adapter").communicate()[0]

        runner = self.start(*CONFORM_EXE, "run", "--timeout", "2min", "--json", "report.json", *ADAPTER)
        runner.stdout.read(1)
        self.assertTrue(adapters())
        runner.send_signal(signal.SIGINT)
        runner.communicate(timeout=120)
        self.assertIn("cases", json.loads((self.folder / "report.json").read_bytes()))
        for _ in range(100):
            time.sleep(0.1 * bool(adapters()))
        self.assertFalse(adapters())


class Games(Wine):
    def play(self, server, judge):
        """A signed game of two peers on each system."""
        self.output(*GHOST_EXE, "key", "clé")
        trust = ["--key", "clé", "--trust", "signed"]
        host = self.start(*server, "bootstrap", "--listen", "127.0.0.1:0", "--seconds", "600", *trust)
        address = re.search(rb"127.0.0.1:\d+", host.stdout.readline()).group().decode()
        peers = [self.start(*ghost, "play", address, "--headless", "--seconds", "10", "-w", f"{number}.pcapng",
                            "--key-log", f"{number}.keys", *trust)
                 for number, ghost in enumerate([GHOST_EXE, GHOST_EXE, GHOST, GHOST])]
        frames = [int(re.search(rb"left: (\d+) frames", self.finish(peer)).group(1)) for peer in peers]
        print(f"(frames: Windows {frames[:2]}, Linux {frames[2:]})", end=" ", flush=True)
        self.assertGreater(min(frames), 0)
        host.send_signal(signal.SIGINT)
        self.assertIn(b"(4 in the game)", self.finish(host))
        for number in range(len(peers)):
            self.output(*judge, "check", f"{number}.pcapng", "--keys", f"{number}.keys")

    def test_with_a_server_on_linux(self):
        self.play(GHOST, CONFORM)

    def test_with_a_server_on_windows(self):
        self.play(GHOST_EXE, CONFORM_EXE)


if __name__ == "__main__":
    unittest.main(verbosity=2)
