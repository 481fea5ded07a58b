#include "agent/ingest/loader.hpp"

#include <algorithm>
#include <thread>

#include "schema/text.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kRecentSeries = 1U << 17;
constexpr std::uint64_t kLeastMemory = 4 * kMegabyte;   // Less is raised to it.
constexpr std::uint64_t kMostMemory = 256 * kMegabyte;  // More would not be faster.

// Sorting a chunk takes half as much again. On a second thread, two are alive at once.
Capacity chunk_capacity(std::uint64_t memory_bytes, bool sorts_aside, std::size_t columns) {
  const auto bytes = static_cast<std::size_t>(memory_bytes / (sorts_aside ? 5 : 4));
  return {.rows = bytes / (columns * sizeof(double)), .text_bytes = bytes / 4};
}

// Ids are short, so this is quicker than spelling the series out to compare it.
bool is_series_of(std::string_view series, std::span<const std::string_view> ids) {
  const char* at = series.data();
  for (const std::string_view id : ids) {
    if (static_cast<unsigned char>(*at++) != id.size()) return false;
    for (const char letter : id) {
      if (*at++ != letter) return false;
    }
  }
  return true;
}

}  // namespace

Loader::Loader(const ImportJob& job, std::span<const Field> values)
    : job_(job),
      memory_bytes_(std::clamp(job.context.memory_bytes, kLeastMemory, kMostMemory)),
      sorts_aside_((job.request.threads != 0 ? job.request.threads : std::thread::hardware_concurrency()) > 1),
      writer_(job.store),
      chunk_(values),
      handed_over_(values),
      capacity_(chunk_capacity(memory_bytes_, sorts_aside_, chunk_.columns.size())),
      recent_series_(kRecentSeries),
      has_text_values_(std::ranges::count(values, Type::text, &Field::type) > 0) {
  chunk_.reserve(capacity_.rows);
}

bool Loader::set_series(std::span<const std::string_view> ids) {
  Column& column = chunk_.columns[Rows::kSeries];
  // A file mostly lists its series in the same order for each time, or else one series after another.
  const std::uint32_t last = column.codes.empty() ? 0 : column.codes.back();
  for (const std::uint32_t guess : {last + 1, last}) {
    if (guess >= column.dictionary.size() || !is_series_of(column.dictionary[guess], ids)) continue;
    column.codes.push_back(guess);
    return false;
  }
  series_.clear();
  for (const std::string_view id : ids) append_id(series_, id);
  std::uint32_t& code = recent_series_[std::hash<std::string>()(series_) % kRecentSeries];
  const bool is_new = code >= column.dictionary.size() || column.dictionary[code] != series_;
  if (is_new) {
    code = static_cast<std::uint32_t>(column.dictionary.size());
    column.dictionary.push_back(series_);
    text_grew_ = true;
  }
  column.codes.push_back(code);
  return is_new;
}

Result<> Loader::wait_for_sorting() { return sorting_.valid() ? sorting_.get() : Result<>(); }

Result<> Loader::hand_over() {
  GRIDFOLD_TRY(wait_for_sorting());
  rows_ += chunk_.size();
  if (job_.request.dry_run) preview_.add(chunk_);
  if (sorts_aside_) {
    std::swap(chunk_, handed_over_);
    chunk_.reserve(capacity_.rows);
    sorting_ = std::async([this] { return writer_.add(handed_over_); });
  } else {
    GRIDFOLD_TRY(writer_.add(chunk_));
  }
  chunk_.clear();
  return {};
}

bool Loader::is_small_addition(const TableSchema& schema, const WriteOptions& options) const {
  return rows_ == 0 && size_in_memory(chunk_) <= kMaxDeliveryBytes && !options.dropped_series && job_.local &&
         schema.zone_assumed == job_.local->zone_assumed && united(*job_.local, schema) == *job_.local;
}

Result<WriteCounts> Loader::write(const TableSchema& schema, WriteOptions options) {
  GRIDFOLD_TRY(wait_for_sorting());
  if (job_.options.replace) options.refuse = nullptr;
  const bool shares_commit = job_.context.deliver && !job_.request.dry_run && is_small_addition(schema, options);
  rows_ += chunk_.size();
  if (job_.request.dry_run) preview_.add(chunk_);
  if (shares_commit) return job_.context.deliver({schema, std::move(chunk_), std::move(options.refuse)});

  GRIDFOLD_TRY(writer_.add(chunk_));
  chunk_ = Rows();
  handed_over_ = Rows();
  options.merge_bytes = memory_bytes_ / 3;
  if (!job_.request.dry_run) options.approve = job_.context.approve;
  return writer_.commit(schema, options);
}

Result<ImportSummary> Loader::rehearse(const TableSchema& schema, WriteOptions options) {
  bool passed = false;
  options.approve = [&passed](const TableSchema&) -> Result<> {
    passed = true;
    return fail(Errc::cancelled, "this is a dry run");
  };
  const Result<WriteCounts> counts = write(schema, std::move(options));
  if (!counts && !passed) return Failure(counts.error());
  return ImportSummary{.rows_read = rows_, .notes = preview_.describe(schema)};
}

Result<ImportSummary> Loader::commit(const TableSchema& schema, WriteOptions options) {
  if (job_.request.dry_run) return rehearse(schema, std::move(options));
  GRIDFOLD_ASSIGN(const WriteCounts counts, write(schema, std::move(options)));
  const std::uint64_t superseded = std::min(counts.dropped, counts.added);
  ImportSummary summary{.rows_read = rows_,
                        .rows_added = counts.added - superseded,
                        .rows_repeated = counts.repeated,
                        .rows_replaced = counts.replaced + superseded};
  if (counts.extended > 0) {
    summary.notes.push_back(
        fmt::format("Added values to {} reading{}.", format_count(counts.extended), counts.extended == 1 ? "" : "s"));
  }
  if (counts.dropped > superseded) {
    summary.notes.push_back(fmt::format("Removed the earlier file's lines after line {}.", format_count(counts.added)));
  }
  return summary;
}

}  // namespace gridfold
