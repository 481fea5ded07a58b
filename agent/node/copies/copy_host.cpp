#include "agent/node/copies/copy_host.hpp"

#include <algorithm>

#include "agent/node/log.hpp"
#include "agent/node/member_files.hpp"
#include "agent/node/reference_rulings.hpp"
#include "coordinator/trust/trust.hpp"
#include "schema/limits.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

constexpr Duration kCopyTick = std::chrono::milliseconds(500);
constexpr Duration kLinkRefresh = std::chrono::minutes(1);

// Room for every transfer that a node takes part in at once. Beyond it a message counts as lost.
constexpr std::uint64_t kMaxCopyMessageBytes = 4 * std::uint64_t{kMaxSplitBytes};
constexpr std::uint64_t kCopyMessageOverhead = 256;

std::shared_ptr<const copies::Notary> notary_of(const Membership& membership, const copies::Notary* earlier) {
  return std::make_shared<const copies::Notary>(membership.record(), membership.self(), membership.trust().signer(),
                                                earlier);
}

std::set<std::string> recorded_tables(const Record& record) {
  std::set<std::string> tables;
  for (const auto& [name, definition] : record.tables) {
    if (!name.starts_with(kReferencePrefix)) tables.insert(name);
  }
  return tables;
}

// The tables that a new folder may lack readings of. In an old one, the origin's witness tells.
std::set<std::string> lacking_tables(const Membership& membership, const Config& config, const Store& store) {
  const Member& self = *membership.record().find(membership.self());
  const bool is_new_replacement = self.replaces != NodeId{} && self.incarnation == 0;
  const auto state = load_state(store.folder());
  const bool is_restored = state && state->standing.restored_from != WallTime{};
  std::set<std::string> tables;
  for (const auto& [name, table] : config.tables) {
    if (wants_copies(table) && (is_new_replacement || is_restored)) tables.insert(name);
  }
  if (config.copies > 1 && (is_new_replacement || is_restored)) tables.insert(copies::kUnlistedTables);
  // The record of the old gateway's rows may lag, and has only its largest tables.
  if (is_new_replacement) tables.merge(recorded_tables(membership.record()));
  return tables;
}

copies::CopyCensus census_from(const FleetStatus& status, NodeId own_seat,
                               const std::map<NodeId, copies::CopyPeer>& peers) {
  copies::CopyCensus census;
  for (const auto& [seat, peer] : peers) {
    const auto node = std::ranges::find(status.nodes, peer.name, &NodeStatus::name);
    if (node == status.nodes.end() || !node->vitals) {
      census.unheard.insert(seat);
      continue;
    }
    for (const KeptCopy& copy : node->vitals->kept) {
      if (copy.seat == own_seat) census.keepers[copy.table].insert(seat);
    }
  }
  return census;
}

}  // namespace

CopyHost::CopyHost(EventLoop& loop, Membership& membership, const Config& config, Store& store, CopyBook& book,
                   MemoryBudget& budget, std::function<bool()> is_busy)
    : membership_(membership),
      config_(config),
      book_(book),
      is_busy_(std::move(is_busy)),
      messages_(budget),
      notary_(notary_of(membership, nullptr)),
      desk_(seats().seat_of(membership.self()), lacking_tables(membership, config, store), config, store, book,
            EventLoop::now()),
      alarm_(loop, [this] { step(); }),
      thread_(loop, {.low_priority = true}) {
  book_.update(notary_);
  alarm_.set(EventLoop::now());
}

bool CopyHost::admit(std::uint64_t bytes) {
  if (messages_.bytes() + bytes > kMaxCopyMessageBytes) return false;
  messages_.set(messages_.bytes() + bytes);
  return true;
}

void CopyHost::on_message(NodeId from, Bytes message) {
  const NodeId seat = seats().seat_of(from);
  if (seat == NodeId{} || message.empty()) return;
  if (!admit(message.size() + kCopyMessageOverhead)) return on_lost(from);
  inbox_.emplace_back(seat, std::move(message));
  step();
}

void CopyHost::on_lost(NodeId peer) {
  const std::pair<NodeId, Bytes> loss(seats().seat_of(peer), {});
  if (!in_use_ || (!inbox_.empty() && inbox_.back() == loss)) return;
  inbox_.push_back(loss);
  step();
}

