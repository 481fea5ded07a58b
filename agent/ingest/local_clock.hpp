// Turns a file's stamps into UTC: decides which zone they are in, and places those of the hour that repeats.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "agent/columns/calendar.hpp"
#include "agent/ingest/csv_survey.hpp"
#include "agent/ingest/loader.hpp"

namespace gridfold {

class LocalClock {
 public:
  // Fails where --tz contradicts a zone that the table assumed.
  [[nodiscard]] static Result<LocalClock> for_import(const ImportJob& job, Direction direction);

  // Rows come in the file's order. An error's message follows the stamp's text.
  [[nodiscard]] Result<std::int64_t> to_utc(const CellStamp& cell, std::string_view series) {
    const std::int64_t local = cell.stamp.local;
    if (!cell.stamp.offset && local >= plain_.begin && local < plain_.end) return local - plain_.offset;
    return look_up(cell, series);
  }

  [[nodiscard]] const Zone& zone() const { return zone_; }
  [[nodiscard]] bool read_as_fixed_offset() const { return saw_local_ && zone_.name() == "UTC"; }

  // After the last row: sets the table's zone, and says what was decided.
  void conclude(TableSchema& schema, std::vector<std::string>& notes) const;

 private:
  // How far one series has come through one repeated hour.
  struct Passage {
    std::int64_t change = 0;
    std::int64_t latest = 0;
    bool went_back = false;
  };

  LocalClock(const ImportJob& job, Zone zone, Direction direction)
      : job_(job), zone_(std::move(zone)), direction_(direction) {}
  [[nodiscard]] Result<std::int64_t> look_up(const CellStamp& cell, std::string_view series);
  [[nodiscard]] Result<> check_mixing() const;
  [[nodiscard]] Result<std::int64_t> place_repeated(const Zone::Moments& moments, std::string_view series);

  const ImportJob& job_;
  Zone zone_;
  Direction direction_;
  Zone::Period plain_{};  // Local times that are far from any change of the clocks.
  bool saw_local_ = false;
  bool saw_stated_ = false;
  std::uint64_t repeated_ = 0;
  std::unordered_map<std::string, Passage> passages_;
};

}  // namespace gridfold
