"""The script language, and what playing binds."""
import json
import unittest

from fixture import DELIVERY, CaseTest, mock

GHOST = "title Ghost\ntests PROFILE-4\n"


class Language(CaseTest):
    def test_a_slip_names_its_line_and_cause(self):
        for line, message in [
                ("1s 3 send", "declares 3"), ("1s 2 mesage", "no signal 'mesage'"), ("1 2 send", "'1'"),
                ("1s 2 send with lots", "'lots' has no meaning"), ("1s 2 set rtt=fast", "'fast'"),
                ("1s expect no event dorp", "not something to expect"),
                ("1s expect no event drop per=2", "no key 'per'"),
                ("1s expect no event drop reason=slow", "cannot be 'slow'"),
                ("1s expect event gap peer~2", "does not apply"),
                ("2s..1s expect event gap", "ends before"), ("1s 2 resend 7", "has not issued"),
                ("1s 2 message a*700 + message a*700", "only 'with append='"), ("1s 2 copy first", "name=first"),
                ("1s 2 status forged", "signed game"), ("1s 2 send with patch=900:0x00", "past the datagram"),
                ("for i 1 2", "no 'done'"), ("done", "no 'for'"), ("{k}s 2 send", "'k' has no value"),
                ("{1/0}s 2 send", "divided by zero"), ("{(1}s 2 send", "braces"), ("include absent", "absent"),
                ("peer 2", "declared twice"), ("game queue_limit=1", "queue_limit is out of range"),
                ("1s 2 send with alter=5000", "5000"), ("1s 2 send with corrupt=-1:0x100", "0x100"),
                ("tset X", "'tset'")]:
            with self.subTest(line):
                self.assert_refused(self.conform("compile", self.write_script(DELIVERY + f"    {line}\n")),
                                    "one.script:7: ", message)
                self.assertFalse((self.folder / "one.case").exists())

    def test_limits(self):
        (self.folder / "loop").write_text("include loop\n")
        for lines, message in [("include loop", "nested too deeply"), ("for i 1 9999999999\n    done", "100000 lines")]:
            self.assert_refused(self.conform("compile", self.write_script(DELIVERY + f"    {lines}\n")), message)

    def test_loops_and_arithmetic(self):
        (self.folder / "values").write_text("let n 3\n")
        case = self.compile(DELIVERY + """
    include values
    for i 2 {n}
      for j {i} 2
        +1ms do cell {i*10+j},{-i-(n-1)*-2},{17%n+8/2*3}
      done
    done
    """)
        self.assertEqual([line.split() for line in case.read_text().splitlines() if " do " in line],
                         [["101ms", "do", "cell", "22,2,14"]])

    def test_check_finds_a_case_that_differs_from_its_script(self):
        self.compile(DELIVERY)
        self.assertEqual(self.conform("compile", "--check", self.folder).returncode, 0)
        self.write_script(DELIVERY.replace("100ms", "101ms"))
        done = self.conform("compile", "--check", self.folder)
        self.assertEqual((done.returncode, done.stderr.count("is not what its script gives")), (1, 2))


class Binding(CaseTest):
    def test_samples_are_exact_across_a_timestamp_wrap(self):
        self.compile(GHOST + """
            elapsed 4294s
            ghost window=3
            peer 2 rtt=none
            1s     2 ping sample=21ms
            +1ms   2 ping sample=1us + ping echo=again
            +1ms   2 ping sample=900ms
            +100ms do move 0
            +0     expect issued view peer=2 count=3 sum=921001 squares=810441000001 age=100ms
        """)
        self.play()

    def test_a_message_that_comes_late_gives_a_longer_sample(self):
        self.compile(GHOST + """
            ghost
            peer 2 rtt=none ping=no
            1s     2 ping echo=20ms with lost
            +7ms   2 resend
            +100ms do move 0
            +0     expect issued view peer=2 count=1 sum=27ms
        """)
        self.play()

    def test_a_reveal_waits_for_the_commitment_and_holds_up_its_link(self):
        script = GHOST + """
            ghost
            peer 2
            1.1s  2 commit 1 0 + reveal %s
            +1ms  2 message behind
            1.2s  do move 0
            %s    expect event message data=behind
        """
        self.compile(script % ("", "1200001us"))
        self.compile(script % ("now", "1101ms"), "two")
        self.play()

    def test_acknowledgements_follow_what_was_received(self):
        self.compile("""
            title Only the deaf peer goes on lacking
            tests FORWARD-1
            peer 2..3
            500ms  3 set deaf=yes
            +0     do broadcast hello
            1s..   expect no sent message to=2
            1s..2s expect sent message to=3
            2s     3 set deaf=no
            2.4s.. expect no sent message
        """)
        self.play()

    def test_a_copy_has_the_same_bytes(self):
        self.compile(DELIVERY + "    200ms 2 send with name=first\n    900ms 2 copy first\n    trust signed\n")
        self.play(command=mock("record", self.scratch / "log"))
        lines = map(json.loads, (self.scratch / "log").read_text().splitlines())
        arrived = [each["data"] for line in lines if "op" in line for each in line.get("datagrams", [])]
        self.assertEqual(len(arrived) - len(set(arrived)), 1)

    def test_a_server_chooses_its_own_ids_and_cookies(self):
        self.compile("""
            title Clients are known by the script's ids
            tests BOOTSTRAP-4
            as server
            trust signed
            family ipv6
            10ms 70 enter
            20ms 50 enter
            30ms 60 enter
            40ms 60 refresh knows=70
            +0   expect once sent welcome to=60 members=50
            +0   expect sent member peer=50 at=[2001:db8::50]:27475
            50ms 60 refresh cookie=moved with from=[2001:db8::99]:1
            +0   expect sent challenge to=60 address=[2001:db8::99]:1
        """)
        self.play()


if __name__ == "__main__":
    unittest.main()
