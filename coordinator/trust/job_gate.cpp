#include "coordinator/trust/job_gate.hpp"

#include <algorithm>
#include <utility>

#include "schema/wire.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kMaxKnownStages = 256;  // Well above those open at once; the oldest that has ended makes room.
constexpr std::size_t kMaxEarlyStarts = 4;    // The oldest makes room, and its job then waits for its timeout.
constexpr std::size_t kMaxHeldOrders = 256;   // For one stage in one round trip; more are dropped.

// A node that knows no periods would skip that field, and answer with all its rows. So such a stage is signed as a kind
// that it knows neither, and refuses by name.
constexpr std::string_view kPeriodicKind = "standing ";

wire::BriefT* brief_in(JobMessage& message) {
  if (auto* offer = std::get_if<wire::OfferT>(&message.body)) return offer->brief.get();
  auto* start = std::get_if<wire::StartT>(&message.body);
  return start != nullptr ? start->brief.get() : nullptr;
}

// Whether the stage is to read this node's own rows. A coordinator starts its own worker on an Offer.
bool asks_for_rows(const JobMessage& message, NodeId self) {
  const auto* offer = std::get_if<wire::OfferT>(&message.body);
  if (offer == nullptr) return !std::get<wire::StartT>(message.body).helper;
  return offer->only.empty() || std::ranges::count(offer->only, raw(self)) > 0;
}

}  // namespace

// A Report is what draws a Lend or a Route, so the owner's word is asked for at the same time and is seldom waited for.
std::optional<JobEnvelope> JobGate::prepare(JobMessage& message) {
  if (wire::BriefT* brief = brief_in(message)) seal(message.stage, *brief);
  return message.is<wire::ReportT>() ? ask_owner(message.stage) : std::nullopt;
}

JobPassage JobGate::receive(NodeId from, JobMessage message) {
  JobPassage passage;
  JobArrival arrival{from, std::move(message)};
  if (arrival.message.is<wire::OfferT, wire::StartT>()) {
    take_brief(std::move(arrival), passage);
  } else if (arrival.message.is<wire::VouchT>()) {
    take_vouch(arrival, passage);
  } else if (arrival.message.is<wire::LendT, wire::RouteT>()) {
    take_diversion(std::move(arrival), passage);
  } else {
    passage.deliver.push_back(std::move(arrival));
  }
  return passage;
}

JobPassage JobGate::on_lost(NodeId peer) {
  JobPassage passage;
  for (auto& [stage, known] : known_) {
    if (known.owner != peer || !std::exchange(known.asked, false)) continue;
    if (!stages_.is_open(stage) && !known.awaits_start()) continue;
    if (auto question = ask_owner(stage)) passage.send.push_back(std::move(*question));
  }
  return passage;
}

JobPassage JobGate::on_record_change() {
  JobPassage passage;
  for (JobArrival& arrival : std::exchange(early_, {})) take_brief(std::move(arrival), passage);
  close_void_stages(passage);
  return passage;
}

Result<JobPassage> JobGate::take_cancellation(std::uint32_t job, ByteView signed_order) {
  GRIDFOLD_TRY(mandates_.take_cancellation(job, signed_order));
  for (auto& [stage, known] : known_) known.cancelled |= known.job == job && job != 0;
  JobPassage passage;
  close_void_stages(passage);
  return passage;
}

// The stages of an owner that has been revoked, or whose mandate is void, end as if it had closed them.
void JobGate::close_void_stages(JobPassage& passage) const {
  for (const auto& [stage, known] : known_) {
    const bool is_void = known.cancelled || !trust_.admits(known.owner) || !trust_.admits(known.issuer);
    if (is_void && stages_.is_open(stage)) passage.deliver.push_back({known.owner, {stage, wire::CloseT{}}});
  }
}

void JobGate::seal(StageId stage, wire::BriefT& brief) {
  if (brief.warrant.empty()) {
    if (!brief.period.empty()) brief.kind.insert(0, kPeriodicKind);
    Order order{.kind = Order::Kind::job, .number = raw(stage), .brief = pack(brief)};
    if (order.number != last_signed_.number || order.brief != last_signed_.brief) {
      last_warrant_ = trust_.sign(order);
      last_signed_ = std::move(order);
    }
    brief.warrant = last_warrant_;
  }
  wire::BriefT sealed;
  sealed.warrant = std::move(brief.warrant);
  brief = std::move(sealed);
}

// An operator's signature, or else any admitted member's on a brief with a mandate, which `check_mandate` judges.
Result<Order> JobGate::warrant_of(const wire::BriefT& brief) const {
  Result<Order> by_operator = trust_.authorised(brief.warrant, Order::Kind::job);
  if (by_operator) return by_operator;
  GRIDFOLD_ASSIGN(Order order, read_order(brief.warrant));
  const bool is_members = order.kind == Order::Kind::job && order.cluster == trust_.record().cluster &&
                          trust_.admits(order.issuer) &&
                          is_signed_by(trust_.record().find(order.issuer)->signer, brief.warrant);
  const auto has_mandate = [](const wire::BriefT& inner) { return !inner.mandate.empty(); };
  if (!is_members || !unpack<wire::BriefT>(order.brief, "a job's brief").map(has_mandate).value_or(false))
    return by_operator;
  return order;
}

