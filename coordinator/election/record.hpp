// The cluster record: the little that a majority stores. All else is rebuilt from the agents after an election.
#pragma once

#include <array>
#include <chrono>
#include <compare>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "schema/ids.hpp"
#include "schema/units.hpp"

namespace gridfold {

using RecordKey = std::array<std::uint8_t, 32>;  // A public key.
using WallTime = std::chrono::sys_seconds;
enum class ClusterId : std::uint64_t {};

// Elections never leave their epoch of terms. A recovery from a lost majority begins a later one, which outranks
// whatever the lost voters may still decide.
inline constexpr std::uint64_t kTermsPerEpoch = 1'000'000'000;
[[nodiscard]] constexpr std::uint64_t epoch_of(Term term) { return raw(term) / kTermsPerEpoch; }

// Names one state of the record, because a term has one leader and that leader numbers its changes.
struct RecordStamp {
  Term term{};
  std::uint64_t version = 0;
  auto operator<=>(const RecordStamp&) const = default;
};

// These numbers cross the network: add at the end.
enum class MemberRole : std::uint8_t {
  member,         // Stores, computes and may vote.
  operator_node,  // A member that also submits jobs and changes the membership.
  client,         // An operator that never stores, computes or votes.
};

// What later versions have added to an entry, by number. A version that does not know one carries it along unread.
using RecordExtras = std::map<std::uint32_t, Bytes>;

// The time between a backup and its restoring, whose readings the node may lack. All zero where there is none.
struct RestoreGap {
  WallTime from{};
  WallTime to{};
  bool operator==(const RestoreGap&) const = default;
};

struct Member {
  std::string name;
  RecordKey key{};

  // As the node itself reports them.
  std::string address;
  std::string site;
  bool dial_out_only = false;
  bool metered = false;
  std::uint32_t incarnation = 0;  // 1 once it has first run, and higher after each restore.
  RestoreGap gap;
  std::map<std::string, std::uint64_t> rows;  // Of its largest tables, within a factor of two.

  bool cloned = false;  // Two machines run as this node.

  // Fixed when it joins, as are the name and the key. coordinator/trust says what the signatures cover.
  MemberRole role = MemberRole::member;
  NodeId replaces{};   // The former member whose name it took, or zero.
  RecordKey signer{};  // Checks what it signs.
  Bytes grant;         // The operator's signed invitation,
  Bytes claim;         // and that invitation's signature of this node.

  Bytes removal;  // Of a former member, unless it was replaced: the operator's signed order.
  RecordExtras extras;

  [[nodiscard]] bool operates() const { return role == MemberRole::operator_node || role == MemberRole::client; }
  [[nodiscard]] bool stores() const { return role != MemberRole::client; }
  [[nodiscard]] bool may_vote() const { return stores() && !dial_out_only && !metered && !cloned; }
  bool operator==(const Member&) const = default;
};

struct Invitation {
  WallTime expires{};
  NodeId used_by{};  // Zero while it is open.
  Bytes grant;
  RecordExtras extras;
  bool operator==(const Invitation&) const = default;
};

struct Record {
  ClusterId cluster{};
  RecordStamp stamp;
  std::map<NodeId, Member> members;
  std::set<NodeId> voters;                      // One that has been removed stays here until its own change.
  std::map<RecordKey, Invitation> invitations;  // By guest key.
  std::map<std::string, Bytes> tables;          // Definitions, opaque here.
  std::map<NodeId, Member> former;              // Revoked, retired or replaced.
  std::set<NodeId> pinned;                      // The voters that an operator wants, if any.
  RecordKey recovery_key{};                     // Signed for the founder, and may sign as any operator.
  Bytes recovery;                               // The signed order of the last recovery from a lost majority.
  std::map<std::uint64_t, Bytes> deletions;     // Signed orders, by number; see coordinator/trust/deletion_log.hpp.
  RecordExtras extras;

  [[nodiscard]] bool is_majority(std::size_t voter_count) const { return voter_count > voters.size() / 2; }

  // A member or a former one, or null. Together they are numbered from 1 without a gap.
  [[nodiscard]] const Member* find(NodeId id) const;
  [[nodiscard]] NodeId last_id() const;

  // Among the members. Zero where there is none.
  [[nodiscard]] NodeId id_of(const RecordKey& key) const;
  [[nodiscard]] NodeId id_of(std::string_view name) const;

  // A metered member that does not vote, and so is beaten seldom.
  [[nodiscard]] bool is_quiet(NodeId id) const {
    const auto member = members.find(id);
    return member != members.end() && member->second.metered && !voters.contains(id);
  }

  [[nodiscard]] std::string name_of(NodeId id) const;
  bool operator==(const Record&) const = default;
};

// One step from a state of the record to the next.
struct Change {
  // Entries to add or replace, and the stamp that results. `former` ones leave the members. `voters` and `recovery`,
  // unless empty, replace the record's.
  Record put;
  std::vector<RecordKey> forgotten_invitations;
  std::vector<std::string> forgotten_tables;
  bool pins = false;  // `put.pinned` replaces the record's.
  std::vector<std::uint64_t> forgotten_deletions;
  bool operator==(const Change&) const = default;
};

void apply_change(Record& record, const Change& change);

}  // namespace gridfold
