-- The text for word count, in DuckDB's SQL: lines of 12 words from a vocabulary of 50,000, by Zipf's law as in prose.
-- Usage: duckdb -cmd "SET VARIABLE lines = 1000000" -f words.sql      (written to words.txt)
-- The variable `vocabulary` sets another number of words.
COPY (
  SELECT array_to_string(
           [lower(to_base(37 * floor(pow(coalesce(getvariable('vocabulary'), 50000), hash(line * 12 + place) % 1000000 / 1e6))::BIGINT, 36))
            FOR place IN range(12)], ' ')
  FROM range(getvariable('lines')) lines(line)
) TO 'words.txt' (HEADER false);
