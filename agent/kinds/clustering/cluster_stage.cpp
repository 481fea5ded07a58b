#include "agent/kinds/clustering/cluster_stage.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "agent/engine/columns.hpp"
#include "agent/kinds/row_stage.hpp"
#include "agent/kinds/series_input.hpp"
#include "schema/wire.hpp"

namespace gridfold::clustering {
namespace {

using Step = wire::ClusterStep;

// SplitMix64's finaliser.
constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ bits >> 27U) * 0x94D049BB133111EBU;
  return bits ^ bits >> 31U;
}

RowLayout cluster_layout(const wire::ClusterPlanT& plan, const TableSchema& source) {
  RowLayout layout{.scan = series_scan(source), .types = DayRow::types(source), .discloses = Discloses::counts};
  if (plan.step == Step::spans) layout.group_columns = DayRow::kFirstKey;
  if (plan.step == Step::meters) layout.group_columns = DayRow::kFirstKey + source.key.size();
  if (plan.step == Step::days) layout.discloses = Discloses::sums;
  if (plan.step == Step::shared) layout.discloses = Discloses::readings_if_any;
  if (plan.step == Step::tally) {
    layout.group_columns = DayRow::kRank;
    layout.discloses = Discloses::sums;
  }
  if (plan.step == Step::sample || !plan.medians.empty()) layout.discloses = Discloses::readings;
  return layout;
}

// Four sums in turn, so that no addition waits for the one before it.
void divide_by_mean_magnitude(std::span<double> curve) {
  std::array<double, 4> sums{};
  for (std::size_t point = 0; point < curve.size(); ++point) sums[point % sums.size()] += std::abs(curve[point]);
  const double mean = (sums[0] + sums[1] + sums[2] + sums[3]) / static_cast<double>(curve.size());
  for (double& value : curve) value /= mean;
}

class ClusterStage final : public RowStage {
 public:
  ClusterStage(wire::ClusterPlanT plan, TableSchema source)
      : RowStage(cluster_layout(plan, source)),
        shape_{std::move(source), plan.points, plan.max_gap, plan.normalise},
        medians_{plan.points, plan.medians},
        centre_sets_(sets_of({plan.points, plan.centres}, plan.clusters)),
        candidates_(sets_of({plan.points, plan.candidates}, kNominees)),
        plan_(std::move(plan)) {}

  [[nodiscard]] const DayShape& shape() const { return shape_; }

