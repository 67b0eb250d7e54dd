"""Transformed forms: what they send, how a failure is named, and how they are selected."""
import json
import sys
import unittest

from fixture import DELIVERY, REFERENCE, CaseTest

FIGHT = "lockstep/open-move-answers"
# The reference, but for the ids in its events, which it cuts to 8 bits.
NARROW = [sys.executable, "-S", "-c", r"""
import re, subprocess, sys
for line in subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, text=True).stdout:
    print(re.sub(r'"peer": ?(\d+)', lambda id: '"peer":%d' % (int(id[1]) % 256 or 1), line), end="", flush=True)
""", *REFERENCE]


class Forms(CaseTest):
    def report(self, *arguments, command=REFERENCE, status=0):
        self.done = self.conform("run", "--timeout", "2min", "--json", "-", *arguments, "--", *command)
        self.assertEqual(self.done.returncode, status, self.done.stderr)
        return json.loads(self.done.stdout)

    def requests(self, name):
        """The reset, the datagrams and the commands that the implementation is given."""
        self.report(name, command=["sh", "-c", 'tee requests | "$@"', "-", *REFERENCE])
        _, reset, *steps = map(json.loads, (self.scratch / "requests").read_text().splitlines())
        return reset, *([each for step in steps for each in step.get(key, [])] for key in ("datagrams", "commands"))

    def test_the_values_cross_their_boundaries(self):
        reset, datagrams, commands = self.requests(
            FIGHT + "@reversed-ids+numbers-16+wrap+zero-clock+far+high-game-id+ipv6-prefix+keyed")
        self.assertEqual((reset["now"], reset["trust"], reset["bootstrap"]), (0, "keyed", "[2001:db8:0:2::1]:27474"))
        headers = [bytes.fromhex(each["data"]) for each in datagrams]
        headers = [each for each in headers if each[10:12] == b"\xff\xfd"]
        self.assertEqual({(each[6:10].hex(), each[12:14].hex()) for each in headers}, {("fedcba98", "fffe")})
        numbers, times = ([int.from_bytes(each[at:at + 4], "big") for each in headers] for at in (14, 18))
        self.assertTrue(numbers[0] < 2**16 <= numbers[-1], numbers)
        self.assertTrue(times[-1] < 2**31 < times[0], times)
        self.assertEqual({each["position"][2] for each in commands}, {2**29})

    def test_each_transformation_is_played_and_listed(self):
        case, = self.report(FIGHT, "--thorough")["cases"]
        played = {name for form in case["passed_forms"] for name in form.split("+")}
        self.assertLessEqual({"large-ids", "last-numbers", "last-frames", "old-game", "large-clock", "large-radius",
                              "z-axis", "negative", "one-host", "reversed-roster", "full-game", "signed"}, played)
        case, = self.report(FIGHT)["cases"]
        plain, *forms = json.loads(self.conform("list", FIGHT, "--json", "-").stdout)["cases"]
        self.assertTrue(forms)
        self.assertEqual([(form["name"], form["path"]) for form in forms],
                         [(f"{FIGHT}@{form}", plain["path"]) for form in case["passed_forms"]])

    def test_a_failure_is_narrowed_and_can_be_rerun(self):
        case = self.compile(DELIVERY)
        self.report(case, "--quick", command=NARROW)
        plain, form = self.report(case, command=NARROW, status=1)["cases"]
        self.assertEqual((plain["name"], plain["verdict"], form["verdict"]), ("mine/one", "pass", "fail"))
        self.assertRegex(form["name"], r"^mine/one@[-\w]*ids[-\w]*$")
        selector = f"{case}@{form['name'].split('@')[1]}"
        self.assertIn(selector, form["rerun"])
        again, = self.report(selector, command=NARROW, status=1)["cases"]
        self.assertEqual((again["name"], again["violations"]), (form["name"], form["violations"]))

    def test_fail_fast_stops_after_the_plain_cases(self):
        for name in ("one", "two"):
            self.compile(DELIVERY, name)
        cases = self.report(self.folder, "--fail-fast", command=NARROW, status=1)["cases"]
        self.assertEqual([case["name"].partition("@")[:2] for case in cases],
                         [("mine/one", ""), ("mine/two", ""), ("mine/one", "@")])

    def test_a_known_failure_covers_the_forms(self):
        case = self.compile(DELIVERY)
        for line, quick in (("mine/one", []), ("mine/one@wrap", ["--quick"])):
            (self.scratch / "known").write_text(f"ghost-known-failures 1\n{line}\n")
            totals = self.report(case, "--known-failures", "known", *quick, command=NARROW)["totals"]
            self.assertEqual((totals["known_failure"], totals["unexpected_pass"]), (1, 0))
            totals = self.report(case, "--known-failures", "known", *quick, status=1)["totals"]
            self.assertEqual(totals["unexpected_pass"], 1)

    def test_a_case_can_keep_an_aspect(self):
        case = self.compile(DELIVERY + "    keep ids It is about peer 2\n")
        self.report(case, command=NARROW)
        self.assert_refused(self.conform("run", f"{case}@large-ids", "--", *REFERENCE), "It is about peer 2")
        self.assert_refused(self.conform("compile", self.write_script(DELIVERY + "    keep ids\n")), "needs a reason")

    def test_no_form_comes_twice(self):
        listed = json.loads(self.conform("list", "bootstrap/application-every-byte", "--json", "-").stdout)["cases"]
        self.assertEqual(sorted(form["name"].partition("@")[2] for form in listed),
                         ["", "clock-31", "clock-32", "large-clock", "zero-clock"])

    def test_a_wrong_form_is_refused(self):
        for form, message in (("huge-ids", "no transformation 'huge-ids'"), ("wrap+sign", "both change the time"),
                              ("y-axis", "no positions"), ("", "no transformation")):
            self.assert_refused(self.conform("run", f"member/denied@{form}", "--", *REFERENCE), message)


if __name__ == "__main__":
    unittest.main()
