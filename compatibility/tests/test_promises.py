"""What each release offered is still there, what it wrote opens whole, and each of those checks can fail."""
import os
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

from programs import BUILD, SOURCE

sys.path[:0] = [str(SOURCE / "compatibility"), str(SOURCE / "conformance" / "mutants")]
from comparison.differences import capture_difference, report_differences  # noqa: E402
from mutation.pcapng import Capture  # noqa: E402
from promises.library import breaches  # noqa: E402
from promises.lists import DECLARATIONS, LISTS, lost, recorded  # noqa: E402
from promises.product import RELEASES  # noqa: E402

FIRST = RELEASES / "1.0.0"
HEADERS = SOURCE / "reference" / "include"
COMPILER = os.environ.get("CC", "cc")
OPTIONAL = {"offered/wireshark": "ghost-shark", "stored/wireshark": "ghost-shark", "offered/bench": "ghost-bench"}


def is_built(name):
    return (BUILD / "bin" / OPTIONAL.get(name, "ghost")).exists()


class PromisesAreKept(unittest.TestCase):
    def test_every_recorded_line_is_given_again(self):
        for release in RELEASES.iterdir():
            for name in filter(is_built, LISTS):
                with self.subTest(f"{release.name}/{name}"):
                    gone = lost(name, release, BUILD, SOURCE)
                    self.assertFalse(gone, "\n".join(["no longer so:", *gone]))

    def test_the_headers_declare_what_they_did(self):
        for release in RELEASES.iterdir():
            self.assertEqual(breaches(recorded(DECLARATIONS, release), HEADERS, COMPILER), [])


