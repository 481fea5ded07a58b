#include "agent/node/jobs/task_runner.hpp"

#include <algorithm>

#include "agent/kinds/kind.hpp"
#include "agent/node/copies/export_rule.hpp"
#include "agent/node/jobs/trial.hpp"
#include "schema/random.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

constexpr std::uint64_t kSummaryCaps = 8;  // Times the memory cap, as it would be in memory. On disk it takes less.

std::vector<wire::InputSplitT> to_wire_splits(std::vector<Split> splits) {
  std::vector<wire::InputSplitT> inputs(splits.size());
  for (std::size_t i = 0; i < splits.size(); ++i) {
    inputs[i].rows = splits[i].rows;
    for (Bytes& blob : splits[i].columns) inputs[i].columns.push_back({.blob = std::move(blob)});
  }
  return inputs;
}

std::vector<Split> from_wire(std::vector<wire::InputSplitT> inputs) {
  std::vector<Split> splits(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    splits[i].rows = inputs[i].rows;
    for (wire::InputColumnT& column : inputs[i].columns) splits[i].columns.push_back(std::move(column.blob));
  }
  return splits;
}

std::pair<NodeId, std::uint64_t> shipping_key(NodeId taker, const wire::Attempt& attempt) {
  return {taker, std::uint64_t{attempt.task()} << 32U | attempt.number()};
}

}  // namespace

// One task's work, which travels to the pool and back.
struct TaskRunner::TaskRun {
  std::optional<ChargedFold> combined;
  std::vector<ChargedFold> accepted;
  std::optional<ChargedFold> apart;
  std::function<void(Result<ChargedFold>)> give_back;  // Set where `combined` is only to absorb `accepted`.
  std::shared_ptr<std::atomic<bool>> cancelled = std::make_shared<std::atomic<bool>>(false);
  bool spoiled = true;
  Result<> outcome;
  Duration cpu_time{};

  ChargedFold& output() { return apart ? *apart : *combined; }

  Result<> compute(const ReadTask& read) {
    const Result<> absorbed = combined ? combined->absorb_all(std::move(accepted)) : Result<>();
    if (give_back) give_back(absorbed.map([&] { return *std::exchange(combined, std::nullopt); }));
    GRIDFOLD_TRY(absorbed);
    spoiled = false;
    GRIDFOLD_ASSIGN(const std::vector<TaskStep> steps, read(output()));
    spoiled = !apart;
    output().watch(unless_cancelled(cancelled));
    for (const TaskStep& step : steps) {
      if (!*cancelled) GRIDFOLD_TRY(step(output()));
    }
    return *cancelled ? Result<>() : output().end_task(unless_cancelled(cancelled));
  }
};

TaskRunner::TaskRunner(NodeId self, EventLoop& loop, Store& store, const CopyBook& copies, MemoryBudget& budget,
                       ProgramHost& programs, TaskPoolOptions options, TaskRunnerEvents events)
    : self_(self),
      loop_(loop),
      store_(store),
      copies_(copies),
      budget_(budget),
      programs_(programs),
      events_(std::move(events)),
      cache_(budget),
      census_(store),
      compute_(loop, options, &programs.cpu()),
      for_programs_(loop, {UINT32_MAX, options.cpu_share, options.low_priority}, &programs.cpu()),
      reading_(loop, {.low_priority = options.low_priority}) {}

TaskRunner::~TaskRunner() {
  for (const auto& [id, stage] : stages_) stop(*stage);
}

void TaskRunner::stop(OpenStage& stage) {
  *stage.released = true;
  for (const auto& [run, cancelled] : stage.cancelled) *cancelled = true;
}

void TaskRunner::perform(WorkerEffect effect, const std::shared_ptr<Inbox>& inbox) {
  if (std::holds_alternative<effect::Pin>(effect.what)) {
    stages_[effect.stage] = std::make_shared<OpenStage>(OpenStage{.inbox = inbox});
  }
  const StagePtr stage = std::holds_alternative<effect::Forget>(effect.what) ? nullptr : stages_.at(effect.stage);
  std::visit([&, this](auto& what) { this->perform(effect.stage, stage, what); }, effect.what);
}

