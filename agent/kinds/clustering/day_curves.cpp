#include "agent/kinds/clustering/day_curves.hpp"

#include <algorithm>
#include <array>

#include "agent/columns/calendar.hpp"
#include "agent/engine/columns.hpp"
#include "agent/engine/piece_keys.hpp"
#include "agent/engine/row_sorter.hpp"
#include "agent/kinds/row_stage.hpp"
#include "agent/kinds/series_input.hpp"
#include "schema/random.hpp"

namespace gridfold::clustering {
namespace {

constexpr std::size_t kPointsPerSplit = 1 << 15;  // Decoded, they stay in the second-level cache.
constexpr std::size_t kMostKeyBytesPerSplit = 1 << 20;
constexpr std::size_t kTriple = 3;

// A prepared split has the key's columns, these, the curves, and each point's count of readings.
constexpr std::array kDayColumns{&Days::series, &Days::day, &Days::holder, &Days::usable};

Result<Column> decode_sized(const Bytes& blob, Type type, std::size_t size) {
  GRIDFOLD_ASSIGN(Column column, decode_column(blob));
  if (column.type != type || column.size() != size) return misfit_rows();
  return column;
}

Bytes encode_integers(std::vector<std::int64_t> integers) {
  return encode_column({.type = Type::integer, .integers = std::move(integers)});
}

// On a straight line between its neighbours, or level with the one that it has. Gives the longest gap.
std::size_t fill_gaps(std::span<double> curve, std::span<const std::int64_t> counts) {
  std::size_t longest = 0;
  for (std::size_t begin = 0, end = 0; end <= curve.size(); ++end) {
    if (end < curve.size() && counts[end] == 0) continue;
    longest = std::max(longest, end - begin);
    if (end > begin && end - begin < curve.size()) {
      const double before = curve[begin > 0 ? begin - 1 : end];
      const double slope = ((end < curve.size() ? curve[end] : before) - before) / static_cast<double>(end - begin + 1);
      for (std::size_t point = begin; point < end; ++point)
        curve[point] = before + slope * static_cast<double>(point - begin + 1);
    }
    begin = end + 1;
  }
  return longest;
}

// A day inside a split's run of its series is whole, if splits are disjoint. The others are sorted, to meet their rest.
class DayPreparation final : public Preparation {
 public:
  DayPreparation(const DayShape& shape, Zone zone, bool disjoint, MemoryBudget& budget)
      : shape_(shape),
        zone_(std::move(zone)),
        disjoint_(disjoint),
        packer_(shape, static_cast<std::int64_t>(random_id() | 1U)),
        cut_(DayRow::types(shape.source), engine::leading_keys(DayRow::kFirstKey), budget) {}

  Result<> add(Split split, const SplitSink& sink) override {
    GRIDFOLD_ASSIGN(const Batch rows, decode_split(split, series_scan(shape_.source).columns));
    Batch whole = engine::empty_batch(DayRow::types(shape_.source));
    std::size_t begin = 0;
    for (const std::size_t end : series_ends(rows, shape_.source.key.size())) {
      cut_into_days({rows, std::exchange(begin, end), end}, whole);
      GRIDFOLD_TRY(cut_.keep_under_cap());
    }
    return packer_.add(whole, sink);
  }

  Result<bool> finish_some(const SplitSink& sink) override {
    GRIDFOLD_ASSIGN(const Batch fragments, cut_.next());
    GRIDFOLD_TRY(fragments.rows() > 0 ? packer_.add(fragments, sink) : packer_.flush(sink));
    return fragments.rows() == 0;
  }

