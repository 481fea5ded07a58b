#include "agent/node/jobs/job_driver.hpp"

#include <algorithm>

#include "agent/columns/calendar.hpp"
#include "agent/kinds/kind.hpp"
#include "agent/node/copies/stand_ins.hpp"
#include "agent/node/jobs/deletion_job.hpp"
#include "agent/node/jobs/round_driver.hpp"
#include "agent/node/jobs/signed_plan.hpp"
#include "agent/node/jobs/statements.hpp"
#include "coordinator/jobs/traffic_cap.hpp"

namespace gridfold {
namespace {

// A job is computed again where a node lost its table, or was lost, before the search for duplicates was over.
constexpr std::uint32_t kMaxChecks = 3;

std::string wall_clock_text(Instant instant) {
  const std::int64_t wall = wall_clock_now() - (EventLoop::now() - instant).count();
  return timestamp_text(wall / kNanosPerSecond * kNanosPerSecond);
}

// What either of two jobs lacks, an answer made of both does.
void add_side_job(JobReport& report, const JobReport& other) {
  report.rows_scanned += other.rows_scanned;
  report.cached_rows += other.cached_rows;
  report.moved_bytes += other.moved_bytes;
  report.retries += other.retries;
  for (const MissingNode& node : other.missing) {
    if (std::ranges::count(report.missing, node.id, &MissingNode::id) == 0) report.missing.push_back(node);
  }
}

class JobDriver {
 public:
  JobDriver(const JobContext& context, const JobRequest& request, const JobKind& kind, const ChosenPolicy& policy,
            const std::function<bool()>& abandoned)
      : context_(context),
        request_(request),
        kind_(kind),
        abandoned_(abandoned),
        stages_(context, request, policy, abandoned) {}

  Result<JobReport> run(ResultSink& sink) {
    GRIDFOLD_ASSIGN(JobAnswer answer,
                    is_deletion(request_) ? answer_deletion(context_, request_, stages_, tables_) : compute_answer());
    JobReport& report = answer.report;
    for (const JobReport& other : beside_) add_side_job(report, other);
    add_side_job(report, {.missing = scope_.missing()});
    report.network_bytes = stages_.sent_bytes();
    if (report.network_bytes > request_.max_network.value_or(kNoTrafficCap)) {
      return over_traffic_cap(static_cast<double>(report.network_bytes));
    }
    for (MissingNode& node : report.missing) node.since = wall_clock_text(node.heard);
    stand_ins_.describe(report.missing);
    ResultHeader header{answer.fields, answer.zone, report.missing};
    if (answer.table) {
      header.table = answer.table->name;
      for (const Field& field : answer.table->key) header.key.push_back(field.name);
    }
    GRIDFOLD_TRY(sink.begin(header));
    GRIDFOLD_TRY(answer.emit_rows([&](const Batch& rows) -> Result<> {
      GRIDFOLD_TRY(pace_());
      report.result_rows += rows.rows();
      return sink.rows(rows);
    }));
    if (answer.fold) report.counters = answer.fold->counters();
    report.retries += reruns_;
    report.makespan = stages_.elapsed();
    return std::move(report);
  }

  Result<wire::MandateT> mandate() {
    if (is_deletion(request_)) return needs_operator();
    GRIDFOLD_TRY(tables_.survey(true));
    tables_.renew_references();
    const std::vector<TableSchema> tables = tables_.with_recorded(tables_.known());
    GRIDFOLD_ASSIGN(const Planned planned, plan(tables));
    if (scope_.period() && !beside_.empty()) return needs_operator();  // Its rows differ from period to period.
    if (std::ranges::any_of(beside_, [](const JobReport& subquery) { return !subquery.missing.empty(); })) {
      return fail(Errc::missing_node, "a node is missing from a subquery; ask without --detach");
    }
    return to_mandate(kind_, planned, tables, [this](ByteView bytes) -> Result<std::string> {
      GRIDFOLD_ASSIGN(const auto stage, tables_.load(kind_, bytes));
      return stage->scan().table;
    });
  }

 private:
  // Where set, the stage is the driver's own: it moves no task, uses no reducer, and asks only these nodes.
  using Aside = std::optional<std::set<NodeId>>;

  Result<JobAnswer> take_digests() {
    wire::BriefT brief;
    brief.watch = scope_.watch();
    GRIDFOLD_ASSIGN(const StageOrder order, stages_.order_for(std::move(brief), false));
    GRIDFOLD_ASSIGN(JobReport report, stages_.run(order));
    return JobAnswer{.report = std::move(report)};
  }

  Result<> put_in_scope(wire::BriefT& brief) {
    return scope_.prepare(brief, request_, [this](const JobRequest& query, ResultSink& sink) {
      return drive_job(context_, query, sink, abandoned_);
    });
  }

