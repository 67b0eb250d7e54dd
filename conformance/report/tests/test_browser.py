"""The page in Chromium, used as a reader would."""
import json
import re
import shutil
import subprocess
import sys
import unittest

import pages
from programs import SKIPPED, run

try:
    import browser
    from selenium.webdriver import ActionChains, Keys
    from selenium.webdriver.common.by import By
    from selenium.webdriver.support.ui import Select
except ImportError:
    browser = None

driver = None


def setUpModule():
    global driver
    driver = browser.start()
    unittest.addModuleCleanup(driver.quit)


def find(selector):
    return driver.find_element(By.CSS_SELECTOR, selector)


def each(selector, expression="each.textContent"):
    return driver.execute_script(f"return [...document.querySelectorAll(arguments[0])].map(each => {expression})",
                                 selector)


def text(selector):
    return each(selector)[0]


def press(*keys):
    ActionChains(driver).send_keys(*keys).perform()


def cursor():
    return float(text("#capture-time").split()[0])


def zoom():
    """The share of the game that is in sight."""
    return each(".zoomed", "parseFloat(each.style.width)")[0] / 100


def go_to(seconds):
    driver.execute_script("arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))",
                          find("#cursor"), seconds * 1e6)


def cell(grid, row, column):
    return text(f"#{grid} tbody tr:nth-child({row}) td:nth-of-type({column})")


def show_links(measure):
    driver.execute_script("arguments[0].click()", driver.find_element(By.XPATH, f"//button[.='{measure}']"))


class PageTest(unittest.TestCase):
    def open(self, capture, status=0, fragment="", **look):
        self.page = pages.page_of(capture, status)
        browser.look(driver, **look)
        driver.get_log("performance")
        browser.open_page(driver, self.page, fragment)

    def tearDown(self):
        self.assertEqual(driver.get_log("browser"), [])
        events = [json.loads(entry["message"])["message"] for entry in driver.get_log("performance")]
        requests = {event["params"]["request"]["url"] for event in events
                    if event["method"] == "Network.requestWillBeSent"}
        self.assertEqual({url for url in requests if not url.startswith(("data:", "about:", "chrome:"))},
                         {self.page.as_uri()})
        self.assertNotRegex(driver.execute_script("return document.body.innerText"), r"NaN|undefined|null|Infinity")
        self.assertLessEqual(*driver.execute_script("return [document.documentElement.scrollWidth, innerWidth]"))


