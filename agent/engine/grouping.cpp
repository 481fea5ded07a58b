// GROUP BY: finds each segment's group once, and feeds whole segments to the aggregates.
// It spills its groups' states in the order of their keys, and in the end merges them a few thousand at a time.
#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "agent/engine/aggregate.hpp"
#include "agent/engine/group_table.hpp"
#include "agent/engine/operator.hpp"
#include "agent/engine/sorted_runs.hpp"

namespace gridfold::engine {
namespace {

class GroupingOperator final : public PlainGrouping {
 public:
  GroupingOperator(const Grouping& grouping, const Program& program, MemoryBudget& budget)
      : grouping_(grouping),
        types_(column_types(grouping.output_types(program))),
        table_(std::span(types_).first(grouping.keys.size())),
        charge_(budget),
        runs_(leading_keys(grouping.keys.size()), SortedRuns::Ties::together, budget),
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
    grouped_rows +=
        mask == nullptr
            ? block.rows()
            : static_cast<std::uint64_t>(std::reduce(assignment.counts, assignment.counts + assignment.segments.count));
    for (std::size_t i = 0; i < accumulators_.size(); ++i) GRIDFOLD_TRY(feed(i, block, assignment, mask));
    return keep_under_cap();
  }

  [[nodiscard]] std::vector<Type> state_types() const override { return types_of(states({})); }

  Result<> save(const BatchSink& sink) override {
    if (runs_.empty()) return hand_on(first_numbers(table_.size()), sink);
    GRIDFOLD_TRY(spill());
    GRIDFOLD_ASSIGN(const StreamPtr spilled, runs_.merge());
    GRIDFOLD_TRY(spilled->pour([&](const Batch& state) {
      return load(state).and_then([&] { return hand_on(first_numbers(table_.size()), sink); });
    }));
    clear();
    return {};
  }

  Result<> merge(const Batch& state) override {
    const BatchSource source(state);
    for (std::uint32_t first = 0; first < source.rows(); first += kBlockRows) {
      GRIDFOLD_TRY(merge_block(state, first));
      GRIDFOLD_TRY(keep_under_cap());
    }
    return {};
  }

  Result<> absorb(Operator& other) override {
    grouped_rows += other.grouped_rows;
    runs_.absorb(static_cast<GroupingOperator&>(other).runs_);
    return other.save([&](const Batch& state) { return merge(state); });
  }

  Result<Batch> next() override {
    if (!std::exchange(finishing_, true)) GRIDFOLD_TRY(start_finishing());
    if (unfinished_.empty() && spilled_) GRIDFOLD_TRY(load_spilled());
    const RowNumbers groups = latest_ = take_some(unfinished_);
    Batch batch;
    table_.append_keys(groups, batch);
    for (const auto& accumulator : accumulators_) {
      const Type type = types_[batch.columns.size()];
      GRIDFOLD_TRY(accumulator->finish(groups, batch.columns.emplace_back(Column{.type = type})));
    }
    return batch;
  }

  [[nodiscard]] Batch latest_states(RowNumbers rows) const override {
    std::vector<std::uint32_t> groups;
    for (const std::uint32_t row : rows) groups.push_back(latest_[row]);
    return states(groups);
  }

  [[nodiscard]] std::uint64_t bytes() const override { return charge_.bytes() + runs_.bytes(); }

 private:
  [[nodiscard]] std::uint64_t held_bytes() const {
    std::uint64_t bytes = table_.memory_bytes();
    for (const auto& accumulator : accumulators_) bytes += accumulator->memory_bytes();
    return bytes;
  }

  Result<> keep_under_cap() {
    // Spilling comes before the next block could double the vectors, and not after.
    const bool may_double = table_.size() > kBlockRows && std::bit_ceil(table_.size()) < table_.size() + kBlockRows;
    charge_.set(held_bytes() * (may_double ? 2 : 1));
    return !keys_.empty() && charge_.should_spill() ? spill() : Result<>();
  }

