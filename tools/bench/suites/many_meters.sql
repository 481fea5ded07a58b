-- Questions about many_meters.sql's table.
-- total
SELECT count(*), sum(kw), min(volts), max(volts) FROM many_meters WHERE pf > 0.9;
-- feeder-hourly
SELECT feeder, time_bucket(INTERVAL '1 hour', ts) AS hour, avg(kw), max(kw) FROM many_meters GROUP BY 1, 2 ORDER BY 1, 2;
-- meter-daily
SELECT meter, date_trunc('day', ts) AS day, avg(kw), min(volts), max(volts), stddev_samp(volts) FROM many_meters GROUP BY 1, 2 ORDER BY 1, 2;
-- load-shape
SELECT extract(hour FROM ts) AS hour, avg(kw / pf) FROM many_meters GROUP BY 1 ORDER BY 1;
-- undervoltage
SELECT meter, count(*) FILTER (WHERE volts < 216) AS low, count(*) AS n FROM many_meters GROUP BY 1 HAVING count(*) FILTER (WHERE volts < 216) > 0 ORDER BY low DESC, meter LIMIT 10;
-- coincident-peak
SELECT ts, sum(kw) AS load FROM many_meters GROUP BY 1 ORDER BY load DESC, ts LIMIT 5;
-- incomplete
SELECT meter, count(*) AS n FROM many_meters GROUP BY 1 HAVING count(*) < 48 ORDER BY 1;
-- latest
SELECT meter, max(ts), arg_max(kwh, ts) FROM many_meters GROUP BY 1 ORDER BY 1;
-- percentile
SELECT feeder, quantile_cont(volts, 0.05) FROM many_meters GROUP BY 1 ORDER BY 1;
-- one-meter
SELECT ts, kw FROM many_meters WHERE meter = 'm004242' ORDER BY 1;