class Tour(PageTest):
    """Links take 3 ms. Peers 1 and 3 are cut off from 1 s to 2.5 s, and those of peer 4 take 60 ms from 3 s to 4 s."""

    def setUp(self):
        self.open(pages.tour())

    def assert_one_cursor(self):
        lines = each(".cursor-line", "each.style.left")
        self.assertEqual((len(lines), len(set(lines))), (7, 1))

    def test_a_headline_leads_into_the_pictures(self):
        incident = pages.description_of(self.page)["incidents"][0]
        go_to(7)
        find(".incident a").click()
        self.assertAlmostEqual(cursor(), incident["time"] / 1e6, delta=0.001)
        self.assertLess(zoom(), 0.5)
        self.assertLess(each("#controls", "each.getBoundingClientRect().top")[0], 2)
        self.assertRegex(text("#arena-detail"), "peer 1 plays with 2 and 3; has booted 4")
        self.assertIn("DROP peer 4", text(".rung[aria-current]"))
        self.assertEqual(text("#events [aria-current] code"), f"frame.number == {incident['keyPacket']}")
        self.assertIn(incident["replay"], each(".incident code"))
        self.assertIn("over its threshold", text("#round-trips-detail"))

    def test_the_pictures_show_what_the_network_did(self):
        go_to(3.8)
        show_links("Delay")
        self.assertEqual([cell("links", 1, 2), cell("links", 1, 4), cell("links", 4, 2)], ["3.0", "60", "60"])
        self.assertIn("takes 120 ms", text("#round-trips-detail"))
        self.assertEqual(cell("matrix", 1, 5), "·")
        self.assertRegex(cell("matrix", 1, 4), r"^\d+\n−[3-9]$")
        show_links("Loss")
        go_to(3.06)
        self.assertNotIn("down", text("#links"))
        go_to(2.4)
        self.assertEqual([cell("links", 1, 3), cell("links", 3, 1), cell("links", 1, 2)], ["down", "down", "0%"])
        self.assertRegex(text(".lane button span"), "^6[23] fps")

    def test_a_drag_or_click_in_one_chart_moves_all(self):
        def pictures():
            return each("#lanes canvas, #ruler canvas, #round-trips canvas", "each.toDataURL()")
        before = pictures()
        lane = find(".lane .u-over")
        width = lane.size["width"]
        ActionChains(driver, 0).move_to_element(lane).click_and_hold().move_by_offset(width // 8, 0) \
            .move_by_offset(width // 8, 0).release().perform()
        self.assertAlmostEqual(zoom(), 0.25, delta=0.02)
        self.assertTrue(all(old != new for old, new in zip(before, pictures())))
        driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", find("#round-trips"))
        ActionChains(driver, 0).click(find("#round-trips .u-over")).perform()
        self.assertAlmostEqual(cursor(), 5, delta=0.1)
        self.assert_one_cursor()

    def test_it_works_by_keyboard(self):
        start = cursor()
        press(Keys.RIGHT, Keys.RIGHT, Keys.LEFT, "+", "+")
        self.assertAlmostEqual(cursor(), start + 0.04, delta=0.002)
        self.assertAlmostEqual(zoom(), 0.25)
        self.assert_one_cursor()
        press("0", Keys.TAB, Keys.ENTER)
        self.assertEqual(cursor(), start)
        self.assertLess(zoom(), 0.5)
        find("#links table").send_keys(Keys.DOWN, Keys.LEFT)
        self.assertEqual((each("#peer, #other", "each.value"), cursor()), (["2", "3"], start))
        find("#ladder").send_keys(Keys.DOWN)
        self.assertEqual(each(".rung.key + .rung", "each.ariaCurrent"), ["true"])

    def test_it_plays_and_pauses(self):
        go_to(0.5)
        arena = each("#arena canvas", "each.toDataURL()")
        Select(find("#speed")).select_by_value("0.1")
        find("#play").click()
        browser.wait_for(driver, "document.getElementById('cursor').value > 540000")
        press(Keys.SPACE)
        paused = cursor()
        driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
        self.assertEqual((cursor(), text("#play")), (paused, "Play"))
        self.assertNotEqual(each("#arena canvas", "each.toDataURL()"), arena)


class OtherCaptures(PageTest):
    def test_a_healthy_game_in_a_narrow_dark_window(self):
        self.open(pages.healthy(), width=400, scheme="dark")
        self.assertEqual(text("h1"), "Nothing went wrong")
        self.assertFalse(find("#ladder").is_displayed())
        self.assertIn("takes 10 ms", text("#round-trips-detail"))

    def test_a_bystander_that_starts_late(self):
        self.open(pages.part_of(pages.tour("--host", 3), "late.pcapng", slice(800, None)), fragment="#incident-1")
        self.assertRegex(text("#limits"), "(?s)one host.*joining|one host.*starts after")
        self.assertTrue(each(".rung.key"))
        self.assertLess(zoom(), 1)

    def test_a_wait_covers_the_time_that_it_lasted(self):
        self.open(pages.simulate("stutter", "peers 3", "duration 4s", "seed 3", "world 5", "speed 5%", pages.LINKS,
                                 "set all threshold 500ms", "at 3s link 2 and all delay 100ms"))
        self.assertIn("stuttered", text(".incident h3"))
        self.assertRegex(text("#events"), r"Peer 1 (waited|had \d+ waits of up to) \d+ ms for peer 2")
        for seconds in 3.4, 3.45, 3.5:
            go_to(seconds)
            self.assertRegex(text(".lane button span"), r"^[4-6] fps · (19|20)\d ms")

    def test_i3p_alone_with_loss_one_way(self):
        self.open(pages.simulate("i3p", "peers 3", "duration 4s", "game mode i3p", "broadcast 50 bytes every 20ms",
                                 pages.LINKS, "link 1 to 2 loss 30%"))
        go_to(3.9)
        self.assertFalse(find("#arena").is_displayed())
        self.assertEqual(text(".lane:nth-child(3) button span"), "50 messages/s")
        self.assertAlmostEqual(int(cell("links", 1, 2).rstrip("%")), 30, delta=15)
        self.assertEqual(cell("links", 2, 1), "0%")

    def test_a_pipelined_game(self):
        capture = pages.simulate("internet-60", options=("--duration", "2s"))
        self.open(capture, status=run("ghost-conform", "why", capture).returncode)
        go_to(1.5)
        self.assertIn("in flight", text("#facts"))
        frames, wait = map(int, re.findall(r"\d+", text(".lane button span")))
        self.assertAlmostEqual(frames, 62, delta=3)
        self.assertGreaterEqual(wait, 50)
        self.assertIn("plays with", text("#arena-detail"))

    def test_a_crowd(self):
        self.open(pages.simulate("crowd", "peers 32", "duration 700ms", "game frame_period 50ms", "world 200",
                                 "set all threshold 1s", pages.LINKS))
        go_to(0.65)
        self.assertEqual((len(each("#lanes .lane")), len(each("#links .dense td"))), (32, 32 * 32))
        self.assertIn("plays with 31 peers", text("#arena-detail"))

    def test_several_games(self):
        self.open(pages.joined("two.pcapng", pages.healthy(), pages.cheat()), status=1)
        self.assertEqual((len(each("#lanes .lane")), len(each("#game option"))), (3, 2))
        self.assertIn("Peer 2 broke", text("#events"))
        games = Select(find("#game"))
        games.select_by_index(1 - each("#game", "each.selectedIndex")[0])
        self.assertEqual(len(each("#lanes .lane")), 2)
        find(".incident a").click()
        self.assertEqual(len(each("#lanes .lane")), 3)

    def test_the_server_alone_does_not_show_a_healthy_game(self):
        self.open(pages.tour("--host", 0), status=4)
        self.assertEqual(text("h1"), "Too little to tell")
        self.assertIn("No whole datagram", text(".warning"))

    def test_a_frozen_host_does_not_see_the_others_freeze(self):
        """A game's own recording has each datagram at the time that it was read."""
        self.open(pages.retimed(pages.freeze(2), "read-late.pcapng", lambda time: 3 if 2 < time < 3 else time))
        go_to(2.6)
        still, *running = sorted(int(reading.split()[0]) for reading in each(".lane button span"))
        self.assertEqual(still, 0)
        self.assertGreater(min(running), 20)
        go_to(3.05)
        self.assertLess(sorted(int(reading.split()[0]) for reading in each(".lane button span"))[1], 100)

    @unittest.skipUnless(shutil.which("tshark"), "needs tshark")
    def test_the_filters_of_several_files_work_in_one_of_them(self):
        parts = [pages.part_of(pages.tour(), "start.pcapng", slice(3000)),
                 pages.part_of(pages.tour(), "middle.pcapng", slice(3000, 3800))]
        self.open(parts)
        incident = pages.description_of(self.page)["incidents"][0]
        self.assertIn("--annotate", text("#merged code"))
        for selector in ".incident .copyable:nth-of-type(2)", "#events [aria-current]", "#ladder-filter":
            by_time = text(f"{selector} code").partition(" && i3p")[0]
            found = subprocess.run(["tshark", "-r", parts[1], "-Y", by_time, "-Tfields", "-eframe.number"],
                                   capture_output=True, text=True).stdout.split()
            self.assertIn(str(incident["keyPacket"] - 3000), found)
            self.assertLess(len(found), 790)

    def test_no_traffic(self):
        self.open(pages.part_of(pages.healthy(), "empty.pcapng", slice(0)), status=3)
        self.assertEqual(text("h1"), "No Ghost/I3P traffic")
        self.assertFalse(find("#pictures").is_displayed())

    def test_text_from_a_capture_stays_text(self):
        name = "<img src=x onerror=alert(1)>'\"{{values}}&amp;.pcapng"
        comment = "--></script><script>document.body.remove()</script><b id=planted>"
        self.open(pages.with_comment(pages.cheat(), name, comment.encode() + b"\xff\x1b"), status=1)
        self.assertIn(name, text("#subtitle"))
        self.assertIn(comment + r"\xff\x1b", text("#facts"))
        self.assertEqual(each("img, #planted"), [])


if __name__ == "__main__":
    if not browser or not shutil.which("chromedriver"):
        print("This needs chromium, chromium-driver and python3-selenium")
        sys.exit(SKIPPED)
    unittest.main()
