#include "agent/node/jobs/round_driver.hpp"

#include <algorithm>

#include "agent/node/jobs/split_stash.hpp"
#include "agent/owner/round_book.hpp"
#include "schema/random.hpp"

namespace gridfold {
namespace {

// One start of a job, on one snapshot a node.
class RoundDriver final : public Rounds {
 public:
  explicit RoundDriver(const RoundsJob& job) : job_(job), kept_(job.context.budget) {}
  RoundDriver(const RoundDriver&) = delete;
  RoundDriver& operator=(const RoundDriver&) = delete;
  ~RoundDriver() override {
    job_.context.loop.post(
        [host = &job_.context.host, id = book_.job(), local = job_.local] { host->end_job(id, local); });
  }

  [[nodiscard]] bool input_has_changed() const { return changed_; }
  [[nodiscard]] bool gave_a_node_up() const { return gave_up_; }
  [[nodiscard]] const JobReport& report() const { return book_.total(); }

  Result<RowSource> run(const Round& round) override {
    GRIDFOLD_ASSIGN(const std::shared_ptr<const Stage> stage, job_.kind.load(round.plan));
    const auto found = std::ranges::find(job_.tables, stage->scan().table, &TableSchema::name);
    const TableSchema* table = found != job_.tables.end() ? &*found : nullptr;
    if (table != nullptr && round.shows_readings) GRIDFOLD_TRY(check_export(table->name));

    GRIDFOLD_ASSIGN(const StageOrder order, order_for(round, table));
    std::shared_ptr<ChargedFold> fold;
    GRIDFOLD_ASSIGN(const JobReport report, job_.stages.fold(order, stage, fold));
    if (table != nullptr && book_.is_empty()) {
      GRIDFOLD_ASSIGN(const bool stands, job_.stages.check(*table, order.brief, report));
      changed_ = !stands;
    }
    changed_ = changed_ || !book_.enter(report);
    gave_up_ = report.missing.size() > book_.total().missing.size();
    if (changed_) return Failure(changed_too_often());

    for (std::size_t place = 0; place < kept_splits_; ++place) {
      GRIDFOLD_TRY(kept_.get(place).and_then([&](const Split& split) { return fold->map(split); }));
    }
    return RowSource([fold](const BatchSink& sink) { return fold->finish(sink); });
  }

  Result<> keep(Split split) override {
    return kept_.put(std::move(split)).map([this](std::size_t place) { kept_splits_ = place + 1; });
  }

 private:
  // The owner's own output is never checked, since it stays here. A plan that is made of it does not.
  [[nodiscard]] Result<> check_export(const std::string& table) const {
    const bool has_input = book_.total().contents.contains(job_.context.host.self());
    if ((job_.local && !job_.exported) || !has_input || !job_.context.copies.never_exports(table)) return {};
    return fail(Errc::bad_input,
                "table {} has export = \"never\" here, and {} would send some of its readings off this node; run it "
                "here, with --local",
                table, job_.kind.name);
  }

  [[nodiscard]] Result<StageOrder> order_for(const Round& round, const TableSchema* table) const {
    wire::BriefT brief{.kind = std::string(job_.kind.name), .plan = round.plan};
    if (table != nullptr) brief.table_schema = encode_schema(*table);
    if (table != nullptr && book_.is_empty() && !job_.local) job_.context.duplicates.prepare(*table, brief);
    GRIDFOLD_ASSIGN(StageOrder order, job_.stages.order_for(std::move(brief)));
    if (table == nullptr) order.only = {job_.context.host.self()};
    book_.shape(order, round.most_to_come);
    return order;
  }

  const RoundsJob& job_;
  RoundBook book_{StageId{random_id() | 1U}};
  SplitStash kept_;
  std::size_t kept_splits_ = 0;
  bool changed_ = false;
  bool gave_up_ = false;
};

}  // namespace

Result<RoundsOutcome> drive_rounds(const RoundsJob& job, const RoundScript& script) {
  // A node that was given up is not asked again, so those starts end by themselves.
  for (std::uint32_t starts = 0, most = kMaxJobStarts; starts < most; ++starts) {
    RoundDriver rounds(job);
    Result<RoundsAnswer> answer = script(rounds);
    if (rounds.gave_a_node_up()) ++most;
    if (rounds.input_has_changed()) continue;
    if (!answer) return Failure(answer.error());
    RoundsOutcome outcome{std::move(*answer), rounds.report()};
    outcome.report.retries += starts;
    return outcome;
  }
  return Failure(changed_too_often());
}

}  // namespace gridfold
