#include "coordinator/election/election.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

#include "schema/limits.hpp"

namespace gridfold::election {
namespace {

using namespace std::chrono_literals;

constexpr Duration kCampaignRound = 250ms;  // On a fast link, with time for the voters to store their votes.
constexpr Duration kSeekGap = 500ms;
constexpr Duration kOversleep = 100ms;    // A tick this late means that the node itself was held up.
constexpr Duration kTimePerEntry = 80ms;  // To carry one entry of the record at 50 kbit/s.

bool is_as_stamped(const Update& update, const Message& message) {
  return !update.changes.empty() && update.changes.back().put.stamp == message.held;
}

}  // namespace

Election::Election(NodeId self, Vote vote, Record record, Instant now, std::uint32_t seed, Vet vet)
    : self_(self),
      vote_(vote),
      replica_(self, std::move(record)),
      vet_(std::move(vet)),
      random_(seed),
      now_(now),
      seek_due_(now),
      seeking_since_(now) {
  random_.discard(2);  // The first draws of close seeds are close.
  wait_for_leader();
  if (replica_.record().voters == std::set{self}) campaign_due_ = now;
}

Instant Election::next_tick() const {
  if (office_) return office_->next_beat();
  return leader_ ? campaign_due_ : std::min(campaign_due_, seek_due_);
}

Effects Election::tick(Instant now) {
  now_ = now;
  // A node that was held up reads its waiting messages before it blames a silence on others, but not twice running.
  overslept_ = !overslept_ && leader_ && now - kOversleep > next_tick();
  if (office_) {
    if (!overslept_ && !office_->hears_majority(now)) stand_down();
  } else if (overslept_) {
    campaign_due_ = now + kOversleep;
  } else if (now >= campaign_due_) {
    stand_down();
    if (may_stand()) canvass(/*trial=*/true);
  }
  if (!leader_ && now >= seek_due_) seek();
  return finish();
}

Effects Election::receive(Instant now, NodeId from, const Message& message) {
  if (from == self_ || message.held.term > message.term) return {};
  now_ = now;
  if (epoch_of(message.term) > epoch_of(vote_.term)) {
    follow_into_epoch(from, message);
    return finish();
  }
  if (message.term > vote_.term) enter(message.term, NodeId{});
  std::visit([&](const auto& body) { handle(from, message, body); }, message.body);
  fetch_if_behind(from, message.held);
  return finish();
}

Effects Election::propose(Instant now, Change change) {
  assert(leads() && change.put.voters.empty());
  now_ = now;
  append(std::move(change));
  return finish();
}

Effects Election::dismiss(Instant now, NodeId member) {
  assert(office_);
  now_ = now;
  office_->dismiss(member, now);
  return finish();
}

Effects Election::hand_over(Instant now, NodeId heir) {
  assert(office_);
  now_ = now;
  if (office_->may_succeed(heir, now)) take_step({VoterStep::Action::hand_over, heir});
  return finish();
}

Effects Election::recover(Instant now, Bytes order) {
  now_ = now;
  enter(Term{recovery_epoch() * kTermsPerEpoch}, self_);
  vote_.abstains = false;
  take_office({.put = {.voters = {self_}, .recovery = std::move(order)}, .pins = true});
  return finish();
}

Effects Election::doubt_leader(Instant now) {
  now_ = now;
  if (record().is_quiet(self_)) stand_down();
  return finish();
}

Effects Election::end_abstention(Instant now) {
  now_ = now;
  vote_.abstains = false;
  effects_.store = true;
  return finish();
}

bool Election::is_settled_voter(NodeId member) const {
  return record().voters.contains(member) && !(leads() && member == promotion_.member && committed_ < promotion_.stamp);
}

Duration Election::silence_limit(NodeId member) const {
  if (record().is_quiet(office_ ? member : self_) && member != self_) return kMeteredPatience;
  return office_ ? office_->pace(member).patience(kMemberPatience) : std::max(patience_, kMemberPatience);
}

void Election::handle(NodeId from, const Message& message, const Beat& beat) {
  if (message.term == vote_.term && !office_) {
    campaign_.reset();
    leader_ = from;
    leader_heard_ = now_;
    leader_held_ = message.held;
    patience_ = std::clamp(beat.patience, kVoterPatience, kMaxPatience);
    seeks_ = 0;
    overslept_ = false;
    wait_for_leader();
  }
  send(from, Ack{beat.sent});
}

void Election::handle(NodeId from, const Message& message, const Ack& ack) {
  if (office_ && message.term == vote_.term) office_->note_ack(from, message, ack, now_);
  // While a voter answers there is no need to dial all round the fleet: it will learn of any newer record.
  if (record().voters.contains(from) && !record().voters.contains(self_)) seeks_ = 0;
}

void Election::handle(NodeId from, const Message& message, const Canvass& canvass) {
  const bool is_led = office_ || (leader_ && now_ < leader_heard_ + patience_);
  const bool is_free = canvass.trial ? !is_led : vote_.given_to == NodeId{} || vote_.given_to == from;
  const bool granted = is_free && !vote_.abstains && message.term == vote_.term && message.held >= record().stamp;
  if (granted && !canvass.trial) {
    effects_.store |= std::exchange(vote_.given_to, from) != from;
    campaign_.reset();
    wait_for_leader();
  }
  send(from, Ballot{canvass, granted});
}

void Election::handle(NodeId from, const Message& message, const Ballot& ballot) {
  campaign_pace_.observe(ballot.canvass.sent, now_);
  const bool is_current = campaign_ && campaign_->canvass == ballot.canvass && message.term == vote_.term;
  if (is_current && ballot.granted && record().voters.contains(from)) count_support(from);
}

void Election::handle(NodeId from, const Message& /*message*/, const Seek& /*seek*/) {
  if (office_) return office_->hurry(from, now_);
  send(from, Ack{});
}

void Election::handle(NodeId from, const Message& message, const Fetch& /*fetch*/) {
  if (message.held < record().stamp) send(from, replica_.update_from(message.held));
}

void Election::handle(NodeId from, const Message& message, const Update& update) {
  if (office_ || !is_as_stamped(update, message) || !replica_.adopt(update, vet_)) return;
  effects_.store = true;
  campaign_.reset();  // It was for the old record, and perhaps among other voters.
  fetch_allowed_ = now_;
  if (record().is_quiet(self_)) wait_for_leader();  // Perhaps only since this change.
  send(leader_.value_or(from), Ack{});
}

void Election::handle(NodeId from, const Message& message, const Handover& /*handover*/) {
  if (from == leader_ && message.term == vote_.term && may_stand()) canvass(/*trial=*/false);
}

// A later epoch's term is taken only with its record. Else the old voters could win a term in it with the old one.
void Election::follow_into_epoch(NodeId from, const Message& message) {
  if (epoch_of(message.held.term) != epoch_of(message.term)) return;
  const auto* update = std::get_if<Update>(&message.body);
  if (update == nullptr || !is_as_stamped(*update, message) || !replica_.adopt(*update, vet_)) {
    return fetch(from, message.held);
  }
  enter(message.term, NodeId{});
  send(from, Ack{});
}

void Election::enter(Term term, NodeId vote_for) {
  if (leader_) stand_down();
  campaign_.reset();
  vote_ = {term, vote_for, vote_.abstains};
  fetch_allowed_ = now_;
  effects_.store = true;
}

void Election::stand_down() {
  office_.reset();
  if (std::exchange(leader_, std::nullopt)) {
    seek_due_ = now_ + up_to(kSeekGap);
    seeking_since_ = now_;
  }
  wait_for_leader();
}

void Election::wait_for_leader() {
  campaign_due_ = now_ + (record().is_quiet(self_) ? kMeteredPatience : patience_ + up_to(patience_ / 3));
}

void Election::fetch_if_behind(NodeId from, RecordStamp theirs) {
  if (theirs > record().stamp && leader_.value_or(from) == from) fetch(from, theirs);
}

void Election::fetch(NodeId from, RecordStamp theirs) {
  if (now_ < fetch_allowed_) return;
  // Asking again before the answer can have arrived would only lengthen the queue on a slow link.
  const std::uint64_t missed = theirs.version - std::min(theirs.version, record().stamp.version);
  const std::uint64_t entries = record().members.size() + std::min<std::uint64_t>(missed, kMaxNodes);
  fetch_allowed_ = now_ + patience_ + kTimePerEntry * static_cast<Duration::rep>(entries);
  send(from, Fetch{});
}

// Asks all the voters, and once they have failed to answer, one other member after another as well.
void Election::seek() {
  const Duration thrift = record().is_quiet(self_) ? std::min((now_ - seeking_since_) / 2, kMeteredBeatGap) : 0s;
  seek_due_ = now_ + std::max({kSeekGap, patience_ / 2, thrift});
  for (const NodeId voter : record().voters) send(voter, Seek{});
  if (seeks_++ == 0) return;
  const auto& members = record().members;
  const NodeId other =
      std::next(members.begin(), static_cast<std::ptrdiff_t>((raw(self_) + seeks_) % members.size()))->first;
  if (!record().voters.contains(other)) send(other, Seek{});
}

bool Election::may_stand() const {
  return record().voters.contains(self_) && !vote_.abstains && (raw(vote_.term) + 1) % kTermsPerEpoch != 0;
}

void Election::canvass(bool trial) {
  if (!trial) enter(Term{raw(vote_.term) + 1}, self_);
  const Canvass request{now_, trial};
  campaign_ = Campaign{request, {}};
  const Duration round = kCampaignRound + 2 * campaign_pace_.round_trip();
  campaign_due_ = now_ + round + up_to(round);
  for (const NodeId voter : record().voters) send(voter, request);
  count_support(self_);
}

void Election::count_support(NodeId supporter) {
  assert(campaign_);
  campaign_->supporters.insert(supporter);
  if (!record().is_majority(campaign_->supporters.size())) return;
  if (campaign_->canvass.trial) return canvass(/*trial=*/false);
  take_office({});
}

void Election::take_office(Change first) {
  campaign_.reset();
  leader_ = self_;
  office_.emplace(self_, record(), now_ + campaign_pace_.round_trip());
  promotion_ = {};
  append(std::move(first));
}

void Election::append(Change change) {
  assert(office_);
  change.put.stamp = {vote_.term, record().stamp.version + 1};
  replica_.apply(std::move(change));
  effects_.store = true;
  office_->note_change(now_);
}

void Election::lead(Office& office) {
  committed_ = std::max(committed_, office.held_by_majority().value_or(committed_));
  if (const auto step = committed_ == record().stamp ? office.review_voters(now_) : std::nullopt) {
    take_step(*step);
    committed_ = std::max(committed_, office.held_by_majority().value_or(committed_));
  }
  for (const auto& [member, beat] : office.take_due_beats(now_)) send(member, beat);
}

void Election::take_step(VoterStep step) {
  if (step.action == VoterStep::Action::hand_over) {
    if (now_ < handover_allowed_) return;
    handover_allowed_ = now_ + kVoterPatience;
    return send(step.node, Handover{});
  }
  std::set<NodeId> voters = record().voters;
  if (voters.erase(step.node) == 0) voters.insert(step.node);
  append({.put = {.voters = std::move(voters)}});
  promotion_ = {step.node, record().stamp};
}

void Election::send(NodeId to, Body body) {
  if (to == self_ || record().former.contains(to)) return;
  effects_.send.push_back({to, {vote_.term, record().stamp, std::move(body), vote_.abstains}});
}

Effects Election::finish() {
  if (office_) lead(*office_);
  return std::exchange(effects_, {});
}

Duration Election::up_to(Duration most) {
  constexpr Duration::rep kSteps = 1000;
  return most * static_cast<Duration::rep>(random_() % kSteps) / kSteps;
}

}  // namespace gridfold::election
