// Cuts a relation into steps. It carries only the columns that are read later, and sorts only where the rows are not
// yet in the order that is needed.
#include <algorithm>

#include "agent/sql/pushdown.hpp"
#include "agent/sql/step_builder.hpp"
#include "schema/limits.hpp"

namespace gridfold::sql {
namespace {

constexpr ExpressionId kUnread = ~0U;  // In a layout, a column that no later expression means.

template <class T>
std::uint32_t position_or_add(std::vector<T>& list, const T& value) {
  const auto position = static_cast<std::uint32_t>(std::ranges::find(list, value) - list.begin());
  if (position == list.size()) list.push_back(value);
  return position;
}

// Expressions that are read, with all their parts.
class Demand {
 public:
  explicit Demand(const engine::Program& program) : program_(&program), read_(program.size()) {}

  [[nodiscard]] bool has(ExpressionId id) const { return id != kUnread && read_[id]; }

  void add(const Ids& ids) {
    for (const ExpressionId id : ids) {
      if (read_[id]) continue;
      read_[id] = true;
      add((*program_)[id].arguments);
    }
  }
  void add(const Order& order) {
    for (const engine::SortKey& key : order) add(Ids{key.output});
  }
  void add(const LimitRows& limit) { add(limit.order); }
  void add(const FillRows& /*fill*/) {}
  void add(const JoinRows& join) {
    add(join.left_keys);
    add(join.conditions);
  }
  void add(const GroupRows& group) {
    add(group.grouping.keys);
    for (std::size_t i = 0; i < group.results.size(); ++i) {
      if (!wants(group, i)) continue;
      add(group.grouping.aggregates[i].arguments);
      add(group.grouping.aggregates[i].filters);
    }
  }
  void add(const WindowRows& window) {
    if (!wants(window)) return;
    add(window.windowing.expressions());
    add(window.ties);
  }

  // A grouping needs a key or an aggregate.
  [[nodiscard]] bool wants(const GroupRows& group, std::size_t aggregate) const {
    return has(group.results[aggregate]) || (aggregate == 0 && group.grouping.keys.empty());
  }
  [[nodiscard]] bool wants(const WindowRows& window) const {
    return std::ranges::any_of(window.results, [&](ExpressionId id) { return has(id); });
  }

 private:
  const engine::Program* program_;
  std::vector<bool> read_;
};

class Lowering {
 public:
  Lowering(const Relation& relation, const Terms& terms)
      : relation_(relation), terms_(terms), program_(terms.program()), layout_(relation.fields) {
    if (relation.table != nullptr) query_.plan.table = relation.table->name;
    query_.plan.reference = relation.reference;
    query_.plan.zone = terms.zone().name();
  }

  // The plan gives `leading`, and then those of the relation's columns that `later` reads.
  Result<engine::QueryPlan> run(const Ids& leading, const Order& order, const Demand& later) {
    std::span<const Operation> operations = relation_.operations;
    Operation last{relation_.filters, LimitRows{order}};
    const auto* limit = operations.empty() ? nullptr : std::get_if<LimitRows>(&operations.back().what);
    if (limit != nullptr && limit->order == order && last.filters.empty()) {
      last = operations.back();
      operations = operations.first(operations.size() - 1);
    }
    std::vector<Demand> demands = demands_after(operations, last, leading, later);
    for (const Operation& operation : operations) {
      std::ranges::copy(operation.filters, std::back_inserter(filters_));
      nests_ = &operation == pushdown_.nested;
      GRIDFOLD_TRY(std::visit([&](const auto& what) { return add(what, demands.back()); }, operation.what));
      if (&operation == pushdown_.last_series_window) end_whole_series();
      demands.pop_back();
    }
    std::ranges::copy(last.filters, std::back_inserter(filters_));
    GRIDFOLD_TRY(select(leading, std::get<LimitRows>(last.what), later));
    query_.plan.names.resize(layout_.size());
    query_.plan.nested = may_nest_ && engine::can_nest(query_.plan);
    if (whole_series_ && engine::can_finish_series(query_.plan, *whole_series_))
      query_.plan.whole_series = whole_series_;
    return std::move(query_);
  }

 private:
  // For each operation, from the last to the first.
  static std::vector<Demand> demands_after(std::span<const Operation> operations, const Operation& last,
                                           const Ids& leading, Demand demand) {
    std::vector<Demand> demands;
    demand.add(leading);
    for (std::size_t index = operations.size(); index > 0; --index) {
      const Operation& next = index == operations.size() ? last : operations[index];
      std::visit([&](const auto& what) { demand.add(what); }, next.what);
      demand.add(next.filters);
      demands.push_back(demand);
    }
    return demands;
  }

