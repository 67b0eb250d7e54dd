"""Verdicts, selection, known failures and reports of `run`; `list` and `explain`."""
import html.parser
import json
import os
import shlex
import shutil
import subprocess
import sys
import unittest
import xml.etree.ElementTree as ElementTree

from fixture import DELIVERY, REFERENCE, CaseTest, mock
from programs import SOURCE, program

SILENT = mock("hide-event", "message")


class Verdicts(CaseTest):
    def test_a_failure_says_what_where_and_how_to_see_it_again(self):
        self.compile(DELIVERY)
        case, = self.play(command=SILENT, status=1)["cases"]
        self.assertEqual((case["name"], case["requirements"], case["verdict"]), ("mine/one", ["DELIVER-1"], "fail"))
        self.assertEqual([(each["requirement"], each["source"]) for each in case["violations"]],
                         [("DELIVER-1", "rules"), ("DELIVER-1", "expectation")])
        for part in ["DELIVER-1 violated at 100ms", "A peer delivers each origin's messages",
                     "expected 'event message peer=2 data=hello' at 100ms", case["capture"], case["rerun"]]:
            self.assertIn(part, self.done.stdout)
        self.assertIn(b"DELIVER-1 violated: expected", (self.scratch / case["capture"]).read_bytes())
        again = subprocess.run(shlex.split(case["rerun"]), cwd=self.scratch, capture_output=True, text=True)
        self.assertEqual((again.returncode, again.stdout), (1, self.done.stdout))

    def test_windows_and_counts(self):
        for line, status in [("100ms expect once event message", 0), ("100001us.. expect event message", 1),
                             ("..99999us expect event message", 1), ("..99999us expect no event message", 0),
                             ("0.. expect no event message", 1), ("0.. expect 2x event message", 1),
                             ("0.. expect event message number>=1 number<2 peer!=3", 0),
                             ("0.. expect event message number>1", 1), ("0.. expect event message number<=0", 1),
                             ("0.. expect sent datagram columns~1,2 columns!~3 entry.2=1 entry.3=none", 0),
                             ("0.. expect sent datagram columns~2,3", 1),
                             ("0.. expect sent datagram to=2 columns!~2,3", 1)]:
            with self.subTest(line):
                self.compile(DELIVERY + f"    {line}\n")
                self.play(status=status)

    def test_a_situation_that_never_arose_is_no_pass(self):
        for text in [DELIVERY + "    0.. given event gap\n",
                     "title Idle\ntests MEMBER-8\npeer 2\n0.. expect no event gap"]:
            self.compile(text)
            case, = self.play(status=2)["cases"]
            self.assertEqual(case["verdict"], "error")
            self.assertIn("did not arise", case["reason"])
        (self.scratch / "known").write_text("ghost-known-failures 1\nmine\n")
        self.play("--known-failures", "known")

    def test_the_capture_is_played_and_the_readable_file_can_be_edited(self):
        case = self.compile(DELIVERY)
        case.with_suffix(".script").unlink()
        capture = case.with_suffix(".pcapng")
        capture.write_bytes(capture.read_bytes().replace(b"hello", b"hullo"))
        self.assertIn("data=0x68756c6c6f", self.play(status=1)["cases"][0]["violations"][0]["message"])
        edited = case.read_text().replace("hello", "hullo").replace("\n", " \r\n\r\n\t")
        case.write_bytes(b"\xef\xbb\xbf" + edited.encode())
        self.play()

    def test_damaged_files_are_refused(self):
        case = self.compile(DELIVERY)
        capture = case.with_suffix(".pcapng")
        for path, change, message in [
                (case, lambda text: text.replace(b"ghost-case 1", b"ghost-case 2"), "one.case:1"),
                (case, lambda text: text.replace(b"DELIVER-1", b"DELIVER-99"), "one.case:3: there is no requirement"),
                (case, lambda text: text.replace(b"end ", b"# end "), "no line 'end'"),
                (case, lambda text: text + b"1h expect no event gap\n", "past the end"),
                (capture, lambda data: data.replace(b"capture 1", b"capture 2"), "version"),
                (capture, lambda data: data.replace(b"ghost-case-", b"other-case-"), "not the capture of a case"),
                (capture, lambda data: data[:-9], "cut short")]:
            with self.subTest(message):
                original = path.read_bytes()
                path.write_bytes(change(original))
                self.assert_refused(self.conform("run", case, "--", *REFERENCE), message)
                path.write_bytes(original)

    def test_unsupported_features_and_require(self):
        self.compile(DELIVERY)
        self.compile(DELIVERY.replace("DELIVER-1", "KEYED-1") + "    trust keyed\n", "two")
        plain = mock("features", "i3p")
        report = self.play("--require", "DELIVER-1", command=plain)
        self.assertEqual([case["verdict"] for case in report["cases"]], ["pass", "unsupported"])
        self.assertIn("KEYED-1 is unsupported", self.play("--require", "keyed", command=plain, status=1)["unmet"][0])
        self.assertIn("has no case", self.play("--require", "BOOT-1", status=1)["unmet"][0])
        self.play(command=mock("features", "bootstrap"), status=2)
        self.assertIn("nothing was judged", self.done.stderr)
        self.assert_refused(self.conform("run", "--require", "all", "--", *REFERENCE), "all")

    def test_known_failures(self):
        self.compile(DELIVERY)
        known = self.scratch / "known"
        known.write_text("ghost-known-failures 1\nmine/o* # not yet\n")
        case, = self.play("--known-failures", known, command=SILENT)["cases"]
        self.assertEqual((case["verdict"], case["known_failure"]), ("fail", True))
        self.play("--known-failures", known, "--require", "DELIVER-1", command=SILENT, status=1)
        self.play("--known-failures", known, command=mock("exit"), status=2)
        self.assertEqual(self.play("--known-failures", known, status=1)["totals"]["unexpected_pass"], 1)
        self.assertIn("UNEXPECTED PASS mine/one", self.done.stdout)
        self.assert_refused(self.conform("run", "--known-failures", known, "--", *REFERENCE), "known:2: no case")


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.ids, self.text = set(), [], set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]
        self.ids |= {"#" + value for name, value in attributes if name == "id"}

    def handle_data(self, data):
        self.text += data


