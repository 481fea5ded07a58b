// `empty`: every node runs a given number of tasks that do nothing, to show what scheduling alone costs. The answer is
// how many ran.
#include <array>
#include <charconv>
#include <utility>

#include "agent/engine/piece.hpp"
#include "agent/kinds/kind.hpp"
#include "schema/empty_generated.h"
#include "schema/text.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

constexpr std::uint32_t kMaxEmptyTasks = 100'000;  // On each node, which keeps a few dozen bytes for each.

constexpr std::array kCountTypes{Type::integer};

class EmptyFold final : public Fold {
 public:
  Result<> map(const Split& /*split*/) override {
    ++tasks_;
    return {};
  }

  Result<> merge(ByteView piece) override {
    GRIDFOLD_ASSIGN(const Batch counts, engine::decode_piece(piece, kCountTypes));
    for (const std::int64_t count : counts.columns[0].integers) tasks_ += static_cast<std::uint64_t>(count);
    return {};
  }

  Result<> absorb(std::unique_ptr<Fold> other) override {
    tasks_ += static_cast<EmptyFold&>(*other).tasks_;
    return {};
  }

  Result<> drain(const PieceSink& sink) override { return engine::encode_pieces(take_count(), sink); }
  Result<> finish(const BatchSink& sink) override { return sink(take_count()); }
  [[nodiscard]] std::uint64_t bytes() const override { return 0; }

 private:
  Batch take_count() {
    return {{{.type = Type::integer, .integers = {static_cast<std::int64_t>(std::exchange(tasks_, 0))}}}};
  }

  std::uint64_t tasks_ = 0;
};

class EmptyStage final : public Stage {
 public:
  explicit EmptyStage(std::uint32_t tasks) : tasks_(tasks) {}

  [[nodiscard]] std::uint32_t tasks() const { return tasks_; }
  [[nodiscard]] const Scan& scan() const override { return scan_; }
  [[nodiscard]] const std::vector<Field>& result_fields() const override { return fields_; }
  [[nodiscard]] PartialShape partial_shape() const override { return {{kCountTypes.begin(), kCountTypes.end()}}; }
  [[nodiscard]] std::unique_ptr<Fold> make_fold(MemoryBudget& /*budget*/) const override {
    return std::make_unique<EmptyFold>();
  }

 private:
  std::uint32_t tasks_;
  Scan scan_;
  std::vector<Field> fields_{{"tasks", Type::integer}};
};

Result<Planned> plan_empty(const PlanRequest& request) {
  const std::string_view text = request.arguments.size() == 1 ? request.arguments[0] : std::string_view();
  std::uint32_t tasks = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), tasks);
  if (error != std::errc() || end != text.end() || tasks > kMaxEmptyTasks) {
    return fail(Errc::usage, "empty takes the number of tasks for each node, at most {}: gridfold run empty 1000",
                format_count(kMaxEmptyTasks));
  }
  return Planned{pack(wire::EmptyPlanT{.tasks = tasks}), "UTC"};
}

Result<std::unique_ptr<const Stage>> load_empty(ByteView plan) {
  GRIDFOLD_ASSIGN(const auto count, unpack<wire::EmptyPlanT>(plan, "an empty job's plan"));
  if (count.tasks > kMaxEmptyTasks) return fail(Errc::corrupt, "an empty job's plan is damaged");
  return std::make_unique<EmptyStage>(count.tasks);
}

std::uint32_t tasks_without_input(const Stage& stage) { return static_cast<const EmptyStage&>(stage).tasks(); }

}  // namespace

const JobKind kEmptyKind{.name = "empty",
                         .plan = plan_empty,
                         .load = load_empty,
                         .tasks_without_input = tasks_without_input,
                         .summary = "So many tasks that do nothing, given in place of a table"};

}  // namespace gridfold
