#include "agent/engine/nesting.hpp"

#include <algorithm>

#include "agent/engine/window_function.hpp"

namespace gridfold::engine {
namespace {

constexpr std::int64_t kMaxNestedReach = 256;  // Four times as many rows of each batch are edges.

Failure splits_overlap() {
  return fail(Errc::bad_input, "splits overlap in a series, so it cannot be finished in parts");
}

Selection span_list(std::span<const ExpressionId> outputs, std::span<const std::uint32_t> columns) {
  Selection spans{.order = leading_keys(columns.size() + 1)};
  for (const std::uint32_t column : columns) spans.outputs.push_back(outputs[column]);
  spans.outputs.push_back(spans.outputs.back());
  return spans;
}

std::optional<std::int64_t> reach_of(const WindowCall& call, const Program& program) {
  const auto reach = call.function != nullptr ? call.function->reach : WindowFunction::Reach::frame;
  if (reach == WindowFunction::Reach::distance) {
    if (call.arguments.size() == 1) return 1;
    const Expression& distance = program[call.arguments[1]];
    if (distance.kind != Expression::Kind::constant) return std::nullopt;
    return std::abs(std::max(distance.constant.bits, -kMaxFrameRows));
  }
  const bool of_rows = call.start.kind == FrameEdge::Kind::rows && call.end.kind == FrameEdge::Kind::rows;
  if (reach != WindowFunction::Reach::frame || !of_rows) return std::nullopt;
  return std::max(std::abs(call.start.rows), std::abs(call.end.rows));
}

bool nests_groups(const Step& first, const Step& second) {
  const auto& inner = std::get<Grouping>(first.operation);
  return second.reduces() && inner.ordered && !inner.keys.empty() &&
         std::ranges::none_of(inner.aggregates, &AggregateCall::is_listed) &&
         first.program[inner.keys.back()].type == ValueType::timestamp;
}

bool nests_windows(const Step& first, const Step& second, const Step& outer) {
  const auto& sort = std::get<Selection>(first.operation);
  const auto* windowing = std::get_if<Windowing>(&second.operation);
  if (!outer.reduces() || windowing == nullptr || !second.filters.empty() || sort.limit != kNoLimit ||
      sort.offset != 0 || sort.order.size() <= windowing->partition.size() ||
      !bounded_reach(*windowing, second.program)) {
    return false;
  }
  for (std::size_t i = 0; i < windowing->partition.size(); ++i) {
    const Expression& key = second.program[windowing->partition[i]];
    if (key.kind != Expression::Kind::column || key.column != sort.order[i].output) return false;
  }
  const SortKey& time = sort.order[windowing->partition.size()];
  return time == SortKey{time.output} && first.program[sort.outputs[time.output]].type == ValueType::timestamp;
}

}  // namespace

std::optional<std::uint32_t> bounded_reach(const Windowing& windowing, const Program& program) {
  std::int64_t widest = 1;
  for (const WindowCall& call : windowing.calls) widest = std::max(widest, reach_of(call, program).value_or(INT64_MAX));
  return widest <= kMaxNestedReach ? std::optional(static_cast<std::uint32_t>(widest)) : std::nullopt;
}

bool can_nest(const Plan& plan) {
  const std::vector<Step>& steps = plan.steps;
  if (std::holds_alternative<Grouping>(steps[0].operation)) return steps.size() > 1 && nests_groups(steps[0], steps[1]);
  return steps.size() > 2 && nests_windows(steps[0], steps[1], steps[2]);
}

std::size_t steps_on_nodes(const Plan& plan) {
  if (!plan.nested) return plan.whole_series ? plan.whole_series->steps : 1;
  return std::holds_alternative<Grouping>(plan.steps[0].operation) ? 2 : 3;
}

Nesting::Nesting(const Plan& plan, std::span<const ExpressionId> outputs, std::vector<std::uint32_t> columns,
                 const Zone& zone, MemoryBudget& budget)
    : CompositeOperator(0),
      columns_(std::move(columns)),
      span_list_(span_list(outputs, columns_)),
      intake_(plan.steps[steps_on_nodes(plan) - 1], zone),
      outer_(add_part(make_operator(plan.steps[steps_on_nodes(plan) - 1], budget))),
      spans_(add_part(make_operator(span_list_, plan.steps[0].program, budget))) {
  for (const std::uint32_t column : std::span(columns_).first(columns_.size() - 1)) series_keys_.push_back({column});
}

Result<> Nesting::add_spans(const Batch& rows, RowNumbers firsts, RowNumbers lasts, bool closed) {
  const Batch begins = take_rows(rows, rows.columns.size(), firsts);
  Batch spans;
  for (const std::uint32_t column : columns_) spans.columns.push_back(begins.columns[column]);
  spans.columns.push_back(std::move(take_rows(rows, rows.columns.size(), lasts).columns[columns_.back()]));
  for (std::int64_t& end : spans.columns.back().integers) end += closed ? 1 : 0;
  GRIDFOLD_TRY(check_first_claim(spans));
  return spans_.merge(spans);
}

// Where the keys do not name single series, all stretches overlap. This tells early, and spares most of a wasted run.
Result<> Nesting::check_first_claim(const Batch& spans) {
  const std::vector<SortKey> series = leading_keys(series_keys_.size());
  const auto begins_before_end = [&](const Batch& a, std::size_t a_row, const Batch& b, std::size_t b_row) {
    return compare_cells(a.columns[series.size()], a_row, b.columns.back(), b_row) < 0;
  };
  for (std::uint32_t row = 0; row < spans.rows(); ++row) {
    if (first_claim_.rows() == 0) {
      if (begins_before_end(spans, row, spans, row)) first_claim_ = take_rows(spans, spans.columns.size(), {&row, 1});
    } else if (compare_rows(first_claim_, 0, spans, row, series) == 0 &&
               begins_before_end(spans, row, first_claim_, 0) && begins_before_end(first_claim_, 0, spans, row)) {
      return splits_overlap();
    }
  }
  return {};
}

// In the order of the spans, none may begin while its series is claimed.
Result<> Nesting::confirm() {
  const std::vector<SortKey> series = leading_keys(series_keys_.size());
  Batch claim;
  return spans_.pour([&](const Batch& spans) -> Result<> {
    const Column& times = spans.columns[series.size()];
    for (std::uint32_t row = 0; row < spans.rows(); ++row) {
      if (claim.rows() > 0 && compare_rows(claim, 0, spans, row, series) == 0 &&
          compare_cells(times, row, claim.columns.back(), 0) < 0) {
        return splits_overlap();
      }
      if (compare_cells(times, row, spans.columns.back(), row) < 0)
        claim = take_rows(spans, spans.columns.size(), {&row, 1});
    }
    return {};
  });
}

Result<Batch> Nesting::next() {
  if (!std::exchange(finishing_, true)) GRIDFOLD_TRY(finish_edges());
  return outer_.next();
}

std::uint32_t Nesting::last_of_series(const Batch& rows, std::uint32_t first) const {
  const auto is_same = [&](std::uint32_t row) {
    return row < rows.rows() && compare_rows(rows, first, rows, row, series_keys_) == 0;
  };
  return last_of_stretch(first, is_same);
}

}  // namespace gridfold::engine
