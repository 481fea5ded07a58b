#include "agent/ingest/local_clock.hpp"

#include <utility>

#include "schema/text.hpp"

namespace gridfold {
namespace {

using Kind = Zone::Moments::Kind;

constexpr std::size_t kMaxPassages = 200'000;  // Each takes about 100 bytes, which cannot be spilled.

Result<std::int64_t> interval_of(const ImportJob& job, const SheetSurvey& survey) {
  if (job.known && job.known->stamps_mark_ends && job.request.stamps.empty()) {
    return fail(Errc::conflict, "table {} has had files with --stamps end; say --stamps end or --stamps start",
                job.known->name);
  }
  if (!job.options.end_stamps) return 0;
  if (job.options.interval != 0) return job.options.interval;
  if (survey.usual_step > 0 && survey.usual_step <= kNanosPerDay) return survey.usual_step;
  return fail(Errc::bad_input,
              "the stamps show no interval of a day or less; say how long it is with --interval MINUTES");
}

}  // namespace

Result<LocalClock> LocalClock::for_import(const ImportJob& job, const SheetSurvey& survey) {
  GRIDFOLD_ASSIGN(const std::int64_t interval, interval_of(job, survey));
  const std::optional<Zone>& stated = job.options.zone;
  if (stated && job.known && job.known->zone_assumed && stated->name() != job.known->zone) {
    return fail(Errc::conflict,
                "table {} was filled without --tz, so its stamps were taken as UTC; to read them in {}, import all its "
                "files into a new table with --tz",
                job.known->name, stated->name());
  }
  if (stated || !job.known) return LocalClock(job, stated.value_or(Zone()), survey.direction, interval);
  GRIDFOLD_ASSIGN(Zone zone, Zone::named(job.known->zone));
  return LocalClock(job, std::move(zone), survey.direction, interval);
}

Result<> LocalClock::check_mixing() const {
  if (job_.options.zone) return {};
  if (!job_.known && saw_local_ && saw_stated_) {
    return fail(
        Errc::bad_input,
        "differs from earlier stamps: some state their zone and some do not; name the zone of those without with --tz");
  }
  if (job_.known && job_.known->zone_unstated && saw_local_) {
    return fail(Errc::conflict, "states no zone, but the stamps in table {} did; name this file's zone with --tz",
                job_.known->name);
  }
  if (job_.known && job_.known->zone_assumed && saw_stated_) {
    return fail(Errc::conflict,
                "states its zone, but the stamps in table {} were only assumed to be UTC; if they are, say --tz UTC, "
                "else import them into a new table with --tz",
                job_.known->name);
  }
  return {};
}

Result<std::int64_t> LocalClock::look_up(const CellStamp& cell, std::string_view series) {
  const Stamp& stamp = cell.stamp;
  if (!std::exchange(stamp.offset ? saw_stated_ : saw_local_, true)) GRIDFOLD_TRY(check_mixing());
  if (stamp.offset) return stamp.local - *stamp.offset - interval_;
  if (interval_ == 0) return place_start(cell, series);
  if (interval_ == kNanosPerDay) return place_start({{stamp.local - interval_}, cell.has_time}, series);
  GRIDFOLD_ASSIGN(const std::int64_t end, place_end(stamp.local, series));
  return end - interval_;
}

Result<std::int64_t> LocalClock::place_start(const CellStamp& cell, std::string_view series) {
  const Zone::Moments moments = zone_.moments_of(cell.stamp.local);
  if (moments.kind == Kind::unique) {
    const Zone::Period period = zone_.period_at(moments.first);
    plain_ = {period.begin + 2 * kNanosPerDay, period.end - 2 * kNanosPerDay, period.offset};
  }
  if (moments.kind == Kind::unique || !cell.has_time) return moments.first;
  if (moments.kind == Kind::repeated) return place_repeated(moments, false, series);
  return refuse_skipped(cell.stamp.local);
}

// The moment of a change may be stamped by the clock before it or the clock after it, and utilities do both.
Result<std::int64_t> LocalClock::place_end(std::int64_t local, std::string_view series) {
  const Zone::Moments at = zone_.moments_of(local);
  const Zone::Moments before = zone_.moments_of(local - 1);
  if (at.kind == before.kind) return place_start({{local}, true}, series);
  if (at.kind == Kind::repeated) return place_repeated(at, true, series);
  if (before.kind == Kind::repeated)
    return place_repeated({Kind::repeated, before.first + 1, before.second + 1}, true, series);
  return at.first;
}

Failure LocalClock::refuse_skipped(std::int64_t local) const {
  const bool may_be_an_end = interval_ == 0 && zone_.moments_of(local - 1).kind == Kind::unique;
  return fail(
      Errc::bad_input,
      "does not exist in {}, where clocks skipped it; {}for a clock that ignores summer time, name a fixed zone "
      "with --tz, such as UTC or Etc/GMT-1 (an hour ahead)",
      zone_.name(), may_be_an_end ? "if the stamps mark the ends of intervals, say --stamps end; " : "");
}

// A series is in the hour's second pass once its stamps have gone back, and for the second of two equal stamps.
Result<std::int64_t> LocalClock::place_repeated(const Zone::Moments& moments, bool at_edge, std::string_view series) {
  const bool backward = direction_ == Direction::backward;
  const std::int64_t progress = backward ? -moments.first : moments.first;
  const std::int64_t change = zone_.period_at(moments.first - (at_edge ? 1 : 0)).end;
  auto [entry, is_new] = passages_.try_emplace(std::string(series));
  if (passages_.size() > kMaxPassages) {
    return fail(Errc::limit, "is in the hour that repeats, as are those of {} other series; import fewer at a time",
                format_count(kMaxPassages));
  }
  Passage& passage = entry->second;
  ++repeated_;
  bool second_pass = false;
  if (is_new || passage.change != change) {
    passage = {.change = change, .latest = progress};
  } else {
    if (passage.went_back && progress < passage.latest) direction_ = Direction::shuffled;
    passage.went_back = passage.went_back || progress < passage.latest;
    second_pass = passage.went_back || progress == passage.latest || (at_edge && passage.edge_came_twice);
    passage.edge_came_twice = passage.edge_came_twice || (at_edge && second_pass);
    passage.latest = progress;
  }
  if (direction_ == Direction::shuffled) {
    return fail(Errc::bad_input,
                "came twice in {}, and the rows are not in an order that tells which is meant; list them as they were "
                "taken, or give the stamps offsets",
                zone_.name());
  }
  saw_second_pass_ = saw_second_pass_ || second_pass;
  return second_pass != backward ? moments.second : moments.first;
}

Result<> LocalClock::check_beginning(std::int64_t earliest_local) const {
  if (repeated_ == 0 || saw_second_pass_ || zone_.moments_of(earliest_local).kind != Kind::repeated) return {};
  return fail(
      Errc::bad_input,
      "the file begins in the hour that came twice in {}, and nothing shows which of the two it means; import it "
      "joined to the file before, or name its offset with --tz, such as Etc/GMT-1 (an hour ahead)",
      zone_.name());
}

void LocalClock::conclude(TableSchema& schema, std::vector<std::string>& notes) const {
  const bool stated = job_.options.zone.has_value();
  schema.zone = job_.known ? job_.known->zone : zone_.name();
  schema.zone_assumed = !stated && (job_.known ? job_.known->zone_assumed : saw_local_);
  schema.zone_unstated = job_.known ? job_.known->zone_unstated : !stated && !saw_local_;
  schema.stamps_mark_ends = interval_ > 0;
  if (saw_local_ && (!job_.local || schema.zone != zone_.name())) {
    notes.push_back(
        schema.zone_assumed
            ? "Read times as UTC, since they state no zone; for local times, import into a new table with --tz."
            : fmt::format("Read times in {}.", zone_.name()));
  }
  if (interval_ > 0) {
    notes.push_back(fmt::format("Moved each stamp back by {}, to the start of its interval.",
                                format_duration(std::chrono::nanoseconds(interval_))));
  }
  if (repeated_ > 0) {
    notes.push_back(
        fmt::format("Placed {} stamps in the hour that repeats when clocks go back by their order in the file.",
                    format_count(repeated_)));
  }
}

}  // namespace gridfold
