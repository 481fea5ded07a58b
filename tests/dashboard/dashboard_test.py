"""Chromium drives every view against the demo's live fleet. Usage: dashboard_test.py GRIDFOLD [unittest's options]

The command line is the oracle. The cases share the fleet and the browser, and those that kill nodes come last.
"""
import contextlib
import csv
import http.server
import importlib.util
import os
import re
import shutil
import signal
import sys
import tempfile
import threading
import unittest
from pathlib import Path

if not (shutil.which("chromium") and shutil.which("chromedriver") and importlib.util.find_spec("selenium")):
    print("SKIPPED: the dashboard's test needs chromium, chromium-driver and python3-selenium")
    sys.exit()

from browser import Browser, Keys, eventually
from demo import DAY_QUERY, SLOW_QUERY, Demo
from large_fleet import large_status, showing

GRIDFOLD = sys.argv.pop(1)
VIEWS = ["fleet", "fleet/town", "links", "jobs", "sql"]
SCRIPT = "<script>alert(1)</script>"
AWKWARD = [["2024-01-01T00:00:00.000000001Z", SCRIPT, "9223372036854775807", "-1.5"],
           ["2024-01-01T00:00:00.000000002Z", "=1+1", "-9007199254740993", "0.1"],
           ["2024-01-01T00:00:00.000000003Z", 'a, "b" ],[ \\ é', "-1", "2"]]


def setUpModule():
    global browser, demo, scratch
    scratch = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    (scratch / "demo").mkdir()
    demo = Demo(GRIDFOLD, scratch / "demo")
    unittest.addModuleCleanup(stop_demo)
    browser = Browser(scratch)
    unittest.addModuleCleanup(browser.driver.quit)
    demo.wait_until_served()


def stop_demo():
    assert demo.stop() == 0, "Ctrl-C is how the demo is meant to end"
    assert not list((scratch / "demo").iterdir()), "the demo has left its folder"


class Case(unittest.TestCase):
    def setUp(self):
        self.expected_errors = []
        if not browser.texts("#liveness"):
            browser.open(demo.link)
        browser.sees("#liveness", "Live")

    def tearDown(self):
        errors = [error for error in browser.errors() if not any(text in error for text in self.expected_errors)]
        self.assertEqual(errors, [])

    def download(self, name):
        browser.click("button", "Download CSV")
        file = scratch / name
        eventually(lambda: file.exists() and file.stat().st_size, lambda: list(scratch.iterdir()))
        text = file.read_text(encoding="utf-8-sig")
        file.unlink()
        return text


class Access(Case):
    def test_no_token_and_a_wrong_one_show_nothing(self):
        self.expected_errors = ["status of 401"]
        self.assertNotIn(demo.token, browser.driver.current_url)
        browser.click("button", "Sign out")
        browser.open(demo.url)
        browser.sees("h1", "Sign in")
        self.assertEqual(browser.run("return fetch('v1/status').then(answer => answer.status)"), 401)
        browser.type("#token", "0" * len(demo.token), Keys.ENTER)
        self.assertNotIn("town", browser.sees("body", "refused that token"))
        browser.type("#token", demo.token, Keys.ENTER)
        browser.sees("main", "town")

    def test_a_page_of_another_origin_gets_nothing(self):
        class BlankPage(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response_only(200)
                self.send_header("Content-Type", "text/html")
                self.end_headers()
                self.wfile.write(b"<!doctype html><title>elsewhere</title>")

        self.expected_errors = [demo.url]
        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), BlankPage) as server:
            threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
            browser.open(f"http://127.0.0.1:{server.server_port}/")
            server.shutdown()
        seen = browser.run("""
            const [url, token] = arguments;
            const headers = {Authorization: `Bearer ${token}`};
            const body = JSON.stringify({sql: "SELECT count(*) AS from_elsewhere FROM readings"});
            return Promise.all([
                fetch(`${url}/v1/status`),
                fetch(`${url}/v1/status`, {headers}),
                fetch(`${url}/v1/jobs`, {method: "POST", headers, body}),
                fetch(`${url}/v1/jobs`, {method: "POST", mode: "no-cors", credentials: "include", body}),
            ].map(call => call.then(answer => answer.text(), () => "")))""", demo.url, demo.token)
        self.assertEqual(seen, [""] * 4)
        self.assertNotIn("from_elsewhere", str(demo.table("jobs")))


