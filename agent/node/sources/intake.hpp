// The one path from a source into the store: gathers its readings, hands them to the collector, and counts the outcome.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "agent/node/sources/source_context.hpp"

namespace gridfold {

// One thread uses it. What it holds when it ends is still stored.
class Intake {
 public:
  // A sender that waits for an acknowledgement sends again what was not stored.
  enum class Sender : bool { streams, waits };

  Intake(SourceContext& source, Sender sender);
  ~Intake() { batch_.send(); }
  Intake(const Intake&) = delete;
  Intake& operator=(const Intake&) = delete;

  // Counts a reject, and says why, where the reading or one of its values is left out.
  Result<> add(const Datapoint& point);

  // For a sender that streams. The readings are durable within flush_s, or at once if they make a table.
  // Those that the store refuses count as rejects.
  void send();

  // For one that waits: blocks until all are durable, or some are refused, as by a full disk.
  [[nodiscard]] Result<> commit();

 private:
  struct Receipts {
    std::mutex mutex;
    std::condition_variable changed;
    std::size_t awaited = 0;
    Result<> outcome;
  };

  [[nodiscard]] Result<std::optional<TableSchema>> find_table(const std::string& name) const;
  void deliver(const TableSchema& schema, Rows rows);
  [[nodiscard]] Result<> take_outcome(bool wait);

  SourceContext& source_;
  const Sender sender_;
  const std::shared_ptr<Receipts> receipts_ = std::make_shared<Receipts>();
  PointBatch batch_;
};

}  // namespace gridfold
