#include "tools/cli/status_scenario.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "agent/node/toml_reader.hpp"
#include "agent/worker/task_size.hpp"
#include "coordinator/fleet/link_map.hpp"
#include "schema/text.hpp"
#include "tools/lab/scenario_text.hpp"

namespace gridfold::cli {
namespace {

// A pair gets a [[link]] where it differs from what its two nodes imply by more than measurements vary.
constexpr double kNoise = 0.3;
constexpr double kRttNoiseMs = 2;

// Agents cut no finer than their splits, whose sizes heartbeats do not carry.
constexpr std::uint64_t kSmallestTaskBytes = 50'000;

// To three digits, and within what a scenario takes.
double tidy(double value, double least, double most) {
  return std::clamp(std::stod(fmt::format("{:.3g}", std::isfinite(value) ? value : 0)), least, most);
}
double tidy_mb_s(BytesPerSecond rate) { return tidy(rate.value / kMegabyte, lab::kMinMbS, lab::kMaxMbS); }
double tidy_ms(Duration span) { return tidy(to_seconds(span) * 1000, 0, lab::kMaxRttMs); }

NodeId id_of(std::size_t place) { return NodeId{static_cast<std::uint32_t>(place)}; }

// Speeds on the kind of job that most nodes have run. The others get their calibration, scaled to match.
class Speeds {
 public:
  explicit Speeds(const std::vector<NodeStatus>& nodes) {
    struct Tally {
      int nodes = 0;
      double measured = 0;
      double calibrated = 0;
    };
    std::map<std::string, Tally> kinds;
    int most = 0;
    for (const NodeStatus& node : nodes) {
      for (const auto& [kind, speed] : node.vitals->speeds) {
        Tally& tally = kinds[kind];
        tally = {tally.nodes + 1, tally.measured + speed.value, tally.calibrated + node.vitals->calibrated.value};
        if (tally.nodes < most) continue;
        most = tally.nodes;
        kind_ = kind;
        pace_ = tally.measured / tally.calibrated;
      }
    }
  }

  [[nodiscard]] BytesPerSecond of_one_slot(const Vitals& vitals, std::uint32_t slots) const {
    const auto measured = vitals.speeds.find(kind_);
    return {(measured != vitals.speeds.end() ? measured->second.value : vitals.calibrated.value * pace_) / slots};
  }

  [[nodiscard]] std::string note() const {
    return kind_.empty() ? "# No job has run yet, so the speeds are only calibrations. Run one, and export again.\n"
                         : fmt::format("# The speeds are those of the latest {} jobs.\n", toml_quoted(kind_));
  }

 private:
  std::string kind_;
  double pace_ = 1;
};

lab::NodeWork work_of(const Vitals& vitals, BytesPerSecond speed, double most_tasks) {
  std::uint64_t held = 0;
  for (const Holding& holding : vitals.holdings) held += holding.bytes;
  const double held_mb = static_cast<double>(held) / kMegabyte;
  const double wanted =
      static_cast<double>(held) / static_cast<double>(std::max(task_bytes_for(held), kSmallestTaskBytes));
  const double tasks = std::min(std::ceil(wanted), most_tasks);
  return {.speed_mb_s = tidy_mb_s(speed),
          .tasks = static_cast<std::uint32_t>(tasks),
          .task_mb = tasks > 0 ? tidy(held_mb / tasks, lab::kMinTaskMb, lab::kMaxTaskMb) : 1};
}

std::optional<lab::ScenarioLink> own_link(const lab::Scenario& star, const LinkMap& links, std::size_t first,
                                          std::size_t second) {
  lab::ScenarioLink link{first, second};
  BytesPerSecond best;
  bool slower = false;
  for (const auto& [from, to] : {std::pair(first, second), std::pair(second, first)}) {
    const LinkMeasurement* measured = links.measured(id_of(from), id_of(to));
    if (measured == nullptr) continue;
    const LinkEstimate implied = star.path(from, to);
    const double rtt_ms = tidy_ms(measured->round_trip);
    if (std::abs(rtt_ms - tidy_ms(implied.round_trip)) > std::max(kRttNoiseMs, kNoise * rtt_ms)) link.rtt_ms = rtt_ms;
    if (!measured->rate) continue;
    best = std::max(best, *measured->rate);
    slower = slower || measured->rate->value < (1 - kNoise) * implied.rate.value;
  }
  if (slower) link.mb_s = tidy_mb_s(best);
  return link.rtt_ms || link.mb_s ? std::optional(link) : std::nullopt;
}

void add_links(const std::vector<LinkStatus>& measured, lab::Scenario& scenario) {
  LinkMap links;
  for (const LinkStatus& link : measured) {
    const auto from = scenario.find(link.from);
    const auto to = scenario.find(link.to);
    if (from && to) links.record(id_of(*from), {id_of(*to), link.round_trip, link.rate});
  }
  for (std::size_t place = 0; place < scenario.nodes.size(); ++place) {
    const AccessRates rates = links.access(id_of(place));
    scenario.nodes[place].up_mb_s = tidy_mb_s(rates.up);
    scenario.nodes[place].down_mb_s = tidy_mb_s(rates.down);
    scenario.nodes[place].rtt_ms = tidy_ms(links.round_trip_to_core(id_of(place)));
  }
  for (std::size_t first = 0; first < scenario.nodes.size(); ++first) {
    for (std::size_t second = first + 1; second < scenario.nodes.size(); ++second) {
      if (const auto link = own_link(scenario, links, first, second)) scenario.add(*link);
    }
  }
}

}  // namespace

Result<std::string> status_scenario(const FleetStatus& status) {
  std::vector<NodeStatus> present;
  std::vector<std::string> absent;
  for (const NodeStatus& node : status.nodes) {
    node.up&& node.vitals ? present.push_back(node) : absent.push_back(toml_quoted(node.name));
  }
  if (present.empty()) return fail(Errc::missing_node, "no node has reported yet; try again in a few seconds");

  const Speeds speeds(present);
  const std::size_t most_tasks = lab::kMaxTasks / present.size();
  lab::Scenario scenario;
  for (const NodeStatus& node : present) {
    const Vitals& vitals = *node.vitals;
    const std::uint32_t slots = std::max(1U, vitals.slots);
    const lab::NodeWork work = work_of(vitals, speeds.of_one_slot(vitals, slots), static_cast<double>(most_tasks));
    scenario.nodes.push_back({.name = node.name, .threads = slots, .site = vitals.site, .work = work});
  }
  add_links(status.links, scenario);

  std::string text =
      "# A fleet as it measured itself, with a job that reads all that its nodes hold.\n" + speeds.note();
  if (!absent.empty()) text += fmt::format("# Left out, as down or not heard from: {}.\n", format_list(absent));
  if (status.coordinator && scenario.find(*status.coordinator)) {
    text += fmt::format("coordinator = {}\n", toml_quoted(*status.coordinator));
  }
  if (scenario.find(status.self)) text += fmt::format("owner = {}\n", toml_quoted(status.self));
  return text + lab::to_toml(scenario);
}

}  // namespace gridfold::cli