class Console(Case):
    def test_awkward_values_stay_exact_and_stay_text(self):
        with open(scratch / "awkward.csv", "w", encoding="utf-8") as file:
            csv.writer(file).writerows([["ts", "meter", "pulses", "kw"], *AWKWARD])
        demo.at("village", "import", "awkward", scratch / "awkward.csv", "--key", "meter")
        # An import keeps digits that no DOUBLE holds as text.
        browser.ask("SELECT ts, meter, CAST(pulses AS BIGINT) AS pulses, kw FROM awkward "
                    f"WHERE meter <> '{SCRIPT}?' ORDER BY ts")
        browser.sees("h2", "3 rows complete")
        self.assertEqual(browser.rows("Answer"), AWKWARD)

        browser.type(".plot", Keys.HOME)
        browser.sees(".readout", f"{SCRIPT}-1.5")
        browser.type(".plot", Keys.ARROW_RIGHT)
        self.assertIn("=1+10.1", browser.sees(".readout", AWKWARD[1][0]))
        self.assertEqual(browser.texts(".across span"), [":00.000000001", ":00.000000002", ":00.000000003"])

        saved = self.download("gridfold.csv")
        self.assertEqual([row[1] for row in csv.reader(saved.splitlines())], ["meter", SCRIPT, "'=1+1", AWKWARD[2][1]])
        self.assertIn(",9223372036854775807,-1.5\n", saved)
        self.assertIn(",-9007199254740993,0.1\n", saved)

        browser.go("jobs")
        browser.sees("td", SCRIPT)
        self.assertEqual(browser.texts("body script"), [])

    def test_errors_are_shown_and_nothing_is_deleted(self):
        self.expected_errors = ["status of 400", "status of 403"]
        browser.ask(f"SELECT voltz, '{SCRIPT}' FROM readings")
        self.assertIn(SCRIPT, browser.sees(".notice", "no column voltz"))
        browser.ask("DROP TABLE readings")
        browser.sees(".notice", "may only read")
        self.assertIn({"name": "readings"}, demo.table("sql", "SHOW TABLES"))

    def test_a_chart_has_a_line_for_each_feeder(self):
        browser.ask(DAY_QUERY)
        browser.sees(".plot")
        self.assertEqual(browser.texts(".readout bdi"), ["f1", "f2", "f3", "f4"])
        self.assertIn("9 Jan", browser.texts(".across span"))
        browser.type(".plot", Keys.END)
        last = demo.table("sql", DAY_QUERY)[-4:]
        self.assertEqual(list(map(float, browser.texts(".readout strong"))), [row["volts"] for row in last])

    def test_rows_are_bounded_but_the_download_has_all(self):
        browser.ask("SELECT ts, kw FROM readings WHERE meter = 'm1000' ORDER BY ts")
        browser.sees("h2", "The first 10,000 rows")
        browser.click("button", "Next")
        self.assertEqual(browser.rows("Answer")[0][0], "2024-01-08T00:50:00Z")
        self.assertEqual(len(self.download("gridfold.csv").splitlines()), 1 + 14 * 1440)


