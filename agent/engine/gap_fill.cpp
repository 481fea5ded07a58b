// time_bucket_gapfill: adds a row for each bucket that a series of groups lacks.
#include "agent/engine/projection.hpp"
#include "agent/engine/steps.hpp"

namespace gridfold::engine {
namespace {

class GapFillStream final : public BatchStream {
 public:
  GapFillStream(const GapFill& fill, const Step& step, StreamPtr input, const Zone& zone)
      : fill_(fill),
        zone_(zone),
        types_(column_types(step.output_types())),
        series_keys_(leading_keys(fill.series_keys)),
        input_(step, fill.outputs, std::move(input), zone) {
    if (fill.series_keys == 0) start_series({});
  }

  Result<Batch> next() override {
    Batch out = empty_batch(types_);
    while (out.rows() < kBlockRows) {
      if (row_ == rows_.rows()) {
        GRIDFOLD_ASSIGN(rows_, input_.next());
        row_ = 0;
      }
      const bool has_row = row_ < rows_.rows();
      const bool same_series = has_row && series_ && compare_rows(*series_, 0, rows_, row_, series_keys_) == 0;
      const std::int64_t present = same_series ? bucket_of_row() : INT64_MAX;
      if (series_ && due_ < fill_.end && due_ <= present) {
        if (due_ < present) append_gap(out);
        due_ = next_bucket(fill_.width, due_, zone_).value_or(INT64_MAX);
      } else if (same_series) {
        append_rows(out, rows_, row_, row_ + 1);
        ++row_;
      } else if (has_row) {
        start_series(take_rows(rows_, fill_.series_keys, std::array{static_cast<std::uint32_t>(row_)}));
      } else {
        break;
      }
    }
    return out;
  }

 private:
  void start_series(Batch keys) {
    series_ = std::move(keys);
    due_ = bucket_of(fill_.width, fill_.begin, zone_).value_or(INT64_MAX);
  }

  [[nodiscard]] std::int64_t bucket_of_row() const {
    const Column& buckets = rows_.columns[fill_.series_keys];
    return buckets.is_null(row_) ? INT64_MAX : buckets.integers[row_];
  }

  void append_gap(Batch& out) const {
    for (std::size_t i = 0; i < out.columns.size(); ++i) {
      if (i < fill_.series_keys) append_cell(out.columns[i], series_->columns[i], 0);
      if (i == fill_.series_keys) append(out.columns[i], due_);
      if (i > fill_.series_keys) append_null(out.columns[i]);
    }
  }

  const GapFill& fill_;
  const Zone& zone_;
  std::vector<Type> types_;
  std::vector<SortKey> series_keys_;
  Projection input_;

  Batch rows_;
  std::size_t row_ = 0;
  std::optional<Batch> series_;  // The keys of the one at hand.
  std::int64_t due_ = 0;         // Its next bucket.
};

}  // namespace

StreamPtr run_operation(const GapFill& fill, const Step& step, StreamPtr input, Surroundings& surroundings) {
  return std::make_unique<GapFillStream>(fill, step, std::move(input), surroundings.zone);
}

}  // namespace gridfold::engine
