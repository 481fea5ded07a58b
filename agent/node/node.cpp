#include "agent/node/node.hpp"

#include <malloc.h>

#include <algorithm>
#include <future>
#include <thread>

#include "agent/ingest/import.hpp"
#include "agent/ingest/names.hpp"
#include "agent/ingest/reference_file.hpp"
#include "agent/node/caretaker.hpp"
#include "agent/node/copies/copy_host.hpp"
#include "agent/node/desk/job_orders.hpp"
#include "agent/node/enrolment.hpp"
#include "agent/node/jobs/calibration.hpp"
#include "agent/node/jobs/job_admission.hpp"
#include "agent/node/jobs/job_driver.hpp"
#include "agent/node/load_meter.hpp"
#include "agent/node/reference_desk.hpp"
#include "agent/node/reference_rulings.hpp"
#include "agent/node/service_manager.hpp"
#include "agent/node/sources/sources.hpp"
#include "agent/node/standing/standing_desk.hpp"
#include "agent/node/standing/standing_host.hpp"
#include "schema/letter_case.hpp"
#include "schema/limits.hpp"

namespace gridfold {
namespace {

using namespace std::chrono_literals;

// Memory that the allocator kept after a job or an import goes back to the system once the node has been quiet so long.
constexpr Duration kTrimDelay = 50ms;

TaskPoolOptions pool_options(const Config& config, bool agent) {
  const std::uint32_t threads =
      config.threads != 0 ? config.threads : std::max(1U, std::thread::hardware_concurrency());
  return {.threads = threads, .cpu_share = config.cpu_share, .low_priority = agent};
}

// Tasks take and free buffers of a split's size all the time, and would otherwise spend much of it on page faults.
// An arena for each thread would cost an idle agent more than all else that it holds.
void tune_allocator(bool agent) {
  mallopt(M_MMAP_THRESHOLD, kMaxSplitBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * kMaxSplitBytes);
  if (agent) mallopt(M_ARENA_MAX, 1);
}

class Node final : public Service {
 public:
  Node(Config config, std::unique_ptr<Store> store, bool agent)
      : config_(std::move(config)),
        pool_(pool_options(config_, agent)),
        store_(std::move(store)),
        caretaker_(*store_, config_),
        budget_(config_.memory_mb * kMegabyte, store_->folder()),
        programs_(store_->folder(), config_.programs, budget_, config_.cpu_share),
        trim_(loop_, [] { malloc_trim(0); }),
        load_alarm_(loop_, [this] { sample_load(); }) {}

  ~Node() override {
    if (standing_) standing_->stop();
    programs_.stopping = true;
    if (detached_) detached_->stop();
    if (sources_) sources_->stop();
    loop_.stop();
    if (thread_.joinable()) thread_.join();
  }

  Result<> start(const NodeOptions& options) {
    if (options.agent) {
      collector_.emplace(*store_);
      caretaker_.start();
      watchdog_.emplace(loop_);
      sources_.emplace(source_host(), config_.sources);
      load_.emplace(store_->folder(), pool_);
      load_alarm_.set(EventLoop::now());
      detached_.emplace(store_->folder(), config_.results_mb * kMegabyte, book_, std::bind_front(&Node::own, this));
    }
    if (options.agent && is_enrolled(options.folder)) {
      GRIDFOLD_ASSIGN(membership_, Membership::open(loop_, options.folder, config_, membership_events(options)));
      is_client_ = !membership_->record().members.at(membership_->self()).stores();
      if (is_client_ && !config_.sources.all.empty())
        return fail(Errc::bad_input, "{} is a client, which stores nothing; set its sources up on a gateway",
                    config_.name);
      copies_.emplace(loop_, *membership_, config_, *store_, copy_book_, budget_,
                      [this] { return host_->runs_tasks() || !std::unique_lock(importing_, std::try_to_lock); });
      const auto after_results = [this] { loop_.post([this] { copies_->on_results_written(); }); };
      const auto plan = [this](const JobRequest& job) {
        return plan_mandate(job_context(), job, [] { return false; });
      };
      means_.emplace(standing::NodeMeans{loop_, *membership_, *store_, *this, std::bind_front(&Node::agree_on, this),
                                         plan, after_results});
      standing_.emplace(*means_);
    }
    const NamedNode self{membership_ ? membership_->self() : NodeId{1}, config_.name};
    references_.emplace(store_->folder(), membership_.get());
    host_.emplace(loop_, *store_, copy_book_, *references_, budget_, programs_, membership_.get(), self, pool_,
                  config_.queues);
    desk_.emplace(loop_, membership_.get(), self, *host_, book_, detached_ ? &*detached_ : nullptr);
    if (membership_) loop_.post([this] { on_fleet_change(); });
    thread_ = std::thread([this] { loop_.run(); });
    if (sources_) sources_->start();
    return {};
  }

