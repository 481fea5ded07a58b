"""The four pieces of work, and their tables, which are made up and dealt to the sites."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
from nodes import HERE, SITES

Rows = list[tuple[Any, ...]]
GROWTHS = (1.0, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7)


@dataclass(frozen=True)
class Work:
    table: str
    columns: str  # Those that it reads.
    partial: str  # What one site's rows add up to.
    merge: str  # The answer, from the table `partials`.
    whole: str  # The answer, from the whole table.


@dataclass(frozen=True)
class Contestant:
    answer: Callable[[str], Rows]
    prepare: Callable[[str], None] = lambda work: None  # Before each answer, and not measured.


def ageing(growth: float) -> str:
    """How fast a transformer's insulation ages, by IEEE C57.91, if its load grows by this factor."""
    load = f"(kw / pf * {growth / 5})"
    hot_spot = f"303 + 55 * pow((1 + 5 * {load} * {load}) / 6, 0.8) + 25 * pow({load}, 1.6)"
    return f"sum(exp(15000e0 / 383 - 15000 / ({hot_spot})))"


LIGHT = "SELECT count(*) n, sum(kw) kw, min(volts) low, max(volts) high FROM readings WHERE pf > 0.9"
BY_MINUTE = "SELECT ts, sum(kw) kw FROM {} GROUP BY 1"
TOP_FIVE = " ORDER BY 2 DESC, 1 LIMIT 5"
WORDS = "SELECT word, count(*) n FROM (SELECT unnest(string_split(line, ' ')) word FROM words) GROUP BY 1"
HEAVY = f"SELECT {', '.join(map(ageing, GROWTHS))} FROM skewed"
WORKS = {
    "light": Work("readings", "kw, volts, pf", LIGHT, "SELECT sum(n), sum(kw), min(low), max(high) FROM partials", LIGHT),
    "groups": Work("readings", "ts, kw", BY_MINUTE.format("readings"), BY_MINUTE.format("partials") + TOP_FIVE,
                   BY_MINUTE.format("readings") + TOP_FIVE),
    "words": Work("words", "line", WORDS, "SELECT word, sum(n)::BIGINT FROM partials GROUP BY 1 ORDER BY 2 DESC, 1",
                  WORDS + " ORDER BY 2 DESC, 1"),
    "heavy": Work("skewed", "kw, pf", HEAVY, "SELECT sum(COLUMNS(*)) FROM partials", HEAVY),
}

# Lines of twelve words, from 50,000 whose frequencies fall as in Zipf's law.
TEXT = """SELECT list_aggregate([md5(rank::VARCHAR)[:2 + length(rank::VARCHAR)] FOR rank IN
  [floor(pow(50000, hash({site} * 100000000 + n * 12 + k) % 1000000 / 1e6))::INTEGER FOR k IN range(12)]], 'string_agg', ' ') line
  FROM range(500000) lines(n)"""


def holds(site: int, table: str) -> bool:
    return table != "skewed" or site == 0


def path_of(tables: Path, site: int, name: str) -> Path:
    return tables / f"site{site}" / name


def make_tables(tables: Path) -> None:
    """Each site gets five feeders of the benchmark table, and a text. The skewed table is the first site's readings."""
    if (tables / "made").exists():
        return
    everything = duckdb.connect()
    everything.execute("SET VARIABLE days = 70")
    script = (HERE.parent / "readings.sql").read_text()
    everything.execute("CREATE TABLE readings AS " + script[script.index("COPY (") + 4 : script.rindex(" TO ")])
    for site in range(SITES):
        path_of(tables, site, "").mkdir(parents=True, exist_ok=True)
        everything.execute(f"""ATTACH '{path_of(tables, site, "tables.duckdb")}' AS site; USE site;
            CREATE OR REPLACE TABLE readings AS FROM memory.readings WHERE feeder[2:]::INT % {SITES} = {site} ORDER BY meter, ts;
            CREATE OR REPLACE TABLE words AS {TEXT.format(site=site)};
            CREATE OR REPLACE VIEW skewed AS FROM readings WHERE {holds(site, "skewed")};
            COPY readings TO '{path_of(tables, site, "readings.csv")}';
            COPY words TO '{path_of(tables, site, "words.txt")}' (HEADER false)""")
        for name, work in WORKS.items():
            everything.execute(f"""COPY (SELECT {work.columns} FROM {work.table})
                TO '{path_of(tables, site, name + ".parquet")}' (COMPRESSION zstd, PARQUET_VERSION v2)""")
        everything.execute("USE memory; DETACH site")
    (tables / "made").touch()
