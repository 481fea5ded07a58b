// Who asked for what: one line an event in the node's folder, of bounded size. Used on the event loop's thread.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

#include "coordinator/election/record.hpp"

namespace gridfold {

inline constexpr std::string_view kAuditFile = "audit.log";
inline constexpr std::uintmax_t kMaxAuditBytes = 500'000;  // The file then becomes audit.log.1, replacing the last.

class AuditLog {
 public:
  AuditLog(const std::filesystem::path& folder, const Record& record);

  // Never synced, to spare the card. A log that cannot be written is no reason to stop.
  void write(std::string_view who, std::string_view what) const;

  void note_record(const Record& record);  // Writes the joins, removals and recoveries that are new in it.

 private:
  void write_signed(const Record& record, const Bytes& order, const std::string& what) const;
  void remember(const Record& record);

  std::filesystem::path file_;
  NodeId last_id_{};
  std::set<NodeId> former_;
  Bytes recovery_;
};

}  // namespace gridfold
