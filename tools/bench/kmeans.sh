#!/usr/bin/env bash
# k-means beside Spark's, on the same cores and the same made-up homes: a year of half hours each, 8 clusters and 20
# iterations. Needs duckdb, and a folder with Spark in it:
#   micromamba create -p DIR -c conda-forge pyspark openjdk=17 numpy
# Usage: tools/bench/kmeans.sh DIR [HOMES]
# shellcheck source=tools/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ -x ${1-}/bin/python ]] || show_help
spark=$(realpath "$1")
homes=${2:-500}
start_work gridfold

# Spark gets the days ready-made, in Parquet.
duckdb -c "
  CREATE TABLE readings AS SELECT TIMESTAMP '2023-01-01' + to_minutes(30 * t) AS ts, printf('m%05d', m) AS meter,
    round((0.2 + m % 13 / 20) * (1.3 + sin(2 * pi() * (t / 48 + m / 61))) * (0.5 + hash(m, t) % 1000 / 1000), 3) AS kwh
    FROM range($homes) meters(m), range(365 * 48) halves(t);
  COPY readings TO 'readings.csv';
  COPY (SELECT list(kwh ORDER BY ts) AS curve FROM readings GROUP BY meter, ts::DATE) TO 'days.parquet' (ROW_GROUP_SIZE 16384)"
quietly "$gridfold" import readings readings.csv --key meter --data node

for _ in 1 2 3; do
  began=$EPOCHREALTIME
  quietly "$gridfold" run kmeans readings --iterations 20 --data node --format csv --report report.json >centres.csv
  awk -F, -v began="$began" -v ended="$EPOCHREALTIME" -v rounds="$(jq .rounds report.json)" '{ cost += $3 }
    END { printf "gridfold: %.2f s for the whole command; %d rounds, cost %.0f\n", ended - began, rounds, cost }' centres.csv
done
JAVA_HOME=$spark/lib/jvm PYSPARK_PYTHON=$spark/bin/python SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_DIRS=$work \
  quietly "$spark/bin/python" "$here/kmeans_spark.py" days.parquet
