// What a dry run shows of a file: its columns, its first rows and its span of time, as they would be stored.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/store/rows.hpp"

namespace gridfold {

class Preview {
 public:
  void add(const Rows& rows);
  [[nodiscard]] std::vector<std::string> describe(const TableSchema& schema) const;

 private:
  std::optional<Rows> first_;
  std::int64_t earliest_ = 0;
  std::int64_t latest_ = 0;
};

}  // namespace gridfold
