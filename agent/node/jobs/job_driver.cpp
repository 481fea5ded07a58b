#include "agent/node/jobs/job_driver.hpp"

#include <algorithm>

#include "agent/columns/append.hpp"
#include "agent/columns/calendar.hpp"
#include "agent/kinds/kind.hpp"
#include "agent/node/copies/stand_ins.hpp"
#include "agent/node/jobs/deletion_job.hpp"
#include "agent/node/jobs/explanation.hpp"
#include "agent/node/jobs/round_driver.hpp"
#include "agent/node/jobs/signed_plan.hpp"
#include "agent/node/standing/job_scope.hpp"
#include "coordinator/jobs/traffic_cap.hpp"
#include "coordinator/placement/policy.hpp"
#include "schema/random.hpp"
#include "schema/text.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

using namespace std::chrono_literals;

// Further surveys are for a node that was waited for, and for a table that gained columns meanwhile.
constexpr std::uint32_t kMaxSurveys = 3;

// A job is computed again where a node lost its table, or was lost, before the search for duplicates was over.
constexpr std::uint32_t kMaxChecks = 3;

// The part of the memory cap in which a run holds back partials that may yet be lost.
constexpr std::uint64_t kCapPerHeldBytes = 16;

constexpr Duration kAbandonCheckGap = 100ms;
constexpr Duration kMaxTimeout = 24h;

// Where one run of a stage puts its partials.
struct Merger {
  std::function<void()> reset;
  std::function<Result<>(ByteView piece)> merge;
  std::function<Result<>(ChargedFold fold)> absorb;
};

std::string wall_clock_text(Instant instant) {
  const std::int64_t wall = wall_clock_now() - (EventLoop::now() - instant).count();
  return timestamp_text(wall / kNanosPerSecond * kNanosPerSecond);
}

