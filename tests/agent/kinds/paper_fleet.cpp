#include "tests/agent/kinds/paper_fleet.hpp"

#include <algorithm>
#include <random>

#include "agent/engine/columns.hpp"
#include "agent/engine/memory_budget.hpp"

namespace gridfold::test {
namespace {

class PaperRounds final : public Rounds {
 public:
  PaperRounds(PaperFleet& fleet, const JobKind& kind, MemoryBudget& budget)
      : fleet_(fleet), kind_(kind), budget_(budget) {}

  Result<RowSource> run(const Round& round) override {
    stage = must(kind_.load(round.plan));
    if (fleet_.rounds++ == 0) prepare();
    const std::shared_ptr<Fold> root = stage->make_fold(budget_);
    fleet_.sent_readings |= round.shows_readings || !root->is_summary();
    for (const std::vector<Split>& splits : input_) {
      const auto fold = stage->make_fold(budget_);
      for (const Split& split : splits) GRIDFOLD_TRY(fold->map(split));
      GRIDFOLD_TRY(fold->drain([&](const Bytes& piece) { return root->merge(piece); }));
      fleet_.sent_readings |= !fold->is_summary();
    }
    auto own = stage->make_fold(budget_);
    for (const Split& split : kept_) GRIDFOLD_TRY(own->map(split));
    GRIDFOLD_TRY(root->absorb(std::move(own)));
    return RowSource([alive = stage, root](const BatchSink& sink) { return root->finish(sink); });
  }

  Result<> keep(Split split) override {
    kept_.push_back(std::move(split));
    return {};
  }

  std::shared_ptr<const Stage> stage;

 private:
  void prepare() {
    for (const std::vector<Split>& splits : fleet_.nodes) {
      const SplitSink sink = [&out = input_.emplace_back()](Split split) {
        out.push_back(std::move(split));
        return Result<>();
      };
      const auto preparation = kind_.prepare != nullptr ? must(kind_.prepare(*stage, fleet_.disjoint, budget_))
                                                        : std::make_unique<Preparation>();
      for (const Split& split : splits) must(preparation->add(split, sink));
      while (!must(preparation->finish_some(sink))) {
      }
    }
  }

  PaperFleet& fleet_;
  const JobKind& kind_;
  MemoryBudget& budget_;
  std::vector<std::vector<Split>> input_;
  std::vector<Split> kept_;
};

}  // namespace

const Column& Sheet::operator[](std::string_view name) const {
  return rows.columns.at(static_cast<std::size_t>(std::ranges::find(fields, name, &Field::name) - fields.begin()));
}

PaperFleet::PaperFleet(std::vector<Reading> readings, std::size_t node_count, std::size_t longest, std::uint32_t seed)
    : nodes(node_count) {
  std::mt19937 random(seed);
  if (!std::is_sorted(readings.begin(), readings.end())) std::sort(readings.begin(), readings.end());
  for (auto next = readings.begin(); next != readings.end();) {
    Batch rows{{{.type = Type::text}, {.type = Type::timestamp}, {}}};
    for (std::size_t left = 1 + random() % longest; left > 0 && next != readings.end(); --left, ++next) {
      append(rows.columns[0], std::string_view(next->meter));
      append(rows.columns[1], next->ts);
      append(rows.columns[2], next->v);
    }
    Split& split = nodes[random() % node_count].emplace_back(Split{static_cast<std::uint32_t>(rows.rows())});
    for (const Column& column : rows.columns) split.columns.push_back(encode_column(column));
  }
  for (std::vector<Split>& splits : nodes) std::ranges::shuffle(splits, random);
}

Result<Sheet> PaperFleet::run(const JobKind& kind, GivenOptions::Values options, const std::string& argument) {
  rounds = 0;
  sent_readings = false;
  const PlanRequest request{
      .arguments = {&argument, 1}, .tables = {&table, 1}, .options = GivenOptions(std::move(options))};
  GRIDFOLD_TRY(request.options.check(kind.name, kind.options));
  GRIDFOLD_ASSIGN(const Planned planned, kind.plan(request));
  MemoryBudget budget(memory_bytes, std::filesystem::temp_directory_path());
  PaperRounds driver(*this, kind, budget);
  const auto one_stage = [&](const RowSource& rows) { return RoundsAnswer{driver.stage->result_fields(), rows}; };
  GRIDFOLD_ASSIGN(const RoundsAnswer answer,
                  planned.rounds ? planned.rounds(driver) : driver.run({planned.plan}).map(one_stage));
  Sheet sheet{answer.fields};
  GRIDFOLD_TRY(answer.rows([&](const Batch& rows) {
    engine::append_rows(sheet.rows, rows, 0, rows.rows());
    return Result<>();
  }));
  return sheet;
}

}  // namespace gridfold::test
