// The store's file through crashes, full disks, damage and other versions.
#include <sqlite3.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "schema/limits.hpp"
#include "tests/agent/store/series.hpp"

namespace gridfold::test {
namespace {

constexpr std::int64_t kSeveralSplits = 2 * kMaxSplitRows + 10;

struct Folder {
  Scratch scratch;
  std::filesystem::path file = scratch.path() / "store.sqlite";

  Folder() { must(write_series(*open(), "a", 0, 100, 1)); }
  [[nodiscard]] std::unique_ptr<Store> open(Access access = Access::write) const {
    return must(Store::open(scratch.path(), "n1", access));
  }
  [[nodiscard]] double sum(Access access) const { return sum_of(*pin_kw(*open(access))); }

  // The last value that the statement gives.
  std::string sql(const char* statement) const {
    sqlite3* database = nullptr;
    sqlite3_open(file.c_str(), &database);
    std::string value;
    const auto keep = [](void* out, int, char** cells, char**) {
      return *static_cast<std::string*>(out) = cells[0], 0;
    };
    CHECK(sqlite3_exec(database, statement, keep, &value, nullptr) == SQLITE_OK);
    sqlite3_close(database);
    return value;
  }
  [[nodiscard]] std::string splits_on_disk() const { return sql("SELECT count(*) FROM splits"); }
};

TEST_CASE_FIXTURE(Folder, "a crash keeps what was acknowledged, and the next writer clears what was staged") {
  const pid_t child = ::fork();
  if (child == 0) {
    const std::unique_ptr<Store> store = open();
    must(write_series(*store, "b", 0, 100, 1));
    std::ignore = write_series(*store, "c", 0, kSeveralSplits, 1,
                               {.approve = [](const TableSchema&) -> Result<> { ::_exit(0); }});
    ::_exit(1);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  REQUIRE(status == 0);
  CHECK(sum(Access::read) == 200);
  CHECK(splits_on_disk() == "3");
  CHECK(sum(Access::write) == 200);
  CHECK(splits_on_disk() == "1");
}

TEST_CASE_FIXTURE(Folder, "a refused write leaves nothing") {
  const auto size = std::filesystem::file_size(file);
  const auto veto = [](const TableSchema&) -> Result<> { return fail(Errc::conflict, "no"); };
  CHECK(must_fail(write_series(*open(), "a", 50, kSeveralSplits, 2, {.approve = veto})).message == "no");
  CHECK(splits_on_disk() == "1");
  CHECK(std::filesystem::file_size(file) == size);
  CHECK(sum(Access::read) == 100);
}

TEST_CASE_FIXTURE(Folder, "with no room, writes are refused and reads work; with room, writes resume") {
  const std::unique_ptr<Store> store = open();
  rlimit before{};
  ::getrlimit(RLIMIT_FSIZE, &before);
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  int refused = 0;
  for (rlim_t room = 0; room < 1'000'000; room += 4096, ++refused) {
    const rlimit little{room, before.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &little);
    const Result<WriteCounts> written = write_series(*store, "a", 50, 100, 2);
    ::setrlimit(RLIMIT_FSIZE, &before);
    if (written) break;
    CHECK(written.error().code == Errc::io);
    CHECK(sum_of(*pin_kw(*store)) == 100);
  }
  std::signal(SIGXFSZ, handler);
  CHECK(refused > 2);
  CHECK(sum_of(*pin_kw(*store)) == 250);
}

TEST_CASE_FIXTURE(Folder, "a pinned split outlives its replacement, and goes with the first write after its release") {
  const std::unique_ptr<Store> store = open();
  std::shared_ptr<const Snapshot> pinned = pin_kw(*store);
  must(write_series(*store, "a", 0, 100, 2));
  CHECK(sum_of(*pinned) == 100);
  CHECK(splits_on_disk() == "2");
  pinned.reset();
  must(write_series(*store, "a", 0, 100, 3));
  CHECK(splits_on_disk() == "1");
}

TEST_CASE_FIXTURE(Folder, "a dropped table stays gone, but a snapshot keeps its rows") {
  std::unique_ptr<Store> store = open();
  std::shared_ptr<const Snapshot> pinned = pin_kw(*store);
  CHECK_CONTAINS(must_fail(store->drop("tt")).message, "this node has no table tt");
  CHECK(must(store->drop("t")) == 100);
  CHECK(store->tables().empty());
  CHECK_FALSE(pin_kw(*store)->version().is_held());
  must(write_series(*store, "7", 0, 5, 2));
  CHECK(sum_of(*pin_kw(*store)) == 10);
  CHECK(sum_of(*pinned) == 100);
  pinned.reset();
  CHECK(must(store->drop("t")) == 5);
  CHECK(splits_on_disk() == "0");
  store.reset();
  CHECK(open()->tables().empty());
}

TEST_CASE_FIXTURE(Folder, "a drop with no room removes nothing") {
  const std::unique_ptr<Store> store = open();
  rlimit before{};
  ::getrlimit(RLIMIT_FSIZE, &before);
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  const rlimit little{4096, before.rlim_max};
  ::setrlimit(RLIMIT_FSIZE, &little);
  const Result<std::uint64_t> dropped = store->drop("t");
  ::setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  CHECK(must_fail(dropped).code == Errc::io);
  CHECK(sum_of(*pin_kw(*store)) == 100);
}

TEST_CASE_FIXTURE(Folder, "a version includes another only where it has all its readings") {
  std::unique_ptr<Store> store = open();
  const auto version = [&store] { return pin_kw(*store, {{"ts", std::int64_t{5000}, {}}})->version(); };
  const TableVersion first = version();
  must(write_series(*store, "a", 0, 100, 2));
  CHECK(version().includes(first));
  CHECK(version().readings != first.readings);
  must(write_series(*store, "b", 0, 1, 1));
  CHECK(version().includes(first));
  CHECK_FALSE(first.includes(version()));

  must(store->drop("t"));
  must(write_series(*store, "c", 0, 100, 1));
  const TableVersion refilled = version();
  CHECK_FALSE(refilled.includes(first));
  store.reset();
  store = open();
  CHECK_FALSE(refilled.includes(version()));
}

TEST_CASE_FIXTURE(Folder, "reading, and writing the same rows again, change no byte") {
  const std::string before = read_file(file);
  const std::unique_ptr<Store> reader = open(Access::read);
  CHECK(sum_of(*pin_kw(*reader)) == 100);
  CHECK(std::distance(std::filesystem::directory_iterator(scratch.path()), {}) == 1);
  CHECK(must(write_series(*open(), "a", 10, 50, 1)).repeated == 50);
  CHECK((read_file(file) == before));
}

TEST_CASE_FIXTURE(Folder, "damage is named, never read") {
  sql("UPDATE blobs SET content = zeroblob(length(content))");
  const std::unique_ptr<Store> store = open();
  CHECK_CONTAINS(must_fail(pin_kw(*store)->read(0)).message,
                 "table t on node n1 has a damaged split: 100 rows of a, from 1970-01-01T00:00:00Z to");
  CHECK(must_fail(write_series(*store, "a", 0, 1, 2)).code == Errc::corrupt);
  sql("UPDATE splits SET manifest = substr(manifest, 2)");
  CHECK_CONTAINS(must_fail(store->pin({"t"})).message, "has a damaged split: 100 rows of a");
}

TEST_CASE_FIXTURE(Folder, "a newer format and other files are refused") {
  sql("PRAGMA user_version = 3");
  CHECK_CONTAINS(must_fail(Store::open(scratch.path(), "n1")).message,
                 "has format 3, and this gridfold reads formats up to 2");
  sql("PRAGMA application_id = 7");
  CHECK_CONTAINS(must_fail(Store::open(scratch.path(), "n1")).message, "is not a gridfold store");
  scratch.write("store.sqlite", std::string(5000, 'x'));
  CHECK(must_fail(Store::open(scratch.path(), "n1")).code == Errc::corrupt);
}

TEST_CASE_FIXTURE(Folder, "a file whose making was cut short is an empty store") {
  scratch.write("store.sqlite", "");
  CHECK(sum(Access::read) == 0);
  must(write_series(*open(), "a", 0, 5, 1));
  CHECK(sum(Access::read) == 5);
}

}  // namespace
}  // namespace gridfold::test
