"""Each operator must make the fault that it names and no other, and the scores must count what they claim."""
import contextlib
import io
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from mutation import generated, program, reading, results  # noqa: E402
from mutation.patches import MutantError  # noqa: E402

try:
    from mutation import operators
except ImportError:
    operators = None

HEAD = "#include <stdbool.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
MAIN = 'int main(int n, char **v) { printf("%ld", (long)f(atol(v[1]), atol(v[2]))); }\n'


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)


@unittest.skipUnless(operators, "needs python3-clang")
class Operators(InFolder):
    def rewrite(self, body, before=""):
        (self.folder / "f.c").write_text(f"{HEAD}{before}\nlong f(uint32_t a, uint32_t b) {{ {body} }}\n")
        return operators.rewrite(self.folder / "f.c", "i3p/f", ["-std=c11"])

    def build(self, body, before=""):
        self.mutants, text = self.rewrite(body, before)
        (self.folder / "m.c").write_text(text + MAIN)
        subprocess.run(["cc", "-w", "-std=c11", "-D_DEFAULT_SOURCE", "-DMUTANT_FIRST=0", "-Wl,--wrap=write",
                        "-include", program.SWITCH.with_suffix(".h"), program.SWITCH, "m.c"],
                       cwd=self.folder, check=True)

    def call(self, a, b, **variables):
        run = subprocess.run([self.folder / "a.out", str(a), str(b)], capture_output=True, text=True,
                             env={**os.environ, **variables})
        return run.stderr.strip() or int(run.stdout)

    def changes(self, a, b):
        """The result with no mutant on, and that of each mutant that changes it."""
        plain = self.call(a, b)
        found = {f"{mutant.operator} {mutant.text}": self.call(a, b, GHOST_MUTANT=str(number))
                 for number, mutant in enumerate(self.mutants)}
        return plain, {name: value for name, value in found.items() if value != plain}

    def test_comparisons_and_their_coverage(self):
        self.build("return a < b;")
        self.assertEqual(self.changes(3, 3), (0, {"lt-to-le a < b": 1}))
        self.assertEqual(self.changes(3, 65536), (1, {"narrow-to-16 a < b": 0}))
        coverage = self.folder / "coverage"
        coverage.write_bytes(bytes(3))
        self.assertEqual(self.call(3, 3, GHOST_MUTANT_COVERAGE=str(coverage)), 0)
        self.assertEqual(list(coverage.read_bytes()), [3, 1, 0])

    def test_arithmetic_keeps_precedence(self):
        self.build("return a + b * 3;")
        self.assertEqual(self.changes(100, 5), (115, {"add-to-sub a + b * 3": 85, "mul-to-add b * 3": 108,
                                                      "plus-one 3": 120, "minus-one 3": 110}))

    def test_logic(self):
        self.build("return a && /* why */ b;")
        self.assertEqual(self.changes(0, 7), (0, {"and-to-or a && b": 1, "operand-true a": 1}))
        self.assertEqual(self.changes(7, 0), (0, {"and-to-or a && b": 1, "operand-true b": 1}))
        self.build("return a || b++, b;")
        self.assertEqual(self.changes(1, 7), (7, {"or-to-and a || b++": 8, "operand-false a": 8}))

    def test_statements_and_conditions_keep_their_else(self):
        self.build("if (a) b += a; else b++; return b;")
        self.assertEqual(self.changes(65538, 70000), (135538, {
            "force-false a": 70001, "drop b += a": 70000, "negate b += a": 4462, "narrow-to-16 b += a": 70002}))
        self.assertEqual(self.changes(0, 1), (2, {"force-true a": 1, "drop b++": 1}))

    def test_a_hang_and_a_crash_are_announced(self):
        self.build("while (a) a--; return b ? *(volatile int *)NULL : true;")
        broken = "the mutant crashed or hung"
        self.assertEqual(self.changes(1, 0), (1, {"drop a--": broken, "force-true b": broken, "flip true": 0}))

    def test_what_must_stay_constant_is_left(self):
        self.build("static int s = 1; int t[2] = {[1] = 4}, *p = 0; EACH(a) switch (b) { case 2: return t[s]; }"
                   "return !p;", "#define EACH(n) for (int i = 0; i < n; i++)")
        self.assertEqual({mutant.text for mutant in self.mutants}, {"4"})
        self.assertEqual(self.call(1, 2), 4)

    def test_names_are_distinct_and_survive_other_edits(self):
        old = [mutant.name for mutant in self.rewrite("a++; a++; return a < 2;")[0]]
        new = [mutant.name for mutant in self.rewrite("b = 2; a++;\na++; return a<2;", "int g(void) { return 2; }")[0]]
        self.assertEqual(len(set(old)), 5)
        self.assertLess(set(old), set(new))