// What either of two jobs lacks, an answer made of both does.
void add_work(JobReport& report, const JobReport& other) {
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
      : context_(context), request_(request), kind_(kind), policy_(policy), abandoned_(abandoned) {}

  Result<JobReport> run(ResultSink& sink) {
    GRIDFOLD_ASSIGN(Answer answer, is_deletion(request_) ? delete_rows() : compute_with_fresh_tables());
    JobReport& report = answer.report;
    for (const JobReport& other : beside_) add_work(report, other);
    add_work(report, {.missing = scope_.missing()});
    report.network_bytes = sent_bytes_;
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
    report.makespan = EventLoop::now() - started_;
    return std::move(report);
  }

  Result<wire::MandateT> mandate() {
    if (is_deletion(request_)) return needs_operator();
    GRIDFOLD_TRY(survey(true));
    renew_references();
    const std::vector<TableSchema> tables = with_recorded(known_tables());
    GRIDFOLD_ASSIGN(const Planned planned, plan(tables));
    if (scope_.period() && !beside_.empty()) return needs_operator();  // Its rows differ from period to period.
    if (std::ranges::any_of(beside_, [](const JobReport& subquery) { return !subquery.missing.empty(); })) {
      return fail(Errc::missing_node, "a node is missing from a subquery; ask without --detach");
    }
    return to_mandate(kind_, planned, tables, [this](ByteView bytes) -> Result<std::string> {
      GRIDFOLD_ASSIGN(const auto stage, load(kind_, bytes));
      return stage->scan().table;
    });
  }

 private:
  // Where set, the stage is the driver's own: it moves no task, uses no reducer, and asks only these nodes.
  using Aside = std::optional<std::set<NodeId>>;

  struct Answer {
    std::vector<Field> fields;
    std::string zone;
    std::function<Result<>(const BatchSink&)> emit_rows;
    JobReport report;
    std::optional<TableSchema> table;  // The one whose rows it is made of.
    wire::BriefT brief;
    std::shared_ptr<const ChargedFold> fold;  // That gives the rows, if one does.
  };

  [[nodiscard]] std::vector<TableSchema> known_tables() const {
    std::vector<TableSchema> tables = request_.local ? std::vector<TableSchema>() : context_.catalog.tables();
    for (const StoredTable& own : context_.store.tables()) add_table(tables, own.schema);
    return tables;
  }

  // A table that no node has told of may still be on one that is missing, or that is restoring it.
  [[nodiscard]] std::vector<TableSchema> with_recorded(std::vector<TableSchema> tables) const {
    if (request_.local) return tables;
    for (const TableSchema& table : context_.record.tables()) {
      if (std::ranges::count(tables, table.name, &TableSchema::name) == 0) add_table(tables, table);
    }
    return tables;
  }

  Result<Answer> delete_rows() {
    if (const auto asked = survey(true); !asked)
      return fail(asked.error().code, "nothing was deleted: {}", asked.error().message);
    const auto run = [this](wire::BriefT brief, std::set<NodeId> nodes, bool waits,
                            const DeletionMeans::TakePiece& take) {
      return order_for(std::move(brief), false).and_then([&](StageOrder order) {
        order.only = std::move(nodes);
        order.partial = true;
        order.missing.clear();
        if (!waits) order.wait = {};
        return run_stage(order, nullptr, {.reset = [] {}, .merge = take});
      });
    };
    renew_references();
    GRIDFOLD_ASSIGN(JobReport report, run_deletion(request_, with_recorded(known_tables()),
                                                   {run, context_.copies.notary(), context_.record,
                                                    context_.store.node_name(), references_, context_.drop_reference}));
    Batch count{{{.type = Type::integer}}};
    append(count.columns[0], static_cast<std::int64_t>(std::exchange(report.rows_scanned, 0)));
    return Answer{{{"rows_deleted", Type::integer}},
                  "UTC",
                  [count](const BatchSink& sink) { return sink(count); },
                  std::move(report)};
  }

  Result<Answer> take_digests() {
    wire::BriefT brief;
    brief.watch = scope_.watch();
    GRIDFOLD_ASSIGN(const StageOrder order, order_for(std::move(brief), false));
    GRIDFOLD_ASSIGN(JobReport report,
                    run_stage(order, nullptr, {.reset = [] {}, .merge = [](ByteView) { return Result<>(); }}));
    return Answer{{}, "UTC", [](const BatchSink&) { return Result<>(); }, std::move(report)};
  }

  Result<> put_in_scope(wire::BriefT& brief) {
    return scope_.prepare(brief, request_, [this](const JobRequest& query, ResultSink& sink) {
      return drive_job(context_, query, sink, abandoned_);
    });
  }

  // Plans from what is known, which is nearly always enough, and asks the fleet only when that fails.
  Result<Answer> compute_with_fresh_tables() {
    if (scope_.only_watches()) return take_digests();
    if (!request_.mandate.empty()) {
      GRIDFOLD_ASSIGN(const MandatedJob job, read_mandate(request_.mandate));
      if (scope_.is_asking()) return compute(job.tables);
      renew_references();
      return run_any(job.planned, job.tables);
    }
    std::vector<TableSchema> tables = known_tables();
    for (std::uint32_t surveys = 0;; ++surveys) {
      Result<Answer> answer = compute(tables);
      const bool may_be_stale =
          !answer && (answer.error().code == Errc::unknown_name || answer.error().code == Errc::conflict);
      if (!may_be_stale || surveys == kMaxSurveys) return answer;
      if (renew_references()) continue;
      // Those who are there mostly know the table, and can work while the others are waited for.
      const bool hasty = surveys == 0 && time_to_wait() > Duration();
      GRIDFOLD_ASSIGN(std::vector<std::string> missing, survey(hasty));
      if (hasty && !missing.empty() && known_tables() == tables) {
        GRIDFOLD_ASSIGN(missing, survey(false));
      }
      if (std::vector<TableSchema> fresh = known_tables(); fresh != tables) {
        tables = std::move(fresh);
        continue;
      }
      if (const std::vector<TableSchema> all = with_recorded(tables); all != tables) {
        Result<Answer> second = compute(all);
        if (second || second.error().code != Errc::unknown_name) return second;
        if (!missing.empty()) answer = std::move(second);
      }
      if (missing.empty()) return answer;
      return fail(answer.error().code, "{}\n{} could not be asked", answer.error().message, format_list(missing));
    }
  }

  // Whether they have changed. Each plan, with all its stages, has one version of each.
  bool renew_references() {
    if (request_.local) return false;
    references_checked_ = true;
    const ReferenceTables newest = context_.references(true);
    return std::exchange(references_, newest) != newest;
  }

  Result<std::unique_ptr<const Stage>> load(const JobKind& kind, ByteView plan) {
    GRIDFOLD_ASSIGN(const Bytes whole, kind.attach != nullptr ? kind.attach(plan, references_) : Bytes());
    if (!whole.empty() && !request_.local && !std::exchange(references_checked_, true) &&
        context_.references(true) != references_) {
      return fail(Errc::unknown_name, "a reference table was replaced while the query ran; ask again");
    }
    return load_plan(kind, whole.empty() ? plan : whole, context_.programs);
  }

  // Gives the names of the nodes that are missing from it.
  Result<std::vector<std::string>> survey(bool hasty) {
    if (request_.local) return {};
    std::vector<TableSchema> tables;
    const auto add = [&](ByteView piece) {
      return decode_schema(piece).map([&](const TableSchema& table) { add_table(tables, table); });
    };
    GRIDFOLD_ASSIGN(StageOrder order, order_for({.surveys_copies = request_.partial}, false));
    if (hasty) {
      order.partial = true;
      order.wait = {};
    }
    GRIDFOLD_ASSIGN(const JobReport report,
                    run_stage(order, nullptr, {.reset = [&] { tables.clear(); }, .merge = add}));
    context_.catalog.replace(std::move(tables));
    std::vector<std::string> missing;
    std::ranges::transform(report.missing, std::back_inserter(missing), &MissingNode::name);
    return missing;
  }

  Result<Planned> plan(const std::vector<TableSchema>& tables) {
    const auto ask = [&](const Planned& job, const BatchSink& rows) { return run_beside(job, tables, rows); };
    beside_.clear();
    const std::int64_t now = scope_.period() ? scope_.period()->end : wall_clock_now();
    return kind_.plan({request_.arguments, request_.zone, tables, now, ask, GivenOptions(request_.options),
                       request_.files, &context_.programs, [this] { return go_on(); }, references_});
  }

  Result<Answer> compute(const std::vector<TableSchema>& tables) {
    GRIDFOLD_ASSIGN(Planned planned, plan(tables));
    if (planned.rounds) return run_rounds(planned, tables);
    if (!planned.listing) return run_any(planned, tables);
    GRIDFOLD_TRY(survey(false));
    renew_references();
    GRIDFOLD_ASSIGN(planned, plan(known_tables()));
    const Listing listing = planned.listing.value_or(Listing());
    return Answer{listing.fields,
                  planned.zone,
                  [listing](const BatchSink& sink) { return sink(listing.rows); },
                  {.missing = given_up_}};
  }

  Result<Answer> run_rounds(const Planned& planned, std::span<const TableSchema> tables) {
    const auto order = [this](wire::BriefT brief) {
      return put_in_scope(brief).and_then([&] { return order_for(std::move(brief), true); });
    };
    const RoundStages stages{order, std::bind_front(&JobDriver::fold_stage, this),
                             std::bind_front(&JobDriver::check, this)};
    GRIDFOLD_ASSIGN(RoundsOutcome done, drive_rounds({context_, kind_, tables, request_.local,
                                                      request_.detach || request_.exported, stages},
                                                     planned.rounds));
    return Answer{std::move(done.answer.fields), planned.zone, std::move(done.answer.rows), std::move(done.report)};
  }

  // A subquery, or a side of a join.
  Result<> run_beside(const Planned& planned, std::span<const TableSchema> tables, const BatchSink& rows) {
    GRIDFOLD_ASSIGN(const Answer answer, run_any(planned, tables));
    beside_.push_back(answer.report);
    return answer.emit_rows(rows);
  }

  Result<Answer> run_any(Planned planned, std::span<const TableSchema> tables) {
    for (std::size_t fallbacks = 0;; ++reruns_) {
      Result<Answer> answer = run_checked(planned, tables);
      Bytes amended = std::exchange(amended_plan_, {});
      if (answer || answer.error().code != Errc::bad_input || fallbacks == planned.fallbacks.size()) return answer;
      const bool falls_back = amended.empty() || !request_.mandate.empty();  // Nobody has signed an amended plan.
      planned.plan = falls_back ? planned.fallbacks[fallbacks++] : std::move(amended);
    }
  }

  Result<Answer> run_checked(const Planned& planned, std::span<const TableSchema> tables) {
    for (std::uint32_t checks = 0; checks < kMaxChecks; ++checks, ++reruns_) {
      GRIDFOLD_ASSIGN(Answer answer, run_plan(kind_, planned, tables));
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
      GRIDFOLD_ASSIGN(StageOrder order, order_for(std::move(asked), false));
      order.only = nodes;
      return run_stage(order, nullptr, {.reset = [] {}, .merge = [](ByteView) { return Result<>(); }});
    };
    const auto search = [&](Bytes plan, const std::set<NodeId>& nodes, const BatchSink& rows) -> Result<JobReport> {
      GRIDFOLD_ASSIGN(Answer step, run_plan(kSqlKind, {std::move(plan)}, {&table, 1}, nodes));
      GRIDFOLD_TRY(step.emit_rows(rows));
      return std::move(step.report);
    };
    return context_.duplicates.check(table, brief, job, {take_census, search, !request_.max_network});
  }

  Result<Answer> run_plan(const JobKind& kind, const Planned& planned, std::span<const TableSchema> tables,
                          const Aside& aside = {}) {
    GRIDFOLD_ASSIGN(const std::shared_ptr<const Stage> stage, load(kind, planned.plan));

    wire::BriefT brief{.kind = std::string(kind.name), .plan = planned.plan};
    const auto found = std::ranges::find(tables, stage->scan().table, &TableSchema::name);
    std::optional<TableSchema> table = found != tables.end() ? std::optional(*found) : std::nullopt;
    if (table) brief.table_schema = encode_schema(*table);
    if (!aside) GRIDFOLD_TRY(put_in_scope(brief));

    if (planned.explanation) return explain(std::move(brief), *stage, *planned.explanation);

    if (table && !aside && !request_.local) context_.duplicates.prepare(*table, brief);

    std::shared_ptr<ChargedFold> fold;
    GRIDFOLD_ASSIGN(StageOrder order, order_for(std::move(brief), !aside && !stage->finishes_series()));
    order.local |= planned.needs_no_fleet;
    if (planned.needs_no_fleet) order.missing.clear();
    if (aside) order.only = *aside;
    GRIDFOLD_ASSIGN(JobReport report, fold_stage(order, stage, fold));
    if (!report.missing.empty() && !request_.local) GRIDFOLD_TRY(add_stand_ins(order, stage, *fold, report));
    fold->watch([this] { return pace_(); });
    pace_ = paced([this] { return go_on(); }, context_.cpu_share);
    if (const Result<> confirmed = fold->confirm(); !confirmed) {
      amended_plan_ = fold->amended_plan();
      return Failure(confirmed.error());
    }
    for (const Planned& input : planned.inputs) {
      GRIDFOLD_TRY(fold->take_input([&](const BatchSink& rows) { return run_beside(input, tables, rows); }));
    }
    return Answer{stage->result_fields(),
                  planned.zone,
                  [fold](const BatchSink& sink) { return fold->finish(sink); },
                  std::move(report),
                  std::move(table),
                  std::move(order.brief),
                  fold};
  }

  Result<JobReport> fold_stage(const StageOrder& order, const std::shared_ptr<const Stage>& stage,
                               std::shared_ptr<ChargedFold>& fold) {
    return run_stage(order, stage,
                     {.reset = [&] { fold = std::make_shared<ChargedFold>(stage, context_.budget); },
                      .merge = [&](ByteView piece) { return fold->merge(piece); },
                      .absorb = [&](ChargedFold own) { return fold->absorb(std::move(own)); }});
  }

  Result<> add_stand_ins(const StageOrder& order, const std::shared_ptr<const Stage>& stage, ChargedFold& fold,
                         JobReport& report) {
    const auto run_on = [&](wire::BriefT brief, NodeId keeper, std::shared_ptr<ChargedFold>& apart) {
      return order_for(std::move(brief), false).and_then([&](StageOrder side) {
        side.only = {keeper};
        return fold_stage(side, stage, apart);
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

  Result<Answer> explain(wire::BriefT brief, const Stage& stage, std::span<const std::string> steps) {
    if (policy_.policy != &kFlowPolicy && policy_.policy != &kLocalPolicy) {
      return fail(Errc::usage, "EXPLAIN forecasts --policy flow and local; compare others with gridfold sim");
    }
    brief.trial = true;
    std::vector<wire::TrialT> trials;
    const auto add = [&](ByteView piece) {
      return unpack<wire::TrialT>(piece, "a trial").map([&](const wire::TrialT& trial) { trials.push_back(trial); });
    };
    GRIDFOLD_ASSIGN(const StageOrder order, order_for(std::move(brief), false));
    GRIDFOLD_ASSIGN(JobReport report, run_stage(order, nullptr, {.reset = [&] { trials.clear(); }, .merge = add}));
    report.policy = policy_.text;
    if (trials.empty() || trials.size() != report.nodes.size())
      return fail(Errc::io, "a node's trial was lost; ask again");
    std::ranges::sort(trials, {}, &wire::TrialT::node);
    GRIDFOLD_ASSIGN(const FleetStatus status, context_.status());
    GRIDFOLD_ASSIGN(const MergeShape merge, find_merge_shape(request_.merge));
    const Batch lines = explanation(
        {stage, steps, trials, report, status, policy_.policy == &kFlowPolicy, merge, request_.max_network});
    return Answer{
        {{"plan", Type::text}}, "UTC", [lines](const BatchSink& sink) { return sink(lines); }, std::move(report)};
  }

  [[nodiscard]] Duration time_to_wait() const { return std::max(started_ + request_.wait - EventLoop::now(), {}); }

  // Unless it `may_move`, the stage moves no task, and uses no reducer and no cache.
  [[nodiscard]] Result<StageOrder> order_for(wire::BriefT brief, bool may_move) const {
    const auto timeout =
        std::chrono::ceil<std::chrono::milliseconds>(std::clamp<Duration>(request_.timeout, 1ms, kMaxTimeout));
    if (request_.max_network) brief.max_network = std::max(*request_.max_network, sent_bytes_) - sent_bytes_;
    brief.threads = request_.threads;
    brief.job_id = request_.id;
    brief.queue = request_.queue;
    brief.priority = request_.priority;
    brief.mandate = request_.mandate;
    brief.no_cache = request_.no_cache || !may_move;
    brief.timeout_ms = static_cast<std::uint32_t>(timeout.count());
    GRIDFOLD_ASSIGN(const MergeShape merge, find_merge_shape(request_.merge));
    return StageOrder{.id = StageId{random_id()},
                      .brief = std::move(brief),
                      .policy = may_move ? policy_.text : std::string(kLocalPolicy.name),
                      .merge = may_move ? merge : MergeShape::direct,
                      .partial = request_.partial,
                      .local = request_.local,
                      .exported = request_.detach || request_.exported,
                      .wait = time_to_wait(),
                      .missing = given_up_,
                      .hold_bytes = context_.budget.cap() / kCapPerHeldBytes};
  }

  Result<JobReport> run_stage(const StageOrder& order, const std::shared_ptr<const Stage>& stage,
                              const Merger& merger) {
    merger.reset();
    StageEnding ending = await_ending(order, std::make_shared<Inbox>(stage), merger);
    if (auto* error = std::get_if<Error>(&ending)) return Failure(std::move(*error));
    auto& report = std::get<JobReport>(ending);
    sent_bytes_ += report.network_bytes;
    scope_.note_stage(order.brief, report);
    if (request_.partial && time_to_wait() == Duration()) given_up_ = report.missing;
    return std::move(report);
  }

  Result<> go_on() {
    if (EventLoop::now() < check_at_) return {};
    check_at_ = EventLoop::now() + kAbandonCheckGap;
    return abandoned_() ? fail(Errc::cancelled, "the job was cancelled") : Result<>();
  }

  StageEnding await_ending(const StageOrder& order, const std::shared_ptr<Inbox>& inbox, const Merger& merger) {
    JobHost* host = &context_.host;
    context_.loop.post([=] { host->submit(order, inbox); });
    Result<> going;
    while (going) {
      if (std::optional<Inbox::Item> item = inbox->take(kAbandonCheckGap)) {
        if (auto* ending = std::get_if<StageEnding>(&*item)) return std::move(*ending);
        if (std::holds_alternative<StartOver>(*item)) merger.reset();
        if (auto* piece = std::get_if<WaitingPiece>(&*item)) going = (*piece)().and_then(merger.merge);
        if (auto* own = std::get_if<ChargedFold>(&*item)) going = merger.absorb(std::move(*own));
      }
      if (going) going = go_on();
    }
    context_.loop.post([host, id = order.id] { host->cancel(id); });
    return going.error();
  }

  const JobContext& context_;
  const JobRequest& request_;
  const JobKind& kind_;
  const ChosenPolicy& policy_;
  const std::function<bool()>& abandoned_;
  const Instant started_ = EventLoop::now();
  Instant check_at_ = started_ + kAbandonCheckGap;
  std::vector<MissingNode> given_up_;  // Later stages do not wait for them again.
  std::vector<JobReport> beside_;
  ReferenceTables references_ = context_.references(false);
  bool references_checked_ = false;
  Bytes amended_plan_;
  Checkpoint pace_ = [this] { return go_on(); };  // Of the steps after the last merge.
  StandIns stand_ins_;
  standing::JobScope own_scope_;
  standing::JobScope& scope_ = request_.scope != nullptr ? *request_.scope : own_scope_;
  std::uint64_t reruns_ = 0;
  std::uint64_t sent_bytes_ = 0;  // By all the stages so far.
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
