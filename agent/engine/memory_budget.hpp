// A node's memory cap, the charges against it, and where jobs put what does not fit. Safe to use from any thread.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <utility>

#include "agent/columns/spool.hpp"

namespace gridfold {

class MemoryBudget {
 public:
  MemoryBudget(std::uint64_t cap, std::filesystem::path folder) : cap_(cap), folder_(std::move(folder)) {}

  [[nodiscard]] std::uint64_t cap() const { return cap_; }
  [[nodiscard]] std::uint64_t used() const { return used_; }

  // Whether one who has charged so much should move it to disk. The other half of the cap is for what nobody charges:
  // a table while it doubles, sorting, splits and messages. Imports never ask, so they outrank jobs.
  [[nodiscard]] bool should_spill(std::uint64_t bytes) const {
    return bytes > cap_ / 5 || (bytes > cap_ / 32 && used_ > cap_ / 2);
  }

  [[nodiscard]] bool has_disk_for(std::uint64_t bytes) const {
    return check_room_for_job(folder_, bytes, "", "").has_value();
  }

  [[nodiscard]] std::shared_ptr<Spool> make_spool() const { return std::make_shared<Spool>(folder_, Spool::Use::job); }

 private:
  friend class MemoryCharge;

  std::uint64_t cap_;
  std::filesystem::path folder_;
  std::atomic<std::uint64_t> used_ = 0;
};

// Counts against its budget, which outlives it, until it is destroyed.
class MemoryCharge {
 public:
  explicit MemoryCharge(MemoryBudget& budget, std::uint64_t bytes = 0) : budget_(&budget) { set(bytes); }
  MemoryCharge(MemoryCharge&& other) noexcept : budget_(other.budget_), bytes_(std::exchange(other.bytes_, 0)) {}
  MemoryCharge& operator=(MemoryCharge&& other) noexcept {
    std::swap(budget_, other.budget_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MemoryCharge() { set(0); }

  void set(std::uint64_t bytes) {
    if (bytes != bytes_) budget_->used_ += bytes - std::exchange(bytes_, bytes);
  }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] const MemoryBudget& budget() const { return *budget_; }
  [[nodiscard]] bool should_spill() const { return budget_->should_spill(bytes_); }

 private:
  MemoryBudget* budget_;
  std::uint64_t bytes_ = 0;
};

}  // namespace gridfold
