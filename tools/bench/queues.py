#!/usr/bin/env python3
"""Measures many jobs on busy gateways, in fleets on loopback whose nodes each have one core to themselves and to other software.

Usage: tools/bench/queues.py slowdown|mix|small [POLICY...]
  slowdown  how other software on its core slows a job, and how the job slows that software
  mix       light and heavy jobs under changing load, for each queue policy
  small     a small query beside a long job, and what a source collects meanwhile
It needs two cores and an otherwise idle machine. GRIDFOLD names the binary; by default build/gridfold.
"""

import contextlib
import itertools
import json
import multiprocessing
import os
import pathlib
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_double
from multiprocessing.sharedctypes import RawValue
from typing import Any

GRIDFOLD = os.environ.get("GRIDFOLD") or pathlib.Path(__file__).resolve().parents[2] / "build/gridfold"
CORES = sorted(os.sched_getaffinity(0))[:2]
PERIOD_S = 0.02
WORD_COUNT = ("run", "wordcount", "words")
SMALL_QUERY = ("sql", "SELECT meter, sum(kw) FROM readings GROUP BY meter")


def gridfold(*words: object, text: str | None = None) -> str:
    done = subprocess.run([GRIDFOLD, *map(str, words)], input=text, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"gridfold {words[0]} failed: {done.stderr}")
    return done.stdout


def timed(job: Sequence[str], *options: str) -> float:
    start = time.monotonic()
    gridfold(*job, "--data", "n1", "--no-cache", "--format", "csv", *options)
    return time.monotonic() - start


def rows(*words: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in gridfold(*words, "--data", "n1", "--format", "jsonl").splitlines()]


def work_beside(core: int, share: c_double, used: c_double) -> None:
    """Other software, which wants `share` of a core in each period, and gives up what it did not get."""
    os.sched_setaffinity(0, {core})
    while True:
        period_end, enough = time.monotonic() + PERIOD_S, time.process_time() + share.value * PERIOD_S
        while time.process_time() < enough and time.monotonic() < period_end:
            pass
        used.value = time.process_time()
        time.sleep(max(0, period_end - time.monotonic()))


