// Answers worked out without a database: exactness, extremes, clock changes, names and order.
#include "agent/columns/calendar.hpp"
#include "tests/agent/sql/harness.hpp"

namespace gridfold::test {
namespace {

struct Case {
  Type type;
  std::string values;
  std::string query;
  std::string want;
};

const Case kCases[] = {
    {Type::real, "0.1 0.2", "SELECT sum(x), sum(x) = 0.3, avg(x) FROM t", "0.3,true,0.15"},
    {Type::real, "0.1 1.005", "SELECT x + 0.2, x * 3, round(x, 2), x % 0.3 FROM t",
     "0.3,0.3,0.1,0.1; 1.205,3.015,1.01,0.105"},
    {Type::real, "0.1 1e300 0.2 -1e300", "SELECT sum(x) FROM t", "0.3"},
    {Type::real, "999999999999999 0.000000001 -999999999999999", "SELECT sum(x) FROM t", "1e-09"},
    {Type::real, "-123456789012.345 -123456789012.346", "SELECT sum(x) FROM t", "-246913578024.691"},
    {Type::real, "1e16 1 1 -1e16", "SELECT sum(x::DOUBLE) FROM t", "2"},
    {Type::real, "1000000000001 1000000000002 1000000000003", "SELECT stddev(x), var_samp(x) FROM t", "1,1"},
    {Type::real, "nan 1 inf -0.0 0", "SELECT x, count(*) FROM t GROUP BY x", "0,2; 1,1; inf,1; nan,1"},
    {Type::real, "nan 1 inf", "SELECT min(x), max(x), sum(x) FILTER (WHERE x < 'nan') FROM t", "1,nan,inf"},
    {Type::real, "1", "SELECT count(*), sum(x), min(x), stddev(x) FROM t WHERE x > 1", "0,NULL,NULL,NULL"},
    {Type::real, "1", "SELECT x, count(*) FROM t WHERE x > 1 GROUP BY x", ""},
    {Type::real, "1", "SELECT x / 0, x % 0, stddev(x), var_pop(x) FROM t GROUP BY x", "inf,NULL,NULL,0"},
    {Type::real, "-1 4", "SELECT sqrt(x) FROM t WHERE x > 0", "2"},
    {Type::real, "-1 4", "SELECT CASE WHEN x >= 0 THEN sqrt(x) END, x < 0 OR sqrt(x) > 5 FROM t", "NULL,true; 2,false"},
    {Type::real, "-1 4", "SELECT count(sqrt(x)) FROM t", "cannot take the square root of a negative number"},
    {Type::real, "1e300 -1e300", "SELECT stddev(x) FROM t", "a variance overflows: its values are huge or not finite"},
    {Type::real, "1e300", "SELECT x::BIGINT FROM t", "a number does not fit a BIGINT"},
    {Type::real, "100", "SELECT x::DECIMAL(4,2) FROM t", "a number does not fit the type that it is cast to"},
    {Type::real, "2.5", "SELECT x::INT, x::DOUBLE::INT, x::TEXT, (x * 2)::TEXT FROM t", "3,2,2.5,5.0"},
    {Type::integer, "9223372036854775807 1 -2", "SELECT sum(x) FROM t", "9223372036854775806"},
    {Type::integer, "9223372036854775807 1", "SELECT sum(x) FROM t",
     "a sum overflows BIGINT: cast its argument to DOUBLE"},
    {Type::integer, "9223372036854775807 1", "SELECT x + 1 FROM t", "a BIGINT overflows: cast an operand to DOUBLE"},
    {Type::integer, "-9223372036854775808", "SELECT abs(x) FROM t", "a BIGINT overflows: cast it to DOUBLE"},
    {Type::integer, "-9223372036854775808", "SELECT x % (-1) FROM t", "0"},
    {Type::integer, "1 2", "SELECT -x AS x FROM t ORDER BY x", "-2; -1"},
    {Type::integer, "1 2", "SELECT -x AS x FROM t ORDER BY x + 0", "-1; -2"},
    {Type::integer, "1 2", "SELECT x + 1 AS y, y * 2 FROM t AS r WHERE y > 2 AND R.\"X\" > 0", "3,6"},
    {Type::integer, "1 2", "SELECT sum(x) AS x FROM t HAVING x > 2", "3"},
    {Type::integer, "1 3", "SELECT x % 2 AS x, count(*) FROM t GROUP BY x", "1,1; 1,1"},
    {Type::integer, "5 5 4 5", "SELECT minute(ts) FROM t ORDER BY x DESC LIMIT 2 OFFSET 1", "1; 3"},
    {Type::integer, "5 6", "SELECT x FROM t LIMIT 0", ""},
    {Type::integer, "5", "SELECT * FROM t LIMIT ALL", "2024-01-01T00:00:00Z,m1,5,n1"},
    {Type::integer, "5 6", "SELECT x FROM t WHERE ts > now() - INTERVAL '1 day'", "6"},
    {Type::integer, "5", "SELECT current_date + INTERVAL '1.5 days 00:30', epoch(ts) FROM t",
     "2024-01-03T12:30:00Z,1704067200"},
    {Type::integer, "5", "SELECT ts + INTERVAL '240 years' FROM t", "a time falls outside the years 1678 to 2261"},
    {Type::integer, "1 2", "SELECT (SELECT x FROM t) FROM t",
     "line 1, column 8: this subquery gives more than one row: aggregate it, or use IN\n  SELECT (SELECT x FROM t) "
     "FROM t\n         ^"},
    {Type::integer, "7 5 7", "SELECT arg_max(minute(ts), x), first(x, ts), last(x, ts) FROM t", "0,7,7"},
    {Type::real, "1.00049 230.14 1e-300 99996",
     "SELECT approx_quantile(x, 0.3), approx_quantile(x, 0.6), approx_quantile(x, 1) FROM t", "1,230.1,100000"},
    {Type::integer, "1 1 2 2 1",
     "SELECT conditional_change_event(x) OVER w, sum(x) OVER (w ROWS 1 PRECEDING) FROM t WINDOW w AS (ORDER BY ts)",
     "0,1; 0,2; 1,3; 1,4; 2,3"},
    {Type::integer, "1 2",
     "SELECT t.x, coalesce(u.x, 0) FROM t LEFT JOIN (SELECT x, coalesce(x, 0) FROM t GROUP BY 1, 2) AS u ON t.x = "
     "coalesce(u.x, 0) + 1",
     "1,0; 2,1"},
    {Type::integer, "1", "SELECT to_timestamp(x + 0.5), epoch(now() - ts), extract(epoch FROM now() - ts) FROM t",
     "1970-01-01T00:00:01.500Z,86400,86400"},
    {Type::text, "a", "SELECT length(lpad(x, 2000000000, 'b')) FROM t",
     "a function makes too much text: over 4 MB of 1,024 rows"},
    {Type::real, "-1", "SELECT CASE WHEN x > 0 THEN ln((SELECT min(x) FROM t)) END FROM t", "NULL"},
    {Type::integer, "1 2 3", "SELECT max(ts) - min(ts), max(ts::date + 2) - min(date(ts)), min(ts::date)::text FROM t",
     "120,2,2024-01-01"},
    {Type::integer, "1 2",
     "SELECT gap FROM (SELECT ts - lag(ts) OVER (ORDER BY ts) AS gap FROM t) WHERE gap >= INTERVAL 1 MINUTE", "60"},
    {Type::integer, "1 2 3",
     "SELECT * FROM (SELECT ts::time AS c FROM t GROUP BY ALL) WHERE c BETWEEN '0:01' AND '00:02'",
     "00:01:00; 00:02:00"},
    {Type::integer, "2 1", "SELECT x FROM t UNION ALL SELECT NULL UNION ALL VALUES (1.5), (2)", "2; 1; NULL; 1.5; 2"},
    {Type::text, "12 x", "SELECT x::BIGINT + 1 FROM t WHERE x <> 'x'", "13"},
    {Type::text, "12 x", "SELECT x::BIGINT FROM t", "the text is not a whole number"},
};

// A row every half hour, from `first` on.
Table half_hours(const std::string& first, int count) {
  Table table({});
  const std::int64_t start = parse_iso_stamp(first).value_or(Stamp()).local;
  for (std::int64_t i = 0; i < count; ++i) {
    std::string time;
    append_timestamp(time, start + i * 1800 * kNanosPerSecond, Zone());
    table.add({time, "m1", "n1"});
  }
  return table;
}

}  // namespace

TEST_CASE("small cases, each dealt in several ways") {
  for (const Case& c : kCases) {
    const Table table = series_of(c.type, split_text(c.values, ' '));
    for (std::uint64_t seed = 0; seed < 4; ++seed)
      CHECK_MESSAGE(answer(table, c.query, {.seed = seed}) == c.want, c.query);
  }
}

TEST_CASE("buckets follow the zone's clock") {
  struct ClockCase {
    std::string zone, first;
    int rows;
    std::string bucket, want;
  };
  const ClockCase cases[] = {
      {"Europe/Berlin", "2024-03-30 23:00", 47, "ts::DATE",
       "2024-03-31T00:00:00+01:00,46; 2024-04-01T00:00:00+02:00,1"},
      {"Europe/Berlin", "2024-10-26 22:00", 51, "time_bucket('1 day', ts)",
       "2024-10-27T00:00:00+02:00,50; 2024-10-28T00:00:00+01:00,1"},
      {"Europe/Berlin", "2024-10-27 00:00", 4, "date_trunc('hour', ts)",
       "2024-10-27T02:00:00+02:00,2; 2024-10-27T02:00:00+01:00,2"},
      {"Europe/Berlin", "2024-10-26 22:00", 15, "time_bucket('6 hours', ts)",
       "2024-10-27T00:00:00+02:00,14; 2024-10-27T06:00:00+01:00,1"},
      {"Europe/Berlin", "2024-10-27 00:00", 4, "time_bucket('45 minutes', ts)",
       "2024-10-27T01:30:00+02:00,1; 2024-10-27T02:15:00+02:00,1; 2024-10-27T02:00:00+01:00,1; "
       "2024-10-27T02:15:00+01:00,1"},
      {"Europe/Berlin", "2024-10-27 00:00", 4, "hour(ts)", "2,4"},
      {"UTC", "2024-10-26 22:00", 51, "time_bucket('1 day', ts, 'Europe/Berlin')",
       "2024-10-26T22:00:00Z,50; 2024-10-27T23:00:00Z,1"},
      {"Europe/Berlin", "2024-10-26 04:00", 51, "time_bucket('1 day', ts, INTERVAL '6 hours')",
       "2024-10-26T06:00:00+02:00,50; 2024-10-27T06:00:00+01:00,1"},
      {"Asia/Kolkata", "2024-01-01 00:30", 2, "time_bucket('1 hour', ts)", "2024-01-01T06:00:00+05:30,2"},
      {"America/Havana", "2024-11-03 04:00", 50, "date_trunc('day', ts)", "2024-11-03T00:00:00-04:00,50"},
      {"America/Havana", "2024-03-10 05:00", 46, "date_trunc('day', ts)", "2024-03-10T01:00:00-04:00,46"},
      {"UTC", "1969-12-31 23:30", 2, "date_trunc('year', ts)", "1969-01-01T00:00:00Z,1; 1970-01-01T00:00:00Z,1"},
  };
  for (const ClockCase& c : cases) {
    const std::string query = "SELECT " + c.bucket + " AS day, count(*) FROM t GROUP BY day";
    CHECK_MESSAGE(answer(half_hours(c.first, c.rows), query, {c.zone}) == c.want, c.zone, ": ", query);
  }
}

TEST_CASE("equal sums of decimals tie, whatever their order and their blocks' encoding") {
  Random random(5);
  std::vector<std::string> values{"1.9220001", "0.12345678901234568"};
  while (values.size() < 1500) values.push_back(fmt::format("{}", static_cast<double>(random() % 100'000) / 1000));
  Table table({{"x"}});
  for (const char* meter : {"c", "a", "d", "b"}) {
    std::shuffle(values.begin(), values.end(), random);
    for (const std::string& value : values) table.add({"2024-01-01", meter, value, "n1"});
  }
  const std::string sums = answer(table, "SELECT sum(x), sum(x * 0.5 - 1) FROM t GROUP BY meter");
  for (std::uint64_t seed = 1; seed < 10; ++seed) {
    CHECK(answer(table, "SELECT meter FROM t GROUP BY 1 ORDER BY sum(x) DESC", {.seed = seed}) == "a; b; c; d");
    CHECK(answer(table, "SELECT sum(x), sum(x * 0.5 - 1) FROM t GROUP BY meter", {.seed = seed}) == sums);
  }
}

TEST_CASE("results are named by alias, by column, or as written") {
  const Table table = series_of(Type::real, {});
  const auto stage =
      must(prepare(table, "SELECT T.X, avg( x ) , 1 AS Hour, ts > now() \"a \"\"b\"\"\" FROM T GROUP BY x, ts"));
  const std::vector<Field> want{{"x"}, {"avg( x )"}, {"Hour", Type::integer}, {"a \"b\"", Type::boolean}};
  CHECK(stage->result_fields() == want);
  CHECK(must(prepare(table, "SELECT avg(x) AS within FROM t ORDER BY within"))->result_fields()[0].name == "within");
}

TEST_CASE("long names are told apart") {
  const std::string stem(70, 'a');
  Table table({{stem + "1"}, {stem + "2"}});
  table.add({"2024-01-01", "m1", "1", "2", "n1"});
  CHECK(answer(table, "SELECT " + stem + "2 FROM t") == "2");
}

}  // namespace gridfold::test
