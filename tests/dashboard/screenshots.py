#!/usr/bin/python3
"""Photographs every view of the demo's fleet: wide and narrow, light and dark. Usage: screenshots.py GRIDFOLD FOLDER"""
import sys
import tempfile
from pathlib import Path

from browser import Browser, eventually
from demo import DAY_QUERY, Demo
from large_fleet import large_status, showing

SCREENS = {"wide": (1200, 760), "narrow": (390, 844)}


def photograph(browser, folder, name):
    for screen, size in SCREENS.items():
        browser.resize(*size, scale=1.5)
        for scheme in ("light", "dark"):
            browser.prefer(scheme)
            browser.screenshot(folder / f"{name}-{screen}-{scheme}.png")


def tour(browser, demo, shoot):
    browser.open(demo.url)
    browser.sees("form")
    shoot("sign-in")

    browser.open(demo.link)
    eventually(lambda: sum(job["state"] == "done" for job in demo.table("jobs")) >= 5, lambda: "five jobs")
    job, _ = eventually(demo.job_that_moved_tasks, lambda: "a job that moves tasks")
    for name, view, ready in [("job", f"jobs/{job}", ".lane"), ("fleet", "fleet", ".tile"),
                              ("node", "fleet/town", ".facts"), ("links", "links", ".heat")]:
        browser.go(view)
        browser.sees(ready)
        shoot(name)
    browser.ask(DAY_QUERY)
    browser.sees(".plot")
    shoot("sql")

    demo.lab("kill", demo.bystander())
    browser.sees("#alerts", "missing")
    browser.ask(DAY_QUERY)
    browser.sees(".notice")
    shoot("sql-error")
    browser.click("button", "Answer from the rest")
    browser.sees(".plot")
    shoot("sql-partial")
    browser.go("fleet")
    shoot("missing")

    for size in (100, 1354):
        browser.open(demo.link)
        with showing(browser, large_status(demo.status(), size)):
            for view in ("fleet", "links"):
                browser.go(view)
                shoot(f"{view}-{size}")

    browser.open(demo.link)
    browser.sees(".tile")
    demo.lab("kill", "control")
    browser.sees("#alerts", "No contact")
    shoot("lost")


def main(gridfold, folder):
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        demo = Demo(gridfold, scratch)
        browser = Browser(scratch)
        try:
            demo.wait_until_served()
            tour(browser, demo, lambda name: photograph(browser, folder, name))
        finally:
            browser.driver.quit()
            demo.stop()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