class ChecksCanFail(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def edit(self, file, old, new):
        self.assertIn(old, file.read_bytes())
        file.write_bytes(file.read_bytes().replace(old, new))

    def assert_lost(self, name, release, build, expected):
        self.assertIn(expected, "\n".join(lost(name, release, build, SOURCE)))

    def test_changed_headers(self):
        for old, new, breach in [
            ("    uint32_t min_samples;", "    uint32_t min_samples, later;", None),
            ("    GHOST_BAN_SPEED", "    GHOST_BAN_SPEED_, GHOST_BAN_SPEED", "GHOST_BAN_SPEED"),
            ("    uint32_t radius;", "    uint32_t earlier, radius;", "the offset of ghost_game.radius"),
            ("    uint32_t radius;", "    int32_t radius;", "the type of ghost_game.radius"),
            ("int32_t x, y, z;", "int32_t x, y, z, w;", "the size of ghost_point"),
            ("ghost_reason_name(uint32_t", "ghost_reason_name(uint64_t", "the type of ghost_reason_name"),
            ("typedef uint16_t ghost_peer_id", "typedef uint32_t ghost_peer_id", "the type of ghost_peer_id"),
            ("GHOST_NEVER INT64_MAX", "GHOST_NEVER INT32_MAX", "GHOST_NEVER"),
            ("#define ghost_game_init(", "#define ghost_game_start(", "ghost_game_init"),
        ]:
            with self.subTest(new):
                headers = shutil.copytree(HEADERS, self.folder / "include", dirs_exist_ok=True)
                self.edit(headers / "ghost" / "common.h", old.encode(), new.encode())
                found = breaches(recorded(DECLARATIONS, FIRST), headers, COMPILER)
                if breach:
                    self.assertIn(breach, "\n".join(found))
                else:
                    self.assertEqual(found, [])

    def test_changed_programs(self):
        """The copies differ from the build in a few names, and lack most cases."""
        build = self.folder
        shutil.copytree(BUILD / "bin", build / "bin")
        (build / "lib").mkdir()
        shutil.copy(BUILD / "lib" / "libghost.so.1", build / "lib")
        for section in ("deliver", "scenes"):
            shutil.copytree(SOURCE / "pcaps" / section, build / "share" / "ghost" / "pcaps" / section)
        self.edit(build / "lib" / "libghost.so.1", b"ghost_udp_close\0", b"ghost_udp_cloze\0")
        self.edit(build / "bin" / "ghost", b"plot-pairs\0", b"plot-peers\0")
        self.edit(build / "bin" / "ghost", b"features\0", b"featured\0")
        self.edit(build / "bin" / "ghost-conform", b"require\0", b"requite\0")
        for name, line in {"symbols": "ghost_udp_close", "flags": "--plot-pairs", "adapter-keys": ".features",
                           "exit-statuses": "--require TEAM-1: 1", "names": "case boot/gap"}.items():
            with self.subTest(name):
                self.assert_lost(f"offered/{name}", FIRST, build, line)
        shutil.copy(BUILD / "bin" / "ghost-conform", build / "bin")
        shutil.copy(BUILD / "bin" / "ghost", build / "bin")
        self.edit(build / "bin" / "ghost-conform", b"violation_count\0", b"violation_total\0")
        self.assert_lost("offered/json-keys", FIRST, build, ".violation_count")

    @unittest.skipUnless(is_built("offered/wireshark"), "the plugin is not built")
    def test_a_changed_plugin(self):
        for folder in ("bin", "plugins"):
            shutil.copytree(BUILD / folder, self.folder / folder)
        (self.folder / "dissector").symlink_to(BUILD / "dissector")
        plugin = next(self.folder.glob("plugins/*/epan/ghost.so"))
        self.edit(plugin, b"ghost.move.wait\0", b"ghost.move.hold\0")
        self.edit(plugin, b"check_rules\0", b"judge_rules\0")
        self.assertEqual(lost("offered/wireshark", FIRST, self.folder, SOURCE),
                         ["field ghost.move.wait FT_UINT32", "preference i3p.check_rules"])

    def test_changed_samples(self):
        """To lose a part of a sample is to fail."""
        capture = (FIRST / "samples" / "signed.pcapng").read_bytes()
        last_datagram = capture[capture.rindex(b"\xc9\x33\x01"):]
        for name, sample, old, new, line in [
            ("captures", "signed.pcapng", last_datagram, b"\0" + last_datagram[1:], "datagrams=272"),
            ("key-logs", "signed.keys", b"\nlink", b"\n#link", "unverified=0"),
            ("wireshark", "keyed.keys", b"\ngame", b"\n#game", "keyed.pcapng"),
            ("key-files", "server.key", b"\nserver-", b"\n#server-", "signed game"),
            ("cases", "saved.case", b"expect event drop", b"given event drop", "expect event drop"),
            ("scripts", "scripted.script", b"\n0s..  ", b"\n#0s..  ", "expect no event drop peer=3"),
            ("scenarios", "everything.scenario", b"\nat 2500ms restart", b"\n#", "joins"),
            ("known-failures", "known-failures", b"\ndeliver/*", b"\n#", "deliver/"),
        ]:
            if is_built(f"stored/{name}"):
                with self.subTest(name):
                    release = shutil.copytree(FIRST, self.folder / name)
                    self.edit(release / "samples" / sample, old, new)
                    self.assert_lost(f"stored/{name}", release, BUILD, line)


class DifferencesAreFound(unittest.TestCase):
    def test_reports(self):
        old = {"text": "a", "gone": 1, "rules": [{"id": "A", "held": 1}, {"id": "B", "held": 2}]}
        new = {"text": "b", "added": 1, "rules": [{"id": "C"}, {"id": "A", "held": 1}, {"id": "B", "held": 3}]}
        self.assertEqual(list(report_differences(old, new, ["text"])),
                         [".gone: gone, was 1", "rules[B].held: 2 -> 3", 'rules[C]: new, {"id": "C"}'])

    def test_a_new_requirement_differs_only_if_it_is_broken(self):
        kept = [{"id": "A", "violated": 0}, {"id": "B", "verdict": "untested"}]
        broken = [{"id": "C", "violated": 1}, {"id": "D", "verdict": "fail"}]
        found = report_differences({"requirements": []}, {"requirements": kept + broken}, [])
        self.assertEqual([line.split(":")[0] for line in found], ["requirements[C]", "requirements[D]"])

    def test_captures(self):
        old, new = (Capture(b"", [(1, b"ab"), (2, block)]) for block in (b"cd", b"ce"))
        self.assertIn("packet 2 differs from byte 1 of its block: 64 -> 65", capture_difference(old, new))


if __name__ == "__main__":
    unittest.main()
