// Who may hold a folder together, and what is left of one that a failed command created.
#include "tools/cli/data_folder.hpp"

#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

namespace fs = std::filesystem;
using cli::FolderLock;

TEST_CASE("readers share a folder, and a writer has it alone") {
  const Scratch scratch;
  for (const Access first : {Access::read, Access::write}) {
    for (const Access second : {Access::read, Access::write}) {
      const auto held = must(FolderLock::try_take(scratch.path(), first));
      REQUIRE(held);
      const bool shared = must(FolderLock::try_take(scratch.path(), second)).has_value();
      CHECK(shared == (first == Access::read && second == Access::read));
    }
  }
  CHECK(fs::exists(scratch.path()));
}

TEST_CASE("a reader creates no folder") {
  const Scratch scratch;
  CHECK_CONTAINS(must_fail(FolderLock::try_take(scratch.path() / "a", Access::read)).message, "there is no folder");
  CHECK(fs::is_empty(scratch.path()));
}

TEST_CASE("a new folder is private, and goes again with its new parents unless it is kept") {
  const Scratch scratch;
  const fs::path folder = scratch.path() / "a/b/";
  {
    const auto lock = must(FolderLock::try_take(folder, Access::write));
    CHECK(fs::status(folder).permissions() == fs::perms::owner_all);
    scratch.write("a/b/store", "rows");
  }
  CHECK(fs::is_empty(scratch.path()));

  must(FolderLock::try_take(folder, Access::write)).value().keep_folder();
  must(FolderLock::try_take(folder, Access::write));
  CHECK(fs::exists(folder));
}

TEST_CASE("a folder that was already there is never removed, however it is spelled") {
  const Scratch scratch;
  const fs::path file = scratch.write("store", "rows");
  must(FolderLock::try_take(scratch.path() / "new/..", Access::write));
  CHECK(read_file(file) == "rows");
}

TEST_CASE("waiting for a folder ends with a cure") {
  const auto never = []() -> Result<bool> { return false; };
  CHECK_CONTAINS(must_fail(cli::wait_for_folder("d", std::chrono::milliseconds(30), never)).message, "run an agent");
}

}  // namespace
}  // namespace gridfold::test
