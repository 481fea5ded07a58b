// Random faults. GRIDFOLD_SEEDS sets how many seeds run, and GRIDFOLD_FIRST_SEED where they start.
#include <array>
#include <cstdlib>

#include "tests/coordinator/election/simulation.hpp"
#include "tests/support/support.hpp"

namespace gridfold::election {
namespace {

using namespace std::chrono_literals;

constexpr int kFaultsPerSeed = 50;
constexpr std::size_t kMostNodes = 7;

std::uint32_t setting(const char* name, std::uint32_t otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : static_cast<std::uint32_t>(std::stoul(text));
}

void partition(Simulation& sim) {
  std::set<NodeId> side;
  for (const NodeId node : sim.nodes()) {
    if (sim.draw(2) == 0) side.insert(node);
  }
  const bool one_way = sim.draw(4) == 0;
  sim.weather.cuts.clear();
  for (const NodeId inside : side) {
    for (const NodeId outside : sim.nodes()) {
      if (side.contains(outside)) continue;
      sim.weather.cuts.insert({inside, outside});
      if (!one_way) sim.weather.cuts.insert({outside, inside});
    }
  }
}

void restart_all(Simulation& sim) {
  for (const NodeId node : sim.nodes()) sim.restart(node);
}

void cause_fault(Simulation& sim) {
  const std::vector<NodeId> nodes = sim.nodes();
  const NodeId any = nodes[sim.draw(nodes.size())];
  const NodeId victim = sim.draw(2) == 0 ? any : sim.some_leader().value_or(any);
  switch (sim.draw(10)) {
    case 0:
      return sim.crash(victim);
    case 1:
      sim.crash(victim);
      return sim.restart(victim);
    case 2:
      return sim.freeze(victim, 1ms * sim.draw(4000));
    case 3:
      return sim.isolate(victim);
    case 4:
      return partition(sim);
    case 5:
    case 6:
      return sim.weather.cuts.clear();
    default:
      return restart_all(sim);
  }
}

void run_faults(std::uint32_t seed) {
  Simulation sim(seed);
  sim.weather = {.jitter = std::array{5ms, 100ms, 600ms}[sim.draw(3)],
                 .lost_percent = sim.draw(20),
                 .repeated_percent = sim.draw(20),
                 .torn_store_percent = sim.draw(10)};
  for (int fault = 0; fault < kFaultsPerSeed; ++fault) {
    if (sim.nodes().size() < kMostNodes && sim.draw(3) == 0) sim.join();
    if (sim.draw(2) == 0) sim.define_table();
    sim.run(sim.weather.jitter * sim.draw(4));  // So that the fault often strikes a change in flight.
    cause_fault(sim);
    sim.run(1ms * sim.draw(2500));
  }

  sim.weather = {};
  restart_all(sim);
  sim.run(5s);
  sim.run_until([&] { return sim.agreed_leader() != NodeId{}; }, 30s);
  const std::size_t tables = sim.at(sim.agreed_leader()).record().tables.size();
  sim.define_table();
  sim.run_until([&] { return sim.agreed_leader() != NodeId{}; }, 30s);
  REQUIRE(sim.at(NodeId{1}).record().tables.size() == tables + 1);
  sim.check_nothing_committed_was_lost();
}

TEST_CASE("under random faults a term has one leader, no committed change is lost, and the cluster recovers") {
  const std::uint32_t first = setting("GRIDFOLD_FIRST_SEED", 0);
  for (std::uint32_t seed = first; seed < first + setting("GRIDFOLD_SEEDS", 100); ++seed) {
    INFO("GRIDFOLD_FIRST_SEED=", seed);
    run_faults(seed);
  }
}

}  // namespace
}  // namespace gridfold::election
