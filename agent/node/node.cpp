#include "agent/node/node.hpp"

#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "agent/node/caretaker.hpp"
#include "agent/node/copies/copy_host.hpp"
#include "agent/node/desk/inquiries.hpp"
#include "agent/node/desk/job_orders.hpp"
#include "agent/node/enrolment.hpp"
#include "agent/node/jobs/calibration.hpp"
#include "agent/node/jobs/job_admission.hpp"
#include "agent/node/jobs/job_driver.hpp"
#include "agent/node/load_meter.hpp"
#include "agent/node/on_loop.hpp"
#include "agent/node/service_manager.hpp"
#include "agent/node/sources/sources.hpp"
#include "agent/node/standing/standing_desk.hpp"
#include "agent/node/standing/standing_host.hpp"
#include "agent/node/table_writes.hpp"
#include "schema/limits.hpp"

namespace gridfold {
namespace {

using namespace std::chrono_literals;

// Memory that the allocator kept after a job or an import goes back to the system once the node has been quiet so long.
constexpr Duration kTrimDelay = 50ms;

TaskPoolOptions pool_options(const Config& config, bool agent) {
  const double cores = usable_cores();
  const std::uint32_t threads = config.threads != 0 ? config.threads : static_cast<std::uint32_t>(std::ceil(cores));
  return {.threads = threads, .cpu_share = config.cpu_share, .low_priority = agent, .machine_cores = cores};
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
    bool is_client = false;
    if (options.agent && is_enrolled(options.folder)) {
      GRIDFOLD_ASSIGN(membership_, Membership::open(loop_, options.folder, config_, membership_events(options)));
      recorded_.emplace(loop_, *membership_, *store_, copy_book_);
      is_client = !membership_->record().members.at(membership_->self()).stores();
      if (is_client && !config_.sources.all.empty())
        return fail(Errc::bad_input, "{} is a client, which stores nothing; set its sources up on a gateway",
                    config_.name);
      copies_.emplace(loop_, *membership_, config_, *store_, copy_book_, budget_,
                      [this] { return host_->runs_tasks() || writes_->is_busy(); });
      const auto after_results = [this] { loop_.post([this] { copies_->on_results_written(); }); };
      const auto plan = [this](const JobRequest& job) {
        return plan_mandate(job_context(), job, [] { return false; });
      };
      means_.emplace(standing::NodeMeans{loop_, *membership_, *store_, *this,
                                         std::bind_front(&RecordedTables::agree_on, &*recorded_), plan, after_results});
      standing_.emplace(*means_);
    }
    const NamedNode self{membership_ ? membership_->self() : NodeId{1}, config_.name};
    references_.emplace(store_->folder(), membership_.get());
    writes_.emplace(TableWrites::Parts{loop_, *store_, budget_, copy_book_, *references_,
                                       collector_ ? &*collector_ : nullptr, recorded_ ? &*recorded_ : nullptr,
                                       is_client, [this] { after_write(); }});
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
    Result<JobReport> report =
        outcome_of_job([&] { return own(job, sink, [&] { return book_.is_cancelled(job.id) || abandoned(); }); });
    book_.close(book_.ending(job.id, report));
    return report;
  }

  Result<JobReport> inquire(const Inquiry& inquiry, ResultSink& sink, const std::function<bool()>& abandoned) override {
    return answer_inquiry(*desk_, inquiry, sink, abandoned);
  }

  Result<ImportSummary> import(const ImportRequest& request, const ByteSource& source) override {
    return writes_->import(request, source);
  }

  Result<std::uint64_t> drop(const std::string& table) override { return writes_->drop(table); }

  Result<StoreReport> check_store(const StoreCheck& request) override {
    Result<StoreReport> report = caretaker_.check(request);
    after_write();
    return report;
  }

  Result<FleetStatus> status() override {
    auto status = on_loop<FleetStatus>(loop_, [this](const auto& done) {
      if (membership_) return membership_->status(done);
      done({.self = config_.name, .nodes = {{.name = config_.name, .up = true, .vitals = vitals()}}});
    });
    for (NodeStatus& node : status.nodes) {
      if (sources_ && node.vitals && node.name == status.self) node.vitals->sources = sources_->states();
    }
    copy_book_.name_origins(status);
    loop_.post([this] { trim_soon(); });
    return status;
  }

