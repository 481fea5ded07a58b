// Whole splits going from one real store to another.
#include "agent/store/split_format.hpp"
#include "agent/store/store_shelf.hpp"
#include "schema/manifest_generated.h"
#include "schema/wire.hpp"
#include "tests/agent/store/series.hpp"

namespace gridfold::test {
namespace {

struct ShelvedStore {
  Scratch folder;
  std::unique_ptr<Store> store;
  std::optional<StoreShelf> shelf;

  ShelvedStore() { reopen(); }
  void reopen() {
    store.reset();
    store = must(Store::open(folder.path(), "n1"));
    shelf.emplace(*store);
  }
  [[nodiscard]] std::string text() const { return table_text(*store, "t"); }
};

// Gives the number of splits that travelled.
std::size_t copy_table(ShelvedStore& from, ShelvedStore& to) {
  const Edition edition = must(from.shelf->pin("t"));
  const SplitNames names(edition.splits.begin(), edition.splits.end());
  const SplitNames lacking = must(to.shelf->prepare("t", names));
  const std::string before = to.text();
  for (const SplitName& name : lacking) must(to.shelf->stage("t", name, must(edition.read(name))));
  to.reopen();
  CHECK(to.text() == before);
  CHECK(must(to.shelf->prepare("t", names)).empty());
  must(to.shelf->publish("t", edition.schema, names, edition.schema));
  CHECK(to.text() == from.text());
  CHECK(must(to.shelf->bytes("t")) == edition.bytes);
  return lacking.size();
}

TEST_CASE("a copy follows its table through small writes, corrections and a drop") {
  ShelvedStore origin;
  ShelvedStore keeper;
  CHECK(must(keeper.shelf->notes()).empty());
  must(write_series(*origin.store, "a", 0, 5, 1));
  CHECK(copy_table(origin, keeper) == 1);
  must(write_series(*origin.store, "b", 0, 5, 2));
  CHECK(copy_table(origin, keeper) == 1);
  CHECK(copy_table(origin, keeper) == 0);
  must(write_series(*origin.store, "a", 3, 5, 7));
  copy_table(origin, keeper);
  CHECK(sum_of(*pin_kw(*keeper.store)) == 3 + 35 + 10);
  CHECK(must(keeper.shelf->notes()).contains("t"));
  must(origin.store->drop("t"));
  copy_table(origin, keeper);
  CHECK(must(keeper.shelf->notes()).empty());
}

TEST_CASE("a shelf takes only the split that was asked for, and publishes only a whole copy") {
  ShelvedStore origin;
  ShelvedStore keeper;
  must(write_series(*origin.store, "a", 0, 5, 1));
  must(write_series(*origin.store, "b", 0, 5, 1));
  const Edition edition = must(origin.shelf->pin("t"));
  REQUIRE(edition.splits.size() == 2);
  const Bytes parcel = must(edition.read(edition.splits[0]));
  CHECK(must_fail(keeper.shelf->stage("t", edition.splits[1], parcel)).code == Errc::corrupt);
  must(keeper.shelf->stage("t", edition.splits[0], parcel));
  CHECK(!keeper.shelf->publish("t", edition.schema, {edition.splits[0], edition.splits[1]}, {}));
  CHECK(!keeper.shelf->publish("u", edition.schema, {}, {}));
  CHECK(keeper.store->tables().empty());
}

TEST_CASE("a merge counts a shared reading once, with the value of the side that prevails") {
  ShelvedStore copy;
  must(write_series(*copy.store, "a", 0, 4, 1));
  const Edition edition = must(copy.shelf->pin("t"));
  for (const bool prevails : {false, true}) {
    ShelvedStore own;
    must(write_series(*own.store, "a", 3, 2, 10));
    for (int repeat = 0; repeat < 2; ++repeat) {
      must(own.shelf->merge("t", edition.schema, edition.splits[0], must(edition.read(edition.splits[0])), {prevails}));
    }
    CHECK(sum_of(*pin_kw(*own.store)) == (prevails ? 14 : 23));
  }
}

TEST_CASE("columns that pass their checksums are refused unless they have the hash that the split's name covers") {
  ShelvedStore origin;
  must(write_series(*origin.store, "a", 0, 5, 1));
  const Edition edition = must(origin.shelf->pin("t"));
  EncodedSplit split = must(unpack_split(must(edition.read(edition.splits[0]))));
  auto manifest = must(unpack<wire::ManifestT>(split.manifest, "a manifest"));
  manifest.blobs_hash[0] ^= 1U;
  split.manifest = pack(manifest);
  split.name = name_of(split.manifest);
  const Bytes parcel = pack_split(split);
  must(unpack_split(parcel));
  CHECK(must_fail(origin.shelf->merge("t", edition.schema, split.name, parcel, {})).code == Errc::corrupt);
  CHECK(must_fail(origin.shelf->repair("t", split.name, {&parcel, 1})).code == Errc::corrupt);
}

}  // namespace
}  // namespace gridfold::test
