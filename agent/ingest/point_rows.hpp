// Sets readings aside as rows of cells. Any reading may bring a new column, so the header is known only after the last.
#pragma once

#include <map>
#include <memory>

#include "agent/ingest/datapoint.hpp"
#include "agent/ingest/sheet.hpp"
#include "schema/units.hpp"

namespace gridfold {

class PointRows {
 public:
  // With `has_times`, every reading has its time and its tags apart from its other data.
  PointRows(const std::filesystem::path& spool_folder, bool has_times)
      : spool_(std::make_shared<Spool>(spool_folder)), has_times_(has_times) {}

  [[nodiscard]] Result<> add(const Datapoint& point, std::int64_t line);

  // Columns that `options` gives a type come first, in that order, even if no reading has them. It has no names yet.
  [[nodiscard]] Result<Sheet> finish(const ImportOptions& options) &&;

 private:
  struct Found {
    std::string name;
    std::optional<Type> type;
    bool is_tag = false;
    std::int64_t last_line = 0;
  };

  [[nodiscard]] Result<std::size_t> note(const Datum& datum, std::size_t position, std::int64_t line);
  [[nodiscard]] std::vector<std::size_t> order_for(const ImportOptions& options);

  const std::shared_ptr<Spool> spool_;
  const bool has_times_;
  Bytes block_;
  std::vector<Found> columns_;  // In the order in which they came.
  std::map<std::string, std::size_t, std::less<>> by_name_;
  std::vector<std::size_t> by_position_;  // In the last reading, which mostly has the next one's names.
};

}  // namespace gridfold
