// The cache of partials, alone and in an agent whose table keeps changing.
#include <algorithm>
#include <map>
#include <random>

#include "agent/api/result_writer.hpp"
#include "agent/columns/calendar.hpp"
#include "agent/node/jobs/partial_cache.hpp"
#include "agent/node/node.hpp"
#include "tests/support/setting.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

constexpr std::int64_t kFirstMinute =
    std::int64_t{19'810} * 1440;       // 2024-03-28, a few days before Europe's clocks change.
constexpr int kMinutesInAFile = 2500;  // Enough rows to be cached.

// An agent in no cluster, and beside it what its table should hold.
class CachingAgent {
 public:
  struct Answer {
    std::string csv;
    JobReport report;
  };

  void write(int meter, std::int64_t first, int minutes, std::mt19937& random) {
    std::string file = "ts,meter,kw\n";
    for (std::int64_t minute = first; minute < first + minutes; ++minute) {
      const std::int64_t kw = readings_[meter][minute] = static_cast<std::int64_t>(random() % 1000);
      file += fmt::format("{},m{},{}\n", timestamp_text((kFirstMinute + minute) * 60 * kNanosPerSecond), meter, kw);
    }
    const ByteSource source = [rest = std::string_view(file)](std::span<char> into) mutable -> Result<std::size_t> {
      const std::size_t count = rest.copy(into.data(), into.size());
      rest.remove_prefix(count);
      return count;
    };
    must(node_->import({.table = "t", .file_name = "t.csv", .key = {"meter"}, .on_conflict = "replace"}, source));
  }

  void erase(int meter, std::int64_t first, int minutes) {
    const auto at = [](std::int64_t minute) { return timestamp_text((kFirstMinute + minute) * 60 * kNanosPerSecond); };
    ask(fmt::format("DELETE FROM t WHERE meter = 'm{}' AND ts >= '{}' AND ts < '{}'", meter, at(first),
                    at(first + minutes)));
    std::erase_if(readings_[meter],
                  [&](const auto& reading) { return reading.first >= first && reading.first < first + minutes; });
    if (readings_[meter].empty()) readings_.erase(meter);
  }

  void drop() {
    must(node_->drop("t"));
    readings_.clear();
  }

  Answer ask(const std::string& query, const std::string& zone = "", bool no_cache = false) {
    Answer answer;
    const auto writer = must(api::find_format("csv"))->open([&](std::string_view text) {
      answer.csv += text;
      return Result<>();
    });
    const JobRequest request{.kind = "sql", .arguments = {query}, .zone = zone, .no_cache = no_cache};
    answer.report = must(node_->run(request, *writer, [] { return false; }));
    must(writer->finish());
    return answer;
  }

  // The answer to kTotals, worked out apart from the agent.
  [[nodiscard]] std::string totals() const {
    std::string csv = "meter,n,kw\n";
    for (const auto& [meter, series] : readings_) {
      std::int64_t sum = 0;
      for (const auto& [minute, kw] : series) sum += kw;
      csv += fmt::format("m{},{},{}\n", meter, series.size(), sum);
    }
    return csv;
  }

  static constexpr const char* kTotals = "SELECT meter, count(*) AS n, sum(kw) AS kw FROM t GROUP BY 1 ORDER BY 1";

 private:
  Scratch folder_;
  std::unique_ptr<Service> node_ = must(open_node({.folder = folder_.path(), .agent = true}));
  std::map<int, std::map<std::int64_t, std::int64_t>> readings_;
};

std::vector<SplitSize> splits_named(std::uint8_t first, std::uint8_t end) {
  std::vector<SplitSize> splits;
  for (std::uint8_t name = first; name < end; ++name) splits.push_back({.name = {name}});
  return splits;
}

}  // namespace

TEST_CASE("a repeated query scans only what is new") {
  std::mt19937 random(1);
  CachingAgent agent;
  agent.write(1, 0, kMinutesInAFile, random);
  CHECK(agent.ask(agent.kTotals, "", true).report.cached_tasks == 0);
  CHECK(agent.ask(agent.kTotals).report.cached_tasks == 0);

  agent.write(2, 0, 10, random);
  const CachingAgent::Answer again = agent.ask(agent.kTotals);
  CHECK(again.csv == agent.totals());
  CHECK(again.report.cached_tasks == 1);
  CHECK(again.report.cached_rows == kMinutesInAFile);
  CHECK(again.report.rows_scanned == 10);
  CHECK(agent.ask(agent.kTotals, "", true).report.rows_scanned == kMinutesInAFile + 10);
}

