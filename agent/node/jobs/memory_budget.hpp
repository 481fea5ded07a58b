// A node's memory cap, and the charges against it. Safe to use from any thread.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "schema/result.hpp"

namespace gridfold {

class MemoryBudget {
 public:
  explicit MemoryBudget(std::uint64_t cap) : cap_(cap) {}

  [[nodiscard]] std::uint64_t cap() const { return cap_; }
  [[nodiscard]] std::uint64_t used() const { return used_; }

  // Errc::limit while the charges exceed the cap. Jobs ask after they grow; imports never ask, so they outrank jobs.
  [[nodiscard]] Result<> check() const;

 private:
  friend class MemoryCharge;

  std::uint64_t cap_;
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

  void set(std::uint64_t bytes) { budget_->used_ += bytes - std::exchange(bytes_, bytes); }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] const MemoryBudget& budget() const { return *budget_; }

 private:
  MemoryBudget* budget_;
  std::uint64_t bytes_ = 0;
};

}  // namespace gridfold
