#!/usr/bin/env python3
"""Times each import format, job kind and command of one agent, through the command line and through HTTP.

Usage: tools/bench/features.py
Each runs once on a tiny input and once on a large one. It needs duckdb, which writes the inputs, and curl.
GRIDFOLD names the binary; by default build/gridfold.
"""

import base64
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
GRIDFOLD = os.environ.get("GRIDFOLD") or str(HERE.parents[1] / "build/gridfold")
CURL = ("curl", "-sS", "--fail-with-body", "--unix-socket", "node/agent.sock")
PROGRAMS = ("word_mapper.py", "word_reducer.py")

Command = Sequence[object]
Record = Callable[[str, Command, Command], None]


def seconds_of(command: Command) -> float:
    start = time.monotonic()
    done = subprocess.run([str(word) for word in command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    if done.returncode != 0:
        sys.exit(f"{command} failed: {done.stderr.decode()}")
    return time.monotonic() - start


def write_inputs(is_large: bool) -> None:
    meters, days, series, wide_rows, lines, seconds = (500, 40, 10**6, 10**4, 200_000, 200) if is_large else (10, 2, 10, 2, 10, 1)
    start = "TIMESTAMP '2024-01-01'"
    channels = ", ".join(f"round(random() * 100, 1) c{column}" for column in range(1000))
    script = f"""
      CREATE TABLE readings AS SELECT {start} + to_minutes(15 * t) ts, 'm' || m meter,
        round(2 + sin(t / 15.28 + m % 7) + random(), 3) kw FROM range({days * 96}) a(t), range({meters}) b(m) ORDER BY t, m;
      COPY readings TO 'readings.csv'; COPY readings TO 'readings.jsonl';
      COPY (SELECT concat('readings,meter=', meter, ' kw=', kw, ' ', epoch_ns(ts)) FROM readings) TO 'readings.line' (HEADER false, QUOTE '');
      COPY (SELECT {start} + to_days(t) ts, 'm' || hash(m) meter, round(random(), 3) kwh FROM range(2) a(t), range({series}) b(m)) TO 'series.csv';
      COPY (SELECT {start} + to_minutes(t) ts, {channels} FROM range({wide_rows}) a(t)) TO 'wide.csv';
      COPY (SELECT array_to_string(['w' || floor(pow(50000, hash(n * 12 + k) % 10000 / 1e4))::INT FOR k IN range(12)], ' ')
        FROM range({lines}) a(n)) TO 'words.txt' (HEADER false);
      COPY (SELECT n + 1, '', (20000 * sin(n * pi() / 50) + 900 * sin(n * pi() / 10))::INT FROM range({seconds * 5000}) a(n))
        TO 'wave.dat' (FORMAT csv, HEADER false, QUOTE '');
      COPY (SELECT {start} ts, i, i + d j, if(d = 0, 3, -1) a, if(d = 0, i % 7, NULL) b FROM range({meters * 100}) a(i), range(-1, 2) b(d)
        WHERE i + d BETWEEN 0 AND {meters * 100 - 1}) TO 'system.csv';
      COPY (SELECT 'm' || m meter, 'f' || m % 40 feeder FROM range({meters * 100}) a(m)) TO 'meters.csv';
      COPY (SELECT {start} + to_minutes(15 * t) ts, 'm' || m meter, round(random(), 3) kw, t // 96 AS day
        FROM range({(365 if is_large else 1) * 96}) a(t), range({meters // 5}) b(m)) TO 'year' (FORMAT csv, PARTITION_BY day)"""
    seconds_of(["duckdb", "-no-init", "-c", script])
    seconds_of(["gzip", "-1k", "readings.csv"])
    Path("wave.cfg").write_text(f"station,relay,1999\n1,1A,0D\n1,ia,,,,0.01,0,0,0,1\n50\n1\n5000,{seconds * 5000}\n"
                                + "31/01/2024,00:00:00.000000\n" * 2 + "ASCII\n")


@contextlib.contextmanager
def agent() -> Iterator[None]:
    with subprocess.Popen([GRIDFOLD, "agent"], stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr is not None
        try:
            next(line for line in process.stderr if "is ready" in line)
            yield
        finally:
            process.terminate()


def time_imports(record: Record) -> None:
    for name, table, file, option, in_url in (
        ("CSV: 1.9 M rows", "readings", "readings.csv", "", ""),
        ("CSV, gzipped", "zipped", "readings.csv.gz", "", ""),
        ("JSON Lines", "json", "readings.jsonl", "", ""),
        ("Line protocol", "line", "readings.line", "", ""),
        ("A million series of two rows", "series", "series.csv", "", ""),
        ("1,000 columns of 10,000 rows", "wide", "wide.csv", "", ""),
        ("Text: 2.4 M words", "words", "words.txt", "--text", "&text=true"),
        ("A reference table of 50,000 rows", "meters", "meters.csv", "--reference", "&reference=true"),
    ):
        record(f"Import: {name}", ["import", table, file, *option.split()],
               [f"/v1/imports?table={table}_again{in_url}", "-X", "POST", "-T", file])
    record("Import: COMTRADE, 1 M samples", ["import", "wave", "wave.cfg"], [])
    days = sorted(Path("year").glob("*/*.csv"), key=lambda file: int(file.parent.name.removeprefix("day=")))
    record("Import: a year of daily files, 3.5 M rows", ["import", "year", *days], [])
    record("Import: the same, every other day late", ["import", "late", *days[::2], *days[1::2]], [])
    seconds_of([GRIDFOLD, "import", "system", "system.csv", "--key", "i,j"])


def time_jobs(record: Record) -> None:
    def job(name: str, kind: str, argument: str, form: str = "csv", **options: object) -> None:
        words = [word for option, value in options.items() for word in (f"--{option}", value)]
        call = {"kind": kind, "arguments": [argument], "options": options, "format": form, "no_cache": True}
        if kind == "stream":
            words += [word for file in PROGRAMS for word in ("--file", HERE / file)]
            call["files"] = {file: base64.b64encode((HERE / file).read_bytes()).decode() for file in PROGRAMS}
        record(name, ["run", kind, argument, "--format", form, "--no-cache", *words], ["/v1/jobs", "-d", json.dumps(call)])

    job("SQL: daily sums of the year", "sql", "SELECT meter, date_trunc('day', ts), sum(kw) FROM year GROUP BY ALL")
    job("SQL: one day of the year", "sql", "SELECT sum(kw) FROM year WHERE ts < '2024-01-02'")
    job("SQL: a join", "sql", "SELECT feeder, sum(kw) FROM readings JOIN meters USING (meter) GROUP BY 1")
    job("SQL: a sum for each of a million series", "sql", "SELECT meter, sum(kwh) FROM series GROUP BY 1")
    job("SQL: one of them", "sql", "SELECT sum(kwh) FROM series WHERE meter = 'm0'")
    job("SQL: two of 1,000 columns", "sql", "SELECT avg(c7), max(c900) FROM wide")
    job("SQL: all of them", "sql", "SELECT * FROM wide")
    for form in ("csv", "json"):
        job(f"SQL: 1.9 M rows as {form.upper()}", "sql", "SELECT * FROM readings", form)
    job("`wordcount`", "wordcount", "words")
    job("`stream`: word count in Python", "stream", "words", "text", mapper=PROGRAMS[0], reducer=PROGRAMS[1])
    for kind in ("kmeans", "pam", "clara"):
        job(f"`{kind}`: 20,000 days", kind, "readings")
    job("`harmonics`", "harmonics", "wave", frequency=50)
    job("`cg`: 50,000 unknowns", "cg", "system")


def time_commands(record: Record) -> None:
    record("`export`", ["export", "readings"], [])
    record("`status`", ["status"], ["/v1/status"])
    record("`jobs`", ["jobs"], ["/v1/jobs"])
    record("`/metrics`", [], ["/metrics"])
    record("`check`", ["check"], ["/v1/checks", "-d", "{}"])
    record("`backup`", ["backup", "node.backup"], [])
    record("`restore`", ["restore", "node.backup", "--data", "restored"], [])
    deletion = "DELETE FROM {} WHERE meter = 'm3'"
    record("`DELETE` of a meter", ["sql", deletion.format("json")],
           ["/v1/jobs", "-d", json.dumps({"sql": deletion.format("json_again")})])
    record("`drop`", ["drop", "line", "--yes"], ["/v1/drops", "-d", '{"table": "line_again"}'])


def measure(is_large: bool) -> dict[str, list[float | None]]:
    times: dict[str, list[float | None]] = {}

    def record(name: str, words: Command, call: Command) -> None:
        times[name] = [seconds_of([GRIDFOLD, *words]) if words else None,
                       seconds_of([*CURL, f"http://localhost{call[0]}", *call[1:]]) if call else None]

    write_inputs(is_large)
    Path("node").mkdir()
    Path("node/gridfold.toml").write_text('[programs]\naccept_shipped = true\n[api]\nlisten = "127.0.0.1:0"\n')
    with agent():
        for part in (time_imports, time_jobs, time_commands):
            part(record)
    start = time.monotonic()
    with agent():
        seconds_of([GRIDFOLD, "sql", "SELECT count(*) FROM year"])
        times["Start-up with all of that, and a first query"] = [time.monotonic() - start, None]
    return times


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.exit(__doc__)
    os.environ["GRIDFOLD_DATA"] = "node"
    results = []
    for size in (False, True):
        with tempfile.TemporaryDirectory() as work, contextlib.chdir(work):
            results.append(measure(size))
    print("| Milliseconds | Tiny, command | Tiny, HTTP | Large, command | Large, HTTP |")
    for feature, tiny in results[0].items():
        cells = ("" if seconds is None else f"{seconds * 1000:,.0f}" for seconds in tiny + results[1][feature])
        print(f"| {feature} | {' | '.join(cells)} |")
