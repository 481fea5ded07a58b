// A stage's contract with the node: ranges, memory, pieces, and bytes from peers.
#include <pthread.h>

#include <climits>
#include <future>

#include "agent/engine/piece.hpp"
#include "agent/engine/stage.hpp"
#include "schema/limits.hpp"
#include "tests/agent/sql/random_query.hpp"

namespace gridfold::test {
namespace {

std::string ranges_for(const std::string& condition) {
  const auto stage = must(prepare(series_of(Type::real, {}), "SELECT count(*) FROM t WHERE " + condition));
  const auto shown = [](const std::optional<Bound>& bound) {
    return bound ? std::visit([](const auto& value) { return fmt::format("{}", value); }, *bound) : "";
  };
  std::string text;
  for (const ColumnRange& range : stage->scan().ranges) {
    text += fmt::format("{}[{},{}]", range.column, shown(range.low), shown(range.high));
  }
  return text;
}

Table counting(int rows) {
  std::vector<std::string> values(static_cast<std::size_t>(rows));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::to_string(i);
  return series_of(Type::integer, values);
}

MemoryBudget& roomy() {
  static MemoryBudget budget(1'000'000'000, {});
  return budget;
}

std::vector<Bytes> drained(Fold& fold) {
  std::vector<Bytes> pieces;
  must(fold.drain([&](Bytes piece) -> Result<> {
    pieces.push_back(std::move(piece));
    return {};
  }));
  return pieces;
}

// Each split, given by its first row and its size, is mapped apart, and sends only small pieces.
std::unique_ptr<Fold> merged(const Table& table, const Stage& stage,
                             std::initializer_list<std::pair<std::size_t, std::size_t>> splits, std::size_t most_rows) {
  auto whole = stage.make_fold(roomy());
  for (const auto& [first, count] : splits) {
    const auto fold = stage.make_fold(roomy());
    must(fold->map(table.split(stage.scan(), first, count)));
    for (const Bytes& piece : drained(*fold)) {
      CHECK(must(engine::decode_piece(piece, stage.partial_shape().types)).rows() <= most_rows);
      must(whole->merge(piece));
    }
  }
  return whole;
}

}  // namespace

TEST_CASE("WHERE gives the ranges that splits can be skipped by") {
  CHECK(ranges_for("meter = 'a' AND (x > 1 AND 2e0 >= x)") == "meter[a,a]x[1,]x[,2]");
  CHECK(ranges_for("meter IN ('c', 'a', 'b') AND x BETWEEN -1 AND 0.5") == "meter[a,c]x[-1,]x[,0.5]");
  CHECK(ranges_for("ts >= now() - INTERVAL '1 day'") == "ts[1704067200000000000,]");
  CHECK(ranges_for("ts::DATE = '1970-01-02'") == "ts[86400000000000,259200000000000]");
  CHECK(ranges_for("(x > 1 OR meter = 'a') AND x <> 1 AND NOT x > 1 AND -x > 1 AND x IN (1, NULL) AND x < 'nan'")
            .empty());
}

TEST_CASE("only the columns in use are scanned") {
  const Table table = series_of(Type::real, {});
  CHECK(must(prepare(table, "SELECT count(*) FROM t"))->scan().columns.empty());
  CHECK(must(prepare(table, "SELECT sum(x), max(x + 1) FROM t"))->scan().columns == std::vector<Field>{{"x"}});
}

TEST_CASE("planning on ever new threads leaves the process its thread-local keys") {
  const Table table = series_of(Type::real, {});
  const auto plans = [&] { return prepare(table, "SELECT x FROM t").has_value(); };
  for (int i = 0; i <= PTHREAD_KEYS_MAX / 2; ++i) {
    std::future<bool> first = std::async(std::launch::async, plans);
    REQUIRE((std::async(std::launch::async, plans).get() && first.get()));
  }
  pthread_key_t key{};
  REQUIRE(pthread_key_create(&key, nullptr) == 0);
  pthread_key_delete(key);
}

TEST_CASE("memory follows the contents: LIMIT bounds it, and draining frees it") {
  const Table table = counting(30'000);
  const auto held_by = [&](const std::string& query) {
    const auto stage = must(prepare(table, query));
    const auto fold = stage->make_fold(roomy());
    must(fold->map(table.split(stage->scan(), 0, 30'000)));
    const std::uint64_t bytes = fold->bytes();
    CHECK(!drained(*fold).empty());
    CHECK(fold->bytes() == 0);
    CHECK(drained(*fold).empty());
    return bytes;
  };
  CHECK(held_by("SELECT * FROM t ORDER BY x DESC LIMIT 10") < 10'000);
  CHECK(held_by("SELECT * FROM t") > 30'000 * 24);
  CHECK(held_by("SELECT x, avg(x) FROM t GROUP BY x") > 30'000 * 32);
  CHECK(answer(table, "SELECT x FROM t ORDER BY x DESC LIMIT 2 OFFSET 9000") == "20999; 20998");
  CHECK(answer(table, "SELECT x % 20000 AS k FROM t GROUP BY k HAVING count(*) = 2 ORDER BY k DESC LIMIT 1") == "9999");
}

TEST_CASE("rows and groups of many times the cap spill, leave no file, and give the same answer") {
  const Table table = counting(30'000);
  for (const char* query :
       {"SELECT x % 20011 AS k, count(*), sum(x), max(meter) FROM t GROUP BY k ORDER BY sum(x), k",
        "SELECT x, ts FROM t ORDER BY x * 7919 % 30011 DESC LIMIT 20000 OFFSET 5", "SELECT * FROM t"}) {
    CAPTURE(query);
    const Scratch folder;
    MemoryBudget budget(200'000, folder.path());
    const auto stage = must(prepare(table, query));
    auto fold = stage->make_fold(budget);
    for (std::size_t first = 0; first < 30'000; first += 500) {
      must(fold->map(table.split(stage->scan(), first, 500)));
      CHECK(budget.used() <= budget.cap() / 2);
    }
    CHECK(fold->bytes() > 2 * budget.cap());
    CHECK((must(rows_of(*fold)) == must(run(table, query))));
    CHECK(std::filesystem::is_empty(folder.path()));
    fold.reset();
    CHECK(budget.used() == 0);
  }
}

TEST_CASE("groups of groups are finished in the splits, unless those overlap") {
  const Table table = counting(3000);
  const auto stage =
      must(prepare(table,
                   "SELECT count(*), min(n), sum(total) FROM (SELECT count(*) AS n, sum(x) AS total FROM t "
                   "GROUP BY time_bucket('10 minutes', ts), meter) AS u"));
  const auto apart = merged(table, *stage, {{1005, 1995}, {0, 1003}, {1003, 2}}, 2);
  must(apart->confirm());
  CHECK(must(rows_of(*apart)) == std::vector<Row>{{"300", "10", "4498500"}});
  CHECK(!merged(table, *stage, {{0, 3000}, {1500, 1}}, 2)->confirm());
  CHECK(!merged(table, *stage, {{0, 100}, {5, 50}}, 2)->confirm());
  CHECK(!merged(table, *stage, {{0, 100}, {80, 50}}, 2)->confirm());

  const auto early = stage->make_fold(roomy());
  must(early->map(table.split(stage->scan(), 0, 100)));
  CHECK(must_fail(early->map(table.split(stage->scan(), 50, 1))).code == Errc::bad_input);
}

TEST_CASE("near windows are computed in the splits, unless those overlap") {
  const Table table = counting(3000);
  const auto stage =
      must(prepare(table,
                   "SELECT count(step), sum(step) FROM (SELECT lead(x, 2) OVER w - lag(x) OVER w AS step "
                   "FROM t WINDOW w AS (PARTITION BY meter ORDER BY ts)) AS u"));
  const auto apart = merged(table, *stage, {{1005, 1995}, {0, 1003}, {1003, 2}}, 8);
  must(apart->confirm());
  CHECK(must(rows_of(*apart)) == std::vector<Row>{{"2997", "8991"}});
  CHECK(!merged(table, *stage, {{0, 3000}, {1500, 1}}, 8)->confirm());
}

TEST_CASE("a window is not computed in splits that share a time") {
  Table table({{"x"}});
  for (const char* meter : {"a", "c", "b"}) table.add({"2024-01-01", meter, "1", "n1"});
  table.schema.key.push_back({"node", Type::text});
  table.schema.values.clear();
  table.rows.columns.erase(table.rows.columns.begin() + 2);
  const auto stage =
      must(prepare(table, "SELECT max(p) FROM (SELECT lag(meter) OVER (PARTITION BY node ORDER BY ts) AS p FROM t)"));
  CHECK(!merged(table, *stage, {{0, 2}, {2, 1}}, 2)->confirm());
}

TEST_CASE("the best groups of a series are picked in the splits") {
  const Table table = counting(3000);
  const auto stage = must(prepare(
      table, "SELECT sum(x) AS s FROM t GROUP BY meter, time_bucket('10 minutes', ts) ORDER BY s DESC LIMIT 2"));
  const auto apart = merged(table, *stage, {{0, 2995}, {2995, 5}}, 2);
  must(apart->confirm());
  CHECK(must(rows_of(*apart)) == std::vector<Row>{{"29945"}, {"29845"}});
}

TEST_CASE("a node finishes the series that it has whole, and only a meter that moved travels") {
  Table table({{"x"}});
  for (const char* meter : {"a", "b", "c"}) {
    for (int i = 0; i < 50; ++i) table.add({fmt::format("2024-01-01 00:{:02}", i), meter, std::to_string(i), "n1"});
  }
  const auto stage = must(prepare(table, "SELECT meter, delta(counter_agg(ts, x)) FROM t GROUP BY meter"));
  const std::vector<Row> want{{"a", "49"}, {"b", "49"}, {"c", "49"}};
  const auto at_home = merged(table, *stage, {{0, 100}, {100, 50}}, 2);
  must(at_home->confirm());
  CHECK(must(rows_of(*at_home)) == want);

  const auto moved = merged(table, *stage, {{0, 75}, {75, 75}}, 2);
  REQUIRE(!moved->confirm());
  const auto amended = must(engine::load_stage(moved->amended_plan()));
  const auto again = merged(table, *amended, {{0, 75}, {75, 75}}, 25);
  must(again->confirm());
  CHECK(must(rows_of(*again)) == want);

  const auto with_readings = amended->make_fold(roomy());
  must(with_readings->map(table.split(amended->scan(), 0, 51)));
  drained(*with_readings);
  CHECK(!with_readings->is_summary());
}

TEST_CASE("a lookup leaves only groups to send, and its plan only names the table") {
  Table table = counting(3000);
  table.add_reference("bands", {{"low", Type::integer}, {"high", Type::integer}, {"band", Type::text}},
                      {{"0", "10", "low"}, {"10", "", "high"}});
  const std::string query =
      "SELECT band, count(*) FROM bands JOIN t ON x >= low AND (x < high OR high IS NULL) GROUP BY band";
  const engine::QueryPlan planned = must(plan(table, query));
  CHECK(planned.plan.lookups.at(0).conditions.empty());
  const auto stage = must(prepare(table, query));
  CHECK(must(rows_of(*merged(table, *stage, {{0, 3000}}, 2))) == std::vector<Row>{{"high", "2990"}, {"low", "10"}});

  const Bytes named = engine::encode_plan(planned.plan);
  CHECK(must_fail(engine::load_stage(named)).code == Errc::unknown_name);
  table.add_reference("bands", {{"low", Type::integer}}, {{"1"}});
  CHECK(must_fail(engine::attach_references(named, table.references)).code == Errc::unknown_name);
}

TEST_CASE("under LIMIT, a split that cannot beat the rows so far is not needed") {
  const Table table = counting(100);
  const auto needs = [&](const std::string& query, const std::vector<ColumnRange>& bounds) {
    const auto stage = must(prepare(table, query));
    const auto fold = stage->make_fold(roomy());
    CHECK(fold->may_need(bounds));
    must(fold->map(table.split(stage->scan(), 0, 100)));
    return fold->may_need(std::span(bounds).first(std::min(bounds.size(), stage->scan().ranked.size())));
  };
  const auto from = [](Bound low) { return ColumnRange{.low = std::move(low)}; };
  CHECK(!needs("SELECT x FROM t LIMIT 5", {from("m2"), from(std::int64_t{0})}));
  CHECK(!needs("SELECT x FROM t LIMIT 5", {from("m1"), from(kNow)}));
  CHECK(needs("SELECT x FROM t LIMIT 5", {from("m1"), from(std::int64_t{0})}));
  CHECK(needs("SELECT x FROM t LIMIT 5", {from("m0"), from(kNow)}));
  CHECK(needs("SELECT x FROM t LIMIT 5", {from(std::int64_t{7})}));
  CHECK(needs("SELECT x FROM t LIMIT 500", {from("m2")}));
  CHECK(!needs("SELECT x FROM t ORDER BY x DESC LIMIT 5", {{.high = std::int64_t{94}}}));
  CHECK(needs("SELECT x FROM t ORDER BY x DESC LIMIT 5", {{.high = std::int64_t{95}}}));
  CHECK(needs("SELECT x FROM t ORDER BY x DESC NULLS FIRST LIMIT 5", {{.high = std::int64_t{94}}}));
}

TEST_CASE("no partial that carries single readings passes for a summary") {
  const Table table = counting(100);
  const auto is_summary = [&](const std::string& query) {
    const auto stage = must(prepare(table, query));
    const auto fold = stage->make_fold(roomy());
    must(fold->map(table.split(stage->scan(), 0, 100)));
    drained(*fold);
    return fold->is_summary();
  };
  CHECK(is_summary("SELECT lag(sum(x)) OVER () FROM t GROUP BY hour(ts)"));
  CHECK(is_summary("SELECT delta(counter_agg(ts, x)) FROM t"));
  CHECK(is_summary("SELECT sum(x) FROM t, (VALUES (1), (2)) GROUP BY col0, hour(ts)"));
  for (const char* query :
       {"SELECT DISTINCT ts, x FROM t", "SELECT median(x) FROM t",
        "SELECT delta(counter_agg(ts, x)) FROM t GROUP BY ts", "SELECT max(x) FROM t, (VALUES (1), (2)) GROUP BY ts",
        "SELECT DISTINCT ON (meter) x FROM t", "SELECT sum(x) FROM t GROUP BY meter, ts LIMIT 1",
        ("SELECT max(x), max(r) FROM (SELECT *, rank() OVER (PARTITION BY meter) AS r FROM t, (VALUES (1), (2))) "
         "GROUP BY ts"),
        "SELECT count(*) FROM t JOIN t AS u USING (ts)",
        "SELECT sum(s) FROM (SELECT sum(x) AS s FROM t GROUP BY meter, ts) AS u",
        "SELECT sum(s) FROM (SELECT lag(x) OVER (PARTITION BY meter ORDER BY ts) AS s FROM t) AS u"}) {
    CHECK_MESSAGE(!is_summary(query), query);
  }
}

TEST_CASE("a job that gives no row for long can still be stopped") {
  const Table table = counting(3000);
  const auto stage = must(prepare(table, "SELECT count(*) FROM t, t AS u WHERE t.x + u.x < 0"));
  const auto fold = stage->make_fold(roomy());
  must(fold->map(table.split(stage->scan(), 0, 3000)));
  const Batch right{{{.type = Type::integer, .integers = std::vector<std::int64_t>(3000)}}};
  must(fold->take_input([&](const BatchSink& sink) { return sink(right); }));
  int calls = 0;
  fold->watch([&] { return ++calls == 20 ? fail(Errc::cancelled, "stop") : Result<>(); });
  CHECK(must_fail(rows_of(*fold)).code == Errc::cancelled);
}

TEST_CASE("a partial of long texts is cut into pieces that fit a message") {
  Random random(1);
  std::vector<std::string> values(6, std::string(std::size_t{1} << 20, ' '));
  for (std::string& value : values) {
    for (char& byte : value) byte = static_cast<char>(random());
  }
  const Table table = series_of(Type::text, values);
  const auto stage = must(prepare(table, "SELECT x FROM t"));
  const auto sender = stage->make_fold(roomy());
  const auto receiver = stage->make_fold(roomy());
  must(sender->map(table.split(stage->scan(), 0, values.size())));
  for (const Bytes& piece : drained(*sender)) {
    CHECK(piece.size() <= kMaxPieceBytes);
    must(receiver->merge(piece));
  }
  std::vector<std::string> received;
  for (const Row& row : must(rows_of(*receiver))) received.push_back(row.at(0));
  CHECK((received == values));
}

TEST_CASE("a split or a piece of another query is refused") {
  const Table table = counting(10);
  const auto sums = must(prepare(table, "SELECT sum(x) FROM t"));
  const auto names = must(prepare(table, "SELECT max(meter) FROM t"));
  const Split split = table.split(sums->scan(), 0, 10);
  CHECK(must_fail(names->make_fold(roomy())->map(split)).code == Errc::corrupt);
  CHECK(must_fail(sums->make_fold(roomy())->map({11, split.columns})).code == Errc::corrupt);
  const auto fold = sums->make_fold(roomy());
  must(fold->map(split));
  CHECK(must_fail(names->make_fold(roomy())->merge(drained(*fold).at(0))).code == Errc::corrupt);
}

}  // namespace gridfold::test
