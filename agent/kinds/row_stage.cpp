#include "agent/kinds/row_stage.hpp"

#include <algorithm>
#include <cstring>

#include "agent/engine/piece.hpp"
#include "agent/engine/row_sorter.hpp"
#include "schema/limits.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kLeastRowsToCombine = 256;  // Fewer are not worth a sort before the end.
constexpr double kLeastReadingsPerNumber = 1.5;

// A group is in memory whole, and leaves in one batch.
constexpr std::size_t kMaxGroupRows = kMaxSplitRows - engine::kBatchRows;

class RowFold final : public Fold {
 public:
  RowFold(const RowStage& stage, MemoryBudget& budget)
      : stage_(stage), layout_(stage.layout()), budget_(budget), is_summary_(layout_.discloses != Discloses::readings) {
    start_afresh();
  }

  Result<> map(const Split& split) override {
    readings_ += static_cast<double>(split.rows) * layout_.readings_per_row;
    GRIDFOLD_TRY(stage_.map(split, sorter_->held));
    return keep_small();
  }

  Result<> merge(ByteView piece) override {
    GRIDFOLD_ASSIGN(const Batch rows, engine::decode_piece(piece, layout_.types));
    return add(rows);
  }

  Result<> absorb(std::unique_ptr<Fold> other) override {
    auto& that = static_cast<RowFold&>(*other);
    readings_ += that.readings_;
    sorter_->absorb_runs(*that.sorter_);
    return add(that.sorter_->held);
  }

  Result<> drain(const PieceSink& sink) override {
    double numbers = 0;
    bool repeats = false;
    GRIDFOLD_TRY(pour(&RowStage::combine, layout_.types, [&](const Batch& rows) {
      const Column& last = rows.columns.back();
      for (std::size_t row = 0; row < rows.rows(); ++row) {
        repeats = repeats || stage_.repeats_readings(rows, row);
        numbers += last.type == Type::text ? static_cast<double>(last.text(row).size()) / sizeof(double) : 1;
      }
      return engine::encode_pieces(rows, sink);
    }));
    is_summary_ = numbers == 0 || layout_.discloses == Discloses::counts ||
                  (layout_.discloses == Discloses::sums && !repeats && readings_ >= kLeastReadingsPerNumber * numbers);
    start_afresh();
    return {};
  }

  Result<> finish(const BatchSink& sink) override {
    std::vector<Type> types(layout_.result.size());
    std::ranges::transform(layout_.result, types.begin(), &Field::type);
    bool is_fruitless = bytes() > 0;
    GRIDFOLD_TRY(pour(&RowStage::conclude, types, [&](const Batch& rows) {
      is_fruitless = false;
      return sink(rows);
    }));
    return is_fruitless ? stage_.conclude_nothing() : Result<>();
  }

  [[nodiscard]] bool is_summary() const override { return is_summary_; }
  [[nodiscard]] std::uint64_t bytes() const override { return sorter_->bytes(); }

 private:
  using Reduce = Result<> (RowStage::*)(const RowGroup&, Batch&) const;

  void start_afresh() {
    sorter_ =
        std::make_unique<engine::RowSorter>(layout_.types, engine::leading_keys(layout_.types.size() - 1), budget_);
    readings_ = 0;
    combined_rows_ = 0;
  }

  Result<> add(const Batch& rows) {
    engine::append_rows(sorter_->held, rows, 0, rows.rows());
    return keep_small();
  }

  // Combines the rows in memory whenever they have doubled.
  Result<> keep_small() {
    if (layout_.group_columns > 0 && sorter_->held.rows() >= 2 * combined_rows_ + kLeastRowsToCombine) {
      sorter_->trim();
      const Batch sorted = std::exchange(sorter_->held, engine::empty_batch(layout_.types));
      GRIDFOLD_TRY(reduce_groups(&RowStage::combine, sorted, true, sorter_->held));
      combined_rows_ = sorter_->held.rows();
    }
    return sorter_->keep_under_cap();
  }

  // Gives the first row that is left: unless the rows are `all`, their last group may go on.
  Result<std::size_t> reduce_groups(Reduce reduce, const Batch& rows, bool all, Batch& out) const {
    std::size_t begin = 0;
    for (std::size_t end = 1; end <= rows.rows(); ++end) {
      const bool goes_on = end == rows.rows() ? !all : engine::compare_rows(rows, begin, rows, end, grouping_) == 0;
      if (goes_on && !grouping_.empty()) continue;
      GRIDFOLD_TRY((stage_.*reduce)({rows, std::exchange(begin, end), end}, out));
    }
    return begin;
  }

  Result<> pour(Reduce reduce, std::span<const Type> types, const BatchSink& sink) {
    Batch rows = engine::empty_batch(layout_.types);
    for (bool all = false; !all;) {
      GRIDFOLD_ASSIGN(const Batch more, sorter_->next());
      all = more.rows() == 0;
      if (rows.rows() > kMaxGroupRows) return fail(Errc::limit, "a group has over {} rows", kMaxGroupRows);
      engine::append_rows(rows, more, 0, more.rows());
      Batch out = engine::empty_batch(types);
      GRIDFOLD_ASSIGN(const std::size_t left, reduce_groups(reduce, rows, all, out));
      if (out.rows() > 0) GRIDFOLD_TRY(sink(out));
      const Batch reduced = std::exchange(rows, {});
      engine::append_rows(rows, reduced, left, reduced.rows());
    }
    return {};
  }

  const RowStage& stage_;
  const RowLayout& layout_;
  MemoryBudget& budget_;
  const std::vector<engine::SortKey> grouping_ = engine::leading_keys(layout_.group_columns);
  std::unique_ptr<engine::RowSorter> sorter_;
  std::size_t combined_rows_ = 0;
  double readings_ = 0;
  bool is_summary_;
};

}  // namespace

RowStage::RowStage(RowLayout layout) : layout_(std::move(layout)) {
  if (!layout_.result.empty()) return;
  for (const Type type : layout_.types) layout_.result.push_back({.type = type});
}

Result<> RowStage::combine(const RowGroup& group, Batch& out) const {
  engine::append_rows(out, group.rows, group.begin, group.end);
  return {};
}

std::unique_ptr<Fold> RowStage::make_fold(MemoryBudget& budget) const {
  return std::make_unique<RowFold>(*this, budget);
}

void append_numbers(Column& column, std::span<const double> numbers) {
  append(column, std::string_view(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()));
}

std::vector<double> numbers_at(const Column& column, std::size_t row) {
  const std::string_view bytes = column.is_null(row) ? std::string_view() : column.text(row);
  std::vector<double> numbers(bytes.size() / sizeof(double));
  if (!numbers.empty()) std::memcpy(numbers.data(), bytes.data(), numbers.size() * sizeof(double));
  return numbers;
}

Failure misfit_rows() { return fail(Errc::corrupt, "a split or a partial result does not fit its job"); }

}  // namespace gridfold
