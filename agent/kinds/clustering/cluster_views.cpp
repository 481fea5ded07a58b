#include "agent/kinds/clustering/cluster_views.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "agent/columns/calendar.hpp"
#include "agent/engine/columns.hpp"

namespace gridfold::clustering {
namespace {

using ColumnCursor = std::vector<Column>::iterator;
using RowWriter = std::function<Result<>(const Batch& rows, std::size_t row, ColumnCursor out)>;

std::vector<std::uint32_t> largest_first(const Clusters& clusters) {
  std::vector<std::uint32_t> order = engine::first_numbers(clusters.tallies.size());
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::uint32_t cluster) { return clusters.tallies[cluster][kDays]; });
  return order;
}

Batch batch_for(std::span<const Field> fields) {
  Batch batch;
  for (const Field& field : fields) batch.columns.push_back({.type = field.type});
  return batch;
}

void append_series(const DayRow& day, ColumnCursor& out) {
  for (const Column& key : day.key) engine::append_cell(*out++, key, day.key_row);
}

void append_midnight(const DayRow& day, const Zone& zone, ColumnCursor& out) {
  constexpr std::int64_t kLastDayNumber = INT64_MAX / kNanosPerDay - 1;
  append(*out++, zone.moments_of(std::clamp(day.day, -kLastDayNumber, kLastDayNumber) * kNanosPerDay).first);
}

void append_count(double count, ColumnCursor& out) { append(*out++, static_cast<std::int64_t>(std::llround(count))); }

// A further round's rows, each as the series' key and then `own`, which `write` fills.
Result<RoundsAnswer> by_series(ClusterRounds& rounds, const Clusters& clusters, wire::ClusterStep step,
                               std::initializer_list<Field> own, const RowWriter& write) {
  std::vector<Field> fields = rounds.shape().source.key;
  fields.insert(fields.end(), own);
  GRIDFOLD_ASSIGN(const RowSource assigned, rounds.assign(step, clusters.centres));
  const auto pour = [=](const BatchSink& sink) {
    return assigned([&](const Batch& rows) -> Result<> {
      Batch out = batch_for(fields);
      for (std::size_t row = 0; row < rows.rows(); ++row) {
        auto next = out.columns.begin();
        append_series(DayRow::of(rows, row), next);
        GRIDFOLD_TRY(write(rows, row, next));
      }
      return sink(out);
    });
  };
  return RoundsAnswer{fields, pour};
}

}  // namespace

double settled(double sum) {
  constexpr double kOffTies = 1 + 3e-13;  // A mean of decimals can fall exactly between two roundings.
  return std::strtod(fmt::format("{:.9e}", sum * kOffTies).c_str(), nullptr);
}

Result<RoundsAnswer> show_centres(ClusterRounds& rounds, const Clusters& clusters) {
  const DayShape& shape = rounds.shape();
  GRIDFOLD_ASSIGN(const Zone zone, Zone::named(shape.source.zone));
  const bool has_medoids = clusters.medoids.rows() > 0;
  std::vector<Field> fields{{"cluster", Type::integer}, {"days", Type::integer}, {"cost"}};
  if (has_medoids) {
    fields.insert(fields.end(), shape.source.key.begin(), shape.source.key.end());
    fields.push_back({"day", Type::timestamp});
  }
  for (std::uint32_t minute = 0; minute < kMinutesPerDay; minute += kMinutesPerDay / shape.points) {
    fields.push_back({fmt::format("{:02}:{:02}", minute / 60, minute % 60)});
  }

  Batch rows = batch_for(fields);
  for (const std::uint32_t cluster : largest_first(clusters)) {
    auto next = rows.columns.begin();
    append_count(static_cast<double>(rows.rows() + 1), next);
    append_count(clusters.tallies[cluster][kDays], next);
    append(*next++, settled(clusters.tallies[cluster][kCost]));
    if (has_medoids) {
      append_series(DayRow::of(clusters.medoids, cluster), next);
      append_midnight(DayRow::of(clusters.medoids, cluster), zone, next);
    }
    for (const double value : clusters.centres.centres[cluster]) append(*next++, settled(value));
  }
  return RoundsAnswer{std::move(fields), [rows](const BatchSink& sink) { return sink(rows); }};
}

Result<RoundsAnswer> show_meters(ClusterRounds& rounds, const Clusters& clusters) {
  const auto write = [order = largest_first(clusters)](const Batch& rows, std::size_t row,
                                                       ColumnCursor out) -> Result<> {
    GRIDFOLD_ASSIGN(const std::vector<double> days, DayRow::numbers_of(rows, row, order.size() + 1));
    const auto most = std::ranges::max_element(order, {}, [&](std::uint32_t cluster) { return days[cluster]; });
    days[*most] > 0 ? append_count(static_cast<double>(most - order.begin() + 1), out) : append_null(*out++);
    append_count(days[*most], out);
    append_count(std::accumulate(days.begin(), days.end() - 1, 0.0), out);
    append_count(days.back(), out);
    return {};
  };
  return by_series(rounds, clusters, wire::ClusterStep::meters,
                   {{"cluster", Type::integer},
                    {"days_in_cluster", Type::integer},
                    {"days", Type::integer},
                    {"days_left_out", Type::integer}},
                   write);
}

Result<RoundsAnswer> show_days(ClusterRounds& rounds, const Clusters& clusters) {
  GRIDFOLD_ASSIGN(const Zone zone, Zone::named(rounds.shape().source.zone));
  const auto write = [zone, order = largest_first(clusters)](const Batch& rows, std::size_t row,
                                                             ColumnCursor out) -> Result<> {
    GRIDFOLD_ASSIGN(const std::vector<double> nearest, DayRow::numbers_of(rows, row, 2));
    append_midnight(DayRow::of(rows, row), zone, out);
    append_count(static_cast<double>(std::ranges::find(order, nearest[0]) - order.begin() + 1), out);
    append(*out, settled(nearest[1]));
    return {};
  };
  return by_series(rounds, clusters, wire::ClusterStep::days,
                   {{"day", Type::timestamp}, {"cluster", Type::integer}, {"distance"}}, write);
}

}  // namespace gridfold::clustering
