// Registers, time weights and gap filling, with answers worked out by hand.
#include "tests/agent/sql/harness.hpp"

namespace gridfold::test {
namespace {

// "00:00=1 10:30=2" on 2024-01-01, or with a day as in "02T00:00=1". The meter moves to another node with each reading.
void add_series(Table& table, const std::string& meter, const std::string& readings) {
  for (const std::string& reading : split_text(readings, ' ')) {
    const std::vector<std::string> parts = split_text(reading, '=');
    const std::string time = "2024-01-" + std::string(parts[0].size() == 5 ? "01T" : "") + parts[0] + "Z";
    table.add({time, meter, parts[1], fmt::format("n{}", table.rows.rows() % 2)});
  }
}

Table readings_of(const std::string& first, const std::string& second = "") {
  Table table({{"x"}});
  add_series(table, "a", first);
  if (!second.empty()) add_series(table, "b", second);
  return table;
}

void check_answer(const Table& table, const std::string& query, const std::string& want,
                  const std::string& zone = "UTC") {
  for (std::uint64_t seed = 0; seed < 3; ++seed) CHECK_MESSAGE(answer(table, query, {zone, seed}) == want, query);
}

}  // namespace

TEST_CASE("a register's increase tells glitches, resets and rollovers apart") {
  struct RegisterCase {
    std::string readings, modulus, want;  // The increase, the resets and the rollovers.
  };
  const RegisterCase cases[] = {
      {"500 0 0 507", "", "7,0,0"},
      {"500 510 2 6", "", "16,1,0"},
      {"65530 65535 4", ", 65536", "10,0,1"},
      {"20 21  25 26", "", "6,0,0"},
      {"500.1 12 0 507.2", "", "7.1,0,0"},
      {"500 99999 507", "", "7,0,0"},
      {"500 501 500.9", "", "1,0,0"},
      {"500 499 499.5 502", "", "2,0,0"},
      {"50000 50010 46000 46500", "", "510,1,0"},
      {"5 0 3 6", "", "6,1,0"},
      {"0 10 0 4", "", "14,1,0"},
      {"65530 0 65535", ", 65536", "5,0,0"},
      {"500 510 2 6", ", 65536", "16,1,0"},
      {"99999.8 0.1", ", 100000", "0.3,0,1"},
      {"500 nan 507", "", "7,0,0"},
      {"500", "", "0,0,0"},
  };
  for (const RegisterCase& c : cases) {
    CAPTURE(c.readings);
    check_answer(series_of(Type::real, split_text(c.readings, ' ')),
                 fmt::format("SELECT delta({0}), num_resets({0}), num_rollovers({0}) FROM t",
                             "counter_agg(ts, x" + c.modulus + ")"),
                 c.want);
  }
}

TEST_CASE("increases by bucket add up wherever the edges fall, and a group may hold many meters") {
  const Table table = series_of(Type::real, {"20", "21", "", "25", "26"});
  for (const int minutes : {1, 2, 3, 4}) {
    check_answer(table,
                 fmt::format("SELECT sum(d) FROM (SELECT delta(counter_agg(ts, x)) AS d FROM t GROUP BY "
                             "time_bucket('{} minutes', ts)) AS u",
                             minutes),
                 "6");
  }
  const Table two = readings_of("00:00=500 01:00=503 02:00=504", "00:30=7 01:30=9");
  check_answer(two, "SELECT delta(counter_agg(ts, x)) FROM t", "6");
  check_answer(two, "SELECT node, delta(counter_agg(ts, x)) FROM t GROUP BY node", "n0,3; n1,3");
}

TEST_CASE("time weights, stepwise and linear") {
  const Table table = readings_of("00:00=0 05:00= 10:00=2 10:30=0");
  check_answer(
      table,
      "SELECT integral(time_weight('LOCF', ts, x), 'hours'), integral(time_weight('Linear', ts, x), 'hour') FROM t",
      "1,10.5");
  check_answer(table,
               "SELECT average(time_weight('Linear', ts, x)), average(time_weight('LOCF', ts, x, '1 hour')) FROM t",
               "1,2");
  check_answer(table, "SELECT integral(time_weight('Linear', ts, x, INTERVAL '1 hour')) FROM t", "1800");
  check_answer(readings_of("00:00=5"),
               "SELECT average(time_weight('LOCF', ts, x)), integral(time_weight('LOCF', ts, x)) FROM t", "NULL,0");

  const Table ramp = readings_of("00:00=0 00:30=2 01:30=6 02:00=8");
  const std::string by_hour = "(time_weight('Linear', ts, x), 'hours') FROM t GROUP BY date_trunc('hour', ts)";
  check_answer(ramp, "SELECT integral" + by_hour, "0.5; 0; 0");
  check_answer(ramp, "SELECT interpolated_integral" + by_hour, "2; 6; 0");
  check_answer(ramp, "SELECT interpolated_average(time_weight('LOCF', ts, x)) FROM t GROUP BY date_trunc('hour', ts)",
               "1; 4; NULL");
}

TEST_CASE("conditions on time choose the steps that count, and bridge nothing") {
  Table table = readings_of("06:00=100 07:00=101 08:00=103 20:00=110 02T07:00=120 02T08:00=124 20T00:00=200");
  table.add_reference("periods", {{"hour", Type::integer}, {"period", Type::text}},
                      {{"7", "peak"}, {"8", "peak"}, {"20", "night"}});
  check_answer(table,
               "SELECT delta(counter_agg(ts, x) FILTER (WHERE hour(ts) IN (7, 8))), delta(counter_agg(ts, x) FILTER "
               "(WHERE hour(ts) NOT IN (7, 8))) FROM t",
               "17,83");
  const std::string energy = "SELECT delta(counter_agg(ts, x)) FROM t ";
  check_answer(table, energy + "WHERE hour(ts) IN (7, 8)", "17");
  check_answer(table, energy + "JOIN periods ON hour = hour(ts) WHERE period = 'peak'", "17");
  check_answer(table, energy + "GROUP BY ts::date", "10; 14; 76");
  check_answer(table, energy + "WHERE ts::date = '2024-01-02'", "14");
  check_answer(table, energy + "WHERE ts >= '2024-01-19'", "76");
  check_answer(table, energy + "WHERE x <> 120 AND ts::date = '2024-01-02'", "14");
  check_answer(readings_of("22:00=500 23:00=0 02T00:00=507"), energy + "WHERE ts >= '2024-01-02'", "7");

  const Table steady = readings_of("07:00=1 07:30=1 08:00=1 02T07:00=1 02T07:30=1 02T08:00=1");
  const std::string area = "integral(time_weight('LOCF', ts, x), 'hours') FROM t ";
  check_answer(steady, "SELECT " + area + "WHERE hour(ts) = 7", "2");
  check_answer(steady, "SELECT " + area + "GROUP BY hour(ts)", "1; 0");
  check_answer(steady, "SELECT " + area + "WHERE ts::date = '2024-01-01'", "1");
  check_answer(steady, "SELECT interpolated_" + area + "WHERE ts::date = '2024-01-01' GROUP BY ts::date", "17");
}

TEST_CASE("a reading that is ruled out by its time leaves the series") {
  const Table table = readings_of("00:00=1 01:00=1 02:00=9999 03:00=1");
  const std::string mean = "SELECT average(time_weight('Linear', ts, x)) FROM t WHERE ";
  for (const char* condition : {"ts <> '2024-01-01 02:00'", "ts NOT IN ('2024-01-01 02:00', '2024-01-05')",
                                "NOT (node <> '' AND ts = '2024-01-01 02:00')"}) {
    check_answer(table, mean + condition, "1");
  }
  CHECK_CONTAINS(answer(table, mean + "x < 100 OR ts < '2020-01-01'"), "on both the time and the value");
  CHECK_CONTAINS(answer(table, mean + "hour(ts) = 0 OR (hour(ts) > 1 AND ts <> '2024-01-01 02:00')"),
                 "join the two by AND");
  check_answer(readings_of("00:00=0 00:30=1 01:00=10 01:30=12"),
               "SELECT delta(counter_agg(ts, x)) FROM t WHERE ts <> date_trunc('hour', ts)", "3");
}

TEST_CASE("a register is not multiplied by what changes with time") {
  Table table = readings_of("00:00=100 01:00=110 02:00=120");
  table.add_reference("ratios", {{"hour", Type::integer}, {"factor", Type::integer}}, {{"1", "1"}, {"2", "40"}});
  const std::string joined = " FROM t JOIN ratios ON hour = hour(ts) GROUP BY factor ORDER BY factor";
  CHECK_CONTAINS(answer(table, "SELECT delta(counter_agg(ts, x * factor))" + joined), "multiply outside");
  check_answer(table, "SELECT delta(counter_agg(ts, x)) * factor" + joined, "10; 400");
}

TEST_CASE("the step into a range counts, however long it is") {
  Table table({{"x", Type::real}});
  table.add({"2024-01-01T00:00:00Z", "m1", "100", "n1"});
  table.add({"2024-04-01T00:00:00Z", "m1", "200", "n1"});
  table.add({"2024-07-01T00:00:00Z", "m1", "350", "n1"});
  check_answer(table, "SELECT delta(counter_agg(ts, x)) FROM t WHERE ts >= '2024-04-01'", "250");
}

TEST_CASE("a series is told from its copies") {
  const Table table = readings_of("00:00=5 01:00=7");
  check_answer(table, "SELECT delta(counter_agg(ts, x)) FROM (SELECT DISTINCT meter, ts, x FROM t)", "2");
  CHECK_CONTAINS(answer(table, "SELECT delta(counter_agg(ts, x)) FROM t, (VALUES (1), (2)) GROUP BY col0"),
                 "gives a reading twice");
}

TEST_CASE("gaps are filled for each series, within the bounds") {
  const Table table = readings_of("01:10=1 01:20=3 04:00=8", "02:00=5");
  check_answer(
      table,
      "SELECT meter, hour(time_bucket_gapfill('1 hour', ts)), avg(x), locf(avg(x)), interpolate(avg(x)) FROM t "
      "WHERE ts >= '2024-01-01 00:30' AND '2024-01-01 05:00' > ts GROUP BY meter, time_bucket_gapfill('1 hour', ts)",
      "a,0,NULL,NULL,NULL; a,1,2,2,2; a,2,NULL,2,4; a,3,NULL,2,6; a,4,8,8,8; "
      "b,0,NULL,NULL,NULL; b,1,NULL,NULL,NULL; b,2,5,5,5; b,3,NULL,5,NULL; b,4,NULL,5,NULL");
  check_answer(table,
               "SELECT time_bucket_gapfill('1 day', ts) AS day, count(*) FROM t WHERE ts BETWEEN '2023-01-01' AND "
               "'2023-01-02' GROUP BY day",
               "2023-01-01T00:00:00Z,NULL; 2023-01-02T00:00:00Z,NULL");
}

TEST_CASE("a row stamped 1970 brings no decades of buckets") {
  Table table = readings_of("00:00=1");
  table.add({"1970-01-01", "a", "9", "n1"});
  check_answer(table,
               "SELECT time_bucket_gapfill('1 day', ts, '2024-01-01', '2024-01-03') AS day, sum(x) FROM t GROUP BY day",
               "1970-01-01T00:00:00Z,9; 2024-01-01T00:00:00Z,1; 2024-01-02T00:00:00Z,NULL");
}

TEST_CASE("filled hours follow the zone's clock") {
  for (const auto& [day, hours] : {std::pair("2024-03-31", "23"), {"2024-10-27", "25"}}) {
    check_answer(
        readings_of("00:00=1"),
        fmt::format("SELECT count(*) FROM (SELECT time_bucket_gapfill('1 hour', ts) FROM t WHERE ts >= '{0}' AND ts < "
                    "TIMESTAMP '{0}' + INTERVAL '1 day' GROUP BY 1) AS u",
                    day),
        hours, "Europe/Berlin");
  }
}

TEST_CASE("a coincident peak is the peak of the sum") {
  check_answer(readings_of("00:00=10 00:30=2", "00:00=1 00:30=8"),
               "SELECT max(load) FROM (SELECT sum(x) AS load FROM t GROUP BY ts) AS u", "11");
}

}  // namespace gridfold::test
