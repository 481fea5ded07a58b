// The search for a reading on two nodes, over real stores and the engine.
#include <algorithm>
#include <array>
#include <deque>
#include <random>

#include "agent/engine/memory_budget.hpp"
#include "agent/engine/plan.hpp"
#include "agent/engine/stage.hpp"
#include "agent/node/jobs/census.hpp"
#include "agent/node/jobs/duplicate_check.hpp"
#include "agent/node/jobs/duplicate_plans.hpp"
#include "agent/node/jobs/duplicate_search.hpp"
#include "agent/store/writer.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

struct Reading {
  std::string site;
  int meter = 0;
  std::int64_t time = 0;
};
using Readings = std::vector<Reading>;

class Fleet {
 public:
  explicit Fleet(const std::vector<Readings>& nodes) {
    for (const Readings& readings : nodes) {
      stores_.push_back(must(Store::open(folders_.emplace_back().path(), fmt::format("n{}", stores_.size() + 1))));
      censuses_.emplace_back(*stores_.back());
      if (!readings.empty()) add(stores_.size() - 1, readings);
    }
  }

  // A stage whose result passes `max_rows` fails as it would at the memory cap.
  Result<> search(std::uint32_t readings_per_slice = kReadingsPerSlice, std::size_t max_rows = SIZE_MAX) {
    const PlanRunner run = [&](const Bytes& plan, const BatchSink& sink) -> Result<> {
      const std::vector<Batch> batches = result_of(plan);
      std::size_t rows = 0;
      for (const Batch& batch : batches) rows += batch.rows();
      result_rows.push_back(rows);
      if (rows > max_rows) return fail(Errc::limit, "out of memory");
      for (const Batch& batch : batches) GRIDFOLD_TRY(sink(batch));
      return {};
    };
    return refuse_duplicates(table_, run, {}, readings_per_slice);
  }

  // As after a job over every node. Gives the stages that it took, such as "list 2, search 1 2".
  Result<std::string> check() {
    std::string stages;
    const auto note = [&](std::string_view kind, const std::set<NodeId>& nodes) {
      std::string stage(kind);
      for (const NodeId node : nodes) stage += fmt::format(" {}", raw(node));
      if (!stages.ends_with(stage)) stages += (stages.empty() ? "" : ", ") + stage;
    };
    const auto take_census = [&](const wire::BriefT& brief, const std::set<NodeId>& nodes) {
      note(brief.lists_series ? "list" : "watch", nodes);
      return report_of(brief, nodes);
    };
    const auto search = [&](const Bytes& plan, const std::set<NodeId>& nodes,
                            const BatchSink& sink) -> Result<JobReport> {
      note("search", nodes);
      for (const Batch& batch : result_of(plan, nodes)) GRIDFOLD_TRY(sink(batch));
      return report_of({}, nodes);
    };
    wire::BriefT brief;
    check_.prepare(table_, brief);
    const JobReport job = report_of(brief, {});
    if (after_job) std::exchange(after_job, {})();
    GRIDFOLD_ASSIGN(const bool stands, check_.check(table_, brief, job, {take_census, search}));
    return stands ? stages : "overtaken";
  }

  void drop(std::size_t place) { must(stores_[place]->drop(table_.name)); }

  // As after a failed read.
  void restart_first_census() {
    censuses_.pop_front();
    censuses_.emplace_front(*stores_.front());
  }

  void add(std::size_t place, const Readings& readings) {
    Store& store = *stores_[place];
    Rows rows(table_.values);
    for (const Reading& reading : readings) {
      std::string series;
      append_id(series, reading.site);
      append_id(series, std::to_string(reading.meter));
      append(rows.columns[Rows::kSeries], series);
      append(rows.columns[Rows::kTime], reading.time);
      append(rows.columns[Rows::kOrigin], std::int64_t{1});
    }
    Writer writer(store);
    must(writer.add(rows));
    must(writer.commit(table_, {}));
  }

  std::vector<std::size_t> result_rows;  // Of each stage.
  std::function<void()> after_job;

 private:
  // Of all where `nodes` is empty.
  JobReport report_of(const wire::BriefT& brief, const std::set<NodeId>& nodes) {
    JobReport report;
    for (std::uint32_t place = 0; place < stores_.size(); ++place) {
      const NodeId node{place + 1};
      if (!nodes.empty() && !nodes.contains(node)) continue;
      report.versions[node] = must(stores_[place]->pin({.table = table_.name}))->version();
      if (!brief.census_of.empty()) report.censuses[node] = censuses_[place].take(brief, report.versions[node]);
    }
    return report;
  }

