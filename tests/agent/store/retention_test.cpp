// Retention by age, the clock that it goes by, and the quota.
#include <random>

#include "agent/store/retention_clock.hpp"
#include "agent/store/store_file.hpp"
#include "agent/store/upkeep.hpp"
#include "tests/agent/store/faulty_disk.hpp"
#include "tests/agent/store/series.hpp"

namespace gridfold::test {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t kToday = 20'000 * kNanosPerDay;
constexpr std::int64_t kIn2099 = 47'200 * kNanosPerDay;

std::uint64_t expire_all(Store& store, std::int64_t before, std::int64_t grace) {
  std::uint64_t total = 0;
  while (const std::uint64_t rows = must(Upkeep(store).expire_some("t", before, grace))) total += rows;
  return total;
}

// About 160 kB that does not compress.
Result<WriteCounts> write_noise(Store& store, const std::string& table, std::int64_t first) {
  const TableSchema schema{.name = table, .key = {{"node", Type::text}}, .values = {{"kw"}}};
  std::mt19937_64 random(1);
  Rows rows(schema.values);
  for (std::int64_t i = 0; i < 20'000; ++i) {
    append(rows.columns[Rows::kSeries], "");
    append(rows.columns[Rows::kTime], first + i);
    append(rows.columns[Rows::kOrigin], i + 1);
    append(rows.columns[Rows::kFirstValue], static_cast<double>(random()) / 3e9);
  }
  Writer writer(store);
  GRIDFOLD_TRY(writer.add(rows));
  return writer.commit(schema, {});
}

TEST_CASE("retention's clock follows the wall clock only as far as it can vouch for it") {
  const struct {
    const char* name;
    std::int64_t believed;
    std::int64_t wall;
    std::int64_t want;
  } cases[] = {
      {"a day of running", kToday, kToday + kNanosPerDay, kToday + kNanosPerDay},
      {"a night without power too", kToday, kToday + kNanosPerDay * 3 / 2, kToday + kNanosPerDay * 3 / 2},
      {"a month without", kToday, kToday + 30 * kNanosPerDay, kToday + kNanosPerDay * 25 / 24},
      {"a leap to 2099", kToday, kIn2099, kToday + kNanosPerDay},
      {"a fall to 1970", kToday, 0, 0},
      {"a clock that is set for the first time", 5, kToday, kToday},
  };
  for (const auto& c : cases) CHECK_MESSAGE(RetentionClock(c.believed).advance(c.wall, 24h) == c.want, c.name);

  RetentionClock clock(kToday);
  clock.advance(0, 0s);
  CHECK(clock.advance(kToday, 0s) == kToday);  // A boot at 1970 does not make the right time a leap.
  CHECK(time_of_write(kToday, kIn2099) == kToday);
  CHECK(time_of_write(kToday, 0) == kToday);
  CHECK(time_of_write(0, kToday) == kToday);
}

TEST_CASE("retention deletes exactly the old readings, wherever they lie, and a row stamped 2099 changes nothing") {
  std::mt19937 random(1);
  const Scratch folder;
  const std::unique_ptr<Store> store = must(Store::open(folder.path(), "n1"));
  std::set<std::pair<std::string, std::int64_t>> model;
  const auto write = [&](const std::string& meter, std::int64_t first, std::int64_t count) {
    must(write_series(*store, meter, first, count, 1));
    for (std::int64_t i = 0; i < count; ++i) model.emplace(meter, first + i);
  };
  for (std::int64_t now = 100; now < 1000; now += 30) {
    write(fmt::format("m{}", random() % 3), now - static_cast<std::int64_t>(random() % 90), 40);
    if (now % 4 == 0) write("m0", kIn2099 + now, 1);
    if (random() % 3 != 0) continue;
    const auto before = pin_kw(*store);
    const auto rows_before = static_cast<double>(model.size());
    const std::uint64_t deleted = expire_all(*store, now - 200, 0);
    CHECK(deleted == std::erase_if(model, [now](const auto& reading) { return reading.second < now - 200; }));
    CHECK(sum_of(*pin_kw(*store)) == static_cast<double>(model.size()));
    CHECK(sum_of(*before) == rows_before);
    CHECK(pin_kw(*store)->version().includes(before->version()) == (deleted == 0));
  }
  CHECK(store->table("t")->rows == model.size());
}

TEST_CASE("a split is rewritten only once its oldest reading is well overdue") {
  const Scratch folder;
  const std::unique_ptr<Store> store = must(Store::open(folder.path(), "n1"));
  must(write_series(*store, "a", 0, 100, 1));
  CHECK(expire_all(*store, 10, 10) == 0);
  CHECK(expire_all(*store, 11, 10) == 11);
  CHECK(expire_all(*store, 100, 1000) == 89);
  CHECK(store->table("t")->rows == 0);
}

TEST_CASE("chores with nothing to do write nothing") {
  const Scratch folder;
  FaultyDisk disk;
  const std::unique_ptr<Store> store = must(Store::open(folder.path(), "n1"));
  must(write_series(*store, "a", 10, 100, 1));
  must(write_series(*store, "b", 10, 100, 1));
  disk.arm(FaultyDisk::Fault::one_error, 0);
  CHECK(expire_all(*store, 10, 0) == 0);
  must(Upkeep(*store).tidy());
  must(Upkeep(*store).check_everything());
  CHECK_FALSE(disk.has_struck());
  disk.mend();
}

TEST_CASE("a quota refuses writes and deletes nothing; deleting makes room, and gives the space back") {
  const Scratch folder;
  std::unique_ptr<Store> store = must(Store::open(folder.path(), "n1", Access::write, {.bytes = 5 * kMegabyte}));
  std::int64_t writes = 0;
  Result<WriteCounts> outcome;
  while ((outcome = write_noise(*store, "t", writes * 20'000))) REQUIRE(++writes < 10);
  CHECK(outcome.error().code == Errc::limit);
  CHECK_CONTAINS(outcome.error().message, "would pass its quota of 5");
  CHECK(store->table("t")->rows == writes * 20'000);
  CHECK(store->disk_use().used_bytes <= 5 * kMegabyte);
  CHECK(must(write_noise(*store, "t", 0)).repeated == 20'000);

  expire_all(*store, writes * 20'000, 0);
  must(write_noise(*store, "t", writes * 20'000));
  must(store->drop("t"));
  store.reset();
  CHECK(std::filesystem::file_size(folder.path() / kStoreFile) < 50'000);
}

TEST_CASE("a table that yields loses its oldest splits to the quota, and no other table loses any") {
  const Scratch folder;
  const Quota quota{.bytes = 7 * kMegabyte, .yielding = {"t"}};
  std::unique_ptr<Store> store = must(Store::open(folder.path(), "n1", Access::write, quota));
  must(write_noise(*store, "kept", 0));
  for (std::int64_t i = 0; i < 20; ++i) {
    must(write_noise(*store, "t", i * 20'000));
    REQUIRE(store->disk_use().used_bytes <= quota.bytes);
  }
  CHECK(store->table("kept")->rows == 20'000);
  const auto left = static_cast<std::int64_t>(store->table("t")->rows);
  CHECK((left > 100'000 && left < 400'000));
  CHECK(pin_kw(*store, {{"ts", {}, 400'000 - left - 1}})->splits().empty());
}

}  // namespace
}  // namespace gridfold::test
