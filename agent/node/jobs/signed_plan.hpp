// A planned job into a mandate at its operator, and out of it at the member that owns it.
#pragma once

#include "agent/kinds/kind.hpp"
#include "schema/desk_generated.h"

namespace gridfold {

struct MandatedJob {
  Planned planned;
  std::vector<TableSchema> tables;
};

using TableOfPlan = std::function<Result<std::string>(ByteView plan)>;

// The refusal of a job that cannot be signed beforehand.
[[nodiscard]] Failure needs_operator();

[[nodiscard]] Result<wire::MandateT> to_mandate(const JobKind& kind, const Planned& planned,
                                                std::span<const TableSchema> tables, const TableOfPlan& table_of);

// Checks no signature: the nodes that are asked do.
[[nodiscard]] Result<MandatedJob> read_mandate(ByteView signed_order);

}  // namespace gridfold
