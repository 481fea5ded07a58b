-- One long series of true doubles, in DuckDB's SQL: twelve hours of a phasor measurement unit at 120 frames a second.
-- Usage: duckdb -f phasors.sql      (5.2 M rows, written to phasors.csv)
COPY (
  WITH frames AS (
    SELECT n, n / 120 AS s, hash(n) / 2 ^ 64 - 0.5 AS a, hash(n * 7 + 1) / 2 ^ 64 - 0.5 AS b,
           hash(n * 13 + 2) / 2 ^ 64 - 0.5 AS c
    FROM range(12 * 3600 * 120) frames(n)
  )
  SELECT TIMESTAMP '2024-02-20' + to_microseconds(n * 1000000 // 120) AS ts, 'p1' AS pmu,
         60 + 0.03 * sin(s / 300) + 0.004 * a AS hz,
         7200 * (1 + 0.01 * sin(s / 4000) + 0.001 * b) * if(s % 5000 < 0.5, 0.8, 1) AS volts,
         150 + 40 * sin(s / 7000) + 2 * c AS amps,
         20 + 5 * sin(s / 900) + 0.1 * a AS degrees
  FROM frames ORDER BY n
) TO 'phasors.csv' (HEADER);
