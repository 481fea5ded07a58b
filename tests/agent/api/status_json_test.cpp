// The estimates that a status adds to its measurements.
#include "agent/api/status_json.hpp"

#include <nlohmann/json.hpp>

#include "tests/support/support.hpp"

namespace gridfold::test {

TEST_CASE("a status gives each node's access link, as the measured links imply it") {
  using std::chrono::milliseconds;
  const FleetStatus status{.nodes = {{.name = "fibre"}, {.name = "lte"}, {.name = "radio"}, {.name = "unheard"}},
                           .links = {{"radio", "fibre", milliseconds(2 + 90), BytesPerSecond{50'000}},
                                     {"fibre", "lte", milliseconds(2 + 40), BytesPerSecond{2'500'000}},
                                     {"lte", "fibre", milliseconds(40 + 2), BytesPerSecond{600'000}},
                                     {"lte", "radio", milliseconds(40 + 90), std::nullopt}}};
  const auto nodes = api::status_json(status).at("nodes");
  const auto access = [&](std::size_t node, const char* key) {
    return nodes.at(node).at("access").at(key).get<double>();
  };
  CHECK(access(1, "rtt_ms") == doctest::Approx(40).epsilon(0.01));
  CHECK(access(2, "rtt_ms") == doctest::Approx(90).epsilon(0.01));
  CHECK(access(1, "up_mb_s") == doctest::Approx(0.6));
  CHECK(access(1, "down_mb_s") == doctest::Approx(2.5));
  CHECK_FALSE(nodes.at(3).contains("access"));
}

}  // namespace gridfold::test
