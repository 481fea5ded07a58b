#include <algorithm>
#include <numeric>
#include <random>

#include "coordinator/placement/bound.hpp"
#include "coordinator/placement/flow_plan.hpp"
#include "schema/loan_limits.hpp"
#include "tests/support/support.hpp"

namespace gridfold {
namespace {

using namespace std::chrono_literals;

// Tasks are 1 MB, and speeds and rates in MB/s. Nodes of different sites are joined at `kBetweenSites`.
struct Gateway {
  double speed = 1;
  std::uint32_t tasks = 0;
  double up = 100;
  double down = 100;
  std::string_view site;
};

constexpr double kBetweenSites = 0.1;

StageView star(const std::vector<Gateway>& gateways, Duration round_trip = {}) {
  StageView view{.link = [=](NodeId from, NodeId to) {
    const Gateway& sender = gateways[raw(from)];
    const Gateway& receiver = gateways[raw(to)];
    const double rate = std::min(sender.up, sender.site == receiver.site ? receiver.down : kBetweenSites);
    return LinkEstimate{round_trip, {rate * 1e6}};
  }};
  for (const Gateway& gateway : gateways) {
    view.nodes.push_back({.id = NodeId{static_cast<std::uint32_t>(view.nodes.size())},
                          .speed = {gateway.speed * 1e6},
                          .queued = {gateway.tasks, gateway.tasks * 1e6},
                          .uplink = {gateway.up * 1e6},
                          .downlink = {gateway.down * 1e6}});
  }
  return view;
}

std::vector<Move> first_moves(const StageView& view) { return test::must(find_policy("flow")).plan(view); }

std::uint32_t tasks_in(const std::vector<Move>& moves) {
  return std::accumulate(moves.begin(), moves.end(), 0U, [](std::uint32_t sum, Move move) { return sum + move.count; });
}

}  // namespace

TEST_CASE("flow plans the earliest end that whole tasks allow") {
  struct Case {
    std::string name;
    std::vector<Gateway> gateways;
    double seconds;
    std::vector<Move> moves;
  };
  const std::vector<Case> cases{
      {"balanced nodes stay as they are", {{.tasks = 10}, {.speed = 2, .tasks = 20}}, 10, {}},
      {"only the excess moves", {{.tasks = 30}, {.speed = 3, .tasks = 10}}, 10.01, {{0, 1, 20}}},
      {"an uplink is shared", {{.tasks = 30, .up = 0.5}, {.speed = 100}, {.speed = 50}}, 20.01, {{0, 1, 10}}},
      {"a downlink is shared",
       {{.tasks = 30}, {.tasks = 30}, {.speed = 100, .down = 1}},
       20.01,
       {{0, 2, 10}, {1, 2, 10}}},
      {"a pair has its own limit", {{.tasks = 22}, {.speed = 100, .site = "far"}}, 20.01, {{0, 1, 2}}},
      {"holders keep to their sites",
       {{.tasks = 20}, {.tasks = 20, .site = "b"}, {.site = "b"}, {}},
       10.01,
       {{0, 3, 10}, {1, 2, 10}}},
      {"a task is not cut for a slow taker", {{.tasks = 9}, {.speed = 0.1}}, 9, {}},
  };
  for (const Case& c : cases) {
    CAPTURE(c.name);
    const FlowPlan plan = plan_flow(star(c.gateways));
    CHECK(plan.seconds == doctest::Approx(c.seconds).epsilon(0.002));
    CHECK((plan.moves == c.moves));
    CHECK(plan.moved_bytes == tasks_in(c.moves) * 1e6);
  }
}

TEST_CASE("flow moves nothing where moving does not pay") {
  const std::vector<Gateway> second_of_work{{.speed = 10, .tasks = 10}, {.speed = 10}};
  CHECK_FALSE(first_moves(star(second_of_work, 100ms)).empty());
  CHECK(first_moves(star(second_of_work, 450ms)).empty());

  StageView large_partial = star(second_of_work);
  large_partial.nodes[1].delivery_seconds = 0.9;
  CHECK(first_moves(large_partial).empty());

  CHECK(first_moves(star({{.speed = 500, .tasks = 30, .up = 1e4}, {.speed = 500, .down = 1e4}})).empty());
}

TEST_CASE("flow moves no task that is quicker run than lent, however many there are") {
  const auto queue_of_ten_seconds = [](std::uint32_t tasks) {
    StageView view = star({{}, {}});
    view.nodes[0].queued = {tasks, 10e6};
    return view;
  };
  CHECK(plan_flow(queue_of_ten_seconds(1000)).seconds == doctest::Approx(5).epsilon(0.03));
  // Tasks of twice a loan's cost: each saves the holder half its time, and costs the taker one and a half times its
  // time.
  CHECK(plan_flow(queue_of_ten_seconds(20'000)).seconds == doctest::Approx(7.5).epsilon(0.01));
  CHECK(plan_flow(queue_of_ten_seconds(100'000)).moves.empty());
}

TEST_CASE("flow moves no input that its holder scans sooner than it encrypts it") {
  StageView view = star({{.tasks = 100}, {.speed = 10}});
  view.nodes[0].transfer_speed = {4e6};
  CHECK(plan_flow(view).seconds >= 25);  // Sending all takes so long.
  CHECK(plan_flow(view).seconds < 30);
  view.nodes[0].transfer_speed = {0.9e6};
  CHECK(plan_flow(view).moves.empty());
}

TEST_CASE("flow relieves no node that would end before one that cannot lend") {
  StageView view = star({{.tasks = 100}, {.tasks = 60}, {.speed = 10}});
  view.nodes[0].transfer_speed = {1e6};
  CHECK(plan_flow(view).moves.empty());
  CHECK(plan_flow(view).seconds == doctest::Approx(100));
}

TEST_CASE("of two takers that could keep up with an uplink, flow prefers the one with downlink to spare") {
  const StageView view = star({{.tasks = 30, .up = 0.5}, {.speed = 2.1, .down = 1}, {.speed = 2}});
  const std::vector<Move> moves = plan_flow(view).moves;
  REQUIRE(tasks_in(moves) == 10);
  CHECK(moves[0].to == 2);
  CHECK(moves[0].count >= 9);
}

TEST_CASE("under a cap on traffic flow relieves the latest nodes first") {
  StageView view = star({{.tasks = 30}, {.tasks = 40}, {.speed = 100}});
  view.movable_bytes = 14e6;
  const FlowPlan plan = plan_flow(view);
  CHECK(plan.seconds == doctest::Approx(28).epsilon(0.002));
  CHECK((plan.moves == std::vector<Move>{{1, 2, 12}, {0, 2, 2}}));
}

TEST_CASE("flow starts at once, though the taker has work of its own, and no faster than the uplink drains") {
  StageView view = star({{.tasks = 100, .up = 0.2}, {.tasks = 30}, {.tasks = 30}});
  const std::vector<Move> moves = first_moves(view);
  REQUIRE(tasks_in(moves) == 2);
  for (const Move& move : moves) view.book(move.from, move.to, move.count);
  CHECK(first_moves(view).empty());
}

TEST_CASE("on random fleets flow plans near the bound, and starts no more than the nodes may hold") {
  for (std::uint32_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto below = [&](std::uint32_t end) { return static_cast<std::uint32_t>(random() % end); };
    std::vector<Gateway> gateways(2 + below(20));
    std::vector<NodeCapacity> capacities;
    for (Gateway& node : gateways) {
      node = {1.0 + below(8), 200 + below(2000), 0.5 * (1 + below(20)), 0.5 * (1 + below(20))};
      capacities.push_back({static_cast<double>(node.tasks), node.speed, node.up, node.down});
    }
    StageView view = star(gateways, 1ms * below(100));
    const FlowPlan plan = plan_flow(view);
    const double bound = bound_seconds(capacities);
    CHECK(plan.seconds >= bound * (1 - 1e-9));
    CHECK(plan.seconds <= bound * 1.03);
    CHECK(plan.moved_bytes / 1e6 <= excess_bytes(capacities, bound) + static_cast<double>(gateways.size()));

    for (const Move& move : first_moves(view)) view.book(move.from, move.to, move.count);
    for (const NodeLoad& node : view.nodes) {
      CHECK(kBorrowingLimit.admits(node.inbound.tasks, node.inbound.bytes));
      CHECK(kShippingLimit.admits(static_cast<std::uint64_t>(node.outbound_bytes / 1e6), node.outbound_bytes));
    }
  }
}

}  // namespace gridfold
