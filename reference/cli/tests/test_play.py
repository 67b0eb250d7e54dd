"""ghost key, ghost bootstrap, ghost play and the example game."""
import os
import pty
import re
import select
import signal
import socket
import subprocess
import termios
import threading
import time
import unittest

from games import PATIENCE, GameTest, is_built, packet_count
from programs import SOURCE, program, run

# High enough for a busy machine.
PROFILE = ("--threshold", "150ms", "--window", 8)


class Terminal:
    """ghost play on a pseudo-terminal."""

    def __init__(self, *arguments):
        self.master, self.slave = pty.openpty()
        self.child = subprocess.Popen([program("ghost"), "play", *map(str, arguments)], stdin=self.slave,
                                      stdout=self.slave, stderr=self.slave,
                                      env={**os.environ, "TERM": "vt100", "LINES": "40", "COLUMNS": "100"})

    def press(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, pattern, other_lines=()):
        """ncurses sends only what has changed, so Ctrl-L asks for the whole screen."""
        seen = ""
        end = time.monotonic() + PATIENCE
        while not re.search(pattern, seen + "".join(other_lines)):
            assert time.monotonic() < end, f"no {pattern!r} in {seen[-3000:]!r}"
            self.press("\f")
            time.sleep(0.1)
            while select.select([self.master], [], [], 0)[0]:
                seen += os.read(self.master, 65536).decode(errors="replace")

    def close(self):
        self.child.kill()
        self.child.wait()
        os.close(self.master)
        os.close(self.slave)


class LateWelcome(threading.Thread):
    """Stands between one player and its server, and holds the first WELCOME for 2 s. The player's game time is
    then behind, just as if its clock had stood still."""
    WELCOME, FIRST_SIGNAL = 0x92, 34

    def __init__(self, server):
        super().__init__(daemon=True)
        host, port = server.split(":")
        self.server = host, int(port)
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.address = "127.0.0.1:%d" % self.socket.getsockname()[1]
        self.start()

    def run(self):
        delay = 2
        while True:
            data, source = self.socket.recvfrom(2000)
            if source != self.server:
                player = source
            elif data[self.FIRST_SIGNAL] == self.WELCOME:
                time.sleep(delay)
                delay = 0
            self.socket.sendto(data, player if source == self.server else self.server)


