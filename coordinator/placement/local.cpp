// `local`: plain fan-out. Every task runs where its input is.
#include "coordinator/placement/policy.hpp"

namespace gridfold {

// NOLINTNEXTLINE(performance-unnecessary-value-param)
const Policy kLocalPolicy{"local", [](StageView, const PolicyOptions&) { return std::vector<Move>(); },
                          Speculation::never};

}  // namespace gridfold
