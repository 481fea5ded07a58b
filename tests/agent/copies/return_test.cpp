// What must not come back from a keeper: forgeries, deleted readings, and values that have been superseded.
#include "schema/wire.hpp"
#include "tests/agent/copies/copy_model.hpp"
#include "tests/coordinator/trust/signed_cluster.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

using namespace std::chrono_literals;

const ModelReadings kCopiedReadings{{0, 1}, {1, 1}, {2, 1}};

// Every node but the first keeps its table.
struct KeptFleet : CopyFleet {
  explicit KeptFleet(std::uint32_t keeper_count = 1)
      : CopyFleet(std::vector<std::string>(keeper_count + 1), keeper_count) {
    own().write(kCopiedReadings);
    run(10s);
    REQUIRE(keepers().size() == keeper_count);
  }

  ModelShelf& own() { return (*this)[1].own; }

  void delete_rows(const Deletion& deletion) {
    own().erase(deletion);
    record_deletion(deletion);
  }
};

TEST_CASE("a replacement takes nothing from a copy that its predecessor did not sign, and replaces it") {
  KeptFleet fleet;
  ModelShelf& copy = fleet.copy_on(2);
  auto note = must(unpack<wire::KeeperNoteT>(must(copy.notes()).at("t"), "a note"));
  const auto seal_by = [&](std::uint32_t node, const std::string& table) {
    return fleet[node].around.notary->sign(
        {.keeper = NodeId{2}, .table = table, .contents = copies::contents_of(note.schema, copy.names())});
  };
  copy.write({{9, 666}});
  SUBCASE("with the seal of the true one") {}
  SUBCASE("with no seal") { note.seal.clear(); }
  SUBCASE("signed by the keeper") { note.seal = seal_by(2, "t"); }
  SUBCASE("signed for another table") { note.seal = seal_by(1, "u"); }
  SUBCASE("signed by a node whose id was given out again after a recovery") {
    note.seal = seal_by(1, "t");
    fleet.record.members.at(NodeId{1}).signer = SignedCluster::signer(NodeId{77}).key();
  }
  must(copy.save_note("t", pack(note)));
  fleet.start(2);
  ModelShelf fresh;
  fresh.write({{5, 5}});
  fleet.replace(1, fresh);
  fleet.run(20s);
  CHECK(fleet.own().readings() == ModelReadings{{5, 5}});
  CHECK(copy.readings() == ModelReadings{{5, 5}});
  CHECK(fleet.progress().outstanding == "");
}

TEST_CASE("a copy is still good after its origin has been replaced twice") {
  KeptFleet fleet;
  fleet.replace(1);
  fleet.replace(1);
  fleet.run(10s);
  CHECK(fleet.own().readings() == kCopiedReadings);
}

TEST_CASE("with two copies, a replacement's own values win, and then those of the newer copy") {
  KeptFleet fleet(2);
  std::uint32_t stale = 2;
  bool newer_is_late = false;
  SUBCASE("the first keeper is behind") {}
  SUBCASE("the second is") { stale = 3; }
  SUBCASE("the newer copy turns up after the older was merged") { newer_is_late = true; }
  fleet.stop(stale);
  fleet.own().write({{0, 2}, {1, 2}});
  fleet.run(10s);
  ModelShelf fresh;
  fresh.write({{0, 3}});
  fleet.stop(1);
  fleet.stop(5 - stale);
  fleet[1].around.busy = true;  // So it offers nothing meanwhile.
  fleet.replace(1, fresh);
  fleet.start(stale);
  if (newer_is_late) fleet.run(10s);
  fleet.start(5 - stale);
  fleet.run(1min);
  CHECK(fleet.own().readings() == ModelReadings{{0, 3}, {1, newer_is_late ? 1 : 2}, {2, 1}});
}

TEST_CASE("a store that is lost or put back is known to be short from the start, until its keeper has answered") {
  KeptFleet fleet;
  ModelShelf store;
  SUBCASE("lost") {}
  SUBCASE("put back") { store = fleet.own(); }
  fleet.own().write({{3, 1}});
  fleet.run(5s);
  fleet.stop(2);
  fleet.start(1);
  CHECK(!fleet.progress().restoring);
  fleet.own() = store;
  for (int restart = 0; restart < 2; ++restart) {
    fleet.start(1);
    CHECK(fleet.progress().restoring);
    fleet.run(1min);
  }
  CHECK(fleet.progress().outstanding == "waiting for n2, to restore from its copy");
  fleet.start(2);
  fleet.run(1min);
  CHECK(fleet.own().readings().size() == 4);
  fleet.start(1);
  CHECK(!fleet.progress().restoring);
}

TEST_CASE("a dropped table stays dropped when the store's notes are lost before the keeper hears of it") {
  KeptFleet fleet;
  fleet.stop(2);
  fleet.own().drop();
  fleet.run(5s);
  fleet.own() = {};
  fleet.start(1);
  CHECK(!fleet.progress().restoring);
  fleet.start(2);
  fleet.run(1min);
  CHECK(fleet.own().revisions().empty());
  CHECK(fleet.keepers().empty());
}

