// Voters that are replaced, pinned, restored and lost, under random faults. GRIDFOLD_SEEDS sets how many seeds run.
#include <algorithm>
#include <array>

#include "tests/coordinator/election/simulation.hpp"
#include "tests/support/setting.hpp"
#include "tests/support/support.hpp"

namespace gridfold::election {
namespace {

using namespace std::chrono_literals;

void recover_at(Simulation& sim, NodeId node) {
  sim.on_node(node, [](Election& election, Instant now) { return election.recover(now, {1}); });
}

class Upheaval {
 public:
  explicit Upheaval(std::uint32_t seed) : sim_(seed) {
    sim_.grow_to(3 + seed % 4);
    for (const NodeId node : sim_.nodes()) backups_[node] = sim_.disk(node);
  }

  void run() {
    sim_.weather = {.jitter = 100ms, .lost_percent = sim_.draw(10), .repeated_percent = 10, .torn_store_percent = 3};
    for (int round = 0; round < 25; ++round) {
      sim_.define_table();
      sim_.run(50ms * sim_.draw(4));
      cause_fault();
      sim_.run(1ms * sim_.draw(2000));
      rejoin();
    }
    heal();
    sim_.check_nothing_committed_was_lost();
  }

 private:
  NodeId any_node() { return sim_.nodes().at(sim_.draw(sim_.nodes().size())); }

  void propose(const std::function<Change(const Record&)>& change_of) {
    const std::optional<NodeId> leader = sim_.some_leader();
    if (!leader) return;
    sim_.on_node(*leader, [&](Election& node, Instant now) { return node.propose(now, change_of(node.record())); });
  }

  void pin(std::size_t count) {
    std::set<NodeId> pinned;
    while (pinned.size() < count) pinned.insert(any_node());
    propose([&](const Record&) { return Change{.put = {.pinned = pinned}, .pins = true}; });
  }

  void move_to_a_site(NodeId node) {
    propose([&](const Record& record) {
      Member member = record.members.at(node);
      member.site = std::to_string(sim_.draw(3));
      return Change{.put = {.members = {{node, member}}}};
    });
  }

  // Not the only node that knows of a recovery, since the simulation waits for the leader of the highest term ever.
  void restore(NodeId node) {
    const auto shares_epoch = [&](NodeId other) {
      return epoch_of(sim_.disk(other).vote.term) == epoch_of(sim_.disk(node).vote.term);
    };
    if (std::ranges::count_if(sim_.nodes(), shares_epoch) == 1) return;
    sim_.restore(node, backups_.at(node));
    restored_[node] = "restore " + std::to_string(++restores_);
  }

  // As the agent does it: through a change that is proposed after the restore, and committed without the node's vote.
  void rejoin() {
    std::erase_if(restored_, [this](const auto& entry) {
      const NodeId node = entry.first;
      propose([&](const Record&) { return Change{.put = {.tables = {{entry.second, {}}}}}; });
      sim_.run(600ms);
      const std::optional<NodeId> leader = sim_.some_leader();
      if (!leader) return false;
      const Record record = sim_.at(*leader).record();
      if (sim_.at(*leader).committed() != record.stamp || !record.tables.contains(entry.second)) return false;
      if (record.voters.contains(node) || sim_.disk(node).record.stamp < record.stamp) return false;
      sim_.restart(node);
      sim_.on_node(node, [](Election& election, Instant now) { return election.end_abstention(now); });
      return !sim_.disk(node).vote.abstains;
    });
  }

  void cause_fault() {
    const NodeId victim = sim_.draw(2) == 0 ? any_node() : sim_.some_leader().value_or(any_node());
    const std::array<std::function<void()>, 11> faults{[&] { sim_.crash(victim); },
                                                       [&] { sim_.isolate(victim); },
                                                       [&] { pin(std::array{0U, 1U, 3U}[sim_.draw(3)]); },
                                                       [&] { pin(3); },
                                                       [&] { move_to_a_site(victim); },
                                                       [&] { backups_[victim] = sim_.disk(victim); },
                                                       [&] { restore(victim); },
                                                       [&] { recover_once(any_node()); },
                                                       [&] { mend(); },
                                                       [&] { mend(); },
                                                       [&] { mend(); }};
    faults.at(sim_.draw(faults.size()))();
  }

  // Even while the majority is only cut off, and goes on with a leader of its own.
  void recover_once(NodeId node) {
    if (sim_.draw(3) != 0 || std::exchange(has_recovered_, true)) return;
    sim_.restart(node);
    recover_at(sim_, node);
  }

  void mend() {
    sim_.weather.cuts.clear();
    for (const NodeId node : sim_.nodes()) sim_.restart(node);
  }

  void heal() {
    sim_.weather = {};
    mend();
    sim_.run(20s);
    if (sim_.agreed_leader() == NodeId{}) {
      REQUIRE_MESSAGE(!restored_.empty(), "only restored voters can cost the majority");
      recover_at(sim_, any_node());
    }
    sim_.run_until([this] { return sim_.agreed_leader() != NodeId{}; }, 30s);
  }

  Simulation sim_;
  std::map<NodeId, MemberState> backups_;
  std::map<NodeId, std::string> restored_;
  int restores_ = 0;
  bool has_recovered_ = false;
};

TEST_CASE("through pins, restores and a recovery a term has one leader, and an epoch loses nothing committed") {
  const std::uint32_t seeds = test::setting("GRIDFOLD_SEEDS", 40);
  for (std::uint32_t seed = 0; seed < seeds; ++seed) {
    INFO("seed ", seed);
    Upheaval(seed).run();
  }
}

TEST_CASE("a voter that stays dead is replaced, so that the cluster outlives the next loss too") {
  Simulation sim(1);
  sim.grow_to(4);
  sim.crash(NodeId{2});
  sim.run(kVoterGivenUp - 5s);
  CHECK(sim.at(NodeId{1}).record().voters.contains(NodeId{2}));
  sim.run(10s);
  CHECK(sim.at(NodeId{1}).record().voters == std::set{NodeId{1}, NodeId{3}, NodeId{4}});
  sim.crash(NodeId{1});
  sim.run_until([&] { return sim.agreed_leader() != NodeId{}; }, 5s);
}

TEST_CASE("a voter that is restored after its vote does not vote twice") {
  Simulation sim(1);
  sim.grow_to(3);
  const MemberState backup = sim.disk(NodeId{2});
  sim.crash(NodeId{1});
  sim.run_until([&] { return sim.agreed_leader() != NodeId{}; }, 5s);
  sim.crash(NodeId{3});
  sim.restore(NodeId{2}, backup);
  sim.restart(NodeId{1});
  sim.run(30s);
  CHECK_FALSE(sim.some_leader());
  sim.restart(NodeId{3});
  sim.run(10s);
  CHECK_FALSE(sim.at(NodeId{3}).record().voters.contains(NodeId{2}));
}

}  // namespace
}  // namespace gridfold::election
