// Every kind of change, with the disk failing at each of its writes in turn.
#include <functional>

#include "agent/store/upkeep.hpp"
#include "tests/agent/store/faulty_disk.hpp"
#include "tests/agent/store/series.hpp"

namespace gridfold::test {
namespace {

using Fault = FaultyDisk::Fault;
using Step = std::function<Result<>(Store&)>;

Step writing(std::string_view meter, std::int64_t first, std::int64_t count, double kw) {
  return [=](Store& store) { return write_series(store, meter, first, count, kw).map([](const WriteCounts&) {}); };
}

// Each of its three readings fills a split with its remark, so that two are staged before the commit.
Result<> write_several_splits(Store& store) {
  const TableSchema schema{.name = "t", .key = {{"meter", Type::text}}, .values = {{"kw"}, {"remark", Type::text}}};
  Rows rows(schema.values);
  for (std::int64_t time = 1; time <= 3; ++time) {
    append(rows.columns[Rows::kSeries], "\1z");
    append(rows.columns[Rows::kTime], time);
    append(rows.columns[Rows::kOrigin], time);
    append(rows.columns[Rows::kFirstValue], 1000.0);
    append(rows.columns[Rows::kFirstValue + 1], std::string(1'000'000, 'x'));
  }
  Writer writer(store);
  GRIDFOLD_TRY(writer.add(rows));
  return writer.commit(schema, {}).map([](const WriteCounts&) {});
}

Step expiring(std::int64_t before) {
  return [=](Store& store) { return Upkeep(store).expire_some("t", before, 0).map([](std::uint64_t) {}); };
}

Result<> drop_if_there(Store& store) {
  return store.table("t") ? store.drop("t").map([](std::uint64_t) {}) : Result<>();
}

struct Change {
  const char* name;
  Step step;  // Doing it twice is as doing it once.
  double sum_after;
};

std::vector<Change> changes() {
  return {{"the first import", writing("a", 0, 100, 1), 100},
          {"the write that makes the log", writing("a", 100, 10, 2), 120},
          {"a logged write", writing("b", 100, 10, 3), 150},
          {"sealing the log, for a correction", writing("b", 109, 2, 5), 157},
          {"an import of several splits", write_several_splits, 3157},
          {"retention of whole splits", expiring(100), 57},
          {"retention within a split", expiring(105), 32},
          {"a drop", drop_if_there, 0}};
}

std::unique_ptr<Store> store_in(const Scratch& folder) { return must(Store::open(folder.path(), "n1")); }

// After a failure the store is sound, has the change whole or not at all, and takes it when asked again.
void check_recovers(Store& store, const Change& change, double sum_before, bool acknowledged) {
  const double sum = sum_of(*pin_kw(store));
  REQUIRE_MESSAGE((sum == change.sum_after || (sum == sum_before && !acknowledged)), "the sum is ", sum);
  must(Upkeep(store).check_everything());
  REQUIRE(store.damaged().empty());
  must(change.step(store));
  REQUIRE(sum_of(*pin_kw(store)) == change.sum_after);
}

// False once the fault comes too late to strike.
bool try_fault(const Scratch& start, const Change& change, double sum_before, Fault fault, int spared) {
  INFO(std::string(change.name), ", failing after ", spared, " operations");
  const Scratch folder;
  const Scratch remains;
  std::filesystem::copy(start.path(), folder.path());
  bool acknowledged = false;
  bool struck = false;
  {
    FaultyDisk disk;
    std::unique_ptr<Store> store = store_in(folder);
    disk.arm(fault, spared);
    const Result<> outcome = change.step(*store);
    acknowledged = outcome.has_value();
    if (fault != Fault::power_cut) {
      if (!outcome && fault == Fault::full_disk) CHECK_CONTAINS(outcome.error().message, "the disk is full");
      REQUIRE(sum_of(*pin_kw(*store)) == (acknowledged ? change.sum_after : sum_before));  // Queries go on meanwhile.
      disk.mend();
      check_recovers(*store, change, sum_before, acknowledged);
      return disk.has_struck();
    }
    store.reset();  // Closing copies the log into the file, and may be cut short too.
    struck = disk.has_struck();
    disk.leave_remains(remains.path(), static_cast<std::uint32_t>(spared % 2 * spared));
  }
  const FaultyDisk without_waits;
  check_recovers(*store_in(remains), change, sum_before, acknowledged);
  return struck;
}

// Making the log is some hundred writes that are all alike, so past the first few the usual run takes every eleventh.
void try_each_write(Fault fault) {
  const bool is_thorough = std::getenv("GRIDFOLD_THOROUGH") != nullptr;
  const Scratch start;
  double sum = 0;
  for (const Change& change : changes()) {
    int spared = 0;
    while (try_fault(start, change, sum, fault, spared)) spared += is_thorough || spared < 12 ? 1 : 11;
    CHECK(spared > 2);
    must(change.step(*store_in(start)));
    sum = change.sum_after;
  }
}

TEST_CASE("a power cut at any write loses no acknowledged change, and leaves none half made") {
  try_each_write(Fault::power_cut);
}
TEST_CASE("a disk that fills at any write refuses clearly, answers meanwhile, and resumes") {
  try_each_write(Fault::full_disk);
}
TEST_CASE("one failed write or sync changes no answer") { try_each_write(Fault::one_error); }

}  // namespace
}  // namespace gridfold::test
