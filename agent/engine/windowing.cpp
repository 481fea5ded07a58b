// OVER: holds one partition of sorted rows at a time, and asks each call for each row's value.
#include <algorithm>

#include "agent/engine/projection.hpp"
#include "agent/engine/steps.hpp"
#include "agent/engine/window_function.hpp"

namespace gridfold::engine {
namespace {

class WindowingStream final : public BatchStream {
 public:
  WindowingStream(const Windowing& windowing, const Step& step, StreamPtr input, const Surroundings& surroundings)
      : windowing_(windowing),
        held_(windowing.expressions()),
        types_(column_types(step.output_types())),
        input_(step, held_, std::move(input), surroundings.zone),
        tape_(column_types(step.program.types_of(held_)), surroundings.budget),
        passed_(columns_of(windowing.passed)),
        partition_keys_(columns_of(windowing.partition)) {
    for (const SortKey& key : windowing.order) order_keys_.push_back(column_of(key.output));
    for (const WindowCall& call : windowing.calls) {
      RunningCall& running = calls_.emplace_back(RunningCall{call, columns_of(call.arguments)});
      if (call.function != nullptr) running.kernel = call.function->kernel;
      running.is_shift = call.function != nullptr && call.function->reach == WindowFunction::Reach::distance;
      reads_peers_ |= !running.is_shift;
      if (call.aggregate != nullptr) running.sliding.emplace(*call.aggregate, tape_, running.arguments);
    }
  }

  Result<Batch> next() override {
    Batch out = empty_batch(types_);
    while (out.rows() < kBlockRows) {
      if (at_.row == at_.partition.end) GRIDFOLD_TRY(find_partition());
      if (at_.row == at_.partition.end) break;
      const std::uint64_t end = std::min(at_.partition.end, at_.row + kBlockRows - out.rows());
      for (std::size_t i = 0; i < passed_.size(); ++i) tape_.append_to(out.columns[i], passed_[i], at_.row, end);
      for (; at_.row < end; ++at_.row) {
        if (reads_peers_ && at_.row == at_.peers.end) find_peers();
        Column* column = out.columns.data() + passed_.size();
        for (RunningCall& call : calls_) GRIDFOLD_TRY(compute(call, *column++));
      }
    }
    GRIDFOLD_TRY(tape_.status());
    return out;
  }

 private:
  struct RunningCall {
    const WindowCall& call;
    std::vector<std::uint32_t> arguments;
    WindowKernel kernel;
    std::optional<SlidingAggregate> sliding;
    RowSpan edges;          // Where the last row's frame began and ended.
    bool is_shift = false;  // It reads neither peers nor a frame.
  };

  [[nodiscard]] std::uint32_t column_of(ExpressionId id) const {
    return static_cast<std::uint32_t>(std::ranges::lower_bound(held_, id) - held_.begin());
  }
  [[nodiscard]] std::vector<std::uint32_t> columns_of(std::vector<ExpressionId> ids) const {
    for (ExpressionId& id : ids) id = column_of(id);
    return ids;
  }

  bool agree(std::uint64_t a, std::uint64_t b, std::span<const std::uint32_t> keys) {
    return std::ranges::all_of(keys, [&](auto key) { return tape_.cell(a, key).compare(tape_.cell(b, key)) == 0; });
  }

  // Where the rows that agree with `first` end, at `limit` at the latest. Rows are sorted, so it can leap.
  std::uint64_t end_of_ties(std::uint64_t first, std::uint64_t limit, std::span<const std::uint32_t> keys) {
    const auto is_tie = [&](std::uint64_t row) { return row < limit && agree(first, row, keys); };
    return last_of_stretch(first, is_tie) + 1;
  }

  Result<> find_partition() {
    tape_.forget_before(at_.row);
    std::uint64_t end = at_.row;
    while (true) {
      if (end < tape_.size()) end = end_of_ties(end > at_.row ? end - 1 : end, tape_.size(), partition_keys_);
      if (end < tape_.size()) break;
      GRIDFOLD_ASSIGN(const Batch rows, input_.next());
      if (rows.rows() == 0) break;
      tape_.append(rows);
      GRIDFOLD_TRY(tape_.status());
    }
    at_.partition = {at_.row, end};
    at_.peer_group = 0;
    return {};
  }

  void find_peers() {
    at_.peers = {at_.row, end_of_ties(at_.row, at_.partition.end, order_keys_)};
    ++at_.peer_group;
  }

  // `near` is where the same edge was for the last row. Only the calendar ever takes it backwards.
  std::uint64_t find_edge(const FrameEdge& edge, bool is_end, std::uint64_t near) {
    const RowSpan& partition = at_.partition;
    if (edge.kind == FrameEdge::Kind::partition) return is_end ? partition.end : partition.begin;
    if (edge.kind == FrameEdge::Kind::peers) return is_end ? at_.peers.end : at_.peers.begin;
    if (edge.kind == FrameEdge::Kind::rows) {
      const std::int64_t row = static_cast<std::int64_t>(at_.row) + edge.rows + (is_end ? 1 : 0);
      return std::clamp(static_cast<std::uint64_t>(std::max<std::int64_t>(row, 0)), partition.begin, partition.end);
    }
    const auto is_before = [&, bound = column_of(edge.value)](std::uint64_t row) {
      return tape_.cell(row, order_keys_[0]).compare(tape_.cell(at_.row, bound), windowing_.order[0]) <
             (is_end ? 1 : 0);
    };
    near = std::max(near, partition.begin);
    while (near > partition.begin && !is_before(near - 1)) --near;
    while (near < partition.end && is_before(near)) ++near;
    return near;
  }

  Result<> compute(RunningCall& running, Column& out) {
    if (!running.is_shift) {
      RowSpan& edges = running.edges;
      edges = {find_edge(running.call.start, false, edges.begin), find_edge(running.call.end, true, edges.end)};
      at_.frame = {edges.begin, std::max(edges.begin, edges.end)};
    }
    if (running.sliding) return running.sliding->append_result(at_.frame, out);
    at_.columns = running.arguments;
    running.kernel(at_, out);
    return {};
  }

  const Windowing& windowing_;
  std::vector<ExpressionId> held_;  // The tape's columns.
  std::vector<Type> types_;
  Projection input_;
  Tape tape_;
  std::vector<std::uint32_t> passed_;
  std::vector<std::uint32_t> partition_keys_;
  std::vector<std::uint32_t> order_keys_;
  std::vector<RunningCall> calls_;
  bool reads_peers_ = false;
  WindowRow at_{tape_};
};

}  // namespace

std::span<const WindowFunction> window_functions() {
  static const auto table = joined_tables({ranking_functions, register_functions, curve_functions});
  return table;
}

StreamPtr run_operation(const Windowing& windowing, const Step& step, StreamPtr input, Surroundings& surroundings) {
  return std::make_unique<WindowingStream>(windowing, step, std::move(input), surroundings);
}

}  // namespace gridfold::engine
