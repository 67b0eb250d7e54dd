"""Report files: none outlives a later call, and several make a matrix."""
import json
import re
import unittest
import xml.etree.ElementTree as ElementTree

from fixture import DELIVERY, REFERENCE, CaseTest, mock
from programs import SOURCE
from test_run import Page

RELAY = SOURCE / "pcaps/samples/relay.pcapng"
ALL = ["--json", "r.json", "--junit=r.xml", "--html", "r.html"]


class Files(CaseTest):
    def reports(self):
        return {path: path.read_bytes() for path in self.scratch.glob("r.*")}

    def test_a_call_that_ends_early_leaves_no_earlier_report(self):
        self.conform("run", self.compile(DELIVERY), *ALL, "--", *REFERENCE)
        green = self.reports()
        self.assertEqual(len(green), 3)
        for call in (["run", *ALL, "--", "./absent"], ["run", "--no-such-option", *ALL], ["run", "nothing", *ALL],
                     ["replay", "absent", "--as", 2, *ALL, "--", *REFERENCE], ["explore", *ALL, "--", "false"]):
            for path, content in green.items():
                path.write_bytes(content)
            self.assertEqual((self.conform(*call).returncode, self.reports()), (2, {}), call)
        for first, second in [(["check", RELAY], ["check", "absent"]), (["list", "boot"], ["list", "nothing"]),
                              (["check", RELAY], ["interop", "--require", "nothing"]),
                              (["why", RELAY, "--peer", 2], ["why", "absent", "--peer", 2])]:
            self.conform(*first, "--json", "r.json")
            self.assertEqual(len(self.reports()), 1, first)
            self.assertEqual((self.conform(*second, "--json", "r.json").returncode, self.reports()), (2, {}), second)

    def test_any_other_file_stays(self):
        (self.scratch / "r.json").write_text('{"mine": 1}')
        self.conform("run", *ALL, "--", "./absent")
        self.assertEqual(list(self.reports().values()), [b'{"mine": 1}'])

    def test_times(self):
        self.compile(DELIVERY + "    2s 2 message late\n")
        self.play(*ALL[2:], command=mock("hide-event", "message"), status=1)
        suite = ElementTree.parse(self.scratch / "r.xml").find("testsuite")
        self.assertGreater(float(suite.get("time")), 0)
        self.assertEqual(suite.get("time"), suite.find("testcase").get("time"))
        page = (self.scratch / "r.html").read_text(encoding="utf-8")
        self.assertLess(page.index('href="#cause-1"'), page.index("<section"))
        self.assertIn("2000 ms", page)
        self.assertNotRegex(Page(page[page.index("<section"):page.index("<p>Rerun")]).text, r"\d(us|ms|s)\b")


class Matrix(CaseTest):
    def save(self, name, report):
        (self.scratch / name).write_text(json.dumps(report), encoding="utf-8")

    def test_a_cell_for_each_implementation_and_requirement(self):
        self.compile(DELIVERY)
        self.save("good", self.play())
        bad = self.play(command=mock("hostile", "message"), status=1)
        self.save("bad", bad)
        del bad["causes"]  # as the first release wrote it
        bad["requirements"] = [{"id": "<i>NEW-1", "level": "<b>", "verdict": "pass"}]
        self.save("<u>other", bad)
        done = self.conform("matrix", "good", "bad", "<u>other")
        self.assertEqual(done.returncode, 0, done.stderr)
        for name, cells in [("DELIVER-1", ["pass", "fail", "untested"]), ("NEW-1", ["untested", "untested", "pass"])]:
            row = next(line for line in done.stdout.splitlines() if name + "<" in line and "cell" in line)
            self.assertEqual(re.findall(r'class="cell (\w+)', row), cells)
        page = Page(done.stdout)
        self.assertFalse(page.tags & {"script", "i", "b", "u"})
        self.assertLessEqual(set(page.links), page.ids)
        self.assertIn("<script>alert(1)</script>", page.text)

    def test_what_is_no_report_is_refused(self):
        self.compile(DELIVERY)
        good = self.play()
        for content, message in [([], "not a JSON report"), (good | {"report_version": 2}, "report_version"),
                                 (good | {"requirements": [3]}, "requirement 1 lacks")]:
            self.save("input", content)
            self.assert_refused(self.conform("matrix", "report.json", "input"), "input", message)
        self.assert_refused(self.conform("matrix", RELAY), "not JSON")
        self.assert_refused(self.conform("matrix", "mine"), "directory")
        self.assert_refused(self.conform("matrix", "report.json", "--html", "report.json"), "overwrite")
        self.assertEqual(json.loads((self.scratch / "report.json").read_text(encoding="utf-8")), good)


if __name__ == "__main__":
    unittest.main()
