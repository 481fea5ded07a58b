// Deleting rows from a real store, and reading a table as if that had been done.
#include <random>

#include "agent/store/eraser.hpp"
#include "agent/store/sifted_snapshot.hpp"
#include "agent/store/store_file.hpp"
#include "agent/store/upkeep.hpp"
#include "tests/agent/store/series.hpp"

namespace gridfold::test {
namespace {

struct ErasedStore {
  Scratch scratch;
  std::unique_ptr<Store> store = must(Store::open(scratch.path(), "n1"));

  Result<std::uint64_t> erase(Deletion deletion) const {
    deletion.table = "t";
    Eraser eraser(*store, std::move(deletion));
    for (bool done = false; !done;) {
      GRIDFOLD_ASSIGN(done, eraser.step());
    }
    return eraser.rows();
  }
};

using MeterReadings = std::map<std::pair<std::string, std::int64_t>, double>;

const Scan kMeterScan{"t", {{"meter", Type::text}, {"ts", Type::timestamp}, {"kw", Type::real}}};

MeterReadings readings_in(const Snapshot& snapshot) {
  MeterReadings readings;
  for (const Batch& batch : batches_of(snapshot)) {
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      const std::pair reading(std::string(batch.columns[0].text(row)), batch.columns[1].integers[row]);
      if (!readings.emplace(reading, batch.columns[2].reals[row]).second) FAIL("a reading is there twice");
    }
  }
  return readings;
}

TEST_CASE_FIXTURE(ErasedStore, "random writes and deletions leave what a map would hold, and spare older snapshots") {
  std::mt19937 random(1);
  const auto pick = [&](std::uint32_t count) { return static_cast<std::int64_t>(random() % count); };
  MeterReadings expected;
  for (int round = 0; round < 60; ++round) {
    CAPTURE(round);
    for (std::int64_t writes = 1 + pick(3); writes > 0; --writes) {
      const std::string meter = std::to_string(pick(4));
      const std::int64_t first = pick(200);
      const std::int64_t count = 1 + pick(30);
      must(write_series(*store, meter, first, count, round));
      for (std::int64_t time = first; time < first + count; ++time) expected[{meter, time}] = round;
    }
    Deletion deletion{.table = "t", .first_time = pick(200)};
    if (pick(4) > 0) deletion.last_time = deletion.first_time + pick(60);
    if (pick(2) == 0) deletion.ids["meter"] = {std::to_string(pick(4)), std::to_string(pick(4))};
    if (pick(4) == 0) deletion.ids["node"] = {pick(2) == 0 ? "n1" : "n2"};
    const MeterReadings before = expected;
    const std::size_t doomed = std::erase_if(expected, [&](const auto& reading) {
      const auto& [meter, time] = reading.first;
      const auto has = [&](const char* column, const std::string& id) {
        return !deletion.ids.contains(column) || deletion.ids[column].contains(id);
      };
      return time >= deletion.first_time && time <= deletion.last_time && has("meter", meter) && has("node", "n1");
    });
    const auto older = must(store->pin(kMeterScan));
    REQUIRE(readings_in(*must(pin_sifted(*store, kMeterScan, {deletion}))) == expected);
    REQUIRE(must(erase(deletion)) == doomed);
    REQUIRE(readings_in(*must(store->pin(kMeterScan))) == expected);
    REQUIRE(store->table("t")->rows == expected.size());
    REQUIRE(readings_in(*older) == before);
  }
  must(Upkeep(*store).check_everything());
  CHECK(store->damaged().empty());
}

TEST_CASE_FIXTURE(ErasedStore, "a split that is wholly inside or outside a deletion is not read") {
  must(write_series(*store, "a", 10, 10, 1));
  must(must(sqlite::Connection::open(scratch.path() / kStoreFile, sqlite::Mode::existing))
           .script("UPDATE blobs SET content = zeroblob(length(content)) WHERE id % 65536 = 2"));
  CHECK(must(erase({.ids = {{"meter", {"b"}}}})) == 0);
  CHECK_CONTAINS(must_fail(erase({.last_time = 15})).message, "has a damaged split");
  SUBCASE("by time") { CHECK(must(erase({.first_time = 10, .last_time = 19})) == 10); }
  SUBCASE("by key") { CHECK(must(erase({.ids = {{"meter", {"a"}}}})) == 10); }
  CHECK(store->table("t")->rows == 0);
  CHECK(store->damaged().empty());
}

TEST_CASE_FIXTURE(ErasedStore, "a large deletion takes several commits, with writes in between") {
  constexpr std::int64_t kRows = 70'000;
  for (int meter = 0; meter < 9; ++meter) must(write_series(*store, std::to_string(meter), 0, kRows, 1));
  Eraser eraser(*store, {.table = "t", .first_time = 1});
  CHECK(!must(eraser.step()));
  must(write_series(*store, "9", 0, 2, 1));
  CHECK(must(eraser.step()));
  CHECK(eraser.rows() == 9 * (kRows - 1) + 1);
  CHECK(sum_of(*pin_kw(*store)) == 10);
}

}  // namespace
}  // namespace gridfold::test
