#include "agent/node/jobs/explanation.hpp"

#include <algorithm>
#include <map>

#include "coordinator/fleet/fleet.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

// The coordinator's view, rebuilt from its status for the nodes that answered.
class StatusView final : public FleetView {
 public:
  explicit StatusView(const Explained& job) {
    std::map<std::string, NodeId> ids;
    for (std::size_t i = 0; i < job.trials.size(); ++i) {
      ids[job.trial_report.nodes[i].name] = NodeId{job.trials[i].node};
      names_[NodeId{job.trials[i].node}] = job.trial_report.nodes[i].name;
    }
    for (const NodeStatus& node : job.status.nodes) {
      if (!ids.contains(node.name)) continue;
      const NodeId id = ids[node.name];
      fleet_.add_member(id, {});
      fleet_.take(id, {.vitals = node.vitals});
      fleet_.set_dialable(id, !node.address.empty() && node.link_fault.empty());
      if (node.name == job.status.coordinator) fleet_.set_relay(id);
    }
    for (const LinkStatus& link : job.status.links) {
      if (!ids.contains(link.from) || !ids.contains(link.to)) continue;
      fleet_.take(ids[link.from], {.links = {{ids[link.to], link.round_trip, link.rate}}});
    }
    self = ids[job.status.self];
  }

  [[nodiscard]] bool is_up(NodeId /*node*/) const override { return true; }
  [[nodiscard]] const Vitals* vitals(NodeId node) const override { return fleet_.vitals(node); }
  [[nodiscard]] LinkEstimate link(NodeId from, NodeId to) const override { return fleet_.link(from, to); }
  [[nodiscard]] AccessRates access(NodeId node) const override { return fleet_.access(node); }
  [[nodiscard]] std::string name(NodeId node) const { return names_.contains(node) ? names_.at(node) : "the owner"; }

  NodeId self{};

 private:
  std::map<NodeId, std::string> names_;
  Fleet fleet_;
};

class Lines {
 public:
  template <class... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    column.codes.push_back(static_cast<std::uint32_t>(column.dictionary.size()));
    column.dictionary.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  Column column{.type = Type::text};
};

std::string time_text(double seconds) {
  constexpr double kMaxSeconds = 1e9;  // Well within a Duration, whatever the nodes' trials said.
  return format_duration(from_seconds(std::min(kMaxSeconds, seconds)));
}

void add_plan(Lines& lines, const Explained& job) {
  const Scan& scan = job.stage.scan();
  std::vector<std::string> columns;
  std::ranges::transform(scan.columns, std::back_inserter(columns), &Field::name);
  std::vector<std::string> bounded;
  std::ranges::transform(scan.ranges, std::back_inserter(bounded), &ColumnRange::column);
  std::uint64_t rows = 0;
  for (const wire::TrialT& trial : job.trials) rows += trial.rows;
  lines.add("Plan");
  lines.add("  read {} of {}: {} rows{}", columns.empty() ? "no column" : format_list(columns),
            scan.table.empty() ? "a reference table" : scan.table, format_count(rows),
            bounded.empty() ? "" : ", skipping splits by " + format_list(bounded));
  for (const std::string& step : job.steps) lines.add("  {}", step);
}

void add_placement(Lines& lines, const Forecast& forecast, const StatusView& fleet, bool may_move) {
  lines.add("Tasks, placed by {}: {}{}", may_move ? "flow" : "local", time_text(forecast.placement.seconds),
            forecast.placement.moves.empty()
                ? ", with nothing moved"
                : ", against " + time_text(forecast.placement.seconds_unmoved) + " unmoved");
  const std::vector<NodeLoad>& nodes = forecast.view.nodes;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (nodes[i].queued.tasks + forecast.tasks_run[i] == 0) continue;
    lines.add("  {} holds {} ({}) and runs {}, at {}/s", fleet.name(nodes[i].id), nodes[i].queued.tasks,
              format_bytes(nodes[i].queued.bytes), forecast.tasks_run[i], format_bytes(nodes[i].speed.value));
  }
  for (const Move& move : forecast.placement.moves) {
    lines.add("  {} lends {} ({}) to {}", fleet.name(nodes[move.from].id), move.count,
              format_bytes(move.count * nodes[move.from].task_bytes()), fleet.name(nodes[move.to].id));
  }
}

void add_merge(Lines& lines, const MergePlan& merge, const StatusView& fleet) {
  lines.add("Merge, {}: {}", name_of(merge.shape), time_text(merge.seconds));
  for (const std::vector<Hop>& level : merge.levels) {
    std::map<NodeId, std::pair<std::vector<std::string>, double>> arrivals;
    for (const Hop& hop : level) {
      if (hop.from == hop.to) continue;
      arrivals[hop.to].first.push_back(fleet.name(hop.from));
      arrivals[hop.to].second += hop.bytes;
    }
    for (const auto& [node, from] : arrivals) {
      lines.add("  {} gets {} from {}", fleet.name(node), format_bytes(from.second), format_list(from.first));
    }
  }
}

}  // namespace

Batch explanation(const Explained& job) {
  const StatusView fleet(job);
  const Forecast forecast = forecast_stage(job.trials, fleet, {fleet.self, job.may_move, job.merge, job.max_network});
  Lines lines;
  add_plan(lines, job);
  add_placement(lines, forecast, fleet, job.may_move);
  add_merge(lines, forecast.merge, fleet);
  lines.add("Forecast: {}, and {} of input and partials between nodes", time_text(forecast.seconds),
            format_bytes(forecast.network_bytes));
  return {{std::move(lines.column)}};
}

}  // namespace gridfold
