"""Spark's side of kmeans.sh: k-means on vectors that are cached in memory, in a session that stays up."""
import os
import sys
import time

from pyspark.ml.clustering import KMeans
from pyspark.ml.functions import array_to_vector
from pyspark.sql import SparkSession

began = time.monotonic()
cores = len(os.sched_getaffinity(0))
spark = (
    SparkSession.builder.master(f"local[{cores}]")
    .config("spark.driver.memory", "2g")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .config("spark.ui.enabled", "false")
    .config("spark.sql.shuffle.partitions", cores)
    .getOrCreate()
)
days = spark.read.parquet(sys.argv[1]).select(array_to_vector("curve").alias("features")).repartition(cores).cache()
days.count()
print(f"Spark {spark.version}: {time.monotonic() - began:.2f} s to start and load")

# The first fit also warms the compiler up. Each solver and each way to start is tried.
for solver, start in (("row", "k-means||"), ("row", "k-means||"), ("row", "random"), ("block", "random")):
    began = time.monotonic()
    summary = KMeans(k=8, maxIter=20, tol=0, seed=1, solver=solver, initMode=start).fit(days).summary
    print(
        f"Spark: {time.monotonic() - began:.2f} s to fit by {solver} from {start}; "
        f"{summary.numIter} iterations, cost {summary.trainingCost:.0f}"
    )
spark.stop()
