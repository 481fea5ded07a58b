#include "coordinator/fleet/heartbeat.hpp"

#include <algorithm>
#include <cmath>

#include "schema/fleet_generated.h"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

using namespace std::chrono_literals;

constexpr double kNotableShare = 0.03;  // A smaller change in a link is noise, and changes no decision.
constexpr Duration kNotableDelay = 200us;

// Figures beyond these are cut to them, so that no peer's report can overflow a forecast.
constexpr Duration kMaxRoundTrip = 10min;
constexpr double kMaxRate = 1e13;
constexpr std::int64_t kMaxSeconds = INT64_MAX / std::nano::den;

bool is_notable(double told, double now, double noise) {
  return std::abs(now - told) > std::max(noise, kNotableShare * told);
}

bool is_news(const LinkMeasurement& told, const LinkMeasurement& now) {
  return is_notable(to_seconds(told.round_trip), to_seconds(now.round_trip), to_seconds(kNotableDelay)) ||
         is_notable(told.rate.value_or(BytesPerSecond{}).value, now.rate.value_or(BytesPerSecond{}).value, 0);
}

BytesPerSecond sane_rate(double rate) { return {rate >= 1 ? std::min(rate, kMaxRate) : 0}; }

std::uint8_t to_percent(double share) { return static_cast<std::uint8_t>(std::lround(100 * share)); }
double from_percent(std::uint8_t percent) { return std::min(1.0, percent / 100.0); }

wire::VitalsT to_wire(const Vitals& vitals) {
  wire::VitalsT out;
  out.site = vitals.site;
  out.slots = vitals.slots;
  out.cores = vitals.cores;
  for (const auto& [job, state] : vitals.standing) out.standing.push_back({{}, job, state});
  out.clock_origin = vitals.clock_origin;
  out.unused_settings = vitals.unused_settings;
  out.missed_deletions = vitals.missed_deletions;
  out.disk_free = vitals.disk.free_bytes;
  out.disk_used = vitals.disk.used_bytes;
  out.disk_quota = vitals.disk.quota_bytes;
  out.disk_faults = vitals.disk.faults;
  out.load = {to_percent(vitals.load.cpu), to_percent(vitals.load.memory), to_percent(vitals.load.disk)};
  out.calibrated = vitals.calibrated.value;
  out.transfer_speed = vitals.transfer_speed.value;
  for (const auto& [kind, speed] : vitals.speeds) out.speeds.push_back({{}, kind, speed.value});
  for (const Holding& held : vitals.holdings) {
    out.holdings.push_back({{}, held.table, held.rows, held.bytes, held.copies, held.copying, held.written_at});
  }
  for (const KeptCopy& copy : vitals.kept) {
    out.kept.push_back({{}, raw(copy.seat), copy.table, copy.rows, copy.bytes, copy.as_of, copy.seal});
  }
  for (const SourceState& s : vitals.sources) {
    out.sources.push_back(
        {{}, s.name, s.kind, s.readings, s.replaced, s.per_second, s.last_reading, s.rejects, s.last_reject, s.fault});
  }
  if (const auto& month = vitals.allowance) {
    out.allowance = std::make_unique<wire::AllowanceT>(
        wire::AllowanceT{{}, month->cap_bytes, month->spent_bytes, month->optional_bytes, month->exhausted});
  }
  return out;
}

Vitals from_wire(const wire::VitalsT& in) {
  Vitals vitals{.slots = std::clamp(in.slots, 1U, kMaxSlots), .calibrated = sane_rate(in.calibrated)};
  vitals.load = {from_percent(in.load.cpu()), from_percent(in.load.memory()), from_percent(in.load.disk())};
  vitals.clock_origin = in.clock_origin;
  vitals.transfer_speed = sane_rate(in.transfer_speed);
  vitals.cores = in.cores > 0 ? std::min<double>(in.cores, kMaxSlots) : 0;
  vitals.disk = {in.disk_free, in.disk_used, in.disk_quota};
  if (const auto& month = in.allowance)
    vitals.allowance = {month->cap_bytes, month->spent_bytes, month->optional_bytes, month->exhausted};
  if (pack(in).size() > kMaxVitalsBytes) {
    vitals.disk.faults = {
        "it reports too many tables, copies or sources to list; drop some, or keep fewer copies here"};
    return vitals;
  }
  vitals.site = in.site;
  for (const wire::HostedJobT& job : in.standing) vitals.standing[job.name] = job.state;
  vitals.unused_settings = in.unused_settings;
  vitals.missed_deletions = in.missed_deletions;
  vitals.disk.faults = in.disk_faults;
  for (const wire::KindSpeedT& speed : in.speeds) {
    if (const BytesPerSecond rate = sane_rate(speed.rate); rate.value > 0) vitals.speeds[speed.kind] = rate;
  }
  for (const wire::HoldingT& held : in.holdings) {
    vitals.holdings.push_back({held.table_name, held.rows, held.bytes, held.copies, held.copying, held.written_at});
  }
  for (const wire::KeptCopyT& copy : in.kept) {
    vitals.kept.push_back({"", copy.table_name, copy.rows, copy.bytes,
                           std::clamp<std::int64_t>(copy.as_of, 0, kMaxSeconds), NodeId{copy.seat}, copy.seal});
  }
  for (const wire::SourceStateT& s : in.sources) {
    const double per_second = s.per_second >= 0 ? std::min(s.per_second, kMaxRate) : 0;
    vitals.sources.push_back({s.name, s.kind, s.readings, s.replaced, per_second,
                              std::max<std::int64_t>(s.last_reading, 0), s.rejects, s.last_reject, s.fault});
  }
  return vitals;
}

}  // namespace

std::optional<Heartbeat> HeartbeatWriter::next(Vitals vitals, const std::vector<LinkMeasurement>& links) {
  Heartbeat heartbeat{.first = !told_vitals_};
  if (told_vitals_ != vitals) heartbeat.vitals = told_vitals_ = std::move(vitals);
  for (const LinkMeasurement& link : links) {
    const auto [told, is_new] = told_links_.try_emplace(link.peer);
    if (is_new || is_news(told->second, link)) heartbeat.links.push_back(told->second = link);
  }
  if (!heartbeat.vitals && heartbeat.links.empty()) return std::nullopt;
  return heartbeat;
}

wire::HeartbeatT to_wire(const Heartbeat& heartbeat) {
  wire::HeartbeatT out;
  out.first = heartbeat.first;
  if (heartbeat.vitals) out.vitals = std::make_unique<wire::VitalsT>(to_wire(*heartbeat.vitals));
  for (const LinkMeasurement& link : heartbeat.links) {
    out.links.push_back({{}, raw(link.peer), link.round_trip.count(), link.rate ? link.rate->value : 0});
  }
  return out;
}

Heartbeat from_wire(const wire::HeartbeatT& heartbeat) {
  Heartbeat out{.first = heartbeat.first};
  if (heartbeat.vitals) out.vitals = from_wire(*heartbeat.vitals);
  for (const wire::MeasuredLinkT& link : heartbeat.links) {
    const BytesPerSecond rate = sane_rate(link.rate);
    out.links.push_back({NodeId{link.peer}, std::clamp(Duration(link.round_trip), Duration{}, kMaxRoundTrip),
                         rate.value > 0 ? std::optional(rate) : std::nullopt});
  }
  return out;
}

}  // namespace gridfold