  Result<JobReport> run(const JobRequest& request, ResultSink& sink, const std::function<bool()>& abandoned) override {
    GRIDFOLD_TRY(check_place_in_queue(request));
    JobRequest job = request;
    job.id = new_job_id();
    if (job.detach) return detach(job, sink, abandoned);
    book_.open(job, config_.name);
    Result<JobReport> report = own(job, sink, [&] { return book_.is_cancelled(job.id) || abandoned(); });
    book_.close(book_.ending(job.id, report));
    return report;
  }

  Result<JobReport> inquire(const Inquiry& inquiry, ResultSink& sink, const std::function<bool()>& abandoned) override {
    GRIDFOLD_ASSIGN(const FleetStatus fleet, status());
    return answer_inquiry(*desk_, fleet, inquiry, sink, abandoned);
  }

  Result<ImportSummary> import(const ImportRequest& request, const ByteSource& source) override {
    if (request.reference) return import_reference(request, source);
    if (reference_tables(false).contains(lower_case(request.table))) {
      return fail(Errc::conflict, "{} is a reference table; say --reference to replace it", request.table);
    }
    if (is_client_)
      return fail(Errc::bad_input, "{} is a client, which stores nothing; import on a gateway", config_.name);
    std::unique_lock turn(importing_);
    std::optional<MemoryCharge> charge(std::in_place, budget_, budget_.cap() / 2);
    ImportContext context{.memory_bytes = charge->bytes(), .approve = [](const TableSchema&) { return Result<>(); }};
    if (collector_) {
      context.deliver = [&](Delivery delivery) {
        charge.reset();
        turn.unlock();  // The next import can then join this commit, or share the one after it.
        return collector_->deliver(std::move(delivery));
      };
    }

    // Collection goes on without a coordinator. A table that then turns out to clash is reported by the jobs on it.
    const auto is_target = [&](const StoredTable& table) { return table.schema.name == request.table; };
    bool agreed = true;
    if (membership_ && std::ranges::none_of(store_->tables(), is_target)) {
      const auto recorded = recorded_table(request.table, std::nullopt);
      agreed = recorded.has_value();
      if (agreed) {
        context.fleet_schema = *recorded;
        context.approve = [this](const TableSchema& table) { return agree_on(table); };
      }
    }
    Result<ImportSummary> summary = import_file(*store_, request, source, context);
    if (summary && !agreed) {
      summary->notes.emplace_back(
          "No coordinator answered, so the table's key and zone were not checked against the fleet's.");
    }
    after_write();
    return summary;
  }

  Result<std::uint64_t> drop(const std::string& table) override {
    if (const auto references = reference_tables(!store_->table(lower_case(table)));
        references.contains(lower_case(table))) {
      const ReferenceTable& dropped = *references.at(lower_case(table));
      return put_reference(dropped.name, nullptr).map([&] { return std::uint64_t{dropped.rows.rows}; });
    }
    if (const Result<> whole = copy_book_.check_whole(*store_, lower_case(table)); !whole) {
      return fail(whole.error().code, "{} is {}, and the rows would come back; drop it once that is over", config_.name,
                  whole.error().message);
    }
    const std::scoped_lock turn(importing_);
    Result<std::uint64_t> rows = store_->drop(lower_case(table));
    after_write();
    return rows;
  }

  Result<StoreReport> check_store(const StoreCheck& request) override {
    Result<StoreReport> report = caretaker_.check(request);
    after_write();
    return report;
  }

