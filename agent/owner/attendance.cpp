#include "agent/owner/attendance.hpp"

#include <algorithm>
#include <cmath>

#include "schema/partial_keys.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

using namespace std::chrono_literals;

constexpr Duration kGatheringTime = 50ms;  // Nodes that lose their work together share one new run.

// An absent node is asked for at gaps of a part of the time waited so far. Each try costs three short messages.
constexpr int kWaitedPerCallGap = 8;
constexpr Duration kMinCallGap = 500ms;
constexpr Duration kMaxCallGap = 30s;

}  // namespace

Attendance::Attendance(const StageOrder& order, Instant now) : began_(now), deadline_(now + order.wait) {
  for (const MissingNode& node : order.missing) {
    members_[node.id] = {node.name, Standing::missing, Absence{"missing", node.heard}};
  }
}

void Attendance::enrol(NodeId node, const std::string& name, bool asked) {
  Member& member = members_[node];
  member.name = name;
  if (asked && member.standing == Standing::helping) member.standing = Standing::asked;
}

std::string Attendance::name_of(NodeId node) const {
  const auto member = members_.find(node);
  const bool named = member != members_.end() && !member->second.name.empty();
  return named ? member->second.name : fmt::format("node {}", raw(node));
}

void Attendance::drop(NodeId node, std::optional<Absence> absence, Instant now) {
  Member& member = members_[node];
  if (absence && member.absence) absence->heard = std::min(absence->heard, member.absence->heard);
  if (!absence && ++member.setbacks >= kMaxSetbacks) absence = {"restarting or losing messages again and again", now};
  member.absence = std::move(absence);
  if (member.absence && now >= deadline_) {
    member.standing = Standing::missing;
    misses_any_ = true;
    return;
  }
  member.standing = Standing::due;
  const Duration gap = std::clamp((now - began_) / kWaitedPerCallGap, kMinCallGap, kMaxCallGap);
  next_call_ = std::min(next_call_, member.absence ? std::min(now + gap, deadline_) : now + kGatheringTime);
}

Attendance::Call Attendance::call() {
  next_call_ = kNever;
  Call call{.plain = has_started_over_often()};
  for (auto& [node, member] : members_) {
    if (member.standing != Standing::due) continue;
    member.standing = Standing::asked;
    call.nodes.insert(node);
    call.plain = call.plain || member.setbacks >= kSetbacksBeforePlain;
  }
  return call;
}

void Attendance::credit(const wire::CoverageT& coverage) {
  if (!has_first_part(coverage.parts)) return;
  if (MergeShape{coverage.shape} != MergeShape::direct) totals_.merge = gridfold::name_of(MergeShape{coverage.shape});
  totals_.rows_scanned += coverage.rows;
  totals_.cached_tasks += coverage.cached_tasks;
  totals_.cached_rows += coverage.cached_rows;
  totals_.moved_bytes += coverage.moved_bytes;
  totals_.retries += coverage.retries;
  totals_.backups += coverage.backups;
  for (const wire::TaskSpan& span : coverage.spans) members_[NodeId{span.holder()}].share.tasks_held += span.count();

  Member& runner = members_[NodeId{coverage.runner}];
  for (const wire::TaskSpan& span : coverage.spans) {
    runner.share.tasks_run += span.count();
    if (span.holder() != coverage.runner) runner.share.tasks_borrowed += span.count();
  }
  runner.share.input_bytes += coverage.input_bytes;
  if (std::isfinite(coverage.busy_s)) runner.share.busy_seconds += coverage.busy_s;
}

void Attendance::start_over() {
  ++starts_over_;
  totals_ = {};
  for (auto& [node, member] : members_) {
    member.share = {};
    // The next roster says who is asked. It may lack a node that has left, or whose join was never committed.
    if (member.standing == Standing::asked) member.standing = Standing::helping;
  }
}

std::set<NodeId> Attendance::left_out() const {
  std::set<NodeId> nodes;
  for (const auto& [node, member] : members_) {
    if (member.standing == Standing::due || member.standing == Standing::missing) nodes.insert(node);
  }
  return nodes;
}

Error Attendance::refusal() const {
  std::map<std::string, std::vector<std::string>> by_cause;
  std::size_t count = 0;  // Of those that are away.
  for (const auto& [node, member] : members_) {
    if (member.standing != Standing::missing) continue;
    by_cause[member.absence->how].push_back(name_of(node));
    count += member.absence->is_there ? 0U : 1U;
  }
  std::string causes;
  for (const auto& [how, names] : by_cause) {
    causes += fmt::format("{} {} {}, ", format_list(names), names.size() == 1 ? "is" : "are", how);
  }
  const std::string cure = count == 0
                               ? "use --wait 1h to wait for that, or --partial"
                               : fmt::format("bring {} back, or use --partial or --wait", count == 1 ? "it" : "them");
  return {Errc::missing_node, fmt::format("{}so the answer would be incomplete; {}", causes, cure)};
}

JobReport Attendance::report() const {
  JobReport report = totals_;
  report.retries += starts_over_;
  std::uint64_t borrowed = 0;
  for (const auto& [node, member] : members_) {
    report.retries += member.setbacks;
    report.tasks += member.share.tasks_held;
    borrowed += member.share.tasks_borrowed;
    if (member.standing == Standing::helping && member.share.tasks_run == 0) continue;
    if (member.standing == Standing::missing) {
      report.missing.push_back(
          {.id = node, .name = name_of(node), .heard = member.absence->heard, .how = member.absence->how});
      continue;
    }
    report.nodes.push_back(member.share);
    report.nodes.back().name = name_of(node);
    report.nodes.back().id = node;
    if (member.standing == Standing::helping) continue;
    report.versions[node] = member.holdings.version;
    if (!member.holdings.census.empty()) report.censuses[node] = member.holdings.census;
    if (!member.holdings.digests.empty()) report.digests[node] = member.holdings.digests;
    if (member.holdings.contents != 0) report.contents[node] = member.holdings.contents;
  }
  if (report.tasks > 0) report.locality = 1 - static_cast<double>(borrowed) / static_cast<double>(report.tasks);
  return report;
}

}  // namespace gridfold
