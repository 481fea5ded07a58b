// Turns a file's stamps into UTC: decides which zone they are in, and places those of the hour that repeats.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "agent/columns/calendar.hpp"
#include "agent/ingest/loader.hpp"
#include "agent/ingest/sheet_survey.hpp"

namespace gridfold {

class LocalClock {
 public:
  // Fails where --tz contradicts a zone that the table assumed, or stamps mark the ends of unknown intervals.
  [[nodiscard]] static Result<LocalClock> for_import(const ImportJob& job, const SheetSurvey& survey);

  // Of an interval's start, where stamps mark its end. Rows come in the file's order. An error's message follows the
  // stamp's text.
  [[nodiscard]] Result<std::int64_t> to_utc(const CellStamp& cell, std::string_view series) {
    const std::int64_t local = cell.stamp.local;
    if (!cell.stamp.offset && local >= plain_.begin && local < plain_.end) return local - plain_.offset - interval_;
    return look_up(cell, series);
  }

  [[nodiscard]] const Zone& zone() const { return zone_; }
  [[nodiscard]] bool read_as_fixed_offset() const { return saw_local_ && zone_.name() == "UTC"; }

  // After the last row. Only an earlier stamp, or one that comes again, tells the two passes of an hour apart.
  [[nodiscard]] Result<> check_beginning(std::int64_t earliest_local) const;

  // After the last row: sets the table's zone, and says what was decided.
  void conclude(TableSchema& schema, std::vector<std::string>& notes) const;

 private:
  // How far one series has come through one repeated hour.
  struct Passage {
    std::int64_t change = 0;
    std::int64_t latest = 0;
    bool went_back = false;
    bool edge_came_twice = false;  // An interval that ends as the clocks change has either of two stamps.
  };

  LocalClock(const ImportJob& job, Zone zone, Direction direction, std::int64_t interval)
      : job_(job), zone_(std::move(zone)), direction_(direction), interval_(interval) {}
  [[nodiscard]] Result<std::int64_t> look_up(const CellStamp& cell, std::string_view series);
  [[nodiscard]] Result<> check_mixing() const;
  [[nodiscard]] Result<std::int64_t> place_start(const CellStamp& cell, std::string_view series);
  [[nodiscard]] Result<std::int64_t> place_end(std::int64_t local, std::string_view series);
  [[nodiscard]] Result<std::int64_t> place_repeated(const Zone::Moments& moments, bool at_edge,
                                                    std::string_view series);
  [[nodiscard]] Failure refuse_skipped(std::int64_t local) const;

  const ImportJob& job_;
  Zone zone_;
  Direction direction_;
  std::int64_t interval_;  // That each stamp ends; 0 where they mark starts.
  Zone::Period plain_{};   // Local times that are far from any change of the clocks.
  bool saw_local_ = false;
  bool saw_stated_ = false;
  bool saw_second_pass_ = false;
  std::uint64_t repeated_ = 0;
  std::unordered_map<std::string, Passage> passages_;
};

}  // namespace gridfold