  Result<FleetStatus> status() override {
    auto status = on_loop<FleetStatus>([this](const auto& done) {
      if (membership_) return membership_->status(done);
      done({.self = config_.name, .nodes = {{.name = config_.name, .up = true, .vitals = vitals()}}});
    });
    for (NodeStatus& node : status.nodes) {
      if (sources_ && node.vitals && node.name == status.self) node.vitals->sources = sources_->states();
    }
    copy_book_.name_origins(status);
    return status;
  }

  Result<std::string> invite(const InviteRequest& request) override {
    GRIDFOLD_TRY(check_in_cluster());
    return on_loop<Result<std::string>>([&](const auto& done) { membership_->invite(request, done); });
  }

  Result<std::string> change_cluster(const ClusterOrder& order) override {
    if (order.action == "cancel") {
      return status().and_then([&](const FleetStatus& fleet) { return cancel_jobs(*desk_, fleet, order.names); });
    }
    GRIDFOLD_TRY(check_in_cluster());
    return on_loop<Result<std::string>>([&](const auto& done) { membership_->change_cluster(order, done); });
  }

  Result<StandingList> standing_jobs(const StandingCall& call) override {
    GRIDFOLD_TRY(check_in_cluster());
    return standing::serve_standing_call(*means_, call);
  }

 private:
  JobContext job_context() {
    const auto drop_reference = [this](const std::string& name) { return put_reference(name, nullptr); };
    return {loop_,
            *host_,
            *store_,
            budget_,
            programs_,
            catalog_,
            duplicates_,
            [this] { return status(); },
            copy_book_,
            record_calls(),
            std::bind_front(&Node::reference_tables, this),
            drop_reference,
            pool_.cpu_share};
  }

  Result<> admit(const JobRequest& job) {
    if (!membership_) return {};
    if (!job.local) GRIDFOLD_TRY(check_allowance());
    return on_loop<Result<>>([&](const auto& done) { done(admit_job(*membership_, job)); });
  }

  Result<JobReport> own(JobRequest job, ResultSink& sink, const std::function<bool()>& abandoned) {
    job.local = job.local || !membership_;
    job.no_cache = job.no_cache || !collector_;  // Only an agent lives to see a job again.
    GRIDFOLD_TRY(admit(job));
    Result<JobReport> report = drive_job(job_context(), job, sink, abandoned);
    loop_.post([this] { trim_soon(); });
    if (!job.local && !report && report.error().code == Errc::missing_node) report.error().message += capped_nodes();
    return report;
  }

  Result<JobReport> detach(const JobRequest& job, ResultSink& sink, const std::function<bool()>& abandoned) {
    GRIDFOLD_TRY(admit(job));
    GRIDFOLD_ASSIGN(const FleetStatus fleet, status());
    return detach_job(*desk_, fleet, job, [&] { return plan_mandate(job_context(), job, abandoned); }, sink);
  }

  void sample_load() {
    load_alarm_.set(EventLoop::now() + kLoadSampleGap);
    host_->on_load(load_->sample(EventLoop::now()));
  }

  Result<> check_in_cluster() const {
    if (membership_) return {};
    return fail(Errc::usage, "this node is in no cluster; run gridfold init and then gridfold agent first");
  }

  ReferenceTables reference_tables(bool newest) {
    return on_loop<ReferenceTables>(
        [&](const auto& done) { newest ? references_->fetch(done) : done(references_->held()); });
  }

  Result<> put_reference(const std::string& name, const ReferencePtr& table) {
    return on_loop<Result<>>([&](const auto& done) { references_->put(name, table, done); });
  }

  Result<ImportSummary> import_reference(const ImportRequest& request, const ByteSource& source) {
    const std::scoped_lock turn(importing_);
    const MemoryCharge charge(budget_, budget_.cap() / 2);
    std::set<std::string> zones =
        on_loop<std::set<std::string>>([this](const auto& done) { done(references_->recorded_zones()); });
    for (const StoredTable& table : store_->tables()) {
      if (table.schema.name == lower_case(request.table))
        return fail(Errc::conflict, "{} is a table of readings; choose another name", request.table);
      if (table.schema.kind == TableKind::readings) zones.insert(table.schema.zone);
    }
    GRIDFOLD_ASSIGN(ReferenceFile file, read_reference_file(request, source, zones, store_->folder()));
    if (!request.dry_run) GRIDFOLD_TRY(put_reference(file.table->name, file.table));
    after_write();
    return std::move(file.summary);
  }

