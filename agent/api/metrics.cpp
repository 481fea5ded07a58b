#include "agent/api/metrics.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <map>

#include "agent/api/health.hpp"
#include "agent/api/printable.hpp"
#include "agent/columns/calendar.hpp"

namespace gridfold::api {
namespace {

using Sample = std::optional<double>;

constexpr Sample sample_of(auto value) { return static_cast<double>(value); }
constexpr Sample sample_if(bool known, auto value) { return known ? sample_of(value) : std::nullopt; }

// One byte that is not UTF-8 would fail the whole scrape.
std::string label(std::string_view name, std::string_view value) {
  std::string printable;
  append_printable(printable, value);
  std::string text = std::string(name) + "=\"";
  for (const char letter : printable) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter;
  }
  return text + '"';
}

// Things that each have one series of a metric.
template <class Subject>
using Labelled = std::vector<std::pair<std::string, const Subject*>>;

class Exposition {
 public:
  // A counter is known by its name.
  void begin(std::string_view name, std::string_view help) {
    name_ = name;
    fmt::format_to(std::back_inserter(text_), "# HELP {0} {1}\n# TYPE {0} {2}\n", name, help,
                   name.ends_with("_total") ? "counter" : "gauge");
  }

  void add(std::string_view labels, Sample sample) {
    if (!sample) return;
    text_ += name_;
    if (!labels.empty()) text_.append("{").append(labels).append("}");
    text_.append(" ").append(fmt::to_string(*sample)).append("\n");
  }

  void single(std::string_view name, std::string_view help, Sample sample) {
    begin(name, help);
    add("", sample);
  }

  template <class Subject, class Read>
  void each(const Labelled<Subject>& subjects, std::string_view name, std::string_view help, Read read) {
    begin(name, help);
    for (const auto& [labels, subject] : subjects) add(labels, read(*subject));
  }

  [[nodiscard]] std::string take() { return std::move(text_); }

 private:
  std::string text_;
  std::string_view name_;
};

void add_members(Exposition& out, const FleetStatus& status) {
  Labelled<NodeStatus> nodes;
  out.begin("gridfold_node_info", "A member of the cluster, with its role and site.");
  for (const NodeStatus& node : status.nodes) {
    nodes.emplace_back(label("node", node.name), &node);
    const std::string site = label("site", node.vitals ? node.vitals->site : "");
    out.add(fmt::format("{},{},{}", nodes.back().first, label("role", node.role), site), 1);
  }
  out.each(nodes, "gridfold_node_up", "Whether the coordinator hears the node.",
           [](const NodeStatus& node) { return sample_of(node.up); });
  out.each(nodes, "gridfold_node_problems", "What the node needs someone for, as /v1/health names it.",
           [](const NodeStatus& node) { return sample_of(problems_of(node).size()); });
  out.each(nodes, "gridfold_node_voter", "Whether the node votes.",
           [](const NodeStatus& node) { return sample_of(node.voter); });
  out.each(nodes, "gridfold_node_coordinator", "Whether the node is the coordinator.",
           [&](const NodeStatus& node) { return sample_of(node.name == status.coordinator); });
  out.each(nodes, "gridfold_node_clock_offset_seconds", "How far the node's clock is ahead of the coordinator's.",
           [](const NodeStatus& node) { return node.clock_ahead_s; });
  out.single("gridfold_election_term", "Rises with each election.", sample_of(status.term));
}

void add_machines(Exposition& out, const FleetStatus& status) {
  Labelled<Vitals> nodes;
  for (const NodeStatus& node : status.nodes) {
    if (node.up && node.vitals) nodes.emplace_back(label("node", node.name), &*node.vitals);
  }
  out.each(nodes, "gridfold_node_cpu_busy_ratio", "The share of the machine's CPU that is in use.",
           [](const Vitals& node) { return node.load.cpu; });
  out.each(nodes, "gridfold_node_memory_used_ratio", "The share of the machine's memory that is in use.",
           [](const Vitals& node) { return node.load.memory; });
  out.each(nodes, "gridfold_node_disk_busy_ratio", "The share of the time that the folder's disk is busy.",
           [](const Vitals& node) { return node.load.disk; });
  out.each(nodes, "gridfold_node_speed_bytes_per_second", "The node's speed on a fixed piece of work.",
           [](const Vitals& node) { return sample_of(node.calibrated.value); });
  out.each(nodes, "gridfold_node_disk_free_bytes", "Room on the folder's disk.",
           [](const Vitals& node) { return sample_of(node.disk.free_bytes); });
  out.each(nodes, "gridfold_store_used_bytes", "What the node's own tables take, as the quota counts.",
           [](const Vitals& node) { return sample_of(node.disk.used_bytes); });
  out.each(nodes, "gridfold_store_quota_bytes", "The quota of the node's own tables, where it has one.",
           [](const Vitals& node) { return sample_if(node.disk.quota_bytes != 0, node.disk.quota_bytes); });
  out.each(nodes, "gridfold_store_faults", "Damage to the store, and what holds up its retention.",
           [](const Vitals& node) { return sample_of(node.disk.faults.size()); });
  std::erase_if(nodes, [](const auto& node) { return !node.second->allowance; });
  out.each(nodes, "gridfold_metered_cap_bytes", "A metered link's cap for the month.",
           [](const Vitals& node) { return sample_of(node.allowance.value_or(Allowance{}).cap_bytes); });
  out.each(nodes, "gridfold_metered_spent_bytes", "What a metered link has carried this month.",
           [](const Vitals& node) { return sample_of(node.allowance.value_or(Allowance{}).spent_bytes); });
}

// A series for each pair would grow with the square of the fleet.
template <class Read>
void add_link_medians(Exposition& out, const FleetStatus& status, Read read) {
  std::map<std::string_view, std::vector<double>> by_node;
  for (const LinkStatus& link : status.links) {
    if (const Sample sample = read(link)) by_node[link.from].push_back(*sample);
  }
  for (auto& [node, samples] : by_node) {
    const auto middle = samples.begin() + std::ssize(samples) / 2;
    std::ranges::nth_element(samples, middle);
    out.add(label("node", node), *middle);
  }
}

void add_links(Exposition& out, const FleetStatus& status) {
  out.begin("gridfold_node_round_trip_seconds", "The median of the round trips that the node has measured.");
  add_link_medians(out, status, [](const LinkStatus& link) { return sample_of(to_seconds(link.round_trip)); });
  out.begin("gridfold_node_bandwidth_bytes_per_second", "The median of the rates at which the node has sent.");
  add_link_medians(out, status,
                   [](const LinkStatus& link) { return link.rate ? sample_of(link.rate->value) : Sample(); });
}

// Keeps the first of each node's tables or sources, by their names.
class SeriesShare {
 public:
  explicit SeriesShare(const FleetStatus& status)
      : most_(kMaxSeriesPerMetric / std::max<std::size_t>(status.nodes.size(), 1)) {}

