-- Questions about phasors.sql's table.
-- total
SELECT count(*), avg(hz), min(hz), max(hz), stddev_samp(hz) FROM phasors;
-- second-means
SELECT time_bucket(INTERVAL '1 second', ts) AS t, avg(hz), avg(volts) FROM phasors GROUP BY 1 ORDER BY 1;
-- minute-envelope
SELECT time_bucket(INTERVAL '1 minute', ts) AS t, min(volts), max(volts) FROM phasors GROUP BY 1 ORDER BY 1;
-- power
SELECT date_trunc('hour', ts) AS hour, avg(volts * amps * cos(degrees * pi() / 180)) FROM phasors GROUP BY 1 ORDER BY 1;
-- sags
SELECT ts, volts FROM phasors WHERE volts < 0.9 * 7200 ORDER BY 1;
-- off-nominal
SELECT date_trunc('hour', ts) AS hour, count(*) FILTER (WHERE abs(hz - 60) > 0.02) FROM phasors GROUP BY 1 ORDER BY 1;
-- rocof
SELECT max(abs(change)) * 120 FROM (SELECT hz - lag(hz) OVER (ORDER BY ts) AS change FROM phasors) AS changes;
-- percentile
SELECT quantile_cont(hz, 0.01) FROM phasors;
-- lowest
SELECT ts, hz FROM phasors ORDER BY hz, ts LIMIT 10;
-- ten-seconds
SELECT ts, hz, volts FROM phasors WHERE ts >= '2024-02-20 06:00:00' AND ts < '2024-02-20 06:00:10' ORDER BY 1;