  Result<JobAnswer> compute_answer() {
    if (scope_.only_watches()) return take_digests();
    if (!request_.mandate.empty()) {
      GRIDFOLD_ASSIGN(const MandatedJob job, read_mandate(request_.mandate));
      if (scope_.is_asking()) return compute(job.tables);
      tables_.renew_references();
      return run_any(job.planned, job.tables);
    }
    return tables_.compute_with_fresh(std::bind_front(&JobDriver::compute, this));
  }

  Result<Planned> plan(const std::vector<TableSchema>& tables) {
    const auto ask = [&](const Planned& job, const BatchSink& rows) { return run_beside(job, tables, rows); };
    beside_.clear();
    const std::int64_t now = scope_.period() ? scope_.period()->end : wall_clock_now();
    return kind_.plan({request_.arguments, request_.zone, tables, now, ask, GivenOptions(request_.options),
                       request_.files, &context_.programs, [this] { return stages_.go_on(); }, tables_.references()});
  }

  Result<JobAnswer> compute(const std::vector<TableSchema>& tables) {
    GRIDFOLD_ASSIGN(Planned planned, plan(tables));
    if (planned.rounds) return run_rounds(planned, tables);
    if (!planned.listing) return run_any(planned, tables);
    GRIDFOLD_TRY(tables_.survey(false));
    tables_.renew_references();
    GRIDFOLD_ASSIGN(planned, plan(tables_.known()));
    const Listing listing = planned.listing.value_or(Listing());
    JobAnswer answer = answer_of(listing.fields, listing.rows, {.missing = stages_.given_up()});
    answer.zone = planned.zone;
    return answer;
  }

  Result<JobAnswer> run_rounds(const Planned& planned, std::span<const TableSchema> tables) {
    const auto order = [this](wire::BriefT brief) {
      return put_in_scope(brief).and_then([&] { return stages_.order_for(std::move(brief), true); });
    };
    const RoundStages stages{order, std::bind_front(&StageRunner::fold, &stages_),
                             std::bind_front(&JobDriver::check, this)};
    GRIDFOLD_ASSIGN(RoundsOutcome done, drive_rounds({context_, kind_, tables, request_.local,
                                                      request_.detach || request_.exported, stages},
                                                     planned.rounds));
    return JobAnswer{std::move(done.answer.fields), planned.zone, std::move(done.answer.rows), std::move(done.report)};
  }

  // A subquery, or a side of a join.
  Result<> run_beside(const Planned& planned, std::span<const TableSchema> tables, const BatchSink& rows) {
    GRIDFOLD_ASSIGN(const JobAnswer answer, run_any(planned, tables));
    beside_.push_back(answer.report);
    return answer.emit_rows(rows);
  }

  Result<JobAnswer> run_any(Planned planned, std::span<const TableSchema> tables) {
    for (std::size_t fallbacks = 0;; ++reruns_) {
      Result<JobAnswer> answer = run_checked(planned, tables);
      Bytes amended = std::exchange(amended_plan_, {});
      if (answer || answer.error().code != Errc::bad_input || fallbacks == planned.fallbacks.size()) return answer;
      const bool falls_back = amended.empty() || !request_.mandate.empty();  // Nobody has signed an amended plan.
      planned.plan = falls_back ? planned.fallbacks[fallbacks++] : std::move(amended);
    }
  }

  Result<JobAnswer> run_checked(const Planned& planned, std::span<const TableSchema> tables) {
    for (std::uint32_t checks = 0; checks < kMaxChecks; ++checks, ++reruns_) {
      GRIDFOLD_ASSIGN(JobAnswer answer, run_plan(kind_, planned, tables));
      if (!answer.table) return answer;
      GRIDFOLD_ASSIGN(const bool stands, check(*answer.table, answer.brief, answer.report));
      if (stands) return answer;
    }
    return fail(Errc::io, "nodes kept restarting or dropping the table while the job ran; ask again");
  }

  // As DuplicateCheck::check.
  Result<bool> check(const TableSchema& table, const wire::BriefT& brief, const JobReport& job) {
    const bool held = std::ranges::any_of(job.versions, [](const auto& node) { return node.second.is_held(); });
    if (!held && job.missing.empty()) return fail(Errc::unknown_name, "table {} has been dropped", table.name);

    const auto take_census = [&](wire::BriefT asked, const std::set<NodeId>& nodes) -> Result<JobReport> {
      GRIDFOLD_ASSIGN(StageOrder order, stages_.order_for(std::move(asked), false));
      order.only = nodes;
      return stages_.run(order);
    };
    const auto search = [&](Bytes plan, const std::set<NodeId>& nodes, const BatchSink& rows) -> Result<JobReport> {
      GRIDFOLD_ASSIGN(JobAnswer step, run_plan(kSqlKind, {std::move(plan)}, {&table, 1}, nodes));
      GRIDFOLD_TRY(step.emit_rows(rows));
      return std::move(step.report);
    };
    return context_.duplicates.check(table, brief, job, {take_census, search, !request_.max_network});
  }