  template <class Subject>
  void add(Labelled<Subject>& to, const NodeStatus& node, std::string_view label_name, const std::vector<Subject>& all,
           std::string Subject::* name) {
    std::map<std::string, const Subject*> kept;
    for (const Subject& subject : all) kept.emplace(label(label_name, subject.*name), &subject);
    while (kept.size() > most_) kept.erase(std::prev(kept.end()));
    left_out_ += all.size() - kept.size();
    for (const auto& [own_label, subject] : kept) to.emplace_back(label("node", node.name) + ',' + own_label, subject);
  }

  [[nodiscard]] std::size_t left_out() const { return left_out_; }

 private:
  std::size_t most_;
  std::size_t left_out_ = 0;
};

// A node that is down still has its rows, so it keeps these series.
void add_tables(Exposition& out, const FleetStatus& status, SeriesShare& share) {
  Labelled<Holding> tables;
  for (const NodeStatus& node : status.nodes) {
    if (node.vitals) share.add(tables, node, "table", node.vitals->holdings, &Holding::table);
  }
  out.each(tables, "gridfold_table_rows", "The rows of a table on a node.",
           [](const Holding& table) { return sample_of(table.rows); });
  out.each(tables, "gridfold_table_bytes", "Their size, as stored.",
           [](const Holding& table) { return sample_of(table.bytes); });
  out.each(tables, "gridfold_table_copies_current", "Whether all the copies that are wanted of them are current.",
           [](const Holding& table) { return sample_if(table.copies > 1, table.copying.empty()); });
}

void add_sources(Exposition& out, const FleetStatus& status, SeriesShare& share) {
  Labelled<SourceState> sources;
  for (const NodeStatus& node : status.nodes) {
    if (node.up && node.vitals) share.add(sources, node, "source", node.vitals->sources, &SourceState::name);
  }
  out.each(sources, "gridfold_source_up", "Whether readings can come in from the source.",
           [](const SourceState& source) { return sample_of(source.fault.empty()); });
  out.each(sources, "gridfold_source_readings_total", "Readings stored from the source.",
           [](const SourceState& source) { return sample_of(source.readings); });
  out.each(sources, "gridfold_source_rejects_total", "What the source sent that could not be stored.",
           [](const SourceState& source) { return sample_of(source.rejects); });
  out.each(sources, "gridfold_source_last_reading_timestamp_seconds", "When a reading was last stored from the source.",
           [](const SourceState& source) {
             return sample_if(source.last_reading != 0, source.last_reading / kNanosPerSecond);
           });
}

void add_own_figures(Exposition& out, const JobTally& jobs) {
  out.begin("gridfold_jobs_total", "Jobs that were asked of this agent, by how they ended.");
  out.add(R"(outcome="complete")", sample_of(jobs.complete.load()));
  out.add(R"(outcome="partial")", sample_of(jobs.partial.load()));
  out.add(R"(outcome="cancelled")", sample_of(jobs.cancelled.load()));
  out.add(R"(outcome="failed")", sample_of(jobs.failed.load()));
  out.single("gridfold_job_seconds_total", "The time that those jobs took.", to_seconds(Duration(jobs.ticks.load())));

  timespec used{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  out.single("process_cpu_seconds_total", "The CPU time that this agent has used.",
             to_seconds(std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec)));
  std::int64_t pages = 0;
  std::int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident_pages;
  out.single("process_resident_memory_bytes", "This agent's resident memory.",
             sample_of(resident_pages * ::sysconf(_SC_PAGESIZE)));
}

}  // namespace

void JobTally::count(const Result<JobReport>& outcome, Duration took) {
  if (outcome) {
    ++(outcome->missing.empty() ? complete : partial);
  } else {
    ++(outcome.error().code == Errc::cancelled ? cancelled : failed);
  }
  ticks += took.count();
}

std::string metrics_text(const FleetStatus& status, const JobTally& jobs) {
  Exposition out;
  add_members(out, status);
  add_machines(out, status);
  add_links(out, status);
  SeriesShare share(status);
  add_tables(out, status, share);
  add_sources(out, status, share);
  out.single("gridfold_left_out", "Tables and sources that have no series, since a node has too many.",
             sample_of(share.left_out()));
  add_own_figures(out, jobs);
  return out.take();
}

}  // namespace gridfold::api