  // As with imports, collection goes on without a coordinator.
  SourceHost source_host() {
    return {.folder = store_->folder(),
            .node_name = config_.name,
            .store = *store_,
            .collector = *collector_,
            .fleet_table =
                [this](const std::string& name) {
                  return membership_ ? recorded_table(name, std::nullopt).value_or(std::nullopt) : std::nullopt;
                },
            .announce = [this](const TableSchema& table) { std::ignore = membership_ && agree_on(table); },
            .import = std::bind_front(&Node::import, this)};
  }

  MembershipEvents membership_events(const NodeOptions& options) {
    return {.on_job_message =
                [this](NodeId from, const Bytes& message) {
                  host_->on_message(from, message);
                  trim_soon();
                },
            .on_copy_message = [this](NodeId from, Bytes message) { copies_->on_message(from, std::move(message)); },
            .on_lost =
                [this](NodeId peer) {
                  host_->on_lost(peer);
                  copies_->on_lost(peer);
                },
            .on_change = [this] { on_fleet_change(); },
            .vitals = [this] { return vitals(); },
            .on_fatal = options.on_fatal,
            .on_desk_message = [this](NodeId from, const Bytes& message) { desk_->on_message(from, message); }};
  }

  Result<> check_allowance() {
    if (config_.monthly_mb == 0) return {};
    const auto own = on_loop<std::optional<Allowance>>([this](const auto& done) { done(membership_->allowance()); });
    if (!own || !own->exhausted) return {};
    return fail(Errc::limit, "{} is {}; ask on another node, or with --local", config_.name, describe(*own));
  }

  // A line for each node that jobs leave out for its cap on traffic, and which would otherwise seem to be down.
  std::string capped_nodes() {
    const auto may_have_any = [this](const auto& done) {
      done(membership_->coordinator() &&
           std::ranges::any_of(membership_->record().members, [](const auto& entry) { return entry.second.metered; }));
    };
    if (!on_loop<bool>(may_have_any)) return "";
    std::string lines;
    for (const NodeStatus& node : status().value_or(FleetStatus{}).nodes) {
      const Allowance allowance = node.vitals.value_or(Vitals{}).allowance.value_or(Allowance{});
      if (allowance.exhausted) lines += fmt::format("\n{} is {}", node.name, describe(allowance));
    }
    return lines;
  }

  void on_fleet_change() {
    host_->on_fleet_change();
    copies_->on_fleet_change();
    references_->offer_own();
    standing_->on_fleet_change();
    record_tables();
  }

  // A table may have been made before the node joined, while it had no coordinator, or during a DROP TABLE. One whose
  // drop the node has missed must not take the name again.
  void record_tables() {
    if (!membership_->is_current()) return;
    for (const StoredTable& table : store_->tables()) {
      const std::string& name = table.schema.name;
      if (membership_->record().tables.contains(name) || has_missed_deletion(name)) continue;
      membership_->table_definition(name, encode_schema(table.schema), [](const auto&) {});
    }
  }

  [[nodiscard]] bool has_missed_deletion(const std::string& table) const {
    const std::shared_ptr<const copies::Notary> notary = copy_book_.notary();
    return notary && notary->has_missed_deletion(config_.name, table);
  }

  Vitals vitals() {
    if (!calibrated_) calibrated_ = calibrate(pool_);
    Vitals vitals{.site = config_.site, .slots = pool_.threads, .calibrated = *calibrated_, .speeds = host_->speeds()};
    for (const StoredTable& table : store_->tables())
      vitals.holdings.push_back(
          {.table = table.schema.name, .rows = table.rows, .bytes = table.bytes, .written_at = table.written_at});
    vitals.cores = std::min<double>(pool_.threads, config_.cpu_share.value_or(pool_.threads));
    if (standing_) vitals.standing = standing_->states();
    for (const Holding& held : vitals.holdings) {
      if (has_missed_deletion(held.table)) vitals.missed_deletions.push_back(held.table);
    }
    vitals.disk = caretaker_.state();
    if (load_) vitals.load = load_->steadied();
    if (sources_) vitals.sources = sources_->recent_states(EventLoop::now());
    if (copies_) copies_->describe(vitals);
    for (const auto& [table, settings] : config_.tables) {
      if (std::ranges::count(vitals.holdings, table, &Holding::table) == 0) vitals.unused_settings.push_back(table);
    }
    return vitals;
  }