  Result<> map(const Split& split, Batch& out) const override {
    GRIDFOLD_ASSIGN(Days days, Days::decode(split, shape_));
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < days.day.size(); ++row) {
      if (is_shared(days, row) == (plan_.step == Step::shared)) rows.push_back(row);
    }
    if (plan_.step == Step::shared) return days.append_fragments(split, rows, out);
    if (plan_.step != Step::spans && plan_.step != Step::meters) {
      std::erase_if(rows, [&](std::size_t row) { return days.usable[row] == 0; });
    }
    if (plan_.step == Step::sample)
      std::erase_if(rows, [&](std::size_t row) { return lot_of(days, row) > plan_.last_lot; });
    if (plan_.normalise && plan_.step != Step::spans) {
      for (const std::size_t row : rows) {
        if (days.usable[row] != 0) divide_by_mean_magnitude(days.curves.edit(row));
      }
    }
    if (plan_.step == Step::tally) {
      for (std::size_t set = 0; set < std::max<std::size_t>(centre_sets_.size(), 1); ++set) tally(days, rows, set, out);
    } else {
      plan_.step == Step::spans ? list_spans(days, out) : list_days(days, rows, out);
    }
    return {};
  }

  Result<> combine(const RowGroup& group, Batch& out) const override {
    const DayRow first = DayRow::of(group.rows, group.begin);
    if (group.end == group.begin + 1 || (plan_.step == Step::tally && first.group < 0)) {
      engine::append_rows(out, group.rows, group.begin, std::min(group.end, group.begin + kNominees));
      return {};
    }
    std::vector<double> sums = numbers_at(group.rows.columns.back(), group.begin);
    for (std::size_t row = group.begin + 1; row < group.end; ++row) {
      const std::vector<double> more = numbers_at(group.rows.columns.back(), row);
      if (more.size() != sums.size() || (plan_.step == Step::spans && sums.size() != kSpanNumbers))
        return misfit_rows();
      if (plan_.step == Step::spans) {
        sums = {std::min(sums[kFirstDay], more[kFirstDay]), std::max(sums[kLastDay], more[kLastDay]),
                sums[kUsableDays] + more[kUsableDays]};
      } else {
        std::ranges::transform(sums, more, sums.begin(), std::plus());
      }
    }
    first.append_to(out, sums);
    return {};
  }

  // The sum of one day is that day.
  [[nodiscard]] bool repeats_readings(const Batch& rows, std::size_t row) const override {
    if (plan_.step != Step::tally) return false;
    const std::vector<double> tally = numbers_at(rows.columns.back(), row);
    return tally.size() > kFirstSum && tally[kDays] == 1;
  }

 private:
  static std::vector<CentreSet> sets_of(const Curves& curves, std::size_t size) {
    std::vector<CentreSet> sets;
    for (std::size_t first = 0; first < curves.size(); first += size) sets.emplace_back(curves, first, size);
    return sets;
  }

  // A random number from 0 up, which depends only on the seed, the series and the day.
  [[nodiscard]] std::int64_t lot_of(const Days& days, std::size_t row) const {
    const std::uint64_t series = scramble(static_cast<std::uint64_t>(days.series[row]) + plan_.seed);
    return static_cast<std::int64_t>(scramble(series + static_cast<std::uint64_t>(days.day[row])) >> 1U);
  }

  [[nodiscard]] bool is_shared(const Days& days, std::size_t row) const {
    const auto span = std::ranges::lower_bound(plan_.shared, days.series[row], {}, &wire::SharedDays::series);
    return span != plan_.shared.end() && span->series() == days.series[row] && span->first() <= days.day[row] &&
           days.day[row] <= span->last() && days.holder[row] != 0;
  }

  static void list_spans(const Days& days, Batch& out) {
    for (std::size_t begin = 0, end = 0; begin < days.day.size(); begin = end) {
      std::array<double, kSpanNumbers> span{HUGE_VAL, -HUGE_VAL, 0};
      for (; end < days.day.size() && days.series[end] == days.series[begin]; ++end) {
        const auto day = static_cast<double>(days.day[end]);
        span = {std::min(span[kFirstDay], day), std::max(span[kLastDay], day),
                span[kUsableDays] + (days.usable[end] != 0 ? 1 : 0)};
      }
      DayRow{days.series[begin], days.holder[begin]}.append_to(out, span);
    }
  }

  void list_days(const Days& days, std::span<const std::size_t> rows, Batch& out) const {
    std::vector<double> counts(plan_.clusters + 1);
    for (auto row = rows.begin(); row != rows.end(); ++row) {
      if (plan_.step == Step::sample) {
        DayRow{0, lot_of(days, *row), days.key, *row, days.day[*row]}.append_to(out, days.curves[*row]);
        continue;
      }
      const auto [cluster, squared] = centre_sets_[0].nearest(days.curves[*row]);
      if (plan_.step == Step::days) {
        DayRow{0, 0, days.key, *row, days.day[*row]}.append_to(
            out, std::array{static_cast<double>(cluster), std::sqrt(squared)});
        continue;
      }
      ++counts[days.usable[*row] != 0 ? cluster : plan_.clusters];
      if (row + 1 != rows.end() && days.series[row[1]] == days.series[*row]) continue;
      DayRow{0, 0, days.key, *row}.append_to(out, counts);
      std::ranges::fill(counts, 0);
    }
  }

  void tally(const Days& days, std::span<const std::size_t> rows, std::size_t set, Batch& out) const {
    const std::size_t numbers = tally_numbers(plan_);
    Curves tallies{numbers, std::vector<double>(numbers * plan_.clusters)};
    std::vector<std::vector<std::pair<std::int64_t, std::size_t>>> nominees(plan_.clusters);
    for (const std::size_t row : rows) {
      const Curve curve = days.curves[row];
      const std::int64_t lot = lot_of(days, row);
      const auto [cluster, squared] = centre_sets_.empty()
                                          ? CentreSet::Nearest{static_cast<std::size_t>(lot % plan_.clusters)}
                                          : centre_sets_[set].nearest(curve);
      const std::span<double> tally = tallies.edit(cluster);
      tally[kDays] += 1;
      tally[kCost] += plan_.squared ? squared : std::sqrt(squared);
      tally[kMark] += static_cast<double>(lot & kMarkMask);
      if (numbers == kFirstSum) continue;

      double weight = 1;
      if (!candidates_.empty()) {
        const double off = squared_distance(curve, medians_[cluster]);
        weight = off > 0 ? 1 / std::sqrt(off) : 0;
        nominees[cluster].emplace_back((std::bit_cast<std::int64_t>(off) & ~kMarkMask) | (lot & kMarkMask), row);
        candidates_[cluster].add_distances(curve, tally.last(kNominees));
      }
      tally[kWeight] += weight;
      for (std::size_t point = 0; point < curve.size(); ++point) tally[kFirstSum + point] += weight * curve[point];
    }
    for (std::size_t cluster = 0; cluster < plan_.clusters; ++cluster) {
      const auto group = static_cast<std::int64_t>(set * plan_.clusters + cluster);
      if (tallies[cluster][kDays] > 0) DayRow{group}.append_to(out, tallies[cluster]);
      std::ranges::sort(nominees[cluster]);
      for (const auto& [rank, row] :
           std::span(nominees[cluster]).first(std::min(kNominees, nominees[cluster].size()))) {
        DayRow{-1 - group, rank, days.key, row, days.day[row]}.append_to(out, days.curves[row]);
      }
    }
  }

  DayShape shape_;
  Curves medians_;
  std::vector<CentreSet> centre_sets_;
  std::vector<CentreSet> candidates_;  // By cluster.
  wire::ClusterPlanT plan_;
};

