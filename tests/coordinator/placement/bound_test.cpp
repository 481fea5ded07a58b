#include "coordinator/placement/bound.hpp"

#include <limits>
#include <vector>

#include "tests/support/support.hpp"

namespace gridfold {

TEST_CASE("the bound is set by the processors, an uplink or the downlinks, whichever is tightest") {
  constexpr double kAny = std::numeric_limits<double>::infinity();
  struct Case {
    std::vector<NodeCapacity> nodes;
    double seconds;
    double excess;
  };
  const std::vector<Case> cases{
      {{}, 0, 0},
      {{{0, 1, kAny, kAny}}, 0, 0},
      {{{10, 2, kAny, kAny}}, 5, 0},
      {{{100, 1, kAny, kAny}, {20, 3, kAny, kAny}}, 30, 70},
      {{{100, 1, 1, kAny}, {20, 3, kAny, kAny}}, 50, 50},
      {{{100, 1, kAny, kAny}, {20, 3, kAny, 0.25}}, 80, 20},
      {{{100, 1, 0, 0}, {0, 9, 0, 0}}, 100, 0},
  };
  for (const Case& c : cases) {
    CHECK(bound_seconds(c.nodes) == doctest::Approx(c.seconds));
    CHECK(excess_bytes(c.nodes, c.seconds) == doctest::Approx(c.excess));
  }
}

}  // namespace gridfold
