// What is wrong or not supported is refused, with a caret under the word.
#include "agent/engine/stage.hpp"
#include "schema/plan_generated.h"
#include "schema/wire.hpp"
#include "tests/agent/sql/harness.hpp"

namespace gridfold::test {
namespace {

struct Refusal {
  std::string query;  // With @ before the word that the caret must point at.
  Errc code;
  std::string says;
};

const Refusal kRefusals[] = {
    {"SELECT @metr FROM t", Errc::unknown_name, "did you mean meter?"},
    {"SELECT x FROM @tt", Errc::unknown_name, "no table tt"},
    {"SELECT x FROM t WHERE @= 1", Errc::bad_input, "syntax error"},
    {"SELECT x FROM t WHERE x = @'open", Errc::bad_input, "unterminated"},
    {"SELECT now() - INTERVAL @1 FORTNIGHT FROM t", Errc::bad_input, "INTERVAL '15 minutes'"},
    {"SELECT now() - INTERVAL 1 DAY, @y FROM (SELECT x FROM t) GROUP BY ALL", Errc::unknown_name, "no column y"},
    {"SELECT 1 FROM (SELECT 'e' FROM (SELECT x FROM t)) WHERE @y", Errc::unknown_name, "no column y"},
    {"SELECT 1 FROM (SELECT 'e' FROM t) WHERE @= 1", Errc::bad_input, "syntax error"},
    {"WITH a AS (SELECT 1), @A AS (SELECT 2) SELECT 1", Errc::bad_input, "twice"},
    {"SELECT x FROM t @UNION SELECT x, x FROM t", Errc::bad_input, "1 and 2 columns"},
    {"VALUES (1), (@1, 2)", Errc::bad_input, "same number"},
    {"SELECT time_bucket('1 day', ts, @'Asia/Tokio') FROM t", Errc::bad_input, "unknown time zone"},
    {"SELECT @first(x) FROM t", Errc::bad_input, "last(kwh, ts)"},
    {"SELECT @date_bin('1 day', ts, ts) FROM t", Errc::unsupported, "time_bucket"},
    {"SELECT * @EXCLUDE (x) FROM t", Errc::unsupported, "name the columns"},
    {"SELECT 1 FROM @information_schema.tables", Errc::unsupported, "SHOW TABLES"},
    {"SELECT @lpad('a', 2000000, 'a') FROM t", Errc::limit, "over 1 MB"},
    {"SELECT 'a' @LIKE lpad('b', 5000, 'a')", Errc::bad_input, "over 1,000 bytes"},
    {"SELECT delta(counter_agg(@ts, x)) FROM (SELECT DISTINCT ts, x FROM t)", Errc::bad_input, "one of the keys"},
    {"SELECT @u.x FROM t", Errc::bad_input, "called t"},
    {"SELECT max(x), @x FROM t", Errc::bad_input, "x must be in GROUP BY"},
    {"SELECT max(x) FROM t WHERE @max(x) > 1", Errc::bad_input, "HAVING"},
    {"SELECT sum(@max(x)) FROM t", Errc::bad_input, "inside another"},
    {"SELECT x FROM t GROUP BY @2", Errc::bad_input, "from 1 to 1"},
    {"SELECT x FROM t ORDER BY @'x'", Errc::bad_input, "single quotes"},
    {"SELECT meter @+ 1 FROM t", Errc::bad_input, "VARCHAR and BIGINT"},
    {"SELECT @sum(meter) FROM t", Errc::bad_input, "sum does not take VARCHAR"},
    {"SELECT @sum(*) FROM t", Errc::bad_input, "needs an argument"},
    {"SELECT x FROM t WHERE @x", Errc::bad_input, "BOOLEAN"},
    {"SELECT x FROM t WHERE ts > @'yesterday'", Errc::bad_input, "not a time"},
    {"SELECT time_bucket(INTERVAL @'1 fortnight', ts) FROM t", Errc::bad_input, "not an interval"},
    {"SELECT @time_bucket(INTERVAL '0 s', ts) FROM t", Errc::bad_input, "longer than zero"},
    {"SELECT x FROM t LIMIT @-1", Errc::bad_input, "from 0 up"},
    {"SELECT x FROM t@; SELECT 1", Errc::unsupported, "one statement"},
    {"SELECT @x FROM t, t AS u", Errc::bad_input, "write u.x"},
    {"SELECT 1 FROM t JOIN (SELECT x FROM t) AS u @USING (ts)", Errc::bad_input, "one column ts"},
    {"SELECT 1 FROM t JOIN t AS u ON @max(t.x) > 1", Errc::bad_input, "HAVING"},
    {"SELECT @b FROM (SELECT x AS a, ts + INTERVAL '1 day' AS b FROM t) AS u GROUP BY a", Errc::bad_input,
     "b must be in"},
    {"SELECT DISTINCT meter FROM t ORDER BY @x", Errc::bad_input, "what is selected"},
    {"SELECT @lag(x) FROM t", Errc::bad_input, "needs a window"},
    {"SELECT x FROM t WHERE @lag(x) OVER () > 1", Errc::bad_input, "subquery"},
    {"SELECT sum(@lag(x) OVER ()) FROM t", Errc::bad_input, "subquery"},
    {"SELECT lag(@x) OVER () FROM t GROUP BY ts", Errc::bad_input, "x must be in"},
    {"SELECT sum(x) OVER @w FROM t", Errc::bad_input, "no window w"},
    {"SELECT sum(x) OVER (ORDER BY x RANGE @-1 PRECEDING) FROM t", Errc::bad_input, "from 0 up"},
    {"SELECT quantile_cont(x, @2) FROM t", Errc::bad_input, "from 0 to 1"},
    {"SELECT @(SELECT x, x FROM t) FROM t", Errc::bad_input, "one column"},
    {"SELECT ts @+ 1 FROM t", Errc::bad_input, "INTERVAL '1 day'"},
    {"SELECT @counter_agg(ts, x) FROM t", Errc::bad_input, "inside delta"},
    {"SELECT delta(counter_agg(@now(), x)) FROM t", Errc::bad_input, "readings' time"},
    {"SELECT integral(time_weight(@'steps', ts, x)) FROM t", Errc::bad_input, "LOCF"},
    {"SELECT interpolated_average(time_weight('LOCF', @ts, x)) FROM t", Errc::bad_input, "one bucket"},
    {"SELECT @time_bucket_gapfill('1 hour', ts) FROM t GROUP BY 1", Errc::bad_input, "a start and an end"},
    {"SELECT @time_bucket_gapfill('1 s', ts, '1970-01-01', now()) FROM t GROUP BY 1", Errc::limit, "buckets"},
    {"SELECT @time_bucket_gapfill('1 hour', ts) FROM t", Errc::bad_input, "GROUP BY"},
    {"SELECT @locf(x) FROM t", Errc::bad_input, "time_bucket_gapfill"},
    {"SELECT @round(x, x::INT) FROM t", Errc::unsupported, "constant"},
};

const char* const kUnsupported[] = {
    "@DELETE FROM t",
    "@TABLE t",
    "WITH @RECURSIVE a AS (SELECT x FROM t) SELECT x FROM a",
    "SELECT corr(@DISTINCT x, x) FROM t",
    "SELECT @median(x) OVER () FROM t",
    "SELECT count(@DISTINCT x) OVER () FROM t",
    "SELECT sum(x) OVER (ORDER BY x @GROUPS 1 PRECEDING) FROM t",
    "SELECT sum(x) OVER (ORDER BY x ROWS 1 PRECEDING @EXCLUDE TIES) FROM t",
    "SELECT x FROM t @QUALIFY rank() OVER (ORDER BY x) = 1",
    "SELECT 1 FROM t @FULL JOIN t AS u USING (ts)",
    "SELECT 1 FROM t @NATURAL JOIN t AS u",
    "SELECT 1 FROM t, @LATERAL (SELECT x FROM t) AS u",
    "SELECT x FROM t WHERE x > (SELECT avg(x) FROM t AS u WHERE u.meter = @t.meter)",
    "SELECT x FROM t WHERE x > @ALL (SELECT x FROM t)",
    "SELECT x FROM t WHERE meter LIKE 'm%' @ESCAPE '!'",
    "SELECT sum(x @ORDER BY ts) FROM t",
    "SELECT @other.abs(x) FROM t",
    "SELECT abs(@a => x) FROM t",
    "SELECT x @INTO u FROM t",
    "SELECT x FROM @ONLY t",
    "SELECT x FROM @s.t",
    "SELECT x @FROM t TABLESAMPLE system(1)",
    "SELECT x FROM t WHERE x = @ANY ('{1}')",
    "SELECT x FROM t WHERE x BETWEEN @SYMMETRIC 2 AND 1",
    "SELECT x FROM t WHERE x = @$1",
    "SELECT x FROM t GROUP BY @ROLLUP (x)",
    "SELECT x FROM t GROUP BY @DISTINCT x",
    "SELECT x FROM t @EXCEPT SELECT x FROM t",
    "SELECT x FROM t ORDER BY x @USING >",
    "SELECT x FROM t ORDER BY meter @COLLATE \"C\"",
    "SELECT x FROM t ORDER BY x FETCH FIRST 1 ROW WITH @TIES",
    "SELECT x FROM t @FOR UPDATE",
    "SELECT @ARRAY[x] FROM t",
    "SELECT x@[1] FROM t",
    "SELECT @B'1' FROM t",
    "SELECT x::@FLOAT FROM t",
    "SELECT x::@UUID FROM t",
    "SELECT x::INT@[] FROM t",
    "SELECT ts::@TIMESTAMP(0) FROM t",
    "SELECT @ts::TEXT FROM t",
    "SELECT ts @AT TIME ZONE 'UTC' FROM t",
    "SELECT @INTERVAL '1 day' FROM t",
    "SELECT extract(@century FROM ts) FROM t",
};

Error refusal_of(const std::string& query) { return must_fail(prepare(series_of(Type::real, {}), query)); }

void check_refusal(const Refusal& refusal) {
  CAPTURE(refusal.query);
  const std::size_t column = refusal.query.find('@');
  const Error error = refusal_of(std::string(refusal.query).erase(column, 1));
  CHECK(error.code == refusal.code);
  CHECK_CONTAINS(error.message, fmt::format("line 1, column {}: ", column + 1));
  CHECK_CONTAINS(error.message, refusal.says);
}

std::string repeated(std::string_view part, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += part;
  return text;
}

}  // namespace

TEST_CASE("a mistake is named and pointed at") {
  for (const Refusal& refusal : kRefusals) check_refusal(refusal);
}

TEST_CASE("what is not supported is pointed at") {
  for (const char* query : kUnsupported) check_refusal({query, Errc::unsupported, "is not supported yet"});
}

TEST_CASE("the caret counts lines and characters") {
  CHECK(refusal_of("SELECT x -- é\nFROM t\tWHERE 'ü' = = 1\nLIMIT 1").message ==
        "line 2, column 20: syntax error at or near \"=\"\n"
        "  FROM t WHERE 'ü' = = 1\n"
        "                     ^");
}

TEST_CASE("the plan of a later version is refused as such") {
  const Bytes ours = engine::encode_plan(must(plan(series_of(Type::real, {"1"}), "SELECT sum(x) FROM t")).plan);
  auto later = must(unpack<wire::PlanT>(ours, "a plan"));
  must(engine::load_stage(pack(later)));
  SUBCASE("by its number") { ++later.version; }
  SUBCASE("by a function") { later.steps.at(0).operation.AsGrouping()->aggregates.at(0).function = "geomean"; }
  CHECK_CONTAINS(must_fail(engine::load_stage(pack(later))).message, "needs a newer gridfold");
}

TEST_CASE("length, depth and size are capped, and long lists are fine") {
  const std::pair<std::string, std::string> cases[] = {
      {repeated("1+", 100'000) + "1", "the query is 200015 bytes long, and the limit is 65536: shorten it"},
      {repeated("x+", 20'000) + "1", "the query is too deep, with over 400 nested or chained operators: simplify it"},
      {repeated("(", 9000) + "x" + repeated(")", 9000), "too deep"},
      {repeated("NOT ", 9000) + "true", "too deep"},
      {repeated("1,1 UNION SELECT ", 3000) + "1", "too deep"},
      {repeated("x,", 2000) + "x", "a result has at most 1024 columns"}};
  for (const auto& [expression, says] : cases) {
    const Error error = refusal_of("SELECT " + expression + " FROM t");
    CHECK(error.code == Errc::limit);
    CHECK_CONTAINS(error.message, says);
  }
  std::string chain = "WITH a0 AS (SELECT x FROM t)";
  for (int i = 0; i < 1500; ++i) chain += fmt::format(",a{} AS(SELECT x FROM a{})", i + 1, i);
  CHECK_CONTAINS(refusal_of(chain + " SELECT x FROM a1500").message, "over 64 SELECTs within each other");
  std::string doubling = "WITH a0 AS (SELECT x FROM t)";
  for (int i = 0; i < 40; ++i) doubling += fmt::format(", a{0} AS (SELECT p.x FROM a{1} AS p, a{1} AS q)", i + 1, i);
  CHECK(refusal_of(doubling + " SELECT x FROM a40").code == Errc::limit);
  std::string list;
  for (int i = 1; i < 5000; ++i) list += fmt::format(", -{}", i);
  const Table table = series_of(Type::real, {"-4999", "1"});
  CHECK(answer(table, "SELECT x FROM t WHERE x IN (0" + list + ")") == "-4999");
  CHECK(answer(table, "SELECT " + repeated("x+", 389) + "x FROM t WHERE x > 0") == "390");
}

}  // namespace gridfold::test
