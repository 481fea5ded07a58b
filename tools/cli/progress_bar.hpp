// Shows how far a file has been read, on standard error where that is a terminal.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "schema/units.hpp"

namespace gridfold::cli {

class ProgressBar {
 public:
  // `total` is unknown for a pipe. Quick work shows nothing.
  ProgressBar(std::string_view label, std::optional<std::uint64_t> total);
  ~ProgressBar();  // Erases the bar.
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void advance(std::uint64_t bytes);  // 0 says that all has been read, and the rest of the work is storing it.

 private:
  [[nodiscard]] std::string figures(Duration elapsed) const;

  std::string label_;
  std::optional<std::uint64_t> total_;
  std::uint64_t done_ = 0;
  Instant start_;
  Instant next_draw_;
  bool drawn_ = false;
};

}  // namespace gridfold::cli