class Reports(CaseTest):
    def test_hostile_text_stays_text(self):
        self.compile(DELIVERY.replace("A message", "<img src=x> message"), "<b>&")
        report = self.play("--junit", "r.xml", "--html", "r.html", command=mock("hostile", "message"), status=1)
        markup = "<script>alert(1)</script>&\"'"
        self.assertIn(markup, report["implementation"]["name"])
        self.assertEqual((report["spec_version"], report["report_version"]), (1, 1))

        suite = ElementTree.parse(self.scratch / "r.xml").find("testsuite")
        self.assertEqual((suite.get("tests"), suite.get("failures")), ("1", "1"))
        self.assertEqual(suite.find("testcase").get("name"), "mine/<b>&")
        self.assertIn(markup, suite.find("testcase/failure").text)
        self.assertEqual(suite.find("properties/property[@name='suite_version']").get("value"), report["suite_version"])

        page = Page((self.scratch / "r.html").read_text(encoding="utf-8"))
        self.assertFalse(page.tags & {"script", "img", "b", "link"})
        self.assertLessEqual(set(page.links), page.ids)
        self.assertIn("svg", page.tags)
        for part in [markup, "<img src=x> message", "MESSAGE 2:1", "BOOT-3", "Ghost/I3P version 1"]:
            self.assertIn(part, page.text)
        for text in [self.done.stdout, page.text, suite.find("testcase/failure").text]:
            self.assertNotRegex(text, "[\x1b\u202e]")

    def test_a_report_on_standard_output_stands_alone(self):
        done = self.conform("run", self.compile(DELIVERY), "--json", "-", "--", *REFERENCE)
        self.assertEqual(json.loads(done.stdout)["verdict"], "pass")
        self.assertIn("1 passed", done.stderr)

    def test_an_output_that_cannot_be_written_is_an_error(self):
        case = self.compile(DELIVERY)
        self.assert_refused(self.conform("run", case, "--html", "absent/r.html", "--", *REFERENCE), "absent/r.html")
        for option in ["--json", "--junit", "--html", "--write"]:
            self.assert_refused(self.conform("run", case, option, "/dev/full", "--", *REFERENCE), "No space")
        capture = case.with_suffix(".pcapng")
        self.assert_refused(self.conform("run", case, "--write", capture, "--", *REFERENCE), "overwrite")
        self.play()

    def test_two_runs_give_the_same_bytes(self):
        for name in "ab":
            self.conform("run", "boot/slow-hold-delay", "--write", name, "--", *REFERENCE)
        self.assertEqual((self.scratch / "a").read_bytes(), (self.scratch / "b").read_bytes())

    def test_several_jobs_give_the_same_report(self):
        one, three = (self.conform("run", "deliver", "--jobs", jobs, "--timeout", "2min", "--json", "-", "--", *SILENT)
                      for jobs in (1, 3))
        self.assertEqual((one.returncode, one.stdout, one.stderr), (1, three.stdout, three.stderr))

    @unittest.skipIf(os.cpu_count() == 1, "one processor")
    def test_only_an_adapter_that_allows_it_is_copied_unasked(self):
        starts = self.scratch / "starts"
        for features, options, is_copied in (("udp", [], False), ("parallel", [], True),
                                             ("parallel", ["--jobs", 1], False), ("parallel", ["boot"], False)):
            with self.subTest(f"{features} {options}"):
                starts.write_text("")
                self.conform("run", *options, "--", "sh", "-c", 'echo >>starts; exec "$@"', "sh",
                             *mock("features", features))
                self.assertEqual(len(starts.read_text().splitlines()) > 1, is_copied)

    def test_the_guide_s_first_adapter_passes_the_cases_that_the_guide_names(self):
        done = self.conform("run", "member/denied", "member/join-repeats", "member/other-nonce", "--timeout", "2min",
                            "--", sys.executable, SOURCE / "examples/first_adapter.py")
        self.assertEqual(done.returncode, 0, done.stdout)