bool TaskRunner::runs_tasks() const {
  return std::ranges::any_of(stages_, [](const auto& entry) { return !entry.second->cancelled.empty(); });
}

// A stage that was released and started again has the same id, but none of the earlier one's answers are for it.
bool TaskRunner::is_open(StageId id, const StagePtr& stage) const {
  const auto found = stages_.find(id);
  return found != stages_.end() && found->second == stage;
}

void TaskRunner::answer(StageId id, const StagePtr& stage, const WorkerEvent& event) {
  if (!is_open(id, stage)) return;
  if (stage->digests.empty() || !std::holds_alternative<event::Pinned>(event)) return events_.answer(id, event);
  auto pinned = std::get<event::Pinned>(event);
  pinned.digests = std::exchange(stage->digests, {});
  events_.answer(id, pinned);
}

void TaskRunner::perform(StageId id, const StagePtr& stage, effect::Pin& pin) {
  if (!pin.brief.watch.empty()) return take_digests(id, stage, std::move(pin));
  if (!pin.brief.deletion.empty()) return start_deletion(id, stage, pin.brief.deletion);
  if (pin.brief.kind.empty() && !pin.brief.census_of.empty()) return take_census(id, stage, std::move(pin.brief));
  if (pin.brief.kind.empty()) {
    std::vector<Bytes> schemas;
    for (const StoredTable& table : store_.tables()) schemas.push_back(encode_schema(table.schema));
    if (pin.brief.surveys_copies) {
      for (const TableSchema& kept : copies_.kept_schemas()) schemas.push_back(encode_schema(kept));
    }
    stage->drained[kOwnOutput] = OutgoingPieces(std::move(schemas));
    return loop_.post([=, this] { answer(id, stage, event::Pinned{random_id(), {}}); });
  }
  if (pin.brief.trial) return try_stage(id, stage, std::move(pin.brief));
  if (pin.brief.job != 0 && !warm_up(id, stage, pin)) return;
  const JobKind* kind = find_kind(pin.brief.kind).value_or(nullptr);
  stage->runs_programs = kind != nullptr && kind->load_with_programs != nullptr;
  using Ready = std::pair<PinnedStage, event::Pinned>;
  auto prepare = [this, brief = std::move(pin.brief), warm = stage->warm,
                  loaded = stage->inbox ? stage->inbox->stage() : nullptr]() -> Result<Ready> {
    GRIDFOLD_ASSIGN(PinnedStage pinned,
                    warm ? warm->pin(brief, loaded) : pin_stage(store_, copies_, programs_, brief, loaded, &cache_));
    if (!loaded) GRIDFOLD_TRY(check_export_plan(pinned, budget_));  // An owner's own output stays on the node.
    if (const Result<> able = pinned.stage->check_can_map(); !able) {
      if (!pinned.tasks.empty()) return Failure(able.error());
      pinned.mobility.stays = true;
    }
    event::Pinned event{random_id(), pinned.tasks, pinned.snapshot ? pinned.snapshot->version() : TableVersion{}};
    event.mobility = pinned.mobility;
    event.mobility.stays |=
        !brief.mandate.empty() && !brief.period.empty();  // A member could borrow any period's rows.
    if (warm) event.contents = warm->contents();
    if (!brief.census_of.empty()) event.census = census_.take(brief, event.version);
    return Ready{std::move(pinned), std::move(event)};
  };
  reading_.run(std::move(prepare), [=, this](Result<Ready> ready, Duration) {
    if (!ready) return answer(id, stage, event::Broke{ready.error()});
    stage->pinned = std::make_shared<const PinnedStage>(std::move(ready->first));
    ready->second.runs_programs = stage->runs_programs;
    answer(id, stage, ready->second);
  });
}

