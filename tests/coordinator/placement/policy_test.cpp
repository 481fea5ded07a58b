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
  StageView view{
      .link = [sketches](NodeId from, NodeId) { return LinkEstimate{{}, {sketches[raw(from)].uplink * 1e6}}; }};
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
  std::string policy;
  std::vector<Sketch> nodes;
  std::vector<Move> want;
};

}  // namespace

TEST_CASE("each policy makes the moves that define it") {
  const Sketch idle;
  const Sketch far_and_long{.queued = 50, .running = 1, .uplink = 0.001};
  const std::vector<Sketch> three_donors{
      {.queued = 2}, {.queued = 20, .uplink = 10}, {.queued = 50, .uplink = 1}, idle};
  const std::vector<Sketch> fast_or_free{
      {.speed = 0.1, .queued = 1, .running = 1}, {.speed = 2, .running = 1}, {.speed = 0.01}};
  const std::vector<PlacementCase> cases{
      {"local never moves", "local", {{.speed = 0.01, .queued = 99}, idle}, {}},
      {"hadoop ignores delay", "hadoop", {far_and_long, idle}, {{0, 1}}},
      {"hadoop prefers its site", "hadoop", {{.queued = 9, .site = "b"}, far_and_long, idle}, {{1, 2}}},
      {"a busy node pulls nothing", "hadoop", {far_and_long, {.running = 1}}, {}},
      {"nearest-backlog takes the longest backlog when it is near enough",
       "nearest-backlog",
       {{.queued = 2}, {.queued = 50, .uplink = 50}, {.queued = 2, .uplink = 1}, idle},
       {{1, 3}}},
      {"nearest-backlog falls back on the nearest",
       "nearest-backlog",
       {{.queued = 2, .uplink = 50}, far_and_long, {.queued = 2}, idle},
       {{2, 3}}},
      {"nearest ignores backlogs", "nearest", three_donors, {{0, 3}}},
      {"backlog ignores delay", "backlog", three_donors, {{2, 3}}},
      {"backlog is time, not tasks", "backlog", {{.queued = 9}, {.speed = 0.1, .queued = 2}, idle}, {{1, 2}}},
      {"a small m keeps the longest backlog alone", "nearest-backlog:m=0.01,t=inf", three_donors, {{2, 3}}},
      {"a larger m keeps more", "nearest-backlog:m=0.5,t=inf", three_donors, {{1, 3}}},
      {"a small t leaves the nearest", "nearest-backlog:m=0.5,t=0.05", three_donors, {{0, 3}}},
      {"olb takes the first free node, however slow", "olb", fast_or_free, {{0, 2}}},
      {"met takes the fastest node, however far", "met", {{.queued = 1, .uplink = 0.001}, {.speed = 2}}, {{0, 1}}},
      {"mct takes the first to complete", "mct", fast_or_free, {{0, 1}}},
      {"mct is not drawn into a slow link", "mct", {{.queued = 1, .uplink = 0.001}, {.speed = 2}}, {}},
      {"min-min waits for a holder behind a slow link", "min-min", {far_and_long, idle}, {}},
      {"min-min ships over a fast link", "min-min", {{.speed = 0.1, .queued = 50}, idle}, {{0, 1}, {0, 1}}},
      {"min-min spares a slow taker", "min-min", {{.speed = 10, .queued = 5}, idle}, {}},
      {"min-min leaves a taker its own work first", "min-min", {{.speed = 0.1, .queued = 50}, {.queued = 9}}, {}},
      // The holder alone needs 5 s. One input takes 3 s and its run 1 s; a second, sharing the uplink, would take 7 s.
      {"min-min counts a shared uplink", "min-min", {{.queued = 5, .uplink = 1 / 3.0}, idle, idle, idle}, {{0, 1}}},
  };
  for (const PlacementCase& c : cases)
    CHECK_MESSAGE((test::must(find_policy(c.policy)).plan(view_of(c.nodes)) == c.want), c.name);
}

TEST_CASE("hadoop chooses among all donors") {
  std::set<std::size_t> chosen;
  StageView view = view_of({{.queued = 5}, {.queued = 5}, {.queued = 5}, {}});
  for (view.seed = 0; view.seed < 50; ++view.seed) chosen.insert(kHadoopPolicy.plan(view, {}).at(0).from);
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
      const ChosenPolicy policy = test::must(find_policy(name));
      const std::vector<Move> moves = policy.plan(view);
      CHECK((moves == policy.plan(view)));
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
  CHECK(test::must(find_policy("")).policy == &kFlowPolicy);
  CHECK_CONTAINS(test::must_fail(find_policy("minmin")).message, "did you mean min-min?");
}

TEST_CASE("the pull policies speculate unless told not to, and the batch policies when told to") {
  const auto speculates = [](std::string_view text) { return test::must(find_policy(text)).options.speculate; };
  for (const char* text : {"hadoop", "nearest", "backlog", "nearest-backlog:m=1", "olb:speculate=on"})
    CHECK(speculates(text));
  for (const char* text : {"local", "local:speculate=off", "hadoop:speculate=off", "min-min"}) CHECK(!speculates(text));
}

TEST_CASE("a bad option is named, with its cure") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"hadoop:m=0.3", "policy hadoop has no option m"},
      {"hadoop:speculat=on", "did you mean speculate?"},
      {"hadoop:speculate=1", "speculate must be on or off"},
      {"hadoop:speculate", "write OPTION=VALUE"},
      {"hadoop:", "write OPTION=VALUE"},
      {"local:speculate=on", "never"},
      {"nearest-backlog:m=30", "m must be above 0 and at most 1"},
      {"nearest-backlog:m=0", "m must be"},
      {"nearest-backlog:m=nan", "m must be"},
      {"nearest-backlog:t=-1", "t must be"},
      {"nearest-backlog:t=1x", "t must be"},
      {"nearest-backlog:t=1,t=2", "t is given twice"},
  };
  for (const auto& bad : cases) CHECK_CONTAINS(test::must_fail(find_policy(bad.first)).message, bad.second);
}

}  // namespace gridfold
