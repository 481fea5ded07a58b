#include "agent/node/standing/standing_terms.hpp"

#include <algorithm>

#include "agent/node/standing/standing_job.hpp"
#include "schema/wire.hpp"

namespace gridfold::standing {
namespace {

bool is_whole_period(const Job& job, std::span<const std::int64_t> times) {
  const PeriodNumber period = job.cadence.period_at(std::min(times.front(), kLatestTime) + job.settings.overlap);
  const TimeWindow read = job.times_read(period);
  return std::ranges::equal(times, std::array{read.first, read.end}) && period >= job.settings.first &&
         period < job.settings.end.value_or(period + 1);
}

bool is_own_watch(const Job& job, const Bytes& packed) {
  const Result<wire::WatchT> watch = unpack<wire::WatchT>(packed, "a watch");
  return watch && pack(*watch) == job.watch(watch->edges);
}

}  // namespace

Result<WallTime> check_terms(const wire::BriefT& brief, const Trust& trust) {
  if (std::ranges::count(orders_in(recorded_jobs(trust.record())), brief.mandate) == 0) {
    return fail(Errc::bad_input, "the standing job is removed, or this node has not yet heard of it");
  }
  GRIDFOLD_ASSIGN(const Job job, unchecked_job(brief.mandate));
  const bool keeps_terms = job.fault.empty() && job.names_host(trust.record().name_of(NodeId{brief.owner})) &&
                           (brief.period.empty() || is_whole_period(job, brief.period)) &&
                           (brief.watch.empty() || is_own_watch(job, brief.watch));
  if (!keeps_terms) return fail(Errc::bad_input, "no operator has signed this use of {}", job.settings.name);
  return WallTime(std::chrono::seconds(brief.period.empty() ? 0 : brief.period.back() / kNanosPerSecond));
}

}  // namespace gridfold::standing