// True where the job's input is ready. Until it is, a step of its preparation takes its turn among the tasks, and the
// pin is then tried again.
bool TaskRunner::warm_up(StageId id, const StagePtr& stage, effect::Pin& pin) {
  if (!stage->warm) {
    std::shared_ptr<WarmInput>& warm = warm_[name_of_job(pin.brief)];
    const auto source = [this](const wire::BriefT& brief) {
      return pin_stage(store_, copies_, programs_, brief, nullptr);
    };
    if (!warm) warm = std::make_shared<WarmInput>(pin.brief, source, NodeId{pin.brief.owner} == self_, budget_);
    stage->warm = warm;
  }
  if (stage->warm->is_ready()) return true;
  compute_.run([warm = stage->warm] { return warm->prepare_some(); },
               [=, this, pin = std::move(pin)](Result<> step, Duration) mutable {
                 if (!step) return answer(id, stage, event::Broke{step.error()});
                 if (is_open(id, stage)) perform(id, stage, pin);
               });
  return false;
}

void TaskRunner::perform(StageId job, const StagePtr& /*none*/, effect::Forget& forget) {
  warm_.erase({forget.owner, job});
}

void TaskRunner::take_digests(StageId id, const StagePtr& stage, effect::Pin pin) {
  auto take = [this, watch = std::exchange(pin.brief.watch, {})] { return digests_.take(watch); };
  const auto rest = std::make_shared<effect::Pin>(std::move(pin));
  reading_.run(std::move(take), [=, this](std::vector<std::uint64_t> digests, Duration) {
    stage->digests = std::move(digests);
    if (rest->brief.kind.empty()) return answer(id, stage, event::Pinned{random_id(), {}});
    if (is_open(id, stage)) perform(id, stage, *rest);
  });
}

void TaskRunner::take_census(StageId id, const StagePtr& stage, wire::BriefT brief) {
  auto take = [this, brief = std::move(brief)]() -> WorkerEvent {
    const auto snapshot = store_.pin({.table = brief.census_of});
    if (!snapshot) return event::Broke{snapshot.error()};
    return event::Pinned{random_id(), {}, (*snapshot)->version(), census_.take(brief, (*snapshot)->version())};
  };
  reading_.run(std::move(take), [=, this](const WorkerEvent& taken, Duration) { answer(id, stage, taken); });
}

// Like a survey, a trial has no tasks, and its answer is ready when it is pinned.
void TaskRunner::try_stage(StageId id, const StagePtr& stage, wire::BriefT brief) {
  TaskPoolOptions pool = compute_.options();
  if (brief.threads != 0) pool.threads = std::min(pool.threads, brief.threads);
  auto trial = [this, pool, brief = std::move(brief)] {
    return pin_stage(store_, copies_, programs_, brief, nullptr).and_then([&](const auto& pinned) {
      return run_trial(pinned, budget_, pool);
    });
  };
  compute_.run(std::move(trial), [=, this](Result<wire::TrialT> tried, Duration) {
    if (!tried) return answer(id, stage, event::Broke{tried.error()});
    tried->node = raw(self_);
    stage->drained[kOwnOutput] = OutgoingPieces(std::vector<Bytes>{pack(*tried)});
    answer(id, stage, event::Pinned{random_id(), {}});
  });
}

void TaskRunner::perform(StageId id, const StagePtr& stage, effect::RunOwn& own) {
  run(id, stage, own.run, own.apart,
      [pinned = stage->pinned, task = own.task](const ChargedFold& reader) { return pinned->steps_of(task, reader); });
}

