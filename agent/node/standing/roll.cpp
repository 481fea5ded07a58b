#include "agent/node/standing/roll.hpp"

#include <xxhash.h>

#include <algorithm>
#include <cmath>

#include "agent/node/standing/standing_job.hpp"
#include "schema/wire.hpp"

namespace gridfold::standing {
namespace {

constexpr double kClockNoiseSeconds = 2;       // Clocks are compared to about a second.
constexpr double kMaxClockErrorSeconds = 4e9;  // Keeps the sum within a timestamp's range.

// So a minority of wrong clocks has no effect. The coordinator's own breaks a tie.
std::int64_t fleet_time(const Record& record, const Monitor& monitor) {
  std::vector<double> ahead;
  for (const auto& [id, member] : record.members) {
    if (const std::optional<double> seconds = monitor.clock_ahead(id)) ahead.push_back(*seconds);
  }
  if (ahead.size() % 2 == 0) ahead.push_back(0);
  std::ranges::sort(ahead);
  const double median = std::clamp(ahead[ahead.size() / 2], -kMaxClockErrorSeconds, kMaxClockErrorSeconds);
  return wall_clock_now() + (std::abs(median) > kClockNoiseSeconds ? from_seconds(median).count() : 0);
}

std::vector<wire::RollHostT> possible_hosts(const Record& record, const FleetView& fleet,
                                            const wire::RollCallT& asked) {
  NodeNames named = named_hosts(recorded_jobs(record));
  named.insert(asked.hosts.begin(), asked.hosts.end());
  const NodeNames usual = usual_hosts(record);
  std::vector<wire::RollHostT> hosts;
  for (const auto& [id, member] : record.members) {
    const Vitals* vitals = fleet.vitals(id);
    const bool is_usual = usual.contains(member.name);
    if (vitals == nullptr || !(is_usual || named.contains(member.name))) continue;
    hosts.push_back({{}, member.name, std::llround(vitals->cores * kMicrocores), fleet.is_up(id), !is_usual});
    if (!asked.with_jobs) continue;
    for (const auto& [job, state] : vitals->standing) hosts.back().states.push_back({{}, job, state});
  }
  return hosts;
}

}  // namespace

Bytes answer_roll_call(ByteView call, NodeId asker, const Record& record, const Monitor& monitor) {
  const auto asked = unpack<wire::RollCallT>(call, "a roll call").value_or(wire::RollCallT());
  const FleetView& fleet = monitor.fleet();
  wire::RollT roll{.now = fleet_time(record, monitor), .hosts = possible_hosts(record, fleet, asked)};
  if (asked.with_jobs) roll.jobs = recorded_jobs(record);
  std::map<std::string_view, std::uint64_t> marks;
  std::map<std::string_view, std::uint64_t> own_marks;
  for (const auto& [id, member] : record.members) {
    if (member.stores() && !fleet.is_up(id)) roll.down.push_back(member.name);
    if (member.operates()) roll.operators.push_back(member.name);
    if (!fleet.is_up(id) || fleet.vitals(id) == nullptr) continue;
    for (const Holding& held : fleet.vitals(id)->holdings) {
      const std::array<std::uint64_t, 3> state{held.rows, held.bytes, static_cast<std::uint64_t>(held.written_at)};
      const std::uint64_t mark = XXH3_64bits_withSeed(state.data(), sizeof state, raw(id));
      marks[held.table] += mark;
      if (id == asker) own_marks[held.table] += mark;
    }
  }
  for (const std::string& table : asked.tables) {
    roll.marks.push_back(marks[table]);
    roll.others_marks.push_back(marks[table] - own_marks[table]);
  }
  return pack(roll);
}

}  // namespace gridfold::standing