Result<> JobGate::check_mandate(JobArrival& arrival, Known& known) {
  wire::BriefT& brief = *brief_in(arrival.message);
  if (brief.mandate.empty()) return {};
  GRIDFOLD_ASSIGN(const Mandates::Admitted admitted, mandates_.admit(brief));
  known.issuer = admitted.issuer;
  known.job = brief.job_id;
  if (known.counted || !asks_for_rows(arrival.message, trust_.self())) return {};
  GRIDFOLD_TRY(mandates_.count_run(brief, admitted));
  known.counted = true;
  return {};
}

Result<> JobGate::unseal(StageId stage, wire::BriefT& brief) const {
  GRIDFOLD_ASSIGN(const Order order, warrant_of(brief));
  GRIDFOLD_ASSIGN(auto inner, unpack<wire::BriefT>(order.brief, "a job's brief"));
  if (order.number != raw(stage) || order.issuer != NodeId{inner.owner} || order.issuer == kRecoveryIssuer) {
    return fail(Errc::bad_input, "the signature is for another job");
  }
  if (inner.kind.starts_with(kPeriodicKind)) inner.kind.erase(0, kPeriodicKind.size());
  inner.warrant = std::move(brief.warrant);
  brief = std::move(inner);
  return {};
}

void JobGate::take_brief(JobArrival arrival, JobPassage& passage) {
  const StageId stage = arrival.message.stage;
  const bool is_offer = arrival.message.is<wire::OfferT>();
  wire::BriefT& brief = *brief_in(arrival.message);
  if (const Result<> unsealed = unseal(stage, brief); !unsealed) {
    if (unsealed.error().code == Errc::unknown_name && !is_offer) {
      if (early_.size() == kMaxEarlyStarts) early_.pop_front();
      return early_.push_back(std::move(arrival));
    }
    if (is_offer) passage.send.push_back({arrival.from, {stage, to_wire(unsealed.error())}});
    return passage.refused.push_back(unsealed.error());
  }
  const NodeId owner{brief.owner};
  const bool is_own = owner == trust_.self();
  if (is_offer ? arrival.from != owner : is_own && !stages_.is_owned(stage)) return;

  if (!known_.contains(stage)) {
    forget_oldest();
    ages_.push_back(stage);
  }
  Known& known = known_[stage];
  const Bytes warrant = digest_of(brief.warrant);
  if (!stages_.is_open(stage) || known.owner == NodeId{}) {
    known = {.owner = owner, .issuer = owner, .warrant = warrant, .audited = known.audited};
  }
  if (known.warrant != warrant) return;
  const bool was_counted = known.counted;
  if (const Result<> allowed = check_mandate(arrival, known); !allowed) {
    if (stages_.is_open(stage)) return;  // It began in time, and a new coordinator only repeats it.
    passage.send.push_back({owner, {stage, to_wire(allowed.error())}});
    return passage.refused.push_back(allowed.error());
  }
  const bool is_news = std::exchange(known.audited, warrant) != warrant || known.counted != was_counted;
  if (is_news && !is_own) passage.accepted.push_back(brief);
  known.vouched |= is_own || arrival.from == owner;
  if (known.vouched || brief.deletion.empty()) return passage.deliver.push_back(std::move(arrival));
  known.held = {std::move(arrival)};
  if (auto question = ask_owner(stage)) passage.send.push_back(std::move(*question));
}

void JobGate::take_vouch(const JobArrival& arrival, JobPassage& passage) {
  const StageId stage = arrival.message.stage;
  if (!std::get<wire::VouchT>(arrival.message.body).running) {
    JobBody answer = stages_.is_owned(stage) ? JobBody(wire::VouchT{.running = true}) : JobBody(wire::CloseT{});
    return passage.send.push_back({arrival.from, {stage, std::move(answer)}});
  }
  const auto found = known_.find(stage);
  if (found == known_.end() || found->second.owner != arrival.from || !found->second.asked) return;
  found->second.vouched = true;
  passage.deliver = std::exchange(found->second.held, {});
}

void JobGate::take_diversion(JobArrival arrival, JobPassage& passage) {
  const StageId stage = arrival.message.stage;
  const auto found = known_.find(stage);
  if (found == known_.end() || !stages_.is_open(stage)) return;
  Known& known = found->second;
  if (known.vouched) return passage.deliver.push_back(std::move(arrival));
  if (known.held.size() < kMaxHeldOrders) known.held.push_back(std::move(arrival));
  if (auto question = ask_owner(stage)) passage.send.push_back(std::move(*question));
}

std::optional<JobEnvelope> JobGate::ask_owner(StageId stage) {
  const auto found = known_.find(stage);
  if (found == known_.end() || found->second.vouched || std::exchange(found->second.asked, true)) return std::nullopt;
  return JobEnvelope{found->second.owner, {stage, wire::VouchT{}}};
}

void JobGate::forget_oldest() {
  for (auto& [stage, known] : known_) {
    if (!known.awaits_start() && !stages_.is_open(stage)) known.held.clear();
  }
  if (known_.size() < kMaxKnownStages) return;
  const auto ended = std::ranges::find_if_not(ages_, stages_.is_open);
  if (ended == ages_.end()) return;
  known_.erase(*ended);
  ages_.erase(ended);
}

}  // namespace gridfold
