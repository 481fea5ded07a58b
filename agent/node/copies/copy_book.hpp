// What jobs need to know of copies: the stores that this node keeps for others, and how its own tables stand.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "agent/api/service.hpp"
#include "agent/copies/origin.hpp"
#include "agent/node/config.hpp"
#include "agent/store/store.hpp"

namespace gridfold {

[[nodiscard]] inline bool wants_copies(const TableSettings& table) { return table.copies > 1 && !table.never_export; }

// Safe to use from any thread.
class CopyBook {
 public:
  // `config` outlives it.
  CopyBook(const std::filesystem::path& node_folder, const Config& config)
      : folder_(node_folder / "copies"), config_(config) {}

  [[nodiscard]] bool never_exports(std::string_view table) const { return config_.table(table).never_export; }
  [[nodiscard]] copies::TableProgress progress(const std::string& table) const;  // Its keepers are members, not seats.

  // Errc::missing_node while a copy may hold readings that the table lacks in `own`, this node's store.
  [[nodiscard]] Result<> check_whole(Store& own, const std::string& table) const;

  [[nodiscard]] std::vector<TableSchema> kept_schemas() const;  // Of members' tables.

  // Errc::unknown_name where this node has no copy of that member's table. Those of `deletions` that the
  // copy has not heard of are applied.
  [[nodiscard]] Result<std::shared_ptr<const Snapshot>> pin(NodeId origin, const Scan& scan,
                                                            const Deletions& deletions = {}) const;

  [[nodiscard]] std::shared_ptr<const copies::Notary> notary() const;  // Null outside a cluster.
  void name_origins(FleetStatus& status) const;

  // The rest is for those who copy.
  [[nodiscard]] std::vector<NodeId> seats_on_disk() const;
  [[nodiscard]] Result<Store*> open(NodeId seat);
  [[nodiscard]] bool remove(NodeId seat);  // With its folder. False while a job still reads it.
  void update(std::shared_ptr<const copies::Notary> notary);
  void update(std::map<std::string, copies::TableProgress> progress);

 private:
  const std::filesystem::path folder_;
  const Config& config_;
  mutable std::mutex mutex_;
  std::shared_ptr<const copies::Notary> notary_;
  std::map<std::string, copies::TableProgress> progress_;
  std::map<NodeId, std::shared_ptr<Store>> stores_;
};

}  // namespace gridfold
