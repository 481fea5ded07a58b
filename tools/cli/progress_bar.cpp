#include "tools/cli/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "schema/text.hpp"
#include "tools/cli/console.hpp"

namespace gridfold::cli {
namespace {

constexpr Duration kRedrawPause = std::chrono::milliseconds(200);
constexpr double kBarCells = 24;

}  // namespace

ProgressBar::ProgressBar(std::string_view label, std::optional<std::uint64_t> total)
    : label_(label),
      total_(total),
      start_(std::chrono::steady_clock::now()),
      next_draw_(is_screen(STDERR_FILENO) ? start_ + kRedrawPause : kNever) {}

ProgressBar::~ProgressBar() {
  if (drawn_) show_progress("");
}

void ProgressBar::advance(std::uint64_t bytes) {
  done_ += bytes;
  const Instant now = std::chrono::steady_clock::now();
  if (now < next_draw_ && !(drawn_ && bytes == 0)) return;
  show_progress(fmt::format("{}  {}", bytes == 0 ? "storing" : figures(now - start_), label_));
  drawn_ = true;
  next_draw_ = now + kRedrawPause;
}

std::string ProgressBar::figures(Duration elapsed) const {
  const auto done = static_cast<double>(done_);
  std::string amounts = fmt::format("{:>6} at {:>6}/s", format_bytes(done), format_bytes(done / to_seconds(elapsed)));
  if (!total_) return amounts;
  const double share = done / static_cast<double>(std::max(*total_, done_));
  const std::string filled(static_cast<std::size_t>(share * kBarCells), '#');
  return fmt::format("[{:.<{}}] {:3.0f}%  {}", filled, static_cast<int>(kBarCells), share * 100, amounts);
}

}  // namespace gridfold::cli
