// GROUP BY: finds each segment's group once, and feeds whole segments to the aggregates.
#include <algorithm>
#include <utility>

#include "agent/engine/aggregate.hpp"
#include "agent/engine/group_table.hpp"
#include "agent/engine/operator.hpp"

namespace gridfold::engine {
namespace {

std::vector<Type> column_types(const std::vector<ValueType>& types) {
  std::vector<Type> out(types.size());
  std::ranges::transform(types, out.begin(), column_type);
  return out;
}

class GroupingOperator final : public Operator {
 public:
  GroupingOperator(const Grouping& grouping, const Step& step)
      : grouping_(grouping),
        types_(column_types(step.output_types())),
        table_(std::span(types_).first(grouping.keys.size())),
        keys_(grouping.keys.size()),
        saved_keys_(grouping.keys.size()) {
    for (const AggregateCall& call : grouping.aggregates) {
      accumulators_.push_back(call.aggregate->make());
      spread_.resize(std::max(spread_.size(), call.arguments.size()));
    }
  }

  Result<> consume(Evaluator& block, Mask mask) override {
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      GRIDFOLD_ASSIGN(keys_[i], block.evaluate(grouping_.keys[i], mask));
    }
    GRIDFOLD_ASSIGN(const auto assignment, assign(block.rows(), mask));
    for (std::size_t i = 0; i < accumulators_.size(); ++i) GRIDFOLD_TRY(feed(i, block, assignment, mask));
    return {};
  }

  [[nodiscard]] std::vector<Type> state_types() const override {
    std::vector<Type> types;
    for (const Column& column : states(0, 0).columns) types.push_back(column.type);
    return types;
  }

  Result<> save(const BatchSink& sink) override {
    for (std::uint32_t first = 0; first < table_.size(); first += kBatchRows) {
      GRIDFOLD_TRY(sink(states(first, std::min(kBatchRows, table_.size() - first))));
    }
    return {};
  }

  Result<> merge(const Batch& state) override {
    const BatchSource source(state);
    for (std::uint32_t first = 0; first < source.rows(); first += kBlockRows) {
      for (std::uint32_t i = 0; i < keys_.size(); ++i) {
        GRIDFOLD_TRY(source.read(i, first, saved_keys_[i]));
        keys_[i] = &saved_keys_[i];
      }
      GRIDFOLD_ASSIGN(const auto assignment, assign(source.block_rows(first), nullptr));
      auto columns = std::span(state.columns).subspan(keys_.size());
      for (const auto& accumulator : accumulators_) {
        columns = accumulator->merge(columns, first, assignment.segments, assignment.groups);
      }
    }
    return {};
  }

  Result<> finish(const BatchSink& sink) override {
    if (keys_.empty()) GRIDFOLD_TRY(assign(1, nullptr));
    for (std::uint32_t first = 0; first < table_.size(); first += kBatchRows) {
      const std::uint32_t count = std::min(kBatchRows, table_.size() - first);
      Batch batch;
      table_.append_keys(first, count, batch);
      for (const auto& accumulator : accumulators_) {
        const Type type = types_[batch.columns.size()];
        GRIDFOLD_TRY(accumulator->finish(first, count, batch.columns.emplace_back(Column{.type = type})));
      }
      GRIDFOLD_TRY(sink(batch));
    }
    return {};
  }

  [[nodiscard]] std::uint64_t rows() const override { return table_.size(); }

  [[nodiscard]] std::uint64_t memory_bytes() const override {
    std::uint64_t bytes = table_.memory_bytes();
    for (const auto& accumulator : accumulators_) bytes += accumulator->memory_bytes();
    return bytes;
  }

  [[nodiscard]] std::uint64_t memory_bytes_for(std::uint64_t input_rows) const override {
    constexpr std::uint64_t kBytesPerOutput = 40;  // The largest state, or a key with its share of the index.
    return keys_.empty() ? 0 : input_rows * types_.size() * kBytesPerOutput;
  }

 private:
  Result<GroupTable::Assignment> assign(std::uint32_t rows, Mask mask) {
    auto assignment = table_.assign(keys_, rows, mask);
    for (const auto& accumulator : accumulators_) accumulator->resize(table_.size());
    return assignment;
  }

  Result<> feed(std::size_t index, Evaluator& block, const GroupTable::Assignment& assignment, Mask mask) {
    const AggregateCall& call = grouping_.aggregates[index];
    GRIDFOLD_ASSIGN(const std::optional<Mask> filtered, block.filter(call.filters, mask, mask_));
    if (!filtered) return {};
    const Mask of_step = std::exchange(mask, *filtered);
    arguments_.clear();
    for (const ExpressionId id : call.arguments) {
      GRIDFOLD_ASSIGN(const Vector* argument, block.evaluate(id, mask));
      arguments_.push_back(&spread(*argument, block.rows(), spread_[arguments_.size()]));
      mask = both(mask, validity(*arguments_.back()), block.rows(), mask_);
    }
    const std::int64_t* counts = mask == of_step ? assignment.counts : reducer_.counts(assignment.segments, mask);
    accumulators_[index]->update(
        {assignment.segments, assignment.groups, counts, mask, arguments_, reducer_, scratch_});
    return {};
  }

  [[nodiscard]] Batch states(std::uint32_t first_group, std::uint32_t count) const {
    Batch batch;
    table_.append_keys(first_group, count, batch);
    for (const auto& accumulator : accumulators_) accumulator->save(first_group, count, batch);
    return batch;
  }

  const Grouping& grouping_;
  std::vector<Type> types_;
  GroupTable table_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;

  // For the block at hand.
  std::vector<const Vector*> keys_;
  std::vector<Vector> saved_keys_;
  std::vector<const Vector*> arguments_;
  std::vector<Vector> spread_;
  Lanes<std::int64_t> mask_;
  Reducer reducer_;
  Vector scratch_;
};

}  // namespace

std::unique_ptr<Operator> make_operator(const Grouping& grouping, const Step& step) {
  return std::make_unique<GroupingOperator>(grouping, step);
}

}  // namespace gridfold::engine
