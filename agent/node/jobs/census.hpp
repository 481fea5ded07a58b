// Which series this node holds of each table, and over what times. The duplicate check works from this alone.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "agent/store/store.hpp"
#include "schema/job_message.hpp"

namespace gridfold {

// Of one table on one node, at about 80 bytes each. A table with more has no census, and is searched whole.
inline constexpr std::uint32_t kMaxCensusSeries = 50'000;

// Safe to use from any thread. It reads only the splits that it has not seen, and of those no column.
class CensusTaker {
 public:
  explicit CensusTaker(Store& store) : store_(store) {}

  // A packed wire::Census, as `brief` asks for it, that takes in every reading of `pinned`. Empty where none can be
  // had.
  [[nodiscard]] Bytes take(const wire::BriefT& brief, const TableVersion& pinned);

 private:
  struct Times {
    std::int64_t first;
    std::int64_t last;
    std::uint64_t filled_in = 0;
  };
  // It only grows, until the table's lineage changes.
  struct Table {
    TableVersion version;
    Snapshot::Seen seen;
    std::map<std::uint64_t, Times> series;  // By hash. A collision only costs a closer look.
    std::uint64_t digest = 0;
    bool overflowed = false;

    [[nodiscard]] Result<> add(const SeriesSpan& span);
  };

  [[nodiscard]] Result<> update(Table& table, const std::string& name);

  Store& store_;
  std::mutex mutex_;
  std::map<std::string, Table> tables_;
};

}  // namespace gridfold
