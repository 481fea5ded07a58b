#include "coordinator/placement/policy.hpp"

#include <random>
#include <set>

#include "tests/support/support.hpp"

namespace gridfold {
namespace {

// Tasks are 1 MB, and speeds and rates in MB/s. A transfer runs at the holder's uplink.
struct Sketch {
  double speed = 1;
  std::uint32_t queued = 0;
  std::uint32_t running = 0;
  double uplink = 100;
  std::string_view site = "a";
};

StageView view_of(const std::vector<Sketch>& sketches) {
  StageView view{.link = [sketches](NodeId from, NodeId) {
    return LinkEstimate{{}, {sketches[raw(from)].uplink * 1e6}};
  }};
  for (const Sketch& sketch : sketches) {
    view.nodes.push_back({.id = NodeId{static_cast<std::uint32_t>(view.nodes.size())},
                          .site = sketch.site,
                          .speed = {sketch.speed * 1e6},
                          .queued = {sketch.queued, sketch.queued * 1e6},
                          .in_hand = {sketch.running, sketch.running * 1e6}});
  }
  return view;
}

struct PlacementCase {
  std::string name;
  const Policy* policy;
  std::vector<Sketch> nodes;
  std::vector<Move> want;
};

}  // namespace

TEST_CASE("each policy makes the moves that define it") {
  const Sketch idle;
  const Sketch far_and_long{.queued = 50, .running = 1, .uplink = 0.001};
  const std::vector<PlacementCase> cases{
      {"local never moves", &kLocalPolicy, {{.speed = 0.01, .queued = 99}, idle}, {}},
      {"hadoop ignores delay", &kHadoopPolicy, {far_and_long, idle}, {{0, 1}}},
      {"hadoop prefers its site", &kHadoopPolicy, {{.queued = 9, .site = "b"}, far_and_long, idle}, {{1, 2}}},
      {"a busy node pulls nothing", &kHadoopPolicy, {far_and_long, {.running = 1}}, {}},
      {"nearest-backlog takes the longest backlog when it is near enough",
       &kNearestBacklogPolicy,
       {{.queued = 2}, {.queued = 50, .uplink = 50}, {.queued = 2, .uplink = 1}, idle},
       {{1, 3}}},
      {"nearest-backlog falls back on the nearest",
       &kNearestBacklogPolicy,
       {{.queued = 2, .uplink = 50}, far_and_long, {.queued = 2}, idle},
       {{2, 3}}},
      {"min-min waits for a holder behind a slow link", &kMinMinPolicy, {far_and_long, idle}, {}},
      {"min-min ships over a fast link", &kMinMinPolicy, {{.speed = 0.1, .queued = 50}, idle}, {{0, 1}, {0, 1}}},
      {"min-min spares a slow taker", &kMinMinPolicy, {{.speed = 10, .queued = 5}, idle}, {}},
      {"min-min leaves a taker its own work first", &kMinMinPolicy, {{.speed = 0.1, .queued = 50}, {.queued = 9}}, {}},
      // The holder alone needs 5 s. One input takes 3 s and its run 1 s; a second, sharing the uplink, would take 7 s.
      {"min-min counts a shared uplink",
       &kMinMinPolicy,
       {{.queued = 5, .uplink = 1 / 3.0}, idle, idle, idle},
       {{0, 1}}},
  };
  for (const PlacementCase& c : cases) CHECK_MESSAGE((c.policy->plan(view_of(c.nodes)) == c.want), c.name);
}

TEST_CASE("hadoop chooses among all donors") {
  std::set<std::size_t> chosen;
  StageView view = view_of({{.queued = 5}, {.queued = 5}, {.queued = 5}, {}});
  for (view.seed = 0; view.seed < 50; ++view.seed) chosen.insert(kHadoopPolicy.plan(view).at(0).from);
  CHECK(chosen.size() == 3);
}

TEST_CASE("on random fleets every policy moves only tasks that exist, to nodes that may take them") {
  for (std::uint32_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto below = [&](std::uint32_t end) { return static_cast<std::uint32_t>(random() % end); };
    std::vector<Sketch> sketches(1 + below(8));
    for (Sketch& node : sketches) node = {0.1 + below(20), below(2) * below(30), below(2), 0.1 + below(20)};
    StageView view = view_of(sketches);
    view.nodes[0].may_take = false;
    for (const std::string& name : policy_names()) {
      const Policy* policy = test::must(find_policy(name));
      const std::vector<Move> moves = policy->plan(view);
      CHECK((moves == policy->plan(view)));
      std::vector<std::uint32_t> taken(sketches.size());
      for (const Move& move : moves) {
        CHECK(move.from != move.to);
        CHECK(move.to != 0);
        taken[move.from] += move.count;
        CHECK(taken[move.from] <= sketches[move.from].queued);
      }
    }
  }
}

TEST_CASE("a mistyped policy gets a suggestion") {
  CHECK(test::must(find_policy("")) == &kMinMinPolicy);
  CHECK_CONTAINS(test::must_fail(find_policy("minmin")).message, "did you mean min-min?");
}

}  // namespace gridfold
