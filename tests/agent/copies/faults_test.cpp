// Copies under random writes, deletions, crashes, lost messages, full disks, damage, replacements and restores from old
// backups.

#include "tests/agent/copies/copy_model.hpp"
#include "tests/support/setting.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

using namespace std::chrono_literals;

class CopyTrial {
 public:
  explicit CopyTrial(std::uint32_t seed) : random_(seed), fleet_({"a", "a", "b", "c", "c"}, 1 + seed % 2) {
    own().write({{0, 0}});
  }

  void run() {
    for (int step = 0; step < 300; ++step) {
      editions_.insert(own().names());
      if (pick(4) == 0) act();
      editions_.insert(own().names());
      fleet_.tick(pick(40) == 0 ? 5h : 3s);
      for (std::uint32_t n = pick(8); n > 0 && fleet_.deliver(pick(100)); --n) editions_.insert(own().names());
      check_safety();
    }
    heal();
  }

 private:
  std::uint32_t pick(std::uint32_t count) { return static_cast<std::uint32_t>(random_() % count); }
  ModelShelf& own() { return fleet_[1].own; }

  void act() {
    const std::uint32_t node = 1 + pick(5);
    switch (pick(17)) {
      case 0:
        return correct(pick(next_key_));
      case 1:
        return own().seal();
      case 2:
        return forget(own().erase_oldest());
      case 3:
        return fleet_.stop(node);
      case 4:
      case 5:
        return fleet_.start(node);
      case 6:
        return fleet_.break_link(NodeId{1}, NodeId{2 + pick(4)});
      case 7:
        (node == 1 ? own() : fleet_.copy_on(node)).failing_writes = 1;
        return;
      case 8:
        backup_ = own();
        return;
      case 9:
        return lose_store(node);
      case 10:
        own().discard_oldest();
        return accept_losses();
      case 11:
        return delete_reading(pick(next_key_));
      case 12:
        own() = backup_;  // By hand.
        fleet_.start(1);
        return accept_losses();
      default:
        return own().write({{next_key_++, pick(1000)}});
    }
  }

  void correct(std::uint32_t key) {
    own().write({{key, pick(1000)}});
    banned_.erase(key);
  }

  // A backup would bring the reading back, as is documented; here only copies may try.
  void delete_reading(std::uint32_t key) {
    if (!fleet_[1].origin || fleet_.progress().restoring) return;
    const Deletion deletion{.table = "t", .first_time = key, .last_time = key};
    own().erase(deletion);
    backup_.erase(deletion);
    fleet_.record_deletion(deletion);
    deleted_.insert(key);
    banned_.insert(key);
  }

  void forget(const ModelReadings& readings) {
    for (const auto& [key, value] : readings) deleted_.insert(key);
  }

  void lose_store(std::uint32_t node) {
    fleet_.replace(node, node == 1 && pick(2) == 0 ? backup_ : ModelShelf());
    accept_losses();
  }

  // Only what is nowhere else goes with a store or a split.
  void accept_losses() {
    const std::set<std::uint32_t> left = surviving();
    std::erase_if(protected_, [&](std::uint32_t key) { return !left.contains(key); });
  }

  std::set<std::uint32_t> surviving() {
    std::set<std::uint32_t> keys;
    for (const auto& [key, value] : own().readings()) keys.insert(key);
    for (const std::uint32_t keeper : fleet_.keepers()) {
      for (const auto& [key, value] : fleet_.copy_on(keeper).readings()) keys.insert(key);
    }
    return keys;
  }

  void check_none_is_back() {
    for (const auto& [key, value] : own().readings()) {
      if (banned_.contains(key)) FAIL("a deleted reading came back");
    }
  }

  void check_safety() {
    check_none_is_back();
    for (const std::uint32_t keeper : fleet_.keepers()) {
      if (keeper == 2) FAIL("a copy is at the origin's own site");
      if (!editions_.contains(fleet_.copy_on(keeper).names())) FAIL("a copy is no snapshot of the table");
    }
    const std::set<std::uint32_t> left = surviving();
    for (const std::uint32_t key : protected_) {
      if (!left.contains(key) && !deleted_.contains(key)) FAIL("the last copy of a reading was wiped");
    }
    protected_ = left;
  }

  void heal() {
    own().write({{next_key_, 0}});
    for (std::uint32_t node = 1; node <= 5; ++node) {
      if (!fleet_[node].origin) fleet_.start(node);
    }
    fleet_.run(30h, 15min);
    check_none_is_back();
    const ModelReadings readings = own().readings();
    for (const std::uint32_t key : protected_) {
      if (!readings.contains(key) && !deleted_.contains(key)) FAIL("a reading was not restored");
    }
    REQUIRE(fleet_.progress().outstanding == "");
    REQUIRE(fleet_.keepers().size() == fleet_[1].settings.keepers["t"]);
    for (const std::uint32_t keeper : fleet_.keepers()) REQUIRE(fleet_.copy_on(keeper).readings() == readings);
  }

  std::mt19937 random_;
  CopyFleet fleet_;
  ModelShelf backup_;
  std::uint32_t next_key_ = 1;
  std::set<SplitNames> editions_;
  std::set<std::uint32_t> protected_;
  std::set<std::uint32_t> deleted_;
  std::set<std::uint32_t> banned_;  // By a DELETE, and not written since.
};

TEST_CASE("a copy is always one whole snapshot, is never wiped unfetched, and ends up current") {
  const std::uint32_t seeds = test::setting("GRIDFOLD_SEEDS", 30);
  for (std::uint32_t seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    CopyTrial(seed).run();
  }
}

}  // namespace
}  // namespace gridfold::test
