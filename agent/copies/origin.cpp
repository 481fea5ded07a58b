// An origin's dealings with its keepers: choosing them, asking what they hold, and noting it.
#include "agent/copies/origin.hpp"

#include <algorithm>

#include "agent/copies/keeper_choice.hpp"
#include "schema/wire.hpp"

namespace gridfold::copies {
namespace {

using namespace std::chrono_literals;

constexpr Duration kCandidateGrace = 30s;  // For a peer that has been sent nothing yet, so that little is lost with it.
constexpr Duration kRefusalRest = 1h;      // Then a keeper that had no room may be offered the table again.

constexpr const char* kLookingForCopy = "looking for a copy to restore from";

}  // namespace

bool Origin::Tie::is_fit(Instant now) const {
  const Duration grace = may_hold_any() ? kKeeperGrace : kCandidateGrace;
  return !(refused && now < *refused + kRefusalRest) && !(unsure_since && now > *unsure_since + grace);
}

void Origin::Table::hear_of_deletion(std::uint64_t number, ClusterId in) {
  if (std::exchange(cluster, in) == in && number <= last_deletion) return;
  last_deletion = number;
  revision.reset();
}

Origin::Origin(OriginSettings settings, Shelf& shelf, const Surroundings& around, CopyOutput& output, Instant now,
               std::uint64_t seed)
    : settings_(std::move(settings)),
      shelf_(shelf),
      around_(around),
      output_(output),
      bytes_(static_cast<double>(settings_.bytes_per_day), 24h, now),
      started_(now),
      idle_at_(now),
      exchanges_(seed),
      lacks_unlisted_(settings_.lacking.erase(kUnlistedTables) > 0) {
  for (const auto& [name, wanted] : settings_.keepers) {
    if (wanted > 0) tables_[name].wanted = wanted;
  }
  for (const std::string& name : settings_.lacking) tables_[name].needs_census = true;
}

Result<> Origin::load(Instant now) {
  GRIDFOLD_ASSIGN(const auto notes, shelf_.notes());
  for (const auto& [name, bytes] : notes) {
    // Without its note every copy is foreign, which loses nothing.
    if (bytes.empty() && settings_.keepers_of(name) > 0) {
      tables_[name].needs_census = true;
    } else if (bytes.empty()) {
      std::ignore = shelf_.save_note(name, {});
    }
    const auto note = unpack<wire::OriginNoteT>(bytes, "a note").value_or(wire::OriginNoteT{});
    Table& table = tables_[name];
    table.as_of = table.noted_as_of = note.as_of;
    table.has_offered = note.as_of != 0 && !note.only_merged;
    table.hear_of_deletion(note.last_deletion, ClusterId{note.cluster});
    for (const wire::CopyTie& tie : note.ties) {
      const bool foreign = tie.kept() == 0 && tie.offered() == 0;
      table.ties[NodeId{tie.keeper()}] = {
          .kept = tie.kept(), .offered = tie.offered(), .unsure_since = now, .foreign = foreign};
    }
  }
  hear_witness(now);
  return {};
}

// It comes between pinning an edition and offering it, and so stops one that lacks readings which were lost unasked.
Result<> Origin::save(const std::string& name, Instant now) {
  Table& table = tables_.at(name);
  wire::OriginNoteT note{.as_of = table.as_of,
                         .only_merged = !table.has_offered,
                         .last_deletion = table.last_deletion,
                         .cluster = raw(table.cluster)};
  for (const auto& [peer, tie] : table.ties) {
    if (tie.foreign) {
      note.ties.emplace_back(0, 0, raw(peer));  // So that half a table does not pass for whole after a restart.
    } else if (tie.kept != 0 || tie.offered != 0) {
      note.ties.emplace_back(tie.kept, tie.offered, raw(peer));
    }
  }
  Result<> saved = shelf_.save_note(name, pack(note));
  if (saved) table.noted_as_of = table.as_of;
  if (saved || saved.error().code != Errc::conflict) return saved;
  for (auto& [peer, tie] : table.ties) {
    // A table that has been dropped since stays dropped.
    if (table.wanted == 0) continue;
    const bool foreign = tie.foreign || tie.kept != 0 || tie.offered != 0;
    tie = {.unsure_since = now, .reminded = tie.may_hold_any(), .awaited = tie.awaited, .foreign = foreign};
  }
  GRIDFOLD_TRY(shelf_.save_note(name, {}));
  return saved;
}

void Origin::receive(NodeId from, const wire::CopyMessageT& message, Instant now) {
  const std::string& name = message.table_name;
  const wire::CopyBodyUnion& body = message.body;
  if (body.AsCopyReminder() != nullptr) return on_reminder(from, name, now);
  if (!transfer_ || transfer_->peer != from || transfer_->exchange != message.exchange || transfer_->table != name) {
    if (body.AsCopyHeld() != nullptr) on_held(from, message, now);
    return;
  }
  transfer_->heard = now;
  transfer_->answered = true;
  const bool sending = transfer_->purpose == Purpose::send;
  if (const auto* held = body.AsCopyHeld()) {
    settle(name, sending ? end_sending(*held, now) : fail(Errc::io, "{} cannot read its copy", name_of(from)), now);
  } else if (const auto* wanted = body.AsCopyWanted(); wanted != nullptr && sending) {
    const std::vector<SplitName> names = split_names(wanted->name);
    transfer_->awaited = {names.begin(), names.end()};
    settle(name, serve(now), now);
  } else if (const auto* listing = body.AsCopyListing(); listing != nullptr && !sending && transfer_->awaited.empty()) {
    settle(name, take_listing(*listing), now);
  } else if (const auto* back = body.AsCopyReturned(); back != nullptr && !sending && !transfer_->awaited.empty()) {
    settle(name, take_returned(back->content), now);
  }
}

// A node that never asked for copies, and has lost nothing, takes readings from nobody.
void Origin::on_reminder(NodeId from, const std::string& name, Instant now) {
  if (!around_.peers.contains(from)) return;
  if (!tables_.contains(name) && (!around_.reborn || tables_.size() >= kMaxCopiedTables)) return;
  Tie& tie = tables_[name].ties[from];
  if (transfer_ && transfer_->peer == from && transfer_->table == name) return;  // They crossed, or `on_lost` comes.
  tie.reminded = true;
  tie.unsure_since = now;
  tie.asking = {};
}

void Origin::on_held(NodeId from, const wire::CopyMessageT& message, Instant now) {
  const auto table = tables_.find(message.table_name);
  if (table == tables_.end() || !table->second.ties.contains(from)) return;
  Tie& tie = table->second.ties.at(from);
  if (!tie.unsure_since || message.exchange != tie.question || tie.question == 0) return;
  const wire::CopyHeldT& held = *message.body.AsCopyHeld();
  tie.unsure_since.reset();
  tie.awaited = false;
  tie.question = 0;
  tie.heard = now;
  tie.asking = {};
  tie.damaged = held.damaged;
  tie.as_of = held.as_of;
  if (std::exchange(tie.obsolete, false)) tie.kept = held.digest;
  tie.foreign = held.digest != 0 && (tie.foreign || (held.digest != tie.kept && held.digest != tie.offered));
  if (tie.foreign || held.digest != tie.kept) tie.splits.reset();
  if (!tie.foreign) tie.kept = held.digest;
}

void Origin::doubt(const std::string& name, NodeId peer, Instant now) {
  if (transfer_ && transfer_->peer == peer && transfer_->table == name) transfer_.reset();
  Tie& tie = tables_.at(name).ties.at(peer);
  if (!tie.unsure_since) tie.unsure_since = now;
}

void Origin::on_lost(NodeId peer, Instant now) {
  for (const auto& [name, table] : tables_) {
    if (table.ties.contains(peer)) doubt(name, peer, now);
  }
}

Origin::Transfer& Origin::begin(Purpose purpose, const std::string& name, NodeId peer, Instant now) {
  last_served_ = name;
  tables_.at(name).ties.at(peer).transfer.tried(now);
  return transfer_.emplace(Transfer{purpose, name, peer, ++exchanges_, now});
}

// A failure ends the transfer. It is tried again, and logged only once.
void Origin::settle(const std::string& name, const Result<>& outcome, Instant now) {
  if (outcome) return;
  if (std::exchange(tables_.at(name).problem, outcome.error().message) != outcome.error().message) {
    output_.events.push_back(fmt::format("copies of table {}: {}", name, outcome.error().message));
  }
  if (transfer_) doubt(name, transfer_->peer, now);
}

void Origin::tick(Instant now) {
  if (!around_.busy) idle_at_ = now;
  if (transfer_ && (now > transfer_->heard + kTransferPatience || !around_.peers.contains(transfer_->peer) ||
                    holds_others_up(*transfer_, now))) {
    doubt(std::string(transfer_->table), transfer_->peer, now);
  }
  if (transfer_ && transfer_->purpose == Purpose::send) settle(std::string(last_served_), serve(now), now);

  const std::map<std::string, std::uint64_t> revisions = shelf_.revisions();
  for (const auto& [name, revision] : revisions) {
    if (settings_.keepers_of(name) > 0) tables_.try_emplace(name);
  }
  if (now > started_ + kKeeperGrace) lacks_unlisted_ = false;
  std::vector<std::string> turns;
  for (auto& [name, table] : tables_) {
    const auto revision = revisions.find(name);
    table.wanted = revision != revisions.end() ? settings_.keepers_of(name) : 0;
    table.hear_of_deletion(around_.notary->last_deletion(name), around_.notary->cluster());
    table.changed = table.wanted > 0 && table.revision != revision->second;
    if (now > started_ + kKeeperGrace) table.needs_census = false;
    watch_note(name, revision != revisions.end() ? revision->second : 0, now);
    choose_keepers(table, now);
    ask(name, table, now);
    if (!table.voided) turns.push_back(name);
  }
  std::ranges::rotate(turns, std::ranges::upper_bound(turns, last_served_));
  for (const std::string& name : turns) {
    if (!transfer_) start_fetching(name, tables_.at(name), now);
  }
  for (const std::string& name : turns) {
    if (!transfer_) settle(name, start_sending(name, tables_.at(name), now), now);
  }
  update_witness(revisions);
}

void Origin::choose_keepers(Table& table, Instant now) {
  for (auto& [peer, tie] : table.ties) {
    if (now > tie.unsure_since.value_or(now) + kKeeperGrace) tie.awaited = false;
  }
  std::erase_if(table.ties, [&](const auto& entry) {
    const auto& [peer, tie] = entry;
    const bool never_answered = !tie.may_hold_any() && !tie.awaited && !tie.is_fit(now);
    return never_answered || !around_.peers.contains(peer);
  });
  const auto is_fit = [&](NodeId peer) {
    return table.ties.contains(peer) && table.ties.at(peer).is_fit(now) && may_keep(around_, peer);
  };
  std::erase_if(table.keepers, [&](NodeId peer) { return table.wanted == 0 || !is_fit(peer); });
  for (const bool has_copy : {true, false}) {
    for (const auto& [peer, tie] : table.ties) {
      const bool suits = is_fit(peer) && (tie.kept != 0 || tie.foreign) == has_copy;
      if (suits && table.keepers.size() < table.wanted) table.keepers.insert(peer);
    }
  }
  if (table.keepers.size() == table.wanted || table.rounds.balance(now) < 1 || !table.search.is_due(now)) return;

  for (const auto& [peer, tie] : table.ties) table.passed_over.insert(peer);
  if (const std::optional<NodeId> peer = next_keeper(settings_.self, around_, table.keepers, table.passed_over)) {
    table.ties[*peer].unsure_since = now;
    table.keepers.insert(*peer);
    table.passed_over.insert(*peer);
  } else if (table.passed_over.size() > table.ties.size()) {
    table.passed_over.clear();
    table.search.tried(now);
  }
}

void Origin::ask(const std::string& name, Table& table, Instant now) {
  for (auto& [peer, tie] : table.ties) {
    const std::uint64_t incarnation = around_.peers.at(peer).incarnation;
    const bool was_replaced = std::exchange(tie.incarnation, incarnation) != incarnation;
    const bool in_transfer = transfer_ && transfer_->peer == peer && transfer_->table == name;
    if (was_replaced) tie.asking = {};
    if (was_replaced || (!in_transfer && now > tie.heard + kCheckGap)) doubt(name, peer, now);
    if (!tie.unsure_since || !tie.asking.is_due(now)) continue;
    tie.asking.tried(now);
    if (tie.question == 0) tie.question = ++exchanges_;  // The same until it is answered, however slow the link.
    output_.send(peer, name, tie.question, wire::CopyQuestionT{});
  }
}

std::string Origin::name_of(NodeId peer) const {
  const auto found = around_.peers.find(peer);
  return found != around_.peers.end() ? found->second.name : "a former member";
}

std::string Origin::outstanding(const Table& table) const {
  const std::string problem = table.problem.empty() ? "" : ": " + table.problem;
  for (const auto& [peer, tie] : table.ties) {
    if (tie.foreign && tie.unsure_since)
      return fmt::format("waiting for {}, to restore from its copy{}", name_of(peer), problem);
    if (tie.foreign) return fmt::format("restoring from {}{}", name_of(peer), problem);
    if (tie.awaited) return fmt::format("waiting to hear whether {} keeps a copy", name_of(peer));
  }
  if (table.needs_census || table.voided) return kLookingForCopy;
  for (const auto& [peer, tie] : table.ties) {
    if (!tie.unrepaired) continue;
    return fmt::format(
        "held up by a damaged split that the copy on {} has no match for; gridfold check --discard gives the split up, "
        "and then restores every row that the copy has",
        name_of(peer));
  }
  if (table.keepers.size() < table.wanted) return "too few nodes at other sites can keep it" + problem;
  for (const NodeId keeper : table.keepers) {
    const Tie& tie = table.ties.at(keeper);
    if (tie.unsure_since) return fmt::format("waiting for {}{}", name_of(keeper), problem);
    if (table.changed || tie.kept != table.digest) return fmt::format("{} is behind{}", name_of(keeper), problem);
  }
  return {};
}

std::map<std::string, TableProgress> Origin::progress() const {
  std::map<std::string, TableProgress> all;
  for (const auto& [name, table] : tables_) {
    TableProgress& progress = all[name] = {outstanding(table), table.needs_census || table.voided};
    progress.wanted = table.wanted;
    for (const auto& [peer, tie] : table.ties) {
      progress.restoring |= tie.foreign || tie.awaited;
      if (tie.splits && !tie.unsure_since && !tie.damaged) progress.kept[peer] = tie.splits;
    }
  }
  if (lacks_unlisted_) all[kUnlistedTables] = {kLookingForCopy, true};
  return all;
}

}  // namespace gridfold::copies
