"""The fleet of `gridfold demo --serve`, as a live lab for the browser."""
import json
import os
import re
import signal
import subprocess
from pathlib import Path

# Far longer than a look at the page, on the node with a fiftieth of a core.
SLOW_QUERY = "SELECT feeder, " + ", ".join(f"sum(power(kw, volts / {n}))" for n in range(200, 300)) + \
    " FROM readings WHERE node = 'town' GROUP BY feeder"
DAY_QUERY = ("SELECT date_trunc('hour', ts) AS hour, feeder, round(avg(volts), 1) AS volts, round(avg(kw), 3) AS kw\n"
             "FROM readings WHERE ts < '2024-01-11' GROUP BY 1, 2 ORDER BY 1, 2")


class Demo:
    def __init__(self, gridfold, scratch):
        self.gridfold = gridfold
        self.process = subprocess.Popen([gridfold, "demo", "--serve"], env={**os.environ, "TMPDIR": str(scratch)},
                                        stdout=subprocess.PIPE, text=True)

    def wait_until_served(self):
        for line in self.process.stdout:
            if link := re.search(r"(http://\S+)/#token=(\S+)", line):
                self.link, self.url, self.token = link.group(0, 1, 2)
            if lab := re.search(r"gridfold lab kill (\S+)", line):
                self.folder = Path(lab[1])
                return
        raise AssertionError("the demo ended without serving")

    def stop(self):
        """Presses Ctrl-C, and gives the exit status."""
        self.process.send_signal(signal.SIGINT)
        self.process.communicate()
        return self.process.returncode

    def lab(self, verb, node):
        subprocess.run([self.gridfold, "lab", verb, self.folder, node], check=True, stderr=subprocess.DEVNULL)

    def at(self, node, command, *words):
        done = subprocess.run([self.gridfold, command, "--data", self.folder / node, *words], capture_output=True,
                              text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def status(self):
        return json.loads(self.at("control", "status", "--format", "json"))

    def table(self, command, *words):
        """A command's rows, each by its columns' names."""
        return [json.loads(line) for line in self.at("control", command, *words, "--format", "jsonl").splitlines()]

    def job_that_moved_tasks(self):
        """The newest of the demo's heavy ones that is done, with its attempts; else None."""
        for job in reversed(self.table("jobs")):
            is_wanted = job["state"] == "done" and "kvarh" in job["request"]
            attempts = self.table("jobs", job["job"], "--attempts") if is_wanted else []
            if any(one["what"] == "borrowed" and one["outcome"] == "done" for one in attempts):
                return job["job"], attempts
        return None

    def bystander(self):
        """A node that neither serves the page nor coordinates."""
        return "farms" if self.status()["coordinator"] != "farms" else "village"
