// GROUP BY with aggregates that need all of a group's values. It is several plain groupings: one of the groups, and
// for each such argument a list, which counts the rows of each group and value. So lists merge and spill as groups do.
// In the end all give their rows in the order of the keys, and are read side by side.
#include <algorithm>
#include <deque>

#include "agent/engine/aggregate.hpp"
#include "agent/engine/composite.hpp"
#include "agent/engine/list_readers.hpp"

namespace gridfold::engine {
namespace {

AggregateCall count_of(std::vector<ExpressionId> arguments, std::vector<ExpressionId> filters, const Program& program) {
  const Aggregate* count = find_overload(aggregates(), "count", program.types_of(arguments));
  return {count, std::move(arguments), std::move(filters)};
}

class ListingOperator final : public CompositeOperator {
 public:
  ListingOperator(const Grouping& grouping, const Program& program, MemoryBudget& budget)
      : CompositeOperator(grouping.keys.size()),
        keys_(leading_keys(grouping.keys.size())),
        types_(column_types(grouping.output_types(program))) {
    Grouping& groups = parts_.emplace_back(Part{{.keys = grouping.keys, .ordered = true}}).grouping;
    for (const AggregateCall& call : grouping.aggregates) {
      const std::size_t output = keys_.size() + groups.aggregates.size();
      if (call.is_listed()) list_for(call, program).readers.emplace_back(output, make_list_reader(call, program));
      groups.aggregates.push_back(call.is_listed() ? count_of({call.arguments.back()}, call.filters, program) : call);
    }
    for (Part& part : parts_) part.state = &add_part(make_operator(part.grouping, program, budget));
  }

  Result<> consume(Evaluator& block, Mask mask) override {
    for (Part& part : parts_) {
      GRIDFOLD_ASSIGN(const std::optional<Mask> filtered, block.filter(part.filters, mask, mask_));
      if (filtered) GRIDFOLD_TRY(part.state->consume(block, *filtered));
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

 private:
  struct Part {
    Grouping grouping;
    std::vector<ExpressionId> filters;
    Operator* state = nullptr;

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
  std::deque<Part> parts_;  // The groups, then the lists.
  Lanes<std::int64_t> mask_;
};

}  // namespace

std::unique_ptr<Operator> make_listing(const Grouping& grouping, const Program& program, MemoryBudget& budget) {
  return std::make_unique<ListingOperator>(grouping, program, budget);
}

}  // namespace gridfold::engine