class Play(GameTest):
    def serve(self, *arguments):
        server = self.ghost("bootstrap", "--listen", "127.0.0.1:0", *arguments)
        return server, server.expect(r"game \w+ on (\S+)")[1]

    def bot(self, address, *arguments):
        bot = self.ghost("play", address, "--headless", *PROFILE, *arguments)
        bot.expect("joined as")
        return bot

    def test_a_person_is_booted_for_lag_and_respawned_without_it(self):
        _, address = self.serve()
        bot = self.bot(address, "--name", "rival")
        capture = self.folder / "alice.pcapng"
        person = Terminal(address, "--name", "alice", "--bot", "--write", capture, *PROFILE)
        self.addCleanup(person.close)
        person.expect("rival.{1,8}active")
        person.press("+" * 25)
        person.expect("500 ms lag")
        # Whichever is ahead in frames boots the other.
        person.expect("you boot (rival|alice)", bot.lines)
        person.press("0")
        person.expect("you respawn (rival|alice)", bot.lines)
        person.press("q")
        person.expect("commitments")
        self.assertEqual(person.child.wait(PATIENCE), 0)
        self.assertTrue(termios.tcgetattr(person.slave)[3] & termios.ICANON, "the terminal is as it was")
        bot.expect("alice is gone: left the game")
        self.assert_conforms(capture)

    def test_a_player_whose_clock_is_behind_joins_again(self):
        server, address = self.serve()
        player = self.bot(LateWelcome(address).address, "--name", "alice", "--status", "100ms")
        player.expect(r"missed \d+\.\d s of the game; joining again")
        player.expect("joined as peer 2, alice")
        server.expect("peer 1 is gone")
        player.expect(r"status frame=\d\d", since=len(player.lines))
        self.assertEqual(player.stop(), 0)

    def test_the_last_seconds_are_written_after_a_boot(self):
        _, address = self.serve()
        capture = self.folder / "boot.pcapng"
        rival = self.bot(address)
        player = self.bot(address, "--write", capture, "--last", "3s", "--status", "100ms")
        player.expect(r"status frame=([3-9]\d\d|\d{4})[^\n]*\n.*state=active")
        if "boots you" not in "".join(player.lines):  # which a busy machine may cause
            self.assertFalse(capture.exists())
        player.child.send_signal(signal.SIGSTOP)
        rival.expect("you boot", since=len(rival.lines))
        player.child.send_signal(signal.SIGCONT)
        player.expect("the boot is recorded in", since=len(player.lines))
        self.assertEqual(player.stop(), 0)
        self.assertGreater(packet_count(capture), 50)
        self.assert_conforms(capture)
        self.assertNotIn("peer 2 joins", run("ghost-conform", "check", capture, "--events").stdout)
        self.assertRegex(run("ghost-conform", "why", capture, "--peer", 2).stdout, "[Pp]eer 1 booted")
        for command in (("report", capture, "--html", self.folder / "page.html"),
                        ("replay", capture, "--as", 2, "--", program("ghost"), "adapter")):
            result = run("ghost-conform", *command, cwd=self.folder)
            self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        if is_built("ghost-shark"):
            self.assertIn("2", run("ghost-shark", "-r", capture, "-Y", "ghost.drop", "-T", "fields",
                                   "-e", "i3p.recipient").stdout.split())

    def test_a_signed_game_with_teams_and_cells(self):
        players, secret = self.folder / "players.keys", self.folder / "server.keys"
        self.assertEqual(run("ghost", "key", players, "--server", secret).returncode, 0)
        self.assertNotIn("seed", players.read_text())
        players.write_bytes(b"\xef\xbb\xbf" + players.read_bytes().replace(b"\n", b" \r\n\r\n"))
        capture = self.folder / "server.pcapng"
        server, address = self.serve("--key", secret, "--cell-size", 30000, "--game-id", "0xabc",
                                     "--write", capture)
        server.expect("serving signed game 00000abc")
        bots = [self.bot(address, "--key", players, "--team", 1, "--status", "100ms") for _ in range(2)]
        bots[0].expect("member peer=2 state=team")
        self.assertEqual([bot.stop() for bot in bots], [0, 0])
        server.expect(r"peer 2 is gone")
        self.assertEqual(server.stop(), 0)
        self.assert_conforms(capture, "--keys", players, "--require", "KEYED-1")

    def test_both_ends_say_why_a_join_fails(self):
        keys = self.folder / "game.keys"
        run("ghost", "key", keys)
        server, address = self.serve("--key", keys, "--application", 7)
        self.assert_refused("another application", "play", address, "--headless", "--key", keys)
        self.assert_refused("no answer", "play", address, "--headless", "--seconds", 0.5)
        server.expect("misdirected .*another key")
        self.assert_refused("in use", "bootstrap", "--listen", address)
        self.assert_refused("I3P alone", "play", self.serve("--mode", "i3p")[1], "--headless")

    def test_wrong_calls_get_one_line_and_spare_the_keys(self):
        keys, secret, bad = (self.folder / name for name in ("keys", "secret", "bad"))
        run("ghost", "key", keys, "--server", secret)
        before = keys.read_text()
        self.assert_refused("exists", "key", keys, "--server", bad)
        self.assertFalse(bad.exists())
        for cause, *arguments in (("lacks the seed", "--key", keys), ("needs --key", "--trust", "keyed"),
                                  ("holds the keys", "--key", keys, "--write", keys),
                                  ("--boot-radius", "--boot-radius", 999),
                                  ("--frame-period", "--frame-period", "2s")):
            self.assert_refused(cause, "bootstrap", "--listen", "127.0.0.1:0", *arguments)
        self.assertEqual(keys.read_text(), before)
        for cause, text in (("bad:2:", "ghost-keys 1\ngame * 12\n"), ("bad:1:", "ghost-keys 2\n"),
                            ("no 'game' line", "ghost-keys 1\n"), ("bad:4:", f"{before}game * {'0' * 64}\n")):
            bad.write_text(text)
            self.assert_refused(cause, "play", "--headless", "--key", bad)
        self.assert_refused("needs --write", "play", "--headless", "--last", "5s")
        self.assert_refused("cannot write", "play", "--headless", "--last", "5s", "--write", bad / "x" / "y")
        self.assert_refused("needs a terminal", "play")
        self.assert_refused("--name", "play", "--headless", "--name", "\x1b[2J")
        self.assert_refused("cannot find", "play", "--headless", "127.0.0.1:99999")

    def test_the_example_game_is_short_and_plays(self):
        self.assertLess(len((SOURCE / "examples" / "race.c").read_text().splitlines()), 100)
        server, address = self.serve("--frame-period", "8ms")
        rival = self.bot(address, "--status", "100ms")
        runners = [self.start(program("race"), address) for _ in range(2)]
        for runner in runners:
            self.assertEqual(runner.wait(), 0, runner.tail())
            self.assertGreaterEqual(int(runner.expect(r"finished in frame (\d+)")[1]), 150)
            runner.expect("racing peer")
        self.assertEqual(len(re.findall("is in the game", "".join(rival.lines))), 2)
        server.expect(r"is gone \(1 in the game\)")

    def test_the_example_with_shared_state_prints_one_scoreboard(self):
        _, address = self.serve("--preset", "internet", "--range", "everywhere")
        first = self.start(program("shootout"), address, 600)
        first.expect("^frame")
        second = self.start(program("shootout"), address, 600)
        first.expect("^" + re.escape(second.expect(r"^frame .*killed [1-9].*\n")[0]))


if __name__ == "__main__":
    unittest.main(verbosity=2)
