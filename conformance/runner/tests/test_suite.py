"""The cases that come with the program."""
import json
import unittest

from programs import SOURCE, run

CASES = SOURCE / "pcaps"


class Suite(unittest.TestCase):
    def test_each_case_is_what_its_script_gives_byte_for_byte(self):
        done = run("ghost-conform", "compile", "--check", CASES)
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_each_must_has_a_case(self):
        listed = json.loads(run("ghost-conform", "list", "--quick", "--json", "-").stdout)["requirements"]
        musts = [each for each in listed if each["strength"] == "MUST"]
        self.assertTrue(musts)
        self.assertEqual([each["id"] for each in musts if not each["cases"]], [])


if __name__ == "__main__":
    unittest.main()
