"""Every link between the project's pages leads to a file, and to a heading that it has."""
import re
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PAGES = [SOURCE / "README.md"]
PAGES += [page for part in ("docs", "spec", "conformance") for page in (SOURCE / part).rglob("*.md")]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Links(unittest.TestCase):
    def test_links_lead_somewhere(self):
        links = [(page, *link) for page in PAGES for link in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", prose(page))]
        self.assertGreater(len(links), len(PAGES))
        for page, path, anchor in links:
            with self.subTest(page=str(page.relative_to(SOURCE)), link=f"{path}#{anchor}"):
                target = page.parent / path if path else page
                self.assertTrue(target.exists())
                if anchor:
                    self.assertIn(anchor, anchors(target))


if __name__ == "__main__":
    unittest.main()