  void after_write() {
    loop_.post([this] {
      trim_soon();
      if (!membership_) return;
      membership_->refresh();
      record_tables();
    });
  }

  void trim_soon() { trim_.set(EventLoop::now() + kTrimDelay); }

  // Calls `ask(done)` on the loop, and waits for what it passes to `done`.
  template <class Answer, class Ask>
  Answer on_loop(Ask ask) {
    const auto promise = std::make_shared<std::promise<Answer>>();
    std::future<Answer> answer = promise->get_future();
    loop_.post([ask, promise] { ask([promise](Answer value) { promise->set_value(std::move(value)); }); });
    return answer.get();
  }

  Result<std::optional<TableSchema>> recorded_table(const std::string& name, const std::optional<Bytes>& proposal) {
    const auto ask = [&](const auto& done) { membership_->table_definition(name, proposal, done); };
    GRIDFOLD_ASSIGN(const std::optional<Bytes> recorded, on_loop<Result<std::optional<Bytes>>>(ask));
    if (!recorded) return std::nullopt;
    return decode_schema(*recorded);
  }

  RecordCalls record_calls() {
    const auto list_tables = [this](const auto& done) {
      std::vector<TableSchema> tables;
      for (const auto& [name, definition] : membership_->record().tables) {
        if (name.starts_with(kReferencePrefix)) continue;
        if (Result<TableSchema> table = decode_schema(definition)) tables.push_back(std::move(*table));
      }
      done(std::move(tables));
    };
    return {.tables = [=, this] { return on_loop<std::vector<TableSchema>>(list_tables); },
            .deletions =
                [this](const std::string& table) {
                  return on_loop<Result<Deletions>>([&](const auto& done) { membership_->deletions(table, done); });
                },
            .record =
                [this](const Deletion& deletion) {
                  return on_loop<Result<>>([&](const auto& done) { membership_->record_deletion(deletion, done); });
                }};
  }

  Result<> agree_on(const TableSchema& table) {
    const auto recorded = recorded_table(table.name, encode_schema(table));
    if (recorded && *recorded) GRIDFOLD_TRY(united(**recorded, table));
    return {};
  }

  // In the order of their lives: each may refer to those above it.
  const Config config_;
  const TaskPoolOptions pool_;
  const std::unique_ptr<Store> store_;
  Caretaker caretaker_;
  std::optional<Collector> collector_;
  std::optional<Sources> sources_;
  CopyBook copy_book_{store_->folder(), config_};
  MemoryBudget budget_;
  ProgramHost programs_;
  Catalog catalog_;
  DuplicateCheck duplicates_;
  std::mutex importing_;
  EventLoop loop_;
  Alarm trim_;
  std::optional<LoadMeter> load_;
  Alarm load_alarm_;
  std::optional<Watchdog> watchdog_;
  std::unique_ptr<Membership> membership_;
  std::optional<ReferenceDesk> references_;
  std::optional<JobHost> host_;
  std::optional<CopyHost> copies_;
  JobBook book_;
  std::optional<DetachedJobs> detached_;
  std::optional<JobDesk> desk_;
  std::optional<standing::NodeMeans> means_;
  std::optional<standing::StandingHost> standing_;
  std::optional<BytesPerSecond> calibrated_;
  bool is_client_ = false;
  std::thread thread_;
};

}  // namespace

Result<std::unique_ptr<Service>> open_node(const NodeOptions& options) {
  tune_allocator(options.agent);
  GRIDFOLD_ASSIGN(Config config, load_config(options.folder));
  const Access access = options.read_only ? Access::read : Access::write;
  GRIDFOLD_ASSIGN(std::unique_ptr<Store> store, Store::open(options.folder, config.name, access, quota_of(config)));
  auto node = std::make_unique<Node>(std::move(config), std::move(store), options.agent);
  GRIDFOLD_TRY(node->start(options));
  return node;
}

}  // namespace gridfold