  Result<JobAnswer> run_plan(const JobKind& kind, const Planned& planned, std::span<const TableSchema> tables,
                             const Aside& aside = {}) {
    GRIDFOLD_ASSIGN(const std::shared_ptr<const Stage> stage, tables_.load(kind, planned.plan));

    wire::BriefT brief{.kind = std::string(kind.name), .plan = planned.plan};
    const auto found = std::ranges::find(tables, stage->scan().table, &TableSchema::name);
    std::optional<TableSchema> table = found != tables.end() ? std::optional(*found) : std::nullopt;
    if (table) brief.table_schema = encode_schema(*table);
    if (!aside) GRIDFOLD_TRY(put_in_scope(brief));
    if (!aside) scope_.note_scan(stage->scan());

    if (planned.explanation)
      return answer_explain(context_, request_, stages_, std::move(brief), *stage, *planned.explanation);

    if (table && !aside && !request_.local) context_.duplicates.prepare(*table, brief);

    std::shared_ptr<ChargedFold> fold;
    GRIDFOLD_ASSIGN(StageOrder order, stages_.order_for(std::move(brief), !aside && !stage->finishes_series()));
    order.local |= planned.needs_no_fleet;
    if (planned.needs_no_fleet) order.missing.clear();
    if (aside) order.only = *aside;
    GRIDFOLD_ASSIGN(JobReport report, stages_.fold(order, stage, fold));
    if (!report.missing.empty() && !request_.local) GRIDFOLD_TRY(add_stand_ins(order, stage, *fold, report));
    fold->watch([this] { return pace_(); });
    pace_ = paced([this] { return stages_.go_on(); }, context_.cpu_share);
    if (const Result<> confirmed = fold->confirm(); !confirmed) {
      amended_plan_ = fold->amended_plan();
      return Failure(confirmed.error());
    }
    for (const Planned& input : planned.inputs) {
      GRIDFOLD_TRY(fold->take_input([&](const BatchSink& rows) { return run_beside(input, tables, rows); }));
    }
    return JobAnswer{stage->result_fields(),
                     planned.zone,
                     [fold](const BatchSink& sink) { return fold->finish(sink); },
                     std::move(report),
                     std::move(table),
                     std::move(order.brief),
                     fold};
  }

  Result<> add_stand_ins(const StageOrder& order, const std::shared_ptr<const Stage>& stage, ChargedFold& fold,
                         JobReport& report) {
    const auto run_on = [&](wire::BriefT brief, NodeId keeper, std::shared_ptr<ChargedFold>& apart) {
      return stages_.order_for(std::move(brief), false).and_then([&](StageOrder side) {
        side.only = {keeper};
        return stages_.fold(side, stage, apart);
      });
    };
    const std::string& table = stage->scan().table;
    if (order.only.empty()) {
      GRIDFOLD_ASSIGN(const FleetStatus fleet, context_.status());
      GRIDFOLD_ASSIGN(auto chosen, choose_stand_ins(fleet, table, report, *context_.copies.notary(),
                                                    context_.record.deletions(table)));
      stand_ins_.use(table, std::move(chosen));
    }
    return stand_ins_.add(table, order, run_on, fold, report);
  }

  const JobContext& context_;
  const JobRequest& request_;
  const JobKind& kind_;
  const std::function<bool()>& abandoned_;
  StageRunner stages_;
  JobTables tables_{context_, request_, stages_};
  standing::JobScope& scope_ = stages_.scope();
  std::vector<JobReport> beside_;
  Bytes amended_plan_;
  Checkpoint pace_ = [this] { return stages_.go_on(); };  // Of the steps after the last merge.
  StandIns stand_ins_;
  std::uint64_t reruns_ = 0;
};

template <class Use>
std::invoke_result_t<Use, JobDriver&> with_driver(const JobContext& context, const JobRequest& request,
                                                  const std::function<bool()>& abandoned, Use use) {
  GRIDFOLD_ASSIGN(const JobKind* kind, find_kind(request.kind));
  GRIDFOLD_TRY(GivenOptions(request.options).check(kind->name, kind->options));
  GRIDFOLD_ASSIGN(const ChosenPolicy policy, find_policy(request.policy));
  JobDriver driver(context, request, *kind, policy, abandoned);
  return use(driver);
}

}  // namespace

Result<JobReport> drive_job(const JobContext& context, const JobRequest& request, ResultSink& sink,
                            const std::function<bool()>& abandoned) {
  return with_driver(context, request, abandoned, [&](JobDriver& driver) { return driver.run(sink); });
}

Result<wire::MandateT> plan_mandate(const JobContext& context, const JobRequest& request,
                                    const std::function<bool()>& abandoned) {
  return with_driver(context, request, abandoned, [](JobDriver& driver) { return driver.mandate(); });
}

}  // namespace gridfold
