// A small table that every node holds whole, such as meters' feeders or tariffs. It is replaced, and never changed.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "agent/columns/codec.hpp"

namespace gridfold {

namespace wire {
struct ReferenceTableT;
}

// Of all together, encoded. Every node holds them in memory, and writes them with each change of the cluster record.
inline constexpr std::size_t kMaxReferenceBytes = 1'000'000;

struct ReferenceTable {
  std::string name;           // Empty for rows that a query spells out.
  std::uint64_t version = 0;  // A hash of all the rest.
  std::string zone;           // In which its times were read.
  std::vector<Field> fields;  // The last numbers the rows, and is not shown.
  Split rows;

  [[nodiscard]] std::span<const Field> shown_fields() const { return std::span(fields).first(fields.size() - 1); }
  [[nodiscard]] Split split_of(std::span<const Field> wanted) const;
};

using ReferencePtr = std::shared_ptr<const ReferenceTable>;
using ReferenceTables = std::map<std::string, ReferencePtr, std::less<>>;

// `rows` are at most kMaxSplitRows, and have a column for each name.
[[nodiscard]] ReferencePtr make_reference(std::string name, std::string zone, std::span<const std::string> names,
                                          Batch rows);

[[nodiscard]] std::unique_ptr<wire::ReferenceTableT> whole_on_wire(const ReferenceTable& table);
[[nodiscard]] std::unique_ptr<wire::ReferenceTableT> named_on_wire(const ReferenceTable& table);

// A version that `held` has is taken from there. Errc::unknown_name for any other that is only named.
[[nodiscard]] Result<ReferencePtr> read_reference(const wire::ReferenceTableT& table, const ReferenceTables& held = {});

}  // namespace gridfold
