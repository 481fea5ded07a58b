// Readings as daily curves: a series' mean in each equal part of a day on the local clock, with short gaps filled.
#pragma once

#include <memory>

#include "agent/kinds/clustering/centres.hpp"
#include "agent/kinds/rounds.hpp"

namespace gridfold::clustering {

struct DayShape {
  TableSchema source;  // With one value column, and the zone of the days.
  std::uint32_t points = 0;
  std::uint32_t max_gap = 0;  // A day that lacks more points in a row is not used,
  bool normalise = false;     // and nor is one of zeros, where days are divided by their mean magnitude.
};

// The rows that clustering sorts and sends: two whole numbers, a series' key, a day since 1970, and a list of numbers.
struct DayRow {
  static constexpr std::size_t kGroup = 0;
  static constexpr std::size_t kRank = 1;
  static constexpr std::size_t kFirstKey = 2;

  std::int64_t group = 0;
  std::int64_t rank = 0;
  std::span<const Column> key;  // NULL where it is empty.
  std::size_t key_row = 0;
  std::int64_t day = 0;

  [[nodiscard]] static std::vector<Type> types(const TableSchema& source);
  [[nodiscard]] static DayRow of(const Batch& rows, std::size_t row);

  // Errc::corrupt unless there are `count`, and all are finite.
  [[nodiscard]] static Result<std::vector<double>> numbers_of(const Batch& rows, std::size_t row, std::size_t count);

  void append_to(Batch& rows, std::span<const double> numbers) const;
};

// A prepared split.
struct Days {
  std::vector<Column> key;
  std::vector<std::int64_t> series;  // The key's hash.
  std::vector<std::int64_t> day;     // Since 1970.
  std::vector<std::int64_t> holder;  // Tells nodes apart; 0 for the days that the owner has joined.
  std::vector<std::int64_t> usable;  // 1 or 0.
  Curves curves;                     // Not normalised.

  // `split` may come from a peer.
  [[nodiscard]] static Result<Days> decode(const Split& split, const DayShape& shape);

  // Some of the days as DayPacker takes them. `split` is the one that was decoded.
  [[nodiscard]] Result<> append_fragments(const Split& split, std::span<const std::size_t> rows, Batch& out) const;
};

// Joins fragments of days, and packs the days into prepared splits. A fragment is a DayRow whose `group` is the series,
// and whose numbers are triples: a point, and the sum and the count of its readings.
class DayPacker {
 public:
  DayPacker(const DayShape& shape, std::int64_t holder) : shape_(shape), holder_(holder) {}

  // A day's fragments must come one after another. They may come from a peer.
  [[nodiscard]] Result<> add(const Batch& fragments, const SplitSink& sink);
  [[nodiscard]] Result<> flush(const SplitSink& sink);

 private:
  void begin_day(const DayRow& fragment);

  const DayShape& shape_;
  std::int64_t holder_;
  Days days_;  // Their curves hold sums until they are flushed.
  std::vector<std::int64_t> counts_;
};

// `shape` and `budget` outlive it.
[[nodiscard]] Result<std::unique_ptr<Preparation>> prepare_days(const DayShape& shape, bool disjoint,
                                                                MemoryBudget& budget);

}  // namespace gridfold::clustering