class Fleet(Case):
    def test_nodes_data_and_sources(self):
        browser.go("fleet")
        browser.sees(".tile", "4 of 4")
        eventually(lambda: demo.status()["coordinator"] in browser.sees(".tile", "Coordinator"), demo.status)
        rows = demo.table("sql", "SELECT count(*) AS n FROM readings WHERE node = 'town'")[0]["n"]
        browser.click("table a", "town")
        browser.sees("table[aria-label=Data]", f"{rows:,}")
        browser.sees("table[aria-label='Its sources']", "meters")
        self.assertNotIn("never", browser.texts("table[aria-label='Its sources']")[0])
        self.assertRegex(browser.sees(".facts", "Memory"), r"Memory\d+%")

    def test_links_are_shown_as_shaped(self):
        browser.go("links")
        cell = browser.find("table[aria-label='Round trip'] td[title^='farms to village'].measured")
        self.assertGreaterEqual(float(cell.text.replace(",", "")), 0.9 * (90 + 40))
        self.assertEqual(len(browser.rows("Bandwidth")), 4)

    def test_a_job_that_moved_tasks(self):
        job, attempts = eventually(demo.job_that_moved_tasks, lambda: demo.table("jobs"))
        browser.go(f"jobs/{job}")
        browser.sees("h2", job)
        browser.sees(".lane .borrowed.done")
        browser.sees(".lane .input")
        bars = browser.run("return [...document.querySelectorAll('.lane path:not(.chosen)')]"
                           ".map(path => path.getAttribute('d')).join('').split('M').length - 1")
        self.assertEqual(bars, len(attempts))
        moved = [one for one in attempts if one["what"] in ("borrowed", "backup") and one["outcome"] == "done"
                 and one["holder"] != one["node"]]
        self.assertEqual(browser.sees(".totals div", "Run elsewhere"), f"Run elsewhere{len(moved)}")
        browser.type(".gantt", Keys.HOME)
        browser.sees(".readout", "stage 1")

    def test_a_running_job_is_live_and_can_be_cancelled(self):
        def slow_job():
            return next((job for job in demo.table("jobs") if job["request"].count("power(kw, volts") > 1), None)

        browser.ask(SLOW_QUERY)
        job = eventually(slow_job, lambda: demo.table("jobs"))["job"]
        browser.go(f"jobs/{job}")
        browser.sees("h2", f"{job} running")
        browser.sees(".lane .running")
        before = browser.texts(".totals")
        eventually(lambda: browser.texts(".totals") != before, lambda: before)
        browser.go("sql")
        browser.click("button", "Cancel")
        browser.sees(".actions", "Cancelled")
        eventually(lambda: slow_job()["state"] == "cancelled", slow_job)

    def test_on_a_member_of_a_metered_fleet(self):
        status = demo.status()
        for node in status["nodes"]:
            node.update(role="member", allowance={"cap_bytes": 9, "spent_bytes": 1}, problems=["a split is damaged"])
        self.addCleanup(browser.open, "about:blank")
        browser.go("fleet")
        with showing(browser, status):
            browser.sees("table[aria-label=Faults]", "a split is damaged")
            browser.ask("SELECT DISTINCT node FROM readings")
            browser.sees("h2", "1 row this node only")
            self.assertEqual(self.download("gridfold-control.csv"), '"node"\n"control"\n')
            browser.go("jobs")
            browser.sees("table[aria-label=Jobs]")
            self.assertEqual(browser.texts(".request"), [])

    def test_a_phone_needs_no_sideways_scrolling(self):
        browser.resize(360, 740)
        self.addCleanup(browser.resize, 1280, 800)
        for view in VIEWS:
            browser.go(view)
            browser.sees(".panel")
            self.assertEqual(browser.run("return document.documentElement.scrollWidth"), 360, view)

    def test_1354_nodes(self):
        status = large_status(demo.status(), 1354)
        self.addCleanup(browser.open, "about:blank")
        browser.go("fleet")
        with showing(browser, status):
            browser.sees("#alerts", "28 nodes missing: n47, n94")
            self.assertEqual([row[1] for row in browser.rows("Nodes")], ["down"] * 25)
            browser.go("links")
            browser.type("input[type=search]", "n1000")
            measured = {(link["from"], link["to"]) for link in status["links"]}
            cells = browser.run("return [...document.querySelectorAll('[aria-label=Bandwidth] td[title]')]"
                                ".map(cell => [cell.title, cell.textContent])")
            self.assertEqual(len(cells), 10 * 9)
            access = {node["name"]: node["access"] for node in status["nodes"]}
            for title, text in cells:
                sender, receiver = re.findall(r"n\d+", title)
                self.assertEqual(text.startswith("~"), (sender, receiver) not in measured, title)
                expected = min(access[sender]["up_mb_s"], access[receiver]["down_mb_s"])
                self.assertAlmostEqual(float(text.lstrip("~")), expected, delta=expected / 20)
            browser.type(".map", Keys.ARROW_DOWN)
            self.assertEqual(browser.rows("Bandwidth")[0][0], "n1010")
            self.assertLess(len(browser.texts("main *")), 2000)


class Outages(Case):
    def test_a_killed_node_is_named_on_every_view(self):
        self.expected_errors = ["status of 503"]
        node = demo.bystander()
        demo.lab("kill", node)
        for view in VIEWS:
            browser.go(view)
            browser.sees("#alerts", f"1 node missing: {node}")
        browser.ask("SELECT node, count(*) FROM readings GROUP BY node")
        browser.sees(".notice", f"{node} is down")
        self.assertEqual(browser.rows("Answer"), [])
        browser.click("button", "Answer from the rest")
        browser.sees("h2", "3 rows partial")
        browser.sees(".notice", f"Missing: {node} since")
        self.assertNotIn(node, self.download("gridfold-partial.csv"))

    def test_a_missing_node_is_not_asked_for_ever_about_an_ended_job(self):
        self.addCleanup(browser.open, "about:blank")
        if all(node["up"] for node in demo.status()["nodes"]):
            demo.lab("kill", demo.bystander())
        job = next(job["job"] for job in demo.table("jobs") if job["state"] == "done")
        browser.run("""
            const [realFetch, now] = [fetch, Date.now];
            window.asked = [];
            window.fetch = (url, call) => (asked.push(JSON.parse(call.body)?.about), realFetch(url, call));
            Date.now = () => 1000 * now();""")
        browser.go(f"jobs/{job}")
        browser.sees(".notice", "its tasks are not shown")
        browser.run("asked.length = 0")
        eventually(lambda: browser.run("return asked").count("jobs") >= 8, lambda: browser.run("return asked"))
        self.assertLessEqual(browser.run("return asked").count("attempts"), 2)

    def test_a_silent_or_dead_agent_leaves_nothing_that_looks_live(self):
        self.expected_errors = ["net::ERR_"]
        browser.go("fleet")
        with frozen(int((demo.folder / "control/agent.pid").read_text())):
            browser.sees("#alerts", "No contact with the agent on control")
            browser.sees("main.stale")
        browser.sees("#liveness", "Live")
        browser.sees("main:not(.stale)")
        demo.lab("kill", "control")
        for view in VIEWS:
            browser.go(view)
            browser.sees("#alerts", "Nothing here is live")
            self.assertEqual(browser.texts("main:not(.stale), #liveness.good"), [])


@contextlib.contextmanager
def frozen(process):
    os.kill(process, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(process, signal.SIGCONT)


if __name__ == "__main__":
    unittest.main()