class Selection(CaseTest):
    def names(self, *selectors):
        listed = json.loads(self.conform("list", *selectors, "--quick", "--json", "-").stdout)
        return [case["name"] for case in listed["cases"]]

    def test_names_sections_globs_requirements_and_paths(self):
        everything = self.names()
        self.assertEqual(self.names("forward/walk-through", "*/walk-through"), ["forward/walk-through"])
        self.assertEqual(self.names("boot"), [name for name in everything if name.startswith("boot/")])
        self.assertIn("boot/slow-hold-delay", self.names("boot-1"))
        self.assertNotIn("forward/walk-through", self.names("BOOT-1"))
        case = self.compile(DELIVERY)
        for path in ["mine", "mine/", "mine/one", case, case.with_suffix(".pcapng"), "."]:
            self.assertEqual(self.names(path), ["mine/one"])

    def test_an_empty_selection_is_an_error(self):
        for selector in ["boo", "x*", ""]:
            self.assert_refused(self.conform("run", "boot", selector, "--", *REFERENCE), "no case")
        self.assert_refused(self.conform("run", "mine", "--", *REFERENCE), "holds no .case file")
        self.assert_refused(self.conform("run", self.write_script(DELIVERY), "--", *REFERENCE), "is a script")

    def test_the_program_finds_its_cases_beside_itself(self):
        (self.scratch / "bin").mkdir()
        moved = shutil.copy(program("ghost-conform"), self.scratch / "bin")
        self.assert_refused(subprocess.run([moved, "list"], capture_output=True, text=True), "share/ghost/pcaps")
        shutil.copytree(SOURCE / "pcaps/forward", self.scratch / "share/ghost/pcaps/only")
        done = subprocess.run([moved, "run", "only/walk-through", "--", *REFERENCE], capture_output=True, cwd="/")
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_explain(self):
        self.assertRegex(self.conform("explain", "forward-1").stdout,
                         r"(?s)FORWARD-1 MUST.*Cases:.*forward/walk-through")
        self.assertIn("expect sent message", self.conform("explain", "forward/walk-through").stdout)
        self.assert_refused(self.conform("explain", "BOOT-99"), "BOOT-99")


if __name__ == "__main__":
    unittest.main()
