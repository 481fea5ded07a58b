// GROUP BY with aggregates that need all of a group's values. It is several plain groupings: one of the groups, and
// for each such argument a list, which counts the rows of each group and value. So lists merge and spill as groups do.
// In the end all give their rows in the order of the keys, and are read side by side.
#include <algorithm>
#include <deque>

#include "agent/engine/aggregate.hpp"
#include "agent/engine/list_readers.hpp"
#include "agent/engine/operator.hpp"

namespace gridfold::engine {
namespace {

AggregateCall count_of(std::vector<ExpressionId> arguments, std::vector<ExpressionId> filters, const Program& program) {
  const Aggregate* count = find_overload(aggregates(), "count", program.types_of(arguments));
  return {count, std::move(arguments), std::move(filters)};
}

// A state has the keys, the number of a part, and each part's other columns. Those of the other parts are NULL.
class ListingOperator final : public Operator {
 public:
  ListingOperator(const Grouping& grouping, const Program& program, MemoryBudget& budget)
      : keys_(leading_keys(grouping.keys.size())), types_(column_types(grouping.output_types(program))) {
    Grouping& groups = parts_.emplace_back(Part{{.keys = grouping.keys, .ordered = true}}).grouping;
    for (const AggregateCall& call : grouping.aggregates) {
      const std::size_t output = keys_.size() + groups.aggregates.size();
      if (call.is_listed()) list_for(call, program).readers.emplace_back(output, make_list_reader(call, program));
      groups.aggregates.push_back(call.is_listed() ? count_of({call.arguments.back()}, call.filters, program) : call);
    }
    state_types_.assign(types_.begin(), types_.begin() + std::ssize(keys_));
    state_types_.push_back(Type::integer);
    for (Part& part : parts_) {
      part.state = make_operator(part.grouping, program, budget);
      const std::vector<Type> types = part.state->state_types();
      part.first_column = state_types_.size();
      part.columns = types.size() - keys_.size();
      state_types_.insert(state_types_.end(), types.begin() + std::ssize(keys_), types.end());
    }
  }

  Result<> consume(Evaluator& block, Mask mask) override {
    for (Part& part : parts_) {
      GRIDFOLD_ASSIGN(const std::optional<Mask> filtered, block.filter(part.filters, mask, mask_));
      if (filtered) GRIDFOLD_TRY(part.state->consume(block, *filtered));
    }
    return {};
  }

  [[nodiscard]] std::vector<Type> state_types() const override { return state_types_; }

  Result<> save(const BatchSink& sink) override {
    for (std::size_t number = 0; number < parts_.size(); ++number) {
      GRIDFOLD_TRY(parts_[number].state->save([&](const Batch& state) { return sink(widened(state, number)); }));
    }
    return {};
  }

  Result<> merge(const Batch& state) override {
    if (state.rows() == 0) return {};
    const auto number = static_cast<std::uint64_t>(state.columns[keys_.size()].integers[0]);
    if (number >= parts_.size()) return fail(Errc::corrupt, "a partial result does not fit its query");
    Part& part = parts_[static_cast<std::size_t>(number)];
    Batch own{{state.columns.begin(), state.columns.begin() + std::ssize(keys_)}};
    std::ranges::copy(std::span(state.columns).subspan(part.first_column, part.columns),
                      std::back_inserter(own.columns));
    return part.state->merge(own);
  }

  Result<> absorb(Operator& other) override {
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      GRIDFOLD_TRY(parts_[i].state->absorb(*static_cast<ListingOperator&>(other).parts_[i].state));
    }
    return {};
  }

  Result<Batch> next() override {
    GRIDFOLD_ASSIGN(const Batch groups, parts_.front().state->next());
    Batch out = groups;
    for (Part& list : parts_) {
      for (const auto& [output, reader] : list.readers) out.columns[output] = {.type = types_[output]};
      for (std::size_t group = 0; !list.readers.empty() && group < groups.rows(); ++group) {
        GRIDFOLD_TRY(read_list(list, groups, group, out));
      }
    }
    return out;
  }

  [[nodiscard]] std::uint64_t bytes() const override {
    std::uint64_t bytes = 0;
    for (const Part& part : parts_) bytes += part.state->bytes();
    return bytes;
  }

 private:
  struct Part {
    Grouping grouping;
    std::vector<ExpressionId> filters;
    std::unique_ptr<Operator> state;
    std::size_t first_column = 0;
    std::size_t columns = 0;

    // Of a list. Each reader replaces an output that counts its values.
    std::vector<std::pair<std::size_t, std::unique_ptr<ListReader>>> readers;
    Batch entries;
    std::size_t next_entry = 0;
  };

  Part& list_for(const AggregateCall& call, const Program& program) {
    std::vector<ExpressionId> keys = parts_.front().grouping.keys;
    keys.push_back(call.arguments.back());
    for (Part& part : parts_) {
      if (part.grouping.keys == keys && part.filters == call.filters) return part;
    }
    return parts_.emplace_back(Part{{std::move(keys), {count_of({}, {}, program)}, true}, call.filters});
  }

  [[nodiscard]] Batch widened(const Batch& state, std::size_t number) const {
    Batch wide = empty_batch(state_types_);
    std::copy_n(state.columns.data(), keys_.size(), wide.columns.data());
    wide.columns[keys_.size()].integers.assign(state.rows(), static_cast<std::int64_t>(number));
    std::copy_n(&state.columns[keys_.size()], parts_[number].columns, &wide.columns[parts_[number].first_column]);
    for (Column& column : wide.columns) {
      if (column.size() == 0) append_null(column, state.rows());
    }
    return wide;
  }

  Result<> read_list(Part& list, const Batch& groups, std::size_t group, Batch& out) const {
    for (const auto& [output, reader] : list.readers) reader->start_group(groups.columns[output].integers[group]);
    for (;; ++list.next_entry) {
      if (list.next_entry == list.entries.rows()) {
        GRIDFOLD_ASSIGN(list.entries, list.state->next());
        list.next_entry = 0;
      }
      if (list.entries.rows() == 0 || compare_rows(list.entries, list.next_entry, groups, group, keys_) > 0) break;
      const Cell value{&list.entries.columns[keys_.size()], list.next_entry};
      if (value.is_null()) continue;
      for (const auto& [output, reader] : list.readers)
        reader->add(value, list.entries.columns.back().integers[value.row]);
    }
    for (const auto& [output, reader] : list.readers) GRIDFOLD_TRY(reader->finish_group(out.columns[output]));
    return {};
  }

  std::vector<SortKey> keys_;
  std::vector<Type> types_;
  std::vector<Type> state_types_;
  std::deque<Part> parts_;  // The groups, then the lists.
  Lanes<std::int64_t> mask_;
};

}  // namespace

std::unique_ptr<Operator> make_listing(const Grouping& grouping, const Program& program, MemoryBudget& budget) {
  return std::make_unique<ListingOperator>(grouping, program, budget);
}

}  // namespace gridfold::engine
