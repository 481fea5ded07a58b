"""Runs each contestant in turn, checks that their answers agree, and prints the figures. See ../peers.sh."""

import argparse
import math
import operator
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import with_dask
import with_duckdb
import with_gridfold
import with_spark
from nodes import Fleet
from works import WORKS, Contestant, Rows, make_tables

SETTLING_S = 5
WARM_UPS = {"spark": 8}  # The Java machine compiles as it goes.


def is_same(ours: object, theirs: object) -> bool:
    one, other = (re.sub(r"(?<=\d)T(?=\d)|Z$", " ", str(value)).strip() for value in (ours, theirs))
    return one == other or math.isclose(float(one), float(other), rel_tol=1e-9)


def agree(ours: Rows, theirs: Rows) -> bool:
    return all(is_same(*pair) for rows in zip(ours, theirs, strict=True) for pair in zip(*rows, strict=True))


def measure(fleet: Fleet, contestant: Contestant, work: str, runs: int) -> str:
    """The medians of the time, of the bytes that all nodes send, and of the CPU that the sites use."""

    def counters() -> tuple[float, float]:
        return sum(node.bytes_sent() for node in fleet.nodes), sum(site.cpu_s() for site in fleet.sites)

    figures: list[tuple[float, ...]] = []
    for _ in range(runs):
        contestant.prepare(work)
        before, began = counters(), time.monotonic()
        contestant.answer(work)
        figures.append((time.monotonic() - began, *map(operator.sub, counters(), before)))
    seconds, sent, cpu_s = (float(statistics.median(column)) for column in zip(*figures, strict=True))
    return f"{seconds:8.3f} s {sent / 1e3:10.0f} kB {cpu_s:8.2f} s of the sites' CPU"


def main() -> None:
    parser = argparse.ArgumentParser(prog="peers.sh")
    parser.add_argument("--gridfold", type=Path, required=True)
    parser.add_argument("--groups", type=Path, required=True)
    parser.add_argument("--keep", type=Path, default=Path("tables").resolve(), help="a full path at which the tables stay")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--work", action="append", choices=WORKS)
    starts: dict[str, Callable[[Fleet, Path], Contestant]] = {
        "gridfold": lambda fleet, tables: with_gridfold.start(fleet, tables, options.gridfold),
        "duckdb-sites": lambda fleet, tables: with_duckdb.start("partial", fleet, tables),
        "duckdb-copy": lambda fleet, tables: with_duckdb.start("rows", fleet, tables),
        "dask": with_dask.start,
        "spark": with_spark.start,
    }
    parser.add_argument("contestants", nargs="*", choices=starts)
    options: argparse.Namespace = parser.parse_args()

    make_tables(options.keep)
    fleet = Fleet(options.groups)
    first_answers: dict[str, Rows] = {}
    for name in options.contestants or starts:
        contestant = starts[name](fleet, options.keep)
        time.sleep(SETTLING_S)
        for work in options.work or WORKS:
            # Compilers warm up without the caps, and schedulers then learn the speeds under them.
            for is_capped in [False] * WARM_UPS.get(name, 0) + [True]:
                for node in fleet.nodes:
                    node.cap(is_capped)
                contestant.prepare(work)
                rows = contestant.answer(work)
                if not agree(first_answers.setdefault(work, rows), rows):
                    raise RuntimeError(f"{name} gives another answer to {work}")
            print(f"{name:13} {work:7}{measure(fleet, contestant, work, options.runs)}", flush=True)
        print(f"{name:13} peak   {max(site.peak_bytes() for site in fleet.sites) / 1e6:8.0f} MB at a site", flush=True)
        for node in fleet.nodes:
            node.cap(False)
            node.stop()


if __name__ == "__main__":
    main()