 private:
  void cut_into_days(const RowGroup& run, Batch& whole) {
    const std::size_t keys = shape_.source.key.size();
    const std::array first_row{static_cast<std::uint32_t>(run.begin)};
    const std::uint64_t series =
        engine::hash_rows(engine::take_rows(run.rows, keys, first_row), engine::first_numbers(keys)).at(0);
    DayRow fragment{.group = static_cast<std::int64_t>(series),
                    .key = std::span(run.rows.columns).first(keys),
                    .key_row = run.begin};
    const std::int64_t point_nanos = kNanosPerDay / shape_.points;
    std::vector<double> triples;
    bool is_first = true;
    for (std::size_t row = run.begin; row < run.end; ++row) {
      const double value = reading_at(run.rows.columns[keys + 1], row);
      if (std::isnan(value)) continue;
      const std::int64_t utc = run.rows.columns[keys].integers[row];
      const auto [day, time] = place_in_spans(local_time(utc), kNanosPerDay);
      if (day != fragment.day && !triples.empty()) {
        fragment.append_to(disjoint_ && !is_first && !is_near_change(utc) ? whole : cut_.held, triples);
        is_first = false;
        triples.clear();
      }
      fragment.rank = fragment.day = day;
      const std::int64_t point = time / point_nanos;
      if (triples.empty() || triples.end()[-3] != static_cast<double>(point)) {
        for (const double number : {static_cast<double>(point), 0.0, 0.0}) triples.push_back(number);
      }
      triples.end()[-2] += value;
      ++triples.back();
    }
    if (!triples.empty()) fragment.append_to(cut_.held, triples);
  }

  // A clock that goes back across midnight returns to a day that had ended.
  [[nodiscard]] bool is_near_change(std::int64_t utc) const {
    return utc < period_.begin + 3 * kNanosPerDay || utc > period_.end - kNanosPerDay;
  }

  std::int64_t local_time(std::int64_t utc) {
    if (utc < period_.begin || utc >= period_.end) period_ = zone_.period_at(utc);
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(utc) + static_cast<std::uint64_t>(period_.offset));
  }

  const DayShape& shape_;
  Zone zone_;
  Zone::Period period_{};
  bool disjoint_;
  DayPacker packer_;
  engine::RowSorter cut_;
};

}  // namespace

std::vector<Type> DayRow::types(const TableSchema& source) {
  std::vector<Type> types{Type::integer, Type::integer};
  for (const Field& key : source.key) types.push_back(key.type);
  types.insert(types.end(), {Type::integer, Type::text});
  return types;
}

DayRow DayRow::of(const Batch& rows, std::size_t row) {
  const std::span<const Column> columns = rows.columns;
  return {columns[kGroup].integers[row], columns[kRank].integers[row],
          columns.first(columns.size() - 2).subspan(kFirstKey), row, columns[columns.size() - 2].integers[row]};
}

Result<std::vector<double>> DayRow::numbers_of(const Batch& rows, std::size_t row, std::size_t count) {
  std::vector<double> numbers = numbers_at(rows.columns.back(), row);
  const auto is_finite = [](double number) { return std::isfinite(number); };
  if (numbers.size() != count || !std::ranges::all_of(numbers, is_finite)) return misfit_rows();
  return numbers;
}

void DayRow::append_to(Batch& rows, std::span<const double> numbers) const {
  append(rows.columns[kGroup], group);
  append(rows.columns[kRank], rank);
  const std::size_t day_column = rows.columns.size() - 2;
  for (std::size_t i = kFirstKey; i < day_column; ++i) {
    key.empty() ? append_null(rows.columns[i]) : engine::append_cell(rows.columns[i], key[i - kFirstKey], key_row);
  }
  append(rows.columns[day_column], day);
  append_numbers(rows.columns.back(), numbers);
}

Result<Days> Days::decode(const Split& split, const DayShape& shape) {
  if (split.columns.size() != shape.source.key.size() + kDayColumns.size() + 2) return misfit_rows();
  GRIDFOLD_ASSIGN(Column values, decode_column(split.columns[split.columns.size() - 2]));
  Days days{.curves = {shape.points, std::move(values.reals)}};
  auto blob = split.columns.begin();
  for (const Field& field : shape.source.key) {
    GRIDFOLD_ASSIGN(days.key.emplace_back(), decode_sized(*blob++, field.type, days.curves.size()));
  }
  for (const auto member : kDayColumns) {
    GRIDFOLD_ASSIGN(Column column, decode_sized(*blob++, Type::integer, days.curves.size()));
    days.*member = std::move(column.integers);
  }
  return days;
}

