// Which rows a DELETE or a DROP TABLE removes, in a form that a store can apply and the cluster record can keep.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <set>
#include <string>

#include "schema/result.hpp"
#include "schema/units.hpp"

namespace gridfold {

inline constexpr std::size_t kMaxDeletionBytes = 16'000;  // Encoded. Every node keeps it, so more is refused.

struct Deletion {
  using Ids = std::set<std::string, std::less<>>;

  std::string table;
  bool drops = false;  // The table itself goes too.

  // A row goes if its time is within these, and each column of `ids` has one of the ids there.
  std::int64_t first_time = std::numeric_limits<std::int64_t>::min();
  std::int64_t last_time = std::numeric_limits<std::int64_t>::max();
  std::map<std::string, Ids, std::less<>> ids;  // By key column or `node`; a number as its digits.

  Ids missed;  // In the cluster record: the names of the nodes that did not carry it out.

  bool operator==(const Deletion&) const = default;
};

// Those of one table, by their numbers in the cluster record.
using Deletions = std::map<std::uint64_t, Deletion>;

[[nodiscard]] Bytes encode_deletion(const Deletion& deletion);
[[nodiscard]] Result<Deletion> decode_deletion(ByteView bytes);

}  // namespace gridfold
