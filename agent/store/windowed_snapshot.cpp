#include "agent/store/windowed_snapshot.hpp"

#include <algorithm>

#include <limits>

#include "agent/store/sifted_snapshot.hpp"

namespace gridfold {
namespace {

// The inner snapshot has the time among its columns, and as the last of those that are ranked.
class WindowedSnapshot final : public Snapshot {
 public:
  WindowedSnapshot(std::shared_ptr<const Snapshot> inner, std::size_t columns, std::size_t time_column,
                   std::vector<TimeWindow> windows)
      : inner_(std::move(inner)), columns_(columns), time_column_(time_column), windows_(std::move(windows)) {}

  Result<> list() {
    using Limits = std::numeric_limits<std::int64_t>;
    for (std::size_t place = 0; place < inner_->splits().size(); ++place) {
      const ColumnRange& times = inner_->bounds(place).back();
      const std::int64_t first = time_or(times.low, Limits::min());
      const std::int64_t last = time_or(times.high, Limits::max());
      const TimeWindow* window = window_from(first);
      if (window == nullptr || window->first > last) continue;
      SplitSize size = inner_->splits()[place];
      if (first < window->first || last >= window->end) GRIDFOLD_TRY(narrow_size(place, size));
      if (size.rows == 0) continue;
      places_.push_back(place);
      sizes_.push_back(size);
    }
    return {};
  }

  [[nodiscard]] std::span<const SplitSize> splits() const override { return sizes_; }
  [[nodiscard]] TableVersion version() const override { return inner_->version(); }
  [[nodiscard]] std::span<const ColumnRange> bounds(std::size_t index) const override {
    const std::span<const ColumnRange> all = inner_->bounds(places_.at(index));
    return all.first(all.size() - 1);
  }
  [[nodiscard]] Result<> for_each_unseen_span(Seen& seen,
                                              const std::function<Result<>(const SeriesSpan&)>& visit) const override {
    return inner_->for_each_unseen_span(seen, visit);
  }

  [[nodiscard]] Result<Split> read(std::size_t index) const override {
    GRIDFOLD_ASSIGN(Split split, inner_->read(places_.at(index)));
    if (split.rows != sizes_[index].rows) {
      GRIDFOLD_ASSIGN(const std::vector<std::uint32_t> kept, rows_within(split));
      GRIDFOLD_TRY(keep_rows(split, columns_, kept));
    }
    split.columns.resize(columns_);
    return split;
  }

 private:
  static std::int64_t time_or(const std::optional<Bound>& bound, std::int64_t otherwise) {
    return bound && std::holds_alternative<std::int64_t>(*bound) ? std::get<std::int64_t>(*bound) : otherwise;
  }

  // The first that ends after `time`.
  [[nodiscard]] const TimeWindow* window_from(std::int64_t time) const {
    const auto found = std::ranges::upper_bound(windows_, time, {}, &TimeWindow::end);
    return found == windows_.end() ? nullptr : &*found;
  }

  [[nodiscard]] Result<std::vector<std::uint32_t>> rows_within(const Split& split) const {
    GRIDFOLD_ASSIGN(const Column times, decode_column(split.columns[time_column_]));
    std::vector<std::uint32_t> kept;
    for (std::uint32_t row = 0; row < std::min<std::size_t>(split.rows, times.integers.size()); ++row) {
      const TimeWindow* window = window_from(times.integers[row]);
      if (window != nullptr && window->first <= times.integers[row]) kept.push_back(row);
    }
    return kept;
  }

  Result<> narrow_size(std::size_t place, SplitSize& size) const {
    GRIDFOLD_ASSIGN(const Split split, inner_->read(place));
    GRIDFOLD_ASSIGN(const std::vector<std::uint32_t> kept, rows_within(split));
    size = size_with_rows(size, kept);
    return {};
  }

  const std::shared_ptr<const Snapshot> inner_;
  const std::size_t columns_;
  const std::size_t time_column_;
  const std::vector<TimeWindow> windows_;
  std::vector<std::size_t> places_;  // In the inner snapshot.
  std::vector<SplitSize> sizes_;
};

}  // namespace

Result<std::shared_ptr<const Snapshot>> pin_windowed(const PinScan& pin, const Scan& scan,
                                                     std::vector<TimeWindow> windows) {
  const std::string time(kTimeColumn);
  Scan wider = scan;
  const auto time_column =
      static_cast<std::size_t>(std::ranges::find(scan.columns, time, &Field::name) - scan.columns.begin());
  if (time_column == scan.columns.size()) wider.columns.push_back({time, Type::timestamp});
  wider.ranked.push_back(time);
  const TimeWindow whole = windows.empty() ? TimeWindow() : TimeWindow{windows.front().first, windows.back().end};
  wider.ranges.push_back({time, whole.first, whole.end});
  GRIDFOLD_ASSIGN(std::shared_ptr<const Snapshot> inner, pin(wider));
  auto windowed =
      std::make_shared<WindowedSnapshot>(std::move(inner), scan.columns.size(), time_column, std::move(windows));
  GRIDFOLD_TRY(windowed->list());
  return windowed;
}

}  // namespace gridfold
