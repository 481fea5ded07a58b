// An origin that may have lost readings: noticing it, and finding out who keeps a copy.
#include <algorithm>

#include "agent/copies/keeper_choice.hpp"
#include "agent/copies/origin.hpp"

namespace gridfold::copies {

void Origin::hear_witness(Instant now) {
  for (const auto& [name, testimony] : settings_.witness) {
    Table& table = tables_[name];
    if (testimony.as_of <= table.as_of) continue;
    const bool stays_dropped = testimony.dropped && !shelf_.revisions().contains(name);
    for (const NodeId keeper : testimony.keepers) {
      table.ties[keeper] = {
          .unsure_since = now, .reminded = true, .foreign = !stays_dropped, .obsolete = stays_dropped};
    }
  }
}

// A testimony stands until the store has caught up with it.
void Origin::update_witness(const std::map<std::string, std::uint64_t>& revisions) {
  for (const auto& [name, table] : tables_) {
    if (std::ranges::any_of(table.ties, [](const auto& tie) { return tie.second.foreign || tie.second.obsolete; }))
      continue;
    Testimony testimony{.as_of = table.noted_as_of, .dropped = !revisions.contains(name)};
    for (const auto& [peer, tie] : table.ties) {
      if (tie.kept != 0 || tie.offered != 0) testimony.keepers.insert(peer);
    }
    if (testimony.keepers.empty()) {
      settings_.witness.erase(name);
    } else {
      settings_.witness[name] = std::move(testimony);
    }
  }
}

// A save that meets a void note only erases it.
bool Origin::renew_note(const std::string& name, Instant now) {
  if (save(name, now)) return true;
  return save(name, now).has_value();
}

bool Origin::needs_census() const {
  return lacks_unlisted_ || std::ranges::any_of(tables_, [](const auto& entry) { return entry.second.needs_census; });
}

void Origin::take_census(const CopyCensus& census, Instant now) {
  if (std::exchange(lacks_unlisted_, false)) {
    std::set<std::string> names = census.unheard.empty() ? std::set<std::string>() : census.tables;
    for (const auto& [name, keepers] : census.keepers) names.insert(name);
    for (const std::string& name : names) {
      if (settings_.keepers_of(name) > 0 && tables_.size() < kMaxCopiedTables) tables_.try_emplace(name);
    }
    for (auto& [name, table] : tables_) table.needs_census |= settings_.keepers_of(name) > 0;
  }
  for (auto& [name, table] : tables_) {
    if (!std::exchange(table.needs_census, false)) continue;
    const std::set<NodeId> keepers = census.keepers.contains(name) ? census.keepers.at(name) : std::set<NodeId>();
    bool found_foreign = false;
    for (const NodeId peer : keepers) {
      Tie& tie = table.ties.try_emplace(peer, Tie{.unsure_since = now}).first->second;
      if (tie.unsure_since && tie.kept == 0 && tie.offered == 0) found_foreign = tie.foreign = true;
    }
    // A replacement may lack the old gateway's settings.
    if (keepers.size() < std::max(settings_.keepers_of(name), 1U)) {
      for (const NodeId peer : census.unheard) {
        if (may_keep(around_, peer)) table.ties.try_emplace(peer, Tie{.unsure_since = now});
      }
    }
    for (auto& [peer, tie] : table.ties) {
      tie.awaited = tie.unsure_since && (tie.may_hold_any() || census.unheard.contains(peer));
    }
    if (found_foreign) std::ignore = renew_note(name, now);  // For a restart. The fetch saves it again.
  }
}

// Queries are refused while the note is void. So it is replaced only a tick after `progress` has begun to refuse them.
void Origin::watch_note(const std::string& name, std::uint64_t revision, Instant now) {
  Table& table = tables_.at(name);
  if (table.needs_census || settings_.keepers_of(name) == 0) return;
  if (table.voided) {
    if (transfer_ && transfer_->table == name) transfer_.reset();
    table.voided = !renew_note(name, now);
  } else if (table.note_read_at != revision) {
    const auto notes = shelf_.notes();
    if (!notes) return;
    table.note_read_at = revision;
    table.voided = notes->contains(name) && notes->at(name).empty();
  }
}

}  // namespace gridfold::copies
