// Where copies go, when, at what cost, and what comes back from them.
#include "agent/copies/keeper_choice.hpp"
#include "tests/agent/copies/copy_model.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

using namespace std::chrono_literals;
using Ids = std::set<std::uint32_t>;

void write_splits(ModelShelf& shelf, std::uint32_t first, std::uint32_t count) {
  for (std::uint32_t key = first; key < first + count; ++key) shelf.write({{key, 1}});
}

struct CopiedFleet : CopyFleet {
  explicit CopiedFleet(const std::vector<std::string>& sites = {"a", "b"}) : CopyFleet(sites, 1) {
    write_splits((*this)[1].own, 0, 5);
    run(5s);
    REQUIRE(keepers().size() == 1);
  }
};

TEST_CASE("only what the keeper lacks is sent, across restarts of either end") {
  CopyFleet fleet({"a", "b"}, 1);
  write_splits(fleet[1].own, 0, 20);
  for (const std::uint32_t node : {1U, 2U}) {
    while (fleet.parcels < std::uint64_t{7} * node) {
      if (!fleet.deliver()) fleet.tick(1s);
    }
    CHECK(fleet.keepers().empty());
    fleet.start(node);
  }
  fleet.run(10s);
  CHECK(fleet.copy_on(2).readings().size() == 20);
  CHECK(fleet.parcels == 22);  // One was on its way at each restart.

  fleet[1].own.write({{3, 9}});
  fleet[1].own.erase_oldest();
  fleet.run(5s);
  CHECK(fleet.copy_on(2).readings() == fleet[1].own.readings());
  CHECK(fleet.parcels == 23);
  CHECK(*fleet.progress().kept.at(NodeId{2}) == fleet[1].own.names());
}

TEST_CASE("a drop, or a setting of one copy, reaches the keeper") {
  CopiedFleet fleet;
  SUBCASE("drop") { fleet[1].own.drop(); }
  SUBCASE("setting") { fleet[1].settings.keepers.clear(); }
  fleet.start(1);
  fleet.run(5s);
  CHECK(fleet.keepers().empty());
  CHECK(must(fleet.copy_on(2).notes()).empty());
}

TEST_CASE("the byte budget holds, and the copy still completes") {
  CopyFleet fleet({"a", "b"}, 1);
  fleet[1].settings.bytes_per_day = 5 * kMegabyte;
  fleet.start(1);
  write_splits(fleet[1].own, 0, 200);
  fleet.run(24h, 10min);
  CHECK(fleet.keepers().empty());
  CHECK(fleet.parcels * kModelSplitBytes <= 10 * kMegabyte + copies::kOverdraftBytes + kModelSplitBytes);
  CHECK_CONTAINS(fleet.progress().outstanding, "budget");
  fleet.run(48h, 10min);
  CHECK(fleet.copy_on(2).readings().size() == 200);
  CHECK(fleet.parcels == 200);
}

TEST_CASE("a busy node waits, but not for ever") {
  CopiedFleet fleet;
  fleet[1].around.busy = true;
  write_splits(fleet[1].own, 5, 1);
  fleet.run(9min, 10s);
  CHECK(fleet.progress().outstanding == "n2 is behind");
  fleet.run(2min, 10s);
  CHECK(fleet.copy_on(2).readings().size() == 6);
}

TEST_CASE("a table that always changes is offered every few minutes, and an idle one costs next to nothing") {
  CopiedFleet fleet;
  const std::uint64_t before = fleet.parcels;
  for (std::uint32_t value = 0; value < 360; ++value) {
    fleet[1].own.write({{0, value}});
    fleet.run(10s, 10s);
  }
  CHECK(fleet.parcels - before <= copies::kRoundBurst + 12);
  CHECK(fleet.copy_on(2).readings().at(0) >= 360 - 31);
  fleet.run(1h, 1min);
  const std::uint64_t messages = fleet.messages;
  fleet.run(24h, 10min);
  CHECK(fleet.messages - messages <= 16);
}

TEST_CASE("a keeper is at another site, unmetered and with room") {
  CopyFleet fleet({"a", "a", "b", "b", "b", "b"}, 1);
  fleet[3].around.metered = true;
  fleet[4].around.free_bytes = copies::kReserveBytes;
  for (const std::uint32_t small : {5U, 6U}) {
    fleet[small].max_bytes = 4 * kModelSplitBytes;
    fleet.start(small);
  }
  write_splits(fleet[1].own, 0, 5);
  fleet.run(10min, 5s);
  CHECK(fleet.parcels == 0);
  CHECK_CONTAINS(fleet.progress().outstanding, "has no room");
  fleet[6].max_bytes = 5 * kModelSplitBytes;
  fleet.start(6);
  fleet.run(3h, 1min);
  CHECK(fleet.keepers() == Ids{6});
}

