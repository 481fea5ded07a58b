// What a running source has of its node, and where its figures are kept.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include "agent/ingest/import_request.hpp"
#include "agent/ingest/point_batch.hpp"
#include "agent/node/sources/source_settings.hpp"
#include "agent/store/collector.hpp"
#include "schema/source_state.hpp"

namespace gridfold {

// The functions may block, and are called from any thread but the event loop's.
struct SourceHost {
  std::filesystem::path folder;
  std::string node_name;
  Store& store;
  Collector& collector;
  std::function<std::optional<TableSchema>(const std::string&)> fleet_table;
  std::function<void(const TableSchema&)> announce;  // A table that is new on this node.
  std::function<Result<ImportSummary>(const ImportRequest&, const ByteSource&)> import;
};

// Safe to use from any thread. It is shared with the deliveries that the collector still holds.
class SourceContext : public std::enable_shared_from_this<SourceContext> {
 public:
  SourceContext(const SourceHost& its_host, SourceSettings its_settings, std::stop_token stop);

  const SourceHost& host;
  const SourceSettings settings;
  SeriesLimit series_limit;

  [[nodiscard]] bool is_stopped() const { return stop_.stop_requested(); }
  bool sleep_until(Instant when) const;  // False, and at once, when it is stopped.

  [[nodiscard]] Result<std::string> secret_in(const std::string& file) const;  // Relative to the node's folder.

  void count_stored(std::uint64_t readings, std::uint64_t replaced);
  void count_rejects(std::string_view why, std::uint64_t count = 1);
  void set_fault(std::string_view fault);  // Empty when the source works again.
  [[nodiscard]] SourceState state();

 private:
  struct Mark {
    Instant when;
    std::uint64_t readings = 0;
  };
  void advance_marks(Instant now);

  const std::stop_token stop_;
  std::mutex mutex_;
  SourceState state_;
  Mark older_;  // The rate is counted from it.
  Mark newer_;
  Instant next_logged_reject_{};
};

// The node's clock, in nanoseconds since 1970, and never the same twice in a row.
[[nodiscard]] std::int64_t own_stamp();

}  // namespace gridfold