void CopyHost::on_fleet_change() {
  if (std::exchange(seen_, membership_.record().stamp) == membership_.record().stamp) return;
  notary_ = notary_of(membership_, notary_.get());
  book_.update(notary_);
  peers_due_ = {};
  if (in_use_) step();
}

std::map<NodeId, copies::CopyPeer> CopyHost::peers() const {
  std::map<NodeId, copies::CopyPeer> peers;
  for (const auto& [id, member] : membership_.record().members) {
    if (id == membership_.self() || !member.stores()) continue;
    const std::uint64_t incarnation = std::uint64_t{raw(id)} << 32U | member.incarnation;
    peers[seats().seat_of(id)] = {member.name, member.site, incarnation, member.metered};
  }
  for (const LinkMeasurement& link : membership_.network().measurements()) {
    const auto peer = peers.find(seats().seat_of(link.peer));
    if (peer != peers.end() && link.rate) peer->second.rate = *link.rate;
  }
  return peers;
}

copies::Surroundings CopyHost::surroundings() const {
  const Member& self = *membership_.record().find(membership_.self());
  const std::optional<Allowance> month = membership_.allowance();
  return {.site = config_.site,
          .reborn = self.replaces != NodeId{} || self.incarnation > 1,
          .busy = is_busy_(),
          .metered = self.metered || !self.stores(),
          .may_send = !month || month->optional_bytes > 0,
          .notary = notary_,
          .informed = membership_.is_current()};
}

void CopyHost::step() {
  if (std::exchange(stepping_, true)) return;
  in_use_ = true;
  CopyDesk::News news{
      .around = surroundings(), .messages = std::exchange(inbox_, {}), .census = std::exchange(census_, std::nullopt)};
  if (EventLoop::now() >= peers_due_) {
    news.peers = peers();
    peers_due_ = EventLoop::now() + kLinkRefresh;
  }
  std::uint64_t bytes = 0;
  for (const auto& [peer, message] : news.messages)
    bytes += message.empty() ? 0 : message.size() + kCopyMessageOverhead;
  thread_.run([this, news = std::move(news)]() mutable { return desk_.step(std::move(news), EventLoop::now()); },
              [this, bytes](CopyDesk::Outcome outcome, Duration) {
                messages_.set(messages_.bytes() - bytes);
                carry_out(std::move(outcome));
              });
}

// A record from a backup lacks the newer tables, until it has caught up.
void CopyHost::ask_for_census() {
  if (!membership_.is_current() || std::exchange(census_asked_, true)) return;
  membership_.status([this](const FleetStatus& status) {
    census_ = census_from(status, seats().seat_of(membership_.self()), peers());
    census_->tables = recorded_tables(membership_.record());
    step();
  });
}

void CopyHost::carry_out(CopyDesk::Outcome outcome) {
  for (const std::string& event : outcome.output.events) log_event("{}", event);
  for (const copies::CopyEnvelope& envelope : outcome.output.messages) {
    const NodeId to = seats().member_in(envelope.to);
    if (to == NodeId{}) continue;
    Bytes message = pack(envelope.message);
    const std::uint64_t bytes = message.size() + kCopyMessageOverhead;
    if (bytes > kMaxMessageBytes || !admit(bytes)) {
      on_lost(to);
      continue;
    }
    membership_.network().send(to, Topic::copies, Lane::bulk, std::move(message),
                               [this, bytes] { messages_.set(messages_.bytes() - bytes); });
  }
  kept_ = std::move(outcome.kept);
  tables_ = std::move(outcome.tables);
  in_use_ = outcome.in_use;
  stepping_ = false;
  alarm_.set(!inbox_.empty() || census_ ? EventLoop::now() : in_use_ ? EventLoop::now() + kCopyTick : kNever);
  if (outcome.needs_census) ask_for_census();
}

void CopyHost::describe(Vitals& vitals) const {
  vitals.kept = kept_;
  for (const std::string& table : tables_) {
    const copies::TableProgress progress = book_.progress(table);
    auto held = std::ranges::find(vitals.holdings, table, &Holding::table);
    if (held == vitals.holdings.end() && !progress.restoring) continue;
    if (held == vitals.holdings.end()) held = vitals.holdings.insert(held, {table});
    held->copies = std::max(config_.table(table).copies, progress.wanted + 1);
    held->copying = progress.outstanding;
  }
}

}  // namespace gridfold
