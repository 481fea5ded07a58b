#include "agent/node/jobs/duplicate_search.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>

#include "agent/columns/calendar.hpp"
#include "agent/node/jobs/duplicate_plans.hpp"

namespace gridfold {
namespace {

using namespace duplicates;
using engine::Constant;
using Test = Condition::Test;

constexpr std::size_t kSuspectsPerLook = 128;  // Their ids make a list that every scanned id is compared with.

// NULL is the least and the greatest of no readings.
Constant cell(const Column& column, std::size_t row) {
  if (column.is_null(row)) return {.null = true};
  return column.type == Type::text ? Constant{.text = std::string(column.text(row))}
                                   : Constant{.bits = column.integers[row]};
}

// Two nodes have readings of the series that span the times from `first` to `last`.
struct Overlap {
  std::vector<Constant> series;
  std::int64_t first = 0;
  std::int64_t last = 0;
  std::string node;
  std::string other_node;
};

// Of the spans of a series so far, the one that ends last.
struct Reach {
  std::vector<Constant> series;
  std::int64_t last = INT64_MIN;
  std::string node;
};

// Takes the rows of plan_spans or plan_readings, and reports each span that begins before an earlier one has ended.
BatchSink sweep(std::function<Result<>(const Overlap&)> report) {
  return [report = std::move(report), reach = Reach{}](const Batch& rows) mutable -> Result<> {
    const std::size_t key_size = rows.columns.size() - 3;
    std::vector<Constant> series(key_size);
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      for (std::size_t i = 0; i < key_size; ++i) series[i] = cell(rows.columns[i], row);
      const std::int64_t first = rows.columns[key_size].integers[row];
      const std::int64_t last = rows.columns[key_size + 1].integers[row];
      const std::string_view node = rows.columns[key_size + 2].text(row);
      if (series == reach.series && first <= reach.last) {
        GRIDFOLD_TRY(report({series, first, std::min(last, reach.last), reach.node, std::string(node)}));
        if (last <= reach.last) continue;
      }
      reach.series = series;
      reach.last = last;
      reach.node = node;
    }
    return {};
  };
}

// Above `least`, and no more than `greatest`, which is greater.
Constant between(const Constant& least, const Constant& greatest) {
  if (greatest.text.empty()) return {.bits = std::midpoint(greatest.bits, least.bits)};
  const auto [low, high] = std::ranges::mismatch(least.text, greatest.text);
  const int floor = low == least.text.end() ? 0 : static_cast<unsigned char>(*low) + 1;
  const int middle = std::midpoint(floor, int{static_cast<unsigned char>(*high)});
  return {.text = std::string(greatest.text.begin(), high) + static_cast<char>(middle)};
}

class Search {
 public:
  Search(const TableSchema& table, const PlanRunner& run, std::uint32_t readings_per_slice)
      : table_(table), run_(run), readings_per_slice_(readings_per_slice) {}

  [[nodiscard]] Slice slice_of(TimeWindow window) const {
    return {{time_column(), Test::at_least, {{.bits = window.first}}},
            {time_column(), Test::at_most, {{.bits = window.last}}}};
  }

  // Where the slice has more series than memory holds, each half of them is taken alone.
  Result<> compare_spans(const Slice& slice) const {
    Result<> compared = compare_spans_at_once(slice);
    if (compared || compared.error().code != Errc::limit) return compared;
    GRIDFOLD_ASSIGN(const Extent extent, extent_of(slice));
    const std::optional<std::uint32_t> column = extent.first_varying(time_column());
    return column ? by_halves(&Search::compare_spans, slice, extent, *column) : compared;
  }

 private:
  struct Extent {
    std::vector<std::pair<Constant, Constant>> bounds;  // For each column.
    std::int64_t readings = 0;

    [[nodiscard]] bool varies(std::uint32_t column) const { return bounds[column].first < bounds[column].second; }
    [[nodiscard]] std::optional<std::uint32_t> first_varying(std::uint32_t end) const {
      for (std::uint32_t column = 0; column < end; ++column) {
        if (varies(column)) return column;
      }
      return std::nullopt;
    }
  };

  [[nodiscard]] std::uint32_t time_column() const { return static_cast<std::uint32_t>(table_.key.size()); }

  Result<> run(Result<Bytes> plan, const BatchSink& rows) const {
    return plan ? run_(std::move(*plan), rows) : Failure(plan.error());
  }