Result<> Days::append_fragments(const Split& split, std::span<const std::size_t> rows, Batch& out) const {
  if (rows.empty()) return {};
  GRIDFOLD_ASSIGN(const Column counts, decode_sized(split.columns.back(), Type::integer, curves.values.size()));
  for (const std::size_t row : rows) {
    std::vector<double> triples;
    for (std::size_t point = 0; point < curves.points; ++point) {
      const auto count = static_cast<double>(counts.integers[row * curves.points + point]);
      if (count > 0) triples.insert(triples.end(), {static_cast<double>(point), curves[row][point] * count, count});
    }
    DayRow{series[row], day[row], key, row, day[row]}.append_to(out, triples);
  }
  return {};
}

Result<> DayPacker::add(const Batch& fragments, const SplitSink& sink) {
  for (std::size_t row = 0; row < fragments.rows(); ++row) {
    const DayRow fragment = DayRow::of(fragments, row);
    if (days_.day.empty() || days_.day.back() != fragment.day || days_.series.back() != fragment.group) {
      std::size_t key_bytes = 0;
      for (const Column& key : days_.key) key_bytes += key.dictionary.bytes.size();
      if (counts_.size() >= kPointsPerSplit || key_bytes >= kMostKeyBytesPerSplit) GRIDFOLD_TRY(flush(sink));
      begin_day(fragment);
    }
    const std::vector<double> triples = numbers_at(fragments.columns.back(), row);
    for (std::size_t at = 0; at + kTriple <= triples.size(); at += kTriple) {
      const double point = triples[at];
      const double count = triples[at + 2];
      if (!(point >= 0 && point < shape_.points && count >= 1 && count <= UINT32_MAX)) return misfit_rows();
      const std::size_t place = counts_.size() - shape_.points + static_cast<std::uint32_t>(point);
      days_.curves.values[place] += triples[at + 1];
      counts_[place] += static_cast<std::int64_t>(count);
    }
  }
  return {};
}

void DayPacker::begin_day(const DayRow& fragment) {
  days_.key.resize(fragment.key.size());
  for (std::size_t i = 0; i < fragment.key.size(); ++i) {
    days_.key[i].type = fragment.key[i].type;
    engine::append_cell(days_.key[i], fragment.key[i], fragment.key_row);
  }
  days_.series.push_back(fragment.group);
  days_.day.push_back(fragment.day);
  days_.holder.push_back(holder_);
  counts_.resize(counts_.size() + shape_.points);
  days_.curves.values.resize(counts_.size());
}

Result<> DayPacker::flush(const SplitSink& sink) {
  Days days = std::exchange(days_, {});
  if (days.day.empty()) return {};
  std::uint64_t readings = 0;
  for (std::size_t i = 0; i < counts_.size(); ++i) {
    readings += static_cast<std::uint64_t>(counts_[i]);
    if (counts_[i] > 1) days.curves.values[i] /= static_cast<double>(counts_[i]);
  }
  days.curves.points = shape_.points;
  for (std::size_t day = 0; day < days.curves.size(); ++day) {
    const std::size_t gap =
        fill_gaps(days.curves.edit(day), std::span(counts_).subspan(day * shape_.points, shape_.points));
    const bool has_shape =
        !shape_.normalise || std::ranges::any_of(days.curves[day], [](double value) { return std::isnormal(value); });
    days.usable.push_back(gap <= shape_.max_gap && has_shape ? 1 : 0);
  }

  Split split{static_cast<std::uint32_t>(std::min<std::uint64_t>(readings, UINT32_MAX))};
  for (const Column& key : days.key) split.columns.push_back(encode_column(key));
  for (const auto member : kDayColumns) split.columns.push_back(encode_integers(std::move(days.*member)));
  split.columns.push_back(encode_column({.reals = std::move(days.curves.values)}));
  split.columns.push_back(encode_integers(std::exchange(counts_, {})));
  return sink(std::move(split));
}

Result<std::unique_ptr<Preparation>> prepare_days(const DayShape& shape, bool disjoint, MemoryBudget& budget) {
  GRIDFOLD_ASSIGN(Zone zone, Zone::named(shape.source.zone));
  return std::make_unique<DayPreparation>(shape, std::move(zone), disjoint, budget);
}

}  // namespace gridfold::clustering
