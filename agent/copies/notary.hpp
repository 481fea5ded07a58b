// What copying needs of the cluster record: the seats, the keys that sign snapshots, and the recorded deletions.
#pragma once

#include <optional>
#include <vector>

#include "agent/copies/seats.hpp"
#include "coordinator/trust/order.hpp"
#include "schema/shelf.hpp"

namespace gridfold::copies {

// An origin's word that it gave one snapshot to one keeper. A split's name covers every byte of it, so the keeper can
// change nothing unseen.
struct Seal {
  NodeId origin{};  // A seat, as is `keeper`.
  NodeId keeper{};
  std::string table;
  std::int64_t as_of = 0;
  std::uint64_t last_deletion = 0;  // The newest of the table's that the origin had heard of before the snapshot.
  RecordKey contents{};
};

[[nodiscard]] RecordKey contents_of(ByteView schema, const SplitNames& splits);

// Those of `deletions` that a snapshot may not reflect. A deletion is recorded only after the nodes have carried it
// out, so it has nothing to do with a snapshot whose origin had heard of it.
[[nodiscard]] std::vector<Deletion> deletions_after(std::uint64_t last_deletion, const Deletions& deletions);
[[nodiscard]] bool is_dropped_after(std::uint64_t last_deletion, const Deletions& deletions);

// Immutable, so threads share it.
class Notary {
 public:
  // `earlier`, if given, spares checking the deletions that it has checked.
  Notary(const Record& record, NodeId self, const Signer& signer, const Notary* earlier = nullptr);

  [[nodiscard]] ClusterId cluster() const { return cluster_; }
  [[nodiscard]] const Seats& seats() const { return seats_; }

  [[nodiscard]] Bytes sign(const Seal& seal) const;  // Its origin is this node.

  // Where it is of that table, and signed by a node that has or had the seat `origin`.
  [[nodiscard]] std::optional<Seal> open(ByteView sealed, NodeId origin, std::string_view table) const;

  [[nodiscard]] const Deletions& deletions(const std::string& table) const;  // Those that an operator signed.
  [[nodiscard]] std::uint64_t last_deletion(const std::string& table) const;

  // Whether the node missed a deletion, and has not carried out the same since, nor a drop, nor one that names it.
  [[nodiscard]] bool has_missed_deletion(std::string_view node, const std::string& table) const;

 private:
  ClusterId cluster_;
  NodeId self_;
  Signer signer_;
  Seats seats_;
  std::map<NodeId, RecordKey> keys_;
  std::map<std::string, Deletions> deletions_;
};

}  // namespace gridfold::copies
