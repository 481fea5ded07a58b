"""Headless Chromium, driven as a user would: by what the page shows. Every wait is for a condition."""
import base64
import os
import shutil
import time

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

PATIENCE_S = 60
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--hide-scrollbars",
         "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def eventually(condition, what):
    """Gives the condition's first true value. `what` is called to say what was there instead."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain: {what()}"
        time.sleep(0.1)
    return value


class Browser:
    def __init__(self, downloads):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.driver.set_script_timeout(PATIENCE_S)
        self.run = self.driver.execute_script
        self.devtools("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(downloads))
        self.resize(1280, 800)

    def devtools(self, command, **parameters):
        return self.driver.execute_cdp_cmd(command, parameters)

    def resize(self, width, height, scale=1):
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=scale,
                      mobile=False)

    def prefer(self, scheme):
        self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def open(self, url):
        """Loads the page afresh, even where only the part after the # differs."""
        self.driver.get("about:blank")
        self.driver.get(url)

    def go(self, view):
        self.run("location.hash = arguments[0]", view)
        self.settle()

    def settle(self):
        """Returns once the page has been drawn again."""
        self.run("return new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(one => one.textContent)", selector)

    def sees(self, selector, text=""):
        """Waits for such an element with that text in it, and gives all of its text."""
        found = eventually(lambda: [shown for shown in self.texts(selector) if text in shown],
                           lambda: f"{selector} with {text!r} in {self.texts('body')[0][:3000]!r}")
        return found[0]

    def rows(self, label):
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".map(row => [...row.cells].map(cell => cell.textContent))",
                        f"table[aria-label='{label}'] tbody tr")

    def find(self, selector, text=""):
        self.sees(selector, text)
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".find(one => one.textContent.includes(arguments[1]))", selector, text)

    def click(self, selector, text=""):
        element = self.find(selector, text)
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()
        self.settle()

    def type(self, selector, *keys):
        self.sees(selector)
        self.driver.find_element(By.CSS_SELECTOR, selector).send_keys(*keys)
        self.settle()

    def ask(self, sql):
        """Starts a query in the console."""
        self.go("sql")
        self.type("textarea", Keys.CONTROL, "a")
        self.devtools("Input.insertText", text=sql)
        self.type("textarea", Keys.CONTROL, Keys.ENTER)

    def errors(self):
        """What the console has shown since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]

    def screenshot(self, file):
        self.settle()
        file.write_bytes(base64.b64decode(self.devtools("Page.captureScreenshot")["data"]))
