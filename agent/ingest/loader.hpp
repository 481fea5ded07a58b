// Gathers a reader's rows into chunks that fit the import's memory, and hands them to the store.
#pragma once

#include <cstdint>
#include <future>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/ingest/import.hpp"
#include "agent/ingest/options.hpp"
#include "agent/ingest/preview.hpp"
#include "agent/store/writer.hpp"

namespace gridfold {

// What every reader is given.
struct ImportJob {
  Store& store;
  const ImportRequest& request;
  const ImportOptions& options;
  const ImportContext& context;
  std::optional<TableSchema> local;  // The table as this node has it.
  std::optional<TableSchema> known;  // The same with what the fleet knows, or else only that.
};

class Loader {
 public:
  Loader(const ImportJob& job, std::span<const Field> values);

  // A row is `set_series`, one value pushed to each of `values`, and `end_row`.
  // False where the chunk is known to have the series, so that the reader need not check its ids again.
  bool set_series(std::span<const std::string_view> ids);
  [[nodiscard]] std::string_view series() const { return chunk_.series(chunk_.size()); }  // Of the row under way.
  [[nodiscard]] std::span<Column> values() { return std::span(chunk_.columns).subspan(Rows::kFirstValue); }
  [[nodiscard]] Result<> end_row(std::int64_t time, std::int64_t line) {
    chunk_.columns[Rows::kTime].integers.push_back(time);
    chunk_.columns[Rows::kOrigin].integers.push_back(line);
    const bool may_be_full = chunk_.size() >= capacity_.rows || std::exchange(text_grew_, has_text_values_);
    return may_be_full && chunk_.is_full(capacity_) ? hand_over() : Result<>();
  }

  // `options.refuse` is used unless the import replaces. A dry run makes every check, and stores nothing.
  [[nodiscard]] Result<ImportSummary> commit(const TableSchema& schema, WriteOptions options);

 private:
  [[nodiscard]] Result<ImportSummary> rehearse(const TableSchema& schema, WriteOptions options);
  [[nodiscard]] Result<> hand_over();
  [[nodiscard]] Result<> wait_for_sorting();
  [[nodiscard]] bool is_small_addition(const TableSchema& schema, const WriteOptions& options) const;
  [[nodiscard]] Result<WriteCounts> write(const TableSchema& schema, WriteOptions options);

  const ImportJob& job_;
  const std::uint64_t memory_bytes_;
  const bool sorts_aside_;  // On a second thread.
  Writer writer_;
  Rows chunk_;
  Rows handed_over_;
  const Capacity capacity_;
  std::vector<std::uint32_t> recent_series_;  // Codes by hash. A miss only repeats an entry of the dictionary.
  std::string series_;
  const bool has_text_values_;
  bool text_grew_ = true;
  std::uint64_t rows_ = 0;
  Preview preview_;
  std::future<Result<>> sorting_;  // Last, so that it is waited for before what it uses goes.
};

}  // namespace gridfold
