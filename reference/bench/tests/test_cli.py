"""ghost-bench as its users call it. Every figure checked here is in virtual time."""
import json
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from programs import run

BASELINES = ["--system", "enet", "--system", "repeat"]


def transport(*arguments):
    result = run("ghost-bench", "transport", "--json", "-", *BASELINES, *arguments)
    if result.returncode != 0:
        raise AssertionError(result.stderr)
    rows = json.loads(result.stdout)["transport"]
    for row in rows:
        del row["cpu_ns_per_message"]
    return {(row["name"], row["system"]): row for row in rows}


class TransportTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def scenario(self, name, lines):
        path = self.folder / f"{name}.scenario"
        path.write_text(f"ghost-scenario 1\npeers 2\nduration 1s\n{lines}\n", encoding="utf-8")
        return path

    def test_baselines_behave_as_their_designs_predict(self):
        rows = transport("--duration", "5s")
        for system in ("enet", "repeat"):
            self.assertAlmostEqual(rows["clean", system]["p99_ms"], 33.96, delta=0.05)
            self.assertEqual(rows["loss5", system]["delivered"], 1)
            self.assertEqual(rows["outages", system]["delivered"], 1)
            self.assertAlmostEqual(rows["cut", system]["delivered"], 27 / 28)
        # ENet sends each message once and acknowledges it; repeating sends it for a round trip.
        self.assertAlmostEqual(rows["clean", "enet"]["bytes_ratio"], 1.8, delta=0.05)
        self.assertAlmostEqual(rows["clean", "repeat"]["bytes_ratio"], 5.5, delta=0.3)
        self.assertGreater(rows["loss5", "enet"]["p99_ms"], 30 + 60)
        self.assertAlmostEqual(rows["loss5", "repeat"]["p99_ms"], 34 + 16, delta=1)

    def test_the_default_policy_meets_its_targets_on_every_network(self):
        targets = {"clean": (34, 2.5), "loss5": (55, 4.6), "loss20": (85, 6.7), "outages": (90, 3.7),
                   "cut": (75, 3.7), "bursts": (135, 5.0), "overhead": (34, 1.67)}
        scenarios = [word for name in targets for word in ("--scenario", name)]
        result = run("ghost-bench", "--json", "-", "--system", "scored", "--duration", "30s", *scenarios)
        rows = json.loads(result.stdout)["transport"]
        self.assertEqual([row["name"] for row in rows], list(targets))
        for row in rows:
            with self.subTest(row["name"]):
                self.assertLessEqual(row["p99_ms"], targets[row["name"]][0])
                self.assertLessEqual(row["bytes_ratio"], targets[row["name"]][1])
                self.assertEqual(row["delivered"], 1)

    def test_enet_serviced_once_a_frame_sends_fewer_bytes_later(self):
        rows = transport("--system", "enet-frame", "--scenario", "clean", "--scenario", "bursts", "--duration", "5s")
        # 100 bytes, 28 for IP and UDP, and ENet's 4 of header, 6 of command and 8 of acknowledgement.
        self.assertAlmostEqual(rows["clean", "enet-frame"]["bytes_ratio"], 1.46, delta=0.02)
        self.assertTrue(40 < rows["clean", "enet-frame"]["p99_ms"] <= 34 + 16)
        self.assertEqual(rows["bursts", "enet-frame"]["delivered"], 1)

    def test_overhead_follows_the_papers_formula(self):
        result = run("ghost-bench", "overhead", "--json", "-")
        overheads = {row["system"]: row["overhead"] for row in json.loads(result.stdout)["overhead"]}
        self.assertAlmostEqual(overheads["scored"], 0.83, delta=0.01)
        self.assertAlmostEqual(overheads["naive"], 0.96, delta=0.01)

    def test_trust_costs_a_mac_and_then_a_signature(self):
        result = run("ghost-bench", "trust", "--json", "-", "--duration", "200ms")
        ratios = {row["system"]: row["bytes_ratio"] for row in json.loads(result.stdout)["trust"]}
        self.assertAlmostEqual(ratios["keyed"] - ratios["scored"], 0.16, delta=0.04)
        self.assertGreater(ratios["signed"] - ratios["keyed"], 0.64)

    def test_the_seed_decides_the_figures(self):
        arguments = ["--scenario", "loss20", "--duration", "1s", "--seed"]
        self.assertEqual(transport(*arguments, 5), transport(*arguments, 5))
        self.assertNotEqual(transport(*arguments, 5), transport(*arguments, 6))

    def test_a_dead_network_with_an_odd_name(self):
        path = self.scenario("<é & b>", "broadcast 50 bytes every 20ms\ncut all")
        plot = self.folder / "plot.svg"
        row = transport("--scenario", path, "--plot", plot)["<é & b>", "enet"]
        self.assertEqual((row["delivered"], row["p99_ms"]), (0, None))
        self.assertLessEqual({"<é & b>", "enet", "repeat"}, set(ElementTree.parse(plot).getroot().itertext()))

    def test_a_wrong_call_gets_one_line(self):
        idle = self.scenario("idle", "")
        quick = ["transport", "--scenario", "clean", "--duration", "100ms"]
        for arguments, cause in [
            (["transprot"], "unknown section"),
            (["transport", "--system", "tcp"], "--system"),
            (["transport", "--scenario", "loss6"], "built-in"),
            (["transport", "--scenario", idle], "broadcast"),
            (["transport", "--scenario", idle, "--json", idle], "overwrite"),
            (["transport", "--scenario", self.scenario("bad", "link all loss 5")], "bad.scenario:4:"),
            ([*quick, "--json", self.folder / "missing" / "out.json"], "out.json"),
            ([*quick, "--plot", "/dev/full"], "/dev/full"),
        ]:
            with self.subTest(arguments):
                result = run("ghost-bench", *arguments)
                self.assertEqual((result.returncode, result.stderr.count("\n")), (2, 1), result.stderr)
                self.assertIn(cause, result.stderr)


if __name__ == "__main__":
    unittest.main()
