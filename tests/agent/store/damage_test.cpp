// Damage to the store's file: never misread, named, and got past.
#include <algorithm>
#include <cmath>
#include <random>

#include "agent/store/salvage.hpp"
#include "agent/store/store_file.hpp"
#include "agent/store/store_shelf.hpp"
#include "agent/store/upkeep.hpp"
#include "tests/agent/store/faulty_disk.hpp"
#include "tests/agent/store/series.hpp"

namespace gridfold::test {
namespace {

// Two splits, of the meters a and b, and then two batches in the log. The sum tells which of the four are there.
struct Damageable {
  FaultyDisk without_waits;
  Scratch scratch;

  Damageable() {
    const std::unique_ptr<Store> store = open();
    must(write_series(*store, "a", 0, 10, 0.1));
    must(write_series(*store, "b", 10, 9, 1));
    must(write_series(*store, "b", 18, 2, 1));
    must(write_series(*store, "c", 20, 10, 10));
    must(write_series(*store, "d", 30, 10, 100));
  }
  [[nodiscard]] std::unique_ptr<Store> open() const { return must(Store::open(scratch.path(), "n1")); }

  void run(const char* statement) const {
    must(must(sqlite::Connection::open(scratch.path() / kStoreFile, sqlite::Mode::existing)).script(statement));
  }
  void damage_meter_a() const { run("UPDATE blobs SET content = zeroblob(length(content)) WHERE id = 65536 + 2"); }
  void damage_first_batch() const {
    sqlite::Connection file = must(sqlite::Connection::open(scratch.path() / kStoreFile, sqlite::Mode::existing));
    must(file.write_blob("logs", "content", 1, 40, Bytes(200, 0xFF)));
  }
};

Result<std::vector<Bytes>> read_all(Store& store, std::vector<ColumnRange> ranges = {}) {
  GRIDFOLD_ASSIGN(const auto snapshot,
                  store.pin({"t", {{"ts", Type::timestamp}, {"meter", Type::text}, {"kw"}}, std::move(ranges)}));
  std::vector<Bytes> blobs;
  for (std::size_t i = 0; i < snapshot->splits().size(); ++i) {
    GRIDFOLD_ASSIGN(const Split split, snapshot->read(i));
    blobs.insert(blobs.end(), split.columns.begin(), split.columns.end());
  }
  return blobs;
}

long rounded_sum(Store& store) { return std::lround(sum_of(*pin_kw(store))); }

TEST_CASE_FIXTURE(Damageable, "a flipped bit gives the right answer or an error, never another answer") {
  const std::vector<ColumnRange> some_times{{"ts", std::int64_t{5}, std::int64_t{25}}};
  const std::vector<Bytes> right = must(read_all(*open(), some_times));
  const std::string sound = read_file(scratch.path() / kStoreFile);
  std::vector<std::size_t> used;
  for (std::size_t i = 0; i < sound.size(); ++i) {
    if (sound[i] != 0) used.push_back(i);
  }
  std::mt19937 random(1);
  std::ranges::shuffle(used, random);
  if (std::getenv("GRIDFOLD_THOROUGH") == nullptr) used.resize(300);

  int refused = 0;
  for (const std::size_t place : used) {
    std::string flipped = sound;
    flipped[place] = static_cast<char>(flipped[place] ^ 1 << random() % 8);
    const Scratch folder;
    folder.write(kStoreFile, flipped);
    const auto store = Store::open(folder.path(), "n1", Access::read);
    const auto read = store ? read_all(**store, some_times) : Failure(store.error());
    refused += read ? 0 : 1;
    CHECK_MESSAGE((!read || *read == right), "at byte ", place);
  }
  CHECK(refused > 100);
}

TEST_CASE_FIXTURE(Damageable,
                  "a check finds a damaged split, other times still answer, and discarding frees the rest") {
  damage_meter_a();
  const std::unique_ptr<Store> store = open();
  CHECK(store->damaged().empty());
  must(Upkeep(*store).check_everything());
  REQUIRE(store->damaged().size() == 1);
  CHECK(store->damaged()[0].message ==
        "table t on node n1 has a damaged split: 10 rows of a, from 1970-01-01T00:00:00Z to "
        "1970-01-01T00:00:00.000000009Z");
  CHECK_CONTAINS(must_fail(read_all(*store)).message, "gridfold check --discard");
  must(read_all(*store, {{"ts", std::int64_t{10}, {}}}));

  CHECK(must(Upkeep(*store).discard_damaged()).size() == 1);
  CHECK(store->damaged().empty());
  CHECK(rounded_sum(*store) == 1110);
  CHECK(store->table("t")->rows == 30);
}

TEST_CASE_FIXTURE(Damageable, "a discard voids the note of the table's copies, until that is erased") {
  damage_meter_a();
  const std::unique_ptr<Store> store = open();
  StoreShelf shelf(*store);
  const Bytes note{1};
  must(shelf.save_note("t", note));
  must(Upkeep(*store).check_everything());
  must(Upkeep(*store).discard_damaged());
  CHECK(must_fail(shelf.save_note("t", note)).code == Errc::conflict);
  CHECK(must(shelf.notes()).at("t").empty());
  must(shelf.save_note("t", {}));
  must(shelf.save_note("t", note));
}

TEST_CASE_FIXTURE(Damageable, "a shelf finds damage that comes later, in a split that nobody reads") {
  const std::unique_ptr<Store> store = open();
  StoreShelf shelf(*store);
  for (const std::size_t damaged : {0U, 1U}) {
    for (int step = 0; step < 4; ++step) shelf.check_next();
    CHECK(shelf.damaged("t").size() == damaged);
    damage_meter_a();
  }
}

TEST_CASE_FIXTURE(Damageable, "collection goes on past a damaged split of the tail") {
  damage_meter_a();
  const std::unique_ptr<Store> store = open();
  for (std::int64_t time = 100; time < 120; ++time) {
    must(write_series(*store, "e", time, 1, 0));
    must(write_series(*store, "e", time, 1, 10'000));  // A correction makes a split of the log.
  }
  CHECK(store->damaged().size() == 1);
  must(Upkeep(*store).discard_damaged());
  CHECK(rounded_sum(*store) == 201'110);
}

TEST_CASE_FIXTURE(Damageable, "a damaged batch in the log costs only itself, and stops no write") {
  damage_first_batch();
  std::unique_ptr<Store> store = open();
  CHECK_CONTAINS(must_fail(read_all(*store)).message, "has a damaged split: 10 rows, from");
  SUBCASE("given up at once") {}
  SUBCASE("given up after more writes and a restart") {
    must(write_series(*store, "e", 40, 1, 0));
    must(write_series(*store, "e", 41, 1, 0));
    store.reset();
    store = open();
    CHECK_CONTAINS(must_fail(read_all(*store)).message, "has a damaged split: 10 rows, from");
  }
  CHECK(must(Upkeep(*store).discard_damaged()).size() == 1);
  CHECK(rounded_sum(*store) == 1011);
}

TEST_CASE_FIXTURE(Damageable, "salvage keeps all that can be read, whichever page is lost, and says what is not") {
  const std::string sound = read_file(scratch.path() / kStoreFile);
  int whole = 0;
  for (std::size_t page = 0; page < 12; ++page) {
    CAPTURE(page);
    const Scratch from;
    const Scratch to;
    from.write(kStoreFile, std::string(sound).replace(page * std::size_t{kPageBytes}, kPageBytes, kPageBytes, '\xA5'));
    const std::vector<std::string> summaries = must(salvage_store(from.path(), to.path()));
    const std::unique_ptr<Store> store = must(Store::open(to.path(), "n1"));
    must(Upkeep(*store).check_everything());
    must(Upkeep(*store).discard_damaged());
    REQUIRE(summaries.size() == (page == 0 ? 0 : 1));  // The first page says where all the others are.
    if (page == 0) continue;
    CHECK(summaries[0].starts_with(fmt::format("t: {} rows kept", store->table("t")->rows)));
    CHECK((summaries[0] == "t: 40 rows kept") == (rounded_sum(*store) == 1111));
    whole += store->table("t")->rows == 40 ? 1 : 0;
  }
  CHECK(whole >= 4);
}

TEST_CASE_FIXTURE(Damageable, "a wrong entry is the file's fault, costs no reading, and is not believed by retention") {
  run("UPDATE splits SET last_time = -1, first_time = -1 WHERE id = 1");
  {
    const std::unique_ptr<Store> store = open();
    CHECK_CONTAINS(must_fail(read_all(*store)).message, "stop the agent and run gridfold salvage");
    CHECK_CONTAINS(must_fail(Upkeep(*store).check_everything()).message, "gridfold salvage");
    CHECK(must(Upkeep(*store).expire_some("t", 0, 0)) == 0);
  }
  const Scratch to;
  CHECK(must(salvage_store(scratch.path(), to.path())) == std::vector<std::string>{"t: 40 rows kept"});
  CHECK(rounded_sum(*must(Store::open(to.path(), "n1"))) == 1111);
}

}  // namespace
}  // namespace gridfold::test
