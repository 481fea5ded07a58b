#include "agent/kinds/clustering/cluster_rounds.hpp"

#include <algorithm>
#include <cmath>

#include "agent/engine/columns.hpp"
#include "agent/kinds/row_stage.hpp"
#include "schema/text.hpp"
#include "schema/wire.hpp"

namespace gridfold::clustering {
namespace {

constexpr std::size_t kMaxSharedSpans = 50'000;  // They travel in every round's plan, at 24 bytes each.
constexpr double kFarthestDay = 1e6;             // From 1970; no timestamp is beyond.

// A sample is asked for with this much to spare, since its size is left to chance. One that falls short is asked again.
constexpr double kSampleMargin = 1.2;

}  // namespace

void DayList::push_back(const DayList& from, std::size_t index) {
  engine::append_rows(rows, from.rows, index, index + 1);
  curves.push_back(from.curves[index]);
}

void Tally::put_mean(std::size_t cluster, std::span<double> mean) const {
  const Curve tally = numbers[cluster];
  if (!(tally[kWeight] > 0)) return;
  for (std::size_t point = 0; point < mean.size(); ++point) mean[point] = tally[kFirstSum + point] / tally[kWeight];
}

Result<RowSource> ClusterRounds::run(wire::ClusterStep step, const Centres& centres, std::uint32_t most_to_come) {
  plan_.step = step;
  plan_.centres = centres.centres.values;
  plan_.medians = centres.medians.values;
  plan_.candidates = centres.candidates.values;
  return rounds_.run({pack(plan_), most_to_come, centres.are_readings && !plan_.centres.empty()});
}

Result<> ClusterRounds::survey() {
  GRIDFOLD_TRY(
      run(wire::ClusterStep::spans, {}, iterations_ + 2).and_then(std::bind_front(&ClusterRounds::note_spans, this)));
  if (plan_.shared.empty()) return {};
  DayPacker packer(shape_, 0);
  const SplitSink keep = std::bind_front(&Rounds::keep, &rounds_);
  GRIDFOLD_ASSIGN(const RowSource fragments, run(wire::ClusterStep::shared, {}, iterations_ + 1));
  GRIDFOLD_TRY(fragments([&](const Batch& rows) {
    most_days_ += static_cast<double>(rows.rows());
    return packer.add(rows, keep);
  }));
  return packer.flush(keep);
}

// A series' shared days reach from the first that two of its holders span to the last.
Result<> ClusterRounds::note_spans(const RowSource& spans) {
  std::vector<wire::SharedDays>& shared = plan_.shared;
  std::vector<wire::SharedDays> earlier;  // Of the same series.
  return spans([&](const Batch& rows) -> Result<> {
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      GRIDFOLD_ASSIGN(const std::vector<double> numbers, DayRow::numbers_of(rows, row, kSpanNumbers));
      if (!(std::abs(numbers[kFirstDay]) + std::abs(numbers[kLastDay]) < kFarthestDay)) return misfit_rows();
      most_days_ += numbers[kUsableDays];
      const wire::SharedDays span(DayRow::of(rows, row).group, std::llround(numbers[kFirstDay]),
                                  std::llround(numbers[kLastDay]));
      if (!earlier.empty() && earlier.back().series() != span.series()) earlier.clear();
      for (const wire::SharedDays& other : earlier) {
        const std::int64_t first = std::max(span.first(), other.first());
        const std::int64_t last = std::min(span.last(), other.last());
        if (first > last) continue;
        if (shared.empty() || shared.back().series() != span.series()) shared.emplace_back(span.series(), first, last);
        shared.back() = {span.series(), std::min(first, shared.back().first()), std::max(last, shared.back().last())};
      }
      earlier.push_back(span);
    }
    if (shared.size() <= kMaxSharedSpans) return {};
    return fail(Errc::limit, "over {} series of table {} have days that are spread over several nodes",
                format_count(kMaxSharedSpans), shape_.source.name);
  });
}

Result<> ClusterRounds::add_day(const Batch& rows, std::size_t row, DayList& days) const {
  GRIDFOLD_ASSIGN(const std::vector<double> curve, DayRow::numbers_of(rows, row, shape_.points));
  engine::append_rows(days.rows, rows, row, row + 1);
  days.curves.push_back(curve);
  return {};
}

Result<> ClusterRounds::check_enough(double days) const {
  if (days >= plan_.clusters) return {};
  return fail(Errc::bad_input,
              "table {} has {} of {} without a long gap, which is too few for {}; lower --clusters, or raise --max-gap",
              shape_.source.name, counted(static_cast<std::uint64_t>(std::max(0.0, days)), "day"),
              shape_.source.values[0].name, counted(plan_.clusters, "cluster"));
}

// The days with the lowest lots, which are the same wherever they are and however many are asked for.
Result<DayList> ClusterRounds::sample(std::size_t count) {
  for (double share = kSampleMargin * static_cast<double>(count) / std::clamp(most_days_, 1.0, 1e15);; share *= 2) {
    plan_.last_lot = share < 1 ? static_cast<std::int64_t>(std::ldexp(share, 63)) : INT64_MAX;
    DayList days = no_days();
    Result<RowSource> drawn = run(wire::ClusterStep::sample, {}, iterations_ + 1);
    if (!drawn && drawn.error().code == Errc::bad_input) {
      drawn.error().message += "\nonly kmeans --start means sends no single day";
    }
    GRIDFOLD_ASSIGN(const RowSource rows, std::move(drawn));
    GRIDFOLD_TRY(rows([&](const Batch& more) -> Result<> {
      for (std::size_t row = 0; row < more.rows() && days.size() < count; ++row) GRIDFOLD_TRY(add_day(more, row, days));
      return {};
    }));
    if (days.size() < count && share < 1) continue;
    GRIDFOLD_TRY(check_enough(static_cast<double>(days.size())));
    return days;
  }
}

Result<Tally> ClusterRounds::tally(const Centres& centres, std::uint32_t most_to_come) {
  GRIDFOLD_ASSIGN(const RowSource sums, run(wire::ClusterStep::tally, centres, most_to_come));
  const std::size_t numbers = tally_numbers(plan_);
  const std::size_t count = std::max(centres.centres.size(), clusters());
  Tally tally{{numbers, std::vector<double>(numbers * count)}, std::vector(clusters(), no_days())};
  GRIDFOLD_TRY(sums([&](const Batch& rows) -> Result<> {
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      const std::int64_t group = DayRow::of(rows, row).group;
      if (group < -std::ssize(tally.nominees) || group >= static_cast<std::int64_t>(count)) return misfit_rows();
      if (group < 0) {
        GRIDFOLD_TRY(add_day(rows, row, tally.nominees[static_cast<std::size_t>(-1 - group)]));
        continue;
      }
      GRIDFOLD_ASSIGN(const std::vector<double> sum, DayRow::numbers_of(rows, row, numbers));
      std::ranges::copy(sum, tally.numbers.edit(static_cast<std::size_t>(group)).begin());
    }
    return {};
  }));
  return tally;
}

Result<RowSource> ClusterRounds::assign(wire::ClusterStep step, const Centres& centres) {
  return run(step, centres, 0);
}

}  // namespace gridfold::clustering
