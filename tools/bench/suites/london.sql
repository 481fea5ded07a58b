-- Questions about a year of half-hourly readings from 22 households of the Low Carbon London trial.
-- total
SELECT count(*), sum(energy_kwh_hh), max(energy_kwh_hh) FROM london;
-- household-year
SELECT lclid, sum(energy_kwh_hh), count(*) FROM london GROUP BY 1 ORDER BY 1;
-- household-daily
SELECT lclid, date_trunc('day', ts) AS day, sum(energy_kwh_hh), max(energy_kwh_hh) FROM london GROUP BY 1, 2 ORDER BY 1, 2;
-- load-shape
SELECT extract(hour FROM ts) AS hour, avg(energy_kwh_hh) FROM london GROUP BY 1 ORDER BY 1;
-- weekends
SELECT extract(month FROM ts) AS month, extract(isodow FROM ts) > 5 AS weekend, avg(energy_kwh_hh) FROM london GROUP BY 1, 2 ORDER BY 1, 2;
-- coincident-peak
SELECT ts, sum(energy_kwh_hh) AS load FROM london GROUP BY 1 ORDER BY load DESC, ts LIMIT 5;
-- dearest-day
SELECT lclid, max(used) FROM (SELECT lclid, date_trunc('day', ts) AS day, sum(energy_kwh_hh) AS used FROM london GROUP BY 1, 2) AS days GROUP BY 1 ORDER BY 1;
-- base-load
SELECT lclid, quantile_cont(energy_kwh_hh, 0.1) FROM london GROUP BY 1 ORDER BY 1;
-- largest-step
SELECT lclid, max(step) FROM (SELECT lclid, energy_kwh_hh - lag(energy_kwh_hh) OVER (PARTITION BY lclid ORDER BY ts) AS step FROM london) AS steps GROUP BY 1 ORDER BY 1;
-- one-week
SELECT ts, energy_kwh_hh FROM london WHERE lclid = 'MAC000010' AND ts >= '2013-02-04' AND ts < '2013-02-11' ORDER BY 1;
