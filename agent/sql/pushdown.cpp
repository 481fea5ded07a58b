#include "agent/sql/pushdown.hpp"

#include <algorithm>

namespace gridfold::sql {
namespace {

std::size_t leading_lookups(const Relation& relation);

// Whether any node can compute it by itself.
bool is_self_contained(const Relation& relation) {
  return relation.reference &&
         std::ranges::none_of(std::span(relation.operations).subspan(leading_lookups(relation)), &Operation::is_join);
}

std::size_t leading_lookups(const Relation& relation) {
  const auto is_lookup = [](const Operation& operation) {
    const auto* join = std::get_if<JoinRows>(&operation.what);
    return join != nullptr && !join->appends && is_self_contained(*join->right);
  };
  return static_cast<std::size_t>(std::ranges::find_if_not(relation.operations, is_lookup) -
                                  relation.operations.begin());
}

struct FoundBound {
  ExpressionId probe = 0;
  ExpressionId limit = 0;
  bool is_low = false;
  engine::Lookup::Bound bound;
};

// A comparison of the left side with the right, perhaps OR a test of the latter for NULL.
std::optional<FoundBound> bound_in(ExpressionId condition, const JoinRows& join, const Terms& terms) {
  const engine::Program& program = terms.program();
  const engine::Expression& test = program[condition];
  const bool below = test.calls("<") || test.calls("<=");
  const bool compares = below || test.calls(">") || test.calls(">=");
  for (std::size_t first = 0; (compares || test.calls("OR")) && first < 2; ++first) {
    const ExpressionId a = test.arguments[first];
    const ExpressionId b = test.arguments[1 - first];
    if (compares && program[a].type != ValueType::text && join.pairs(a, b, terms))
      return FoundBound{a, b, below == (first == 1), {.strict = test.calls("<") || test.calls(">")}};
    if (compares || !program[b].calls("IS NULL")) continue;
    if (auto found = bound_in(a, join, terms); found && found->limit == program[b].arguments[0]) {
      found->bound.open = true;
      return found;
    }
  }
  return std::nullopt;
}

bool rises_with(ExpressionId id, ExpressionId time, const engine::Program& program) {
  return id == time || (program[id].calls("$bucket") && rises_with(program[id].arguments.back(), time, program));
}

// The slots of a table's columns that say where a series lies.
struct SeriesFields {
  explicit SeriesFields(const Relation& relation) {
    const std::vector<Field> fields = relation.table->fields();
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (std::ranges::count(relation.table->key, fields[i]) > 0) key.push_back(relation.fields[i]);
      if (fields[i].name == kTimeColumn) time = relation.fields[i];
      if (fields[i].name == kNodeColumn) node = relation.fields[i];
    }
  }

  // Part of a key often names a series by itself, as a meter does without its feeder. The run will tell.
  [[nodiscard]] bool are_named_by(const Ids& ids) const {
    return key == Ids{node} || std::ranges::find_first_of(ids, key) != ids.end();
  }

  Ids key;
  ExpressionId time = ~0U;
  ExpressionId node = 0;
};

// Whether the operation that comes next leaves fewer rows. Where none does, it is the relation's last filters.
bool reduces(std::span<const Operation> next, const Relation& relation) {
  if (next.empty()) return !relation.filters.empty();
  return std::holds_alternative<GroupRows>(next[0].what) || std::holds_alternative<LimitRows>(next[0].what);
}

}  // namespace

RangeJoin as_lookup(const JoinRows& join, const Terms& terms) {
  RangeJoin out{{.keys = join.left_keys, .outer = join.outer}, join.right_keys};
  engine::Lookup& lookup = out.lookup;
  for (const ExpressionId condition : join.conditions) {
    const std::optional<FoundBound> found = bound_in(condition, join, terms);
    if (!found || (lookup.has_range() && found->probe != lookup.probe) || (found->is_low ? lookup.low : lookup.high)) {
      lookup.conditions.push_back(condition);
      continue;
    }
    lookup.probe = found->probe;
    (found->is_low ? lookup.low : lookup.high) = found->bound;
    out.right_leading.insert(out.right_leading.end() - (found->is_low && lookup.high ? 1 : 0), found->limit);
  }
  return out;
}

Pushdown::Pushdown(const Relation& relation, const Terms& terms) : lookups(leading_lookups(relation)) {
  std::span<const Operation> rest = std::span(relation.operations).subspan(lookups);
  if (relation.table == nullptr || rest.empty()) return;
  const SeriesFields fields(relation);
  if (const auto* group = std::get_if<GroupRows>(&rest[0].what)) {
    const Ids& keys = group->grouping.keys;
    const auto rises = [&](ExpressionId key) { return rises_with(key, fields.time, terms.program()); };
    if (!reduces(rest.subspan(1), relation) || !fields.are_named_by(keys) || std::ranges::count_if(keys, rises) != 1)
      return;
    nested = rest.data();
    nested_time = *std::ranges::find_if(keys, rises);
    return;
  }
  const auto* first = std::get_if<WindowRows>(&rest[0].what);
  if (first == nullptr) return;
  if (reduces(rest.subspan(1), relation) && fields.are_named_by(first->windowing.partition) &&
      first->windowing.order == Order{{fields.time}} && engine::bounded_reach(first->windowing, terms.program())) {
    nested = rest.data();
  }
  series = fields.key;
  series.push_back(fields.node);
  const Operation* last = nullptr;
  for (; !rest.empty() && std::holds_alternative<WindowRows>(rest[0].what); rest = rest.subspan(1)) {
    const Ids& partition = std::get<WindowRows>(rest[0].what).windowing.partition;
    std::erase_if(series, [&](ExpressionId id) { return std::ranges::count(partition, id) == 0; });
    last = rest.data();
  }
  if (!series.empty() && reduces(rest, relation)) last_series_window = last;
}

}  // namespace gridfold::sql
