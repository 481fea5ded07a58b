// SELECT, ORDER BY and LIMIT. Under a limit it keeps only the best rows so far, and turns the others away a block at a
// time, often without decoding more than one column.
#include <algorithm>

#include "agent/columns/simd.hpp"
#include "agent/engine/columns.hpp"
#include "agent/engine/group_table.hpp"
#include "agent/engine/operator.hpp"
#include "agent/engine/row_sorter.hpp"

namespace gridfold::engine {
namespace {

// How a row stands to the last row that is kept, by the keys compared so far.
enum Standing : std::int64_t { kAhead = -1, kTied = 0, kBehind = 1 };

GRIDFOLD_KERNEL void compare_words(const std::int64_t* words, std::uint32_t size, std::int64_t bar, std::int64_t below,
                                   std::int64_t* out) {
  for (std::size_t i = 0; i < size; ++i) out[i] = words[i] < bar ? below : words[i] > bar ? -below : kTied;
}

// Lets a further key settle ties, and says whether any remain.
GRIDFOLD_KERNEL bool settle(const std::int64_t* by_key, std::uint32_t rows, std::int64_t* standings) {
  std::int64_t all_settled = 1;
  for (std::size_t i = 0; i < rows; ++i) {
    standings[i] |= by_key[i] & ((standings[i] & 1) - 1);
    all_settled &= standings[i];
  }
  return all_settled == 0;
}

GRIDFOLD_KERNEL void mark_ahead(std::int64_t* standings, std::uint32_t rows) {
  for (std::size_t i = 0; i < rows; ++i) standings[i] = standings[i] == kAhead ? 1 : 0;
}

GRIDFOLD_KERNEL void mark_masked(Mask mask, std::uint32_t rows, std::int64_t* standings) {
  for (std::size_t i = 0; i < rows; ++i) standings[i] = mask[i] != 0 ? kTied : kBehind;
}

class SelectionOperator final : public Operator {
 public:
  SelectionOperator(const Selection& selection, const Program& program, MemoryBudget& budget)
      : selection_(selection),
        wanted_(selection.limit == 0 ? 0 : selection.offset + selection.limit),
        sorter_(column_types(program.types_of(selection.outputs)), selection.order, budget, wanted_) {}

  Result<> consume(Evaluator& block, Mask mask) override {
    return take([&](std::uint32_t output, Mask needed) { return block.evaluate(selection_.outputs[output], needed); },
                block.rows(), mask);
  }

  [[nodiscard]] std::vector<Type> state_types() const override { return types_of(held_); }

  Result<> save(const BatchSink& sink) override { return sorter_.pour(sink); }

  Result<> merge(const Batch& state) override {
    const BatchSource source(state);
    for (std::uint32_t first = 0; first < source.rows(); first += kBlockRows) {
      const auto read = [&](std::uint32_t output, Mask) {
        return source.read(output, first, saved_).map([&] { return &std::as_const(saved_); });
      };
      GRIDFOLD_TRY(take(read, source.block_rows(first), nullptr));
    }
    return {};
  }

  Result<> absorb(Operator& other) override {
    sorter_.absorb_runs(static_cast<SelectionOperator&>(other).sorter_);
    return other.save([&](const Batch& state) { return merge(state); });
  }

  // By each key in turn, the best value that the split can hold is compared with that of the last row kept.
  [[nodiscard]] bool may_need(std::span<const ColumnRange> bounds) const override {
    for (std::size_t i = 0; trimmed_ && i < bounds.size(); ++i) {
      const SortKey& key = selection_.order[i];
      const Column& kept = held_.columns[key.output];
      const std::optional<Bound>& bound = key.descending ? bounds[i].high : bounds[i].low;
      if (!bound) break;
      Column best{.type = kept.type};
      std::visit([&](const auto& value) { append(best, value); }, *bound);
      const int standing =
          best.size() == 1 ? compare_cells(best, 0, kept, static_cast<std::size_t>(wanted_ - 1), key) : -1;
      if (standing != 0) return standing < 0;
    }
    return wanted_ > 0;
  }

  Result<Batch> next() override { return sorter_.next(); }
  [[nodiscard]] std::uint64_t bytes() const override { return sorter_.bytes(); }

 private:
  // Gives an output's block, which lasts until the next call.
  using Read = std::function<Result<const Vector*>(std::uint32_t output, Mask needed)>;

  // Trimming sorts, so after the first time it waits until as many rows again have come.
  [[nodiscard]] std::uint64_t most_held() const { return 2 * std::min<std::uint64_t>(wanted_, kMaxHeldRows); }

