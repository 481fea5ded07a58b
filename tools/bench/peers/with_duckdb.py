"""DuckDB in processes that stay up, on connections that stay open. Run as a script, this is a site's server."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path

import duckdb
from nodes import Fleet, eventually, listens
from works import WORKS, Contestant, Rows, path_of

PORT = 7000


def serve(address: str, folder: Path) -> None:
    tables = duckdb.connect(folder / "tables.duckdb", read_only=True, config={"threads": 1})
    with Listener((address, PORT)) as listener:
        listener.accept().close()  # The centre's check that the port is open.
        centre = listener.accept()
    while True:
        wanted, work = centre.recv()
        sent = folder / f"{work}.parquet"
        if wanted == "partial":
            sent = Path(f"/run/{address}.parquet")
            tables.execute(f"COPY ({WORKS[work].partial}) TO '{sent}' (COMPRESSION zstd, PARQUET_VERSION v2)")
        centre.send_bytes(sent.read_bytes())


def start(wanted: str, fleet: Fleet, tables: Path) -> Contestant:
    """Sites send their "partial" result, or their "rows": the columns that the work reads, compressed beforehand."""
    links = []
    for number, site in enumerate(fleet.sites):
        site.start(sys.executable, __file__, site.address, path_of(tables, number, ""))
        eventually(partial(listens, site.address, PORT))
        links.append(Client((site.address, PORT)))
    centre = duckdb.connect(config={"threads": 1})
    pool = ThreadPoolExecutor(len(links))

    def fetch(work: str, link: Connection) -> str:
        link.send((wanted, work))
        received = Path(f"/run/received-{link.fileno()}.parquet")
        received.write_bytes(link.recv_bytes())
        return str(received)

    def answer(work: str) -> Rows:
        view, query = ("partials", WORKS[work].merge) if wanted == "partial" else (WORKS[work].table, WORKS[work].whole)
        centre.read_parquet(list(pool.map(partial(fetch, work), links))).create_view(view)
        return list(centre.execute(query).fetchall())

    return Contestant(answer)


if __name__ == "__main__":
    serve(sys.argv[1], Path(sys.argv[2]))
