// Gathers live readings into rows of their tables. A table takes its key from the tags of its first batch, and a column
// its type from its first value.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/columns/calendar.hpp"
#include "agent/ingest/datapoint.hpp"
#include "agent/ingest/series_limit.hpp"
#include "agent/store/rows.hpp"

namespace gridfold {

inline constexpr std::size_t kMaxPointBytes = 256U << 10;  // Of one reading's text; several fit in a batch.
inline constexpr std::size_t kMaxLiveTables = 1000;        // Each is named in every heartbeat.

// For the tables that a source makes.
struct NewTables {
  std::optional<Zone> zone;
  bool node_in_key = false;
  std::vector<std::string> tags;  // In the key even if the first batch lacks them. Normal names.
};

class PointBatch {
 public:
  // nullopt for a table that nobody has. An error refuses the reading.
  using FindTable = std::function<Result<std::optional<TableSchema>>(const std::string& name)>;
  using Send = std::function<void(const TableSchema&, Rows)>;

  PointBatch(NewTables new_tables, SeriesLimit& series_limit, FindTable find, Send send)
      : new_tables_(std::move(new_tables)),
        series_limit_(series_limit),
        find_(std::move(find)),
        send_(std::move(send)) {}

  // Says what it left out: the reading, or only a value that does not fit its column. Sends first if the batch is full.
  [[nodiscard]] Result<> add(const Datapoint& point, std::int64_t time);
  void send();

  // So that it looks them up again, as they may have changed. The batch is empty.
  void forget_tables();

 private:
  // Where the datum in one position of the last reading went. Mostly the next one has the same name there.
  struct Place {
    std::string written;
    std::string name;
    std::optional<std::size_t> id;
    std::optional<std::size_t> value;
  };
  struct Table {
    TableSchema schema;  // Without `node` in the key.
    std::optional<std::size_t> node_at;
    bool key_is_open = false;
    Rows rows;
    std::vector<Place> places;
  };

  [[nodiscard]] Result<Table*> table_for(const std::string& written);
  [[nodiscard]] static Result<> place(Table& table, std::span<const Datum> data);
  [[nodiscard]] static Result<> widen_key(Table& table, const std::string& name);
  [[nodiscard]] Result<> read_series(Table& table, std::span<const Datum> data);
  [[nodiscard]] static Result<> add_value(Table& table, Place& place, const Datum& datum);

  const NewTables new_tables_;
  SeriesLimit& series_limit_;
  const FindTable find_;
  const Send send_;
  std::map<std::string, Table> tables_;
  std::string last_written_;
  Table* last_table_ = nullptr;
  std::vector<std::string_view> ids_;
  std::string series_;
  std::size_t bytes_ = 0;
};

}  // namespace gridfold
