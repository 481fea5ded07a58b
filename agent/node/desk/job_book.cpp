#include "agent/node/desk/job_book.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "agent/columns/calendar.hpp"
#include "agent/net/event_loop.hpp"
#include "agent/node/addresses.hpp"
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

Result<> check_place_in_queue(const JobRequest& request) {
  if (const auto problem = name_problem(request.queue)) return fail(Errc::usage, "the queue's name {}", *problem);
  if (request.priority >= kLowestPriority && request.priority <= kHighestPriority) return {};
  return fail(Errc::usage, "the priority must be from {}, the lowest, to {}", kLowestPriority, kHighestPriority);
}

std::string request_text(const JobRequest& request) {
  std::string text = (request.local ? "local " : "") + request.kind;
  for (const std::string& argument : request.arguments) text += ' ' + argument;
  for (const auto& [name, values] : request.options) {
    for (const std::string& value : values) text += fmt::format(" --{} {}", name, value);
  }
  return text;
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
                           .started = wall_clock_now()},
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
  ended_.push_back(std::move(entry));
  if (std::cmp_greater(std::ranges::count(ended_, false, &wire::JobEntryT::detached), kMaxEndedJobs)) {
    ended_.erase(std::ranges::find(ended_, false, &wire::JobEntryT::detached));
  }
}

void JobBook::forget(std::uint32_t id) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(ended_, [id](const wire::JobEntryT& entry) { return entry.id == id; });
}

bool JobBook::cancel(std::uint32_t id, const std::string& by) {
  const std::scoped_lock lock(mutex_);
  const auto job = running_.find(id);
  if (job != running_.end()) job->second.cancelled_by = by;
  return job != running_.end();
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