  StepBuilder next_step() {
    return {program_, [this](ExpressionId id) -> std::optional<std::uint32_t> {
              const auto position = static_cast<std::uint32_t>(std::ranges::find(layout_, id) - layout_.begin());
              if (position == layout_.size()) return std::nullopt;
              if (!query_.plan.steps.empty()) return position;
              if (position < fields_.size()) return position_or_add(query_.plan.columns, fields_[position]);
              return static_cast<std::uint32_t>(query_.plan.columns.size() + position - fields_.size());
            }};
  }

  Result<> finish(StepBuilder& step, decltype(engine::Step::operation) operation, Ids layout) {
    if (query_.plan.steps.empty()) {
      for (engine::Lookup& lookup : query_.plan.lookups) step.copy_in_place(lookup);
      first_layout_ = layout;
    }
    GRIDFOLD_ASSIGN(engine::Step finished, std::move(step).finish(std::move(operation), std::exchange(filters_, {})));
    query_.plan.steps.push_back(std::move(finished));
    layout_ = std::move(layout);
    group_keys_.reset();
    if (query_.plan.steps.size() <= engine::kMaxSteps) return {};
    return fail(Errc::limit, "the query has more than {} groupings, sorts, windows and joins: simplify it",
                engine::kMaxSteps);
  }

  // The columns at hand that are read later. A step gives at least one.
  [[nodiscard]] Ids carried(Ids leading, const Demand& later) const {
    for (const ExpressionId id : layout_) {
      if (later.has(id)) position_or_add(leading, id);
    }
    return leading.empty() ? Ids{terms_.placeholder()} : leading;
  }

  // Without what cannot matter, and empty where the rows are in that order already, or can be had so.
  Order still_to_sort(const Order& wanted) {
    Order order;
    for (const engine::SortKey& key : wanted) {
      const bool constant = program_[key.output].kind == engine::Expression::Kind::constant;
      if (!constant && std::ranges::count(order, key.output, &engine::SortKey::output) == 0) order.push_back(key);
    }
    const auto follows = [&](const Order& known) {
      const auto [rest, known_rest] = std::ranges::mismatch(order, known);
      return rest == order.end() || known_rest == known.end();
    };
    if (order.empty() || (sorted_ && follows(*sorted_))) return {};
    if (!group_keys_ || !follows(*group_keys_)) return order;
    std::get<engine::Grouping>(query_.plan.steps.back().operation).ordered = true;
    sorted_ = group_keys_;
    return {};
  }

  // `rows.order` leaves no ties, or else the caller forgets `sorted_`.
  Result<> select(const Ids& leading, const LimitRows& rows, const Demand& later) {
    Ids layout = carried(leading, later);
    StepBuilder step = next_step();
    engine::Selection selection{
        step.copy(layout), static_cast<std::uint32_t>(layout.size()), {}, rows.offset, rows.limit};
    const Order order = still_to_sort(rows.order);
    if (!order.empty()) sorted_ = order;
    for (engine::SortKey key : step.copy(order)) {
      key.output = position_or_add(selection.outputs, key.output);
      selection.order.push_back(key);
    }
    if (selection.outputs.size() > kMaxColumns) {
      return fail(Errc::limit, "a result has at most {} columns, counting those that order it", kMaxColumns);
    }
    std::ranges::replace_if(layout, [&](ExpressionId id) { return std::ranges::count(layout_, id) == 0; }, kUnread);
    return finish(step, std::move(selection), std::move(layout));
  }

  // Sees to it that the next step's input is in order, and that it is not the first step.
  Result<> sort(const Order& order, Demand later) {
    if (!query_.plan.steps.empty() && still_to_sort(order).empty()) return {};
    later.add(order);
    return select({}, {order}, later);
  }

  // The step that comes next is the last on the nodes, and must put their rows in order itself.
  void end_whole_series() {
    if (query_.plan.steps.empty()) return;
    engine::WholeSeries series{static_cast<std::uint32_t>(query_.plan.steps.size() + 1)};
    for (const ExpressionId id : pushdown_.series) series.keys.push_back(position_or_add(first_layout_, id));
    whole_series_ = std::move(series);
    sorted_.reset();
  }

  Result<> add(const LimitRows& limit, const Demand& later) { return select({}, limit, later); }

  Result<> add(const GroupRows& group, const Demand& later) {
    StepBuilder step = next_step();
    Ids layout = group.grouping.keys;
    may_nest_ |= nests_;
    if (nests_) std::ranges::stable_partition(layout, [&](ExpressionId key) { return key != pushdown_.nested_time; });
    engine::Grouping grouping{.keys = step.copy(layout), .ordered = nests_};
    for (std::size_t i = 0; i < group.results.size(); ++i) {
      if (!later.wants(group, i)) continue;
      grouping.aggregates.push_back(step.copy(group.grouping.aggregates[i]));
      layout.push_back(group.results[i]);
    }
    GRIDFOLD_TRY(finish(step, std::move(grouping), std::move(layout)));
    sorted_.reset();
    if (!nests_) group_keys_ = ascending(group.grouping.keys);
    return {};
  }

