// The path of live rows into the store. Rows from any number of sources share commits, and each source hears back only
// when its rows are durable. It has a thread of its own at normal priority, and neither waits for a query nor draws on
// the queries' memory.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "agent/store/writer.hpp"

namespace gridfold {

inline constexpr std::size_t kMaxDeliveryBytes = 1U << 20;  // By `size_in_memory`. More goes through a Writer.

[[nodiscard]] std::size_t size_in_memory(const Rows& rows);

// Stored whole or not at all, whatever becomes of those that share its commit.
struct Delivery {
  TableSchema schema;  // As for Writer::commit.
  Rows rows;           // Origins are below 2^40.

  // Words the refusal of a second value for a reading. Without it, the later value replaces the earlier and is counted.
  std::function<Failure(const Clash&)> refuse;

  Duration patience{};                            // How long the rows may wait for others, to spare the card.
  std::function<void(Result<WriteCounts>)> done;  // Called once, on the collector's thread. It must not wait.
};

class Collector {
 public:
  explicit Collector(Store& store);
  ~Collector();  // Stores what is waiting.
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;

  // From any thread but the collector's. It blocks only while more is waiting than the store can take at once.
  void submit(Delivery delivery);

  // Waits for what `done` would hear.
  [[nodiscard]] Result<WriteCounts> deliver(Delivery delivery);

 private:
  void run();

  Store& store_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Delivery> waiting_;
  std::size_t waiting_bytes_ = 0;
  Instant due_ = kNever;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace gridfold