  Result<> take(const Read& read, std::uint32_t rows, Mask mask) {
    if (wanted_ == 0) return {};
    if (trimmed_) {
      GRIDFOLD_ASSIGN(mask, rows_ahead(read, rows, mask));
      if (count_rows(mask, rows) == 0) return {};
    }
    std::array<std::uint32_t, kBlockRows> buffer;
    std::span picked = rows_of(mask, rows, buffer);
    if (picked.size() > most_held() && !selection_.order.empty()) {
      GRIDFOLD_ASSIGN(const Vector* first_key, read(selection_.order.front().output, mask));
      picked = best_of_block(*first_key, picked);
    }
    for (std::uint32_t output = 0; output < held_.columns.size(); ++output) {
      GRIDFOLD_ASSIGN(const Vector* values, read(output, mask));
      append_values(held_.columns[output], *values, picked, converted_);
      GRIDFOLD_TRY(check_held(held_.rows(), held_.columns[output].dictionary.bytes.size()));
    }
    if (held_.rows() >= (trimmed_ ? most_held() : wanted_)) {
      sorter_.trim();
      trimmed_ = true;
    }
    GRIDFOLD_TRY(sorter_.keep_under_cap());
    trimmed_ = trimmed_ && held_.rows() > 0;
    return {};
  }

  // Drops the rows that `wanted_` others of the same block beat on the first key. Without it, ORDER BY ts DESC would
  // copy and sort every row, since each block beats all before it.
  std::span<std::uint32_t> best_of_block(const Vector& first_key, std::span<std::uint32_t> rows) {
    if (first_key.type == Type::text || first_key.nullable || first_key.in_runs) return rows;
    const std::int64_t* words = as_words(first_key, converted_).integers.read();
    const std::int64_t flip = selection_.order.front().descending ? -1 : 0;
    const auto rank = [&](std::uint32_t row) { return words[row] ^ flip; };
    std::array<std::int64_t, kBlockRows> ranks;
    std::int64_t* bar = &ranks[static_cast<std::size_t>(wanted_ - 1)];
    std::nth_element(ranks.data(), bar, std::ranges::transform(rows, ranks.data(), rank).out);
    return {rows.begin(), std::remove_if(rows.begin(), rows.end(), [&](auto row) { return rank(row) > *bar; })};
  }

  // The rows of `mask` that sort before the last one kept at the latest trim.
  Result<Mask> rows_ahead(const Read& read, std::uint32_t rows, Mask mask) {
    std::int64_t* standings = standings_.write();
    mark_masked(mask_or_all(mask), rows, standings);
    for (const SortKey& key : selection_.order) {
      GRIDFOLD_ASSIGN(const Vector* values, read(key.output, mask));
      if (!settle(spread(compare_with_last(*values, key), rows, converted_).integers.read(), rows, standings)) break;
    }
    mark_ahead(standings, rows);
    return standings;
  }

  const Vector& compare_with_last(const Vector& values, const SortKey& key) {
    const Column& column = held_.columns[key.output];
    const auto last = static_cast<std::size_t>(wanted_ - 1);
    const std::int64_t below = key.descending ? kBehind : kAhead;
    const std::int64_t if_null = key.nulls_first ? kAhead : kBehind;
    by_key_.reset({.type = Type::integer, .size = values.size, .in_runs = values.in_runs});
    if (values.in_runs) std::copy_n(values.ends.read(), values.size, by_key_.ends.write());
    std::int64_t* out = by_key_.integers.write();
    if (column.is_null(last)) {
      std::fill_n(out, values.size, -if_null);
    } else if (values.type == Type::text) {
      for (std::size_t i = 0; i < values.size; ++i) {
        const int order = values.texts[i].compare(column.text(last));
        out[i] = order < 0 ? below : order > 0 ? -below : kTied;
      }
    } else {
      const std::int64_t bar = values.type == Type::real ? word_of(column.reals[last]) : column.integers[last];
      compare_words(as_words(values, converted_).integers.read(), values.size, bar, below, out);
    }
    for (std::size_t i = 0; values.nullable && i < values.size; ++i) {
      if (values.is_null(i)) out[i] = column.is_null(last) ? kTied : if_null;
    }
    return by_key_;
  }

  const Selection& selection_;
  std::uint64_t wanted_;
  RowSorter sorter_;
  Batch& held_ = sorter_.held;
  bool trimmed_ = false;  // The first `wanted_` rows held are then in order.

  // For the block at hand.
  Vector saved_;
  Vector converted_;
  Vector by_key_;
  Lanes<std::int64_t> standings_;
};

}  // namespace

std::unique_ptr<Operator> make_operator(const Selection& selection, const Program& program, MemoryBudget& budget) {
  return std::make_unique<SelectionOperator>(selection, program, budget);
}

}  // namespace gridfold::engine
