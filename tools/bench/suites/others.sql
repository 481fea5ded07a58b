-- Other questions about readings.sql's table. The engine has been profiled on these too; fresh.sql is the fair test.
-- load-factor
SELECT meter, avg(kw) / max(kw) AS factor FROM readings GROUP BY 1 ORDER BY 1;
-- monthly-energy
SELECT meter, date_trunc('month', ts) AS month, max(kwh) - min(kwh) AS used FROM readings GROUP BY 1, 2 ORDER BY 1, 2;
-- volts-histogram
SELECT floor(volts) AS v, count(*) FROM readings GROUP BY 1 ORDER BY 1;
-- meters-heard
SELECT date_trunc('day', ts) AS day, count(DISTINCT meter) FROM readings GROUP BY 1 ORDER BY 1;
-- voltage-drop
SELECT feeder, corr(volts, kw), regr_slope(volts, kw) FROM readings GROUP BY 1 ORDER BY 1;
-- highest-loads
SELECT meter, ts, kw FROM readings ORDER BY kw DESC, meter, ts LIMIT 20;
-- reactive-energy
SELECT feeder, sum(kw * sqrt(1 - pf * pf) / pf) / 60 AS kvarh FROM readings GROUP BY 1 ORDER BY 1;
-- time-of-use
SELECT meter, sum(CASE WHEN extract(hour FROM ts) BETWEEN 16 AND 19 THEN kw * 0.30 ELSE kw * 0.12 END) / 60 AS cost FROM readings GROUP BY 1 ORDER BY 1;
-- largest-step
SELECT meter, max(abs(step)) FROM (SELECT meter, kw - lag(kw) OVER (PARTITION BY meter ORDER BY ts) AS step FROM readings WHERE ts < '2024-03-05') AS steps GROUP BY 1 ORDER BY 1;
-- median-load
SELECT meter, median(kw) FROM readings GROUP BY 1 ORDER BY 1;
-- feeder-peak
SELECT feeder, max(load) FROM (SELECT feeder, ts, sum(kw) AS load FROM readings GROUP BY 1, 2) AS loads GROUP BY 1 ORDER BY 1;
-- some-feeders
SELECT date_trunc('day', ts) AS day, avg(volts), avg(pf) FROM readings WHERE feeder IN ('f03', 'f11', 'f17') AND kw > 1 GROUP BY 1 ORDER BY 1;
-- low-readings
SELECT ts, meter, volts FROM readings WHERE volts < 210 ORDER BY ts, meter;
