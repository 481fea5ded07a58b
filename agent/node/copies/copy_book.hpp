// What jobs need to know of copies: the stores that this node keeps for others, and how its own tables stand.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "agent/copies/origin.hpp"
#include "agent/node/config.hpp"
#include "agent/store/store.hpp"
#include "coordinator/election/record.hpp"

namespace gridfold {

// A replacement has a new id, and inherits the copies of the node that it replaces. So copying knows each member by
// its seat: the id of the first node in that line.
class Seats {
 public:
  Seats() = default;
  explicit Seats(const Record& record);

  // Zero for a node that is no member, and for a seat that is empty.
  [[nodiscard]] NodeId seat_of(NodeId member) const { return find(seats_, member); }
  [[nodiscard]] NodeId member_in(NodeId seat) const { return find(members_, seat); }
  [[nodiscard]] std::string name_of(NodeId seat) const;  // Also of an empty one.

 private:
  static NodeId find(const std::map<NodeId, NodeId>& ids, NodeId id) {
    return ids.contains(id) ? ids.at(id) : NodeId{};
  }

  std::map<NodeId, NodeId> seats_;
  std::map<NodeId, NodeId> members_;
  std::map<NodeId, std::string> names_;
};

[[nodiscard]] inline bool wants_copies(const TableSettings& table) { return table.copies > 1 && !table.never_export; }

// Safe to use from any thread. It outlives every snapshot of its stores.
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

  // Errc::unknown_name where this node has no copy of that member's table.
  [[nodiscard]] Result<std::shared_ptr<const Snapshot>> pin(NodeId origin, const Scan& scan) const;

  // The rest is for the one thread that copies.
  [[nodiscard]] std::vector<NodeId> seats_on_disk() const;
  [[nodiscard]] Result<Store*> open(NodeId seat);
  void update(std::shared_ptr<const Seats> seats);
  void update(std::map<std::string, copies::TableProgress> progress);

 private:
  const std::filesystem::path folder_;
  const Config& config_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Seats> seats_ = std::make_shared<const Seats>();
  std::map<std::string, copies::TableProgress> progress_;
  std::map<NodeId, std::unique_ptr<Store>> stores_;
};

}  // namespace gridfold
