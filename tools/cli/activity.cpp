#include "tools/cli/activity.hpp"

#include <unistd.h>

#include "schema/text.hpp"
#include "tools/cli/console.hpp"

namespace gridfold::cli {
namespace {

constexpr Duration kActivityDelay = std::chrono::milliseconds(500);
constexpr Duration kActivityFrame = std::chrono::milliseconds(200);
constexpr std::string_view kSpinner = R"(|/-\)";

}  // namespace

Activity::Activity(std::string label, std::function<std::string()> detail) : label_(std::move(label)) {
  if (is_screen(STDERR_FILENO)) thread_ = std::thread([this, detail = std::move(detail)] { show(detail); });
}

void Activity::set(std::string label) {
  const std::scoped_lock lock(mutex_);
  label_ = std::move(label);
}

void Activity::end() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    ended_ = true;
  }
  wake_.notify_all();
  thread_.join();
  show_progress("");
}

void Activity::show(const std::function<std::string()>& detail) {
  const Instant start = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  for (std::size_t frame = 0;
       !wake_.wait_for(lock, frame == 0 ? kActivityDelay : kActivityFrame, [this] { return ended_; }); ++frame) {
    show_progress(fmt::format("{} {:>6}  {}{}", kSpinner[frame % kSpinner.size()],
                              format_duration(std::chrono::steady_clock::now() - start), label_,
                              detail ? detail() : ""));
  }
}

}  // namespace gridfold::cli