@contextlib.contextmanager
def other_software(core: int) -> Iterator[tuple[c_double, c_double]]:
    share, used = RawValue(c_double), RawValue(c_double)
    process = multiprocessing.Process(target=work_beside, args=(core, share, used))
    process.start()
    try:
        yield share, used
    finally:
        process.kill()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def agent(node: int) -> Iterator[None]:
    """Runs it as a child, so that it competes with the other software as under one service manager."""
    command = ["taskset", "-c", str(CORES[node - 1]), str(GRIDFOLD), "agent", "--data", f"n{node}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stderr or () if " is ready " in line)
            yield
        finally:
            process.kill()


def make_fleet(nodes: int) -> None:
    """Each node has 100,000 readings, and 570 MB of text, whose words take a core over a second to count."""
    dice = random.Random(1)
    text = "".join(" ".join(f"w{dice.randrange(500)}" for _ in range(12)) + "\n" for _ in range(2000)) * 5000
    for node in range(1, nodes + 1):
        readings = "".join(f"{1700000000 + i // 10},m{node}{i % 10},{i % 977}.5\n" for i in range(100000))
        gridfold("import", "--data", f"n{node}", "readings", "-", text="ts,meter,kw\n" + readings)
        gridfold("import", "--data", f"n{node}", "--text", "words", "-", text=text)
        names = ("--data", f"n{node}", "--name", f"n{node}", "--listen", f"127.0.0.1:{free_port()}")
        if node == 1:
            gridfold("init", *names)
        else:
            with agent(1):
                gridfold("join", gridfold("invite", "--data", "n1").strip(), *names)


@contextlib.contextmanager
def agents(settings: list[str]) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for node, extra in enumerate(settings, 1):
            config = pathlib.Path(f"n{node}/gridfold.toml")
            config.write_text(config.read_text().partition("# extra")[0] + "# extra\n" + extra)
            stack.enter_context(agent(node))
        timed(SMALL_QUERY, "--wait", "30s")
        yield


def slowdown(_: list[str]) -> None:
    print("other software wants, gets | the job's speed")
    make_fleet(1)
    with agents([""]), other_software(CORES[0]) as (share, used):
        alone = min(timed(WORD_COUNT) for _ in range(3))
        for share.value in (0, 0.25, 0.5, 0.75, 0.9, 1):
            start, before = time.monotonic(), used.value
            seconds = statistics.median(timed(WORD_COUNT) for _ in range(3))
            got = (used.value - before) / (time.monotonic() - start)
            print(f"{share.value:.2f}, {got:.2f} | {alone / seconds:.2f}")


def overloaded_seconds() -> float:
    return sum(float(node["overloaded_s"]) for node in rows("jobs", "--nodes"))


def run_mix(shares: Sequence[c_double]) -> list[float]:
    """The same for each policy: a job a second for 48 s, a fifth of them heavy, and a new load every 8 s."""
    dice = random.Random(1)
    with ThreadPoolExecutor(64) as pool:
        start, jobs = time.monotonic(), []
        for step in range(48):
            for share in shares if step % 8 == 0 else ():
                share.value = dice.uniform(0.1, 0.7)
            job, queue = (WORD_COUNT, "batch") if dice.random() < 0.2 else (SMALL_QUERY, "desk")
            jobs.append(pool.submit(timed, job, "--queue", queue))
            time.sleep(max(0, start + step + 1 - time.monotonic()))
        seconds = [job.result() for job in jobs]
    for share in shares:
        share.value = 0
    return seconds


def mix(policies: list[str]) -> None:
    make_fleet(2)
    with other_software(CORES[0]) as (first, _), other_software(CORES[1]) as (second, _):
        for policy in policies or ("fifo", "fair", "capacity", "bayes"):
            with agents([f'[queues]\npolicy = "{policy}"\nshares = {{ desk = 50, batch = 50 }}\n'] * 2):
                before = overloaded_seconds()
                seconds = run_mix((first, second))
                print(
                    f"{policy}: overloaded for {overloaded_seconds() - before:.1f} node-seconds; "
                    f"mean job {statistics.mean(seconds):.3f} s, slowest {max(seconds):.2f} s"
                )


def collect(port: int, batches: int) -> None:
    for batch in range(batches):
        lines = "".join(f"live,meter=m{i} kw=1.5 {1700000000 + batch}000000000\n" for i in range(50))
        urllib.request.urlopen(f"http://127.0.0.1:{port}/write", lines.encode()).close()
        time.sleep(0.05)


def small(policies: list[str]) -> None:
    make_fleet(2)
    port = free_port()
    source = f'[source.live]\nkind = "influx"\nlisten = "127.0.0.1:{port}"\n'
    for policy, count in itertools.product(policies or ("fair", "bayes"), (1, 8)):
        setting = f'[queues]\npolicy = "{policy}"\n'
        with agents([setting + source, setting]), ThreadPoolExecutor() as pool:
            idle = statistics.median(timed(SMALL_QUERY) for _ in range(11))
            long_jobs = [gridfold(*WORD_COUNT, "--data", "n1", "--no-cache", "--detach").strip() for _ in range(count)]
            collecting = pool.submit(collect, port, 10)
            busy = [timed(SMALL_QUERY) for _ in range(21)]
            collecting.result()
            running = sum(job["state"] == "running" for job in rows("jobs") if job["job"] in long_jobs)
            collected = rows("sql", "SELECT count(*) AS n FROM live")[0]["n"]
            print(
                f"{policy}: idle {idle * 1000:.0f} ms; beside {running} long jobs, median "
                f"{statistics.median(busy) * 1000:.0f} ms, worst {max(busy) * 1000:.0f} ms; {collected} of 500 readings"
            )
            gridfold("sql", "--data", "n1", "DROP TABLE live")


if __name__ == "__main__":
    measure = {"slowdown": slowdown, "mix": mix, "small": small}.get(sys.argv[1] if sys.argv[1:] else "")
    if measure is None:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        measure(sys.argv[2:])
