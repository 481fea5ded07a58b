// A snapshot of only those readings whose times lie in some windows.
#pragma once

#include "agent/store/store.hpp"

namespace gridfold {

struct TimeWindow {
  std::int64_t first = 0;
  std::int64_t end = 0;  // Just after its last time.
};

using PinScan = std::function<Result<std::shared_ptr<const Snapshot>>(const Scan&)>;

// `windows` are in order and apart, and the table has times. Only splits that cross an edge cost more than usual.
[[nodiscard]] Result<std::shared_ptr<const Snapshot>> pin_windowed(const PinScan& pin, const Scan& scan,
                                                                   std::vector<TimeWindow> windows);

}  // namespace gridfold
