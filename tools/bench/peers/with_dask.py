"""Dask with a worker on each node. Each site holds its rows in memory, and idle workers may steal tasks."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

import numpy
import pandas
import pyarrow
import pyarrow.compute
import pyarrow.parquet
from distributed import Client, wait
from nodes import HERE, Fleet, eventually, listens
from works import GROWTHS, WORKS, Contestant, Rows, holds, path_of

PORT = 8786
# Few tasks where they stay with their rows, and more where they should spread.
PARTS = {"light": 1, "groups": 1, "words": 1, "heavy": 20}


def load(file: Path, part: int, parts: int) -> Any:
    source = pyarrow.parquet.ParquetFile(file)
    groups = numpy.array_split(range(source.num_row_groups), parts)[part]
    return source.read_row_groups(groups, use_threads=False).combine_chunks()


def add_up(work: str, rows: Any) -> Any:
    """By Arrow and NumPy, which are faster here than Dask's data frames."""
    if work == "words":
        words = pyarrow.compute.list_flatten(pyarrow.compute.split_pattern(rows["line"], " "))
        return pyarrow.table({"word": words}).group_by("word", use_threads=False).aggregate([([], "count_all")]).to_pandas()
    if work == "groups":
        return rows.group_by("ts", use_threads=False).aggregate([("kw", "sum")]).to_pandas()
    kw, pf = rows["kw"].to_numpy(), rows["pf"].to_numpy()
    if work == "light":
        kept = numpy.flatnonzero(pf > 0.9)
        volts = rows["volts"].to_numpy()[kept]
        return pandas.DataFrame([(len(kept), kw[kept].sum(), volts.min(), volts.max())])
    loads = (kw / pf * (growth / 5) for growth in GROWTHS)
    hot_spots = (303 + 55 * ((1 + 5 * load * load) / 6) ** 0.8 + 25 * load**1.6 for load in loads)
    return pandas.DataFrame([[numpy.exp(15000 / 383 - 15000 / hot_spot).sum() for hot_spot in hot_spots]])


def merge(work: str, partials: Any) -> Rows:
    if work == "light":
        return [(partials[0].sum(), partials[1].sum(), partials[2].min(), partials[3].max())]
    if work == "heavy":
        return [tuple(partials.sum())]
    key, value = partials.columns
    ranked = partials.groupby(key, as_index=False).sum().sort_values([value, key], ascending=[False, True])
    return list((ranked.head(5) if work == "groups" else ranked).itertuples(index=False))


def start(fleet: Fleet, tables: Path) -> Contestant:
    centre = fleet.centre.address
    settings = {"PYTHONPATH": str(HERE), "DASK_DISTRIBUTED__COMM__COMPRESSION": "zstd",
                "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "false"}
    fleet.centre.start("dask", "scheduler", "--host", centre, "--port", PORT, "--no-dashboard", **settings)
    eventually(partial(listens, centre, PORT))
    for node in fleet.nodes:
        node.start("dask", "worker", f"{centre}:{PORT}", "--host", node.address, "--name", node.name, "--nthreads", 1,
                   "--no-nanny", "--no-dashboard", "--memory-limit", 0, **settings)
    client = Client(f"{centre}:{PORT}", direct_to_workers=True)
    logging.getLogger("distributed.client").disabled = True  # It would report the end of its scheduler.
    client.wait_for_workers(len(fleet.nodes))
    held: dict[str, list[Any]] = {}

    def prepare(work: str) -> None:
        """A thief keeps what it fetched, so the rows are loaded afresh: each run finds them where they were collected."""
        held.clear()
        held[work] = [
            client.submit(load, path_of(tables, number, f"{work}.parquet"), part, PARTS[work], workers=site.name, pure=False)
            for number, site in enumerate(fleet.sites) if holds(number, WORKS[work].table) for part in range(PARTS[work])
        ]
        wait(held[work])

    def answer(work: str) -> Rows:
        return merge(work, pandas.concat(client.gather(client.map(partial(add_up, work), held[work], pure=False))))

    return Contestant(answer, prepare)
