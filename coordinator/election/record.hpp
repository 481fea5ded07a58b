// The cluster record: the little that a majority stores. All else is rebuilt from the agents after an election.
#pragma once

#include <array>
#include <chrono>
#include <compare>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "schema/ids.hpp"
#include "schema/units.hpp"

namespace gridfold {

using RecordKey = std::array<std::uint8_t, 32>;  // A public key.
using WallTime = std::chrono::sys_seconds;
enum class ClusterId : std::uint64_t {};

// Names one state of the record, because a term has one leader and that leader numbers its changes.
struct RecordStamp {
  Term term{};
  std::uint64_t version = 0;
  auto operator<=>(const RecordStamp&) const = default;
};

struct Member {
  std::string name;
  RecordKey key{};
  std::string address;
  bool operator==(const Member&) const = default;
};

struct Invitation {
  WallTime expires{};
  NodeId used_by{};  // Zero while it is open.
  bool operator==(const Invitation&) const = default;
};

struct Record {
  ClusterId cluster{};
  RecordStamp stamp;
  std::map<NodeId, Member> members;
  std::set<NodeId> voters;
  std::map<RecordKey, Invitation> invitations;  // By guest key.
  std::map<std::string, Bytes> tables;          // Definitions, opaque here.

  [[nodiscard]] bool is_majority(std::size_t voter_count) const { return voter_count > voters.size() / 2; }
  bool operator==(const Record&) const = default;
};

// One step from a state of the record to the next.
struct Change {
  Record put;  // Entries to add or replace, and the stamp that results.
  std::vector<RecordKey> forgotten_invitations;
  bool operator==(const Change&) const = default;
};

}  // namespace gridfold
