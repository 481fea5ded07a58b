// The choice of voters, and of the voter that leads.
#include "coordinator/election/voters.hpp"

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "tests/support/support.hpp"

namespace gridfold::election {
namespace {

using namespace std::chrono_literals;
using Health = Prospect::Health;

struct Electorate {
  Electorate(std::uint32_t size, std::uint32_t voters) {
    for (std::uint32_t id = 1; id <= size; ++id) nodes.push_back({.id = NodeId{id}, .votes = id <= voters});
  }

  Prospect& operator[](std::uint32_t id) { return nodes.at(id - 1); }

  [[nodiscard]] bool has_majority() const {
    const auto is_ready = [](const Prospect& node) { return node.votes && node.health == Health::caught_up; };
    return 2 * std::ranges::count_if(nodes, is_ready) > std::ranges::count(nodes, true, &Prospect::votes);
  }

  // The voters once no step is left, as "135".
  std::string settle() {
    for (int steps = 0; const auto step = next_voter_step(leader, nodes); ++steps) {
      REQUIRE(steps < 30);
      if (step->action == VoterStep::Action::hand_over) {
        leader = step->node;
      } else {
        (*this)[raw(step->node)].votes = step->action == VoterStep::Action::add;
      }
      REQUIRE((*this)[raw(leader)].votes);
      REQUIRE(has_majority());
    }
    std::string voters;
    for (const Prospect& node : nodes) voters += node.votes ? std::to_string(raw(node.id)) : "";
    return voters;
  }

  NodeId leader{1};
  std::vector<Prospect> nodes;
};

TEST_CASE("a voter is replaced once it is given up, and only by a node that may vote") {
  Electorate fleet(4, 3);
  fleet[2].health = Health::down;
  CHECK(fleet.settle() == "123");
  fleet[2].health = Health::given_up;
  fleet[4].may_vote = false;
  CHECK(fleet.settle() == "123");
  fleet[4].may_vote = true;
  CHECK(fleet.settle() == "134");
}

TEST_CASE("voters spread over sites") {
  Electorate fleet(8, 5);
  fleet[7].site = "east";
  fleet[8].site = "west";
  CHECK(fleet.settle().ends_with("78"));
}

TEST_CASE("pinned voters take over, once they are all up") {
  Electorate fleet(6, 3);
  fleet[4].pinned = fleet[5].pinned = fleet[6].pinned = true;
  fleet[6].health = Health::down;
  CHECK(fleet.settle() == "12345");
  fleet[6].health = Health::caught_up;
  CHECK(fleet.settle() == "456");
}

TEST_CASE("from any start the choice comes to rest, and never gives up the majority") {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    const auto draw = [&](std::uint32_t below) { return static_cast<std::uint32_t>(random() % below); };
    const std::uint32_t size = 1 + draw(9);
    Electorate fleet(size, 1 + draw(std::min(size, 6U)));
    const bool pins = draw(3) == 0;
    for (Prospect& node : fleet.nodes) {
      node.site = std::array{"a", "b", "c"}[draw(3)];
      node.round_trip = 1ms * draw(100);
      node.may_vote = draw(5) != 0;
      node.pinned = pins && raw(node.id) % 2 == 1 && draw(2) == 0;
      if (node.id != fleet.leader && draw(4) == 0) node.health = draw(2) == 0 ? Health::down : Health::given_up;
    }
    INFO("round ", round);
    if (fleet.has_majority()) CHECK(fleet.settle().size() <= kMaxVoters + 1);
  }
}

TEST_CASE("a leader behind a slow link hands over after a long wait, and its heir stays") {
  std::array<Duration, 4> delays{0ms, 300ms, 5ms, 20ms};
  const auto round_trip = [&](NodeId from, NodeId to) { return delays.at(raw(from)) + delays.at(raw(to)); };
  const std::set up{NodeId{1}, NodeId{2}, NodeId{3}};
  const Instant start{1h};
  Succession first;
  CHECK_FALSE(first.observe(start, NodeId{1}, up, 3, round_trip));
  delays[1] = 30ms;
  CHECK_FALSE(first.observe(start + 5min, NodeId{1}, up, 3, round_trip));
  delays[1] = 300ms;
  CHECK_FALSE(first.observe(start + 11min, NodeId{1}, up, 3, round_trip));
  CHECK(first.observe(start + 21min, NodeId{1}, up, 3, round_trip) == NodeId{2});
  Succession second;
  for (const Duration later : {1h, 2h}) CHECK_FALSE(second.observe(start + later, NodeId{2}, up, 3, round_trip));
}

}  // namespace
}  // namespace gridfold::election
