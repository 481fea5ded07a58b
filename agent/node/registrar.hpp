// The coordinator's rulings on requests that read or change the cluster record. A repeated request changes nothing.
#pragma once

#include <optional>

#include "coordinator/election/record.hpp"
#include "schema/fleet_generated.h"
#include "schema/result.hpp"

namespace gridfold {

// The change that the request calls for, if any, or why it is refused.
[[nodiscard]] Result<std::optional<Change>> rule_on(const wire::RequestT& request, const Record& record, WallTime now);

// The answer to a request that was not refused, from the record with its change made.
[[nodiscard]] wire::ReplyT reply_to(const wire::RequestT& request, const Record& record);

}  // namespace gridfold
