-- A table of many short series, in DuckDB's SQL: 100,000 meters on 1,000 feeders, one day of half-hourly readings.
-- Usage: duckdb -f many_meters.sql      (4.8 M rows, with the columns of readings.sql, written to many_meters.csv)
COPY (
  WITH grid AS (
    SELECT m, t, (hash(m * 1000003 + t) % 10000) / 1e4 AS a, (hash(m * 999983 + t * 7 + 1) % 10000) / 1e4 AS b,
           hash(m * 7919 + t * 13 + 2) % 1000 = 0 AS lost
    FROM range(100000) meters(m), range(48) half_hours(t)
  ), loads AS (
    SELECT *, round((0.4 + (m % 7) * 0.3) * (1.3 + sin(2 * pi() * (t / 48 + m / 400))) * (0.8 + 0.4 * a), 3) AS kw
    FROM grid
  ), rows AS (
    SELECT TIMESTAMP '2024-02-20' + to_minutes(30 * t) AS ts, printf('m%06d', m) AS meter,
           printf('f%03d', m % 1000) AS feeder, kw, round(236 - 4 * kw + 6 * (b - 0.5), 1) AS volts,
           round(0.85 + 0.14 * b, 2) AS pf,
           round(hash(m) % 50000 + sum(kw / 2) OVER (PARTITION BY m ORDER BY t), 3) AS kwh, lost
    FROM loads
  )
  SELECT * EXCLUDE lost FROM rows WHERE NOT lost ORDER BY ts, meter
) TO 'many_meters.csv' (HEADER);
