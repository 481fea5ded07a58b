#include "agent/sql/relation.hpp"

#include <algorithm>

namespace gridfold::sql {
namespace {

enum class JoinSide : std::uint8_t { neither, left, right, both };

JoinSide side_of(ExpressionId id, const JoinRows& join, const Terms& terms) {
  bool left = false;
  bool right = false;
  for (const ExpressionId slot : terms.slots_in(id)) {
    if (slot == join.right_row) return JoinSide::both;
    (join.is_right(slot, terms) ? right : left) = true;
  }
  return left && right ? JoinSide::both : left ? JoinSide::left : right ? JoinSide::right : JoinSide::neither;
}

void push_down(ExpressionId condition, Relation& relation, const Terms& terms) {
  Ids* filters = &relation.filters;
  for (auto operation = relation.operations.rbegin(); operation != relation.operations.rend(); ++operation) {
    auto* join = std::get_if<JoinRows>(&operation->what);
    if (join == nullptr) break;
    if (side_of(condition, *join, terms) != JoinSide::left) {
      if (join->outer) break;
      return join->add_condition(condition, terms);
    }
    filters = &operation->filters;
  }
  filters->push_back(condition);
}

}  // namespace

Order ascending(std::span<const ExpressionId> ids) {
  Order order;
  for (const ExpressionId id : ids) order.push_back({id});
  return order;
}

Order followed_by(Order first, const Order& then) {
  first.insert(first.end(), then.begin(), then.end());
  return first;
}

bool JoinRows::is_right(ExpressionId slot, const Terms& terms) const {
  const std::uint32_t number = terms.program()[slot].column;
  return number >= right_slots.begin && number < right_slots.end;
}

bool JoinRows::pairs(ExpressionId of_left, ExpressionId of_right, const Terms& terms) const {
  return side_of(of_left, *this, terms) == JoinSide::left && side_of(of_right, *this, terms) == JoinSide::right;
}

void JoinRows::add_condition(ExpressionId condition, const Terms& terms) {
  if (side_of(condition, *this, terms) == JoinSide::right) return right->filter(condition, terms);
  const engine::Expression& expression = terms.program()[condition];
  for (std::size_t first = 0; expression.calls("=") && first < 2; ++first) {
    const ExpressionId a = expression.arguments[first];
    const ExpressionId b = expression.arguments[1 - first];
    if (!pairs(a, b, terms)) continue;
    left_keys.push_back(a);
    return right_keys.push_back(b);
  }
  conditions.push_back(condition);
}

void Relation::filter(ExpressionId condition, const Terms& terms) {
  for (const ExpressionId part : terms.conjuncts(condition)) push_down(part, *this, terms);
}

void Relation::group(engine::Grouping grouping, Ids results) {
  const auto is_key = [&](ExpressionId id) { return std::ranges::count(grouping.keys, id) > 0; };
  const bool keeps_readings = !identity.empty() && std::ranges::all_of(identity, is_key) &&
                              std::ranges::none_of(operations, &Operation::is_join);
  if (!keeps_readings) identity = grouping.keys;
  order = ascending(grouping.keys);
  add(GroupRows{std::move(grouping), std::move(results)});
}

}  // namespace gridfold::sql