TEST_CASE("the choice prefers a new site, then a faster link, and spreads a fleet's copies") {
  copies::Surroundings around{.site = "a"};
  around.peers = {{NodeId{2}, {.site = "b", .rate = {1e7}}},
                  {NodeId{3}, {.site = "b", .rate = {1e5}}},
                  {NodeId{4}, {.site = "c", .rate = {1e3}}}};
  CHECK(copies::next_keeper(NodeId{1}, around, {}, {}) == NodeId{2});
  CHECK(copies::next_keeper(NodeId{1}, around, {NodeId{2}}, {}) == NodeId{4});

  std::map<NodeId, int> load;
  for (std::uint32_t id = 1; id <= 100; ++id) around.peers[NodeId{id}] = {};
  for (std::uint32_t id = 101; id <= 200; ++id) CHECK(++load[*copies::next_keeper(NodeId{id}, around, {}, {})] <= 6);
}

TEST_CASE("a keeper is replaced only after a long absence, and let go when it returns") {
  CopiedFleet fleet({"a", "b", "c"});
  const std::uint32_t first = *fleet.keepers().begin();
  fleet.stop(first);
  fleet.run(copies::kKeeperGrace - 1h, 10min);
  CHECK(fleet.keepers() == Ids{first});
  fleet.run(2h, 10min);
  CHECK(fleet.keepers() == Ids{2, 3});
  fleet.start(first);
  fleet.run(10s);
  CHECK(fleet.keepers() == Ids{5 - first});
}

TEST_CASE("a keeper gives up copies when its own readings need the disk") {
  CopiedFleet fleet({"a", "b", "c"});
  const std::uint32_t first = *fleet.keepers().begin();
  fleet[first].around.free_bytes = copies::kReserveBytes / 4;
  fleet.run(20s);
  CHECK(fleet.keepers() == Ids{5 - first});
}

TEST_CASE("the copy of a node that is gone is the last to be given up") {
  CopiedFleet fleet({"a", "b", "a"});
  fleet[3].settings.keepers["t"] = 1;
  write_splits(fleet[3].own, 0, 1);
  fleet.start(3);
  fleet.run(5s);
  REQUIRE(fleet[2].keeper->kept().size() == 2);
  fleet.stop(1);
  fleet[2].around.free_bytes = copies::kReserveBytes / 4;
  fleet.tick(1s);
  CHECK(fleet[2].keeper->kept().size() == 1);
  CHECK(fleet.copy_on(2).readings().size() == 5);
}

TEST_CASE("a replacement gets its readings back, and keeps those that it has collected since") {
  CopiedFleet fleet;
  ModelShelf fresh;
  fresh.write({{4, 7}, {5, 7}});
  fleet.replace(1, fresh);
  fleet.run(10s);
  CHECK(fleet[1].own.readings() == ModelReadings{{0, 1}, {1, 1}, {2, 1}, {3, 1}, {4, 7}, {5, 7}});
  CHECK(fleet.copy_on(2).readings() == fleet[1].own.readings());
}

TEST_CASE("a metered replacement fetches only within its allowance, and goes on when that is renewed") {
  CopiedFleet fleet;
  fleet.replace(1);
  while (fleet[1].own.readings().size() < 2) {
    if (!fleet.deliver()) fleet.tick(1s);
  }
  fleet[1].around.may_send = false;
  fleet.run(1h, 1min);
  CHECK(fleet[1].own.readings().size() <= 3);  // One may have been on its way.
  CHECK(fleet.progress().restoring);
  CHECK_CONTAINS(fleet.progress().outstanding, "monthly_mb");
  fleet[1].around.may_send = true;
  fleet.run(1h, 1min);
  CHECK(fleet[1].own.readings().size() == 5);
}

TEST_CASE("a node that restarts with half its table back knows so, even while the keeper is away") {
  CopiedFleet fleet;
  fleet.replace(1);
  while (fleet[1].own.readings().size() < 2) {
    if (!fleet.deliver()) fleet.tick(1s);
  }
  fleet.stop(2);
  fleet.start(1);
  CHECK(fleet.progress().restoring);
  fleet.start(2);
  fleet.run(10s);
  CHECK(!fleet.progress().restoring);
  CHECK(fleet[1].own.readings().size() == 5);
}

TEST_CASE("a node that may lack readings is restoring from its start, for as long as its keeper is away") {
  CopiedFleet fleet;
  ModelShelf store;
  SUBCASE("with no store") {}
  SUBCASE("from a backup") { store = fleet[1].own; }
  write_splits(fleet[1].own, 5, 1);
  fleet.run(5s);
  fleet.stop(2);
  fleet[1].settings.lacking = {"t"};
  fleet.replace(1, store);
  CHECK(fleet.progress().restoring);
  fleet[1].origin->take_census({.keepers = {{"t", {NodeId{2}}}}}, fleet.now);
  fleet.run(1h, 1min);
  CHECK(fleet.progress().restoring);
  fleet.start(2);
  for (int step = 0; step < 1000 && fleet.progress().restoring; ++step) {
    if (!fleet.deliver()) fleet.tick(1s);
  }
  CHECK(!fleet.progress().restoring);
  CHECK(fleet[1].own.readings().size() == 6);
}