TEST_CASE("a query on now() never gets an earlier moment's answer") {
  std::mt19937 random(1);
  CachingAgent agent;
  agent.write(1, 0, kMinutesInAFile, random);
  const std::string query = "SELECT max(CASE WHEN kw >= 0 THEN now() END) AS moment FROM t";
  CHECK(agent.ask(query).csv != agent.ask(query).csv);
}

TEST_CASE("cached answers are never stale") {
  const std::vector<std::string> queries{
      "SELECT date_trunc('day', ts) AS day, avg(kw), arg_max(meter, kw) FROM t GROUP BY 1 ORDER BY 1",
      "SELECT count(DISTINCT meter), median(kw % 20) FROM t",
      "SELECT ts, meter FROM t WHERE kw = 7 ORDER BY 1, 2",
      "SELECT count(*) FROM t WHERE ts > (SELECT max(ts) FROM t) - INTERVAL '1 day'",
      "SELECT meter, max(kw) FROM (SELECT meter, ts::date, sum(kw) AS kw FROM t GROUP BY 1, 2) GROUP BY 1 ORDER BY 1",
      "SELECT max(step) FROM (SELECT kw - lag(kw) OVER (PARTITION BY meter ORDER BY ts) AS step FROM t) AS steps"};
  const std::uint32_t seeds = test::setting("GRIDFOLD_SEEDS", 1);
  std::uint64_t cached_tasks = 0;
  for (std::uint32_t seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(static_cast<std::uint32_t>(seed));
    const auto below = [&](auto end) { return static_cast<int>(random() % static_cast<std::uint32_t>(end)); };
    CachingAgent agent;
    for (int round = 0; round < 14; ++round) {
      const int change = round == 0 ? 0 : below(8);
      if (change == 3) agent.drop();
      // Whole files, new or over old ones; a deletion; or a few readings that come late or correct others.
      if (change <= 3) agent.write(below(3), std::int64_t{below(3)} * kMinutesInAFile, kMinutesInAFile, random);
      if (change == 4) agent.erase(below(3), below(3 * kMinutesInAFile), 1 + below(100));
      if (change > 4) agent.write(below(3), below(3 * kMinutesInAFile), 1 + below(3), random);

      const CachingAgent::Answer totals = agent.ask(agent.kTotals);
      CHECK(totals.csv == agent.totals());
      cached_tasks += totals.report.cached_tasks;
      const std::string& query = queries[static_cast<std::size_t>(below(queries.size()))];
      CAPTURE(query);
      for (const char* zone : {"UTC", "Europe/Berlin"}) {
        const std::string fresh = agent.ask(query, zone, true).csv;
        CHECK(agent.ask(query, zone).csv == fresh);
        CHECK(agent.ask(query, zone).csv == fresh);
      }
    }
  }
  CHECK(cached_tasks > 0);
}

TEST_CASE("the cache keeps to its part of the memory cap") {
  constexpr std::uint64_t kRoom = 100'000;
  MemoryBudget budget(kRoom * kCapPerCachedBytes, {});
  PartialCache cache(budget);
  const auto key = [](std::uint8_t plan) { return PartialCache::key_of("sql", Bytes{plan}, ""); };
  const auto fill = [&](std::uint8_t plan, std::uint8_t splits) {
    for (const SplitSize& split : splits_named(0, splits)) {
      std::ignore = cache.keep(key(plan), split.name, {Bytes(9000)});
      CHECK(budget.used() <= kRoom);
    }
  };
  const auto found = [&](std::uint8_t plan, const std::vector<SplitSize>& splits) {
    return std::ssize(splits) - std::ranges::count(cache.find(key(plan), splits), nullptr);
  };
  fill(1, 4);
  fill(2, 4);
  CHECK(found(1, splits_named(0, 4)) == 4);

  SUBCASE("the plan used longest ago goes first") {
    fill(3, 4);
    CHECK(found(1, splits_named(0, 4)) == 4);
    CHECK(found(2, splits_named(0, 4)) == 0);
  }
  SUBCASE("a plan that is too large keeps its first splits") {
    fill(3, 30);
    CHECK(found(3, splits_named(0, 10)) == 10);
  }
  SUBCASE("splits that the table has lost are dropped") {
    CHECK(found(1, splits_named(4, 8)) + found(2, splits_named(4, 8)) == 0);
    CHECK(budget.used() == 0);
  }
}

}  // namespace gridfold::test