bool is_sound(const wire::ClusterPlanT& plan) {
  if (plan.points < 1 || plan.points > kMaxPoints || kMinutesPerDay % plan.points != 0) return false;
  if (plan.clusters < 1 || plan.clusters > kMaxClusters || plan.step > Step::MAX) return false;
  const std::size_t set = std::size_t{plan.clusters} * plan.points;
  const bool needs_centres = plan.step == Step::meters || plan.step == Step::days || !plan.medians.empty();
  return plan.centres.size() % set == 0 && plan.centres.size() <= kMaxCentreSets * set &&
         (!needs_centres || plan.centres.size() == set) && (plan.medians.empty() || plan.medians.size() == set) &&
         plan.candidates.size() == kNominees * plan.medians.size();
}

}  // namespace

std::size_t tally_numbers(const wire::ClusterPlanT& plan) {
  if (plan.centres.size() > std::size_t{plan.clusters} * plan.points) return kFirstSum;
  return kFirstSum + plan.points + (plan.medians.empty() ? 0 : kNominees);
}

Result<std::unique_ptr<const Stage>> load_round(ByteView bytes) {
  GRIDFOLD_ASSIGN(auto plan, unpack<wire::ClusterPlanT>(bytes, "a clustering's plan"));
  GRIDFOLD_ASSIGN(TableSchema source, decode_numeric_source(plan.source));
  if (!is_sound(plan)) return fail(Errc::corrupt, "a clustering's plan is damaged");
  return std::make_unique<ClusterStage>(std::move(plan), std::move(source));
}

Result<std::unique_ptr<Preparation>> prepare_rounds(const Stage& stage, bool disjoint, MemoryBudget& budget) {
  return prepare_days(static_cast<const ClusterStage&>(stage).shape(), disjoint, budget);
}

}  // namespace gridfold::clustering
