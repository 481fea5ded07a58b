"""Spark's standalone cluster, with an executor on each node. Each site holds its rows in Spark's cache."""

from functools import partial
from pathlib import Path

from nodes import Fleet, Node, eventually, listens
from pyspark.sql import SparkSession
from works import WORKS, Contestant, Rows, path_of

PORT = 7077
SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "error",
    "spark.executor.memory": "1g",
    "spark.executor.extraJavaOptions": "-XX:+UseSerialGC",
    "spark.io.compression.codec": "zstd",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.files.minPartitionNum": "1",
    "spark.sql.files.openCostInBytes": "1g",  # A partition for each file.
}


def start(fleet: Fleet, tables: Path) -> Contestant:
    centre = fleet.centre.address
    master = f"spark://{centre}:{PORT}"

    def start_daemon(node: Node, name: str, *options: object) -> None:
        node.start("spark-class", f"org.apache.spark.deploy.{name}", *options, SPARK_LOCAL_IP=node.address,
                   SPARK_LOCAL_HOSTNAME=node.address, SPARK_DAEMON_JAVA_OPTS="-XX:TieredStopAtLevel=1")

    start_daemon(fleet.centre, "master.Master", "--host", centre, "--port", PORT)
    eventually(partial(listens, centre, PORT))
    spark = SparkSession.builder.master(master).config(map=SETTINGS | {"spark.driver.host": centre}).getOrCreate()
    context = spark.sparkContext._jsc.sc()

    def add_workers(*nodes: Node) -> None:
        wanted = context.getExecutorMemoryStatus().size() + len(nodes)
        for node in nodes:
            start_daemon(node, "worker.Worker", master, "--cores", 1, "--memory", "1g", "--work-dir", Path(f"{node.name}.spark").resolve())
        eventually(lambda: context.getExecutorMemoryStatus().size() == wanted)

    # Spark cannot be told where a file lies, so the order in which executors come puts the rows in their places.
    add_workers(fleet.sites[0])
    held = {"heavy": spark.read.parquet(str(path_of(tables, 0, "heavy.parquet"))).repartition(20).cache()}
    held["heavy"].count()
    add_workers(*fleet.sites[1:])
    for work in ("light", "groups", "words"):
        files = (str(path_of(tables, number, f"{work}.parquet")) for number in range(len(fleet.sites)))
        held[work] = spark.read.parquet(*files).cache()
        held[work].count()
    add_workers(fleet.centre)

    def answer(work: str) -> Rows:
        context.conf().set("spark.locality.wait", "0" if work == "heavy" else "60s")
        held[work].createOrReplaceTempView(WORKS[work].table)
        query = WORKS[work].whole.replace("unnest(string_split(", "explode(split(")
        return [tuple(row) for row in spark.sql(query).collect()]

    return Contestant(answer)
