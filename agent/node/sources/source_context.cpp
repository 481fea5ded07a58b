#include "agent/node/sources/source_context.hpp"
#include "agent/columns/calendar.hpp"

#include <algorithm>
#include <condition_variable>
#include <utility>

#include "agent/node/files.hpp"
#include "agent/node/log.hpp"

namespace gridfold {
namespace {

constexpr Duration kRateSpan = std::chrono::minutes(1);
constexpr Duration kRejectLogGap =
    std::chrono::minutes(10);                    // A bad sender must not wear out the card through the log.
constexpr std::size_t kMaxStateTextBytes = 400;  // It travels in heartbeats.

std::string shortened(std::string_view text) {
  std::size_t size = std::min(text.size(), kMaxStateTextBytes);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;  // Between two characters.
  return std::string(text.substr(0, size));
}

}  // namespace

SourceContext::SourceContext(const SourceHost& its_host, SourceSettings its_settings, std::stop_token stop)
    : host(its_host),
      settings(std::move(its_settings)),
      stop_(std::move(stop)),
      state_{.name = settings.name, .kind = settings.kind},
      older_{std::chrono::steady_clock::now()},
      newer_(older_) {}

bool SourceContext::sleep_until(Instant when) const {
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any().wait_until(lock, stop_, when, [] { return false; });
  return !is_stopped();
}

Result<std::string> SourceContext::secret_in(const std::string& file) const {
  GRIDFOLD_ASSIGN(std::string secret, read_small_file(host.folder / file));
  secret.erase(secret.find_last_not_of("\r\n") + 1);
  if (secret.empty()) return fail(Errc::bad_input, "{} is empty; put the secret in it", file);
  return secret;
}

void SourceContext::count_stored(std::uint64_t readings, std::uint64_t replaced) {
  const std::scoped_lock lock(mutex_);
  advance_marks(std::chrono::steady_clock::now());
  state_.readings += readings;
  state_.replaced += replaced;
  state_.last_reading = own_stamp();
}

void SourceContext::count_rejects(std::string_view why, std::uint64_t count) {
  const std::scoped_lock lock(mutex_);
  state_.rejects += count;
  state_.last_reject = shortened(why);
  if (const Instant now = std::chrono::steady_clock::now(); now >= next_logged_reject_) {
    next_logged_reject_ = now + kRejectLogGap;
    log_event("source {} rejected a reading ({} so far): {}", settings.name, state_.rejects, why);
  }
}

void SourceContext::set_fault(std::string_view fault) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(state_.fault, shortened(fault)) == state_.fault) return;
  log_event("source {}: {}", settings.name, fault.empty() ? "working again" : fault);
}

SourceState SourceContext::state() {
  const std::scoped_lock lock(mutex_);
  const Instant now = std::chrono::steady_clock::now();
  advance_marks(now);
  state_.per_second =
      static_cast<double>(state_.readings - older_.readings) / std::max(1.0, to_seconds(now - older_.when));
  return state_;
}

void SourceContext::advance_marks(Instant now) {
  if (now - newer_.when >= kRateSpan) older_ = std::exchange(newer_, {now, state_.readings});
}

std::int64_t own_stamp() {
  static std::mutex mutex;
  static std::int64_t last = 0;
  const std::scoped_lock lock(mutex);
  const std::int64_t now = wall_clock_now();
  const bool was_set_back = now < last - kNanosPerSecond;
  return last = was_set_back ? now : std::max(now, last + 1);
}

}  // namespace gridfold