void TaskRunner::perform(StageId id, const StagePtr& stage, effect::RunBorrowed& borrowed) {
  if (!stage->pinned) {
    const Error error{Errc::corrupt, "a survey has no tasks"};
    return loop_.post([=, this, run = borrowed.run] { events_.answer(id, event::Ran{.run = run, .error = error}); });
  }
  if (stage->warm) {
    return run(id, stage, borrowed.run, true,
               [warm = stage->warm, moved = borrowed.moved, kept = borrowed.copy_of.has_value(),
                splits = from_wire(std::move(borrowed.splits))](const ChargedFold& /*reader*/) {
                 if (kept) return warm->read_borrowed(moved).map(mapping_steps);
                 return warm->keep_borrowed(moved, splits).map([&] { return mapping_steps(splits); });
               });
  }
  if (borrowed.copy_of) {
    std::shared_ptr<KeptInput>& kept = stage->kept[*borrowed.copy_of];
    if (!kept) kept = std::make_shared<KeptInput>(copies_, *borrowed.copy_of, stage->pinned->stage->scan());
    return run(id, stage, borrowed.run, true,
               [kept, named = std::move(borrowed.splits)](const ChargedFold& /*reader*/) {
                 return kept->read(named).map(mapping_steps);
               });
  }
  run(id, stage, borrowed.run, true, [splits = from_wire(std::move(borrowed.splits))](const ChargedFold&) mutable {
    return mapping_steps(std::move(splits));
  });
}

ChargedFold TaskRunner::take_fold(OpenStage& stage) {
  std::vector<ChargedFold>& folds = stage.idle.empty() ? stage.accepted : stage.idle;
  if (folds.empty()) return {stage.pinned->stage, budget_};
  ChargedFold fold = std::move(folds.back());
  folds.pop_back();
  return fold;
}

void TaskRunner::run(StageId id, const StagePtr& stage, RunId run, bool apart, ReadTask read) {
  TaskRun task;
  stage->cancelled[run] = task.cancelled;
  if (!apart || !stage->accepted.empty()) task.combined = take_fold(*stage);
  task.accepted = std::exchange(stage->accepted, {});
  if (apart) task.apart.emplace(stage->pinned->stage, budget_);
  const std::uint64_t bytes_before = task.output().bytes();
  if (apart && task.combined) {
    ++stage->gathering->absorbing;
    task.give_back = [=, this, gathering = stage->gathering](Result<ChargedFold> combined) {
      loop_.post([=, this, fold = std::make_shared<Result<ChargedFold>>(std::move(combined))] {
        take_back(id, stage, *gathering, std::move(*fold));
      });
    };
  }

  auto compute = [task = std::move(task), read = std::move(read)]() mutable {
    const Duration cpu_before = thread_cpu_time();
    task.outcome = task.compute(read);
    task.cpu_time = thread_cpu_time() - cpu_before;
    return std::move(task);
  };
  pool_for_tasks(*stage).run(std::move(compute), [=, this](TaskRun done, Duration took) {
    stage->cancelled.erase(run);
    const std::uint64_t growth = std::max(done.output().bytes(), bytes_before) - bytes_before;
    if (done.combined) stage->idle.push_back(std::move(*done.combined));
    if (*done.cancelled) done.outcome = fail(Errc::cancelled, "another attempt finished first");
    // Threads share a CPU cap, so a task that had it alone says too much of what a slot does beside the others.
    if (const TaskPoolOptions& pool = compute_.options(); pool.cpu_share) {
      took = std::max(took, from_seconds(to_seconds(done.cpu_time) * pool.threads / *pool.cpu_share));
    }
    event::Ran ran{.run = run, .took = took, .crowded = is_crowded(*stage), .output_growth = growth};
    if (!done.outcome) {
      ran.error = done.outcome.error();
      ran.spoiled = done.spoiled;
    } else if (done.apart) {
      stage->unsettled.emplace(run, std::move(*done.apart));
    }
    events_.answer(id, ran);
  });
}

