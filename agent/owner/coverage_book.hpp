// The owner's proof that a stage's merged partials hold every task of one snapshot a node, each exactly once.
// A partitioned merge brings a task in several parts of its keys, so each part is accounted for.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "schema/partial_keys.hpp"
#include "schema/partial_streams.hpp"
#include "schema/table_version.hpp"

namespace gridfold {

class CoverageBook {
 public:
  // Enters a message whose piece is merged. False where the merged whole can no longer be trusted: a message was lost,
  // a task came twice, or a node has two snapshots.
  [[nodiscard]] bool enter(NodeId sender, const wire::PartialT& partial);

  // All of the node's tasks are in, and it is not in the middle of a partial.
  [[nodiscard]] bool is_complete(NodeId node) const;

  // What is merged holds no node in part.
  [[nodiscard]] bool is_whole() const;

  // Something of the node's data is merged, or something from it that no coverage accounts for.
  [[nodiscard]] bool has_traces_of(NodeId node) const;

  [[nodiscard]] std::vector<wire::TaskSpan> covered_tasks(NodeId holder) const;

  struct Counts {
    std::uint64_t held = 0;
    std::uint64_t run = 0;
    std::uint64_t borrowed = 0;
    std::uint64_t input_bytes = 0;
    double busy_seconds = 0;
    TableVersion version;
  };
  [[nodiscard]] Counts counts(NodeId node) const;

 private:
  using Spans = std::map<std::uint32_t, std::uint32_t>;  // Disjoint, from first to end.

  struct Account {
    std::optional<std::uint64_t> snapshot;
    std::optional<std::uint32_t> tasks;
    TableVersion version;
    std::array<Spans, kKeyParts> covered;
    std::uint64_t covered_parts = 0;
    std::uint64_t run = 0;
    std::uint64_t borrowed = 0;
    std::uint64_t input_bytes = 0;
    double busy_seconds = 0;

    [[nodiscard]] bool adopt(std::uint64_t named_snapshot);
    [[nodiscard]] bool add(const wire::TaskSpan& span, PartSet parts);
    [[nodiscard]] bool is_within_bounds() const;
  };

  [[nodiscard]] bool enter(const wire::CoverageT& coverage);

  PartialStreams streams_;
  std::map<NodeId, Account> accounts_;
};

}  // namespace gridfold
