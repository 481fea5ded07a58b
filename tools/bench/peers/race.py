"""Runs each contestant in turn, checks that their answers agree, and prints the figures. See ../peers.sh."""

import argparse
import math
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
from works import WORKS, Rows, make_tables

SETTLING_S = 5


def is_same(ours: object, theirs: object) -> bool:
    one, other = (re.sub(r"(?<=\d)T(?=\d)|Z$", " ", str(value)).strip() for value in (ours, theirs))
    return one == other or math.isclose(float(one), float(other), rel_tol=1e-9)


def agree(ours: Rows, theirs: Rows) -> bool:
    return all(is_same(*pair) for rows in zip(ours, theirs, strict=True) for pair in zip(*rows, strict=True))


def measure(fleet: Fleet, answer: Callable[[], Rows], runs: int) -> str:
    """The median time, and the means of the bytes that all nodes send and of the CPU that the sites use."""
    sent = -sum(node.bytes_sent() for node in fleet.nodes)
    cpu_s = -sum(site.cpu_s() for site in fleet.sites)
    times = []
    for _ in range(runs):
        began = time.monotonic()
        answer()
        times.append(time.monotonic() - began)
    cpu_s += sum(site.cpu_s() for site in fleet.sites)
    sent += sum(node.bytes_sent() for node in fleet.nodes)
    return f"{statistics.median(times):8.3f} s {sent / runs / 1e3:10.0f} kB {cpu_s / runs:8.2f} s of the sites' CPU"


def main() -> None:
    parser = argparse.ArgumentParser(prog="peers.sh")
    parser.add_argument("--gridfold", type=Path, required=True)
    parser.add_argument("--groups", type=Path, required=True)
    parser.add_argument("--keep", type=Path, default=Path("tables").resolve(), help="a full path at which the tables stay")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--work", action="append", choices=WORKS)
    starts: dict[str, Callable[[Fleet, Path], Callable[[str], Rows]]] = {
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
    for contestant in options.contestants or starts:
        answer = starts[contestant](fleet, options.keep)
        time.sleep(SETTLING_S)
        for work in options.work or WORKS:
            # Compilers warm up without the caps, and schedulers then learn the speeds under them.
            for is_capped in (False, True):
                for node in fleet.nodes:
                    node.cap(is_capped)
                rows = answer(work)
                if not agree(first_answers.setdefault(work, rows), rows):
                    raise RuntimeError(f"{contestant} gives another answer to {work}")
            print(f"{contestant:13} {work:7}{measure(fleet, lambda: answer(work), options.runs)}", flush=True)
        print(f"{contestant:13} peak   {max(site.peak_bytes() for site in fleet.sites) / 1e6:8.0f} MB at a site", flush=True)
        for node in fleet.nodes:
            node.cap(False)
            node.stop()


if __name__ == "__main__":
    main()
