// An origin bringing one keeper up to date: the offer, and the splits that the keeper then asks for.
#include <algorithm>

#include "agent/copies/origin.hpp"

namespace gridfold::copies {
namespace {

// A node that is never idle still needs its copies, so after this long they go beside its other work.
constexpr Duration kMaxBusy = std::chrono::minutes(10);

wire::CopyOfferT changes(const Edition& edition, const SplitNames* base) {
  wire::CopyOfferT offer{
      .schema = edition.schema, .rows = edition.rows, .bytes = edition.bytes, .whole = base == nullptr};
  SplitNames removed = base != nullptr ? *base : SplitNames();
  std::vector<SplitName> added;
  for (const SplitName& name : edition.splits) {
    if (removed.erase(name) == 0) added.push_back(name);
  }
  offer.added = join_names(added);
  offer.removed = join_names(removed);
  return offer;
}

std::shared_ptr<const SplitNames> names_in(const Edition& edition) {
  return std::make_shared<const SplitNames>(edition.splits.begin(), edition.splits.end());
}

}  // namespace

bool Origin::is_idle(Instant now) const { return !around_.busy || now > idle_at_ + kMaxBusy; }

// An offer has until its next try would be due, which is later each time, so that slow keepers get through too.
bool Origin::holds_others_up(const Transfer& transfer, Instant now) const {
  if (transfer.purpose != Purpose::send || transfer.answered) return false;
  if (!tables_.at(transfer.table).ties.at(transfer.peer).transfer.is_due(now)) return false;
  for (const auto& [name, table] : tables_) {
    for (const NodeId keeper : table.keepers) {
      const Tie& tie = table.ties.at(keeper);
      if (keeper != transfer.peer && !tie.unsure_since && (table.changed || tie.kept != table.digest)) return true;
    }
  }
  return false;
}

Result<> Origin::start_sending(const std::string& name, Table& table, Instant now) {
  if (std::ranges::any_of(table.ties,
                          [](const auto& entry) { return entry.second.foreign || entry.second.unrepaired; }))
    return {};
  const auto is_ready = [now](const Tie& tie) { return !tie.unsure_since && tie.transfer.is_due(now); };
  const auto has_copy = [&](NodeId peer) { return !table.ties.at(peer).unsure_since && table.ties.at(peer).kept != 0; };
  const bool is_covered = std::cmp_equal(std::ranges::count_if(table.keepers, has_copy), table.wanted);
  for (const auto& [peer, tie] : table.ties) {
    if (!table.keepers.contains(peer) && is_ready(tie) && (is_covered || tie.kept == 0))
      return offer(name, peer, {}, now);
  }
  if (!is_idle(now) || !around_.may_send || bytes_.balance(now) <= 0 || table.rounds.balance(now) < 1) return {};

  // The keeper that has waited longest goes first.
  std::optional<NodeId> due;
  for (const NodeId keeper : table.keepers) {
    const Tie& tie = table.ties.at(keeper);
    const bool is_current = !table.changed && tie.kept == table.digest && tie.splits && !tie.damaged;
    if (!is_current && is_ready(tie) && (!due || tie.heard < table.ties.at(*due).heard)) due = keeper;
  }
  if (!due) return {};
  Tie& tie = table.ties.at(*due);
  const std::uint64_t revision = shelf_.revisions()[name];
  Result<Edition> edition = shelf_.pin(name);
  if (!edition) tie.transfer.tried(now);
  if (!edition) return Failure(edition.error());
  table.revision = revision;
  table.changed = false;
  table.digest = digest_of(*edition, table.last_deletion);
  if (tie.kept == table.digest && !tie.damaged) {
    tie.splits = names_in(*edition);
    return {};
  }
  table.rounds.spend(1.0 / table.wanted, now);
  return offer(name, *due, std::move(*edition), now);
}

Result<> Origin::offer(const std::string& name, NodeId keeper, Edition edition, Instant now) {
  Table& table = tables_.at(name);
  Tie& tie = table.ties.at(keeper);
  const bool releases = edition.schema.empty();
  wire::CopyOfferT offer = changes(edition, releases ? nullptr : tie.splits.get());
  Transfer& transfer = begin(Purpose::send, name, keeper, now);
  transfer.digest = offer.digest = digest_of(edition, table.last_deletion);
  transfer.edition = std::move(edition);
  offer.base = tie.kept;
  if (!releases) {
    offer.as_of = table.as_of = std::max(table.as_of + 1, around_.wall_seconds);
    offer.last_deletion = table.last_deletion;
    offer.seal = around_.notary->sign({settings_.self, keeper, name, offer.as_of, offer.last_deletion,
                                       contents_of(offer.schema, *names_in(transfer.edition))});
    tie.offered = offer.digest;
    table.has_offered = true;
  }
  GRIDFOLD_TRY(save(name, now));
  bytes_.spend(static_cast<double>(offer.schema.size() + offer.added.size() + offer.removed.size()), now);
  output_.send(keeper, name, transfer.exchange, std::move(offer));
  return {};
}

Result<> Origin::serve(Instant now) {
  if (transfer_->awaited.empty() || !is_idle(now)) return {};
  if (!around_.may_send || bytes_.balance(now) < -kOverdraftBytes) {
    return fail(Errc::limit, "the budget for copying is spent for now");
  }
  const SplitName name = std::exchange(transfer_->awaited, {}).front();
  if (std::ranges::count(transfer_->edition.splits, name) == 0) {
    return fail(Errc::corrupt, "{} asked for a split that was not offered", name_of(transfer_->peer));
  }
  GRIDFOLD_ASSIGN(Bytes parcel, transfer_->edition.read(name));
  bytes_.spend(static_cast<double>(parcel.size()), now);
  transfer_->heard = now;
  tables_.at(transfer_->table).ties.at(transfer_->peer).transfer = {};
  output_.send(transfer_->peer, transfer_->table, transfer_->exchange, wire::CopyParcelT{.content = std::move(parcel)});
  return {};
}

Result<> Origin::end_sending(const wire::CopyHeldT& held, Instant now) {
  const std::string name = transfer_->table;
  Table& table = tables_.at(name);
  Tie& tie = table.ties.at(transfer_->peer);
  if (held.refusal != wire::CopyRefusal::none || held.digest != transfer_->digest) {
    if (held.refusal == wire::CopyRefusal::no_room) {
      tie.refused = now;
      return fail(Errc::limit, "{} has no room", name_of(transfer_->peer));
    }
    tie.transfer.tried(now);
    doubt(name, transfer_->peer, now);
    return {};
  }
  const Transfer done = *std::exchange(transfer_, std::nullopt);
  if (done.digest == 0) {
    table.ties.erase(done.peer);
    table.keepers.erase(done.peer);
    return save(name, now);
  }
  tie.kept = done.digest;
  tie.splits = names_in(done.edition);
  tie.damaged = held.damaged;
  tie.heard = now;
  tie.transfer = {};
  table.search = {};
  table.passed_over.clear();
  table.problem.clear();
  return {};
}

}  // namespace gridfold::copies
