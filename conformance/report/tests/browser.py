"""Headless Chromium, with no way to the network."""
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.ui import WebDriverWait


def start():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    # Chromium's sandbox does not start as root or in most containers. It opens only pages that the test made.
    for argument in ("--headless=new", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
                     "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def look(driver, width=1280, height=900, scheme="light"):
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                           {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                           {"features": [{"name": "prefers-color-scheme", "value": scheme}]})


def wait_for(driver, expression):
    return WebDriverWait(driver, 60, 0.05).until(lambda _: driver.execute_script(f"return {expression}"))


def open_page(driver, path, fragment=""):
    """Gives the milliseconds until it was drawn."""
    driver.get("about:blank")
    driver.get(path.as_uri() + fragment)
    return int(wait_for(driver, "document.body.dataset.openedIn"))
