// The versions of each table in which this node last found no reading on two nodes.
#pragma once

#include <algorithm>
#include <map>
#include <mutex>
#include <string>

#include "schema/table_version.hpp"

namespace gridfold {

[[nodiscard]] inline bool includes(const TableVersions& whole, const TableVersions& part) {
  return std::ranges::all_of(part, [&whole](const auto& entry) {
    const auto same_node = whole.find(entry.first);
    return (same_node == whole.end() ? TableVersion{} : same_node->second).includes(entry.second);
  });
}

// Safe to use from any thread.
class CleanTables {
 public:
  [[nodiscard]] bool vouches_for(const std::string& table, const TableVersions& versions) const {
    const std::scoped_lock lock(mutex_);
    const auto clean = tables_.find(table);
    return clean != tables_.end() && includes(clean->second, versions);
  }

  void remember(const std::string& table, const TableVersions& versions) {
    const std::scoped_lock lock(mutex_);
    tables_[table] = versions;
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, TableVersions> tables_;
};

}  // namespace gridfold
