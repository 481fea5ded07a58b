#include "tools/lab/traffic.hpp"

#include "tests/support/support.hpp"

namespace gridfold::lab {
namespace {

using namespace std::chrono_literals;

struct Transfer {
  std::size_t from;
  std::size_t to;
  std::size_t bytes;
};

// When each transfer's last byte arrives, in seconds after they all start.
std::vector<double> finishing_times(const Scenario& scenario, const std::vector<Transfer>& transfers) {
  Traffic traffic(scenario);
  const Instant start{1h};
  std::vector<std::size_t> arrived(transfers.size());
  std::vector<double> times(transfers.size());
  for (std::size_t i = 0; i < transfers.size(); ++i) {
    traffic.offer(start, FlowId{i}, traffic.route(transfers[i].from, transfers[i].to), transfers[i].bytes);
  }
  for (Instant now = start; now != kNever; now = traffic.next_due()) {
    for (const Delivery& delivery : traffic.take_arrived(now)) {
      const auto i = static_cast<std::size_t>(delivery.flow);
      arrived[i] += delivery.bytes;
      times[i] = to_seconds(now - start);
    }
  }
  for (std::size_t i = 0; i < transfers.size(); ++i) CHECK(arrived[i] == transfers[i].bytes);
  return times;
}

TEST_CASE("transfers share links fairly") {
  const Scenario scenario{.nodes = {{.up_mb_s = 1, .down_mb_s = 2}, {}, {}, {.down_mb_s = 0.25}, {.rtt_ms = 200}},
                          .links = {{.first = 1, .second = 2, .mb_s = 0.5}}};
  const struct {
    const char* name;
    std::vector<Transfer> transfers;
    std::vector<double> seconds;
  } kCases[] = {
      {"alone", {{0, 1, 1'000'000}}, {1}},
      {"with delay", {{0, 4, 1'000'000}}, {1.1}},
      {"a ping takes half the round trip", {{0, 4, 100}}, {0.1}},
      {"an uplink, until one ends", {{0, 1, 500'000}, {0, 2, 1'500'000}}, {1, 2}},
      {"a downlink", {{1, 0, 1'000'000}, {2, 0, 1'000'000}}, {1, 1}},
      {"up and down are apart", {{0, 1, 1'000'000}, {1, 0, 1'000'000}}, {1, 0.5}},
      {"what one cannot use goes to the other", {{0, 3, 250'000}, {0, 1, 750'000}}, {1, 1}},
      {"a pair, each way", {{1, 2, 250'000}, {1, 2, 250'000}, {2, 1, 250'000}}, {1, 1, 0.5}},
  };
  for (const auto& c : kCases) {
    INFO(std::string(c.name));
    const std::vector<double> times = finishing_times(scenario, c.transfers);
    for (std::size_t i = 0; i < times.size(); ++i) CHECK(times[i] == doctest::Approx(c.seconds[i]).epsilon(0.001));
  }
}

TEST_CASE("an idle link saves up no burst, and a late caller loses nothing") {
  Traffic traffic({.nodes = {{.up_mb_s = 1}, {}}});
  const Instant start{1h};
  traffic.offer(start, FlowId{1}, traffic.route(0, 1), 1'000'000);
  std::size_t arrived = 0;
  for (const Delivery& delivery : traffic.take_arrived(start + 300ms)) arrived += delivery.bytes;
  CHECK(arrived == doctest::Approx(300'000).epsilon(0.005));
}

}  // namespace
}  // namespace gridfold::lab
