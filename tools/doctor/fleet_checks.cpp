#include "tools/doctor/fleet_checks.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "agent/api/health.hpp"
#include "schema/text.hpp"

namespace gridfold::doctor {
namespace {

using enum Severity;

constexpr double kMaxSkewSeconds = 5;                     // Far above what NTP leaves, and any link's asymmetry.
constexpr std::uint64_t kLowDiskBytes = 200 * kMegabyte;  // Leaves days to act at a gateway's usual rate.
constexpr std::uint64_t kLowQuotaPercent = 90;

std::string bytes_text(std::uint64_t bytes) { return format_bytes(static_cast<double>(bytes)); }

std::string skew_text(double seconds) {
  constexpr double kDay = 86'400;
  return seconds < 2 * kDay ? format_duration(from_seconds(seconds)) : fmt::format("{:.0f} days", seconds / kDay);
}

void check_nodes(const FleetStatus& status, Findings& found) {
  for (const NodeStatus& node : status.nodes) {
    for (const api::NodeProblem& own : api::problems_of(node))
      found.push_back({problem, own.check, node.name, own.text});
    // Without a coordinator, a node cannot tell who is up. A client comes and goes.
    if (!node.up && status.coordinator && node.role != "client") {
      found.push_back({problem, "links", node.name,
                       "it is down; if it will not return, use gridfold join --replace or gridfold retire"});
    }
  }
}

// The coordinator's clock may be the wrong one, so each is compared with the median.
void check_clocks(const FleetStatus& status, Findings& found) {
  std::multimap<double, const NodeStatus*> by_clock;
  for (const NodeStatus& node : status.nodes) {
    if (node.clock_ahead_s) by_clock.emplace(*node.clock_ahead_s, &node);
  }
  if (by_clock.empty()) return;
  const auto& [usual, reference] = *std::next(by_clock.begin(), std::ssize(by_clock) / 2);
  for (const auto& [ahead, node] : by_clock) {
    const double skew = std::abs(ahead - usual);
    if (skew <= kMaxSkewSeconds) continue;
    found.push_back({problem, "clock", node->name,
                     fmt::format("its clock is {} {} that of {}; check its NTP client", skew_text(skew),
                                 ahead > usual ? "ahead of" : "behind", reference->name)});
  }
}

void check_disks(const FleetStatus& status, Findings& found) {
  for (const NodeStatus& node : status.nodes) {
    if (!node.vitals || node.role == "client") continue;
    const DiskState& disk = node.vitals->disk;
    if (disk.free_bytes < kLowDiskBytes) {
      found.push_back(
          {problem, "disk", node.name,
           fmt::format("its disk has {} free; make room, or set keep_days for a table", bytes_text(disk.free_bytes))});
    }
    if (disk.quota_bytes > 0 && disk.used_bytes / kLowQuotaPercent >= disk.quota_bytes / 100) {
      found.push_back({advice, "disk", node.name,
                       fmt::format("its tables take {} of a quota of {}, past which writes are refused unless a table "
                                   "may delete its oldest rows",
                                   bytes_text(disk.used_bytes), bytes_text(disk.quota_bytes))});
    }
  }
}

void check_sources(const FleetStatus& status, Findings& found) {
  for (const NodeStatus& node : status.nodes) {
    if (!node.vitals || !node.up) continue;
    for (const SourceState& source : node.vitals->sources) {
      if (source.rejects == 0) continue;
      found.push_back({advice, "sources", node.name,
                       fmt::format("source {}: {}, the last: {}", source.name, counted(source.rejects, "reject"),
                                   source.last_reject)});
    }
  }
}

void check_copies(const FleetStatus& status, Findings& found) {
  std::set<std::pair<std::string_view, std::string_view>> kept;  // By origin and table.
  for (const NodeStatus& node : status.nodes) {
    if (!node.vitals || !node.up) continue;
    for (const KeptCopy& copy : node.vitals->kept) kept.emplace(copy.origin, copy.table);
  }
  for (const NodeStatus& node : status.nodes) {
    if (!node.vitals) continue;
    std::vector<std::string> unwanted;
    std::uint64_t rows = 0;
    for (const Holding& held : node.vitals->holdings) {
      if (held.rows == 0 || kept.contains({node.name, held.table})) continue;
      if (held.copies > 1) {
        found.push_back({problem, "copies", node.name,
                         fmt::format("table {} should have a copy, but no node that is up keeps one{}{}", held.table,
                                     held.copying.empty() ? "" : ": ", held.copying)});
      } else {
        unwanted.push_back(held.table);
        rows += held.rows;
      }
    }
    if (unwanted.empty()) continue;
    found.push_back({advice, "copies", node.name,
                     fmt::format("the rows of {} ({}) have no copy; set copies = 2, or make backups",
                                 format_list(unwanted), format_count(rows))});
  }
}

// A slip in a heading would otherwise leave a table without its copies, its retention or its export rule, unseen.
void check_settings(const FleetStatus& status, Findings& found) {
  for (const NodeStatus& node : status.nodes) {
    if (!node.vitals) continue;
    std::vector<std::string> tables;
    for (const Holding& held : node.vitals->holdings) tables.push_back(held.table);
    for (const std::string& table : node.vitals->unused_settings) {
      found.push_back({advice, "settings", node.name,
                       fmt::format("its gridfold.toml has [table.{}], but it has no such table; {}", table,
                                   suggest(table, tables, "tables"))});
    }
  }
}

void check_majority(const FleetStatus& status, Findings& found) {
  std::vector<std::string> up;
  std::map<std::string_view, std::size_t> up_by_site;
  for (const NodeStatus& node : status.nodes) {
    if (!node.voter || !node.up) continue;
    up.push_back(node.name);
    if (node.vitals && !node.vitals->site.empty()) ++up_by_site[node.vitals->site];
  }
  const auto voters = static_cast<std::size_t>(std::ranges::count_if(status.nodes, &NodeStatus::voter));
  const std::size_t majority = voters / 2 + 1;
  const auto add = [&](Severity severity, std::string message) {
    found.push_back({severity, "majority", "", std::move(message)});
  };

  if (status.nodes.size() == 1) return;
  if (!status.coordinator) {
    return add(problem, fmt::format("{} hears no coordinator; bring back {} of the {} voters, or use gridfold recover. "
                                    "If it was itself removed or replaced, stop its agent instead",
                                    status.self, majority, voters));
  }
  if (up.size() <= majority) {
    return add(up.size() < voters ? problem : advice,
               fmt::format("the fleet has no coordinator if it loses {}{}; {}", up.size() > 1 ? "any of " : "",
                           format_list(up),
                           up.size() < voters ? "bring back or replace the voters that are down"
                                              : "three nodes that can be dialled would survive that"));
  }
  for (const auto& [site, count] : up_by_site) {
    if (up.size() - count < majority && count < up.size()) {
      add(advice, fmt::format("the fleet has no coordinator if it loses the site {}", site));
    }
  }
}

}  // namespace

Findings check_fleet(const FleetStatus& status) {
  Findings found;
  for (const auto check :
       {check_nodes, check_clocks, check_disks, check_sources, check_copies, check_settings, check_majority})
    check(status, found);
  return found;
}

Findings check_standing_jobs(const StandingList& list) {
  Findings found;
  for (const StandingList::Job& job : list.jobs) {
    // One that is stopped has no host. A host reports its own failures.
    if (job.host.empty())
      found.push_back({problem, "standing", job.host, fmt::format("standing job {}: {}", job.name, job.state)});
  }
  return found;
}

}  // namespace gridfold::doctor
