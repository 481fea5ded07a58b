// A store that the first release wrote: reading it, and bringing it to the present format.
#include <set>

#include "agent/store/backup_file.hpp"
#include "agent/store/salvage.hpp"
#include "agent/store/store_file.hpp"
#include "agent/store/store_shelf.hpp"
#include "agent/store/upkeep.hpp"
#include "tests/agent/store/faulty_disk.hpp"
#include "tests/agent/store/series.hpp"

namespace gridfold::test {
namespace {

struct OldStore {
  OldStore() {
    folder.write(kStoreFile, run_shell("gzip -dc " + shell_quoted(FORMAT_1_BACKUP)).out);
    must(unpack_backup(folder.path()));
    rows = rows_in(*must(Store::open(folder.path(), "n1", Access::read)));
    CHECK_CONTAINS(rows, "or not");
    CHECK_CONTAINS(rows, "2024-01-02T00:00:00Z|m1|10");
    REQUIRE(format_of(folder) == 1);
  }

  static sqlite::Connection file_in(const Scratch& where) {
    return must(sqlite::Connection::open(where.path() / kStoreFile, sqlite::Mode::existing));
  }
  static std::int64_t format_of(const Scratch& where) { return must(file_in(where).integer("PRAGMA user_version")); }

  static std::string rows_in(Store& store) {
    must(Upkeep(store).check_everything());
    REQUIRE(store.damaged().empty());
    return table_text(store, "readings") + table_text(store, "notes");
  }

  // A keeper takes only splits whose names vouch for them.
  void check_migrates(const Scratch& where) const {
    const std::unique_ptr<Store> store = must(Store::open(where.path(), "n1"));
    CHECK(format_of(where) == 2);
    CHECK(rows_in(*store) == rows);
    const Scratch elsewhere;
    const std::unique_ptr<Store> keeper = must(Store::open(elsewhere.path(), "n1"));
    for (const char* table : {"readings", "notes"}) {
      const Edition edition = must(StoreShelf(*store).pin(table));
      for (const SplitName& name : edition.splits)
        must(StoreShelf(*keeper).stage(table, name, must(edition.read(name))));
    }
  }

  Scratch folder;
  std::string rows;
};

TEST_CASE_FIXTURE(OldStore, "format 1 is read as it is, and migrated by the first writer") { check_migrates(folder); }

TEST_CASE_FIXTURE(OldStore, "format 1 is salvaged into the present one") {
  const Scratch fresh;
  must(salvage_store(folder.path(), fresh.path()));
  check_migrates(fresh);
}

TEST_CASE_FIXTURE(OldStore, "a power cut at any write of a migration from format 1 leaves one format or the other") {
  std::set<std::int64_t> formats;
  bool struck = true;
  for (int spared = 0; struck; ++spared) {
    CAPTURE(spared);
    const Scratch cut;
    const Scratch remains;
    std::filesystem::copy(folder.path(), cut.path());
    {
      FaultyDisk disk;
      disk.arm(FaultyDisk::Fault::power_cut, spared);
      std::ignore = Store::open(cut.path(), "n1");
      struck = disk.has_struck();
      disk.leave_remains(remains.path(), static_cast<std::uint32_t>(spared % 2 * spared));
    }
    const FaultyDisk without_waits;
    formats.insert(format_of(remains));
    CHECK(rows_in(*must(Store::open(remains.path(), "n1", Access::read))) == rows);
    check_migrates(remains);
  }
  CHECK(formats == std::set<std::int64_t>{1, 2});
}

TEST_CASE_FIXTURE(OldStore, "what is damaged in format 1 stays damaged, and the rest is migrated") {
  SUBCASE("a split") {
    must(file_in(folder).script(
        "UPDATE blobs SET content = zeroblob(length(content)) WHERE id = (SELECT min(id) FROM blobs)"));
  }
  SUBCASE("a log") { must(file_in(folder).write_blob("logs", "content", 1, 40, Bytes(100, 0xFF))); }
  const std::unique_ptr<Store> store = must(Store::open(folder.path(), "n1"));
  CHECK(format_of(folder) == 2);
  must(Upkeep(*store).check_everything());
  CHECK(must(Upkeep(*store).discard_damaged()).size() == 1);
  CHECK_CONTAINS(rows_in(*store), "or not");
}

}  // namespace
}  // namespace gridfold::test
