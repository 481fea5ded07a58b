// Counts the distinct series of a file or a source, and refuses those beyond a limit.
#pragma once

#include <cstdint>
#include <mutex>
#include <string_view>
#include <vector>

#include "schema/result.hpp"

namespace gridfold {

// More meters than most utilities have. A key with more values numbers readings, and makes every query slow.
inline constexpr std::uint32_t kMaxSeries = 4'000'000;

// Bloom filters, of two bytes a series. So it never refuses a series that it has admitted, but takes up to one new
// series in 50 for a known one. Safe to use from any thread.
class SeriesLimit {
 public:
  explicit SeriesLimit(std::uint32_t most = kMaxSeries) : most_(most) {}

  [[nodiscard]] Result<> admit(std::string_view table, std::string_view series);

 private:
  const std::uint32_t most_;
  std::mutex mutex_;
  std::vector<std::vector<std::uint64_t>> filters_;  // A larger one is added when the last is full.
  std::uint32_t room_ = 0;
  std::uint32_t count_ = 0;
};

}  // namespace gridfold
