// Live rows: shared commits, each source's own answer, and what a flush costs the card.
#include "agent/store/collector.hpp"

#include <random>

#include "agent/columns/calendar.hpp"
#include "tests/agent/store/faulty_disk.hpp"
#include "tests/agent/store/series.hpp"

namespace gridfold::test {
namespace {

using namespace std::chrono_literals;

Delivery empty_delivery() {
  const TableSchema schema{.name = "t", .key = {{"meter", Type::text}}, .values = {{"kw"}}};
  return {schema, Rows(schema.values)};
}

void add_reading(Rows& rows, std::string_view meter, std::int64_t time, double kw) {
  std::string series;
  append_id(series, meter);
  append(rows.columns[Rows::kSeries], series);
  append(rows.columns[Rows::kTime], time);
  append(rows.columns[Rows::kOrigin], static_cast<std::int64_t>(rows.size()));
  append(rows.columns[Rows::kFirstValue], kw);
}

struct Collecting {
  Scratch folder;
  std::unique_ptr<Store> store = must(Store::open(folder.path(), "n1"));
  std::vector<Result<WriteCounts>> answers;
  std::optional<Collector> collector{std::in_place, *store};

  // It waits until the collector ends, or one with less patience comes.
  void submit(std::initializer_list<std::pair<std::int64_t, double>> readings, bool refuses = false) {
    Delivery delivery = empty_delivery();
    for (const auto& [time, kw] : readings) add_reading(delivery.rows, "m1", time, kw);
    if (refuses)
      delivery.refuse = [](const Clash& clash) { return fail(Errc::conflict, "line {}", clash.later.origin); };
    delivery.patience = 1h;
    delivery.done = [this](Result<WriteCounts> answer) { answers.push_back(std::move(answer)); };
    collector->submit(std::move(delivery));
  }
};

TEST_CASE_FIXTURE(Collecting, "deliveries share one commit, the later value wins, and each hears its own counts") {
  submit({{1, 5}, {2, 7}});
  submit({{1, 5}, {2, 7}});
  submit({{2, 8}, {3, 100}});
  CHECK(store->tables().empty());
  CHECK(must(collector->deliver(empty_delivery())).added == 0);
  REQUIRE(answers.size() == 3);
  CHECK(must(answers[0]).added == 2);
  CHECK(must(answers[1]).added == 0);
  CHECK(must(answers[1]).repeated == 2);
  CHECK(must(answers[2]).added == 1);
  CHECK(must(answers[2]).replaced == 1);
  CHECK(sum_of(*pin_kw(*store)) == 113);
  CHECK(pin_kw(*store)->version().readings == 1);
}

TEST_CASE_FIXTURE(Collecting, "a refusal reaches only its own delivery, and stores none of it") {
  submit({{1, 5}}, true);
  submit({{2, 1000}, {1, 6}}, true);
  submit({{3, 20}}, true);
  collector.reset();
  REQUIRE(answers.size() == 3);
  CHECK(must(answers[0]).added == 1);
  CHECK(must_fail(answers[1]).message == "line 2");
  CHECK(must(answers[2]).added == 1);
  CHECK(sum_of(*pin_kw(*store)) == 25);
}

TEST_CASE_FIXTURE(Collecting, "rows from several threads all arrive while a query holds its snapshot") {
  must(write_series(*store, "old", 0, 10, 1));
  const auto scanning = pin_kw(*store);
  std::vector<std::jthread> sources;
  for (const char* meter : {"a", "b", "c", "d"}) {
    sources.emplace_back([this, meter] {
      for (std::int64_t time = 0; time < 20; ++time) {
        Delivery delivery = empty_delivery();
        add_reading(delivery.rows, meter, time, 1);
        CHECK(collector->deliver(std::move(delivery)).has_value());
      }
    });
  }
  sources.clear();
  CHECK(sum_of(*pin_kw(*store)) == 90);
  CHECK(sum_of(*scanning) == 10);
}

TEST_CASE_FIXTURE(Collecting, "a long import lets a live row pass, and one that may be among its own waits") {
  constexpr std::int64_t kSeries = 9000;
  constexpr std::int64_t kTimes = 15;
  must(write_series(*store, "old", 100, 1, 1));
  Delivery import = empty_delivery();
  for (std::int64_t series = 0; series < kSeries; ++series) {
    const std::string meter = fmt::format("m{}", series);
    for (std::int64_t time = 0; time <= kTimes; ++time) add_reading(import.rows, meter, time % kTimes, 1);
  }
  Writer writer(*store);
  must(writer.add(import.rows));

  // At each series' repeated row, the import dawdles until the first live row is in.
  std::jthread source;
  const auto on_overlap = [&](std::int64_t, RowOutcome) -> Result<> {
    if (!source.joinable()) {
      source = std::jthread([this] {
        answers.push_back(write_series(*store, "m1", 200, 1, 1000));
        answers.push_back(write_series(*store, "m1", 1, 1, 501));
      });
    }
    if (store->table("t")->rows == 1) std::this_thread::sleep_for(10ms);
    return {};
  };
  const auto approve = [&](const TableSchema&) -> Result<> {
    CHECK(store->table("t")->rows == 2);
    return {};
  };
  must(writer.commit(import.schema, {.on_overlap = on_overlap, .approve = approve}));
  source.join();
  CHECK(must(answers.at(1)).replaced == 1);
  CHECK(store->table("t")->rows == kSeries * kTimes + 2);
  CHECK(sum_of(*pin_kw(*store)) == kSeries * kTimes + 1501);
}

TEST_CASE("ten seconds of 100 series cost the card under 32 kB a flush, sealing included") {
  constexpr std::int64_t kFlushes = 160;  // The log is sealed twice.
  const FaultyDisk disk;
  {
    Collecting node;
    std::mt19937 random(1);
    for (std::int64_t flush = 0; flush < kFlushes; ++flush) {
      Delivery delivery = empty_delivery();
      for (std::int64_t i = 0; i < 1000; ++i) {
        add_reading(delivery.rows, fmt::format("meter-{}", i / 10), (flush * 10 + i % 10) * kNanosPerSecond,
                    static_cast<double>(random() % 50'000) / 100);
      }
      REQUIRE(must(node.collector->deliver(std::move(delivery))).added == 1000);
    }
    CHECK(pin_kw(*node.store)->splits().size() < kFlushes / 2);
  }
  CHECK(disk.bytes_to_card() / kFlushes <= 32'000);
}

}  // namespace
}  // namespace gridfold::test
