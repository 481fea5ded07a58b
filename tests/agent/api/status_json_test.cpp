// A status as the API serves it: its estimates, and what it costs.
#include "agent/api/status_json.hpp"

#include <nlohmann/json.hpp>

#include "agent/api/messages.hpp"
#include "tests/agent/api/fixtures.hpp"
#include "tests/agent/api/sample_fleet.hpp"

namespace gridfold::test {

TEST_CASE("a status gives each node's access link, as the measured links imply it") {
  using std::chrono::milliseconds;
  const FleetStatus status{.nodes = {{.name = "fibre"}, {.name = "lte"}, {.name = "radio"}, {.name = "unheard"}},
                           .links = {{"radio", "fibre", milliseconds(2 + 90), BytesPerSecond{50'000}},
                                     {"fibre", "lte", milliseconds(2 + 40), BytesPerSecond{2'500'000}},
                                     {"lte", "fibre", milliseconds(40 + 2), BytesPerSecond{600'000}},
                                     {"lte", "radio", milliseconds(40 + 90), std::nullopt}}};
  const auto nodes = nlohmann::json::parse(api::to_json(status)).at("nodes");
  const auto access = [&](std::size_t node, const char* key) {
    return nodes.at(node).at("access").at(key).get<double>();
  };
  CHECK(access(1, "rtt_ms") == doctest::Approx(40).epsilon(0.01));
  CHECK(access(2, "rtt_ms") == doctest::Approx(90).epsilon(0.01));
  CHECK(access(1, "up_mb_s") == doctest::Approx(0.6));
  CHECK(access(1, "down_mb_s") == doctest::Approx(2.5));
  CHECK_FALSE(nodes.at(3).contains("access"));
}

TEST_CASE("a large status is written in small pieces") {
  const FleetStatus status = sample_fleet(300);
  std::string text;
  must(api::write_status_json(status, api::WithLinks::yes, [&text](std::string_view piece) {
    CHECK(piece.size() < 40'000);
    text += piece;
    return Result<>();
  }));
  const FleetStatus read = must(api::parse_json<FleetStatus>(text));
  CHECK(read.nodes.size() == status.nodes.size());
  CHECK(read.links.size() == status.links.size());
}

TEST_CASE("callers at the same time share one status, which is not kept after them") {
  ScriptedService service;
  api::SharedStatus shared;
  std::shared_ptr<const FleetStatus> first = must(shared.get(service));
  service.fleet.term = 1;
  CHECK(must(shared.get(service)) == first);
  first.reset();
  CHECK(must(shared.get(service))->term == 1);
}

}  // namespace gridfold::test
