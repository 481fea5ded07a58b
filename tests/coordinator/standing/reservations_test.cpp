// The methods that place reservations, against a count of every unit of time, and the rota that follows from them.
#include <algorithm>
#include <random>

#include "coordinator/standing/rota.hpp"
#include "tests/support/support.hpp"

namespace gridfold::standing {
namespace {

using test::must;

constexpr std::size_t kTicks = 120;

Problem random_problem(unsigned seed) {
  std::mt19937 dice(seed);
  const auto upto = [&dice](std::int64_t most) { return 1 + static_cast<std::int64_t>(dice() % 1000) % most; };
  Problem problem;
  for (std::int64_t nodes = upto(6); nodes > 0; --nodes) problem.capacities.push_back(upto(12));
  for (std::int64_t count = upto(25); count > 0; --count) {
    const std::int64_t start = upto(60);
    problem.reservations.push_back({start, start + upto(dice() % 4 == 0 ? 59 : 8), upto(6)});
    if (dice() % 4 == 0) problem.reservations.back().barred = {dice() % problem.capacities.size()};
  }
  return problem;
}

// What is wrong with it, if anything.
std::string fault_in(const Problem& problem, const Placement& placement, double largest_slice) {
  std::vector<std::vector<std::int64_t>> used(problem.capacities.size(), std::vector<std::int64_t>(kTicks));
  std::vector<double> loads(problem.capacities.size());
  for (std::size_t place = 0; place < problem.reservations.size(); ++place) {
    const Reservation& whole = problem.reservations[place];
    const std::vector<Slice>& slices = placement.slices[place];
    if (slices.empty() != placement.refused.contains(place)) return "neither placed nor refused";
    if (slices.empty() && placement.refused.at(place).most_free >= whole.demand) return "refused with room";
    std::int64_t reached = whole.start;
    for (const auto& [part, node] : slices) {
      const std::int64_t length = part.end - part.start;
      if (part.start != reached || length < 1 || part.demand != whole.demand) return "a gap or an overlap";
      if (whole.barred.contains(node)) return "on a node that may not take it";
      if (length > 1 && part.load() > largest_slice * (1 + 1e-12)) return "a slice is too large";
      if (std::abs(length - (slices[0].part.end - whole.start)) > 1) return "unequal slices";
      for (; reached < part.end; ++reached) {
        loads[node] += static_cast<double>(part.demand);
        std::int64_t& taken = used[node][static_cast<std::size_t>(reached)];
        taken += part.demand;
        if (taken > problem.capacities[node]) return "over capacity";
      }
    }
    if (!slices.empty() && reached != whole.end) return "cut short";
  }
  return loads == placement.loads ? "" : "wrong loads";
}

TEST_CASE("slices tile each reservation exactly, and no node exceeds its capacity") {
  std::size_t refusals = 0;
  std::size_t hand_overs = 0;
  for (unsigned seed = 1; seed <= 300; ++seed) {
    const Problem problem = random_problem(seed);
    for (const std::string name : {"round-robin", "lpt", "reactive", "prepartition:k=1", "", "prepartition:k=9"}) {
      const ChosenMethod method = must(find_method(name));
      const Placement placement = method.place(problem);
      const double largest = problem.bound() / (method.method == &kPrepartition ? method.fineness : 1);
      REQUIRE_MESSAGE(fault_in(problem, placement, largest) == "", name, ", seed ", seed);
      refusals += placement.refused.size();
      hand_overs += placement.hand_overs;
    }
  }
  CHECK(refusals > 100);
  CHECK(hand_overs > 100);
}

TEST_CASE("each method places a set as worked out on paper") {
  const Problem problem{{{0, 4, 1}, {1, 3, 1}, {2, 18, 1}, {3, 5, 1}}, {4, 4}};
  const auto check = [&](const char* name, const std::vector<double>& loads, std::size_t hand_overs) {
    const Placement placement = must(find_method(name)).place(problem);
    CHECK_MESSAGE(placement.loads == loads, name);
    CHECK_MESSAGE(placement.hand_overs == hand_overs, name);
  };
  check("round-robin", {20, 4}, 0);
  check("lpt", {16, 8}, 0);
  check("reactive", {8, 16}, 1);
  check("prepartition", {14, 10}, 3);
  CHECK_CONTAINS(test::must_fail(find_method("ltp")).message, "lpt");
  CHECK_CONTAINS(test::must_fail(find_method("prepartition:k=0")).message, "from 1 to 64");
}

TEST_CASE("a rota hands a job over as planned, keeps it after the horizon, and passes over a host that is down") {
  const Rota rota({{{0, kNoEnd, 2}, {-50, -10, 9}}, {3, 3, 4}}, 0, must(find_method("")));
  const std::vector<bool> all(3, true);
  CHECK(rota.placement().refused.empty());
  CHECK(rota.placement().hand_overs == 3);
  for (const Slice& slice : rota.placement().slices[0]) CHECK(rota.hosts_at(slice.part.start, all)[0] == slice.node);
  CHECK(rota.hosts_at(9 * kHorizon, all)[0] == rota.placement().slices[0].back().node);
  REQUIRE(rota.hosts_at(1, all)[0] == 1U);
  CHECK(rota.hosts_at(1, {true, false, true})[0] == 2U);
  CHECK(rota.hosts_at(1, {false, false, true})[1] == 2U);
  CHECK(!rota.hosts_at(1, {false, false, false})[0]);
  CHECK(!Rota({{{0, kNoEnd, 1, {0}}}, {3, 3}}, 0, must(find_method(""))).hosts_at(1, {true, false})[0]);
}

}  // namespace
}  // namespace gridfold::standing
