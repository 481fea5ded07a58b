"""gridfold with its default settings: an agent on each node, and the whole command at the centre, with the cache off."""

import json
import shutil
from pathlib import Path

from nodes import Fleet, eventually, run
from works import WORKS, Contestant, Rows, holds, path_of


def start(fleet: Fleet, tables: Path, gridfold: Path) -> Contestant:
    for number, site in enumerate(fleet.sites):
        store = path_of(tables, number, "store")
        if not store.exists():
            run(gridfold, "import", "--data", store, "words", path_of(tables, number, "words.txt"), "--text")
            for table in filter(lambda table: holds(number, table), ("readings", "skewed")):
                run(gridfold, "import", "--data", store, table, path_of(tables, number, "readings.csv"))
        shutil.copytree(store, site.name)
    for node in fleet.nodes:
        enrol = ["init"] if node is fleet.centre else ["join", run(gridfold, "invite", "--data", "centre").strip()]
        run("nsenter", f"--net=/run/netns/{node.name}", gridfold, *enrol, "--data", node.name, "--name", node.name,
            "--advertise", f"{node.address}:7421")
        node.cap(True)  # An agent reads its quota when it starts.
        node.start(gridfold, "agent", "--data", node.name)
        eventually(Path(node.name, "agent.sock").exists)

    def are_all_up() -> bool:
        nodes = json.loads(run(gridfold, "status", "--data", "centre", "--format", "json"))["nodes"]
        return len([node for node in nodes if node["up"]]) == len(fleet.nodes)

    def answer(work: str) -> Rows:
        job = ("run", "wordcount", "words") if work == "words" else ("sql", WORKS[work].whole)
        lines = run(gridfold, *job, "--data", "centre", "--format", "csv", "--no-cache", "--report", f"{work}.json")
        return [tuple(line.split(",")) for line in lines.splitlines()[1:]]

    eventually(are_all_up)
    return Contestant(answer)
