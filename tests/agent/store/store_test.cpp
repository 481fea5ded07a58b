// Splits, the tail and snapshots, as a store's users see them.
#include <atomic>
#include <random>
#include <thread>

#include "schema/limits.hpp"
#include "tests/agent/store/series.hpp"

namespace gridfold::test {
namespace {

struct OpenStore {
  Scratch scratch;
  std::unique_ptr<Store> owner = must(Store::open(scratch.path(), "n1"));
  Store& store = *owner;

  std::size_t splits(std::vector<ColumnRange> ranges = {}) { return pin_kw(store, std::move(ranges))->splits().size(); }
};

TEST_CASE_FIXTURE(OpenStore, "a store without the table gives an empty snapshot, and makes no file") {
  CHECK(splits() == 0);
  CHECK(std::filesystem::is_empty(scratch.path()));
}

TEST_CASE_FIXTURE(OpenStore, "node is supplied, a missing column is empty, and another type is refused") {
  must(write_series(store, "a", 0, 1, 2.5));
  CHECK(lines_of(*must(store.pin({"t", {{"node", Type::text}, {"volts"}, {"kw"}}}))) ==
        std::vector<std::string>{"n1|NULL|2.5"});
  CHECK_CONTAINS(must_fail(store.pin({"t", {{"kw", Type::text}}})).message,
                 "column kw of table t is DOUBLE on node n1");
}

TEST_CASE_FIXTURE(OpenStore, "ranges skip splits, and never one that has a row in range") {
  must(write_series(store, "a", 0, 10, 1));
  must(write_series(store, "b", 10, 10, 2));
  must(write_series(store, "c", 20, 10, 3));
  CHECK(splits({{"ts", std::int64_t{9}, std::int64_t{10}}}) == 2);
  CHECK(splits({{"ts", std::int64_t{30}, {}}}) == 0);
  CHECK(splits({{"meter", "b", "b"}}) == 1);
  CHECK(splits({{"kw", {}, 2.0}, {"meter", "b", {}}}) == 1);
  CHECK(splits({{"volts", 0.0, {}}}) == 0);
  CHECK(splits({{"node", "n1", "n1"}}) == 3);
  CHECK(splits({{"node", "n2", {}}}) == 0);
}

TEST_CASE_FIXTURE(OpenStore, "many small writes stay in few splits") {
  for (std::int64_t day = 0; day < 135; ++day) must(write_series(store, "a", day * 48, 48, 1));
  CHECK(splits() == 7);  // The first write, the log's 128 with the write that sealed it, and five more.
  CHECK(sum_of(*pin_kw(store)) == 135 * 48);
}

TEST_CASE_FIXTURE(OpenStore, "a late row rewrites only the split that it falls in") {
  must(write_series(store, "a", 0, kMaxSplitRows, 1));
  must(write_series(store, "b", 0, kMaxSplitRows, 1));
  CHECK(must(write_series(store, "a", 7, 1, 5)).replaced == 1);

  // A snapshot lists the oldest split first.
  const auto snapshot = must(store.pin({"t", {{"meter", Type::text}}}));
  const std::vector<Batch> batches = batches_of(*snapshot);
  REQUIRE(batches.size() == 2);
  CHECK(batches[0].columns[0].text(0) == "b");
  CHECK(sum_of(*pin_kw(store)) == 2 * kMaxSplitRows + 4);
}

TEST_CASE_FIXTURE(OpenStore, "a BIGINT key becomes VARCHAR, and its readings stay the same readings") {
  must(write_series(store, "42", 0, 1, 1));
  CHECK(table_text(store, "t") == "ts meter:BIGINT kw\n1970-01-01T00:00:00Z|42|1\n");
  must(write_series(store, "042", 0, 1, 2));
  CHECK(must(write_series(store, "42", 0, 1, 1)).repeated == 1);
  CHECK(table_text(store, "t") == "ts meter:VARCHAR kw\n1970-01-01T00:00:00Z|042|2\n1970-01-01T00:00:00Z|42|1\n");
  CHECK(sum_of(*pin_kw(store, {{"meter", "42", "42"}})) == 1);
}

TEST_CASE_FIXTURE(OpenStore, "no split passes the limit on bytes, even of values that do not compress") {
  const TableSchema schema{
      .name = "t", .key = {{"node", Type::text}}, .values = {{"kw"}, {"a"}, {"b"}, {"c"}, {"d"}, {"e"}}};
  std::mt19937_64 random(1);
  Rows rows(schema.values);
  for (std::int64_t time = 1; time <= kMaxSplitRows; ++time) {
    append(rows.columns[Rows::kSeries], "");
    append(rows.columns[Rows::kTime], time);
    append(rows.columns[Rows::kOrigin], time);
    for (Column& column : std::span(rows.columns).subspan(Rows::kFirstValue))
      append(column, static_cast<double>(random()) / 3e9);
  }
  Writer writer(store);
  must(writer.add(rows));
  must(writer.commit(schema, {}));
  const auto snapshot = must(store.pin(scan_of(store, "t")));
  REQUIRE(snapshot->splits().size() == 2);
  for (const SplitSize& size : snapshot->splits()) CHECK(size.bytes <= kMaxSplitBytes);
  CHECK((batches_of(*snapshot)[1].columns[1].reals.back() == rows.columns[Rows::kFirstValue].reals.back()));
}

TEST_CASE_FIXTURE(OpenStore, "readers on other threads see each write whole or not at all") {
  constexpr std::int64_t kRows = 3000;
  must(write_series(store, "a", 0, kRows, 0));
  std::atomic<bool> writing = true;
  const auto read = [&] {
    for (double last = 0; writing;) {
      const double mean = sum_of(*pin_kw(store)) / kRows;
      CHECK((mean == static_cast<int>(mean) && mean >= last));
      last = mean;
    }
  };
  std::thread first(read);
  std::thread second(read);
  for (int kw = 1; kw <= 20; ++kw) CHECK(write_series(store, "a", 0, kRows, kw).has_value());
  writing = false;
  first.join();
  second.join();
}

}  // namespace
}  // namespace gridfold::test
