// What the coordinator plans and forecasts from the figures that its peers give it.
#include <array>
#include <cmath>
#include <limits>

#include "coordinator/fleet/fleet.hpp"
#include "coordinator/jobs/forecast.hpp"
#include "coordinator/jobs/stage_board.hpp"
#include "tests/support/support.hpp"

namespace gridfold {
namespace {

constexpr NodeId kHolder{1};
constexpr NodeId kTaker{2};

using Real = std::numeric_limits<double>;
constexpr std::array kWildFigures{Real::quiet_NaN(), Real::infinity(), Real::max(), Real::denorm_min(), -1.0};

Fleet two_nodes(std::optional<Allowance> holders_allowance = {}) {
  Fleet fleet;
  for (const NodeId node : {kHolder, kTaker}) fleet.add_member(node, {});
  fleet.take(kHolder, {.vitals = Vitals{.calibrated = {1e6}, .allowance = holders_allowance},
                       .links = {{kTaker, {}, BytesPerSecond{1e8}}}});
  fleet.take(kTaker, {.vitals = Vitals{.calibrated = {1e6}}, .links = {{kHolder, {}, BytesPerSecond{1e8}}}});
  return fleet;
}

StageBoard beside_idle_taker(const wire::ReportT& holders_report) {
  StageBoard board;
  for (const NodeId node : {kHolder, kTaker}) board.add(node);
  board.update(kHolder, holders_report);
  board.update(kTaker, {.speed = 1e6});
  return board;
}

// The taker asks, so all that it runs is moved, and the holder's partial follows.
Forecast forecast_for(const Fleet& fleet, double partial_bytes, double growth, std::optional<std::uint64_t> cap = {}) {
  const std::vector<wire::TrialT> trials{{.node = raw(kHolder),
                                          .tasks = 40,
                                          .bytes = 40 * kMegabyte,
                                          .speed = 1e6,
                                          .partial_bytes = partial_bytes,
                                          .partial_growth = growth,
                                          .encoding_speed = 1e8},
                                         {.node = raw(kTaker)}};
  return forecast_stage(trials, fleet, {.owner = kTaker, .max_network = cap});
}

}  // namespace

TEST_CASE("a straggler whose allowance is spent sends no input for a backup") {
  wire::ReportT straggler{.speed = 1e4, .running_tasks = 1, .running_bytes = kMegabyte};
  straggler.open_attempts.emplace_back(kMegabyte, 0, raw(kHolder), 0.0F, false);
  const StageBoard board = beside_idle_taker(straggler);
  const auto backups = [&](const Fleet& fleet) {
    const StageView view = board.view(fleet, {});
    return plan_backups(view, board.open_attempts(view)).size();
  };
  CHECK(backups(two_nodes()) == 1);
  CHECK(backups(two_nodes(Allowance{.optional_bytes = 0})) == 0);
}

TEST_CASE("a speed that no machine has gives way to the node's calibration") {
  const Fleet fleet = two_nodes();
  for (const double speed : kWildFigures) {
    CHECK_MESSAGE(beside_idle_taker({.speed = speed}).view(fleet, {}).nodes.at(0).speed.value == 1e6, speed);
  }
}

TEST_CASE("planning weighs only so many of a holder's attempts") {
  wire::ReportT report;
  for (std::uint32_t task = 0; task < 10'000; ++task)
    report.open_attempts.emplace_back(1, task, raw(kHolder), 0.0F, false);
  const Fleet fleet = two_nodes();
  const StageBoard board = beside_idle_taker(report);
  CHECK(board.open_attempts(board.view(fleet, {})).size() == 4096);
}

TEST_CASE("a forecast keeps moves and partials together under the cap on traffic") {
  const Fleet fleet = two_nodes();
  CHECK(forecast_for(fleet, 2e6, 0).network_bytes > 20e6);
  const Forecast capped = forecast_for(fleet, 2e6, 0, 10 * kMegabyte);
  CHECK(capped.placement.moved_bytes > 0);
  CHECK(capped.network_bytes <= 10e6);
}

TEST_CASE("a forecast is finite whatever a trial says") {
  const Fleet fleet = two_nodes();
  for (const double wild : kWildFigures) {
    for (const Forecast& forecast : {forecast_for(fleet, wild, 1, kMegabyte), forecast_for(fleet, 1, wild)}) {
      CHECK_MESSAGE(std::isfinite(forecast.seconds + forecast.network_bytes), wild);
    }
  }
}

}  // namespace gridfold
