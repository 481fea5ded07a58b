// The owner's proof that what it merges holds every task of one snapshot a node, each exactly once.
//
// Merged output cannot be taken out again. So a partial is held until it is settled: every node whose tasks it covers
// is complete, and the same goes for the other partials that cover those nodes. Until then, the loss of a snapshot
// discards the partials that cover it, and dismisses the nodes that ran them. Their own snapshots are lost in turn.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "agent/owner/stage_order.hpp"
#include "schema/partial_keys.hpp"
#include "schema/partial_streams.hpp"

namespace gridfold {

// What a node has said of its snapshot's table.
struct Holdings {
  TableVersion version;
  Bytes census;
  std::uint64_t contents = 0;
  std::vector<std::uint64_t> digests;
};

class CoverageBook {
 public:
  struct News {
    std::vector<Piece> pieces;             // To be merged.
    std::vector<wire::CoverageT> settled;  // Merged for good.
    std::vector<NodeId> dismissed;         // Nothing more that they run counts. Others must redo what they borrowed.
    std::vector<NodeId> dropped;           // None of their tasks counts.
    bool spoiled = false;                  // A discarded partial had been merged for want of room.
  };

  explicit CoverageBook(std::uint64_t hold_bytes) : hold_bytes_(hold_bytes) {}

  // A partial is refused, and its runners dismissed, where a message of it was lost, a task came twice, or a node has
  // two snapshots.
  void enter(NodeId sender, wire::PartialT partial, std::shared_ptr<Unencoded> unencoded = nullptr);

  // The node is dropped too, unless all its tasks are in and stay in.
  void dismiss(NodeId node);

  // Discards all that is not settled.
  void close();

  [[nodiscard]] bool is_dismissed(NodeId node) const;
  [[nodiscard]] bool is_dropped(NodeId node) const { return is_dismissed(node) && accounts_.at(node).dropped; }
  [[nodiscard]] bool is_settled(NodeId node) const;
  [[nodiscard]] std::vector<NodeId> stragglers() const;  // The incomplete nodes that keep a partial unsettled.
  [[nodiscard]] const Holdings& holdings_of(NodeId settled) const { return accounts_.at(settled).holdings; }
  [[nodiscard]] std::vector<wire::TaskSpan> covered_tasks(NodeId holder) const;
  [[nodiscard]] std::uint64_t held_encoded_bytes() const { return held_encoded_bytes_; }
  [[nodiscard]] News take_news() { return std::exchange(news_, {}); }

 private:
  using Spans = std::map<std::uint32_t, std::uint32_t>;  // Disjoint, from first to end.
  using LotId = std::uint64_t;

  // One partial.
  struct Lot {
    std::vector<Piece> pieces;
    std::uint64_t bytes = 0;
    std::uint64_t encoded_bytes = 0;
    bool merged = false;
    std::vector<wire::CoverageT> coverages;
    std::set<NodeId> holders;
  };

  // A partitioned merge brings a task in several parts of its keys, so each part is accounted for.
  struct Account {
    std::optional<std::uint64_t> snapshot;
    std::optional<std::uint32_t> tasks;
    Holdings holdings;
    std::array<Spans, kKeyParts> covered;
    std::uint64_t covered_parts = 0;
    std::set<LotId> lots;  // The unsettled ones that cover its tasks.
    bool dismissed = false;
    bool dropped = false;

    [[nodiscard]] bool is_complete() const { return tasks && std::uint64_t{*tasks} * kKeyParts == covered_parts; }
    [[nodiscard]] bool add(const wire::TaskSpan& span, std::uint32_t part);
    [[nodiscard]] bool fits(std::uint32_t task_count) const;
  };

  // Where a partial's tasks stand in the accounts.
  struct Entry {
    NodeId holder;
    std::uint32_t part;
    std::uint32_t first;
  };

  void hold(Lot& lot, Piece piece, std::uint64_t bytes);
  void release(Lot& lot);
  void discard(Lot& lot);
  void take_whole(Lot lot);
  [[nodiscard]] bool book(const wire::CoverageT& coverage, std::vector<Entry>& entries);
  [[nodiscard]] bool adopt(NodeId node, std::uint64_t snapshot);
  void strike(const std::vector<Entry>& entries);
  void settle_from(NodeId node);
  void mark_dismissed(NodeId node);
  void drop_the_incomplete();

  std::uint64_t hold_bytes_;
  std::uint64_t held_bytes_ = 0;
  std::uint64_t held_encoded_bytes_ = 0;
  PartialStreams streams_;
  std::map<PartialStreams::Key, Lot> arriving_;
  std::map<LotId, std::pair<Lot, std::vector<Entry>>> unsettled_;
  LotId lots_ = 0;
  std::map<NodeId, Account> accounts_;
  std::vector<NodeId> suspects_;  // Dismissed nodes that may be incomplete.
  News news_;
};

}  // namespace gridfold