  Result<> compare_spans_at_once(const Slice& slice) const {
    std::vector<Overlap> suspects;
    GRIDFOLD_TRY(run(plan_spans(table_, slice), sweep([&](const Overlap& overlap) -> Result<> {
                       if (!suspects.empty() && suspects.back().series == overlap.series) {
                         suspects.back().last = std::max(suspects.back().last, overlap.last);
                         return {};
                       }
                       if (suspects.size() == kSuspectsPerLook) {
                         GRIDFOLD_TRY(compare_readings(slice_round(std::exchange(suspects, {}))));
                       }
                       suspects.push_back(overlap);
                       return {};
                     })));
    return suspects.empty() ? Result<>() : compare_readings(slice_round(suspects));
  }

  // It may hold other readings too, which does no harm.
  [[nodiscard]] Slice slice_round(const std::vector<Overlap>& suspects) const {
    Slice slice = slice_of(
        {std::ranges::min(suspects, {}, &Overlap::first).first, std::ranges::max(suspects, {}, &Overlap::last).last});
    for (std::uint32_t column = 0; column < time_column(); ++column) {
      std::set<Constant> ids;
      for (const Overlap& suspect : suspects) ids.insert(suspect.series[column]);
      slice.push_back({column, Test::among, {ids.begin(), ids.end()}});
    }
    return slice;
  }

  Result<> compare_readings(const Slice& slice) const {
    GRIDFOLD_ASSIGN(const Extent extent, extent_of(slice));
    const auto column = extent.varies(time_column()) ? time_column() : extent.first_varying(time_column());
    if (extent.readings > readings_per_slice_ && column) {
      return by_halves(&Search::compare_readings, slice, extent, *column);
    }
    return run(plan_readings(table_, slice), sweep([this](const Overlap& duplicate) { return refusal(duplicate); }));
  }

  Result<Extent> extent_of(const Slice& slice) const {
    Extent extent;
    GRIDFOLD_TRY(run(plan_extent(table_, slice), [&extent](const Batch& row) {
      for (std::size_t i = 0; i + 1 < row.columns.size(); i += 2) {
        extent.bounds.emplace_back(cell(row.columns[i], 0), cell(row.columns[i + 1], 0));
      }
      extent.readings = row.columns.back().integers[0];
      return Result<>();
    }));
    return extent;
  }

  Result<> by_halves(Result<> (Search::*compare)(const Slice&) const, Slice slice, const Extent& extent,
                     std::uint32_t column) const {
    slice.push_back({column, Test::below, {between(extent.bounds[column].first, extent.bounds[column].second)}});
    GRIDFOLD_TRY((this->*compare)(slice));
    slice.back().test = Test::at_least;
    return (this->*compare)(slice);
  }

  Result<> refusal(const Overlap& duplicate) const {
    std::string reading;
    std::string key;
    for (std::size_t i = 0; i < table_.key.size(); ++i) {
      const Constant& id = duplicate.series[i];
      const std::string value = table_.key[i].type == Type::text ? "'" + id.text + "'" : std::to_string(id.bits);
      reading += fmt::format("{} = {}, ", table_.key[i].name, value);
      key += table_.key[i].name + ",";
    }
    reading += "ts = ";
    append_timestamp(reading, duplicate.first, Zone::named(table_.zone).value_or(Zone()));
    return fail(Errc::conflict,
                "table {0} has the same reading on {1} and on {2}, so it would count twice: {3}\n"
                "if a file went to both, run `gridfold drop {0}` on one of them, which removes all its rows of the "
                "table, and import only its own files again\n"
                "if these are different devices with the same id, import into a new table with --key {4}node",
                table_.name, duplicate.node, duplicate.other_node, reading, key);
  }

  const TableSchema& table_;
  const PlanRunner& run_;
  const std::uint32_t readings_per_slice_;
};

}  // namespace

bool can_have_duplicates(const TableSchema& table) {
  return table.kind == TableKind::readings && std::ranges::count(table.key, kNodeColumn, &Field::name) == 0;
}

Result<> refuse_duplicates(const TableSchema& table, const PlanRunner& run, TimeWindow window,
                           std::uint32_t readings_per_slice) {
  const Search search(table, run, readings_per_slice);
  return search.compare_spans(search.slice_of(window));
}

}  // namespace gridfold
