// The input of borrowed tasks that a keeper reads from its own copy, so that only names cross the link.
#pragma once

#include <map>
#include <mutex>
#include <span>

#include "agent/node/copies/copy_book.hpp"
#include "schema/jobs_generated.h"

namespace gridfold {

// For one holder in one stage. Safe to use from any thread.
class KeptInput {
 public:
  KeptInput(const CopyBook& copies, NodeId holder, Scan scan)
      : copies_(copies), holder_(holder), scan_(std::move(scan)) {}

  // What the holder sends.
  [[nodiscard]] static Result<std::vector<wire::InputSplitT>> name(std::span<const SplitSize> splits);

  // A name covers every byte of a split, so this is just what the holder would have read. It fails where the copy has
  // moved on.
  [[nodiscard]] Result<std::vector<Split>> read(std::span<const wire::InputSplitT> named);

 private:
  [[nodiscard]] Result<> pin();

  const CopyBook& copies_;
  const NodeId holder_;
  const Scan scan_;
  std::mutex pinning_;
  std::shared_ptr<const Snapshot> snapshot_;
  std::map<Bytes, std::size_t> places_;
};

}  // namespace gridfold
