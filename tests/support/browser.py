"""A report in Chromium or Firefox, driven as a reader would use it."""

import os
import shutil
import subprocess
from urllib.parse import urlencode

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

DRIVERS = {"chromium": "chromedriver", "firefox": "geckodriver"}
WIDE, PHONE = (1440, 900), (360, 740)

_CHROMIUM_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--disable-background-networking"),
    *("--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"),
)


def start_browser(name, downloads):
    """Start a browser that looks up no host. The driver is named, so Selenium downloads none."""
    os.environ.update(SE_OFFLINE="true", SE_AVOID_STATS="true")
    driver = shutil.which(DRIVERS[name])
    if name == "chromium":
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium") or ""
        for flag in (*_CHROMIUM_FLAGS, *["--no-sandbox"] * (os.geteuid() == 0)):
            options.add_argument(flag)
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        options.enable_bidi = True
        return webdriver.Chrome(options, webdriver.ChromeService(driver))
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox") or ""
    options.add_argument("--headless")
    options.preferences.update(
        {
            "network.dns.disabled": True,
            "browser.download.folderList": 2,
            "browser.download.dir": str(downloads),
            "browser.download.alwaysOpenPanel": False,
            "browser.download.viewableInternally.enabledTypes": "",
        }
    )
    options.enable_bidi = True
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


class Page:
    """`errors` collects what the page's scripts throw."""

    def __init__(self, driver, downloads):
        self.driver, self.downloads, self.errors = driver, downloads, []
        driver.script.add_javascript_error_handler(lambda error: self.errors.append(error.text))

    def open(self, out, size=WIDE, **choices):
        self.driver.get("about:blank")
        self.resize(size)
        self.driver.get(f"{(out / 'report.html').as_uri()}#{urlencode(choices)}")
        return self

    def resize(self, size):
        viewport = dict(zip(("width", "height"), size, strict=True))
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=viewport)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def until(self, condition):
        return WebDriverWait(self.driver, 15, 0.05).until(lambda _: condition())

    def find(self, selector, text=None):
        """Return the first element that matches, and has this text if one is given, in the middle of the window."""
        script = """
            const [selector, text] = arguments;
            const found = [...document.querySelectorAll(selector)].find((each) => !text || each.textContent === text);
            found?.scrollIntoView({ block: "center" });
            return found;"""
        return self.until(lambda: self.run(script, selector, text))

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].filter((each) => !each.closest('[hidden]'))"
        return self.run(script + ".map((each) => each.textContent)", selector)

    def text(self, selector):
        return " ".join(self.texts(selector))

    def rows(self, table):
        """Return the rows of the first table in an element, each as a dictionary by heading."""
        script = """
            const rows = [...document.querySelector(arguments[0] + " tbody").rows];
            const entry = (cell) => [cell.dataset.heading, cell.textContent];
            return rows.map((row) => Object.fromEntries([...row.cells].map(entry)));"""
        return self.run(script, table)

    def facts(self):
        return dict(zip(self.texts("#panel dt"), self.texts("#panel dd"), strict=True))

    def click(self, selector, text=None):
        self.find(selector, text).click()

    def pick(self, within, label, text):
        self.find(within)
        Select(self.driver.find_element(By.CSS_SELECTOR, f"{within} [aria-label='{label}']")).select_by_visible_text(
            text
        )

    def press(self, *keys):
        ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def middle(self, selector, index=0):
        """Return the middle of an element of a figure, from the middle of that figure's drawing."""
        script = """
            const shape = document.querySelectorAll(arguments[0])[arguments[1]];
            const [own, all] = [shape, shape.closest(".plot")].map((each) => each.getBoundingClientRect());
            return [own.x + own.width / 2 - all.x - all.width / 2, own.y + own.height / 2 - all.y - all.height / 2];"""
        return [round(value) for value in self.run(script, selector, index)]

    def mouse_at(self, figure, point):
        return ActionChains(self.driver, duration=0).move_to_element_with_offset(self.find(f"#{figure} .plot"), *point)

    def hover(self, figure, point):
        self.mouse_at(figure, point).perform()
        return self.texts(f"#{figure} .tip div")

    def save(self, figure, form):
        self.click(f"#{figure} button", form.upper())
        file = self.until(
            lambda: next((file for file in self.downloads.glob(f"*.{form}") if file.stat().st_size), None)
        )
        content = file.read_bytes()
        file.unlink()
        return content


def shell_words(command):
    """Return the arguments that a shell gives to `graphdist` when the command is pasted."""
    script = "graphdist() { printf '%s\\0' \"$@\"; }\n" + command
    return subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True).stdout.split("\0")[:-1]