  Result<> spill() {
    GRIDFOLD_TRY(hand_on(table_.sorted_groups(),
                         [&](const Batch& state) { return runs_.add(state, first_numbers(state.rows())); }));
    clear();
    return {};
  }

  void clear() {
    table_ = GroupTable(std::span(types_).first(keys_.size()));
    for (std::size_t i = 0; i < accumulators_.size(); ++i) accumulators_[i] = grouping_.aggregates[i].aggregate->make();
    charge_.set(0);
  }

  // A batch's worth from the front.
  RowNumbers take_some(RowNumbers& groups) const {
    const std::uint64_t fitting = 1 + std::uint64_t{table_.size()} * 2 * kBatchBytes / (held_bytes() + 1);
    const auto count = static_cast<std::size_t>(std::min<std::uint64_t>({fitting, kBatchRows, groups.size()}));
    return std::exchange(groups, groups.subspan(count)).first(count);
  }

  Result<> hand_on(RowNumbers groups, const BatchSink& sink) const {
    while (!groups.empty()) GRIDFOLD_TRY(sink(states(take_some(groups))));
    return {};
  }

  Result<> start_finishing() {
    if (keys_.empty()) GRIDFOLD_TRY(assign(1, nullptr));
    if (!runs_.empty()) {
      GRIDFOLD_TRY(spill());
      GRIDFOLD_ASSIGN(spilled_, runs_.merge());
    }
    unfinished_ = order_ = grouping_.ordered ? table_.sorted_groups() : first_numbers(table_.size());
    return {};
  }

  // Groups are numbered as they come, so these stay in order.
  Result<> load(const Batch& state) {
    clear();
    for (std::uint32_t first = 0; first < state.rows(); first += kBlockRows) GRIDFOLD_TRY(merge_block(state, first));
    return {};
  }

  Result<> load_spilled() {
    GRIDFOLD_TRY(spilled_->next().and_then([&](const Batch& state) { return load(state); }));
    unfinished_ = order_ = first_numbers(table_.size());
    return {};
  }

  Result<> merge_block(const Batch& state, std::uint32_t first) {
    const BatchSource source(state);
    for (std::uint32_t i = 0; i < keys_.size(); ++i) {
      GRIDFOLD_TRY(source.read(i, first, saved_keys_[i]));
      keys_[i] = &saved_keys_[i];
    }
    GRIDFOLD_ASSIGN(const auto assignment, assign(source.block_rows(first), nullptr));
    auto columns = std::span(state.columns).subspan(keys_.size());
    for (const auto& accumulator : accumulators_) {
      columns = accumulator->merge(columns, first, assignment.segments, assignment.groups);
    }
    return {};
  }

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

  [[nodiscard]] Batch states(RowNumbers groups) const {
    Batch batch;
    table_.append_keys(groups, batch);
    for (const auto& accumulator : accumulators_) accumulator->save(groups, batch);
    return batch;
  }

  const Grouping& grouping_;
  std::vector<Type> types_;
  GroupTable table_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
  MemoryCharge charge_;
  SortedRuns runs_;

  bool finishing_ = false;
  StreamPtr spilled_;
  std::vector<std::uint32_t> order_;
  RowNumbers latest_;
  RowNumbers unfinished_;  // The end of `order_`.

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

std::unique_ptr<Operator> make_operator(const Grouping& grouping, const Program& program, MemoryBudget& budget) {
  if (std::ranges::any_of(grouping.aggregates, &AggregateCall::is_listed))
    return make_listing(grouping, program, budget);
  return make_plain_grouping(grouping, program, budget);
}

std::unique_ptr<PlainGrouping> make_plain_grouping(const Grouping& grouping, const Program& program,
                                                   MemoryBudget& budget) {
  return std::make_unique<GroupingOperator>(grouping, program, budget);
}

}  // namespace gridfold::engine
