#include "agent/node/desk/detached_jobs.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>

#include "agent/api/result_frames.hpp"
#include "agent/columns/spool.hpp"
#include "agent/node/desk/result_tally.hpp"
#include "agent/node/files.hpp"
#include "schema/descriptor.hpp"
#include "schema/text.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEntryEnding = ".job";
constexpr std::string_view kRowsEnding = ".rows";
constexpr std::size_t kResultChunkBytes = 64'000;  // Crosses a 50 kbit/s link well within a job's timeout.

Failure owner_stopped() { return fail(Errc::io, "the job's owner stopped while it ran; ask again"); }

}  // namespace

DetachedJobs::DetachedJobs(const fs::path& node_folder, std::uint64_t max_bytes, JobBook& book, Run run)
    : folder_(node_folder / "results"), max_bytes_(max_bytes), book_(book), run_(std::move(run)) {
  load();
}

fs::path DetachedJobs::file_of(std::uint32_t id, std::string_view ending) const {
  return folder_ / fmt::format("{:08x}{}", id, ending);
}

void DetachedJobs::load() {
  std::vector<wire::JobEntryT> entries;
  std::error_code error;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_, error)) {
    if (file.path().extension() != kEntryEnding) continue;
    const std::string text = read_small_file(file.path()).value_or("");
    if (auto entry = unpack<wire::JobEntryT>(Bytes(text.begin(), text.end()), "a job")) {
      entries.push_back(*entry);
    } else if (!text.empty()) {
      fs::remove(fs::path(file.path()).replace_extension(kRowsEnding), error);
      fs::remove(file.path(), error);
    }
  }
  std::ranges::sort(entries, {}, &wire::JobEntryT::started);
  for (wire::JobEntryT& entry : entries) {
    if (entry.state == wire::JobState::running) {
      fs::remove(file_of(entry.id, kRowsEnding), error);
      entry.state = wire::JobState::failed;
      entry.error = owner_stopped().value().message;
      entry.error_code = raw(Errc::io);
    }
    book_.close(std::move(entry));
  }
}

Result<> DetachedJobs::start(const JobRequest& request, const std::string& asked_by) {
  const std::scoped_lock lock(starting_);
  if (stopping_) return owner_stopped();
  if (!book_.entries(request.id).empty()) return fail(Errc::conflict, "it has a job of that name; ask again");
  threads_.remove_if([](const Thread& job) { return job.done.load(); });
  if (threads_.size() == kMaxDetachedJobs) {
    return fail(Errc::limit, "it already owns {} detached jobs; try again when some have ended", kMaxDetachedJobs);
  }
  book_.open(request, asked_by);
  Thread& job = threads_.emplace_back();
  const Result<JobReport> started = outcome_of_job([&] {
    job.thread = std::jthread([this, request, &job] {
      serve(request);
      job.done = true;
    });
    return JobReport();
  });
  if (started) return {};
  threads_.pop_back();
  book_.forget(request.id);
  return Failure(started.error());
}

void DetachedJobs::stop() {
  std::list<Thread> threads;  // Joined without the lock, which the event loop may want while they wait for it.
  const std::scoped_lock lock(starting_);
  stopping_ = true;
  threads.swap(threads_);
}

void DetachedJobs::serve(const JobRequest& request) {
  std::uint64_t bytes = 0;
  std::uint64_t hash = 0;
  Result<JobReport> outcome = outcome_of_job([&] {
    ResultTally tally;
    Result<JobReport> report = run_to_file(request, tally);
    std::tie(bytes, hash) = std::pair(tally.bytes(), tally.hash());
    return report;
  });
  if (!outcome && stopping_) outcome = owner_stopped();
  wire::JobEntryT entry = book_.ending(request.id, outcome);
  entry.result_bytes = outcome ? bytes : 0;
  entry.result_hash = hash;
  if (const Result<> saved = save(entry); outcome && !saved) {
    outcome = Failure(saved.error());
    entry = book_.ending(request.id, outcome);
  }
  std::error_code error;
  if (!outcome) fs::remove(file_of(request.id, kRowsEnding), error);
  const std::scoped_lock lock(shelving_);
  make_room(entry);
  book_.close(std::move(entry));
}

Result<JobReport> DetachedJobs::run_to_file(const JobRequest& request, ResultTally& tally) {
  std::error_code error;
  fs::create_directory(folder_, error);
  GRIDFOLD_TRY(save(book_.entries(request.id).at(0)));
  const fs::path path = file_of(request.id, kRowsEnding);
  const auto unwritable = [&] { return fail_errno("cannot write " + path.string()); };
  const Descriptor file(
      ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, static_cast<mode_t>(kOwnerOnly)));
  if (file.get() < 0) return unwritable();
  api::FrameWriter writer([&](std::string_view frame) -> Result<> {
    if (frame.size() > kMaxStoredFrameBytes) {
      return fail(Errc::limit, "the result's rows are too wide to store; ask without --detach");
    }
    if (tally.add(frame.data(), frame.size()); tally.bytes() > max_bytes_) {
      return fail(Errc::limit, "the result is over {}; ask without --detach, or raise limits.results_mb on its owner",
                  format_bytes(static_cast<double>(max_bytes_)));
    }
    GRIDFOLD_TRY(check_room_for_job(folder_, frame.size(), "the result is to be stored", "ask without --detach"));
    for (ssize_t written = 0; !frame.empty(); frame.remove_prefix(static_cast<std::size_t>(written))) {
      if (written = ::write(file.get(), frame.data(), frame.size()); written < 0) return unwritable();
    }
    return {};
  });
  GRIDFOLD_ASSIGN(JobReport report, run_(request, writer, [&] { return stopping_ || book_.is_cancelled(request.id); }));
  GRIDFOLD_TRY(writer.finish(report));
  if (::fsync(file.get()) != 0) return unwritable();
  return report;
}

Result<> DetachedJobs::save(const wire::JobEntryT& entry) const {
  const Bytes bytes = pack(entry);
  return replace_file(file_of(entry.id, kEntryEnding), std::string(bytes.begin(), bytes.end()), kOwnerOnly);
}

// Only a result that is whole displaces results, and a failure only failures.
void DetachedJobs::make_room(const wire::JobEntryT& newcomer) {
  std::vector<wire::JobEntryT> kept = book_.entries();
  std::erase_if(kept, [&](const wire::JobEntryT& entry) {
    return !entry.detached || entry.state == wire::JobState::running || has_result(entry) != has_result(newcomer);
  });
  std::uint64_t bytes = newcomer.result_bytes;
  std::size_t count = 1;
  for (auto entry = kept.rbegin(); entry != kept.rend(); ++entry) {
    bytes += entry->result_bytes;
    if (++count > kMaxKeptResults || bytes > max_bytes_) remove(entry->id);
  }
}

void DetachedJobs::remove(std::uint32_t id) {
  book_.forget(id);
  std::error_code error;
  for (const std::string_view ending : {kRowsEnding, kEntryEnding}) fs::remove(file_of(id, ending), error);
}

Result<Bytes> DetachedJobs::read(std::uint32_t id, std::uint64_t offset) const {
  const Descriptor file(::open(file_of(id, kRowsEnding).c_str(), O_RDONLY | O_CLOEXEC));
  Bytes chunk(kResultChunkBytes);
  const ssize_t count =
      file.get() < 0 ? -1 : ::pread(file.get(), chunk.data(), chunk.size(), static_cast<off_t>(offset));
  if (count < 0) return fail_errno("cannot read the job's result");
  chunk.resize(static_cast<std::size_t>(count));
  return chunk;
}

}  // namespace gridfold
