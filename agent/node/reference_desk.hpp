// A node's reference tables: those of the cluster record, or outside a cluster those of a file in its folder.
// Used on the event loop's thread.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "agent/columns/reference_table.hpp"
#include "agent/node/membership.hpp"

namespace gridfold {

inline constexpr std::string_view kReferenceFile = "reference.tables";

class ReferenceDesk {
 public:
  // `membership` is null outside a cluster.
  ReferenceDesk(const std::filesystem::path& folder, Membership* membership)
      : file_(folder / kReferenceFile), membership_(membership) {}

  // They may lag behind the cluster's. A table keeps its pointer for as long as it keeps its version.
  [[nodiscard]] const ReferenceTables& held();

  // Gives the coordinator's, of which only the new ones travel; or `held` where none answers.
  void fetch(std::function<void(const ReferenceTables&)> done);

  // Replaces a table, or drops it where `table` is null. It is done once a majority of the voters has stored that.
  void put(const std::string& name, const ReferencePtr& table, std::function<void(Result<>)> done);

  // An operator gives the cluster those of its file that the cluster lacks, once, and then renames the file.
  void offer_own();

  // Of the tables of readings in the record.
  [[nodiscard]] std::set<std::string> recorded_zones() const;

 private:
  [[nodiscard]] ReferenceTables read_file() const;
  void offer(ReferenceTables rest);

  std::filesystem::path file_;
  Membership* membership_;
  ReferenceTables tables_;
  std::optional<RecordStamp> read_at_;
  bool offered_ = false;
};

}  // namespace gridfold
