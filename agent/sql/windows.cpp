// OVER: named windows, frames, and the operations that compute the calls.
#include <algorithm>

#include "agent/engine/window_function.hpp"
#include "agent/sql/binder.hpp"

namespace gridfold::sql {
namespace {

using EdgeKind = engine::FrameEdge::Kind;

// The parser's bits of a frame's options. Those of its end are one place above those of its start.
constexpr int kFrameOfRows = 0x4;
constexpr int kFrameOfGroups = 0x8;
constexpr int kStartsAtCurrentRow = 0x200;
constexpr int kStartsBefore = 0x800;
constexpr int kStartsAfter = 0x2000;
constexpr int kFrameExcludes = 0x38000;

}  // namespace

Result<Binder::WindowClauses> Binder::clauses_of(const PgQuery__WindowDef& written, Nodes in_sight) const {
  const bool only_a_name = *written.name != '\0' && in_sight.size() == named_windows.size();
  const std::string_view base = only_a_name ? written.name : written.refname;
  WindowClauses clauses;
  if (!base.empty()) {
    const auto named = std::ranges::find_if(in_sight, [&](const Node* node) { return node->window_def->name == base; });
    if (named == in_sight.end())
      return query_.fail_at(written.location, Errc::bad_input, "there is no window {}", base);
    GRIDFOLD_ASSIGN(clauses, clauses_of(*(*named)->window_def, {in_sight.begin(), named}));
    if (only_a_name) return clauses;
    const bool has_frame = (clauses.frame->frame_options & 1) != 0;
    if (has_frame || written.n_partition_clause > 0 || (written.n_order_clause > 0 && !clauses.order.empty())) {
      return query_.fail_at(written.location, Errc::bad_input,
                            "a window can only add an order and a frame that {} lacks", base);
    }
  }
  if (written.n_partition_clause > 0) clauses.partition = {written.partition_clause, written.n_partition_clause};
  if (written.n_order_clause > 0) clauses.order = {written.order_clause, written.n_order_clause};
  clauses.frame = &written;
  if ((written.frame_options & (kFrameOfGroups | kFrameExcludes)) == 0) return clauses;
  return query_.unsupported(query_.find({"groups", "exclude"}, written.location));
}

Result<engine::FrameEdge> Binder::bind_edge(const PgQuery__WindowDef& frame, bool is_end, const Order& order) {
  const int options = frame.frame_options >> (is_end ? 1 : 0);
  const bool of_rows = (frame.frame_options & kFrameOfRows) != 0;
  if ((options & kStartsAtCurrentRow) != 0) return engine::FrameEdge{of_rows ? EdgeKind::rows : EdgeKind::peers};
  if ((options & (kStartsBefore | kStartsAfter)) == 0) return engine::FrameEdge{EdgeKind::partition};

  const Node& offset = *(is_end ? frame.end_offset : frame.start_offset);
  const Place place = is_interval(offset) ? place_of(*offset.type_cast->arg) : place_of(offset);
  const std::int64_t sign = (options & kStartsBefore) != 0 ? -1 : 1;
  const auto refuse = [&](std::string_view why) { return query_.fail_at(place, Errc::bad_input, "{}", why); };
  constexpr std::string_view kFromZero = "a frame takes a constant from 0 up";
  if (of_rows) {
    GRIDFOLD_ASSIGN(const auto count, bind_count(&offset));
    if (!count) return refuse(kFromZero);
    return engine::FrameEdge{EdgeKind::rows, sign * std::min(static_cast<std::int64_t>(*count), engine::kMaxFrameRows)};
  }
  if (order.size() != 1) return refuse("RANGE with a distance needs exactly one key in ORDER BY");
  const Term key{order[0].output, place};
  const std::int64_t direction = order[0].descending ? -sign : sign;
  Result<Term> edge;
  if (terms_.type_of(key) == ValueType::timestamp) {
    GRIDFOLD_ASSIGN(const Interval distance, read_interval(offset));
    if (distance.months < 0 || distance.days < 0 || distance.nanos < 0) return refuse(kFromZero);
    edge = bind_shift(key, offset, direction, place);
  } else {
    GRIDFOLD_ASSIGN(const Term distance, bind_as(offset, terms_.type_of(key)));
    const Constant* known = terms_.constant_of(distance);
    if (known == nullptr || known->null || known->bits < 0) return refuse(kFromZero);
    edge = terms_.call(direction < 0 ? "-" : "+", {key, distance}, place);
  }
  return edge.map([](const Term& term) { return engine::FrameEdge{.kind = EdgeKind::value, .value = term.id}; });
}

Result<Term> Binder::filtered(const Result<Term>& value, const Node* filter, Place place) {
  return filter == nullptr ? value : terms_.call("if", {bind_condition(*filter), value, terms_.null(place)}, place);
}

Result<Term> Binder::bind_window(std::string_view name, const PgQuery__FuncCall& call) {
  const Place place = call.location;
  GRIDFOLD_TRY(only_fields(call.base, {"funcname", "args", "agg_star", "agg_filter", "over"}, query_, place));
  const bool aggregates = has_name(engine::aggregates(), name);
  if (!aggregates && !has_name(engine::window_functions(), name))
    return query_.unsupported(place, fmt::format("{} over a window", name));
  if (!aggregates && call.agg_filter != nullptr) return query_.unsupported(query_.find({"filter"}, place));

  Arguments arguments = bind_all({call.args, call.n_args});
  if (call.agg_filter != nullptr) {
    if (arguments.empty() && name == "count") arguments.push_back(terms_.integer(1, place));
    for (Result<Term>& argument : arguments) argument = filtered(argument, call.agg_filter, place);
  }
  Window window;
  GRIDFOLD_ASSIGN(window.call, terms_.window_call(name, arguments, place));
  GRIDFOLD_ASSIGN(const WindowClauses clauses, clauses_of(*call.over, named_windows));
  GRIDFOLD_ASSIGN(const std::vector<Term> partition, all_bound(bind_all(clauses.partition)));
  for (const Term& key : partition) window.partition.push_back(key.id);
  for (const Node* item : clauses.order) {
    GRIDFOLD_ASSIGN(const Term key, bind(*item->sort_by->node));
    if (std::ranges::count(window.order, key.id, &engine::SortKey::output) > 0) continue;
    GRIDFOLD_ASSIGN(window.order.emplace_back(), sort_key(key, *item->sort_by));
  }
  GRIDFOLD_ASSIGN(window.call.start, bind_edge(*clauses.frame, false, window.order));
  GRIDFOLD_ASSIGN(window.call.end, bind_edge(*clauses.frame, true, window.order));
  return add_window(std::move(window), place);
}

Result<Term> Binder::add_window(Window window, Place place) {
  const auto parts = [](const Window& of) { return std::tie(of.reach, of.partition, of.order, of.call); };
  auto known = std::ranges::find_if(windows_, [&](const Window& other) { return parts(other) == parts(window); });
  if (known == windows_.end()) {
    if (windows_.size() == engine::kMaxAggregates) {
      return query_.fail_at(place, Errc::limit, "a query has at most {} window calls: split it",
                            engine::kMaxAggregates);
    }
    GRIDFOLD_ASSIGN(window.result, terms_.result_slot(window.call.signature(), window.call.arguments, place));
    known = windows_.insert(known, std::move(window));
  }
  return mentions_.emplace_back(NamedTerm{.term = {known->result.id, place}}).term;
}

// Calls over the same partitions and order share one operation.
void Binder::add_windows(Relation& relation, bool before_grouping) const {
  std::vector<WindowRows> operations;
  for (const Window& window : windows_) {
    if (window.precedes_grouping() != before_grouping) continue;
    auto shared = std::ranges::find_if(operations, [&](const WindowRows& known) {
      return known.windowing.partition == window.partition && known.windowing.order == window.order;
    });
    if (shared == operations.end())
      shared = operations.insert(shared, {{{}, window.partition, window.order}, {}, relation.order});
    shared->windowing.calls.push_back(window.call);
    shared->results.push_back(window.result.id);
  }
  for (WindowRows& operation : operations) relation.add(std::move(operation));
}

}  // namespace gridfold::sql