  Result<> add(const WindowRows& window, const Demand& later) {
    if (!later.wants(window)) return {};
    const engine::Windowing& wanted = window.windowing;
    Demand before = later;
    before.add(wanted.expressions());
    GRIDFOLD_TRY(sort(followed_by(followed_by(ascending(wanted.partition), wanted.order), window.ties), before));
    StepBuilder step = next_step();
    Ids layout = carried({}, later);
    engine::Windowing windowing{step.copy(layout), step.copy(wanted.partition), step.copy(wanted.order)};
    for (const engine::WindowCall& call : wanted.calls) windowing.calls.push_back(step.copy(call));
    layout.insert(layout.end(), window.results.begin(), window.results.end());
    if (nests_) {
      may_nest_ = true;
      sorted_.reset();
    }
    return finish(step, std::move(windowing), std::move(layout));
  }

  Result<> add(const FillRows& rows, const Demand& later) {
    GRIDFOLD_TRY(sort(ascending(rows.fill.outputs), later));
    StepBuilder step = next_step();
    Ids layout = carried(rows.fill.outputs, later);
    engine::GapFill fill = rows.fill;
    fill.outputs = step.copy(layout);
    return finish(step, std::move(fill), std::move(layout));
  }

  // The columns of lookups come after the table's, so the first settles which of those are read.
  Result<> add_lookup(const JoinRows& rows, Demand later) {
    RangeJoin join = as_lookup(rows, terms_);
    later.add(join.lookup.conditions);
    Lowering right(*rows.right, terms_);
    GRIDFOLD_ASSIGN(engine::QueryPlan right_side, right.run(join.right_leading, rows.right->order, later));
    join.lookup.right = std::make_shared<const engine::Plan>(std::move(right_side.plan));
    query_.plan.lookups.push_back(std::move(join.lookup));
    later.add(rows);
    later.add(filters_);
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (later.has(layout_[i])) position_or_add(query_.plan.columns, fields_[i]);
    }
    add_columns(right, rows);
    return {};
  }

  void add_columns(const Lowering& right, const JoinRows& rows) {
    layout_.insert(layout_.end(), right.layout_.begin(), right.layout_.end());
    layout_.push_back(rows.right_row);
  }

  Result<> add(const JoinRows& rows, Demand later) {
    if (query_.plan.lookups.size() < pushdown_.lookups) return add_lookup(rows, std::move(later));
    later.add(rows.conditions);
    Lowering right(*rows.right, terms_);
    GRIDFOLD_ASSIGN(engine::QueryPlan right_side,
                    right.run(rows.right_keys, followed_by(ascending(rows.right_keys), rows.right->order), later));
    GRIDFOLD_TRY(select(rows.left_keys, {ascending(rows.left_keys)}, later));
    sorted_.reset();
    engine::Join join{static_cast<std::uint32_t>(rows.left_keys.size()), query_.plan.steps.back().output_types(),
                      right_side.plan.steps.back().output_types(), rows.outer, rows.appends};
    query_.right_sides.push_back(std::move(right_side));
    add_columns(right, rows);
    filters_ = rows.conditions;
    StepBuilder step = next_step();
    return finish(step, std::move(join), layout_);
  }

  const Relation& relation_;
  const Terms& terms_;
  const engine::Program& program_;
  const std::vector<Field> fields_ = relation_.reference ? relation_.reference->fields : relation_.table->fields();
  const Pushdown pushdown_{relation_, terms_};
  engine::QueryPlan query_;
  bool nests_ = false;  // Of the operation at hand.
  bool may_nest_ = false;
  std::optional<engine::WholeSeries> whole_series_;
  Ids first_layout_;

  // Of the rows that the steps so far give.
  Ids layout_;
  Ids filters_;  // Which the next step applies.
  std::optional<Order> sorted_;
  std::optional<Order> group_keys_;  // Where the last step is a grouping.
};

}  // namespace

Result<engine::QueryPlan> lower(const Relation& relation, const Terms& terms) {
  Ids outputs;
  for (const NamedColumn& column : relation.columns) outputs.push_back(column.id);
  GRIDFOLD_ASSIGN(engine::QueryPlan query,
                  Lowering(relation, terms).run(outputs, relation.order, Demand(terms.program())));
  std::ranges::transform(relation.columns, query.plan.names.begin(), &NamedColumn::name);
  return query;
}

}  // namespace gridfold::sql