TEST_CASE("a node does not wait for ever for a copy that nobody is known to keep") {
  CopyFleet fleet({"a", "b"}, 1);
  CHECK(!fleet.progress().restoring);
  fleet[1].settings = {.self = NodeId{1}, .lacking = {"t"}};
  fleet.replace(1);
  SUBCASE("all have said what they keep") { fleet[1].origin->take_census({}, fleet.now); }
  SUBCASE("there is no census") { fleet.run(copies::kKeeperGrace + 1h, 1h); }
  SUBCASE("one has to be asked") {
    fleet.stop(2);
    fleet[1].origin->take_census({.unheard = {NodeId{2}}}, fleet.now);
    fleet.run(1min);
    CHECK(fleet.progress().restoring);
    SUBCASE("and answers") {
      fleet.start(2);
      fleet.run(2min);
    }
    SUBCASE("and never answers") { fleet.run(copies::kKeeperGrace, 1h); }
  }
  CHECK(!fleet.progress().restoring);
}

TEST_CASE("a store that went back in time gets later readings and corrections, even as the same incarnation") {
  CopiedFleet fleet;
  const ModelShelf backup = fleet[1].own;
  fleet[1].own.write({{4, 7}, {5, 7}});
  fleet.run(5s);
  fleet[1].own = backup;
  fleet[1].own.write({{6, 8}});
  fleet.start(1);
  fleet.run(10s);
  CHECK(fleet[1].own.readings() == ModelReadings{{0, 1}, {1, 1}, {2, 1}, {3, 1}, {4, 7}, {5, 7}, {6, 8}});
}

TEST_CASE("a damaged split is repaired from the other end") {
  CopiedFleet fleet;
  ModelShelf* shelf = &fleet[1].own;
  SUBCASE("on the origin") {}
  SUBCASE("on the keeper") { shelf = &fleet.copy_on(2); }
  shelf->broken = {*shelf->names().begin()};
  fleet.run(10s);
  CHECK(shelf->broken.empty());
}

TEST_CASE("a damaged split that is given up comes back from the copy, and is not wiped there") {
  CopiedFleet fleet;
  const ModelReadings all = fleet[1].own.readings();
  fleet[1].own.discard_oldest();
  SUBCASE("while the agent runs") {}
  SUBCASE("while it is stopped") {
    fleet.start(1);
    CHECK(fleet.progress().restoring);
    fleet[1].origin->take_census({.keepers = {{"t", {NodeId{2}}}}}, fleet.now);
  }
  SUBCASE("while the keeper is away") {
    fleet.stop(2);
    fleet.run(1min);
    CHECK(fleet.progress().restoring);
    fleet.start(2);
  }
  fleet.run(1min);
  CHECK(fleet[1].own.readings() == all);
  CHECK(fleet.copy_on(2).readings() == all);
  CHECK(fleet.progress().outstanding == "");
}

TEST_CASE("a table that is dropped because of damage stays dropped") {
  CopiedFleet fleet;
  ModelShelf& own = fleet[1].own;
  const SplitNames copied = own.names();
  write_splits(own, 5, 1);
  std::ranges::set_difference(own.names(), copied, std::inserter(own.broken, own.broken.end()));
  fleet.run(1min);
  CHECK_CONTAINS(fleet.progress().outstanding, "the copy on n2 has no match for; gridfold check --discard");
  SUBCASE("at once") {}
  SUBCASE("after a discard") { own.discard_oldest(); }
  own.drop();
  fleet.run(1min);
  CHECK(own.revisions().empty());
  CHECK(fleet.keepers().empty());
}

TEST_CASE("a peer gets nothing of another's copy, nor of a table that was not offered to it") {
  CopiedFleet fleet({"a", "b", "a"});
  const Bytes name = copies::join_names(SplitNames{*fleet[1].own.names().begin()});
  copies::CopyOutput& asks = fleet[3].output;
  asks.send(NodeId{2}, "t", 1, wire::CopyRecallT{});
  asks.send(NodeId{2}, "t", 1, wire::CopyRecallT{.name = name});
  asks.send(NodeId{1}, "t", 1, wire::CopyWantedT{.name = name});
  for (const copies::CopyEnvelope& ask : std::exchange(asks.messages, {})) {
    CopyNode& node = fleet.nodes.at(ask.to);
    node.origin->receive(NodeId{3}, ask.message, fleet.now);
    node.keeper->receive(NodeId{3}, ask.message, fleet.now);
    for (const auto& answer : node.output.messages) CHECK(answer.message.body.AsCopyHeld() != nullptr);
  }
}

}  // namespace
}  // namespace gridfold::test
