#include "agent/node/caretaker.hpp"

#include <malloc.h>

#include <algorithm>

#include "agent/node/log.hpp"
#include "schema/limits.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

using namespace std::chrono_literals;

constexpr Duration kChoresInterval = 10min;
constexpr Duration kRecordInterval =
    6h;  // Of retention's time. A restart loses at most this, well within what it forgives.
constexpr std::int64_t kGraceShare = 10;  // A split is rewritten to shed old readings at most so often in keep_days.

constexpr Duration kFirstScrubDelay = 10s;
constexpr Duration kScrubInterval = 24h;
constexpr double kScrubBytesPerSecond = 250'000;  // A hundredth of a slow card's rate.

constexpr std::size_t kMaxToldFaults = 8;  // They ride on heartbeats; the rest are counted.

// Free space changes all the time, and each change of the vitals costs a heartbeat.
std::uint64_t roughly(std::uint64_t bytes) {
  std::uint64_t unit = 1;
  while (bytes / unit >= 100) unit *= 10;
  return bytes / unit * unit;
}

std::string message_of(const Result<>& outcome) { return outcome ? "" : outcome.error().message; }

}  // namespace

Quota quota_of(const Config& config) {
  Quota quota{.bytes = config.disk_mb.value_or(0) * kMegabyte};
  for (const auto& [name, settings] : config.tables) {
    if (settings.deletes_when_full) quota.yielding.insert(name);
  }
  return quota;
}

Caretaker::~Caretaker() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  stop_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void Caretaker::start() {
  logs_ = true;
  thread_ = std::thread([this] { run(); });
}

void Caretaker::run() {
  for (Duration pause = kFirstScrubDelay; rest(pause); pause = kScrubInterval) {
    // Only `check` reads every page, so only it can clear this fault.
    if (const Result<> scrubbed = scrub(); !scrubbed) set_fault(&Caretaker::file_fault_, scrubbed.error().message);
    for (const Damage& damage : store_.damaged()) log_event("{}; {}", damage.message, kDamageCure);
    malloc_trim(0);
  }
}

bool Caretaker::is_stopping() const {
  const std::scoped_lock lock(mutex_);
  return stopping_;
}

bool Caretaker::rest(Duration span) {
  const Instant end = std::chrono::steady_clock::now() + span;
  for (Instant now = end - span; now < end; now = std::chrono::steady_clock::now()) {
    if (now >= chores_due_) {
      set_fault(&Caretaker::chores_fault_, message_of(do_chores()));
      chores_due_ = now + kChoresInterval;
    }
    std::unique_lock lock(mutex_);
    if (stop_.wait_until(lock, std::min(end, chores_due_), [this] { return stopping_; })) return false;
  }
  return true;
}

Result<> Caretaker::scrub() {
  for (const StoredTable& table : store_.tables()) {
    for (std::optional split = SplitEntry(); split;) {
      GRIDFOLD_ASSIGN(split, upkeep_.check_next(table.schema.name, split->id));
      const std::uint64_t bytes = split ? std::min<std::uint64_t>(split->bytes, kMaxSplitBytes) : 0;
      if (!rest(1ms + from_seconds(static_cast<double>(bytes) / kScrubBytesPerSecond))) return {};
    }
  }
  return upkeep_.check_lists();
}

// One table's trouble does not hold up another's retention.
Result<> Caretaker::do_chores() {
  const std::scoped_lock lock(chores_mutex_);
  Result<> outcome;
  for (const auto& [table, settings] : config_.tables) {
    if (!settings.keep_days || !store_.table(table)) continue;
    GRIDFOLD_ASSIGN(const std::int64_t now, retention_time());
    if (Result<> expired = expire(table, *settings.keep_days, now); !expired) outcome = std::move(expired);
  }
  GRIDFOLD_TRY(upkeep_.tidy());
  return outcome;
}