  Result<std::string> invite(const InviteRequest& request) override {
    GRIDFOLD_TRY(check_in_cluster());
    return on_loop<Result<std::string>>(loop_, [&](const auto& done) { membership_->invite(request, done); });
  }

  Result<std::string> change_cluster(const ClusterOrder& order) override {
    if (order.action == "cancel") return cancel_jobs(*desk_, order.names);
    GRIDFOLD_TRY(check_in_cluster());
    return on_loop<Result<std::string>>(loop_, [&](const auto& done) { membership_->change_cluster(order, done); });
  }

  Result<StandingList> standing_jobs(const StandingCall& call) override {
    GRIDFOLD_TRY(check_in_cluster());
    return standing::serve_standing_call(*means_, call);
  }

 private:
  JobContext job_context() {
    const auto drop_reference = [this](const std::string& name) { return writes_->put_reference(name, nullptr); };
    return {loop_,
            *host_,
            *store_,
            budget_,
            programs_,
            catalog_,
            duplicates_,
            [this] { return status(); },
            copy_book_,
            recorded_ ? recorded_->calls() : RecordCalls(),
            std::bind_front(&TableWrites::reference_tables, &*writes_),
            drop_reference,
            pool_.cpu_share};
  }

  Result<> admit(const JobRequest& job) {
    if (!membership_) return {};
    return on_loop<Result<>>(loop_, [&](const auto& done) { done(admit_job(*membership_, job)); });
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
    return detach_job(*desk_, job, [&] { return plan_mandate(job_context(), job, abandoned); }, sink);
  }

  void sample_load() {
    load_alarm_.set(EventLoop::now() + kLoadSampleGap);
    host_->on_load(load_->sample(EventLoop::now()));
  }

  Result<> check_in_cluster() const {
    if (membership_) return {};
    return fail(Errc::usage, "this node is in no cluster; run gridfold init and then gridfold agent first");
  }

  // As with imports, collection goes on without a coordinator.
  SourceHost source_host() {
    return {.folder = store_->folder(),
            .node_name = config_.name,
            .store = *store_,
            .collector = *collector_,
            .fleet_table =
                [this](const std::string& name) {
                  return recorded_ ? recorded_->definition(name).value_or(std::nullopt) : std::nullopt;
                },
            .announce = [this](const TableSchema& table) { std::ignore = recorded_ && recorded_->agree_on(table); },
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

  // A line for each node that jobs leave out for its cap on traffic, and which would otherwise seem to be down.
  std::string capped_nodes() {
    const auto may_have_any = [this](const auto& done) {
      done(membership_->coordinator() &&
           std::ranges::any_of(membership_->record().members, [](const auto& entry) { return entry.second.metered; }));
    };
    if (!on_loop<bool>(loop_, may_have_any)) return "";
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
    recorded_->record_own();
  }

  Vitals vitals() {
    if (!calibrated_) calibrated_ = calibrate(pool_);
    Vitals vitals{.site = config_.site, .slots = pool_.threads, .calibrated = *calibrated_, .speeds = host_->speeds()};
    for (const StoredTable& table : store_->tables())
      vitals.holdings.push_back(
          {.table = table.schema.name, .rows = table.rows, .bytes = table.bytes, .written_at = table.written_at});
    vitals.cores = pool_.cores();
    vitals.transfer_speed = transfer_speed(*calibrated_, pool_);
    if (standing_) vitals.standing = standing_->states();
    for (const Holding& held : vitals.holdings) {
      if (recorded_ && recorded_->has_missed_deletion(held.table)) vitals.missed_deletions.push_back(held.table);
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
      recorded_->record_own();
    });
  }

  void trim_soon() { trim_.set(EventLoop::now() + kTrimDelay); }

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
  EventLoop loop_;
  Alarm trim_;
  std::optional<LoadMeter> load_;
  Alarm load_alarm_;
  std::optional<Watchdog> watchdog_;
  std::unique_ptr<Membership> membership_;
  std::optional<RecordedTables> recorded_;
  std::optional<ReferenceDesk> references_;
  std::optional<TableWrites> writes_;
  std::optional<JobHost> host_;
  std::optional<CopyHost> copies_;
  JobBook book_;
  std::optional<DetachedJobs> detached_;
  std::optional<JobDesk> desk_;
  std::optional<standing::NodeMeans> means_;
  std::optional<standing::StandingHost> standing_;
  std::optional<BytesPerSecond> calibrated_;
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
