// The owner's proof that a stage's merged partials hold every task of one snapshot a node, each exactly once.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "schema/job_message.hpp"

namespace gridfold {

class CoverageBook {
 public:
  // Enters a message whose piece is merged. False where the merged whole can no longer be trusted: a message was lost,
  // a task came twice, or a node has two snapshots.
  [[nodiscard]] bool enter(NodeId sender, const wire::PartialT& partial);

  // All of the node's tasks are in, and it is not in the middle of a partial.
  [[nodiscard]] bool is_complete(NodeId node) const;

  // Something of the node's data is merged, or something from it that no coverage accounts for.
  [[nodiscard]] bool has_traces_of(NodeId node) const;

  [[nodiscard]] std::vector<wire::TaskSpan> covered_tasks(NodeId holder) const;

  struct Counts {
    std::uint64_t held = 0;
    std::uint64_t run = 0;
    std::uint64_t borrowed = 0;
  };
  [[nodiscard]] Counts counts(NodeId node) const;

 private:
  struct Account {
    std::optional<std::uint64_t> snapshot;
    std::optional<std::uint32_t> tasks;
    std::map<std::uint32_t, std::uint32_t> covered;  // Disjoint spans, from first to end.
    std::uint64_t covered_count = 0;
    std::uint32_t next_sequence = 0;
    bool in_mid_partial = false;
    std::uint64_t run = 0;
    std::uint64_t borrowed = 0;

    [[nodiscard]] bool adopt(std::uint64_t named_snapshot);
    [[nodiscard]] bool add(const wire::TaskSpan& span);
    [[nodiscard]] bool is_within_bounds() const;
  };

  std::map<NodeId, Account> accounts_;
};

}  // namespace gridfold