  [[nodiscard]] std::vector<Batch> result_of(const Bytes& plan, const std::set<NodeId>& nodes = {}) const {
    CHECK(duplicates::reads_no_values(plan, encode_schema(table_)));
    const auto stage = must(engine::load_stage(plan));
    MemoryBudget budget(UINT32_MAX, {});
    const auto whole = stage->make_fold(budget);
    for (std::uint32_t place = 0; place < stores_.size(); ++place) {
      if (!nodes.empty() && !nodes.contains(NodeId{place + 1})) continue;
      const auto snapshot = must(stores_[place]->pin(stage->scan()));
      const auto fold = stage->make_fold(budget);
      for (std::size_t i = 0; i < snapshot->splits().size(); ++i) must(fold->map(must(snapshot->read(i))));
      must(fold->drain([&](const Bytes& piece) { return whole->merge(piece); }));
    }
    std::vector<Batch> batches;
    must(whole->finish([&](const Batch& batch) { return batches.push_back(batch), Result<>(); }));
    return batches;
  }

  const TableSchema table_{
      .name = "order", .key = {{"from", Type::text}, {"meter", Type::integer}}, .zone = "Europe/Berlin"};
  std::deque<Scratch> folders_;
  std::vector<std::unique_ptr<Store>> stores_;
  std::deque<CensusTaker> censuses_;
  DuplicateCheck check_;
};

TEST_CASE("the refusal names the table, the reading, both nodes and the cures") {
  const std::string site = "x' OR '1'='1";
  Fleet fleet({{{site, 7, 0}, {site, 7, 1'000'000'000}}, {{site, 8, 0}}, {{site, 7, 1'000'000'000}}});
  const Error error = must_fail(fleet.search());
  CHECK(error.code == Errc::conflict);
  CHECK_CONTAINS(error.message, "table order has the same reading on n1 and on n3");
  CHECK_CONTAINS(error.message, "from = 'x' OR '1'='1', meter = 7, ts = 1970-01-01T01:00:01+01:00");
  CHECK_CONTAINS(error.message, "gridfold drop order");
  CHECK_CONTAINS(error.message, "--key from,meter,node");
}

TEST_CASE("a meter that moved needs no closer look") {
  Fleet fleet({{{"a", 1, 0}, {"a", 1, 5}, {"b", 1, 7}}, {{"a", 1, 6}, {"a", 1, 9}, {"a", 2, 0}}});
  must(fleet.search());
  CHECK(fleet.result_rows == std::vector<std::size_t>{4});
}

TEST_CASE("a long span is remembered past a short one inside it") {
  Fleet fleet({{{"a", 1, 0}, {"a", 1, 90}}, {{"a", 1, 10}, {"a", 1, 20}}, {{"a", 1, 90}, {"a", 1, 99}}});
  CHECK_CONTAINS(must_fail(fleet.search()).message, "on n1 and on n3");
}

TEST_CASE("interleaved readings are compared in slices, and the last of many suspects is not forgotten") {
  std::vector<Readings> nodes(2);
  for (int meter = 0; meter < 300; ++meter) {
    for (std::size_t time = 0; time < 10; ++time) nodes[time % 2].push_back({"a", meter, std::int64_t(time)});
  }
  Fleet fleet(nodes);
  must(fleet.search(100));
  CHECK(*std::max_element(fleet.result_rows.begin() + 1, fleet.result_rows.end()) <= 100);
  nodes[0].push_back({"a", 299, 7});
  CHECK_CONTAINS(must_fail(Fleet(nodes).search(100)).message, "meter = 299");
}

TEST_CASE("a planted duplicate is found and no other, however little memory there is") {
  const std::vector<std::string> sites{"", "a", "ab", "b", "\xC3\xA9", "\xC3\xA8"};
  for (std::uint32_t seed = 0; seed < 16; ++seed) {
    INFO("seed ", seed);
    std::mt19937 random(seed);
    std::vector<Readings> nodes(3);
    for (const std::string& site : sites) {
      for (int meter = 0; meter < 3; ++meter) {
        for (std::int64_t time = -3; time < 4; ++time) nodes[random() % 3].push_back({site, meter, time * time * time});
      }
    }
    const Reading twice = nodes[0].at(random() % nodes[0].size());
    const bool planted = seed % 4 != 0;
    if (planted) nodes[2].push_back(twice);
    const Result<> found = Fleet(nodes).search(8, 12);
    REQUIRE(found.has_value() == !planted);
    if (!planted) continue;
    CHECK_CONTAINS(found.error().message, "on n1 and on n3");
    CHECK_CONTAINS(found.error().message, fmt::format("from = '{}', meter = {},", twice.site, twice.meter));
  }
}

TEST_CASE("memory that holds not even one series is reported") {
  CHECK(must_fail(Fleet({{{"a", 1, 0}}, {{"a", 1, 1}}}).search(8, 1)).code == Errc::limit);
}

