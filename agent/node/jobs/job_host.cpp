#include "agent/node/jobs/job_host.hpp"

#include "agent/kinds/kind.hpp"
#include "agent/node/jobs/duplicate_plans.hpp"
#include "agent/node/log.hpp"
#include "agent/node/standing/standing_terms.hpp"
#include "agent/node/token.hpp"
#include "schema/limits.hpp"

namespace gridfold {

JobHost::JobHost(EventLoop& loop, Store& store, const CopyBook& copies, ReferenceDesk& references, MemoryBudget& budget,
                 ProgramHost& programs, Membership* membership, const NamedNode& self, TaskPoolOptions pool,
                 const QueueSettings& queues)
    : loop_(loop),
      waiting_(budget),
      held_back_(budget),
      membership_(membership),
      references_(references),
      self_(self.id),
      roles_(self, pool.threads, queues),
      alarm_(loop, [this] { tick(); }),
      runner_(self.id, loop, store, copies, budget, programs, pool,
              {.answer =
                   [this](StageId stage, const WorkerEvent& event) {
                     roles_.worker().handle(stage, event, EventLoop::now());
                     settle();
                   },
               .send =
                   [this](JobEnvelope envelope, std::function<void()> on_settled) {
                     const Ticket ticket = send(std::move(envelope), std::move(on_settled));
                     settle();
                     return ticket;
                   },
               .cancel = [this](NodeId to, Ticket ticket) { membership_->network().cancel(to, ticket); },
               .deleted =
                   [this] {
                     if (membership_ != nullptr) membership_->refresh();
                   }}) {
  if (membership == nullptr) return;
  gate_.emplace(membership->trust(),
                JobGate::Stages{[this](StageId stage) { return roles_.owner().stage_of(stage).has_value(); },
                                [this](StageId stage) { return roles_.worker().is_open(stage); }},
                Mandates::Means{wall_time,
                                [](const wire::BriefT& brief) {
                                  return brief.kind == "sql" &&
                                         duplicates::reads_no_values(brief.plan, brief.table_schema);
                                },
                                standing::check_terms});
}

void JobHost::submit(const StageOrder& order, std::shared_ptr<Inbox> inbox) {
  if (!order.local) membership_->refresh();  // A node that has just come back must not count as down.
  owned_[order.id] = {std::move(inbox), order.exported};
  roles_.owner().submit(order, EventLoop::now());
  settle();
}

void JobHost::cancel(StageId stage) {
  roles_.owner().cancel(stage);
  settle();
}

void JobHost::end_job(StageId job, bool local) {
  roles_.end_job(job, local);
  settle();
}

void JobHost::on_message(NodeId from, ByteView bytes) {
  Result<JobMessage> message = decode_job_message(bytes);
  if (!message) return log_event("ignored a message from node {}: {}", raw(from), message.error().message);
  const StageId stage = message->stage;
  if (message->is<wire::OfferT>()) membership_->refresh();
  count_traffic(*message, bytes.size(), true);
  let_in(gate_->receive(from, std::move(*message)));
  settle();
  if (!roles_.worker().is_open(stage)) unreported_traffic_.erase(stage);
}

void JobHost::on_lost(NodeId peer) {
  let_in(gate_->on_lost(peer));
  roles_.on_lost(peer, EventLoop::now());
  settle();
}

void JobHost::on_fleet_change() {
  FleetState fleet{membership_->coordinator(), membership_->term(), membership_->members()};
  roles_.set_fleet(std::move(fleet), membership_->view(), EventLoop::now());
  let_in(gate_->on_record_change());
  settle();
}

void JobHost::on_load(const LoadSample& sample) {
  roles_.worker().observe(sample, EventLoop::now());
  settle();
}

Result<> JobHost::take_cancellation(std::uint32_t job, ByteView signed_order) {
  GRIDFOLD_ASSIGN(JobPassage passage, gate_->take_cancellation(job, signed_order));
  let_in(std::move(passage));
  settle();
  return {};
}

void JobHost::let_in(JobPassage passage) {
  for (const Error& refusal : passage.refused) log_event("refused a job: {}", refusal.message);
  for (const wire::BriefT& brief : passage.accepted) audit_stage(*membership_, brief, audited_);
  for (JobArrival& arrival : passage.deliver)
    roles_.receive(arrival.from, std::move(arrival.message), EventLoop::now());
  for (JobEnvelope& envelope : passage.send) send(std::move(envelope));
}

Ticket JobHost::send(JobEnvelope envelope, std::function<void()> on_settled) {
  if (envelope.to == self_) {
    roles_.receive(self_, std::move(envelope.message), EventLoop::now());
    if (on_settled) loop_.post(std::move(on_settled));
    return {};
  }
  if (std::optional<JobEnvelope> question = gate_->prepare(envelope.message)) send(std::move(*question));
  Bytes bytes = encode_job_message(envelope.message);
  if (bytes.size() > kMaxMessageBytes) {
    // Like any lost message, it ends in a retry or in the job's timeout.
    if (on_settled) loop_.post(std::move(on_settled));
    log_event("dropped a job message of {} bytes, which is too large to send", bytes.size());
    return {};
  }
  const Lane lane = envelope.message.is<wire::InputT, wire::PartialT>() ? Lane::bulk : Lane::control;
  if (lane == Lane::bulk && membership_->allowance().value_or(Allowance{}).exhausted) {
    // The cap was reached in mid-job. The coordinator is about to tell the owner that this node is missing.
    if (on_settled) loop_.post(std::move(on_settled));
    return {};
  }
  count_traffic(envelope.message, bytes.size(), false);
  return membership_->network().send(envelope.to, Topic::jobs, lane, std::move(bytes), std::move(on_settled));
}

// Each message is counted at one of its two ends: the owner where it is one of them, else the worker whose next partial
// is the surer to follow it.
void JobHost::count_traffic(const JobMessage& message, std::size_t bytes, bool received) {
  const auto owned = owned_.find(roles_.owner().stage_of(message.stage).value_or(message.stage));
  const bool by_owner =
      received ? message.is<wire::RosterT, wire::PartialT, wire::AliveT>() : message.is<wire::OfferT, wire::ForfeitT>();
  const bool by_worker = received
                             ? !message.is<wire::OfferT, wire::ReportT, wire::ClaimT, wire::ForfeitT, wire::CloseT>()
                             : message.is<wire::ReportT, wire::ClaimT>() && roles_.worker().is_open(message.stage);
  if (by_owner && owned != owned_.end()) {
    owned->second.traffic += wire_bytes(bytes);
  } else if (by_worker) {
    unreported_traffic_[message.stage] += wire_bytes(bytes);
  }
}

void JobHost::tick() {
  roles_.tick(EventLoop::now());
  settle();
}

void JobHost::settle() {
  JobOutput output = roles_.take_output(EventLoop::now());
  for (JobEnvelope& envelope : output.messages) send(std::move(envelope));
  for (WorkerEffect& effect : output.effects) perform(std::move(effect));
  held_back_.set(roles_.owner().held_encoded_bytes());
  for (auto& [stage, piece] : output.pieces) deliver(*owned_.at(stage).inbox, std::move(piece));
  for (auto& [stage, ending] : output.endings) finish(stage, std::move(ending));
  alarm_.set(roles_.next_tick());
}

void JobHost::deliver(Inbox& inbox, Piece piece) {
  if (auto* bytes = std::get_if<Bytes>(&piece)) {
    inbox.put(waiting_.keep(std::move(*bytes)));
  } else if (const auto* own = std::get_if<std::shared_ptr<Unencoded>>(&piece)) {
    for (ChargedFold& fold : static_cast<OwnFolds&>(**own).folds) inbox.put(std::move(fold));
  } else {
    inbox.put(StartOver{});
  }
}

void JobHost::perform(WorkerEffect effect) {
  if (auto* leaving = std::get_if<effect::Send>(&effect.what)) {
    leaving->head.coverages.at(0).network_bytes += std::exchange(unreported_traffic_[effect.stage], 0);
  } else if (std::holds_alternative<effect::Release>(effect.what)) {
    unreported_traffic_.erase(effect.stage);
    if (unpinned_.erase(effect.stage) > 0) return;
  } else if (auto* pin = std::get_if<effect::Pin>(&effect.what); pin != nullptr && !attach_references(*pin)) {
    return pin_after_fetch(std::move(effect));
  }
  hand_over(std::move(effect));
}

// False where a version is lacking. Any other fault is for loading the plan to report.
bool JobHost::attach_references(effect::Pin& pin) {
  const JobKind* kind = find_kind(pin.brief.kind).value_or(nullptr);
  if (kind == nullptr || kind->attach == nullptr) return true;
  Result<Bytes> whole = kind->attach(pin.brief.plan, references_.held());
  if (whole && !whole->empty()) pin.brief.plan = std::move(*whole);
  return whole || whole.error().code != Errc::unknown_name;
}

void JobHost::pin_after_fetch(WorkerEffect effect) {
  const StageId stage = effect.stage;
  unpinned_.insert_or_assign(stage, std::move(effect));
  references_.fetch([this, stage](const ReferenceTables& /*newest*/) {
    auto waiting = unpinned_.extract(stage);
    if (waiting.empty()) return;
    std::ignore = attach_references(std::get<effect::Pin>(waiting.mapped().what));
    hand_over(std::move(waiting.mapped()));
  });
}

void JobHost::hand_over(WorkerEffect effect) {
  const auto owned = owned_.find(roles_.owner().stage_of(effect.stage).value_or(effect.stage));
  runner_.perform(std::move(effect), owned != owned_.end() && !owned->second.exported ? owned->second.inbox : nullptr);
}

void JobHost::finish(StageId stage, StageEnding ending) {
  const Owned owned = std::move(owned_.extract(stage).mapped());
  if (auto* report = std::get_if<JobReport>(&ending); report && !report->nodes.empty()) {
    const std::uint64_t close = wire_bytes(encode_job_message({stage, wire::CloseT{}}).size());
    report->network_bytes += owned.traffic + close * (report->nodes.size() - 1);
  }
  owned.inbox->put(std::move(ending));
}

}  // namespace gridfold