void TaskRunner::take_back(StageId id, const StagePtr& stage, Gathering& gathering, Result<ChargedFold> combined) {
  if (!combined) return answer(id, stage, event::Broke{combined.error()});
  (gathering.drain ? gathering.folds : stage->idle).push_back(std::move(*combined));
  if (--gathering.absorbing > 0 || !gathering.drain) return;
  drain_folds(id, stage, *gathering.drain, std::move(gathering.folds));
}

TaskPool& TaskRunner::pool_for_tasks(const OpenStage& stage) { return stage.runs_programs ? for_programs_ : compute_; }

// A cancelled run keeps its thread until its split is done and its rest under the CPU cap is over.
TaskPool& TaskRunner::pool_for_output(const OpenStage& stage) {
  if (stage.runs_programs) return for_programs_;
  return std::ranges::any_of(stage.cancelled, [](const auto& run) { return run.second->load(); }) ? reading_ : compute_;
}

void TaskRunner::perform(StageId /*id*/, const StagePtr& stage, effect::Cancel& cancel) {
  if (const auto run = stage->cancelled.find(cancel.run); run != stage->cancelled.end()) *run->second = true;
}

// A quarter of the cap leaves room for a table that doubles, for the owner's own merge and for other jobs.
// The owner's own output has nowhere better to go, and spills, as do series that are to be finished whole. So does a
// summary, up to a bound, since each part that left early would repeat the keys of the last.
bool TaskRunner::is_crowded(const OpenStage& stage) const {
  if (stage.inbox || stage.pinned->stage->finishes_series()) return false;
  std::uint64_t bytes = 0;
  bool is_summary = true;
  for (const auto* folds : {&stage.idle, &stage.accepted}) {
    for (const ChargedFold& fold : *folds) {
      bytes += fold.bytes();
      is_summary = is_summary && fold.is_summary();
    }
  }
  const std::uint64_t cap = budget_.cap();
  if (bytes <= cap / 4 && (bytes <= kMegabyte || budget_.used() <= cap / 2)) return false;
  return !is_summary || bytes > kSummaryCaps * cap || !budget_.has_disk_for(2 * bytes + cap);
}

void TaskRunner::perform(StageId /*id*/, const StagePtr& stage, effect::Settle& settle) {
  auto output = stage->unsettled.extract(settle.run);
  if (settle.keep) stage->accepted.push_back(std::move(output.mapped()));
}

void TaskRunner::perform(StageId id, const StagePtr& stage, effect::Ship& ship) {
  const auto key = shipping_key(ship.taker, ship.input.attempt);
  const auto conclude = [=, this, attempt = ship.input.attempt](bool readable) {
    stage->shipping.erase(key);
    answer(id, stage, event::Shipped{key.first, attempt, readable});
  };
  stage->shipping[key];
  auto read = [pinned = stage->pinned, task = ship.input.attempt.task(), kept = ship.input.kept] {
    return kept ? KeptInput::name(pinned->splits_of(task)) : pinned->read(task).map(to_wire_splits);
  };
  reading_.run(std::move(read), [=, this, input = std::move(ship.input)](Result<std::vector<wire::InputSplitT>> splits,
                                                                         Duration) mutable {
    if (!splits || !is_open(id, stage) || !stage->shipping.contains(key)) return conclude(splits.has_value());
    input.splits = std::move(*splits);
    stage->shipping[key] = events_.send({key.first, {id, std::move(input)}}, [=] { conclude(true); });
  });
}

void TaskRunner::perform(StageId /*id*/, const StagePtr& stage, effect::Unship& unship) {
  const auto input = stage->shipping.extract(shipping_key(unship.taker, unship.attempt));
  if (input && input.mapped()) events_.cancel(unship.taker, *input.mapped());
}

void TaskRunner::perform(StageId id, const StagePtr& stage, effect::Release& /*release*/) {
  stop(*stage);
  for (const auto& [key, ticket] : stage->shipping) {
    if (ticket) events_.cancel(key.first, *ticket);
  }
  stages_.erase(id);
}

}  // namespace gridfold
