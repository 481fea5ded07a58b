// Looks after a node's store with no operator: applies retention, and slowly reads everything to find damage early.
#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "agent/api/store_check.hpp"
#include "agent/node/config.hpp"
#include "agent/store/retention_clock.hpp"
#include "agent/store/upkeep.hpp"
#include "coordinator/fleet/fleet_view.hpp"

namespace gridfold {

[[nodiscard]] Quota quota_of(const Config& config);

// Safe to call from any thread.
class Caretaker {
 public:
  // Both must outlive it. Only `start` sets it to work by itself.
  Caretaker(Store& store, const Config& config) : store_(store), config_(config), upkeep_(store) {}
  ~Caretaker();
  Caretaker(const Caretaker&) = delete;
  Caretaker& operator=(const Caretaker&) = delete;

  void start();
  [[nodiscard]] DiskState state() const;  // From memory, so the event loop may call it.
  [[nodiscard]] Result<StoreReport> check(const StoreCheck& request);

 private:
  void run();
  [[nodiscard]] bool rest(Duration span);  // Does the chores that fall due meanwhile. False once stopping.
  [[nodiscard]] bool is_stopping() const;
  [[nodiscard]] Result<> scrub();
  [[nodiscard]] Result<> do_chores();
  [[nodiscard]] Result<std::int64_t> retention_time();
  [[nodiscard]] Result<> expire(const std::string& table, std::uint32_t keep_days, std::int64_t now);
  [[nodiscard]] std::vector<std::string> faults() const;
  void set_fault(std::string Caretaker::* fault, std::string words);

  Store& store_;
  const Config& config_;
  Upkeep upkeep_;
  bool logs_ = false;  // As an agent does; a command tells its user instead.

  std::mutex chores_mutex_;  // Held while doing them, and guards the next three.
  std::optional<RetentionClock> clock_;
  Instant clock_read_at_{};
  std::int64_t recorded_time_ = 0;

  Instant chores_due_{};  // The thread's own.

  mutable std::mutex mutex_;  // Guards the rest.
  std::condition_variable stop_;
  bool stopping_ = false;
  std::string file_fault_;
  std::string clock_fault_;
  std::string chores_fault_;
  std::thread thread_;
};

}  // namespace gridfold
