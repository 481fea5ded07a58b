-- Questions about readings.sql's table that the engine has never been profiled on. Keep it so: once one has been tuned
-- for, move it to others.sql and write another.
-- unbalance
SELECT feeder, date_trunc('week', ts) AS week, max(volts) - min(volts) AS swing, var_pop(kw) FROM readings GROUP BY 1, 2 ORDER BY 1, 2;
-- poor-power-factor
SELECT meter, 100.0 * count(*) FILTER (WHERE pf < 0.88) / count(*) AS share FROM readings WHERE kw > 0.5 GROUP BY 1 ORDER BY share DESC, meter LIMIT 15;
-- night-base-load
SELECT meter, min(kw), avg(kw) FROM readings WHERE extract(hour FROM ts) < 5 GROUP BY 1 ORDER BY 1;
-- working-days
SELECT extract(isodow FROM ts) AS day, extract(hour FROM ts) AS hour, avg(kw), stddev_pop(kw) FROM readings GROUP BY 1, 2 ORDER BY 1, 2;
-- missing-readings
SELECT meter, count(*) AS days FROM (SELECT meter, date_trunc('day', ts) AS day, count(*) AS n FROM readings GROUP BY 1, 2) AS counts WHERE n < 1438 GROUP BY 1 ORDER BY 1;
-- billing-demand
SELECT meter, date_trunc('month', t) AS month, max(mean) FROM (SELECT meter, time_bucket(INTERVAL '30 minutes', ts) AS t, avg(kw) AS mean FROM readings GROUP BY 1, 2) AS means GROUP BY 1, 2 ORDER BY 1, 2;
-- line-losses
SELECT feeder, sum(0.05 * (1000 * kw / (volts * pf)) * (1000 * kw / (volts * pf))) / 60000 AS kwh FROM readings GROUP BY 1 ORDER BY 1;
-- voltage-band
SELECT date_trunc('day', ts) AS day, quantile_cont(volts, 0.01), quantile_cont(volts, 0.99) FROM readings GROUP BY 1 ORDER BY 1;
-- first-overload
SELECT meter, min(ts), max(ts), count(*) FROM readings WHERE kw / pf > 6 GROUP BY 1 ORDER BY 1;
-- share-of-feeder
SELECT m.meter, m.used / f.used AS share FROM (SELECT meter, feeder, sum(kw) AS used FROM readings GROUP BY 1, 2) AS m JOIN (SELECT feeder, sum(kw) AS used FROM readings GROUP BY 1) AS f USING (feeder) ORDER BY 1;
-- daily-growth
SELECT day, used / lag(used, 7) OVER (ORDER BY day) AS growth FROM (SELECT date_trunc('day', ts) AS day, sum(kw) / 60 AS used FROM readings GROUP BY 1) AS days ORDER BY 1;
-- register-backwards
SELECT feeder, count(*) FILTER (WHERE kwh < before) FROM (SELECT feeder, kwh, lag(kwh) OVER (PARTITION BY meter ORDER BY ts) AS before FROM readings WHERE ts >= '2024-04-15') AS pairs GROUP BY 1 ORDER BY 1;
-- duration-curve
SELECT floor((load + 0.0005) / 5) * 5 AS band, count(*) AS minutes FROM (SELECT ts, sum(kw) AS load FROM readings GROUP BY 1) AS loads GROUP BY 1 ORDER BY 1;
-- one-feeder-day
SELECT meter, ts, kw, volts FROM readings WHERE feeder = 'f07' AND ts >= '2024-03-10' AND ts < '2024-03-11' ORDER BY 1, 2;
