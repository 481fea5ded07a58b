// A peer's plan, run on a peer's split and merged with a peer's piece: the parts are plan, piece, then the columns.
#include "agent/engine/piece_keys.hpp"
#include "agent/engine/plan.hpp"
#include "agent/engine/stage.hpp"
#include "tests/agent/sql/random_query.hpp"
#include "tests/fuzz/target.hpp"

namespace gridfold::fuzz {
namespace {

constexpr std::uint32_t kPlanSplitRows = 40;
constexpr std::uint64_t kPlanMemoryBytes = 16'000'000;

std::vector<Bytes> plan_seeds() {
  test::Random random(2);
  test::Table table(test::random_fields());
  for (const test::Row& row : test::random_rows(random)) table.add(row);
  for (const auto& small : test::random_references(random)) table.add_reference(small.name, small.fields, small.rows);

  MemoryBudget budget(kPlanMemoryBytes, {});
  std::vector<Bytes> seeds;
  for (int query = 0; query < 60; ++query) {
    const auto planned = test::plan(table, test::random_query(random, true).ours);
    if (planned.value().plan.reference) continue;  // It reads no split.
    const Bytes bare = engine::encode_plan(planned->plan);
    const Bytes whole = engine::attach_references(bare, table.references).value();
    const Bytes& plan = whole.empty() ? bare : whole;
    const auto stage = engine::load_stage(plan).value();
    const Split split = table.split(stage->scan(), 1000, kPlanSplitRows);
    const auto fold = stage->make_fold(budget);
    std::vector<Bytes> pieces;
    if (!fold->map(split) || !fold->drain(append_to(pieces)) || pieces.empty()) continue;

    std::vector<Bytes> parts{plan, pieces[0]};
    parts.insert(parts.end(), split.columns.begin(), split.columns.end());
    seeds.push_back(joined(parts));
  }
  return seeds;
}

Result<> run_plan(ByteView input) {
  const std::vector<Bytes> parts = parts_of(input);
  GRIDFOLD_ASSIGN(const auto stage, engine::load_stage(parts[0]));
  if (parts.size() < 2) return {};

  MemoryBudget budget(kPlanMemoryBytes, std::filesystem::temp_directory_path());
  const auto worker = stage->make_fold(budget);
  std::vector<Bytes> pieces{parts[1]};
  GRIDFOLD_TRY(worker->map({.rows = kPlanSplitRows, .columns = {parts.begin() + 2, parts.end()}}));
  GRIDFOLD_TRY(worker->drain(append_to(pieces)));
  GRIDFOLD_TRY(engine::sample_keys(pieces, stage->partial_shape()));

  const auto owner = stage->make_fold(budget);
  for (const Bytes& piece : pieces) GRIDFOLD_TRY(owner->merge(piece));
  GRIDFOLD_ASSIGN(const engine::Plan plan, engine::decode_plan(parts[0]));
  for (const engine::Step& step : plan.steps) {
    if (const auto* join = std::get_if<engine::Join>(&step.operation)) {
      Batch nulls = engine::empty_batch(engine::column_types(join->right));
      for (Column& column : nulls.columns) append_null(column);
      GRIDFOLD_TRY(owner->take_input([&](const BatchSink& sink) { return sink(nulls); }));
    }
  }
  return owner->finish([](const Batch&) { return Result<>(); });
}

const Target kPlans("plans", plan_seeds, run_plan);

}  // namespace
}  // namespace gridfold::fuzz