class Scores(InFolder):
    MUTANTS = [program.Generated(f"i3p/link/f{number // 2}/drop-{number}", "drop", 1, "x", "") for number in range(40)]

    def judge(self, outcomes, lines):
        (self.folder / "reading").write_text("ghost-survivors 1\n" + lines)
        tried = [(mutant, results.Result(mutant.name, outcome, "")) for mutant, outcome in zip(self.MUTANTS, outcomes)]
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            holds = reading.print_scores(tried, reading.read_labels(self.folder / "reading"), False)
        return holds, printed.getvalue()

    def test_only_an_excuse_raises_the_score(self):
        outcomes = [results.FAILED, results.CRASHED, results.ERROR, results.NOT_REACHED]
        self.assertFalse(self.judge(outcomes, "")[0])
        holds, text = self.judge(outcomes, "i3p/link/f1 allowed tuning\ni3p/link/f1/drop-2 open no case\n")
        self.assertTrue(holds)
        self.assertIn("Raw score: 2 of 4 caught", text)
        self.assertIn("After the reading: 2 of 3 caught", text)

    def test_a_wrong_reading_is_refused(self):
        self.assertFalse(self.judge([results.FAILED], "i3p/link/f0/drop-0 equivalent same\n")[0])
        with self.assertRaisesRegex(MutantError, "reading:2: expected a name"):
            self.judge([], "i3p/link/f0 allowed\n")

    def test_a_sample_depends_on_names_and_seed_alone(self):
        sample = generated.draw(self.MUTANTS, [], 10, 1)
        self.assertEqual(generated.draw([m for m in self.MUTANTS[::-1] if m != sample[0]], [], 5, 1), sample[1:6])
        self.assertNotEqual(generated.draw(self.MUTANTS, [], 10, 2), sample)

    def test_a_sample_can_go_on_where_another_ended(self):
        first, second = generated.draw(self.MUTANTS, [], 10, 1), generated.draw(self.MUTANTS, [], 5, 1, skip=10)
        self.assertEqual(first + second, generated.draw(self.MUTANTS, [], 15, 1))

    def test_a_sample_is_filled_up_for_those_left_out(self):
        sample = generated.draw(self.MUTANTS, [], 10, 1)
        others = [mutant for mutant in sample if mutant.function != sample[0].function]
        self.assertEqual(generated.draw(self.MUTANTS, [], len(others), 1, [sample[0].function]), others)
        with self.assertRaisesRegex(MutantError, "no generated mutant matches 'nothing'"):
            generated.draw(self.MUTANTS, [], 10, 1, ["nothing"])

    def test_results_outlast_a_run_that_was_cut_short(self):
        file, result = self.folder / "results", results.Result("m", results.SURVIVED, "x", played=["c"])
        results.Results(file, False).keep(result)
        file.write_text(file.read_text() + '{"name": "cut')
        self.assertEqual(results.Results(file, False).by_name, {"m": result})
        self.assertEqual(results.Results(file, True).by_name, {})


if __name__ == "__main__":
    unittest.main()
