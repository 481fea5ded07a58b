// What DELETE and DROP TABLE are taken to mean, and what is refused.
#include "agent/sql/deletion.hpp"

#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

Result<sql::PlannedDeletion> planned_deletion(const std::string& text) {
  const TableSchema table{.name = "t",
                          .key = {{"meter", Type::text}, {"phase", Type::integer}},
                          .zone = "Europe/Berlin",
                          .values = {{"kw", Type::real}}};
  REQUIRE(sql::is_deletion(text));
  return sql::plan_deletion(text, {.tables = {&table, 1}, .now = 100'000'000'000});
}

TEST_CASE("a DELETE names rows by key, node and time") {
  constexpr std::int64_t kSecond = 1'000'000'000;
  const Deletion nothing{.first_time = INT64_MAX, .last_time = INT64_MIN};
  const std::pair<const char*, Deletion> cases[] = {
      {"true", {}},
      {"1 = 0", nothing},
      {"ts < NULL", nothing},
      {"meter = 'it''s'", {.ids = {{"meter", {"it's"}}}}},
      {"2 = phase AND node IN ('n1', NULL, 'n2')", {.ids = {{"node", {"n1", "n2"}}, {"phase", {"2"}}}}},
      {"T.meter IN ('a', 'b') AND (meter IN ('b', 'c') AND true)", {.ids = {{"meter", {"b"}}}}},
      {"ts < '1970-01-01 01:00:05'", {.last_time = 5 * kSecond - 1}},
      {"'1970-01-01T00:00:05Z' < ts", {.first_time = 5 * kSecond + 1}},
      {"ts = '1970-01-01T00:00:05Z'", {.first_time = 5 * kSecond, .last_time = 5 * kSecond}},
      {"ts IN ('1970-01-01T00:00:05Z')", {.first_time = 5 * kSecond, .last_time = 5 * kSecond}},
      {"ts BETWEEN now() - INTERVAL '1 minute' AND now() AND now() >= ts",
       {.first_time = 40 * kSecond, .last_time = 100 * kSecond}},
  };
  for (auto [where, expected] : cases) {
    const std::string text = std::string("/* tidy */ DELETE FROM t WHERE ") + where;
    CAPTURE(text);
    expected.table = "t";
    CHECK(must(planned_deletion(text)).deletion == expected);
  }
}

TEST_CASE("DROP TABLE needs only a name") {
  const sql::PlannedDeletion planned = must(planned_deletion("drop table if exists \"Other\";"));
  CHECK(planned.deletion == Deletion{.table = "other", .drops = true});
  CHECK(planned.if_exists);
  CHECK(!sql::is_deletion("SELECT 'delete' AS drop FROM t"));
}

TEST_CASE("any other way of naming rows is refused") {
  for (const char* where : {"kw > 5", "kw = 5", "meter = 'a' OR meter = 'b'", "meter <> 'a'", "meter > 'a'",
                            "NOT meter = 'a'", "meter NOT IN ('a')", "meter = node", "phase = 1.5", "meter LIKE 'a%'",
                            "meter IS NULL", "ts::date = '2024-01-01'", "ts <> now()", "ts IN (now(), now())"}) {
    CAPTURE(std::string(where));
    CHECK_CONTAINS(must_fail(planned_deletion(std::string("DELETE FROM t WHERE phase = 1 AND ") + where)).message,
                   "DELETE takes = and IN on meter, phase and node");
  }
  const std::pair<const char*, const char*> cases[] = {
      {"DELETE FROM t", "write WHERE true, or DROP TABLE t"},
      {"DELETE FROM t WHERE phase = 17.0", "constants of the column's type"},
      {"DELETE FROM u WHERE true", "there is no table u"},
      {"DELETE FROM t WHERE metre = 'a'", "did you mean meter?"},
      {"DELETE FROM t WHERE ts = (SELECT max(ts) FROM t)", "takes no subquery"},
      {"DELETE FROM t WHERE count(*) = 1", "DELETE takes"},
      {"DELETE FROM t WHERE true RETURNING *", "RETURNING is not supported"},
      {"DELETE FROM t USING t AS u WHERE true", "USING is not supported"},
      {"DELETE FROM t WHERE true; DROP TABLE t", "one statement at a time"},
      {"DROP TABLE t, u", "one table at a time"},
      {"DROP TABLE main.t", "by its plain name"},
      {"DROP VIEW t", "anything but a table"},
      {"DROP DATABASE t", "not supported"},
  };
  for (const auto& [text, words] : cases) CHECK_CONTAINS(must_fail(planned_deletion(text)).message, words);
}

}  // namespace
}  // namespace gridfold::test