Result<std::int64_t> Caretaker::retention_time() {
  const Instant now = std::chrono::steady_clock::now();
  if (!clock_) {
    GRIDFOLD_ASSIGN(recorded_time_, upkeep_.believed_time());
    std::int64_t last_write = 0;
    for (const StoredTable& table : store_.tables()) last_write = std::max(last_write, table.written_at);
    clock_.emplace(recorded_time_ >= kEarliestSetClock ? recorded_time_ : last_write);
    clock_read_at_ = now;
  }
  // A machine that was suspended or paused has no better clock than one that was off.
  const Duration passed = std::min(now - std::exchange(clock_read_at_, now), 2 * kChoresInterval);
  const std::int64_t wall = wall_clock_now();
  const std::int64_t believed = clock_->advance(wall, passed);
  if (believed - recorded_time_ > kRecordInterval.count() && upkeep_.set_believed_time(believed))
    recorded_time_ = believed;

  const std::int64_t days = (wall - believed) / kNanosPerDay;
  set_fault(&Caretaker::clock_fault_,
            days == 0
                ? ""
                : fmt::format("the clock of node {} leapt ahead, or the node was off, so retention there is {} day{} "
                              "behind the clock; if that is right, run gridfold check --trust-clock there",
                              config_.name, format_count(static_cast<std::uint64_t>(days)), days == 1 ? "" : "s"));
  return believed;
}

Result<> Caretaker::expire(const std::string& table, std::uint32_t keep_days, std::int64_t now) {
  const std::int64_t kept = keep_days * kNanosPerDay;
  while (!is_stopping()) {
    GRIDFOLD_ASSIGN(const std::uint64_t rows, upkeep_.expire_some(table, now - kept, kept / kGraceShare));
    if (rows == 0) break;
    if (logs_) log_event("table {}: deleted {} rows past keep_days = {}", table, rows, keep_days);
  }
  return {};
}

void Caretaker::set_fault(std::string Caretaker::* fault, std::string words) {
  const std::scoped_lock lock(mutex_);
  if (logs_ && !words.empty() && words != this->*fault) log_event("{}", words);
  this->*fault = std::move(words);
}

std::vector<std::string> Caretaker::faults() const {
  std::vector<std::string> all;
  {
    const std::scoped_lock lock(mutex_);
    all = {file_fault_, clock_fault_, chores_fault_};
  }
  std::erase(all, "");
  for (const Damage& damage : store_.damaged()) all.push_back(fmt::format("{}; {}", damage.message, kDamageCure));
  return all;
}

DiskState Caretaker::state() const {
  const DiskUse use = store_.disk_use();
  DiskState state{roughly(use.free_bytes), use.used_bytes, use.quota_bytes, faults()};
  if (const std::size_t count = state.faults.size(); count > kMaxToldFaults) {
    state.faults.resize(kMaxToldFaults);
    state.faults.back() = fmt::format("node {} has {} more damaged splits; gridfold check there lists them",
                                      config_.name, count - kMaxToldFaults + 1);
  }
  return state;
}

Result<StoreReport> Caretaker::check(const StoreCheck& request) {
  if (request.trust_clock && !store_.tables().empty()) {
    {
      const std::scoped_lock lock(chores_mutex_);
      GRIDFOLD_TRY(upkeep_.set_believed_time(wall_clock_now()));
      clock_.reset();
    }
    set_fault(&Caretaker::chores_fault_, message_of(do_chores()));
  }
  StoreReport report;
  const Result<> checked = upkeep_.check_everything();
  if (request.discard) {
    GRIDFOLD_ASSIGN(const std::vector<Damage> discarded, upkeep_.discard_damaged());
    for (const Damage& damage : discarded) report.discarded.push_back(damage.message);
  }
  set_fault(&Caretaker::file_fault_, message_of(checked));
  for (const StoredTable& table : store_.tables()) {
    report.rows += table.rows;
    report.bytes += table.bytes;
  }
  report.faults = faults();
  return report;
}

}  // namespace gridfold
