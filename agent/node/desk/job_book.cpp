#include "agent/node/desk/job_book.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "agent/columns/calendar.hpp"
#include "agent/net/event_loop.hpp"
#include "agent/node/jobs/job_admission.hpp"
#include "schema/random.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kJobIdDigits = 8;
constexpr std::size_t kMaxEntryText = 1000;  // Of a request or an error, so that a history is one small message.

// Cuts between two characters of UTF-8.
std::string entry_text(std::string text) {
  if (text.size() <= kMaxEntryText) return text;
  std::size_t size = kMaxEntryText;
  while (size > 0 && (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80U) --size;
  return text.substr(0, size) + "...";
}

}  // namespace

std::uint32_t new_job_id() { return std::max(1U, static_cast<std::uint32_t>(random_id())); }

Result<OwnedJobName> OwnedJobName::parse(const std::string& text) {
  OwnedJobName name;
  if (const std::size_t dash = text.rfind('-'); dash != std::string::npos) {
    name.owner = text.substr(0, dash);
    std::from_chars(text.data() + dash + 1, text.data() + text.size(), name.id, 16);
  }
  if (name.id != 0 && name.text() == text) return name;
  return fail(Errc::usage, "{} is not a job's name, such as north-3fa85c01; see gridfold jobs", text);
}

std::string OwnedJobName::text() const { return fmt::format("{}-{:0{}x}", owner, id, kJobIdDigits); }

Result<JobReport> outcome_of_job(const std::function<Result<JobReport>()>& run) {
  try {
    return run();
  } catch (const std::exception& error) {
    return fail(Errc::limit, "the job's owner could not go on ({}); it may be short of memory", error.what());
  }
}

wire::JobEntryT JobBook::Running::now() const {
  wire::JobEntryT current = entry;
  current.seconds = to_seconds(EventLoop::now() - started);
  return current;
}

void JobBook::open(const JobRequest& request, const std::string& asked_by) {
  const std::scoped_lock lock(mutex_);
  running_[request.id] = {{.id = request.id,
                           .request = entry_text(request_text(request)),
                           .queue = request.queue,
                           .priority = request.priority,
                           .asked_by = asked_by,
                           .detached = request.detach,
                           .started = wall_clock_now(),
                           .standing = request.scope != nullptr},
                          EventLoop::now()};
}

wire::JobEntryT JobBook::ending(std::uint32_t id, Result<JobReport>& outcome) const {
  const std::scoped_lock lock(mutex_);
  const Running& job = running_.at(id);
  wire::JobEntryT entry = job.now();
  if (outcome) {
    entry.state = wire::JobState::done;
    entry.rows = outcome->result_rows;
    return entry;
  }
  if (!job.cancelled_by.empty()) outcome = fail(Errc::cancelled, "the job was cancelled by {}", job.cancelled_by);
  entry.state = outcome.error().code == Errc::cancelled ? wire::JobState::cancelled : wire::JobState::failed;
  entry.error = entry_text(outcome.error().message);
  entry.error_code = raw(outcome.error().code);
  return entry;
}

void JobBook::close(wire::JobEntryT entry) {
  const std::scoped_lock lock(mutex_);
  running_.erase(entry.id);
  const bool standing = ended_.emplace_back(std::move(entry)).standing;
  const auto is_of_sort = [standing](const auto& other) { return !other.detached && other.standing == standing; };
  if (std::cmp_greater(std::ranges::count_if(ended_, is_of_sort), standing ? kMaxEndedStandingRuns : kMaxEndedJobs)) {
    ended_.erase(std::ranges::find_if(ended_, is_of_sort));
  }
}

void JobBook::forget(std::uint32_t id) {
  const std::scoped_lock lock(mutex_);
  running_.erase(id);
  std::erase_if(ended_, [id](const wire::JobEntryT& entry) { return entry.id == id; });
}

bool JobBook::cancel(std::uint32_t id, const std::string& by) {
  const std::scoped_lock lock(mutex_);
  const auto job = running_.find(id);
  return job != running_.end() && std::exchange(job->second.cancelled_by, by).empty();
}

bool JobBook::is_cancelled(std::uint32_t id) const {
  const std::scoped_lock lock(mutex_);
  return !running_.at(id).cancelled_by.empty();
}

std::vector<wire::JobEntryT> JobBook::entries(std::uint32_t id) const {
  const std::scoped_lock lock(mutex_);
  std::vector<wire::JobEntryT> entries;
  for (const wire::JobEntryT& entry : ended_) {
    if (id == 0 || entry.id == id) entries.push_back(entry);
  }
  for (const auto& [own, job] : running_) {
    if (id == 0 || own == id) entries.push_back(job.now());
  }
  return entries;
}

}  // namespace gridfold
