// A status with every member filled in, for the tests of what is made from one.
#pragma once

#include "agent/api/service.hpp"

namespace gridfold::test {

// n1 coordinates, and each node has measured its links to the next three.
inline FleetStatus sample_fleet(std::size_t nodes) {
  FleetStatus status{.self = "n1", .coordinator = "n1", .term = 7};
  const auto name = [nodes](std::size_t place) { return fmt::format("n{}", place % nodes + 1); };
  for (std::size_t place = 0; place < nodes; ++place) {
    Vitals vitals{.site = "north", .calibrated = {5e6}, .speeds = {{"sql", {2e6}}}};
    vitals.holdings = {{"readings", 1000, 4000, 2, ""}};
    vitals.allowance = Allowance{500, 100, 300};
    vitals.disk = {9000, 4000, 8000};
    vitals.load = {0.25, 0.5, 0.125};
    vitals.sources = {{"meters", "mqtt", 70, 1, 0.5, 1'711'846'800'000'000'000, 3, "not a number"}};
    vitals.kept = {{name(place + 1), "readings", 1000, 4000, 1'711'846'800}};
    status.nodes.push_back({.name = name(place),
                            .address = "192.0.2.7:7421",
                            .up = true,
                            .voter = place < 3,
                            .vitals = std::move(vitals),
                            .link_fault = "another node answers there",
                            .clock_ahead_s = -2,
                            .role = "member",
                            .recorded_rows = {{"readings", 1000}},
                            .gap = {{"2024-05-01T08:00:00Z", "2024-05-02T08:00:00Z"}}});
    for (const int step : {3, 1, 2}) {
      status.links.push_back({name(place), name(place + static_cast<std::size_t>(step)),
                              std::chrono::milliseconds(10 * step * step), BytesPerSecond{1e5 * step}});
    }
  }
  return status;
}

}  // namespace gridfold::test
