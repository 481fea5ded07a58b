#include "agent/node/jobs/memory_budget.hpp"

#include "agent/node/config.hpp"
#include "schema/units.hpp"

namespace gridfold {

Result<> MemoryBudget::check() const {
  if (used_ <= cap_) return {};
  return fail(Errc::limit,
              "the job needs more memory than the cap of {} MB; ask for fewer rows or groups, or raise memory_mb under "
              "[limits] in {}",
              cap_ / kMegabyte, kConfigFile);
}

}  // namespace gridfold
