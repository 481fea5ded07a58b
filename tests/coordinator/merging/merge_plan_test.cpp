#include "coordinator/merging/merge_plan.hpp"

#include <algorithm>
#include <map>
#include <random>

#include "tests/support/support.hpp"

namespace gridfold {
namespace {

using namespace std::chrono_literals;

constexpr NodeId kRoot{0};

KeySample keys_from(std::uint32_t seed, int count) {
  std::mt19937 random(seed);
  KeySample sample;
  for (int key = 0; key < count; ++key) sample.add(static_cast<std::uint32_t>(random()));
  return sample;
}

struct Fleet {
  std::vector<double> mb_s;  // The root's link first, then each sender's.
  double partial_mb = 1;
  bool shared_keys = true;
  double merging_mb_s = 50;
};

MergeView view_of(const Fleet& fleet) {
  const auto access = [&](std::uint32_t node) {
    return AccessRates{{fleet.mb_s[node] * 1e6}, {fleet.mb_s[node] * 1e6}};
  };
  MergeView view{.root = kRoot, .root_access = access(0), .link = [fleet](NodeId from, NodeId to) {
                   return LinkEstimate{40ms, {std::min(fleet.mb_s[raw(from)], fleet.mb_s[raw(to)]) * 1e6}};
                 }};
  for (std::uint32_t node = 1; node < fleet.mb_s.size(); ++node) {
    const KeySample keys = keys_from(fleet.shared_keys ? 0 : node, 2000);
    view.nodes.push_back({NodeId{node}, access(node), {fleet.merging_mb_s * 1e6}, fleet.partial_mb * 1e6, keys});
  }
  return view;
}

std::vector<double> links(double root, double others, std::size_t count) {
  std::vector<double> mb_s(count + 1, others);
  mb_s[0] = root;
  return mb_s;
}

}  // namespace

TEST_CASE("a sample counts keys, and those of a union") {
  KeySample both = keys_from(1, 10'000);
  CHECK(both.distinct_keys() == doctest::Approx(10'000).epsilon(0.3));
  both.add(keys_from(1, 5'000).hashes());
  CHECK(both.hashes() == keys_from(1, 10'000).hashes());
  both.add(keys_from(2, 30'000).hashes());
  CHECK(both.distinct_keys() == doctest::Approx(40'000).epsilon(0.3));
  CHECK(keys_from(1, 7).distinct_keys() == 7);
}

TEST_CASE("the cost model chooses the shape") {
  const struct {
    std::string name;
    Fleet fleet;
    MergeShape want;
  } cases[] = {
      {"a slow root among fast peers", {links(0.1, 100, 8)}, MergeShape::tree},
      {"small partials", {links(0.1, 100, 8), 0.0001}, MergeShape::direct},
      {"a fast root", {links(100, 1, 8)}, MergeShape::direct},
      {"keys that no two nodes share", {links(0.1, 100, 8), 1, false}, MergeShape::direct},
      {"a root link that no sender can fill", {links(1, 1, 16)}, MergeShape::direct},
      {"a slow root among peers that are little faster", {links(0.5, 1, 16)}, MergeShape::partitioned},
      {"partials too large for one reducer", {links(0.1, 100, 8), 20}, MergeShape::partitioned},
      {"partials too large for eight", {links(0.1, 100, 8), 100}, MergeShape::direct},
      {"one sender", {links(0.1, 100, 1)}, MergeShape::direct},
  };
  for (const auto& c : cases) {
    CHECK_MESSAGE(name_of(plan_merge(view_of(c.fleet), MergeShape::automatic).shape) == name_of(c.want), c.name);
  }
}

TEST_CASE("a direct merge takes as long as the root's link needs for all partials") {
  const MergePlan plan = plan_merge(view_of({links(0.1, 100, 8)}), MergeShape::direct);
  CHECK(plan.seconds == doctest::Approx(80));
  CHECK(plan.network_bytes() == 8e6);
}

TEST_CASE("the reducer is the node with the good link") {
  const MergePlan plan = plan_merge(view_of({{0.5, 1, 1, 1, 1, 100, 1, 1}}), MergeShape::automatic);
  REQUIRE(plan.levels.size() == 2);
  for (const Hop& hop : plan.levels[0]) CHECK(hop.to == NodeId{5});
}

TEST_CASE("in every plan, each part of each partial reaches the root once") {
  for (std::uint32_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Fleet fleet{std::vector<double>(2 + random() % 40), 1, random() % 2 == 0, 1.0 + static_cast<double>(random() % 50)};
    for (double& mb_s : fleet.mb_s) mb_s = 0.1 * static_cast<double>(1 + random() % 100);
    const MergePlan plan = plan_merge(view_of(fleet), static_cast<MergeShape>(seed % 4));

    using Part = std::pair<NodeId, std::uint32_t>;
    std::map<NodeId, std::vector<Part>> at;
    for (const Hop& hop : plan.levels[0]) {
      for (std::uint32_t part = 0; part < kKeyParts; ++part) {
        if ((hop.parts >> part & 1) != 0) at[hop.to].emplace_back(hop.from, part);
      }
    }
    for (const auto& level : std::span(plan.levels).subspan(1)) {
      for (const Hop& hop : level) std::ranges::copy(std::exchange(at[hop.from], {}), std::back_inserter(at[hop.to]));
    }
    std::ranges::sort(at[kRoot]);
    CHECK(at[kRoot].size() == (fleet.mb_s.size() - 1) * kKeyParts);
    CHECK((std::ranges::adjacent_find(at[kRoot]) == at[kRoot].end()));
  }
}

}  // namespace gridfold