TEST_CASE("only readings whose key lacks node can be on two nodes") {
  CHECK(can_have_duplicates({.key = {{"meter"}}}));
  CHECK_FALSE(can_have_duplicates({.key = {{"meter"}, {"node"}}}));
  CHECK_FALSE(can_have_duplicates({.kind = TableKind::text, .key = {{"file"}}}));
}

TEST_CASE("live feeds cost no further stage, and a new series costs its own node's list") {
  Fleet fleet({{{"a", 1, 0}}, {{"a", 2, 0}}, {{"a", 3, 0}}});
  CHECK(must(fleet.check()) == "list 1 2 3");
  for (std::int64_t time = 1; time < 5; ++time) {
    for (int meter = 1; meter <= 3; ++meter) fleet.add(std::size_t(meter - 1), {{"a", meter, time}});
    CHECK(must(fleet.check()).empty());
  }
  fleet.add(1, {{"b", 1, 0}});
  CHECK(must(fleet.check()) == "list 2");

  fleet.add(2, {{"a", 1, 10}});
  CHECK(must(fleet.check()) == "list 3, watch 1 3");
  fleet.add(2, {{"a", 1, 11}});
  CHECK(must(fleet.check()).empty());

  fleet.add(0, {{"a", 1, 11}});
  CHECK_CONTAINS(must_fail(fleet.check()).message, "on n1 and on n3");
  CHECK_FALSE(fleet.check());
  fleet.drop(2);
  CHECK(must(fleet.check()).empty());
}

TEST_CASE("an overlap is compared once, and again when a late reading falls into it") {
  Fleet fleet({{{"a", 1, 0}, {"a", 1, 4}}, {{"a", 1, 2}, {"a", 1, 6}}, {{"a", 2, 0}}});
  CHECK(must(fleet.check()) == "list 1 2 3, watch 1 2, search 1 2");
  fleet.add(1, {{"a", 1, 7}});
  CHECK(must(fleet.check()).empty());
  fleet.add(0, {{"a", 1, 2}});
  SUBCASE("seen by the same census") {}
  SUBCASE("seen by one that is taken afresh") { fleet.restart_first_census(); }
  CHECK_CONTAINS(must_fail(fleet.check()).message, "on n1 and on n2");
}

TEST_CASE("a duplicate that is dropped just after a job has counted it does not pass") {
  Fleet fleet({{{"a", 1, 0}}, {{"a", 1, 0}}});
  fleet.after_job = [&] { fleet.drop(1); };
  CHECK(must(fleet.check()) == "overtaken");
}

TEST_CASE("a table with too many series for a census is searched whole, once for each change") {
  Readings many;
  for (std::uint32_t meter = 0; meter <= kMaxCensusSeries; ++meter) many.push_back({"a", int(meter), 0});
  Fleet fleet({many, {{"b", 1, 0}}});
  CHECK(must(fleet.check()) == "search 1 2");
  CHECK(must(fleet.check()).empty());
  fleet.add(1, {{"a", 77, 0}});
  CHECK_CONTAINS(must_fail(fleet.check()).message, "meter = 77");
}

TEST_CASE("another query over the same columns does not pass for the search") {
  const TableSchema table{.name = "t", .key = {{"meter", Type::integer}}};
  engine::Plan plan = must(engine::decode_plan(must(duplicates::plan_readings(table, {}))));
  engine::Step& scan = plan.steps.front();
  SUBCASE("a filter") { scan.filters.push_back(must(scan.program.add_call("=", std::array{0U, 0U}))); }
  SUBCASE("a limit") { std::get<engine::Selection>(scan.operation).limit = 5; }
  must(engine::decode_plan(engine::encode_plan(plan)));
  CHECK_FALSE(duplicates::reads_no_values(engine::encode_plan(plan), encode_schema(table)));
}

void write_at_random(std::uint32_t seed) {
  std::mt19937 random(seed);
  Fleet fleet({{}, {}, {}});
  std::array<std::set<std::pair<int, std::int64_t>>, 3> held;
  for (int step = 0; step < 50; ++step) {
    INFO("seed ", seed, ", step ", step);
    const std::size_t place = random() % 3;
    const auto [reading, added] = held[place].emplace(int(random() % 2), std::int64_t(random() % 25));
    fleet.add(place, {{"a", reading->first, reading->second}});
    const bool twice = held[(place + 1) % 3].contains(*reading) || held[(place + 2) % 3].contains(*reading);
    REQUIRE(fleet.check().has_value() == !twice);
    if (!twice) continue;
    fleet.drop(place);
    held[place].clear();
  }
}

TEST_CASE("after each random write or drop, the check fails just where some reading is on two nodes") {
  for (std::uint32_t seed = 0; seed < 3; ++seed) write_at_random(seed);
}

}  // namespace
}  // namespace gridfold::test