TEST_CASE("deleted readings do not come back from a keeper that was away, but those written afterwards do") {
  KeptFleet fleet;
  ModelReadings expected{{0, 1}};
  fleet.stop(2);
  fleet.delete_rows({.table = "t", .first_time = 1});
  SUBCASE("the keeper never heard") {}
  SUBCASE("one is written again, and copied") {
    fleet.own().write({{2, 1}});
    expected[2] = 1;
    fleet.start(2);
    fleet.run(1min);
  }
  fleet.replace(1);
  fleet.start(2);
  fleet[1].around.informed = false;
  fleet.run(1min);
  CHECK(fleet.own().readings().empty());
  fleet[1].around.informed = true;
  fleet.run(1min);
  CHECK(fleet.own().readings() == expected);
}

TEST_CASE("a deletion that leaves the table as it was still renews the copy's seal") {
  KeptFleet fleet;
  fleet.record_deletion({.table = "t"});  // As when the origin was down, and has kept its rows.
  fleet.run(10s);
  fleet.replace(1);
  fleet.run(10s);
  CHECK(fleet.own().readings() == kCopiedReadings);
}

TEST_CASE("a keeper erases a dropped table's copy by itself, but only on an operator's word") {
  KeptFleet fleet;
  fleet.stop(1);
  const Deletion drop{.table = "t", .drops = true};
  const Order order{.kind = Order::Kind::deletion, .number = 1, .brief = encode_deletion(drop)};
  fleet.record.deletions[1] = SignedCluster::sign(NodeId{2}, order);
  fleet.record.deletions[2] = SignedCluster::sign(kRecoveryIssuer, order);  // Signed for another place.
  fleet.spread_record();
  fleet.run(5s);
  CHECK(fleet.keepers().size() == 1);
  fleet.record_deletion(drop);
  fleet.run(5s);
  CHECK(fleet.keepers().empty());
  CHECK(fleet[2].output.vacated == std::vector{NodeId{1}});
}

TEST_CASE("origins that were let go do not count toward a keeper's limit") {
  KeptFleet fleet;
  CopyNode& node = fleet[2];
  for (std::uint32_t origin = 100; origin < 200; ++origin) must(node.keeper->load(NodeId{origin}));
  fleet.own().drop();
  fleet.run(5s);
  fleet.own().write(kCopiedReadings);
  fleet.run(10s);
  CHECK(fleet.copy_on(2).readings() == kCopiedReadings);
  CHECK(node.output.vacated.size() == 101);
}

TEST_CASE("a deletion that is taken off the record and put back takes no later reading") {
  KeptFleet fleet;
  fleet.delete_rows({.table = "t", .drops = true});
  fleet.run(10s);
  const auto recorded = std::exchange(fleet.record.deletions, {});
  fleet.spread_record();
  fleet.start(1);
  fleet.own().write({{7, 7}});
  fleet.run(10s);
  fleet.record.deletions = recorded;
  fleet.replace(1);
  fleet.run(10s);
  CHECK(fleet.own().readings() == ModelReadings{{7, 7}});
}

TEST_CASE("the deletions of a node's former cluster do not count as heard of") {
  KeptFleet fleet;
  fleet.stop(1);
  auto note = must(unpack<wire::OriginNoteT>(must(fleet.own().notes()).at("t"), "a note"));
  note.last_deletion = 100;
  note.cluster += 1;
  must(fleet.own().save_note("t", pack(note)));
  fleet.start(1);
  fleet.run(10s);
  fleet.stop(1);
  fleet.record_deletion({.table = "t", .first_time = 1});
  fleet.replace(1);
  fleet.run(10s);
  CHECK(fleet.own().readings() == ModelReadings{{0, 1}});
}

TEST_CASE("a node knows that it missed a deletion, until that is made up for") {
  KeptFleet fleet;
  const auto has_missed = [&fleet] { return fleet[1].around.notary->has_missed_deletion("n1", "t"); };
  fleet.record_deletion({.table = "t", .first_time = 1, .missed = {"n2"}});
  CHECK(!has_missed());
  fleet.record_deletion({.table = "t", .first_time = 2, .missed = {"n1"}});
  fleet.record_deletion({.table = "t", .first_time = 3});
  CHECK(has_missed());
  SUBCASE("by the same") { fleet.record_deletion({.table = "t", .first_time = 2}); }
  SUBCASE("by a drop") { fleet.record_deletion({.table = "t", .drops = true}); }
  SUBCASE("by one that names it") { fleet.record_deletion({.table = "t", .ids = {{"node", {"n1"}}}}); }
  CHECK(!has_missed());
}

TEST_CASE("a keeper that falls silent does not hold up the other") {
  for (const std::uint32_t silent : {2U, 3U}) {
    KeptFleet fleet(2);
    fleet.unreachable = {NodeId{silent}};
    for (std::uint32_t key = 10; key < 12; ++key) {
      fleet.own().write({{key, 1}});
      fleet.run(5s);
      CHECK(fleet.copy_on(5 - silent).readings() == fleet.own().readings());
    }
    fleet.unreachable.clear();
    fleet.run(1min);
    CHECK(fleet.progress().outstanding == "");
  }
}

}  // namespace
}  // namespace gridfold::test
